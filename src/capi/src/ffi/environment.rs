//! The environment, as far as a library may trust it.

use std::ffi::{CStr, c_char};

use tep_core::memory::{self, OutOfMemory};

use super::c_bytes;

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

/// `None` also if the program has more rights than whoever started it.
pub(crate) fn variable(name: &CStr) -> Result<Option<Vec<u8>>, OutOfMemory> {
    // SAFETY: `name` is a string.
    let value = unsafe { secure_getenv(name.as_ptr()) };
    // SAFETY: `value` is NULL or a string, which is copied at once.
    unsafe { c_bytes(&value) }.map(|value| memory::concat(&[value])).transpose()
}
