//! Task names.

use std::ffi::{c_char, c_int};
use std::ptr::{from_ref, null_mut};

use tep_ctypes::{tep_cmdline, tep_handle};

use crate::ffi::{c_bytes, errno, guard};
use crate::state::comms::{Found, Task, UNKNOWN};
use crate::state::handle::HandleRef;

/// A `tep_cmdline` is the address of a task, with the order of the search in its lowest bit.
fn to_c(found: Found<'_>) -> *mut tep_cmdline {
    from_ref(found.task).cast_mut().map_addr(|address| address | usize::from(found.by_pid)).cast()
}

/// # Safety
/// `cmdline` is NULL or a result of [`to_c`], whose handle is live.
unsafe fn from_c(cmdline: &*mut tep_cmdline) -> Option<Found<'_>> {
    // SAFETY: without its lowest bit, `cmdline` is NULL or a task of a live handle.
    let task = unsafe { cmdline.map_addr(|address| address & !1).cast::<Task>().as_ref()? };
    Some(Found { task, by_pid: cmdline.addr() & 1 != 0 })
}

/// Gives the task `pid` the name `comm`, unless it has one. The name is copied.
///
/// Returns 0, or -1 with `errno` set to `EEXIST` if the task has a name, or to `ENOMEM`. Until the
/// first name is looked up, a second name for a task is accepted, though the first stays in use.
///
/// # Safety
/// `tep` is a live handle, and `comm` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_comm(
    tep: *mut tep_handle,
    comm: *const c_char,
    pid: c_int,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a live handle, and `comm` is NULL or a string.
        let (handle, name) = unsafe { (call.get(tep)?, c_bytes(&comm)) };
        match handle.comms.register(pid, name.unwrap_or(UNKNOWN.to_bytes())) {
            Ok(true) => return Some(0),
            Ok(false) => errno::set(libc::EEXIST),
            Err(_) => errno::set(libc::ENOMEM),
        }
        None
    })
}

/// Gives the task `pid` the name `comm`, in place of any that it has. The old name stays readable.
/// It keeps its text until the task has had 16 other names, the last of which takes its place.
///
/// Returns 0, or -1 if `tep` is NULL or memory ran out.
///
/// # Safety
/// `tep` is a live handle, and `comm` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_override_comm(
    tep: *mut tep_handle,
    comm: *const c_char,
    pid: c_int,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a live handle, and `comm` is NULL or a string.
        let (handle, name) = unsafe { (call.get(tep)?, c_bytes(&comm)) };
        handle.comms.replace(pid, name.unwrap_or(UNKNOWN.to_bytes())).ok().map(|()| 0)
    })
}

/// Registers the task names in the text of tracefs's `saved_cmdlines`.
///
/// Returns 0, or -1 if a line is not a pid and a name. All other lines are registered even so.
/// If memory runs out it returns -1, and those before that point are registered.
///
/// # Safety
/// `tep` is a live handle, and `buf` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_saved_cmdlines(
    tep: *mut tep_handle,
    buf: *const c_char,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a live handle, and `buf` is NULL or a string.
        unsafe { HandleRef::new(call, tep)?.parse_saved_cmdlines(c_bytes(&buf)?) }.ok().map(|()| 0)
    })
}

/// Returns whether the task `pid` has a name. The idle task, pid 0, always has one.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_pid_registered(tep: *mut tep_handle, pid: c_int) -> bool {
    // SAFETY: `tep` is NULL or a live handle.
    guard(pid == 0, |call| Some(unsafe { call.get(tep)? }.comms.is_known(pid)))
}

/// Returns the name of the task `pid`: `<idle>` for pid 0, and `<...>` if it has none. The result
/// is never NULL, and is valid until the handle is freed.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_comm_from_pid(tep: *mut tep_handle, pid: c_int) -> *const c_char {
    // SAFETY: `tep` is NULL or a live handle.
    guard(UNKNOWN.as_ptr(), |call| Some(unsafe { call.get(tep)? }.comms.c_name(pid)))
}

/// Finds the tasks called `comm`: newest first, or, once a name has been looked up, by rising pid.
/// Pass NULL as `next` for the first, and each result for the one after it.
///
/// Returns the task, for `tep_cmdline_pid`, or NULL if there are no more.
///
/// # Safety
/// `tep` is a live handle, `comm` is a string, and `next` is an earlier result. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_pid_from_comm(
    tep: *mut tep_handle,
    comm: *const c_char,
    next: *mut tep_cmdline,
) -> *mut tep_cmdline {
    guard(null_mut(), |call| {
        // SAFETY: `tep` is NULL or a live handle, `comm` NULL or a string, and `next` NULL or a result.
        unsafe { call.get(tep)?.comms.find(c_bytes(&comm)?, from_c(&next)) }.map(to_c)
    })
}

/// Returns the pid of a task that `tep_data_pid_from_comm` found, or -1 for NULL.
///
/// # Safety
/// `cmdline` is NULL or such a result. `tep` is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_cmdline_pid(
    _tep: *mut tep_handle,
    cmdline: *mut tep_cmdline,
) -> c_int {
    // SAFETY: `cmdline` is NULL or a result of `tep_data_pid_from_comm`.
    unsafe { from_c(&cmdline) }.map_or(-1, |found| found.task.pid)
}
