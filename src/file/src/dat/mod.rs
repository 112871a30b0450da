//! trace-cmd's trace.dat: metadata, options, and each CPU's ring-buffer pages as the kernel gave them.

mod blocks;
mod options;
mod pages;
mod salvage;
mod v6;
mod v7;

use tep_core::Machine;
use tep_core::page::Layout;

pub(crate) use self::blocks::Blocks;
pub(crate) use self::pages::FilePages;
use crate::compression::Compression;
use crate::error::FirstFault;
use crate::metadata::{Metadata, Preamble};
use crate::pages::describe;
use crate::pages::time::TimeRules;
use crate::reader::Reader;
use crate::{Buffer, Container, Error, Info, Result, limits};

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
    text: Option<Extent>,
}

/// What is needed to read a trace.dat's records.
pub(crate) struct Dat {
    layout: Layout,
    /// In the order of [`Info::buffers`].
    buffers: Vec<BufferData>,
    time: TimeRules,
}

/// What has been learnt of a file that is being opened.
struct Opening {
    info: Info,
    metadata: Metadata,
    page_size: u32,
    buffers: Vec<BufferData>,
    time: TimeRules,
    /// How many bytes of options, and how many per-CPU buffers, there have been.
    option_bytes: u64,
    streams: u64,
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
            option_bytes: 0,
            streams: 0,
            fault: FirstFault::default(),
        };
        match container {
            Container::TraceDat6 => v6::read(&mut opening, file)?,
            _ => v7::read(&mut opening, file)?,
        }
        Ok(opening.finish())
    }

    pub fn latency_text(&self, buffer: usize) -> Option<Extent> {
        self.buffers.get(buffer)?.text
    }
}

impl Opening {
    /// Adds a buffer. The one without a name is the top buffer.
    fn add_buffer(&mut self, mut buffer: BufferData, place: u64) -> Result<()> {
        buffer.cpus.retain(|(_, extent)| extent.len > 0);
        buffer.cpus.sort_by_key(|(cpu, _)| *cpu);
        self.streams += buffer.cpus.len() as u64;
        limits::STREAMS.check(self.streams, place)?;
        limits::BUFFERS.check(self.buffers.len() as u64 + 1, place)?;
        let top = &mut self.buffers[0];
        if buffer.name.is_empty() && top.cpus.is_empty() && top.text.is_none() {
            *top = buffer;
        } else {
            self.buffers.push(buffer);
        }
        Ok(())
    }

    fn layout(&self) -> Layout {
        let long_size = self.metadata.commit_size.unwrap_or(self.info.long_size);
        let machine = Machine { long_size, ..self.info.machine() };
        Layout { machine, old_format: self.metadata.old_format }
    }

    /// Notes data that is cut, or that two CPUs claim. CPUs are dropped once the claims add up to four
    /// times the file, so that a small file cannot make a pass run for long.
    fn check_extents(&mut self) {
        let size = self.info.size;
        let mut spans = Vec::new();
        let mut total = 0;
        for buffer in &mut self.buffers {
            for (cpu, extent) in &buffer.cpus {
                let end = extent.offset.saturating_add(extent.len);
                spans.push((extent.offset, end, describe(&buffer.name, *cpu)));
            }
            buffer.cpus.retain(|(_, extent)| {
                total += extent.len.min(size.saturating_sub(extent.offset));
                total / 4 <= size
            });
        }
        spans.sort();
        let mut previous_end = 0;
        for (start, end, part) in spans {
            if end > size {
                self.fault.note(Error::cut(part, size));
            } else if start < previous_end {
                self.fault.note(Error::damaged(part, start, "it overlaps another CPU's"));
            }
            previous_end = end;
        }
    }

    fn finish(mut self) -> (Dat, Info, Metadata, FirstFault) {
        self.check_extents();
        let layout = self.layout();
        let Self { mut info, metadata, buffers, time, fault, .. } = self;
        info.long_size = layout.machine.long_size;
        info.clock = buffers[0].clock.clone().or(info.clock);
        info.converted_from_tsc = time.tsc.is_some();
        info.nanoseconds = time.tsc.is_some() || info.clock.as_deref().is_none_or(is_nanoseconds);
        info.buffers = buffers.iter().map(|buffer| buffer.summary(&info)).collect();
        if info.cpu_count == 0 {
            let highest = info.buffers.iter().flat_map(|buffer| &buffer.cpus).max();
            info.cpu_count = highest.map_or(0, |cpu| cpu + 1);
        }
        (Dat { layout, buffers, time }, info, metadata, fault)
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

fn is_nanoseconds(clock: &str) -> bool {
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
