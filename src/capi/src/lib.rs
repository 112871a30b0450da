//! The C interface of libtraceevent 1.9.0 over `tep-core`.
//!
//! An export converts its arguments, calls safe code inside [`ffi::guard`], and converts the result.
//! Its doc comment becomes its comment in the header and its man page. An enum that comes from C is
//! taken as an integer, since a caller can pass any value.

#![allow(non_camel_case_types)]

mod btf;
mod comms;
mod error;
mod event;
mod ffi;
mod field;
mod filter;
mod handle;
mod kbuffer;
mod log;
mod plugin;
mod print;
mod seq;
mod settings;
mod strings;
mod symbols;
pub mod types;
mod varargs;
