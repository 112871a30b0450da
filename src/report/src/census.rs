//! One pass over a trace that counts what is in it.

use std::collections::BTreeMap;

use tep_file::{Error, EventType, Record, Trace, internals};

/// How many events of each kind and on each CPU a trace has, and when.
#[derive(Debug)]
pub struct Census<'t> {
    pub(crate) trace: &'t Trace,
    /// By the index of the event type.
    pub(crate) kinds: Vec<Option<(&'t EventType, u64)>>,
    /// By buffer and CPU.
    pub(crate) places: BTreeMap<(usize, Option<u32>), Tally>,
    /// The first and the last time.
    pub(crate) span: Option<(u64, u64)>,
    /// Where and why the file is cut or damaged.
    pub(crate) fault: Option<Error>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub events: u64,
    pub lost: u64,
    pub gaps: u64,
    /// The gaps whose size the kernel could not give.
    pub unsized_gaps: u64,
}

impl<'t> Census<'t> {
    /// `progress` is told how many bytes have been read, and how many there are.
    pub fn of(trace: &'t Trace, progress: &dyn Fn((u64, u64))) -> Self {
        let kinds = vec![None; trace.event_types().len() + 1];
        let mut census = Self { trace, kinds, places: BTreeMap::new(), span: None, fault: None };
        let (mut records, mut batch) = (trace.records(), Vec::new());
        while records.next_batch(&mut batch).map_err(|e| census.fault = Some(e)) == Ok(true) {
            batch.iter().for_each(|record| census.add(record));
            progress(records.progress());
        }
        census
    }

    fn add(&mut self, record: &Record<'t>) {
        match record {
            Record::Event(event) => {
                let kind = &mut self.kinds[internals::type_index(event)];
                kind.get_or_insert((event.event_type(), 0)).1 += 1;
                self.places.entry((event.buffer(), event.cpu())).or_default().events += 1;
                let (first, last) = self.span.unwrap_or((u64::MAX, 0));
                self.span = Some((first.min(event.time()), last.max(event.time())));
            }
            Record::Lost(gap) => {
                let tally = self.places.entry((gap.buffer, gap.cpu)).or_default();
                tally.lost = tally.lost.saturating_add(gap.count.unwrap_or(0));
                tally.gaps += 1;
                tally.unsized_gaps += u64::from(gap.count.is_none());
            }
            _ => {}
        }
    }

    pub(crate) fn count(&self, kind: &EventType) -> u64 {
        self.kinds[kind.index()].map_or(0, |(_, count)| count)
    }
}

/// A time or a duration on the clock of `trace`, in seconds if that counts them.
pub(crate) fn time_text(time: u64, trace: &Trace) -> String {
    match trace.info().nanoseconds {
        true => format!("{}.{:09} s", time / 1_000_000_000, time % 1_000_000_000),
        false => format!("{time} ticks"),
    }
}
