//! Threads that take turns to fill a batch, print it side by side, and write in the order in which
//! they took it.

use std::io::{self, Write};
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::line::LinePrinter;
use super::sequence::{Batch, Sequence, Step};

/// Filling is about a third of the work, so more threads would only wait.
const MOST_THREADS: usize = 4;
/// A thread with this much text writes it before it prints more.
const MOST_TEXT: usize = 1 << 20;

struct Shared<'a, 's, 't> {
    /// With the number of the next batch.
    sequence: Mutex<(&'a mut Sequence<'s, 't>, u64)>,
    output: Mutex<Output<'a>>,
    turn_changed: Condvar,
    progress: &'a (dyn Fn((u64, u64)) + Sync),
}

struct Output<'a> {
    writer: &'a mut (dyn Write + Send),
    /// The number of the batch that may be written.
    turn: u64,
    /// Once it is set, every thread stops.
    error: Option<io::Error>,
}

pub(super) fn print(
    sequence: &mut Sequence<'_, '_>,
    writer: &mut (dyn Write + Send),
    progress: &(dyn Fn((u64, u64)) + Sync),
) -> io::Result<()> {
    let shared = Shared {
        sequence: Mutex::new((sequence, 0)),
        output: Mutex::new(Output { writer, turn: 0, error: None }),
        turn_changed: Condvar::new(),
        progress,
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS) {
            // If no thread can be had, this one does all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, || shared.work());
        }
        shared.work();
    });
    lock(&shared.output).error.take().map_or(Ok(()), Err)
}

impl Shared<'_, '_, '_> {
    /// Ends when the records do, or with `None` when the output fails.
    fn work(&self) -> Option<()> {
        let _guard = StopOnPanic(self);
        let (mut batch, mut printer, mut text) = (Batch::default(), LinePrinter::default(), vec![]);
        while let Some(number) = self.fill(&mut batch) {
            printer.previous_time = batch.previous_time;
            for step in &batch.steps {
                match step {
                    Step::Line(line) => printer.print(line, &batch.text, &mut text),
                    Step::Text(range) => text.extend_from_slice(&batch.text[range.clone()]),
                }
                if text.len() > MOST_TEXT {
                    self.write(number, &mut text, false)?;
                }
            }
            batch.steps.clear();
            batch.text.clear();
            self.write(number, &mut text, true)?;
        }
        Some(())
    }

    /// Writes and clears text of batch `number`, when its turn has come.
    fn write(&self, number: u64, text: &mut Vec<u8>, is_last: bool) -> Option<()> {
        let must_wait = |output: &mut Output<'_>| output.turn != number && output.error.is_none();
        let waited = self.turn_changed.wait_while(lock(&self.output), must_wait);
        let mut output = waited.unwrap_or_else(PoisonError::into_inner);
        if output.error.is_none() {
            output.error = output.writer.write_all(text).err();
        }
        text.clear();
        output.turn += u64::from(is_last);
        self.turn_changed.notify_all();
        output.error.is_none().then_some(())
    }
}

impl<'s, 't> Shared<'_, 's, 't> {
    /// Returns the batch's number, or `None` at the end.
    fn fill(&self, batch: &mut Batch<'s, 't>) -> Option<u64> {
        let (sequence, next_number) = &mut *lock(&self.sequence);
        if sequence.is_finished() {
            return None;
        }
        sequence.fill(batch);
        (self.progress)(sequence.progress());
        Some(std::mem::replace(next_number, *next_number + 1))
    }
}

/// Keeps the other threads from waiting for ever on a turn that will not end.
struct StopOnPanic<'w, 'a, 's, 't>(&'w Shared<'a, 's, 't>);

impl Drop for StopOnPanic<'_, '_, '_, '_> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.output).error = Some(io::Error::other("a thread has panicked"));
            self.0.turn_changed.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
