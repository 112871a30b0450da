//! The exports that map addresses to kernel functions.

use std::ffi::{c_char, c_int, c_ulong, c_ulonglong, c_void};
use std::ptr::{null, null_mut};

use tep_core::printf::put_padded_hex;
use tep_core::symbols::{Symbol, Symbols};
use tep_core::text::TableError;

use crate::ffi::{c_bytes, c_slice, guard, set_errno, store, without_cancellation, write_stdout};
use crate::handle::tep_handle;
use crate::log;
use crate::types::tep_func_resolver_t;

/// The caller's replacement for the symbol table.
#[derive(Clone, Copy)]
pub(crate) struct Resolver {
    function: unsafe extern "C" fn(*mut c_void, *mut c_ulonglong, *mut *mut c_char) -> *mut c_char,
    context: *mut c_void,
}

/// The symbol that holds `address`, from the resolver if there is one. A NUL follows its name.
///
/// # Safety
/// `tep` is NULL or a live handle, which outlives `'a`.
#[inline]
pub(crate) unsafe fn find_symbol<'a>(tep: *const tep_handle, address: u64) -> Option<Symbol<'a>> {
    // SAFETY: the caller's promise.
    let handle = unsafe { tep_handle::get(tep)? };
    let Some(Resolver { function, context }) = handle.resolver else {
        return handle.kernel.symbols.find(address);
    };
    let (mut start, mut module) = (address, null_mut());
    // SAFETY: whoever set the resolver vouched for it, and for the strings that it returns.
    unsafe {
        let name = without_cancellation(|| function(context, &mut start, &mut module));
        Some(Symbol { name: c_bytes(name)?, start, size: 0, module: c_bytes(module) })
    }
}

/// Makes `func` answer every lookup of an address, in place of the registered symbols. It is called
/// with `priv`, and its answers are never cached.
///
/// Returns 0, or -1 if `tep` is NULL.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `func` is NULL or stays callable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_function_resolver(
    tep: *mut tep_handle,
    func: tep_func_resolver_t,
    r#priv: *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    let Some(handle) = (unsafe { tep_handle::get_mut(tep) }) else { return -1 };
    handle.resolver = func.map(|function| Resolver { function, context: r#priv });
    0
}

/// Goes back from a resolver to the registered symbols.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_reset_function_resolver(tep: *mut tep_handle) {
    // SAFETY: the caller's promise.
    unsafe { tep_set_function_resolver(tep, None, null_mut()) };
}

/// Registers the function `name` at `addr`, in the module `mod` if that is not NULL. The strings are
/// copied. Functions may be registered at any time, also after lookups.
///
/// Returns 0, or -1 if `tep` or `name` is NULL.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `name` and `mod` are NULL or strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_register_function(
    tep: *mut tep_handle,
    name: *mut c_char,
    addr: c_ulonglong,
    r#mod: *mut c_char,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, name, module) =
            unsafe { (tep_handle::get_mut(tep)?, c_bytes(name)?, c_bytes(r#mod)) };
        handle.kernel.symbols.add(name, addr, module).ok()?;
        handle.programs.symbols_changed();
        Some(0)
    })
}

/// Registers the symbols in the text of `/proc/kallsyms`, but for absolute ones and names that start
/// with `$`.
///
/// Returns 0, or -1 at a line that is not understood. The symbols before it are registered.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `kallsyms` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_kallsyms(
    tep: *mut tep_handle,
    kallsyms: *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe { parse_table(tep, "kallsyms", c_bytes(kallsyms)?, Symbols::parse) })
}

/// Reads the text of a persistent ring buffer's `last_boot_info`, which says where the kernel and
/// its modules lay in the boot that recorded the trace. Lookups then take addresses of that boot,
/// and answer from the symbols of the current one. The kernel is matched by the symbol `_text`, and
/// modules through `tep_load_modules`; these may be given before or after. A text that starts with
/// `# Current` changes nothing.
///
/// Returns 0, or -1 at a line that is not understood. The handle is then unchanged.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `lbi` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_last_boot_info(
    tep: *mut tep_handle,
    lbi: *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        parse_table(tep, "last_boot_info", c_bytes(lbi)?, Symbols::parse_last_boot)
    })
}

