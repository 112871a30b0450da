//! Print formats, from their text to what they print.

mod against_gcc;
mod bit_runs;
mod expressions;
mod harness;
mod helpers;
mod pointers;
mod types_from_btf;
