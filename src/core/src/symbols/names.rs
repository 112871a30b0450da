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
    const BLOCK_SIZE: usize = 1 << 16;

    #[inline]
    pub(super) fn add(&mut self, name: &[u8]) -> Result<Name, OutOfMemory> {
        let name = &name[..name.len().min(Self::BLOCK_SIZE - 1)];
        if self.blocks.last().is_none_or(|block| block.len() + name.len() >= Self::BLOCK_SIZE) {
            memory::push(&mut self.blocks, memory::with_capacity(Self::BLOCK_SIZE)?)?;
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let start = block.len() as u16;
        block.extend_from_slice(name);
        block.push(0);
        Ok(Name { block: last as u32, start, len: name.len() as u16 })
    }

    #[inline]
    pub(super) fn get(&self, name: Name) -> &[u8] {
        &self.blocks[name.block as usize][name.start.into()..][..name.len.into()]
    }
}
