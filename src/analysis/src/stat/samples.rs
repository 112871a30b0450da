//! The hottest functions among perf's samples.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use tep_file::{Event, Location};

use crate::spans::Value;

/// What samples can be grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SampleKey {
    Function,
    Binary,
    Comm,
    Pid,
    Cpu,
}

impl SampleKey {
    /// Each one.
    pub const ALL: [Self; 5] = [Self::Function, Self::Binary, Self::Comm, Self::Pid, Self::Cpu];

    /// Its column's heading, and its key in JSON.
    pub fn name(self) -> &'static str {
        ["name", "binary", "comm", "pid", "cpu"][self as usize]
    }

    fn value(self, event: &Event, location: &Location) -> Value<'static> {
        let text = |text: &[u8]| Value::Text(text.to_vec().into());
        let value = match self {
            Self::Function => location.function().map(str::as_bytes).map(text),
            Self::Binary => location.binary().map(text),
            Self::Comm => event.comm().map(text),
            Self::Pid => event.pid().map(|pid| Value::Integer(pid.into())),
            Self::Cpu => event.cpu().map(|cpu| Value::Integer(cpu.into())),
        };
        value.unwrap_or(Value::Null)
    }
}

/// The samples of one group.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hot {
    /// How many samples were taken in it.
    pub count: u64,
    /// The sum of their periods.
    pub own: u64,
    /// The sum of the periods of those that have it anywhere in their call chains.
    pub total: u64,
    /// The number of the latest of those, so that recursion counts once.
    latest: u64,
}

/// The samples of one event.
#[derive(Debug, Default)]
pub struct Profile {
    /// How many there are.
    pub count: u64,
    /// The sum of their periods.
    pub period: u64,
    /// The groups, by their keys.
    pub groups: HashMap<Vec<Value<'static>>, Hot>,
    is_tracepoint: bool,
}

impl Profile {
    /// Its groups, the largest by `measure` first.
    pub fn sorted(
        &self,
        measure: impl Fn(&[Value<'static>], &Hot) -> u64,
    ) -> Vec<(&[Value<'static>], &Hot)> {
        let mut groups: Vec<_> = self.groups.iter().map(|(key, hot)| (&key[..], hot)).collect();
        groups.sort_by_cached_key(|(key, hot)| {
            (Reverse(measure(key, hot)), Reverse(hot.total), *key)
        });
        groups
    }

    /// Adds, without samples, the groups that only `other` has.
    pub fn add_groups_of(&mut self, other: &Self) {
        other.groups.keys().for_each(|key| _ = self.groups.entry(key.clone()).or_default());
    }

    /// The part of all periods that `period` is, in percent.
    pub fn percent(&self, period: u64) -> f64 {
        100.0 * period as f64 / self.period.max(1) as f64
    }
}

/// A profile for each event.
#[derive(Debug)]
pub struct Profiles {
    /// What the samples are grouped by.
    pub by: Vec<SampleKey>,
    by_event: BTreeMap<String, Profile>,
}

impl Profiles {
    /// With nothing in `by`, samples are grouped by function and binary.
    pub fn new(by: Vec<SampleKey>) -> Self {
        let by = if by.is_empty() { vec![SampleKey::Function, SampleKey::Binary] } else { by };
        Self { by, by_event: BTreeMap::new() }
    }

    /// Takes in an event whose sample has been [located](crate::symbols::Symbolizer). Only the
    /// functions that `is_wanted` get a group, but every sample counts in the whole.
    pub fn add(&mut self, event: &Event, is_wanted: impl Fn(&[u8]) -> bool) {
        let Some(sample) = event.sample() else { return };
        let profile = self.by_event.entry(event.event_type().to_string()).or_default();
        let period = sample.period.unwrap_or(1);
        profile.is_tracepoint = event.event_type().id().is_some();
        (profile.count, profile.period) =
            (profile.count + 1, profile.period.saturating_add(period));
        for (depth, location) in
            [&sample.ip_location].into_iter().chain(&sample.locations).enumerate()
        {
            if !is_wanted(location.function().unwrap_or_default().as_bytes()) {
                continue;
            }
            let key = self.by.iter().map(|it| it.value(event, location)).collect();
            let hot = profile.groups.entry(key).or_default();
            if depth == 0 {
                (hot.count, hot.own) = (hot.count + 1, hot.own.saturating_add(period));
            }
            if std::mem::replace(&mut hot.latest, profile.count) != profile.count {
                hot.total = hot.total.saturating_add(period);
            }
        }
    }

    /// Each event's name and profile. A tracepoint is always sampled in one place, so tracepoints are
    /// left out if there is a counter.
    pub fn into_events(mut self) -> BTreeMap<String, Profile> {
        if self.by_event.values().any(|profile| !profile.is_tracepoint) {
            self.by_event.retain(|_, profile| !profile.is_tracepoint);
        }
        self.by_event
    }
}
