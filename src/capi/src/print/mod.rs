//! Printing records.

mod call;
mod columns;
mod declarations;
mod functions;
mod line;
mod line_format;
mod programs;
mod selector;

use std::borrow::Cow;
use std::ptr::NonNull;
use std::sync::Arc;

pub(crate) use functions::PrintFunctions;
pub(crate) use line_format::LineFormats;
pub(crate) use programs::{ProgramSlot, Programs};
use tep_core::Kernel;
use tep_core::print::{Argument, Definitions, Function, Host};
use tep_core::strings::KernelString;

use crate::handle::tep_handle;
use crate::symbols::find_symbol;

/// A handle as the surroundings of a program. It borrows the handle anew for each question, because
/// the callback that answers one may change it.
#[derive(Clone, Copy)]
pub(crate) struct HandleHost(NonNull<tep_handle>);

impl HandleHost {
    /// # Safety
    /// `tep` is NULL or a handle that outlives the result.
    #[inline(always)]
    pub(crate) unsafe fn new(tep: *mut tep_handle) -> Option<Self> {
        NonNull::new(tep).map(Self)
    }

    #[inline(always)]
    pub(crate) fn handle(&self) -> &tep_handle {
        // SAFETY: the promise made to `new`.
        unsafe { self.0.as_ref() }
    }
}

impl Definitions for HandleHost {
    fn kernel(&self) -> &Kernel {
        &self.handle().kernel
    }

    fn function(&self, name: &[u8]) -> Option<Function> {
        self.handle().print_functions.find(name)
    }
}

impl Host for HandleHost {
    fn string(&self, address: u64) -> Option<Cow<'_, Arc<KernelString>>> {
        self.kernel().find_string(address).cloned().map(Cow::Owned)
    }

    fn symbol(&self, address: u64) -> Option<(Cow<'_, [u8]>, u64)> {
        // SAFETY: the promise made to `new`.
        unsafe { find_symbol(self.0.as_ptr(), address) }
            .map(|found| (found.name.into(), found.start))
    }

    fn call(&self, id: usize, arguments: &[Argument<'_>], text: &mut Vec<u8>) -> Option<u64> {
        self.handle().print_functions.prepare(id, arguments, self.kernel())?.run(text)
    }
}
