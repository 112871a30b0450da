//! The text of error numbers.

use std::ffi::{c_char, c_int};

use crate::ffi::copy_truncated;
use crate::handle::tep_handle;
use crate::types::{tep_errno, tep_errno_int};

/// In the order of [`tep_errno`]. Programs show these to users, and scripts match them.
const MESSAGES: [&str; 29] = [
    "failed to allocate memory",
    "failed to parse event",
    "failed to read event id",
    "failed to read event format",
    "failed to read event print fmt",
    "failed to allocate field name for ftrace",
    "invalid argument type",
    "invalid expression type",
    "invalid operator type",
    "invalid event name",
    "no event found",
    "syntax error",
    "illegal rvalue",
    "illegal lvalue for string comparison",
    "regex did not compute",
    "illegal comparison for string",
    "illegal comparison for integer",
    "cannot reparent other than OP",
    "failed to reparent filter OP",
    "bad arg in filter tree",
    "unexpected type (not a value)",
    "illegal token",
    "open parenthesis cannot come here",
    "unbalanced number of parenthesis",
    "unknown token",
    "no filter found",
    "must have number field",
    "no filters exists",
    "record does not match to filter",
];

/// The text of one of the library's own error numbers.
pub(crate) fn message(errnum: c_int) -> Option<&'static str> {
    let position = errnum.checked_sub(tep_errno::__TEP_ERRNO__START as c_int + 1)?;
    MESSAGES.get(usize::try_from(position).ok()?).copied()
}

/// Copies the text of `errnum`, which is a `tep_errno` or an ordinary `errno`, to `buf`.
///
/// Returns 0, or -1 if the number is neither; `buf` is then unchanged. A text that does not fit is
/// cut, and always ends with a NUL.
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
        unsafe { libc::strerror_r(errnum, buf, buflen) };
        return 0;
    }
    let Some(message) = message(errnum) else { return -1 };
    // SAFETY: as above.
    unsafe { copy_truncated(message.as_bytes(), buf, buflen) };
    0
}
