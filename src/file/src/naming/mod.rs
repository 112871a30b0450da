//! Gives each event of ring-buffer pages the name that its task had at the time.
//!
//! Scheduling events show names, and a task keeps the latest that was shown. Before the first, the
//! name is still to be learnt: `task_rename` has the old one, and `sched_switch` that of the task that
//! leaves. So the event of a task that has not been named is held back, with all after it, until one
//! of those comes or the look-ahead ends. What is never shown falls to the name that the kernel saved.

mod role;
mod tasks;

use std::collections::VecDeque;

use self::role::Role;
use self::tasks::Tasks;
use crate::pages::Merge;
use crate::{Event, EventType, Record, Schema, Trace, TypeMap};

/// The look-ahead ends at either of these.
const MOST_HELD_RECORDS: usize = 1 << 15;
const MOST_HELD_BYTES: u64 = 4 << 20;
/// The kernel's `TASK_COMM_LEN`, which includes a NUL.
const COMM_SIZE: usize = 16;

/// A task's name, which an event carries in place so that threads share no reference count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comm {
    /// No record shows it, so it is the one that the kernel saved.
    Saved,
    /// No record shows it, and the saved one is known to be later.
    Unknown,
    /// The name, up to a NUL if it has one.
    Shown([u8; COMM_SIZE]),
}

impl Comm {
    #[inline]
    pub(super) fn shown(name: &[u8]) -> Self {
        Self::Shown(name.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; COMM_SIZE];
            padded[..name.len()].copy_from_slice(name);
            padded
        }))
    }
}

/// A name up to its NUL. Testing all bytes at once, in place of a call to `memchr`, saves about 1% of
/// the instructions of a JSON export.
#[inline]
pub(crate) fn comm_text(name: &[u8; COMM_SIZE]) -> &[u8] {
    const ONES: u128 = u128::MAX / 0xff;
    let bytes = u128::from_le_bytes(*name);
    // The lowest bit that is set here lies in the first byte that is 0.
    let zeros = bytes.wrapping_sub(ONES) & !bytes & (ONES << 7);
    &name[..zeros.trailing_zeros() as usize / 8]
}

pub(crate) struct Naming<'t> {
    schema: &'t Schema,
    /// Filled as types occur, since damage in a format counts only if a record needs that.
    roles: TypeMap<Option<Option<Box<Role<'t>>>>>,
    /// A buffer that was kept across a reboot has tasks of its own, with the same pids.
    boots: Vec<Tasks<'t>>,
    boot_of_buffer: Vec<usize>,
    held: VecDeque<Held<'t>>,
}

struct Held<'t> {
    record: Record<'t>,
    /// Its task, if that had not been named.
    unnamed: Option<i32>,
    /// What the merge had loaded when it gave the record.
    loaded_bytes: u64,
}

impl<'t> Naming<'t> {
    /// `None` if the schema has no scheduling events.
    pub fn new(trace: &'t Trace) -> Option<Box<Self>> {
        let (schema, buffers) = (&**trace.schema(), trace.info().buffers.len());
        let may_show = |kind: &EventType| matches!(kind.system(), "sched" | "task");
        let roles = TypeMap::new(schema, |kind| (!may_show(kind)).then_some(None));
        if roles.values().all(Option::is_some) {
            return None;
        }
        let is_apart = |buffer| buffers > 1 && schema.is_of_earlier_boot(buffer);
        let boot_of_buffer = (0..buffers).map(|it| if is_apart(it) { it + 1 } else { 0 }).collect();
        let boots = (0..=buffers).map(|_| Tasks::new(schema)).collect();
        Some(Box::new(Self { schema, roles, boots, boot_of_buffer, held: VecDeque::new() }))
    }

    /// Starts afresh, at the beginning of the trace or midway.
    pub fn forget(&mut self, is_midway: bool) {
        self.held.clear();
        self.boots.iter_mut().for_each(|tasks| tasks.forget(is_midway));
    }

