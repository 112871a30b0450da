//! Arguments, exit statuses, pipes and terminals.

use tep_builder::dat::Variant;

use crate::{Scratch, samples};

fn with_ticks() -> Scratch {
    Scratch::with([("trace.dat", samples::ticks(Variant::Zstd).bytes())])
}

#[test]
fn bad_usage_gives_status_2_and_the_nearest_names() {
    let scratch = with_ticks();
    for (arguments, message) in [
        ("", "Usage: tep"),
        ("reprot", "similar subcommand"),
        ("report --frobnicate", "unexpected argument"),
        ("report --cpu 3-1", "a range such as 2-3"),
        ("report --since 1,5", "a time such as"),
        ("report --since 2 --until 1", "--since is later than --until"),
        ("report -O tailprnt", "fgraph:tailprint"),
        ("report --ts", "unexpected argument"),
        (r"report -r \(", "--raw-event"),
        ("report --buffer big", r#"no buffer "big""#),
        ("report -e tock", r#"no event "tock"; nearest: test:tick"#),
        ("report -F tock", r#"no event "tock"; nearest: test:tick"#),
        ("report -F tick:comon_pid==1", r#"no field "comon_pid"; nearest: common_pid"#),
        ("report -F tick:(n==1", "bad filter"),
        ("describe trace.dat tock", r#"no event "tock"; nearest: test:tick"#),
    ] {
        assert_eq!(scratch.tep(arguments).expect(2, message), "", "{arguments}");
    }
}

#[test]
fn bad_input_gives_status_1_and_names_the_file() {
    let scratch =
        Scratch::with([("notes", b"some text that is no trace".to_vec()), ("nil", vec![])]);
    for command in ["report", "info", "describe"] {
        scratch.tep(&format!("{command} absent")).expect(1, "tep: absent: No such file");
        scratch.tep(&format!("{command} notes")).expect(1, "tep: notes: not a trace.dat or perf");
        scratch.tep(&format!("{command} nil")).expect(1, "tep: nil: the file is cut at byte 0");
    }
}

#[test]
fn output_that_cannot_be_written_gives_status_1() {
    for command in ["report", "info", "describe"] {
        let ran = with_ticks().shell(&format!("tep {command} trace.dat >/dev/full"));
        ran.expect(1, "cannot write the output: No space left");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::with([("trace.dat", samples::switches(10_000))]);
    let text = scratch.shell("{ tep report; echo $? >status; } | head -n 1; cat status").quiet();
    assert_eq!(text, "cpus=1\n0\n");
}

#[test]
fn a_trace_can_come_through_a_pipe() {
    let scratch = with_ticks();
    for command in ["report", "info", "describe"] {
        let expected = scratch.tep(&format!("{command} trace.dat")).quiet();
        for name in ["-", "/dev/stdin"] {
            assert_eq!(
                scratch.shell(&format!("cat trace.dat | tep {command} {name}")).quiet(),
                expected
            );
        }
    }
}

#[test]
fn control_characters_are_escaped_on_a_terminal_and_nowhere_else() {
    let scratch = Scratch::with([("trace.dat", samples::texts(&[b"\x1b[2J\x07\xc2\x9b\xc3\xa9"]))]);
    assert!(scratch.tep("report").quiet().contains("\x1b[2J\x07\u{9b}é"));
    for command in ["report", "describe"] {
        let text =
            scratch.shell(&format!("script -qec 'tep {command} trace.dat' /dev/null")).quiet();
        assert!(text.contains(r"\x1b[2J\x07\xc2\x9bé") && !text.contains("\x1b[2J"), "{text:?}");
    }
}

/// `tep` waits for the reader of its output, which makes the work long enough for a bar.
#[test]
fn progress_shows_on_a_terminal_unless_standard_output_is_a_pipe() {
    let scratch = Scratch::with([("trace.dat", samples::switches(10_000))]);
    let on_terminal = |command: &str| {
        scratch.shell(&format!("TERM=xterm script -qec '{command}' /dev/null")).quiet()
    };
    let to_file =
        "mkfifo slow; (sleep 1; cat) <slow >saved & tep export json trace.dat -o slow; wait";
    assert!(on_terminal(to_file).contains('%'));
    assert_eq!(scratch.shell("cat saved").quiet(), scratch.tep("export json trace.dat").quiet());
    assert!(!on_terminal("tep report | (sleep 1; cat) >saved").contains('%'));
}

#[test]
fn each_command_has_examples_completions_and_a_man_page() {
    let scratch = Scratch::with([]);
    scratch.tep("man .").quiet();
    assert!(scratch.shell("cat tep.1").quiet().contains("Exit status"));
    for command in ["report", "info", "describe", "completions"] {
        assert!(scratch.tep(&format!("{command} --help")).quiet().contains("Examples:"));
        assert!(scratch.shell(&format!("cat tep-{command}.1")).quiet().contains("Examples:"));
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(scratch.tep(&format!("completions {shell}")).quiet().contains("align-ts"));
    }
}
