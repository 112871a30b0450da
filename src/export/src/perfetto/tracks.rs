//! The tracks that slices lie on, and the threads and processes that own them.
//!
//! A thread's process may show only late, so its tracks are described when it is forgotten.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::wire::{Message, Origin};

const TRACK_DESCRIPTOR: u32 = 60;
const UUID: u32 = 1;
const NAME: u32 = 2;
const PROCESS: u32 = 3;
const PARENT: u32 = 5;

/// A thread's tracks. A marker is written inside a call, so the two cannot nest on one.
#[derive(Clone, Copy)]
pub(super) enum Row {
    Markers,
    Calls,
    Functions,
    Work,
}

const ROW_NAMES: [&[u8]; 4] = [b"", b"System calls", b"Functions", b"Work items"];

/// What a track that is not a thread's lies under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Parent {
    Group(&'static str),
    Process(i32),
}

/// A track's parent and name, and whether it is a counter's.
type Named<P = Parent> = (P, Vec<u8>, bool);

struct Thread {
    /// Just after the event that made it; 0 if it was there already.
    since: u64,
    /// An index into `processes`.
    process: usize,
    name: Vec<u8>,
    /// Whether one of its events is in the file.
    is_shown: bool,
    /// The uuid of each of its rows; 0 for one that is not used.
    rows: [u64; 4],
}

#[derive(Clone, Copy)]
struct Process {
    /// Unless it is certain, the earliest thread that the trace shows stands in.
    pid: i32,
    is_certain: bool,
}

pub(super) struct Tracks {
    origin: Origin,
    last_uuid: u64,
    threads: HashMap<i32, Thread>,
    processes: Vec<Process>,
    parents: HashMap<Parent, u64>,
    /// By their parent's uuid: the uuids of each one's lanes, each after the end of its last slice.
    named: HashMap<Named<u64>, BTreeSet<(u64, u64)>>,
}

impl Tracks {
    pub fn new(origin: Origin) -> Self {
        let (threads, processes, parents, named) = Default::default();
        Self {
            origin,
            last_uuid: u64::from(origin.machine) << 40,
            threads,
            processes,
            parents,
            named,
        }
    }

    #[inline]
    fn thread(&mut self, pid: i32) -> &mut Thread {
        self.threads.entry(pid).or_insert_with(|| {
            self.processes.push(Process { pid, is_certain: false });
            Thread {
                since: 0,
                process: self.processes.len() - 1,
                name: Vec::new(),
                is_shown: false,
                rows: [0; 4],
            }
        })
    }

    /// `is_shown` says whether the event that has the name is in the file.
    pub fn name_thread(&mut self, pid: i32, name: &[u8], is_shown: bool) {
        let thread = self.thread(pid);
        name.clone_into(&mut thread.name);
        thread.is_shown |= is_shown;
    }

    /// A marker may name a process as its namespace numbers it, so this gives way to what is certain.
    pub fn place_thread(&mut self, pid: i32, process: i32) {
        let index = self.thread(pid).process;
        if !self.processes[index].is_certain && process > 0 {
            self.processes[index] = Process { pid: process, is_certain: true };
        }
    }

    /// Starts a thread: of the process of `sibling`, or else of a new one.
    pub fn add_thread(&mut self, pid: i32, sibling: Option<i32>, time: u64, out: &mut Message) {
        if let Some(earlier) = self.threads.remove(&pid) {
            self.describe_thread(pid, &earlier, out);
        }
        self.parents.remove(&Parent::Process(pid));
        let shared = sibling.map(|sibling| self.thread(sibling).process);
        let process = shared.unwrap_or_else(|| {
            self.processes.push(Process { pid, is_certain: true });
            self.processes.len() - 1
        });
        self.threads.insert(
            pid,
            Thread {
                since: time.saturating_add(1),
                process,
                name: Vec::new(),
                is_shown: false,
                rows: [0; 4],
            },
        );
    }

