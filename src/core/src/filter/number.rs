//! What numbers, comparisons and arithmetic mean in a filter.

use crate::text::leading_c_number;

/// An operator that compares numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Equal,
    NotEqual,
    Greater,
    Less,
    AtLeast,
    AtMost,
}

impl Comparison {
    /// As C writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Greater => ">",
            Self::Less => "<",
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
        }
    }
}

/// An operator that computes, in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftRight,
    ShiftLeft,
    And,
    Or,
    Xor,
}

impl Arithmetic {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::ShiftRight => ">>",
            Self::ShiftLeft => "<<",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
        }
    }

    /// `None` for a division by zero. Overflow wraps, and a shift of 64 or more moves every bit out.
    #[inline]
    pub(super) fn apply(self, left: u64, right: u64, signed: bool) -> Option<u64> {
        let shift = right.min(64) as u32;
        Some(match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide | Self::Remainder if right == 0 => return None,
            Self::Divide if signed => (left as i64).wrapping_div(right as i64) as u64,
            Self::Divide => left / right,
            Self::Remainder if signed => (left as i64).wrapping_rem(right as i64) as u64,
            Self::Remainder => left % right,
            Self::ShiftRight if signed => (left as i64 >> shift.min(63)) as u64,
            Self::ShiftRight => left.checked_shr(shift).unwrap_or(0),
            Self::ShiftLeft => left.checked_shl(shift).unwrap_or(0),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
        })
    }
}

/// A number as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    /// From `i64::MIN` to `u64::MAX`.
    value: i128,
    decimal: bool,
}

impl Literal {
    /// Reads a C integer constant. `None` if `digits` is not one, or it exceeds 64 bits.
    pub(super) fn parse(digits: &[u8], negative: bool) -> Option<Self> {
        let (magnitude, suffix) = leading_c_number(digits)?;
        let value = if negative { -i128::from(magnitude) } else { magnitude.into() };
        let valid = suffix.iter().all(|byte| b"uUlL".contains(byte)) && value >= i64::MIN.into();
        valid.then_some(Self { value, decimal: digits[0] != b'0' })
    }

    pub(super) fn decimal(value: i64) -> Self {
        Self { value: value.into(), decimal: true }
    }

    /// Its 64 bits, in two's complement.
    pub fn bits(self) -> u64 {
        self.value as u64
    }
}

/// The type of what is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub(super) bits: u32,
    pub(super) signed: bool,
}

/// A comparison with a literal, as a range: it holds if `value & mask`, counted from `low` and
/// wrapping around, is at most `span`, or if it is not and the range is `inverted`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    mask: u64,
    low: u64,
    span: u64,
    inverted: bool,
}

impl Check {
    /// Values compare as the numbers that they are, unless the literal only makes sense as the bit
    /// pattern of the other signedness: `0xffffffff` for an `int`, `-1` for an `unsigned int`.
    pub(super) fn new(kind: Kind, comparison: Comparison, literal: Literal) -> Self {
        let equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let (half, whole) = (1i128 << (kind.bits - 1), 1i128 << kind.bits);
        let (mut value, mut mask, mut signed) = (literal.value, u64::MAX, kind.signed);
        if value > i64::MAX.into() {
            signed = false;
        } else if signed && (half..whole).contains(&value) && (equality || !literal.decimal) {
            (mask, signed) = ((whole - 1) as u64, false);
        } else if !signed && (-half..0).contains(&value) && (equality || kind.bits >= 32) {
            value += whole;
        }
        if equality && mask == u64::MAX {
            let inverted = comparison == Comparison::NotEqual;
            return Self { mask, low: value as u64, span: 0, inverted };
        }

        let (min, max) =
            if signed { (i64::MIN.into(), i64::MAX.into()) } else { (0, i128::from(u64::MAX)) };
        let (low, high, inverted) = match comparison {
            Comparison::Equal => (value, value, false),
            Comparison::NotEqual => (value, value, true),
            Comparison::AtLeast => (value.max(min), max, false),
            Comparison::Less => (value.max(min), max, true),
            Comparison::AtMost if value < min => (min, max, true),
            Comparison::Greater if value < min => (min, max, false),
            Comparison::AtMost => (min, value, false),
            Comparison::Greater => (min, value, true),
        };
        Self { mask, low: low as u64, span: (high - low) as u64, inverted }
    }

    /// `value` is extended to 64 bits as its kind demands.
    #[inline]
    pub(super) fn holds(&self, value: u64) -> bool {
        ((value & self.mask).wrapping_sub(self.low) <= self.span) != self.inverted
    }
}
