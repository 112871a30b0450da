//! `trace_printk` records: the address of a format, then its arguments packed in binary.

use super::context::{Context, Evaluated, Fault};
use super::op::with_stars;
use super::value_text::{put_character, put_pointer};
use crate::format::{EventFormat, Layout};
use crate::limits::MAX_RECORD_TEXT;
use crate::machine::{Machine, sign_extend};
use crate::printf::{Extension, Length, Piece, Spec, put_hex};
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
        let mut arguments = Arguments { bytes, at: 0, machine, packing: None };
        for (position, piece) in template.pieces.iter().enumerate() {
            if arguments.packing.is_none() && depends_on_packing(piece) {
                arguments.packing = Some(arguments.likeliest_packing(&template.pieces[position..]));
            }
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

/// How a kernel stores the arguments that kernels store differently. A trace need not say which kernel
/// made it, so this is told from each record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// As in Linux 7.2: the arguments of `%hd` and `%hhd` take four bytes.
    WholeInts,
    /// From Linux 4.17 to 6.12 at least: they take two bytes and one. Here and later, a `%p` that
    /// follows its pointer is printed when the record is made, and the record holds that text.
    NarrowInts,
    /// Before Linux 4.17: the record holds the pointer of every `%p`.
    Pointers,
}

/// An argument as the record holds it.
enum Stored<'a> {
    Number(u64),
    Text(&'a [u8]),
}

#[derive(Clone, Copy)]
struct Arguments<'a> {
    bytes: &'a [u8],
    at: usize,
    machine: Machine,
    /// `None` until an argument depends on it.
    packing: Option<Packing>,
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
    fn string(&mut self) -> Evaluated<&'a [u8]> {
        let rest = self.bytes.get(self.at..).filter(|rest| !rest.is_empty());
        let text = until_nul(rest.ok_or(Fault::Outside)?);
        self.at += text.len() + 1;
        Ok(text)
    }

    /// Takes the arguments of a `*` width and a `*` precision.
    #[inline]
    fn stars(&mut self, spec: &Spec) -> Evaluated<(Option<u64>, Option<u64>)> {
        let mut star = |flag| spec.has(flag).then(|| self.number(4)).transpose();
        Ok((star(Spec::STAR_WIDTH)?, star(Spec::STAR_PRECISION)?))
    }

    /// Takes the value that a conversion prints.
    #[inline]
    fn value(&mut self, piece: &Piece) -> Evaluated<Stored<'a>> {
        let size = match piece.spec.letter {
            b's' => return self.string().map(Stored::Text),
            b'p' if follows_pointer(piece) && self.packing != Some(Packing::Pointers) => {
                return self.string().map(Stored::Text);
            }
            b'p' => self.machine.long_size,
            b'c' => 1,
            _ if is_narrow(piece) && self.packing == Some(Packing::WholeInts) => 4,
            _ => piece.spec.length.size(self.machine.long_size),
        };
        self.number(size).map(Stored::Number)
    }

    /// The packing by which the rest of the record suits `pieces` best; of equals, the newest.
    #[inline(never)]
    fn likeliest_packing(&self, pieces: &[Piece]) -> Packing {
        let misfit = |&packing: &Packing| Self { packing: Some(packing), ..*self }.misfit(pieces);
        let all = [Packing::WholeInts, Packing::NarrowInts, Packing::Pointers];
        all.into_iter().min_by_key(misfit).unwrap_or(Packing::WholeInts)
    }

    /// How badly the arguments suit `pieces`, the weightiest sign first: how many lie outside the
    /// record, how many words are left over, and how many values are unlikely.
    fn misfit(mut self, pieces: &[Piece]) -> (usize, usize, usize) {
        let (mut outside, mut unlikely) = (0, 0);
        for piece in pieces {
            match self.stars(&piece.spec).and_then(|_| self.value(piece)) {
                Ok(value) => unlikely += usize::from(self.is_unlikely(piece, &value)),
                Err(_) => outside += 1,
            }
        }
        // A last string that has no NUL ends outside the record too.
        outside += usize::from(self.at > self.bytes.len());
        (outside, self.bytes.len().saturating_sub(self.at) / 4, unlikely)
    }

    fn is_unlikely(&self, piece: &Piece, value: &Stored<'_>) -> bool {
        match *value {
            Stored::Text(text) if follows_pointer(piece) => {
                let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
                text.is_empty() || text.iter().any(is_control) || std::str::from_utf8(text).is_err()
            }
            // Most 64-bit kernels lie at the top of the address space.
            Stored::Number(address) if follows_pointer(piece) => {
                self.machine.long_size == 8 && address != 0 && address >> 56 != 0xff
            }
            Stored::Number(value) if is_narrow(piece) => {
                let size = usize::from(piece.spec.length.size(self.machine.long_size));
                value >> (8 * size) != 0 && sign_extend(value, size) != sign_extend(value, 4)
            }
            _ => false,
        }
    }
}

#[inline]
fn print_piece(
    piece: &Piece,
    arguments: &mut Arguments<'_>,
    context: &Context<'_>,
    out: &mut impl Sink,
) -> Evaluated<()> {
    let (width, precision) = arguments.stars(&piece.spec)?;
    // The value is taken before the width is checked, to keep the place.
    let (value, spec) = (arguments.value(piece)?, with_stars(piece.spec, width, precision));
    match (value, piece.spec.letter) {
        // The kernel has applied the width.
        (Stored::Text(text), b'p') => out.put(text),
        (Stored::Text(text), _) => spec?.put_string(text, out),
        (Stored::Number(byte), b'c') => put_character(byte as u8, &spec?, out),
        (Stored::Number(address), b'p') => {
            put_pointer(address, Extension::of(&piece.extension), &spec?, context, out)
        }
        (Stored::Number(value), _) => {
            spec?.put_integer(value, piece.spec.length.size(context.machine.long_size), out)
        }
    }
    Ok(())
}

fn depends_on_packing(piece: &Piece) -> bool {
    is_narrow(piece) || follows_pointer(piece)
}

/// Whether it is an integer conversion with `h` or `hh`.
fn is_narrow(piece: &Piece) -> bool {
    matches!(piece.spec.length, Length::Char | Length::Short) && piece.spec.is_integer()
}

/// Whether it is a `%p` that prints what its pointer points to.
fn follows_pointer(piece: &Piece) -> bool {
    match *piece.extension {
        [b'f', b'w', ..] => true,
        [] | [b's' | b'S' | b'f' | b'F' | b'x' | b'K' | b'e', ..] => false,
        _ => true,
    }
}
