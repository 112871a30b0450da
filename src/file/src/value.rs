//! The value of a field, and the kernel symbol that a value may point into.

use std::borrow::Cow;
use std::fmt;

use tep_core::ByteOrder;
use tep_core::format::{FieldFlags, Layout};
use tep_core::machine::sign_extend;
use tep_core::text::until_nul;

/// What a field holds in one event. It borrows from the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value<'e> {
    /// An unsigned number, a pointer or a `bool`.
    Unsigned(u64),
    /// A signed number.
    Signed(i64),
    /// A string, without its NUL. The kernel does not promise that it is UTF-8.
    Text(&'e [u8]),
    /// Binary data: an array of bytes that is no string, a struct, or an array of unknown type.
    Bytes(&'e [u8]),
    /// An array of numbers.
    Array(Array<'e>),
    /// A probe's array of strings.
    Strings(Strings<'e>),
}

impl<'e> Value<'e> {
    /// The number, if this is one and is not negative.
    pub fn as_u64(self) -> Option<u64> {
        match self {
            Self::Unsigned(number) => Some(number),
            Self::Signed(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// The number, if this is one and fits.
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Signed(number) => Some(number),
            _ => None,
        }
    }

    /// The number, if this is one, in two's complement.
    #[inline]
    pub fn as_bits(self) -> Option<u64> {
        match self {
            Self::Unsigned(number) => Some(number),
            Self::Signed(number) => Some(number as u64),
            _ => None,
        }
    }

    /// The bytes of a string or of binary data.
    pub fn as_bytes(self) -> Option<&'e [u8]> {
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The string, if this is one and is UTF-8.
    pub fn as_str(self) -> Option<&'e str> {
        if let Self::Text(bytes) = self { std::str::from_utf8(bytes).ok() } else { None }
    }
}

/// Numbers are decimal, binary data is hexadecimal, and bytes that are not UTF-8 become `U+FFFD`.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Unsigned(number) => number.fmt(f),
            Self::Signed(number) => number.fmt(f),
            Self::Text(bytes) => String::from_utf8_lossy(bytes).fmt(f),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::Array(array) => {
                f.write_str("[")?;
                for (index, element) in array.iter().enumerate() {
                    write!(f, "{}{element}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str("]")
            }
            Self::Strings(strings) => {
                f.write_str("[")?;
                for (index, string) in strings.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    match string {
                        Some(text) => write!(f, "{:?}", String::from_utf8_lossy(text))?,
                        None => f.write_str("(fault)")?,
                    }
                }
                f.write_str("]")
            }
        }
    }
}

/// An array of numbers in an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array<'e> {
    pub(crate) bytes: &'e [u8],
    pub(crate) element_size: u8,
    pub(crate) signed: bool,
    pub(crate) order: ByteOrder,
}

impl<'e> Array<'e> {
    /// The elements, each a [`Value::Unsigned`] or a [`Value::Signed`].
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value<'e>> + use<'e> {
        self.bytes.chunks_exact(self.element_size.into()).map(move |element| {
            let number = self.order.read(element, 0, element.len()).unwrap_or(0);
            match self.signed {
                true => Value::Signed(sign_extend(number, element.len())),
                false => Value::Unsigned(number),
            }
        })
    }
}

/// The strings of a probe's argument of the type `string[N]` or `ustring[N]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strings<'e> {
    pub(crate) record: &'e [u8],
    /// Where in the record the words are that locate them, and how many.
    pub(crate) offset: u32,
    pub(crate) count: u16,
    pub(crate) order: ByteOrder,
}

impl<'e> Strings<'e> {
    /// Each string without its NUL, or `None` if the probe could not read it or the record lacks it.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Option<&'e [u8]>> + use<'e> {
        let all = Layout { offset: self.offset, flags: FieldFlags::DYNAMIC, ..Layout::default() };
        (0..self.count).map(move |index| {
            let bytes = all.string(index.into()).bytes(self.record, self.order)?;
            (!bytes.is_empty()).then(|| until_nul(bytes))
        })
    }
}

/// An address in the kernel, as a symbol and the distance from its start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'t> {
    /// The function or variable.
    pub name: Cow<'t, str>,
    /// The module that it belongs to.
    pub module: Option<Cow<'t, str>>,
    /// How far the address is past its start.
    pub offset: u64,
}

impl<'t> Symbol<'t> {
    pub(crate) fn new(symbol: tep_core::symbols::Symbol<'t>, address: u64) -> Self {
        Self {
            name: String::from_utf8_lossy(symbol.name),
            module: symbol.module.map(String::from_utf8_lossy),
            offset: address.wrapping_sub(symbol.start),
        }
    }
}

/// As `name`, or `name+0x1c` past its start.
impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.offset == 0 { Ok(()) } else { write!(f, "+{:#x}", self.offset) }
    }
}
