//! The descriptor tracker.

use tep_analysis::descriptors::{Error, Snapshot, Unknown};

use crate::recording::{AT_FDCWD, Kind, Recording};

const O_CLOEXEC: i64 = 0x8_0000;
/// `CLONE_FS | CLONE_FILES`.
const THREAD: i64 = 0x600;
const DUP2: i64 = 33;
const FCNTL: i64 = 72;

#[test]
fn a_number_names_only_its_latest_file() {
    let mut r = Recording::new();
    r.read(1, &[3]).open(1, "/a", 3).read(1, &[3]).close(1, 3).read(1, &[3]);
    r.open(1, "/b", 3).open(1, "/missing", -2).read(1, &[3]);
    r.close(1, 3).call(1, 293, &[], 0).read(1, &[3, 4, 1]);
    let expected =
        ["?before_recording", "/a", "?unseen_open", "/b", "?unseen_open", "?unseen_open"];
    assert_eq!(r.reads(), [&expected[..], &["?before_recording"]].concat());
}

#[test]
fn threads_share_a_table_and_children_copy_it() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).spawn(1, 2, THREAD).spawn(1, 3, 0);
    r.close(2, 3).open(2, "/b", 3).read(1, &[3]).read(3, &[3]);
    r.call(2, 272, &[0x400], 0).close(2, 3).open(2, "/c", 3).read(1, &[3]);
    assert_eq!(r.reads(), ["/b", "/a", "/b"]);
}

#[test]
fn a_close_takes_effect_before_it_returns() {
    let mut r = Recording::new();
    r.open(1, "/a", 3)
        .spawn(1, 2, THREAD)
        .enter(1, 3, &[3])
        .open(2, "/b", 3)
        .exit(1, 3, 0)
        .read(1, &[3]);
    assert_eq!(r.reads(), ["/b"]);
}

#[test]
fn exec_drops_what_closes_on_exec_and_spares_the_sharers() {
    let mut r = Recording::new();
    r.open(1, "/keep", 3).openat(1, AT_FDCWD, "/drop", O_CLOEXEC, 4);
    r.call(1, 32, &[4], 5).call(1, FCNTL, &[3, 1030, 6], 6).call(1, 292, &[3, 7, O_CLOEXEC], 7);
    r.open(1, "/set", 8).call(1, FCNTL, &[8, 2, 1], 0);
    r.openat(1, AT_FDCWD, "/clear", O_CLOEXEC, 9).call(1, 16, &[9, 0x5450], 0);
    r.enter(1, 437, &[AT_FDCWD]).event(1, Kind::Probe, &[AT_FDCWD], Some("/how")).exit(1, 437, 10);
    r.spawn(1, 2, 0x400).exec(2).read(2, &[3, 4, 5, 6, 7, 8, 9, 10]).read(1, &[4, 10]);
    let gone = "?unseen_open";
    let expected =
        ["/keep", gone, "/drop", gone, gone, gone, "/clear", "?close_on_exec", "/drop", "/how"];
    assert_eq!(r.reads(), expected);
}

#[test]
fn a_thread_that_execs_takes_its_table_to_its_new_number() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).spawn(1, 2, THREAD).enter(2, 59, &[]).event(1, Kind::Exit, &[], None);
    r.event(1, Kind::Exec, &[2], None).exit(1, 59, 0).read(1, &[3]);
    r.event(1, Kind::Exit, &[], None).read(1, &[3]);
    assert_eq!(r.reads(), ["/a", "?before_recording"]);
}

#[test]
fn a_dup2_that_fails_or_changes_nothing_keeps_the_name() {
    let mut r = Recording::new();
    r.open(1, "/a", 3)
        .open(1, "/b", 4)
        .call(1, DUP2, &[9, 4], -9)
        .call(1, DUP2, &[4, 4], 4)
        .read(1, &[4]);
    r.call(1, DUP2, &[3, 4], 4).read(1, &[4]).call(1, DUP2, &[0, 4], 4).read(1, &[4]);
    assert_eq!(r.reads(), ["/b", "/a", "?before_recording"]);
}

