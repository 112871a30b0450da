//! One conversion of a printf format, and printing integers and strings by it.

use super::digits::{self, decimal_len, hex_len, put_hex, put_unsigned};
use crate::limits::MAX_PRINT_WIDTH;
use crate::machine::sign_extend;
use crate::sink::Sink;

/// The size modifier of an integer conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Length {
    /// `hh`
    Char,
    /// `h`
    Short,
    /// No modifier.
    #[default]
    Int,
    /// `l`, `z`, `Z` or `t`
    Long,
    /// `ll`, `L`, `q` or `j`
    LongLong,
}

impl Length {
    /// Its size on a machine whose `long` has `long_size` bytes.
    #[inline]
    pub fn size(self, long_size: u8) -> u8 {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Int => 4,
            Self::Long => long_size,
            Self::LongLong => 8,
        }
    }
}

/// What stands between a `%` and its conversion letter, with that letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    /// The flags, as a set of the constants of this type.
    pub flags: u8,
    /// The size modifier.
    pub length: Length,
    /// The conversion letter, or 0 if the format ended first.
    pub letter: u8,
    /// Whether a width is given, even one of 0.
    pub has_width: bool,
    /// The least number of bytes to print.
    pub width: u32,
    /// The precision, if [`Self::PRECISION`] is set.
    pub precision: u32,
}

impl Spec {
    /// `-`
    pub const LEFT: u8 = 1;
    /// `0`
    pub const ZERO: u8 = 2;
    /// `+`
    pub const PLUS: u8 = 4;
    /// A space.
    pub const SPACE: u8 = 8;
    /// `#`
    pub const ALTERNATE: u8 = 16;
    /// A precision is given.
    pub const PRECISION: u8 = 32;
    /// The width is `*`: an argument that [`Self::set_width`] has yet to apply.
    pub const STAR_WIDTH: u8 = 64;
    /// The precision is `*`: an argument that [`Self::set_precision`] has yet to apply.
    pub const STAR_PRECISION: u8 = 128;

    /// Reads the text after a `%`, up to and including the conversion letter. `next` yields one
    /// byte at a time, and 0 at the end, after which it is not called again.
    #[inline]
    pub fn parse(mut next: impl FnMut() -> u8) -> Self {
        let mut spec = Self::default();
        let mut byte = next();
        if byte <= b'9' {
            loop {
                spec.flags |= match byte {
                    b'-' => Self::LEFT,
                    b'0' => Self::ZERO,
                    b'+' => Self::PLUS,
                    b' ' => Self::SPACE,
                    b'#' => Self::ALTERNATE,
                    _ => break,
                };
                byte = next();
            }
            spec.has_width = byte == b'*' || byte.is_ascii_digit();
            spec.width = spec.count(Self::STAR_WIDTH, &mut byte, &mut next);
            if byte == b'.' {
                byte = next();
                spec.flags |= Self::PRECISION;
                spec.precision = spec.count(Self::STAR_PRECISION, &mut byte, &mut next);
            }
        }
        if !matches!(byte, b's' | b'd') {
            loop {
                spec.length = match (byte, spec.length) {
                    (b'h', Length::Int) => Length::Short,
                    (b'h', Length::Short) => Length::Char,
                    (b'l' | b'z' | b'Z' | b't', Length::Int) => Length::Long,
                    (b'l', Length::Long) | (b'L' | b'q' | b'j', Length::Int) => Length::LongLong,
                    _ => break,
                };
                byte = next();
            }
        }
        spec.letter = byte;
        spec
    }

    #[inline]
    fn count(&mut self, star: u8, byte: &mut u8, next: &mut impl FnMut() -> u8) -> u32 {
        if *byte == b'*' {
            self.flags |= star;
            *byte = next();
            return 0;
        }
        let mut count = 0u64;
        while byte.is_ascii_digit() {
            count = (count * 10 + u64::from(*byte - b'0')).min(u32::MAX.into());
            *byte = next();
        }
        count as u32
    }

