//! The tree of a print format's arguments, as perf and plugins walk it.

use core::ffi::{c_char, c_int};

use super::tep_format_field;

/// A registered print function. Its members are private.
pub enum tep_function_handler {}

/// A number, an identifier or a string literal.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_atom {
    /// Its text, without quotes.
    pub atom: *mut c_char,
}

/// A string that the record holds, or a constant one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_string {
    /// The name of the field.
    pub string: *mut c_char,
    /// Always -1.
    pub offset: c_int,
    /// The field.
    pub field: *mut tep_format_field,
}

/// A dynamic field that is printed as a bitmap.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_bitmask {
    /// The name of the field.
    pub bitmask: *mut c_char,
    /// Always -1.
    pub offset: c_int,
    /// The field.
    pub field: *mut tep_format_field,
}

/// A dynamic field that is printed as a stack.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_stacktrace {
    /// The name of the field.
    pub stacktrace: *mut c_char,
    /// The field.
    pub field: *mut tep_format_field,
}

/// `REC->name`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_field {
    /// The name of the field.
    pub name: *mut c_char,
    /// The field.
    pub field: *mut tep_format_field,
}

/// An entry of a flag or symbol table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_flag_sym {
    /// The next entry, or NULL.
    pub next: *mut tep_print_flag_sym,
    /// Its key: a literal or an identifier as written, or a constant expression in decimal.
    pub value: *mut c_char,
    /// Its name.
    pub str: *mut c_char,
}

/// A cast.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_typecast {
    /// The type.
    pub r#type: *mut c_char,
    /// The operand.
    pub item: *mut tep_print_arg,
}

/// `__print_flags`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_flags {
    /// The value.
    pub field: *mut tep_print_arg,
    /// The text between two names.
    pub delim: *mut c_char,
    /// The table.
    pub flags: *mut tep_print_flag_sym,
}

/// `__print_symbolic`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_symbol {
    /// The value.
    pub field: *mut tep_print_arg,
    /// The table.
    pub symbols: *mut tep_print_flag_sym,
}

/// `__print_hex` or `__print_hex_str`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_hex {
    /// The bytes.
    pub field: *mut tep_print_arg,
    /// How many there are.
    pub size: *mut tep_print_arg,
}

/// `__print_array` or `__print_dynamic_array`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_int_array {
    /// The array.
    pub field: *mut tep_print_arg,
    /// The number of elements; a node of type `TEP_PRINT_NULL` for a whole dynamic array.
    pub count: *mut tep_print_arg,
    /// The size of one element.
    pub el_size: *mut tep_print_arg,
}

/// The data or the length of a dynamic field.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_dynarray {
    /// The field.
    pub field: *mut tep_format_field,
    /// Always NULL.
    pub index: *mut tep_print_arg,
}

/// An operator. `a ? b : c` is a `?` whose right operand is a `:`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_op {
    /// Its text.
    pub op: *mut c_char,
    /// How loosely it binds.
    pub prio: c_int,
    /// The left operand; a node of type `TEP_PRINT_NULL` for a unary operator.
    pub left: *mut tep_print_arg,
    /// The right operand.
    pub right: *mut tep_print_arg,
}

/// A call of any other function.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_print_arg_func {
    /// Private to the library.
    pub func: *mut tep_function_handler,
    /// The arguments.
    pub args: *mut tep_print_arg,
}

/// The kind of a node, which says what member of its union is in use.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum tep_print_arg_type {
    /// An absent operand, or C that no other kind describes.
    TEP_PRINT_NULL,
    /// Uses `atom`.
    TEP_PRINT_ATOM,
    /// Uses `field`.
    TEP_PRINT_FIELD,
    /// Uses `flags`.
    TEP_PRINT_FLAGS,
    /// Uses `symbol`.
    TEP_PRINT_SYMBOL,
    /// Uses `hex`.
    TEP_PRINT_HEX,
    /// Uses `int_array`.
    TEP_PRINT_INT_ARRAY,
    /// Uses `typecast`.
    TEP_PRINT_TYPE,
    /// Uses `string`.
    TEP_PRINT_STRING,
    /// Uses `string`.
    TEP_PRINT_BSTRING,
    /// Uses `dynarray`.
    TEP_PRINT_DYNAMIC_ARRAY,
    /// Uses `op`.
    TEP_PRINT_OP,
    /// Uses `func`.
    TEP_PRINT_FUNC,
    /// Uses `bitmask`.
    TEP_PRINT_BITMASK,
    /// Uses `dynarray`.
    TEP_PRINT_DYNAMIC_ARRAY_LEN,
    /// Uses `hex`.
    TEP_PRINT_HEX_STR,
    /// Uses `bitmask`.
    TEP_PRINT_CPUMASK,
    /// Uses `stacktrace`.
    TEP_PRINT_STACKTRACE,
}

/// The content of a node. In C its members belong to `tep_print_arg` itself.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "`tep_print_arg_type` says when each is in use")]
pub union tep_print_arg_union {
    pub atom: tep_print_arg_atom,
    pub field: tep_print_arg_field,
    pub typecast: tep_print_arg_typecast,
    pub flags: tep_print_arg_flags,
    pub symbol: tep_print_arg_symbol,
    pub hex: tep_print_arg_hex,
    pub int_array: tep_print_arg_int_array,
    pub func: tep_print_arg_func,
    pub string: tep_print_arg_string,
    pub bitmask: tep_print_arg_bitmask,
    pub stacktrace: tep_print_arg_stacktrace,
    pub op: tep_print_arg_op,
    pub dynarray: tep_print_arg_dynarray,
}

/// A node of the tree.
#[repr(C)]
pub struct tep_print_arg {
    /// The next argument, or NULL.
    pub next: *mut tep_print_arg,
    /// Its kind.
    pub r#type: tep_print_arg_type,
    /// Its content.
    pub anonymous: tep_print_arg_union,
}
