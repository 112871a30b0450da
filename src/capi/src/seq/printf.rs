//! `trace_seq_printf`. Handlers call it for everything, so the common conversions are done here,
//! and only the rest reach the C library.

use std::ffi::{c_char, c_int, c_long, c_uint};

use tep_core::Sink;
use tep_core::printf::{Length, Spec, put_hex, put_signed, put_unsigned};

use super::Seq;
use crate::ffi::{c_bytes, c_slice, guard};
use crate::types::trace_seq;
use crate::varargs::*;

const LONG_SIZE: u8 = size_of::<c_long>() as u8;

/// Reads a C format one byte at a time.
#[derive(Clone, Copy)]
struct FormatCursor(*const u8);

impl FormatCursor {
    /// # Safety
    /// `format` is NUL-ended, and outlives the result.
    #[inline(always)]
    unsafe fn new(format: *const c_char) -> Self {
        Self(format.cast())
    }

    /// The next byte; 0, again and again, at the end.
    #[inline(always)]
    fn next(&mut self) -> u8 {
        // SAFETY: the cursor never passes the NUL.
        unsafe {
            let byte = *self.0;
            self.0 = self.0.add(usize::from(byte != 0));
            byte
        }
    }

    /// Copies the text up to the next `%`, which it takes. Returns whether there was one.
    #[inline(always)]
    fn copy_literal(&mut self, out: &mut Seq) -> bool {
        let start = self.0;
        // SAFETY: the cursor never passes the NUL.
        unsafe {
            while !matches!(*self.0, 0 | b'%') {
                self.0 = self.0.add(1);
            }
            if self.0 != start {
                out.put(std::slice::from_raw_parts(start, self.0.offset_from(start) as usize));
            }
        }
        self.next() != 0
    }
}

/// The body of `trace_seq_printf` and `trace_seq_vprintf`. `again` is a second copy of `args`.
///
/// # Safety
/// As for `trace_seq_printf`.
#[unsafe(no_mangle)]
unsafe extern "C" fn tep_rs_seq_printf(
    s: *mut trace_seq,
    fmt: *const c_char,
    args: *mut VaList,
    again: *mut VaList,
) -> c_int {
    if fmt.is_null() {
        return -1;
    }
    // SAFETY: the caller's promise.
    guard(0, || unsafe {
        Seq::write(s, |out| {
            let start = out.raw().len;
            if print_common(FormatCursor::new(fmt), args, out).is_some() {
                return (out.raw().len - start) as c_int;
            }
            out.truncate(start as usize);
            print_with_libc(fmt, again, out)
        })
    })
}

/// Gives up with `None` at a conversion that it does not do exactly as the C library does.
///
/// # Safety
/// `args` match the format.
#[inline(always)]
unsafe fn print_common(mut format: FormatCursor, args: *mut VaList, out: &mut Seq) -> Option<()> {
    while format.copy_literal(out) {
        // SAFETY: the caller's promise.
        format = unsafe { print_bare(format, args, out).or_else(|| print_any(format, args, out))? };
    }
    Some(())
}

/// Prints `%s`, or `%d`, `%u` or `%x` with `l`s, and returns the format after it. `None`, with no
/// argument taken, for any other conversion.
///
/// # Safety
/// `args` match the format.
#[inline(always)]
unsafe fn print_bare(
    mut format: FormatCursor,
    args: *mut VaList,
    out: &mut Seq,
) -> Option<FormatCursor> {
    let (mut letter, mut length) = (format.next(), Length::Int);
    if letter == b's' {
        // SAFETY: the caller's promise.
        out.put(unsafe { c_bytes(tep_va_pointer(args).cast()) }.unwrap_or(b"(null)"));
        return Some(format);
    }
    for longer in [Length::Long, Length::LongLong] {
        if letter == b'l' {
            (letter, length) = (format.next(), longer);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match letter {
            b'd' => put_signed(take_integer(length, args), out),
            b'u' => put_unsigned(low_bytes(take_integer(length, args), length), out),
            b'x' => put_hex(low_bytes(take_integer(length, args), length), out),
            _ => return None,
        }
    }
    Some(format)
}

/// Prints a conversion, and returns the format after it. `None` if the C library has to do it.
///
/// # Safety
/// `args` match the format.
#[inline(never)]
unsafe fn print_any(
    mut format: FormatCursor,
    args: *mut VaList,
    out: &mut Seq,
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
        if spec.width > WIDEST {
            return None;
        }
        match (spec.letter, spec.length) {
            (b's', Length::Int) => {
                let text = tep_va_pointer(args);
                if text.is_null() {
                    return None;
                }
                let len = match spec.has(Spec::PRECISION) {
                    true => libc::strnlen(text.cast(), spec.string_limit()),
                    false => libc::strlen(text.cast()),
                };
                spec.put_string(c_slice(text, len), out);
            }
            (b'c', Length::Int) if spec.is_plain() => out.put_byte(tep_va_int(args) as u8),
            (b'%', Length::Int) if spec.is_plain() => out.put_byte(b'%'),
            _ if spec.has(Spec::PRECISION) && !(1..WIDEST).contains(&spec.precision) => {
                return None;
            }
            (_, length) if spec.is_integer() => {
                let value = low_bytes(take_integer(length, args), length);
                spec.put_integer(value, length.size(LONG_SIZE), out);
            }
            _ => return None,
        }
    }
    Some(format)
}

/// # Safety
/// The next argument is an integer of this length.
#[inline(always)]
#[allow(clippy::useless_conversion, reason = "a long may have 32 bits")]
unsafe fn take_integer(length: Length, args: *mut VaList) -> i64 {
    // SAFETY: the caller's promise.
    unsafe {
        match length {
            Length::LongLong => tep_va_long_long(args),
            Length::Long => tep_va_long(args).into(),
            _ => tep_va_int(args).into(),
        }
    }
}

#[inline(always)]
fn low_bytes(value: i64, length: Length) -> u64 {
    value as u64 & u64::MAX >> (64 - 8 * length.size(LONG_SIZE))
}

/// # Safety
/// `args` match `format`.
#[cold]
unsafe fn print_with_libc(format: *const c_char, args: *mut VaList, out: &mut Seq) -> c_int {
    let mut needed = 0;
    loop {
        let Some(end) = out.room(needed) else { return 0 };
        let room = (out.raw().buffer_size - out.raw().len) as usize;
        // SAFETY: `room` bytes follow `end`, and the caller vouches for the rest.
        let len = unsafe { tep_va_snprintf(end.cast(), room, format, args) };
        let Ok(written) = usize::try_from(len) else { return len };
        if written < room {
            out.raw().len += len as c_uint;
            return len;
        }
        needed = written;
    }
}
