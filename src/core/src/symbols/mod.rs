//! Kernel symbols, by address.

mod buckets;
mod index;
mod kallsyms;
mod last_boot;
mod names;
#[cfg(test)]
mod tests;

use index::Index;
use last_boot::{LastBoot, Modules};
use names::{Name, Names};

use crate::memory::{self, Lazy, OutOfMemory};
use crate::text::TableError;

/// Data this far past the start of a module's function is not one of its literal pools.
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
    name: Name,
    /// 1 + a position in `modules`, or 0; then one bit that is set for code.
    module_and_kind: u32,
}

impl Entry {
    fn is_code(&self) -> bool {
        self.module_and_kind & 1 != 0
    }

    fn module(&self) -> Option<usize> {
        (self.module_and_kind as usize >> 1).checked_sub(1)
    }
}

/// The symbol table. Among aliases the first one added wins, as in the kernel's own output.
#[derive(Debug, Default)]
pub struct Symbols {
    names: Names,
    modules: Vec<Name>,
    entries: Vec<Entry>,
    /// The address of each entry.
    addresses: Vec<u64>,
    /// Where Arm's mapping symbols say that data begins in a module, in order.
    data_starts: Vec<u64>,
    index: Lazy<Index>,
    loaded_modules: Modules,
    /// Set if the trace was recorded in an earlier boot than the one that the symbols are from.
    last_boot: Option<LastBoot>,
    /// The address of `_text`, which is looked for only if there is a last boot.
    text_start: Lazy<Option<u64>>,
}

impl Symbols {
    /// Adds a function.
    pub fn add(
        &mut self,
        name: &[u8],
        address: u64,
        module: Option<&[u8]>,
    ) -> Result<(), OutOfMemory> {
        self.forget_derived();
        self.push(name, address, module, true)
    }

    fn forget_derived(&mut self) {
        (self.index, self.text_start) = Default::default();
    }

    #[inline]
    fn push(
        &mut self,
        name: &[u8],
        address: u64,
        module: Option<&[u8]>,
        is_code: bool,
    ) -> Result<(), OutOfMemory> {
        let module = match module {
            None => 0,
            Some(module) => {
                if self.modules.last().is_none_or(|&last| self.names.get(last) != module) {
                    memory::push(&mut self.modules, self.names.add(module)?)?;
                }
                self.modules.len() as u32
            }
        };
        let entry = Entry {
            name: self.names.add(name)?,
            module_and_kind: module << 1 | u32::from(is_code),
        };
        memory::reserve(&mut self.addresses, 1)?;
        memory::push(&mut self.entries, entry)?;
        self.addresses.push(address);
        Ok(())
    }

    /// Reads `/proc/kallsyms`. Every good line is added; the error names the first bad one. If
    /// memory runs out, none is added. Absolute symbols and Arm's mapping symbols name no code or
    /// data, and are left out.
    pub fn parse(&mut self, text: &[u8]) -> Result<(), TableError> {
        self.forget_derived();
        memory::reserve(&mut self.entries, text.len() / 32)?;
        memory::reserve(&mut self.addresses, text.len() / 32)?;
        let (symbols_before, data_starts_before) = (self.len(), self.data_starts.len());
        let result = kallsyms::read(text, |kallsyms::Line { address, kind, name, module }| {
            if !matches!(kind, b'A' | b'a') && !name.starts_with(b"$") {
                self.push(name, address, module, matches!(kind, b'T' | b't' | b'W' | b'w'))
            } else if name.starts_with(b"$d") && module.is_some() {
                memory::push(&mut self.data_starts, address)
            } else {
                Ok(())
            }
        });
        if let Err(TableError::Memory(_)) = result {
            // Half a table would name each missing function after the one below it.
            self.entries.truncate(symbols_before);
            self.addresses.truncate(symbols_before);
            self.data_starts.truncate(data_starts_before);
        }
        self.data_starts.sort_unstable();
        result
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
        let (entry, start, size) = match self.index.get_or_build(|| Index::new(&self.addresses)) {
            Ok(index) => index.find(&self.addresses, &self.entries, address),
            Err(OutOfMemory) => index::scan(&self.addresses, &self.entries, address),
        }?;
        // An Arm kernel prints a module's data as a bare address. Others name it after the module's
        // last function, as libtraceevent always does.
        if address - start >= LARGEST_MODULE_FUNCTION
            && entry.is_code()
            && self.has_data_start(start, address)
        {
            return None;
        }
        Some(self.symbol_of(entry, start, size))
    }

