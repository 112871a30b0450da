//! A value for each event type.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use super::catalog::TypeKey;
use crate::{EventType, Schema};

/// A value for each event type of one schema, the type `unknown` included. A lookup is an index into
/// an array.
///
/// Indexing with a type of another schema panics; [`get`](Self::get) gives `None`.
///
/// ```
/// use tep_file::{Record, Trace, TypeMap};
///
/// let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let mut counts = TypeMap::new(trace.schema(), |_| 0);
/// for record in trace.records() {
///     if let Record::Event(event) = record? {
///         counts[event.event_type()] += 1;
///     }
/// }
/// assert!(counts[trace.event_type("sched_switch")?] > 0);
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TypeMap<T> {
    first: TypeKey,
    values: Box<[T]>,
}

impl<T> TypeMap<T> {
    /// Calls `make` for each type. Schemas have thousands of types, most of which never occur, so
    /// make a costly value later, with [`get_or_init`](TypeMap::get_or_init).
    pub fn new<'s>(schema: &'s Schema, make: impl FnMut(&'s EventType) -> T) -> Self {
        let types = schema.catalog.all();
        Self { first: types[0].key, values: types.iter().map(make).collect() }
    }

    /// The value for a type.
    #[inline]
    pub fn get(&self, kind: &EventType) -> Option<&T> {
        self.values.get(kind.key.position_after(self.first))
    }

    /// The value for a type, to change.
    #[inline]
    pub fn get_mut(&mut self, kind: &EventType) -> Option<&mut T> {
        self.values.get_mut(kind.key.position_after(self.first))
    }

    /// Every value, in the order of [`EventType::index`].
    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> {
        self.values.iter()
    }
}

/// A map that is filled as types occur, and that threads can share.
impl<T> TypeMap<OnceLock<T>> {
    /// A map with no values yet.
    pub fn lazy(schema: &Schema) -> Self {
        Self::new(schema, |_| OnceLock::new())
    }

    /// The value for a type, which `make` gives the first time.
    #[inline]
    pub fn get_or_init(&self, kind: &EventType, make: impl FnOnce() -> T) -> &T {
        self[kind].get_or_init(make)
    }
}

const FOREIGN: &str = "the event type is from another schema than the map";

impl<T> Index<&EventType> for TypeMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, kind: &EventType) -> &T {
        self.get(kind).expect(FOREIGN)
    }
}

impl<T> IndexMut<&EventType> for TypeMap<T> {
    #[inline]
    fn index_mut(&mut self, kind: &EventType) -> &mut T {
        self.get_mut(kind).expect(FOREIGN)
    }
}
