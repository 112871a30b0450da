//! Records, events and their fields.

use core::ffi::{c_char, c_int, c_longlong, c_uint, c_ulong, c_ulonglong, c_void};

use super::{tep_handle, tep_print_arg, tep_print_parse, trace_seq};

/// One recorded event. The caller owns it; the library reads only `data`, `size`, `ts` and `cpu`.
#[repr(C)]
pub struct tep_record {
    /// Its timestamp.
    pub ts: c_ulonglong,
    /// Its place in the file.
    pub offset: c_ulonglong,
    /// How many records were lost just before it; -1 for an unknown number.
    pub missed_events: c_longlong,
    /// Its size with its ring-buffer header.
    pub record_size: c_int,
    /// The size of `data`. Nothing past it is read. To `tep_data_*` and the getters of fields, a size
    /// under 8 means that it was not set.
    pub size: c_int,
    /// Its fields, the common ones first.
    pub data: *mut c_void,
    /// The CPU that recorded it.
    pub cpu: c_int,
    /// For the caller's use.
    pub ref_count: c_int,
    /// For the caller's use.
    pub locked: c_int,
    /// For the caller's use.
    pub r#priv: *mut c_void,
}

/// Prints a record in place of its print format. After any result but 0 the print format's text
/// follows what the handler wrote.
pub type tep_event_handler_func = Option<
    unsafe extern "C-unwind" fn(
        s: *mut trace_seq,
        record: *mut tep_record,
        event: *mut tep_event,
        context: *mut c_void,
    ) -> c_int,
>;

/// Stands in for a kernel function that print formats call. Where a string is wanted it writes to
/// `s`; where a number is wanted its result is used.
pub type tep_func_handler =
    Option<unsafe extern "C" fn(s: *mut trace_seq, args: *mut c_ulonglong) -> c_ulonglong>;

/// Returns the name of the function that holds `*addrp`, or NULL. It sets `*addrp` to the function's
/// start, and may set `*modp` to its module.
pub type tep_func_resolver_t = Option<
    unsafe extern "C" fn(
        r#priv: *mut c_void,
        addrp: *mut c_ulonglong,
        modp: *mut *mut c_char,
    ) -> *mut c_char,
>;

/// The bits of `tep_format_field.flags`.
#[repr(C)]
pub enum tep_format_flags {
    /// It has brackets.
    TEP_FIELD_IS_ARRAY = 1,
    /// Its type has a `*`.
    TEP_FIELD_IS_POINTER = 2,
    /// It, or each element, is signed.
    TEP_FIELD_IS_SIGNED = 4,
    /// It is an array of bytes. Raw printing clears this once it meets binary content.
    TEP_FIELD_IS_STRING = 8,
    /// It holds the place and length of its data.
    TEP_FIELD_IS_DYNAMIC = 16,
    /// Its type has the word `long`.
    TEP_FIELD_IS_LONG = 32,
    /// The print format passes it to `__print_flags`.
    TEP_FIELD_IS_FLAG = 64,
    /// The print format passes it to `__print_symbolic`.
    TEP_FIELD_IS_SYMBOLIC = 128,
    /// The place of its data counts from the end of the field.
    TEP_FIELD_IS_RELATIVE = 256,
}

/// A member of an event's records.
#[repr(C)]
pub struct tep_format_field {
    /// The next field of the same list, or NULL.
    pub next: *mut tep_format_field,
    /// The event that it belongs to.
    pub event: *mut tep_event,
    /// Its C type, with the brackets last: `char[16]`.
    pub r#type: *mut c_char,
    /// Its name.
    pub name: *mut c_char,
    /// At first the same pointer as `name`. A caller may store a string from `malloc` here, which
    /// is then freed with the handle.
    pub alias: *mut c_char,
    /// Its distance from the start of the record.
    pub offset: c_int,
    /// Its size in bytes. A last field of size 0 runs to the end of the record.
    pub size: c_int,
    /// The number of elements of a fixed array, or 0.
    pub arraylen: c_uint,
    /// The size of one element, or 0 if it is not known.
    pub elementsize: c_uint,
    /// A set of `tep_format_flags`.
    pub flags: c_ulong,
}

/// The fields of an event.
#[repr(C)]
pub struct tep_format {
    /// The length of `common_fields`.
    pub nr_common: c_int,
    /// The length of `fields`.
    pub nr_fields: c_int,
    /// The fields that all events share.
    pub common_fields: *mut tep_format_field,
    /// The event's own fields.
    pub fields: *mut tep_format_field,
}

/// How the kernel prints an event. It is there to be read: printing does not use it.
#[repr(C)]
pub struct tep_print_fmt {
    /// The format string, with its escapes, or NULL.
    pub format: *mut c_char,
    /// The arguments.
    pub args: *mut tep_print_arg,
    /// Private to the library.
    pub print_cache: *mut tep_print_parse,
}

