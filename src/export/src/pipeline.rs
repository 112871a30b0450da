//! Reads records in batches, has several threads encode them, and writes the results in order.

use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use tep_file::{Record, Records, Trace};

use crate::{Descriptors, Error, Files};

/// Reading is serial, and cannot feed more threads than this.
const MOST_THREADS: usize = 4;

/// A format can make far more output of a batch than usual. It is then written in pieces.
const MOST_ENCODED: usize = 4 << 20;

pub(crate) fn thread_count() -> usize {
    thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS))
}

#[derive(Default)]
pub(crate) struct Batch<'t> {
    records: Vec<Record<'t>>,
    /// One for each record, or none at all.
    descriptors: Vec<Descriptors>,
}

impl<'t> Batch<'t> {
    pub fn iter(&self) -> impl Iterator<Item = (&Record<'t>, &Descriptors)> {
        self.records.iter().zip(self.descriptors.iter().chain(std::iter::repeat(Descriptors::NONE)))
    }
}

pub(crate) struct Source<'t> {
    trace: &'t Trace,
    records: Records<'t>,
    pub files: Option<Files<'t>>,
    pub progress: Option<&'t (dyn Fn((u64, u64)) -> ControlFlow<()> + Sync)>,
    fault: Option<tep_file::Error>,
}

impl<'t> Source<'t> {
    pub fn new(trace: &'t Trace, records: Records<'t>) -> Self {
        Self { trace, records, files: None, progress: None, fault: None }
    }

    /// Returns `false` at the end. Damage is no error here: see [`Self::fault`].
    pub fn fill(&mut self, batch: &mut Batch<'t>) -> Result<bool, Error> {
        if self.progress.is_some_and(|report| report(self.records.progress()).is_break()) {
            return Err(Error::Interrupted);
        }
        let has_more = self.records.next_batch(&mut batch.records).unwrap_or_else(|fault| {
            self.fault = Some(fault);
            false
        });
        if let Some(files) = &mut self.files {
            batch.descriptors.clear();
            batch.descriptors.extend(batch.records.iter().map(|record| match record {
                Record::Event(event) => files.of(event),
                _ => Descriptors::default(),
            }));
        }
        Ok(has_more)
    }

    /// What is wrong with the trace. Ask after the last record is encoded, since encoding can be
    /// the first to need a damaged format.
    pub fn fault(&self) -> Option<tep_file::Error> {
        self.fault.clone().or_else(|| self.trace.check().err())
    }
}

/// Whose turn it is to write; `None` once a thread has failed.
struct Turn {
    number: Mutex<Option<u64>>,
    changed: Condvar,
}

impl Turn {
    fn wait_for(&self, number: u64) -> bool {
        let turn = self.number.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = self.changed.wait_while(turn, |turn| turn.is_some_and(|turn| turn != number));
        turn.is_ok_and(|turn| turn.is_some())
    }

    fn change(&self, next: impl FnOnce(u64) -> Option<u64>) {
        let mut turn = self.number.lock().unwrap_or_else(PoisonError::into_inner);
        *turn = turn.and_then(next);
        self.changed.notify_all();
    }
}

/// Releases the other threads if this one fails or panics.
struct Abandon<'a>(&'a Turn);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        self.0.change(|_| None);
    }
}

/// Calls `encode` on each record, with a buffer that belongs to the thread; it returns how many
/// bytes that holds. `write` then gets the buffers in the order of the records, and empties them.
pub(crate) fn run<'t, Buffer: Default>(
    source: &mut Source<'t>,
    encode: impl Fn(&Record<'t>, &Descriptors, &mut Buffer) -> usize + Sync,
    write: impl FnMut(&mut Buffer) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let (reader, writer) = (Mutex::new((source, 0)), Mutex::new(write));
    let turn = Turn { number: Mutex::new(Some(0)), changed: Condvar::new() };
    let work = || {
        let abandon = Abandon(&turn);
        let (mut batch, mut buffer) = (Batch::default(), Buffer::default());
        // A poisoned lock means that another thread is already passing its panic on.
        while let Ok(mut reading) = reader.lock() {
            if !reading.0.fill(&mut batch)? {
                break;
            }
            let number = reading.1;
            reading.1 += 1;
            drop(reading);
            let mut left = batch.records.len();
            for (record, descriptors) in batch.iter() {
                left -= 1;
                if encode(record, descriptors, &mut buffer) >= MOST_ENCODED || left == 0 {
                    if !turn.wait_for(number) {
                        return Ok(());
                    }
                    writer.lock().unwrap_or_else(PoisonError::into_inner)(&mut buffer)?;
                }
            }
            turn.change(|number| Some(number + 1));
        }
        std::mem::forget(abandon);
        Ok(())
    };
    thread::scope(|scope| {
        // Where no thread can be started, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..thread_count()).filter_map(spawn).collect();
        helpers.into_iter().fold(work(), |outcome, helper| outcome.and(join(helper)))
    })
}

pub(crate) fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
