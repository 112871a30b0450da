//! The exports that set and get a handle's flags and its facts about the traced machine.

use std::ffi::{c_char, c_int, c_ulong};
use std::sync::atomic::Ordering;

use tep_core::ByteOrder;
use tep_core::format::HeaderPage;

use crate::ffi::{c_slice, guard};
use crate::handle::{Settings, tep_handle};
use crate::log;
use crate::types::{tep_endian_int, tep_flag_int};

/// # Safety
/// `tep` is NULL or a live handle.
unsafe fn read<T: Default>(tep: *mut tep_handle, read: impl FnOnce(&Settings) -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map(|handle| read(&handle.settings)).unwrap_or_default()
}

/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
unsafe fn change(tep: *mut tep_handle, change: impl FnOnce(&mut Settings)) {
    // SAFETY: the caller's promise.
    guard((), || unsafe { tep_handle::get_mut(tep) }.map(|handle| handle.configure(change)));
}

fn byte_order(endian: c_int) -> ByteOrder {
    if endian == 0 { ByteOrder::Little } else { ByteOrder::Big }
}

/// Sets the given `tep_flag` bits of a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_flag(tep: *mut tep_handle, flag: c_int) {
    // SAFETY: the caller's promise.
    if let Some(handle) = unsafe { tep_handle::get(tep) } {
        handle.flags.fetch_or(flag, Ordering::Relaxed);
    }
}

/// Clears the given `tep_flag` bits of a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_clear_flag(tep: *mut tep_handle, flag: tep_flag_int) {
    // SAFETY: the caller's promise.
    if let Some(handle) = unsafe { tep_handle::get(tep) } {
        handle.flags.fetch_and(!flag, Ordering::Relaxed);
    }
}

/// Returns whether any of the given `tep_flag` bits of a handle is set.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_test_flag(tep: *mut tep_handle, flags: tep_flag_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }
        .is_some_and(|handle| handle.flags.load(Ordering::Relaxed) & flags != 0)
}

/// Returns the number of CPUs that `tep_set_cpus` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_cpus(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.cpus) }
}

/// Stores the number of CPUs of the traced machine.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_cpus(tep: *mut tep_handle, cpus: c_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.cpus = cpus) }
}

/// Returns the size that `tep_set_long_size` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_long_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.long_size) }
}

/// Sets the size of a `long` on the traced machine: 4 or 8. Until it is set, the size comes from
/// the page header, or else from this machine. It may be set before or after events are parsed.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_long_size(tep: *mut tep_handle, long_size: c_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.long_size = long_size) }
}

/// Returns the size that `tep_set_page_size` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_page_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.page_size) }
}

/// Stores the size of a memory page on the traced machine.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_page_size(tep: *mut tep_handle, page_size: c_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.page_size = page_size) }
}

/// Returns the size of a ring-buffer page with its header, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map_or(-1, |tep| tep.settings.header_page.page_size() as c_int)
}

/// Returns the room for records in a ring-buffer page, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_data_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map_or(-1, |tep| tep.settings.header_page.data.size as c_int)
}

/// Returns where a ring-buffer page holds the length of its data, or 0 before
/// `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_commit_offset(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }
        .map_or(-1, |tep| tep.settings.header_page.commit.offset as c_int)
}

/// Returns the width of a page header's length field, which is that of the kernel's `long`, or 0
/// before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_header_page_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.header_page.commit.size as c_int) }
}

/// Returns the width of a page header's timestamp, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_header_timestamp_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.header_page.timestamp.size as c_int) }
}

/// Returns whether the trace is from a kernel that had no `header_page` file.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_old_format(tep: *mut tep_handle) -> bool {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.old_format) }
}

/// Returns whether the traced machine is big-endian.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_file_bigendian(tep: *mut tep_handle) -> bool {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.file_order == ByteOrder::Big) }
}

/// Sets the byte order of the traced machine, as a `tep_endian`.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_file_bigendian(tep: *mut tep_handle, endian: tep_endian_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.file_order = byte_order(endian)) }
}

/// Returns whether the machine that reads the trace is taken to be big-endian.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_local_bigendian(tep: *mut tep_handle) -> bool {
    // SAFETY: the caller's promise.
    unsafe { read(tep, |settings| settings.local_order == ByteOrder::Big) }
}

/// Sets the byte order of the machine that reads the trace, as a `tep_endian`. Numbers are swapped
/// when it differs from the traced machine's. A new handle has it right already.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_local_bigendian(tep: *mut tep_handle, endian: tep_endian_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.local_order = byte_order(endian)) }
}

/// Makes `tep_filter_add_filter_str` print each filter as it understood it, and end the program.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_test_filters(tep: *mut tep_handle, test_filters: c_int) {
    // SAFETY: the caller's promise.
    unsafe { change(tep, |settings| settings.test_filters = test_filters != 0) }
}

/// Reads the layout of a ring-buffer page from the text of tracefs's `events/header_page`.
///
/// A `size` of 0 stands for a kernel too old to have that file; its layout follows from `long_size`.
/// Returns 0, or -1 for such a kernel and for a text that is not understood.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `buf` has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_header_page(
    tep: *mut tep_handle,
    buf: *mut c_char,
    size: c_ulong,
    long_size: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        if size == 0 {
            tep_handle::get_mut(tep)?.configure(|settings| {
                settings.header_page = HeaderPage::old(long_size as u32);
                settings.old_format = true;
            });
            return None;
        }
        let header_page = HeaderPage::parse(c_slice(buf.cast(), size))
            .inspect_err(|error| log::warning(format_args!("header_page: {error}")))
            .ok()?;
        tep_handle::get_mut(tep)?.configure(|settings| settings.header_page = header_page);
        Some(0)
    })
}
