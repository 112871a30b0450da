//! The library's one lock, for the few things that threads change together. Lookups and printing
//! never take it.

use std::cell::UnsafeCell;
use std::ffi::c_int;

static mut MUTEX: libc::pthread_mutex_t = libc::PTHREAD_MUTEX_INITIALIZER;

/// A `pthread_once_t`.
static mut FORK_HANDLERS: c_int = 0;

unsafe extern "C" {
    fn pthread_once(once: *mut c_int, run: extern "C" fn()) -> c_int;
}

/// `fork` waits for the lock, so the child finds it free and the data whole.
extern "C" fn add_fork_handlers() {
    // SAFETY: the handlers are called in pairs, by the thread that forks.
    unsafe { libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock)) };
}

unsafe extern "C" fn lock() {
    // SAFETY: `MUTEX` is initialised, and is used only through the C library.
    unsafe { libc::pthread_mutex_lock(&raw mut MUTEX) };
}

unsafe extern "C" fn unlock() {
    // SAFETY: this thread holds `MUTEX`.
    unsafe { libc::pthread_mutex_unlock(&raw mut MUTEX) };
}

/// A value that is used only under the lock.
#[derive(Default)]
pub(crate) struct Locked<T>(UnsafeCell<T>);

// SAFETY: `with` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Runs `body`, which must not use any other `Locked`. The call is borrowed meanwhile, so no
    /// foreign code can run under the lock.
    pub(crate) fn with<R>(&self, _call: &super::Call, body: impl FnOnce(&mut T) -> R) -> R {
        struct Held;
        impl Drop for Held {
            fn drop(&mut self) {
                // SAFETY: a `Held` is made only after `lock`.
                unsafe { unlock() };
            }
        }
        // SAFETY: `FORK_HANDLERS` is used only by `pthread_once`, and the lock guards the value.
        unsafe {
            pthread_once(&raw mut FORK_HANDLERS, add_fork_handlers);
            lock();
            let _held = Held;
            body(&mut *self.0.get())
        }
    }
}
