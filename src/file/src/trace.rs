//! An open file.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::OnceLock;

use tep_core::print::Program;
use tep_core::{ByteOrder, Kernel, Machine};

use crate::catalog::Catalog;
use crate::compression::Decompressor;
use crate::dat::{Blocks, Dat};
use crate::error::FirstFault;
use crate::metadata::MAGIC;
use crate::perf::{self, Perf};
use crate::reader::Reader;
use crate::source::{Bytes, Source};
use crate::tables::Tables;
use crate::{Error, EventType, Info, Records, Result, Selection, Symbol};

pub(crate) enum Body {
    Dat(Dat),
    Perf(Perf),
}

/// A trace.dat or perf.data file, whose kind is told from its content.
///
/// Opening reads the headers only. Formats, symbols and BTF are parsed when first needed. Threads
/// may share a trace, and may each make their own passes over it.
///
/// Opening fails if nothing of the file can be read. Other damage is reported at the end of
/// [`records`](Self::records), after every record that could be read.
pub struct Trace {
    source: Source,
    pub(crate) body: Body,
    pub(crate) machine: Machine,
    pub(crate) catalog: Catalog,
    info: Info,
    tables: Tables,
    /// What was found wrong on opening.
    fault: FirstFault,
    kernel: OnceLock<(Kernel, FirstFault)>,
}

impl Trace {
    /// Opens a file, which is then read piece by piece. If it is cut while open, that is an error
    /// like any other cut. What is not a regular file, such as a pipe, goes through
    /// [`from_stream`](Self::from_stream).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() { Self::from_reader(file) } else { Self::from_stream(file) }
    }

    /// Maps a file into memory, so that records which are not compressed are never copied.
    ///
    /// # Safety
    ///
    /// Nothing may change the file while the trace exists. If it is cut, reading the lost part
    /// kills the process with `SIGBUS`. Where that cannot be ruled out, use [`open`](Self::open).
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        // SAFETY: the caller promises that the file does not change.
        Self::from_bytes(unsafe { memmap2::Mmap::map(&file) }?)
    }

    /// Reads a file that is in memory. Records that are not compressed are never copied.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::new(Source::Memory(Box::new(bytes)))
    }

    /// Reads a file, which starts at offset 0 of `reader`, piece by piece. It needs no `BufReader`.
    pub fn from_reader(reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        Self::new(Source::seekable(reader)?)
    }

    /// Reads a stream that cannot seek, such as standard input, by first copying all of it to an
    /// unnamed file in [`std::env::temp_dir`].
    pub fn from_stream(mut stream: impl Read) -> Result<Self> {
        let mut start = Vec::new();
        stream.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
        perf_order(&start)?;
        let mut copy = tempfile::tempfile()?;
        copy.write_all(&start)?;
        io::copy(&mut stream, &mut copy)?;
        Self::from_reader(copy)
    }

    fn new(source: Source) -> Result<Self> {
        let mut file = Reader::new(source.input(), ByteOrder::HOST);
        let (body, info, metadata, mut fault) = match perf_order(file.peek(MAGIC.len())?)? {
            Some(order) => {
                file.order = order;
                let (perf, info, metadata, fault) = Perf::open(file)?;
                (Body::Perf(perf), info, metadata, fault)
            }
            None => {
                let (dat, info, metadata, fault) = Dat::open(file)?;
                (Body::Dat(dat), info, metadata, fault)
            }
        };
        let machine = info.machine();
        let attrs = if let Body::Perf(perf) = &body { perf.attrs() } else { &[] };
        let catalog = Catalog::new(machine, metadata.formats, attrs, &mut fault);
        let (tables, kernel) = (metadata.tables, OnceLock::new());
        Ok(Self { source, body, machine, catalog, info, tables, fault, kernel })
    }

    /// Facts about the file, the traced machine and its clock.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Every event and every gap, in time order.
    pub fn records(&self) -> Records<'_> {
        Records::new(self, None)
    }

    /// Starts a choice of records by event, CPU, buffer, time or filter expression.
    pub fn select(&self) -> Selection<'_> {
        Selection::new(self)
    }

    /// Every kind of event that the file describes, whether or not it occurs.
    pub fn event_types(&self) -> &[EventType] {
        self.catalog.described()
    }

    /// The kind of event called `name`, `system:name` or `system/name`. If several systems have
    /// that name, the first in the file.
    pub fn event_type(&self, name: &str) -> Result<&EventType> {
        let found = self.event_types().iter().find(|kind| kind.is_called(name));
        found.ok_or_else(|| self.catalog.unknown_event(name))
    }

    /// The kernel symbol that holds `address`. perf.data seldom has any.
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.kernel().symbols.find(address).map(|symbol| Symbol::new(symbol, address))
    }

    /// The text of a [latency](crate::Buffer::latency) buffer, in pieces. `buffer` is an index into
    /// [`Info::buffers`]; any other buffer has no pieces.
    pub fn latency_text(&self, buffer: usize) -> impl Iterator<Item = Result<Vec<u8>>> + '_ {
        let extent = if let Body::Dat(dat) = &self.body { dat.latency_text(buffer) } else { None };
        let mut blocks =
            extent.map(|extent| Blocks::new(&self.file(), extent, 1, "the latency text".into()));
        let mut decompressor = Decompressor::default();
        std::iter::from_fn(move || {
            Some(blocks.as_mut()?.next(&mut decompressor)?.map(Bytes::into_vec))
        })
    }

    /// The first damage found so far outside the records: on opening, or in a format or table that
    /// has been needed since. [`Records`] ends with the same error, so this call is for those who
    /// do not read the records, or who go on using events after the last.
    pub fn check(&self) -> Result<()> {
        let in_tables = || self.kernel.get()?.1.0.clone();
        let fault = self.fault.0.clone().or_else(in_tables).or_else(|| self.catalog.fault());
        fault.map_or(Ok(()), Err)
    }

    pub(crate) fn file(&self) -> Reader<'_> {
        Reader::new(self.source.input(), self.machine.order)
    }

    /// The compiled print format of one of this trace's event types, if it has a format.
    #[inline]
    pub(crate) fn program<'t>(&'t self, event_type: &'t EventType) -> Option<&'t Program> {
        let parsed = event_type.parsed()?;
        Some(parsed.program.get_or_init(|| Program::compile(&parsed.format, self.kernel())))
    }

    #[inline]
    pub(crate) fn kernel(&self) -> &Kernel {
        &self.kernel.get_or_init(|| self.tables.load(&self.file(), self.machine)).0
    }
}

/// The byte order of a perf.data that begins with `start`; `None` for a trace.dat.
fn perf_order(start: &[u8]) -> Result<Option<ByteOrder>> {
    let is_cut = |magic: &[u8]| magic.starts_with(start);
    match perf::byte_order(start) {
        Some(order) => Ok(Some(order)),
        None if start == MAGIC => Ok(None),
        None if [MAGIC, b"PERFILE2", b"2ELIFREP"].into_iter().any(is_cut) => {
            Err(Error::cut("the file header", start.len() as u64))
        }
        None if start.starts_with(b"PERFFILE") => {
            Err(Error::Unsupported("perf.data from before Linux 3.4".into()))
        }
        None => Err(Error::NotATrace),
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Trace").field("info", &self.info).finish_non_exhaustive()
    }
}
