//! Loading BTF, and printing functions by it.

use std::ffi::{c_char, c_int, c_void};

use tep_core::Machine;
use tep_core::btf::put_arguments;
use tep_ctypes::{tep_handle, trace_seq};

use crate::ffi::{Seq, c_bytes, c_slice, guard};
use crate::state::handle::HandleRef;

/// Loads the kernel's description of its types: the content of `/sys/kernel/btf/vmlinux`, of either
/// byte order. The data is copied, and replaces any that was loaded before. It names the arguments
/// of functions, and defines the enum constants and types that print formats use.
///
/// Returns 0, or -1 if the data is not BTF or is cut short, or if memory ran out.
/// The handle is then unchanged.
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
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `raw_data` is NULL or has
        // `data_size` bytes.
        unsafe { HandleRef::new(call, tep)?.load_btf(c_slice(&raw_data, data_size)) }.map(|()| 0)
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
    // SAFETY: `tep` is NULL or a live handle, `s` NULL or a sequence, and `func` NULL or a string.
    guard(-1, |call| unsafe {
        let (btf, function) = (call.get(tep)?.kernel.types()?, c_bytes(&func)?);
        Seq::write(&s, |out| btf.put_parameters(function, out))??.try_into().ok()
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
    // SAFETY: `tep`, `s` and `func` are each NULL or valid, and `args` is NULL or has the registers.
    guard(-1, |call| unsafe {
        let (handle, function) = (call.get(tep)?, c_bytes(&func)?);
        let machine = Machine {
            order: handle.order(),
            long_size: matches!(size, 4 | 8).then_some(size as u8)?,
        };
        let (btf, registers) =
            (handle.kernel.types(), c_slice(&args, i64::from(nmem) * i64::from(size)));
        Seq::write(&s, |out| put_arguments(btf, function, registers, machine, out)).map(|()| 0)
    })
}
