//! Reading ring-buffer pages.

use std::ffi::{c_int, c_uint, c_ulonglong, c_void};
use std::ptr::null_mut;

use tep_core::ByteOrder;
use tep_core::page::{self, Lost};
use tep_ctypes::{
    kbuffer, kbuffer_endian_int, kbuffer_long_size_int, kbuffer_raw_info, tep_handle,
};

use crate::ffi::{Call, c_slice, guard, store};
use crate::state::kbuffer::{PageReader, payload_of};

/// Answers a question about a kbuffer that needs no access to its sub-buffer; 0 for NULL.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[inline]
unsafe fn size(kbuf: *const kbuffer, read: impl FnOnce(&PageReader) -> usize) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    guard(0, |call| Some(read(unsafe { call.get(kbuf)? }) as c_int))
}

/// The current event's data. Its time goes to `ts`.
///
/// # Safety
/// `ts` is NULL or writable.
#[inline]
unsafe fn current(reader: &PageReader, ts: *mut c_ulonglong) -> Option<*mut c_void> {
    let (data, time) = reader.current()?;
    // SAFETY: `ts` is NULL or writable.
    unsafe { store(ts, time) };
    Some(data)
}

/// Creates a kbuffer for the sub-buffers of a kernel with the long size `size`, a
/// `kbuffer_long_size`, and the byte order `endian`, a `kbuffer_endian`.
///
/// Such a kbuffer does not know the size of a sub-buffer, and trusts a declared length of up to
/// 1 MiB. For data that may be damaged use `tep_kbuffer`, or compare `kbuffer_subbuffer_size` with
/// the real size after loading and before any other call.
///
/// Returns the kbuffer, to be freed with `kbuffer_free`, or NULL if an argument is out of range
/// or memory ran out.
#[unsafe(no_mangle)]
pub extern "C" fn kbuffer_alloc(
    size: kbuffer_long_size_int,
    endian: kbuffer_endian_int,
) -> *mut kbuffer {
    guard(null_mut(), |_| {
        let reader = PageReader::for_kernel(size, endian)?;
        Call::hand_over(|| reader)
    })
}

/// Creates a kbuffer with the byte order and long size of a handle. If the handle knows the size of
/// a sub-buffer, from `tep_parse_header_page` or `tep_set_page_size`, the kbuffer never reads
/// beyond it; the larger counts if both are set. It keeps no reference to the handle.
///
/// Returns the kbuffer, to be freed with `kbuffer_free`, or NULL if `tep` is NULL or memory ran out.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_kbuffer(tep: *mut tep_handle) -> *mut kbuffer {
    guard(null_mut(), |call| {
        // SAFETY: `tep` is NULL or a live handle.
        let handle = unsafe { call.get(tep)? };
        Call::hand_over(|| PageReader::for_handle(handle))
    })
}

/// Copies a kbuffer. The copy is at the same place in the same sub-buffer, and moves on its own.
///
/// Returns the copy, to be freed with `kbuffer_free`, or NULL if `kbuf` is NULL or memory ran out.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_dup(kbuf: *mut kbuffer) -> *mut kbuffer {
    guard(null_mut(), |call| {
        // SAFETY: `kbuf` is NULL or a live kbuffer.
        let reader = unsafe { call.get(kbuf)? };
        Call::hand_over(|| reader.clone())
    })
}

/// Frees a kbuffer. Its sub-buffer stays the caller's.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer, which is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_free(kbuf: *mut kbuffer) {
    // SAFETY: `kbuf` is NULL or a live kbuffer, which is not used again.
    guard((), |call| unsafe { call.take(kbuf) }.map(drop));
}

/// Makes the kbuffer read sub-buffers that are loaded from now on in the format of kernels before
/// 2.6.31, which have no `header_page` file.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_set_old_format(kbuf: *mut kbuffer) {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    guard((), |call| unsafe { call.get_mut(kbuf) }.map(|reader| reader.layout.old_format = true));
}

/// Puts the kbuffer on the first event of a sub-buffer, as read from `trace_pipe_raw`. The
/// sub-buffer is not copied. Its events end early at one whose length is impossible.
///
/// Returns 0, or -1 if an argument is NULL or the sub-buffer declares more data than it can hold.
/// In the second case it has no events, and `kbuffer_subbuffer_size` gives the declared size.
///
/// # Safety
/// `kbuf` is a live kbuffer, and `subbuffer` is a sub-buffer that stays readable for as long as
/// the kbuffer reads from it. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_load_subbuffer(
    kbuf: *mut kbuffer,
    subbuffer: *mut c_void,
) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer, and `subbuffer` is NULL or a sub-buffer.
    guard(-1, |call| unsafe { call.get_mut(kbuf)?.load(subbuffer) }.map(|()| 0))
}

