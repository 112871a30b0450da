//! `trace_printk` records: the address of a format, then its arguments packed in binary.

use super::context::{Context, Evaluated, Fault};
use super::op::with_stars;
use super::value_text::{put_character, put_pointer};
use crate::format::{EventFormat, Layout};
use crate::limits::MAX_RECORD_TEXT;
use crate::machine::Machine;
use crate::printf::{Extension, Piece, Spec, put_hex};
use crate::sink::Sink;
use crate::text::until_nul;

/// The fields of `ftrace/bprint`.
#[derive(Debug)]
pub(super) struct BinaryPrint {
    caller: Layout,
    format: Layout,
    arguments: Layout,
}

impl BinaryPrint {
    pub(super) fn of(event: &EventFormat) -> Option<Self> {
        let layout = |name: &[u8]| event.field(name).map(|field| field.layout);
        event.is_ftrace("bprint").then_some(())?;
        Some(Self { caller: layout(b"ip")?, format: layout(b"fmt")?, arguments: layout(b"buf")? })
    }

    pub(super) fn print(&self, context: &Context<'_>, out: &mut impl Sink) {
        let Context { record, machine, .. } = *context;
        let (Some(caller), Some(address)) = (
            self.caller.unsigned(record, machine.order),
            self.format.unsigned(record, machine.order),
        ) else {
            return Fault::Outside.print(out);
        };
        put_pointer(caller, Extension::Symbol, &Spec::default(), context, out);
        out.put_block(b": ", 2);

        let Some(string) = context.host.string(address) else {
            out.put(b"(NO FORMAT FOUND at ");
            put_hex(address, out);
            return out.put(b")\n");
        };
        let Ok(template) = string.template() else { return Fault::NoMemory.print(out) };
        let limit = out.text().len().saturating_add(MAX_RECORD_TEXT);
        let bytes = record.get(self.arguments.offset as usize..).unwrap_or_default();
        let mut arguments = Arguments { bytes, at: 0, machine };
        for piece in &template.pieces {
            out.put(&piece.literal);
            if let Err(fault) = print_piece(piece, &mut arguments, context, out) {
                fault.print(out);
            }
            if out.text().len() > limit {
                return Fault::TooLong.print(out);
            }
        }
        out.put(&template.tail);
    }
}

struct Arguments<'a> {
    bytes: &'a [u8],
    at: usize,
    machine: Machine,
}

impl<'a> Arguments<'a> {
    /// Numbers are aligned to their size, but to no more than four bytes.
    #[inline]
    fn number(&mut self, size: u8) -> Evaluated<u64> {
        let alignment = usize::from(size.min(4));
        let start = (self.at + alignment - 1) & !(alignment - 1);
        self.at = start + usize::from(size);
        self.machine.order.read(self.bytes, start, size.into()).ok_or(Fault::Outside)
    }

    #[inline]
    fn peek_string(&self) -> Evaluated<&'a [u8]> {
        self.bytes
            .get(self.at..)
            .filter(|rest| !rest.is_empty())
            .map(until_nul)
            .ok_or(Fault::Outside)
    }

    #[inline]
    fn string(&mut self) -> Evaluated<&'a [u8]> {
        self.peek_string().inspect(|text| self.at += text.len() + 1)
    }
}

#[inline]
fn print_piece(
    piece: &Piece,
    arguments: &mut Arguments<'_>,
    context: &Context<'_>,
    out: &mut impl Sink,
) -> Evaluated<()> {
    let mut star = |flag| piece.spec.has(flag).then(|| arguments.number(4)).transpose();
    // A width over the limit is reported only once the value has been taken, to keep the place.
    let spec = with_stars(piece.spec, star(Spec::STAR_WIDTH)?, star(Spec::STAR_PRECISION)?);
    let long_size = context.machine.long_size;
    match piece.spec.letter {
        b's' => arguments.string().and_then(|text| spec.map(|spec| spec.put_string(text, out))),
        b'c' => arguments
            .number(1)
            .and_then(|byte| spec.map(|spec| put_character(byte as u8, &spec, out))),
        b'p' if is_stored_as_text(&piece.extension, arguments) => {
            arguments.string().map(|text| out.put(text))
        }
        b'p' => {
            let address = arguments.number(long_size)?;
            spec.map(|spec| {
                put_pointer(address, Extension::of(&piece.extension), &spec, context, out)
            })
        }
        _ => {
            let size = piece.spec.length.size(long_size);
            arguments
                .number(size)
                .and_then(|value| spec.map(|spec| spec.put_integer(value, size, out)))
        }
    }
}

/// Since Linux 4.17, an extension that follows its pointer is printed when the record is made, and
/// the record holds that text. Older kernels stored the pointer.
fn is_stored_as_text(letters: &[u8], arguments: &Arguments<'_>) -> bool {
    let follows_pointer = match letters {
        [b'f', b'w', ..] => true,
        [] | [b's' | b'S' | b'f' | b'F' | b'x' | b'K' | b'e', ..] => false,
        _ => true,
    };
    let is_text = |text: &[u8]| {
        let has_no_controls =
            text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
        has_no_controls && std::str::from_utf8(text).is_ok()
    };
    follows_pointer && arguments.peek_string().is_ok_and(is_text)
}
