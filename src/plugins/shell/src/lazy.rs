//! A value on the heap that is made on first use, without a lock.

use core::marker::PhantomData;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering};

/// Threads that find it empty each make a value, and all but the first drop theirs. So none waits
/// for another, and a fork finds nothing half done. A lack of memory leaves it empty.
#[repr(transparent)]
pub struct Lazy<T>(AtomicPtr<T>, PhantomData<T>);

/// A type for which bytes of zeros are a valid value.
///
/// # Safety
/// They are.
pub unsafe trait Zeroable {}

// SAFETY: it is only a pointer, and NULL means empty.
unsafe impl<T> Zeroable for Lazy<T> {}
// SAFETY: it is an integer.
unsafe impl Zeroable for core::sync::atomic::AtomicUsize {}
// SAFETY: an array is only its items.
unsafe impl<T: Zeroable, const N: usize> Zeroable for [T; N] {}

impl<T> Lazy<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is NULL or a whole value, which only `clear` frees.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// The value, which `make` makes if there is none. `None` if `make` fails or memory ran out.
    pub fn get_or_make(&self, make: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.get().or_else(|| {
            let (value, block) = (make()?, Self::allocate()?);
            // SAFETY: `block` is new, and fits a `T`.
            unsafe {
                block.write(value);
                self.publish(block)
            }
        })
    }

    /// The value, which starts as zeros. It never lies on the stack, however large it is.
    #[inline]
    pub fn get_or_zeroed(&self) -> Option<&T>
    where
        T: Zeroable,
    {
        // SAFETY: the block is new and holds zeros, which are a valid `T`.
        self.get().or_else(|| unsafe { self.publish(Self::allocate()?) })
    }

    #[cold]
    fn allocate() -> Option<NonNull<T>> {
        const { assert!(align_of::<T>() <= crate::runtime::MALLOC_ALIGNMENT) };
        // SAFETY: `calloc` takes any size.
        NonNull::new(unsafe { libc::calloc(1, size_of::<T>()) }.cast())
    }

    /// # Safety
    /// `block` is from `allocate`, holds a value, and has no other owner.
    #[cold]
    unsafe fn publish(&self, block: NonNull<T>) -> Option<&T> {
        let (new, order) = (block.as_ptr(), Ordering::Release);
        if self.0.compare_exchange(null_mut(), new, order, Ordering::Relaxed).is_err() {
            drop(Self(AtomicPtr::new(new), PhantomData));
        }
        self.get()
    }

    /// Drops the value.
    ///
    /// # Safety
    /// No reference to the value is in use.
    pub unsafe fn clear(&self) {
        drop(Self(AtomicPtr::new(self.0.swap(null_mut(), Ordering::Acquire)), PhantomData));
    }
}

impl<T> Drop for Lazy<T> {
    fn drop(&mut self) {
        if let Some(block) = NonNull::new(*self.0.get_mut()) {
            // SAFETY: `block` is from `calloc` and holds a value, and this is its only owner.
            unsafe {
                block.drop_in_place();
                libc::free(block.as_ptr().cast());
            }
        }
    }
}
