//! C's strings, arrays and out-pointers.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

/// A `*const T` or a `*mut T`.
pub(crate) trait Pointer {
    fn start(&self) -> *const u8;
}

impl<T> Pointer for *const T {
    fn start(&self) -> *const u8 {
        self.cast()
    }
}

impl<T> Pointer for *mut T {
    fn start(&self) -> *const u8 {
        self.cast()
    }
}

/// The bytes of a C string; `None` for NULL.
///
/// # Safety
/// `text` is NULL or a string, which stays as it is while `text` is borrowed.
#[inline]
pub(crate) unsafe fn c_bytes(text: &impl Pointer) -> Option<&[u8]> {
    // SAFETY: `text` is NULL or a string.
    unsafe { CText::new(text) }.map(CText::bytes)
}

/// `len` bytes at `data`; none for NULL or an impossible length.
///
/// # Safety
/// `data` is NULL or has `len` bytes, which stay as they are while `data` is borrowed.
#[inline]
pub(crate) unsafe fn c_slice(data: &impl Pointer, len: impl TryInto<isize>) -> &[u8] {
    match len.try_into() {
        // SAFETY: `data` is not NULL, so it has `len` bytes.
        Ok(len @ 0..) if !data.start().is_null() => unsafe {
            std::slice::from_raw_parts(data.start(), len as usize)
        },
        _ => &[],
    }
}

/// A C string whose length has not been measured. Most are told apart by their first bytes.
#[derive(Clone, Copy)]
pub(crate) struct CText<'a>(NonNull<u8>, PhantomData<&'a CStr>);

impl<'a> CText<'a> {
    /// `None` for NULL.
    ///
    /// # Safety
    /// `text` is NULL or a string, which stays as it is while `text` is borrowed.
    #[inline]
    pub(crate) unsafe fn new(text: &'a impl Pointer) -> Option<Self> {
        NonNull::new(text.start().cast_mut()).map(|start| Self(start, PhantomData))
    }

    /// A string whose lifetime is that of `_owner`.
    ///
    /// # Safety
    /// `text` is NULL or a string, which stays as it is while `_owner` is borrowed.
    #[inline]
    pub(crate) unsafe fn owned_by<T>(text: *const c_char, _owner: &'a T) -> Option<Self> {
        NonNull::new(text.cast_mut().cast()).map(|start| Self(start, PhantomData))
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    /// The text, without its NUL.
    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        // SAFETY: `self.0` is a string that lasts for `'a`.
        unsafe { CStr::from_ptr(self.as_ptr()) }.to_bytes()
    }

    /// The first two bytes, with zeros past the end.
    #[inline]
    pub(crate) fn first_two(self) -> [u8; 2] {
        // SAFETY: a string has a first byte, and a second unless the first is its NUL.
        unsafe { [self.0.read(), self.0.add(usize::from(self.0.read() != 0)).read()] }
    }

    /// Only the last byte of `start` may be a NUL.
    #[inline]
    pub(crate) fn starts_with<const N: usize>(self, start: &[u8; N]) -> bool {
        let mut at = 0;
        // SAFETY: a difference ends the comparison, at the string's NUL at the latest.
        while at < N && unsafe { self.0.add(at).read() } == start[at] {
            at += 1;
        }
        at == N
    }

    /// Whether this is the name `known`. Names are short and often freshly written, which stalls the
    /// wide loads of `strcmp`.
    ///
    /// # Safety
    /// `known` has no NUL.
    #[inline]
    pub(crate) unsafe fn is_name(self, known: &[u8]) -> bool {
        // SAFETY: a difference ends the comparison, at the string's NUL at the latest.
        let byte = |at: usize| unsafe { self.0.add(at).read() };
        known.iter().enumerate().all(|(at, &wanted)| byte(at) == wanted) && byte(known.len()) == 0
    }
}

impl<'a> From<&'a CStr> for CText<'a> {
    #[inline]
    fn from(text: &'a CStr) -> Self {
        Self(NonNull::from(text).cast(), PhantomData)
    }
}

/// Stores `value` through an optional out-pointer.
///
/// # Safety
/// `out` is NULL or writable.
#[inline]
pub(crate) unsafe fn store<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: `out` is not NULL, so it is writable.
        unsafe { out.write(value) };
    }
}

/// Copies as much of `text` as fits in `size` bytes, with a NUL.
///
/// # Safety
/// `buffer` has room for `size` bytes, and `size` is not 0.
pub(crate) unsafe fn copy_truncated(text: &[u8], buffer: *mut c_char, size: usize) {
    let len = text.len().min(size - 1);
    // SAFETY: `len` + 1 bytes fit in `buffer`.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), len);
        buffer.add(len).write(0);
    }
}

/// A NULL-ended array that the caller releases with `free`; NULL if memory ran out.
pub(crate) fn malloc_list<T>(items: impl Iterator<Item = *mut T> + Clone) -> *mut *mut T {
    let count = items.clone().count();
    // SAFETY: `calloc` has no precondition.
    let list = unsafe { libc::calloc(count + 1, size_of::<*mut T>()) }.cast::<*mut T>();
    if !list.is_null() {
        // SAFETY: `list` has room for `count` items and for the NULL that `calloc` left after them.
        items.zip(0..count).for_each(|(item, at)| unsafe { list.add(at).write(item) });
    }
    list
}

/// The parts as one string that the caller releases with `free`; NULL if memory ran out.
pub(crate) fn malloc_string(parts: &[&[u8]]) -> *mut c_char {
    // SAFETY: `calloc` has no precondition.
    let string = unsafe { libc::calloc(parts.iter().map(|part| part.len()).sum::<usize>() + 1, 1) };
    let Some(mut end) = NonNull::new(string.cast::<u8>()) else { return null_mut() };
    for part in parts {
        // SAFETY: `string` has room for every part, and for the NUL that `calloc` left after them.
        unsafe {
            end.as_ptr().copy_from_nonoverlapping(part.as_ptr(), part.len());
            end = end.add(part.len());
        }
    }
    string.cast()
}
