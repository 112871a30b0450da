//! The one checked reader that every offset and length in a file goes through.

use std::borrow::Cow;

use tep_core::ByteOrder;
use tep_core::text::until_nul;

use crate::input::{Bytes, Input};
use crate::limits::{self, Limit};
use crate::{Error, Result};

/// How much is read at once from an input that is not in memory.
pub(crate) const WINDOW: usize = 32 << 10;

/// How a position in the input becomes a place in the file.
#[derive(Clone, Copy)]
enum Origin {
    /// The input is the file.
    File,
    /// The input is a piece of the file, or was decompressed from one, that starts here.
    Piece(u64),
}

/// Reads a range of an input from front to back.
#[derive(Clone)]
pub(crate) struct Reader<'s> {
    input: Input<'s>,
    origin: Origin,
    position: u64,
    /// Where the range is declared to end. The input may end sooner.
    end: u64,
    window: Bytes<'s>,
    window_start: u64,
    pub order: ByteOrder,
    /// What is being read, for messages.
    pub part: Cow<'static, str>,
}

impl<'s> Reader<'s> {
    /// A reader at the start of a file.
    pub fn new(input: Input<'s>, order: ByteOrder) -> Self {
        let (window, part) = (Bytes::EMPTY, "the file header".into());
        let origin = Origin::File;
        Self { input, origin, position: 0, end: u64::MAX, window, window_start: 0, order, part }
    }

    /// A reader of `bytes`, which come from `offset` in the file.
    pub fn piece(bytes: &'s [u8], offset: u64, order: ByteOrder, part: &'static str) -> Self {
        let whole = Self::new(Input::Slice(bytes), order).range(0, bytes.len() as u64, part);
        Self { origin: Origin::Piece(offset), ..whole }
    }

    /// Another reader of the same input, for `len` bytes from `start`.
    pub fn range(&self, start: u64, len: u64, part: impl Into<Cow<'static, str>>) -> Self {
        let (end, part) = (start.saturating_add(len), part.into());
        Self { position: start, end, part, window: self.window.clone(), ..*self }
    }

    /// Another reader of the same input, from `start` on.
    pub fn at(&self, start: u64, part: impl Into<Cow<'static, str>>) -> Self {
        self.range(start, u64::MAX, part)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn input_len(&self) -> u64 {
        self.input.len()
    }

    /// How many bytes the range is declared to have left.
    pub fn remaining(&self) -> u64 {
        self.end - self.position
    }

    /// The place in the file.
    pub fn place(&self) -> u64 {
        match self.origin {
            Origin::File => self.position,
            Origin::Piece(start) => start,
        }
    }

    pub fn damaged(&self, cause: impl ToString) -> Error {
        Error::damaged(&*self.part, self.place(), cause)
    }

    /// The error for a read that found the end of the file.
    pub fn cut(&self) -> Error {
        Error::cut(&*self.part, self.input.present_len())
    }

    /// Checks that `len` more bytes are inside the range and the input.
    pub fn require(&self, len: u64) -> Result<()> {
        let left = self.remaining();
        if len > left {
            return Err(self.damaged(format!("{len} bytes are needed where {left} remain")));
        }
        if self.position + len > self.input.len() {
            return Err(self.cut());
        }
        Ok(())
    }

    /// The next `len` bytes, or fewer where the range or the input ends, without moving.
    #[inline]
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        let range = self.fill(len)?;
        Ok(&self.window[range])
    }

    /// Makes the window hold the next `len` bytes, as far as they exist, and says where.
    #[inline]
    fn fill(&mut self, len: usize) -> Result<std::ops::Range<usize>> {
        let len = (len as u64).min(self.remaining());
        if let Some(start) = self.position.checked_sub(self.window_start) {
            if start + len <= self.window.len() as u64 {
                return Ok(start as usize..(start + len) as usize);
            }
        }
        let wanted = len.max(WINDOW as u64).min(self.remaining());
        self.window = self.input.read(self.position, wanted as usize)?;
        self.window_start = self.position;
        Ok(0..self.window.len().min(len as usize))
    }

    /// Takes `len` bytes, or fewer where the range or the input ends.
    #[inline]
    pub fn take_up_to(&mut self, len: usize) -> Result<Bytes<'s>> {
        let range = self.fill(len)?;
        self.position += range.len() as u64;
        Ok(self.window.slice(range))
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Result<Bytes<'s>> {
        self.require(len as u64)?;
        let bytes = self.take_up_to(len)?;
        if bytes.len() < len { Err(self.cut()) } else { Ok(bytes) }
    }

    /// Takes `len` bytes, or stays where it is if they cannot all be read.
    pub fn take_if_whole(&mut self, len: usize) -> Option<Bytes<'s>> {
        let range = self.fill(len).ok().filter(|range| range.len() == len)?;
        self.position += len as u64;
        Some(self.window.slice(range))
    }

    /// Takes a few bytes and reads no others, for a caller that skips what follows them.
    pub fn take_alone<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.require(N as u64)?;
        if self.input.read_into(self.position, &mut bytes)? < N {
            return Err(self.cut());
        }
        self.position += N as u64;
        Ok(bytes)
    }

    pub fn skip(&mut self, len: u64) -> Result<()> {
        self.require(len)?;
        self.position += len;
        Ok(())
    }

    /// Reads an unsigned number of 1, 2, 4 or 8 bytes.
    pub fn number(&mut self, size: usize) -> Result<u64> {
        let bytes = self.take(size)?;
        Ok(self.order.read(&bytes, 0, size).unwrap_or(0))
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(self.number(2)? as u16)
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(self.number(4)? as u32)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.number(8)
    }

    /// Reads a count or length of `size` bytes.
    pub fn limited(&mut self, size: usize, limit: Limit) -> Result<usize> {
        let place = self.place();
        limit.check(self.number(size)?, place)
    }

    /// Reads a length of `size` bytes, and then that many bytes.
    pub fn counted(&mut self, size: usize, limit: Limit) -> Result<Bytes<'s>> {
        let len = self.limited(size, limit)?;
        self.take(len)
    }

    /// Reads a name and the NUL that ends it.
    pub fn name(&mut self) -> Result<String> {
        let ahead = self.peek(limits::NAME.most as usize + 1)?;
        let len = memchr::memchr(0, ahead).unwrap_or(ahead.len());
        limits::NAME.check(len as u64, self.place())?;
        Ok(text(&self.take(len + 1)?))
    }

    /// Reads bytes that the format prescribes.
    pub fn expect(&mut self, label: &[u8]) -> Result<()> {
        let mismatch = self.damaged(format!("{:?} is missing", text(label)));
        if *self.take(label.len())? == *label { Ok(()) } else { Err(mismatch) }
    }
}

/// The text before the first NUL.
pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(until_nul(bytes)).into_owned()
}
