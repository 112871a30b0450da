//! The rules of a filter, by event id.

use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use tep_core::filter::Rule;
use tep_core::memory::{self, OutOfMemory};
use tep_core::sort;
use tep_ctypes::{tep_event_filter, tep_filter_type};

use super::tree::Tree;
use crate::ffi::memory::Loan;
use crate::ffi::regex::LibcRegex;
use crate::state::event::Event;
use crate::state::handle::Handle;

/// The rule for one event.
pub(super) struct Entry {
    pub(super) id: c_int,
    event: NonNull<Event>,
    pub(super) rule: Arc<Rule<LibcRegex>>,
    tree: Tree,
    /// Of several entries for one id, the lowest stays: the event that has the id's records, and
    /// then the one that was selected first.
    rank: (bool, usize),
}

impl Entry {
    /// The `position`th entry of a new set. `event` is in `handle`, which is the filter's own.
    pub(super) fn new(
        handle: &Handle,
        event: &Event,
        rule: Rule<LibcRegex>,
        position: usize,
    ) -> Result<Self, OutOfMemory> {
        memory::make(|| {
            let (tree, rank) =
                (Tree::new(&rule, event)?, (!handle.events.owns_its_id(event), position));
            Some(Self {
                id: event.format.id,
                event: event.into(),
                rule: Arc::new(rule),
                tree,
                rank,
            })
        })?
        .ok_or(OutOfMemory)
    }

    pub(super) fn event(&self) -> &Event {
        // SAFETY: the entry is in a filter, which keeps the event's handle live.
        unsafe { self.event.as_ref() }
    }

    pub(super) fn text(&self) -> Result<Vec<u8>, OutOfMemory> {
        // The text is shorter than the C tree, and is copied as it grows.
        let _loan = Loan::of(self.tree.size.saturating_mul(8))?;
        memory::make(|| self.rule.to_text(&self.event().format))
    }
}

#[derive(Default)]
pub(super) struct Rules {
    /// By id.
    entries: Vec<Entry>,
    /// The same, as C sees them.
    shown: Vec<tep_filter_type>,
    /// The position in `entries` for each id that a record can carry, up to the highest with a rule.
    positions: Vec<u32>,
}

impl Rules {
    #[inline]
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub(super) fn find(&self, id: c_int) -> Option<&Entry> {
        match u16::try_from(id) {
            Ok(id) => self.entries.get(*self.positions.get(usize::from(id))? as usize),
            Err(_) => self.search(id).map(|position| &self.entries[position]),
        }
    }

    #[inline(never)]
    fn search(&self, id: c_int) -> Option<usize> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok()
    }

    /// Adds entries, in place of any for the same ids. If memory runs out, none is added.
    pub(super) fn add(&mut self, mut new: Vec<Entry>) -> Result<(), OutOfMemory> {
        let small_ids = new.iter().filter_map(|entry| u16::try_from(entry.id).ok());
        let more_ids = small_ids
            .max()
            .map_or(0, |id| (usize::from(id) + 1).saturating_sub(self.positions.len()));
        memory::reserve(&mut self.entries, new.len())?;
        memory::reserve(&mut self.shown, new.len())?;
        memory::reserve(&mut self.positions, more_ids)?;

        self.entries.iter_mut().for_each(|old| old.rank = (true, usize::MAX));
        self.entries.append(&mut new);
        sort::by_key(&mut self.entries, |entry| (entry.id, entry.rank));
        self.entries.dedup_by_key(|entry| entry.id);
        Ok(())
    }

    /// Returns whether there was an entry.
    pub(super) fn remove(&mut self, id: c_int) -> bool {
        self.search(id).map(|position| self.entries.remove(position)).is_some()
    }

    /// Brings the index and the C struct up to date after any change. The room is there already.
    pub(super) fn publish(&mut self, public: &mut tep_event_filter) {
        self.shown.clear();
        self.positions.clear();
        for (position, entry) in (0..).zip(&self.entries) {
            let (event_id, event, filter) = (entry.id, entry.event().as_ptr(), entry.tree.root);
            self.shown.push(tep_filter_type { event_id, event, filter });
            if let Ok(id) = u16::try_from(entry.id) {
                self.positions.resize(id.into(), u32::MAX);
                self.positions.push(position);
            }
        }
        public.filters = self.shown.len() as c_int;
        public.event_filters =
            if self.shown.is_empty() { null_mut() } else { self.shown.as_mut_ptr() };
    }
}
