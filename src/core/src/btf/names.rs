//! A hash index over names that stay in the string section.

use std::hash::{BuildHasher, Hasher};
use std::iter::repeat_n;

use super::raw::Sections;
use crate::memory::{self, AddressSeed, OutOfMemory};

const END: u32 = u32::MAX;

#[derive(Debug)]
struct Entry<T> {
    name: u32,
    next: u32,
    value: T,
}

/// Chained, so that building it takes linear time however many names are equal.
#[derive(Debug)]
pub(super) struct NameIndex<T> {
    /// The first entry of each chain. The length is a power of two.
    heads: Vec<u32>,
    entries: Vec<Entry<T>>,
}

impl<T: Copy> NameIndex<T> {
    /// Indexes values by the offsets of their names. Those that have none are left out.
    pub(super) fn new(
        sections: &Sections,
        values: impl Iterator<Item = (u32, T)>,
    ) -> Result<Self, OutOfMemory> {
        let mut entries = Vec::new();
        values.filter(|&(name, _)| name != 0).try_for_each(|(name, value)| {
            memory::push(&mut entries, Entry { name, next: END, value })
        })?;
        let heads = memory::collect(repeat_n(END, entries.len().next_power_of_two()))?;
        let mut index = Self { heads, entries };
        for position in (0..index.entries.len()).rev() {
            let chain = index.chain(sections.name(index.entries[position].name));
            index.entries[position].next =
                std::mem::replace(&mut index.heads[chain], position as u32);
        }
        Ok(index)
    }

    /// The values that have this name, in the order in which they were given.
    #[inline]
    pub(super) fn find(&self, sections: &Sections, name: &[u8]) -> impl Iterator<Item = T> {
        let mut next = self.heads[self.chain(name)];
        std::iter::from_fn(move || {
            loop {
                let entry = self.entries.get(next as usize)?;
                next = entry.next;
                if sections.name(entry.name) == name {
                    return Some(entry.value);
                }
            }
        })
    }

    #[inline]
    fn chain(&self, name: &[u8]) -> usize {
        let mut hasher = AddressSeed.build_hasher();
        hasher.write(name);
        hasher.finish() as usize & (self.heads.len() - 1)
    }
}
