//! Printing records, and print functions. `shim/variadic.c` defines the variadic exports, and calls
//! the bodies here.

use std::ffi::{c_char, c_int};

use tep_core::memory;
use tep_ctypes::tep_errno::*;
use tep_ctypes::tep_func_arg_type::*;
use tep_ctypes::{tep_func_arg_type_int, tep_func_handler, tep_handle, tep_record, trace_seq};

use crate::ffi::varargs::{VaList, tep_va_int};
use crate::ffi::{c_bytes, guard};
use crate::state::print::print_event;

#[allow(dead_code, reason = "declared for the header and the man pages")]
unsafe extern "C" {
    /// Appends a line, or a part of one, about a record to a sequence. `fmt` is text with
    /// conversions, and the argument of each selects what it shows:
    ///
    /// - `%s` with `TEP_PRINT_INFO`: the record as its handler or its print format prints it;
    /// - `%s` with `TEP_PRINT_INFO_RAW`: its fields, as `name=value`;
    /// - `%s` with `TEP_PRINT_NAME` or `TEP_PRINT_COMM`: the name of its event, or of its task;
    /// - `%s` with `TEP_PRINT_LATENCY`: its interrupt and preemption flags;
    /// - `%d` with `TEP_PRINT_PID` or `TEP_PRINT_CPU`: its task's pid, or its CPU;
    /// - `%A.Bd` with `TEP_PRINT_TIME`: its time, divided by B and rounded, with the last A digits as
    ///   decimals. `%6.1000d` shows nanoseconds as seconds with six decimals, and `%d` the plain number.
    ///
    /// Names, pids and CPUs take a width and a precision as in `printf`. A record of an event that
    /// the handle does not have prints as `[UNKNOWN EVENT]` alone.
    ///
    /// # Safety
    /// `tep` is a live handle, `s` is an initialised sequence, `record` is a record, and `fmt` is a
    /// string that the arguments match. If any of the four is NULL, nothing is printed.
    pub fn tep_print_event(
        tep: *mut tep_handle,
        s: *mut trace_seq,
        record: *mut tep_record,
        fmt: *const c_char,
        ...
    );

    /// Makes `func` stand in for the kernel function `name` in print formats, in place of any earlier
    /// one. The `tep_func_arg_type` of each of its arguments follows, and then `TEP_FUNC_ARG_VOID`.
    /// `ret_type` is not used: the place of each call decides whether text or a number is wanted.
    ///
    /// Returns 0; `TEP_ERRNO__INVALID_ARG_TYPE` for a type that is out of range; or
    /// `TEP_ERRNO__MEM_ALLOC_FAILED` if `tep` or `name` is NULL.
    ///
    /// # Safety
    /// `tep` is a live handle that no other thread uses, and `name` is a string. `func` stays
    /// callable until it is unregistered.
    pub fn tep_register_print_function(
        tep: *mut tep_handle,
        func: tep_func_handler,
        ret_type: tep_func_arg_type_int,
        name: *mut c_char,
        ...
    ) -> c_int;
}

/// The body of `tep_print_event`.
///
/// # Safety
/// As for `tep_print_event`.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tep_rs_print_event(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    record: *mut tep_record,
    fmt: *const c_char,
    selectors: *mut VaList,
) {
    // SAFETY: `tep`, `s`, `record` and `fmt` are each NULL or valid, and `selectors` match `fmt`.
    unsafe { print_event(tep, s, record, fmt, selectors) }
}

/// The body of `tep_register_print_function`.
///
/// # Safety
/// As for that function.
#[unsafe(no_mangle)]
unsafe extern "C" fn tep_rs_register_print_function(
    tep: *mut tep_handle,
    function: tep_func_handler,
    _ret_type: c_int,
    name: *const c_char,
    types: *mut VaList,
) -> c_int {
    guard(TEP_ERRNO__MEM_ALLOC_FAILED as c_int, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `name` is NULL or a string.
        let (handle, name) = unsafe { (call.get_mut(tep)?, c_bytes(&name)?) };
        let mut takes_string = Vec::new();
        loop {
            // SAFETY: `types` are integers, up to `TEP_FUNC_ARG_VOID`.
            match unsafe { tep_va_int(types) } {
                end if end == TEP_FUNC_ARG_VOID as c_int => break,
                kind if (0..TEP_FUNC_ARG_MAX_TYPES as c_int).contains(&kind) => {
                    memory::push(&mut takes_string, kind == TEP_FUNC_ARG_STRING as c_int).ok()?;
                }
                _ => return Some(TEP_ERRNO__INVALID_ARG_TYPE as c_int),
            }
        }
        handle.add_print_function(name, function, takes_string).ok().map(|()| 0)
    })
}

/// Withdraws the print function `name`, if it is `func`. Formats that call it then print as if it
/// had never been registered.
///
/// Returns 0, or -1 if there is no such function.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `name` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unregister_print_function(
    tep: *mut tep_handle,
    func: tep_func_handler,
    name: *mut c_char,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `name` is NULL or a string.
        unsafe { call.get_mut(tep)?.remove_print_function(c_bytes(&name)?, func) }.map(|()| 0)
    })
}
