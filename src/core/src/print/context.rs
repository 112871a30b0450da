//! The record being printed, and the reasons why a value may be missing from it.

use std::cell::Cell;

use super::Host;
use crate::limits::{MAX_PRINT_WIDTH, MAX_RECORD_TEXT};
use crate::machine::Machine;
use crate::sink::Sink;

/// What evaluation reads from.
pub(super) struct Context<'a> {
    pub(super) record: &'a [u8],
    pub(super) machine: Machine,
    pub(super) host: &'a dyn Host,
    made: Cell<usize>,
}

impl<'a> Context<'a> {
    #[inline]
    pub(super) fn new(record: &'a [u8], machine: Machine, host: &'a dyn Host) -> Self {
        Self { record, machine, host, made: Cell::new(0) }
    }

    /// Makes text that may never reach the line, because a precision cuts it or a function takes it.
    /// The line's length does not bound that work, so it is counted here.
    #[inline]
    pub(super) fn metered<S: Sink>(
        &self,
        out: &mut S,
        make: impl FnOnce(&mut S) -> Evaluated<()>,
    ) -> Evaluated<()> {
        if self.made.get() > MAX_RECORD_TEXT {
            return Err(Fault::TooLong);
        }
        let (start, result) = (out.text().len(), make(out));
        self.made.set(self.made.get().saturating_add(out.text().len().saturating_sub(start)));
        result
    }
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
    /// There is no memory to compute it.
    NoMemory,
}

impl Fault {
    pub(super) fn text(self) -> &'static [u8] {
        const { assert!(MAX_PRINT_WIDTH == 32768) };
        match self {
            Self::Unknown => b"?",
            Self::Outside => b"<outside record>",
            Self::TooWide => super::TOO_WIDE,
            Self::TooComplex => b"<expression over the limit on nesting or work>",
            Self::TooLong => b"<text over the limit on length>",
            Self::NoMemory => b"<out of memory>",
        }
    }

    #[cold]
    pub(super) fn print(self, out: &mut impl Sink) {
        out.put(self.text());
    }
}

pub(super) type Evaluated<T> = Result<T, Fault>;
