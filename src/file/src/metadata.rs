//! The copies of tracefs files that both trace.dat and perf.data carry, in the same layout.

use std::sync::Arc;

use tep_core::format::{EventFormat, FormatError, HeaderPage};
use tep_core::text::until_nul;
use tep_core::{ByteOrder, Machine};

use crate::compression::{Compression, Decompressor};
use crate::input::Bytes;
use crate::reader::Reader;
use crate::tables::StoredTables;
use crate::{Error, Result, limits};

pub(crate) const MAGIC: &[u8] = b"\x17\x08\x44tracing";
/// Room for a header and a record.
pub(crate) const SMALLEST_PAGE: usize = 32;

/// What follows the magic bytes.
pub(crate) struct Preamble {
    pub version: String,
    /// The byte order, and the recorder's long size, which need not be the kernel's.
    pub machine: Machine,
    pub page_size: u32,
}

impl Preamble {
    /// Reads it, and sets the byte order of `reader`.
    pub fn read(reader: &mut Reader) -> Result<Self> {
        reader.expect(MAGIC)?;
        let version = reader.name()?;
        let (order, long_size) = match *reader.take(2)? {
            [0, size @ (4 | 8)] => (ByteOrder::Little, size),
            [1, size @ (4 | 8)] => (ByteOrder::Big, size),
            _ => return Err(reader.damaged("the byte order or the long size is impossible")),
        };
        reader.order = order;
        Ok(Self { version, machine: Machine { order, long_size }, page_size: page_size(reader)? })
    }
}

pub(crate) fn page_size(reader: &mut Reader) -> Result<u32> {
    match reader.limited(4, limits::PAGE)? {
        size if size < SMALLEST_PAGE || !size.is_power_of_two() => {
            Err(reader.damaged(format!("a page of {size} bytes is impossible")))
        }
        size => Ok(size as u32),
    }
}

/// A stretch of the file that is read only when something needs it.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub name: &'static str,
    pub offset: u64,
    pub len: u64,
    pub compression: Option<Compression>,
    /// The size of the length that stands before the content, or 0.
    pub prefix: usize,
}

impl Part {
    /// Passes over content that has a length of `prefix` bytes before it.
    fn skip(reader: &mut Reader, name: &'static str, prefix: usize) -> Result<Self> {
        reader.part = name.into();
        let len = reader.limited(prefix, limits::SECTION)? as u64;
        let offset = reader.position();
        reader.skip(len)?;
        Ok(Self { name, offset, len, compression: None, prefix: 0 })
    }

    pub fn load<'s>(self, file: &Reader<'s>) -> Result<Bytes<'s>> {
        let mut reader = file.range(self.offset, self.len, self.name);
        let bytes = match self.compression {
            None => reader.take(limits::SECTION.check(self.len, self.offset)?)?,
            Some(kind) => {
                let packed = reader.limited(4, limits::SECTION)?;
                let size = reader.limited(4, limits::SECTION)?;
                let block = Decompressor::default().block(kind, &reader.take(packed)?, size);
                block.map_err(|cause| undecodable(self.name, self.offset, &cause))?.into()
            }
        };
        if self.prefix == 0 {
            return Ok(bytes);
        }
        let mut content = Reader::piece(&bytes, self.offset, file.order, self.name);
        let len = content.counted(self.prefix, limits::SECTION)?.len();
        Ok(bytes.slice(self.prefix..self.prefix + len))
    }
}

pub(crate) fn undecodable(part: &str, offset: u64, cause: &std::io::Error) -> Error {
    Error::damaged(part, offset, format!("a block cannot be decompressed: {cause}"))
}

/// One event's `format` file.
#[derive(Clone)]
pub(crate) struct FormatText {
    pub system: Arc<str>,
    pub text: Box<[u8]>,
    /// Its place in the file, for messages.
    pub offset: u64,
}

impl FormatText {
    /// The `offset` of a format that no file has.
    pub const BUILT_IN: u64 = u64::MAX;

