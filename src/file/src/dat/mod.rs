//! trace-cmd's trace.dat: metadata, options, and each CPU's ring-buffer pages as the kernel gave them.

mod blktrace;
mod blocks;
mod cpu_data;
mod extents;
mod index;
mod options;
mod pages;
mod salvage;
mod v6;
mod v7;

use std::collections::BTreeMap;
use std::ops::Range;

use tep_core::Machine;
use tep_core::page::Layout;

pub(crate) use self::blocks::Blocks;
pub use self::cpu_data::CpuData;
pub(crate) use self::index::TimeIndex;
pub(crate) use self::pages::FilePages;
use crate::compression::Compression;
use crate::error::FirstFault;
use crate::metadata::{Metadata, Part, Preamble};
use crate::pages::CountedLosses;
use crate::pages::time::TimeRules;
use crate::reader::Reader;
use crate::tables::LastBoot;
use crate::{Buffer, Container, Error, Info, Result, limits};

const CPU_TABLE: &str = "the table of CPUs";

/// Where a CPU's pages, or a latency tracer's text, lie in the file.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub offset: u64,
    pub len: u64,
    pub compression: Option<Compression>,
}

/// A buffer with the places of its data.
#[derive(Default)]
struct BufferData {
    name: String,
    clock: Option<String>,
    page_size: u32,
    cpus: Vec<(u32, Extent)>,
    /// The CPUs that the file lists without data.
    empty: Vec<(u32, Extent)>,
    text: Option<Extent>,
    /// By CPU.
    losses: BTreeMap<u32, CountedLosses>,
}

/// What is needed to read a trace.dat's records.
pub(crate) struct Dat {
    layout: Layout,
    /// In the order of [`Info::buffers`].
    buffers: Vec<BufferData>,
    pub time: TimeRules,
    /// The list of open descriptors that `tep record` adds.
    pub descriptors: Option<Part>,
}

/// What has been learnt of a file that is being opened.
struct Opening {
    info: Info,
    metadata: Metadata,
    page_size: u32,
    buffers: Vec<BufferData>,
    time: TimeRules,
    /// The stretches of the file that hold CPUs' data, with their page size.
    data_areas: Vec<(Range<u64>, u32)>,
    /// The name of each buffer that was kept from an earlier boot, with that boot's addresses.
    last_boots: BTreeMap<String, (u64, Vec<u8>)>,
    /// How many bytes of options, and how many per-CPU buffers, there have been.
    option_bytes: u64,
    streams: u64,
    descriptors: Option<Part>,
    fault: FirstFault,
}

impl Dat {
    pub fn open(mut file: Reader) -> Result<(Self, Info, Metadata, FirstFault)> {
        let Preamble { version, machine, page_size } = Preamble::read(&mut file)?;
        let container = match version.as_str() {
            "6" => Container::TraceDat6,
            "7" => Container::TraceDat7,
            _ => return Err(Error::Unsupported(format!("trace.dat version {version:?}"))),
        };
        let mut opening = Opening {
            info: Info::new(container, file.input_len(), machine),
            metadata: Metadata::default(),
            page_size,
            buffers: vec![BufferData { page_size, ..BufferData::default() }],
            time: TimeRules::default(),
            data_areas: Vec::new(),
            last_boots: BTreeMap::new(),
            option_bytes: 0,
            streams: 0,
            descriptors: None,
            fault: FirstFault::default(),
        };
        match container {
            Container::TraceDat6 => v6::read(&mut opening, file.clone())?,
            _ => v7::read(&mut opening, file.clone())?,
        }
        opening.check_extents(&file);
        opening.check_page_sizes(&file);
        Ok(opening.finish())
    }

    pub fn latency_text(&self, buffer: usize) -> Option<Extent> {
        self.buffers.get(buffer)?.text
    }
}

impl Opening {
    /// Adds a buffer. The one without a name is the top buffer.
    fn add_buffer(&mut self, mut buffer: BufferData, place: u64) -> Result<()> {
        (buffer.cpus, buffer.empty) = buffer.cpus.iter().partition(|(_, extent)| extent.len > 0);
        buffer.cpus.sort_by_key(|(cpu, _)| *cpu);
        self.streams += buffer.cpus.len() as u64;
        limits::STREAMS.check(self.streams, place)?;
        limits::BUFFERS.check(self.buffers.len() as u64 + 1, place)?;
        let top = &mut self.buffers[0];
        if buffer.name.is_empty() && top.cpus.is_empty() && top.text.is_none() {
            *top = buffer;
        } else {
            // Empty entries count against no limit, so only the top buffer's are kept.
            self.buffers.push(BufferData { empty: Vec::new(), ..buffer });
        }
        Ok(())
    }

    fn layout(&self) -> Layout {
        let long_size = self.metadata.commit_size.unwrap_or(self.info.long_size);
        let machine = Machine { long_size, ..self.info.machine() };
        Layout { machine, old_format: self.metadata.old_format }
    }

