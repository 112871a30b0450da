//! `kbuffer`: a cursor over a ring-buffer page that the caller owns, and that the kernel may still
//! be writing. Nothing is copied or indexed, and no borrow of the page outlives a call.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use tep_core::page::{self, Cursor, Entry, Header, Layout, Lost, MAX_PAGE_SIZE};
use tep_core::{ByteOrder, Machine};
use tep_ctypes::kbuffer_endian::*;
use tep_ctypes::kbuffer_long_size::*;
use tep_ctypes::{kbuffer, kbuffer_raw_info};

use super::handle::Handle;
use crate::ffi::{Opaque, c_slice};

/// A position in one sub-buffer (page) of the kernel's ring buffer.
#[derive(Clone)]
pub(crate) struct PageReader {
    pub(crate) cursor: Cursor,
    /// The loaded sub-buffer, or NULL, and how much of it the cursor may read.
    pub(crate) page: *mut u8,
    readable: usize,
    /// The header as it was on loading.
    header: Header,
    /// The size of the entries as last declared, and the offset of the first record.
    pub(crate) data_size: usize,
    pub(crate) first: usize,
    pub(crate) layout: Layout,
    /// The size of a sub-buffer if it is known, or else the largest that there can be.
    page_size: usize,
}

impl Opaque for kbuffer {
    type State = PageReader;
}

impl PageReader {
    fn new(machine: Machine, page_size: usize) -> Self {
        let layout = Layout::new(machine);
        Self {
            cursor: Cursor::empty(layout),
            page: null_mut(),
            readable: 0,
            header: Header::default(),
            data_size: 0,
            first: 0,
            layout,
            page_size,
        }
    }

    /// For a `kbuffer_long_size` and a `kbuffer_endian`; `None` if either is out of range.
    pub(crate) fn for_kernel(size: c_int, endian: c_int) -> Option<Self> {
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
        Some(Self::new(Machine { order, long_size }, MAX_PAGE_SIZE))
    }

    /// For the trace of a handle.
    pub(crate) fn for_handle(handle: &Handle) -> Self {
        let machine = Machine { order: handle.settings().file_order, ..handle.kernel.machine };
        Self::new(machine, handle.settings().known_page_size().unwrap_or(MAX_PAGE_SIZE))
    }

    /// Reads the header of `page`, and gives the end of its entries if that is inside a sub-buffer.
    ///
    /// # Safety
    /// `page` is NULL or a sub-buffer.
    #[inline]
    unsafe fn read_header(&self, page: *const c_void) -> Option<(Header, Option<usize>)> {
        let start = self.layout.header_size();
        // SAFETY: `page` is NULL or a sub-buffer, which has a header.
        let header = Header::read(self.layout, unsafe { c_slice(&page, start) })?;
        Some((header, Some(start + header.data_size()).filter(|end| *end <= self.page_size)))
    }

    /// Goes to the first record of `page`. `None` if it declares more than it can hold.
    ///
    /// # Safety
    /// `page` is NULL or a sub-buffer.
    pub(crate) unsafe fn load(&mut self, page: *mut c_void) -> Option<()> {
        // SAFETY: `page` is NULL or a sub-buffer.
        let (header, end) = unsafe { self.read_header(page) }?;
        (self.page, self.data_size) = (page.cast(), header.data_size());
        self.readable = end.unwrap_or(0);
        self.header = if end.is_some() { header } else { Header { commit: 0, ..header } };
        // SAFETY: `page` holds the entries that its header declares.
        let bytes = unsafe { c_slice(&page, self.readable) };
        self.cursor = Cursor::with_header(self.layout, self.header, bytes);
        self.first = self.cursor.offset();
        end.map(drop)
    }

    /// Takes up the records that were written since loading.
    ///
    /// # Safety
    /// The loaded sub-buffer is still readable.
    pub(crate) unsafe fn refresh(&mut self) -> Option<()> {
        // SAFETY: `self.page` is NULL or a sub-buffer, which holds the entries that it declares.
        unsafe {
            let (header, end) = self.read_header(self.page.cast())?;
            (self.readable, self.data_size) = (end?, header.data_size());
            self.cursor.refresh(self.data_size, c_slice(&self.page, self.readable));
        }
        Some(())
    }

    /// # Safety
    /// The loaded sub-buffer is still readable.
    #[inline]
    pub(crate) unsafe fn advance(&mut self) -> bool {
        // SAFETY: `self.page` is NULL or still has `readable` bytes.
        self.cursor.advance(unsafe { c_slice(&self.page, self.readable) })
    }

    /// Goes to the first record at or after `offset`.
    ///
    /// # Safety
    /// The loaded sub-buffer is still readable.
    pub(crate) unsafe fn seek(&mut self, offset: usize) -> Option<()> {
        // SAFETY: `self.page` is NULL or still a sub-buffer.
        unsafe {
            // A time is the sum of all steps before it, so the walk starts afresh.
            self.load(self.page.cast())?;
            while self.cursor.offset() < offset && self.advance() {}
        }
        Some(())
    }

    /// The current record's payload and time.
    #[inline]
    pub(crate) fn current(&self) -> Option<(*mut c_void, u64)> {
        let payload = self.page.wrapping_add(self.cursor.payload().start);
        (!self.cursor.at_end()).then(|| (payload.cast(), self.cursor.time()))
    }

