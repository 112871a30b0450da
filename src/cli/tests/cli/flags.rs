//! The flags that `tep report` shares with trace-cmd, where the transcripts cannot show them: on
//! standard error, in the exit status, and where `tep` differs on purpose.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{format, record};

use crate::samples::{self, SECOND};
use crate::{Scratch, assert_has_lines, flag_samples, squeezed};

fn scratch() -> Scratch {
    Scratch::with(samples::all().into_iter().chain([("perf", samples::perf().bytes())]))
}

#[test]
fn formats_are_listed_from_version_7_too() {
    let scratch = scratch();
    let expected = scratch.tep("report --events parts-6").quiet();
    assert_eq!(scratch.tep("report --events parts-zstd").quiet(), expected);
}

#[test]
fn an_empty_or_partial_list_says_why() {
    let scratch = scratch();
    assert_eq!(scratch.tep("report -P ticks").expect(0, "ticks: it has no kernel strings"), "");
    scratch.tep("report -f perf").expect(0, "perf: it has no kernel symbols");
    scratch.tep("report -E ticks perf").expect(0, "only the events of the first file, ticks");
    let named = Dat::new(Variant::Plain, samples::kernel(), &[&[]]).buffer("b", 4096, &[&[1]]);
    scratch.write("named", named.bytes());
    scratch.tep("report --cpus named").expect(0, "the top buffer has no record");
}

