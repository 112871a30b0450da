//! The C interface of libtraceevent over `tep-core`, in layers. Each uses only those before it.
//!
//! 1. The crate `tep-ctypes` has the C structs and enums.
//! 2. [`ffi`] turns pointers into references, and wraps what the C library provides.
//! 3. [`state`] has what lies behind each C object, and all the logic.
//! 4. [`exports`] convert their arguments, call the state, and convert the result.

mod exports;
mod ffi;
mod state;

pub use ffi::memory::Allocator;

// The fuzz targets put a cap of their own around it.
#[cfg(not(fuzzing))]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
