//! What trace-cmd 3.4 prints for the samples is kept in `expected/`. Each `$` line there has the
//! arguments of a report, and its output follows.
//!
//! To add a case, add its `$` line and run `UPDATE=1 make cli-corpus-check`.

use std::path::{Path, PathBuf};

use crate::{Scratch, assert_same_lines, corpus, in_parallel, samples};

fn transcripts() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/expected");
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The transcript as it is kept, and as `report` gives it.
fn replay(path: &Path, report: impl Fn(&str) -> String) -> (String, String) {
    let kept = std::fs::read_to_string(path).unwrap();
    let commands = kept.lines().filter_map(|line| line.strip_prefix("$ "));
    let case = |line| format!("$ {line}\n{}", report(line));
    let fresh = commands.map(case).collect();
    (kept, fresh)
}

#[test]
fn tep_prints_the_transcripts() {
    let scratch = Scratch::with(samples::all());
    in_parallel(&transcripts(), |path| {
        let (kept, fresh) =
            replay(path, |line| scratch.tep(&format!("report {line}")).expect(0, ""));
        // trace-cmd leaves out a gap if a filter drops the record after it.
        let is_compared =
            |line: &&str| !(path.ends_with("filters.txt") && line.contains("DROPPED"));
        let compared =
            |text: &str| text.split_inclusive('\n').filter(is_compared).collect::<String>();
        assert_same_lines(&compared(&fresh), &compared(&kept), path);
    });
}

#[test]
#[ignore = "needs trace-cmd 3.4"]
fn trace_cmd_prints_the_transcripts() {
    let scratch = Scratch::with(samples::all());
    in_parallel(&transcripts(), |path| {
        let report = |line: &str| corpus::peer(&format!("trace-cmd report {line}"), &scratch.0);
        let (kept, fresh) = replay(path, |line| String::from_utf8_lossy(&report(line)).into());
        match std::env::var_os("UPDATE") {
            Some(_) => std::fs::write(path, fresh).unwrap(),
            None => assert_same_lines(&fresh, &kept, path),
        }
    });
}