    /// `trace-cmd record -B NAME -C CLOCK` labels every buffer with the clock of the top one, used
    /// or not, and names the real clock only in the option. So that counts, but for a buffer
    /// whose label is its own. The file's clock is that of the first buffer with records.
    fn choose_clocks(&mut self) {
        let label = self.buffers[0].clock.clone();
        self.info.clock = self.info.clock.take().or(label.clone());
        for buffer in self.buffers.iter_mut().filter(|buffer| buffer.clock == label) {
            buffer.clock.clone_from(&self.info.clock);
        }
        let first_used = self.buffers.iter().find(|buffer| !buffer.cpus.is_empty());
        if let Some(clock) = first_used.and_then(|buffer| buffer.clock.clone()) {
            self.info.clock = Some(clock);
        }
    }

    /// Notes what the statistics count as lost. A CPU that lost everything gets an empty stream.
    fn note_losses(&mut self) {
        for cpu in self.info.cpu_statistics() {
            let overwritten = cpu.overrun.unwrap_or(0);
            let dropped = cpu.dropped_events.unwrap_or(0);
            let buffer = &mut self.buffers[cpu.buffer];
            if (overwritten, dropped) != (0, 0) && buffer.text.is_none() {
                let losses = CountedLosses { overwritten, dropped, read_at: cpu.now };
                buffer.losses.insert(cpu.cpu, losses);
            }
        }
        for BufferData { cpus, losses, .. } in &mut self.buffers {
            let has_data = |cpu: &u32| cpus.binary_search_by_key(cpu, |(cpu, _)| *cpu).is_ok();
            let room = limits::STREAMS.most.saturating_sub(self.streams) as usize;
            let empty: Vec<_> = losses.keys().filter(|cpu| !has_data(cpu)).take(room).collect();
            self.streams += empty.len() as u64;
            let nothing = Extent { offset: 0, len: 0, compression: None };
            cpus.extend(empty.into_iter().map(|cpu| (*cpu, nothing)));
            cpus.sort_by_key(|(cpu, _)| *cpu);
        }
    }

    /// Gives each buffer that was kept from an earlier boot the addresses of that boot.
    fn assign_boots(&mut self) {
        let tables = &mut self.metadata.tables;
        let used = self.buffers.iter().enumerate().filter(|(_, buffer)| !buffer.cpus.is_empty());
        tables.has_one_buffer = used.clone().count() == 1;
        // A buffer that was copied to a file of its own may have lost its name.
        let is_known = |name: &String| self.buffers.iter().any(|buffer| buffer.name == *name);
        let is_alone = tables.has_one_buffer && self.last_boots.len() == 1;
        let former_name = self.last_boots.keys().find(|name| is_alone && !is_known(name)).cloned();
        for (index, buffer) in used {
            let name = former_name.as_ref().unwrap_or(&buffer.name);
            let Some((offset, addresses)) = self.last_boots.remove(name) else { continue };
            let count = tables.last_boots.len() as u64 + 1;
            if self.fault.check(limits::BOOTS.check(count, offset)).is_some() {
                tables.last_boots.push(LastBoot { buffer: index, offset, addresses });
            }
        }
    }

    fn finish(mut self) -> (Dat, Info, Metadata, FirstFault) {
        self.choose_clocks();
        self.assign_boots();
        self.info.buffers = self.buffers.iter().map(|buffer| buffer.summary(&self.info)).collect();
        self.note_losses();
        let layout = self.layout();
        let Self { mut info, mut metadata, buffers, time, descriptors, fault, .. } = self;
        blktrace::add_format(&mut metadata.formats);
        info.long_size = layout.machine.long_size;
        info.converted_from_tsc = time.tsc.is_some();
        info.nanoseconds = time.tsc.is_some() || info.clock.as_deref().is_none_or(is_nanoseconds);
        if info.cpu_count == 0 {
            let highest = info.buffers.iter().flat_map(|buffer| &buffer.cpus).max();
            info.cpu_count = highest.map_or(0, |cpu| cpu + 1);
        }
        (Dat { layout, buffers, time, descriptors }, info, metadata, fault)
    }
}

impl BufferData {
    fn summary(&self, info: &Info) -> Buffer {
        Buffer {
            name: self.name.clone(),
            clock: self.clock.clone().or_else(|| info.clock.clone()),
            page_size: self.page_size,
            cpus: self.cpus.iter().map(|(cpu, _)| *cpu).collect(),
            latency: self.text.is_some(),
        }
    }
}

pub(crate) fn is_nanoseconds(clock: &str) -> bool {
    matches!(clock, "local" | "global" | "perf" | "mono" | "mono_raw" | "boot" | "tai")
}

/// The clock in use: the one in brackets in the `trace_clock` file, or a name that stands alone.
fn chosen_clock(text: &str) -> Option<String> {
    let name = match text.split_once('[') {
        Some((_, rest)) => rest.split_once(']')?.0,
        None => text.trim(),
    };
    (!name.is_empty() && !name.contains(' ')).then(|| name.to_owned())
}
