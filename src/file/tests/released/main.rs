//! A program written for release 0.1.0, which uses every item that it documents. It must build
//! unchanged, and print what it printed then, which is in `expected.txt`.

use std::borrow::Cow;
use std::fmt::Write;
use std::fs::File;

use tep_file::{
    Array, Buffer, Container, Error, Event, EventType, Field, FieldKind, Guest, Info, Lost, Record,
    Records, Result, Sample, Selection, Symbol, Trace, Value,
};

const MARKERS: &str = "../../capi-tests/fixtures/markers.dat";
const PERF: &str = "../../capi-tests/fixtures/perf.data";

macro_rules! say {
    ($out:expr, $($format:tt)*) => { writeln!($out, $($format)*).unwrap() };
}

#[test]
fn a_program_for_the_first_release_prints_the_same() {
    let mut out = String::new();
    for path in [MARKERS, PERF] {
        let trace = Trace::open(path).unwrap();
        opening(path, &mut out).unwrap();
        info(trace.info(), &mut out);
        every_record(&trace, &mut out).unwrap();
        errors(&trace, &mut out);
    }
    markers_and_switches(&Trace::open(MARKERS).unwrap(), &mut out).unwrap();
    assert_eq!(out, include_str!("expected.txt"));
}

#[test]
fn its_types_can_still_be_shared_between_threads() {
    fn shared<T: Send + Sync + std::fmt::Debug>() {}
    fn cloned<T: Clone + Send + Sync + std::fmt::Debug>() {}
    shared::<(Trace, Records, EventType)>();
    cloned::<(Record, Event, Lost, Selection, Field, Sample, Symbol, Value, Array, Info, Error)>();
}

fn opening(path: &str, out: &mut String) -> Result<()> {
    let traces = [
        Trace::from_bytes(std::fs::read(path)?)?,
        Trace::from_reader(File::open(path)?)?,
        Trace::from_stream(File::open(path)?)?,
        // SAFETY: nothing changes the fixtures while the tests run.
        unsafe { Trace::map(path) }?,
    ];
    say!(out, "{:?}", traces.each_ref().map(|trace| trace.records().count()));
    say!(out, "latency text: {}", traces[0].latency_text(0).count());
    traces[0].check()
}

fn info(info: &Info, out: &mut String) {
    let Info { container, size, compression, recorder, hostname, release, arch, .. } = info;
    say!(
        out,
        "{container:?} {size} {compression:?} {recorder:?} {hostname:?} {release:?} {arch:?}"
    );
    let Info { big_endian, long_size, cpu_count, clock, nanoseconds, epoch_offset, .. } = info;
    say!(out, "{big_endian} {long_size} {cpu_count} {clock:?} {nanoseconds} {epoch_offset:?}");
    let is_perf = matches!(container, Container::Perf | Container::PerfPipe);
    say!(out, "{is_perf} {:?} {:?} {}", info.trace_id, info.host_trace_id, info.cpu_stats.len());
    for Buffer { name, clock, page_size, cpus, latency, .. } in &info.buffers {
        say!(out, "buffer {name:?} {clock:?} {page_size} {cpus:?} {latency}");
    }
    for Guest { name, trace_id, cpu_pids, .. } in &info.guests {
        say!(out, "guest {name} {trace_id} {cpu_pids:?}");
    }
}

/// Prints the first event of a few kinds, and a hash of the JSON of all records.
fn every_record(trace: &Trace, out: &mut String) -> Result<()> {
    let mut is_seen = vec![false; trace.event_types().len() + 1];
    let (mut records, mut batch, mut hash, mut shown) = (trace.records(), Vec::new(), 0u64, 0);
    while records.next_batch(&mut batch)? {
        for record in &batch {
            let json = serde_json::to_vec(record).unwrap();
            hash = json.iter().fold(hash, |hash, byte| hash.wrapping_mul(31) ^ u64::from(*byte));
            match record {
                Record::Event(it) if shown < 3 && !is_seen[it.event_type().index()] => {
                    (is_seen[it.event_type().index()], shown) = (true, shown + 1);
                    event(it, out)?;
                }
                Record::Lost(Lost { buffer, cpu, since, time, count, .. }) => {
                    say!(out, "lost {buffer} {cpu:?} {since} {time} {count:?} {}", record.time());
                }
                _ => {}
            }
        }
    }
    say!(out, "hash {hash:x}, progress {:?}", records.progress());
    Ok(())
}

