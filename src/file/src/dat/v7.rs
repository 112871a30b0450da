//! Version 7: sections, each perhaps compressed, that a chain of option lists points to.
//!
//! trace-cmd writes the sections back to back, so they can also be found by walking from the first.
//! The walk shows a cut in parts that nothing points to, and finds what a broken chain hides.

use std::collections::{BTreeMap, BTreeSet};

use super::options::{self, BUFFER, DONE};
use super::{BufferData, CPU_TABLE, Extent, Opening, chosen_clock, salvage};
use crate::compression::Compression;
use crate::metadata::{self, Metadata, Part};
use crate::reader::Reader;
use crate::{Error, Result, limits};

// A section has the id of the option that points to it.
const OPTIONS: u16 = 0;
const STRINGS: u16 = 15;
const HEADERS: u16 = 16;
const FTRACE_FORMATS: u16 = 17;
const EVENT_FORMATS: u16 = 18;
const KALLSYMS: u16 = 19;
const PRINTK: u16 = 20;
const CMDLINES: u16 = 21;
const BUFFER_TEXT: u16 = 22;
const BTF: u16 = 23;
const MODULES: u16 = 25;
/// `tep record` writes it, and no option points to it.
const DESCRIPTORS: u16 = 0x7401;

const SECTION_HEADER_SIZE: u64 = 16;
const CPU_ENTRY_SIZE: u64 = 20;

