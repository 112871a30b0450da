//! Caps on the time and memory that one input may use.
//!
//! libFuzzer's own caps will not do: it counts wall time, which a busy machine inflates, and sees
//! allocations only under a sanitizer.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tep_capi::Allocator;

pub struct Budget {
    cpu_time: Duration,
    heap: usize,
}

pub const PARSER: Budget = Budget { cpu_time: Duration::from_secs(2), heap: 128 << 20 };
/// Dozens of calls, under a sanitizer.
pub const CALLS: Budget = Budget { cpu_time: Duration::from_secs(20), heap: 512 << 20 };
/// A small file may decompress to as much as the limits of `tep-file` allow.
pub const FILE: Budget = Budget { cpu_time: Duration::from_secs(10), heap: 768 << 20 };

impl Budget {
    pub fn enforce(&self, body: impl FnOnce()) {
        CAP.store(IN_USE.load(Relaxed) + self.heap, Relaxed);
        let start = cpu_time();
        body();
        let used = cpu_time() - start;
        CAP.store(usize::MAX, Relaxed);
        // Speed is judged only by the fuzzers, which are optimised; a replay is not a timed test.
        assert!(!cfg!(feature = "libfuzzer") || used <= self.cpu_time, "the input took {used:?}");
    }
}

fn cpu_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the clock exists, and `now` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

/// Aborts, so that code which survives a failed allocation is found out too.
fn charge(size: usize) {
    if IN_USE.fetch_add(size, Relaxed).saturating_add(size) > CAP.load(Relaxed) {
        CAP.store(usize::MAX, Relaxed);
        let trace = std::backtrace::Backtrace::force_capture();
        eprintln!("allocating {size} bytes exceeds the memory cap\n{trace}");
        std::process::abort();
    }
}

// SAFETY: every call goes on to the library's allocator unchanged.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        charge(layout.size());
        // SAFETY: the size of `layout` is not 0.
        unsafe { Allocator.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        charge(layout.size());
        // SAFETY: the size of `layout` is not 0.
        unsafe { Allocator.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        charge(size);
        // SAFETY: `block` is live with this layout, and `size` is valid for it.
        unsafe { Allocator.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `block` is live with this layout.
        unsafe { Allocator.dealloc(block, layout) }
    }
}