fn event(event: &Event<'_>, out: &mut String) -> Result<()> {
    let kind = event.event_type();
    say!(
        out,
        "{kind} {} {} {:?} {}",
        kind.system(),
        kind.name(),
        kind.id(),
        kind.format_text().len()
    );
    say!(
        out,
        "  {event:?} {:?} {}",
        event.comm().map(String::from_utf8_lossy),
        event.bytes().len()
    );
    say!(out, "  {} {:?} {} {:?}", event.time(), event.cpu(), event.buffer(), event.pid());
    let mut text = Vec::new();
    event.write_text(&mut text);
    say!(out, "  {:?} {}", event.text(), text.len());
    if let Some(Sample {
        ip,
        in_kernel,
        pid,
        tid,
        address,
        id,
        period,
        call_chain,
        kernel_frames,
        ..
    }) = event.sample()
    {
        say!(
            out,
            "  {ip:?} {in_kernel} {pid:?} {tid:?} {address:?} {id:?} {period:?} {call_chain:?} {kernel_frames}"
        );
    }
    for field in kind.common_fields().iter().chain(kind.fields()) {
        let (value, is_text) = (event.value(field)?, field.kind() == FieldKind::Text);
        let elements = if let Value::Array(array) = value { array.iter().len() } else { 0 };
        let forms =
            (value.as_u64(), value.as_i64(), value.as_str(), value.as_bytes().map(<[u8]>::len));
        let place = (field.type_name(), field.offset(), field.size());
        say!(
            out,
            "  {} {place:?} {is_text} {:?} {forms:?} {elements}",
            field.name(),
            value.to_string()
        );
    }
    Ok(())
}

fn errors(trace: &Trace, out: &mut String) {
    let errors = [
        trace.event_type("sched_swich").err(),
        trace.select().filter("sched_switch: prev_pdi == 1").records().err(),
        trace.select().filter("sched_switch: (").records().err(),
        Trace::from_bytes("this is not a trace").err(),
        Trace::from_bytes("PERF").err(),
    ];
    for error in errors.into_iter().flatten() {
        match &error {
            Error::UnknownEvent { name, nearest, .. }
            | Error::UnknownField { name, nearest, .. } => {
                say!(out, "{error}: {name} {}", nearest.join("+"));
            }
            Error::Filter { filter, .. } => say!(out, "bad filter {filter}"),
            Error::Cut { part, offset, .. } => say!(out, "{error}: {part} {offset}"),
            _ => say!(out, "{error}"),
        }
    }
}

fn markers_and_switches(trace: &Trace, out: &mut String) -> Result<()> {
    for record in trace.select().event("ftrace:print").records()?.take(4) {
        if let Record::Event(marker) = record? {
            let ip = marker.event_type().field("ip")?;
            let by_address = marker.value(ip)?.as_u64().and_then(|address| trace.symbol(address));
            say!(out, "{:?} {:?}", marker.field("buf")?.to_string(), marker.symbol(ip));
            say!(out, "{:?}", by_address.map(|it| (it.to_string(), it.name, it.module, it.offset)));
        }
    }
    let switch = trace.event_type("sched/sched_switch")?;
    let (state, flags) = (switch.field("prev_state")?, switch.field("common_flags")?);
    let sleeps =
        trace.select().filter("sched_switch: prev_state & 0xff").cpu(0).buffer(0).time(1..);
    for record in sleeps.records()?.take(4) {
        if let Record::Event(event) = record? {
            let names: Vec<Cow<str>> = event.names(state);
            say!(out, "{names:?}");
        }
    }
    // A common field that was found once serves for every type.
    let flags_of =
        |it| if let Ok(Record::Event(it)) = it { it.value(flags).ok()?.as_u64() } else { None };
    say!(out, "{}", trace.records().filter_map(flags_of).sum::<u64>());
    Ok(())
}