fn section_name(id: u16) -> Option<&'static str> {
    Some(match id {
        OPTIONS => options::PART,
        BUFFER => "a buffer's data",
        STRINGS => "the section names",
        HEADERS => metadata::HEADERS,
        FTRACE_FORMATS => metadata::FTRACE_FORMATS,
        EVENT_FORMATS => metadata::EVENT_FORMATS,
        KALLSYMS => metadata::KALLSYMS,
        PRINTK => metadata::PRINTK,
        CMDLINES => metadata::CMDLINES,
        BUFFER_TEXT => "the latency text",
        BTF => "the BTF",
        MODULES => "the module list",
        DESCRIPTORS => "the list of descriptors",
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Section {
    id: u16,
    /// The offset of its header.
    start: u64,
    body: Part,
}

impl Section {
    fn end(self) -> u64 {
        self.body.offset.saturating_add(self.body.len)
    }

    fn extent(self) -> Extent {
        Extent { offset: self.body.offset, len: self.body.len, compression: self.body.compression }
    }
}

struct Sections<'o, 's> {
    opening: &'o mut Opening,
    file: Reader<'s>,
    compression: Option<Compression>,
    /// The offsets of the option lists and buffers that have been read.
    visited: BTreeSet<u64>,
    /// The offset of each metadata section, by id.
    located: BTreeMap<u16, u64>,
}

pub(super) fn read(opening: &mut Opening, mut file: Reader) -> Result<()> {
    let (compression, name) = match file.name()?.as_str() {
        "none" => (None, None),
        "zstd" => (Some(Compression::Zstd), Some("zstd")),
        "zlib" => (Some(Compression::Zlib), Some("zlib")),
        other => return Err(Error::Unsupported(format!("compression with {other:?}"))),
    };
    opening.info.compression = name;
    let _compressor_version = file.name()?;
    let first_options = file.u64()?;
    let (visited, located) = Default::default();
    let mut sections = Sections { opening, file, compression, visited, located };

    let chain = sections.follow_chain(first_options);
    let (walked, cut) = sections.walk();
    if let Some(cut) = cut {
        sections.opening.fault.note(cut);
    }
    let chain_is_whole = sections.opening.fault.check(chain).is_some();
    if !chain_is_whole {
        sections.find_options(&walked);
    }
    sections.read_metadata(&walked);
    sections.find_buffers(&walked);
    let has_buffer = walked.iter().any(|section| matches!(section.id, BUFFER | BUFFER_TEXT));
    if !has_buffer && opening.streams == 0 && salvage::counts_records(&opening.info.cpu_stats) {
        opening.fault.note(Error::cut("a buffer's data", opening.info.size));
    }
    let nothing_to_read = opening.metadata.formats.is_empty() && opening.streams == 0;
    opening.fault.0.clone().filter(|_| nothing_to_read).map_or(Ok(()), Err)
}

impl Sections<'_, '_> {
    fn header(&self, start: u64, part: &'static str) -> Result<Section> {
        let mut header = self.file.range(start, SECTION_HEADER_SIZE, part);
        let (id, flags, _description) = (header.u16()?, header.u16()?, header.u32()?);
        let len = header.u64()?;
        let name = section_name(id).unwrap_or("a section of unknown kind");
        let compression = self.compression.filter(|_| flags & 1 != 0);
        let body = Part { name, offset: header.position(), len, compression, prefix: 0 };
        Ok(Section { id, start, body })
    }

    /// The section that an option of type `id` points to.
    fn section(&self, id: u16, start: u64) -> Result<Section> {
        let part = section_name(id).unwrap_or_default();
        let section = self.header(start, part)?;
        if section.id != id {
            let cause = format!("the section has id {}, not {id}", section.id);
            return Err(Error::damaged(part, start, cause));
        }
        Ok(section)
    }

    /// The sections that follow one another from the file header on, and the cut that ends them.
    fn walk(&self) -> (Vec<Section>, Option<Error>) {
        let size = self.file.input_len();
        let cpus = || self.opening.buffers.iter().flat_map(|buffer| &buffer.cpus);
        let page_starts: BTreeSet<u64> = cpus().map(|(_, extent)| extent.offset).collect();
        let mut sections: Vec<Section> = Vec::new();
        let mut start = self.file.position();
        while start < size {
            let section = match self.header(start, "a section's header") {
                Ok(section) => section,
                Err(error) => return (sections, Some(error)),
            };
            // The format allows gaps between sections. What is no section ends the walk.
            let is_padding = section.id == OPTIONS && section.body.len == 0;
            let is_known = section_name(section.id).is_some();
            let too_many = sections.len() as u64 == limits::SECTIONS.most;
            if is_padding || too_many || page_starts.contains(&start) {
                return (sections, None);
            }
            sections.push(section);
            if section.end() > size {
                return (sections, is_known.then(|| Error::cut(section.body.name, size)));
            }
            start = section.end();
        }
        // The sections' names may be missing: trace-cmd's `listen` and `restore` leave them out.
        (sections, None)
    }

    fn follow_chain(&mut self, mut next: u64) -> Result<()> {
        if next == 0 {
            return Err(self.file.damaged("the recording was not finished: it has no options"));
        }
        while next != 0 {
            if !self.visited.insert(next) {
                return Err(Error::damaged(options::PART, next, "the lists form a loop"));
            }
            limits::SECTIONS.check(self.visited.len() as u64, next)?;
            next = self.read_options(self.section(OPTIONS, next)?)?;
        }
        Ok(())
    }

    /// Reads a list of options, and returns the offset of the next list.
    fn read_options(&mut self, section: Section) -> Result<u64> {
        limits::OPTIONS.check(self.opening.option_bytes, section.start)?;
        let (unpacked, order) = (section.body.compression.map(|_| section.body), self.file.order);
        let unpacked = unpacked.map(|body| body.load(&self.file)).transpose()?;
        let mut list = match &unpacked {
            Some(bytes) => {
                self.opening.option_bytes += bytes.len() as u64;
                Reader::piece(bytes, section.start, order, options::PART)
            }
            None => self.file.range(section.body.offset, section.body.len, options::PART),
        };
        loop {
            let id = list.u16()?;
            let (place, data) = self.opening.option_data(&mut list)?;
            let mut option = Reader::piece(&data, place, order, options::PART);
            match id {
                DONE => return option.u64(),
                BUFFER | BUFFER_TEXT => {
                    let read = self.read_buffer(id, &mut option);
                    self.opening.fault.check(read);
                }
                HEADERS..=CMDLINES | BTF | MODULES => drop(self.located.insert(id, option.u64()?)),
                _ => self.opening.apply_option(id, option),
            }
        }
    }

    fn read_buffer(&mut self, id: u16, option: &mut Reader) -> Result<()> {
        let start = option.u64()?;
        self.visited.insert(start);
        let section = self.section(id, start);
        let section = self.opening.fault.check(section);
        let (name, clock) = (option.name()?, chosen_clock(&option.name()?));
        let page_size = self.opening.page_size;
        let mut buffer = BufferData { name, clock, page_size, ..BufferData::default() };
        if id == BUFFER_TEXT {
            buffer.text = section.map(Section::extent);
        } else {
            let compression = section.map_or(self.compression, |section| section.body.compression);
            buffer.page_size = metadata::page_size(option)?;
            let area = section.map(|it| (it.body.offset..it.end(), buffer.page_size));
            self.opening.data_areas.extend(area);
            let count = option.limited(4, limits::CPUS)? as u64;
            let present = option.remaining() / CPU_ENTRY_SIZE;
            if present > count {
                let cause = format!("it has {present} entries, and says {count}");
                self.opening.fault.note(Error::damaged(CPU_TABLE, option.place(), cause));
            }
            for _ in 0..limits::CPUS.check(count.max(present), option.place())? {
                let cpu = option.limited(4, limits::CPUS)? as u32;
                let (offset, len) = (option.u64()?, option.u64()?);
                buffer.cpus.push((cpu, Extent { offset, len, compression }));
            }
        }
        self.opening.add_buffer(buffer, option.place())
    }

    /// Takes up the option lists that a broken chain does not reach.
    fn find_options(&mut self, walked: &[Section]) {
        for &section in walked {
            if section.id == OPTIONS && self.visited.insert(section.start) {
                let read = self.read_options(section);
                self.opening.fault.check(read);
            }
        }
    }

    /// Takes up buffers whose option is missing. It follows their data, so a cut takes it first.
    fn find_buffers(&mut self, walked: &[Section]) {
        let buffers = walked.iter().filter(|section| matches!(section.id, BUFFER | BUFFER_TEXT));
        for section in buffers.take(limits::BUFFERS.most as usize) {
            if !self.visited.contains(&section.start) {
                let is_text = section.id == BUFFER_TEXT;
                let found = salvage::buffer(self.opening, &self.file, section.extent(), is_text);
                self.opening.fault.check(found);
            }
        }
    }

    /// Reads the sections that the options point to, and those that none does.
    fn read_metadata(&mut self, walked: &[Section]) {
        for section in walked {
            self.located.entry(section.id).or_insert(section.start);
        }
        for (id, start) in std::mem::take(&mut self.located) {
            let read = self.read_metadata_section(id, start);
            self.opening.fault.check(read);
        }
    }

    fn read_metadata_section(&mut self, id: u16, start: u64) -> Result<()> {
        let body = self.section(id, start)?.body;
        let metadata = &mut self.opening.metadata;
        let mut read_now = |read: fn(&mut Metadata, &mut Reader) -> Result<()>| {
            let bytes = body.load(&self.file)?;
            read(metadata, &mut Reader::piece(&bytes, start, self.file.order, body.name))
        };
        let (table, prefix) = match id {
            HEADERS => return read_now(Metadata::read_headers),
            FTRACE_FORMATS => return read_now(Metadata::read_ftrace_formats),
            EVENT_FORMATS => return read_now(Metadata::read_event_formats),
            KALLSYMS => (&mut metadata.tables.kallsyms, 4),
            PRINTK => (&mut metadata.tables.printk, 4),
            CMDLINES => (&mut metadata.tables.cmdlines, 8),
            BTF => (&mut metadata.tables.btf, 0),
            MODULES => (&mut metadata.tables.modules, 0),
            DESCRIPTORS => (&mut self.opening.descriptors, 0),
            _ => return Ok(()),
        };
        *table = Some(Part { prefix, ..body });
        self.file.at(body.offset, body.name).require(body.len)
    }
}
