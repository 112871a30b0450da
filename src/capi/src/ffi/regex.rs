//! The C library's regular expressions.

use std::cell::UnsafeCell;
use std::ffi::CString;
use std::ptr::null_mut;

use tep_core::filter::{Regex, RegexError};
use tep_core::memory;
use tep_core::text::until_nul;

use super::errno;

/// Far more than `regcomp` takes for a usual pattern.
const COMPILE_ROOM: usize = 120 << 10;

/// A compiled pattern. `regexec` caches states in it, under a lock of its own. If the C library
/// runs out of memory, that counts as a shortage, which the caller watches for.
pub(crate) struct LibcRegex(Box<UnsafeCell<libc::regex_t>>);

// SAFETY: POSIX lets any thread call `regexec` and `regfree` on a pattern.
unsafe impl Send for LibcRegex {}
// SAFETY: POSIX lets several threads at once call `regexec` on one pattern.
unsafe impl Sync for LibcRegex {}

impl Regex for LibcRegex {
    fn compile(pattern: &[u8]) -> Result<Self, RegexError> {
        let pattern = CString::new(pattern).map_err(|_| RegexError::Syntax("it has a NUL"))?;
        // glibc's `regcomp` may free a block twice when `malloc` fails, so it is not started
        // unless it is likely to finish.
        if memory::with_capacity::<u8>(COMPILE_ROOM).map(std::hint::black_box).is_err() {
            memory::note_shortage();
            return Err(RegexError::Syntax("out of memory"));
        }
        let mut message = [0u8; 128];
        // SAFETY: zeros are a valid `regex_t`, `pattern` is a string, and `message` has that size.
        unsafe {
            let compiled = Box::new(UnsafeCell::new(std::mem::zeroed()));
            let flags = libc::REG_ICASE | libc::REG_NOSUB;
            let code = libc::regcomp(compiled.get(), pattern.as_ptr(), flags);
            match code {
                0 => return Ok(Self(compiled)),
                libc::REG_ESPACE => memory::note_shortage(),
                _ => {}
            }
            libc::regerror(code, compiled.get(), message.as_mut_ptr().cast(), message.len());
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
            let Ok(copy) = memory::concat(&[text, b"\0"]) else { return false };
            long = copy;
            &long
        };
        errno::keeping(|| {
            errno::set(0);
            // SAFETY: the pattern is compiled, `string` has a NUL, and no positions are asked for.
            let code =
                unsafe { libc::regexec(self.0.get(), string.as_ptr().cast(), 0, null_mut(), 0) };
            // glibc reports every failure as a miss.
            if code != 0 && errno::get() == libc::ENOMEM {
                memory::note_shortage();
            }
            code == 0
        })
    }
}

impl Drop for LibcRegex {
    fn drop(&mut self) {
        // SAFETY: the pattern is compiled, and nothing uses it again.
        unsafe { libc::regfree(self.0.get()) };
    }
}