    /// Reads only the first two lines if it can, since most of the formats are never needed.
    pub fn name_and_id(&self) -> Option<(String, u16)> {
        let mut lines = self.text.splitn(3, |&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let mut value = |key: &[u8]| std::str::from_utf8(lines.next()?.strip_prefix(key)?).ok();
        let quick = value(b"name: ").zip(value(b"ID: ").and_then(|id| id.parse().ok()));
        quick.map(|(name, id)| (name.trim().to_owned(), id)).or_else(|| {
            let format = self.parse().ok()?;
            Some((format.name, format.id.try_into().ok()?))
        })
    }

    pub fn parse(&self) -> Result<EventFormat, FormatError> {
        EventFormat::parse(&self.system, &self.text).or_else(|error| {
            // Some kernels end the file of an event without fields after the common ones. A stored
            // text has its length before it, so that is no cut.
            let text = until_nul(&self.text);
            if !text.ends_with(b"\n\n") && !text.ends_with(b"\n\r\n") {
                return Err(error);
            }
            EventFormat::parse(&self.system, &[text, b"\nprint fmt: \"\"\n"].concat())
                .or(Err(error))
        })
    }

    /// Whether its records name a task. Those of a hypervisor have no common field but their type.
    pub fn has_task(&self) -> bool {
        // The pid is among the first few fields, so the search is nearly always short.
        memchr::memchr_iter(b';', &self.text).any(|end| self.text[..end].ends_with(b"common_pid"))
    }
}

pub(crate) const HEADERS: &str = "the page header's description";
pub(crate) const FTRACE_FORMATS: &str = "the ftrace formats";
pub(crate) const EVENT_FORMATS: &str = "the event formats";
pub(crate) const KALLSYMS: &str = "the kernel symbols";
pub(crate) const PRINTK: &str = "the printk formats";
pub(crate) const CMDLINES: &str = "the task names";

#[derive(Default)]
pub(crate) struct Metadata {
    /// The width of a page's commit field, which is the kernel's long size.
    pub commit_size: Option<u8>,
    /// Whether the kernel is too old to describe its page header.
    pub old_format: bool,
    pub formats: Vec<FormatText>,
    pub tables: StoredTables,
}

impl Metadata {
    /// Reads the parts one after the other, as trace.dat version 6 and perf.data store them.
    pub fn read_in_sequence(&mut self, reader: &mut Reader, has_cmdlines: bool) -> Result<()> {
        self.read_headers(reader)?;
        self.read_ftrace_formats(reader)?;
        self.read_event_formats(reader)?;
        self.tables.kallsyms = Some(Part::skip(reader, KALLSYMS, 4)?);
        self.tables.printk = Some(Part::skip(reader, PRINTK, 4)?);
        if has_cmdlines {
            self.tables.cmdlines = Some(Part::skip(reader, CMDLINES, 8)?);
        }
        Ok(())
    }

    pub fn read_headers(&mut self, reader: &mut Reader) -> Result<()> {
        reader.part = HEADERS.into();
        reader.expect(b"header_page\0")?;
        let text = reader.counted(8, limits::FORMAT)?;
        self.old_format = text.is_empty();
        self.commit_size = match HeaderPage::parse(&text).map(|header| header.commit.size) {
            _ if self.old_format => None,
            Ok(size @ (4 | 8)) => Some(size as u8),
            Ok(size) => return Err(reader.damaged(format!("the commit field has {size} bytes"))),
            Err(cause) => return Err(reader.damaged(cause)),
        };
        reader.expect(b"header_event\0")?;
        reader.counted(8, limits::FORMAT).map(drop)
    }

    pub fn read_ftrace_formats(&mut self, reader: &mut Reader) -> Result<()> {
        reader.part = FTRACE_FORMATS.into();
        self.read_system(reader, "ftrace".into())
    }

    pub fn read_event_formats(&mut self, reader: &mut Reader) -> Result<()> {
        reader.part = EVENT_FORMATS.into();
        for _ in 0..reader.limited(4, limits::FORMATS)? {
            let system = reader.name()?;
            self.read_system(reader, system.into())?;
        }
        Ok(())
    }

    fn read_system(&mut self, reader: &mut Reader, system: Arc<str>) -> Result<()> {
        let count = reader.limited(4, limits::FORMATS)?;
        limits::FORMATS.check((self.formats.len() + count) as u64, reader.place())?;
        for _ in 0..count {
            let offset = reader.place();
            let text = Box::from(&*reader.counted(8, limits::FORMAT)?);
            self.formats.push(FormatText { system: Arc::clone(&system), text, offset });
        }
        Ok(())
    }
}
