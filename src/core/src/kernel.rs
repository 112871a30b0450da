//! What a trace says about the kernel that recorded it, apart from its event formats.

use std::sync::Arc;

use crate::btf::Btf;
use crate::facts::Facts;
use crate::machine::Machine;
use crate::strings::{KernelString, Strings};
use crate::symbols::Symbols;

/// The facts that printing and filtering draw on. They may arrive in any order.
#[derive(Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Byte order and word size.
    pub machine: Machine,
    /// Functions and variables, by address.
    pub symbols: Symbols,
    /// Constant strings, by address.
    pub strings: Strings,
    /// The trace's own types and enum constants. [`Self::types`] also gives a kernel folder's.
    pub btf: Option<Btf>,
    /// What a kernel folder adds.
    pub facts: Option<Facts>,
}

impl Kernel {
    /// A kernel of which only the machine is known.
    pub fn new(machine: Machine) -> Self {
        let (symbols, strings) = Default::default();
        Self { machine, symbols, strings, btf: None, facts: None }
    }

    /// The constant string at an address of the trace. In a trace of an earlier boot, it has since
    /// moved with the kernel or with its module.
    #[inline]
    pub fn find_string(&self, address: u64) -> Option<&Arc<KernelString>> {
        self.strings.get(self.symbols.current_address(address)?)
    }
}
