//! The boundary with C: pointers, errors, the C library, and memory.
//!
//! A helper that makes a reference from a pointer takes that pointer by reference, or takes the
//! [`Call`]. The result then cannot outlive the export that was given the pointer.

mod call;
pub(crate) mod environment;
pub(crate) mod errno;
mod field;
mod lock;
pub(crate) mod log;
pub(crate) mod memory;
mod pointers;
pub(crate) mod printf;
mod record;
pub(crate) mod regex;
pub(crate) mod seq;
pub(crate) mod stdio;
pub(crate) mod varargs;

pub(crate) use call::{Call, Opaque, guard, without_cancellation};
pub(crate) use field::CField;
pub(crate) use lock::Locked;
pub(crate) use pointers::{
    CText, c_bytes, c_slice, copy_truncated, malloc_list, malloc_string, store,
};
pub(crate) use record::Record;
pub(crate) use seq::Seq;
