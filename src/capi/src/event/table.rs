//! The events of a handle, by id, by name and in order.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock};

use tep_core::ByteOrder;
use tep_core::format::CommonFields;
use tep_core::memory::HashMap;

use super::arena::Arena;
use super::{Event, format_of};
use crate::types::tep_event;

/// Ids below this are looked up in an array. Records carry 16 bits of id.
const DENSE_IDS: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct EventTable {
    /// In the order of parsing. It comes before the arena, which its events' destructors read.
    all: Vec<Event>,
    pub(super) arena: Arena,
    /// Where an id was parsed twice, the first event has it.
    by_small_id: Vec<*mut tep_event>,
    by_large_id: HashMap<i32, *mut tep_event>,
    /// The keys borrow from the events, which outlive them.
    by_name: HashMap<&'static [u8], Vec<*mut tep_event>>,
    in_id_order: OnceLock<Vec<*mut tep_event>>,
    /// The NULL-ended arrays that `tep_list_events` has handed out, which callers may still hold.
    pub(super) lists: Mutex<Vec<Vec<*mut tep_event>>>,
    /// What the caller looked up last. A lookup by name alone prefers it.
    pub(super) last_found: AtomicPtr<tep_event>,
    /// The common fields of the event with the lowest id, and that id.
    pub(crate) common: CommonFields,
    lowest_id: i32,
}

impl EventTable {
    pub(super) fn add(&mut self, event: Event) {
        let pointer = event.pointer();
        // SAFETY: the event lives as long as this table.
        let format = unsafe { format_of(pointer) };
        if self.all.is_empty() || format.id < self.lowest_id {
            (self.common, self.lowest_id) = (CommonFields::of(format), format.id);
        }
        match usize::try_from(format.id) {
            Ok(id @ ..DENSE_IDS) => {
                if self.by_small_id.len() <= id {
                    self.by_small_id.resize(id + 1, null_mut());
                }
                if self.by_small_id[id].is_null() {
                    self.by_small_id[id] = pointer;
                }
            }
            _ => _ = self.by_large_id.entry(format.id).or_insert(pointer),
        }
        self.by_name.entry(format.name.as_bytes()).or_default().push(pointer);
        self.in_id_order.take();
        self.all.push(event);
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    #[inline(always)]
    pub(crate) fn by_id(&self, id: i32) -> Option<*mut tep_event> {
        match self.by_small_id.get(id as usize) {
            Some(&event) => (!event.is_null()).then_some(event),
            None => self.by_large_id(id),
        }
    }

    /// The same for an id that a record carries; NULL if there is none.
    #[inline(always)]
    pub(crate) fn by_small_id(&self, id: u16) -> *mut tep_event {
        self.by_small_id.get(usize::from(id)).copied().unwrap_or(null_mut())
    }

    #[cold]
    fn by_large_id(&self, id: i32) -> Option<*mut tep_event> {
        self.by_large_id.get(&id).copied()
    }

    #[inline(always)]
    pub(crate) fn by_record(&self, record: &[u8], order: ByteOrder) -> Option<*mut tep_event> {
        self.by_id(self.common.read_event_id(record, order)?)
    }

    /// Without a system: the event that was looked up last if it has that name, else the lowest id.
    pub(crate) fn by_name(&self, system: Option<&[u8]>, name: &[u8]) -> Option<*mut tep_event> {
        let last_found = self.last_found.load(Ordering::Relaxed);
        // SAFETY: the events live as long as this table.
        let format = |event| unsafe { format_of(event) };
        self.by_name
            .get(name)?
            .iter()
            .copied()
            .filter(|&event| system.is_none_or(|system| format(event).system.as_bytes() == system))
            .min_by_key(|&event| (event != last_found, format(event).id))
    }

    /// Every event, by id.
    pub(crate) fn in_id_order(&self) -> &[*mut tep_event] {
        self.in_id_order.get_or_init(|| {
            let mut events: Vec<_> = self.all.iter().map(Event::pointer).collect();
            // SAFETY: the events live as long as this table.
            events.sort_by_cached_key(|&event| unsafe { format_of(event) }.id);
            events
        })
    }
}
