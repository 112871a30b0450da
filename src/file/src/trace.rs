//! An open trace: a schema, and a way to its records.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tep_core::ByteOrder;
use tep_core::page::Layout;

use crate::compression::Decompressor;
use crate::dat::{Blocks, Dat, FilePages};
use crate::error::FirstFault;
use crate::input::{Bytes, Storage};
use crate::kernel_folder::Given;
use crate::metadata::{self, MAGIC};
use crate::pages::time::CpuClock;
use crate::pages::{Merge, Pages, Stream, UserPages};
use crate::perf::{self, Perf};
use crate::reader::Reader;
use crate::records::Pass;
use crate::schema::Catalog;
use crate::temporary::Temporary;
use crate::{
    Arch, Error, EventType, Info, OwnedRecords, PageSource, Predicate, Records, Result, Schema,
    Selection, Symbol, limits,
};

/// Where the records are.
pub(crate) enum Body {
    Dat(Arc<Storage>, Dat),
    Perf(Arc<Storage>, Perf),
    /// Until the first pass takes it.
    Source(Mutex<Option<Box<dyn PageSource>>>),
}

/// A trace.dat or perf.data file, whose kind is told from its content; or the pages of a
/// [source](Self::from_source).
///
/// Opening reads the headers only. Formats, symbols and BTF are parsed when first needed. Threads
/// may share a trace, and may each make their own passes over it. Reading never changes it.
///
/// Opening fails if nothing of the file can be read. Other damage is reported at the end of
/// [`records`](Self::records), after every record that could be read.
pub struct Trace {
    pub(crate) schema: Arc<Schema>,
    pub(crate) info: Info,
    pub(crate) body: Body,
    /// What was found wrong on opening.
    fault: FirstFault,
    pub(crate) given: Given,
}

