//! The events of a handle, by id, by name and in order.
//!
//! Ids and names may repeat. perf parses one format several times, and the kernel gives the id of a
//! removed probe to the next one. An id belongs to the newest format that differs from the one
//! before it, until a lookup by name finds another event with that id.

use std::hash::BuildHasher;
use std::ptr::{NonNull, from_ref};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use tep_core::ByteOrder;
use tep_core::format::{CommonFields, EventFormat};
use tep_core::memory::{self, AddressSeed, HashMap, Lazy, OutOfMemory};
use tep_core::sort;

use super::Event;
use super::arena::Arena;
use super::lists::Lists;
use crate::ffi::Locked;
use crate::state::handlers::Handler;

/// Ids below this are looked up in an array. Records carry 16 bits of id.
const DENSE_IDS: usize = 1 << 16;

/// Owns an event. A `Box` would claim to be the only pointer to it, and the C struct has another.
pub(super) struct OwnedEvent(NonNull<Event>);

impl OwnedEvent {
    pub(super) fn new(event: Event) -> Self {
        let owned = Self(NonNull::from(Box::leak(Box::new(event))));
        // SAFETY: the C struct is initialised, and nothing else knows it yet.
        unsafe { (*owned.get().as_ptr()).print_fmt.print_cache = owned.0.as_ptr().cast() };
        owned
    }

