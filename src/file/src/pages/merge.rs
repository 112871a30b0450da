//! All CPUs of all buffers in time order. A tie goes to the earlier buffer, then the lower CPU.
//!
//! Each CPU is queued under the earliest time at which it can have anything: that of its next record
//! or, if it is idle, the time that it has vouched for. An idle CPU at the front of the queue is
//! asked again; if it stays there, nothing can be released yet.

use super::Pages;
use super::queue::{Entry, Queue};
use super::stream::{Loader, Stream};
use crate::{Error, Event, Record, Schema, Unpacker};

pub(crate) struct Merge<'t> {
    schema: &'t Schema,
    /// Sorted by buffer and CPU.
    streams: Vec<Stream<'t>>,
    /// The streams that have not ended.
    queue: Queue,
    loader: Loader<'t>,
    /// Counts the calls of `ask_idle_cpus`.
    round: u64,
}

impl<'t> Merge<'t> {
    pub fn new(schema: &'t Schema, mut streams: Vec<Stream<'t>>, pages: Pages<'t>) -> Self {
        let mut loader = Loader::new(pages);
        let start = |(index, stream): (_, &mut Stream<'t>)| {
            Some((stream.turn_page(index, &mut loader)?, index))
        };
        let queue = streams.iter_mut().enumerate().filter_map(start).collect();
        Self { schema, streams, queue, loader, round: 0 }
    }

    /// Makes each gap come at its start. Call it before the first record is taken.
    pub fn give_gaps_early(&mut self) {
        self.streams.iter_mut().for_each(|stream| stream.gives_gaps_early = true);
        let requeue =
            |(time, index): Entry| (self.streams[index].gap.map_or(time, |gap| gap.since), index);
        self.queue = self.queue.iter().map(requeue).collect();
    }

    /// `None` at the end, and also when an idle CPU holds the others back: see [`Self::wait`].
    #[inline]
    pub fn next(&mut self) -> Option<Record<'t>> {
        loop {
            let stream = &mut self.streams[self.queue.first()?];
            if let Some(gap) = stream.gap {
                stream.gap = None;
                let has_ended = !stream.has_record() && !stream.is_idle;
                self.queue.move_first(if has_ended { stream.last_gap() } else { Some(gap.time) });
                return Some(Record::Lost(gap));
            }
            if !stream.has_record() {
                self.ask_idle_cpus()?;
                continue;
            }
            let event = stream.event(self.schema);
            stream.is_skipped = false;
            self.pass_event();
            if let Some(event) = event {
                return Some(Record::Event(event));
            }
        }
    }

    /// The stream whose current record [`Self::next`] would give, if it would give an event at once.
    #[inline]
    pub fn next_stream(&self) -> Option<&Stream<'t>> {
        let stream = &self.streams[self.queue.first()?];
        (stream.has_record() && stream.gap.is_none() && !stream.is_skipped).then_some(stream)
    }

    /// Moves past the event of [`Self::next_stream`].
    #[inline]
    pub fn pass_event(&mut self) {
        if let Some(index) = self.queue.first() {
            self.queue.move_first(self.streams[index].advance(index, &mut self.loader));
        }
    }

    /// The same, and past the events that follow it in its page until one is `needed`, which goes by the
    /// index of its type. The page's last event is never passed over.
    #[inline]
    pub fn pass_events(&mut self, needed: &[bool]) {
        let unneeded = |record: &[u8]| !needed[self.schema.catalog.index_of_record(record)];
        if let Some(index) = self.queue.first() {
            self.queue.move_first(self.streams[index].advance_past(
                unneeded,
                index,
                &mut self.loader,
            ));
        }
    }

    /// Asks the idle CPUs at the front of the queue, once each. `Some` if a record or a gap is then
    /// at the front.
    #[cold]
    fn ask_idle_cpus(&mut self) -> Option<()> {
        self.round += 1;
        loop {
            let index = self.queue.first()?;
            let stream = &mut self.streams[index];
            if stream.has_record() || stream.gap.is_some() {
                return Some(());
            }
            if std::mem::replace(&mut stream.asked_in_round, self.round) == self.round {
                return None;
            }
            self.queue.move_first(stream.turn_page(index, &mut self.loader));
        }
    }

    /// After [`Self::next`] gave nothing, waits for the idle CPUs. Returns `false` at the end.
    pub fn wait(&mut self) -> bool {
        let has_more = self.queue.first().is_some();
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
        let is_in_buffer = |next: &Entry| usize::from(self.streams[next.1].buffer) == buffer;
        let first = self.queue.iter().next().filter(is_in_buffer);
        let (_, index) = first.or_else(|| self.queue.iter().filter(is_in_buffer).min())?;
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
