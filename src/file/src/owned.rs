//! Records and an iterator that borrow nothing.

use std::fmt;
use std::sync::Arc;

use crate::event::Recorded;
use crate::{Event, Predicate, Record, Records, Result, Schema, Trace};

/// A [`Record`] that keeps its schema alive, and so may outlive its trace.
#[derive(Clone)]
pub struct OwnedRecord(Inner);

#[derive(Clone)]
enum Inner {
    Event {
        schema: Arc<Schema>,
        type_index: usize,
        recorded: Recorded<'static>,
    },
    /// Only events borrow anything.
    Other(Record<'static>),
}

impl OwnedRecord {
    /// The record. This is as cheap as cloning one.
    pub fn get(&self) -> Record<'_> {
        match &self.0 {
            Inner::Event { schema, type_index, recorded } => {
                let kind = &schema.catalog.all()[*type_index];
                Record::Event(Event { schema, kind, recorded: recorded.clone() })
            }
            Inner::Other(record) => record.clone(),
        }
    }
}

/// An event of a trace that is in memory is copied. Any other goes on sharing its block of the file.
impl From<Record<'_>> for OwnedRecord {
    fn from(record: Record<'_>) -> Self {
        Self(match record {
            Record::Event(Event { schema, kind, recorded }) => Inner::Event {
                schema: schema.to_arc(),
                type_index: kind.index(),
                recorded: Recorded {
                    data: recorded.data.into_owned(),
                    time: recorded.time,
                    sample: recorded.sample,
                    cpu: recorded.cpu,
                    buffer: recorded.buffer,
                    comm: recorded.comm,
                },
            },
            Record::Lost(lost) => Inner::Other(Record::Lost(lost)),
            Record::Task(change) => Inner::Other(Record::Task(change)),
            Record::Mapping(mapping) => Inner::Other(Record::Mapping(mapping)),
        })
    }
}

impl fmt::Debug for OwnedRecord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

self_cell::self_cell!(
    struct TraceAndRecords {
        owner: Arc<Trace>,
        #[covariant]
        dependent: Records,
    }
);

/// Like [`Records`], but it owns its trace. It can be returned from a function, kept in a struct or
/// moved to a thread.
///
/// ```
/// use tep_file::{OwnedRecords, Record, Trace};
///
/// fn markers(path: &str) -> tep_file::Result<OwnedRecords> {
///     let trace = Trace::open(path)?;
///     let wanted = trace.select().event("ftrace:print").predicate()?;
///     Ok(OwnedRecords::new(trace, wanted))
/// }
///
/// let last = markers("../../capi-tests/fixtures/markers.dat")?.last().unwrap()?;
/// let Record::Event(marker) = last.get() else { unreachable!() };
/// assert_eq!(marker.event_type().name(), "print");
/// # Ok::<(), tep_file::Error>(())
/// ```
pub struct OwnedRecords(TraceAndRecords);

impl OwnedRecords {
    /// The records of `trace` that `predicate` accepts. Give an `Arc<Trace>` to share the trace.
    pub fn new(trace: impl Into<Arc<Trace>>, predicate: Predicate) -> Self {
        Self(TraceAndRecords::new(trace.into(), |trace| trace.records_where(predicate)))
    }

    /// The trace that it reads.
    pub fn trace(&self) -> &Arc<Trace> {
        self.0.borrow_owner()
    }

    /// Lends the [`Records`] inside, for batches and for records that need not be owned.
    pub fn with_records<T>(&mut self, work: impl FnOnce(&mut Records<'_>) -> T) -> T {
        self.0.with_dependent_mut(|_, records| work(records))
    }
}

impl Iterator for OwnedRecords {
    type Item = Result<OwnedRecord>;

    fn next(&mut self) -> Option<Self::Item> {
        self.with_records(|records| Some(records.next()?.map(OwnedRecord::from)))
    }
}

impl std::iter::FusedIterator for OwnedRecords {}

impl fmt::Debug for OwnedRecords {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("OwnedRecords").field(self.0.borrow_dependent()).finish()
    }
}
