//! What `tep report` does beyond trace-cmd, or unlike it on purpose.

use tep_builder::dat::{Dat, Item, Variant};

use crate::samples::{self, SECOND};
use crate::{Scratch, assert_has_lines, assert_same_lines, fixture, squeezed};

#[test]
fn a_recording_prints_with_its_markers_stacks_and_gaps() {
    let text = Scratch::with([("trace.dat", fixture("markers.dat"))]).tep("report").quiet();
    let lines = [
        "sh-93 [001] ..... 126.690970: print: tracing_mark_write: plain marker",
        "small: CPU:1 [169 EVENTS DROPPED]",
        "=> __s390x_sys_execve (41e9e6)",
    ];
    assert_has_lines(&text, &lines);
}

#[test]
fn perf_samples_have_perfs_times_and_their_call_chains() {
    let scratch = Scratch::with([("perf.data", samples::perf().bytes())]);
    let text = squeezed(&scratch.tep("report perf.data").quiet());
    let expected = "shell-7 [001] ..... 1.000000: tick: n=5\n\
        CPU:1 [4 EVENTS DROPPED]\n\
        <...>-1 [000] ..... 1.000002: cpu-clock: period=1000 ip=0xffffffff81000010\n\
        => 1234\n\
        => 5678\n";
    // The file does not say how many CPUs there were, so there is no `cpus=` line.
    assert_eq!(text, expected);
}

#[test]
fn perf_data_merges_with_trace_dat() {
    let ticks = samples::ticks(Variant::V6).bytes();
    let scratch = Scratch::with([("p", samples::perf().bytes()), ("t", ticks)]);
    let text = scratch.tep("report -F tick p t").quiet();
    let files: String = text.lines().filter(|line| line.contains("n=")).map(|l| &l[..1]).collect();
    assert_eq!(files, "tptt");
}

#[test]
fn a_name_holds_from_the_switch_that_teaches_it_across_many_batches() {
    const TICKS: usize = 10_000;
    let scratch = Scratch::with([("trace.dat", samples::switches(TICKS))]);
    let text = scratch.tep("report -t --ts-diff").quiet();
    let line = |n: usize| {
        let (task, time) = (if n <= TICKS { "<...>" } else { "first" }, n * 1400);
        let difference = if n == 0 { "" } else { " (+1400)" };
        let event = match (n / (TICKS + 1), n % (TICKS + 1)) {
            (0, TICKS) => "sched_switch: first:7 [120] ==> worker:42 [99]".into(),
            (_, TICKS) => "sched_switch: second:7 [120] ==> worker:42 [99]".into(),
            (_, n) => format!("tick: n={n}"),
        };
        format!("{task}-7 [000] ..... 1.{time:09}:{difference} {event}\n")
    };
    let expected: String = (0..3 * TICKS + 2).map(line).collect();
    assert_same_lines(&squeezed(&text), &format!("cpus=1\n{expected}"), "the report");
}

#[test]
fn records_are_chosen_by_event_buffer_and_time() {
    let scratch = Scratch::with([("trace.dat", samples::buffers().bytes())]);
    let times = |options: &str| {
        let text = scratch.tep(&format!("report {options}")).quiet();
        let words = text.split_whitespace().filter(|word| word.contains(".00"));
        words.collect::<String>()
    };
    assert_eq!(times("--since 1.0000025 --until 1.000005"), "1.000003:1.000005:");
    assert_eq!(times("--buffer a_second_buffer"), "1.000000:2.000000:");
    assert_eq!(times("--cpu 0 --buffer= --buffer a_second_buffer --since 1.1"), "2.000000:");
    assert_eq!(times("-e test:tick -F tick:n==1"), "1.000005:2.000000:");
}

#[test]
fn what_trace_cmd_leaves_out_in_silence_is_mentioned() {
    let scratch = Scratch::with([("trace.dat", samples::buffers().bytes())]);
    scratch.tep("report -r tock").expect(0, r#""tock" matches no event; nearest: test:tick"#);
    assert!(scratch.tep("report -r test:tick").quiet().contains(":                  n=0"));
}

#[test]
fn a_gap_inside_a_folded_call_is_shown() {
    let mut graph = samples::graph(false, 8, false);
    graph.buffers[0].cpus[0].insert(2, Item::Lost(Some(5)));
    let text = Scratch::with([("trace.dat", graph.bytes())]).tep("report").quiet();
    assert!(text.contains("beta(1, ff);\nCPU:0 [5 EVENTS DROPPED]\n"), "{text}");
}

#[test]
fn a_graph_record_that_is_too_short_prints_by_its_format() {
    let mut graph = samples::graph(false, 8, false);
    let Item::Event(_, exit) = &mut graph.buffers[0].cpus[0][2] else { panic!("not an event") };
    exit.truncate(16);
    let text = Scratch::with([("trace.dat", graph.bytes())]).tep("report").quiet();
    assert!(
        squeezed(&text)
            .contains("beta(1, ff) {\nworker-42 [000] ..... 1.000003: funcgraph_exit: beta\n")
    );
}

#[test]
fn times_align_to_a_named_buffer_that_starts_first() {
    let dat = Dat::new(Variant::Plain, samples::kernel(), &[&[3 * SECOND]]);
    let scratch = Scratch::with([("trace.dat", dat.buffer("b", 4096, &[&[SECOND]]).bytes())]);
    let expected = "cpus=1\nb: worker-42 [000] ..... 0.000000: tick: n=0\n\
        worker-42 [000] ..... 2.000000: tick: n=0\n";
    assert_eq!(squeezed(&scratch.tep("report --align-ts").quiet()), expected);
}
