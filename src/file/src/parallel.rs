//! Work on several threads whose results keep their order.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Merging is serial and takes about a seventh of the time, so more threads would only wait.
const MOST_THREADS: usize = 8;

/// What the `convert` of [`map_in_order`] says about its batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Converted {
    /// All of it is in the output.
    All,
    /// The output is large enough to be written. Call again for the rest.
    Part,
}

/// Reads batches one at a time, converts them on a thread for each core, and writes the results in the
/// order of reading. [`Records::map_batches`](crate::Records::map_batches) is the short form.
///
/// Each thread has one `Batch` and one `Output`, which it uses again and again, so memory does not
/// grow with the input.
///
/// - `fill` replaces the content of a batch, or returns `false` at the end. One thread at a time
///   calls it, so it is the place for what depends on the order of records.
/// - `convert` adds to an output.
/// - `write` empties an output. One thread at a time calls it.
///
/// The first error stops all threads, and is returned. A panic is passed on to the caller.
pub fn map_in_order<Batch: Default, Output: Default, E: Send>(
    fill: impl FnMut(&mut Batch) -> Result<bool, E> + Send,
    convert: impl Fn(&mut Batch, &mut Output) -> Converted + Sync,
    write: impl FnMut(&mut Output) -> Result<(), E> + Send,
) -> Result<(), E> {
    map_in_order_on(MOST_THREADS, fill, convert, write)
}

/// As [`map_in_order`], on at most `most_threads`. With 1, all is done on the calling thread, as a
/// program needs that traces the machine and has to leave out its own work.
pub fn map_in_order_on<Batch: Default, Output: Default, E: Send>(
    most_threads: usize,
    fill: impl FnMut(&mut Batch) -> Result<bool, E> + Send,
    convert: impl Fn(&mut Batch, &mut Output) -> Converted + Sync,
    write: impl FnMut(&mut Output) -> Result<(), E> + Send,
) -> Result<(), E> {
    let reader = Mutex::new(Reader { fill, next_number: Some(0) });
    let (writer, turn) = (Mutex::new(write), Turn::default());
    let work = || {
        let stop_others = StopOnDrop(&turn);
        let (mut batch, mut output) = (Batch::default(), Output::default());
        // A poisoned lock means that another thread is already passing its panic on.
        while let Ok(mut reading) = reader.lock() {
            let Some(number) = reading.read(&mut batch)? else { break };
            drop(reading);
            let mut converted = Converted::Part;
            while converted == Converted::Part {
                converted = convert(&mut batch, &mut output);
                if !turn.wait_for(number) {
                    return Ok(());
                }
                lock(&writer)(&mut output)?;
            }
            turn.change(|state| state.number += 1);
        }
        std::mem::forget(stop_others);
        Ok(())
    };
    let threads =
        thread::available_parallelism().map_or(1, NonZero::get).min(most_threads.min(MOST_THREADS));
    thread::scope(|scope| {
        // If no thread can be started, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        helpers.into_iter().fold(work(), |outcome, helper| {
            outcome.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

struct Reader<F> {
    fill: F,
    /// `None` once `fill` has ended or failed.
    next_number: Option<u64>,
}

impl<F> Reader<F> {
    /// Fills `batch`, and gives its place in the order.
    fn read<Batch, E>(&mut self, batch: &mut Batch) -> Result<Option<u64>, E>
    where
        F: FnMut(&mut Batch) -> Result<bool, E>,
    {
        let Some(number) = self.next_number.take() else { return Ok(None) };
        self.next_number = (self.fill)(batch)?.then_some(number + 1);
        Ok(self.next_number.and(Some(number)))
    }
}

/// Which batch may be written.
#[derive(Default)]
struct Turn {
    state: Mutex<TurnState>,
    changed: Condvar,
}

#[derive(Default)]
struct TurnState {
    number: u64,
    is_stopped: bool,
}

impl Turn {
    /// Returns `false` if the work has been stopped.
    fn wait_for(&self, number: u64) -> bool {
        let must_wait = |state: &mut TurnState| state.number != number && !state.is_stopped;
        self.changed.wait_while(lock(&self.state), must_wait).is_ok_and(|state| !state.is_stopped)
    }

    fn change(&self, change: impl FnOnce(&mut TurnState)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }
}

/// Keeps the other threads from waiting for ever if this one fails or panics.
struct StopOnDrop<'a>(&'a Turn);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.is_stopped = true);
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
