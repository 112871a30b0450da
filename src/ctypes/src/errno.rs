//! The library's error numbers.

/// The result of parsing and filtering calls. `tep_strerror` gives the text of each.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum tep_errno {
    /// Success; for `tep_filter_match`, a match.
    TEP_ERRNO__SUCCESS = 0,
    /// Below every error number.
    __TEP_ERRNO__START = -100000,
    /// Memory ran out, or a format has no name.
    TEP_ERRNO__MEM_ALLOC_FAILED,
    /// An event could not be added.
    TEP_ERRNO__PARSE_EVENT_FAILED,
    /// A format has no valid `ID:` line.
    TEP_ERRNO__READ_ID_FAILED,
    /// A format's field list is bad or cut short.
    TEP_ERRNO__READ_FORMAT_FAILED,
    /// Not returned: a bad print format sets `TEP_EVENT_FL_FAILED`.
    TEP_ERRNO__READ_PRINT_FAILED,
    /// Not returned.
    TEP_ERRNO__OLD_FTRACE_ARG_FAILED,
    /// A print function's argument type is out of range.
    TEP_ERRNO__INVALID_ARG_TYPE,
    /// A filter has arithmetic where none can be done.
    TEP_ERRNO__INVALID_EXP_TYPE,
    /// A filter has an operator where none can be applied.
    TEP_ERRNO__INVALID_OP_TYPE,
    /// A filter's event selector is not valid.
    TEP_ERRNO__INVALID_EVENT_NAME,
    /// No event matches a filter's selector.
    TEP_ERRNO__EVENT_NOT_FOUND,
    /// A filter is not well formed.
    TEP_ERRNO__SYNTAX_ERROR,
    /// The right side of a comparison is not allowed there.
    TEP_ERRNO__ILLEGAL_RVALUE,
    /// The left side of a string comparison is not a field.
    TEP_ERRNO__ILLEGAL_LVALUE,
    /// A regular expression does not compile.
    TEP_ERRNO__INVALID_REGEX,
    /// That operator does not compare strings.
    TEP_ERRNO__ILLEGAL_STRING_CMP,
    /// That operator does not compare numbers.
    TEP_ERRNO__ILLEGAL_INTEGER_CMP,
    /// A filter's operators cannot be grouped.
    TEP_ERRNO__REPARENT_NOT_OP,
    /// A filter's operators could not be regrouped.
    TEP_ERRNO__REPARENT_FAILED,
    /// A filter has a node of an unknown kind.
    TEP_ERRNO__BAD_FILTER_ARG,
    /// A filter has something other than a value where one is needed.
    TEP_ERRNO__UNEXPECTED_TYPE,
    /// A filter has a token that is not allowed there.
    TEP_ERRNO__ILLEGAL_TOKEN,
    /// A filter has a `(` that is not allowed there.
    TEP_ERRNO__INVALID_PAREN,
    /// A filter's parentheses do not pair up.
    TEP_ERRNO__UNBALANCED_PAREN,
    /// A filter has a token that is not known.
    TEP_ERRNO__UNKNOWN_TOKEN,
    /// The filter does not cover the record's event.
    TEP_ERRNO__FILTER_NOT_FOUND,
    /// A filter needs a number there.
    TEP_ERRNO__NOT_A_NUMBER,
    /// The filter is empty.
    TEP_ERRNO__NO_FILTER,
    /// The record does not pass the filter.
    TEP_ERRNO__FILTER_MISS,
    /// Above every error number.
    __TEP_ERRNO__END,
}
