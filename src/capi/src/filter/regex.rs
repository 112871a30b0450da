//! The C library's regular expressions.

use std::cell::UnsafeCell;
use std::ffi::CString;
use std::ptr::null_mut;

use tep_core::filter::{Regex, RegexError};
use tep_core::text::until_nul;

/// A compiled pattern. `regexec` caches states in it, under a lock of its own.
pub(super) struct LibcRegex(Box<UnsafeCell<libc::regex_t>>);

// SAFETY: POSIX lets any thread, and several at once, call `regexec` on one pattern.
unsafe impl Send for LibcRegex {}
// SAFETY: as above.
unsafe impl Sync for LibcRegex {}

impl Regex for LibcRegex {
    fn compile(pattern: &[u8]) -> Result<Self, RegexError> {
        let pattern = CString::new(pattern).map_err(|_| RegexError::Syntax("it has a NUL"))?;
        let mut message = [0u8; 128];
        // SAFETY: zeros are a valid `regex_t`, the pattern is a string, and the message has that size.
        unsafe {
            let compiled = Box::new(UnsafeCell::new(std::mem::zeroed()));
            let flags = libc::REG_ICASE | libc::REG_NOSUB;
            match libc::regcomp(compiled.get(), pattern.as_ptr(), flags) {
                0 => return Ok(Self(compiled)),
                code => {
                    libc::regerror(code, compiled.get(), message.as_mut_ptr().cast(), message.len())
                }
            };
        }
        Err(RegexError::Engine(String::from_utf8_lossy(until_nul(&message)).into_owned()))
    }

    fn is_match(&self, text: &[u8]) -> bool {
        // The text may end with its record, so a copy gets the NUL.
        let (mut short, long);
        let string: &[u8] = if text.len() < 128 {
            short = [0; 128];
            short[..text.len()].copy_from_slice(text);
            &short
        } else {
            long = [text, b"\0"].concat();
            &long
        };
        // SAFETY: the pattern is compiled, the string has a NUL, and no positions are asked for.
        unsafe { libc::regexec(self.0.get(), string.as_ptr().cast(), 0, null_mut(), 0) == 0 }
    }
}

impl Drop for LibcRegex {
    fn drop(&mut self) {
        // SAFETY: the pattern is compiled, and nothing uses it again.
        unsafe { libc::regfree(self.0.get()) };
    }
}
