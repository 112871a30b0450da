//! The functions that C calls. Each converts its arguments, calls the state inside the panic guard,
//! and converts the result.
//!
//! An export's doc comment becomes its comment in the header and its man page. An enum that comes
//! from C is taken as an integer, since a caller can pass any value.

mod btf;
mod comms;
mod error;
mod event;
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
