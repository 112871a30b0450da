//! What every export needs at the boundary: a panic guard, and C's strings, arrays and `errno`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::types::tep_record;

unsafe extern "C" {
    pub(crate) static mut stdout: *mut libc::FILE;
}

/// Runs the body of an export. `None`, or a panic, gives the export's `failure` value.
#[inline(always)]
pub(crate) fn guard<T>(failure: T, body: impl FnOnce() -> Option<T>) -> T {
    // Fuzzing must see the panics that a release build hides.
    if cfg!(fuzzing) {
        return body().unwrap_or(failure);
    }
    catch_unwind(AssertUnwindSafe(body)).ok().flatten().unwrap_or(failure)
}

/// Runs code that may reach a cancellation point: a callback, stdio, `dlopen`. A cancellation that
/// unwound into [`guard`] would abort the process, so it waits for the next point outside the library.
pub(crate) fn without_cancellation<T>(body: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, old_state: *mut c_int) -> c_int;
    }
    const PTHREAD_CANCEL_DISABLE: c_int = 1;

    struct Restore(c_int);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the state is one that the same function returned.
            unsafe { pthread_setcancelstate(self.0, &mut 0) };
        }
    }
    let mut restore = Restore(0);
    // SAFETY: the state is valid, and so is the place for the old one.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut restore.0) };
    body()
}

/// The bytes of a C string; `None` for NULL.
///
/// # Safety
/// `text` is NULL or NUL-ended, and outlives `'a`.
#[inline]
pub(crate) unsafe fn c_bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// `len` bytes at `data`; none for NULL or an impossible length.
///
/// # Safety
/// `data` is NULL or has `len` readable bytes, which outlive `'a`.
#[inline(always)]
pub(crate) unsafe fn c_slice<'a>(data: *const c_void, len: impl TryInto<isize>) -> &'a [u8] {
    match len.try_into() {
        // SAFETY: the caller's promise.
        Ok(len @ 0..) if !data.is_null() => unsafe {
            std::slice::from_raw_parts(data.cast(), len as usize)
        },
        _ => no_bytes(),
    }
}

/// A call keeps the usual case a plain branch, where the compiler would compute both.
#[cold]
#[inline(never)]
fn no_bytes() -> &'static [u8] {
    std::hint::black_box(&[])
}

/// The data of a record; `None` for NULL. No reference to the struct is made, because callers
/// leave its other members uninitialised.
///
/// # Safety
/// `record` is NULL or has valid `data` and `size`, and the data outlives `'a`.
#[inline(always)]
pub(crate) unsafe fn record_data<'a>(record: *const tep_record) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!record.is_null()).then(|| unsafe { c_slice((*record).data, (*record).size) })
}

/// The first `N` bytes of a record's data, if it has as many.
///
/// # Safety
/// As for [`record_data`].
#[inline(always)]
pub(crate) unsafe fn record_start<const N: usize>(record: *const tep_record) -> Option<[u8; N]> {
    // SAFETY: the caller's promise.
    unsafe {
        if record.is_null() || (*record).size < N as c_int {
            return None;
        }
        (*record).data.cast::<[u8; N]>().as_ref().copied()
    }
}

/// Stores `value` through an optional out-pointer.
///
/// # Safety
/// `out` is NULL or writable.
#[inline(always)]
pub(crate) unsafe fn store<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: the caller's promise.
        unsafe { out.write(value) };
    }
}

/// Copies as much of `text` as fits in `size` bytes, with a NUL.
///
/// # Safety
/// `buffer` has room for `size` bytes, and `size` is not 0.
pub(crate) unsafe fn copy_truncated(text: &[u8], buffer: *mut c_char, size: usize) {
    let len = text.len().min(size - 1);
    // SAFETY: `len` + 1 bytes fit.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), len);
        buffer.add(len).write(0);
    }
}

/// A NULL-ended copy of `items` that the caller releases with `free`; NULL if memory ran out.
pub(crate) fn malloc_list<T>(items: &[*mut T]) -> *mut *mut T {
    // SAFETY: the block has room for the items and for the NULL that `calloc` leaves after them.
    unsafe {
        let list = libc::calloc(items.len() + 1, size_of::<*mut T>()).cast::<*mut T>();
        if !list.is_null() {
            list.copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        list
    }
}

/// Writes to the C library's `stdout`, where the caller's own output goes.
pub(crate) fn write_stdout(text: &[u8]) {
    // SAFETY: the text has the stated length, and `stdout` is a stream.
    without_cancellation(|| unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) });
}

pub(crate) fn set_errno(value: c_int) {
    // SAFETY: the C library returns the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = value };
}

/// Runs `body`, whose failures are no concern of the caller's, and puts `errno` back.
pub(crate) fn keeping_errno<T>(body: impl FnOnce() -> T) -> T {
    let before = std::io::Error::last_os_error().raw_os_error();
    let result = body();
    set_errno(before.unwrap_or(0));
    result
}