/// One kind of event. It stays in place until its handle is freed.
#[repr(C)]
pub struct tep_event {
    /// The handle that it belongs to.
    pub tep: *mut tep_handle,
    /// Its name.
    pub name: *mut c_char,
    /// The number that its records carry.
    pub id: c_int,
    /// A set of `TEP_EVENT_FL_*`.
    pub flags: c_int,
    /// Its fields.
    pub format: tep_format,
    /// Its print format.
    pub print_fmt: tep_print_fmt,
    /// The group that it belongs to.
    pub system: *mut c_char,
    /// What prints it in place of its print format, or NULL.
    pub handler: tep_event_handler_func,
    /// The last argument of `handler`.
    pub context: *mut c_void,
}

/// The bits of `tep_event.flags`.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum tep_event_flag {
    /// It is one of the tracer's own events.
    TEP_EVENT_FL_ISFTRACE = 0x01,
    /// For the caller's use.
    TEP_EVENT_FL_ISPRINT = 0x02,
    /// It is `ftrace/bprint`.
    TEP_EVENT_FL_ISBPRINT = 0x04,
    /// For the caller's use.
    TEP_EVENT_FL_ISFUNCENT = 0x10,
    /// For the caller's use.
    TEP_EVENT_FL_ISFUNCRET = 0x20,
    /// Set by the caller: do not call the handler.
    TEP_EVENT_FL_NOHANDLE = 0x40,
    /// Set by the caller: print raw fields.
    TEP_EVENT_FL_PRINTRAW = 0x80,
    /// Its print format is not valid C, so it prints raw fields.
    TEP_EVENT_FL_FAILED = 0x8000_0000,
}

impl tep_event_flag {
    /// Whether it is set in an event's `flags`.
    #[inline]
    pub fn is_in(self, flags: c_int) -> bool {
        flags as u32 & self as u32 != 0
    }
}

/// The orders of `tep_list_events`.
#[repr(C)]
pub enum tep_event_sort_type {
    /// By id.
    TEP_EVENT_SORT_ID,
    /// By name, system and id.
    TEP_EVENT_SORT_NAME,
    /// By system, name and id.
    TEP_EVENT_SORT_SYSTEM,
}

/// Kinds of token. No call takes or returns one; programs that name them still compile.
#[repr(C)]
pub enum tep_event_type {
    /// A bad token.
    TEP_EVENT_ERROR,
    /// The end of the text.
    TEP_EVENT_NONE,
    /// Blanks.
    TEP_EVENT_SPACE,
    /// The end of a line.
    TEP_EVENT_NEWLINE,
    /// An operator.
    TEP_EVENT_OP,
    /// A parenthesis or a comma.
    TEP_EVENT_DELIM,
    /// A word or a number.
    TEP_EVENT_ITEM,
    /// Text in double quotes.
    TEP_EVENT_DQUOTE,
    /// Text in single quotes.
    TEP_EVENT_SQUOTE,
}

/// The types of a print function's arguments and result.
#[repr(C)]
pub enum tep_func_arg_type {
    /// No result; also ends the list of arguments.
    TEP_FUNC_ARG_VOID,
    /// An `int`.
    TEP_FUNC_ARG_INT,
    /// An integer of up to 64 bits.
    TEP_FUNC_ARG_LONG,
    /// The address of a string that is valid during the call.
    TEP_FUNC_ARG_STRING,
    /// A kernel address, or the address of an array's data, which is valid during the call.
    TEP_FUNC_ARG_PTR,
    /// The number of types.
    TEP_FUNC_ARG_MAX_TYPES,
}

/// The flags of a handle.
#[repr(C)]
pub enum tep_flag {
    /// The caller prints times in nanoseconds. The library only stores this.
    TEP_NSEC_OUTPUT = 1,
    /// Do not load plugins from the system's folder.
    TEP_DISABLE_SYS_PLUGINS = 2,
    /// Load no plugins.
    TEP_DISABLE_PLUGINS = 4,
    /// Do not warn of print formats that cannot be understood.
    TEP_NO_PARSING_WARNINGS = 8,
}

/// The bits of a record's `common_flags`.
#[repr(C)]
pub enum trace_flag_type {
    /// Interrupts were off.
    TRACE_FLAG_IRQS_OFF = 0x01,
    /// A lazy reschedule was pending.
    TRACE_FLAG_NEED_RESCHED_LAZY = 0x02,
    /// A reschedule was pending.
    TRACE_FLAG_NEED_RESCHED = 0x04,
    /// It was recorded in a hard interrupt.
    TRACE_FLAG_HARDIRQ = 0x08,
    /// It was recorded in a soft interrupt.
    TRACE_FLAG_SOFTIRQ = 0x10,
}

/// The results of `tep_register_event_handler`.
#[repr(C)]
pub enum tep_reg_handler {
    /// The handler waits for its event to be parsed.
    TEP_REGISTER_SUCCESS = 0,
    /// The event exists, and has the handler now.
    TEP_REGISTER_SUCCESS_OVERWRITE,
}

/// A byte order.
#[repr(C)]
pub enum tep_endian {
    /// Least significant byte first.
    TEP_LITTLE_ENDIAN = 0,
    /// Most significant byte first.
    TEP_BIG_ENDIAN,
}
