//! perf.data: a description of each event, features such as the tracepoint formats, and the
//! kernel's records. A file has a table of contents; a pipe has everything as records.

mod attr;
mod deferred;
mod features;
mod frames;
mod location;
mod order;
mod runs;
mod sample;
mod simpleperf;
mod stream;
mod tasks;

use tep_core::{ByteOrder, Machine};

pub(crate) use self::attr::Attr;
use self::attr::Attrs;
use self::frames::{Frame, Frames};
pub use self::location::Location;
pub use self::sample::Sample;
pub(crate) use self::stream::Stream;
pub use self::tasks::{Mapping, TaskChange, TaskChangeKind};
use crate::error::FirstFault;
use crate::metadata::Metadata;
use crate::pages::time::TimeRules;
use crate::reader::{Reader, text};
use crate::{Container, Error, Info, Result, limits};

const PIPE_HEADER_SIZE: u64 = 16;
const DATA: &str = "the samples";

/// The types of record.
mod record {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const DEFERRED_CHAIN: u32 = 22;
    pub const ATTR: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const AUXTRACE: u32 = 71;
    pub const EVENT_UPDATE: u32 = 78;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED_ALIGNED: u32 = 83;
}

/// The byte order of a file that starts with `magic`, if it is perf's.
pub(crate) fn byte_order(magic: &[u8]) -> Option<ByteOrder> {
    match magic.get(..8)? {
        b"PERFILE2" => Some(ByteOrder::Little),
        b"2ELIFREP" => Some(ByteOrder::Big),
        _ => None,
    }
}

/// What is needed to read a perf.data's records.
pub(crate) struct Perf {
    /// Only the user gives any.
    pub time: TimeRules,
    attrs: Attrs,
    data_offset: u64,
    /// `None` if the records run to the end of the file.
    data_len: Option<u64>,
    /// The offset and length of the table of build ids.
    build_ids: Option<(u64, u64)>,
}

/// What has been learnt of a file that is being opened.
struct Opening {
    info: Info,
    metadata: Metadata,
    attrs: Attrs,
    build_ids: Option<(u64, u64)>,
    fault: FirstFault,
}

impl Perf {
    pub fn open(mut file: Reader) -> Result<(Self, Info, Metadata, FirstFault)> {
        file.skip(8)?;
        let is_pipe = file.u64()? == PIPE_HEADER_SIZE;
        let container = if is_pipe { Container::PerfPipe } else { Container::Perf };
        let machine = Machine { order: file.order, long_size: 8 };
        let (metadata, attrs, fault) = Default::default();
        let info = Info::new(container, file.input_len(), machine);
        let mut opening = Opening { info, metadata, attrs, build_ids: None, fault };
        let (data_offset, data_len) =
            if is_pipe { opening.read_pipe_header(file)? } else { opening.read_header(file)? };
        let Opening { mut info, metadata, attrs, build_ids, fault } = opening;
        info.clock = Some(attrs.all().first().map_or("perf", Attr::clock).to_owned());
        info.buffers[0].clock.clone_from(&info.clock);
        Ok((
            Self { time: TimeRules::default(), attrs, data_offset, data_len, build_ids },
            info,
            metadata,
            fault,
        ))
    }

    pub fn attrs(&self) -> &[Attr] {
        self.attrs.all()
    }

    fn frames<'s>(&self, file: &Reader<'s>) -> Frames<'s> {
        Frames::new(file, self.data_offset, self.data_len)
    }
}

impl Opening {
    /// Reads all but the records, and returns their place.
    fn read_header(&mut self, mut file: Reader) -> Result<(u64, Option<u64>)> {
        let entry_size = file.u64()?;
        let (attrs_offset, attrs_len) = (file.u64()?, file.u64()?);
        let (data_offset, data_len) = (file.u64()?, file.u64()?);
        file.skip(16)?;
        let features = features::listed(&mut file)?;

        // Each entry is an attribute, of whatever size its kernel had, and the place of its ids.
        let attr_size = entry_size.saturating_sub(16);
        if attr_size < attr::SMALLEST || attrs_len % entry_size != 0 {
            let cause = format!("{attrs_len} bytes cannot hold attributes of {attr_size} bytes");
            return Err(Error::damaged(&*file.part, 16, cause));
        }
        let mut table = file.range(attrs_offset, attrs_len, attr::PART);
        for _ in 0..limits::ATTRIBUTES.check(attrs_len / entry_size, 32)? {
            let attr = Attr::read(table.range(table.position(), attr_size, attr::PART))?;
            table.skip(attr_size)?;
            let ids = file.range(table.u64()?, table.u64()?, attr::PART);
            self.attrs.add(attr, ids)?;
        }

        if data_len == 0 {
            let cause = "the recording was not finished: its length and formats are missing";
            self.fault.note(Error::damaged(&*file.part, 48, cause));
            let read = self.read_leading_records(Frames::new(&file, data_offset, None), &file);
            self.fault.check(read);
            return Ok((data_offset, None));
        }
        self.fault.check(file.at(data_offset, DATA).require(data_len));
        let table = file.at(data_offset.saturating_add(data_len), features::PART);
        self.read_features(table, &features)?;
        if !features.contains(&features::TRACING_DATA) {
            let frames = Frames::new(&file, data_offset, Some(data_len));
            let read = self.read_leading_records(frames, &file);
            self.fault.check(read);
        }
        Ok((data_offset, Some(data_len)))
    }

    /// Reads the records that describe the stream, which stand before its first sample.
    fn read_pipe_header(&mut self, file: Reader) -> Result<(u64, Option<u64>)> {
        let mut frames = Frames::new(&file, PIPE_HEADER_SIZE, None);
        loop {
            match frames.next_outer() {
                Ok(None) => break,
                Ok(Some(frame)) if frame.kind == record::SAMPLE => break,
                Ok(Some(frame)) if frame.is_compressed() => {
                    self.info.compression = Some("zstd");
                    break;
                }
                Ok(Some(frame)) => {
                    let read = self.read_header_record(&frame, &file);
                    self.fault.check(read);
                }
                Err(error) => return Err(error),
            }
        }
        Ok((PIPE_HEADER_SIZE, None))
    }

    fn read_header_record(&mut self, frame: &Frame, file: &Reader) -> Result<()> {
        const UPDATE_NAME: u64 = 2;
        let mut body = Reader::piece(frame.body(), frame.place, file.order, features::PART);
        match frame.kind {
            record::ATTR => {
                let size = file.order.u32(frame.body(), 4).map_or(0, u64::from);
                let attr = Attr::read(body.clone())?;
                body.skip(size.max(attr::SMALLEST))?;
                self.attrs.add(attr, body)
            }
            record::FEATURE => {
                let feature = body.u64()?;
                self.read_feature(feature, body)
            }
            record::TRACING_DATA => {
                let start = frame.place + frame.bytes.len() as u64;
                self.read_tracing_data(file.range(start, body.u32()?.into(), features::PART))
            }
            record::EVENT_UPDATE if body.u64()? == UPDATE_NAME => {
                let id = body.u64()?;
                self.attrs.rename(id, text(&frame.body()[16..]));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
