//! The rules of a filter: what matching runs, beside what C sees.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;

use tep_core::filter::Rule;

use super::regex::LibcRegex;
use super::tree::Tree;
use crate::event::{format_of, tep_print_parse};
use crate::types::{tep_event, tep_event_filter, tep_filter_type};

/// The rule for one event.
pub(super) struct Entry {
    pub(super) id: c_int,
    pub(super) event: *mut tep_event,
    pub(super) rule: Arc<Rule<LibcRegex>>,
    tree: Tree,
}

impl Entry {
    /// `None` if memory ran out.
    ///
    /// # Safety
    /// `event` is in a handle that outlives the entry, and `rule` was parsed for it.
    pub(super) unsafe fn new(event: *mut tep_event, rule: Rule<LibcRegex>) -> Option<Self> {
        // SAFETY: the caller's promise.
        let private = unsafe { tep_print_parse::of(event)? };
        let tree = Tree::new(&rule, private)?;
        Some(Self { id: private.format.id, event, rule: Arc::new(rule), tree })
    }

    pub(super) fn text(&self) -> Vec<u8> {
        // SAFETY: the event outlives the entry.
        self.rule.to_text(unsafe { format_of(self.event) })
    }
}

/// What `tep_filter_alloc` allocates. C sees its first member.
#[repr(C)]
pub(super) struct Rules {
    pub(super) public: tep_event_filter,
    /// By id.
    entries: Vec<Entry>,
    shown: Vec<tep_filter_type>,
    /// The position in `entries` for each id that a record can carry, up to the highest with a rule.
    positions: Vec<u32>,
}

impl Rules {
    pub(super) fn new(public: tep_event_filter) -> Self {
        Self { public, entries: Vec::new(), shown: Vec::new(), positions: Vec::new() }
    }

    /// # Safety
    /// `filter` is NULL or a live filter, which nothing changes during `'a`.
    #[inline(always)]
    pub(super) unsafe fn get<'a>(filter: *const tep_event_filter) -> Option<&'a Self> {
        // SAFETY: the caller's promise; a live filter is the start of a `Rules`.
        unsafe { filter.cast::<Self>().as_ref() }
    }

    /// # Safety
    /// `filter` is NULL or a live filter, which nothing else uses during `'a`.
    pub(super) unsafe fn get_mut<'a>(filter: *mut tep_event_filter) -> Option<&'a mut Self> {
        // SAFETY: as for `get`.
        unsafe { filter.cast::<Self>().as_mut() }
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline(always)]
    pub(super) fn find(&self, id: c_int) -> Option<&Entry> {
        match u16::try_from(id) {
            Ok(id) => self.entries.get(*self.positions.get(usize::from(id))? as usize),
            Err(_) => self.search(id).ok().map(|position| &self.entries[position]),
        }
    }

    #[inline(never)]
    fn search(&self, id: c_int) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&id, |entry| entry.id)
    }

    /// Adds entries, in place of any for the same ids.
    pub(super) fn add(&mut self, mut entries: Vec<Entry>) {
        entries.append(&mut self.entries);
        self.replace(entries);
    }

    /// Of several entries for one id, the first stays.
    pub(super) fn replace(&mut self, mut entries: Vec<Entry>) {
        entries.sort_by_key(|entry| entry.id);
        entries.dedup_by_key(|entry| entry.id);
        self.entries = entries;
        self.publish();
    }

    /// Returns whether there was an entry.
    pub(super) fn remove(&mut self, id: c_int) -> bool {
        let Ok(position) = self.search(id) else { return false };
        self.entries.remove(position);
        self.publish();
        true
    }

    fn publish(&mut self) {
        self.shown.clear();
        self.positions.clear();
        for (position, entry) in (0..).zip(&self.entries) {
            let (event_id, event, filter) = (entry.id, entry.event, entry.tree.root);
            self.shown.push(tep_filter_type { event_id, event, filter });
            if let Ok(id) = u16::try_from(entry.id) {
                self.positions.resize(id.into(), u32::MAX);
                self.positions.push(position);
            }
        }
        self.public.filters = self.shown.len() as c_int;
        self.public.event_filters =
            if self.shown.is_empty() { null_mut() } else { self.shown.as_mut_ptr() };
    }
}
