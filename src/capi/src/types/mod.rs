//! The structs, enums and callback types of the C headers, under their C names.

#![allow(non_camel_case_types)]

mod errno;
mod event;
mod filter;
mod kbuffer;
mod print_arg;
mod seq;

pub use errno::*;
pub use event::*;
pub use filter::*;
pub use kbuffer::*;
pub use print_arg::*;
pub use seq::*;
