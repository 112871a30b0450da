//! `kbuffer`: a cursor over a ring-buffer page that the caller owns, and that the kernel may still
//! be writing. Nothing is copied or indexed, and no borrow of the page outlives a call.

use std::ffi::{c_int, c_uint, c_ulonglong, c_void};
use std::ptr::null_mut;

use tep_core::page::{self, Cursor, Entry, Header, Layout, Lost, MAX_PAGE_SIZE};
use tep_core::{ByteOrder, Machine};

use crate::ffi::{c_slice, guard, store};
use crate::handle::tep_handle;
use crate::types::{
    kbuffer_endian, kbuffer_endian_int, kbuffer_long_size, kbuffer_long_size_int, kbuffer_raw_info,
};

/// A position in one sub-buffer (page) of the kernel's ring buffer. Its members are private.
#[derive(Clone)]
pub struct kbuffer {
    cursor: Cursor,
    /// The loaded sub-buffer, or NULL, and how much of it the cursor may read.
    page: *mut u8,
    readable: usize,
    /// The header as it was on loading.
    header: Header,
    /// The size of the entries as last declared, and the offset of the first record.
    data_size: usize,
    first: usize,
    layout: Layout,
    /// The size of a sub-buffer if it is known, or else the largest that there can be.
    page_size: usize,
}

impl kbuffer {
    fn allocate(machine: Machine, page_size: usize) -> *mut Self {
        let layout = Layout::new(machine);
        Box::into_raw(Box::new(Self {
            cursor: Cursor::empty(layout),
            page: null_mut(),
            readable: 0,
            header: Header::default(),
            data_size: 0,
            first: 0,
            layout,
            page_size,
        }))
    }

