//! Print functions: the caller's stand-ins for kernel helpers.

use std::ffi::c_ulonglong;

use tep_core::Kernel;
use tep_core::memory::{self, OutOfMemory};
use tep_core::print::{Argument, Function};
use tep_core::printf::put_hex;
use tep_core::sink::{Scratch, Sink};
use tep_core::text::until_nul;
use tep_ctypes::tep_func_handler;

use crate::ffi::{Call, Seq, seq};
use crate::state::handle::Handle;

/// Zeros after the copy of an array. A function is not told its length, and decoders of fixed
/// layouts read a little past a short one.
const PADDING: usize = 64;

/// The standard plugins' functions that read through a pointer, and which parameter that is. They
/// cannot tell an array from a number that a damaged format passes in its place.
const DEREFERENCED: [(&[u8], usize); 2] = [(b"__le16_to_cpup", 0), (b"scsi_trace_parse_cdb", 1)];

struct Registered {
    /// Never given to another name, since a running program may still ask for it.
    id: usize,
    name: Vec<u8>,
    function: tep_func_handler,
    /// For each parameter, whether it is a string.
    takes_string: Vec<bool>,
}

#[derive(Default)]
pub(crate) struct PrintFunctions {
    /// By id.
    all: Vec<Registered>,
    next_id: usize,
}

impl Handle {
    /// Adds a print function, in place of any of that name.
    pub(crate) fn add_print_function(
        &mut self,
        name: &[u8],
        function: tep_func_handler,
        takes_string: Vec<bool>,
    ) -> Result<(), OutOfMemory> {
        let PrintFunctions { all, next_id } = &mut self.print_functions;
        if let Some(old) = all.iter_mut().find(|old| old.name == name) {
            (old.function, old.takes_string) = (function, takes_string);
        } else {
            memory::push(
                all,
                Registered { id: *next_id, name: memory::concat(&[name])?, function, takes_string },
            )?;
            *next_id += 1;
        }
        self.programs.discard();
        Ok(())
    }

    /// `None` unless the print function `name` is `function`.
    pub(crate) fn remove_print_function(
        &mut self,
        name: &[u8],
        function: tep_func_handler,
    ) -> Option<()> {
        let address = |function: tep_func_handler| function.map(|function| function as usize);
        let all = &mut self.print_functions.all;
        all.remove(
            all.iter()
                .position(|one| one.name == name && address(one.function) == address(function))?,
        );
        self.programs.discard();
        Some(())
    }
}

impl PrintFunctions {
    pub(super) fn find(&self, name: &[u8]) -> Option<Function> {
        let found = self.all.iter().find(|one| one.name == name && one.function.is_some())?;
        Some(Function { id: found.id, arity: found.takes_string.len() })
    }

    /// Gets a call ready, so that it can be made with no borrow of the handle.
    pub(crate) fn prepare(
        &self,
        id: usize,
        arguments: &[Argument<'_>],
        kernel: &Kernel,
    ) -> Option<PreparedCall> {
        let registered = Some(&self.all[self.all.binary_search_by_key(&id, |one| one.id).ok()?])
            .filter(|found| found.takes_string.len() == arguments.len())?;
        let dereferenced = DEREFERENCED.iter().find(|(name, _)| *name == registered.name);
        if let Some(Argument::Number(_)) = dereferenced.and_then(|&(_, at)| arguments.get(at)) {
            return None;
        }
        let mut call =
            PreparedCall { function: registered.function, values: Vec::new(), copies: Vec::new() };
        for (&argument, &takes_string) in arguments.iter().zip(&registered.takes_string) {
            let mut copy = Scratch::default();
            match argument {
                Argument::Number(number) if !takes_string => {
                    call.values.push(number);
                    continue;
                }
                Argument::Number(address) => match kernel.find_string(address) {
                    Some(string) => copy.put(string.text()),
                    None => put_hex(address, &mut copy),
                },
                Argument::Bytes(bytes) => copy.put(bytes),
            }
            copy.put(&[0; PADDING]);
            let mut copy = copy.finish().ok()?;
            call.values.push(copy.as_mut_ptr().expose_provenance() as c_ulonglong);
            call.copies.push(copy);
        }
        Some(call)
    }
}

pub(crate) struct PreparedCall {
    function: tep_func_handler,
    values: Vec<c_ulonglong>,
    /// What the values point to.
    copies: Vec<Vec<u8>>,
}

impl PreparedCall {
    /// Calls the function, and appends what it wrote to `text`. `None` if memory ran out.
    pub(crate) fn run(mut self, call: &mut Call, text: &mut Vec<u8>) -> Option<u64> {
        let (function, mut own) = (self.function?, seq::new());
        let scratch = &raw mut own;
        // SAFETY: the function stays callable while it is registered, `scratch` is an initialised
        // sequence, and there is a value for each parameter.
        unsafe {
            let result = call.call_out(|| function(scratch, self.values.as_mut_ptr()));
            let copied = Seq::new(&scratch).and_then(|mut out| {
                let written = until_nul(out.text());
                text.try_reserve(written.len()).ok().map(|()| text.put(written))
            });
            seq::destroy(&mut *scratch);
            copied.map(|()| result)
        }
    }
}
