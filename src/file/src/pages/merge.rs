//! All CPUs of all buffers in time order. A tie goes to the earlier buffer, then the lower CPU.
//!
//! Each CPU is queued under the earliest time at which it can have anything: that of its next record
//! or, if it is idle, the time that it has vouched for. An idle CPU at the front of the queue is
//! asked again; if it stays there, nothing can be released yet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::Pages;
use super::stream::{Loader, Stream};
use crate::{Error, Event, Record, Schema, Unpacker};

pub(crate) struct Merge<'t> {
    schema: &'t Schema,
    /// Sorted by buffer and CPU.
    streams: Vec<Stream<'t>>,
    /// The time and index of each stream that has not ended.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    loader: Loader<'t>,
    /// Counts the calls of `ask_idle_cpus`.
    round: u64,
}

impl<'t> Merge<'t> {
    pub fn new(schema: &'t Schema, mut streams: Vec<Stream<'t>>, pages: Pages<'t>) -> Self {
        let (mut loader, mut queue) = (Loader::new(pages), BinaryHeap::new());
        for (index, stream) in streams.iter_mut().enumerate() {
            queue.extend(stream.turn_page(index, &mut loader).map(|time| Reverse((time, index))));
        }
        Self { schema, streams, queue, loader, round: 0 }
    }

    /// Makes each gap come at its start. Call it before the first record is taken.
    pub fn give_gaps_early(&mut self) {
        self.streams.iter_mut().for_each(|stream| stream.gives_gaps_early = true);
        let requeue = |Reverse((time, index)): Reverse<(u64, usize)>| {
            Reverse((self.streams[index].gap.map_or(time, |gap| gap.since), index))
        };
        self.queue = self.queue.drain().map(requeue).collect();
    }

    /// `None` at the end, and also when an idle CPU holds the others back: see [`Self::wait`].
    #[inline]
    pub fn next(&mut self) -> Option<Record<'t>> {
        loop {
            let mut first = self.queue.peek_mut()?;
            let index = first.0.1;
            let stream = &mut self.streams[index];
            if let Some(gap) = stream.gap {
                stream.gap = None;
                if !stream.has_record() && !stream.is_idle {
                    match stream.last_gap() {
                        Some(time) => first.0.0 = time,
                        None => _ = PeekMut::pop(first),
                    }
                } else {
                    first.0.0 = gap.time;
                }
                return Some(Record::Lost(gap));
            }
            if !stream.has_record() {
                drop(first);
                self.ask_idle_cpus()?;
                continue;
            }
            let event = stream.event(self.schema);
            stream.is_skipped = false;
            match stream.advance(index, &mut self.loader) {
                Some(time) => first.0.0 = time,
                None => _ = PeekMut::pop(first),
            }
            if let Some(event) = event {
                return Some(Record::Event(event));
            }
        }
    }

    /// Asks the idle CPUs at the front of the queue, once each. `Some` if a record or a gap is then
    /// at the front.
    #[cold]
    fn ask_idle_cpus(&mut self) -> Option<()> {
        self.round += 1;
        loop {
            let mut first = self.queue.peek_mut()?;
            let index = first.0.1;
            let stream = &mut self.streams[index];
            if stream.has_record() || stream.gap.is_some() {
                return Some(());
            }
            if std::mem::replace(&mut stream.asked_in_round, self.round) == self.round {
                return None;
            }
            match stream.turn_page(index, &mut self.loader) {
                Some(time) => first.0.0 = time,
                None => _ = PeekMut::pop(first),
            }
        }
    }

    /// After [`Self::next`] gave nothing, waits for the idle CPUs. Returns `false` at the end.
    pub fn wait(&mut self) -> bool {
        let has_more = !self.queue.is_empty();
        if has_more {
            self.loader.fault.check(self.loader.pages.wait());
        }
        has_more
    }

    /// Gives `take` the event that a buffer has next. If that returns something, the merge will
    /// leave the event out.
    #[inline]
    pub fn take_next_in_buffer<T>(
        &mut self,
        buffer: usize,
        take: impl FnOnce(&Event<'t>) -> Option<T>,
    ) -> Option<T> {
        let is_in_buffer =
            |next: &&Reverse<(u64, usize)>| usize::from(self.streams[next.0.1].buffer) == buffer;
        let first = self.queue.peek().filter(is_in_buffer);
        let &Reverse((_, index)) =
            first.or_else(|| self.queue.iter().filter(is_in_buffer).max())?;
        let stream = &mut self.streams[index];
        let taken = take(&stream.event(self.schema)?);
        stream.is_skipped = taken.is_some();
        taken
    }

    /// Lets each CPU end once it is well past `time`.
    pub fn end_after(&mut self, time: u64) {
        self.loader.end = time;
    }

    /// Goes on as another merge of the same file, with this one's count of bytes and its helpers.
    pub fn replace(&mut self, other: Self) {
        let old = std::mem::replace(self, other).loader;
        self.loader.loaded_bytes += old.loaded_bytes;
        if let (Pages::File(new), Pages::File(old)) = (&mut self.loader.pages, old.pages) {
            new.unpacker = old.unpacker;
        }
    }

    pub fn unpacker(&mut self) -> Unpacker {
        match &mut self.loader.pages {
            Pages::File(file) => file.unpacker.get_or_insert_default().clone(),
            Pages::User(_) => Unpacker::default(),
        }
    }

    pub fn take_fault(&mut self) -> Option<Error> {
        self.loader.fault.0.take()
    }

    pub fn progress(&self) -> (u64, u64) {
        self.loader.pages.progress()
    }

    #[inline]
    pub fn loaded_bytes(&self) -> u64 {
        self.loader.loaded_bytes
    }
}
