//! `printf` into a sequence. Handlers call it for everything, so the common conversions are done
//! here, and only the rest reach the C library.
//!
//! The format and its strings may lie in the sequence's own buffer. So the direct way never moves
//! the buffer and gives up at such a string, and the C library prints into other memory.

use std::ffi::{c_char, c_int, c_long};

use tep_core::Sink;
use tep_core::arithmetic::Int;
use tep_core::printf::{Length, Spec, put_hex, put_signed, put_unsigned};
use tep_ctypes::trace_seq_fail::TRACE_SEQ__MEM_ALLOC_FAILED;

use super::varargs::*;
use super::{Seq, c_slice};

const LONG_SIZE: u8 = size_of::<c_long>() as u8;

/// The room that a number takes while it is written, beside its width and precision.
const NUMBER_ROOM: usize = 64;

/// Reads a C format one byte at a time.
#[derive(Clone, Copy)]
struct FormatCursor(*const u8);

impl FormatCursor {
    /// The next byte; 0, again and again, at the end.
    #[inline]
    fn next(&mut self) -> u8 {
        // SAFETY: the cursor is in a string, and never passes its NUL.
        unsafe {
            let byte = *self.0;
            self.0 = self.0.add(usize::from(byte != 0));
            byte
        }
    }

    /// Copies the text up to the next `%`, which it takes, and returns whether there was one. `None`
    /// unless there is room for the text and for a number after it.
    #[inline]
    fn copy_literal(&mut self, out: &mut Seq<'_>) -> Option<bool> {
        let (start, mut len) = (self.0, 0);
        // SAFETY: the cursor is in a string, and never passes its NUL.
        unsafe {
            while !matches!(*start.add(len), 0 | b'%') {
                len += 1;
            }
            self.0 = start.add(len);
            out.has_room(len + NUMBER_ROOM).then_some(())?;
            if len > 0 {
                out.put(std::slice::from_raw_parts(start, len));
            }
        }
        Some(self.next() != 0)
    }
}

/// Appends the text, and returns its length or the C library's error.
///
/// # Safety
/// `format` is a string that `args` match, and `again` is a second copy of `args`.
#[inline]
pub(crate) unsafe fn print(
    format: *const c_char,
    args: *mut VaList,
    again: *mut VaList,
    out: &mut Seq<'_>,
) -> c_int {
    let start = out.raw().len;
    // SAFETY: `format` is a string that `args` and `again` match.
    unsafe {
        if !out.holds(format.cast())
            && print_directly(FormatCursor(format.cast()), args, out).is_some()
        {
            return (out.raw().len - start) as c_int;
        }
        out.truncate(start as usize);
        out.terminate();
        print_with_libc(format, again, out)
    }
}

/// Gives up with `None` at anything that it does not do exactly as the C library does.
///
/// # Safety
/// `args` match `format`.
#[inline]
unsafe fn print_directly(
    mut format: FormatCursor,
    args: *mut VaList,
    out: &mut Seq<'_>,
) -> Option<()> {
    while format.copy_literal(out)? {
        // SAFETY: `args` are those of the conversions from `format` on.
        format = unsafe { print_conversion(format, args, out)? };
    }
    Some(())
}

/// Prints a conversion, and returns the format after it. `%s`, and `%d`, `%u` or `%x` with `l`s, are
/// told apart without parsing options, which saves 60 instructions of a line of `trace-cmd report`.
///
/// # Safety
/// `args` match `format`.
#[inline]
unsafe fn print_conversion(
    format: FormatCursor,
    args: *mut VaList,
    out: &mut Seq<'_>,
) -> Option<FormatCursor> {
    let mut rest = format;
    let (mut letter, mut length) = (rest.next(), Length::Int);
    for longer in [Length::Long, Length::LongLong] {
        if letter == b'l' {
            (letter, length) = (rest.next(), longer);
        }
    }
    // SAFETY: each argument is taken with the type that its conversion gives it.
    unsafe {
        match (letter, length) {
            (b's', Length::Int) => {
                let text = tep_va_pointer(args).cast::<c_char>();
                let len = is_elsewhere(text, out).then(|| libc::strlen(text))?;
                out.has_room(len).then(|| out.put(c_slice(&text, len)))?;
            }
            (b'd', _) => put_signed(take_integer(length, args), out),
            (b'u', _) => put_unsigned(take_unsigned(length, args), out),
            (b'x', _) => put_hex(take_unsigned(length, args), out),
            _ => return print_with_options(format, args, out),
        }
    }
    Some(rest)
}

