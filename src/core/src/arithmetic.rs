//! C's integer types and operators, as gcc implements them.
//!
//! A value is held in 64 bits, extended as its type says: with its sign, or with zeros.

use crate::machine::sign_extend;

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    /// In bytes: 1, 2, 4 or 8.
    pub size: u8,
    /// Whether it is signed.
    pub signed: bool,
}

impl Int {
    pub(crate) const INT: Self = Self::signed(4);
    pub(crate) const U64: Self = Self::unsigned(8);

    pub(crate) const fn signed(size: u8) -> Self {
        Self { size, signed: true }
    }

    pub(crate) const fn unsigned(size: u8) -> Self {
        Self { size, signed: false }
    }

    /// `None` unless the size is one that integers have.
    pub(crate) fn sized(size: u32, signed: bool) -> Option<Self> {
        matches!(size, 1 | 2 | 4 | 8).then_some(Self { size: size as u8, signed })
    }

    /// Converts any value to this type.
    #[inline]
    pub fn wrap(self, value: u64) -> u64 {
        if self.signed {
            sign_extend(value, self.size.into()) as u64
        } else {
            value & u64::MAX >> (64 - 8 * u32::from(self.size))
        }
    }

    /// Whether converting from `source` leaves every held value as it is.
    pub(crate) fn keeps(self, source: Self) -> bool {
        self == source
            || self.size == 8
            || (self.size > source.size && (self.signed || !source.signed))
    }

    pub(crate) fn promoted(self) -> Self {
        if self.size < 4 { Self::INT } else { self }
    }

    /// The usual arithmetic conversions.
    pub(crate) fn common(self, other: Self) -> Self {
        let (a, b) = (self.promoted(), other.promoted());
        match a.size.cmp(&b.size) {
            std::cmp::Ordering::Less => b,
            std::cmp::Ordering::Equal => Self { size: a.size, signed: a.signed && b.signed },
            std::cmp::Ordering::Greater => a,
        }
    }
}

/// An operator with one integer operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+`
    Plus,
    /// `-`
    Negate,
    /// `~`
    Complement,
    /// `!`
    Not,
}

impl UnaryOp {
    /// As C spells it.
    pub fn text(self) -> &'static str {
        ["+", "-", "~", "!"][self as usize]
    }

    /// Applies it to a value of the promoted type `int`.
    #[inline]
    pub(crate) fn apply(self, int: Int, value: u64) -> u64 {
        match self {
            Self::Plus => value,
            Self::Negate => int.wrap(value.wrapping_neg()),
            Self::Complement => int.wrap(!value),
            Self::Not => (value == 0).into(),
        }
    }
}

/// An operator with two integer operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`text` spells each")]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl BinaryOp {
    /// As C spells it.
    pub fn text(self) -> &'static str {
        const TEXTS: [&str; 18] = [
            "*", "/", "%", "+", "-", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|",
            "&&", "||",
        ];
        TEXTS[self as usize]
    }

    /// How loosely it binds, from 6 for `*` to 15 for `||`.
    #[inline]
    pub fn looseness(self) -> u8 {
        [6, 6, 6, 7, 7, 8, 8, 9, 9, 9, 9, 10, 10, 11, 12, 13, 14, 15][self as usize]
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    /// Whether its result is 0 or 1.
    pub(crate) fn is_test(self) -> bool {
        matches!(self.looseness(), 9 | 10 | 14 | 15)
    }

    /// The type that it works in, and the type of its result.
    pub(crate) fn types(self, left: Int, right: Int) -> (Int, Int) {
        let working = if self.is_shift() { left.promoted() } else { left.common(right) };
        (working, if self.is_test() { Int::INT } else { working })
    }

    /// Applies it to values of the working type `int`. `None` for a division by zero.
    ///
    /// Overflow wraps, as the kernel is compiled to do. A shift by the type's width or more shifts
    /// everything out, which is what gcc makes of such constants.
    #[inline]
    pub(crate) fn apply(self, int: Int, a: u64, b: u64) -> Option<u64> {
        let order = || if int.signed { (a as i64).cmp(&(b as i64)) } else { a.cmp(&b) };
        Some(match self {
            Self::Multiply => int.wrap(a.wrapping_mul(b)),
            Self::Divide | Self::Remainder if b == 0 => return None,
            Self::Divide if int.signed => int.wrap((a as i64).wrapping_div(b as i64) as u64),
            Self::Divide => a / b,
            Self::Remainder if int.signed => (a as i64).wrapping_rem(b as i64) as u64,
            Self::Remainder => a % b,
            Self::Add => int.wrap(a.wrapping_add(b)),
            Self::Subtract => int.wrap(a.wrapping_sub(b)),
            Self::ShiftRight if int.signed => (a as i64 >> b.min(63)) as u64,
            Self::ShiftLeft | Self::ShiftRight if b >= 64 => 0,
            Self::ShiftLeft => int.wrap(a << b),
            Self::ShiftRight => a >> b,
            Self::Less => order().is_lt().into(),
            Self::LessOrEqual => order().is_le().into(),
            Self::Greater => order().is_gt().into(),
            Self::GreaterOrEqual => order().is_ge().into(),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::BitAnd => a & b,
            Self::BitXor => a ^ b,
            Self::BitOr => a | b,
            Self::And => (a != 0 && b != 0).into(),
            Self::Or => (a != 0 || b != 0).into(),
        })
    }
}
