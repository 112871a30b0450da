//! Where printed text goes.

/// A growing buffer of text. The text is bytes, since traced strings need not be UTF-8.
pub trait Sink {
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
    #[inline(always)]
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
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline(always)]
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
