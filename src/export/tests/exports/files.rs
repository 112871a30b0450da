//! Descriptors in exports. The tracker's own tests are in `tep-analysis`.

use serde_json::json;
use tep_analysis::Analysis;
use tep_analysis::descriptors::{Options, Survey, Tracker};
use tep_export::Export;
use tep_file::Trace;

use crate::json_lines;

fn with_descriptors(trace: &Trace) -> Export<'_> {
    let mut survey = Survey::new(trace, None);
    survey.run(trace.records(), |_| {});
    let options = Options { survey: Some(&survey), ..Options::default() };
    Export::new(trace).descriptors(Tracker::new(trace, options).unwrap())
}

#[test]
fn a_shells_redirections_are_followed_across_dup_fork_and_exec() {
    let trace = Trace::open("../../capi-tests/fixtures/perf.data").unwrap();
    let lines = json_lines(with_descriptors(&trace));
    let files = |comm: &str, event: &str, id: i64| {
        let is_it = |line: &&serde_json::Value| {
            let number = line["fields"].get("id").unwrap_or(&line["fields"]["__syscall_nr"]);
            line["comm"] == comm && line["event"] == event && *number == id
        };
        lines.iter().find(is_it).unwrap()["files"].clone()
    };
    for event in ["sys_enter", "sys_enter_write", "sys_exit", "sys_exit_write"] {
        assert_eq!(files("ls", event, 1), json!({"file": {"fd": 1, "name": "/tmp/listing"}}));
    }
    let (from, to) =
        (json!({"fd": 0, "name": "/proc/version"}), json!({"fd": 1, "name": "/dev/null"}));
    assert_eq!(files("cat", "sys_exit", 40), json!({"file": from, "target": to}));
    assert_eq!(files("ping", "sys_exit", 41), json!({"result": {"fd": 3, "name": "[socket]"}}));
    assert_eq!(files("ping", "sys_enter", 44), json!({"file": {"fd": 0, "name": "[socket]"}}));
}

#[test]
fn names_do_not_depend_on_which_records_are_chosen() {
    let trace = Trace::open("../../capi-tests/fixtures/perf.data").unwrap();
    let mut expected = json_lines(with_descriptors(&trace));
    expected.retain(|line| line["event"] == "sys_enter_write");
    assert!(expected.iter().any(|line| line["files"]["file"]["name"] == "/tmp/listing"));
    let writes = trace.select().event("sys_enter_write").predicate().unwrap();
    assert_eq!(json_lines(with_descriptors(&trace).only(writes)), expected);
}
