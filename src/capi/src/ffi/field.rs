//! A `tep_format_field`, which callers may have changed, or made themselves.

use std::ffi::c_ulong;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use tep_core::format::{FieldFlags, Layout};
use tep_ctypes::{tep_event, tep_format_field};

/// Reads a field's members afresh each time.
#[derive(Clone, Copy)]
pub(crate) struct CField<'a>(NonNull<tep_format_field>, PhantomData<&'a tep_format_field>);

impl<'a> CField<'a> {
    /// `None` for NULL.
    ///
    /// # Safety
    /// `field` is NULL or starts a list of fields, which stay valid while `_owner` is borrowed.
    #[inline]
    pub(crate) unsafe fn new<T>(field: *mut tep_format_field, _owner: &'a T) -> Option<Self> {
        NonNull::new(field).map(|field| Self(field, PhantomData))
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut tep_format_field {
        self.0.as_ptr()
    }

    /// Its event; NULL for a field that the caller made.
    #[inline]
    pub(crate) fn event(self) -> *mut tep_event {
        // SAFETY: the field is valid for `'a`.
        unsafe { (*self.as_ptr()).event }
    }

    /// The field after it in its list.
    #[inline]
    pub(crate) fn next(self) -> Option<Self> {
        // SAFETY: the field is valid for `'a`.
        NonNull::new(unsafe { (*self.as_ptr()).next }).map(|next| Self(next, PhantomData))
    }

    /// Its offset and size alone, which are all that reading a number needs.
    #[inline]
    pub(crate) fn place(self) -> Layout {
        // SAFETY: the field is valid for `'a`.
        let (offset, size) = unsafe { ((*self.as_ptr()).offset, (*self.as_ptr()).size) };
        Layout { offset: offset as u32, size: size as u32, ..Layout::default() }
    }

    /// Where it lies, and what kind of field it is.
    #[inline]
    pub(crate) fn layout(self) -> Layout {
        let (place, flags) =
            (self.place(), FieldFlags(self.flags().load(Ordering::Relaxed) as u32));
        Layout { flags, trailing: place.size == 0 && self.next().is_none(), ..place }
    }

    /// Clears `TEP_FIELD_IS_STRING`. Programs test it to learn that an array held binary data.
    pub(crate) fn mark_as_binary(self) {
        let string = FieldFlags::STRING.0 as usize;
        if self.flags().load(Ordering::Relaxed) & string != 0 {
            self.flags().fetch_and(!string, Ordering::Relaxed);
        }
    }

    /// One thread may clear a flag while others read them.
    #[inline]
    fn flags(self) -> &'a AtomicUsize {
        const { assert!(size_of::<c_ulong>() == size_of::<usize>()) };
        // SAFETY: the field is valid for `'a`, and `flags` has the layout of a `usize`.
        unsafe { AtomicUsize::from_ptr((&raw mut (*self.as_ptr()).flags).cast()) }
    }
}
