//! A handle as the surroundings of a print program or a filter, when those may run callbacks.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{c_char, c_ulonglong, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use tep_core::filter::Names;
use tep_core::print::{Argument, Host};
use tep_core::sink::{Scratch, Sink};
use tep_core::strings::KernelString;
use tep_core::symbols::Symbol;

use super::handle::{Handle, HandleRef};
use crate::ffi::CText;

/// The caller's replacement for the symbol table.
#[derive(Clone, Copy)]
pub(crate) struct Resolver {
    pub(crate) function:
        unsafe extern "C" fn(*mut c_void, *mut c_ulonglong, *mut *mut c_char) -> *mut c_char,
    pub(crate) context: *mut c_void,
}

impl HandleRef<'_> {
    /// The symbol that holds `address`, from the resolver if there is one. A NUL follows its name.
    #[inline]
    pub(crate) fn find_symbol(&mut self, address: u64) -> Option<Symbol<'_>> {
        match self.get().resolver {
            None => self.get().kernel.symbols.find(address),
            Some(resolver) => self.resolve(resolver, address),
        }
    }

    #[inline(never)]
    fn resolve(
        &mut self,
        Resolver { function, context }: Resolver,
        address: u64,
    ) -> Option<Symbol<'_>> {
        let (mut start, mut module) = (address, null_mut());
        // SAFETY: a resolver stays callable while it is set, and is given its own context.
        let name = self.call().call_out(|| unsafe { function(context, &mut start, &mut module) });
        // SAFETY: a resolver's results are NULL or strings, which last until foreign code runs again.
        let [name, module] = [name, module].map(|text| unsafe { CText::owned_by(text, self) });
        Some(Symbol { name: name?.bytes(), start, size: 0, module: module.map(CText::bytes) })
    }

    /// The address under which the symbol that holds `address` was registered.
    pub(crate) fn registered_start(&mut self, address: u64) -> Option<u64> {
        match self.get().resolver {
            None => self.get().kernel.symbols.added_address(address),
            Some(resolver) => Some(self.resolve(resolver, address)?.start),
        }
    }
}

/// Without a resolver no callback runs, so the handle can lend its names.
impl Names for Handle {
    fn test_comm(&self, pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        self.comms.read_name(pid, test)
    }

    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>> {
        self.kernel.symbols.find(address).map(|symbol| symbol.name.into())
    }
}

/// Runs the resolver and the print functions. Any of them may change the handle, so the cell keeps
/// this from lending anything of it: the answers are copies.
pub(super) struct CallbackHost<'a, 'c>(RefCell<&'a mut HandleRef<'c>>);

impl<'a, 'c> CallbackHost<'a, 'c> {
    pub(super) fn new(handle: &'a mut HandleRef<'c>) -> Self {
        Self(RefCell::new(handle))
    }
}

impl Host for CallbackHost<'_, '_> {
    fn string(&self, address: u64) -> Option<Cow<'_, Arc<KernelString>>> {
        self.0.borrow().get().kernel.find_string(address).cloned().map(Cow::Owned)
    }

    fn symbol(&self, address: u64) -> Option<(Cow<'_, [u8]>, u64)> {
        let (mut handle, mut name) = (self.0.borrow_mut(), Scratch::default());
        let symbol = handle.find_symbol(address)?;
        name.put(symbol.name);
        Some((name.finish().ok()?.into(), symbol.start))
    }

    fn call(&self, id: usize, arguments: &[Argument<'_>], text: &mut Vec<u8>) -> Option<u64> {
        let mut handle = self.0.borrow_mut();
        let prepared = handle.get().print_functions.prepare(id, arguments, &handle.get().kernel)?;
        prepared.run(handle.call(), text)
    }
}

impl Names for CallbackHost<'_, '_> {
    fn test_comm(&self, pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        self.0.borrow().get().test_comm(pid, test)
    }

    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>> {
        self.symbol(address).map(|(name, _)| name)
    }
}
