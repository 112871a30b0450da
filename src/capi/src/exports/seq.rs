//! Text buffers. `shim/variadic.c` defines the variadic exports, and calls the body here.

use std::ffi::{c_char, c_int, c_uchar};

use tep_core::Sink;
use tep_ctypes::trace_seq;

use crate::ffi::varargs::{VaList, va_list};
use crate::ffi::{Seq, guard, printf, seq, stdio, store};

unsafe extern "C" {
    /// Appends text to a sequence, as `printf` would print it. The format and its strings may lie in
    /// the sequence's own buffer.
    ///
    /// Returns the number of bytes appended, 0 if the sequence cannot be written to, or a negative
    /// number if the format is bad.
    ///
    /// # Safety
    /// `s` is an initialised sequence, and the arguments match `fmt`.
    pub fn trace_seq_printf(s: *mut trace_seq, fmt: *const c_char, ...) -> c_int;

    /// Appends text to a sequence, as `vprintf` would print it.
    ///
    /// Returns what `trace_seq_printf` does.
    ///
    /// # Safety
    /// `s` is an initialised sequence, and `args` matches `fmt`.
    #[allow(dead_code, reason = "declared for the header and the man page")]
    pub fn trace_seq_vprintf(s: *mut trace_seq, fmt: *const c_char, args: va_list) -> c_int;
}

/// The body of `trace_seq_printf` and `trace_seq_vprintf`. `again` is a second copy of `args`.
///
/// # Safety
/// `s` is NULL or a sequence, and `fmt` is NULL or a string that `args` match.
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
    // SAFETY: `s` is NULL or a sequence, and `fmt` is a string that `args` and `again` match.
    guard(0, |_| unsafe { Seq::write(&s, |out| printf::print(fmt, args, again, out)) })
}

/// Makes `s` an empty sequence with a buffer of its own. `trace_seq_destroy` releases it.
///
/// # Safety
/// `s` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_init(s: *mut trace_seq) {
    if !s.is_null() {
        // SAFETY: `s` is writable.
        unsafe { store(s, seq::new()) };
    }
}

/// Empties a sequence, and keeps its buffer.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_reset(s: *mut trace_seq) {
    // SAFETY: `s` is NULL or a sequence.
    unsafe {
        if let Some(seq) = s.as_mut() {
            (seq.len, seq.readpos) = (0, 0);
            Seq::write(&s, |_| ());
        }
    }
}

/// Releases the buffer of a sequence. Writing to the sequence then fails, until it is initialised
/// again.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_destroy(s: *mut trace_seq) {
    // SAFETY: `s` is NULL or an initialised sequence.
    unsafe {
        if let Some(seq) = s.as_mut() {
            seq::destroy(seq);
        }
    }
}

/// Appends a string to a sequence. It may lie in the sequence's own buffer.
///
/// Returns its length, or 0 if the sequence cannot be written to.
///
/// # Safety
/// `s` is an initialised sequence, and `str` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_puts(s: *mut trace_seq, str: *const c_char) -> c_int {
    if str.is_null() {
        return 0;
    }
    // SAFETY: `s` is NULL or a sequence, and `str` is a string.
    guard(0, |_| unsafe { Seq::write(&s, |out| out.put_string(str) as c_int) })
}

/// Appends one byte to a sequence.
///
/// Returns 1, or 0 if the sequence cannot be written to.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_putc(s: *mut trace_seq, c: c_uchar) -> c_int {
    // SAFETY: `s` is NULL or a sequence.
    guard(0, |_| unsafe { Seq::write(&s, |out| out.put_byte(c)).map(|()| 1) })
}

/// Writes a NUL after the text of a sequence. Only a caller that changed `len` needs this.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_terminate(s: *mut trace_seq) {
    // SAFETY: `s` is NULL or a sequence.
    guard((), |_| unsafe { Seq::write(&s, |_| ()) });
}

/// Writes the text of a sequence to `fp`, up to its first NUL. For a sequence that was destroyed or
/// ran out of memory it writes a line that says so.
///
/// Returns the number of bytes written, or -1 on an error.
///
/// # Safety
/// `s` is an initialised sequence, and `fp` is an open stream. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_do_fprintf(s: *mut trace_seq, fp: *mut libc::FILE) -> c_int {
    if s.is_null() || fp.is_null() {
        return -1;
    }
    // SAFETY: `s` is a sequence, and `fp` is an open stream.
    guard(-1, |_| unsafe { seq::write_to_stream(s, fp) }.map(|len| len as c_int))
}

/// Writes the text of a sequence to `stdout`, as `trace_seq_do_fprintf` does.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_do_printf(s: *mut trace_seq) -> c_int {
    // SAFETY: `s` is NULL or a sequence, and `stdout` is open.
    unsafe { trace_seq_do_fprintf(s, stdio::standard_output()) }
}