#[test]
fn close_range_closes_or_marks() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).open(1, "/b", 4).open(1, "/c", 5).spawn(1, 2, 0);
    r.call(2, 436, &[5, 0xffff_ffff, 0], 0).call(2, 436, &[4, 4, 4], 0).call(
        2,
        436,
        &[4, 3, 0],
        -22,
    );
    r.read(2, &[3, 4, 5]).exec(2).read(2, &[3, 4]);
    assert_eq!(r.reads(), ["/a", "/b", "?unseen_open", "/a", "?unseen_open"]);
}

#[test]
fn no_name_survives_a_gap_even_on_another_cpu() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).read(1, &[3]).cpu = 1;
    r.read(2, &[0]).cpu = 0;
    // CPU 1 has started losing events, and the file says so only further on.
    r.read(1, &[3]).open(1, "/b", 4).cpu = 1;
    r.gap().read(2, &[0]).cpu = 0;
    r.read(1, &[3, 4]).open(1, "/c", 3).read(1, &[3]);
    let lost = "?lost_events";
    assert_eq!(r.reads(), ["/a", "?before_recording", lost, lost, lost, lost, "/c"]);
}

#[test]
fn a_cpu_whose_buffer_filled_up_is_a_gap_from_then_on() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).cpu = 1;
    r.read(1, &[3]).cpu = 0;
    r.read(1, &[3]).dat.options.push((2, b"CPU: 1\ndropped events: 12\n\0".into()));
    assert_eq!(r.reads(), ["/a", "?lost_events"]);
}

#[test]
fn a_gap_in_an_unrelated_buffer_costs_nothing() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).read(1, &[3]);
    r.dat = r.dat.clone().buffer("other", 4096, &[&[1000]]);
    r.dat.buffers[1].cpus[0].insert(0, tep_builder::dat::Item::Lost(None));
    assert_eq!(r.reads(), ["/a"]);
}

#[test]
fn tasks_older_than_the_recording_may_be_threads() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).open(1, "/b", 4).spawn(1, 9, 0);
    // Task 2 closes what it opened itself, and then a number that is free. Neither is task 1's.
    r.open(2, "/own", 3).close(2, 3).call(2, 3, &[3], -9).read(1, &[3]);
    r.close(2, 4).read(1, &[3, 4]).read(9, &[4]);
    assert_eq!(r.reads(), ["/a", "/a", "?other_thread", "/b"]);
}

#[test]
fn without_task_newtask_a_clone_counts_only_if_its_flags_show() {
    let mut r = Recording::new();
    r.open(1, "/a", 3);
    for (child, number, flags) in [(2, 57, 0), (3, 56, THREAD), (4, 435, 0)] {
        r.enter(1, number, &[flags]).event(1, Kind::Fork, &[child], None).exit(1, number, child);
    }
    r.open(1, "/b", 4).read(2, &[3, 4]).read(3, &[4]).read(4, &[3]);
    assert_eq!(r.reads(), ["/a", "?before_recording", "/b", "?incomplete"]);
}

#[test]
fn relative_names_are_joined_to_what_is_known() {
    let mut r = Recording::new();
    r.open(1, "a", 3).chdir(1, "/srv", 0).chdir(1, "/nowhere", -2).chdir(1, "./www/", 0);
    r.open(1, "../logs", 4).openat(1, 4, "today", 0, 5).openat(1, 20, "x", 0, 6);
    r.call(1, 81, &[20], 0).open(1, "b", 7).read(1, &[3, 5, 6, 7]);
    assert_eq!(r.reads(), ["./a", "/srv/www/../logs/today", "?before_recording", "./b"]);
}

