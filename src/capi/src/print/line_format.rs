//! The formats of `tep_print_event`, parsed once each.
//!
//! A format is the caller's memory, which it may reuse. Its address is only a hint of where to look:
//! the text is compared on every call.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, OnceLock};

use tep_core::printf::Spec;
use tep_core::sink::{SPARE_CAPACITY, ShortText};

use super::columns::{Printer, WIDEST_COLUMN, number_printer, text_printer};
use super::selector::Word;

type Literal = ShortText<16>;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Only literal text.
    Literal,
    Number(Printer<c_int>),
    Text(Printer<Word>),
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
    text: CString,
    pub(super) items: Box<[Item]>,
    /// Whether its columns are sure to fit one spare.
    is_narrow: bool,
}

impl LineFormat {
    pub(super) fn parse(text: &CStr) -> Self {
        let (mut items, mut literal) = (Vec::new(), Vec::new());
        let mut bytes = text.to_bytes().iter().copied();
        while let Some(byte) = bytes.next() {
            if byte != b'%' {
                literal.push(byte);
                continue;
            }
            let spec = Spec::parse(|| bytes.next().unwrap_or(0));
            match spec.letter {
                b'%' => literal.push(b'%'),
                b's' => add(&mut items, &mut literal, Kind::Text(text_printer(&spec)), spec),
                _ if spec.is_integer() => {
                    add(&mut items, &mut literal, Kind::Number(number_printer(&spec)), spec)
                }
                _ => {
                    literal.extend(b"[UNKNOWN TYPE]");
                    break;
                }
            }
        }
        if !literal.is_empty() {
            add(&mut items, &mut literal, Kind::Literal, Spec::default());
        }
        let is_narrow =
            items.iter().map(Item::widest).fold(0, usize::saturating_add) <= SPARE_CAPACITY;
        Self { text: text.to_owned(), items: items.into(), is_narrow }
    }
}

/// Adds an item, after as many as it takes to hold a long literal.
fn add(items: &mut Vec<Item>, literal: &mut Vec<u8>, kind: Kind, spec: Spec) {
    let (leading, last) = Literal::split(literal);
    items.extend(leading.map(|literal| Item { literal, kind: Kind::Literal, spec }));
    items.push(Item { literal: last, kind, spec });
    literal.clear();
}

const SLOTS: usize = 64;

/// The first formats that were used with a handle. Any later one is parsed on each call.
pub(crate) struct LineFormats {
    slots: [OnceLock<Arc<LineFormat>>; SLOTS],
    /// By a hash of a format's address, the narrow format that was last found there, or NULL.
    hints: [AtomicPtr<LineFormat>; 256],
}

impl Default for LineFormats {
    fn default() -> Self {
        Self {
            slots: [const { OnceLock::new() }; SLOTS],
            hints: [const { AtomicPtr::new(null_mut()) }; 256],
        }
    }
}

impl LineFormats {
    /// The format, if it is narrow and was lately found at this address.
    ///
    /// # Safety
    /// `text` is a string.
    #[inline(always)]
    pub(super) unsafe fn get_recent(&self, text: *const c_char) -> Option<&LineFormat> {
        // SAFETY: a hint is NULL or lives as long as the slots, and the rest is the caller's promise.
        unsafe {
            let format = self.hint(text).load(Ordering::Acquire).as_ref()?;
            (libc::strcmp(format.text.as_ptr(), text) == 0).then_some(format)
        }
    }

    /// `None` if the format is new and there is no room for it.
    pub(super) fn get(&self, text: &CStr) -> Option<&LineFormat> {
        let parse = || Arc::new(LineFormat::parse(text));
        let mut formats = self.slots.iter().map(|slot| slot.get_or_init(parse));
        let format = formats.find(|format| *format.text == *text)?;
        let (hint, pointer) = (self.hint(text.as_ptr()), Arc::as_ptr(format).cast_mut());
        if format.is_narrow && hint.load(Ordering::Relaxed) != pointer {
            hint.store(pointer, Ordering::Release);
        }
        Some(format)
    }

    #[inline(always)]
    fn hint(&self, text: *const c_char) -> &AtomicPtr<LineFormat> {
        &self.hints[((text.addr() as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize]
    }
}
