//! The formats of `tep_print_event`, parsed once each.
//!
//! A format is the caller's memory, which it may reuse. Its address is only a hint of where to look:
//! the text is compared on every call.

use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use tep_core::printf::Spec;

/// How much literal text one item holds.
pub(super) const LITERAL_SIZE: usize = 16;

/// The most bytes that a narrow item prints, with its literal text.
pub(super) const NARROW_ITEM: usize = 64;

/// The greatest width, and precision of a number, of a narrow item.
const NARROW: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Only literal text.
    Literal,
    Number,
    Text,
}

/// Literal text, then a conversion.
pub(super) struct Item {
    pub(super) literal: [u8; LITERAL_SIZE],
    pub(super) literal_len: u8,
    pub(super) kind: Kind,
    /// Whether it is sure to print no more than [`NARROW_ITEM`], if its value is a number or short.
    pub(super) is_narrow: bool,
    pub(super) spec: Spec,
}

pub(super) struct LineFormat {
    text: CString,
    pub(super) items: Box<[Item]>,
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
                b's' => add(&mut items, &mut literal, Kind::Text, spec),
                _ if spec.is_integer() => add(&mut items, &mut literal, Kind::Number, spec),
                _ => {
                    literal.extend(b"[UNKNOWN TYPE]");
                    break;
                }
            }
        }
        if !literal.is_empty() {
            add(&mut items, &mut literal, Kind::Literal, Spec::default());
        }
        Self { text: text.to_owned(), items: items.into() }
    }

    /// For texts this short, calling `strcmp` costs more than comparing.
    ///
    /// # Safety
    /// `text` is a string.
    #[inline(always)]
    unsafe fn has_text(&self, text: *const c_char) -> bool {
        let (mut ours, mut theirs) = (self.text.as_bytes_with_nul(), text.cast::<u8>());
        // SAFETY: a byte is read only if those before it equal ours, and so are not its NUL.
        unsafe {
            while let [a, b, c, d, rest @ ..] = ours {
                if *theirs != *a
                    || *theirs.add(1) != *b
                    || *theirs.add(2) != *c
                    || *theirs.add(3) != *d
                {
                    return false;
                }
                (ours, theirs) = (rest, theirs.add(4));
            }
            match ours {
                [a, b, c] => *theirs == *a && *theirs.add(1) == *b && *theirs.add(2) == *c,
                [a, b] => *theirs == *a && *theirs.add(1) == *b,
                [a] => *theirs == *a,
                _ => true,
            }
        }
    }
}

/// Adds an item, after as many as it takes to hold a long literal.
fn add(items: &mut Vec<Item>, literal: &mut Vec<u8>, kind: Kind, spec: Spec) {
    let is_narrow = spec.width <= NARROW && (kind == Kind::Text || spec.precision <= NARROW);
    let item = |text: &[u8]| {
        let mut literal = [0; LITERAL_SIZE];
        literal[..text.len()].copy_from_slice(text);
        Item { literal, literal_len: text.len() as u8, kind: Kind::Literal, is_narrow, spec }
    };
    let mut parts = literal.chunks(LITERAL_SIZE);
    let last = parts.next_back().unwrap_or_default();
    items.extend(parts.map(item).chain([Item { kind, ..item(last) }]));
    literal.clear();
}

const SLOTS: usize = 64;

/// The first formats that were used with a handle. Any later one is parsed on each call.
pub(crate) struct LineFormats {
    slots: [OnceLock<LineFormat>; SLOTS],
    /// By a hash of a format's address, the slot that it was last found in.
    hints: [AtomicU8; 256],
}

impl Default for LineFormats {
    fn default() -> Self {
        Self { slots: [const { OnceLock::new() }; SLOTS], hints: [const { AtomicU8::new(0) }; 256] }
    }
}

impl LineFormats {
    /// `None` if the format is new and there is no room for it.
    ///
    /// # Safety
    /// `text` is a string.
    #[inline(always)]
    pub(super) unsafe fn get(&self, text: *const c_char) -> Option<&LineFormat> {
        let hint = &self.hints[((text.addr() as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize];
        let guess = self.slots[usize::from(hint.load(Ordering::Relaxed)) % SLOTS].get();
        // SAFETY: the caller's promise.
        unsafe {
            guess
                .filter(|format| format.has_text(text))
                .or_else(|| self.search(CStr::from_ptr(text), hint))
        }
    }

    #[inline(never)]
    fn search(&self, text: &CStr, hint: &AtomicU8) -> Option<&LineFormat> {
        let formats = self.slots.iter().map(|slot| slot.get_or_init(|| LineFormat::parse(text)));
        let (slot, format) = formats.enumerate().find(|(_, format)| *format.text == *text)?;
        hint.store(slot as u8, Ordering::Relaxed);
        Some(format)
    }
}
