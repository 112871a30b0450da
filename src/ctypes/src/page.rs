//! The types of `kbuffer.h`.

use core::ffi::{c_int, c_ulonglong, c_void};

/// The byte order of the kernel that wrote a sub-buffer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum kbuffer_endian {
    /// Most significant byte first.
    KBUFFER_ENDIAN_BIG,
    /// Least significant byte first.
    KBUFFER_ENDIAN_LITTLE,
    /// That of this machine.
    KBUFFER_ENDIAN_SAME_AS_HOST,
}

/// The size of `long` in the kernel that wrote a sub-buffer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum kbuffer_long_size {
    /// 4 bytes.
    KBUFFER_LSIZE_4,
    /// 8 bytes.
    KBUFFER_LSIZE_8,
    /// That of the running kernel, which may be 8 for a 32-bit program.
    KBUFFER_LSIZE_SAME_AS_HOST,
}

/// The types of entry that are not events.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum kbuffer_type {
    /// A discarded event, or the unused end of a sub-buffer.
    KBUFFER_TYPE_PADDING = 29,
    /// A time step that is too long for an event's own header.
    KBUFFER_TYPE_TIME_EXTEND = 30,
    /// An absolute time.
    KBUFFER_TYPE_TIME_STAMP = 31,
}

/// One entry of a sub-buffer, as `kbuffer_raw_get` describes it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct kbuffer_raw_info {
    /// A `KBUFFER_TYPE_*` value, or a smaller number for an event.
    pub r#type: c_int,
    /// The length of its data.
    pub length: c_int,
    /// The time since the entry before it; for `KBUFFER_TYPE_TIME_STAMP`, the time itself.
    pub delta: c_ulonglong,
    /// The entry after it.
    pub next: *mut c_void,
}
