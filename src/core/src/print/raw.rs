//! Fields as `name=value`, without the print format's text.

use super::context::{Context, Fault};
use super::op::Op;
use super::value_text::put_symbol;
use super::{Host, Program};
use crate::format::{Field, FieldFlags, Layout};
use crate::limits::MAX_RECORD_TEXT;
use crate::machine::{ByteOrder, sign_extend};
use crate::printf::{Extension, put_hex_byte, put_prefixed_hex, put_signed, put_unsigned};
use crate::sink::Sink;
use crate::text::until_nul;

/// How a print format uses one field.
#[derive(Debug)]
pub(super) struct FieldUse {
    pub(super) direct: Vec<DirectUse>,
    pub(super) bytes: ByteUse,
    /// See [`Field::string_count`].
    string_count: Option<u32>,
}

impl FieldUse {
    /// What is known of a field that the print format does not use.
    pub(super) fn by_declaration(field: &Field) -> Self {
        let is_text = matches!(field.element_type(), "char" | "const char");
        let bytes = if is_text { ByteUse::Text } else { ByteUse::Either };
        Self { direct: Vec::new(), bytes, string_count: field.string_count() }
    }
}

/// What an array of bytes is taken for. Of several uses, the one that is listed first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ByteUse {
    /// A string. What follows its NUL is left over from earlier records.
    Text,
    /// Numbers, such as an address or a command.
    Binary,
    /// It may be either, so it prints as text only if that hides no byte but zeros.
    Either,
}

/// A conversion of the print format whose argument is just a field, perhaps with casts.
#[derive(Debug)]
pub(super) struct DirectUse {
    pub(super) step: usize,
    /// The format writes `0x` before it.
    pub(super) after_0x: bool,
}

/// What raw printing found a field to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Content {
    /// What its flags say.
    AsDeclared,
    /// Binary data, though it has [`FieldFlags::STRING`]. libtraceevent then clears that flag, so
    /// that the field prints as an array from there on.
    Binary,
}

/// Prints the values of fields. A number is converted as the print format converts it; if the format
/// prints it twice, as the next time after the field before. As in libtraceevent, that stops once a
/// field has used a conversion that ends the format.
#[derive(Debug)]
pub struct RawPrinter<'a> {
    program: &'a Program,
    with_addresses: bool,
    next_step: usize,
    printed: usize,
}

impl<'a> RawPrinter<'a> {
    /// With `with_addresses`, a symbol is followed by its address in parentheses.
    pub fn new(program: &'a Program, with_addresses: bool) -> Self {
        Self { program, with_addresses, next_step: 0, printed: 0 }
    }

    /// Prints the value of the event's field number `field`, which lies as `layout` says.
    pub fn print(
        &mut self,
        field: usize,
        layout: &Layout,
        record: &[u8],
        host: &dyn Host,
        out: &mut impl Sink,
    ) -> Content {
        // Fields may overlap, so a record's size does not bound their text.
        if self.printed > MAX_RECORD_TEXT {
            Fault::TooLong.print(out);
            return Content::AsDeclared;
        }
        let start = out.text().len();
        let content = self.print_value(field, layout, record, host, out);
        self.printed += out.text().len().saturating_sub(start);
        content
    }

    #[inline]
    fn print_value(
        &mut self,
        field: usize,
        layout: &Layout,
        record: &[u8],
        host: &dyn Host,
        out: &mut impl Sink,
    ) -> Content {
        let program = self.program;
        let (uses, byte_use) = match program.field_uses.get(field) {
            Some(FieldUse { string_count: Some(count), .. }) => {
                return print_strings(layout, *count, record, program.machine.order, out);
            }
            Some(used) => (&used.direct[..], used.bytes),
            None => (&[][..], ByteUse::Text),
        };
        let order = program.machine.order;
        // Old kernels write `char buf` and `u32 buf`, with no brackets.
        let may_be_text =
            layout.flags.has(FieldFlags::STRING) || !layout.flags.has(FieldFlags::ARRAY);
        if layout.trailing && may_be_text && !program.is_failed() {
            // Only the format can tell a marker's text from a raw marker's bytes.
            let is_text =
                uses.iter().any(|used| program.steps[used.step].conversion.spec.letter == b's');
            return print_bytes(layout.bytes(record, order), |_| is_text, out);
        }
        let used = uses.iter().find(|used| used.step >= self.next_step).or(uses.first());
        let format_is_spent = self.next_step == program.steps.len();
        let Some(used) = used.filter(|_| !layout.flags.has(FieldFlags::ARRAY) && !format_is_spent)
        else {
            return print_declared(layout, byte_use, record, order, out);
        };

        self.next_step = used.step + 1;
        let context = Context::new(record, program.machine, host);
        let conversion = &program.steps[used.step].conversion;
        out.put_block(b"0x", if used.after_0x { 2 } else { 0 });
        match &conversion.op {
            Op::Pointer(number, extension @ (Extension::Symbol | Extension::SymbolOffset))
                if self.with_addresses =>
            {
                let printed = number.evaluate(&context).map(|address| {
                    put_symbol(address, *extension, &context, out);
                    out.put(b" (");
                    put_prefixed_hex(address, out);
                    out.put_byte(b')');
                });
                printed.unwrap_or_else(|fault| fault.print(out));
            }
            _ => conversion.print(&context, out),
        }
        Content::AsDeclared
    }
}

