//! The arguments of `tep_print_event`, which say what each conversion prints.

use std::ffi::{c_char, c_int};

use crate::varargs::{VaList, tep_va_pointer};

pub(super) const PID: c_int = 1;
pub(super) const TIME: c_int = 2;
pub(super) const CPU: c_int = 3;

/// An argument that has been taken from the list.
#[derive(Clone, Copy)]
pub(super) enum Selector {
    Number(c_int),
    Text(Word),
}

/// The argument of a `%s`: a string, which is known by how it starts.
#[derive(Clone, Copy)]
pub(super) struct Word(*const u8);

impl Word {
    /// # Safety
    /// `text` is a string that outlives the result.
    #[inline(always)]
    pub(super) unsafe fn new(text: *const c_char) -> Self {
        Self(text.cast())
    }

    /// # Safety
    /// The next argument is NULL or a string that outlives the result.
    #[inline(always)]
    pub(super) unsafe fn take(selectors: *mut VaList) -> Self {
        // SAFETY: the caller's promise.
        let argument = unsafe { tep_va_pointer(selectors) };
        Self(if argument.is_null() { c"(null)".as_ptr().cast() } else { argument.cast() })
    }

    pub(super) fn as_ptr(self) -> *const c_char {
        self.0.cast()
    }

    #[inline(always)]
    pub(super) fn first_letter(self) -> u8 {
        // SAFETY: a string has at least its NUL.
        unsafe { *self.0 }
    }

    /// Only the last byte of `start` may be a NUL.
    #[inline(always)]
    pub(super) fn starts_with<const N: usize>(self, start: &[u8; N]) -> bool {
        let mut at = 0;
        // SAFETY: a difference ends the comparison, at the string's NUL at the latest.
        while at < N && unsafe { *self.0.add(at) } == start[at] {
            at += 1;
        }
        at == N
    }
}
