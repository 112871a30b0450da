//! What babeltrace2 makes of the CTF. The corpus check compares every value.

use std::path::Path;
use std::process::Command;

use tep_export::{Export, Format};

use crate::{export, listing, open, samples, saved};

/// Its lines, and its warnings.
fn babeltrace(traces: &[&Path]) -> (Vec<String>, String) {
    let mut command = Command::new("babeltrace2");
    let output =
        command.args(["--clock-cycles", "--no-delta", "--fields=loglevel"]).args(traces).output();
    let output = output.expect("babeltrace2 must be installed");
    let warnings = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{warnings}");
    (String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect(), warnings)
}

fn read(bytes: Vec<u8>) -> (Vec<String>, String) {
    babeltrace(&[&saved(export(&open(bytes)), Format::Ctf).0])
}

#[test]
fn keywords_repeated_names_and_binary_data_are_read() {
    let (lines, _) = read(samples::awkward(true));
    let expected = "test:awkward: { cpu_id = 0, buffer = 0 }, { common_pid = 42, \
        common_comm = \"worker\", common_flags = 0, common_preempt_count = 0, \
        time = 18446744073709551615, align = -9223372036854775808, pid = -1, pid_2 = 255, \
        PID_3 = 7, vec = 3, vec_name_2 = \"NET_RX\", vec_name = 21, vec_name_name = \"A|C\", \
        function = 0xFFFFFFFF8100001C, function_name = \"start+0x1c\", \
        pair = [ [0] = -2, [1] = 2 ], mac = [ [0] = 0x1, [1] = 0x0, [2] = 0x0, [3] = 0xFF ]";
    assert!(lines[0].contains(expected), "{}", lines[0]);
    assert!(lines[2].contains("time = 18446744073709551615") && !lines[2].contains("align"));
}

#[test]
fn an_empty_string_does_not_show_an_earlier_text() {
    let (lines, _) = read(samples::named_then_unnamed());
    let unnamed = lines.iter().filter(|line| line.ends_with(r#"n = 0, n_name = "" }"#));
    assert_eq!((unnamed.count(), lines.len()), (100, 200));
}

#[test]
fn task_states_are_translated_for_trace_compass() {
    let (lines, _) = read(samples::awkward(false));
    let states: Vec<_> =
        lines.iter().filter_map(|line| line.split_once("prev_state_raw = ")).collect();
    let expected =
        [(0, "R", 0), (256, "R+", 0), (1, "S", 1), (2, "D", 2), (128, "I", 1), (32, "Z", 64)];
    for (index, (raw, name, old)) in expected.into_iter().enumerate() {
        assert_eq!(
            states[index].1,
            format!("{raw}, prev_state_name = {name:?}, prev_state = {old} }}")
        );
    }
}

#[test]
fn a_gap_is_an_event_and_a_warning() {
    let (lines, warnings) = read(samples::awkward(false));
    assert_eq!(lines.iter().filter(|line| line.contains("tep:lost")).count(), 3);
    assert!(warnings.contains("discarded 85 events"), "{warnings}");
}

#[test]
fn a_clock_that_steps_back_gets_another_stream() {
    let (path, _folder) = saved(export(&open(samples::awkward(false))), Format::Ctf);
    assert_eq!(
        listing(&path),
        ["metadata", "stream_0_0", "stream_0_1", "stream_0_1_2", "stream_1_0"]
    );
    let lines = babeltrace(&[&path]).0;
    assert!(lines.iter().any(|line| line.contains("0150] ") && line.ends_with("n = 150 }")));
}

#[test]
fn traces_merge_across_many_packets() {
    let (ticks, _first) = saved(export(&open(samples::ticks(30_000))), Format::Ctf);
    let (perf, _second) = saved(export(&open(samples::perf())), Format::Ctf);
    let lines = babeltrace(&[&ticks, &perf]).0;
    assert_eq!(lines.len(), 30_004);
    assert!(lines.is_sorted_by_key(|line| &line[..22]));
    assert!(
        lines.iter().any(|line| line.contains("perf_call_chain = [ [0] = 0xFFFFFFFF81000010, "))
    );
}

#[test]
fn an_empty_selection_is_an_empty_trace() {
    let trace = open(samples::ticks(10));
    let nothing = Export::new(&trace).only(trace.select().cpu(9).predicate().unwrap());
    assert_eq!(babeltrace(&[&saved(nothing, Format::Ctf).0]).0, [""; 0]);
}

#[test]
fn probes_and_user_events_are_read_whatever_their_fields_are_called() {
    let (lines, _) = read(samples::user_defined(false));
    let expected = [
        (1, r#"argv_len = 3, argv = [ [0] = "ls", [1] = "(fault)", [2] = "" ], counted = "" }"#),
        (2, "order_id = 5, Bool_2 = 6, _type = 7, type_2 = 8, "),
        (2, "_sums_len_2 = 1, _sums = [ [0] = 4294967295 ], "),
        (2, "sums_len = 9 }"),
        (3, "common_extra = [ [0] = 0x53, "),
    ];
    expected
        .iter()
        .for_each(|(line, part)| assert!(lines[*line].contains(part), "{}", lines[*line]));
}
