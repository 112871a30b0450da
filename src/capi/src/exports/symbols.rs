//! Kernel functions, by address.

use std::ffi::{c_char, c_int, c_ulong, c_ulonglong, c_void};
use std::ptr::{null, null_mut};

use tep_core::symbols::Symbols;
use tep_ctypes::{tep_func_resolver_t, tep_handle};

use crate::ffi::{c_bytes, c_slice, guard, store};
use crate::state::handle::HandleRef;
use crate::state::host::Resolver;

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
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses.
        unsafe { call.get_mut(tep)? }.resolver =
            func.map(|function| Resolver { function, context: r#priv });
        Some(0)
    })
}

/// Goes back from a resolver to the registered symbols.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_reset_function_resolver(tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or a handle that no other thread uses.
    unsafe { tep_set_function_resolver(tep, None, null_mut()) };
}

/// Registers the function `name` at `addr`, in the module `mod` if that is not NULL. The strings are
/// copied. Functions may be registered at any time, also after lookups.
///
/// Returns 0, or -1 if `tep` or `name` is NULL, or if memory ran out.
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
    // SAFETY: `tep` is NULL or a handle that no other thread uses; the names are NULL or strings.
    guard(-1, |call| unsafe {
        call.get_mut(tep)?
            .symbols_mut()
            .add(c_bytes(&name)?, addr, c_bytes(&r#mod))
            .ok()
            .map(|()| 0)
    })
}

/// Registers the symbols in the text of `/proc/kallsyms`, but for absolute ones and names that start
/// with `$`.
///
/// Returns 0, or -1 if a line is not understood; all other lines are registered even so. If memory
/// runs out it returns -1, and none is registered.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, and `kallsyms` is a string. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_kallsyms(
    tep: *mut tep_handle,
    kallsyms: *const c_char,
) -> c_int {
    // SAFETY: `tep` is NULL or a handle that no other thread uses; `kallsyms` is NULL or a string.
    guard(-1, |call| unsafe {
        let text = c_bytes(&kallsyms)?;
        HandleRef::new(call, tep)?.parse_symbols("kallsyms", text, Symbols::parse).ok().map(|()| 0)
    })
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
    // SAFETY: `tep` is NULL or a handle that no other thread uses, and `lbi` is NULL or a string.
    guard(-1, |call| unsafe {
        let (mut handle, text) = (HandleRef::new(call, tep)?, c_bytes(&lbi)?);
        handle.parse_symbols("last_boot_info", text, Symbols::parse_last_boot).ok().map(|()| 0)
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
    // SAFETY: `tep` is NULL or a handle that no other thread uses, and `modules` is NULL or has
    // `size` bytes.
    guard(-1, |call| unsafe {
        let text = (!modules.is_null()).then(|| c_slice(&modules, size))?;
        HandleRef::new(call, tep)?
            .parse_symbols("modules", text, Symbols::parse_modules)
            .ok()
            .map(|()| 0)
    })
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
    guard(null(), |call| {
        // SAFETY: `tep` is NULL or a live handle.
        Some(unsafe { HandleRef::new(call, tep)? }.find_symbol(addr)?.name.as_ptr().cast())
    })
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
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| unsafe { HandleRef::new(call, tep)? }.registered_start(addr))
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
    // SAFETY: `tep` is NULL or a live handle; `name`, `start` and `size` are each NULL or writable.
    guard(0, |call| unsafe {
        let mut handle = HandleRef::new(call, tep)?;
        let symbol = handle.find_symbol(addr)?;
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
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| Some(unsafe { call.get(tep)? }.kernel.symbols.len() as c_int))
}

/// Prints the registered symbols to `stdout`, by address.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_funcs(tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or a live handle.
    guard((), |call| unsafe { call.get(tep)? }.print_symbols().ok());
}
