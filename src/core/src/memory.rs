//! Doing without memory.
//!
//! Stable Rust cannot fail a small allocation. So the C library's allocator serves a failed one from
//! a reserve, and counts that here as a shortage. What is made during a shortage may lie in the
//! reserve, and must be dropped before the call returns. In any other program there are no
//! shortages, and these functions fail only where `try_reserve` does.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::fast::FixedState;
use once_cell::race::OnceBox;

static SHORTAGES: AtomicUsize = AtomicUsize::new(0);

/// Tells every [`Watch`] that an allocation has failed.
pub fn note_shortage() {
    SHORTAGES.fetch_add(1, Ordering::Relaxed);
}

/// Memory ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory")]
pub struct OutOfMemory;

/// Notices a shortage, in any thread, from the time that it starts.
#[derive(Clone, Copy, Debug)]
pub struct Watch(usize);

impl Watch {
    /// Starts to watch.
    #[inline]
    pub fn start() -> Self {
        Self(SHORTAGES.load(Ordering::Relaxed))
    }

    /// Fails if there has been a shortage. A loop that allocates asks in each round, so that it
    /// stops before the reserve is used up.
    #[inline]
    pub fn check(self) -> Result<(), OutOfMemory> {
        if self.0 == Self::start().0 { Ok(()) } else { Err(OutOfMemory) }
    }
}

/// Makes something that is to be kept. The allocations of `make` must be small.
#[inline]
pub fn make<T>(make: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    let watch = Watch::start();
    let made = make();
    watch.check().map(|()| made)
}

/// An empty vector with room for `capacity` items.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let (watch, mut items) = (Watch::start(), Vec::new());
    items.try_reserve_exact(capacity).map_err(|_| OutOfMemory)?;
    watch.check().map(|()| items)
}

/// Collects items whose number is known.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut all = with_capacity(items.len())?;
    all.extend(items);
    Ok(all)
}

/// The parts, one after another.
pub fn concat(parts: &[&[u8]]) -> Result<Vec<u8>, OutOfMemory> {
    let mut all = with_capacity(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| all.extend_from_slice(part));
    Ok(all)
}

/// Makes room for `more` items. Unlike `try_reserve`, it never leaves the vector in the reserve.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    #[cold]
    fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
        let mut larger = with_capacity(items.len().saturating_add(more.max(items.len()).max(4)))?;
        larger.append(items);
        *items = larger;
        Ok(())
    }
    if items.capacity() - items.len() < more { grow(items, more) } else { Ok(()) }
}

/// Appends an item, as [`reserve`] allows.
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), OutOfMemory> {
    reserve(items, 1).map(|()| items.push(item))
}

/// A hash map whose seed needs no thread-local and no lock. glibc ends the program if it cannot
/// allocate a thread-local of a library that was opened with `dlopen`.
pub type HashMap<K, V> = std::collections::HashMap<K, V, AddressSeed>;

/// Seeds a hash with the address at which the program was loaded.
#[derive(Clone, Copy, Debug, Default)]
pub struct AddressSeed;

impl BuildHasher for AddressSeed {
    type Hasher = <FixedState as BuildHasher>::Hasher;

    #[inline]
    fn build_hasher(&self) -> Self::Hasher {
        FixedState::with_seed((&raw const SHORTAGES).addr() as u64).build_hasher()
    }
}

/// Makes room for one more key, as [`reserve`] does in a vector.
pub fn reserve_key<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Result<(), OutOfMemory> {
    if map.len() == map.capacity() {
        let (watch, mut larger) = (Watch::start(), HashMap::default());
        larger.try_reserve(2 * map.len() + 1).map_err(|_| OutOfMemory)?;
        watch.check()?;
        larger.extend(map.drain());
        *map = larger;
    }
    Ok(())
}

/// A value that is built on first use. No thread waits for another, which may have been preempted
/// or left behind by `fork`: each that finds no value builds one, and the first to finish wins.
#[derive(Debug)]
pub struct Lazy<T>(OnceBox<T>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceBox::new())
    }
}

impl<T> Lazy<T> {
    /// The value, if it has been built.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    /// The value. If memory runs out while it is built, the next call tries again.
    #[inline]
    pub fn get_or_build(
        &self,
        build: impl FnOnce() -> Result<T, OutOfMemory>,
    ) -> Result<&T, OutOfMemory> {
        self.get().map_or_else(|| self.build(build), Ok)
    }

    #[cold]
    #[inline(never)]
    fn build(&self, build: impl FnOnce() -> Result<T, OutOfMemory>) -> Result<&T, OutOfMemory> {
        self.0.get_or_try_init(|| make(|| build().map(Box::new))?)
    }

    /// Stores a value, or gives it back if there is one.
    pub fn set(&self, value: Box<T>) -> Result<(), Box<T>> {
        self.0.set(value)
    }
}