    /// Whether any of these flags is set.
    #[inline]
    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// Whether it has no flag, width or precision.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.flags == 0 && self.width == 0
    }

    /// Whether it asks for more padding than [`MAX_PRINT_WIDTH`].
    #[inline]
    pub fn is_too_wide(&self) -> bool {
        // A string's precision only bounds how much is read.
        let precision = if self.letter == b's' { 0 } else { self.precision };
        self.width.max(precision) as usize > MAX_PRINT_WIDTH
    }

    /// Whether the letter is one of `d i u x X o`.
    #[inline]
    pub fn is_integer(&self) -> bool {
        matches!(self.letter, b'd' | b'i' | b'u' | b'x' | b'X' | b'o')
    }

    /// Whether the letter is `d` or `i`.
    #[inline]
    pub fn is_signed(&self) -> bool {
        matches!(self.letter, b'd' | b'i')
    }

    /// Applies the argument of a `*` width. A negative one aligns to the left.
    #[inline]
    pub fn set_width(&mut self, width: i32) {
        self.flags = self.flags & !Self::STAR_WIDTH | if width < 0 { Self::LEFT } else { 0 };
        self.width = width.unsigned_abs();
    }

    /// Applies the argument of a `*` precision. A negative one is as if none was given.
    #[inline]
    pub fn set_precision(&mut self, precision: i32) {
        self.flags &= !(Self::STAR_PRECISION | if precision < 0 { Self::PRECISION } else { 0 });
        self.precision = precision.max(0) as u32;
    }

    /// Prints the low `size` bytes of `value` as the C library does, except that 0 is always given
    /// a digit, as the kernel does.
    #[inline]
    pub fn put_integer(&self, value: u64, size: u8, out: &mut impl Sink) {
        let (width, largest_positive) =
            (self.width as usize, u64::MAX >> (65 - 8 * u32::from(size)));
        let is_simple = value <= largest_positive && matches!(self.letter, b'd' | b'u');
        match self.flags {
            0 if is_simple => digits::put_padded_unsigned(value, width, b' ', out),
            Self::ZERO if is_simple => digits::put_padded_unsigned(value, width, b'0', out),
            Self::LEFT if is_simple => digits::put_left_aligned_unsigned(value, width, out),
            Self::ZERO if self.letter == b'x' && (1..=16).contains(&width) => {
                digits::put_hex_digits(value & (largest_positive << 1 | 1), width as u8, out);
            }
            _ => self.put_any_integer(value, size, out),
        }
    }

    #[inline]
    fn put_any_integer(&self, value: u64, size: u8, out: &mut impl Sink) {
        let signed = sign_extend(value, size.into());
        let negative = self.is_signed() && signed < 0;
        let magnitude = if negative {
            signed.unsigned_abs()
        } else {
            value & u64::MAX >> (64 - 8 * u32::from(size))
        };
        let alternate = self.has(Self::ALTERNATE) && magnitude != 0;
        let (prefix, prefix_len) = match self.letter {
            _ if negative => (*b"- ", 1),
            b'd' | b'i' if self.has(Self::PLUS) => (*b"+ ", 1),
            b'd' | b'i' if self.has(Self::SPACE) => (*b"  ", 1),
            b'x' | b'X' if alternate => ([b'0', self.letter], 2),
            _ => (*b"  ", 0),
        };
        let digits = match self.letter {
            b'x' | b'X' => hex_len(magnitude),
            b'o' => (magnitude | 1).ilog2() as usize / 3 + 1 + usize::from(alternate),
            _ => decimal_len(magnitude),
        };
        let mut zeros = (self.precision as usize).saturating_sub(digits);
        let mut spaces = (self.width as usize).saturating_sub(prefix_len + zeros + digits);
        if self.flags & (Self::ZERO | Self::LEFT | Self::PRECISION) == Self::ZERO {
            zeros += std::mem::take(&mut spaces);
        }

        if !self.has(Self::LEFT) {
            out.fill(b' ', std::mem::take(&mut spaces));
        }
        out.put_block(&prefix, prefix_len);
        out.fill(b'0', zeros);
        match self.letter {
            b'x' => put_hex(magnitude, out),
            b'X' => {
                let start = out.text().len();
                put_hex(magnitude, out);
                out.text()[start..].make_ascii_uppercase();
            }
            b'o' => (0..digits as u32).rev().for_each(|place| {
                out.put_byte(b'0' + (magnitude.checked_shr(3 * place).unwrap_or(0) & 7) as u8);
            }),
            _ => put_unsigned(magnitude, out),
        }
        out.fill(b' ', spaces);
    }

    /// The most bytes of a string to print.
    #[inline]
    pub fn string_limit(&self) -> usize {
        if self.has(Self::PRECISION) { self.precision as usize } else { usize::MAX }
    }

    /// Prints `text` as `%s` does.
    // With `print::op::run`, saves 1 to 2% of the instructions of printing.
    #[inline(always)]
    pub fn put_string(&self, text: &[u8], out: &mut impl Sink) {
        let text = &text[..text.len().min(self.string_limit())];
        let spaces = (self.width as usize).saturating_sub(text.len());
        if spaces != 0 && !self.has(Self::LEFT) {
            out.fill(b' ', spaces);
        }
        out.put(text);
        if spaces != 0 && self.has(Self::LEFT) {
            out.fill(b' ', spaces);
        }
    }

    /// Cuts and pads what was written since `start` as `%s` would have.
    pub fn justify(&self, start: usize, out: &mut impl Sink) {
        let len = out.text().len().saturating_sub(start).min(self.string_limit());
        out.truncate(start + len);
        let spaces = (self.width as usize).saturating_sub(len);
        out.fill(b' ', spaces);
        if !self.has(Self::LEFT) {
            // A sink that ran out of memory may have dropped the spaces.
            if let Some(field) = out.text().get_mut(start..start + len + spaces) {
                field.rotate_right(spaces);
            }
        }
    }
}
