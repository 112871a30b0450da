//! The exports that map pids to task names.

use std::ffi::{c_char, c_int};
use std::ptr::{from_ref, null_mut};

use tep_core::comms::{Comm, UNKNOWN as UNKNOWN_NAME};

use crate::ffi::{c_bytes, guard, set_errno};
use crate::handle::tep_handle;
use crate::log;

/// A task that `tep_data_pid_from_comm` found. Its members are private.
#[repr(transparent)]
pub struct tep_cmdline(Comm);

/// Gives the task `pid` the name `comm`, unless it has one. The name is copied.
///
/// Returns 0, or -1 with `errno` set to `EEXIST` if the task has a name. Until the first name is
/// looked up, a second name for a task is accepted, though the first stays in use.
///
/// # Safety
/// `tep` is a live handle, and `comm` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_comm(
    tep: *mut tep_handle,
    comm: *const c_char,
    pid: c_int,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, name) = unsafe { (tep_handle::get(tep)?, c_bytes(comm)) };
        if handle.kernel.comms.register(pid, name.unwrap_or(UNKNOWN_NAME.to_bytes())) {
            return Some(0);
        }
        set_errno(libc::EEXIST);
        None
    })
}

/// Gives the task `pid` the name `comm`, in place of any that it has. The old name stays readable.
///
/// Returns 0, or -1 if `tep` is NULL.
///
/// # Safety
/// `tep` is a live handle, and `comm` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_override_comm(
    tep: *mut tep_handle,
    comm: *const c_char,
    pid: c_int,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, name) = unsafe { (tep_handle::get(tep)?, c_bytes(comm)) };
        handle.kernel.comms.replace(pid, name.unwrap_or(UNKNOWN_NAME.to_bytes()));
        Some(0)
    })
}

/// Registers the task names in the text of tracefs's `saved_cmdlines`.
///
/// Returns 0, or -1 if a line is not a pid and a name. All other lines are registered even so.
///
/// # Safety
/// `tep` is a live handle, and `buf` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_saved_cmdlines(
    tep: *mut tep_handle,
    buf: *const c_char,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, text) = unsafe { (tep_handle::get(tep)?, c_bytes(buf)?) };
        let result = handle.kernel.comms.parse(text);
        set_errno(0);
        result.inspect_err(|error| log::warning(format_args!("saved_cmdlines: {error}"))).ok()?;
        Some(0)
    })
}

/// Returns whether the task `pid` has a name. The idle task, pid 0, always has one.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_pid_registered(tep: *mut tep_handle, pid: c_int) -> bool {
    guard(false, || {
        // SAFETY: the caller's promise.
        Some(pid == 0 || unsafe { tep_handle::get(tep)? }.kernel.comms.get(pid).is_some())
    })
}

/// Returns the name of the task `pid`: `<idle>` for pid 0, and `<...>` if it has none. The result
/// is never NULL, and is valid until the handle is freed.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_data_comm_from_pid(tep: *mut tep_handle, pid: c_int) -> *const c_char {
    // SAFETY: the caller's promise.
    guard(UNKNOWN_NAME, || Some(unsafe { tep_handle::get(tep)? }.kernel.comms.name(pid))).as_ptr()
}

/// Finds the tasks called `comm`, newest first. Pass NULL as `next` for the first, and each result
/// for the one after it.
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
    guard(null_mut(), || {
        // SAFETY: the caller's promise.
        let (handle, name, after) =
            unsafe { (tep_handle::get(tep)?, c_bytes(comm)?, next.as_ref()) };
        let found = handle.kernel.comms.find(name, after.map(|task| &task.0))?;
        Some(from_ref(found).cast_mut().cast())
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
    // SAFETY: the caller's promise.
    unsafe { cmdline.as_ref() }.map_or(-1, |task| task.0.pid)
}
