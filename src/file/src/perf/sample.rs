//! A perf sample: the members that its event asked for, in a fixed order.

use std::ops::Range;
use std::sync::Arc;

use tep_core::ByteOrder;

use super::{Attr, Location};

/// The bits of an attribute's `sample_type`.
pub(super) mod member {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDRESS: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALL_CHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const IDENTIFIER: u64 = 1 << 16;
}

/// Entries of a call chain from here up are not addresses, but say whose addresses follow.
const FIRST_CONTEXT: u64 = -4095i64 as u64;
const CONTEXT_KERNEL: u64 = -128i64 as u64;
/// A cookie follows, which stands for the user frames.
const CONTEXT_DEFERRED: u64 = -640i64 as u64;

/// What perf recorded about an event besides its payload. What it was not asked for is `None`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sample {
    /// The instruction pointer.
    pub ip: Option<u64>,
    /// Whether [`ip`](Self::ip) is in the kernel.
    pub in_kernel: bool,
    /// Whether it is in a virtual machine that this kernel hosts, and so in none of its mappings.
    pub in_guest: bool,
    /// The process, which the kernel calls the thread group.
    pub pid: Option<i32>,
    /// The thread.
    pub tid: Option<i32>,
    /// The address of the data that was accessed.
    pub address: Option<u64>,
    /// The id of the counter that took the sample.
    pub id: Option<u64>,
    /// How many occurrences the sample stands for.
    pub period: Option<u64>,
    /// The call chain, innermost frame first, without perf's context markers.
    pub call_chain: Vec<u64>,
    /// How many frames at the start of [`call_chain`](Self::call_chain) are the kernel's.
    pub kernel_frames: usize,
    /// Where [`ip`](Self::ip) lies, once a symbolizer has said.
    pub ip_location: Location,
    /// Where each frame of the call chain lies; empty until a symbolizer has said.
    pub locations: Vec<Location>,
    /// The task's name at the time.
    pub(crate) comm: Option<Arc<[u8]>>,
}

impl Sample {
    /// Where each frame lies, the innermost first. Without a call chain, that is the
    /// [instruction pointer](Self::ip_location) alone.
    pub fn frames(&self) -> &[Location] {
        if self.locations.is_empty() {
            std::slice::from_ref(&self.ip_location)
        } else {
            &self.locations
        }
    }
}

/// The time of a sample, without reading the rest.
pub(super) fn time(attr: &Attr, order: ByteOrder, body: &[u8]) -> Option<u64> {
    let before = attr.members & (member::IDENTIFIER | member::IP | member::TID);
    order.u64(body, 8 * before.count_ones() as usize).filter(|_| attr.members & member::TIME != 0)
}

/// A sample's body, read from front to back. Every read is `None` past its end.
struct Members<'a> {
    body: &'a [u8],
    offset: usize,
    order: ByteOrder,
    present: u64,
}

