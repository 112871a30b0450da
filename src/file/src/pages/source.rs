//! Where pages come from.

use std::sync::{Mutex, PoisonError};

use crate::Result;
use crate::dat::FilePages;
use crate::input::Bytes;

/// What a [`PageSource`] has for one CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Supply<B = Vec<u8>> {
    /// Pages of the ring buffer, back to back, as `trace_pipe_raw` gives them. Each has the buffer's
    /// [page size](crate::Buffer::page_size), but the last may end after its records.
    Pages(B),
    /// The CPU is idle: it has nothing now, and will never have a record from before this time.
    NothingBefore(u64),
    /// It will have nothing more.
    End,
}

/// Gives ring-buffer pages to [`Trace::from_source`](crate::Trace::from_source), which decodes and
/// merges them as it does those of a file.
///
/// A record is released once every other CPU has a later one, has ended, or has vouched with
/// [`Supply::NothingBefore`] that it will have no earlier one. So an idle CPU delays the others only
/// until it is asked again.
///
/// ```
/// use std::collections::VecDeque;
/// use tep_file::{PageSource, Result, Supply};
///
/// /// What each CPU will answer, in order.
/// struct Script(Vec<VecDeque<Supply>>);
///
/// impl PageSource for Script {
///     fn read(&mut self, _buffer: usize, cpu: u32) -> Result<Supply> {
///         Ok(self.0[cpu as usize].pop_front().unwrap_or(Supply::End))
///     }
///
///     fn wait(&mut self) -> Result<()> {
///         Ok(())
///     }
/// }
/// ```
pub trait PageSource: Send {
    /// What comes next on one CPU of one buffer, without waiting. `buffer` is an index into
    /// [`Info::buffers`](crate::Info::buffers).
    ///
    /// An error ends that CPU, and is reported after the records of the others.
    fn read(&mut self, buffer: usize, cpu: u32) -> Result<Supply>;

    /// Called when no record can be released. Returns when [`read`](Self::read) may have something
    /// new: pages, a later time or the end. It may return sooner. An error ends all CPUs.
    fn wait(&mut self) -> Result<()>;
}

/// Whole pages, and what messages need to know about their place.
pub(crate) struct Block<'t> {
    pub bytes: Bytes<'t>,
    /// Its offset in the file, or among all that a source has given for its CPU.
    pub offset: u64,
    /// If so, `offset` is the only place that can be named for any of its pages.
    pub was_compressed: bool,
    /// Whether the file ends inside it.
    pub is_cut: bool,
}

impl Block<'_> {
    pub const EMPTY: Self =
        Self { bytes: Bytes::EMPTY, offset: 0, was_compressed: false, is_cut: false };
}

/// The pages of one pass. Its CPUs are numbered as the merge's streams are.
pub(crate) enum Pages<'t> {
    File(FilePages<'t>),
    User(UserPages),
}

impl<'t> Pages<'t> {
    /// An error spoils one block only: ask again until the end.
    pub fn read(&mut self, stream: usize) -> Result<Supply<Block<'t>>> {
        match self {
            Self::File(file) => file.read(stream),
            Self::User(user) => user.read(stream),
        }
    }

    pub fn wait(&mut self) -> Result<()> {
        match self {
            Self::File(_) => Ok(()),
            Self::User(user) => user.wait(),
        }
    }

    /// How many bytes have been read, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        match self {
            Self::File(file) => file.progress(),
            Self::User(user) => {
                let read = user.cpus.iter().map(|cpu| cpu.offset).sum();
                (read, read)
            }
        }
    }
}

/// A [`PageSource`] in use.
pub(crate) struct UserPages {
    /// Never locked. The mutex only keeps [`Records`](crate::Records) `Sync`.
    source: Mutex<Box<dyn PageSource>>,
    cpus: Vec<UserCpu>,
}

struct UserCpu {
    buffer: usize,
    cpu: u32,
    offset: u64,
    has_failed: bool,
}

impl UserPages {
    /// `cpus` has the buffer and the CPU of each stream.
    pub fn new(source: Box<dyn PageSource>, cpus: impl Iterator<Item = (usize, u32)>) -> Self {
        let cpus = cpus.map(|(buffer, cpu)| UserCpu { buffer, cpu, offset: 0, has_failed: false });
        Self { source: Mutex::new(source), cpus: cpus.collect() }
    }

    fn read(&mut self, stream: usize) -> Result<Supply<Block<'static>>> {
        let source = self.source.get_mut().unwrap_or_else(PoisonError::into_inner);
        let own = &mut self.cpus[stream];
        if own.has_failed {
            return Ok(Supply::End);
        }
        let supply = source.read(own.buffer, own.cpu).inspect_err(|_| own.has_failed = true)?;
        Ok(match supply {
            Supply::Pages(pages) => {
                crate::limits::SOURCE_BLOCK.check(pages.len() as u64, own.offset)?;
                let offset = own.offset;
                own.offset += pages.len() as u64;
                Supply::Pages(Block { bytes: pages.into(), offset, ..Block::EMPTY })
            }
            Supply::NothingBefore(time) => Supply::NothingBefore(time),
            Supply::End => Supply::End,
        })
    }

    fn wait(&mut self) -> Result<()> {
        let source = self.source.get_mut().unwrap_or_else(PoisonError::into_inner);
        source.wait().inspect_err(|_| self.cpus.iter_mut().for_each(|cpu| cpu.has_failed = true))
    }
}
