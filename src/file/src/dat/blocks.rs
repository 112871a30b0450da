//! An extent of the file as a series of blocks, decompressed where need be.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Extent;
use crate::compression::{self, Compression, Decompressor};
use crate::input::Bytes;
use crate::metadata::undecodable;
use crate::reader::{Reader, WINDOW};
use crate::unpacker::Chunk;
use crate::{Result, Unpacker, limits};

/// How many places are noted in one extent, so that their memory does not grow with it.
const MOST_PLACES: u64 = 1024;
const CHUNK_HEADER: usize = 8;

/// A start of both a block and a page.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    offset: u64,
    /// How many compressed chunks there are from here on.
    chunks: Option<u32>,
    /// The size of the pages before it.
    pub bytes_before: u64,
}

#[derive(Clone)]
pub(crate) struct Blocks<'t> {
    reader: Reader<'t>,
    compression: Option<Compression>,
    page_size: usize,
    /// The start of a page that the last chunk ended in.
    unfinished: Vec<u8>,
    /// How many compressed chunks remain, once their count has been read.
    chunks: Option<u32>,
    /// The chunks that come next, which `reader` and `chunks` have passed already.
    ahead: VecDeque<Arc<Chunk>>,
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
            ahead: VecDeque::new(),
            ending: None,
            start: offset,
        }
    }

    /// Evenly spread places of an extent that has not been read yet. `None` if it is cut, or if its
    /// chunks do not add up.
    pub fn places(&self) -> Option<Vec<Place>> {
        let mut reader = self.reader.clone();
        if self.compression.is_none() {
            let (start, len) = (reader.position(), reader.remaining());
            reader.require(len).ok()?;
            let step = len.div_ceil(MOST_PLACES).max(1).next_multiple_of(self.page_size as u64);
            let place = |at| Place { offset: start + at, chunks: None, bytes_before: at };
            return Some((0..len.div_ceil(step)).map(|n| place(n * step)).collect());
        }
        let count = reader.u32().ok()?;
        let (mut places, mut bytes_before) = (Vec::new(), 0);
        for passed in 0..count {
            let is_due = places.len() as u64 * u64::from(count) <= u64::from(passed) * MOST_PLACES;
            if is_due && bytes_before % self.page_size as u64 == 0 {
                let (offset, chunks) = (reader.position(), Some(count - passed));
                places.push(Place { offset, chunks, bytes_before });
            }
            let header: [u8; CHUNK_HEADER] = reader.take_alone().ok()?;
            let [packed, size] = [0, 4].map(|at| reader.order.read(&header, at, 4));
            reader.skip(packed.filter(|packed| *packed > 0)?).ok()?;
            bytes_before += size?;
        }
        (!has_more_chunks(&mut reader).ok()?).then_some(places)
    }

    /// The blocks from one of this extent's [places](Self::places) on.
    pub fn from(&self, Place { offset, chunks, .. }: Place) -> Self {
        let len = self.reader.position() + self.reader.remaining() - offset;
        let reader = self.reader.range(offset, len, self.reader.part.clone());
        Self { reader, chunks, start: offset, ..self.clone() }
    }

    /// Offers the next chunks to other threads, until `most` bytes of pages are on offer. A chunk
    /// that is larger, or at all unusual, is left to [`Self::next`].
    pub fn read_ahead(&mut self, most: usize, unpacker: &Unpacker) {
        let (Some(kind), None) = (self.compression, &self.ending) else { return };
        let mut room = most.saturating_sub(self.ahead.iter().map(|chunk| chunk.size).sum());
        while let Some(chunks @ 1..) = self.chunks {
            let (offset, order) = (self.reader.position(), self.reader.order);
            let Ok(header) = self.reader.peek(CHUNK_HEADER) else { return };
            let sizes = [0, 4].map(|at| order.read(header, at, 4).map(|size| size as usize));
            let [Some(packed @ 1..), Some(size @ 1..)] = sizes else { return };
            if packed.max(size) > room {
                return;
            }
            let Some(whole) = self.reader.take_if_whole(CHUNK_HEADER + packed) else { return };
            let chunk =
                Arc::new(Chunk::new(offset, kind, whole.slice(CHUNK_HEADER..whole.len()), size));
            unpacker.offer(&chunk);
            self.ahead.push_back(chunk);
            (self.chunks, room) = (Some(chunks - 1), room - packed.max(size));
        }
    }

    /// Whether another thread has decompressed the next block.
    pub fn is_next_ready(&self) -> bool {
        self.ahead.front().is_some_and(|chunk| chunk.is_ready())
    }

    /// The next block. An error spoils one block only: ask again until there is `None`.
    pub fn next(&mut self, decompressor: &mut Decompressor) -> Option<Result<Bytes<'t>>> {
        if let Some(ending) = &mut self.ending {
            return std::mem::replace(ending, Ok(())).err().map(Err);
        }
        self.start = self.position();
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
        if let Some(chunk) = self.ahead.pop_front() {
            let block = chunk.take(decompressor);
            return Ok(Some(block.map_err(|cause| undecodable(self.part(), self.start, &cause))));
        }
        let chunks = match self.chunks {
            Some(chunks) => chunks,
            None => self.reader.u32()?,
        };
        self.chunks = Some(chunks.saturating_sub(1));
        if chunks == 0 {
            return if has_more_chunks(&mut self.reader)? {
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
        let is_last = self.chunks == Some(0) && self.ahead.is_empty();
        if !is_last && self.ending.is_none() {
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

    /// Where the next block starts in the file.
    pub fn position(&self) -> u64 {
        self.ahead.front().map_or(self.reader.position(), |chunk| chunk.offset)
    }

    /// Whether the file ends inside the latest block.
    pub fn is_cut(&self) -> bool {
        matches!(self.ending, Some(Err(_)))
    }
}

/// Padding may follow the last chunk, but not another.
fn has_more_chunks(reader: &mut Reader) -> Result<bool> {
    Ok(reader.remaining() > 12 && reader.peek(CHUNK_HEADER)?.iter().any(|&byte| byte != 0))
}
