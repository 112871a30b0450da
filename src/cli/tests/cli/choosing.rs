//! Choosing records, which must be the same in the report and in an export.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::perf::Perf;
use tep_builder::{Kernel, Out, TICK, format};

use crate::{Scratch, assert_has_lines};

const SECOND: u64 = 1_000_000_000;

fn record(id: u16, pid: u64) -> Out {
    let mut out = Out::new(false);
    out.number(2, id.into()).number(2, 0).number(4, pid);
    out
}

fn comm(name: &str) -> Vec<u8> {
    format!("{name:\0<16}").into()
}

fn kernel() -> Kernel {
    let mut kernel = Kernel::new(false, 8);
    let switch = [
        ("char prev_comm[16]", 16, false),
        ("pid_t prev_pid", 4, true),
        ("int prev_prio", 4, true),
        ("long prev_state", 8, true),
        ("char next_comm[16]", 16, false),
        ("pid_t next_pid", 4, true),
        ("int next_prio", 4, true),
    ];
    let states = r#""%s", __print_flags(REC->prev_state & 3, "|", { 1, "S" }, { 2, "D" })"#;
    let waking = [("char comm[16]", 16, false), ("pid_t pid", 4, true)];
    let sched = vec![
        format("sched_switch", 1, &switch, states),
        format("sched_waking", 2, &waking, r#""%d", REC->pid"#),
    ];
    let raw = vec![format("sys_enter", 3, &[], r#""""#)];
    kernel.systems = vec![("sched", sched), ("raw_syscalls", raw)];
    kernel
}

/// `worker` (42) wakes `newcomer` (77), which the kernel has not saved, and then leaves it the CPU.
fn scratch() -> Scratch {
    let tick = |pid| record(TICK, pid).number(4, pid).done();
    let mut switch = record(1, 42);
    switch.raw(comm("worker")).numbers(4, &[42, 120]).number(8, 2);
    switch.raw(comm("newcomer")).numbers(4, &[77, 120]);
    let waking = record(2, 42).raw(comm("newcomer")).number(4, 77).done();
    let at = |milliseconds: u64, record| Item::Event(5 * SECOND + milliseconds * 1_000_000, record);
    let mut tasks = Dat::new(Variant::Plain, kernel(), &[&[], &[]]);
    tasks.buffers[0].cpus = vec![
        vec![at(0, tick(42)), at(100, waking), at(200, switch.done())],
        vec![at(300, tick(77)), Item::Lost(Some(3)), at(400, record(3, 0).done())],
    ];
    let mut calls = tasks.clone();
    calls.kernel.systems.push(("syscalls", vec![format("sys_enter_read", 4, &[], r#""""#)]));

    let times: &[u64] = &[SECOND + 400, 2 * SECOND - 400, 3 * SECOND + 700, 4 * SECOND];
    let clock = |clock| Dat { clock, ..Dat::new(Variant::Plain, kernel(), &[times]) }.bytes();
    let buffers =
        Dat::new(Variant::Plain, kernel(), &[&[1], &[2]]).buffer("b", 4096, &[&[3], &[4]]);
    let perf = Perf::new(kernel()).comm(1, 1, "main").tick(times[0], 0, 1, 0);
    let perf = perf.tick(times[1], 1, 2, 1).clock(times[2], &[]).tick(times[3], 1, 3, 3);
    Scratch::with([
        ("tasks", tasks.bytes()),
        ("calls", calls.bytes()),
        ("local", clock("local")),
        ("boot", clock("boot")),
        ("ticks", clock("counter")),
        ("buffers", buffers.bytes()),
        ("perf", perf.bytes()),
    ])
}

/// The time and the event of each line of a report.
fn lines(report: &str) -> Vec<(String, String)> {
    let pattern = regex::bytes::Regex::new(r"(?-u) ([0-9.]+): ([a-z_-]+):").unwrap();
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    pattern.captures_iter(report.as_bytes()).map(|it| (text(&it[1]), text(&it[2]))).collect()
}

/// The events that both commands keep.
#[track_caller]
fn kept(scratch: &Scratch, arguments: &str) -> String {
    let report = lines(&scratch.tep(&format!("report {arguments}")).quiet());
    let reported: Vec<_> = report.iter().map(|(_, event)| event).collect();
    let json = scratch.tep(&format!("export json {arguments}")).quiet();
    let exported = json.split(r#""event":""#).skip(1).filter_map(|rest| rest.split('"').next());
    let exported: Vec<_> = exported.collect();
    assert_eq!(reported, exported, "{arguments}");
    exported.join(" ")
}

#[test]
fn each_option_keeps_the_same_events_in_both_commands() {
    let scratch = scratch();
    for (arguments, expected) in [
        ("tasks -e sched_*", "sched_waking sched_switch"),
        ("tasks -e raw*:*,t[a-z]c?", "tick tick sys_enter"),
        ("tasks -x tick,*_waking", "sched_switch sys_enter"),
        ("tasks -e sched:* -x sched_waking", "sched_switch"),
        ("tasks --pid 77", "tick"),
        ("tasks --task 77", "sched_waking sched_switch tick"),
        ("tasks --pid 0 --task 77 --cpu 1", "tick sys_enter"),
        ("tasks --comm new* --cpu 1", "tick"),
        ("tasks -F sched:sched_switch:prev_state==\"D\"", "sched_switch"),
        ("tasks -e tick -F tick:COMM==\"newcomer\"", "tick"),
        ("tasks --since +0.1 --until +200ms", "sched_waking sched_switch"),
        ("tasks --since 5.3", "tick sys_enter"),
        ("buffers --cpu 1", "tick tick"),
        ("perf -e cpu-clock", "cpu-clock"),
        ("perf --pid 1", "tick tick cpu-clock tick"),
        ("perf --pid 2", "tick"),
        ("perf -F cpu-clock:COMM==\"main\"&&CPU==0", "cpu-clock"),
    ] {
        assert_eq!(kept(&scratch, arguments), expected, "{arguments}");
    }
}

#[test]
fn info_counts_the_chosen_records_and_describe_samples_them() {
    let scratch = scratch();
    let info = scratch.tep("info tasks --task 77").quiet();
    assert_has_lines(&info, &["Chosen: 3 of 5 records", "First: 5.100000000 s", "1 test:tick"]);
    let described = scratch.tep("describe tasks --pid 77").quiet();
    assert!(described.contains("n=77") && !described.contains("sched"), "{described}");
    scratch.write("format", &kernel().formats[0]);
    scratch.tep("describe format --pid 77").expect(2, "no records to choose from");
}

#[test]
fn a_task_has_its_name_whichever_records_are_chosen() {
    let scratch = scratch();
    for choice in ["-e tick", "-F tick", "--cpu 1", "--since +0.3"] {
        let report = scratch.tep(&format!("report {choice} tasks")).quiet();
        assert!(report.contains("newcomer-77 "), "{choice}: {report}");
        let json = scratch.tep(&format!("export json {choice} tasks")).quiet();
        assert!(json.contains(r#""pid":77,"comm":"newcomer""#), "{choice}: {json}");
    }
}

#[test]
fn only_its_place_and_time_hide_a_gap() {
    let scratch = scratch();
    let has_gap =
        |choice| scratch.tep(&format!("report {choice} tasks")).quiet().contains("DROPPED");
    assert_eq!(["-F tick", "-v -F sys_enter", "-x sys_enter", "--pid 42"].map(has_gap), [true; 4]);
    assert_eq!(["--cpu 0", "--until +0.2"].map(has_gap), [false; 2]);
}

#[test]
fn a_time_from_the_report_keeps_just_its_record() {
    let scratch = scratch();
    for file in ["local", "boot", "ticks", "perf"] {
        for options in ["", "-t", "--align-ts", "--raw-ts"] {
            let report = |more: &str| lines(&scratch.tep(&format!("report {more} {file}")).quiet());
            let all = report(options);
            assert_eq!(all.len(), 4);
            for line @ (time, _) in &all {
                let range = format!("--since {time} --until {time}");
                assert_eq!(
                    report(&format!("{options} {range}")),
                    std::slice::from_ref(line),
                    "{file} {options}"
                );
            }
            // One from a report that was not aligned serves in any, and in an export.
            let range = format!("--since {0} --until {0}", report("")[3].0);
            assert_eq!(report(&format!("{options} {range}")), all[3..], "{file} {options}");
            assert_eq!(kept(&scratch, &format!("{range} {file}")), "tick");
        }
    }
    assert_eq!(kept(&scratch, "boot --since 3"), "tick tick");
    assert_eq!(kept(&scratch, "local --since 4000000000ns"), "tick");
    assert_eq!(kept(&scratch, "ticks --until +0"), "tick");
}

#[test]
fn merged_files_count_from_the_first_record_of_all() {
    let ran = scratch().tep("report --since +3.5 --until +4 local tasks");
    let out = ran.expect(0, "local: nothing is kept");
    assert_eq!(lines(&out), [("5.000000".into(), "tick".into())]);
}

#[test]
fn a_choice_that_keeps_nothing_says_why() {
    let scratch = scratch();
    for (arguments, reason) in [
        ("tasks --cpu 5", "the CPUs with records are 0-1"),
        ("tasks --since 6", "from 5.000000000 to 5.400000000 s, or +0 to +0.400000000"),
        ("tasks --pid 9", "the busiest threads are 42, 0, 77"),
        ("tasks --comm workr", "no task is called \"workr\"; nearest: worker"),
        ("tasks -e tick -x t*", "is also excluded"),
        ("tasks -F tick:n==1", "the filters drop every record of test:tick (2 in all)"),
        ("tasks --pid 77 --cpu 0", "each alone keeps some: 3 by CPU, 1 by task"),
        ("calls -e syscalls:*", "has records of raw_syscalls and not of syscalls"),
        ("local -F sched_switch", "no records of sched:sched_switch; it has test:tick"),
    ] {
        for command in ["report", "export json", "info", "describe"] {
            let out = scratch.tep(&format!("{command} {arguments}")).expect(0, reason);
            assert!(!out.contains("tick"), "{arguments}: {out}");
        }
    }
}

#[test]
fn a_choice_that_cannot_be_meant_is_refused() {
    let scratch = scratch();
    for (arguments, message) in [
        ("tasks -e syscalls:*", "the trace has raw_syscalls and not syscalls"),
        ("tasks -F n==1", "`.*: n==1`"),
        ("tasks --pid worker", "--comm takes"),
        ("tasks -x sched", "nearest: sched:*"),
        ("tasks -F sched_switch:prev_state==\"d\"", "no value named \"d\"; nearest: D"),
        (
            "tasks -F tick:n==1||n==2&&CPU==0",
            "`(n==1||n==2)&&CPU==0`, and C as `n==1||(n==2&&CPU==0)`",
        ),
        ("tasks --since +2 --until +1", "--since is later than --until"),
        ("tasks --since 1min", "expected a time such as"),
        ("ticks --since +1ms", "the clock counter counts ticks"),
    ] {
        for command in ["report", "export json", "info", "describe"] {
            assert_eq!(scratch.tep(&format!("{command} {arguments}")).expect(2, message), "");
        }
    }
}
