//! Printing fields without the print format's text. They are read by their C structs, which the
//! caller may have changed.

use tep_core::memory::OutOfMemory;
use tep_core::print::{self, Content, RawPrinter, put_field_name};
use tep_core::printf::{put_hex, put_padded_hex};
use tep_core::sink::{Scratch, Sink};

use crate::ffi::{CField, Seq};
use crate::state::event::Event;
use crate::state::handle::HandleRef;
use crate::state::values::Reader;

fn note_content(field: CField<'_>, content: Content) {
    if content == Content::Binary {
        field.mark_as_binary();
    }
}

/// Prints ` name=value` for each of an event's own fields whose bit is set in `selected`.
#[inline(never)]
pub(crate) fn print_fields(
    handle: &mut HandleRef<'_>,
    event: &Event,
    record: &[u8],
    selected: u64,
    with_addresses: bool,
    out: &mut Seq<'_>,
) {
    handle.with_program(event, out, |program, host, out| {
        let mut printer = RawPrinter::new(program, with_addresses);
        for (index, own) in event.format.own_fields().iter().enumerate() {
            let position = event.format.common_count + index;
            if let Some(field) =
                event.c_field(position).filter(|_| selected >> index.min(63) & 1 != 0)
            {
                put_field_name(own.name.as_bytes(), out);
                note_content(field, printer.print(position, &field.layout(), record, host, out));
            }
        }
    });
}

/// Prints the value of one field, which may be one that the caller made.
pub(crate) fn print_field(
    handle: Option<HandleRef<'_>>,
    event: Option<&Event>,
    field: CField<'_>,
    record: &[u8],
    out: &mut Seq<'_>,
) {
    let layout = field.layout();
    match (handle, event.and_then(|event| Some((event, event.position(field)?)))) {
        (Some(mut handle), Some((event, position))) => {
            handle.with_program(event, out, |program, host, out| {
                let content =
                    RawPrinter::new(program, false).print(position, &layout, record, host, out);
                note_content(field, content);
            });
        }
        (handle, _) => {
            let order = Reader(handle.as_ref().map(HandleRef::get)).order();
            note_content(field, print::print_field(&layout, record, order, out));
        }
    }
}

/// `function/0xOFFSET`, or the address if no function holds it; with a NUL.
pub(crate) fn function_text(
    handle: &mut HandleRef<'_>,
    address: u64,
) -> Result<Vec<u8>, OutOfMemory> {
    let mut text = Scratch::default();
    match handle.find_symbol(address) {
        Some(symbol) => {
            text.put(symbol.name);
            text.put(b"/0x");
            put_hex(address.wrapping_sub(symbol.start), &mut text);
        }
        None => {
            text.put(b"0x");
            put_padded_hex(address, 8, &mut text);
        }
    }
    text.put_byte(0);
    text.finish()
}
