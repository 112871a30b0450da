//! `tep info`: what was recorded, where and when.

use std::cmp::Reverse;

use tep_analysis::{Census, Tally};
use tep_file::{Container, Error, Info, Trace};

use crate::table::Table;
use crate::{counted, time_text};

/// The summary of a trace that `census` has counted, and where and why it is cut or damaged.
pub fn info(trace: &Trace, census: &Census<'_>) -> (String, Option<Error>) {
    let mut text = String::new();
    for (label, fact) in facts(trace, census) {
        if let Some(fact) = fact {
            text += &format!("{:10}{fact}\n", format!("{label}:"));
        }
    }
    buffers(trace.info(), census).write("Buffers", &mut text);
    guests(trace.info()).write("Guests", &mut text);
    events(census).write("Events", &mut text);

    // A pass reads only what its records need, and a cut may lie in the rest.
    let in_tables = trace.schema().load().err();
    let mut pieces = (0..trace.info().buffers.len()).flat_map(|index| trace.latency_text(index));
    let fault = census.fault().cloned().or_else(|| trace.check().err()).or(in_tables);
    (text, fault.or_else(|| pieces.find_map(Result::err)))
}

fn facts(trace: &Trace, census: &Census<'_>) -> Vec<(&'static str, Option<String>)> {
    let info = trace.info();
    let time = |time| time_text(time, trace);
    let (total, kinds) = (census.total(), census.counts().count() as u64);
    vec![
        ("File", Some(file(info))),
        ("Recorder", info.recorder.clone()),
        ("Host", info.hostname.clone()),
        ("Kernel", info.release.clone()),
        ("Machine", Some(machine(info))),
        ("Clock", Some(clock(info))),
        ("Trace id", info.trace_id.map(|id| format!("{id:#x}"))),
        ("Guest of", info.host_trace_id.map(|id| format!("{id:#x}"))),
        ("First", census.span().map(|(first, _)| time(first))),
        ("Last", census.span().map(|(_, last)| time(last))),
        ("Span", census.span().map(|(first, last)| time(last - first))),
        ("Records", Some(format!("{} of {}", total.events, counted(kinds, "kind")))),
        ("Lost", Some(losses(&total))),
    ]
}

fn file(info: &Info) -> String {
    let kind = match info.container {
        Container::TraceDat6 => "trace.dat version 6",
        Container::TraceDat7 => "trace.dat version 7",
        Container::PerfPipe => "perf.data in pipe mode",
        Container::Perf => "perf.data",
        _ => "ring-buffer pages",
    };
    format!("{kind}, {}, {} bytes", info.compression.unwrap_or("not compressed"), info.size)
}

fn machine(info: &Info) -> String {
    let parts = [
        info.arch.clone(),
        Some(format!("{}-bit", 8 * u32::from(info.long_size))),
        Some(if info.big_endian { "big-endian" } else { "little-endian" }.into()),
        (info.cpu_count > 0).then(|| counted(info.cpu_count.into(), "CPU")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn clock(info: &Info) -> String {
    let name = info.clock.as_deref().unwrap_or("not named");
    let unit = if info.nanoseconds { "nanoseconds" } else { "ticks" };
    match info.epoch_offset {
        None => format!("{name}, in {unit}"),
        Some(0) => format!("{name}, in {unit} since 1970"),
        Some(offset) => format!("{name}, in {unit}; add {offset} for the time since 1970"),
    }
}

fn losses(tally: &Tally) -> String {
    let (events, gaps) = (counted(tally.lost, "event"), counted(tally.gaps, "gap"));
    match tally {
        Tally { gaps: 0, .. } => "none".into(),
        Tally { unsized_gaps: 0, .. } => format!("{events} in {gaps}"),
        Tally { lost: 0, .. } => format!("an unknown number of events in {gaps}"),
        _ => format!("more than {events} in {gaps}"),
    }
}

fn buffers(info: &Info, census: &Census<'_>) -> Table<6> {
    let mut table = Table::new([false, false, true, true, true, false]);
    table.row([&"name", &"clock", &"page size", &"CPU", &"records", &"lost"]);
    let or_dash = |number: Option<u32>| number.map_or("-".to_owned(), |number| number.to_string());
    for (index, buffer) in info.buffers.iter().enumerate() {
        let name = if buffer.name.is_empty() { "(top)" } else { &buffer.name };
        let clock = buffer.clock.as_ref().or(info.clock.as_ref()).map_or("-", String::as_str);
        let page_size = or_dash(Some(buffer.page_size).filter(|size| *size > 0));
        let mut cpus = census.cpus(index).peekable();
        if cpus.peek().is_none() {
            let records = if buffer.latency { "latency text" } else { "0" };
            table.row([&name, &clock, &page_size, &"-", &records, &"none"]);
        }
        for (cpu, tally) in cpus {
            table.row([&name, &clock, &page_size, &or_dash(cpu), &tally.events, &losses(&tally)]);
        }
    }
    table
}

fn guests(info: &Info) -> Table<3> {
    let mut table = Table::new([false; 3]);
    for guest in &info.guests {
        let tasks = guest.cpu_pids.iter().map(|(cpu, pid)| format!("CPU {cpu} is task {pid}"));
        let id = format!("trace id {:#x}", guest.trace_id);
        table.row([&guest.name, &id, &tasks.collect::<Vec<_>>().join(", ")]);
    }
    table
}

fn events(census: &Census<'_>) -> Table<2> {
    let each = census.counts().map(|(kind, count)| (Reverse(count), kind.to_string()));
    let mut counts: Vec<_> = each.collect();
    counts.sort();
    let mut table = Table::new([true, false]);
    counts.iter().for_each(|(Reverse(count), name)| table.row([count, name]));
    table
}
