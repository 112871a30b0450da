//! Static memory for allocations that `malloc` refuses. Until then its pages are never touched.
//!
//! A bitmap says which units are taken. A small block is a run of bits in one word, and a large one
//! is a run of whole words. No thread waits for another.

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(super) const SIZE: usize = 1 << 20;
const UNIT: usize = 32;
const WORD_UNITS: usize = usize::BITS as usize;
const WORDS: usize = SIZE / UNIT / WORD_UNITS;

#[repr(align(32))]
struct Memory(UnsafeCell<MaybeUninit<[u8; SIZE]>>);

// SAFETY: `TAKEN` gives each unit to one owner at a time.
unsafe impl Sync for Memory {}

static MEMORY: Memory = Memory(UnsafeCell::new(MaybeUninit::uninit()));
static TAKEN: [AtomicUsize; WORDS] = [const { AtomicUsize::new(0) }; WORDS];

fn start() -> *mut u8 {
    MEMORY.0.get().cast()
}

pub(super) fn holds(block: *mut u8) -> bool {
    block.addr().wrapping_sub(start().addr()) < SIZE
}

pub(super) fn take(layout: Layout) -> Option<*mut u8> {
    let units = (layout.align() <= UNIT).then(|| layout.size().div_ceil(UNIT))?;
    let first =
        if units <= WORD_UNITS { take_bits(units) } else { take_words(units.div_ceil(WORD_UNITS)) };
    Some(start().wrapping_add(first? * UNIT))
}

#[cold]
pub(super) fn give_back(block: *mut u8, layout: Layout) {
    let (first, units) = ((block.addr() - start().addr()) / UNIT, layout.size().div_ceil(UNIT));
    let word = first / WORD_UNITS;
    if units <= WORD_UNITS {
        TAKEN[word].fetch_and(!(low_bits(units) << (first % WORD_UNITS)), Ordering::Release);
    } else {
        clear(&TAKEN[word..][..units.div_ceil(WORD_UNITS)]);
    }
}

fn low_bits(count: usize) -> usize {
    usize::MAX >> (WORD_UNITS - count)
}

fn clear(words: &[AtomicUsize]) {
    words.iter().for_each(|word| word.store(0, Ordering::Release));
}

/// Small blocks are taken from the start, and large ones from the end, to keep long runs free.
fn take_bits(count: usize) -> Option<usize> {
    TAKEN.iter().enumerate().find_map(|(index, word)| {
        let mut shift = 0;
        let claim = |taken: usize| {
            shift = (0..=WORD_UNITS - count).find(|shift| taken & low_bits(count) << shift == 0)?;
            Some(taken | low_bits(count) << shift)
        };
        word.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).ok()?;
        Some(index * WORD_UNITS + shift)
    })
}

fn take_words(count: usize) -> Option<usize> {
    let claim = |word: &&AtomicUsize| {
        word.compare_exchange(0, usize::MAX, Ordering::Acquire, Ordering::Relaxed).is_ok()
    };
    let first = TAKEN.windows(count).rposition(|run| {
        if run.iter().any(|word| word.load(Ordering::Relaxed) != 0) {
            return false;
        }
        let claimed = run.iter().take_while(claim).count();
        if claimed < count {
            clear(&run[..claimed]);
        }
        claimed == count
    })?;
    Some(first * WORD_UNITS)
}
