//! The formats of `tep_print_event`, parsed once each.
//!
//! A format is the caller's memory, which it may reuse. Its address is only a hint of where to look:
//! the text is compared on every call.

use std::ffi::c_char;
use std::ptr::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use tep_core::memory::{self, Lazy, OutOfMemory};
use tep_core::printf::Spec;
use tep_core::sink::{SPARE_CAPACITY, ShortText};

use super::columns::{NumberPrinter, TextPrinter, WIDEST_COLUMN, number_printer, text_printer};
use crate::ffi::CText;

type Literal = ShortText<16>;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Only literal text.
    Literal,
    Number(NumberPrinter),
    Text(TextPrinter),
}

/// Literal text, then a conversion.
pub(super) struct Item {
    pub(super) literal: Literal,
    pub(super) kind: Kind,
    pub(super) spec: Spec,
}

impl Item {
    /// The most bytes that it prints as a column.
    fn widest(&self) -> usize {
        let column = if matches!(self.kind, Kind::Literal) { 0 } else { WIDEST_COLUMN };
        self.literal.bytes().len() + column
    }
}

pub(super) struct LineFormat {
    /// With its NUL.
    text: Vec<u8>,
    pub(super) items: Vec<Item>,
    /// Whether its columns are sure to fit a sink's spare capacity.
    is_narrow: bool,
}

impl LineFormat {
    fn parse(text: &[u8]) -> Result<Self, OutOfMemory> {
        const UNKNOWN_TYPE: &[u8] = b"[UNKNOWN TYPE]";
        let mut items = Vec::new();
        let mut literal = memory::with_capacity(text.len() + UNKNOWN_TYPE.len())?;
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            if byte != b'%' {
                literal.push(byte);
                continue;
            }
            let spec = Spec::parse(|| bytes.next().unwrap_or(0));
            match spec.letter {
                b'%' => literal.push(b'%'),
                b's' => add(&mut items, &mut literal, Kind::Text(text_printer(&spec)), spec)?,
                _ if spec.is_integer() => {
                    add(&mut items, &mut literal, Kind::Number(number_printer(&spec)), spec)?
                }
                _ => {
                    literal.extend(UNKNOWN_TYPE);
                    break;
                }
            }
        }
        if !literal.is_empty() {
            add(&mut items, &mut literal, Kind::Literal, Spec::default())?;
        }
        let widest = items.iter().map(Item::widest).fold(0, usize::saturating_add);
        Ok(Self {
            text: memory::concat(&[text, b"\0"])?,
            items,
            is_narrow: widest <= SPARE_CAPACITY,
        })
    }
}

/// Adds an item, after as many as it takes to hold a long literal.
fn add(
    items: &mut Vec<Item>,
    literal: &mut Vec<u8>,
    kind: Kind,
    spec: Spec,
) -> Result<(), OutOfMemory> {
    let (leading, last) = Literal::split(literal);
    for literal in leading {
        memory::push(items, Item { literal, kind: Kind::Literal, spec })?;
    }
    literal.clear();
    memory::push(items, Item { literal: last, kind, spec })
}

/// The first formats that were used with a handle. Any later one is parsed on each call.
pub(crate) struct LineFormats {
    slots: [Lazy<Arc<LineFormat>>; 64],
    /// By a hash of a format's address, the narrow format that was last found there, or NULL.
    hints: [AtomicPtr<LineFormat>; 256],
}

impl Default for LineFormats {
    fn default() -> Self {
        Self {
            slots: std::array::from_fn(|_| Lazy::default()),
            hints: std::array::from_fn(|_| AtomicPtr::default()),
        }
    }
}

impl LineFormats {
    /// The format, if it is narrow and was lately found at this address.
    #[inline]
    pub(super) fn get_recent(&self, text: CText<'_>) -> Option<&LineFormat> {
        // SAFETY: a hint is NULL or a format in one of the slots, and both texts are strings.
        unsafe {
            let format = self.hint(text.as_ptr()).load(Ordering::Acquire).as_ref()?;
            (libc::strcmp(format.text.as_ptr().cast(), text.as_ptr()) == 0).then_some(format)
        }
    }

    /// The format, in a value that may be held across a callback.
    pub(super) fn get(&self, text: CText<'_>) -> Result<Arc<LineFormat>, OutOfMemory> {
        let (hint, text) = (self.hint(text.as_ptr()), text.bytes());
        let parse = || LineFormat::parse(text).map(Arc::new);
        for slot in &self.slots {
            let format = slot.get_or_build(parse)?;
            if format.text.strip_suffix(b"\0") == Some(text) {
                let pointer = from_ref(&**format).cast_mut();
                if format.is_narrow && hint.load(Ordering::Relaxed) != pointer {
                    hint.store(pointer, Ordering::Release);
                }
                return Ok(format.clone());
            }
        }
        parse()
    }

    #[inline]
    fn hint(&self, text: *const c_char) -> &AtomicPtr<LineFormat> {
        &self.hints[((text.addr() as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize]
    }
}
