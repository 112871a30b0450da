//! What std would otherwise provide.
//!
//! Only the `plugins` profile installs these, so that the workspace's other builds, which unwind,
//! can check the crate too.

#![cfg_attr(not(panic = "abort"), allow(dead_code))]

use core::alloc::{GlobalAlloc, Layout};

struct Malloc;

#[cfg_attr(panic = "abort", global_allocator)]
static ALLOCATOR: Malloc = Malloc;

/// What `malloc` aligns to on every target.
const MALLOC_ALIGNMENT: usize = 8;

// SAFETY: libc's allocator, refusing the alignments that it does not promise.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > MALLOC_ALIGNMENT {
            return core::ptr::null_mut();
        }
        // SAFETY: any size may be asked for.
        unsafe { libc::malloc(layout.size()).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { libc::free(block.cast()) }
    }
}

/// The handlers check every index and allocation, so no input leads here.
#[cfg_attr(panic = "abort", panic_handler)]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: `abort` has no precondition.
    unsafe { libc::abort() }
}
