//! The streams of a merge, by the time of what each has next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A time, and the index of a stream.
pub(super) type Entry = (u64, usize);

/// The earliest entry is kept out of the heap, since it often stays the earliest when it moves on.
pub(super) struct Queue {
    first: Option<Entry>,
    others: BinaryHeap<Reverse<Entry>>,
}

impl FromIterator<Entry> for Queue {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut others = BinaryHeap::from_iter(entries.into_iter().map(Reverse));
        Self { first: others.pop().map(|first| first.0), others }
    }
}

impl Queue {
    /// The index of the earliest stream.
    #[inline]
    pub fn first(&self) -> Option<usize> {
        self.first.map(|(_, index)| index)
    }

    /// Gives the earliest stream a new time, or with `None` takes it out.
    #[inline]
    pub fn move_first(&mut self, time: Option<u64>) {
        let (Some(first), Some(time)) = (&mut self.first, time) else {
            self.first = self.others.pop().map(|next| next.0);
            return;
        };
        first.0 = time;
        if let Some(mut next) = self.others.peek_mut().filter(|next| next.0 < *first) {
            std::mem::swap(first, &mut next.0);
        }
    }

    /// The earliest entry, and then the others in no order.
    pub fn iter(&self) -> impl Iterator<Item = Entry> {
        self.first.into_iter().chain(self.others.iter().map(|other| other.0))
    }
}
