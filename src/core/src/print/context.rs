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
    pub(super) fn text(self) -> &'static [u8] {
        const { assert!(MAX_PRINT_WIDTH == 32768) };
        match self {
            Self::Unknown => b"?",
            Self::Outside => b"<outside record>",
            Self::TooWide => b"<width over the limit of 32768>",
            Self::TooComplex => b"<expression over the limit on nesting or work>",
            Self::TooLong => b"<text over the limit on length>",
        }
    }

    #[cold]
    pub(super) fn print(self, out: &mut impl Sink) {
        out.put(self.text());
    }
}

pub(super) type Evaluated<T> = Result<T, Fault>;