#[test]
fn a_format_that_cannot_be_parsed_fails_the_check() {
    let with = |format: String| {
        let mut dat = samples::ticks(Variant::Plain);
        dat.kernel.formats.push(format);
        Scratch::with([("trace.dat", dat.bytes())]).tep("report --check-events")
    };
    with("name: bad\nID: 7\nformat:\n\tfield:int;;;\n".into()).expect(1, "test:bad");
    with(format("odd", 7, &[], r#""%d", 1 +* )"#)).expect(0, "test:odd: its print format is not");
}

#[test]
fn an_offset_moves_the_first_file_too_and_perf_data() {
    let scratch = scratch();
    let first = |arguments: &str| scratch.tep(&format!("report -t --first-event {arguments}"));
    assert_has_lines(&first("-i ticks --ts-offset -7").quiet(), &["0 First event: 0.999999993"]);
    let moved = first("-i perf --ts2secs 2000000000 --ts-offset 1").quiet();
    assert_has_lines(&moved, &["0 First event: 0.500001001", "1 First event: 0.500000500"]);
    first("--ts-offset 5 ticks").expect(2, "--ts-offset must come after the -i FILE");
    first("-i ticks --ts-offset -1000000001").expect(2, "takes a time below 0");
}

#[test]
fn times_that_go_backwards_are_reported_unless_quiet() {
    let scratch = scratch();
    let warning = |cpu| {
        format!(
            "WARNING: Record on cpu {cpu} went backwards: 3000000000 to 2000000000 delta: -1000000000\n\n"
        )
    };
    let ran = scratch.tep("report --ts-check backwards");
    assert_eq!(ran.err, format!("{}b: {}", warning(0), warning(1)));
    assert_eq!(ran.expect(0, ""), scratch.tep("report --ts-check -q backwards").quiet());
    scratch.tep("report --ts-check buffers").quiet();
}

#[test]
fn wakeup_latencies_that_are_missing_or_doubtful_say_why() {
    let scratch = scratch();
    scratch.tep("report -w wakeups").quiet();
    scratch.tep("report -w ticks").expect(0, "it needs sched_wakeup and sched_switch");
    scratch.tep("report -w wakeups ticks").expect(2, "-w goes with one trace");
    let mut dat = flag_samples::wakeups();
    scratch.write("cycles", Dat { clock: "x86-tsc", ..dat.clone() }.bytes());
    scratch.tep("report -w cycles").expect(0, "thousands of ticks");
    scratch.tep("report -w --ts2secs 1000000000 cycles").quiet();
    dat.buffers[0].cpus[0].insert(2, Item::Lost(Some(1)));
    scratch.write("lossy", dat.bytes());
    scratch.tep("report -w lossy").expect(0, "events were lost, so -w may pair");
}

#[test]
fn a_filter_is_shown_with_the_names_of_its_values() {
    let mut dat = samples::ticks(Variant::Plain);
    let print = r#""%s", __print_flags(REC->mode, "|", { 1, "READ" }, { 2, "WRITE" })"#;
    dat.kernel.formats.push(format("open", 7, &[("int mode", 4, true)], print));
    let arguments = r#"report -T --version -i trace.dat -F open:mode=="READ"||mode&"WRITE""#;
    let text = Scratch::with([("trace.dat", dat.bytes())]).tep(arguments).quiet();
    assert_has_lines(&text, &[r#"'open: (mode == "READ") || (mode & "WRITE")'"#]);
}

#[test]
fn a_time_pasted_from_an_adjusted_report_keeps_its_record() {
    let scratch = scratch();
    for options in
        ["--raw-ts date", "--nodate date", "--ts2secs 7 counter", "-i ticks --ts-offset 900"]
    {
        let whole = scratch.tep(&format!("report {options} --buffer=")).quiet();
        let line = whole.lines().nth(2).unwrap();
        let time = line.split(": tick").next().unwrap().rsplit(' ').next().unwrap();
        let time = time.trim_start_matches('.');
        let kept =
            scratch.tep(&format!("report {options} --buffer= --since {time} --until {time}"));
        assert_eq!(kept.quiet(), format!("cpus=2\n{line}\n"), "{options}");
    }
}

#[test]
fn merging_ticks_with_nanoseconds_gets_a_warning() {
    let scratch = scratch();
    scratch.tep("report ticks counter").expect(0, "counter: its ticks are merged with nanoseconds");
    scratch.tep("report -i ticks -i counter --ts2secs 1000").quiet();
    scratch.tep("report counter counter").quiet();
}

#[test]
fn quiet_silences_warnings_and_not_failures() {
    let scratch = scratch();
    scratch.tep("report -O parent=yes functions").expect(0, "-O ftrace:parent=yes is ignored");
    for quiet in ["-q", "-V2", "--verbose=none"] {
        scratch.tep(&format!("report {quiet} -O parent=yes -r tock functions")).quiet();
        scratch.tep(&format!("report {quiet} absent")).expect(1, "absent: No such file");
    }
    scratch.tep("report --verbose=loud ticks").expect(2, "the levels are 0 to 6");
}

#[test]
fn profiles_are_refused_with_advice() {
    for flag in ["--profile", "-H a,b/c,d", "-G", "--by-comm", "--prof"] {
        let advice = "use `tep stat`";
        assert_eq!(Scratch::with([]).tep(&format!("report {flag}")).expect(2, advice), "");
    }
}

#[test]
fn the_version_of_tep_is_not_that_of_the_recorder() {
    assert!(Scratch::with([]).tep("-V").quiet().starts_with("tep "));
}

#[test]
fn every_command_takes_its_file_after_i() {
    let scratch = scratch();
    for (command, rest) in
        [("info", ""), ("describe", ""), ("describe", "tick"), ("export json", "")]
    {
        let expected = scratch.tep(&format!("{command} ticks {rest}")).quiet();
        assert_eq!(scratch.tep(&format!("{command} -i ticks {rest}")).quiet(), expected);
    }
    scratch.tep("export ctf -i ticks -o ctf").quiet();
    for arguments in ["info -i ticks date", "export json -i ticks date", "describe -i ticks a b"] {
        scratch.tep(arguments).expect(2, "cannot be used with");
    }
}

#[test]
fn a_call_without_a_name_shows_its_address_whether_or_not_it_has_callees() {
    let mut graph = samples::graph(false, 8, false);
    // This is the return of the nameless leaf.
    graph.buffers[0].cpus[0].remove(4);
    let text = Scratch::with([("trace.dat", graph.bytes())]).tep("report").quiet();
    assert!(squeezed(&text).contains("| 10() {\n"), "{text}");
}

#[test]
fn lists_and_facts_are_escaped_on_a_terminal() {
    const CLEAR: &str = "\x1b[2J";
    let mut kernel = samples::kernel();
    kernel.kallsyms = format!("1000 T {CLEAR}\n");
    kernel.printk = format!("0x10 : \"{CLEAR}\"\n");
    kernel.systems.push((CLEAR, vec![format(&format!("e{CLEAR}"), 7, &[], r#""e""#)]));
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0].push(Item::Event(SECOND, record(false, 7).done()));
    let dat = [2, 5, 9].into_iter().fold(dat, |dat, id| dat.option(id, |out| out.name(CLEAR)));
    let scratch = Scratch::with([("trace.dat", dat.bytes())]);
    for flag in ["-f", "-P", "-E", "--events", "--stat", "--uname", "--version", "-T -F e..2J"] {
        let text = scratch.shell(&format!("script -qec 'tep report {flag}' /dev/null")).quiet();
        assert!(text.contains(r"\x1b[2J") && !text.contains(CLEAR), "{flag}: {text:?}");
    }
}

#[test]
fn a_format_is_described_from_a_pipe_and_whatever_became_of_its_blank_lines() {
    let text = format("tick", 1, &[("int n", 4, true), ("int m", 4, true)], r#""%d", REC->n"#);
    let scratch = Scratch::with([("format", text.into_bytes())]);
    let expected = scratch.tep("describe format").quiet();
    for script in [
        "cat format | tep describe -",
        "cat format | tep describe /dev/stdin tick",
        "tep describe -i - <format",
        "grep . format >dense; tep describe dense",
        "grep . format | sed 's/$/\\r/' | tep describe -",
        "sed G format | tep describe -",
    ] {
        assert_eq!(scratch.shell(script).quiet(), expected, "{script}");
    }
    scratch.shell("head -n 9 format | tep describe -").expect(1, "tep: -: ");
}
