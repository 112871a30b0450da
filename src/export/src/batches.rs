//! The records of an export, in batches, and their way through several threads.

use tep_analysis::Analysis;
use tep_analysis::descriptors::{Descriptors, Tracker};
use tep_analysis::symbols::Symbolizer;
use tep_file::{
    Container, Converted, Predicate, Record, Records, Trace, Unpacker, map_in_order_on,
};

use crate::Error;

/// A format can make far more output of a batch than usual. It is then written in pieces.
pub(crate) const MOST_ENCODED: usize = 4 << 20;

/// Is told of [`Records::progress`] every few megabytes, and can stop the work by failing.
pub type Progress<'t> = &'t (dyn Fn((u64, u64)) -> Result<(), Error> + Sync);

#[derive(Default)]
pub(crate) struct Batch<'t> {
    records: Vec<Record<'t>>,
    /// One for each record, or none at all.
    descriptors: Vec<Descriptors>,
    /// How many of the records have been encoded.
    done: usize,
}

impl<'t> Batch<'t> {
    /// The records that have not been encoded yet.
    pub fn iter(&self) -> impl Iterator<Item = (&Record<'t>, &Descriptors)> {
        let descriptors = self.descriptors.get(self.done..).unwrap_or_default();
        let descriptors = descriptors.iter().chain(std::iter::repeat(Descriptors::NONE));
        self.records[self.done..].iter().zip(descriptors)
    }

    /// The position of the first of those.
    pub fn position(&self) -> usize {
        self.done
    }

    /// The record at a position.
    #[inline]
    pub fn get(&self, position: usize) -> (&Record<'t>, &Descriptors) {
        (&self.records[position], self.descriptors.get(position).unwrap_or(Descriptors::NONE))
    }

    /// Keeps the records for which `keep` holds, and asks it in their order.
    pub fn retain(&mut self, mut keep: impl FnMut(&Record<'t>, &Descriptors) -> bool) {
        let mut all = std::mem::take(&mut self.descriptors).into_iter();
        self.records.retain(|record| {
            let own = all.next();
            let is_kept = keep(record, own.as_ref().unwrap_or(Descriptors::NONE));
            self.descriptors.extend(own.filter(|_| is_kept));
            is_kept
        });
    }

    /// Gives `encode` the records that remain, until it says that its buffer is full.
    #[inline]
    pub fn encode(
        &mut self,
        mut encode: impl FnMut(&Record<'t>, &Descriptors) -> bool,
    ) -> Converted {
        let Some(last) = self.iter().position(|(record, own)| encode(record, own)) else {
            return Converted::All;
        };
        self.done += last + 1;
        Converted::Part
    }
}

pub(crate) struct Batches<'t> {
    records: Records<'t>,
    /// The tracker has to see every record, so with it the choice is applied here, afterwards.
    tracking: Option<(Tracker<'t>, Predicate)>,
    symbolizer: Option<&'t mut Symbolizer>,
    progress: Progress<'t>,
    fault: Option<tep_file::Error>,
}

impl<'t> Batches<'t> {
    pub fn new(
        trace: &'t Trace,
        wanted: Predicate,
        tracker: Option<Tracker<'t>>,
        symbolizer: Option<&'t mut Symbolizer>,
        progress: Progress<'t>,
    ) -> Self {
        let mut wanted = wanted.with_names_at_the_time();
        if symbolizer.is_some() {
            wanted = wanted.with_tasks_and_mappings();
        }
        let (records, tracking) = match tracker {
            Some(tracker) => (trace.records_where(wanted.widened()), Some((tracker, wanted))),
            None => (trace.records_where(wanted), None),
        };
        Self { records, tracking, symbolizer, progress, fault: None }
    }

    /// Returns `false` at the end. Damage is no error here: see [`Self::fault`].
    pub fn fill(&mut self, batch: &mut Batch<'t>) -> Result<bool, Error> {
        (self.progress)(self.records.progress())?;
        let Batch { records, descriptors, done } = batch;
        let has_more = self.records.next_stretch(records).unwrap_or_else(|fault| {
            self.fault = Some(fault);
            false
        });
        *done = 0;
        descriptors.clear();
        if let Some((tracker, wanted)) = &mut self.tracking {
            records.retain(|record| {
                let (own, is_wanted) = (tracker.feed(record), wanted.accepts(record));
                descriptors.extend(is_wanted.then_some(own));
                is_wanted
            });
        }
        if let Some(symbolizer) = &mut self.symbolizer {
            records.iter_mut().for_each(|record| symbolizer.feed_and_locate(record));
        }
        Ok(has_more)
    }

    pub fn unpacker(&mut self) -> Unpacker {
        self.records.unpacker()
    }

    /// Calls `encode` on each record, with a buffer that belongs to the thread; it returns how many
    /// bytes that holds. `write` then gets the buffers in the order of the records, and empties them.
    pub fn encode<Buffer: Default>(
        &mut self,
        encode: impl Fn(&Record<'t>, &Descriptors, &mut Buffer) -> usize + Sync,
        write: impl FnMut(&mut Buffer) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let convert = |batch: &mut Batch<'t>, buffer: &mut Buffer| {
            batch.encode(|record, own| encode(record, own, buffer) >= MOST_ENCODED)
        };
        self.convert(convert, write)
    }

    /// As [`Self::encode`], a batch at a time.
    pub fn convert<Buffer: Default>(
        &mut self,
        convert: impl Fn(&mut Batch<'t>, &mut Buffer) -> Converted + Sync,
        write: impl FnMut(&mut Buffer) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let unpacker = self.unpacker();
        let convert = |batch: &mut Batch<'t>, buffer: &mut Buffer| {
            unpacker.run();
            let converted = convert(batch, buffer);
            if converted == Converted::All {
                // `fill` would drop them while the other threads wait.
                batch.records.clear();
            }
            converted
        };
        let is_live = self.records.trace().info().container == Container::Source;
        map_in_order_on(
            if is_live { 1 } else { usize::MAX },
            |batch| self.fill(batch),
            convert,
            write,
        )
    }

    /// What is wrong with the trace. Ask after the last record is encoded, since encoding can be
    /// the first to need a damaged format.
    pub fn fault(&self) -> Option<tep_file::Error> {
        self.fault.clone().or_else(|| self.records.trace().check().err())
    }
}
