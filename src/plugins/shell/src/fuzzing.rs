//! Stands in for `entry.c` in a fuzz target, which links this crate and runs one plugin at a time.

use core::ffi::{c_char, c_void};
use core::ptr::{from_ref, null};
use core::sync::atomic::{AtomicUsize, Ordering};

use tep_ctypes::{tep_event, tep_record};

static SELECTED: AtomicUsize = AtomicUsize::new(0);

/// Makes the loader and the unloader those of plugin `index`, modulo their number. No handle may
/// have the previous one loaded.
pub fn select(index: usize) {
    SELECTED.store(index % crate::ALL.len(), Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn shell_plugin() -> *const c_void {
    from_ref(crate::ALL[SELECTED.load(Ordering::Relaxed)]).cast()
}

#[unsafe(no_mangle)]
extern "C" fn shell_time_format() -> *const c_char {
    c"%6.1000d".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn shell_get_guest_function(
    _: *mut tep_event,
    _: *mut tep_record,
    _: *mut u64,
) -> *const c_char {
    null()
}

#[unsafe(no_mangle)]
extern "C" fn shell_put_guest_function(_: *const c_char) {}
