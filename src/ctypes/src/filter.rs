//! Filters, and the tree that shows each rule.

use core::ffi::{c_char, c_int, c_ulonglong};

use libc::regex_t;

use super::{tep_event, tep_format_field, tep_handle};

/// The value of a rule that does not depend on the record.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_boolean_type {
    /// No record passes.
    TEP_FILTER_FALSE,
    /// Every record passes.
    TEP_FILTER_TRUE,
}

/// A logical operator.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_op_type {
    /// `&&`
    TEP_FILTER_OP_AND = 1,
    /// `||`
    TEP_FILTER_OP_OR,
    /// `!`, which has only a right side.
    TEP_FILTER_OP_NOT,
}

/// A comparison.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_cmp_type {
    /// Not used.
    TEP_FILTER_CMP_NONE,
    /// `==` on numbers.
    TEP_FILTER_CMP_EQ,
    /// `!=` on numbers.
    TEP_FILTER_CMP_NE,
    /// `>`
    TEP_FILTER_CMP_GT,
    /// `<`
    TEP_FILTER_CMP_LT,
    /// `>=`
    TEP_FILTER_CMP_GE,
    /// `<=`
    TEP_FILTER_CMP_LE,
    /// `==` on strings.
    TEP_FILTER_CMP_MATCH,
    /// `!=` on strings.
    TEP_FILTER_CMP_NOT_MATCH,
    /// `=~`
    TEP_FILTER_CMP_REGEX,
    /// `!~`
    TEP_FILTER_CMP_NOT_REGEX,
}

/// An arithmetic operator.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_exp_type {
    /// Not used.
    TEP_FILTER_EXP_NONE,
    /// Addition.
    TEP_FILTER_EXP_ADD,
    /// Subtraction.
    TEP_FILTER_EXP_SUB,
    /// Multiplication.
    TEP_FILTER_EXP_MUL,
    /// Division.
    TEP_FILTER_EXP_DIV,
    /// `%`
    TEP_FILTER_EXP_MOD,
    /// `>>`
    TEP_FILTER_EXP_RSHIFT,
    /// `<<`
    TEP_FILTER_EXP_LSHIFT,
    /// `&`
    TEP_FILTER_EXP_AND,
    /// `|`
    TEP_FILTER_EXP_OR,
    /// `^`
    TEP_FILTER_EXP_XOR,
    /// `~`, which matches a field against a glob pattern.
    TEP_FILTER_EXP_NOT,
}

/// The kind of a filter node, which says what member of its union is in use.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_arg_type {
    /// Not used.
    TEP_FILTER_ARG_NONE,
    /// Uses `boolean`.
    TEP_FILTER_ARG_BOOLEAN,
    /// Uses `value`.
    TEP_FILTER_ARG_VALUE,
    /// Uses `field`.
    TEP_FILTER_ARG_FIELD,
    /// Uses `exp`.
    TEP_FILTER_ARG_EXP,
    /// Uses `op`.
    TEP_FILTER_ARG_OP,
    /// Uses `num`.
    TEP_FILTER_ARG_NUM,
    /// Uses `str`.
    TEP_FILTER_ARG_STR,
}

/// The kind of a literal, which says what member of its union is in use.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum tep_filter_value_type {
    /// Uses `val`.
    TEP_FILTER_NUMBER,
    /// Uses `str`.
    TEP_FILTER_STRING,
    /// Not used: a character becomes a number or a string.
    TEP_FILTER_CHAR,
}

/// A rule that does not depend on the record.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_boolean {
    /// Whether records pass.
    pub value: tep_filter_boolean_type,
}

/// A field in a filter.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_field {
    /// One of the event's fields. For `COMM` and `CPU`, a struct that has only a name.
    pub field: *mut tep_format_field,
}

/// The content of a literal.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "`tep_filter_value_type` says when each is in use")]
pub union tep_filter_arg_value_union {
    pub str: *mut c_char,
    pub val: c_ulonglong,
}

/// A literal in a filter.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_value {
    /// Its kind.
    pub r#type: tep_filter_value_type,
    /// Its content.
    pub anonymous: tep_filter_arg_value_union,
}

/// A logical operation.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_op {
    /// The operator.
    pub r#type: tep_filter_op_type,
    /// Its left side, or NULL for `!`.
    pub left: *mut tep_filter_arg,
    /// Its right side.
    pub right: *mut tep_filter_arg,
}

/// An arithmetic operation. As a condition it holds if its result is not 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_exp {
    /// The operator.
    pub r#type: tep_filter_exp_type,
    /// Its left side.
    pub left: *mut tep_filter_arg,
    /// Its right side.
    pub right: *mut tep_filter_arg,
}

/// A comparison of numbers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_num {
    /// The operator.
    pub r#type: tep_filter_cmp_type,
    /// Its left side.
    pub left: *mut tep_filter_arg,
    /// Its right side.
    pub right: *mut tep_filter_arg,
}

/// A comparison of a field's text with a string.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg_str {
    /// The operator.
    pub r#type: tep_filter_cmp_type,
    /// The field.
    pub field: *mut tep_format_field,
    /// The string or pattern.
    pub val: *mut c_char,
    /// Not used.
    pub buffer: *mut c_char,
    /// Not used.
    pub reg: regex_t,
}

/// The content of a filter node.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "`tep_filter_arg_type` says when each is in use")]
pub union tep_filter_arg_union {
    pub boolean: tep_filter_arg_boolean,
    pub field: tep_filter_arg_field,
    pub value: tep_filter_arg_value,
    pub op: tep_filter_arg_op,
    pub exp: tep_filter_arg_exp,
    pub num: tep_filter_arg_num,
    pub str: tep_filter_arg_str,
}

/// A node of a rule's tree. It is there to be read: matching does not use it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tep_filter_arg {
    /// Its kind.
    pub r#type: tep_filter_arg_type,
    /// Its content.
    pub anonymous: tep_filter_arg_union,
}

/// The rule of a filter for one event.
#[repr(C)]
pub struct tep_filter_type {
    /// The event's id.
    pub event_id: c_int,
    /// The event.
    pub event: *mut tep_event,
    /// The root of the rule's tree.
    pub filter: *mut tep_filter_arg,
}

/// The size of `tep_event_filter.error_buffer`.
pub const TEP_FILTER_ERROR_BUFSZ: usize = 1024;

/// A set of rules, at most one for each event. Only `tep_filter_alloc` makes one.
#[repr(C)]
pub struct tep_event_filter {
    /// The handle whose events it covers.
    pub tep: *mut tep_handle,
    /// The length of `event_filters`.
    pub filters: c_int,
    /// The rules, by event id. Each change of the filter may move them.
    pub event_filters: *mut tep_filter_type,
    /// What was wrong with the last filter string, or nothing.
    pub error_buffer: [c_char; TEP_FILTER_ERROR_BUFSZ],
}
