use serde_json::json;
use tep_export::Error;

use crate::{export, json_lines, json_text, open, samples};

#[test]
fn a_line_is_exactly_as_documented() {
    let expected = concat!(
        r#"{"time":10,"cpu":0,"buffer":"","pid":42,"comm":"worker","system":"test","event":"awkward","#,
        r#""common":{"flags":0,"preempt_count":0},"#,
        r#""fields":{"time":18446744073709551615,"align":-9223372036854775808,"#,
        r#""pid":-1,"pid_2":255,"PID_3":7,"vec":3,"vec_name":21,"function":18446744071578845212,"#,
        r#""pair":[-2,2],"mac":{"hex":"010000ff"},"common_time_2":"a\"\\\n\u001b\u009b"},"#,
        r#""names":{"vec":"NET_RX","vec_name":"A|C","function":"start+0x1c"}}"#,
    );
    for big_endian in [false, true] {
        let (text, outcome) = json_text(export(&open(samples::awkward(big_endian))));
        outcome.unwrap();
        assert_eq!(text.lines().next(), Some(expected));
    }
}

#[test]
fn nothing_is_lost_or_invented() {
    let lines = json_lines(export(&open(samples::awkward(false))));
    assert_eq!(lines[1]["fields"]["common_time_2"], json!({"hex": "ffefbfbdc3a9"}));
    assert_eq!(lines[1]["names"].get("vec"), None);

    assert_eq!(lines[2]["fields"]["time"], json!(u64::MAX));
    assert_eq!(lines[2]["fields"].get("align"), Some(&json!(null)));
    assert_eq!(lines[2].get("names"), None);

    assert_eq!(lines[3]["event"], "unknown");
    assert_eq!(lines[3]["raw"], json!({"hex": "e70300002a00000001020304"}));

    assert_eq!(lines[4]["names"]["caller"], json!(["start", null]));
    assert_eq!(lines[5]["fields"]["caller"], json!([]));
    assert_eq!(lines.last().unwrap()["buffer"], "a \"b\"");
}

#[test]
fn task_states_are_named_as_the_kernel_prints_them() {
    let lines = json_lines(export(&open(samples::awkward(false))));
    let states: Vec<_> =
        lines.iter().filter_map(|line| line["names"]["prev_state"].as_str()).collect();
    assert_eq!(states, ["R", "R+", "S", "D", "I", "Z", "P"]);
}

#[test]
fn a_gap_is_a_line() {
    let lines = json_lines(export(&open(samples::awkward(false))));
    let gaps: Vec<_> = lines.iter().filter(|line| line.get("lost").is_some()).collect();
    let gap = |time, lost| json!({"time": time, "cpu": 1, "buffer": "", "lost": lost});
    assert_eq!(*gaps[0], gap(100, json!({"count": 85, "since": null})));
    assert_eq!(*gaps[1], gap(200, json!({"count": null, "since": 100})));
}

#[test]
fn perf_samples_keep_their_members_and_text_is_optional() {
    let trace = open(samples::perf());
    let lines = json_lines(export(&trace).text());
    assert_eq!((&lines[0]["comm"], &lines[0]["text"]), (&json!("job"), &json!("n=5")));
    assert_eq!(lines[1]["perf"]["call_chain"], json!([0xffff_ffff_8100_0010u64, 0x1000]));
    assert_eq!(lines[1]["perf"].get("address"), Some(&json!(null)));
    assert_eq!(json_lines(export(&trace))[0].get("text"), None);
}

#[test]
fn batches_come_out_in_order() {
    let lines = json_lines(export(&open(samples::ticks(30_000))));
    assert!(lines.iter().map(|line| line["fields"]["n"].as_u64().unwrap()).eq(0..30_000));
}

#[test]
fn a_batch_with_very_long_lines_is_written_in_pieces() {
    struct Sizes(Vec<usize>);
    impl std::io::Write for Sizes {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.push(bytes.len());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut sizes = Sizes(Vec::new());
    export(&open(samples::long_field_name(4000, 3000)))
        .write(tep_export::Format::Json, &mut sizes)
        .unwrap();
    assert!(sizes.0.iter().sum::<usize>() > 4000 * 3000);
    assert!(sizes.0.iter().all(|size| *size < 5 << 20), "{:?}", sizes.0);
}

#[test]
fn the_records_of_a_cut_file_are_followed_by_the_error() {
    let (text, outcome) = json_text(export(&open(samples::cut())));
    assert!(matches!(outcome, Err(Error::Input { saved: None, .. })), "{outcome:?}");
    assert!(text.lines().count() > 500);
    assert!(text.lines().last().unwrap().starts_with(r#"{"error":"the file is cut at byte "#));
}

#[test]
fn probes_and_user_events_keep_their_names_signs_strings_and_payloads() {
    for big_endian in [false, true] {
        let lines = json_lines(export(&open(samples::user_defined(big_endian))).text());
        assert_eq!(
            lines[0]["fields"],
            json!({"argv": ["ls", "ls", "ls"], "path": "ls", "counted": "ls"})
        );
        assert_eq!(
            lines[1]["fields"],
            json!({"argv": ["ls", null, ""], "path": null, "counted": ""})
        );
        let sale = json!({
            "order-id": 5, "Bool": 6, "_type": 7, "type": 8, "ticket": {"hex": "ffffffff"},
            "_sums": [u32::MAX], "deltas": [-1, -1], "sums_len": 9,
        });
        assert_eq!((&lines[2]["fields"], &lines[2]["text"]), (&sale, &json!("5")));
        let extra: Vec<_> = lines.iter().map(|line| line["extra"]["hex"].as_str()).collect();
        assert_eq!(extra, [None, None, None, Some("53616c65")]);
    }
}
