//! Putting a handler on an event.

use std::ffi::{c_char, c_int, c_void};

use tep_ctypes::{tep_errno, tep_event_handler_func, tep_handle};

use crate::ffi::{c_bytes, guard};
use crate::state::handlers::{EventPattern, Handler};

/// Makes `func` print the event with this `id`, system and name; a negative `id` or a NULL string
/// matches any. `func` is passed `context`.
///
/// Returns `TEP_REGISTER_SUCCESS_OVERWRITE` if the event exists; any handler that it had is replaced.
/// Otherwise it returns `TEP_REGISTER_SUCCESS`, and the handler goes to the next matching event that
/// is parsed, the newest handler first. Returns `TEP_ERRNO__MEM_ALLOC_FAILED` if memory ran out.
///
/// # Safety
/// `tep` is a live handle that no other thread uses. `func` stays callable while it is registered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_event_handler(
    tep: *mut tep_handle,
    id: c_int,
    sys_name: *const c_char,
    event_name: *const c_char,
    func: tep_event_handler_func,
    context: *mut c_void,
) -> c_int {
    // SAFETY: `tep` is NULL or a handle that no other thread uses, and the names are NULL or strings.
    guard(tep_errno::TEP_ERRNO__MEM_ALLOC_FAILED as c_int, |call| unsafe {
        let pattern = EventPattern::new(id, c_bytes(&sys_name), c_bytes(&event_name));
        Some(call.get_mut(tep)?.add_handler(pattern, Handler { function: func, context }).ok()?
            as c_int)
    })
}

/// Removes a handler that `tep_register_event_handler` registered with the same arguments.
///
/// Returns 0, or -1 if there is no such handler.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. The names are NULL or strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unregister_event_handler(
    tep: *mut tep_handle,
    id: c_int,
    sys_name: *const c_char,
    event_name: *const c_char,
    func: tep_event_handler_func,
    context: *mut c_void,
) -> c_int {
    // SAFETY: `tep` is NULL or a handle that no other thread uses, and the names are NULL or strings.
    guard(-1, |call| unsafe {
        let pattern = EventPattern::new(id, c_bytes(&sys_name), c_bytes(&event_name));
        call.get_mut(tep)?.remove_handler(pattern, Handler { function: func, context }).map(|()| 0)
    })
}
