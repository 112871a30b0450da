//! Counts what is in a trace.

use std::collections::BTreeMap;

use tep_file::{Error, EventType, Record, Schema, TypeMap};

use crate::Analysis;

/// How many events of each kind and on each CPU a trace has, and when.
#[derive(Debug)]
pub struct Census<'t> {
    counts: TypeMap<(&'t EventType, u64)>,
    /// By buffer and CPU.
    cpus: BTreeMap<(usize, Option<u32>), Tally>,
    span: Option<(u64, u64)>,
    fault: Option<Error>,
}

/// What was recorded and what was lost, on one CPU or on all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The events that were recorded.
    pub events: u64,
    /// The events that were lost in gaps of known size.
    pub lost: u64,
    /// All gaps.
    pub gaps: u64,
    /// The gaps whose size the kernel could not give.
    pub unsized_gaps: u64,
}

impl<'t> Census<'t> {
    /// A census that has seen nothing yet.
    pub fn new(schema: &'t Schema) -> Self {
        let counts = TypeMap::new(schema, |kind| (kind, 0));
        Self { counts, cpus: BTreeMap::new(), span: None, fault: None }
    }

    /// The number of events of one kind.
    pub fn count(&self, kind: &EventType) -> u64 {
        self.counts[kind].1
    }

    /// Each kind of event that occurs, with its number.
    pub fn counts(&self) -> impl Iterator<Item = (&'t EventType, u64)> {
        self.counts.values().copied().filter(|(_, count)| *count > 0)
    }

    /// Each CPU that has records in a buffer, in order. perf may not say which CPU it was.
    pub fn cpus(&self, buffer: usize) -> impl Iterator<Item = (Option<u32>, Tally)> {
        let own = self.cpus.range((buffer, None)..=(buffer, Some(u32::MAX)));
        own.map(|((_, cpu), tally)| (*cpu, *tally))
    }

    /// The sum over all CPUs of all buffers.
    pub fn total(&self) -> Tally {
        self.cpus.values().fold(Tally::default(), |sum, tally| Tally {
            events: sum.events + tally.events,
            lost: sum.lost.saturating_add(tally.lost),
            gaps: sum.gaps + tally.gaps,
            unsized_gaps: sum.unsized_gaps + tally.unsized_gaps,
        })
    }

    /// The earliest and the latest time of an event.
    pub fn span(&self) -> Option<(u64, u64)> {
        self.span
    }

    /// Where and why the trace is cut or damaged.
    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }
}

impl<'t> Analysis<'t> for Census<'t> {
    type Output = ();

    fn feed(&mut self, record: &Record<'t>) {
        match record {
            Record::Event(event) => {
                self.counts[event.event_type()].1 += 1;
                self.cpus.entry((event.buffer(), event.cpu())).or_default().events += 1;
                let (first, last) = self.span.unwrap_or((u64::MAX, 0));
                self.span = Some((first.min(event.time()), last.max(event.time())));
            }
            Record::Lost(gap) => {
                let tally = self.cpus.entry((gap.buffer, gap.cpu)).or_default();
                tally.lost = tally.lost.saturating_add(gap.count.unwrap_or(0));
                tally.gaps += 1;
                tally.unsized_gaps += u64::from(gap.count.is_none());
            }
            _ => {}
        }
    }

    fn finish(&mut self, fault: Option<Error>) {
        self.fault = fault;
    }
}
