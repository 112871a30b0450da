//! Where printed text goes.

use crate::memory::OutOfMemory;

/// How many bytes [`Sink::spare_capacity`] makes room for.
pub const SPARE_CAPACITY: usize = u8::MAX as usize;

/// The size of the largest block that may be passed to [`Sink::put_block`].
pub const BLOCK_SIZE: usize = 32;

/// A text that is shorter than a block of `N` bytes, and so can be printed with one copy of fixed
/// size. The block's last byte is the text's length.
#[derive(Clone, Copy, Debug)]
pub struct ShortText<const N: usize = BLOCK_SIZE>([u8; N]);

impl<const N: usize> ShortText<N> {
    const MAX_LEN: usize = N - 1;

    /// `None` if the text is as long as the block, or longer.
    pub const fn new(text: &[u8]) -> Option<Self> {
        let (mut block, mut at) = ([0; N], 0);
        while at < text.len() && at < Self::MAX_LEN {
            block[at] = text[at];
            at += 1;
        }
        block[N - 1] = at as u8;
        if at == text.len() { Some(Self(block)) } else { None }
    }

    /// The text that [`Self::block`] gave.
    #[inline]
    pub fn from_block(block: [u8; N]) -> Self {
        Self(block)
    }

    /// The text, then zeros, then its length.
    pub fn block(&self) -> [u8; N] {
        self.0
    }

    /// Cuts a text of any length into pieces: those before the last, and the last.
    pub fn split(text: &[u8]) -> (impl Iterator<Item = Self>, Self) {
        let mut pieces = text.chunks(Self::MAX_LEN).filter_map(Self::new);
        let last = pieces.next_back().unwrap_or(Self([0; N]));
        (pieces, last)
    }

    /// The text.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // The remainder changes nothing, and spares a check.
        &self.0[..usize::from(self.0[N - 1]) % N]
    }

    /// Prints it, but no more than `limit` bytes.
    #[inline]
    pub fn print(&self, limit: usize, out: &mut impl Sink) {
        out.put_block(&self.0, limit.min(self.bytes().len()));
    }
}

/// A growing buffer of text. The text is bytes, since traced strings need not be UTF-8.
pub trait Sink {
    /// Room for a few short writes; see [`Self::spare_capacity`].
    type SpareCapacity<'a>: Sink
    where
        Self: 'a;

    /// Makes room for [`SPARE_CAPACITY`] bytes, which can then be written with no further checks. They
    /// join the text when the result is dropped. `None` if there is no memory for them.
    fn spare_capacity(&mut self) -> Option<Self::SpareCapacity<'_>>;

    /// Appends `bytes`.
    fn put(&mut self, bytes: &[u8]);

    /// Appends the first `len` bytes of `block`. A sink may copy the whole block and then keep a
    /// part, which is much faster than a copy of variable length.
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize);

    /// Everything written so far.
    fn text(&mut self) -> &mut [u8];

    /// Drops all but the first `len` bytes.
    fn truncate(&mut self, len: usize);

    /// Appends one byte.
    #[inline]
    fn put_byte(&mut self, byte: u8) {
        self.put_block(&[byte], 1);
    }

    /// Appends `count` copies of `byte`.
    #[inline]
    fn fill(&mut self, byte: u8, mut count: usize) {
        while count > 16 {
            self.put_block(&[byte; 16], 16);
            count -= 16;
        }
        self.put_block(&[byte; 16], count);
    }
}

impl Sink for Vec<u8> {
    type SpareCapacity<'a> = &'a mut Self;

    #[inline]
    fn spare_capacity(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        let end = self.len() + len;
        self.extend_from_slice(block);
        Vec::truncate(self, end);
    }

    #[inline]
    fn text(&mut self) -> &mut [u8] {
        self
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        Vec::truncate(self, len);
    }
}

/// Text that is dropped before the call returns. Unlike a `Vec`, it survives a failed allocation.
#[derive(Debug, Default)]
pub struct Scratch {
    text: Vec<u8>,
    failed: bool,
}

impl Scratch {
    /// The text, if there was memory for all of it.
    pub fn finish(self) -> Result<Vec<u8>, OutOfMemory> {
        if self.failed { Err(OutOfMemory) } else { Ok(self.text) }
    }
}

impl Sink for Scratch {
    type SpareCapacity<'a> = &'a mut Self;

    fn spare_capacity(&mut self) -> Option<&mut Self> {
        (!self.failed).then_some(self)
    }

    // Every printer has a copy for this sink, which is seldom used and should be small.
    #[inline(never)]
    fn put(&mut self, bytes: &[u8]) {
        match self.text.try_reserve(bytes.len()) {
            Ok(()) => self.text.extend_from_slice(bytes),
            Err(_) => self.failed = true,
        }
    }

    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        self.put(&block[..len.min(N)]);
    }

    fn text(&mut self) -> &mut [u8] {
        &mut self.text
    }

    fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
    }
}

impl<S: Sink> Sink for &mut S {
    type SpareCapacity<'a>
        = S::SpareCapacity<'a>
    where
        Self: 'a;

    #[inline]
    fn spare_capacity(&mut self) -> Option<S::SpareCapacity<'_>> {
        (**self).spare_capacity()
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        (**self).put(bytes);
    }

    #[inline]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        (**self).put_block(block, len);
    }

    #[inline]
    fn text(&mut self) -> &mut [u8] {
        (**self).text()
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        (**self).truncate(len);
    }
}
