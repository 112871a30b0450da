//! Kernel symbols, by address.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::text::{self, LineError};

/// The symbol that holds an address. In memory a NUL follows its name and its module's name, and
/// both stay in place for as long as the table lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// Its first address.
    pub start: u64,
    /// The distance to the next symbol, or 0 for the highest.
    pub size: u64,
    /// The module that it belongs to.
    pub module: Option<&'a [u8]>,
}

/// Where a name lies in [`Names`].
#[derive(Clone, Copy, Debug)]
struct Name {
    block: u32,
    start: u16,
    len: u16,
}

/// NUL-ended names in blocks that never grow, so that they never move.
#[derive(Debug, Default)]
struct Names {
    blocks: Vec<Vec<u8>>,
}

impl Names {
    const BLOCK_SIZE: usize = 1 << 16;

    #[inline]
    fn add(&mut self, name: &[u8]) -> Name {
        let name = &name[..name.len().min(Self::BLOCK_SIZE - 1)];
        if self.blocks.last().is_none_or(|block| block.len() + name.len() >= Self::BLOCK_SIZE) {
            self.blocks.push(Vec::with_capacity(Self::BLOCK_SIZE));
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let start = block.len() as u16;
        block.extend_from_slice(name);
        block.push(0);
        Name { block: last as u32, start, len: name.len() as u16 }
    }

    #[inline]
    fn get(&self, name: Name) -> &[u8] {
        &self.blocks[name.block as usize][name.start.into()..][..name.len.into()]
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    address: u64,
    name: Name,
    /// 1 + a position in `modules`, or 0.
    module: u32,
    is_code: bool,
}

/// The distinct addresses in order, built on the first lookup.
#[derive(Debug)]
struct Index {
    addresses: Vec<u64>,
    /// For each address, the first entry that was added with it.
    entries: Vec<u32>,
    /// Positions that recent lookups found, by a hash of the address. A hint is checked before use.
    hints: Box<[AtomicU32; Self::HINTS]>,
}

impl Index {
    const HINTS: usize = 4096;

    fn new(all: &[Entry]) -> Self {
        let mut entries: Vec<u32> = (0..all.len() as u32).collect();
        entries.sort_by_key(|&entry| all[entry as usize].address);
        entries.dedup_by_key(|entry| all[*entry as usize].address);
        let addresses = entries.iter().map(|&entry| all[entry as usize].address).collect();
        Self { addresses, entries, hints: Box::new([const { AtomicU32::new(0) }; Self::HINTS]) }
    }

    /// The position, start and size of the symbol that holds `address`.
    #[inline]
    fn find(&self, address: u64) -> Option<(usize, u64, u64)> {
        let hash = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::HINTS.ilog2());
        let hint = &self.hints[hash as usize];
        let position = hint.load(Ordering::Relaxed) as usize;
        if let Some(&[start, end]) = self.addresses.get(position..position + 2) {
            if (start..end).contains(&address) {
                return Some((position, start, end - start));
            }
        }
        let position = self.addresses.partition_point(|&start| start <= address).checked_sub(1)?;
        hint.store(position as u32, Ordering::Relaxed);
        let start = self.addresses[position];
        match self.addresses.get(position + 1) {
            Some(end) => Some((position, start, end - start)),
            // Nothing says where the highest symbol ends.
            None => (address == start).then_some((position, start, 0)),
        }
    }
}

/// The symbol table. Among aliases the first one added wins, as in the kernel's own output.
#[derive(Debug, Default)]
pub struct Symbols {
    names: Names,
    modules: Vec<Name>,
    entries: Vec<Entry>,
    index: OnceLock<Index>,
}

impl Symbols {
    /// Adds a function.
    pub fn add(&mut self, name: &[u8], address: u64, module: Option<&[u8]>) {
        self.index.take();
        self.push(name, address, module, true);
    }

    #[inline]
    fn push(&mut self, name: &[u8], address: u64, module: Option<&[u8]>, is_code: bool) {
        let module = module.map_or(0, |module| {
            if self.modules.last().is_none_or(|&last| self.names.get(last) != module) {
                self.modules.push(self.names.add(module));
            }
            self.modules.len() as u32
        });
        self.entries.push(Entry { address, name: self.names.add(name), module, is_code });
    }

    /// Reads `/proc/kallsyms`, and stops at the first bad line. Absolute symbols and Arm's mapping
    /// symbols name no code or data, and are left out.
    pub fn parse(&mut self, text: &[u8]) -> Result<(), LineError> {
        self.index.take();
        self.entries.reserve(text.len() / 40);
        for (number, line) in text::numbered_lines(text) {
            let (address, kind, name, module) = split_line(line)
                .ok_or_else(|| LineError::new(number, line, "an address, a type and a name"))?;
            if !matches!(kind, b'A' | b'a') && !name.starts_with(b"$") {
                self.push(name, address, module, matches!(kind, b'T' | b't' | b'W' | b'w'));
            }
        }
        Ok(())
    }

    /// How many symbols were added.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether none was.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The symbol that holds `address`.
    #[inline]
    pub fn find(&self, address: u64) -> Option<Symbol<'_>> {
        let index = self.index.get_or_init(|| Index::new(&self.entries));
        let (position, start, size) = index.find(address)?;
        Some(Symbol { start, size, ..self.symbol(&self.entries[index.entries[position] as usize]) })
    }

    /// The address of the symbol called `name`, and whether it is code. This scans the table.
    pub fn address_of(&self, name: &[u8]) -> Option<(u64, bool)> {
        self.entries
            .iter()
            .find(|entry| {
                usize::from(entry.name.len) == name.len() && self.names.get(entry.name) == name
            })
            .map(|entry| (entry.address, entry.is_code))
    }

    /// Every symbol, aliases too, by address. Their sizes are left at 0.
    pub fn sorted(&self) -> Vec<Symbol<'_>> {
        let mut symbols: Vec<_> = self.entries.iter().map(|entry| self.symbol(entry)).collect();
        symbols.sort_by_key(|symbol| symbol.start);
        symbols
    }

    #[inline]
    fn symbol(&self, entry: &Entry) -> Symbol<'_> {
        let module =
            entry.module.checked_sub(1).map(|at| self.names.get(self.modules[at as usize]));
        Symbol { name: self.names.get(entry.name), start: entry.address, size: 0, module }
    }
}

/// The address, type letter, name and module of a line of kallsyms.
type Line<'a> = (u64, u8, &'a [u8], Option<&'a [u8]>);

#[inline]
fn split_line(line: &[u8]) -> Option<Line<'_>> {
    let (address, rest) = text::leading_hex(line.trim_ascii())?;
    let [b' ' | b'\t', rest @ ..] = rest else { return None };
    let [kind, b' ' | b'\t', rest @ ..] = rest.trim_ascii_start() else { return None };
    let rest = rest.trim_ascii_start();
    let Some(end) = memchr::memchr2(b' ', b'\t', rest) else {
        return Some((address, *kind, rest, None));
    };
    let module = rest[end..].trim_ascii_start().strip_prefix(b"[");
    let module = module.and_then(|module| module.split(|&byte| byte == b']').next());
    Some((address, *kind, &rest[..end], module))
}
