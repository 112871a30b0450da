//! `tep stat`, and the exports of stacks.

use crate::{Scratch, assert_has_lines, symbols};

/// Three frames of task 1. In the second it waits behind 2 and 3, is moved, and sleeps in a call.
const FRAMES: &str = "
    1 1 0 switch 0 R 4
    10 0 1 mark B|1|frame
    20 0 1 mark E|1
    100 0 1 mark B|1|frame
    101 0 1 mark B|1|layout
    110 0 1 switch 1 R+ 2
    130 0 2 switch 2 S 3
    140 1 4 migrate 1 0 1
    145 1 4 switch 4 S 1
    150 1 1 mark E|1
    160 1 1 enter 74
    165 1 1 switch 1 D 0
    200 0 3 irq 9 disk
    205 0 3 waking 1 1
    207 0 3 irq_end 9
    210 1 0 switch 0 R 1
    215 1 1 exit 74 -5
    220 1 1 mark E|1
    300 1 1 mark B|1|frame
    312 1 1 mark E|1
    400 1 1 mark B|1|frame";

fn scratch(script: &str) -> Scratch {
    Scratch::with([("trace.dat", tep_builder::script::trace(script).bytes())])
}

#[test]
fn a_table_counts_what_it_leaves_out() {
    let text = scratch(FRAMES).tep("stat markers").quiet();
    let heading = "Markers: 4 spans; left out: 1 unfinished";
    assert_has_lines(
        &text,
        &[heading, "frame 3 142 ns 93 ns 12 ns 120 ns 120 ns 120 ns", "16 ns 0"],
    );
    let json = scratch(FRAMES).tep("stat SYSCALLS --by Call,errno --json").quiet();
    let expected = r#"{"kind":"syscalls","name":"fsync","errno":"EIO","count":1,"errors":1,"total":55,"p50":55,"p90":55,"p99":55,"max":55,"unfinished":0,"cut":0}"#;
    assert_eq!(json.trim_end(), expected);
}

#[test]
fn the_overview_has_each_recorded_kind_and_quotes_its_file() {
    let scratch = scratch(FRAMES);
    let text = scratch.shell("mv trace.dat \"it's.dat\"; tep stat \"it's.dat\"").quiet();
    let lacking = "not recorded: block, functions; `tep stat KIND` says how to record one";
    assert_has_lines(
        &text,
        &[r"more: tep stat irqs 'it'\''s.dat' [--worst 3]", "Interrupts: 1 span", lacking],
    );
}