#[inline]
fn is_elsewhere(text: *const c_char, out: &mut Seq<'_>) -> bool {
    !text.is_null() && !out.holds(text.cast())
}

/// # Safety
/// `args` match `format`.
#[inline(never)]
unsafe fn print_with_options(
    mut format: FormatCursor,
    args: *mut VaList,
    out: &mut Seq<'_>,
) -> Option<FormatCursor> {
    const WIDEST: u32 = 1024;

    let mut spec = Spec::parse(|| format.next());
    // SAFETY: each argument is taken with the type that its conversion gives it.
    unsafe {
        if spec.has(Spec::STAR_WIDTH) {
            spec.set_width(tep_va_int(args));
        }
        if spec.has(Spec::STAR_PRECISION) {
            spec.set_precision(tep_va_int(args));
        }
        let padding = (spec.width <= WIDEST).then_some(spec.width as usize + NUMBER_ROOM)?;
        match (spec.letter, spec.length) {
            (b's', Length::Int) => {
                let text = tep_va_pointer(args).cast::<c_char>();
                let len = is_elsewhere(text, out).then(|| match spec.has(Spec::PRECISION) {
                    true => libc::strnlen(text, spec.string_limit()),
                    false => libc::strlen(text),
                })?;
                out.has_room(len + padding).then(|| spec.put_string(c_slice(&text, len), out))?;
            }
            (b'c', Length::Int) if spec.is_plain() => out.put_byte(tep_va_int(args) as u8),
            (b'%', Length::Int) if spec.is_plain() => out.put_byte(b'%'),
            _ if spec.has(Spec::PRECISION) && !(1..WIDEST).contains(&spec.precision) => {
                return None;
            }
            (_, length) if spec.is_integer() && out.has_room(padding + spec.precision as usize) => {
                spec.put_integer(take_unsigned(length, args), length.size(LONG_SIZE), out);
            }
            _ => return None,
        }
    }
    Some(format)
}

/// # Safety
/// The next of `args` is an integer of this length.
#[inline]
#[allow(clippy::useless_conversion, reason = "a long may have 32 bits")]
unsafe fn take_integer(length: Length, args: *mut VaList) -> i64 {
    // SAFETY: the argument is taken with its own type.
    unsafe {
        match length {
            Length::LongLong => tep_va_long_long(args),
            Length::Long => tep_va_long(args).into(),
            _ => tep_va_int(args).into(),
        }
    }
}

/// # Safety
/// The next of `args` is an integer of this length.
#[inline]
unsafe fn take_unsigned(length: Length, args: *mut VaList) -> u64 {
    // SAFETY: the next of `args` has this length.
    Int { size: length.size(LONG_SIZE), signed: false }
        .wrap(unsafe { take_integer(length, args) } as u64)
}

/// # Safety
/// `format` is a string that `args` match.
#[cold]
unsafe fn print_with_libc(format: *const c_char, args: *mut VaList, out: &mut Seq<'_>) -> c_int {
    // SAFETY: `buffer` has `size` bytes at each use below, and `args` match `format`.
    let print =
        |buffer: *mut u8, size| unsafe { tep_va_snprintf(buffer.cast(), size, format, args) };
    let (mut short, mut long) = ([0; 256], Vec::new());
    let result = print(short.as_mut_ptr(), short.len());
    match usize::try_from(result) {
        Err(_) => {}
        Ok(len) if len < short.len() => out.put(&short[..len]),
        Ok(len) if long.try_reserve_exact(len + 1).is_ok() => {
            long.resize(len + 1, 0);
            print(long.as_mut_ptr(), long.len());
            out.put(&long[..len]);
        }
        Ok(_) => out.raw().state = TRACE_SEQ__MEM_ALLOC_FAILED,
    }
    result
}
