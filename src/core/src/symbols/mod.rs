//! Kernel symbols, by address.

mod index;
mod last_boot;
mod names;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use index::Index;
use last_boot::{LastBoot, Modules};
use names::{Name, Names};

use crate::text::{self, LineError};

/// An address this far past the start of a module's function is not inside it.
const LARGEST_MODULE_FUNCTION: u64 = 128 << 10;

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

#[derive(Clone, Copy, Debug)]
struct Entry {
    address: u64,
    name: Name,
    /// 1 + a position in `modules`, or 0.
    module: u32,
    is_code: bool,
}

/// The symbol table. Among aliases the first one added wins, as in the kernel's own output.
#[derive(Debug, Default)]
pub struct Symbols {
    names: Names,
    modules: Vec<Name>,
    entries: Vec<Entry>,
    index: OnceLock<Index>,
    loaded_modules: Modules,
    /// Set if the trace was recorded in an earlier boot than the one that the symbols are from.
    last_boot: Option<LastBoot>,
    /// The address of `_text`, which is looked for only if there is a last boot.
    text_start: OnceLock<Option<u64>>,
}

impl Symbols {
    /// Adds a function.
    pub fn add(&mut self, name: &[u8], address: u64, module: Option<&[u8]>) {
        self.forget_derived();
        self.push(name, address, module, true);
    }

    fn forget_derived(&mut self) {
        self.index.take();
        self.text_start.take();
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
        self.forget_derived();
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

    /// The symbol that holds an address of the trace. Its start is an address of the trace too.
    #[inline]
    pub fn find(&self, address: u64) -> Option<Symbol<'_>> {
        match &self.last_boot {
            None => self.find_as_added(address),
            Some(boot) => self.find_in_last_boot(boot, address).map(|(symbol, shift)| Symbol {
                start: symbol.start.wrapping_add(shift),
                ..symbol
            }),
        }
    }

    /// The address that was added for the symbol that [`Self::find`] gives. It differs from that
    /// symbol's start only in a trace of an earlier boot.
    pub fn added_address(&self, address: u64) -> Option<u64> {
        match &self.last_boot {
            None => Some(self.find_as_added(address)?.start),
            Some(boot) => Some(self.find_in_last_boot(boot, address)?.0.start),
        }
    }

    #[inline]
    fn find_as_added(&self, address: u64) -> Option<Symbol<'_>> {
        let index = self.index.get_or_init(|| Index::new(&self.entries));
        let (position, start, size) = index.find(address)?;
        let entry = &self.entries[index.entries[position] as usize];
        // Most kernels list no data symbols, and a module's data lies after its last function.
        if address - start >= LARGEST_MODULE_FUNCTION && entry.is_code && entry.module != 0 {
            return None;
        }
        Some(Symbol { start, size, ..self.symbol(entry) })
    }

    /// The address in the trace of the symbol called `name`, and whether it is code. This scans the
    /// table.
    pub fn address_of(&self, name: &[u8]) -> Option<(u64, bool)> {
        let entry = self.entry_named(name)?;
        let shift = match &self.last_boot {
            None => 0,
            Some(boot) => self.shift_of(boot, self.symbol(entry).module)?,
        };
        Some((entry.address.wrapping_add(shift), entry.is_code))
    }

    fn entry_named(&self, name: &[u8]) -> Option<&Entry> {
        self.entries.iter().find(|entry| {
            usize::from(entry.name.len) == name.len() && self.names.get(entry.name) == name
        })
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
