//! A pass over a range of times in trace.dat, which reads little more than that range.
//!
//! It starts a little before the range, to learn the names of the tasks. If an event of the range
//! turns out to have a task that nothing has named since, the pass starts again from further back,
//! and leaves out what it has given already. So it gives just what a whole pass would.

use crate::dat::{Dat, TimeIndex};
use crate::naming::Naming;
use crate::pages::Merge;
use crate::reader::Reader;
use crate::trace::Body;
use crate::{Predicate, Record, Trace};

/// Each new start lies this many times as far back as the last.
const GROWTH: usize = 4;
/// Once starts in vain have cost this part of what they left out, the pass starts at the beginning.
const MOST_WASTED: u64 = 8;

pub(crate) struct Window<'t> {
    trace: &'t Trace,
    dat: &'t Dat,
    file: Reader<'t>,
    /// Says which CPUs are read.
    sources: Predicate,
    index: TimeIndex<'t>,
    since: u64,
    until: u64,
    /// Only the records after this time are all read. `None` if the pass began at the beginning.
    start: Option<u64>,
    /// How far that is from `since`, in places of the index.
    steps: usize,
    /// How many bytes of pages lie before it.
    left_out: u64,
    /// How many records the pass has given, and how many since its latest start.
    given: u64,
    accepted: u64,
}

impl<'t> Window<'t> {
    /// The window and its merge; `None` if all of the trace has to be read.
    pub fn new(
        trace: &'t Trace,
        wanted: &Predicate,
        sources: &Predicate,
        naming: Option<&mut Naming<'t>>,
    ) -> Option<(Box<Self>, Merge<'t>)> {
        let Body::Dat(storage, dat) = &trace.body else { return None };
        let ((since, until), file) = (wanted.time_range().into_inner(), trace.reader(storage));
        // A gap that reaches into the window may start anywhere before it.
        if (since, until) == (0, u64::MAX) || wanted.gives_gaps_early {
            return None;
        }
        let index = dat.index(&file, |buffer, cpu| sources.has_source(buffer, Some(cpu)))?;
        let (sources, (start, left_out, given, accepted)) = (sources.clone(), Default::default());
        let mut this = Box::new(Self {
            trace,
            dat,
            file,
            sources,
            index,
            since,
            until,
            start,
            steps: 1,
            left_out,
            given,
            accepted,
        });
        let start = this.index.time_before(since, this.steps);
        let merge = this.begin(start, naming);
        Some((this, merge))
    }

    /// As [`Merge::next`], for the records that `wanted` accepts. It gives up at `most_loaded` bytes.
    pub fn next(
        &mut self,
        merge: &mut Merge<'t>,
        mut naming: Option<&mut Naming<'t>>,
        wanted: &Predicate,
        most_loaded: u64,
    ) -> Option<Record<'t>> {
        loop {
            let record = match (naming.as_deref_mut(), self.start) {
                (None, _) => merge.next()?,
                (Some(naming), None) => naming.next(merge)?,
                (Some(naming), Some(start)) => {
                    let mut record = merge.next()?;
                    if record.time() <= start {
                        continue;
                    }
                    if naming.name(&mut record).is_some() && wanted.may_accept(&record) {
                        self.go_back(merge, naming);
                        continue;
                    }
                    record
                }
            };
            if record.time() > self.until {
                merge.end_after(self.until);
            }
            if wanted.accepts(&record) {
                self.accepted += 1;
                if self.accepted > self.given {
                    self.given += 1;
                    return Some(record);
                }
            } else if merge.loaded_bytes() >= most_loaded {
                return None;
            }
        }
    }

    /// Makes sure that the pass will not start again, for a caller that takes records out of turn.
    #[cold]
    pub fn settle(&mut self, merge: &mut Merge<'t>, naming: &mut Naming<'t>, wanted: &Predicate) {
        if self.start.is_some() {
            merge.replace(self.begin(None, Some(naming)));
            for _ in 0..std::mem::take(&mut self.given) {
                self.next(merge, Some(naming), wanted, u64::MAX);
            }
        }
    }

    #[cold]
    fn go_back(&mut self, merge: &mut Merge<'t>, naming: &mut Naming<'t>) {
        self.steps *= GROWTH;
        let is_worth_it = merge.loaded_bytes() < self.left_out / MOST_WASTED;
        let start = self.index.time_before(self.since, self.steps).filter(|_| is_worth_it);
        merge.replace(self.begin(start, Some(naming)));
    }

    fn begin(&mut self, start: Option<u64>, naming: Option<&mut Naming<'t>>) -> Merge<'t> {
        let places = start.map_or_else(Vec::new, |start| self.index.places(start));
        self.left_out = places.iter().flatten().map(|place| place.bytes_before).sum();
        (self.start, self.accepted) = (start.filter(|_| self.left_out > 0), 0);
        if let Some(naming) = naming {
            naming.forget(self.start.is_some());
        }
        let wanted = |buffer, cpu| self.sources.has_source(buffer, Some(cpu));
        self.dat.merge(self.trace.schema(), &self.file, wanted, &places)
    }
}
