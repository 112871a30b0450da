//! Output through the C library's streams, where the caller's own output goes.

use super::without_cancellation;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

pub(crate) fn standard_output() -> *mut libc::FILE {
    // SAFETY: the C library sets `stdout` before any code of the library runs.
    unsafe { stdout }
}

/// Returns whether all of the text was written.
///
/// # Safety
/// `stream` is open.
pub(crate) unsafe fn write(stream: *mut libc::FILE, text: &[u8]) -> bool {
    // SAFETY: `text` has the stated length, and `stream` is open.
    without_cancellation(|| unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream) })
        == text.len()
}

/// Writes the parts to `stdout`.
pub(crate) fn print(parts: &[&[u8]]) {
    for part in parts {
        // SAFETY: `stdout` is open.
        unsafe { write(standard_output(), part) };
    }
}
