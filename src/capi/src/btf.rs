//! The exports that load BTF and print functions by it.

use std::ffi::{c_char, c_int, c_void};

use tep_core::Machine;
use tep_core::btf::{Btf, put_arguments};

use crate::ffi::{c_bytes, c_slice, guard};
use crate::handle::tep_handle;
use crate::log;
use crate::seq::Seq;
use crate::types::trace_seq;

/// Loads the kernel's description of its types: the content of `/sys/kernel/btf/vmlinux`, of either
/// byte order. The data is copied, and replaces any that was loaded before. It names the arguments
/// of functions, and defines the enum constants and types that print formats use.
///
/// Returns 0, or -1 if the data is not BTF or is cut short. The handle is then unchanged.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `raw_data` is NULL or has `data_size`
/// bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_load_btf(
    tep: *mut tep_handle,
    raw_data: *mut c_void,
    data_size: usize,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let btf = Btf::parse(c_slice(raw_data, data_size));
        let btf = btf.inspect_err(|error| log::warning(format_args!("{error}"))).ok()?;
        let handle = tep_handle::get_mut(tep)?;
        handle.kernel.btf = Some(btf);
        handle.programs.invalidate();
        Some(0)
    })
}

/// Appends the types and names of the parameters of the kernel function `func` to a sequence, as in
/// `struct file *file, size_t count`.
///
/// Returns the number of parameters, or -1 if no BTF is loaded or it does not describe `func`.
///
/// # Safety
/// `tep` is a live handle, `s` is an initialised sequence, and `func` is a string. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_btf_list_args(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    func: *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let (btf, function) = (tep_handle::get(tep)?.kernel.btf.as_ref()?, c_bytes(func)?);
        Seq::write(s, |out| btf.put_parameters(function, out))??.try_into().ok()
    })
}

/// Appends the arguments of a call of the kernel function `func` to a sequence, as in
/// `file=0xffff888004a1c000, fd=3`. `args` holds `nmem` registers of `size` bytes each, in the
/// trace's byte order. Parameters beyond them print as `...`. If no BTF describes `func`, all the
/// registers print as bare hex.
///
/// Returns 0, or -1 if `size` is not 4 or 8, or if `tep`, `s` or `func` is NULL.
///
/// # Safety
/// `tep` is a live handle, `s` is an initialised sequence, `args` has `nmem` times `size` bytes, and
/// `func` is a string. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_btf_print_args(
    tep: *mut tep_handle,
    s: *mut trace_seq,
    args: *mut c_void,
    nmem: c_int,
    size: c_int,
    func: *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let (handle, function) = (tep_handle::get(tep)?, c_bytes(func)?);
        let long_size = matches!(size, 4 | 8).then_some(size as u8)?;
        let machine = Machine { order: handle.order(), long_size };
        let registers = c_slice(args, i64::from(nmem) * i64::from(size));
        let btf = handle.kernel.btf.as_ref();
        Seq::write(s, |out| put_arguments(btf, function, registers, machine, out))?;
        Some(0)
    })
}
