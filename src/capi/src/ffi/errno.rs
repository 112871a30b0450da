//! This thread's `errno`.

use std::ffi::c_int;

pub(crate) fn get() -> c_int {
    // SAFETY: the C library returns the address of this thread's `errno`.
    unsafe { *libc::__errno_location() }
}

pub(crate) fn set(value: c_int) {
    // SAFETY: the C library returns the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = value };
}

/// Runs `body`, whose failures are no concern of the caller's, and puts `errno` back.
pub(crate) fn keeping<T>(body: impl FnOnce() -> T) -> T {
    let before = get();
    let result = body();
    set(before);
    result
}
