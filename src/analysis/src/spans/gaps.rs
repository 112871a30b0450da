//! When each kind of span lacks records.
//!
//! A gap counts only for the kinds that its buffer feeds. Which those are shows as its events occur,
//! so a gap may take effect after its start.

use foldhash::HashMap;
use tep_file::{Lost, LostKind};

use super::{Kind, Kinds, Span};

#[derive(Clone, Copy)]
struct Buffer {
    feeds: Kinds,
    /// The latest end of its gaps on any CPU, and of those whose CPU is not known.
    gap_end: u64,
    unplaced_gap_end: u64,
}

#[derive(Clone, Copy, Default)]
struct OfKind {
    /// The end of its latest gap; 0 if it has had none.
    end: u64,
    /// When a gap last started or ended.
    edge: Option<u64>,
    is_in_gap: bool,
}

pub(super) struct Gaps {
    /// The time of the trace's first event.
    pub first_time: u64,
    buffers: Vec<Buffer>,
    kinds: [OfKind; Kind::COUNT],
    /// The end of the latest gap of each buffer and CPU.
    cpus: HashMap<(usize, u32), u64>,
    /// The earliest time at which a kind comes out of a gap.
    next_end: u64,
}

/// Whether all records of such a span are on one CPU, so that the gaps of others do not matter.
pub(super) fn stays_on_cpu(kind: Kind) -> bool {
    matches!(kind, Kind::Cpu | Kind::Irqs)
}

impl Gaps {
    pub fn new(buffers: usize) -> Self {
        let buffer = Buffer { feeds: Kinds::NONE, gap_end: 0, unplaced_gap_end: 0 };
        let (kinds, cpus) = Default::default();
        Self { first_time: 0, buffers: vec![buffer; buffers], kinds, cpus, next_end: u64::MAX }
    }

    /// Takes in a gap, and gives the kinds that its buffer feeds.
    pub fn add(&mut self, gap: &Lost) -> Kinds {
        // Nothing shows that a CPU whose buffer was full recorded again.
        let end = if gap.kind == LostKind::Dropped { u64::MAX } else { gap.time };
        let buffer = &mut self.buffers[gap.buffer];
        buffer.gap_end = buffer.gap_end.max(end);
        match gap.cpu {
            Some(cpu) => _ = self.cpus.insert((gap.buffer, cpu), end),
            None => buffer.unplaced_gap_end = buffer.unplaced_gap_end.max(end),
        }
        let fed = buffer.feeds;
        for kind in fed.iter().filter(|kind| gap.cpu.is_none() || !stays_on_cpu(*kind)) {
            self.begin(kind, gap.since, end);
        }
        fed
    }

    /// Notes that a buffer feeds a kind. Returns whether that puts the kind in a gap.
    #[inline]
    pub fn feed(&mut self, buffer: usize, kind: Kind, time: u64) -> bool {
        let buffer = &mut self.buffers[buffer];
        if buffer.feeds.has(kind) {
            return false;
        }
        buffer.feeds.add(kind);
        let end = if stays_on_cpu(kind) { buffer.unplaced_gap_end } else { buffer.gap_end };
        if time < end {
            self.begin(kind, time, end);
        }
        time < end
    }

    fn begin(&mut self, kind: Kind, start: u64, end: u64) {
        let own = &mut self.kinds[kind as usize];
        *own = OfKind { end: own.end.max(end), edge: own.edge.max(Some(start)), is_in_gap: true };
        self.next_end = self.next_end.min(own.end);
    }

    /// A kind whose gap has ended by `time`, with that end. Each is given once.
    #[inline]
    pub fn take_ended(&mut self, time: u64) -> Option<(Kind, u64)> {
        if time < self.next_end {
            return None;
        }
        let in_gaps = self.kinds.iter_mut().zip(Kind::each()).filter(|(own, _)| own.is_in_gap);
        match in_gaps.min_by_key(|(own, _)| own.end) {
            Some((own, kind)) if own.end <= time => {
                (own.is_in_gap, own.edge) = (false, Some(own.end));
                return Some((kind, own.end));
            }
            first => self.next_end = first.map_or(u64::MAX, |(own, _)| own.end),
        }
        None
    }

    /// Whether any of the time from `start` until now is in a gap of this kind.
    #[inline]
    pub fn touch(&self, kind: Kind, start: u64) -> bool {
        start < self.kinds[kind as usize].end
    }

    /// The time before which a span's records cannot be followed, and whether that is the edge of a
    /// gap or of the trace.
    pub fn latest_edge(&self, span: &Span) -> (u64, bool) {
        let cpu = span.cpu.filter(|_| stays_on_cpu(span.kind));
        let of_cpu = cpu.and_then(|cpu| self.cpus.get(&(span.buffer.into(), cpu))).copied();
        let edge = self.kinds[span.kind as usize].edge.max(of_cpu);
        (edge.unwrap_or(0).max(self.first_time), edge.is_some())
    }
}
