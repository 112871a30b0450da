//! The text of error numbers.

use std::ffi::c_int;

use tep_ctypes::tep_errno;

/// In the order of [`tep_errno`]. Programs show these to users, and scripts match them.
const MESSAGES: [&str; 29] = [
    "failed to allocate memory",
    "failed to parse event",
    "failed to read event id",
    "failed to read event format",
    "failed to read event print fmt",
    "failed to allocate field name for ftrace",
    "invalid argument type",
    "invalid expression type",
    "invalid operator type",
    "invalid event name",
    "no event found",
    "syntax error",
    "illegal rvalue",
    "illegal lvalue for string comparison",
    "regex did not compute",
    "illegal comparison for string",
    "illegal comparison for integer",
    "cannot reparent other than OP",
    "failed to reparent filter OP",
    "bad arg in filter tree",
    "unexpected type (not a value)",
    "illegal token",
    "open parenthesis cannot come here",
    "unbalanced number of parenthesis",
    "unknown token",
    "no filter found",
    "must have number field",
    "no filters exists",
    "record does not match to filter",
];

/// The text of one of the library's own error numbers.
pub(crate) fn message(errnum: c_int) -> Option<&'static str> {
    let position = errnum.checked_sub(tep_errno::__TEP_ERRNO__START as c_int + 1)?;
    MESSAGES.get(usize::try_from(position).ok()?).copied()
}
