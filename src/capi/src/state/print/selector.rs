//! The arguments of `tep_print_event`, which say what each conversion prints.

use std::ffi::c_int;
use std::marker::PhantomData;

use crate::ffi::CText;
use crate::ffi::varargs::{VaList, tep_va_int, tep_va_pointer};

pub(super) const PID: c_int = 1;
pub(super) const TIME: c_int = 2;
pub(super) const CPU: c_int = 3;

/// An argument that has been taken from the list. A text is known by how it starts.
#[derive(Clone, Copy)]
pub(super) enum Selector<'a> {
    Number(c_int),
    Text(CText<'a>),
}

/// The arguments that have not been taken.
#[derive(Clone, Copy)]
pub(super) struct Selectors<'a>(*mut VaList, PhantomData<&'a ()>);

impl<'a> Selectors<'a> {
    #[inline]
    pub(super) fn new(list: &'a *mut VaList) -> Self {
        Self(*list, PhantomData)
    }

    /// # Safety
    /// The next argument is an `int`.
    #[inline]
    pub(super) unsafe fn take_number(self) -> c_int {
        // SAFETY: the next argument is an `int`.
        unsafe { tep_va_int(self.0) }
    }

    /// # Safety
    /// The next argument is NULL or a string that lasts as long as the list.
    #[inline]
    pub(super) unsafe fn take_text(self) -> CText<'a> {
        let list: &'a () = &();
        // SAFETY: the next argument is NULL or a string that lasts as long as the list.
        unsafe { CText::owned_by(tep_va_pointer(self.0).cast(), list) }.unwrap_or(c"(null)".into())
    }
}
