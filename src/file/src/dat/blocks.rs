//! An extent of the file as a series of blocks, decompressed where need be.

use super::Extent;
use crate::compression::{self, Compression, Decompressor};
use crate::input::Bytes;
use crate::metadata::undecodable;
use crate::reader::{Reader, WINDOW};
use crate::{Result, limits};

#[derive(Clone)]
pub(crate) struct Blocks<'t> {
    reader: Reader<'t>,
    compression: Option<Compression>,
    page_size: usize,
    /// The start of a page that the last chunk ended in.
    unfinished: Vec<u8>,
    /// How many compressed chunks remain, once their count has been read.
    chunks: Option<u32>,
    /// The error that comes after the last block.
    ending: Option<Result<()>>,
    /// Where the latest block starts in the file.
    start: u64,
}

impl<'t> Blocks<'t> {
    pub fn new(file: &Reader<'t>, extent: Extent, page_size: usize, part: String) -> Self {
        let Extent { offset, len, compression } = extent;
        // Some versions of trace-cmd leave the count of chunks out of the length.
        let len = len.saturating_add(if compression.is_some() { 4 } else { 0 });
        let (reader, unfinished) = (file.range(offset, len, part), Vec::new());
        Self {
            reader,
            compression,
            page_size,
            unfinished,
            chunks: None,
            ending: None,
            start: offset,
        }
    }

    /// The next block. An error spoils one block only: ask again until there is `None`.
    pub fn next(&mut self, decompressor: &mut Decompressor) -> Option<Result<Bytes<'t>>> {
        if let Some(ending) = &mut self.ending {
            return std::mem::replace(ending, Ok(())).err().map(Err);
        }
        self.start = self.reader.position();
        let block = match self.compression {
            None => self.plain().map(|block| block.map(Ok)),
            Some(kind) => {
                self.chunk(kind, decompressor).map(|chunk| Some(self.whole_pages(chunk?)))
            }
        };
        block.unwrap_or_else(|error| {
            self.ending = Some(Ok(()));
            Some(Err(error))
        })
    }

    fn plain(&mut self) -> Result<Option<Bytes<'t>>> {
        if self.reader.remaining() == 0 {
            return Ok(None);
        }
        let size = WINDOW.next_multiple_of(self.page_size);
        let block = self.reader.take_up_to(size)?;
        if block.len() < size && self.reader.remaining() > 0 {
            self.ending = Some(Err(self.reader.cut()));
        }
        Ok(Some(block))
    }

    /// The outer error ends the extent; after the inner one the next chunk can still be found.
    fn chunk(
        &mut self,
        kind: Compression,
        decompressor: &mut Decompressor,
    ) -> Result<Option<Result<Vec<u8>>>> {
        let chunks = match self.chunks {
            Some(chunks) => chunks,
            None => self.reader.u32()?,
        };
        self.chunks = Some(chunks.saturating_sub(1));
        if chunks == 0 {
            // Padding may follow, but not another chunk.
            let more = self.reader.remaining() > 12 && self.reader.peek(8)?.iter().any(|&b| b != 0);
            return if more {
                Err(self.reader.damaged("data follows the last chunk"))
            } else {
                Ok(None)
            };
        }
        let packed_size = self.reader.limited(4, limits::CHUNK)?;
        let size = self.reader.limited(4, limits::CHUNK);
        if packed_size == 0 {
            return Err(self.reader.damaged("a compressed chunk is empty"));
        }
        let whole = self.reader.require(packed_size as u64);
        let packed = self.reader.take_up_to(packed_size)?;
        if packed.len() < packed_size {
            self.ending = Some(whole.and(Err(self.reader.cut())));
            return Ok(Some(Ok(compression::start_of_block(kind, &packed, size?))));
        }
        Ok(Some(size.and_then(|size| {
            let block = decompressor.block(kind, &packed, size);
            block.map_err(|cause| undecodable(self.part(), self.start, &cause))
        })))
    }

    /// Joins a chunk to what the last one left of a page, and keeps back its own unfinished page.
    fn whole_pages(&mut self, chunk: Result<Vec<u8>>) -> Result<Bytes<'t>> {
        let before = std::mem::take(&mut self.unfinished);
        let mut block = if before.is_empty() { chunk? } else { [before, chunk?].concat() };
        if self.chunks != Some(0) && self.ending.is_none() {
            self.unfinished = block[block.len() - block.len() % self.page_size..].to_vec();
            block.truncate(block.len() - self.unfinished.len());
        }
        Ok(block.into())
    }

    fn part(&self) -> &str {
        &self.reader.part
    }

    pub fn is_compressed(&self) -> bool {
        self.compression.is_some()
    }

    /// How far the file has been read.
    pub fn position(&self) -> u64 {
        self.reader.position()
    }

    /// Whether the file ends inside the latest block.
    pub fn is_cut(&self) -> bool {
        matches!(self.ending, Some(Err(_)))
    }
}