    #[inline]
    pub(super) fn get(&self) -> &Event {
        // SAFETY: `self.0` is from a `Box`, and is not changed until `self` is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for OwnedEvent {
    fn drop(&mut self) {
        // SAFETY: `self.0` is from a `Box`, and is freed only here.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

#[derive(Default)]
pub(crate) struct EventTable {
    /// In the order of parsing. It comes before the arena, which the events' destructors read.
    all: Vec<OwnedEvent>,
    pub(super) arena: Arena,
    by_small_id: Vec<AtomicPtr<Event>>,
    by_large_id: HashMap<i32, AtomicPtr<Event>>,
    /// For the hash of a name, the newest event that has it.
    by_name_hash: HashMap<u64, usize>,
    /// The id and index of each event, sorted.
    id_order: Lazy<Vec<(i32, u32)>>,
    pub(super) lists: Locked<Lists>,
    /// What the caller looked up last, or NULL. A lookup by name prefers it.
    last_found: AtomicPtr<Event>,
    /// The common fields of the event with the lowest id, and that id.
    pub(crate) common: CommonFields,
    lowest_id: i32,
}

fn is_same_format(a: &EventFormat, b: &EventFormat) -> bool {
    (&a.system, &a.name, &a.fields, &a.print_text) == (&b.system, &b.name, &b.fields, &b.print_text)
}

impl EventTable {
    /// Makes sure that [`Self::add`] needs no memory for an event with this id.
    pub(super) fn make_room(&mut self, id: i32) -> Result<(), OutOfMemory> {
        memory::reserve(&mut self.all, 1)?;
        memory::reserve_key(&mut self.by_name_hash)?;
        let Ok(id @ ..DENSE_IDS) = usize::try_from(id) else {
            return memory::reserve_key(&mut self.by_large_id);
        };
        if let Some(missing @ 1..) = (id + 1).checked_sub(self.by_small_id.len()) {
            memory::reserve(&mut self.by_small_id, missing)?;
            self.by_small_id.resize_with(id + 1, AtomicPtr::default);
        }
        Ok(())
    }

    /// The newest event whose name has the same hash as `name`.
    pub(super) fn newest_namesake(&self, name: &[u8]) -> Option<usize> {
        self.by_name_hash.get(&AddressSeed.hash_one(name)).copied()
    }

    pub(super) fn add(&mut self, owned: OwnedEvent) {
        let (event, format) = (owned.0.as_ptr(), &owned.get().format);
        if self.all.is_empty() || format.id < self.lowest_id {
            (self.common, self.lowest_id) = (CommonFields::of(format), format.id);
        }
        // An identical twin leaves the id with the first, which has any handler that was waiting.
        if self.by_id(format.id).is_none_or(|owner| !is_same_format(&owner.format, format)) {
            match self.by_small_id.get_mut(format.id as usize) {
                Some(owner) => *owner = event.into(),
                None => _ = self.by_large_id.insert(format.id, event.into()),
            }
        }
        self.by_name_hash.insert(AddressSeed.hash_one(format.name.as_bytes()), self.all.len());
        self.id_order = Lazy::default();
        self.all.push(owned);
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Every event, in the order of parsing.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Event> {
        self.all.iter().map(OwnedEvent::get)
    }

    pub(crate) fn set_handler(&mut self, index: usize, Handler { function, context }: Handler) {
        let event = self.all[index].get().as_ptr();
        // SAFETY: the C struct is in the arena, and no other thread uses the table.
        unsafe { ((*event).handler, (*event).context) = (function, context) };
    }

    #[inline]
    fn owner_of(&self, id: i32) -> Option<&AtomicPtr<Event>> {
        self.by_small_id.get(id as usize).or_else(|| self.owner_of_large(id))
    }

    #[cold]
    fn owner_of_large(&self, id: i32) -> Option<&AtomicPtr<Event>> {
        self.by_large_id.get(&id)
    }

    #[inline]
    pub(crate) fn by_id(&self, id: i32) -> Option<&Event> {
        // SAFETY: an owner is NULL or an event of this table.
        unsafe { self.owner_of(id)?.load(Relaxed).as_ref() }
    }

    #[inline]
    pub(crate) fn by_record(&self, record: &[u8], order: ByteOrder) -> Option<&Event> {
        self.by_id(self.common.read_event_id(record, order)?)
    }

    /// Whether records with the event's id are taken to be its own.
    pub(crate) fn owns_its_id(&self, event: &Event) -> bool {
        self.by_id(event.format.id).is_some_and(|owner| std::ptr::eq(owner, event))
    }

    /// The events called `name`, newest first.
    pub(crate) fn named(&self, name: &[u8]) -> impl Iterator<Item = &Event> {
        let at = |index: Option<usize>| index.map(|index| self.all[index].get());
        std::iter::successors(at(self.newest_namesake(name)), move |event| {
            at(event.earlier_namesake)
        })
        .filter(move |event| event.format.name.as_bytes() == name)
    }

    /// Of several events, the one that was looked up last, or else the one with the lowest id.
    pub(crate) fn by_name(&self, system: Option<&[u8]>, name: &[u8]) -> Option<&Event> {
        let last_found = self.last_found.load(Relaxed);
        let is_last_found =
            |event: &Event| std::ptr::eq(event, last_found) && self.owns_its_id(event);
        self.named(name)
            .filter(|event| system.is_none_or(|system| event.format.system.as_bytes() == system))
            .min_by_key(|event| (!is_last_found(event), event.format.id, !self.owns_its_id(event)))
    }

    /// A lookup by id that the caller asked for.
    #[inline]
    pub(crate) fn look_up_id(&self, id: i32) -> Option<&Event> {
        self.by_id(id).inspect(|&event| self.last_found.store(from_ref(event).cast_mut(), Relaxed))
    }

    /// A lookup by name that the caller asked for. A probe that is made again gets an id back, and
    /// libtracefs then asks for its old event by name; so that event gets the id's records.
    pub(crate) fn look_up_name(&self, system: Option<&[u8]>, name: &[u8]) -> Option<&Event> {
        let event = self.by_name(system, name)?;
        self.owner_of(event.format.id)?.store(from_ref(event).cast_mut(), Relaxed);
        self.look_up_id(event.format.id)
    }

    /// Every event, by id.
    pub(crate) fn in_id_order(&self) -> Result<impl ExactSizeIterator<Item = &Event>, OutOfMemory> {
        Ok(self.id_order()?.iter().map(|&(_, index)| self.all[index as usize].get()))
    }

    /// The event at `position` in the order of ids.
    pub(crate) fn nth_by_id(&self, position: usize) -> Option<&Event> {
        Some(self.all[self.id_order().ok()?.get(position)?.1 as usize].get())
    }

    fn id_order(&self) -> Result<&Vec<(i32, u32)>, OutOfMemory> {
        self.id_order.get_or_build(|| {
            let mut order =
                memory::collect(self.iter().map(|event| (event.format.id, event.index as u32)))?;
            sort::by(&mut order, Ord::cmp);
            Ok(order)
        })
    }
}
