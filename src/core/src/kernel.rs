//! What a trace says about the kernel that recorded it, apart from its event formats.

use crate::btf::Btf;
use crate::comms::Comms;
use crate::machine::Machine;
use crate::strings::Strings;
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
    /// Task names, by pid.
    pub comms: Comms,
    /// Types and enum constants.
    pub btf: Option<Btf>,
}

impl Kernel {
    /// A kernel of which only the machine is known.
    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            symbols: Symbols::default(),
            strings: Strings::default(),
            comms: Comms::default(),
            btf: None,
        }
    }
}
