//! Registers the plugin's print functions, and converts their arguments.

use tep_plugins::{Arg, Parameter, Returns};

use crate::abi;
use crate::host::Output;

const MAX_PARAMETERS: usize = 3;

/// The library passes a print function no context, so each has an entry point of its own.
const ENTRIES: [abi::PrintFunction; 7] =
    [entry::<0>, entry::<1>, entry::<2>, entry::<3>, entry::<4>, entry::<5>, entry::<6>];

const _: () = {
    let mut index = 0;
    while index < tep_plugins::PLUGINS.len() {
        assert!(tep_plugins::PLUGINS[index].functions.len() <= ENTRIES.len());
        index += 1;
    }
};

/// # Safety
/// `tep` is a live handle.
pub unsafe fn register(tep: *mut abi::Handle) {
    for (function, entry) in crate::plugin().functions.iter().zip(ENTRIES) {
        let returns = match function.returns {
            Returns::Int => abi::TEP_FUNC_ARG_INT,
            Returns::Long => abi::TEP_FUNC_ARG_LONG,
            Returns::Text => abi::TEP_FUNC_ARG_STRING,
        };
        let end = abi::TEP_FUNC_ARG_VOID;
        let [first, second, third]: [_; MAX_PARAMETERS] =
            core::array::from_fn(|index| match function.parameters.get(index) {
                None => end,
                Some(Parameter::Int) => abi::TEP_FUNC_ARG_INT,
                Some(Parameter::Long) => abi::TEP_FUNC_ARG_LONG,
                Some(_) => abi::TEP_FUNC_ARG_PTR,
            });
        let name = function.name.as_ptr();
        // SAFETY: the handle is live, and the list of types is ended.
        unsafe {
            abi::tep_register_print_function(tep, entry, returns, name, first, second, third, end)
        };
    }
}

/// # Safety
/// `tep` is a live handle.
pub unsafe fn unregister(tep: *mut abi::Handle) {
    for (function, entry) in crate::plugin().functions.iter().zip(ENTRIES) {
        // SAFETY: the handle is live.
        unsafe { abi::tep_unregister_print_function(tep, entry, function.name.as_ptr()) };
    }
}

unsafe extern "C" fn entry<const INDEX: usize>(seq: *mut abi::Seq, values: *mut u64) -> u64 {
    // SAFETY: the library calls this as it was registered.
    unsafe { call(INDEX, seq, values) }
}

/// # Safety
/// `values` has one value for each parameter of the function at `index`, and the pointers among
/// them are NULL or point to what their parameters say.
#[inline(never)]
unsafe fn call(index: usize, seq: *mut abi::Seq, values: *const u64) -> u64 {
    let Some(function) = crate::plugin().functions.get(index) else { return 0 };
    // SAFETY: the caller's promise.
    let values = unsafe { core::slice::from_raw_parts(values, function.parameters.len()) };
    let bytes = |address: u64, len| match address as usize as *const u8 {
        start if start.is_null() => Arg::Bytes(&[]),
        // SAFETY: the caller's promise.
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
    // SAFETY: the library lends the sequence for this call.
    (function.call)(args.get(..count).unwrap_or_default(), &mut unsafe { Output::new(seq) })
}
