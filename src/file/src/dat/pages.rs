//! trace.dat as a source of pages.

use tep_core::page::{self, Header};

use super::blocks::Place;
use super::index::CpuIndex;
use super::{Blocks, BufferData, Dat, Extent, TimeIndex};
use crate::compression::Decompressor;
use crate::input::Bytes;
use crate::pages::time::CpuClock;
use crate::pages::{Block, Merge, Pages, Stream, Supply, describe};
use crate::reader::Reader;
use crate::{Result, Schema, Unpacker, limits};

/// A chunk is unpacked at most this often, which is more than trace-cmd's chunks have pages.
const MOST_PIECES: usize = 16;
/// How many bytes of one CPU's pages other threads may decompress ahead of the merge.
const MOST_AHEAD: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct FilePages<'t> {
    cpus: Vec<CpuPages<'t>>,
    decompressor: Decompressor,
    pub unpacker: Option<Unpacker>,
    /// How much of a chunk each CPU may hold at once.
    share: usize,
    /// How many bytes of the file have been read, and how many all the CPUs have.
    read_bytes: u64,
    total_bytes: u64,
}

struct CpuPages<'t> {
    blocks: Blocks<'t>,
    page_size: usize,
    /// How much of the next block has been given already.
    given: usize,
    /// How many bytes of pages it offers to other threads. It grows until they keep up.
    ahead: usize,
}

impl Dat {
    /// Starts a pass over the CPUs that `wanted` accepts, given a buffer's index and a CPU. `places`
    /// says where each of those is entered, if not at its start.
    pub fn merge<'t>(
        &'t self,
        schema: &'t Schema,
        file: &Reader<'t>,
        wanted: impl Fn(usize, u32) -> bool,
        places: &[Option<Place>],
    ) -> Merge<'t> {
        let (mut pages, mut streams) = (FilePages::default(), Vec::new());
        for (index, buffer, cpu, extent) in self.cpus(wanted) {
            let (mut blocks, clock) = self.open_cpu(file, index, cpu, extent);
            let page_size = buffer.page_size as usize;
            let mut stream = Stream::new((index, &buffer.name), cpu, self.layout, page_size, clock);
            stream.counted = buffer.losses.get(&cpu).copied().unwrap_or_default();
            if let Some(&Some(place)) = places.get(streams.len()) {
                blocks = blocks.from(place);
                pages.read_bytes += blocks.position() - extent.offset;
                stream.has_started = true;
                stream.counted.overwritten = 0;
            }
            if stream.counted.overwritten > 0
                && self.reports_loss(blocks.clone(), page_size, &mut pages.decompressor)
            {
                stream.counted.overwritten = 0;
            }
            pages.cpus.push(CpuPages { blocks, page_size, given: 0, ahead: 0 });
            pages.total_bytes += extent.len.min(file.input_len());
            streams.push(stream);
        }
        // A fuzzer's small files should be read in pieces too.
        let budget = if cfg!(fuzzing) { 8 << 10 } else { limits::HELD.most as usize / 2 };
        pages.share = budget / streams.len().max(1);
        Merge::new(schema, streams, Pages::File(pages))
    }

    /// The places of the CPUs that `wanted` accepts. `None` if one is cut, damaged or out of order.
    pub fn index<'t>(
        &'t self,
        file: &Reader<'t>,
        wanted: impl Fn(usize, u32) -> bool,
    ) -> Option<TimeIndex<'t>> {
        let index_cpu = |(index, buffer, cpu, extent): (_, &BufferData, _, _)| {
            let (blocks, clock) = self.open_cpu(file, index, cpu, extent);
            let (layout, page_size) = (self.layout, buffer.page_size as usize);
            Some(CpuIndex { places: blocks.places()?, blocks, layout, page_size, clock })
        };
        TimeIndex::new(self.cpus(wanted).map(index_cpu).collect::<Option<_>>()?)
    }

    /// The wanted CPUs in the order of the merge's streams, each after its buffer and that one's index.
    fn cpus(
        &self,
        wanted: impl Fn(usize, u32) -> bool,
    ) -> impl Iterator<Item = (usize, &BufferData, u32, Extent)> {
        let all = self.buffers.iter().enumerate().flat_map(|(index, buffer)| {
            buffer.cpus.iter().map(move |&(cpu, extent)| (index, buffer, cpu, extent))
        });
        all.filter(move |&(index, _, cpu, _)| wanted(index, cpu))
    }

    fn open_cpu<'t>(
        &'t self,
        file: &Reader<'t>,
        index: usize,
        cpu: u32,
        extent: Extent,
    ) -> (Blocks<'t>, CpuClock<'t>) {
        let BufferData { name, page_size, .. } = &self.buffers[index];
        let blocks = Blocks::new(file, extent, *page_size as usize, describe(name, cpu));
        (blocks, CpuClock::new(&self.time, index == 0, cpu))
    }

    /// Whether any page says that events were lost. If so, the pages say where the overwritten
    /// events were. It is nearly always the first page.
    fn reports_loss(&self, mut blocks: Blocks, page_size: usize, zstd: &mut Decompressor) -> bool {
        let follows_loss = |page: &[u8]| {
            Header::read(self.layout, page)
                .is_some_and(|header| !matches!(header.lost(self.layout, page), page::Lost::None))
        };
        let mut blocks = std::iter::from_fn(|| blocks.next(zstd)).flatten();
        blocks.any(|block| block.chunks(page_size).any(follows_loss))
    }
}

impl<'t> FilePages<'t> {
    pub fn read(&mut self, stream: usize) -> Result<Supply<Block<'t>>> {
        let CpuPages { blocks, page_size, given, ahead } = &mut self.cpus[stream];
        let was_ready = blocks.is_next_ready();
        let (offset, was_compressed) = (blocks.position(), blocks.is_compressed());
        let may_be_split = was_compressed && (self.share as u64) < limits::CHUNK.most;
        let before = may_be_split.then(|| blocks.clone());
        let Some(bytes) = blocks.next(&mut self.decompressor) else { return Ok(Supply::End) };
        let (start, is_cut) = (std::mem::take(given), blocks.is_cut());
        let mut bytes = bytes?;

        // With many CPUs or large pages, a chunk for each would not fit in memory. Then a CPU
        // holds a piece of its chunk, and unpacks the chunk again for the next piece.
        let piece = self.share.max(bytes.len() / MOST_PIECES).next_multiple_of(*page_size);
        if let Some(before) = before.filter(|_| bytes.len() > piece) {
            let end = bytes.len().min(start + piece);
            if end < bytes.len() {
                (*blocks, *given) = (before, end);
            }
            bytes = Bytes::from(bytes[start.min(end)..end].to_vec());
        }
        self.read_bytes += blocks.position() - offset;
        if let Some(unpacker) = &self.unpacker {
            let more = if was_ready { 0 } else { bytes.len() };
            *ahead = (*ahead + more).min(MOST_AHEAD).min(self.share / 8);
            blocks.read_ahead(*ahead, unpacker);
        }
        Ok(Supply::Pages(Block { bytes, offset, was_compressed, is_cut }))
    }

    pub fn progress(&self) -> (u64, u64) {
        (self.read_bytes.min(self.total_bytes), self.total_bytes)
    }
}
