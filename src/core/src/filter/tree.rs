//! The parts of a rule, which the facade shows to C.

use std::sync::Arc;

use super::number::{Check, Kind};
use super::pattern::Pattern;
use super::{Arithmetic, Comparison, Literal, NameOperator};
use crate::format::{FieldFlags, Layout};

/// A node of a rule. Children are positions in the same list, and come before their parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// Only ever a whole rule: constants are folded away.
    Constant(bool),
    /// The test at this position.
    Test(usize),
    /// `!`
    Not(usize),
    /// `&&`
    And(usize, usize),
    /// `||`
    Or(usize, usize),
}

/// What a name in a filter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A field, by its position among the event's fields.
    Field(usize, Layout),
    /// `COMM`: the name of the task whose pid lies there.
    Comm(Layout),
    /// `CPU`: the CPU that made the record.
    Cpu,
    /// The names of a field's value, in a test that a [`Vocabulary`](super::Vocabulary) took over.
    Named {
        /// The number that the vocabulary gave the test.
        number: usize,
        /// The field's position among the event's fields.
        field: usize,
        /// What the test asks.
        operator: NameOperator,
    },
}

impl Source {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Field(_, layout) => Kind {
                bits: 8 * layout.size.clamp(1, 8),
                signed: layout.flags.has(FieldFlags::SIGNED),
            },
            Self::Comm(_) | Self::Cpu | Self::Named { .. } => Kind { bits: 32, signed: true },
        }
    }

    pub(super) fn is_text(&self) -> bool {
        match self {
            Self::Field(_, layout) => layout.flags.has(FieldFlags::STRING) || layout.trailing,
            Self::Comm(_) | Self::Named { .. } => true,
            Self::Cpu => false,
        }
    }
}

/// A side of an arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// A name.
    Source(Source),
    /// A number.
    Number(u64),
}

impl Term {
    fn kind(&self) -> Kind {
        match self {
            Self::Source(source) => source.kind(),
            Self::Number(_) => Kind { bits: 64, signed: true },
        }
    }
}

/// A term, and the arithmetic that is applied to it from left to right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// A name, unless arithmetic follows.
    pub first: Term,
    /// Each operator, with its right side.
    pub steps: Vec<(Arithmetic, Term)>,
    pub(super) kind: Kind,
}

impl Operand {
    pub(super) fn new(first: Term) -> Self {
        Self { first, steps: Vec::new(), kind: first.kind() }
    }

    /// What it names, if it has no arithmetic.
    pub(super) fn plain(&self) -> Option<Source> {
        match self.first {
            Term::Source(source) if self.steps.is_empty() => Some(source),
            _ => None,
        }
    }

    /// Arithmetic is signed unless a field needs all 64 bits for its unsigned value.
    pub(super) fn then(mut self, operator: Arithmetic, term: Term) -> Self {
        let fits_signed = |kind: Kind| kind.signed || kind.bits < 64;
        self.kind = Kind { bits: 64, signed: fits_signed(self.kind) && fits_signed(term.kind()) };
        self.steps.push((operator, term));
        self
    }
}

/// An operator that compares text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextOperator {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `=~`
    Regex,
    /// `!~`
    NotRegex,
    /// `~`
    Glob,
}

/// One question about a record.
#[derive(Debug)]
#[allow(missing_docs, reason = "each variant describes its members")]
pub enum Test<R> {
    /// Whether the result of arithmetic is other than 0.
    NonZero(Operand),
    /// Whether `operand comparison literal` holds, as `check` decides.
    Number { operand: Operand, comparison: Comparison, literal: Literal, check: Check },
    /// Whether `source operator text` holds; `pattern` is `text` compiled, for a regular expression.
    Text { source: Source, operator: TextOperator, text: Vec<u8>, pattern: Option<Arc<Pattern<R>>> },
}
