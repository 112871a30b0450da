//! The pairing of each kind of span, its rules for gaps, and the choosing of spans.

use tep_analysis::Analysis;
use tep_analysis::spans::{Kind, Options, Span, Spans, Status};
use tep_file::Selection;

type Choice = for<'t> fn(Selection<'t>) -> Selection<'t>;

fn collect<T>(
    script: &str,
    kind: Kind,
    choice: Choice,
    show: impl Fn(&Span, &Spans) -> T,
) -> Vec<T> {
    let trace = crate::open(tep_builder::script::trace(script).bytes());
    let chosen = choice(trace.select()).predicate().unwrap();
    let options = Options { kinds: kind.into(), chosen, with_stacks: true, ..Options::default() };
    let (mut spans, mut all) = (Spans::new(&trace, options), Vec::new());
    for record in trace.records_where(spans.records_needed()) {
        spans.feed(&record.unwrap());
        all.extend(spans.ended().map(|span| show(span, &spans)));
    }
    spans.finish(None);
    all.extend(spans.ended().map(|span| show(span, &spans)));
    all
}

/// `name start-end`, with `?` beside a time that no record gave, and the status unless it is complete.
fn text(span: &Span, spans: &Spans) -> String {
    let [before, after] = [span.has_start, span.has_end].map(|seen| if seen { "" } else { "?" });
    let status = if span.status == Status::Complete { "" } else { span.status.name() };
    let name = spans.name(span.name).escape_ascii();
    format!("{name} {before}{}-{}{after} {status}", span.start, span.end).trim().into()
}

fn listed(script: &str, kind: Kind) -> Vec<String> {
    collect(script, kind, |all| all, text)
}

#[test]
fn a_wakeup_runs_from_the_first_waking_of_a_task_that_is_not_runnable() {
    let script = "
        10 0 1 switch 1 S 2
        20 0 2 waking 1 0
        22 0 2 wakeup 1 0
        25 0 2 waking 1 0
        30 0 2 switch 2 R+ 1
        35 0 1 waking 2 0
        40 0 1 new 3 1
        45 1 0 switch 0 R 3
        50 1 3 waking 1 0
        55 0 1 switch 1 S 2
        60 1 3 wakeup 1 0
        65 0 2 switch 2 S 1
        70 0 1 waking 2 0
        80 0 1 waking 4 0
        90 1 4 switch 4 S 0";
    assert_eq!(listed(script, Kind::Wakeups), ["t1 20-30", "t3 40-45", "t2 70-90? unfinished"]);
}

#[test]
fn sched_wakeup_serves_only_where_there_is_no_sched_waking() {
    let alone = "10 0 2 wakeup 1 0\n30 0 2 switch 2 S 1";
    assert_eq!(listed(alone, Kind::Wakeups), ["t1 10-30"]);
    let both = "10 0 2 wakeup 1 0\n20 0 2 waking 2 0\n30 0 2 switch 2 S 1";
    assert_eq!(listed(both, Kind::Wakeups), ["t1 ?10-30 unfinished"]);
}

#[test]
fn turns_leave_out_idle_and_are_not_joined_across_a_hidden_switch() {
    let script = "
        5 0 1 mark hello
        10 0 1 switch 1 S 2
        20 0 2 switch 2 S 0
        30 0 0 switch 0 R 1
        40 0 3 switch 3 S 2
        50 0 2 mark bye";
    let rest = ["t1 30-40? unfinished", "t3 ?40-40 unfinished", "t2 40-50? unfinished"];
    assert_eq!(
        listed(script, Kind::Cpu),
        [&["t1 ?5-10 unfinished", "t2 10-20"], &rest[..]].concat()
    );
}

#[test]
fn a_call_is_one_span_in_either_order_of_its_two_families() {
    let raw_first = "10 0 1 enter 0\n11 0 1 enter_read 0\n20 0 1 exit 0 5\n21 0 1 exit_read 0 5";
    let raw_last = "9 0 1 enter_read 0\n10 0 1 enter 0\n19 0 1 exit_read 0 5\n20 0 1 exit 0 5";
    for script in [raw_first, raw_last, "10 0 1 enter_read 0\n20 1 1 exit_read 0 5"] {
        assert_eq!(listed(script, Kind::Syscalls), ["read 10-20"]);
        let kept = collect(script, Kind::Syscalls, |it| it.filter("sys_exit_read: ret == 5"), text);
        assert_eq!(kept, ["read 10-20"]);
        let kept = collect(script, Kind::Syscalls, |it| it.filter("sys_exit_read: ret == 6"), text);
        assert!(kept.is_empty());
    }
    let no_entry = "10 0 1 exit 0 5\n11 0 1 exit_read 0 5";
    assert_eq!(listed(no_entry, Kind::Syscalls), ["read ?10-10 unfinished"]);
}

