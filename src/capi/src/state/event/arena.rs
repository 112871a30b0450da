//! Memory for the C structs and strings of events: never moved, and freed all at once.

use std::ffi::{c_char, c_void};
use std::ptr::{NonNull, null_mut};

/// The unit of allocation, as strictly aligned as any member of the C structs.
type Unit = u64;

/// Blocks double from the first size to the second, so that a handle with one event stays small.
const FIRST_BLOCK_UNITS: usize = 256;
const BLOCK_UNITS: usize = 8192;

/// A list of blocks from `malloc`. The first unit of each holds the address of the one before it.
pub(crate) struct Arena {
    newest_block: *mut c_void,
    next: NonNull<Unit>,
    units_left: usize,
    next_block_units: usize,
}

impl Default for Arena {
    fn default() -> Self {
        let (newest_block, next) = (null_mut(), NonNull::dangling());
        Self { newest_block, next, units_left: 0, next_block_units: FIRST_BLOCK_UNITS }
    }
}

impl Arena {
    /// Uninitialised room for `count` values. `None` if memory ran out; the arena stays usable.
    #[inline]
    pub(crate) fn reserve<T>(&mut self, count: usize) -> Option<*mut T> {
        const { assert!(align_of::<T>() <= align_of::<Unit>() && !std::mem::needs_drop::<T>()) };
        let units = count.checked_mul(size_of::<T>())?.div_ceil(size_of::<Unit>());
        if units > self.units_left {
            self.add_block(units.max(self.next_block_units))?;
        }
        let start = self.next;
        // SAFETY: `next` has `units_left` units of its block after it, and `units` is no more.
        self.next = unsafe { start.add(units) };
        self.units_left -= units;
        Some(start.as_ptr().cast())
    }

    #[cold]
    fn add_block(&mut self, units: usize) -> Option<()> {
        let size = (units + 1).checked_mul(size_of::<Unit>())?;
        // SAFETY: `block` is not NULL, so it has `units` + 1 units, and a pointer fits the first.
        unsafe {
            let block = NonNull::new(libc::malloc(size))?;
            block.cast::<*mut c_void>().write(self.newest_block);
            (self.newest_block, self.next) = (block.as_ptr(), block.cast::<Unit>().add(1));
        }
        (self.units_left, self.next_block_units) = (units, BLOCK_UNITS.min(2 * units));
        Some(())
    }

    /// Moves `value` into the arena. `None` if memory ran out.
    #[inline]
    pub(crate) fn add<T>(&mut self, value: T) -> Option<*mut T> {
        let place = self.reserve::<T>(1)?;
        // SAFETY: `place` is unused room for one `T`.
        unsafe { place.write(value) };
        Some(place)
    }

    /// A NUL-ended copy of `text`. `None` if memory ran out.
    #[inline]
    pub(crate) fn string(&mut self, text: &[u8]) -> Option<*mut c_char> {
        let copy = self.reserve::<u8>(text.len() + 1)?;
        // SAFETY: `copy` is unused room for the text and a NUL.
        unsafe {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            copy.add(text.len()).write(0);
        }
        Some(copy.cast())
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        while !self.newest_block.is_null() {
            let block = self.newest_block;
            // SAFETY: `block` came from `malloc` in `add_block`, which stored the link at its start.
            unsafe {
                self.newest_block = block.cast::<*mut c_void>().read();
                libc::free(block);
            }
        }
    }
}
