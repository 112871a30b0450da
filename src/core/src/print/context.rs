//! The record being printed, and the reasons why a value may be missing from it.

use super::Host;
use crate::limits::MAX_PRINT_WIDTH;
use crate::machine::Machine;
use crate::sink::Sink;

/// What evaluation reads from.
pub(super) struct Context<'a> {
    pub(super) record: &'a [u8],
    pub(super) machine: Machine,
    pub(super) host: &'a dyn Host,
}

/// Why there is no value. It is printed in the value's place, and the line goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// It depends on something that the trace does not hold, or on a division by zero.
    Unknown,
    /// It lies past the end of the record.
    Outside,
    /// Its width or precision is over the limit.
    TooWide,
    /// Its expression is over the limit on nesting or work.
    TooComplex,
    /// The record has printed more than the limit.
    TooLong,
}

impl Fault {
    #[cold]
    pub(super) fn print(self, out: &mut impl Sink) {
        match self {
            Self::Unknown => out.put(b"?"),
            Self::Outside => out.put(b"<outside record>"),
            Self::TooWide => {
                out.put(format!("<width over the limit of {MAX_PRINT_WIDTH}>").as_bytes())
            }
            Self::TooComplex => out.put(b"<expression over the limit on nesting or work>"),
            Self::TooLong => out.put(b"<text over the limit on length>"),
        }
    }
}

pub(super) type Evaluated<T> = Result<T, Fault>;
