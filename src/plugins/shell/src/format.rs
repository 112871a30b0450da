//! An event's format, read from its C structs.

use core::ffi::{CStr, c_char};

use tep_plugins::{Field, Format, Storage};

use crate::abi::{self, PrintArg};

/// Bounds the recursion over a print format's tree.
const MAX_DEPTH: u32 = 64;

pub struct EventFormat(*mut abi::Event);

impl EventFormat {
    /// # Safety
    /// `event` is a parsed event that outlives the result.
    pub unsafe fn new(event: *mut abi::Event) -> Self {
        Self(event)
    }
}

impl Format for EventFormat {
    fn field(&self, name: &CStr) -> Option<Field> {
        // SAFETY: the event is live, and so are its fields.
        let field = unsafe { abi::tep_find_field(self.0, name.as_ptr()).as_ref()? };
        let has = |flag| field.flags & flag != 0;
        let storage = match (has(abi::TEP_FIELD_IS_DYNAMIC), has(abi::TEP_FIELD_IS_RELATIVE)) {
            (false, _) => Storage::Inline,
            (true, false) => Storage::Dynamic,
            (true, true) => Storage::Relative,
        };
        let (offset, size) = (field.offset.try_into().ok()?, field.size.try_into().ok()?);
        Some(Field { offset, size, signed: has(abi::TEP_FIELD_IS_SIGNED), storage })
    }

    fn flags(&self, field: &CStr, visit: &mut dyn FnMut(Option<u64>, &[u8])) {
        // SAFETY: the event is live. Its tree's links are NULL or valid, and each node's kind tells
        // which member of the union it holds.
        unsafe {
            let is_field = |node: &PrintArg| {
                node.kind == abi::TEP_PRINT_FIELD
                    && text(node.content.field_name) == field.to_bytes()
            };
            let is_table = |node: &PrintArg| {
                node.kind == abi::TEP_PRINT_FLAGS
                    && search(node.content.flags.value, MAX_DEPTH, &is_field).is_some()
            };
            let mut args =
                core::iter::successors((*self.0).print_args.as_ref(), |arg| arg.next.as_ref());
            let Some(table) = args.find_map(|arg| search(arg, MAX_DEPTH, &is_table)) else {
                return;
            };
            let first = table.content.flags.entries.as_ref();
            for entry in core::iter::successors(first, |entry| entry.next.as_ref()) {
                visit(literal(text(entry.value)), text(entry.name));
            }
        }
    }
}

/// The first node that is `wanted`, at or below `node`, through operators and casts.
///
/// # Safety
/// `node` is NULL or part of the tree of an event that lives for `'e`.
unsafe fn search<'e>(
    node: *const PrintArg,
    depth: u32,
    wanted: &dyn Fn(&PrintArg) -> bool,
) -> Option<&'e PrintArg> {
    let depth = depth.checked_sub(1)?;
    // SAFETY: the caller's promise; the kind tells which member of the union is valid.
    unsafe {
        let node = node.as_ref()?;
        match node.kind {
            _ if wanted(node) => Some(node),
            abi::TEP_PRINT_TYPE => search(node.content.cast.item, depth, wanted),
            abi::TEP_PRINT_OP => search(node.content.op.left, depth, wanted)
                .or_else(|| search(node.content.op.right, depth, wanted)),
            _ => None,
        }
    }
}

/// The bytes of a C string; none for NULL.
///
/// # Safety
/// `string` is NULL, or ends with a NUL and lives for `'a`.
#[inline]
pub unsafe fn text<'a>(string: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if string.is_null() { &[] } else { unsafe { CStr::from_ptr(string).to_bytes() } }
}

/// The value of a C integer literal.
fn literal(mut text: &[u8]) -> Option<u64> {
    while let [rest @ .., b'u' | b'U' | b'l' | b'L'] = text {
        text = rest;
    }
    let (digits, radix) = match text {
        [] => return None,
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', digits @ ..] => (digits, 8),
        digits => (digits, 10),
    };
    digits.iter().try_fold(0u64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}
