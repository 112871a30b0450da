//! A handle's flags, and its facts about the traced machine.

use std::ffi::{c_char, c_int, c_ulong};
use std::sync::atomic::Ordering;

use tep_core::ByteOrder;
use tep_ctypes::{tep_endian_int, tep_flag_int, tep_handle};

use crate::ffi::{c_slice, guard};
use crate::state::handle::HandleRef;
use crate::state::settings::Settings;

/// # Safety
/// `tep` is NULL, which gives `absent`, or a live handle.
unsafe fn read<T>(tep: *mut tep_handle, absent: T, read: impl FnOnce(&Settings) -> T) -> T {
    // SAFETY: `tep` is NULL or a live handle.
    guard(absent, |call| Some(read(unsafe { call.get(tep)? }.settings())))
}

/// # Safety
/// `tep` is NULL or a live handle. If a value changes, no other thread uses it.
unsafe fn change(tep: *mut tep_handle, change: impl FnOnce(&mut Settings)) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if a value changes.
    guard((), |call| unsafe {
        HandleRef::new(call, tep).map(|mut handle| handle.configure(change))
    });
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
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| Some(unsafe { call.get(tep)? }.flags.fetch_or(flag, Ordering::Relaxed)));
}

/// Clears the given `tep_flag` bits of a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_clear_flag(tep: *mut tep_handle, flag: tep_flag_int) {
    // SAFETY: `tep` is NULL or a live handle.
    guard(0, |call| Some(unsafe { call.get(tep)? }.flags.fetch_and(!flag, Ordering::Relaxed)));
}

/// Returns whether any of the given `tep_flag` bits of a handle is set.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_test_flag(tep: *mut tep_handle, flags: tep_flag_int) -> bool {
    // SAFETY: `tep` is NULL or a live handle.
    guard(false, |call| Some(unsafe { call.get(tep)? }.flags.load(Ordering::Relaxed) & flags != 0))
}

/// Returns the number of CPUs that `tep_set_cpus` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_cpus(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, 0, |settings| settings.cpus) }
}

/// Stores the number of CPUs of the traced machine.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_cpus(tep: *mut tep_handle, cpus: c_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.cpus = cpus) }
}

/// Returns the size that `tep_set_long_size` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_long_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, 0, |settings| settings.long_size) }
}

/// Sets the size of a `long` on the traced machine: 4 or 8. Until it is set, the size comes from
/// the page header, or else from this machine. It may be set before or after events are parsed.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_long_size(tep: *mut tep_handle, long_size: c_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.long_size = long_size) }
}

/// Returns the size that `tep_set_page_size` stored, or 0.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_page_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, 0, |settings| settings.page_size) }
}

/// Stores the size of a memory page on the traced machine.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_page_size(tep: *mut tep_handle, page_size: c_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.page_size = page_size) }
}

/// Returns the size of a ring-buffer page with its header, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, -1, |settings| settings.header_page.page_size() as c_int) }
}

/// Returns the room for records in a ring-buffer page, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_data_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, -1, |settings| settings.header_page.data.size as c_int) }
}

/// Returns where a ring-buffer page holds the length of its data, or 0 before
/// `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL, which gives -1, or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_sub_buffer_commit_offset(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, -1, |settings| settings.header_page.commit.offset as c_int) }
}

/// Returns the width of a page header's length field, which is that of the kernel's `long`, or 0
/// before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_header_page_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, 0, |settings| settings.header_page.commit.size as c_int) }
}

/// Returns the width of a page header's timestamp, or 0 before `tep_parse_header_page`.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_header_timestamp_size(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, 0, |settings| settings.header_page.timestamp.size as c_int) }
}

/// Returns whether the trace is from a kernel that had no `header_page` file.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_old_format(tep: *mut tep_handle) -> bool {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, false, |settings| settings.old_format) }
}

/// Returns whether the traced machine is big-endian.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_file_bigendian(tep: *mut tep_handle) -> bool {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, false, |settings| settings.file_order == ByteOrder::Big) }
}

/// Sets the byte order of the traced machine, as a `tep_endian`.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_file_bigendian(tep: *mut tep_handle, endian: tep_endian_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.file_order = byte_order(endian)) }
}

/// Returns whether the machine that reads the trace is taken to be big-endian.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_is_local_bigendian(tep: *mut tep_handle) -> bool {
    // SAFETY: `tep` is NULL or a live handle.
    unsafe { read(tep, false, |settings| settings.local_order == ByteOrder::Big) }
}

/// Sets the byte order of the machine that reads the trace, as a `tep_endian`. Numbers are swapped
/// when it differs from the traced machine's. A new handle has it right already.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_local_bigendian(tep: *mut tep_handle, endian: tep_endian_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.local_order = byte_order(endian)) }
}

/// Makes `tep_filter_add_filter_str` print each rule to `stdout`, as it understood it.
///
/// # Safety
/// `tep` is NULL or a live handle. Unless the value stays the same, no other thread uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_set_test_filters(tep: *mut tep_handle, test_filters: c_int) {
    // SAFETY: `tep` is NULL or a live handle, which no other thread uses if the value changes.
    unsafe { change(tep, |settings| settings.test_filters = test_filters != 0) }
}

/// Reads the layout of a ring-buffer page from the text of tracefs's `events/header_page`.
///
/// A `size` of 0 stands for a kernel too old to have that file; its layout follows from `long_size`.
/// Returns 0, or -1 for such a kernel or if memory ran out. A line that is not understood is passed
/// over with a warning.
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
    // SAFETY: `tep` is NULL or a handle that no other thread uses, and `buf` has `size` bytes.
    guard(-1, |call| unsafe {
        let mut handle = HandleRef::new(call, tep)?;
        if size == 0 {
            handle.assume_old_header_page(long_size);
            return None;
        }
        handle.parse_header_page(c_slice(&buf, size)).ok().map(|()| 0)
    })
}
