//! What is said of each file before its records, or in place of them.

use std::io::{self, Write};

use tep_file::{Container, Error, Filter, Trace};

use super::context::Prefixes;
use super::{Input, Options};

/// What follows a file's `cpus=` line in place of its records.
#[derive(Clone, Copy, Debug)]
pub enum Fact {
    /// `--stat`: the kernel's statistics, and the size of each CPU's data.
    Statistics,
    /// `--uname`: the traced system, and then the recorder's version.
    Uname,
    /// `--version`: the recorder's version.
    Version,
}

/// Prints the heading of each input, followed by `fact`. Returns the damage found in each.
pub fn facts(
    inputs: &[Input<'_>],
    fact: Fact,
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<Vec<Option<Error>>> {
    let mut faults = Vec::new();
    for (input, line) in inputs.iter().zip(Prefixes::of(inputs).headings(inputs, false)) {
        put_start(input, &line, options, out)?;
        let info = input.trace.info();
        let mut fault = input.trace.check().err();
        if matches!(fact, Fact::Uname) {
            put_recorded("uname", uname(input.trace).as_deref(), out)?;
        }
        if matches!(fact, Fact::Statistics) {
            fault = fault.or(put_statistics(input.trace, out)?);
        } else {
            let version =
                info.recorder.as_deref().map(|it| it.strip_prefix("trace-cmd ").unwrap_or(it));
            put_recorded("version", version, out)?;
        }
        faults.push(fault);
    }
    Ok(faults)
}

/// Prints what precedes the records.
pub(super) fn put_headings(
    inputs: &[Input<'_>],
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (input, line) in inputs.iter().zip(Prefixes::of(inputs).headings(inputs, true)) {
        put_start(input, &line, options, out)?;
        for buffer in 1..input.trace.info().buffers.len() {
            put_empty_cpus(input.trace, buffer, options, out)?;
        }
    }
    Ok(())
}

fn put_start(
    input: &Input<'_>,
    cpus_line: &str,
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    put_empty_cpus(input.trace, 0, options, out)?;
    out.write_all(&input.shown_filters)?;
    out.write_all(cpus_line.as_bytes())
}

/// The line with which `-V` starts for a file.
pub fn put_file_version(trace: &Trace, out: &mut dyn Write) -> io::Result<()> {
    match trace.info().container {
        Container::TraceDat6 => writeln!(out, "version = 6"),
        Container::TraceDat7 => writeln!(out, "version = 7"),
        _ => Ok(()),
    }
}

pub(super) fn put_empty_cpus(
    trace: &Trace,
    buffer: usize,
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (info, cpus) = (trace.info(), &trace.info().buffers[buffer].cpus);
    if !options.verbose || info.buffers[buffer].latency {
        return Ok(());
    }
    // Version 7 need not list every CPU, and trace-cmd knows of none after the last that it does.
    let last = match (info.container, buffer) {
        (Container::TraceDat6, _) => info.cpu_count.checked_sub(1),
        (_, 0) => trace.cpu_data().unwrap_or_default().last().map(|entry| entry.cpu),
        _ => cpus.last().copied(),
    };
    let known = last.into_iter().flat_map(|last| 0..=last);
    let mut empty = known.filter(|cpu| cpus.binary_search(cpu).is_err());
    empty.try_for_each(|cpu| writeln!(out, "CPU {cpu} is empty"))
}

/// `-T`: what `filter`, which was made from `text`, tests in each of its events. The order is
/// libtraceevent's: the last selector first, and within one the highest id.
pub fn filter_lines(trace: &Trace, text: &str, filter: &Filter) -> Vec<u8> {
    let selectors = text.split(':').next().unwrap_or(text).split(',');
    let selectors: Vec<_> = selectors.flat_map(|it| Filter::new(trace.schema(), it)).collect();
    let mut kinds: Vec<_> = trace.event_types().iter().collect();
    kinds.retain(|kind| filter.covers(kind) && !kind.is_built_in());
    kinds.sort_by_key(|kind| (selectors.iter().position(|it| it.covers(kind)), kind.id()));
    let mut lines = Vec::new();
    for kind in kinds.into_iter().rev() {
        let expression = filter.expression(kind).unwrap_or_default();
        lines.extend([b" '", kind.name().as_bytes(), b": ", &expression, b"'\n"].concat());
    }
    lines
}

/// perf.data has the parts, where trace.dat has the line.
fn uname(trace: &Trace) -> Option<String> {
    let info = trace.info();
    info.uname.clone().or_else(|| {
        let (host, release) = (info.hostname.as_ref()?, info.release.as_ref()?);
        Some(format!("Linux {host} {release} {}", info.arch.as_ref()?))
    })
}

fn put_recorded(name: &str, value: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    match value {
        Some(value) => writeln!(out, "{value}"),
        None => writeln!(out, " {name} was not recorded in this file"),
    }
}

fn put_statistics(trace: &Trace, out: &mut dyn Write) -> io::Result<Option<Error>> {
    let info = trace.info();
    out.write_all(
        b"\nKernel buffer statistics:\n  \
        Note: \"entries\" are the entries left in the kernel ring buffer and are not\n        \
        recorded in the trace data. They should all be zero.\n\n",
    )?;
    match info.cpu_stats.as_str() {
        "" => writeln!(out, " No stats in this file")?,
        text => writeln!(out, "{text}")?,
    }
    let entries = match trace.cpu_data() {
        Ok(entries) => entries,
        Err(fault) => return Ok(Some(fault)),
    };
    // trace-cmd places compressed pages as if they followed each other from the second page on.
    let mut unpacked_offset = u64::from(info.buffers[0].page_size);
    for cpu in 0..entries.last().map_or(0, |last| last.cpu + 1) {
        let found = entries.binary_search_by_key(&cpu, |entry| entry.cpu);
        let (offset, size) = match found.ok().map(|at| entries[at]) {
            Some(entry) if entry.compressed && entry.size > 0 => {
                unpacked_offset += entry.size;
                (unpacked_offset - entry.size, entry.size)
            }
            Some(entry) => (entry.offset, entry.size),
            None => (0, 0),
        };
        writeln!(out, "CPU{cpu} data recorded at offset={offset:#x}\n    {size} bytes in size")?;
    }
    Ok(None)
}
