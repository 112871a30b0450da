//! Spans: the time between two records that belong together. `docs/stat.md` has the rules.
//!
//! Each kind is a small state machine, whose memory grows only with the open spans, the threads and
//! the distinct names.

mod attribute;
mod block;
mod decode;
mod explain;
mod frames;
mod functions;
mod gaps;
mod irqs;
mod kind;
mod ledger;
mod marker;
mod markers;
mod names;
mod pairing;
mod scheduling;
mod span;
mod states;
mod syscalls;

pub use self::attribute::{Attribute, Value, ValueType};
pub use self::explain::{Explanation, Share, Shares, explain};
pub use self::kind::{Kind, Kinds};
pub use self::marker::Marker;
pub use self::names::{Name, Stack};
pub use self::pairing::{Options, Spans};
pub use self::span::{Comm, Detail, Span, Status};
pub use self::states::{State, States};
