//! A caller's `tep_record`.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::NonNull;

use tep_ctypes::tep_record;

/// The size of the common fields, which every record has.
const SMALLEST_RECORD: c_int = 8;

/// Reads a record's members one by one. No reference to the struct is made, because callers leave
/// the others uninitialised.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a>(NonNull<tep_record>, PhantomData<&'a [u8]>);

impl<'a> Record<'a> {
    /// `None` for NULL.
    ///
    /// # Safety
    /// `record` is NULL or a record whose `data` has `size` bytes, or is whole if the size is not
    /// set. Both stay valid while `record` is borrowed.
    #[inline]
    pub(crate) unsafe fn new(record: &'a *mut tep_record) -> Option<Self> {
        NonNull::new(*record).map(|record| Self(record, PhantomData))
    }

    /// The data, as far as `size` says.
    #[inline]
    pub(crate) fn data(self) -> &'a [u8] {
        self.sized_data().unwrap_or_else(|| self.short_data())
    }

    #[cold]
    fn short_data(self) -> &'a [u8] {
        self.size().try_into().ok().and_then(|len| self.first(len)).unwrap_or_default()
    }

    /// Whether `size` can be a record's. PowerTOP and others fill in only `data`.
    #[inline]
    pub(crate) fn has_size(self) -> bool {
        self.size() >= SMALLEST_RECORD
    }

    /// The data, if the size is set and there is any.
    #[inline]
    pub(crate) fn sized_data(self) -> Option<&'a [u8]> {
        self.first(self.has_size().then(|| self.size() as usize)?)
    }

    /// The first `len` bytes of a record whose size is not set. Such a record is whole.
    ///
    /// # Safety
    /// `len` is no more than the end of a field of the record's event, or of that field's data.
    pub(crate) unsafe fn unsized_data(self, len: usize) -> &'a [u8] {
        self.first(len).unwrap_or_default()
    }

    #[inline]
    fn first(self, len: usize) -> Option<&'a [u8]> {
        // SAFETY: the record is valid for `'a`, and unless `data` is NULL it has `len` bytes.
        unsafe {
            let data = (*self.0.as_ptr()).data;
            (!data.is_null()).then(|| std::slice::from_raw_parts(data.cast(), len))
        }
    }

    #[inline]
    pub(crate) fn size(self) -> c_int {
        // SAFETY: the record is valid for `'a`.
        unsafe { (*self.0.as_ptr()).size }
    }

    #[inline]
    pub(crate) fn cpu(self) -> c_int {
        // SAFETY: the record is valid for `'a`.
        unsafe { (*self.0.as_ptr()).cpu }
    }

    #[inline]
    pub(crate) fn time(self) -> u64 {
        // SAFETY: the record is valid for `'a`.
        unsafe { (*self.0.as_ptr()).ts }
    }
}