#[test]
fn the_worst_span_is_explained() {
    let text = scratch(FRAMES).tep("stat markers --name fr* --worst 1").expect(0, "1 unfinished");
    let expected = [
        "frame #1 t1-1 0.000000100 to 0.000000220 120 ns, 10 times the median",
        "running 40 12",
        "runnable 40 0 behind t2-2 20, t3-3 10, <idle> 5, t4-4 5",
        "uninterruptible 40 0 ended by disk 40",
        "children: layout 49",
        "calls: fsync 55",
        "its records: tep report trace.dat --cpu 0,1 --since 0.000000100 --until 0.000000220",
    ];
    assert_has_lines(&text, &expected);
    let text = scratch(FRAMES).tep("stat wakeups --worst 9").quiet();
    assert_has_lines(
        &text,
        &["woken by: disk on CPU 0, which interrupted t3-3", "waited on CPU 1, behind: <idle> 5"],
    );
    let json = scratch(FRAMES).tep("stat markers --worst 1 --json").out;
    assert!(json.contains(r#""behind":[{"name":"t2","pid":2,"count":1,"time":20},"#), "{json}");
}

#[test]
fn each_span_has_a_line_whose_states_add_up() {
    let json = scratch(FRAMES).tep("stat syscalls --each --json --since 0.000000200").quiet();
    let start = r#"{"start":160,"duration":55,"name":"fsync","pid":1,"comm":"t1","cpu":1,"running":10,"runnable":5,"sleeping":0,"uninterruptible":40,"#;
    assert!(json.starts_with(start) && json.lines().count() == 1, "{json}");
    let json = scratch("1 0 1 enter 0\n2 0 1 exit 0 0").tep("stat syscalls --each --json").quiet();
    assert!(json.contains(r#""running":null"#), "{json}");
}

#[test]
fn a_comparison_starts_with_the_largest_change() {
    let scratch = scratch(FRAMES);
    let earlier = "1 0 1 mark B|1|frame\n11 0 1 mark E\n20 0 1 mark B|1|old\n22 0 1 mark E";
    scratch.write("old.dat", tep_builder::script::trace(earlier).bytes());
    let text = crate::squeezed(&scratch.tep("stat markers trace.dat --against old.dat").quiet());
    let rows: Vec<_> = text.lines().skip(3).collect();
    assert_eq!(
        rows[0],
        "frame 1 > 3 10 ns > 12 ns 10 ns > 120 ns 10 ns > 120 ns 10 ns > 142 ns +1320%"
    );
    assert!(rows[1].ends_with("49 ns new") && rows[2].ends_with("gone"), "{text}");
    assert_has_lines(
        &scratch.tep("stat markers trace.dat old.dat").quiet(),
        &["Markers: 6 spans; left out: 1 unfinished"],
    );
}

#[test]
fn an_empty_answer_says_why() {
    let scratch = scratch(FRAMES);
    scratch.tep("stat block").expect(0, "record with: trace-cmd record -e block_rq_issue");
    scratch.tep("stat markers --name none").expect(0, "none of its markers is chosen");
    scratch.tep("stat markers --cpu 7").expect(0, "the CPUs with records are");
    scratch.tep("stat samples").expect(0, "record with: perf record -g");
    scratch.tep("stat marker").expect(2, "nearest: markers");
    scratch.tep("stat irqs --by errno").expect(2, "--by takes name, pid, comm, cpu, soft");
    scratch.tep("stat --worst 1").expect(2, "need a kind");
    scratch.tep("export folded trace.dat").expect(2, "no chosen record has a stack");
}

#[test]
fn a_name_stays_on_its_line() {
    let text = scratch("1 0 1 mark B|1|a\x1b[2J\n2 0 1 mark E").tep("stat markers --each").quiet();
    assert!(text.contains("\ta\\x1b[2J\t"), "{text}");
}

#[test]
fn a_function_graph_folds_by_each_weight() {
    let scratch = scratch(
        "
        10 0 1 call outer 0
        12 0 1 call leaf 1
        15 0 1 return leaf 1
        16 0 1 call inner 1
        20 0 1 switch 1 S 0
        50 0 0 switch 0 R 1
        52 0 1 return inner 1
        53 0 1 call leaf 1
        54 0 1 return leaf 1
        60 0 1 return outer 0",
    );
    let folded = |weight| scratch.tep(&format!("export folded trace.dat {weight}")).quiet();
    assert_eq!(folded(""), "t1;outer 10\nt1;outer;inner 6\nt1;outer;leaf 4\n");
    assert_eq!(folded("--weight count"), "t1;outer 1\nt1;outer;inner 1\nt1;outer;leaf 2\n");
    assert_eq!(folded("--weight off-cpu"), "t1;outer;inner 30\n");
}

#[test]
fn kernel_stacks_belong_to_the_event_before_them() {
    let scratch = scratch(
        "
        10 0 1 enter 0
        11 0 1 stack leaf outer
        20 0 1 switch 1 S 2
        21 0 1 stack schedule outer
        50 1 0 switch 0 R 1",
    );
    scratch
        .tep("export folded trace.dat")
        .expect(2, "choose one with -e: sched:sched_switch, raw_syscalls:sys_enter");
    assert_eq!(scratch.tep("export folded trace.dat -e sys_enter").quiet(), "t1;outer;leaf 1\n");
    assert_eq!(
        scratch.tep("export folded trace.dat --weight off-cpu").quiet(),
        "t1;outer;schedule 30\n"
    );
}

#[test]
fn perfs_samples_give_a_table_stacks_and_a_picture() {
    let (scratch, options) = (symbols::scratch(), "perf.data --kallsyms kallsyms --symfs fs");
    let table = scratch.tep(&format!("stat samples {options}")).quiet();
    assert_has_lines(
        &table,
        &["Samples of cpu-clock: 3 samples", "100.0% 100.0% 3 do_work [kernel.kallsyms]"],
    );
    let (folded, name) = (
        scratch.tep(&format!("export folded --weight count {options}")).quiet(),
        r"a\x3bb\x0a\x1b<c>",
    );
    assert_eq!(folded, format!("app;[unknown];{name};draw::area;do_work 2\napp;{name} 1\n"));
    scratch.tep(&format!("export flamegraph --weight count {options} -o it.svg")).quiet();
    let picture = scratch.shell("cat it.svg").quiet();
    assert!(picture.contains(r"<title>a\x3bb\x0a\x1b&lt;c&gt; (2 samples, 66.67%)"), "{picture}");
}
