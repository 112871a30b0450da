//! Bounds on the work that a format or a record can ask for. Each is far above any real kernel's.

/// How many levels the expressions and statements of a print format may nest. An operator, a cast and
/// a conditional count as one level, so a chain of `n` nests `n` deep. What takes more stack counts
/// as more, so that every format within the limit fits a thread with 128 KiB.
pub const MAX_NESTING: usize = 256;

/// How many levels of [`MAX_NESTING`] a call counts as, unless it is of a `__builtin_` function.
pub const CALL_LEVELS: u16 = 8;

/// How many levels of [`MAX_NESTING`] any other construct counts as, such as a statement, a member,
/// an index, `sizeof` or a pair of braces.
pub const CONSTRUCT_LEVELS: u16 = 4;

/// How many nodes compiling one print format may visit or create. Variables of statement
/// expressions are expanded in place, so this also bounds the work of printing a record.
pub const MAX_COMPILE_STEPS: usize = 1 << 20;

/// How often compiling may come back to one node of a print format.
pub const MAX_NODE_VISITS: u8 = 64;

/// The largest width or precision of a conversion. The kernel's line buffer is smaller.
pub const MAX_PRINT_WIDTH: usize = 1 << 15;

/// How much text one record may print. Printing stops at the next conversion past it.
pub const MAX_RECORD_TEXT: usize = 1 << 22;

/// How many operators one filter expression may have, and how many parentheses may be open in it.
pub const MAX_FILTER_OPERATORS: usize = 1 << 16;

/// The length of a filter's expression times the number of events that it selects; also the length
/// of its selectors times the number of events that they are tried against.
pub const MAX_FILTER_WORK: usize = 1 << 27;

/// How many elements a regular expression may have once its repetitions are written out. Patterns
/// of plain text and `.*` are not limited.
pub const MAX_REGEX_SIZE: usize = 1 << 10;

/// How deeply the groups of a regular expression may nest.
pub const MAX_REGEX_NESTING: usize = 32;

/// How many anchors, such as `^` and `\b`, one alternative of a regular expression may have.
pub const MAX_REGEX_ANCHORS: usize = 8;

/// How many repetitions and alternatives a regular expression may have inside repeated groups that
/// can be empty; and, if it has back-references, how many of all three it may have anywhere.
pub const MAX_REGEX_CHOICES: usize = 3;

/// The longest print format, in bytes. Those of real kernels stay under 20,000.
pub const MAX_PRINT_FORMAT_LEN: usize = 1 << 20;
