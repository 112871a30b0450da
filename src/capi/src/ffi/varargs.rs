//! The arguments of a variadic export, as `shim/variadic.c` hands them over.

use std::ffi::{c_char, c_int, c_long, c_longlong, c_void};

/// A `va_list` inside a C struct.
#[repr(C)]
pub(crate) struct VaList {
    _opaque: [u8; 0],
}

unsafe extern "C" {
    pub(crate) fn tep_va_int(args: *mut VaList) -> c_int;
    pub(crate) fn tep_va_long(args: *mut VaList) -> c_long;
    pub(crate) fn tep_va_long_long(args: *mut VaList) -> c_longlong;
    pub(crate) fn tep_va_pointer(args: *mut VaList) -> *const c_void;
    pub(crate) fn tep_va_snprintf(
        buffer: *mut c_char,
        size: usize,
        fmt: *const c_char,
        args: *mut VaList,
    ) -> c_int;
}

/// C's `va_list`, in the declarations of functions that the shim defines and Rust never calls.
#[allow(non_camel_case_types, reason = "the headers show this name")]
pub(crate) type va_list = *mut c_void;
