//! Decompression on other threads than the one that merges.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, Weak};

use crate::compression::{Compression, Decompressor};
use crate::input::Bytes;
use crate::parallel::lock;

/// Lets any thread decompress the parts of a trace.dat that a pass will need next; made by
/// [`Records::unpacker`](crate::Records::unpacker). What no thread has done, the pass does itself.
///
/// Decompression is much of the work of a pass. [`Records::map_batches`](crate::Records::map_batches)
/// shares it out in this way; with [`map_in_order`](crate::map_in_order), call
/// [`run`](Self::run) in `convert`.
#[derive(Clone, Default)]
pub struct Unpacker(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    waiting: VecDeque<Weak<Chunk>>,
    /// Those that no thread is using.
    decompressors: Vec<Decompressor>,
}

impl Unpacker {
    /// Decompresses what is waiting, and returns when nothing is.
    pub fn run(&self) {
        let mut decompressor = None;
        loop {
            let mut shared = lock(&self.0);
            let Some(chunk) = shared.waiting.pop_front() else {
                return shared.decompressors.extend(decompressor);
            };
            let own =
                decompressor.get_or_insert_with(|| shared.decompressors.pop().unwrap_or_default());
            drop(shared);
            chunk.upgrade().inspect(|chunk| chunk.prepare(own));
        }
    }

    pub(crate) fn offer(&self, chunk: &Arc<Chunk>) {
        let waiting = &mut lock(&self.0).waiting;
        // The pass has been through these. Without this, the queue would grow if nobody runs it.
        if waiting.len() == waiting.capacity() {
            waiting.retain(|chunk| chunk.strong_count() > 0);
        }
        waiting.push_back(Arc::downgrade(chunk));
    }
}

impl std::fmt::Debug for Unpacker {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Unpacker").finish_non_exhaustive()
    }
}

/// A compressed block that has been read ahead.
pub(crate) struct Chunk {
    /// Where its header is in the file.
    pub offset: u64,
    kind: Compression,
    packed: Bytes<'static>,
    pub size: usize,
    state: Mutex<State>,
}

enum State {
    Packed,
    Unpacked(io::Result<Vec<u8>>),
    Taken,
}

impl Chunk {
    pub fn new(offset: u64, kind: Compression, packed: Bytes, size: usize) -> Self {
        Self { offset, kind, packed: packed.into_owned(), size, state: Mutex::new(State::Packed) }
    }

    fn prepare(&self, decompressor: &mut Decompressor) {
        let mut state = lock(&self.state);
        if matches!(*state, State::Packed) {
            *state = State::Unpacked(decompressor.block(self.kind, &self.packed, self.size));
        }
    }

    /// Whether another thread has finished with it.
    pub fn is_ready(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| !matches!(*state, State::Packed))
    }

    pub fn take(&self, decompressor: &mut Decompressor) -> io::Result<Vec<u8>> {
        let state = std::mem::replace(&mut *lock(&self.state), State::Taken);
        match state {
            State::Unpacked(block) => block,
            State::Packed | State::Taken => decompressor.block(self.kind, &self.packed, self.size),
        }
    }
}
