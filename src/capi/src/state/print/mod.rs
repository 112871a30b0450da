//! Printing records.

mod columns;
mod fields;
mod functions;
mod line;
mod line_format;
mod print_event;
mod programs;
mod selector;

pub(crate) use fields::{function_text, print_field, print_fields};
pub(super) use functions::PrintFunctions;
pub(super) use line_format::LineFormats;
pub(crate) use print_event::print_event;
pub(super) use programs::Programs;

/// What stands for text that there is no memory to prepare. The next call tries again.
const OUT_OF_MEMORY: &[u8] = b"<out of memory>";
