//! The chosen records of one file, with their descriptors.

use tep_analysis::Analysis;
use tep_analysis::descriptors::{Descriptors, Tracker};
use tep_file::{Event, Predicate, Record, Records, Result};

use super::context::Context;
use super::unprinted::Unprinted;

/// It reads every record, chosen or not: task names, descriptors, and whether a call of the function
/// graph shares its line with its return all depend on the others.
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
    latest: Descriptors,
}

impl<'s, 't> Reader<'s, 't> {
    pub fn new(context: &'s Context<'t>, wanted: Predicate, tracker: Option<Tracker<'t>>) -> Self {
        let records = context.trace.records_where(wanted.widened());
        let choice = (tracker.is_some() || !wanted.accepts_all())
            .then(|| Box::new(Choice { wanted, tracker, latest: Descriptors::default() }));
        Self { records, context, unprinted: Unprinted::new(context), choice }
    }

    /// The descriptors of the latest record, if it has any.
    #[inline]
    pub fn descriptors(&self) -> Option<&Descriptors> {
        Some(&self.choice.as_ref()?.latest).filter(|latest| !latest.is_empty())
    }

    /// Says that the latest event gets no line after all.
    pub fn leave_out(&mut self, event: &Event<'t>) {
        self.unprinted.learn(event, self.context);
    }

    fn next_wanted(&mut self) -> Option<Result<Record<'t>>> {
        let choice = self.choice.as_mut()?;
        self.records.find(|record| {
            let Ok(record) = record else { return true };
            if let Some(tracker) = &mut choice.tracker {
                choice.latest = tracker.feed(record);
            }
            let is_wanted = choice.wanted.accepts(record);
            if let (false, Record::Event(event)) = (is_wanted, record) {
                self.unprinted.learn(event, self.context);
            }
            is_wanted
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

/// Appends ` file=3</etc/passwd>` and the like. Control characters and backslashes in a name become
/// `\xNN`.
pub(super) fn put_descriptors(descriptors: &Descriptors, out: &mut Vec<u8>) {
    for (role, descriptor) in Descriptors::ROLES.into_iter().zip(descriptors.all()) {
        let Some(descriptor) = descriptor else { continue };
        let fd = descriptor.fd().map_or("?".into(), |fd| fd.to_string());
        out.extend(format!(" {role}={fd}<").bytes());
        match descriptor.name() {
            Ok(name) => name.iter().for_each(|&byte| match byte {
                ..b' ' | 0x7f | b'\\' => out.extend(format!("\\x{byte:02x}").bytes()),
                _ => out.push(byte),
            }),
            Err(reason) => out.extend(format!("unknown: {reason}").bytes()),
        }
        out.push(b'>');
    }
}
