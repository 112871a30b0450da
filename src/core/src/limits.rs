//! Bounds on the work that a format or a record can ask for. Each is far above any real kernel's.

/// How deeply the expressions and statements of a print format may nest. A chain of `n` binary
/// operators or conditionals nests `n` deep.
pub const MAX_NESTING: usize = 256;

/// How many nodes compiling one print format may visit or create. Variables of statement
/// expressions are expanded in place, so this also bounds the work of printing a record.
pub const MAX_COMPILE_STEPS: usize = 1 << 20;

/// The largest width or precision of a conversion. The kernel's line buffer is smaller.
pub const MAX_PRINT_WIDTH: usize = 1 << 15;

/// How much text one record may print. Printing stops at the next conversion past it.
pub const MAX_RECORD_TEXT: usize = 1 << 22;
