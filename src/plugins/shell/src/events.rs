//! Registers the plugin's event handlers, and converts their arguments.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use tep_ctypes::{tep_event, tep_event_handler_func, tep_handle, tep_record, trace_seq};
use tep_plugins::{Outcome, Record};

use crate::abi;
use crate::format::EventFormat;
use crate::host::Call;
use crate::state::{self, EventKey, MAX_HANDLERS, State};

const ANY_ID: c_int = -1;

/// The context that a handler gets may be the program's, so each has an entry point of its own.
static ENTRIES: [tep_event_handler_func; MAX_HANDLERS] = [
    Some(entry::<0>),
    Some(entry::<1>),
    Some(entry::<2>),
    Some(entry::<3>),
    Some(entry::<4>),
    Some(entry::<5>),
    Some(entry::<6>),
    Some(entry::<7>),
    Some(entry::<8>),
    Some(entry::<9>),
];

const _: () = {
    let mut index = 0;
    while index < tep_plugins::PLUGINS.len() {
        assert!(tep_plugins::PLUGINS[index].handlers.len() <= MAX_HANDLERS);
        index += 1;
    }
};

/// Returns whether the library took every handler.
///
/// # Safety
/// `tep` is a live handle that no other thread uses.
pub unsafe fn register(tep: *mut tep_handle) -> bool {
    // SAFETY: no other thread uses `tep`.
    unsafe { state::load(tep) };
    let mut took_all = true;
    for (handler, &entry) in crate::plugin().handlers.iter().zip(&ENTRIES) {
        let (system, event) = (handler.system.as_ptr(), handler.event.as_ptr());
        // SAFETY: `tep` is live, and `unregister` removes `entry` before the file is unmapped.
        took_all &= unsafe {
            abi::tep_register_event_handler(tep, ANY_ID, system, event, entry, null_mut())
        } >= 0;
    }
    took_all
}

/// Takes each handler off its event, or withdraws it if it still waits for one.
///
/// # Safety
/// `tep` is a live handle that no other thread uses.
pub unsafe fn unregister(tep: *mut tep_handle) {
    // SAFETY: no other thread uses `tep`.
    unsafe { state::unload(tep) };
    let mut found_all = true;
    for (handler, &entry) in crate::plugin().handlers.iter().zip(&ENTRIES) {
        let (system, event) = (handler.system.as_ptr(), handler.event.as_ptr());
        // SAFETY: `tep` is live.
        let status = unsafe {
            abi::tep_unregister_event_handler(tep, ANY_ID, system, event, entry, null_mut())
        };
        found_all &= status == 0;
    }
    if found_all {
        return;
    }
    // The library looks at only one event of a name, and several may share it.
    let address = |function: tep_event_handler_func| function.map(|function| function as usize);
    // SAFETY: `tep` is live, and so is each `event` of it, whose handler a caller may write.
    unsafe {
        for index in 0..abi::tep_get_events_count(tep) {
            let event = abi::tep_get_event(tep, index);
            let handler = if event.is_null() { None } else { address((*event).handler) };
            if handler.is_some() && ENTRIES.iter().any(|&entry| address(entry) == handler) {
                ((*event).handler, (*event).context) = (None, null_mut());
            }
        }
    }
}

/// Returns 0 when done, and 1 to have the print format follow.
unsafe extern "C-unwind" fn entry<const INDEX: usize>(
    seq: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
    _context: *mut c_void,
) -> c_int {
    // SAFETY: a handler is given a live `seq`, `record` and `event`.
    unsafe { print(seq, record, event, INDEX) }
}

/// # Safety
/// `seq`, `record` and `event` are live, and the record's `data` is NULL or has `size` bytes.
#[inline(never)]
unsafe fn print(
    seq: *mut trace_seq,
    record: *mut tep_record,
    event: *mut tep_event,
    index: usize,
) -> c_int {
    const PRINT_FORMAT: c_int = 1;
    // SAFETY: `event` and `record` are live, and programs set these members.
    let (tep, id, data, size) =
        unsafe { ((*event).tep, (*event).id, (*record).data, (*record).size) };
    if tep.is_null() || data.is_null() || size < 0 {
        return PRINT_FORMAT;
    }
    let Some(state) = State::of(tep) else { return PRINT_FORMAT };
    let bind = move || {
        // SAFETY: `event` is live until this handler returns.
        let format = unsafe { EventFormat::new(event) };
        crate::plugin().handlers.get(index)?.try_bind(&format).ok()
    };
    let Some(binding) = state.binding(index, EventKey::new(event, id), bind) else {
        return PRINT_FORMAT;
    };
    // SAFETY: `data` has `size` bytes. It and the three arguments outlive `view` and `call`.
    let (view, mut call) = unsafe {
        let view = Record {
            data: core::slice::from_raw_parts(data.cast(), size as usize),
            time: (*record).ts,
            cpu: (*record).cpu,
            big_endian: abi::tep_is_file_bigendian(tep),
        };
        (view, Call::new(seq, record, &event, state))
    };
    c_int::from(binding.print(&view, &mut call) == Outcome::PrintFormat)
}
