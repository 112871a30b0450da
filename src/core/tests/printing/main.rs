//! Print formats, from their text to what they print.

mod against_gcc;
mod bit_runs;
mod bprint;
mod expressions;
mod harness;
mod helpers;
mod odd_fields;
mod old_kernels;
mod pointers;
mod raw_fields;
mod types_from_btf;
