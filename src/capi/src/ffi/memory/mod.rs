//! The library's allocator: `malloc`, with something to fall back on.
//!
//! Stable Rust ends the process when a small allocation fails. Here a failed one is served from a
//! static [`reserve`], or from a [`Loan`] that the call took beforehand. That counts as a shortage
//! in `tep_core::memory`, whereupon the call drops what it made and returns its failure value.

mod loan;
mod reserve;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use loan::Loan;

/// How many blocks are out that are not from `malloc`. While there is none, freeing needs no search.
static FALLBACK_BLOCKS: AtomicUsize = AtomicUsize::new(0);

/// The allocator of the C library's Rust code.
pub struct Allocator;

#[cold]
fn fall_back(layout: Layout) -> *mut u8 {
    tep_core::memory::note_shortage();
    let Some(block) = loan::take(layout).or_else(|| reserve::take(layout)) else {
        return null_mut();
    };
    FALLBACK_BLOCKS.fetch_add(1, Ordering::Relaxed);
    block
}

#[inline]
fn is_fallback(block: *mut u8) -> bool {
    FALLBACK_BLOCKS.load(Ordering::Relaxed) != 0 && (reserve::holds(block) || loan::holds(block))
}

// SAFETY: each source gives blocks of the size and alignment asked for, which overlap no other,
// and a block goes back to the source that it came from.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size of `layout` is not 0.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { fall_back(layout) } else { block }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_fallback(block) {
            // SAFETY: `block` is from `System`, with this layout.
            return unsafe { System.dealloc(block, layout) };
        }
        if reserve::holds(block) {
            reserve::give_back(block, layout)
        } else {
            loan::give_back(block)
        }
        FALLBACK_BLOCKS.fetch_sub(1, Ordering::Relaxed);
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `block` is live with this layout, and `size` is valid for its alignment.
        unsafe {
            if !is_fallback(block) {
                let resized = System.realloc(block, layout, size);
                if !resized.is_null() {
                    return resized;
                }
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
