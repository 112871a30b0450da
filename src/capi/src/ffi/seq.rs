//! A caller's `trace_seq` as the core's [`Sink`].

use std::ffi::{c_char, c_uint};
use std::marker::PhantomData;
use std::ptr::NonNull;

use tep_core::Sink;
use tep_core::sink::{BLOCK_SIZE, SPARE_CAPACITY};
use tep_core::text::until_nul;
use tep_ctypes::trace_seq_fail::*;
use tep_ctypes::{TRACE_SEQ_BUF_SIZE, trace_seq};

use super::stdio;

/// What `trace_seq_destroy` leaves in `buffer`. Programs test it against NULL, so it is not NULL.
const POISON: *mut c_char = std::ptr::without_provenance_mut(0xdead_beef);

/// Writes to a sequence. It keeps nothing but the struct's address, so a callback may write to the
/// same sequence and move its buffer.
pub(crate) struct Seq<'a>(NonNull<trace_seq>, PhantomData<&'a mut trace_seq>);

/// Makes an empty sequence with a buffer of its own.
pub(crate) fn new() -> trace_seq {
    // SAFETY: `malloc` has no precondition.
    let buffer = unsafe { libc::malloc(TRACE_SEQ_BUF_SIZE as usize) }.cast::<c_char>();
    let (buffer_size, state) = if buffer.is_null() {
        (0, TRACE_SEQ__MEM_ALLOC_FAILED)
    } else {
        // SAFETY: `buffer` is a block of more than one byte.
        unsafe { buffer.write(0) };
        (TRACE_SEQ_BUF_SIZE, TRACE_SEQ__GOOD)
    };
    trace_seq { buffer, buffer_size, len: 0, readpos: 0, state }
}

/// Releases the buffer of a sequence.
///
/// # Safety
/// `seq` was initialised.
pub(crate) unsafe fn destroy(seq: &mut trace_seq) {
    if seq.buffer == POISON {
        seq.state = TRACE_SEQ__BUFFER_POISONED;
    } else {
        // SAFETY: a buffer that is not the poison is NULL or from `malloc`.
        unsafe { libc::free(std::mem::replace(&mut seq.buffer, POISON).cast()) };
    }
}

/// Writes the text of a sequence up to its first NUL, and returns its length. If it was destroyed or
/// ran out of memory, this writes libtraceevent's message and fails.
///
/// # Safety
/// `seq` is an initialised sequence, and `stream` is open.
pub(crate) unsafe fn write_to_stream(
    seq: *mut trace_seq,
    stream: *mut libc::FILE,
) -> Option<usize> {
    // SAFETY: `seq` is a valid sequence, and `stream` is open.
    unsafe {
        if let Some(mut good) = Seq::new(&seq) {
            let text = until_nul(good.text());
            return stdio::write(stream, text).then_some(text.len());
        }
        let message: &[u8] = match (*seq).state {
            TRACE_SEQ__BUFFER_POISONED => b"Usage of trace_seq after it was destroyed\n",
            _ => b"Can't allocate trace_seq buffer memory\n",
        };
        stdio::write(stream, message);
    }
    None
}

impl<'a> Seq<'a> {
    /// `None` for NULL and for a sequence that was destroyed or ran out of memory.
    ///
    /// # Safety
    /// `seq` is NULL, or stays a valid sequence that no other thread uses while `seq` is borrowed.
    #[inline]
    pub(crate) unsafe fn new(seq: &'a *mut trace_seq) -> Option<Self> {
        let mut seq = Self(NonNull::new(*seq)?, PhantomData);
        let raw = seq.raw();
        if raw.buffer == POISON {
            raw.state = TRACE_SEQ__BUFFER_POISONED;
        }
        (raw.state == TRACE_SEQ__GOOD).then_some(seq)
    }

    /// Runs `write` on a sequence, and leaves a NUL after the text. `None` if the sequence cannot be
    /// written to, before or after.
    ///
    /// # Safety
    /// `seq` is NULL, or stays a valid sequence that no other thread uses while `seq` is borrowed.
    #[inline]
    pub(crate) unsafe fn write<T>(
        seq: &'a *mut trace_seq,
        write: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        // SAFETY: `seq` is NULL or a valid sequence.
        let mut seq = unsafe { Self::new(seq)? };
        let result = write(&mut seq);
        seq.terminate();
        (seq.raw().state == TRACE_SEQ__GOOD).then_some(result)
    }

    #[inline]
    pub(super) fn raw(&mut self) -> &mut trace_seq {
        // SAFETY: the sequence is valid for `'a`, and only this thread uses it.
        unsafe { self.0.as_mut() }
    }

    /// Writes a NUL after the text. Callers read the buffer as a string without asking for one.
    #[inline]
    pub(crate) fn terminate(&mut self) {
        if let Some(end) = self.room(0) {
            // SAFETY: `room` leaves a byte for the NUL.
            unsafe { end.write(0) };
        }
    }