#[test]
fn calls_that_return_oddly_or_never() {
    let script = "
        10 0 1 enter 56
        15 1 2 exit 56 0
        20 0 1 exit 56 2
        30 0 1 enter 15
        31 0 1 exit -1 0
        40 1 2 enter 231
        45 1 2 switch 2 Z 0
        50 0 1 enter 9999
        60 0 1 exit 9999 -38";
    let expected =
        ["clone 10-20", "rt_sigreturn 30-31", "exit_group 40-45? unfinished", "syscall_9999 50-60"];
    assert_eq!(listed(script, Kind::Syscalls), expected);
}

#[test]
fn interrupts_nest_on_their_cpu() {
    let script = "
        10 0 1 soft 1
        11 1 2 irq 9 disk
        12 0 1 timer 236
        15 0 1 timer_end 236
        16 1 2 irq_end 9
        17 1 2 irq 9 net
        18 1 2 irq_end 9
        20 0 1 soft_end 1";
    let found = collect(script, Kind::Irqs, |all| all, |it, spans| (text(it, spans), it.self_time));
    let expected =
        [("local_timer 12-15", 3), ("disk 11-16", 5), ("net 17-18", 1), ("TIMER 10-20", 7)];
    assert_eq!(found, expected.map(|(text, own)| (text.to_owned(), own)));
}

#[test]
fn a_flush_completes_at_sector_minus_one() {
    let script = "
        10 0 1 issue 8388608 0 0 FF
        11 0 1 issue 8388608 0 8 RA
        12 0 1 issue 8388609 0 8 WFS
        20 1 0 complete 8388608 -1 0 FF 0
        21 1 0 complete 8388608 0 0 WS 0
        22 1 0 complete 8388609 0 8 WFS 0
        23 1 0 complete 8388609 0 0 WFS 0
        24 0 1 issue 8388608 0 8 RA
        30 1 0 complete 8388608 0 8 RA 0";
    let expected =
        ["8,0 flush 10-20", "8,1 write 12-22", "8,0 read 11-24? unfinished", "8,0 read 24-30"];
    assert_eq!(listed(script, Kind::Block), expected);
}

#[test]
fn functions_have_stacks_and_self_time_without_their_sleep() {
    let script = "
        10 0 1 call outer 0
        12 0 1 call inner 1
        15 0 1 switch 1 D 0
        16 0 1 call leaf 2
        16 0 0 call leaf 0
        17 1 0 call leaf 0
        18 0 0 return leaf 0
        19 1 0 return leaf 0
        40 1 0 waking 1 1
        45 1 0 switch 0 R 1
        50 1 1 return inner 1
        60 1 1 return outer 0";
    let show = |span: &Span, spans: &Spans| {
        let stack = spans.stack(span.stack).into_iter().map(|it| spans.name(it).to_vec());
        let stack = String::from_utf8(stack.collect::<Vec<_>>().join(&b';')).unwrap();
        format!("{stack} {} {:?}", span.self_running(), span.states.map(|it| it.all()))
    };
    let expected = [
        "leaf 2 Some([2, 0, 0, 0])",
        "leaf 2 Some([2, 0, 0, 0])",
        "outer;inner;leaf 34 None",
        "outer;inner 0 Some([8, 5, 0, 25])",
        "outer 12 Some([20, 5, 0, 25])",
    ];
    assert_eq!(collect(script, Kind::Functions, |all| all, show), expected);
}

#[test]
fn without_switches_the_time_in_the_scheduler_is_off_the_cpu() {
    let script = "
        10 0 1 call outer 0
        12 0 1 call schedule 1
        13 0 1 call leaf 2
        15 0 1 return leaf 2
        50 1 1 return schedule 1
        60 1 1 return outer 0";
    let times = collect(script, Kind::Functions, |all| all, |it, _| (it.own_time(), it.off_cpu));
    assert_eq!(times, [(2, 0), (0, 36), (12, 36)]);
}

#[test]
fn a_function_after_the_switch_of_its_thread_is_not_asleep() {
    let script = "15 0 1 switch 1 S 0\n16 0 1 call leaf 0\n19 0 1 return leaf 0";
    assert_eq!(collect(script, Kind::Functions, |all| all, |it, _| it.own_time()), [3]);
}

/// perf records only the switches away from a task that it follows.
#[test]
fn a_missing_switch_leaves_only_the_span_around_it_without_states() {
    let script = "
        10 0 1 enter 0
        12 0 1 switch 1 S 0
        30 0 1 exit 0 0
        40 0 1 enter 0
        45 0 1 exit 0 0";
    let states = collect(script, Kind::Syscalls, |it| it, |it, _| it.states.map(|it| it.all()));
    assert_eq!(states, [None, Some([5, 0, 0, 0])]);
}

#[test]
fn a_work_item_is_named_by_its_function() {
    assert_eq!(listed("10 0 1 work 77 inner\n20 0 1 work_end 77", Kind::Work), ["inner 10-20"]);
}