    /// The first `len` bytes of the loaded sub-buffer.
    ///
    /// # Safety
    /// The sub-buffer is still there and has that many bytes.
    #[inline(always)]
    unsafe fn bytes<'a>(&self, len: usize) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { c_slice(self.page.cast(), len) }
    }

    /// Reads the header of `page`, and gives the end of its entries if that is inside a sub-buffer.
    ///
    /// # Safety
    /// `page` is NULL or a sub-buffer.
    #[inline]
    unsafe fn read_header(&self, page: *const c_void) -> Option<(Header, Option<usize>)> {
        let start = self.layout.header_size();
        // SAFETY: a sub-buffer has a header.
        let header = Header::read(self.layout, unsafe { c_slice(page, start) })?;
        Some((header, Some(start + header.data_size()).filter(|end| *end <= self.page_size)))
    }

    /// # Safety
    /// `page` is NULL or a sub-buffer.
    unsafe fn load(&mut self, page: *mut c_void) -> Option<()> {
        // SAFETY: the caller's promise.
        let (header, end) = unsafe { self.read_header(page) }?;
        (self.page, self.data_size) = (page.cast(), header.data_size());
        self.readable = end.unwrap_or(0);
        self.header = if end.is_some() { header } else { Header { commit: 0, ..header } };
        // SAFETY: a sub-buffer holds the entries that its header declares.
        let bytes = unsafe { self.bytes(self.readable) };
        self.cursor = Cursor::with_header(self.layout, self.header, bytes);
        self.first = self.cursor.offset();
        end.map(drop)
    }

    /// # Safety
    /// The sub-buffer is still there.
    #[inline(always)]
    unsafe fn advance(&mut self) -> bool {
        // SAFETY: the caller's promise.
        self.cursor.advance(unsafe { self.bytes(self.readable) })
    }

    /// The current record's payload. Its time goes to `time`.
    ///
    /// # Safety
    /// `time` is NULL or writable.
    #[inline(always)]
    unsafe fn current(&self, time: *mut c_ulonglong) -> Option<*mut c_void> {
        (!self.cursor.at_end()).then(|| {
            // SAFETY: the caller's promise.
            unsafe { store(time, self.cursor.time()) };
            self.page.wrapping_add(self.cursor.payload().start).cast()
        })
    }

    /// The gap before the current record. The count is read only now, so that a caller who knows
    /// the sub-buffer's size can check the header first.
    ///
    /// # Safety
    /// The sub-buffer is still there.
    #[inline]
    unsafe fn lost(&self) -> Lost {
        if self.cursor.offset() != self.first {
            return Lost::None;
        }
        let used = self.header.used_size(self.layout).min(self.page_size);
        // SAFETY: the caller's promise; a sub-buffer holds what its header declares.
        self.header.lost(self.layout, unsafe { self.bytes(used) })
    }

    /// Makes a sub-buffer in `out` of the records from the current one on, as many as fit. Returns
    /// the offset at which the last of them ends.
    ///
    /// # Safety
    /// The sub-buffer is still there, and `out` has room for `len` bytes.
    unsafe fn copy_records(&mut self, out: *mut u8, len: usize) -> Option<usize> {
        let (header_size, Machine { order, long_size }) =
            (self.layout.header_size(), self.layout.machine);
        let (start, time, long_size) = (self.cursor.offset(), self.cursor.time(), long_size.into());
        let limit = start + len.checked_sub(header_size)?;
        // SAFETY: the caller's promise.
        let (mut lost, first_word) =
            unsafe { (self.lost(), order.u32(self.bytes(self.readable), start)?) };
        let mut end = None;
        while !self.cursor.at_end() && self.cursor.payload().end <= limit {
            end = Some(self.cursor.payload().end);
            // SAFETY: the caller's promise.
            unsafe { self.advance() };
        }
        let size = end? - start;
        if lost != Lost::None && header_size + size + long_size > len {
            lost = Lost::Unknown;
        }
        let put = |offset: usize, value: u64, size: usize| {
            let (little, big) = (value.to_le_bytes(), value.to_be_bytes());
            let bytes = if order == ByteOrder::Big { &big[8 - size..] } else { &little[..size] };
            // SAFETY: each use below lies within the `len` bytes, as was checked above.
            unsafe { out.add(offset).copy_from(bytes.as_ptr(), size) };
        };
        // SAFETY: the records are in the sub-buffer, and were chosen to fit.
        unsafe { out.add(header_size).copy_from(self.page.add(start), size) };
        put(0, time, 8);
        put(8, Header::commit_field(size, lost), long_size);
        // The new sub-buffer starts at the time of its first record, whose step is therefore 0.
        let (kind, _) = page::split_word(order, first_word);
        put(header_size, page::join_word(order, kind, 0).into(), 4);
        if let Lost::Count(count) = lost {
            put(header_size + size, count, long_size);
        }
        end
    }
}

/// Answers a question about a kbuffer that needs no access to its sub-buffer; 0 for NULL.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[inline(always)]
unsafe fn size(kbuf: *const kbuffer, read: impl FnOnce(&kbuffer) -> usize) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { kbuf.as_ref() }.map_or(0, |kbuf| read(kbuf) as c_int)
}

/// The size of the running kernel's `long`, which a 32-bit program may not share.
fn kernel_long_size() -> u8 {
    if Machine::HOST.long_size == 8 {
        return 8;
    }
    // SAFETY: the struct is only characters, and `uname` leaves a NUL in each member.
    let machine = unsafe {
        let mut name: libc::utsname = std::mem::zeroed();
        libc::uname(&mut name);
        std::ffi::CStr::from_ptr(name.machine.as_ptr()).to_string_lossy().into_owned()
    };
    if machine.contains("64") || machine == "s390x" { 8 } else { 4 }
}

