//! The functions of libtraceevent that the plugins call, and those of `entry.c`.

use core::ffi::{CStr, c_char, c_int, c_ulong, c_void};

use tep_ctypes::*;

/// Makes an integer conversion of `tep_print_event` print the record's time.
pub const TEP_PRINT_TIME: c_int = 2;

unsafe extern "C" {
    pub fn trace_seq_init(seq: *mut trace_seq);
    pub fn trace_seq_destroy(seq: *mut trace_seq);
    pub fn trace_seq_putc(seq: *mut trace_seq, byte: u8) -> c_int;
    pub fn tep_print_event(
        tep: *mut tep_handle,
        seq: *mut trace_seq,
        record: *mut tep_record,
        format: *const c_char,
        ...
    );
    pub fn tep_btf_list_args(
        tep: *mut tep_handle,
        seq: *mut trace_seq,
        function: *const c_char,
    ) -> c_int;
    pub fn tep_btf_print_args(
        tep: *mut tep_handle,
        seq: *mut trace_seq,
        values: *const u8,
        count: c_int,
        width: c_int,
        function: *const c_char,
    ) -> c_int;

    pub fn tep_get_events_count(tep: *mut tep_handle) -> c_int;
    pub fn tep_get_event(tep: *mut tep_handle, index: c_int) -> *mut tep_event;
    pub fn tep_find_field(event: *mut tep_event, name: *const c_char) -> *mut tep_format_field;
    pub fn tep_find_function_info(
        tep: *mut tep_handle,
        address: u64,
        name: *mut *const c_char,
        start: *mut u64,
        size: *mut c_ulong,
    ) -> c_int;
    pub fn tep_get_long_size(tep: *mut tep_handle) -> c_int;
    pub fn tep_is_file_bigendian(tep: *mut tep_handle) -> bool;
    pub fn tep_register_comm(tep: *mut tep_handle, name: *const c_char, pid: c_int) -> c_int;

    pub fn tep_register_event_handler(
        tep: *mut tep_handle,
        id: c_int,
        system: *const c_char,
        event: *const c_char,
        handler: tep_event_handler_func,
        context: *mut c_void,
    ) -> c_int;
    pub fn tep_unregister_event_handler(
        tep: *mut tep_handle,
        id: c_int,
        system: *const c_char,
        event: *const c_char,
        handler: tep_event_handler_func,
        context: *mut c_void,
    ) -> c_int;
    pub fn tep_register_print_function(
        tep: *mut tep_handle,
        function: tep_func_handler,
        returns: c_int,
        name: *const c_char,
        ...
    ) -> c_int;
    pub fn tep_unregister_print_function(
        tep: *mut tep_handle,
        function: tep_func_handler,
        name: *const c_char,
    ) -> c_int;
    pub fn tep_plugin_add_options(name: *const c_char, options: *mut tep_plugin_option) -> c_int;
    pub fn tep_plugin_remove_options(options: *mut tep_plugin_option);

    pub safe fn shell_plugin() -> *const c_void;
    pub safe fn shell_time_format() -> *const c_char;
    pub fn shell_get_guest_function(
        event: *mut tep_event,
        record: *mut tep_record,
        address: *mut u64,
    ) -> *const c_char;
    pub fn shell_put_guest_function(name: *const c_char);
}

/// The bytes of a C string, for as long as its `owner` is borrowed; none for NULL.
///
/// # Safety
/// `string` is NULL, or ends with a NUL and lives as long as that borrow.
#[inline]
pub unsafe fn text<Owner>(_owner: &Owner, string: *const c_char) -> &[u8] {
    // SAFETY: `string` is not NULL, so it is a C string that lives as long as the borrow.
    if string.is_null() { &[] } else { unsafe { CStr::from_ptr(string).to_bytes() } }
}
