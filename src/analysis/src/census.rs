//! Counts what is in a trace.

use std::collections::BTreeMap;

use tep_file::{Error, EventType, LostKind, Record, Schema, TypeMap};

use crate::Analysis;

/// How many events of each kind and on each CPU a trace has, and when.
#[derive(Debug)]
pub struct Census<'t> {
    counts: TypeMap<(&'t EventType, u64)>,
    /// By buffer and CPU.
    cpus: BTreeMap<(usize, Option<u32>), Tally>,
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
    /// The gaps that lie between two events of their CPU.
    pub inner_gaps: u64,
    /// The earliest and the latest time of an event.
    pub span: Option<(u64, u64)>,
    /// Whether events before the first were overwritten.
    pub starts_late: bool,
    /// Whether events after the last were dropped.
    pub ends_early: bool,
}

fn join(span: Option<(u64, u64)>, (first, last): (u64, u64)) -> Option<(u64, u64)> {
    Some(span.map_or((first, last), |span| (span.0.min(first), span.1.max(last))))
}

impl<'t> Census<'t> {
    /// A census that has seen nothing yet.
    pub fn new(schema: &'t Schema) -> Self {
        let counts = TypeMap::new(schema, |kind| (kind, 0));
        Self { counts, cpus: BTreeMap::new(), fault: None }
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
            inner_gaps: sum.inner_gaps + tally.inner_gaps,
            span: tally.span.map_or(sum.span, |span| join(sum.span, span)),
            starts_late: sum.starts_late || tally.starts_late,
            ends_early: sum.ends_early || tally.ends_early,
        })
    }

    /// The earliest and the latest time of an event.
    pub fn span(&self) -> Option<(u64, u64)> {
        self.total().span
    }

    /// The part of the [span](Self::span) in which every CPU was recording; `None` if there is no
    /// such time. A CPU that was merely idle covers all of it. Gaps between events may lie inside.
    pub fn covered(&self) -> Option<(u64, u64)> {
        let (mut first, mut last) = self.span()?;
        for tally in self.cpus.values() {
            if tally.starts_late {
                first = first.max(tally.span?.0);
            }
            if tally.ends_early {
                last = last.min(tally.span?.1);
            }
        }
        (first <= last).then_some((first, last))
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
                let tally = self.cpus.entry((event.buffer(), event.cpu())).or_default();
                tally.events += 1;
                tally.span = join(tally.span, (event.time(), event.time()));
            }
            Record::Lost(gap) => {
                let tally = self.cpus.entry((gap.buffer, gap.cpu)).or_default();
                tally.lost = tally.lost.saturating_add(gap.count.unwrap_or(0));
                tally.gaps += 1;
                tally.unsized_gaps += u64::from(gap.count.is_none());
                match gap.kind {
                    LostKind::Overwritten => tally.starts_late = true,
                    LostKind::Dropped => tally.ends_early = true,
                    _ => tally.inner_gaps += 1,
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, fault: Option<Error>) {
        self.fault = fault;
    }
}