impl Trace {
    /// Opens a file, which is then read piece by piece. If it is cut while open, that is an error
    /// like any other cut. What is not a regular file, such as a pipe, goes through
    /// [`from_stream`](Self::from_stream).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            Self::new(Storage::seekable(file)?)
        } else {
            Self::from_stream(file)
        }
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
        // SAFETY: `file` does not change while it is mapped, which is this function's condition.
        Self::from_bytes(unsafe { memmap2::Mmap::map(&file) }?)
    }

    /// Reads a file that is in memory. Records that are not compressed are never copied.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::new(Storage::Memory(Box::new(bytes)))
    }

    /// Reads a file, which starts at offset 0 of `reader`, piece by piece. It needs no `BufReader`.
    pub fn from_reader(reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        Self::new(Storage::seekable(Mutex::new(reader))?)
    }

    /// Reads a stream that cannot seek, such as standard input, by first copying all of it to an
    /// unnamed file in [`std::env::temp_dir`].
    pub fn from_stream(mut stream: impl Read) -> Result<Self> {
        let mut start = Vec::new();
        stream.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
        perf_order(&start)?;
        let mut copy = Temporary::new()?;
        copy.write_all(&start)?;
        io::copy(&mut io::BufReader::with_capacity(1 << 16, stream), &mut copy)?;
        Self::new(Storage::seekable(copy.0)?)
    }

    /// A trace whose pages come from `source`, such as a running kernel. [`Info::for_source`] makes
    /// `info`, whose buffers say which CPUs to ask. Times are taken as the pages have them.
    ///
    /// A source can be read only once. A second pass gives [`Error::Unsupported`].
    pub fn from_source(
        schema: Arc<Schema>,
        mut info: Info,
        source: impl PageSource + 'static,
    ) -> Result<Self> {
        limits::BUFFERS.check(info.buffers.len() as u64, 0)?;
        for buffer in &mut info.buffers {
            if limits::PAGE.check(buffer.page_size.into(), 0)? < metadata::SMALLEST_PAGE {
                return Err(Error::Unsupported(format!("a page of {} bytes", buffer.page_size)));
            }
            buffer.cpus.sort_unstable();
            buffer.cpus.dedup();
            limits::CPUS.check(buffer.cpus.last().map_or(0, |cpu| u64::from(*cpu) + 1), 0)?;
        }
        let body = Body::Source(Mutex::new(Some(Box::new(source))));
        Ok(Self { schema, info, body, fault: FirstFault::default(), given: Given::default() })
    }

    fn new(storage: Storage) -> Result<Self> {
        let storage = Arc::new(storage);
        let mut file = Reader::new(storage.input(), ByteOrder::HOST);
        let (body, info, metadata, mut fault) = match perf_order(file.peek(MAGIC.len())?)? {
            Some(order) => {
                file.order = order;
                let (perf, info, metadata, fault) = Perf::open(file)?;
                (Body::Perf(Arc::clone(&storage), perf), info, metadata, fault)
            }
            None => {
                let (dat, info, metadata, fault) = Dat::open(file)?;
                (Body::Dat(Arc::clone(&storage), dat), info, metadata, fault)
            }
        };
        let machine = info.machine();
        let attrs = if let Body::Perf(_, perf) = &body { perf.attrs() } else { &[] };
        let catalog = Catalog::new(machine, Arch::of(&info), metadata.formats, attrs, &mut fault);
        let tables = metadata.tables;
        let load = move || tables.load(&Reader::new(storage.input(), machine.order), machine);
        Ok(Self {
            schema: Schema::new(machine, catalog, load),
            info,
            body,
            fault,
            given: Given::default(),
        })
    }

    /// Its formats, symbols and other facts about the kernel. A clone may outlive the trace.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Facts about the file, the traced machine and its clock.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Every event and every gap, in time order.
    pub fn records(&self) -> Records<'_> {
        self.records_where(Predicate::default())
    }

    /// The records that `predicate`, which was made for this trace, accepts.
    pub fn records_where(&self, predicate: Predicate) -> Records<'_> {
        Records::new(self, predicate)
    }

    /// Every event and every gap, from an iterator that owns the trace.
    pub fn into_records(self) -> OwnedRecords {
        OwnedRecords::new(self, Predicate::default())
    }

    /// Starts a choice of records by event, CPU, buffer, time or filter expression.
    pub fn select(&self) -> Selection<'_> {
        Selection::new(self)
    }

    /// Every kind of event that the file describes, whether or not it occurs.
    pub fn event_types(&self) -> &[EventType] {
        self.schema.event_types()
    }

    /// The kind of event called `name`, `system:name` or `system/name`. If several systems have
    /// that name, the first in the file.
    pub fn event_type(&self, name: &str) -> Result<&EventType> {
        self.schema.event_type(name)
    }

    /// The kernel symbol that holds `address`. perf.data seldom has any of its own: see
    /// [`use_kallsyms`](Self::use_kallsyms).
    pub fn symbol(&self, address: u64) -> Option<Symbol<'_>> {
        self.schema.symbol(address)
    }

    /// The text of a [latency](crate::Buffer::latency) buffer, in pieces. `buffer` is an index into
    /// [`Info::buffers`]; any other buffer has no pieces.
    pub fn latency_text(&self, buffer: usize) -> impl Iterator<Item = Result<Vec<u8>>> + '_ {
        let mut blocks = match &self.body {
            Body::Dat(storage, dat) => dat.latency_text(buffer).map(|extent| {
                Blocks::new(&self.reader(storage), extent, 1, "the latency text".into())
            }),
            _ => None,
        };
        let mut decompressor = Decompressor::default();
        std::iter::from_fn(move || {
            Some(blocks.as_mut()?.next(&mut decompressor)?.map(Bytes::into_vec))
        })
    }

    /// The first damage found so far outside the records: on opening, or in a format or table that
    /// has been needed since. [`Records`] ends with the same error, so this call is for those who
    /// do not read the records, or who go on using events after the last.
    pub fn check(&self) -> Result<()> {
        self.fault.0.clone().map_or_else(|| self.schema.check(), Err)
    }

    pub(crate) fn reader<'t>(&self, storage: &'t Storage) -> Reader<'t> {
        Reader::new(storage.input(), self.schema.machine.order)
    }

    /// Starts to read the CPUs that `predicate` wants. If that cannot be done, the pass is empty and
    /// the error says why.
    pub(crate) fn start_pass(&self, predicate: &Predicate) -> (Pass<'_>, Option<Error>) {
        let wanted = |buffer, cpu| predicate.has_source(buffer, Some(cpu));
        let mut pass = match &self.body {
            Body::Dat(storage, dat) => {
                Pass::Pages(dat.merge(&self.schema, &self.reader(storage), wanted, &[]))
            }
            Body::Perf(storage, perf) => {
                let new =
                    |with_tasks| perf::Stream::new(self, self.reader(storage), perf, with_tasks);
                let mut stream = new(predicate.with_tasks);
                if predicate.gives_gaps_early {
                    stream.give_gaps_early(new(false));
                }
                Pass::Perf(Box::new(stream))
            }
            Body::Source(source) => {
                let Some(source) = source.lock().unwrap_or_else(PoisonError::into_inner).take()
                else {
                    let empty =
                        Merge::new(&self.schema, Vec::new(), Pages::File(FilePages::default()));
                    let refusal = Error::Unsupported("a second pass over a source of pages".into());
                    return (Pass::Pages(empty), Some(refusal));
                };
                Pass::Pages(self.merge_source(source, wanted))
            }
        };
        if let (Pass::Pages(merge), true) = (&mut pass, predicate.gives_gaps_early) {
            merge.give_gaps_early();
        }
        (pass, None)
    }

    fn merge_source(
        &self,
        source: Box<dyn PageSource>,
        wanted: impl Fn(usize, u32) -> bool,
    ) -> Merge<'_> {
        let (layout, clock) = (Layout::new(self.schema.machine), CpuClock::uncorrected());
        let (mut streams, mut cpus) = (Vec::new(), Vec::new());
        for (index, buffer) in self.info.buffers.iter().enumerate() {
            for &cpu in buffer.cpus.iter().filter(|cpu| wanted(index, **cpu)) {
                let page_size = buffer.page_size as usize;
                streams.push(Stream::new((index, &buffer.name), cpu, layout, page_size, clock));
                cpus.push((index, cpu));
            }
        }
        Merge::new(&self.schema, streams, Pages::User(UserPages::new(source, cpus.into_iter())))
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
