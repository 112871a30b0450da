//! The structs, enums and callback types of the C headers, under their C names.

#![no_std]
#![forbid(unsafe_code)]
#![allow(non_camel_case_types)]

mod enum_ints;
mod errno;
mod event;
mod filter;
mod log;
mod opaque;
mod page;
mod plugin;
mod print_arg;
mod seq;

pub use enum_ints::*;
pub use errno::*;
pub use event::*;
pub use filter::*;
pub use log::*;
pub use opaque::*;
pub use page::*;
pub use plugin::*;
pub use print_arg::*;
pub use seq::*;
