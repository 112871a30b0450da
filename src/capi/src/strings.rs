//! The exports for the kernel's constant strings, which `bprint`, `bputs` and `%s` refer to by address.

use std::ffi::{c_char, c_int, c_ulonglong};

use tep_core::printf::put_padded_hex;

use crate::ffi::{c_bytes, guard, write_stdout};
use crate::handle::tep_handle;
use crate::log;

/// Registers the string at the kernel address `addr`. `fmt` is spelt as in `printk_formats`: quotes
/// around it and a last `\n` are dropped.
///
/// Returns 0, or -1 if an argument is NULL.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `fmt` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_print_string(
    tep: *mut tep_handle,
    fmt: *const c_char,
    addr: c_ulonglong,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        unsafe { tep_handle::get_mut(tep)?.kernel.strings.add(addr, c_bytes(fmt)?).ok()? };
        Some(0)
    })
}

/// Registers the strings in the text of tracefs's `printk_formats`.
///
/// Returns 0, or -1 if a line is not an address and a string. All other lines are registered even so.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `buf` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_printk_formats(
    tep: *mut tep_handle,
    buf: *const c_char,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let result = unsafe { tep_handle::get_mut(tep)?.kernel.strings.parse(c_bytes(buf)?) };
        result.inspect_err(|error| log::warning(format_args!("printk_formats: {error}"))).ok()?;
        Some(0)
    })
}

/// Prints the registered strings to `stdout`, by address.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_printk(tep: *mut tep_handle) {
    guard((), || {
        let mut text = Vec::new();
        // SAFETY: the caller's promise.
        for (address, string) in unsafe { tep_handle::get(tep)? }.kernel.strings.sorted().ok()? {
            put_padded_hex(address, 16, &mut text);
            text.extend([b" ", string.escaped(), b"\n"].concat());
        }
        write_stdout(&text);
        Some(())
    });
}
