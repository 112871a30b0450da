//! Splits perf's data into records, and unpacks those that hold others.
//!
//! All compressed records are pieces of one zstd stream, and a record inside it may span pieces.

use tep_core::ByteOrder;
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::{DATA, record};
use crate::input::Bytes;
use crate::metadata::{MAGIC, undecodable};
use crate::reader::Reader;
use crate::{Error, Result};

const HEADER_SIZE: usize = 8;
/// How much is decompressed at once: more than the largest record.
const UNPACKED_SIZE: usize = 128 << 10;

/// One record.
pub(super) struct Frame<'s> {
    pub kind: u32,
    pub misc: u16,
    /// Its place in the file, or that of the compressed record it came from.
    pub place: u64,
    /// The record, header included.
    pub bytes: Bytes<'s>,
}

impl<'s> Frame<'s> {
    pub fn new(order: ByteOrder, place: u64, bytes: Bytes<'s>) -> Self {
        let (kind, misc) = (order.u32(&bytes, 0).unwrap_or(0), order.u16(&bytes, 4).unwrap_or(0));
        Self { kind, misc, place, bytes }
    }

    pub fn body(&self) -> &[u8] {
        &self.bytes[HEADER_SIZE..]
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.kind, record::COMPRESSED | record::COMPRESSED_ALIGNED)
    }

    /// Whether it is a record of perf's type for the formats that has them inside, as older
    /// simpleperf writes it. perf puts them after the record.
    pub fn holds_tracing_data(&self) -> bool {
        let content = self.bytes.get(HEADER_SIZE + 4..).unwrap_or_default();
        self.kind == record::TRACING_DATA && content.starts_with(MAGIC)
    }

    pub fn too_short(&self) -> Error {
        let cause = format!("a record of type {} is too short for its content", self.kind);
        Error::damaged(DATA, self.place, cause)
    }
}

/// The size of the record that `bytes` start with, if they hold its header.
fn declared_size(order: ByteOrder, bytes: &[u8], place: u64) -> Result<Option<usize>> {
    match order.u16(bytes, 6).map(usize::from) {
        Some(size @ ..HEADER_SIZE) => {
            Err(Error::damaged(DATA, place, format!("a record cannot have {size} bytes")))
        }
        size => Ok(size),
    }
}

pub(super) struct Frames<'s> {
    reader: Reader<'s>,
    start: u64,
    end: u64,
    unpacker: Option<Unpacker<'s>>,
}

impl<'s> Frames<'s> {
    /// The records in `len` bytes from `start`, or from there to the end of the file.
    pub fn new(file: &Reader<'s>, start: u64, len: Option<u64>) -> Self {
        let reader = file.range(start, len.unwrap_or(u64::MAX), DATA);
        let end = len.map_or(file.input_len(), |len| start.saturating_add(len));
        Self { reader, start, end, unpacker: None }
    }

    /// The entries of a table that are framed as records are. `reader` covers the table.
    pub fn of_table(reader: Reader<'s>) -> Self {
        let start = reader.position();
        Self { start, end: start + reader.remaining(), reader, unpacker: None }
    }

    /// The next record of the file itself. Nothing can be read after an error.
    pub fn next_outer(&mut self) -> Result<Option<Frame<'s>>> {
        let (order, place) = (self.reader.order, self.reader.position());
        if place >= self.end {
            return Ok(None);
        }
        let size = declared_size(order, self.reader.peek(HEADER_SIZE)?, place)?;
        let frame = Frame::new(order, place, self.reader.take(size.unwrap_or(HEADER_SIZE))?);
        // Two kinds of record are followed by data that their size does not count.
        let attached = match frame.kind {
            record::TRACING_DATA if frame.holds_tracing_data() => Some(0),
            record::TRACING_DATA => order.u32(frame.body(), 0).map(u64::from),
            record::AUXTRACE => order.u64(frame.body(), 0),
            _ => return Ok(Some(frame)),
        };
        self.reader.skip(attached.ok_or_else(|| frame.too_short())?)?;
        Ok(Some(frame))
    }

    /// The next record, compressed or not. Nothing can be read after an error.
    pub fn next(&mut self) -> Result<Option<Frame<'s>>> {
        let order = self.reader.order;
        loop {
            if let Some(unpacker) = &mut self.unpacker {
                if let Some(frame) = unpacker.next(order)? {
                    return Ok(Some(frame));
                }
            }
            match (self.next_outer()?, &mut self.unpacker) {
                (Some(frame), Some(unpacker)) if frame.is_compressed() => {
                    unpacker.feed(order, &frame)?;
                }
                (Some(frame), none) if frame.is_compressed() => {
                    none.insert(Unpacker::new()?).feed(order, &frame)?;
                }
                (None, Some(unpacker)) if !unpacker.unpacked.is_empty() => {
                    return Err(self.reader.damaged("the compressed data ends inside a record"));
                }
                (frame, _) => return Ok(frame),
            }
        }
    }

    /// How many bytes have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        let total = self.end.min(self.reader.input_len()).saturating_sub(self.start);
        ((self.reader.position() - self.start).min(total), total)
    }
}

struct Unpacker<'s> {
    decoder: Decoder<'static>,
    place: u64,
    /// What the decoder has not yet taken, and what it has given that is not yet handed out.
    packed: Bytes<'s>,
    unpacked: Bytes<'s>,
    /// Whether the decoder has given all that its input so far allows.
    drained: bool,
}

impl<'s> Unpacker<'s> {
    fn new() -> Result<Self> {
        let (packed, unpacked) = (Bytes::EMPTY, Bytes::EMPTY);
        Ok(Self { decoder: Decoder::new()?, place: 0, packed, unpacked, drained: true })
    }

    fn feed(&mut self, order: ByteOrder, frame: &Frame<'s>) -> Result<()> {
        let mut piece = HEADER_SIZE..frame.bytes.len();
        if frame.kind == record::COMPRESSED_ALIGNED {
            let len = order.u64(frame.body(), 0).filter(|len| *len <= piece.len() as u64 - 8);
            piece.start += 8;
            piece.end = piece.start + len.ok_or_else(|| frame.too_short())? as usize;
        }
        (self.packed, self.place, self.drained) = (frame.bytes.slice(piece), frame.place, false);
        Ok(())
    }

    /// The next record, or `None` if that needs another piece.
    fn next(&mut self, order: ByteOrder) -> Result<Option<Frame<'s>>> {
        loop {
            let available = self.unpacked.len();
            match declared_size(order, &self.unpacked, self.place)? {
                Some(size) if size <= available => {
                    let frame = Frame::new(order, self.place, self.unpacked.slice(0..size));
                    self.unpacked = self.unpacked.slice(size..available);
                    return Ok(Some(frame));
                }
                _ if self.drained => return Ok(None),
                _ => self.unpack()?,
            }
        }
    }

    fn unpack(&mut self) -> Result<()> {
        let mut block = Vec::with_capacity(UNPACKED_SIZE);
        block.extend_from_slice(&self.unpacked);
        let mut input = InBuffer::around(&self.packed);
        let mut output = OutBuffer::around_pos(&mut block, self.unpacked.len());
        let run = self.decoder.run(&mut input, &mut output);
        run.map_err(|cause| undecodable(DATA, self.place, &cause))?;
        self.drained = input.pos() == self.packed.len() && output.pos() < output.capacity();
        self.packed = self.packed.slice(input.pos()..self.packed.len());
        // Waiting records keep the block alive, so it must not be mostly empty.
        block.shrink_to_fit();
        self.unpacked = block.into();
        Ok(())
    }
}
