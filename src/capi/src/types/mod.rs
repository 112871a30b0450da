//! The structs, enums and callback types of the C headers, under their C names.

#![allow(non_camel_case_types)]

mod enum_ints;
mod errno;
mod event;
mod filter;
mod kbuffer;
mod log;
mod plugin;
mod print_arg;
mod seq;

pub use enum_ints::*;
pub use errno::*;
pub use event::*;
pub use filter::*;
pub use kbuffer::*;
pub use log::*;
pub use plugin::*;
pub use print_arg::*;
pub use seq::*;
