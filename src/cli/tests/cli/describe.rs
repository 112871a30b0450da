//! `tep info` and `tep describe`.

use tep_builder::dat::Variant;
use tep_builder::format;

use crate::{Scratch, assert_has_lines, fixture, samples};

#[test]
fn info_counts_records_and_losses() {
    let scratch = Scratch::with([("trace.dat", samples::buffers().bytes())]);
    let lines = [
        "Machine: 64-bit, little-endian, 2 CPUs",
        "Clock: local, in nanoseconds",
        "First: 1.000000000 s",
        "Span: 1.000000000 s",
        "Records: 5 of 1 kind",
        "Lost: 2 events in 1 gap",
        "Covered: 1.000000000 s to 2.000000000 s (1.000000000 s) by all CPUs, apart from 1 gap",
        "5 test:tick",
    ];
    assert_has_lines(&scratch.tep("info").quiet(), &lines);
}

#[test]
fn info_tells_of_other_clocks_guests_latency_text_and_perf() {
    let scratch = Scratch::with(samples::all());
    scratch.write("perf", samples::perf().bytes());
    scratch.write("markers", fixture("markers.dat"));
    for (file, line) in [
        ("counter", "Span: 5000 ticks"),
        ("columns", "Lost: more than 3 events in 2 gaps"),
        ("columns", "1 unknown"),
        ("empty", "Records: 0 of 0 kinds"),
        ("host", "vm trace id 0x6 CPU 0 is task 700"),
        ("guest", "Guest of: 0xabc"),
        ("latency-6", "(top) - 4096 - latency text - - none"),
        ("perf", "1 cpu-clock"),
        ("perf", "Lost: 4 events in 1 gap"),
        ("markers", "Machine: s390x, 64-bit, big-endian, 2 CPUs"),
    ] {
        assert_has_lines(&scratch.tep(&format!("info {file}")).quiet(), &[line]);
    }
}

#[test]
fn describe_shows_fields_tables_and_a_record() {
    let scratch = Scratch::with([("trace.dat", fixture("markers.dat"))]);
    let text = scratch.tep("describe trace.dat").quiet();
    let lines = [
        "prev_pid pid_t 24 4 yes signed decimal",
        "prev_state long 32 8 yes flags",
        r#"Flags of a value computed from prev_state, joined by "|""#,
        "0x80 I",
        "ip unsigned long 8 8 no kernel symbol",
        "tracing_mark_write: plain marker",
        "ip 0x265962 tracing_mark_write+0x9a",
    ];
    assert_has_lines(&text, &lines);
    assert!(!text.contains("kmem:kmalloc"));
}

#[test]
fn describe_chooses_events_by_name_or_by_their_records() {
    let scratch = Scratch::with([("t", samples::ticks(Variant::Plain).bytes())]);
    let described = |arguments: &str| {
        let text = scratch.tep(&format!("describe t {arguments}")).quiet();
        text.lines().filter(|line| line.contains(" (id ")).count()
    };
    assert_eq!(["", "--all", "test:*", "test/tick", "function"].map(described), [1, 7, 2, 1, 1]);
    let text = scratch.tep("describe t function").quiet();
    assert_has_lines(&text, &["Sample: the file has no record of this event"]);
}

fn rich_format() -> String {
    let fields = [
        ("dev_t disk", 4, false),
        ("u32 rdev", 4, false),
        ("int mode", 4, true),
        ("void * object", 8, false),
        ("u8 peer[4]", 4, false),
        ("__data_loc u8[] blob", 4, false),
        ("int code", 4, true),
        ("int spare", 4, true),
    ];
    let print = r#""%d %d %s %p %pI4 %s %s", REC->disk, ((unsigned int)((REC->rdev) >> 20)),
        __print_symbolic(REC->mode, { -1, "BAD" }, { 2, "TWO" }, { MODE_LOST, "LOST" }),
        REC->object, REC->peer, __print_hex(__get_dynamic_array(blob), 4), explain(REC->code)"#;
    format("rich", 7, &fields, &print.replace('\n', ""))
}

#[test]
fn a_format_file_is_described_with_what_it_leaves_open() {
    let saved = format!("\u{feff}{}", rich_format().trim_end().replace('\n', "\r\n"));
    let scratch = Scratch::with([("clean", rich_format().into()), ("saved", saved.into())]);
    let text = scratch.tep("describe clean").quiet();
    let lines = [
        "rich (id 7)",
        "disk dev_t 8 4 no device number (major: bits 20 and up; minor: the rest)",
        "rdev u32 12 4 no device number (major: bits 20 and up; minor: the rest)",
        "mode int 16 4 yes symbolic name",
        "object void * 20 8 no address",
        "peer u8[4] 28 4 no IPv4 address",
        "blob __data_loc u8[] 32 varies no hexadecimal bytes",
        "code int 36 4 yes argument of explain(), which is not available",
        "spare int 40 4 yes not printed",
        "-1 BAD",
        "2 TWO",
        "Names that the format does not define, and there is no BTF: MODE_LOST",
        "Kernel functions that print as a call with its arguments: explain",
    ];
    assert_has_lines(&text, &lines);
    assert_eq!(scratch.tep("describe saved rich").quiet(), text);
}

#[test]
fn a_tracefs_folder_is_described_from_any_level() {
    let scratch = Scratch::with([
        ("tracing/events/enable", b"0\n".to_vec()),
        ("tracing/events/demo/rich/format", rich_format().into()),
        ("tracing/events/demo/odd/format", format("odd", 8, &[], r#""%d", ("#).into()),
        ("tracing/events/other/cut/format", b"name: cut\nID: 9\nformat:\n\tfield:".to_vec()),
        ("hollow/notes", vec![]),
    ]);
    let rich = scratch.tep("describe tracing/events/demo/rich/format").quiet();
    assert!(rich.starts_with("demo:rich (id 7)\n"));
    for place in ["tracing", "tracing/events", "tracing/events/demo", "tracing/events/demo/rich"] {
        assert_eq!(scratch.tep(&format!("describe {place} rich")).quiet(), rich);
    }
    let all =
        scratch.tep("describe tracing").expect(1, "tracing/events/other/cut/format: bad line");
    assert!(all.contains(&rich) && all.contains("Only raw fields print (print format: expected"));
    scratch.tep("describe tracing rihc").expect(2, "nearest: demo:rich");
    scratch.tep("describe hollow").expect(1, "hollow: there is no format file");
}