    fn has_data_start(&self, from: u64, to: u64) -> bool {
        let first = self.data_starts.partition_point(|&start| start < from);
        self.data_starts.get(first).is_some_and(|&start| start <= to)
    }

    /// The address in the trace of the symbol called `name`, and whether it is code. This scans the
    /// table.
    pub fn address_of(&self, name: &[u8]) -> Option<(u64, bool)> {
        let position = self.position_of(name)?;
        let symbol = self.symbol(position);
        let shift = match &self.last_boot {
            None => 0,
            Some(boot) => self.shift_of(boot, symbol.module)?,
        };
        // Some kernels mark variables such as `jiffies` as text, though they lie past its end.
        let is_past_text =
            || self.position_of(b"_etext").is_some_and(|end| symbol.start > self.addresses[end]);
        let is_code =
            self.entries[position].is_code() && (symbol.module.is_some() || !is_past_text());
        Some((symbol.start.wrapping_add(shift), is_code))
    }

    fn position_of(&self, name: &[u8]) -> Option<usize> {
        self.entries.iter().position(|entry| {
            usize::from(entry.name.len) == name.len() && self.names.get(entry.name) == name
        })
    }

    /// The rest of each name that starts with `prefix`, and its module. This scans the table.
    pub fn with_prefix<'s>(
        &'s self,
        prefix: &[u8],
    ) -> impl Iterator<Item = (&'s [u8], Option<&'s [u8]>)> {
        let long = self.entries.iter().filter(|entry| usize::from(entry.name.len) >= prefix.len());
        long.filter_map(|entry| {
            let rest = self.names.get(entry.name).strip_prefix(prefix)?;
            Some((rest, self.symbol_of(*entry, 0, 0).module))
        })
    }

    /// Whether every address is 0, as `/proc/kallsyms` shows them to those who may not know.
    pub fn lacks_addresses(&self) -> bool {
        self.addresses.iter().all(|&address| address == 0)
    }

    /// Makes this the table of another boot, in which the kernel lay `shift` bytes higher. Nothing
    /// says where the modules lay, so their symbols are dropped.
    pub fn move_kernel(&mut self, shift: u64) {
        self.forget_derived();
        let mut entries = self.entries.iter();
        self.addresses.retain(|_| entries.next().is_some_and(|entry| entry.module().is_none()));
        self.entries.retain(|entry| entry.module().is_none());
        self.addresses.iter_mut().for_each(|address| *address = address.wrapping_add(shift));
        self.data_starts.clear();
    }

    /// Every symbol, aliases too, by address. Their sizes are left at 0.
    pub fn sorted(&self) -> Result<impl Iterator<Item = Symbol<'_>>, OutOfMemory> {
        let mut order = memory::collect(self.addresses.iter().copied().zip(0..self.len()))?;
        order.sort_unstable();
        Ok(order.into_iter().map(|(_, position)| self.symbol(position)))
    }

    fn symbol(&self, position: usize) -> Symbol<'_> {
        self.symbol_of(self.entries[position], self.addresses[position], 0)
    }

    #[inline]
    fn symbol_of(&self, entry: Entry, start: u64, size: u64) -> Symbol<'_> {
        let module = entry.module().map(|at| self.names.get(self.modules[at]));
        Symbol { name: self.names.get(entry.name), start, size, module }
    }
}
