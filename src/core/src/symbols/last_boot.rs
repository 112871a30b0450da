//! Traces that outlived a reboot. The kernel and each module have moved since, each by its own
//! distance: its shift, which added to a current address gives the one in the trace.

use std::collections::BTreeMap;

use super::{Symbol, Symbols};
use crate::memory::{self, Watch};
use crate::text::{self, LineError, TableError};

/// The address and size of each module of the current boot.
pub(super) type Modules = BTreeMap<Vec<u8>, (u64, u64)>;

/// Where things lay in the boot that was traced.
#[derive(Debug, Default)]
pub(super) struct LastBoot {
    kernel: Option<u64>,
    /// By address.
    modules: BTreeMap<u64, Vec<u8>>,
}

impl LastBoot {
    /// The start and name of the module that lay next below `address`, unless the kernel lay nearer.
    fn module_at(&self, address: u64) -> Option<(u64, &[u8])> {
        let (&start, name) = self.modules.range(..=address).next_back()?;
        let is_kernel = self.kernel.is_some_and(|kernel| (start..=address).contains(&kernel));
        (!is_kernel).then_some((start, name))
    }
}

impl Symbols {
    /// Reads a persistent ring buffer's `last_boot_info`. Addresses are then those of that boot.
    /// Nothing changes if a line is bad, or if the buffer is of the current boot.
    pub fn parse_last_boot(&mut self, text: &[u8]) -> Result<(), TableError> {
        let mut lines = text::numbered_lines(text).peekable();
        if lines.peek().is_none_or(|(_, line)| line.starts_with(b"# Current")) {
            return Ok(());
        }
        let (watch, mut boot) = (Watch::start(), LastBoot::default());
        for (number, line) in lines {
            let mut words = words(line);
            match (words.next().and_then(hex), words.next()) {
                (Some(address), Some(b"[kernel]")) => boot.kernel = Some(address),
                (Some(address), Some(name)) => {
                    _ = boot.modules.insert(address, memory::concat(&[name])?)
                }
                _ => return Err(LineError::new(number, line, "an address and a name").into()),
            }
            watch.check()?;
        }
        self.last_boot = Some(boot);
        Ok(())
    }

    /// Reads the current boot's `/proc/modules`. Nothing changes if a line is bad.
    pub fn parse_modules(&mut self, text: &[u8]) -> Result<(), TableError> {
        let (watch, mut modules) = (Watch::start(), Modules::new());
        for (number, line) in text::numbered_lines(text) {
            let (name, address, size) = split_module_line(line).ok_or_else(|| {
                LineError::new(number, line, "a module with a size and an address")
            })?;
            // The kernel shows 0 to those who may not know the address.
            if address != 0 {
                modules.insert(memory::concat(&[name])?, (address, size));
                watch.check()?;
            }
        }
        self.loaded_modules = modules;
        Ok(())
    }

    /// Where the data at an address of the trace lies in the boot that the symbols are from. `None`
    /// if it was in a module that has not been loaded again.
    #[inline]
    pub fn current_address(&self, address: u64) -> Option<u64> {
        self.last_boot.as_ref().map_or(Some(address), |boot| self.moved_address(boot, address))
    }

    #[cold]
    fn moved_address(&self, boot: &LastBoot, address: u64) -> Option<u64> {
        let shift = match self.find_in_last_boot(boot, address) {
            Some((_, shift)) => shift,
            // kallsyms may list functions only, and the kernel's strings lie above the last of them.
            None if boot.module_at(address).is_none() => self.shift_of(boot, None)?,
            None => return None,
        };
        Some(address.wrapping_sub(shift))
    }

    /// The symbol that held `address`, with its current start, and its shift. A shift holds only for
    /// what was moved by it, so a symbol of anything else is no answer.
    #[cold]
    pub(super) fn find_in_last_boot(
        &self,
        boot: &LastBoot,
        address: u64,
    ) -> Option<(Symbol<'_>, u64)> {
        self.find_in_moved_module(boot, address).or_else(|| {
            let shift = self.shift_of(boot, None)?;
            let symbol = self.find_as_added(address.wrapping_sub(shift))?;
            symbol.module.is_none().then_some((symbol, shift))
        })
    }

    fn find_in_moved_module(&self, boot: &LastBoot, address: u64) -> Option<(Symbol<'_>, u64)> {
        let (then, name) = boot.module_at(address)?;
        let &(now, size) = self.loaded_modules.get(name)?;
        let symbol = self.find_as_added(now.checked_add(address - then)?)?;
        let inside = match symbol.module {
            Some(module) => module == name,
            None => address - then < size && symbol.start >= now,
        };
        inside.then_some((symbol, then.wrapping_sub(now)))
    }

    /// The shift of a module, if it is in both boots; or that of the kernel, which is taken to have
    /// stayed if nothing says otherwise.
    pub(super) fn shift_of(&self, boot: &LastBoot, module: Option<&[u8]>) -> Option<u64> {
        let Some(module) = module else {
            let find = || Some(self.addresses[self.position_of(b"_text")?]);
            let now =
                self.text_start.get_or_build(|| Ok(find())).map_or_else(|_| find(), |now| *now);
            return Some(boot.kernel.zip(now).map_or(0, |(then, now)| then.wrapping_sub(now)));
        };
        let (then, _) = boot.modules.iter().find(|(_, name)| *name == module)?;
        Some(then.wrapping_sub(self.loaded_modules.get(module)?.0))
    }
}

/// The name, address and size in `name size users dependents state address [taints]`.
fn split_module_line(line: &[u8]) -> Option<(&[u8], u64, u64)> {
    let mut words = words(line);
    let name = words.next()?;
    let (size, []) = text::leading_number(words.next()?, 10)? else { return None };
    Some((name, hex(words.nth(3)?)?, size))
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn hex(word: &[u8]) -> Option<u64> {
    text::leading_hex(word).and_then(|(value, rest)| rest.is_empty().then_some(value))
}
