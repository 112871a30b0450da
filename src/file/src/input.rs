//! Where a file's bytes are kept, and how they are read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use crate::parallel::lock;

/// Bytes that are not in memory.
pub(crate) trait ReadAt: Send + Sync {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize>;
    fn len(&self) -> io::Result<u64>;
}

/// One system call for each read, and threads do not wait for each other.
impl ReadAt for File {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        FileExt::read_at(self, bytes, offset)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }
}

// Every use seeks first, so a panic in another thread leaves nothing half done.
impl<R: Read + Seek + Send> ReadAt for Mutex<R> {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        let mut reader = lock(self);
        reader.seek(SeekFrom::Start(offset))?;
        reader.read(bytes)
    }

    fn len(&self) -> io::Result<u64> {
        lock(self).seek(SeekFrom::End(0))
    }
}

/// The owner of a file's bytes.
pub(crate) enum Storage {
    Memory(Box<dyn AsRef<[u8]> + Send + Sync>),
    Seekable(Seekable),
}

impl Storage {
    pub fn seekable(reader: impl ReadAt + 'static) -> io::Result<Self> {
        Ok(Self::Seekable(Seekable { len: reader.len()?, reader: Box::new(reader) }))
    }

    pub fn input(&self) -> Input<'_> {
        match self {
            Self::Memory(bytes) => Input::Slice((**bytes).as_ref()),
            Self::Seekable(seekable) => Input::Seekable(seekable),
        }
    }
}

pub(crate) struct Seekable {
    reader: Box<dyn ReadAt>,
    /// The length when it was opened.
    len: u64,
}

/// Bytes that can be read at any offset.
#[derive(Clone, Copy)]
pub(crate) enum Input<'s> {
    Slice(&'s [u8]),
    Seekable(&'s Seekable),
}

impl<'s> Input<'s> {
    pub fn len(self) -> u64 {
        match self {
            Self::Slice(bytes) => bytes.len() as u64,
            Self::Seekable(seekable) => seekable.len,
        }
    }

    /// The length now, which is less than it was if the file has been cut while open.
    pub fn present_len(self) -> u64 {
        let Self::Seekable(seekable) = self else { return self.len() };
        seekable.reader.len().map_or(seekable.len, |len| len.min(seekable.len))
    }

    /// `len` bytes from `offset`, or fewer where the input ends.
    pub fn read(self, offset: u64, len: usize) -> io::Result<Bytes<'s>> {
        let offset = offset.min(self.len());
        let len = (len as u64).min(self.len() - offset) as usize;
        match self {
            Self::Slice(bytes) => Ok(Bytes::Borrowed(&bytes[offset as usize..][..len])),
            Self::Seekable(_) => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(len)?;
                bytes.resize(len, 0);
                let filled = self.read_into(offset, &mut bytes)?;
                bytes.truncate(filled);
                Ok(bytes.into())
            }
        }
    }

    /// Fills `bytes` from `offset`, and says how many there were.
    pub fn read_into(self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        let Self::Seekable(seekable) = self else {
            return (&*self.read(offset, bytes.len())?).read(bytes);
        };
        let mut filled = 0;
        while filled < bytes.len() {
            match seekable.reader.read_at(offset + filled as u64, &mut bytes[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }
}

/// A part of the file itself, or of a block that was read or decompressed and that lives as long
/// as any part of it. The limits keep blocks far below 4 GiB.
#[derive(Clone)]
pub(crate) enum Bytes<'s> {
    Borrowed(&'s [u8]),
    Shared(Arc<Vec<u8>>, Range<u32>),
}

impl Bytes<'_> {
    pub const EMPTY: Self = Self::Borrowed(&[]);

    /// A part of these bytes. `range` must lie inside them.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Borrowed(bytes) => Self::Borrowed(&bytes[range]),
            Self::Shared(block, whole) => {
                let part = whole.start + range.start as u32..whole.start + range.end as u32;
                Self::Shared(Arc::clone(block), part)
            }
        }
    }

    /// The same bytes, copied if they are borrowed.
    pub fn into_owned(self) -> Bytes<'static> {
        match self {
            Self::Borrowed(bytes) => bytes.to_vec().into(),
            Self::Shared(block, range) => Bytes::Shared(block, range),
        }
    }

    pub fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Borrowed(bytes) => bytes.to_vec(),
            Self::Shared(block, range) => match Arc::try_unwrap(block) {
                Ok(mut block) => {
                    block.truncate(range.end as usize);
                    block.drain(..range.start as usize);
                    block
                }
                Err(block) => Self::Shared(block, range).to_vec(),
            },
        }
    }
}

impl From<Vec<u8>> for Bytes<'_> {
    fn from(block: Vec<u8>) -> Self {
        let range = 0..block.len() as u32;
        Self::Shared(Arc::new(block), range)
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Shared(block, range) => &block[range.start as usize..range.end as usize],
        }
    }
}