/// Prints the value of a field by its declaration alone.
pub fn print_field(
    layout: &Layout,
    record: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Content {
    let byte_use = if layout.flags.has(FieldFlags::ARRAY) || layout.trailing {
        ByteUse::Text
    } else {
        ByteUse::Either
    };
    print_declared(layout, byte_use, record, order, out)
}

/// The same, for a field whose bytes are taken as `byte_use` says.
pub(super) fn print_declared(
    layout: &Layout,
    byte_use: ByteUse,
    record: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Content {
    let has = |flag| layout.flags.has(flag);
    if layout.is_array() || !matches!(layout.size, 1 | 2 | 4 | 8) {
        if let Some(start) = start_of_cut_array(layout, record) {
            put_array(start, b", ", out);
            Fault::Outside.print(out);
            out.put_byte(b']');
            return Content::AsDeclared;
        }
        let is_printable = |byte: &u8| matches!(byte, b'\t'..=b'\r' | b' '..=b'~');
        // Old kernels declare strings without brackets.
        let may_be_text = has(FieldFlags::STRING)
            || (!has(FieldFlags::ARRAY) && (layout.trailing || byte_use == ByteUse::Text));
        let is_text = |bytes: &[u8]| {
            let (text, rest) = bytes.split_at(until_nul(bytes).len());
            let is_allowed = match byte_use {
                ByteUse::Text => true,
                ByteUse::Binary => false,
                ByteUse::Either => rest.iter().all(|&byte| byte == 0),
            };
            may_be_text && is_allowed && text.iter().all(is_printable)
        };
        let content = print_bytes(layout.bytes(record, order), is_text, out);
        return if has(FieldFlags::STRING) { content } else { Content::AsDeclared };
    }
    match layout.unsigned(record, order) {
        None => Fault::Outside.print(out),
        Some(value) if has(FieldFlags::POINTER) => put_prefixed_hex(value, out),
        Some(value) if has(FieldFlags::LONG) && (!has(FieldFlags::SIGNED) || layout.size == 4) => {
            put_prefixed_hex(value, out);
        }
        Some(value) if has(FieldFlags::SIGNED) => {
            // libtraceevent prints a short with a width of two.
            out.put_block(b" ", usize::from(layout.size == 2 && value < 10));
            put_signed(sign_extend(value, layout.size as usize), out);
        }
        Some(value) => put_unsigned(value, out),
    }
    Content::AsDeclared
}

/// Prints a probe's array of strings as the kernel does. One that it could not read has no length.
#[cold]
fn print_strings(
    layout: &Layout,
    count: u32,
    record: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Content {
    let start = out.text().len();
    for index in 0..count {
        out.put_byte(if index == 0 { b'{' } else { b',' });
        let string = layout.string(index).bytes(record, order).ok_or(Fault::Outside);
        let has_room = out.text().len().saturating_sub(start) <= MAX_RECORD_TEXT;
        match if has_room { string } else { Err(Fault::TooLong) } {
            Ok([]) => out.put(b"(fault)"),
            Ok(bytes) => [b"\"", until_nul(bytes), b"\""].into_iter().for_each(|it| out.put(it)),
            Err(fault) => {
                fault.print(out);
                break;
            }
        }
    }
    out.put_byte(b'}');
    Content::AsDeclared
}

fn print_bytes(
    bytes: Option<&[u8]>,
    is_text: impl FnOnce(&[u8]) -> bool,
    out: &mut impl Sink,
) -> Content {
    let Some(bytes) = bytes else {
        Fault::Outside.print(out);
        return Content::AsDeclared;
    };
    if is_text(bytes) {
        out.put(until_nul(bytes));
        return Content::AsDeclared;
    }
    put_array(bytes, b"]", out);
    Content::Binary
}

/// What a record has of a fixed array of numbers that it ends inside. This is no damage in
/// `kernel_stack`, which declares eight callers and stores as many as there are.
fn start_of_cut_array<'a>(layout: &Layout, record: &'a [u8]) -> Option<&'a [u8]> {
    let is_plain = !layout.flags.has(FieldFlags::DYNAMIC) && !layout.flags.has(FieldFlags::STRING);
    let start = record.get(layout.offset as usize..)?;
    (is_plain && (1..layout.size as usize).contains(&start.len())).then_some(start)
}

fn put_array(bytes: &[u8], end: &[u8], out: &mut impl Sink) {
    out.put(b"ARRAY[");
    for (index, &byte) in bytes.iter().enumerate() {
        out.put_block(b", ", if index > 0 { 2 } else { 0 });
        put_hex_byte(byte, out);
    }
    out.put(end);
}
