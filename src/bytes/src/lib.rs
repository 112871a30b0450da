//! Reads the fields of a record, and makes the digits of a number. The core and the plugins both
//! do that, and the plugin files carry no standard library.

#![no_std]
#![forbid(unsafe_code)]

pub mod digits;
mod layout;
mod order;

pub use layout::{FieldFlags, Layout};
pub use order::{ByteOrder, sign_extend};
