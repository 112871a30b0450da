//! The storage of one task name.
//!
//! C keeps pointers to a name, and other threads may be reading it, so the storage is never freed
//! before the handle is. It can be written again, which is why it is made of atomics.

use std::ffi::c_char;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use tep_core::memory::{self, OutOfMemory};
use tep_core::sink::{BLOCK_SIZE, Scratch, ShortText, Sink};
use tep_core::text::until_nul;

/// A name and its NUL. The last byte of the storage that can hold text is always 0.
pub(super) struct TaskName {
    /// The block of a [`ShortText`], if the name fits one with its NUL. The kernel's all do.
    short: [AtomicU64; BLOCK_SIZE / 8],
    /// Empty for a short name.
    long: Box<[AtomicU8]>,
}

impl TaskName {
    pub(super) fn new(text: &[u8]) -> Result<Self, OutOfMemory> {
        let long = memory::collect((0..Self::long_size_for(text)).map(|_| AtomicU8::new(0)))?;
        let name = Self { short: Default::default(), long: long.into() };
        name.write(text);
        Ok(name)
    }

    fn long_size_for(text: &[u8]) -> usize {
        if text.len() < BLOCK_SIZE - 1 { 0 } else { (text.len() + 1).next_power_of_two() }
    }

    /// Whether this is storage of the size that `text` needs.
    pub(super) fn suits(&self, text: &[u8]) -> bool {
        self.long.len() == Self::long_size_for(text)
    }

    /// Stores a text that the storage [suits](Self::suits).
    pub(super) fn write(&self, text: &[u8]) {
        if let Some(short) = ShortText::<BLOCK_SIZE>::new(text).filter(|_| self.long.is_empty()) {
            for (word, bytes) in self.short.iter().zip(short.block().chunks(8)) {
                word.store(u64::from_ne_bytes(std::array::from_fn(|at| bytes[at])), Relaxed);
            }
        }
        for (at, byte) in self.long.iter().enumerate() {
            byte.store(text.get(at).copied().unwrap_or(0), Relaxed);
        }
    }

    pub(super) fn as_ptr(&self) -> *const c_char {
        if self.long.is_empty() { self.short.as_ptr().cast() } else { self.long.as_ptr().cast() }
    }

    /// A copy, if the name is short.
    #[inline]
    pub(super) fn short(&self) -> Option<ShortText> {
        let mut block = [0; BLOCK_SIZE];
        for (bytes, word) in block.chunks_exact_mut(8).zip(&self.short) {
            bytes.copy_from_slice(&word.load(Relaxed).to_ne_bytes());
        }
        self.long.is_empty().then(|| ShortText::from_block(block))
    }

    /// Gives a copy of the text to `read`.
    #[inline]
    pub(super) fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        let (short, mut long);
        read(if let Some(copy) = self.short() {
            short = copy;
            short.bytes()
        } else {
            long = Scratch::default();
            self.long.iter().for_each(|byte| long.put_byte(byte.load(Relaxed)));
            until_nul(long.text())
        })
    }

    pub(super) fn is(&self, text: &[u8]) -> bool {
        self.read(|own| own == text)
    }
}
