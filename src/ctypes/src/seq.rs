//! The text buffer that everything prints into.

use core::ffi::{c_char, c_uint};

/// The size of a new sequence's buffer.
pub const TRACE_SEQ_BUF_SIZE: c_uint = 4096;

/// Whether a sequence can be written to.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum trace_seq_fail {
    /// It can.
    TRACE_SEQ__GOOD,
    /// It was used after `trace_seq_destroy`.
    TRACE_SEQ__BUFFER_POISONED,
    /// Its buffer could not grow.
    TRACE_SEQ__MEM_ALLOC_FAILED,
}

/// A growing text buffer. Every write leaves a NUL after the text.
#[repr(C)]
pub struct trace_seq {
    /// The text, in a block from `malloc`.
    pub buffer: *mut c_char,
    /// The size of that block.
    pub buffer_size: c_uint,
    /// The length of the text.
    pub len: c_uint,
    /// Free for the caller's use; a reset sets it to 0.
    pub readpos: c_uint,
    /// Whether it can be written to.
    pub state: trace_seq_fail,
}
