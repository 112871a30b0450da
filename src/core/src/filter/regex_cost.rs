//! Bounds on what a regular expression may cost the C library, whose compiler takes exponential
//! time or memory on some patterns of a few dozen bytes.

use super::RegexError;
use crate::limits::{MAX_REGEX_ANCHORS, MAX_REGEX_CHOICES, MAX_REGEX_SIZE};

/// What is known of a part of a pattern, with its repetitions written out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    size: usize,
    /// Whether it must match at least one character.
    consumes: bool,
    /// The most anchors on one way through it.
    anchors: usize,
    /// Its alternatives and repetitions of varying length.
    choices: usize,
    /// The choices that it can go round without matching a character.
    idle_choices: usize,
    pub(super) references: usize,
}

impl Cost {
    pub(super) fn character(size: usize) -> Self {
        Self { size, consumes: true, ..Self::default() }
    }

    pub(super) fn anchor() -> Self {
        Self { size: 1, anchors: 1, ..Self::default() }
    }

    pub(super) fn reference() -> Self {
        Self { size: 1, references: 1, ..Self::default() }
    }

    pub(super) fn grouped(self) -> Self {
        Self { size: self.size + 2, ..self }
    }

    pub(super) fn then(self, next: Self) -> Self {
        Self {
            size: self.size + next.size,
            consumes: self.consumes || next.consumes,
            anchors: self.anchors + next.anchors,
            choices: self.choices + next.choices,
            idle_choices: self.idle_choices + next.idle_choices,
            references: self.references + next.references,
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        let both = self.then(other);
        Self {
            size: both.size + 1,
            consumes: self.consumes && other.consumes,
            anchors: self.anchors.max(other.anchors),
            choices: both.choices + 1,
            ..both
        }
    }

    pub(super) fn repeated(self, min: usize, max: Option<usize>) -> Result<Self, RegexError> {
        let idles = max.is_none() && !self.consumes;
        if self.references > 0 {
            return Err(RegexError::Unbounded("it repeats a back-reference"));
        } else if idles && self.anchors > 0 {
            return Err(RegexError::Unbounded("it repeats an anchor that stands alone"));
        }
        let copies = max.unwrap_or(min + 1).max(1);
        Ok(Self {
            size: self.size * copies + 1,
            consumes: self.consumes && min > 0,
            anchors: self.anchors * copies,
            choices: self.choices * copies + max.map_or(1, |max| max - min),
            idle_choices: self.idle_choices * copies + if idles { self.choices.max(1) } else { 0 },
            references: 0,
        })
    }

    pub(super) fn check(self) -> Result<(), RegexError> {
        let unbounded = |cause| Err(RegexError::Unbounded(cause));
        if self.size > MAX_REGEX_SIZE {
            Err(RegexError::TooLarge)
        } else if self.anchors > MAX_REGEX_ANCHORS {
            unbounded("it has too many anchors in a row")
        } else if self.idle_choices > MAX_REGEX_CHOICES {
            unbounded("it repeats too many parts that may be empty")
        } else if self.references > 0 && self.references + self.choices > MAX_REGEX_CHOICES {
            unbounded("it has too many back-references and choices together")
        } else {
            Ok(())
        }
    }
}
