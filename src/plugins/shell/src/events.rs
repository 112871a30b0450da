//! Registers the plugin's event handlers, and keeps their state for each handle.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use tep_plugins::{Binding, CallStacks, Handler, Outcome, Record};

use crate::abi;
use crate::format::EventFormat;
use crate::host::Call;
use crate::lock::Lock;

/// Any event id.
const ANY_ID: c_int = -1;

/// The loads that have not been undone.
static LOADS: Lock<Vec<Load>> = Lock::new(Vec::new());

/// What one call of the loader made. Nothing in the vectors moves, and unlike a box they can report
/// a lack of memory.
struct Load {
    tep: *mut abi::Handle,
    slots: Vec<Slot>,
    /// One item, to which the slots point.
    _stacks: Vec<Lock<CallStacks>>,
}

// SAFETY: the handle is only compared, and slots are made to be shared between threads.
unsafe impl Send for Load {}

/// The context of one registered handler. The library gives it to one event, whose binding it keeps.
struct Slot {
    handler: &'static Handler,
    stacks: *const Lock<CallStacks>,
    /// Set by the one thread that may write `binding`.
    claimed: AtomicBool,
    /// The event for which `binding` is complete, or NULL.
    event: AtomicPtr<abi::Event>,
    binding: UnsafeCell<Option<Binding>>,
}

fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Option<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.len()).ok()?;
    all.extend(items);
    Some(all)
}

/// `None` if memory ran out.
///
/// # Safety
/// `tep` is a live handle.
pub unsafe fn register(tep: *mut abi::Handle) -> Option<()> {
    let handlers = crate::plugin().handlers;
    let stacks = collect(core::iter::once(Lock::new(CallStacks::new())))?;
    let slots = collect(handlers.iter().map(|handler| Slot {
        handler,
        stacks: stacks.as_ptr(),
        claimed: AtomicBool::new(false),
        event: AtomicPtr::new(null_mut()),
        binding: UnsafeCell::new(None),
    }))?;
    let first_slot = slots.as_ptr();
    LOADS.with(|loads| {
        loads.try_reserve(1).ok()?;
        loads.push(Load { tep, slots, _stacks: stacks });
        Some(())
    })?;
    for (index, handler) in handlers.iter().enumerate() {
        let (system, event) = (handler.system.as_ptr(), handler.event.as_ptr());
        let slot = first_slot.wrapping_add(index).cast_mut().cast();
        // SAFETY: the handle is live, and the slot lives until the handler is unregistered.
        unsafe { abi::tep_register_event_handler(tep, ANY_ID, system, event, print, slot) };
    }
    Some(())
}

/// # Safety
/// `tep` is a live handle with which no thread is printing.
pub unsafe fn unregister(tep: *mut abi::Handle) {
    let load = LOADS.with(|loads| {
        let load = loads.remove(loads.iter().rposition(|load| load.tep == tep)?);
        if loads.is_empty() {
            // The file is about to be unmapped, and the last pointer to the buffer with it.
            *loads = Vec::new();
        }
        Some(load)
    });
    for slot in load.iter().flat_map(|load| &load.slots) {
        let (system, event) = (slot.handler.system.as_ptr(), slot.handler.event.as_ptr());
        let slot = core::ptr::from_ref(slot).cast_mut().cast();
        // SAFETY: the handle is live.
        unsafe { abi::tep_unregister_event_handler(tep, ANY_ID, system, event, print, slot) };
    }
}

/// The C handler of every event. Returns 0 when done, and 1 to have the print format follow.
unsafe extern "C" fn print(
    seq: *mut abi::Seq,
    record: *mut abi::Record,
    event: *mut abi::Event,
    context: *mut c_void,
) -> c_int {
    // SAFETY: a handler gets a live sequence, event and record, whose data has `size` bytes. The
    // context registered with this function is a slot.
    unsafe {
        // Some programs call `event->handler` themselves, with a context of their own.
        let is_registered = (*event).handler == print as *const c_void;
        let context = if is_registered { (*event).context } else { context };
        let Some(slot) = context.cast::<Slot>().as_ref() else { return 1 };

        let (data, size) = ((*record).data, (*record).size);
        if data.is_null() || size < 0 {
            return 1;
        }
        let view = Record {
            data: core::slice::from_raw_parts(data, size as usize),
            time: (*record).ts,
            cpu: (*record).cpu,
            big_endian: abi::tep_is_file_bigendian((*event).tep),
        };
        let fresh;
        let binding = if slot.event.load(Ordering::Acquire) == event {
            &*slot.binding.get()
        } else {
            fresh = slot.bind(event);
            &fresh
        };
        let Some(binding) = binding else { return 1 };
        let outcome = binding.print(&view, &mut Call::new(seq, record, event, &*slot.stacks));
        c_int::from(outcome == Outcome::PrintFormat)
    }
}

impl Slot {
    /// Binds the handler to `event`. The first binding is kept for later records.
    ///
    /// # Safety
    /// `event` is live.
    #[cold]
    #[inline(never)]
    unsafe fn bind(&self, event: *mut abi::Event) -> Option<Binding> {
        // SAFETY: the caller's promise.
        let binding = self.handler.bind(&unsafe { EventFormat::new(event) });
        if !self.claimed.swap(true, Ordering::Relaxed) {
            // SAFETY: only this thread got the claim, and none reads before `event` is stored.
            unsafe { *self.binding.get() = binding.clone() };
            self.event.store(event, Ordering::Release);
        }
        binding
    }
}
