//! Why a filter string is refused.

use std::ops::Range;

use super::RegexError;
use crate::limits::{MAX_FILTER_OPERATORS, MAX_FILTER_WORK};

/// A fault in a filter string, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}, at byte {}", span.start + 1)]
#[non_exhaustive]
pub struct FilterError {
    /// What is wrong.
    pub kind: ErrorKind,
    /// The bytes of the filter string that are at fault; empty if something is missing there.
    pub span: Range<usize>,
}

impl FilterError {
    pub(super) fn new(kind: ErrorKind, span: Range<usize>) -> Self {
        Self { kind, span }
    }
}

/// The faults that a filter string can have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum ErrorKind {
    #[error("expected the name of an event or a system")]
    NoSelector,
    #[error("bad event selector: {0}")]
    BadSelector(RegexError),
    #[error("no event matches {0:?}")]
    NoSuchEvent(String),
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("the string has no closing quote")]
    UnclosedString,
    #[error("unknown operator {0:?}")]
    UnknownOperator(String),
    #[error("a comma cannot stand in an expression")]
    Comma,
    #[error("a parenthesis cannot open inside a test")]
    ParenthesisInTest,
    #[error("expected && or || before the parenthesis")]
    ParenthesisAfterTest,
    #[error("a parenthesis is not closed")]
    Unclosed,
    #[error("the parenthesis closes nothing")]
    Unopened,
    #[error("expected a number or a string in quotes")]
    NotAValue,
    #[error("not a number of at most 64 bits")]
    BadNumber,
    #[error("arithmetic needs a number or a field")]
    TextInArithmetic,
    #[error("only a field can be compared with a string")]
    ArithmeticAsText,
    #[error("strings are compared with ==, !=, =~, !~ or ~")]
    OrderedText,
    #[error("=~ and !~ need a pattern in quotes")]
    NumberAsRegex,
    #[error("~ needs a pattern in quotes")]
    NumberAsGlob,
    #[error("bad regular expression {0:?}: {1}")]
    BadRegex(String, RegexError),
    #[error("it nests too deeply: more than {MAX_FILTER_OPERATORS} operators or open parentheses")]
    TooLarge,
    #[error("the filter's length times the number of events exceeds {MAX_FILTER_WORK}")]
    TooMuchWork,
    /// Memory ran out.
    #[error("out of memory")]
    OutOfMemory,
}
