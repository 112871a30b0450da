//! An event's format, read from its C structs.

use core::ffi::CStr;
use core::iter::successors;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use tep_ctypes::tep_event_flag::TEP_EVENT_FL_FAILED;
use tep_ctypes::tep_print_arg_type::*;
use tep_ctypes::{tep_event, tep_print_arg, tep_print_flag_sym};
use tep_plugins::{FieldFlags, Format, Layout, TableKind, TableQuery};

use crate::abi::{self, text};

/// Bounds the recursion over a print format's tree.
const MAX_DEPTH: u32 = 64;

pub struct EventFormat(*mut tep_event);

impl EventFormat {
    /// # Safety
    /// `event` is a parsed event of a live handle, and outlives the result.
    pub unsafe fn new(event: *mut tep_event) -> Self {
        Self(event)
    }

    fn is_parsed(&self) -> bool {
        // SAFETY: the event is live.
        unsafe { (*self.0).flags as u32 & TEP_EVENT_FL_FAILED as u32 == 0 }
    }

    fn arguments(&self) -> impl Iterator<Item = Node<'_>> {
        // SAFETY: the event is live while `self` is borrowed, and its links are NULL or valid.
        let first = unsafe { (*self.0).print_fmt.args.as_ref() };
        // SAFETY: `next` is NULL or another node of that tree.
        successors(first, |arg| unsafe { arg.next.as_ref() }).map(Node)
    }
}

impl Format for EventFormat {
    fn layout(&self, name: &CStr) -> Option<Layout> {
        // SAFETY: the event is live, and so is the `field` that the library finds in it.
        unsafe {
            let field = NonNull::new(abi::tep_find_field(self.0, name.as_ptr()))?.as_ptr();
            Some(Layout {
                offset: (*field).offset.try_into().ok()?,
                size: (*field).size.try_into().ok()?,
                flags: FieldFlags((*field).flags as u32),
                trailing: (*field).size == 0 && (*field).next.is_null(),
            })
        }
    }

    fn table(&self, query: &TableQuery, visit: &mut dyn FnMut(Option<u64>, &[u8])) -> Option<u64> {
        let (value, first) = self.arguments().find_map(|arg| arg.find_table(query, MAX_DEPTH))?;
        // SAFETY: an entry's `next` is NULL or an entry, and its texts are NULL or its own strings.
        unsafe {
            for entry in successors(first, |entry| entry.next.as_ref()) {
                // A nameless entry only keeps a table from being empty.
                if let name @ [_, ..] = text(entry, entry.str) {
                    visit(literal(text(entry, entry.value)), name);
                }
            }
        }
        value.evaluate((query.field, u64::MAX), MAX_DEPTH)
    }

    /// The C interface tells only whether BTF is loaded, by describing a function that every kernel
    /// has. The original library does not parse the formats that need types.
    fn has_kernel_types(&self) -> bool {
        let mut scratch = MaybeUninit::uninit();
        let scratch = scratch.as_mut_ptr();
        // SAFETY: the event's handle is live, and `scratch` is initialised before it is used.
        self.is_parsed()
            && unsafe {
                abi::trace_seq_init(scratch);
                let count = abi::tep_btf_list_args((*self.0).tep, scratch, c"schedule".as_ptr());
                abi::trace_seq_destroy(scratch);
                count >= 0
            }
    }
}

/// A node of the tree of an event that lives for `'e`.
#[derive(Clone, Copy)]
struct Node<'e>(&'e tep_print_arg);