/// Takes up the events that were written to the loaded sub-buffer since it was loaded. A kbuffer
/// that had passed the last event moves to the first new one. Memory barriers are the caller's job.
///
/// Returns 0, or -1 if no sub-buffer is loaded or it now declares more data than it can hold.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer whose sub-buffer is still readable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_refresh(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer whose sub-buffer is still readable.
    guard(-1, |call| unsafe { call.get_mut(kbuf)?.refresh() }.map(|()| 0))
}

/// Returns the data of the current event, or NULL if the last has been passed. The kbuffer does not
/// move. If there is an event and `ts` is not NULL, its time is stored there.
///
/// # Safety
/// `kbuf` is a live kbuffer, and `ts` is writable. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_read_event(
    kbuf: *mut kbuffer,
    ts: *mut c_ulonglong,
) -> *mut c_void {
    // SAFETY: `kbuf` is NULL or a live kbuffer, and `ts` is NULL or writable.
    guard(null_mut(), |call| unsafe { current(call.get(kbuf)?, ts) })
}

/// Moves to the next event, past any padding and time entries. After loading, that is the second.
///
/// Returns what `kbuffer_read_event` then would, and stores the time in `ts` as it does.
///
/// # Safety
/// `kbuf` is a live kbuffer whose sub-buffer is still readable, and `ts` is writable. Either may
/// be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_next_event(
    kbuf: *mut kbuffer,
    ts: *mut c_ulonglong,
) -> *mut c_void {
    // SAFETY: `kbuf` is NULL or a kbuffer whose sub-buffer is readable; `ts` is NULL or writable.
    guard(null_mut(), |call| unsafe {
        let reader = call.get_mut(kbuf)?;
        reader.advance();
        current(reader, ts)
    })
}

/// Moves to the first event that starts at or after `offset`, which counts from the start of the
/// sub-buffer as `kbuffer_curr_offset` does.
///
/// Returns what `kbuffer_read_event` then would, and stores the time in `ts` as it does.
///
/// # Safety
/// `kbuf` is a live kbuffer whose sub-buffer is still readable, and `ts` is writable. Either may
/// be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_read_at_offset(
    kbuf: *mut kbuffer,
    offset: c_int,
    ts: *mut c_ulonglong,
) -> *mut c_void {
    // SAFETY: `kbuf` is NULL or a kbuffer whose sub-buffer is readable; `ts` is NULL or writable.
    guard(null_mut(), |call| unsafe {
        let reader = call.get_mut(kbuf)?;
        reader.seek(offset.try_into().unwrap_or(0))?;
        current(reader, ts)
    })
}

/// Writes a new sub-buffer of at most `len` bytes to `buffer`, as the kernel does for `read`. It
/// holds the current event and as many after it as fit, and the kbuffer moves past them. Lost
/// events are noted in it too, with their count if there is room for that.
///
/// Returns the index in the loaded sub-buffer's data at which the last copied event ends; 0 if
/// there are no more events; -1 if an argument is NULL or not even one event fits.
///
/// # Safety
/// `kbuf` is a live kbuffer whose sub-buffer is still readable, and `buffer` has room for `len`
/// bytes. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_read_buffer(
    kbuf: *mut kbuffer,
    buffer: *mut c_void,
    len: c_int,
) -> c_int {
    // SAFETY: `kbuf` is NULL or a kbuffer whose sub-buffer is readable, and `buffer` is NULL or has
    // room for `len` bytes.
    guard(-1, |call| unsafe {
        let reader = call.get_mut(kbuf).filter(|_| !buffer.is_null())?;
        Some(reader.copy_records(buffer.cast(), len.try_into().unwrap_or(0))? as c_int)
    })
}

/// Returns how many events were lost before the current one: 0 for none, and -1 if the kernel had
/// no room to store the count. Only the first event of a sub-buffer can follow a loss.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer whose sub-buffer is still readable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_missed_events(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer whose sub-buffer is still readable.
    guard(0, |call| match unsafe { call.get(kbuf)?.lost() } {
        Lost::None => None,
        Lost::Unknown => Some(-1),
        Lost::Count(count) => Some(count.try_into().unwrap_or(-1)),
    })
}