    #[inline]
    pub fn of_thread(&mut self, pid: i32, row: Row) -> u64 {
        let next = self.last_uuid + 1;
        let uuid = &mut self.thread(pid).rows[row as usize];
        if *uuid != 0 {
            return *uuid;
        }
        // The other rows lie under that of the markers.
        (*uuid, self.last_uuid) = (next, next);
        self.of_thread(pid, Row::Markers);
        next
    }

    /// The track with this name that is free at `start`. It is then taken until `end`. Perfetto
    /// shows the tracks of one name as one.
    pub fn lane(&mut self, key: Named, (start, end): (u64, u64), out: &mut Message) -> u64 {
        const COUNTER: u32 = 8;
        let key = (self.parent(key.0, start, out), key.1, key.2);
        let free = self
            .named
            .get(&key)
            .and_then(|lanes| lanes.range(..=(start, u64::MAX)).next_back().copied());
        let uuid = free.map(|(_, uuid)| uuid).unwrap_or_else(|| {
            let uuid = self.new_uuid();
            self.describe(start, uuid, out, |track| {
                track.text(NAME, &key.1).number(PARENT, key.0);
                if key.2 { track.bytes(COUNTER, &[]) } else { track }
            });
            uuid
        });
        let lanes = self.named.entry(key).or_default();
        free.inspect(|lane| _ = lanes.remove(lane));
        lanes.insert((end, uuid));
        uuid
    }

    fn new_uuid(&mut self) -> u64 {
        self.last_uuid += 1;
        self.last_uuid
    }

    fn parent(&mut self, parent: Parent, time: u64, out: &mut Message) -> u64 {
        self.parents.get(&parent).copied().unwrap_or_else(|| {
            let uuid = self.new_uuid();
            self.describe(time, uuid, out, |track| match parent {
                Parent::Group(name) => track.text(NAME, name.as_bytes()),
                Parent::Process(pid) => {
                    track.message(PROCESS, |process| process.number(1, pid as u64))
                }
            });
            self.parents.insert(parent, uuid);
            uuid
        })
    }

    fn describe(
        &self,
        time: u64,
        uuid: u64,
        out: &mut Message,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) {
        self.origin.packet_at(time, out, |packet| {
            packet.message(TRACK_DESCRIPTOR, |track| fill(track.number(UUID, uuid)))
        });
    }

    fn describe_thread(&mut self, tid: i32, thread: &Thread, out: &mut Message) {
        const THREAD: u32 = 4;
        const PROCESS_TREE: u32 = 2;
        let (Process { pid, is_certain }, name) =
            (self.processes[thread.process], &thread.name[..]);
        let (tid, pid, own) = (tid as u64, pid as u64, thread.rows[Row::Markers as usize]);
        if !thread.is_shown && own == 0 {
            return;
        }
        // A process in this tree would need its parent, or Perfetto would take it for a new one.
        if is_certain || own != 0 {
            self.origin.packet_at(thread.since, out, |packet| {
                packet.message(PROCESS_TREE, |tree| {
                    tree.message(2, |it| it.number(1, tid).text(2, name).number(3, pid))
                })
            });
        }
        // A second uuid for a process would be taken for a new process with the same pid.
        if (is_certain || own != 0) && tid == pid {
            let uuid = self.parent(Parent::Process(pid as i32), thread.since, out);
            self.describe(thread.since, uuid, out, |track| {
                track.message(PROCESS, |it| it.number(1, pid).text(6, name))
            });
        }
        for (&uuid, row) in thread.rows.iter().zip(ROW_NAMES).filter(|(uuid, _)| **uuid != 0) {
            self.describe(thread.since, uuid, out, |track| match row {
                [] => track.message(THREAD, |it| it.number(1, pid).number(2, tid).text(5, name)),
                _ => track.text(NAME, row).number(PARENT, own),
            });
        }
    }

    /// Describes the threads that are left.
    pub fn finish(&mut self, out: &mut Message) {
        let in_order: BTreeMap<_, _> = self.threads.drain().filter(|(pid, _)| *pid > 0).collect();
        in_order.into_iter().for_each(|(pid, thread)| self.describe_thread(pid, &thread, out));
    }
}