/// Reads the text of `/proc/modules`, which says where modules lie in the current boot. It matters
/// only together with `tep_parse_last_boot_info`. The text needs no NUL.
///
/// Returns 0, or -1 at a line that is not understood. The handle is then unchanged.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `modules` has `size` bytes. Either may be
/// NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_load_modules(
    tep: *mut tep_handle,
    modules: *mut c_char,
    size: usize,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let text = (!modules.is_null()).then(|| c_slice(modules.cast(), size))?;
        parse_table(tep, "modules", text, Symbols::parse_modules)
    })
}

/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
unsafe fn parse_table(
    tep: *mut tep_handle,
    file: &str,
    text: &[u8],
    parse: fn(&mut Symbols, &[u8]) -> Result<(), TableError>,
) -> Option<c_int> {
    // SAFETY: the caller's promise.
    let handle = unsafe { tep_handle::get_mut(tep)? };
    let result = parse(&mut handle.kernel.symbols, text);
    handle.programs.symbols_changed();
    set_errno(0);
    result.inspect_err(|error| log::warning(format_args!("{file}: {error}"))).ok()?;
    Some(0)
}

/// Returns the name of the function that holds `addr`, or NULL. The name is valid until the handle
/// is freed. The highest symbol holds only its own address.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_function(
    tep: *mut tep_handle,
    addr: c_ulonglong,
) -> *const c_char {
    // SAFETY: the caller's promise.
    guard(null(), || Some(unsafe { find_symbol(tep, addr)? }.name.as_ptr().cast()))
}

/// Returns the start of the function that holds `addr`, or 0. After `tep_parse_last_boot_info` this
/// is still the address that was registered; `tep_find_function_info` gives the one in the trace.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_function_address(
    tep: *mut tep_handle,
    addr: c_ulonglong,
) -> c_ulonglong {
    // SAFETY: the caller's promise.
    guard(0, || unsafe {
        let handle = tep_handle::get(tep)?;
        match handle.resolver {
            None => handle.kernel.symbols.added_address(addr),
            Some(_) => Some(find_symbol(tep, addr)?.start),
        }
    })
}

/// Stores the name, start and size of the function that holds `addr`. The size is the distance to
/// the next symbol, or 0 if that is not known.
///
/// Returns 1, or 0 if no function holds the address.
///
/// # Safety
/// `tep` is NULL or a live handle. `name`, `start` and `size` are each NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_find_function_info(
    tep: *mut tep_handle,
    addr: c_ulonglong,
    name: *mut *const c_char,
    start: *mut c_ulonglong,
    size: *mut c_ulong,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || unsafe {
        let symbol = find_symbol(tep, addr)?;
        store(name, symbol.name.as_ptr().cast());
        store(start, symbol.start);
        store(size, symbol.size as c_ulong);
        Some(1)
    })
}

/// Returns the number of registered symbols.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_function_count(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map_or(0, |handle| handle.kernel.symbols.len() as c_int)
}

/// Prints the registered symbols to `stdout`, by address.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_funcs(tep: *mut tep_handle) {
    guard((), || {
        let mut text = Vec::new();
        // SAFETY: the caller's promise.
        for symbol in unsafe { tep_handle::get(tep)? }.kernel.symbols.sorted().ok()? {
            put_padded_hex(symbol.start, 16, &mut text);
            text.extend([b" ", symbol.name].concat());
            if let Some(module) = symbol.module {
                text.extend([b" [", module, b"]"].concat());
            }
            text.push(b'\n');
        }
        write_stdout(&text);
        Some(())
    });
}