/// Creates a kbuffer for the sub-buffers of a kernel with the long size `size`, a
/// `kbuffer_long_size`, and the byte order `endian`, a `kbuffer_endian`.
///
/// Such a kbuffer does not know the size of a sub-buffer, and trusts a declared length of up to
/// 1 MiB. For data that may be damaged use `tep_kbuffer`, or compare `kbuffer_subbuffer_size` with
/// the real size after loading and before any other call.
///
/// Returns the kbuffer, to be freed with `kbuffer_free`, or NULL if an argument is out of range.
#[unsafe(no_mangle)]
pub extern "C" fn kbuffer_alloc(
    size: kbuffer_long_size_int,
    endian: kbuffer_endian_int,
) -> *mut kbuffer {
    use {kbuffer_endian::*, kbuffer_long_size::*};
    guard(null_mut(), || {
        let long_size = match size {
            _ if size == KBUFFER_LSIZE_4 as c_int => 4,
            _ if size == KBUFFER_LSIZE_8 as c_int => 8,
            _ if size == KBUFFER_LSIZE_SAME_AS_HOST as c_int => kernel_long_size(),
            _ => return None,
        };
        let order = match endian {
            _ if endian == KBUFFER_ENDIAN_BIG as c_int => ByteOrder::Big,
            _ if endian == KBUFFER_ENDIAN_LITTLE as c_int => ByteOrder::Little,
            _ if endian == KBUFFER_ENDIAN_SAME_AS_HOST as c_int => ByteOrder::HOST,
            _ => return None,
        };
        Some(kbuffer::allocate(Machine { order, long_size }, MAX_PAGE_SIZE))
    })
}

/// Creates a kbuffer with the byte order and long size of a handle. If the handle knows the size of
/// a sub-buffer, from `tep_parse_header_page` or `tep_set_page_size`, the kbuffer never reads
/// beyond it; the larger counts if both are set. It keeps no reference to the handle.
///
/// Returns the kbuffer, to be freed with `kbuffer_free`, or NULL if `tep` is NULL.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_kbuffer(tep: *mut tep_handle) -> *mut kbuffer {
    guard(null_mut(), || {
        // SAFETY: the caller's promise.
        let handle = unsafe { tep_handle::get(tep) }?;
        let (settings, header) = (&handle.settings, &handle.settings.header_page);
        let declared = if header.data.size > 0 { header.page_size() } else { 0 };
        let page_size = match declared.max(settings.page_size.try_into().unwrap_or(0)) {
            0 => MAX_PAGE_SIZE,
            size => size as usize,
        };
        let machine = Machine { order: settings.file_order, ..handle.kernel.machine };
        Some(kbuffer::allocate(machine, page_size))
    })
}

/// Copies a kbuffer. The copy is at the same place in the same sub-buffer, and moves on its own.
///
/// Returns the copy, to be freed with `kbuffer_free`, or NULL if `kbuf` is NULL.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_dup(kbuf: *mut kbuffer) -> *mut kbuffer {
    // SAFETY: the caller's promise.
    guard(null_mut(), || Some(Box::into_raw(Box::new(unsafe { kbuf.as_ref() }?.clone()))))
}

/// Frees a kbuffer. Its sub-buffer stays the caller's.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer, which is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_free(kbuf: *mut kbuffer) {
    if !kbuf.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(kbuf) });
    }
}

/// Makes the kbuffer read sub-buffers that are loaded from now on in the format of kernels before
/// 2.6.31, which have no `header_page` file.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_set_old_format(kbuf: *mut kbuffer) {
    // SAFETY: the caller's promise.
    if let Some(kbuf) = unsafe { kbuf.as_mut() } {
        kbuf.layout.old_format = true;
    }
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
    // SAFETY: the caller's promise.
    guard(-1, || unsafe { kbuf.as_mut()?.load(subbuffer) }.map(|()| 0))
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
    // SAFETY: the caller's promise; a sub-buffer holds the entries that its header declares.
    guard(-1, || unsafe {
        let kbuf = kbuf.as_mut()?;
        let (header, end) = kbuf.read_header(kbuf.page.cast())?;
        (kbuf.readable, kbuf.data_size) = (end?, header.data_size());
        kbuf.cursor.refresh(kbuf.data_size, kbuf.bytes(kbuf.readable));
        Some(0)
    })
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe { kbuf.as_ref()?.current(ts) })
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe {
        let kbuf = kbuf.as_mut()?;
        kbuf.advance();
        kbuf.current(ts)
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
    // SAFETY: the caller's promise.
    guard(null_mut(), || unsafe {
        let kbuf = kbuf.as_mut()?;
        // A time is the sum of all steps before it, so the walk starts afresh.
        kbuf.load(kbuf.page.cast())?;
        while kbuf.cursor.offset() < offset.try_into().unwrap_or(0) && kbuf.advance() {}
        kbuf.current(ts)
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
    // SAFETY: the caller's promise.
    guard(-1, || unsafe {
        let kbuf = kbuf.as_mut().filter(|_| !buffer.is_null())?;
        if kbuf.cursor.at_end() {
            return Some(0);
        }
        let end = kbuf.copy_records(buffer.cast(), len.try_into().ok()?)?;
        Some((end - kbuf.layout.header_size()) as c_int)
    })
}

/// Returns how many events were lost before the current one: 0 for none, and -1 if the kernel had
/// no room to store the count. Only the first event of a sub-buffer can follow a loss.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer whose sub-buffer is still readable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_missed_events(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || match unsafe { kbuf.as_ref()?.lost() } {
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
    // SAFETY: the caller's promise.
    unsafe { kbuf.as_ref() }.map_or(0, |kbuf| kbuf.cursor.time())
}

/// Returns the size of the current event's data, or 0 after the last event.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_event_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.cursor.payload().len()) }
}

