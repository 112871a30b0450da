//! From ring-buffer pages to records in time order, whether the pages are from trace.dat or from a
//! [`PageSource`].

mod merge;
mod queue;
mod source;
mod stream;
pub(crate) mod time;

pub(crate) use self::merge::Merge;
pub(crate) use self::source::{Block, Pages, UserPages};
pub use self::source::{PageSource, Supply};
pub(crate) use self::stream::{CountedLosses, Stream, describe};
