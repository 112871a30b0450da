//! The user frames of call chains that were recorded with `--call-graph fp,defer`.
//!
//! Such a sample ends in a cookie, and the frames follow under that cookie when the task returns to
//! user space, which may be long after. Holding the sample back until then would hold back all
//! later ones, so a second reader runs ahead and collects only the frames.

use foldhash::HashMap;
use tep_core::ByteOrder;

use super::frames::{Frame, Frames};
use super::record;
use crate::{Result, limits};

/// What a chain costs in the table, besides its frames.
const OVERHEAD: u64 = 64;

pub(super) struct DeferredChains<'t> {
    order: ByteOrder,
    /// `None` once it has ended.
    ahead: Option<Frames<'t>>,
    /// How many records of frames the pass and the reader ahead have each seen.
    seen_by_pass: u64,
    seen_ahead: u64,
    /// By cookie: the frames, and how many of its records have not had their turn. Each event
    /// writes its own.
    chains: HashMap<u64, (Box<[u64]>, u64)>,
    bytes: u64,
}

impl<'t> DeferredChains<'t> {
    /// `frames` is at the first record.
    pub fn new(frames: Frames<'t>, order: ByteOrder) -> Self {
        let chains = HashMap::default();
        Self { order, ahead: Some(frames), seen_by_pass: 0, seen_ahead: 0, chains, bytes: 0 }
    }

    /// Takes a record of frames that the pass has read.
    pub fn note(&mut self, frame: &Frame) -> Result<()> {
        self.seen_by_pass += 1;
        if self.seen_by_pass > self.seen_ahead { self.add(frame) } else { Ok(()) }
    }

    fn add(&mut self, frame: &Frame) -> Result<()> {
        limits::HELD.check(self.bytes, frame.place)?;
        let number = |index: u64| self.order.u64(frame.body(), 8 * index as usize);
        let read = || {
            let frames = (0..number(1)?).map(|depth| number(2 + depth));
            Some((number(0)?, frames.collect::<Option<Box<[u64]>>>()?))
        };
        let (cookie, frames) = read().ok_or_else(|| frame.too_short())?;
        let (_, count) = self.chains.entry(cookie).or_insert_with(|| {
            self.bytes += OVERHEAD + size_of_val(&*frames) as u64;
            (frames, 0)
        });
        *count += 1;
        Ok(())
    }

    /// Drops a record of frames whose time has come: no later sample refers to it.
    pub fn retire(&mut self, frame: &Frame) {
        let Some(cookie) = self.order.u64(frame.body(), 0) else { return };
        let Some((frames, count)) = self.chains.get_mut(&cookie) else { return };
        *count -= 1;
        if *count == 0 {
            self.bytes -= OVERHEAD + size_of_val(&**frames) as u64;
            self.chains.remove(&cookie);
        }
    }

    /// The frames of `cookie`. There are none if its task did not return during the recording.
    pub fn find(&mut self, cookie: u64) -> Result<&[u64]> {
        while !self.chains.contains_key(&cookie) && self.bytes < limits::HELD.most / 2 {
            // The pass reports damage when it gets there.
            let Some(Ok(Some(frame))) = self.ahead.as_mut().map(Frames::next) else {
                self.ahead = None;
                break;
            };
            if frame.kind == record::DEFERRED_CHAIN {
                self.seen_ahead += 1;
                if self.seen_ahead > self.seen_by_pass {
                    self.add(&frame)?;
                }
            }
        }
        Ok(self.chains.get(&cookie).map_or(&[], |(frames, _)| frames))
    }
}
