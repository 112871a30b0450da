//! A caller's `trace_seq` as the core's [`Sink`].

use std::ffi::{c_char, c_uint};
use std::ptr::NonNull;

use tep_core::Sink;
use tep_core::sink::{BLOCK_SIZE, SPARE_CAPACITY};

use crate::types::trace_seq_fail::*;
use crate::types::{TRACE_SEQ_BUF_SIZE, trace_seq};

/// What `trace_seq_destroy` leaves in `buffer`. Programs test it against NULL, so it is not NULL.
pub(super) const POISON: *mut c_char = std::ptr::without_provenance_mut(0xdead_beef);

/// Writes to a sequence. It keeps nothing but the struct's address, so a callback may write to the
/// same sequence and move its buffer.
pub(crate) struct Seq(NonNull<trace_seq>);

impl Seq {
    /// `None` for NULL and for a sequence that was destroyed or ran out of memory.
    ///
    /// # Safety
    /// `seq` is NULL, or stays a valid sequence that no other thread uses while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn new(seq: *mut trace_seq) -> Option<Self> {
        let mut seq = Self(NonNull::new(seq)?);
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
    /// As for [`Self::new`].
    #[inline(always)]
    pub(crate) unsafe fn write<T>(
        seq: *mut trace_seq,
        write: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        // SAFETY: the caller's promise.
        let mut seq = unsafe { Self::new(seq)? };
        let result = write(&mut seq);
        seq.terminate();
        (seq.raw().state == TRACE_SEQ__GOOD).then_some(result)
    }

    #[inline(always)]
    pub(super) fn raw(&mut self) -> &mut trace_seq {
        // SAFETY: the promise made to `new`. No such borrow is held across a callback.
        unsafe { self.0.as_mut() }
    }

    /// Writes a NUL after the text. Callers read the buffer as a string without asking for one.
    #[inline(always)]
    pub(crate) fn terminate(&mut self) {
        if let Some(end) = self.room(0) {
            // SAFETY: `room` leaves a byte for the NUL.
            unsafe { end.write(0) };
        }
    }

    /// The end of the text, with room after it for `len` bytes and a NUL.
    #[inline(always)]
    pub(super) fn room(&mut self, len: usize) -> Option<*mut u8> {
        let raw = self.raw();
        if u64::from(raw.len) + len as u64 >= u64::from(raw.buffer_size) && !self.grow(len) {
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

/// Copies with two overlapping moves of `N` bytes each.
///
/// # Safety
/// `from` has `N` to 2`N` bytes, and `to` has room for them.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: &[u8], to: *mut u8) {
    let last = from.len() - N;
    // SAFETY: the caller's promise.
    unsafe {
        to.cast::<[u8; N]>().write(from.as_ptr().cast::<[u8; N]>().read());
        to.add(last).cast::<[u8; N]>().write(from.as_ptr().add(last).cast::<[u8; N]>().read());
    }
}

impl Sink for Seq {
    type SpareCapacity<'a> = SpareCapacity<'a>;

    #[inline(always)]
    fn spare_capacity(&mut self) -> Option<SpareCapacity<'_>> {
        let start = self.room(SPARE_CAPACITY + BLOCK_SIZE)?;
        Some(SpareCapacity { start, len: 0, seq_len: &mut self.raw().len })
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let Some(end) = self.room(bytes.len()) else { return };
        self.raw().len += bytes.len() as c_uint;
        // SAFETY: there is room for the bytes. Most texts are too short to repay a call of memcpy.
        unsafe {
            match bytes.len() {
                8..=16 => copy_ends::<8>(bytes, end),
                4..=7 => copy_ends::<4>(bytes, end),
                2..=3 => copy_ends::<2>(bytes, end),
                1 => end.write(bytes[0]),
                0 => {}
                len => end.copy_from(bytes.as_ptr(), len),
            }
        }
    }

    #[inline(always)]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        let Some(end) = self.room(N) else { return };
        self.raw().len += len.min(N) as c_uint;
        // SAFETY: there is room for the whole block.
        unsafe { end.cast::<[u8; N]>().write(*block) };
    }

    #[inline(always)]
    fn text(&mut self) -> &mut [u8] {
        let raw = self.raw();
        if raw.len == 0 {
            return &mut [];
        }
        // SAFETY: the first `len` bytes of the buffer were written.
        unsafe { std::slice::from_raw_parts_mut(raw.buffer.cast(), raw.len as usize) }
    }

    #[inline(always)]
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
    #[inline(always)]
    pub(crate) fn terminate(mut self) {
        self.put_block(&[0], 0);
    }
}

impl Drop for SpareCapacity<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.seq_len += c_uint::from(self.len);
    }
}

impl Sink for SpareCapacity<'_> {
    type SpareCapacity<'a>
        = &'a mut Self
    where
        Self: 'a;

    #[inline(always)]
    fn spare_capacity(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.put_byte(byte));
    }

    #[inline(always)]
    fn put_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        const { assert!(N <= BLOCK_SIZE) };
        // SAFETY: there is room for a block after the greatest length.
        unsafe { self.start.add(self.len.into()).cast::<[u8; N]>().write(*block) };
        self.len += len.min(N) as u8;
    }

    #[inline(always)]
    fn text(&mut self) -> &mut [u8] {
        // SAFETY: that many bytes were written.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len.into()) }
    }

    #[inline(always)]
    fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len.into()) as u8;
    }
}
