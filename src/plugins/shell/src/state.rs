//! What the plugin keeps for each handle.
//!
//! A handler cannot find it through its context, since programs wrap handlers and pass their own.
//! So the states form a list that is searched by handle. Threads walk the list without a lock while
//! others load and unload, so a state is emptied and reused, and freed only with the plugin file.

use core::ffi::c_int;
use core::iter::successors;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use tep_ctypes::{tep_event, tep_handle};
use tep_plugins::{Binding, MAX_CALL_DEPTH, MAX_CPUS};

use crate::lazy::Lazy;

/// The most handlers that a plugin has.
pub const MAX_HANDLERS: usize = 10;

/// Stacks are found through tables of this many CPUs, so that a small machine needs a small table.
const CPU_GROUP: usize = 256;

type Stack = [AtomicUsize; MAX_CALL_DEPTH];

static FIRST: State = State::new();

/// The calls of the loader that have not been undone.
static LOADS: AtomicUsize = AtomicUsize::new(0);

pub struct State {
    /// NULL while the state is unused.
    tep: AtomicPtr<tep_handle>,
    /// For each handler, the list of the events that it has printed.
    events: [Lazy<BoundEvent>; MAX_HANDLERS],
    stacks: [Lazy<[Lazy<Stack>; CPU_GROUP]>; MAX_CPUS / CPU_GROUP],
    next: Lazy<State>,
}

/// An event, by the address of its struct and its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EventKey(usize, c_int);

impl EventKey {
    pub fn new(event: *const tep_event, id: c_int) -> Self {
        Self(event.addr(), id)
    }
}

struct BoundEvent {
    key: EventKey,
    /// `None` if the handler does not fit the event.
    binding: Option<Binding>,
    next: Lazy<BoundEvent>,
}

fn all() -> impl Iterator<Item = &'static State> {
    successors(Some(&FIRST), |state| state.next.get())
}

impl State {
    const fn new() -> Self {
        Self {
            tep: AtomicPtr::new(null_mut()),
            events: [const { Lazy::new() }; MAX_HANDLERS],
            stacks: [const { Lazy::new() }; MAX_CPUS / CPU_GROUP],
            next: Lazy::new(),
        }
    }

    /// The state of a handle, which is not NULL. `None` if it has none yet and memory ran out.
    #[inline]
    pub fn of(tep: *mut tep_handle) -> Option<&'static Self> {
        all().find(|state| state.tep.load(Ordering::Acquire) == tep).or_else(|| Self::claim(tep))
    }

    #[cold]
    fn claim(tep: *mut tep_handle) -> Option<&'static Self> {
        let order = Ordering::Acquire;
        successors(Some(&FIRST), |state| state.next.get_or_make(|| Some(Self::new()))).find(
            |state| {
                let owner = state.tep.compare_exchange(null_mut(), tep, Ordering::AcqRel, order);
                owner.is_ok() || owner == Err(tep)
            },
        )
    }

    /// The binding of a handler to an event. `bind` makes it for the first record, and fails if
    /// memory ran out. `None` then, and if the handler does not fit.
    #[inline]
    pub fn binding(
        &self,
        handler: usize,
        key: EventKey,
        bind: impl Fn() -> Option<Option<Binding>>,
    ) -> Option<&Binding> {
        let first = self.events.get(handler)?;
        match first.get() {
            Some(event) if event.key == key => event.binding.as_ref(),
            _ => find_or_add(first, key, &bind),
        }
    }

    /// The call stack of a CPU. `None` for an impossible CPU, and if memory ran out.
    #[inline]
    pub fn stack(&self, cpu: c_int) -> Option<&[AtomicUsize]> {
        let cpu = cpu as usize;
        Some(self.stacks.get(cpu / CPU_GROUP)?.get_or_zeroed()?[cpu % CPU_GROUP].get_or_zeroed()?)
    }
}

#[cold]
#[inline(never)]
fn find_or_add<'s>(
    mut link: &'s Lazy<BoundEvent>,
    key: EventKey,
    bind: &dyn Fn() -> Option<Option<Binding>>,
) -> Option<&'s Binding> {
    loop {
        let event =
            link.get_or_make(|| Some(BoundEvent { key, binding: bind()?, next: Lazy::new() }))?;
        if event.key == key {
            return event.binding.as_ref();
        }
        link = &event.next;
    }
}

/// Starts a handle afresh. An earlier one may have had its address, and never unloaded the plugin.
///
/// # Safety
/// No thread is printing with `tep`.
pub unsafe fn load(tep: *mut tep_handle) {
    LOADS.fetch_add(1, Ordering::Relaxed);
    // SAFETY: no thread is printing with `tep`.
    unsafe { forget(tep) };
}

/// # Safety
/// No thread is printing with `tep`.
pub unsafe fn unload(tep: *mut tep_handle) {
    // SAFETY: no thread is printing with `tep`.
    unsafe { forget(tep) };
    LOADS.fetch_sub(1, Ordering::Release);
}

/// # Safety
/// No thread is printing with `tep`.
unsafe fn forget(tep: *mut tep_handle) {
    for state in all().filter(|state| state.tep.load(Ordering::Acquire) == tep) {
        // SAFETY: only a thread that prints with `tep` holds references into its state.
        unsafe {
            state.events.iter().for_each(|events| events.clear());
            state.stacks.iter().for_each(|group| group.clear());
        }
        state.tep.store(null_mut(), Ordering::Release);
    }
}

/// Frees the list. `entry.c` calls this when the file is unmapped, and when the program exits, at
/// which time other threads may still be printing with a handle that has the plugin loaded.
#[unsafe(no_mangle)]
extern "C" fn shell_release() {
    if LOADS.load(Ordering::Acquire) == 0 {
        // SAFETY: no handle has the plugin loaded, so no handler is running.
        unsafe { FIRST.next.clear() };
    }
}
