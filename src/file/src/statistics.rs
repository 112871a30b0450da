//! The kernel's counters for each CPU's ring buffer, which trace.dat stores as the text of
//! `per_cpu/cpuN/stats`.

use crate::limits;

/// The counters of one CPU's ring buffer at the end of the recording; from
/// [`Info::cpu_statistics`](crate::Info::cpu_statistics). What the kernel did not give is `None`.
///
/// Times are on the buffer's own clock, without the [corrections](crate::Event::time) that records
/// get. They are nanoseconds, rounded to the microsecond, if that clock counts time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CpuStatistics {
    /// The buffer, as an index into [`Info::buffers`](crate::Info::buffers).
    pub buffer: usize,
    /// The CPU.
    pub cpu: u32,
    /// Events that were still in the buffer.
    pub entries: Option<u64>,
    /// The size of those events.
    pub bytes: Option<u64>,
    /// Events that had been read out of it.
    pub read_events: Option<u64>,
    /// Events that were overwritten by newer ones.
    pub overrun: Option<u64>,
    /// Events that were lost because nested writers filled the whole buffer.
    pub commit_overrun: Option<u64>,
    /// Events that were refused because the buffer was full: see [`LostKind`](crate::LostKind).
    pub dropped_events: Option<u64>,
    /// The time of the oldest event that was still in the buffer.
    pub oldest_event_time: Option<u64>,
    /// The time at which the counters were read.
    pub now: Option<u64>,
}

impl CpuStatistics {
    /// Reads the `stats` files of tracefs, each after a line such as `CPU: 0`.
    pub fn parse(text: &str) -> Vec<Self> {
        parse(text).into_iter().flat_map(|(_, cpus)| cpus).collect()
    }
}

/// The name of each buffer in `text`, the top one first, with its CPUs. Their `buffer` is left 0.
pub(crate) fn parse(text: &str) -> Vec<(&str, Vec<CpuStatistics>)> {
    let (mut buffers, mut name, mut cpus) = (Vec::new(), "", Vec::<CpuStatistics>::new());
    for (key, value) in text.lines().filter_map(|line| line.split_once(": ")) {
        let number = value.trim().parse::<u64>().ok();
        match (key, number, cpus.last_mut()) {
            ("Buffer", ..) => {
                buffers.push((std::mem::replace(&mut name, value), std::mem::take(&mut cpus)));
            }
            ("CPU", Some(cpu), _) if cpu < limits::CPUS.most => {
                cpus.push(CpuStatistics { cpu: cpu as u32, ..CpuStatistics::default() });
            }
            ("entries", _, Some(cpu)) => cpu.entries = number,
            ("bytes", _, Some(cpu)) => cpu.bytes = number,
            ("read events", _, Some(cpu)) => cpu.read_events = number,
            ("overrun", _, Some(cpu)) => cpu.overrun = number,
            ("commit overrun", _, Some(cpu)) => cpu.commit_overrun = number,
            ("dropped events", _, Some(cpu)) => cpu.dropped_events = number,
            ("oldest event ts", _, Some(cpu)) => cpu.oldest_event_time = number.or(seconds(value)),
            ("now ts", _, Some(cpu)) => cpu.now = number.or(seconds(value)),
            _ => {}
        }
    }
    buffers.push((name, cpus));
    buffers
}

/// `12.345678` in nanoseconds.
fn seconds(text: &str) -> Option<u64> {
    let (whole, fraction) = text.trim().split_once('.').filter(|(_, part)| part.len() <= 9)?;
    format!("{whole}{fraction:0<9}").parse().ok()
}
