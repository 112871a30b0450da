//! All CPUs of all buffers in time order. A tie goes to the earlier buffer, then the lower CPU.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::stream::{Shared, Stream, describe};
use super::time::CpuClock;
use super::{Blocks, Dat};
use crate::{Error, Event, Record, Trace};

pub(crate) struct Merge<'t> {
    trace: &'t Trace,
    /// Sorted by buffer and CPU.
    streams: Vec<Stream<'t>>,
    /// The time and index of each stream that has something left.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    shared: Shared,
    /// The size in the file of all streams' data.
    total_bytes: u64,
}

impl<'t> Merge<'t> {
    /// Starts on the CPUs that `wanted` accepts, given a buffer's index and a CPU.
    pub fn new(trace: &'t Trace, dat: &'t Dat, wanted: impl Fn(usize, u32) -> bool) -> Self {
        let (streams, queue, shared) = Default::default();
        let mut merge = Self { trace, streams, queue, shared, total_bytes: 0 };
        let file = trace.file();
        for (index, buffer) in dat.buffers.iter().enumerate() {
            let page_size = buffer.page_size as usize;
            for &(cpu, extent) in buffer.cpus.iter().filter(|(cpu, _)| wanted(index, *cpu)) {
                let blocks = Blocks::new(&file, extent, page_size, describe(&buffer.name, cpu));
                let clock = CpuClock::new(&dat.time, index == 0, cpu);
                let mut stream =
                    Stream::new((index as u16, cpu), blocks, (dat.layout, page_size), clock);
                if stream.advance(&mut merge.shared) {
                    merge.queue.push(Reverse((stream.time, merge.streams.len())));
                }
                merge.streams.push(stream);
                merge.total_bytes += extent.len.min(file.input_len());
            }
        }
        merge
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<Record<'t>> {
        loop {
            let mut first = self.queue.peek_mut()?;
            let stream = &mut self.streams[first.0.1];
            if let Some(gap) = stream.gap {
                stream.gap = None;
                if !stream.has_record() {
                    PeekMut::pop(first);
                }
                return Some(Record::Lost(gap));
            }
            let event = current(self.trace, stream);
            stream.taken = false;
            if stream.advance(&mut self.shared) {
                first.0.0 = stream.time;
            } else {
                PeekMut::pop(first);
            }
            if let Some(event) = event {
                return Some(Record::Event(event));
            }
        }
    }

    /// The event that a buffer will give next. If `take` accepts it, the merge will leave it out.
    pub fn next_in_buffer(
        &mut self,
        buffer: usize,
        take: impl FnOnce(&Event<'t>) -> bool,
    ) -> Option<Event<'t>> {
        let is_in_buffer =
            |next: &&Reverse<(u64, usize)>| usize::from(self.streams[next.0.1].buffer) == buffer;
        let first = self.queue.peek().filter(is_in_buffer);
        let &Reverse((_, index)) =
            first.or_else(|| self.queue.iter().filter(is_in_buffer).max())?;
        let stream = &mut self.streams[index];
        let event = current(self.trace, stream)?;
        stream.taken = take(&event);
        Some(event)
    }

    pub fn take_fault(&mut self) -> Option<Error> {
        self.shared.fault.0.take()
    }

    /// How many bytes of the file's records have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        (self.shared.file_bytes.min(self.total_bytes), self.total_bytes)
    }

    /// How many bytes have been loaded so far, after decompression.
    #[inline]
    pub fn loaded_bytes(&self) -> u64 {
        self.shared.page_bytes
    }
}

#[inline(always)]
fn current<'t>(trace: &'t Trace, stream: &Stream<'t>) -> Option<Event<'t>> {
    let data = stream.record().filter(|_| !stream.taken)?;
    Some(Event::from_page(trace, stream.buffer, stream.cpu, stream.time, data))
}
