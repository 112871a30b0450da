//! What a file says about its recording.

use tep_core::{ByteOrder, Machine};

use crate::dat::is_nanoseconds;
use crate::{CpuStatistics, Schema, statistics};

/// The kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// trace-cmd's trace.dat, version 6.
    TraceDat6,
    /// trace-cmd's trace.dat, version 7.
    TraceDat7,
    /// perf.data, written to a file.
    Perf,
    /// perf.data, written to a pipe.
    PerfPipe,
    /// No file: the pages come from a [`PageSource`](crate::PageSource).
    Source,
}

/// Facts about the file, the traced machine and its clock. What the file does not say is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The kind of file.
    pub container: Container,
    /// The file's length in bytes.
    pub size: u64,
    /// `"zstd"` or `"zlib"`, if the file is compressed.
    pub compression: Option<&'static str>,
    /// The version of the program that made the recording.
    pub recorder: Option<String>,
    /// In trace.dat, the system's name, the host's, the release and the architecture as one line.
    pub uname: Option<String>,
    /// The machine's name.
    pub hostname: Option<String>,
    /// The kernel's release, as `uname -r` gives it.
    pub release: Option<String>,
    /// The architecture, as `uname -m` gives it.
    pub arch: Option<String>,
    /// Whether the machine is big-endian.
    pub big_endian: bool,
    /// The size of the kernel's `long`: 4 or 8.
    pub long_size: u8,
    /// The number of CPUs, idle ones included; 0 if the file does not say.
    pub cpu_count: u32,
    /// The name of the clock, such as `local`, `mono` or `x86-tsc`.
    pub clock: Option<String>,
    /// The text of tracefs's `trace_clock`, if the recorder saved it. Version 6 leaves it empty.
    pub trace_clock: Option<String>,
    /// Whether times are nanoseconds. Otherwise they are ticks of [`clock`](Self::clock).
    pub nanoseconds: bool,
    /// Whether they are nanoseconds because they were converted from TSC ticks, by factors in the file.
    pub converted_from_tsc: bool,
    /// What to add to a time to get nanoseconds since 1970.
    pub epoch_offset: Option<i64>,
    /// The ring buffers, the top one first. perf.data has one.
    pub buffers: Vec<Buffer>,
    /// The number that other files of the same session know this one by.
    pub trace_id: Option<u64>,
    /// In a guest's trace, the [`trace_id`](Self::trace_id) of the host whose clock it follows.
    pub host_trace_id: Option<u64>,
    /// In a host's trace, the guests that were traced with it.
    pub guests: Vec<Guest>,
    /// The kernel's statistics for each CPU's buffer, as text; see [`Self::cpu_statistics`].
    pub cpu_stats: String,
    /// Whether a report shows times as plain numbers, whatever the clock.
    pub(crate) has_plain_times: bool,
}

impl Info {
    /// The facts for [`Trace::from_source`](crate::Trace::from_source). Set those that are known,
    /// such as the clock, on the result.
    pub fn for_source(schema: &Schema, buffers: Vec<Buffer>) -> Self {
        let highest = buffers.iter().flat_map(|buffer| &buffer.cpus).max();
        let cpu_count = highest.map_or(0, |cpu| cpu.saturating_add(1));
        Self { cpu_count, buffers, ..Self::new(Container::Source, 0, schema.machine) }
    }

    /// Whether the file is perf.data, written to a file or to a pipe.
    pub fn is_perf(&self) -> bool {
        matches!(self.container, Container::Perf | Container::PerfPipe)
    }

    /// Whether a report shows times as seconds. trace-cmd shows other clocks as plain numbers, even
    /// `boot`, which counts nanoseconds.
    pub fn is_shown_in_seconds(&self) -> bool {
        let is_in_seconds = |clock: &str| {
            matches!(clock, "local" | "global" | "uptime" | "perf" | "tai" | "tsc2nsec")
                || clock.starts_with("mono")
        };
        !self.has_plain_times
            && (self.is_perf()
                || self.converted_from_tsc
                || self.clock.as_deref().is_none_or(is_in_seconds))
    }

    /// The buffers with records whose clock counts in another unit than [`clock`](Self::clock).
    /// Nothing relates their times to those of the others.
    pub fn buffers_in_other_units(&self) -> impl Iterator<Item = &Buffer> {
        let differs = |own: &str, main: &str| {
            own != main && !(is_nanoseconds(own) && is_nanoseconds(main)) && own != "tsc2nsec"
        };
        self.buffers.iter().filter(move |buffer| {
            let clocks = buffer.clock.as_deref().zip(self.clock.as_deref());
            !buffer.cpus.is_empty() && clocks.is_some_and(|(own, main)| differs(own, main))
        })
    }

    /// [The kernel's statistics](Self::cpu_stats) as numbers. They show losses that no record does.
    ///
    /// ```
    /// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let dropped: u64 = trace.info().cpu_statistics().iter().flat_map(|it| it.dropped_events).sum();
    /// assert_eq!(dropped, 0);
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn cpu_statistics(&self) -> Vec<CpuStatistics> {
        let by_name: foldhash::HashMap<_, _> =
            self.buffers.iter().enumerate().rev().map(|(index, it)| (&*it.name, index)).collect();
        let mut all = Vec::new();
        for (name, cpus) in statistics::parse(&self.cpu_stats) {
            let Some(&buffer) = by_name.get(name) else { continue };
            all.extend(cpus.into_iter().map(|cpu| CpuStatistics { buffer, ..cpu }));
        }
        all
    }

    pub(crate) fn machine(&self) -> Machine {
        let order = if self.big_endian { ByteOrder::Big } else { ByteOrder::Little };
        Machine { order, long_size: self.long_size }
    }

    pub(crate) fn new(container: Container, size: u64, machine: Machine) -> Self {
        Self {
            container,
            size,
            compression: None,
            recorder: None,
            uname: None,
            hostname: None,
            release: None,
            arch: None,
            big_endian: machine.order == ByteOrder::Big,
            long_size: machine.long_size,
            cpu_count: 0,
            clock: None,
            trace_clock: None,
            nanoseconds: true,
            converted_from_tsc: false,
            epoch_offset: None,
            buffers: vec![Buffer::default()],
            trace_id: None,
            host_trace_id: None,
            guests: Vec::new(),
            cpu_stats: String::new(),
            has_plain_times: false,
        }
    }
}

/// A ring buffer, which tracefs calls an instance.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Buffer {
    /// Its name; empty for the top buffer.
    pub name: String,
    /// The name of its clock.
    pub clock: Option<String>,
    /// The size of its pages in bytes; 0 in perf.data.
    pub page_size: u32,
    /// The CPUs that have data in it; empty in perf.data, which does not list them.
    pub cpus: Vec<u32>,
    /// Whether it holds a latency tracer's text in place of records: see
    /// [`Trace::latency_text`](crate::Trace::latency_text).
    pub latency: bool,
}

impl Buffer {
    /// A buffer of a [`PageSource`](crate::PageSource). The top one has an empty name.
    pub fn new(name: &str, page_size: u32, cpus: impl IntoIterator<Item = u32>) -> Self {
        Self { name: name.into(), page_size, cpus: cpus.into_iter().collect(), ..Self::default() }
    }
}

/// A virtual machine that was traced together with its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Guest {
    /// Its name.
    pub name: String,
    /// The [`Info::trace_id`] of its own file.
    pub trace_id: u64,
    /// Each of its CPUs, with the pid of the host task that runs it.
    pub cpu_pids: Vec<(u32, i32)>,
}
