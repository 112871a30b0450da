//! Registers the plugin's print functions, and converts their arguments.

use core::ffi::c_int;

use tep_ctypes::tep_func_arg_type::*;
use tep_ctypes::{tep_func_handler, tep_handle, trace_seq};
use tep_plugins::{Arg, Parameter, Returns};

use crate::abi;
use crate::host::Output;

const MAX_PARAMETERS: usize = 3;
const MAX_FUNCTIONS: usize = 7;

/// The library passes a print function no context, so each has an entry point of its own.
static ENTRIES: [tep_func_handler; MAX_FUNCTIONS] = [
    Some(entry::<0>),
    Some(entry::<1>),
    Some(entry::<2>),
    Some(entry::<3>),
    Some(entry::<4>),
    Some(entry::<5>),
    Some(entry::<6>),
];

const _: () = {
    let mut index = 0;
    while index < tep_plugins::PLUGINS.len() {
        assert!(tep_plugins::PLUGINS[index].functions.len() <= MAX_FUNCTIONS);
        index += 1;
    }
};

/// Returns whether the library took every function.
///
/// # Safety
/// `tep` is a live handle.
pub unsafe fn register(tep: *mut tep_handle) -> bool {
    let mut took_all = true;
    for (function, entry) in crate::plugin().functions.iter().zip(ENTRIES) {
        let returns = match function.returns {
            Returns::Int => TEP_FUNC_ARG_INT,
            Returns::Long => TEP_FUNC_ARG_LONG,
            Returns::Text => TEP_FUNC_ARG_STRING,
        } as c_int;
        let end = TEP_FUNC_ARG_VOID as c_int;
        let [first, second, third]: [_; MAX_PARAMETERS] =
            core::array::from_fn(|index| match function.parameters.get(index) {
                None => end,
                Some(Parameter::Int) => TEP_FUNC_ARG_INT as c_int,
                Some(Parameter::Long) => TEP_FUNC_ARG_LONG as c_int,
                Some(_) => TEP_FUNC_ARG_PTR as c_int,
            });
        let name = function.name.as_ptr();
        // SAFETY: `tep` is live, and `end` ends the list of types.
        let status = unsafe {
            abi::tep_register_print_function(tep, entry, returns, name, first, second, third, end)
        };
        took_all &= status == 0;
    }
    took_all
}

/// # Safety
/// `tep` is a live handle.
pub unsafe fn unregister(tep: *mut tep_handle) {
    for (function, entry) in crate::plugin().functions.iter().zip(ENTRIES) {
        // SAFETY: `tep` is live.
        unsafe { abi::tep_unregister_print_function(tep, entry, function.name.as_ptr()) };
    }
}

unsafe extern "C" fn entry<const INDEX: usize>(seq: *mut trace_seq, values: *mut u64) -> u64 {
    // SAFETY: the library passes in `values` what function `INDEX` was registered to take.
    unsafe { call(INDEX, seq, values) }
}

/// # Safety
/// `values` has one value for each parameter of the function at `index`, and the pointers among
/// them are NULL or point to what their parameters say.
#[inline(never)]
unsafe fn call(index: usize, seq: *mut trace_seq, values: *const u64) -> u64 {
    let Some(function) = crate::plugin().functions.get(index) else { return 0 };
    // SAFETY: `values` has one value for each parameter.
    let values = unsafe { core::slice::from_raw_parts(values, function.parameters.len()) };
    let bytes = |address: u64, len| match address as usize as *const u8 {
        start if start.is_null() => Arg::Bytes(&[]),
        // SAFETY: `start` is not NULL, so it has the `len` bytes that its parameter says.
        start => Arg::Bytes(unsafe { core::slice::from_raw_parts(start, len) }),
    };
    let converted = function.parameters.iter().zip(values).enumerate();
    let converted = converted.filter_map(|(at, (parameter, &value))| match *parameter {
        Parameter::Sequence => None,
        Parameter::Int | Parameter::Long => Some(Arg::Number(value)),
        Parameter::Bytes(len) => Some(bytes(value, len)),
        Parameter::CountedBytes(most) => {
            let count = values.get(at + 1).map_or(0, |&count| (count as i32).max(0));
            Some(bytes(value, most.min(count as usize)))
        }
    });
    let mut args = [Arg::Number(0); MAX_PARAMETERS];
    let count = args.iter_mut().zip(converted).map(|(slot, arg)| *slot = arg).count();
    // SAFETY: the library lends `seq` for this call.
    (function.call)(args.get(..count).unwrap_or_default(), &mut unsafe { Output::new(seq) })
}
