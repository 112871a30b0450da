//! Print functions: the caller's stand-ins for kernel helpers.

use std::ffi::{c_char, c_int, c_ulonglong};
use std::mem::MaybeUninit;

use tep_core::print::{Argument, Function};
use tep_core::printf::put_hex;
use tep_core::{Kernel, Sink};

use crate::ffi::{c_bytes, guard, without_cancellation};
use crate::handle::tep_handle;
use crate::seq::{Seq, trace_seq_destroy, trace_seq_init};
use crate::types::tep_errno::*;
use crate::types::tep_func_arg_type::*;
use crate::types::{tep_func_handler, trace_seq};
use crate::varargs::{VaList, tep_va_int};

/// Zeros after the copy of an array. A function is not told its length, and decoders of fixed
/// layouts read a little past a short one.
const PADDING: usize = 64;

/// The standard plugins' functions that read through a pointer, and which parameter that is. They
/// cannot tell an array from a number that a damaged format passes in its place.
const DEREFERENCED: [(&[u8], usize); 2] = [(b"__le16_to_cpup", 0), (b"scsi_trace_parse_cdb", 1)];

struct Registered {
    name: Vec<u8>,
    function: tep_func_handler,
    /// For each parameter, whether it is a string.
    takes_string: Vec<bool>,
}

/// A function's position is its id, and stays that of its name when the function is withdrawn.
#[derive(Default)]
pub(crate) struct PrintFunctions(Vec<Registered>);

impl PrintFunctions {
    fn position(&self, name: &[u8]) -> Option<usize> {
        self.0.iter().position(|registered| registered.name == name)
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<Function> {
        let id = self.position(name).filter(|&id| self.0[id].function.is_some())?;
        Some(Function { id, arity: self.0[id].takes_string.len() })
    }

    /// Gets a call ready, so that it can be made with no borrow of the handle.
    pub(super) fn prepare(
        &self,
        id: usize,
        arguments: &[Argument<'_>],
        kernel: &Kernel,
    ) -> Option<PreparedCall> {
        let registered =
            self.0.get(id).filter(|found| found.takes_string.len() == arguments.len())?;
        let dereferenced = DEREFERENCED.iter().find(|(name, _)| *name == registered.name);
        if let Some(Argument::Number(_)) = dereferenced.and_then(|&(_, at)| arguments.get(at)) {
            return None;
        }
        let mut call =
            PreparedCall { function: registered.function, values: Vec::new(), copies: Vec::new() };
        for (&argument, &takes_string) in arguments.iter().zip(&registered.takes_string) {
            let mut copy = Vec::new();
            match argument {
                Argument::Number(number) if !takes_string => {
                    call.values.push(number);
                    continue;
                }
                Argument::Number(address) => match kernel.strings.get(address) {
                    Some(string) => copy.put(string.text()),
                    None => put_hex(address, &mut copy),
                },
                Argument::Bytes(bytes) => copy.put(bytes),
            }
            copy.resize(copy.len() + PADDING, 0);
            call.values.push(copy.as_mut_ptr().expose_provenance() as c_ulonglong);
            call.copies.push(copy);
        }
        Some(call)
    }
}

pub(super) struct PreparedCall {
    function: tep_func_handler,
    values: Vec<c_ulonglong>,
    /// What the values point to.
    copies: Vec<Vec<u8>>,
}

impl PreparedCall {
    pub(super) fn run(mut self, text: &mut Vec<u8>) -> Option<u64> {
        let function = self.function?;
        let mut scratch = MaybeUninit::<trace_seq>::uninit();
        let scratch = scratch.as_mut_ptr();
        // SAFETY: whoever registered the function vouched for it; the sequence and values are valid.
        unsafe {
            trace_seq_init(scratch);
            let result = without_cancellation(|| function(scratch, self.values.as_mut_ptr()));
            Seq::write(scratch, |written| text.put(tep_core::text::until_nul(written.text())));
            trace_seq_destroy(scratch);
            Some(result)
        }
    }
}

/// The body of `tep_register_print_function`.
///
/// # Safety
/// As for that function.
#[unsafe(no_mangle)]
unsafe extern "C" fn tep_rs_register_print_function(
    tep: *mut tep_handle,
    function: tep_func_handler,
    _ret_type: c_int,
    name: *const c_char,
    types: *mut VaList,
) -> c_int {
    guard(TEP_ERRNO__MEM_ALLOC_FAILED as c_int, || {
        // SAFETY: the caller's promise.
        let (handle, name) = unsafe { (tep_handle::get_mut(tep)?, c_bytes(name)?) };
        let mut takes_string = Vec::new();
        loop {
            // SAFETY: the list goes on until its end mark.
            match unsafe { tep_va_int(types) } {
                end if end == TEP_FUNC_ARG_VOID as c_int => break,
                kind if (0..TEP_FUNC_ARG_MAX_TYPES as c_int).contains(&kind) => {
                    takes_string.push(kind == TEP_FUNC_ARG_STRING as c_int);
                }
                _ => return Some(TEP_ERRNO__INVALID_ARG_TYPE as c_int),
            }
        }
        let registered = Registered { name: name.to_vec(), function, takes_string };
        match handle.print_functions.position(name) {
            Some(id) => handle.print_functions.0[id] = registered,
            None => handle.print_functions.0.push(registered),
        }
        handle.programs.invalidate();
        Some(0)
    })
}

/// Withdraws the print function `name`, if it is `func`. Formats that call it then print as if it
/// had never been registered.
///
/// Returns 0, or -1 if there is no such function.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `name` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unregister_print_function(
    tep: *mut tep_handle,
    func: tep_func_handler,
    name: *mut c_char,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, name) = unsafe { (tep_handle::get_mut(tep)?, c_bytes(name)?) };
        let id = handle.print_functions.position(name)?;
        let registered = &mut handle.print_functions.0[id].function;
        registered
            .take_if(|function| Some(*function as usize) == func.map(|func| func as usize))?;
        handle.programs.invalidate();
        Some(0)
    })
}
