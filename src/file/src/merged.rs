//! Several traces as one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Record, Records, Result};

/// The records of several traces in time order, each with the position of its trace among those
/// given. Each record costs the logarithm of their number.
///
/// Times are compared as they are, so the traces should share a clock, as a host's and its guests'
/// do. A tie goes to a top buffer before a named one, and then to the earlier trace, as in
/// trace-cmd. The errors of damaged traces come after the records of all.
///
/// ```
/// use tep_file::{Merged, Trace};
///
/// # std::env::set_current_dir("../../capi-tests/fixtures")?;
/// let traces = [Trace::open("markers.dat")?, Trace::open("perf.data")?];
/// for (index, record) in Merged::new(traces.iter().map(Trace::records)) {
///     println!("{} in trace {index}", record?.time());
/// }
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Debug)]
pub struct Merged<'t, I = Records<'t>> {
    inputs: Vec<I>,
    /// What each input gives next, if that has been read.
    heads: Vec<Option<Result<Record<'t>>>>,
    queue: BinaryHeap<Reverse<(Rank, usize)>>,
    /// The input that gave the latest item. It is not read again until that is needed, so that it
    /// stays just after that item.
    latest: Option<usize>,
}

/// The lowest goes first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Record { time: u64, in_named_buffer: bool },
    Error,
}

impl<'t, I: Iterator<Item = Result<Record<'t>>>> Merged<'t, I> {
    /// Merges [`Records`], or iterators that are built on them.
    pub fn new(inputs: impl IntoIterator<Item = I>) -> Self {
        let inputs: Vec<_> = inputs.into_iter().collect();
        let heads = inputs.iter().map(|_| None).collect();
        let mut merged = Self { inputs, heads, queue: BinaryHeap::new(), latest: None };
        (0..merged.inputs.len()).for_each(|index| merged.read(index));
        merged
    }

    /// The inputs, in the order given.
    #[inline]
    pub fn inputs(&self) -> &[I] {
        &self.inputs
    }

    /// The inputs, to change. The one that gave the latest item has read nothing after it, unless
    /// [`peek`](Self::peek) was called since; each of the others has read one item ahead.
    #[inline]
    pub fn inputs_mut(&mut self) -> &mut [I] {
        &mut self.inputs
    }

    /// What the input at `index` will give next.
    pub fn peek(&mut self, index: usize) -> Option<&Result<Record<'t>>> {
        self.read_after_latest();
        self.heads.get(index)?.as_ref()
    }

    fn read_after_latest(&mut self) {
        if let Some(index) = self.latest.take() {
            self.read(index);
        }
    }

    fn read(&mut self, index: usize) {
        self.heads[index] = self.inputs[index].next();
        let rank = match &self.heads[index] {
            None => return,
            Some(Ok(record)) => {
                Rank::Record { time: record.time(), in_named_buffer: record.buffer() > 0 }
            }
            Some(Err(_)) => Rank::Error,
        };
        self.queue.push(Reverse((rank, index)));
    }

    fn next_in_queue(&mut self) -> Option<(usize, Result<Record<'t>>)> {
        self.read_after_latest();
        let Reverse((_, index)) = self.queue.pop()?;
        self.latest = Some(index);
        Some((index, self.heads[index].take()?))
    }
}

impl<'t, I: Iterator<Item = Result<Record<'t>>>> Iterator for Merged<'t, I> {
    type Item = (usize, Result<Record<'t>>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self.latest {
            // When only one input is left, there is nothing to compare it with.
            Some(index) if self.queue.is_empty() => Some((index, self.inputs[index].next()?)),
            _ => self.next_in_queue(),
        }
    }
}
