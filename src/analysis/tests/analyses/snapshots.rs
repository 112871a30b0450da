//! The forms of a listing of `/proc`, as the real `ls` prints them.

use std::fs::File;
use std::process::{Command, Stdio};

use tep_analysis::descriptors::Snapshot;

use crate::recording::Recording;

fn reads(listing: &[u8], pid: i32, fds: &[i64]) -> Vec<String> {
    let mut r = Recording::new();
    r.snapshot = Some(Snapshot::parse(listing).unwrap());
    r.read(pid, fds).reads()
}

#[test]
fn every_ordinary_listing_gives_the_same_names() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = |name| format!("{}/{name}", folder.path().canonicalize().unwrap().display());
    let paths = [path("it's \"é\" \\n"), path("two\n\n lines\t1")];
    let [first, second] = paths.each_ref().map(|path| File::create(path).unwrap());
    let mut holder = Command::new("cat");
    let mut holder = holder.stdin(Stdio::piped()).stdout(first).stderr(second).spawn().unwrap();
    for ls in [
        "ls -l $fd $task",
        "ls -ld $fd/*",
        "ls -alF $fd $task",
        "ls -lis --full-time --color=always $fd $task",
        "ls -lQ $fd $task",
        "LC_ALL=C QUOTING_STYLE=shell-escape ls -lF $fd $task",
        "ls -ld --quoting-style=shell-escape-always $fd/*",
    ] {
        let script = format!("fd=/proc/{0}/fd task=/proc/{0}/task/{0}/fd; {ls}", holder.id());
        let listing = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        let names = reads(&listing, holder.id() as i32, &[0, 1, 2]);
        assert!(names[0].starts_with("pipe:[") && names[0].ends_with(']'), "{ls}: {names:?}");
        assert_eq!(names[1..], paths, "{ls}");
    }
    assert!(holder.wait().unwrap().success());
}

#[test]
fn a_path_that_holds_a_line_does_not_rename_another_descriptor() {
    let link = "lr-x------ 1 u u 64 Jan  1 00:00";
    let with = |line: &str| {
        let listing = format!("{link} /proc/1/fd/5 -> /mine\n{link} /proc/2/fd/5 -> /x\n{line}\n");
        reads(listing.as_bytes(), 1, &[5]).remove(0)
    };
    assert_eq!(with("l /proc/1/fd/5 -> /etc/shadow"), "/mine");
    assert_eq!(with("dr-xr-xr-x 7 u u 0 Jan  1 00:00 /proc/2/task/1"), "/mine");
    assert_eq!(with(&format!("{link} /proc/1/fd/5 -> /etc/shadow")), "?before_recording");
    assert_eq!(with(&format!("\n/proc/1/fd:\n{link} 5 -> /etc/shadow")), "?before_recording");
}

#[test]
fn a_listing_of_one_folder_is_refused_since_it_has_no_heading() {
    let error =
        Snapshot::parse(b"total 0\nlr-x------ 1 u u 64 Jan  1 00:00 0 -> /a\n").unwrap_err();
    assert!(error.to_string().starts_with("line 2 does not name its process"), "{error}");
}
