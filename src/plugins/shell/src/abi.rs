//! The part of `event-parse.h` and `trace-seq.h` that the plugins use, and the functions of
//! `entry.c`.

use core::ffi::{c_char, c_int, c_uint, c_ulong, c_void};

pub type Handle = c_void;
pub type EventHandler =
    unsafe extern "C" fn(*mut Seq, *mut Record, *mut Event, *mut c_void) -> c_int;
pub type PrintFunction = unsafe extern "C" fn(*mut Seq, *mut u64) -> u64;

/// `struct trace_seq`
#[repr(C)]
pub struct Seq {
    pub buffer: *mut u8,
    pub buffer_size: c_uint,
    pub len: c_uint,
    pub readpos: c_uint,
    pub state: c_uint,
}

pub const TRACE_SEQ_GOOD: c_uint = 0;

/// `struct tep_record`. Callers may leave all but `ts`, `size`, `data` and `cpu` uninitialised.
#[repr(C)]
pub struct Record {
    pub ts: u64,
    pub offset: u64,
    pub missed_events: i64,
    pub record_size: c_int,
    pub size: c_int,
    pub data: *mut u8,
    pub cpu: c_int,
    pub ref_count: c_int,
    pub locked: c_int,
    pub private: *mut c_void,
}

/// `struct tep_event`
#[repr(C)]
pub struct Event {
    pub tep: *mut Handle,
    pub name: *const c_char,
    pub id: c_int,
    pub flags: c_int,
    pub field_counts: [c_int; 2],
    pub field_lists: [*const Field; 2],
    pub print_format: *const c_char,
    pub print_args: *const PrintArg,
    pub print_cache: *const c_void,
    pub system: *const c_char,
    pub handler: *const c_void,
    pub context: *mut c_void,
}

/// `struct tep_format_field`
#[repr(C)]
pub struct Field {
    pub next: *const Field,
    pub event: *const Event,
    pub type_name: *const c_char,
    pub name: *const c_char,
    pub alias: *const c_char,
    pub offset: c_int,
    pub size: c_int,
    pub arraylen: c_uint,
    pub elementsize: c_uint,
    pub flags: c_ulong,
}

pub const TEP_FIELD_IS_SIGNED: c_ulong = 4;
pub const TEP_FIELD_IS_DYNAMIC: c_ulong = 16;
pub const TEP_FIELD_IS_RELATIVE: c_ulong = 256;

/// `struct tep_print_arg`
#[repr(C)]
pub struct PrintArg {
    pub next: *const PrintArg,
    pub kind: c_uint,
    pub content: PrintArgContent,
}

#[repr(C)]
pub union PrintArgContent {
    pub field_name: *const c_char,
    pub flags: Flags,
    pub cast: Cast,
    pub op: Op,
}

pub const TEP_PRINT_FIELD: c_uint = 2;
pub const TEP_PRINT_FLAGS: c_uint = 3;
pub const TEP_PRINT_TYPE: c_uint = 7;
pub const TEP_PRINT_OP: c_uint = 11;

/// `struct tep_print_arg_flags`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Flags {
    pub value: *const PrintArg,
    pub delimiter: *const c_char,
    pub entries: *const FlagEntry,
}

/// `struct tep_print_arg_typecast`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cast {
    pub type_name: *const c_char,
    pub item: *const PrintArg,
}

/// `struct tep_print_arg_op`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Op {
    pub op: *const c_char,
    pub priority: c_int,
    pub left: *const PrintArg,
    pub right: *const PrintArg,
}

/// `struct tep_print_flag_sym`
#[repr(C)]
pub struct FlagEntry {
    pub next: *const FlagEntry,
    pub value: *const c_char,
    pub name: *const c_char,
}

/// `struct tep_plugin_option`
#[repr(C)]
pub struct PluginOption {
    pub next: *mut PluginOption,
    pub handle: *mut c_void,
    pub file: *const c_char,
    pub name: *const c_char,
    pub plugin_alias: *const c_char,
    pub description: *const c_char,
    pub value: *const c_char,
    pub private: *mut c_void,
    pub set: c_int,
}

pub const TEP_FUNC_ARG_VOID: c_uint = 0;
pub const TEP_FUNC_ARG_INT: c_uint = 1;
pub const TEP_FUNC_ARG_LONG: c_uint = 2;
pub const TEP_FUNC_ARG_STRING: c_uint = 3;
pub const TEP_FUNC_ARG_PTR: c_uint = 4;

pub const TEP_PRINT_TIME: c_uint = 2;

unsafe extern "C" {
    pub fn trace_seq_putc(seq: *mut Seq, byte: u8) -> c_int;
    pub fn tep_print_event(
        tep: *mut Handle,
        seq: *mut Seq,
        record: *mut Record,
        format: *const c_char,
        ...
    );
    pub fn tep_btf_print_args(
        tep: *mut Handle,
        seq: *mut Seq,
        values: *const u8,
        count: c_int,
        width: c_int,
        function: *const c_char,
    ) -> c_int;

    pub fn tep_find_field(event: *mut Event, name: *const c_char) -> *const Field;
    pub fn tep_find_function_info(
        tep: *mut Handle,
        address: u64,
        name: *mut *const c_char,
        start: *mut u64,
        size: *mut c_ulong,
    ) -> c_int;
    pub fn tep_get_long_size(tep: *mut Handle) -> c_int;
    pub fn tep_is_file_bigendian(tep: *mut Handle) -> bool;
    pub fn tep_register_comm(tep: *mut Handle, name: *const c_char, pid: c_int) -> c_int;

    pub fn tep_register_event_handler(
        tep: *mut Handle,
        id: c_int,
        system: *const c_char,
        event: *const c_char,
        handler: EventHandler,
        context: *mut c_void,
    ) -> c_int;
    pub fn tep_unregister_event_handler(
        tep: *mut Handle,
        id: c_int,
        system: *const c_char,
        event: *const c_char,
        handler: EventHandler,
        context: *mut c_void,
    ) -> c_int;
    pub fn tep_register_print_function(
        tep: *mut Handle,
        function: PrintFunction,
        returns: c_uint,
        name: *const c_char,
        ...
    ) -> c_int;
    pub fn tep_unregister_print_function(
        tep: *mut Handle,
        function: PrintFunction,
        name: *const c_char,
    ) -> c_int;
    pub fn tep_plugin_add_options(name: *const c_char, options: *mut PluginOption) -> c_int;
    pub fn tep_plugin_remove_options(options: *mut PluginOption);

    pub safe fn shell_plugin() -> *const c_void;
    pub safe fn shell_time_format() -> *const c_char;
    pub fn shell_get_guest_function(
        event: *mut Event,
        record: *mut Record,
        address: *mut u64,
    ) -> *const c_char;
    pub fn shell_put_guest_function(name: *const c_char);
}
