//! What compiling and running a program ask of their caller.

use std::borrow::Cow;
use std::sync::Arc;

use crate::kernel::Kernel;
use crate::strings::KernelString;

/// A function that the host provides in place of a kernel helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    /// The host's number for it, which [`Host::call`] is given.
    pub id: usize,
    /// How many arguments it takes. A leading `p`, the kernel's `trace_seq`, may be among them.
    pub arity: usize,
}

/// The value of an argument of a [`Function`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// An integer or a kernel address. The kernel's `trace_seq` is passed as 0.
    Number(u64),
    /// An array in the record, or a string.
    Bytes(&'a [u8]),
}

/// What the names in a print format can refer to. A [`Kernel`] alone defines no functions.
pub trait Definitions {
    /// The facts about the traced kernel.
    fn kernel(&self) -> &Kernel;

    /// The function that stands in for the kernel helper `name`. It comes before a built-in one.
    fn function(&self, _name: &[u8]) -> Option<Function> {
        None
    }
}

/// The surroundings of a running program. A host that runs foreign code, which may change its
/// tables, cannot lend from them: it answers with copies.
pub trait Host {
    /// The constant string at an address.
    fn string(&self, address: u64) -> Option<Cow<'_, Arc<KernelString>>>;

    /// The name and the start of the symbol that holds an address.
    fn symbol(&self, address: u64) -> Option<(Cow<'_, [u8]>, u64)>;

    /// Calls a function. Where a string is wanted `text` is used, and elsewhere the result. `None`
    /// if the function has been withdrawn.
    fn call(&self, _id: usize, _arguments: &[Argument<'_>], _text: &mut Vec<u8>) -> Option<u64> {
        None
    }
}

impl Definitions for Kernel {
    fn kernel(&self) -> &Kernel {
        self
    }
}

impl Host for Kernel {
    fn string(&self, address: u64) -> Option<Cow<'_, Arc<KernelString>>> {
        self.find_string(address).map(Cow::Borrowed)
    }

    fn symbol(&self, address: u64) -> Option<(Cow<'_, [u8]>, u64)> {
        self.symbols.find(address).map(|symbol| (symbol.name.into(), symbol.start))
    }
}