/// What a node holds, for the kinds that lead to a table.
enum Content<'e> {
    Absent,
    Atom(&'e [u8]),
    Field(&'e [u8]),
    Cast(Node<'e>),
    Operator(&'e [u8], Node<'e>, Node<'e>),
    Table(TableKind, Node<'e>, Option<&'e tep_print_flag_sym>),
}

impl<'e> Node<'e> {
    fn content(self) -> Option<Content<'e>> {
        let (node, it) = (self.0, &self.0.anonymous);
        // SAFETY: the node's type tells which member of `it` is valid. The pointers in that member
        // are NULL, or lead to nodes, entries and strings of the same event.
        unsafe {
            let child = |child: *mut tep_print_arg| child.as_ref().map(Node);
            Some(match node.r#type {
                TEP_PRINT_NULL => Content::Absent,
                TEP_PRINT_ATOM => Content::Atom(text(node, it.atom.atom)),
                TEP_PRINT_FIELD => Content::Field(text(node, it.field.name)),
                TEP_PRINT_TYPE => Content::Cast(child(it.typecast.item)?),
                TEP_PRINT_OP => {
                    Content::Operator(text(node, it.op.op), child(it.op.left)?, child(it.op.right)?)
                }
                TEP_PRINT_FLAGS => Content::Table(
                    TableKind::Flags,
                    child(it.flags.field)?,
                    it.flags.flags.as_ref(),
                ),
                TEP_PRINT_SYMBOL => {
                    let entries = it.symbol.symbols.as_ref();
                    Content::Table(TableKind::Symbols, child(it.symbol.field)?, entries)
                }
                _ => return None,
            })
        }
    }

    /// The value and the first entry of the first table that fits, at or below this node.
    fn find_table(
        self,
        query: &TableQuery,
        depth: u32,
    ) -> Option<(Self, Option<&'e tep_print_flag_sym>)> {
        let depth = depth.checked_sub(1)?;
        let find = |node: Self| node.find_table(query, depth);
        match self.content()? {
            Content::Table(kind, value, first) => {
                (kind == query.kind && value.reads(query.field, depth)).then_some((value, first))
            }
            Content::Cast(operand) => find(operand),
            Content::Operator(operator, left, right) => {
                let given = query.given.filter(|_| operator == b"?");
                match (given.and_then(|given| left.evaluate(given, depth)), right.content()) {
                    (Some(test), Some(Content::Operator(b":", then, otherwise))) => {
                        find(if test != 0 { then } else { otherwise })
                    }
                    _ => find(left).or_else(|| find(right)),
                }
            }
            _ => None,
        }
    }

    fn reads(self, field: &CStr, depth: u32) -> bool {
        let reads = |node: Self| depth > 0 && node.reads(field, depth - 1);
        match self.content() {
            Some(Content::Field(name)) => name == field.to_bytes(),
            Some(Content::Cast(operand)) => reads(operand),
            Some(Content::Operator(_, left, right)) => reads(left) || reads(right),
            _ => false,
        }
    }

    /// The value of a mask or a comparison in 64 bits, when one field has the `given` value.
    fn evaluate(self, given: (&CStr, u64), depth: u32) -> Option<u64> {
        let evaluate = |node: Self| node.evaluate(given, depth.checked_sub(1)?);
        match self.content()? {
            Content::Atom(text) => literal(text),
            Content::Field(name) => (name == given.0.to_bytes()).then_some(given.1),
            Content::Cast(operand) => evaluate(operand),
            Content::Operator(operator, left, right) => {
                let is_unary = matches!(left.content(), Some(Content::Absent));
                let (a, b) = (if is_unary { 0 } else { evaluate(left)? }, evaluate(right)?);
                Some(match operator {
                    b"&" if !is_unary => a & b,
                    b"|" => a | b,
                    b"~" => !b,
                    b"+" => a.wrapping_add(b),
                    b"-" => a.wrapping_sub(b),
                    b"<<" => a.checked_shl(b.try_into().ok()?)?,
                    b"==" => (a == b).into(),
                    b"!=" => (a != b).into(),
                    _ => return None,
                })
            }
            _ => None,
        }
    }
}

/// The value of a C integer literal, which may have a sign.
fn literal(mut text: &[u8]) -> Option<u64> {
    while let [rest @ .., b'u' | b'U' | b'l' | b'L'] = text {
        text = rest;
    }
    let magnitude = text.strip_prefix(b"-");
    let (digits, radix) = match magnitude.unwrap_or(text) {
        [] => return None,
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', digits @ ..] => (digits, 8),
        digits => (digits, 10),
    };
    let value = digits.iter().try_fold(0u64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })?;
    Some(if magnitude.is_some() { value.wrapping_neg() } else { value })
}
