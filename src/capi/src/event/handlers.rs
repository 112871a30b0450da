//! The exports that put a handler on an event, or hold it until the event is parsed.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use super::format_of;
use crate::ffi::{c_bytes, guard};
use crate::handle::tep_handle;
use crate::types::tep_reg_handler::*;
use crate::types::{tep_errno, tep_event, tep_event_handler_func};

/// Which event a handler is for. What is absent matches anything.
struct Selector {
    id: Option<c_int>,
    system: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
}

impl Selector {
    /// # Safety
    /// `system` and `name` are NULL or strings.
    unsafe fn new(id: c_int, system: *const c_char, name: *const c_char) -> Self {
        // SAFETY: the caller's promise.
        let owned = |text| unsafe { c_bytes(text) }.map(<[u8]>::to_vec);
        Self { id: (id >= 0).then_some(id), system: owned(system), name: owned(name) }
    }

    /// # Safety
    /// `event` is in a live handle.
    unsafe fn matches(&self, event: *mut tep_event) -> bool {
        // SAFETY: the caller's promise.
        let format = unsafe { format_of(event) };
        self.id.is_none_or(|id| id == format.id)
            && self.name.as_ref().is_none_or(|name| name == format.name.as_bytes())
            && self.system.as_ref().is_none_or(|system| system == format.system.as_bytes())
    }

    fn covers(&self, other: &Self) -> bool {
        (self.id.is_none() || self.id == other.id)
            && (self.name.is_none() || self.name == other.name)
            && (self.system.is_none() || self.system == other.system)
    }

    fn find(&self, handle: &tep_handle) -> Option<*mut tep_event> {
        let event = match self.id {
            Some(id) => handle.events.by_id(id),
            None => handle.events.by_name(self.system.as_deref(), self.name.as_ref()?),
        };
        // SAFETY: the event is in this handle.
        event.filter(|&event| unsafe { self.matches(event) })
    }
}

struct Pending {
    selector: Selector,
    function: tep_event_handler_func,
    context: *mut c_void,
}

/// Handlers whose event has not been parsed, oldest first.
#[derive(Default)]
pub(crate) struct PendingHandlers(Vec<Pending>);

impl PendingHandlers {
    /// Moves the newest handler that matches onto a new event. Returns whether there was one.
    ///
    /// # Safety
    /// `event` is in a live handle, and no other thread uses it.
    pub(super) unsafe fn attach(&mut self, event: *mut tep_event) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(newest) = self.0.iter().rposition(|pending| pending.selector.matches(event))
            else {
                return false;
            };
            let pending = self.0.remove(newest);
            ((*event).handler, (*event).context) = (pending.function, pending.context);
        }
        true
    }
}

fn same_function(a: tep_event_handler_func, b: tep_event_handler_func) -> bool {
    a.map(|function| function as usize) == b.map(|function| function as usize)
}

/// Makes `func` print the event with this `id`, system and name; a negative `id` or a NULL string
/// matches any. `func` is passed `context`.
///
/// Returns `TEP_REGISTER_SUCCESS_OVERWRITE` if the event exists; any handler that it had is replaced.
/// Otherwise it returns `TEP_REGISTER_SUCCESS`, and the handler goes to the next matching event that
/// is parsed, the newest handler first.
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
    // SAFETY: the caller's promise.
    guard(tep_errno::TEP_ERRNO__MEM_ALLOC_FAILED as c_int, || unsafe {
        let (handle, selector) =
            (tep_handle::get_mut(tep)?, Selector::new(id, sys_name, event_name));
        let Some(event) = selector.find(handle) else {
            handle.pending_handlers.0.push(Pending { selector, function: func, context });
            return Some(TEP_REGISTER_SUCCESS as c_int);
        };
        ((*event).handler, (*event).context) = (func, context);
        Some(TEP_REGISTER_SUCCESS_OVERWRITE as c_int)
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
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let (handle, selector) =
            (tep_handle::get_mut(tep)?, Selector::new(id, sys_name, event_name));
        let is_it = |function, its_context| same_function(function, func) && its_context == context;
        if let Some(event) = selector.find(handle).filter(|&e| is_it((*e).handler, (*e).context)) {
            ((*event).handler, (*event).context) = (None, null_mut());
            return Some(0);
        }
        let pending = &mut handle.pending_handlers.0;
        let newest = pending.iter().rposition(|pending| {
            is_it(pending.function, pending.context) && selector.covers(&pending.selector)
        })?;
        pending.remove(newest);
        Some(0)
    })
}