    /// Whether `text` lies in the buffer, which any write may change or move.
    #[inline]
    pub(super) fn holds(&mut self, text: *const u8) -> bool {
        text.addr().wrapping_sub(self.raw().buffer.addr()) < self.raw().buffer_size as usize
    }

    /// Whether `len` bytes can be written without moving the buffer.
    #[inline]
    pub(super) fn has_room(&mut self, len: usize) -> bool {
        u64::from(self.raw().len) + (len as u64) < u64::from(self.raw().buffer_size)
    }

    /// Appends a C string, which may lie in the sequence's own buffer. Returns its length.
    ///
    /// # Safety
    /// `text` is a string.
    pub(crate) unsafe fn put_string(&mut self, mut text: *const c_char) -> usize {
        // SAFETY: `text` is a string.
        let len = unsafe { libc::strlen(text) };
        let own_offset = self.holds(text.cast()).then(|| text.addr() - self.raw().buffer.addr());
        let Some(end) = self.room(len) else { return 0 };
        if let Some(offset) = own_offset {
            text = self.raw().buffer.wrapping_add(offset);
        }
        // SAFETY: `text` has `len` bytes, where the buffer now is if it lies there; `end` has room.
        unsafe { end.copy_from(text.cast(), len) };
        self.raw().len += len as c_uint;
        len
    }

    /// The end of the text, with room after it for `len` bytes and a NUL.
    #[inline(always)] // Out of line it takes 30 instructions of a report line.
    fn room(&mut self, len: usize) -> Option<*mut u8> {
        if !self.has_room(len) && !self.grow(len) {
            return None;
        }
        let raw = self.raw();
        // SAFETY: the length is within the buffer.
        Some(unsafe { raw.buffer.add(raw.len as usize).cast() })
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, len: usize) -> bool {
        let raw = self.raw();
        if raw.state != TRACE_SEQ__GOOD || raw.buffer == POISON {
            return false;
        }
        let needed = (u64::from(raw.len) + len as u64 + 1).max(TRACE_SEQ_BUF_SIZE.into());
        if let Ok(size) = c_uint::try_from(needed.next_power_of_two()) {
            // SAFETY: the buffer is NULL or from `malloc`.
            let buffer = unsafe { libc::realloc(raw.buffer.cast(), size as usize) };
            if !buffer.is_null() {
                raw.buffer = buffer.cast();
                raw.buffer_size = size;
                return true;
            }
        }
        raw.state = TRACE_SEQ__MEM_ALLOC_FAILED;
        false
    }
}

impl Sink for Seq<'_> {
    type SpareCapacity<'a>
        = SpareCapacity<'a>
    where
        Self: 'a;

    #[inline]
    fn spare_capacity(&mut self) -> Option<SpareCapacity<'_>> {
        let start = self.room(SPARE_CAPACITY + BLOCK_SIZE)?;
        Some(SpareCapacity { start, len: 0, seq_len: &mut self.raw().len })
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        let Some(end) = self.room(bytes.len()) else { return };
        self.raw().len += bytes.len() as c_uint;
        // SAFETY: `end` has room for the bytes.
        unsafe { end.copy_from(bytes.as_ptr(), bytes.len()) };
    }

    #[inline]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        let Some(end) = self.room(N) else { return };
        self.raw().len += len.min(N) as c_uint;
        // SAFETY: there is room for the whole block.
        unsafe { end.cast::<[u8; N]>().write(*block) };
    }

    #[inline]
    fn text(&mut self) -> &mut [u8] {
        let raw = self.raw();
        if raw.len == 0 {
            return &mut [];
        }
        // SAFETY: the first `len` bytes of the buffer were written.
        unsafe { std::slice::from_raw_parts_mut(raw.buffer.cast(), raw.len as usize) }
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        let raw = self.raw();
        raw.len = len.min(raw.len as usize) as c_uint;
    }
}

/// Room at the end of a sequence. Its length is one byte wide, so no write can leave the room,
/// and none needs a check.
pub(crate) struct SpareCapacity<'a> {
    start: *mut u8,
    len: u8,
    seq_len: &'a mut c_uint,
}

impl SpareCapacity<'_> {
    /// Ends the spare, with a NUL after the text.
    #[inline]
    pub(crate) fn terminate(mut self) {
        self.put_block(&[0], 0);
    }
}

impl Drop for SpareCapacity<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.seq_len += c_uint::from(self.len);
    }
}

impl Sink for SpareCapacity<'_> {
    type SpareCapacity<'a>
        = &'a mut Self
    where
        Self: 'a;

    #[inline]
    fn spare_capacity(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.put_byte(byte));
    }

    #[inline]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        const { assert!(N <= BLOCK_SIZE) };
        // SAFETY: there is room for a block after the greatest length.
        unsafe { self.start.add(self.len.into()).cast::<[u8; N]>().write(*block) };
        self.len += len.min(N) as u8;
    }

    #[inline]
    fn text(&mut self) -> &mut [u8] {
        // SAFETY: that many bytes were written.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len.into()) }
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len.into()) as u8;
    }
}
