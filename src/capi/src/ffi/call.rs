//! One call from C: its panic guard, and its right to borrow the library's objects.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the body of an export. `None`, or a panic, gives the export's `failure` value.
#[inline]
pub(crate) fn guard<T>(failure: T, body: impl FnOnce(&mut Call) -> Option<T>) -> T {
    let run = || body(&mut Call(PhantomData));
    // Fuzzing must see the panics that a release build hides.
    if cfg!(fuzzing) {
        return run().unwrap_or(failure);
    }
    catch_unwind(AssertUnwindSafe(run)).ok().flatten().unwrap_or(failure)
}

/// A C type that stands for a Rust one, which C sees only through a pointer.
pub(crate) trait Opaque {
    type State;
}

/// The right to use the library's objects. A borrow of an object is a borrow of the call, and
/// running foreign code needs the call to itself. So the compiler refuses any borrow that would be
/// held while a callback could change or free the object.
pub(crate) struct Call(PhantomData<*mut ()>);

impl Call {
    /// The object behind a pointer, to read; `None` for NULL.
    ///
    /// # Safety
    /// `object` is NULL or live, and no other thread changes it during the borrow.
    #[inline]
    pub(crate) unsafe fn get<C: Opaque>(&self, object: *const C) -> Option<&C::State> {
        // SAFETY: `object` is NULL or live, and this thread cannot change it while `self` is lent.
        unsafe { object.cast::<C::State>().as_ref() }
    }

    /// The object behind a pointer, to change; `None` for NULL.
    ///
    /// # Safety
    /// `object` is NULL or live, and no other thread uses it during the borrow.
    #[inline]
    pub(crate) unsafe fn get_mut<C: Opaque>(&mut self, object: *mut C) -> Option<&mut C::State> {
        // SAFETY: `object` is NULL or live, and this thread has no other borrow while `self` is lent.
        unsafe { object.cast::<C::State>().as_mut() }
    }

    /// Takes back an object that [`Self::hand_over`] made; `None` for NULL.
    ///
    /// # Safety
    /// `object` is NULL or live, and nothing uses it again.
    pub(crate) unsafe fn take<C: Opaque>(&mut self, object: *mut C) -> Option<Box<C::State>> {
        // SAFETY: `object` came from `Box::into_raw`, and is not used again.
        (!object.is_null()).then(|| unsafe { Box::from_raw(object.cast()) })
    }

    /// Makes an object that C owns. `None` if memory ran out.
    pub(crate) fn hand_over<C: Opaque>(make: impl FnOnce() -> C::State) -> Option<*mut C> {
        Some(Box::into_raw(tep_core::memory::make(|| Box::new(make())).ok()?).cast())
    }

    /// Runs foreign code, which may call the library again.
    pub(crate) fn call_out<T>(&mut self, foreign: impl FnOnce() -> T) -> T {
        without_cancellation(foreign)
    }
}

/// Runs code that may reach a cancellation point. A cancellation that unwound into [`guard`] would
/// abort the process, so it waits for the next point outside the library.
pub(crate) fn without_cancellation<T>(body: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, old_state: *mut c_int) -> c_int;
    }
    const PTHREAD_CANCEL_DISABLE: c_int = 1;

    struct Restore(c_int);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the state is one that the same function returned.
            unsafe { pthread_setcancelstate(self.0, &mut 0) };
        }
    }
    let mut restore = Restore(0);
    // SAFETY: the state is valid, and so is the place for the old one.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut restore.0) };
    body()
}