impl Members<'_> {
    fn take(&mut self, len: u64) -> Option<Range<usize>> {
        let start = self.offset;
        self.offset = start.checked_add(len.try_into().ok()?)?;
        (self.offset <= self.body.len()).then_some(start..self.offset)
    }

    fn number(&mut self, size: usize) -> Option<u64> {
        self.order.read(self.body, self.take(size as u64)?.start, size)
    }

    /// The next number, if `member` is present.
    fn optional(&mut self, member: u64, size: usize) -> Option<Option<u64>> {
        if self.present & member == 0 { Some(None) } else { self.number(size).map(Some) }
    }

    /// Reads `depth` entries of a call chain into `sample`, and gives the cookie that ends it.
    fn call_chain(&mut self, depth: u64, sample: &mut Sample) -> Option<Option<u64>> {
        let chain = self.take(depth.checked_mul(8)?)?;
        let mut entries = chain.step_by(8).filter_map(|offset| self.order.u64(self.body, offset));
        sample.call_chain.reserve_exact(depth as usize);
        let mut in_kernel = sample.in_kernel;
        while let Some(entry) = entries.next() {
            match entry {
                CONTEXT_DEFERRED => return Some(entries.next()),
                FIRST_CONTEXT.. => in_kernel = entry == CONTEXT_KERNEL,
                _ => {
                    sample.kernel_frames +=
                        usize::from(in_kernel && sample.kernel_frames == sample.call_chain.len());
                    sample.call_chain.push(entry);
                }
            }
        }
        Some(None)
    }

    /// Reads the payload of an off-CPU sample: the task that slept, for how long, and where. The
    /// sample's own members are those of the task that it replaced on the CPU.
    fn off_cpu(&mut self) -> Option<Sample> {
        let (pid, tid) = (Some(self.number(4)? as i32), Some(self.number(4)? as i32));
        let mut sample = Sample { pid, tid, period: Some(self.number(8)?), ..Sample::default() };
        let depth = self.number(8)?;
        self.call_chain(depth, &mut sample)?;
        (sample.ip, sample.in_kernel) =
            (sample.call_chain.first().copied(), sample.kernel_frames > 0);
        Some(sample)
    }

    /// Reads the id and value of each counter that has an id. `format` gives their layout.
    fn counters(&mut self, format: u64) -> Option<Vec<(u64, u64)>> {
        const TIMES: u64 = 0b11;
        const ID: u64 = 1 << 2;
        const GROUP: u64 = 1 << 3;
        const LOST: u64 = 1 << 4;
        let size_of = |bits: u64| 8 * u64::from((format & bits).count_ones());
        let is_group = format & GROUP != 0;
        let count = if is_group { self.number(8)? } else { 1 };
        self.take(if is_group { size_of(TIMES) } else { 0 })?;
        let mut counters = Vec::new();
        for _ in 0..count {
            let value = self.number(8)?;
            self.take(if is_group { 0 } else { size_of(TIMES) })?;
            if format & ID != 0 {
                counters.push((self.number(8)?, value));
            }
            self.take(size_of(LOST))?;
        }
        Some(counters)
    }
}

/// All that is read of a sample.
pub(super) struct Parts {
    pub sample: Sample,
    pub cpu: Option<u32>,
    /// The id and value of each counter that was read with it.
    pub counters: Vec<(u64, u64)>,
    /// Where in the body its payload lies.
    pub payload: Range<usize>,
    /// What its user frames are stored under, if they follow in a record of their own.
    pub cookie: Option<u64>,
}

/// Reads a sample's body; `None` if it is too short.
pub(super) fn read(attr: &Attr, order: ByteOrder, misc: u16, body: &[u8]) -> Option<Parts> {
    const MODE_KERNEL: u16 = 1;
    const MODES_OF_GUESTS: [u16; 2] = [4, 5];
    let mut members = Members { body, offset: 0, order, present: attr.members };
    let mut sample = Sample { in_kernel: misc & 7 == MODE_KERNEL, ..Sample::default() };
    sample.in_guest = MODES_OF_GUESTS.contains(&(misc & 7));
    let identifier = members.optional(member::IDENTIFIER, 8)?;
    sample.ip = members.optional(member::IP, 8)?;
    sample.pid = members.optional(member::TID, 4)?.map(|pid| pid as i32);
    sample.tid = members.optional(member::TID, 4)?.map(|tid| tid as i32);
    members.optional(member::TIME, 8)?;
    sample.address = members.optional(member::ADDRESS, 8)?;
    sample.id = members.optional(member::ID, 8)?.or(identifier);
    members.optional(member::STREAM_ID, 8)?;
    let cpu = members.optional(member::CPU, 4)?.map(|cpu| cpu as u32);
    members.optional(member::CPU, 4)?;
    sample.period = members.optional(member::PERIOD, 8)?.or(attr.period);
    let has_counters = attr.members & member::READ != 0;
    let counters = if has_counters { members.counters(attr.read_format)? } else { Vec::new() };
    let depth = members.optional(member::CALL_CHAIN, 8)?.unwrap_or(0);
    let cookie = members.call_chain(depth, &mut sample)?;
    let len = members.optional(member::RAW, 4)?.unwrap_or(0);
    let payload = members.take(len)?;
    if attr.is_off_cpu() && !payload.is_empty() {
        let mut raw = Members { body: &body[payload], offset: 0, order, present: 0 };
        let sample = Sample { id: sample.id, ..raw.off_cpu()? };
        return Some(Parts { sample, cpu, counters, payload: 0..0, cookie: None });
    }
    Some(Parts { sample, cpu, counters, payload, cookie })
}
