//! The samples of perf's counters, with the call stacks that Perfetto makes its flame graph of.

use std::hash::Hash;

use foldhash::HashMap;
use tep_analysis::stacks::frame_name;
use tep_file::{Event, Location, Sample};

use super::bundles::HIGHEST_CPU;
use super::wire::{Message, Origin};

const INTERNED: u32 = 12;
const FLAGS: u32 = 13;
const STARTS_AFRESH: u64 = 1;
const NEEDS_TABLES: u64 = 2;
/// The tables start afresh beyond this many frames in all stacks, which bounds their memory.
const MOST_FRAMES: usize = 1 << 21;

/// The samples of one counter. Its packets refer to texts, frames and stacks by number.
pub(super) struct Counter {
    origin: Origin,
    /// `None` before the first sample.
    tables: Option<Tables>,
    /// What the counter has counted on each CPU.
    totals: HashMap<u32, u64>,
}

#[derive(Default)]
struct Tables {
    functions: HashMap<Vec<u8>, u64>,
    binaries: HashMap<Vec<u8>, u64>,
    frames: HashMap<(u64, u64), u64>,
    stacks: HashMap<Vec<u64>, u64>,
    size: usize,
}

/// The number of `key`. `describe` is told of one that is new.
fn intern<K: Hash + Eq>(
    table: &mut HashMap<K, u64>,
    key: K,
    describe: impl FnOnce(u64, &K),
) -> u64 {
    let next = table.len() as u64 + 1;
    *table.entry(key).or_insert_with_key(|key| {
        describe(next, key);
        next
    })
}

impl Tables {
    /// What is new goes to `new`.
    fn frame(&mut self, location: &Location, new: &mut Message) -> u64 {
        let (function, binary) = (frame_name(location), location.binary().unwrap_or_default());
        let function = intern(&mut self.functions, function, |id, name| {
            new.message(5, |it| it.number(1, id).text(2, name));
        });
        let binary = intern(&mut self.binaries, binary.into(), |id, path| {
            // Perfetto puts a `/` before each part of a path.
            new.message(17, |it| it.number(1, id).text(2, path.strip_prefix(b"/").unwrap_or(path)));
            new.message(16, |it| it.number(1, id).text(2, b""));
            new.message(19, |it| it.number(1, id).number(2, id).number(7, id));
        });
        intern(&mut self.frames, (function, binary), |id, _| {
            new.message(6, |it| it.number(1, id).number(2, function).number(3, binary));
        })
    }

    fn stack(&mut self, sample: &Sample, new: &mut Message) -> u64 {
        let frames =
            sample.frames().iter().rev().map(|location| self.frame(location, new)).collect();
        intern(&mut self.stacks, frames, |id, frames| {
            self.size += frames.len();
            new.message(7, |it| {
                frames.iter().fold(it.number(1, id), |it, frame| it.number(2, *frame))
            });
        })
    }
}

impl Counter {
    pub fn new(origin: Origin) -> Self {
        Self { origin, tables: None, totals: HashMap::default() }
    }

    pub fn add(&mut self, event: &Event, sample: &Sample, out: &mut Message) {
        const DEFAULTS: u32 = 59;
        const PERF_SAMPLE: u32 = 66;
        self.tables.take_if(|tables| tables.size > MOST_FRAMES);
        let tables = self.tables.get_or_insert_with(|| {
            let name = event.event_type().name().as_bytes();
            self.origin.packet_at(event.time(), out, |packet| {
                packet.number(FLAGS, STARTS_AFRESH).message(DEFAULTS, |defaults| {
                    defaults.message(12, |it| it.message(1, |counter| counter.text(10, name)))
                })
            });
            Tables::default()
        });
        let (cpu, mut new) = (event.cpu().unwrap_or(0).min(HIGHEST_CPU), Message::default());
        let (stack, total) = (tables.stack(sample, &mut new), self.totals.entry(cpu).or_default());
        *total = total.wrapping_add(sample.period.unwrap_or(1));
        let [pid, tid] = [sample.pid, sample.tid].map(|it| it.unwrap_or(0).max(0) as u64);
        self.origin.packet_at(event.time(), out, |packet| {
            packet.number(FLAGS, NEEDS_TABLES).bytes(INTERNED, &new.0).message(PERF_SAMPLE, |it| {
                it.number(1, cpu.into()).number(2, pid).number(3, tid).number(4, stack);
                it.number(5, if sample.in_kernel { 1 } else { 2 }).number(6, *total)
            })
        });
    }
}
