//! Storage for the names of symbols.

use crate::memory::{self, OutOfMemory};

/// Where a name lies in [`Names`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Name {
    block: u32,
    start: u16,
    pub(super) len: u16,
}

/// NUL-ended names in blocks that never grow, so that they never move.
#[derive(Debug, Default)]
pub(super) struct Names {
    blocks: Vec<Vec<u8>>,
}

impl Names {
    /// Blocks double from the first size to the second, so that a table of few names stays small.
    const FIRST_BLOCK_SIZE: usize = 1 << 8;
    const BLOCK_SIZE: usize = 1 << 16;

    #[inline]
    pub(super) fn add(&mut self, name: &[u8]) -> Result<Name, OutOfMemory> {
        let name = &name[..name.len().min(Self::BLOCK_SIZE - 1)];
        let room = |block: &Vec<u8>| block.capacity().min(Self::BLOCK_SIZE) - block.len();
        if self.blocks.last().is_none_or(|block| name.len() >= room(block)) {
            self.add_block(name.len() + 1)?;
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let start = block.len() as u16;
        block.extend_from_slice(name);
        block.push(0);
        Ok(Name { block: last as u32, start, len: name.len() as u16 })
    }

    #[cold]
    fn add_block(&mut self, least: usize) -> Result<(), OutOfMemory> {
        let size = self.blocks.last().map_or(Self::FIRST_BLOCK_SIZE, |last| 2 * last.capacity());
        memory::push(&mut self.blocks, memory::with_capacity(size.clamp(least, Self::BLOCK_SIZE))?)
    }

    #[inline]
    pub(super) fn get(&self, name: Name) -> &[u8] {
        &self.blocks[name.block as usize][name.start.into()..][..name.len.into()]
    }
}
