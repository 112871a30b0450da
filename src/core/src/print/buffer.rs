//! The kernel's helpers that print an array: `__print_hex`, `__print_array` and their kin.

use std::sync::Arc;

use super::context::{Context, Evaluated, Fault};
use super::number::{Number, Weight};
use super::place::Place;
use super::value_text::put_symbol;
use crate::machine::ByteOrder;
use crate::printf::pointer::{put_bitmap, put_bitmap_list, put_hex_bytes};
use crate::printf::{
    Extension, put_hex, put_hex_byte, put_padded_hex, put_prefixed_hex, put_unsigned,
};
use crate::sink::Sink;

#[derive(Debug)]
pub(super) struct Buffer {
    pub(super) place: Place,
    /// In bytes, or for [`Style::Integers`] in elements. Without it, the whole field.
    pub(super) count: Option<Number>,
    pub(super) style: Style,
}

#[derive(Clone, Debug)]
pub(super) enum Style {
    /// Bytes in hex, with this between them.
    Hex(Option<u8>),
    /// `{0x1,0x2}`, from elements of this size.
    Integers(Number),
    /// The same of bytes, and then their text in quotes if they are all printable.
    BytesAndText,
    Bitmap,
    CpuList,
    /// Return addresses, one a line.
    Stack,
    Dump(Dump),
}

/// The layout of `__print_hex_dump`.
#[derive(Clone, Debug)]
pub(super) struct Dump {
    pub(super) prefix: Arc<[u8]>,
    pub(super) label: RowLabel,
    pub(super) row_size: u64,
    pub(super) group_size: u64,
    pub(super) ascii: bool,
}

#[derive(Clone, Debug)]
pub(super) enum RowLabel {
    None,
    Address,
    Offset,
}

impl Buffer {
    pub(super) fn weight(&self) -> Weight {
        let size = if let Style::Integers(size) = &self.style { Some(size) } else { None };
        let numbers = [Some(&self.place.offset), self.count.as_ref(), size];
        Weight::above(numbers.into_iter().flatten().map(Number::weight))
    }

    pub(super) fn print(&self, context: &Context<'_>, out: &mut impl Sink) -> Evaluated<()> {
        let machine = context.machine;
        let unit =
            if let Style::Integers(size) = &self.style { size.evaluate(context)? } else { 1 };
        let data = self.place.resolve(context)?;
        let bytes = match &self.count {
            None => data.own()?,
            Some(count) => {
                // The kernel's helpers take an int.
                let count = (count.evaluate(context)? as i32).max(0) as u64;
                let len = usize::try_from(count.saturating_mul(unit)).unwrap_or(usize::MAX);
                data.rest.get(..len).ok_or(self.place.overrun())?
            }
        };
        let bits = 8 * bytes.len();
        match &self.style {
            Style::Hex(separator) => put_hex_bytes(bytes, *separator, out),
            Style::Integers(_) => put_integers(bytes, unit, machine.order, out),
            Style::BytesAndText => {
                put_integers(bytes, 1, machine.order, out);
                put_quoted_if_printable(bytes, out);
            }
            Style::Bitmap => put_bitmap(bytes, bits, machine, out).ok_or(Fault::Outside)?,
            Style::CpuList => put_bitmap_list(bytes, bits, machine, out).ok_or(Fault::Outside)?,
            Style::Stack => put_stack(bytes, context, out),
            Style::Dump(dump) => dump.print(bytes, machine.order, out),
        }
        Ok(())
    }
}

/// After an element of a size that no integer has, the rest are shown as bytes, as the kernel does.
fn put_integers(bytes: &[u8], size: u64, order: ByteOrder, out: &mut impl Sink) {
    out.put_byte(b'{');
    let is_valid = matches!(size, 1 | 2 | 4 | 8);
    if !is_valid && !bytes.is_empty() {
        out.put(b"BAD SIZE:");
        put_unsigned(size, out);
        out.put_byte(b' ');
    }
    for (index, element) in bytes.chunks_exact(if is_valid { size as usize } else { 1 }).enumerate()
    {
        out.put_block(b",", usize::from(index > 0));
        put_prefixed_hex(order.read(element, 0, element.len()).unwrap_or(0), out);
    }
    out.put_byte(b'}');
}

/// Prints a space and the bytes in quotes, unless there are none or one is not text.
fn put_quoted_if_printable(bytes: &[u8], out: &mut impl Sink) {
    if bytes.is_empty() || !bytes.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~')) {
        return;
    }
    out.put(b" \"");
    for &byte in bytes {
        if byte == b'\n' { out.put(b"\\n") } else { out.put_byte(byte) }
    }
    out.put_byte(b'"');
}

fn put_stack(bytes: &[u8], context: &Context<'_>, out: &mut impl Sink) {
    let size = usize::from(context.machine.long_size);
    let addresses =
        bytes.chunks_exact(size).filter_map(|word| context.machine.order.read(word, 0, size));
    out.put_byte(b'\n');
    // The kernel stores the depth before the addresses.
    for address in addresses.skip(1).take_while(|&address| address != 0) {
        out.put(b"=> ");
        if !put_symbol(address, Extension::SymbolOffset, context, out) {
            put_hex(address, out);
        }
        out.put_byte(b'\n');
    }
}

impl Dump {
    fn print(&self, bytes: &[u8], order: ByteOrder, out: &mut impl Sink) {
        let row_size = if self.row_size == 32 { 32 } else { 16 };
        out.put_byte(b'\n');
        for (index, row) in bytes.chunks(row_size).enumerate() {
            out.put(&self.prefix);
            match self.label {
                RowLabel::None => {}
                RowLabel::Address => out.put(b"?: "),
                RowLabel::Offset => {
                    put_padded_hex((index * row_size) as u64, 8, out);
                    out.put(b": ");
                }
            }
            self.print_row(row, row_size, order, out);
            out.put_byte(b'\n');
        }
    }

    fn print_row(&self, row: &[u8], row_size: usize, order: ByteOrder, out: &mut impl Sink) {
        let group_size = match self.group_size as usize {
            size @ (2 | 4 | 8) if row.len() % size == 0 => size,
            _ => 1,
        };
        for (index, group) in row.chunks(group_size).enumerate() {
            out.put_block(b" ", usize::from(index > 0));
            match order {
                ByteOrder::Big => group.iter().for_each(|&byte| put_hex_byte(byte, out)),
                ByteOrder::Little => group.iter().rev().for_each(|&byte| put_hex_byte(byte, out)),
            }
        }
        if self.ascii {
            let hex_width = |len: usize| 2 * len + len / group_size;
            out.fill(b' ', hex_width(row_size) - hex_width(row.len()) + 2);
            row.iter().for_each(|&byte| {
                out.put_byte(if matches!(byte, b' '..=b'~') { byte } else { b'.' })
            });
        }
    }
}
