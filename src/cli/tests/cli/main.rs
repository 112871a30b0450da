//! The real `tep`, run in scratch folders. The ignored tests need the corpus and trace-cmd 3.4;
//! `make cli-corpus-check` runs them.

mod choosing;
mod command;
mod corpus;
mod damage;
mod describe;
mod flag_samples;
mod flags;
mod live;
mod losses;
mod report;
mod samples;
mod stat;
mod symbols;
mod syscalls;
mod transcripts;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// The build to test: `$TEP`, or else cargo's.
fn tep_path() -> PathBuf {
    std::env::var_os("TEP").unwrap_or(env!("CARGO_BIN_EXE_tep").into()).into()
}

fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../capi-tests/fixtures");
    std::fs::read(folder.join(name)).unwrap()
}

/// How a program ended.
#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } =
            command.stdin(Stdio::null()).output().unwrap_or_else(|e| panic!("{command:?}: {e}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: status.code(), out: text(&stdout), err: text(&stderr) }
    }

    /// The output of a run that had nothing to complain of.
    #[track_caller]
    fn quiet(self) -> String {
        assert_eq!((self.status, self.err.as_str()), (Some(0), ""));
        self.out
    }

    #[track_caller]
    fn expect(self, status: i32, message: &str) -> String {
        assert!(self.status == Some(status) && self.err.contains(message), "{self:?}");
        self.out
    }
}

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn with(files: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.into_iter().for_each(|(name, bytes)| scratch.write(name, bytes));
        scratch
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Runs a shell script, in which `tep` is the build to test.
    fn shell(&self, script: &str) -> Ran {
        let (folder, rest) = (tep_path().with_file_name(""), std::env::var("PATH").unwrap());
        let path = format!("{}:{rest}", folder.display());
        Ran::of(Command::new("sh").args(["-c", script]).env("PATH", path).current_dir(&self.0))
    }

    /// Runs `tep` with arguments that are separated by spaces.
    fn tep(&self, arguments: &str) -> Ran {
        Ran::of(Command::new(tep_path()).args(arguments.split_whitespace()).current_dir(&self.0))
    }
}

/// Fails with the first line that differs, since the texts may be very long.
#[track_caller]
fn assert_same_lines(ours: &str, expected: &str, what: impl std::fmt::Debug) {
    let pairs = ours.split('\n').zip(expected.split('\n'));
    let difference = (1..).zip(pairs).find(|(_, (ours, expected))| ours != expected);
    assert_eq!((difference, ours.len()), (None, expected.len()), "{what:?}");
}

/// The text with each run of blanks as one space, to be free of the widths of columns.
fn squeezed(text: &str) -> String {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
fn assert_has_lines(text: &str, lines: &[&str]) {
    let text = squeezed(text);
    for line in lines {
        assert!(text.lines().any(|found| found == *line), "no line {line:?} in\n{text}");
    }
}

/// Calls `work` for each item, on all cores.
fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    let queue = std::sync::Mutex::new(items.iter());
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}
