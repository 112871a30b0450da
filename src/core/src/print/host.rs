//! What a running program asks of whoever runs it.

use crate::kernel::Kernel;
use crate::symbols::Symbol;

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

/// The surroundings of a program. A [`Kernel`] is a host that provides no functions.
pub trait Host {
    /// The facts about the traced kernel. No borrow of them is held across the other two methods.
    fn kernel(&self) -> &Kernel;

    /// The symbol that holds an address.
    fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.kernel().symbols.find(address)
    }

    /// The function that stands in for the kernel helper `name`. It comes before a built-in one.
    fn function(&self, _name: &[u8]) -> Option<Function> {
        None
    }

    /// Calls a function. Where a string is wanted `text` is used, and elsewhere the result. `None`
    /// if the function has been withdrawn.
    fn call(&self, _id: usize, _arguments: &[Argument<'_>], _text: &mut Vec<u8>) -> Option<u64> {
        None
    }
}

impl Host for Kernel {
    fn kernel(&self) -> &Kernel {
        self
    }
}
