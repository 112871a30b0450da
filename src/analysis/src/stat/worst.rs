//! Keeps the longest spans.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Summary;
use crate::spans::{Explanation, Kind, Span, Spans, Status, Value};

/// The longest complete spans of one kind, over one trace or several.
#[derive(Debug)]
pub struct Worst {
    /// All spans, by their names.
    pub summary: Summary,
    most: usize,
    /// The longest comes first, and of equals the earliest.
    kept: BTreeMap<(Reverse<u64>, u64), Explanation>,
}

impl Worst {
    /// It keeps `most` spans.
    pub fn new(kind: Kind, most: usize) -> Self {
        Self { summary: Summary::new(kind, Vec::new()), most, kept: BTreeMap::new() }
    }

    /// Takes in a span that `spans` gave, of the trace with the number `trace`.
    #[inline]
    pub fn add(&mut self, span: &Span, spans: &Spans, trace: usize) {
        let count = self.summary.add(span, spans).durations.count();
        let rank = (Reverse(span.duration()), self.summary.durations.count());
        let has_place = self.kept.len() < self.most
            || self.kept.last_key_value().is_some_and(|(last, _)| rank < *last);
        if has_place && span.status == Status::Complete {
            self.kept.insert(rank, Explanation::of(span, spans, trace, count - 1));
            if self.kept.len() > self.most {
                self.kept.pop_last();
            }
        }
    }

    /// The spans with their medians, the longest first, for [`explain`](crate::spans::explain).
    pub fn take(&mut self) -> Vec<Explanation> {
        let with_median = |mut it: Explanation| {
            let group = self.summary.group(&[Value::Text(it.name.clone().into())]);
            it.median = group.map_or(0, |group| group.durations.percentile(50));
            it
        };
        std::mem::take(&mut self.kept).into_values().map(with_median).collect()
    }
}