/// Returns the time of the current event; after the last event, the time of the last entry.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_timestamp(kbuf: *mut kbuffer) -> c_ulonglong {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    guard(0, |call| Some(unsafe { call.get(kbuf)? }.cursor.time()))
}

/// Returns the size of the current event's data, or 0 after the last event.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_event_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe { size(kbuf, |reader| reader.cursor.payload().len()) }
}

/// Returns the size of the current event with its header, or 0 after the last event.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe { size(kbuf, |reader| reader.cursor.payload().end - reader.cursor.offset()) }
}

/// Returns the offset of the current event's header from the start of the sub-buffer.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_offset(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe { size(kbuf, |reader| reader.cursor.offset()) }
}

/// Returns the offset of the current event's header from the end of the sub-buffer's header.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_index(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe {
        size(kbuf, |reader| reader.cursor.offset().saturating_sub(reader.layout.header_size()))
    }
}

/// Returns the offset of the first event's header from the start of the sub-buffer.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_start_of_data(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe { size(kbuf, |reader| reader.first) }
}

/// Returns how many bytes of entries the loaded sub-buffer declares, without its header.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_subbuffer_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    unsafe { size(kbuf, |reader| reader.data_size) }
}

/// Returns the loaded sub-buffer, or NULL if there is none.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_subbuffer(kbuf: *mut kbuffer) -> *mut c_void {
    // SAFETY: `kbuf` is NULL or a live kbuffer.
    guard(null_mut(), |call| Some(unsafe { call.get(kbuf)? }.page.cast()))
}

/// Returns the time in the header of `subbuf`, which need not be loaded; 0 if an argument is NULL.
/// The first event's time counts from it.
///
/// # Safety
/// `kbuf` is a live kbuffer, and `subbuf` is a sub-buffer. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_subbuf_timestamp(
    kbuf: *mut kbuffer,
    subbuf: *mut c_void,
) -> c_ulonglong {
    // SAFETY: `kbuf` is NULL or a live kbuffer, and `subbuf` is NULL or starts with a time.
    guard(0, |call| unsafe { call.get(kbuf)?.layout.machine.order.u64(c_slice(&subbuf, 8), 0) })
}

/// Returns the 27 bits of time step in the entry header at `ptr`; 0 if an argument is NULL.
///
/// # Safety
/// `kbuf` is a live kbuffer, and `ptr` has 4 readable bytes. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_ptr_delta(kbuf: *mut kbuffer, ptr: *mut c_void) -> c_uint {
    guard(0, |call| {
        // SAFETY: `kbuf` is NULL or a live kbuffer, and `ptr` is NULL or has 4 bytes.
        let (order, word) = unsafe { (call.get(kbuf)?.layout.machine.order, c_slice(&ptr, 4)) };
        Some(page::split_word(order, order.u32(word, 0)?).1)
    })
}

/// Finds the data of the event whose header is at `data`, without a kbuffer. `swap` is nonzero if
/// its byte order is not this machine's.
///
/// Returns the data and stores its length in `size`, or returns NULL if the entry is no event.
///
/// # Safety
/// `data` is an entry of a sub-buffer, and `size` is writable. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_translate_data(
    swap: c_int,
    data: *mut c_void,
    size: *mut c_uint,
) -> *mut c_void {
    let order = if swap == 0 { ByteOrder::HOST } else { ByteOrder::HOST.swapped() };
    // SAFETY: `data` is NULL or an entry of a sub-buffer, and `size` is NULL or writable.
    guard(null_mut(), |_| unsafe {
        let (payload, len) = payload_of(data, order)?;
        store(size, len as c_uint);
        Some(payload)
    })
}

/// Describes the entry of `subbuf` at `info->next`, padding and time entries included, and moves
/// `info->next` past it. The sub-buffer need not be loaded. This is for debugging.
///
/// Returns `info`, or NULL if an argument is NULL or no whole entry is at `info->next`.
///
/// # Safety
/// `kbuf` is a live kbuffer, `subbuf` is a sub-buffer, and `info` is writable and has `next` set.
/// Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_raw_get(
    kbuf: *mut kbuffer,
    subbuf: *mut c_void,
    info: *mut kbuffer_raw_info,
) -> *mut kbuffer_raw_info {
    // SAFETY: `kbuf` and `subbuf` are each NULL or valid; `info` is NULL, or writable with `next` set.
    guard(null_mut(), |call| unsafe {
        let reader = call.get(kbuf).filter(|_| !info.is_null())?;
        info.write(reader.describe_entry(subbuf, (*info).next)?);
        Some(info)
    })
}