/// Returns the size of the current event with its header, or 0 after the last event.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.cursor.payload().end - kbuf.cursor.offset()) }
}

/// Returns the offset of the current event's header from the start of the sub-buffer.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_offset(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.cursor.offset()) }
}

/// Returns the offset of the current event's header from the end of the sub-buffer's header.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_curr_index(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.cursor.offset().saturating_sub(kbuf.layout.header_size())) }
}

/// Returns the offset of the first event's header from the start of the sub-buffer.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_start_of_data(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.first) }
}

/// Returns how many bytes of entries the loaded sub-buffer declares, without its header.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_subbuffer_size(kbuf: *mut kbuffer) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { size(kbuf, |kbuf| kbuf.data_size) }
}

/// Returns the loaded sub-buffer, or NULL if there is none.
///
/// # Safety
/// `kbuf` is NULL or a live kbuffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_subbuffer(kbuf: *mut kbuffer) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { kbuf.as_ref() }.map_or(null_mut(), |kbuf| kbuf.page.cast())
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
    // SAFETY: the caller's promise.
    guard(0, || unsafe { kbuf.as_ref()?.layout.machine.order.u64(c_slice(subbuf, 8), 0) })
}

/// Returns the 27 bits of time step in the entry header at `ptr`; 0 if an argument is NULL.
///
/// # Safety
/// `kbuf` is a live kbuffer, and `ptr` has 4 readable bytes. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kbuffer_ptr_delta(kbuf: *mut kbuffer, ptr: *mut c_void) -> c_uint {
    guard(0, || {
        // SAFETY: the caller's promise.
        let (order, word) = unsafe { (kbuf.as_ref()?.layout.machine.order, c_slice(ptr, 4)) };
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
    // SAFETY: the caller's promise; an entry of type 0 has a second word, which holds its length.
    guard(null_mut(), || unsafe {
        let header = match page::split_word(order, order.u32(c_slice(data, 4), 0)?).0 {
            0 => c_slice(data, 8),
            page::PADDING.. => return None,
            _ => c_slice(data, 4),
        };
        let entry = Entry::read(Layout::new(Machine { order, ..Machine::HOST }), header, 0)?;
        store(size, entry.len as c_uint);
        Some(data.wrapping_byte_add(entry.payload))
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
    // SAFETY: the caller's promise; a sub-buffer holds the entries that its header declares.
    guard(null_mut(), || unsafe {
        let kbuf = kbuf.as_ref().filter(|_| !info.is_null())?;
        let entries = c_slice(subbuf, kbuf.read_header(subbuf)?.1?);
        let offset = (*info).next.addr().checked_sub(subbuf.addr())?;
        let entry = Entry::read(kbuf.layout, entries, offset)?;
        if offset < kbuf.layout.header_size() || entry.end() > entries.len() {
            return None;
        }
        info.write(kbuffer_raw_info {
            r#type: entry.kind.into(),
            length: entry.len as c_int,
            delta: entry.delta,
            next: subbuf.byte_add(entry.end()),
        });
        Some(info)
    })
}
