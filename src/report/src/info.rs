//! `tep info`: what was recorded, where and when.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use tep_analysis::{Census, Tally};
use tep_file::{Container, Error, Info, Lost, LostKind, Trace};

use crate::table::Table;
use crate::{counted, time_text};

/// The summary of a trace that `census` has counted, and where and why it is cut or damaged. If
/// that counted a choice of records, `whole` has counted all.
pub fn info(
    trace: &Trace,
    census: &Census<'_>,
    whole: Option<&Census<'_>>,
) -> (String, Option<Error>) {
    let mut text = String::new();
    for (label, fact) in facts(trace, census, whole) {
        if let Some(fact) = fact {
            text += &format!("{:10}{fact}\n", format!("{label}:"));
        }
    }
    buffers(trace, census).write("Buffers", &mut text);
    guests(trace.info()).write("Guests", &mut text);
    events(census).write("Events", &mut text);

    // A pass reads only what its records need, and a cut may lie in the rest.
    let in_tables = trace.schema().load().err();
    let mut pieces = (0..trace.info().buffers.len()).flat_map(|index| trace.latency_text(index));
    let fault = census.fault().cloned().or_else(|| trace.check().err()).or(in_tables);
    (text, fault.or_else(|| pieces.find_map(Result::err)))
}

fn facts(
    trace: &Trace,
    census: &Census<'_>,
    whole: Option<&Census<'_>>,
) -> Vec<(&'static str, Option<String>)> {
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
        (
            "Chosen",
            whole.map(|all| {
                format!("{} of {}", total.events, counted(all.total().events, "record"))
            }),
        ),
        ("First", census.span().map(|(first, _)| time(first))),
        ("Last", census.span().map(|(_, last)| time(last))),
        ("Span", census.span().map(|(first, last)| time(last - first))),
        ("Covered", census.span().map(|_| coverage(trace, whole.unwrap_or(census)))),
        ("Records", Some(format!("{} of {}", total.events, counted(kinds, "kind")))),
        ("Lost", Some(all_losses(info, &total))),
    ]
}

/// A warning about the gaps that a report has no line for, if there are any.
pub fn unlisted_gaps(gaps: &[Lost]) -> Option<String> {
    const MOST_NAMED: usize = 8;
    let part = |kind, what: &str| {
        let own = || gaps.iter().filter(|gap| gap.kind == kind);
        let count = own().flat_map(|gap| gap.count).reduce(u64::saturating_add)?;
        let cpus = BTreeSet::from_iter(own().flat_map(|gap| gap.cpu));
        let named: Vec<_> = cpus.iter().map(u32::to_string).collect();
        let cpus = match named.len() {
            ..=MOST_NAMED => format!("CPU {}", named.join(", ")),
            count => format!("{count} CPUs"),
        };
        Some(format!("{} {what} record of {cpus}", counted(count, "event")))
    };
    let parts = [
        part(LostKind::Overwritten, "overwritten before the first"),
        part(LostKind::Dropped, "dropped after the last"),
    ];
    let parts = parts.into_iter().flatten().collect::<Vec<_>>().join(", and ");
    (!parts.is_empty()).then(|| format!("the kernel's buffer was full: {parts}; see `tep info`"))
}

fn coverage(trace: &Trace, census: &Census<'_>) -> String {
    let Some((first, last)) = census.covered() else { return "no time by all CPUs".into() };
    let [first, last, length] = [first, last, last - first].map(|time| time_text(time, trace));
    let text = format!("{first} to {last} ({length}) by all CPUs");
    match census.total().inner_gaps {
        0 => text,
        gaps => format!("{text}, apart from {}", counted(gaps, "gap")),
    }
}

/// The losses in gaps, and those of which the statistics do not say when they happened.
fn all_losses(info: &Info, total: &Tally) -> String {
    let nested = info.cpu_statistics().into_iter().flat_map(|cpu| cpu.commit_overrun);
    let nested = nested.fold(0, u64::saturating_add);
    let unplaced = format!("{} at unknown times, to nested writers", counted(nested, "event"));
    match (nested, total.gaps) {
        (0, _) => losses(total),
        (_, 0) => unplaced,
        _ => format!("{}; {unplaced}", losses(total)),
    }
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

fn buffers(trace: &Trace, census: &Census<'_>) -> Table {
    let info = trace.info();
    let mut table = Table::new([false, false, true, true, true, true, true, false]);
    table.row([&"name", &"clock", &"page size", &"CPU", &"records", &"first", &"last", &"lost"]);
    let or_dash = |number: Option<u32>| number.map_or("-".to_owned(), |number| number.to_string());
    for (index, buffer) in info.buffers.iter().enumerate() {
        let name = if buffer.name.is_empty() { "(top)" } else { &buffer.name };
        let clock = buffer.clock.as_ref().or(info.clock.as_ref()).map_or("-", String::as_str);
        let page_size = or_dash(Some(buffer.page_size).filter(|size| *size > 0));
        let mut cpus = census.cpus(index).peekable();
        if cpus.peek().is_none() {
            let records = if buffer.latency { "latency text" } else { "0" };
            table.row([&name, &clock, &page_size, &"-", &records, &"-", &"-", &"none"]);
        }
        for (cpu, tally) in cpus {
            let times = tally.span.map(|span| <[_; 2]>::from(span).map(|it| time_text(it, trace)));
            let [first, last] = times.unwrap_or(["-", "-"].map(String::from));
            let ends = match (tally.starts_late, tally.ends_early) {
                (false, false) => "",
                (true, false) => ", starts late",
                (false, true) => ", ends early",
                (true, true) => ", starts late and ends early",
            };
            let (cpu, lost) = (or_dash(cpu), losses(&tally) + ends);
            table.row([&name, &clock, &page_size, &cpu, &tally.events, &first, &last, &lost]);
        }
    }
    table
}

fn guests(info: &Info) -> Table {
    let mut table = Table::new([false; 3]);
    for guest in &info.guests {
        let tasks = guest.cpu_pids.iter().map(|(cpu, pid)| format!("CPU {cpu} is task {pid}"));
        let id = format!("trace id {:#x}", guest.trace_id);
        table.row([&guest.name, &id, &tasks.collect::<Vec<_>>().join(", ")]);
    }
    table
}

fn events(census: &Census<'_>) -> Table {
    let each = census.counts().map(|(kind, count)| (Reverse(count), kind.to_string()));
    let mut counts: Vec<_> = each.collect();
    counts.sort();
    let mut table = Table::new([true, false]);
    counts.iter().for_each(|(Reverse(count), name)| table.row([count, name]));
    table
}
