//! The spans of one kind, in groups.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Distribution;
use crate::spans::{Attribute, Detail, Kind, Span, Spans, Status, Value};

/// The spans that are in no statistic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    /// Those whose start or end is not in the trace.
    pub unfinished: u64,
    /// Those that a gap may have cut.
    pub cut: u64,
}

impl LeftOut {
    /// Counts a span unless it is complete. Returns whether it is.
    #[inline]
    pub fn admits(&mut self, span: &Span) -> bool {
        match span.status {
            Status::Complete => return true,
            Status::Unfinished => self.unfinished += 1,
            Status::Cut => self.cut += 1,
        }
        false
    }

    /// How many there are, in words; `None` if there is none.
    pub fn text(self) -> Option<String> {
        let parts = [(self.unfinished, "unfinished"), (self.cut, "that a gap may have cut")];
        let parts = parts.iter().filter(|it| it.0 > 0).map(|(count, why)| format!("{count} {why}"));
        let parts = parts.collect::<Vec<_>>().join(" and ");
        (!parts.is_empty()).then(|| format!("left out: {parts}"))
    }
}

/// The spans that agree in the attributes that they are grouped by.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The value of each of those attributes.
    pub key: Vec<Value<'static>>,
    /// Those of the complete spans.
    pub durations: Distribution,
    /// The others.
    pub left_out: LeftOut,
    own_time: u64,
    off_cpu: u64,
    errors: u64,
}

/// A figure of a [`Group`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Measure {
    Count,
    Errors,
    Total,
    OwnTime,
    OffCpu,
    Percentile(u8),
    Max,
}

impl Measure {
    /// Those of a kind, in the order of their columns.
    pub fn of(kind: Kind) -> Vec<Self> {
        let own: &[_] = match kind {
            Kind::Syscalls | Kind::Block => &[Self::Errors, Self::Total],
            Kind::Functions => &[Self::Total, Self::OwnTime, Self::OffCpu],
            Kind::Markers => &[Self::Total, Self::OwnTime],
            _ => &[Self::Total],
        };
        [&[Self::Count], own, &[50, 90, 99].map(Self::Percentile), &[Self::Max]].concat()
    }

    /// What people look for first in a kind.
    pub fn first_of(kind: Kind) -> Self {
        match kind {
            Kind::Wakeups => Self::Max,
            Kind::Functions => Self::OwnTime,
            _ => Self::Total,
        }
    }

    /// Its column's heading, and its key in JSON.
    pub fn name(self) -> String {
        match self {
            Self::Count => "count".into(),
            Self::Errors => "errors".into(),
            Self::Total => "total".into(),
            Self::OwnTime => "self".into(),
            Self::OffCpu => "asleep".into(),
            Self::Percentile(percent) => format!("p{percent}"),
            Self::Max => "max".into(),
        }
    }

    /// Whether it is a time, and not a count.
    pub fn is_time(self) -> bool {
        !matches!(self, Self::Count | Self::Errors)
    }

    /// Its value for a group.
    pub fn value(self, group: &Group) -> u64 {
        match self {
            Self::Count => group.durations.count(),
            Self::Errors => group.errors,
            Self::Total => group.durations.total(),
            Self::OwnTime => group.own_time,
            Self::OffCpu => group.off_cpu,
            Self::Percentile(percent) => group.durations.percentile(percent.into()),
            Self::Max => group.durations.max(),
        }
    }
}

/// The statistics of one kind, over one trace or several.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The kind.
    pub kind: Kind,
    /// What its spans are grouped by.
    pub by: Vec<Attribute>,
    /// The durations of all its complete spans.
    pub durations: Distribution,
    /// The other spans.
    pub left_out: LeftOut,
    /// Whether any trace has the events that the kind needs.
    pub has_events: bool,
    /// Whether a trace has them in several buffers, of which only one counts.
    pub has_repeats: bool,
    groups: Vec<Group>,
    by_key: HashMap<Vec<Value<'static>>, usize>,
    /// If the name is the whole key: the group of each name that the current trace has given.
    by_name: Option<Vec<Option<usize>>>,
}