    /// The gap before the current record. The count is read only now, so that a caller who knows
    /// the sub-buffer's size can check the header first.
    ///
    /// # Safety
    /// The loaded sub-buffer is still readable.
    #[inline]
    pub(crate) unsafe fn lost(&self) -> Lost {
        if self.cursor.offset() != self.first {
            return Lost::None;
        }
        let used = self.header.used_size(self.layout).min(self.page_size);
        // SAFETY: `self.page` is NULL or a sub-buffer, which holds what its header declares.
        self.header.lost(self.layout, unsafe { c_slice(&self.page, used) })
    }

    /// Makes a sub-buffer in `out` of the records from the current one on, as many as fit. Returns
    /// the index in the data at which the last of them ends, or 0 if there are no more.
    ///
    /// # Safety
    /// The loaded sub-buffer is still readable, and `out` has room for `len` bytes.
    pub(crate) unsafe fn copy_records(&mut self, out: *mut u8, len: usize) -> Option<usize> {
        if self.cursor.at_end() {
            return Some(0);
        }
        let (header_size, Machine { order, long_size }) =
            (self.layout.header_size(), self.layout.machine);
        let (start, time, long_size) = (self.cursor.offset(), self.cursor.time(), long_size.into());
        let limit = start + len.checked_sub(header_size)?;
        // SAFETY: `self.page` still has `readable` bytes.
        let (mut lost, first_word) =
            unsafe { (self.lost(), order.u32(c_slice(&self.page, self.readable), start)?) };
        let mut end = None;
        while !self.cursor.at_end() && self.cursor.payload().end <= limit {
            end = Some(self.cursor.payload().end);
            // SAFETY: `self.page` is still readable.
            unsafe { self.advance() };
        }
        let size = end? - start;
        if lost != Lost::None && header_size + size + long_size > len {
            lost = Lost::Unknown;
        }
        let put = |offset: usize, value: u64, size: usize| {
            let (little, big) = (value.to_le_bytes(), value.to_be_bytes());
            let bytes = if order == ByteOrder::Big { &big[8 - size..] } else { &little[..size] };
            // SAFETY: each use below lies within the `len` bytes of `out`, as was checked above.
            unsafe { out.add(offset).copy_from(bytes.as_ptr(), size) };
        };
        // SAFETY: the records are in the sub-buffer, and were chosen to fit in `out`.
        unsafe { out.add(header_size).copy_from(self.page.add(start), size) };
        put(0, time, 8);
        put(8, Header::commit_field(size, lost), long_size);
        // The new sub-buffer starts at the time of its first record, whose step is therefore 0.
        let (kind, _) = page::split_word(order, first_word);
        put(header_size, page::join_word(order, kind, 0).into(), 4);
        if let Lost::Count(count) = lost {
            put(header_size + size, count, long_size);
        }
        Some(start + size - header_size)
    }

    /// Describes the entry of `page` that starts at `at`, if a whole one does.
    ///
    /// # Safety
    /// `page` is NULL or a sub-buffer.
    pub(crate) unsafe fn describe_entry(
        &self,
        page: *mut c_void,
        at: *mut c_void,
    ) -> Option<kbuffer_raw_info> {
        // SAFETY: `page` is NULL or a sub-buffer, which holds the entries that its header declares.
        let entries = unsafe { c_slice(&page, self.read_header(page)?.1?) };
        let offset = at.addr().checked_sub(page.addr())?;
        let entry = Entry::read(self.layout, entries, offset)?;
        (offset >= self.layout.header_size() && entry.end() <= entries.len()).then(|| {
            kbuffer_raw_info {
                r#type: entry.kind.into(),
                length: entry.len as c_int,
                delta: entry.delta,
                next: page.wrapping_byte_add(entry.end()),
            }
        })
    }
}

/// The payload and its length, of the entry whose header is at `entry`. `None` if it is no event.
///
/// # Safety
/// `entry` is NULL or an entry of a sub-buffer.
pub(crate) unsafe fn payload_of(
    entry: *mut c_void,
    order: ByteOrder,
) -> Option<(*mut c_void, usize)> {
    // SAFETY: an entry has one word, and one of type 0 has a second, which holds its length.
    let header = unsafe {
        match page::split_word(order, order.u32(c_slice(&entry, 4), 0)?).0 {
            0 => c_slice(&entry, 8),
            page::PADDING.. => return None,
            _ => c_slice(&entry, 4),
        }
    };
    let found = Entry::read(Layout::new(Machine { order, ..Machine::HOST }), header, 0)?;
    Some((entry.wrapping_byte_add(found.payload), found.len))
}

/// The size of the running kernel's `long`, which a 32-bit program may not share.
fn kernel_long_size() -> u8 {
    if Machine::HOST.long_size == 8 {
        return 8;
    }
    // SAFETY: `utsname` is only characters, and `uname` leaves a NUL in each member.
    let machine = unsafe {
        let mut name: libc::utsname = std::mem::zeroed();
        libc::uname(&mut name);
        std::ffi::CStr::from_ptr(name.machine.as_ptr()).to_string_lossy().into_owned()
    };
    if machine.contains("64") || machine == "s390x" { 8 } else { 4 }
}
