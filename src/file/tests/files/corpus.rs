//! Comparisons with the kernel's text, trace-cmd 3.4 and perf. `make file-corpus-check` runs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use tep_builder::dat::{VARIANTS, Variant};
use tep_builder::perf::Perf;
use tep_file::{Error, Event, Record, Trace, Value};

use crate::{dat, events, fields, perf, read_all};

fn shared() -> PathBuf {
    std::env::var_os("SHARED").expect("SHARED must name the folder of shared references").into()
}

pub fn corpus(extension: &str) -> Vec<PathBuf> {
    let entries =
        |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|e| e.unwrap().path());
    let files = entries(shared().join("corpus")).flat_map(entries);
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == extension)).collect();
    assert!(!files.is_empty(), "the corpus has no .{extension} file");
    files
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The output of an unmodified tool that is given `path` as its last argument.
pub fn peer(command: &str, path: &Path) -> String {
    output(
        Command::new(shared().join("tools/peer")).arg("forky").args(command.split(' ')).arg(path),
    )
}

pub fn saved(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn assert_same(ours: &[String], theirs: &[String], what: impl std::fmt::Debug) {
    let difference = ours.iter().zip(theirs).enumerate().find(|(_, (ours, theirs))| ours != theirs);
    assert_eq!((difference, ours.len()), (None, theirs.len()), "{what:?}");
    assert!(!ours.is_empty(), "{what:?}");
}

/// The pid, CPU, time and name in a line such as `sh-12 [001] d..1. 5.000000010: name: text`.
fn parse_report_line(line: &str) -> Option<String> {
    if let Some(gap) = line.strip_suffix("EVENTS DROPPED]") {
        let (cpu, count) = gap.split_once("CPU:")?.1.split_once(" [")?;
        return Some(format!("{cpu} lost {}", count.trim()));
    }
    let (task, rest) = line.split_once(" [0")?;
    let pid: i32 = task.trim_end().rsplit_once('-')?.1.parse().ok()?;
    let (cpu, rest) = rest.split_once(']')?;
    let (flags_and_time, rest) = rest.split_once(": ")?;
    let time: u64 = flags_and_time.rsplit(' ').next()?.replace('.', "").parse().ok()?;
    Some(format!("{pid} {} {time} {}", cpu.parse::<u32>().ok()?, rest.split_once(':')?.0))
}

fn assert_agrees_with_trace_cmd(path: &Path, what: impl std::fmt::Debug) {
    let line = |record: tep_file::Result<Record>| match record.unwrap() {
        Record::Event(e) => {
            format!(
                "{} {} {} {}",
                e.pid().unwrap(),
                e.cpu().unwrap(),
                e.time(),
                e.event_type().name()
            )
        }
        Record::Lost(lost) => {
            format!(
                "{} lost {}",
                lost.cpu.unwrap(),
                lost.count.map_or(String::new(), |n| n.to_string())
            )
        }
        other => panic!("unexpected {other:?}"),
    };
    let ours: Vec<_> = Trace::open(path).unwrap().records().map(line).collect();
    let report = peer("trace-cmd report -t -R -i", path);
    assert_same(&ours, &report.lines().filter_map(parse_report_line).collect::<Vec<_>>(), what);
}

#[test]
#[ignore = "needs the shared corpus"]
fn trace_cmd_reads_the_same_records_from_the_corpus() {
    corpus("dat").iter().for_each(|path| assert_agrees_with_trace_cmd(path, path));
}

#[test]
#[ignore = "needs the shared corpus"]
fn trace_cmd_reads_the_same_from_constructed_files() {
    for (index, (dat, _)) in dat::scenarios().into_iter().enumerate() {
        assert_agrees_with_trace_cmd(saved(&dat.bytes()).path(), index);
    }
    // trace-cmd 3.4 skips pages of such a buffer if it is compressed.
    let own_page_size = saved(&dat::own_page_size(Variant::Plain).bytes());
    assert_agrees_with_trace_cmd(own_page_size.path(), "a buffer's own page size");
    let rebooted = peer("trace-cmd report -i", saved(&fields::call(true).bytes()).path());
    assert!(rebooted.contains(fields::CALL_TEXT), "{rebooted}");
    for dat in VARIANTS.map(dat::latency) {
        let report = peer("trace-cmd report -i", saved(&dat.bytes()).path());
        assert!(report.contains(dat.latency.as_ref().unwrap()), "{:?}", dat.variant);
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn each_buffer_has_as_many_records_as_the_kernel_counted() {
    let mut compared = 0;
    for path in corpus("dat") {
        let trace = Trace::open(&path).unwrap();
        let events = events(&trace);
        for (index, buffer) in trace.info().buffers.iter().enumerate() {
            let text =
                path.with_extension(format!("{}.kernel.txt.xz", buffer.name).trim_matches('.'));
            // The public files come without the kernel's text, and the function graph's has no count.
            if !text.exists() || path.ends_with("function_graph.dat") {
                continue;
            }
            let text = output(Command::new("xz").arg("-dc").arg(text));
            let count = text.split_once("entries-written: ").unwrap().1.split_once('/').unwrap().0;
            let ours = events.iter().filter(|event| event.buffer() == index).count();
            assert_eq!(ours.to_string(), count, "{path:?} {:?}", buffer.name);
            compared += 1;
        }
    }
    assert!(compared >= 23, "only {compared} buffers were compared");
}

fn assert_agrees_with_perf(path: &Path, what: impl std::fmt::Debug) {
    let trace = Trace::open(path).unwrap();
    let line = |event: &Event| {
        let (tid, time, sample) = (event.pid().unwrap(), event.time(), event.sample().unwrap());
        let comm = event.comm().map_or(format!(":{tid}"), |comm| Value::Text(comm).to_string());
        let (seconds, rest, kind) =
            (time / 1_000_000_000, time % 1_000_000_000, event.event_type());
        format!("{comm} {tid} {seconds}.{rest:09}: {kind}: {:x}", sample.ip.unwrap())
    };
    let script = peer("perf script --ns -G -F comm,tid,time,event,ip -i", path);
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let theirs: Vec<_> = script.lines().map(squeeze).collect();
    assert_same(&events(&trace).iter().map(line).collect::<Vec<_>>(), &theirs, what);
}

#[test]
#[ignore = "needs the shared corpus"]
fn simpleperfs_recordings_are_read_whole() {
    for (name, samples, tracepoint) in [
        ("0decea8-perf_with_tracepoint_event", 45, "sched:sched_switch"),
        ("24e3d90-perf_with_tracepoint_event_dynamic_field", 10, "kprobes:myopen"),
        ("5134ec5-perf_with_big_trace_data", 0, "asoc:snd_soc_jack_irq"),
        ("e39af5a-perf_with_trace_offcpu_v2", 304, "sched:sched_switch"),
    ] {
        let trace = Trace::open(shared().join(format!("public/simpleperf/{name}.data"))).unwrap();
        assert_eq!(events(&trace).len(), samples, "{name}");
        // The last was recorded without payloads, and so without formats.
        assert_eq!(trace.event_type(tracepoint).unwrap().has_format(), samples != 304, "{name}");
        trace.schema().load().unwrap();
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn perf_script_reads_the_same_samples() {
    corpus("data").iter().for_each(|path| assert_agrees_with_perf(path, path));
    // perf reads no stream of the other byte order, and no attribute larger than its own.
    let is_read = |perf: &&Perf| !(perf.pipe && perf.kernel.big_endian) && perf.attr_size <= 144;
    for (index, perf) in perf::variants().iter().filter(is_read).enumerate() {
        assert_agrees_with_perf(saved(&perf.bytes()).path(), index);
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn a_cut_recording_gives_true_records_and_then_the_cut() {
    let small = |path: &PathBuf| {
        let name = path.to_string_lossy();
        ["s390x-6.1/markers", "v7-", "trappy", "perf.data", "zstd"].iter().any(|n| name.contains(n))
    };
    for path in [corpus("dat"), corpus("data")].concat().into_iter().filter(small) {
        let bytes = std::fs::read(&path).unwrap();
        let whole: std::collections::HashSet<_> =
            read_all(Trace::open(&path)).0.into_iter().collect();
        let mut most = 0;
        // The records are in the last few percent of a file.
        for missing in (0..150).map(|n| (1.12f64.powi(n)) as usize + n as usize) {
            let Some(cut) = bytes.len().checked_sub(missing) else { break };
            let (records, error) = read_all(Trace::from_bytes(bytes[..cut].to_vec()));
            // A file is valid without its last section, which has only the names of the others.
            let lacks_only_names =
                matches!(bytes[cut..], [15, 0, ..] | [0, 15, ..]) && records.len() == whole.len();
            let is_reported = matches!(error, Some(Error::Cut { .. }));
            assert!(is_reported || lacks_only_names, "{path:?} cut at {cut}: {error:?}");
            assert!(records.iter().all(|record| whole.contains(record)), "{path:?} cut at {cut}");
            most = most.max(if missing > 400 { records.len() } else { 0 });
        }
        assert!(most > whole.len() / 2, "{path:?} gave only {most} records when cut");
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn every_field_of_the_corpus_has_a_value_and_every_table_loads() {
    // A machine's recordings all have the same tables, which take seconds to load in a debug build.
    let is_varied = |path: &PathBuf| {
        let name = path.to_string_lossy();
        ["wide", "s390x", "public", "perf"].iter().any(|part| name.contains(part))
    };
    for path in [corpus("dat"), corpus("data")].concat().into_iter().filter(is_varied) {
        let trace = Trace::open(&path).unwrap();
        for event in events(&trace) {
            event.text();
            for field in event.event_type().fields() {
                event.value(field).unwrap_or_else(|error| panic!("{path:?} {event:?}: {error}"));
            }
        }
        trace.check().unwrap_or_else(|error| panic!("{path:?}: {error}"));
    }
}

#[test]
#[ignore = "needs the corpus and perf"]
fn mappings_have_the_build_ids_that_perf_lists() {
    let path = shared().join("app/app.perf.data");
    let trace = Trace::open(&path).unwrap();
    let mut ours = std::collections::BTreeSet::new();
    for record in trace.select().with_tasks_and_mappings().records().unwrap() {
        let Record::Mapping(mapping) = record.unwrap() else { continue };
        ours.extend(mapping.build_id.map(|id| Value::Bytes(&id).to_string()));
    }
    let listed = peer("perf buildid-list --force --with-hits -i", &path);
    let theirs: Vec<_> = listed.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(theirs.len() > 1 && theirs.iter().all(|id| ours.contains(*id)), "{ours:?}\n{listed}");
}
