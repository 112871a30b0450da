//! The number and the message that C gets for a fault in a filter string.

use tep_core::filter::{ErrorKind, FilterError, RegexError};

use tep_ctypes::tep_errno::{self, *};

/// How much of a long expression is shown on each side of the fault, so that the cause still fits.
const CONTEXT: usize = 300;

/// The message is empty where the number says it all. Otherwise it is the expression, a line with a
/// `^` under the end of the fault, and the cause.
pub(super) fn describe(error: &FilterError, text: &[u8]) -> (tep_errno, Vec<u8>) {
    let (number, cause) = number_and_cause(&error.kind);
    let Some(cause) = cause else { return (number, Vec::new()) };
    let start = text.iter().position(|&byte| byte == b':').map_or(0, |colon| colon + 1);
    if error.span.start < start || start == text.len() {
        return (number, cause.into_bytes());
    }
    let caret = error.span.end.saturating_sub(1).max(start);
    let shown = caret.saturating_sub(CONTEXT).max(start)..text.len().min(caret + CONTEXT);
    let indent = vec![b' '; caret - shown.start];
    (number, [&text[shown], b"\n", &indent, b"^\n", cause.as_bytes()].concat())
}

/// Programs show these to users, so where libtraceevent has a text, it stays.
fn number_and_cause(kind: &ErrorKind) -> (tep_errno, Option<String>) {
    let (number, cause) = match kind {
        ErrorKind::NoSelector => return (TEP_ERRNO__FILTER_NOT_FOUND, None),
        ErrorKind::BadSelector(RegexError::Syntax(_) | RegexError::Engine(_)) => {
            return (TEP_ERRNO__INVALID_EVENT_NAME, None);
        }
        ErrorKind::NoSuchEvent(_) => return (TEP_ERRNO__EVENT_NOT_FOUND, None),
        ErrorKind::OutOfMemory => return (TEP_ERRNO__MEM_ALLOC_FAILED, None),
        ErrorKind::Unopened => return (TEP_ERRNO__UNBALANCED_PAREN, None),
        ErrorKind::Expected(_) => (TEP_ERRNO__SYNTAX_ERROR, "Syntax error".into()),
        ErrorKind::UnknownOperator(operator) => {
            (TEP_ERRNO__UNKNOWN_TOKEN, format!("Unknown op token {operator}"))
        }
        ErrorKind::ParenthesisInTest => {
            (TEP_ERRNO__INVALID_PAREN, "Open paren can not come after item".into())
        }
        ErrorKind::ParenthesisAfterTest => {
            (TEP_ERRNO__INVALID_PAREN, "Open paren can not come after expression".into())
        }
        ErrorKind::Unclosed => (TEP_ERRNO__UNBALANCED_PAREN, "Unbalanced number of '('".into()),
        ErrorKind::NotAValue => (TEP_ERRNO__ILLEGAL_RVALUE, "Illegal rvalue".into()),
        ErrorKind::OrderedText => {
            (TEP_ERRNO__ILLEGAL_STRING_CMP, "Illegal comparison for string".into())
        }
        ErrorKind::NumberAsRegex => {
            (TEP_ERRNO__ILLEGAL_INTEGER_CMP, "Op not allowed with integers".into())
        }
        ErrorKind::BadRegex(pattern, RegexError::Syntax(_) | RegexError::Engine(_)) => {
            (TEP_ERRNO__INVALID_REGEX, format!("RegEx '{pattern}' did not compute"))
        }
        ErrorKind::BadRegex(..) => (TEP_ERRNO__INVALID_REGEX, kind.to_string()),
        ErrorKind::BadSelector(_) => (TEP_ERRNO__INVALID_EVENT_NAME, kind.to_string()),
        ErrorKind::Comma => (TEP_ERRNO__ILLEGAL_TOKEN, kind.to_string()),
        ErrorKind::BadNumber => (TEP_ERRNO__ILLEGAL_RVALUE, kind.to_string()),
        ErrorKind::TextInArithmetic => (TEP_ERRNO__NOT_A_NUMBER, kind.to_string()),
        ErrorKind::ArithmeticAsText => (TEP_ERRNO__ILLEGAL_LVALUE, kind.to_string()),
        ErrorKind::NumberAsGlob => (TEP_ERRNO__INVALID_EXP_TYPE, kind.to_string()),
        ErrorKind::UnclosedString | ErrorKind::TooLarge | ErrorKind::TooMuchWork => {
            (TEP_ERRNO__SYNTAX_ERROR, kind.to_string())
        }
    };
    (number, Some(cause))
}