impl Summary {
    /// With no attributes in `by`, spans are grouped by their names.
    pub fn new(kind: Kind, mut by: Vec<Attribute>) -> Self {
        if by.is_empty() {
            by.push(Attribute::NAME);
        }
        let by_name = by.iter().all(|it| it.name() == Attribute::NAME.name()).then(Vec::new);
        let (durations, left_out, has_events, has_repeats, groups, by_key) = Default::default();
        Self { kind, by, durations, left_out, has_events, has_repeats, groups, by_key, by_name }
    }

    /// Takes in a span of its kind, which `spans` gave. Returns the span's group.
    #[inline]
    pub fn add(&mut self, span: &Span, spans: &Spans) -> &Group {
        let known = self.by_name.as_ref().and_then(|groups| *groups.get(span.name.index())?);
        let index = known.unwrap_or_else(|| self.find_group(span, spans));
        let group = &mut self.groups[index];
        if self.left_out.admits(span) & group.left_out.admits(span) {
            self.durations.add(span.duration());
            group.durations.add(span.duration());
            group.own_time = group.own_time.saturating_add(span.own_time());
            group.off_cpu = group.off_cpu.saturating_add(span.off_cpu);
            group.errors += u64::from(matches!(
                span.detail,
                Detail::Syscall { result: Some(-4095..0), .. }
                    | Detail::Block { error: Some(..0), .. }
            ));
        }
        group
    }

    fn find_group(&mut self, span: &Span, spans: &Spans) -> usize {
        let key = self.by.iter().map(|it| it.value(span, spans).into_owned()).collect();
        let index = *self.by_key.entry(key).or_insert_with_key(|key| {
            self.groups.push(Group { key: key.clone(), ..Group::default() });
            self.groups.len() - 1
        });
        if let Some(groups) = &mut self.by_name {
            groups.resize(groups.len().max(span.name.index() + 1), None);
            groups[span.name.index()] = Some(index);
        }
        index
    }

    /// Call this after the last span that `spans` gives. Those of another trace may follow.
    pub fn end_trace(&mut self, spans: &Spans) {
        self.has_events |= spans.has_events_for(self.kind);
        self.has_repeats |= spans.has_repeats_of(self.kind);
        self.by_name.iter_mut().for_each(Vec::clear);
    }

    /// The group with this key, if it has a complete span.
    pub fn group(&self, key: &[Value<'static>]) -> Option<&Group> {
        Some(&self.groups[*self.by_key.get(key)?]).filter(|group| group.durations.count() > 0)
    }

    /// The groups that have a complete span: the largest by `measure` first, or else by their keys.
    pub fn sorted(&self, measure: Option<Measure>) -> Vec<&Group> {
        let mut groups: Vec<_> = self.groups.iter().filter(|it| it.durations.count() > 0).collect();
        groups.sort_by_cached_key(|group| (Reverse(measure.map(|it| it.value(group))), &group.key));
        groups
    }

    /// Each group of this or of `before`, as it was there and as it is here. The largest change in
    /// `measure` comes first.
    pub fn against<'a>(
        &'a self,
        before: &'a Self,
        measure: Option<Measure>,
    ) -> Vec<[Option<&'a Group>; 2]> {
        let here = self.sorted(None).into_iter().map(|it| [before.group(&it.key), Some(it)]);
        let gone = before.sorted(None).into_iter().filter(|it| self.group(&it.key).is_none());
        let mut pairs: Vec<_> = here.chain(gone.map(|it| [Some(it), None])).collect();
        pairs.sort_by_cached_key(|pair| {
            let [old, new] = pair.map(|it| it.zip(measure).map_or(0, |(it, by)| by.value(it)));
            (Reverse(old.abs_diff(new)), pair[0].or(pair[1]).map(|it| &it.key))
        });
        pairs
    }
}
