//! Traces the running kernel through a tracefs instance of its own. The result is a
//! [`tep_file::Trace`], so fields, filters and analyses work on it as on a file.
//!
//! ```no_run
#![doc = include_str!("../examples/follow.rs")]
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read events as they come | [`Session::trace`] |
//! | Write them to a trace.dat | [`Recording`] |
//! | Choose what `tep stat` needs | [`Preset`] |
//! | Save the kernel's HZ, BTF and symbols | [`snapshot`] |

#![forbid(unsafe_code)]

mod error;
mod instance;
#[cfg(test)]
mod mock;
mod preset;
mod processes;
mod recording;
mod session;
mod snapshot;
mod source;
mod tracefs;

pub use error::{Error, Result};
pub use preset::Preset;
pub use recording::Recording;
pub use session::{Counts, Session, Stopper};
pub use snapshot::snapshot;
pub use tracefs::Tracefs;
