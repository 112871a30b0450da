//! What std would otherwise provide.
//!
//! Only the `plugins` profile installs these, so that the workspace's other builds, which unwind,
//! can check the crate too.

#![cfg_attr(any(not(panic = "abort"), feature = "fuzzing"), allow(dead_code))]

use core::alloc::{GlobalAlloc, Layout};

struct Malloc;

#[cfg_attr(all(panic = "abort", not(feature = "fuzzing")), global_allocator)]
static ALLOCATOR: Malloc = Malloc;

/// What `malloc` aligns to on every target.
pub const MALLOC_ALIGNMENT: usize = 8;

// SAFETY: libc's allocator, refusing the alignments that it does not promise.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > MALLOC_ALIGNMENT {
            return core::ptr::null_mut();
        }
        // SAFETY: `malloc` takes any size.
        unsafe { libc::malloc(layout.size()).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: `block` came from `malloc` in `alloc`.
        unsafe { libc::free(block.cast()) }
    }
}

/// The handlers check every index and allocation, so no input leads here.
#[cfg_attr(all(panic = "abort", not(feature = "fuzzing")), panic_handler)]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: `abort` has no precondition.
    unsafe { libc::abort() }
}
