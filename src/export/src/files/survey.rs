//! A first pass over the trace. A gap is reported where it ends, but what other CPUs did while it
//! lasted is in doubt too, so the tracker has to know of it beforehand.

use std::collections::{BTreeMap, BTreeSet};

use tep_file::{Record, Trace, internals};

use super::decode::Decoder;

pub(super) struct Survey {
    /// The times between which events that matter may be missing, by start, the latest first.
    pub gaps: Vec<(u64, u64)>,
    /// Whether each type of event occurs, by its index.
    occurs: Vec<bool>,
}

impl Survey {
    pub fn of(trace: &Trace, decoder: &Decoder) -> Self {
        let buffers = &trace.info().buffers;
        let mut occurs = vec![false; trace.event_types().len() + 1];
        let mut matters = vec![false; buffers.len()];
        let mut gaps = Vec::new();
        let dropping = dropping_cpus(trace);
        let mut last_times: BTreeMap<_, _> = dropping.into_iter().map(|cpu| (cpu, 0)).collect();
        for record in trace.records() {
            match record {
                Ok(Record::Event(event)) => {
                    occurs[internals::type_index(&event)] = true;
                    matters[event.buffer()] |= decoder.is_relevant(&event);
                    if let Some(last) = last_times.get_mut(&(event.buffer(), event.cpu())) {
                        *last = event.time();
                    }
                }
                Ok(Record::Lost(lost)) => gaps.push((lost.buffer, lost.since, lost.time)),
                Ok(_) => {}
                // Nothing says at which times a damaged file lacks events.
                Err(_) => return Self { gaps: vec![(0, u64::MAX)], occurs },
            }
        }
        gaps.extend(last_times.into_iter().map(|((buffer, _), last)| (buffer, last, u64::MAX)));
        gaps.retain(|(buffer, ..)| matters[*buffer]);
        let mut gaps: Vec<_> = gaps.into_iter().map(|(_, since, until)| (since, until)).collect();
        gaps.sort_unstable_by(|a, b| b.cmp(a));
        Self { gaps, occurs }
    }

    /// The indexes of the types that occur.
    pub fn occurring(&self) -> impl Iterator<Item = usize> {
        (0..self.occurs.len()).filter(|index| self.occurs[*index])
    }

    pub fn has(&self, trace: &Trace, event: &str) -> bool {
        trace.event_type(event).is_ok_and(|kind| self.occurs[kind.index()])
    }
}

/// The buffers and CPUs that refused events because they were full. That leaves no gap among the
/// records; only the statistics tell.
fn dropping_cpus(trace: &Trace) -> BTreeSet<(usize, Option<u32>)> {
    let info = trace.info();
    let (mut buffer, mut cpu, mut dropping) = (Some(0), None, BTreeSet::new());
    for (key, value) in info.cpu_stats.lines().filter_map(|line| line.split_once(": ")) {
        match key {
            "Buffer" => buffer = info.buffers.iter().position(|buffer| buffer.name == value),
            "CPU" => cpu = value.trim().parse().ok(),
            "dropped events" if value.trim() != "0" => dropping.extend(buffer.map(|b| (b, cpu))),
            _ => {}
        }
    }
    dropping
}
