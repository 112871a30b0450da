//! The life of a handle.

use std::ffi::c_int;
use std::ptr::null_mut;

use tep_ctypes::tep_handle;

use crate::ffi::{Call, guard};
use crate::state::handle::{self, Handle};
use crate::state::kernel_folder;

/// Creates a handle with one reference, for a trace of this machine's byte order.
///
/// If the environment variable `TRACEEVENT_KERNEL` names a folder that `tep snapshot` wrote on the
/// traced machine, the handle takes HZ and the enums and types of the kernel and its modules from it.
/// A folder that is damaged or of another kernel is reported as `TEP_LOG_CRITICAL`, and is not used.
/// A set-user-ID program ignores the variable.
///
/// Returns the handle, or NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn tep_alloc() -> *mut tep_handle {
    guard(null_mut(), |call| {
        let facts = kernel_folder::named_facts(call).ok()?;
        Call::hand_over(|| Handle::new(facts))
    })
}

/// Adds a reference to a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_ref(tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or a live handle.
    guard((), |call| unsafe { call.get(tep) }.map(Handle::add_reference));
}

/// Drops a reference to a handle. With the last one go the handle, its events and fields, and every
/// string that it handed out.
///
/// # Safety
/// `tep` is NULL or a live handle, of which the caller owns a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unref(tep: *mut tep_handle) {
    guard((), |call| {
        // SAFETY: `tep` is NULL or a live handle, of which the caller owns a reference.
        unsafe { handle::release(call, tep) };
        Some(())
    });
}

/// Drops a reference to a handle, as `tep_unref` does.
///
/// # Safety
/// `tep` is NULL or a live handle, of which the caller owns a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_free(tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or a live handle, of which the caller owns a reference.
    unsafe { tep_unref(tep) }
}

/// Returns the number of references to a handle, or 0 for NULL.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_ref(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| unsafe { call.get(tep) }.map(Handle::references))
}
