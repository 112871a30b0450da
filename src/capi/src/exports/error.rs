//! The text of error numbers.

use std::ffi::{c_char, c_int};

use tep_ctypes::{tep_errno_int, tep_handle};

use crate::ffi::copy_truncated;
use crate::state::error::message;

/// Copies the text of `errnum`, which is a `tep_errno` or an ordinary `errno`, to `buf`.
///
/// Returns 0, or -1 if the number is negative and no `tep_errno`; `buf` is then unchanged. A text
/// that does not fit is cut, and always ends with a NUL. For an `errno` the result is that of
/// `strerror_r`: `EINVAL` if the number is unknown, and `ERANGE` if its text was cut.
///
/// # Safety
/// `buf` has room for `buflen` bytes. `tep` is not used and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_strerror(
    _tep: *mut tep_handle,
    errnum: tep_errno_int,
    buf: *mut c_char,
    buflen: usize,
) -> c_int {
    if buf.is_null() || buflen == 0 {
        return 0;
    }
    if errnum >= 0 {
        // SAFETY: `buf` has room for `buflen` bytes.
        return unsafe { libc::strerror_r(errnum, buf, buflen) };
    }
    let Some(message) = message(errnum) else { return -1 };
    // SAFETY: `buf` has room for `buflen` bytes, and that is not 0.
    unsafe { copy_truncated(message.as_bytes(), buf, buflen) };
    0
}