    /// As [`Merge::next`]. It never waits for a name.
    #[inline]
    pub fn next(&mut self, merge: &mut Merge<'t>) -> Option<Record<'t>> {
        if self.held.is_empty() {
            let mut record = merge.next()?;
            match self.name(&mut record) {
                None => return Some(record),
                Some(pid) => self.hold(record, pid, merge),
            }
        }
        self.next_held(merge)
    }

    /// Whether events are held back, which only [`Self::next`] can give.
    #[inline]
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Holds back the event that the merge has just given, whose task has not been named.
    #[cold]
    pub fn hold(&mut self, record: Record<'t>, pid: i32, merge: &Merge<'t>) {
        self.held.push_back(Held {
            record,
            unnamed: Some(pid),
            loaded_bytes: merge.loaded_bytes(),
        });
    }

    /// As [`Merge::take_next_in_buffer`].
    pub fn take_next_in_buffer<T>(
        &mut self,
        merge: &mut Merge<'t>,
        buffer: usize,
        take: impl FnOnce(&Event<'t>) -> Option<T>,
    ) -> Option<T> {
        let next = self.held.iter().enumerate().find_map(|(index, held)| match &held.record {
            Record::Event(event) if event.buffer() == buffer => Some((index, event)),
            _ => None,
        });
        let Some((index, event)) = next else { return merge.take_next_in_buffer(buffer, take) };
        take(event).inspect(|_| _ = self.held.remove(index))
    }

    #[inline(never)]
    fn next_held(&mut self, merge: &mut Merge<'t>) -> Option<Record<'t>> {
        let Held { mut record, unnamed, loaded_bytes } = self.held.pop_front()?;
        if let (Some(pid), Record::Event(event)) = (unnamed, &mut record) {
            let boot = self.boot_of_buffer[event.buffer()];
            event.recorded.comm = self.look_ahead(boot, pid, loaded_bytes + MOST_HELD_BYTES, merge);
        }
        Some(record)
    }

    /// The first name of a task, for which the merge is read until it has loaded `most_bytes`.
    fn look_ahead(
        &mut self,
        boot: usize,
        pid: i32,
        most_bytes: u64,
        merge: &mut Merge<'t>,
    ) -> Comm {
        loop {
            if let Some(task) = self.boots[boot].get(pid) {
                return task.first;
            }
            let has_room = self.held.len() < MOST_HELD_RECORDS && merge.loaded_bytes() < most_bytes;
            let Some(mut record) = has_room.then(|| merge.next()).flatten() else { break };
            let unnamed = self.name(&mut record);
            self.held.push_back(Held { record, unnamed, loaded_bytes: merge.loaded_bytes() });
        }
        self.boots[boot].settle(pid)
    }

    /// Names an event and learns from it. Returns its task if that has not been named.
    #[inline]
    pub fn name(&mut self, record: &mut Record<'t>) -> Option<i32> {
        let Record::Event(event) = record else { return None };
        let name = self.name_in(event.kind, event.bytes(), event.buffer());
        name.map(|name| event.recorded.comm = name).err()
    }

    /// The same for a record that is not an event yet.
    #[inline]
    pub fn name_in(
        &mut self,
        kind: &'t EventType,
        record: &[u8],
        buffer: usize,
    ) -> Result<Comm, i32> {
        let role = self.roles[kind].get_or_insert_with(|| Role::of(kind).map(Box::new));
        let tasks = &mut self.boots[self.boot_of_buffer[buffer]];
        let own_name = role.as_ref().and_then(|role| tasks.learn(role, record));
        match (self.schema.catalog.pid_in(kind, record), own_name) {
            (None | Some(0), _) => Ok(Comm::Saved),
            (Some(pid), Some((named, name))) if named == pid => Ok(name),
            (Some(pid), _) => tasks.get(pid).map(|task| task.now).ok_or(pid),
        }
    }
}
