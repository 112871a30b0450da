//! trace.dat as a source of pages.

use tep_core::page::{self, Header};

use super::{Blocks, Dat};
use crate::compression::Decompressor;
use crate::input::Bytes;
use crate::pages::time::CpuClock;
use crate::pages::{Block, Merge, Pages, Stream, Supply, describe};
use crate::reader::Reader;
use crate::{Result, Schema, limits};

/// A chunk is unpacked at most this often, which is more than trace-cmd's chunks have pages.
const MOST_PIECES: usize = 16;

#[derive(Default)]
pub(crate) struct FilePages<'t> {
    cpus: Vec<CpuPages<'t>>,
    decompressor: Decompressor,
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
}

impl Dat {
    /// Starts a pass over the CPUs that `wanted` accepts, given a buffer's index and a CPU.
    pub fn merge<'t>(
        &'t self,
        schema: &'t Schema,
        file: &Reader<'t>,
        wanted: impl Fn(usize, u32) -> bool,
    ) -> Merge<'t> {
        let (mut pages, mut streams) = (FilePages::default(), Vec::new());
        for (index, buffer) in self.buffers.iter().enumerate() {
            let page_size = buffer.page_size as usize;
            for &(cpu, extent) in buffer.cpus.iter().filter(|(cpu, _)| wanted(index, *cpu)) {
                let blocks = Blocks::new(file, extent, page_size, describe(&buffer.name, cpu));
                let clock = CpuClock::new(&self.time, index == 0, cpu);
                let mut stream =
                    Stream::new((index, &buffer.name), cpu, self.layout, page_size, clock);
                stream.counted = buffer.losses.get(&cpu).copied().unwrap_or_default();
                if stream.counted.overwritten > 0
                    && self.reports_loss(blocks.clone(), page_size, &mut pages.decompressor)
                {
                    stream.counted.overwritten = 0;
                }
                pages.cpus.push(CpuPages { blocks, page_size, given: 0 });
                pages.total_bytes += extent.len.min(file.input_len());
                streams.push(stream);
            }
        }
        // A fuzzer's small files should be read in pieces too.
        let budget = if cfg!(fuzzing) { 8 << 10 } else { limits::HELD.most as usize / 2 };
        pages.share = budget / streams.len().max(1);
        Merge::new(schema, streams, Pages::File(pages))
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
        let CpuPages { blocks, page_size, given } = &mut self.cpus[stream];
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
        Ok(Supply::Pages(Block { bytes, offset, was_compressed, is_cut }))
    }

    pub fn progress(&self) -> (u64, u64) {
        (self.read_bytes.min(self.total_bytes), self.total_bytes)
    }
}
