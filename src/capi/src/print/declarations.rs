//! The printing exports that `shim/variadic.c` defines, for the header and the man pages.

#![allow(dead_code, improper_ctypes, reason = "Rust never calls these")]

use std::ffi::{c_char, c_int};

use crate::handle::tep_handle;
use crate::types::{tep_func_arg_type_int, tep_func_handler, tep_record, trace_seq};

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