#[test]
fn a_cut_or_missing_name_is_unknown_unless_a_probe_has_it() {
    let mut r = Recording::new();
    r.open(1, "/very/lo...", 3).call(1, 257, &[AT_FDCWD], 4);
    r.event(1, Kind::EnterOpenat, &[257, AT_FDCWD, 0, 0, 0], Some("/very/lo..."));
    r.event(1, Kind::Probe, &[AT_FDCWD], Some("/very/long")).event(
        1,
        Kind::ExitOpenat,
        &[257, 5],
        None,
    );
    r.exit(1, 2, 6).read(1, &[3, 4, 5, 6]);
    assert_eq!(r.reads(), ["?name_cut", "?no_name", "/very/long", "?incomplete"]);
}

#[test]
fn two_probes_and_close_are_enough_but_close_is_needed() {
    let mut r = Recording::new();
    r.event(1, Kind::Probe, &[AT_FDCWD], Some("/a"))
        .event(1, Kind::Opened, &[3], None)
        .read(1, &[3]);
    r.event(1, Kind::EnterClose, &[3, 3], None).read(1, &[3]);
    assert_eq!(r.reads(), ["/a", "?unseen_open"]);
    r.dat.kernel.systems[1].1.retain(|format| !format.contains("sys_enter_close"));
    assert_eq!(r.reads(), ["?incomplete"; 2]);
}

#[test]
fn a_32_bit_programs_numbers_are_not_taken_for_others() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).enter(1, 59, &[]).event(1, Kind::Exec, &[1], None).exit(1, 11, 0);
    // 3 is its read, and the kernel's close.
    r.call(1, 3, &[3], 0);
    let all = r.descriptors().unwrap();
    assert!(!all[2].1.is_empty());
    assert!(all[4..].iter().all(|(_, descriptors)| descriptors.is_empty()));
}

#[test]
fn raw_calls_need_an_architecture() {
    let mut r = Recording::new();
    r.call(1, 198, &[], 3).dat.options.clear();
    assert!(matches!(r.descriptors(), Err(Error::Architecture(_))));
    r.arch = Some("aarch64".parse().unwrap());
    let result = r.descriptors().unwrap().remove(1).1.result.unwrap();
    assert_eq!(result.name(), Ok(&b"[socket]"[..]));
}

#[test]
fn a_snapshot_names_older_descriptors() {
    let text = "\u{feff}/proc/1/fd:\r\ntotal 0\r\n\
        lrwx------ 1 root root 64 Jan  1 00:00 0 -> /dev/pts/0 \r\n\
        ls: cannot read symbolic link '/proc/1/fd/9': Permission denied\r\n\
        lrwx------ 1 root root 64 Jan  1 00:00 9\r\n\r\n\
        lr-x------ 1 root root 64 Jan  1 00:00 /proc/1/fd/3 -> /a -> b c\n\
        lrwxrwxrwx 1 root root  0 Jan  1 00:00 /proc/1/cwd -> /home\n\
        dr-xr-xr-x 7 root root  0 Jan  1 00:00 /proc/1/task/2\n\
        /proc/1/fdinfo/3:flags:\t0100000";
    let mut r = Recording::new();
    r.snapshot = Some(Snapshot::parse(text.as_bytes()).unwrap());
    r.open(2, "notes", 4).read(1, &[0, 3, 4, 9]).spawn(1, 5, 0).exec(5).read(5, &[0, 3]);
    let expected = [
        "/dev/pts/0",
        "/a -> b c",
        "/home/notes",
        "?before_recording",
        "?close_on_exec",
        "/a -> b c",
    ];
    assert_eq!(r.reads(), expected);

    let error = |text: &str| Snapshot::parse(text.as_bytes()).unwrap_err().to_string();
    assert!(error("/proc/1/fd:\nhello world").starts_with("line 2 "));
    assert!(error("").starts_with("it lists no descriptor"));
}

#[test]
fn without_a_survey_names_are_followed_until_a_gap_is_reported() {
    let mut r = Recording::new();
    r.is_surveyed = false;
    r.open(1, "/a", 3).spawn(1, 2, 0).close(1, 3).read(1, &[3]).read(2, &[3]);
    r.gap().read(2, &[3]).open(2, "/b", 3).read(2, &[3]);
    assert_eq!(r.reads(), ["?unseen_open", "/a", "?lost_events", "/b"]);
}

