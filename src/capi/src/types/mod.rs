//! The structs, enums and callback types of the C headers, under their C names.

#![allow(non_camel_case_types)]

mod errno;
mod event;
mod kbuffer;
mod print_arg;
mod seq;

pub use errno::*;
pub use event::*;
pub use kbuffer::*;
pub use print_arg::*;
pub use seq::*;
