//! The sorted arrays of all events that C asks for.

use std::cmp::Ordering;
use std::ffi::c_int;
use std::ptr::null_mut;

use tep_core::memory::{self, OutOfMemory};
use tep_core::sort;
use tep_ctypes::tep_event;
use tep_ctypes::tep_event_sort_type::*;

use super::{Event, EventTable};
use crate::ffi::{Call, malloc_list};

/// The NULL-ended arrays that the handle has lent. Callers may still read an old one, so none is
/// freed; each has twice the room of the one before it.
#[derive(Default)]
pub(super) struct Lists {
    arrays: Vec<Vec<*mut tep_event>>,
    /// The number of events in the newest, and its order.
    content: Option<(usize, c_int)>,
}

// The sort would have dozens of copies of it, which are 50 KB of the library.
#[inline(never)]
fn compare(one: &Event, other: &Event, is_by_name: bool) -> Ordering {
    let [one, other] = [one, other].map(|Event { format, index, .. }| match is_by_name {
        true => (&format.name, &format.system, format.id, index),
        false => (&format.system, &format.name, format.id, index),
    });
    one.cmp(&other)
}

impl EventTable {
    fn sorted(&self, order: c_int) -> Result<Vec<&Event>, OutOfMemory> {
        let mut events = memory::collect(self.in_id_order()?)?;
        let is_by_name = order == TEP_EVENT_SORT_NAME as c_int;
        if is_by_name || order == TEP_EVENT_SORT_SYSTEM as c_int {
            sort::by(&mut events, |one, other| compare(one, other, is_by_name));
        }
        Ok(events)
    }

    /// An array that the handle owns, in the order of a `tep_event_sort_type`.
    pub(crate) fn lend_list(
        &self,
        call: &Call,
        order: c_int,
    ) -> Result<*mut *mut tep_event, OutOfMemory> {
        self.lists.with(call, |Lists { arrays, content }| {
            let wanted = Some((self.len(), order));
            if *content != wanted {
                let (events, room) = (self.sorted(order)?, arrays.last().map_or(0, Vec::capacity));
                if room <= events.len() {
                    memory::push(arrays, memory::with_capacity((events.len() + 1).max(2 * room))?)?;
                }
                if let Some(array) = arrays.last_mut() {
                    array.clear();
                    array.extend(events.into_iter().map(Event::as_ptr).chain([null_mut()]));
                }
                *content = wanted;
            }
            Ok(arrays.last_mut().map_or(null_mut(), Vec::as_mut_ptr))
        })
    }

    /// The same in an array that the caller releases with `free`; NULL if memory ran out.
    pub(crate) fn copy_list(&self, order: c_int) -> *mut *mut tep_event {
        self.sorted(order)
            .map_or(null_mut(), |events| malloc_list(events.iter().map(|event| event.as_ptr())))
    }
}