#[test]
fn only_a_survey_knows_of_a_gap_while_it_lasts() {
    let mut r = Recording::new();
    r.open(1, "/a", 3).cpu = 1;
    r.read(2, &[9]).cpu = 0;
    r.read(1, &[3]).cpu = 1;
    r.gap().read(2, &[9]);
    assert_eq!(r.reads()[1], "?lost_events");
    r.is_surveyed = false;
    assert_eq!(r.reads()[1], "/a");
}

#[test]
fn exec_keeps_a_shared_working_directory() {
    const CLONE_FS: i64 = 0x200;
    let mut r = Recording::new();
    r.chdir(1, "/old", 0).spawn(1, 2, CLONE_FS).spawn(1, 3, 0).exec(2).exec(3).chdir(1, "/new", 0);
    r.open(2, "f", 3).read(2, &[3]).open(3, "f", 3).read(3, &[3]);
    assert_eq!(r.reads(), ["/new/f", "/old/f"]);
}

#[test]
fn an_index_of_a_ring_is_no_descriptor() {
    let mut r = Recording::new();
    r.open(1, "/dev/null", 0).call(1, 425, &[8], 3).call(1, 425, &[8], 0).call(1, 425, &[8], 1);
    r.call(1, 426, &[0, 1, 1, 16], 1).call(1, 427, &[0, 1 << 31 | 2], 0).call(1, 426, &[3], 0);
    let named: Vec<_> =
        r.descriptors().unwrap()[4..].iter().map(|(_, it)| !it.is_empty()).collect();
    assert_eq!(named, [&[false, true][..], &[false; 8], &[true; 2]].concat());
    assert_eq!(r.read(1, &[0, 1, 3]).reads(), ["/dev/null", "?before_recording", "[io_uring]"]);
}

#[test]
fn an_absolute_path_of_openat2_may_be_below_its_directory() {
    let mut r = Recording::new();
    r.open(1, "/srv", 3).open(1, "/", 4).openat(1, 3, "/a", 0, 5);
    for (at, path, fd) in [(3, "/a", 6), (4, "/a", 7), (AT_FDCWD, "/a", 8), (3, "a", 9)] {
        r.enter(1, 437, &[at]).event(1, Kind::Probe, &[at], Some(path)).exit(1, 437, fd);
    }
    r.event(1, Kind::Probe, &[3], Some("/a")).event(1, Kind::Opened, &[10], None);
    r.read(1, &[5, 6, 7, 8, 9, 10]);
    assert_eq!(r.reads(), ["/a", "?in_root", "/a", "/a", "/srv/a", "?in_root"]);
}

#[test]
fn an_exit_without_its_entry_has_a_reason_and_no_number() {
    const SENDFILE: i64 = 40;
    let mut r = Recording::new();
    r.exit(1, 0, 10).exit(1, 39, 1).enter(1, SENDFILE, &[1, 0]).gap().exit(1, SENDFILE, 10);
    let all = r.descriptors().unwrap();
    let shown = |index: usize| all[index].1.all().map(|it| it.map(|it| (it.fd(), it.name())));
    let (incomplete, lost) =
        (Some((None, Err(Unknown::Incomplete))), Some((None, Err(Unknown::LostEvents))));
    assert_eq!(
        [shown(0), shown(1), shown(3)],
        [[incomplete, None, None], [None; 3], [lost, lost, None]]
    );
}

#[test]
fn a_child_inherits_the_doubts_that_its_parent_had_at_the_fork() {
    let mut r = Recording::new();
    (3..7).for_each(|fd| _ = r.open(1, "/a", fd));
    r.close(2, 3).spawn(1, 8, 0).close(2, 4).spawn(1, 9, 0);
    r.call(2, 436, &[6, 9, 0], 0).spawn(1, 10, 0).close(2, 5);
    r.read(8, &[3, 4]).read(9, &[4, 6]).read(10, &[5, 6]);
    let doubt = "?other_thread";
    assert_eq!(r.reads(), [doubt, "/a", doubt, "/a", "/a", doubt]);
}
