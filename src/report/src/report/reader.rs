//! The chosen records of one file, with their descriptors, symbols and calls.

use tep_analysis::Analysis;
use tep_analysis::descriptors::{Descriptors, Tracker};
use tep_analysis::symbols::Symbolizer;
use tep_file::{Event, Predicate, Record, Records, Result};

use super::context::Context;
use super::syscalls::Calls;
use super::unprinted::Unprinted;
use crate::terminal::put_on_one_line;

/// It reads every record up to `--until`, chosen or not: task names, descriptors, and whether a call
/// of the function graph shares its line with its return all depend on the others.
pub(super) struct Reader<'s, 't> {
    pub records: Records<'t>,
    context: &'s Context<'t>,
    unprinted: Unprinted<'t>,
    /// `None` if every record is passed on as it is.
    choice: Option<Box<Choice<'t>>>,
}

struct Choice<'t> {
    wanted: Predicate,
    tracker: Option<Tracker<'t>>,
    symbolizer: Option<Symbolizer>,
    calls: Option<Calls>,
    latest: Descriptors,
    latest_call: Option<String>,
}

impl<'s, 't> Reader<'s, 't> {
    pub fn new(
        context: &'s Context<'t>,
        mut wanted: Predicate,
        tracker: Option<Tracker<'t>>,
        symbolizer: Option<Symbolizer>,
    ) -> Self {
        if symbolizer.is_some() {
            wanted = wanted.with_tasks_and_mappings();
        }
        let records = context.trace.records_where(wanted.widened_to_its_end());
        let calls = context.options.syscalls.then(Calls::default);
        let follows = tracker.is_some() || symbolizer.is_some() || calls.is_some();
        let choice = (follows || !wanted.accepts_all()).then(|| {
            let (latest, latest_call) = Default::default();
            Box::new(Choice { wanted, tracker, symbolizer, calls, latest, latest_call })
        });
        Self { records, context, unprinted: Unprinted::new(context), choice }
    }

    /// The descriptors of the latest record, if it has any.
    #[inline]
    pub fn descriptors(&self) -> Option<&Descriptors> {
        Some(&self.choice.as_ref()?.latest).filter(|latest| !latest.is_empty())
    }

    /// The latest record as `--syscalls` shows it, if that is on and the record is of a call.
    #[inline]
    pub fn call(&self) -> Option<&str> {
        self.choice.as_ref()?.latest_call.as_deref()
    }

    pub fn symbol_warnings(&self) -> Vec<String> {
        let symbolizer = self.choice.as_ref().and_then(|it| it.symbolizer.as_ref());
        symbolizer.map(Symbolizer::warnings).unwrap_or_default()
    }

    /// Says that the latest event gets no line after all.
    pub fn leave_out(&mut self, event: &Event<'t>) {
        self.unprinted.learn(event, self.context);
    }

    fn next_wanted(&mut self) -> Option<Result<Record<'t>>> {
        let choice = self.choice.as_mut()?;
        self.records.find_map(|record| {
            let Ok(mut record) = record else { return Some(record) };
            if let Some(tracker) = &mut choice.tracker {
                choice.latest = tracker.feed(&record);
            }
            if let Some(calls) = &mut choice.calls {
                choice.latest_call = calls.feed(&record);
            }
            if !choice.wanted.accepts(&record) {
                if let Record::Event(event) = &record {
                    self.unprinted.learn(event, self.context);
                }
                return None;
            }
            if let Some(symbolizer) = &mut choice.symbolizer {
                symbolizer.feed_and_locate(&mut record);
            }
            matches!(record, Record::Event(_) | Record::Lost(_)).then_some(Ok(record))
        })
    }
}

impl<'t> Iterator for Reader<'_, 't> {
    type Item = Result<Record<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.choice.is_none() { self.records.next() } else { self.next_wanted() }
    }
}

/// Appends ` file=3</etc/passwd>` and the like.
pub(super) fn put_descriptors(descriptors: &Descriptors, out: &mut Vec<u8>) {
    for (role, descriptor) in Descriptors::ROLES.into_iter().zip(descriptors.all()) {
        let Some(descriptor) = descriptor else { continue };
        let fd = descriptor.fd().map_or("?".into(), |fd| fd.to_string());
        out.extend(format!(" {role}={fd}<").bytes());
        match descriptor.name() {
            Ok(name) => put_on_one_line(name, out),
            Err(reason) => out.extend(format!("unknown: {reason}").bytes()),
        }
        out.push(b'>');
    }
}
