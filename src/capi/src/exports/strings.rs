//! The kernel's constant strings, which `bprint`, `bputs` and `%s` refer to by address.

use std::ffi::{c_char, c_int, c_ulonglong};

use tep_ctypes::tep_handle;

use crate::ffi::{c_bytes, guard};
use crate::state::handle::HandleRef;

/// Registers the string at the kernel address `addr`. `fmt` is spelt as in `printk_formats`: quotes
/// around it and a last `\n` are dropped.
///
/// Returns 0, or -1 if an argument is NULL or memory ran out.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `fmt` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_print_string(
    tep: *mut tep_handle,
    fmt: *const c_char,
    addr: c_ulonglong,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `fmt` is NULL or a string.
        unsafe { call.get_mut(tep)?.add_string(addr, c_bytes(&fmt)?) }.ok().map(|()| 0)
    })
}

/// Registers the strings in the text of tracefs's `printk_formats`.
///
/// Returns 0, or -1 if an argument is NULL or memory ran out. A line that is not an address and a
/// string is passed over with a warning.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `buf` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_printk_formats(
    tep: *mut tep_handle,
    buf: *const c_char,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `buf` is NULL or a string.
        unsafe { HandleRef::new(call, tep)?.parse_strings(c_bytes(&buf)?) }.ok().map(|()| 0)
    })
}

/// Prints the registered strings to `stdout`, by address.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_printk(tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or a live handle.
    guard((), |call| unsafe { call.get(tep)? }.print_strings().ok());
}