#[test]
fn markers_nest_on_a_thread_or_pair_by_id() {
    let script = "
        5 0 1 mark E|1
        10 0 1 mark B|1|frame
        11 1 2 mark B|1|save
        12 0 1 mark B|1|lay out
        13 0 1 mark S|1|request|7
        14 0 1 mark S|1|request|8
        15 0 1 mark E
        16 1 2 mark F|1|request|7
        20 0 1 mark E|1";
    let complete = ["?5-5 unfinished", "lay out 12-15", "request 13-16", "frame 10-20"];
    let open = ["request 14-20? unfinished", "save 11-20? unfinished"];
    assert_eq!(listed(script, Kind::Markers), [&complete[..], &open].concat());
}

#[test]
fn states_add_up_and_are_known_before_the_first_switch() {
    let script = "
        1 0 1 mark B|1|early
        3 0 1 mark E|1
        10 0 1 mark B|1|frame
        11 1 2 waking 1 0
        12 0 1 switch 1 S 0
        15 1 2 wakeup 1 0
        19 0 0 switch 0 R 1
        20 0 1 switch 1 I 0
        30 1 2 waking 1 0
        31 0 0 switch 0 R 1
        32 0 1 switch 1 R+ 3
        52 0 3 switch 3 S 1
        60 0 1 mark E|1";
    let states =
        |script| collect(script, Kind::Markers, |it| it, |it, _| it.states.map(|it| it.all()));
    assert_eq!(states(script), [Some([2, 0, 0, 0]), Some([12, 25, 13, 0])]);
    assert_eq!(states("1 0 1 mark B|1|a\n3 0 1 mark E|1"), [None]);
}

const WITH_GAP: &str = "
    10 0 1 mark B|1|across
    11 0 1 switch 1 R 2
    12 1 3 switch 3 S 4
    13 1 4 waking 3 1
    lost 1
    20 0 2 enter 0
    21 0 2 exit 0 0
    22 0 2 switch 2 S 1
    23 0 1 mark B|1|from inside
    50 1 3 switch 3 S 0
    60 0 1 mark B|1|after
    61 0 1 mark E|1
    62 0 1 mark E|1
    63 0 1 mark E|1";

#[test]
fn a_gap_cuts_the_spans_of_tasks_on_every_cpu_and_counts_each_once() {
    let markers = ["across 10-13? cut", "from inside 23-50? cut", "after 60-61"];
    assert_eq!(listed(WITH_GAP, Kind::Markers), markers);
    assert_eq!(listed(WITH_GAP, Kind::Syscalls), ["read 20-21 cut"]);
    assert_eq!(listed(WITH_GAP, Kind::Wakeups), ["t3 13-13? cut"]);
}

#[test]
fn a_gap_cuts_only_the_turns_on_its_own_cpu() {
    let expected = ["t4 12-13? cut", "t2 11-22", "t3 ?50-50 cut", "t1 22-63? unfinished"];
    assert_eq!(listed(WITH_GAP, Kind::Cpu)[2..], expected);
}

#[test]
fn the_time_before_a_late_cpu_and_after_a_full_one_is_a_gap() {
    let calls = "10 0 1 enter 0\n11 0 1 exit 0 0\n30 0 1 enter 1\n31 0 1 exit 1 0";
    let late = format!("{calls}\nlost 1\n20 1 2 mark hello");
    assert_eq!(listed(&late, Kind::Syscalls), ["read 10-11 cut", "write 30-31"]);
    let full = format!("{calls}\n20 1 2 mark hello\ndropped 1");
    assert_eq!(listed(&full, Kind::Syscalls), ["read 10-11", "write 30-31 cut"]);
}

#[test]
fn a_second_buffer_neither_doubles_spans_nor_cuts_those_of_the_first() {
    let calls = "10 0 1 enter 0\n20 0 1 exit 0 0";
    let script = format!("{calls}\nbuffer\n11 0 1 enter 0\nlost 0\n21 0 1 exit 0 0");
    assert_eq!(listed(&script, Kind::Syscalls), ["read 10-20"]);
    let script = format!("{calls}\nbuffer\n11 0 1 enter 0\n21 0 1 exit 0 0");
    assert_eq!(collect(&script, Kind::Syscalls, |it| it.buffer(1), text), ["read 11-21"]);
}

#[test]
fn a_choice_of_records_chooses_whole_spans() {
    let script = "
        10 0 1 enter 0
        11 0 1 switch 1 S 2
        12 0 2 enter 1
        13 0 2 waking 1 1
        14 0 2 exit 1 -9
        20 1 0 switch 0 R 1
        30 1 1 exit 0 0";
    let calls = |choice| collect(script, Kind::Syscalls, choice, text);
    assert_eq!(calls(|it| it.time(15..16)), ["read 10-30"]);
    assert_eq!(calls(|it| it.cpu(0)), ["write 12-14", "read 10-30"]);
    assert_eq!(calls(|it| it.comm("t2")), ["write 12-14"]);
    assert_eq!(calls(|it| it.filter("sys_exit: ret < 0")), ["write 12-14"]);
    let wakeups = |choice| collect(script, Kind::Wakeups, choice, text);
    assert_eq!(wakeups(|it| it.pid(1).cpu(1)), ["t1 13-20"]);
    assert!(wakeups(|it| it.pid(2)).is_empty());
}
