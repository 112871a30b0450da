use std::fs;
use std::os::unix::fs::MetadataExt;

use tep_analysis::descriptors::Snapshot;
use tep_file::{Record, Trace};

use crate::mock::{Mock, add_page};
use crate::{Error, Preset, Recording, Session};

fn session(mock: &Mock, pattern: &str) -> Session {
    let mut session = Session::new(&mock.tracefs()).unwrap();
    session.add(pattern).unwrap();
    session
}

fn text(record: tep_file::Result<Record>) -> String {
    match record.unwrap() {
        Record::Event(it) => {
            format!("{} {:?} {}", it.comm().unwrap().escape_ascii(), it.cpu().unwrap(), it.text())
        }
        Record::Lost(gap) => format!("lost {:?}", gap.count.unwrap()),
        _ => unreachable!(),
    }
}

#[test]
fn an_idle_cpu_holds_back_only_what_it_may_still_precede_and_the_stop_drains_all() {
    let mock = Mock::new();
    let mut session = session(&mock, "tick");
    let trace = session.trace().unwrap();
    session.start().unwrap();
    // The mock's clock stands at 1 s.
    add_page(&session, 0, &[10, 990_000_000]);
    let mut records = trace.records();
    assert_eq!(records.next().map(text).unwrap(), "worker 0 n=10");
    add_page(&session, 1, &[0, 980_000_000]);
    session.stopper().stop();
    assert_eq!(
        records.map(text).collect::<Vec<_>>(),
        ["lost 7", "worker 1 n=980000000", "worker 0 n=990000000"]
    );
    assert_eq!(session.instance.read("tracing_on").unwrap(), "010");
    assert_eq!(session.counts().map(|it| (it.read, it.lost)).unwrap(), (3, 7));
}

#[test]
fn the_instance_and_its_probe_go_with_their_last_user() {
    let mock = Mock::new();
    let mut session = session(&mock, "tick");
    session.add_preset(Preset::Files).unwrap();
    let (trace, path, name) =
        (session.trace().unwrap(), session.instance.path.clone(), session.instance.name.clone());
    session.start().unwrap();
    assert_eq!(session.instance.read(&format!("events/{name}/open/enable")).unwrap(), "1");
    drop(session);
    assert!(path.exists());
    drop(trace);
    let probes = fs::read_to_string(mock.path("tracing/kprobe_events")).unwrap();
    assert!(
        !path.exists()
            && probes.starts_with("p:theirs/")
            && probes.ends_with(&format!("-:{name}/open\n")),
        "{probes}"
    );
}

#[test]
fn filters_go_to_the_kernel_only_where_they_mean_the_same() {
    for (filter, expected) in [
        ("tick: n > -5 && !(text == \"a b\")", Some("(n > -5) && (!(text == \"a b\"))")),
        ("test:tick: n & 4 || CPU == 1", Some("(n & 4) || (CPU == 1)")),
        ("tick", Some("")),
        ("tick: n == 0x100000000", None),
        ("tick: (n + 1) == 2", None),
        ("tick: text =~ \"^a\"", None),
    ] {
        let mock = Mock::new();
        let mut session = session(&mock, "tock");
        let rest = session.add_filters(&[filter.into()]).unwrap();
        session.start().unwrap();
        assert_eq!(rest.is_empty(), expected.is_some(), "{filter}");
        assert_eq!(
            session.instance.read("events/test/tick/filter").unwrap(),
            expected.unwrap_or("")
        );
        assert_eq!(session.events().collect::<Vec<_>>(), ["test:tick", "test:tock"]);
    }
}

#[test]
fn what_is_missing_is_said() {
    let mock = Mock::new();
    let mut session = session(&mock, "print");
    assert!(session.add("tik").unwrap_err().to_string().contains("test:tick"));
    assert!(
        session
            .add_filters(&["tick: txt == 1".into()])
            .unwrap_err()
            .to_string()
            .contains("nearest: text")
    );
    assert!(
        session
            .add_preset(Preset::Io)
            .unwrap_err()
            .to_string()
            .ends_with("without block:block_rq_issue")
    );
    session.start().unwrap();
    assert!(
        session.take_notes()[0]
            .ends_with(&format!("instances/{}/trace_marker", session.instance.name))
    );

    fs::create_dir(mock.path("tracing/instances/tep_99999999")).unwrap();
    mock.write("tracing/kprobe_events", "p:tep_99999999/open function\np:tep_42/open function\n");
    let commands = mock.tracefs().leftovers();
    let dead: Vec<_> = commands.iter().filter(|it| it.contains("tep_99999999")).collect();
    assert!(
        dead[0].starts_with("rmdir ") && dead[1].starts_with("echo -:tep_99999999/open >>"),
        "{commands:?}"
    );
    assert!(!commands.concat().contains("tep_42/"));
}

#[test]
fn a_recording_is_private_and_has_all_that_a_report_needs() {
    let mock = Mock::new();
    let (mut session, path) = (session(&mock, "t?ck"), mock.path("trace.dat"));
    session.add("sched_switch").unwrap();
    session.add_preset(Preset::Files).unwrap();
    let recording = Recording::new(&mut session, &path, false).unwrap();
    session.start().unwrap();
    add_page(&session, 0, &[1, 4]);
    add_page(&session, 1, &[2]);
    add_page(&session, 0, &[0, 5]);
    assert!(!path.exists());
    recording.finish(&session).unwrap();
    assert!(
        session
            .instance
            .read("events/test/tick/filter")
            .unwrap()
            .ends_with(") || common_flags & 24)")
    );
    assert_eq!(session.instance.read("events/sched/sched_switch/filter").unwrap(), "");

    let trace = Trace::open(&path).unwrap();
    let expected = ["worker 0 n=1", "worker 1 n=2", "worker 0 n=4", "lost 7", "worker 0 n=5"];
    assert_eq!(trace.records().map(text).collect::<Vec<_>>(), expected);
    assert_eq!(
        (trace.symbol(0x1004).unwrap().name, trace.schema().task_names().get(7)),
        ("start".into(), Some(&b"ended"[..]))
    );
    assert_eq!(
        (trace.info().clock.as_deref(), trace.info().cpu_statistics()[0].overrun),
        (Some("mono"), Some(7))
    );
    assert!(
        trace.schema().load().is_ok()
            && Snapshot::parse(&trace.saved_descriptors().unwrap().unwrap()).is_ok()
    );
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
    assert!(matches!(Recording::new(&mut session, &path, false), Err(Error::Exists(_))));
}

#[test]
fn the_descriptors_of_version_1_stay_readable() {
    let trace = Trace::open("../../capi-tests/fixtures/recorded-v1.dat").unwrap();
    let listing = String::from_utf8(trace.saved_descriptors().unwrap().unwrap()).unwrap();
    assert!(listing.starts_with("/proc/42/task/42\n/proc/42/fd/3 -> "), "{listing}");
    assert!(Snapshot::parse(listing.as_bytes()).is_ok() && trace.records().flatten().count() == 5);
}

#[test]
fn a_recording_that_is_dropped_leaves_nothing() {
    let mock = Mock::new();
    fs::create_dir(mock.path("out")).unwrap();
    drop(Recording::new(&mut session(&mock, "tick"), &mock.path("out/trace.dat"), false).unwrap());
    assert!(
        ["out", "tracing/instances"].iter().all(|it| mock
            .path(it)
            .read_dir()
            .unwrap()
            .next()
            .is_none())
    );
}
