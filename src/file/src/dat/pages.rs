//! trace.dat as a source of pages.

use super::{Blocks, Dat};
use crate::compression::Decompressor;
use crate::pages::time::CpuClock;
use crate::pages::{Block, Merge, Pages, Stream, Supply, describe};
use crate::reader::Reader;
use crate::{Result, Schema};

#[derive(Default)]
pub(crate) struct FilePages<'t> {
    cpus: Vec<Blocks<'t>>,
    decompressor: Decompressor,
    /// How many bytes of the file have been read, and how many all the CPUs have.
    read_bytes: u64,
    total_bytes: u64,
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
                pages.cpus.push(Blocks::new(file, extent, page_size, describe(&buffer.name, cpu)));
                pages.total_bytes += extent.len.min(file.input_len());
                let clock = CpuClock::new(&self.time, index == 0, cpu);
                streams.push(Stream::new(
                    (index, &buffer.name),
                    cpu,
                    self.layout,
                    page_size,
                    clock,
                ));
            }
        }
        Merge::new(schema, streams, Pages::File(pages))
    }
}

impl<'t> FilePages<'t> {
    pub fn read(&mut self, stream: usize) -> Result<Supply<Block<'t>>> {
        let blocks = &mut self.cpus[stream];
        let offset = blocks.position();
        let Some(bytes) = blocks.next(&mut self.decompressor) else { return Ok(Supply::End) };
        self.read_bytes += blocks.position() - offset;
        let (was_compressed, is_cut) = (blocks.is_compressed(), blocks.is_cut());
        Ok(Supply::Pages(Block { bytes: bytes?, offset, was_compressed, is_cut }))
    }

    pub fn progress(&self) -> (u64, u64) {
        (self.read_bytes.min(self.total_bytes), self.total_bytes)
    }
}
