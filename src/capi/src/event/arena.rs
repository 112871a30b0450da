//! Memory for the C structs and strings of events: never moved, and freed all at once.

use std::ffi::c_char;
use std::mem::MaybeUninit;

/// As large and as strictly aligned as any member of the C structs.
type Word = MaybeUninit<u64>;

const BLOCK_WORDS: usize = 8192;

pub(crate) struct Arena {
    blocks: Vec<*mut [Word]>,
    next: *mut Word,
    words_left: usize,
}

impl Default for Arena {
    fn default() -> Self {
        Self { blocks: Vec::new(), next: std::ptr::dangling_mut(), words_left: 0 }
    }
}

impl Arena {
    /// Uninitialised room for `count` values.
    #[inline]
    pub(crate) fn reserve<T>(&mut self, count: usize) -> *mut T {
        const { assert!(align_of::<T>() <= align_of::<Word>() && !std::mem::needs_drop::<T>()) };
        let words = (count * size_of::<T>()).div_ceil(size_of::<Word>());
        if words > self.words_left {
            self.add_block(words.max(BLOCK_WORDS));
        }
        let start = self.next;
        self.next = start.wrapping_add(words);
        self.words_left -= words;
        start.cast()
    }

    #[cold]
    fn add_block(&mut self, words: usize) {
        let block = Box::into_raw(Box::<[u64]>::new_uninit_slice(words));
        self.blocks.push(block);
        (self.next, self.words_left) = (block.cast(), words);
    }

    #[inline]
    pub(crate) fn add<T>(&mut self, value: T) -> *mut T {
        let place = self.reserve::<T>(1);
        // SAFETY: the place is new, and fits a `T`.
        unsafe { place.write(value) };
        place
    }

    /// A NUL-ended copy of `text`.
    #[inline]
    pub(crate) fn string(&mut self, text: &[u8]) -> *mut c_char {
        let copy = self.reserve::<u8>(text.len() + 1);
        // SAFETY: the place is new, and fits the text and a NUL.
        unsafe {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            copy.add(text.len()).write(0);
        }
        copy.cast()
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &block in &self.blocks {
            // SAFETY: each block came from `Box::into_raw`, and is freed once.
            drop(unsafe { Box::from_raw(block) });
        }
    }
}
