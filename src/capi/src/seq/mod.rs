//! The `trace_seq_*` exports.

mod printf;
mod sink;

use std::ffi::{c_char, c_int, c_uchar};

pub(crate) use sink::{Seq, SpareCapacity};
use tep_core::Sink;
use tep_core::text::until_nul;

use crate::ffi::{c_bytes, guard, stdout, without_cancellation};
use crate::types::trace_seq_fail::*;
use crate::types::{TRACE_SEQ_BUF_SIZE, trace_seq};
use crate::varargs::va_list;

unsafe extern "C" {
    /// Appends text to a sequence, as `printf` would print it.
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

/// Makes `s` an empty sequence with a buffer of its own. `trace_seq_destroy` releases it.
///
/// # Safety
/// `s` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_init(s: *mut trace_seq) {
    if s.is_null() {
        return;
    }
    // SAFETY: `s` is writable, and so is a block that `malloc` returned.
    unsafe {
        let buffer = libc::malloc(TRACE_SEQ_BUF_SIZE as usize).cast::<c_char>();
        let (buffer_size, state) = if buffer.is_null() {
            (0, TRACE_SEQ__MEM_ALLOC_FAILED)
        } else {
            buffer.write(0);
            (TRACE_SEQ_BUF_SIZE, TRACE_SEQ__GOOD)
        };
        s.write(trace_seq { buffer, buffer_size, len: 0, readpos: 0, state });
    }
}

/// Empties a sequence, and keeps its buffer.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_reset(s: *mut trace_seq) {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(seq) = s.as_mut() else { return };
        seq.len = 0;
        seq.readpos = 0;
        Seq::write(s, |_| ());
    }
}

/// Releases the buffer of a sequence. Writing to the sequence then fails, until it is initialised
/// again.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_destroy(s: *mut trace_seq) {
    // SAFETY: the caller's promise; a buffer that is not the poison is NULL or from `malloc`.
    unsafe {
        let Some(seq) = s.as_mut() else { return };
        if seq.buffer == sink::POISON {
            seq.state = TRACE_SEQ__BUFFER_POISONED;
        } else {
            libc::free(std::mem::replace(&mut seq.buffer, sink::POISON).cast());
        }
    }
}

/// Appends a string to a sequence.
///
/// Returns its length, or 0 if the sequence cannot be written to.
///
/// # Safety
/// `s` is an initialised sequence, and `str` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_puts(s: *mut trace_seq, str: *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || unsafe {
        let text = c_bytes(str)?;
        let len = text.len();
        Seq::write(s, |out| {
            // Text from the sequence itself would go stale when the buffer moves.
            let is_own = str.addr().wrapping_sub(out.raw().buffer.addr()) < out.raw().len as usize;
            if is_own { out.put(&Vec::from(text)) } else { out.put(text) }
        })?;
        Some(len as c_int)
    })
}

/// Appends one byte to a sequence.
///
/// Returns 1, or 0 if the sequence cannot be written to.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_putc(s: *mut trace_seq, c: c_uchar) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || unsafe { Seq::write(s, |out| out.put_byte(c)).map(|()| 1) })
}

/// Writes a NUL after the text of a sequence. Only a caller that changed `len` needs this.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_terminate(s: *mut trace_seq) {
    // SAFETY: the caller's promise.
    guard((), || unsafe { Seq::write(s, |_| ()) });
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
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let write = |text: &[u8]| {
            let written =
                without_cancellation(|| libc::fwrite(text.as_ptr().cast(), 1, text.len(), fp));
            (written == text.len()).then_some(written as c_int)
        };
        if let Some(mut seq) = Seq::new(s) {
            return write(until_nul(seq.text()));
        }
        write(match (*s).state {
            TRACE_SEQ__BUFFER_POISONED => b"Usage of trace_seq after it was destroyed\n",
            _ => b"Can't allocate trace_seq buffer memory\n",
        });
        None
    })
}

/// Writes the text of a sequence to `stdout`, as `trace_seq_do_fprintf` does.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trace_seq_do_printf(s: *mut trace_seq) -> c_int {
    // SAFETY: the caller's promise; `stdout` is a stream.
    unsafe { trace_seq_do_fprintf(s, stdout) }
}
