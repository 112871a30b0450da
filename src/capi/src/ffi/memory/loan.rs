//! Memory that a call sets aside before work that may need more than the reserve has.
//!
//! Parsers allocate in proportion to their text, and cannot fail cleanly half way. A loan is
//! ordinary untouched memory, which serves its thread's allocations only if `malloc` then fails.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*};

use tep_core::memory::OutOfMemory;

use super::reserve;

/// The most that parsing or compiling allocates in all, for each byte of text. A call with thousands
/// of one-letter arguments was measured at 248.
const HEAP_PER_BYTE: usize = 256;

/// Smaller work relies on the reserve, which leaves room for another thread.
const SMALLEST_LOAN: usize = reserve::SIZE / 2;

/// Stands in for a thread-local: only the thread that owns a slot uses its other members.
struct Slot {
    /// The `pthread_t` of the owner, or 0.
    owner: AtomicUsize,
    start: AtomicPtr<u8>,
    size: AtomicUsize,
    used: AtomicUsize,
    live_blocks: AtomicUsize,
}

static SLOTS: [Slot; 64] = [const {
    Slot {
        owner: AtomicUsize::new(0),
        start: AtomicPtr::new(std::ptr::null_mut()),
        size: AtomicUsize::new(0),
        used: AtomicUsize::new(0),
        live_blocks: AtomicUsize::new(0),
    }
}; 64];

fn this_thread() -> usize {
    // SAFETY: `pthread_self` has no precondition.
    unsafe { libc::pthread_self() as usize }
}

fn own_slots() -> impl Iterator<Item = &'static Slot> {
    SLOTS.iter().filter(|slot| slot.owner.load(Relaxed) == this_thread())
}

fn slot_of(block: *mut u8) -> Option<&'static Slot> {
    own_slots().find(|slot| {
        block.addr().wrapping_sub(slot.start.load(Relaxed).addr()) < slot.size.load(Relaxed)
    })
}

pub(super) fn take(layout: Layout) -> Option<*mut u8> {
    own_slots().find_map(|slot| {
        let (start, used) = (slot.start.load(Relaxed), slot.used.load(Relaxed));
        let offset = used.checked_add(start.wrapping_add(used).align_offset(layout.align()))?;
        let end =
            offset.checked_add(layout.size()).filter(|&end| end <= slot.size.load(Relaxed))?;
        slot.used.store(end, Relaxed);
        slot.live_blocks.fetch_add(1, Relaxed);
        Some(start.wrapping_add(offset))
    })
}

#[cold]
pub(super) fn holds(block: *mut u8) -> bool {
    slot_of(block).is_some()
}

#[cold]
pub(super) fn give_back(block: *mut u8) {
    if let Some(slot) = slot_of(block) {
        slot.live_blocks.fetch_sub(1, Relaxed);
    }
}

/// Covers this thread's allocations while it lives. What was made during a shortage must be dropped
/// before the loan is.
pub(crate) struct Loan(Option<&'static Slot>, PhantomData<*mut ()>);

impl Loan {
    /// Covers the parsing, or the compiling, of `len` bytes of an expression.
    #[inline]
    pub(crate) fn for_text(len: usize) -> Result<Self, OutOfMemory> {
        Self::of(len.saturating_mul(HEAP_PER_BYTE))
    }

    /// Covers allocations of `size` bytes in all.
    #[inline]
    pub(crate) fn of(size: usize) -> Result<Self, OutOfMemory> {
        if size < SMALLEST_LOAN { Ok(Self(None, PhantomData)) } else { Self::allocate(size) }
    }

    fn allocate(size: usize) -> Result<Self, OutOfMemory> {
        // SAFETY: `malloc` has no precondition.
        let start = unsafe { libc::malloc(size) }.cast::<u8>();
        if start.is_null() {
            return Err(OutOfMemory);
        }
        let claim =
            |slot: &&Slot| slot.owner.compare_exchange(0, this_thread(), Acquire, Relaxed).is_ok();
        let slot = SLOTS.iter().find(claim);
        match slot {
            Some(slot) => {
                slot.start.store(start, Relaxed);
                slot.size.store(size, Relaxed);
                slot.used.store(0, Relaxed);
            }
            // SAFETY: `start` is from `malloc`, and nothing else has it.
            None => unsafe { libc::free(start.cast()) },
        }
        Ok(Self(slot, PhantomData))
    }
}

impl Drop for Loan {
    #[inline]
    fn drop(&mut self) {
        // A block that is still live, such as a panic's message, keeps the loan for good.
        if let Some(slot) = self.0.filter(|slot| slot.live_blocks.load(Relaxed) == 0) {
            // SAFETY: `start` is from `malloc`, and no block in it is live.
            unsafe { libc::free(slot.start.load(Relaxed).cast()) };
            slot.owner.store(0, Release);
        }
    }
}
