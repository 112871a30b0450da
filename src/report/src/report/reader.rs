//! The chosen records of one file, with their descriptors.

use tep_analysis::Analysis;
use tep_analysis::descriptors::{Descriptors, Tracker};
use tep_file::{Predicate, Record, Records, Result, Trace};

pub(super) struct Reader<'t> {
    pub records: Records<'t>,
    tracking: Option<Box<Tracking<'t>>>,
}

/// The tracker has to see every record, so with it the choice is applied here, afterwards.
struct Tracking<'t> {
    tracker: Tracker<'t>,
    wanted: Predicate,
    latest: Descriptors,
}

impl<'t> Reader<'t> {
    pub fn new(trace: &'t Trace, wanted: Predicate, tracker: Option<Tracker<'t>>) -> Self {
        let Some(tracker) = tracker else {
            return Self { records: trace.records_where(wanted), tracking: None };
        };
        let tracking = Tracking { tracker, wanted, latest: Descriptors::default() };
        Self { records: trace.records(), tracking: Some(Box::new(tracking)) }
    }

    /// The descriptors of the latest record, if it has any.
    #[inline]
    pub fn descriptors(&self) -> Option<&Descriptors> {
        Some(&self.tracking.as_ref()?.latest).filter(|latest| !latest.is_empty())
    }
}

impl<'t> Iterator for Reader<'t> {
    type Item = Result<Record<'t>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.tracking {
            None => self.records.next(),
            Some(tracking) => tracking.next_wanted(&mut self.records),
        }
    }
}

impl<'t> Tracking<'t> {
    fn next_wanted(&mut self, records: &mut Records<'t>) -> Option<Result<Record<'t>>> {
        records.find(|record| {
            let Ok(record) = record else { return true };
            self.latest = self.tracker.feed(record);
            self.wanted.accepts(record)
        })
    }
}

/// Appends ` file=3</etc/passwd>` and the like. Control characters and backslashes in a name become
/// `\xNN`.
pub(super) fn put_descriptors(descriptors: &Descriptors, out: &mut Vec<u8>) {
    for (role, descriptor) in Descriptors::ROLES.into_iter().zip(descriptors.all()) {
        let Some(descriptor) = descriptor else { continue };
        out.extend(format!(" {role}={}<", descriptor.fd()).bytes());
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
