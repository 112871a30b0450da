//! What a signal does to `tep export`.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;
use tep_builder::Kernel;
use tep_builder::dat::{Dat, Variant};

/// Exports `in` to `out`, after `prelude`. The trace is long enough to be caught in the middle.
fn start(prelude: &str) -> (Child, TempDir) {
    let folder = TempDir::new().unwrap();
    let dat = Dat::new(Variant::Plain, Kernel::new(false, 8), &[&Vec::from_iter(0..300_000)]);
    std::fs::write(folder.path().join("in"), dat.bytes()).unwrap();
    // The tests themselves may have been started with signals ignored.
    let script = format!("{prelude}\nexec \"$0\" export json in -o out");
    let mut command = Command::new("env");
    command.args(["--default-signal", "sh", "-c", &script, env!("CARGO_BIN_EXE_tep")]);
    (command.current_dir(&folder).spawn().unwrap(), folder)
}

fn names(folder: &TempDir) -> Vec<String> {
    let entries = folder.path().read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn wait_for(prefix: &str, folder: &TempDir, export: &mut Child) {
    while !names(folder).iter().any(|name| name.starts_with(prefix)) {
        assert_eq!(export.try_wait().unwrap(), None, "the export has ended already");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// Sends it twice, as `timeout` does.
fn send(signal: i32, export: &Child) {
    let script = format!("kill -{signal} {0}; kill -{signal} {0}", export.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn a_signal_ends_the_export_and_nothing_is_left() {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let (mut export, folder) = start("");
        wait_for(".tep-export-", &folder, &mut export);
        send(signal, &export);
        assert_eq!(export.wait().unwrap().signal(), Some(signal));
        assert_eq!(names(&folder), ["in"]);
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let (mut export, folder) = start("trap '' HUP INT");
    wait_for(".tep-export-", &folder, &mut export);
    [SIGHUP, SIGINT].into_iter().for_each(|signal| send(signal, &export));
    assert!(export.wait().unwrap().success());
    assert_eq!(names(&folder), ["in", "out"]);
}

#[test]
fn a_signal_ends_an_export_that_is_blocked_on_a_pipe() {
    let (mut export, folder) = start("mkfifo out");
    wait_for("out", &folder, &mut export);
    let mut pipe = File::open(folder.path().join("out")).unwrap();
    pipe.read_exact(&mut [0]).unwrap();
    send(SIGTERM, &export);
    assert_eq!(export.wait().unwrap().signal(), Some(SIGTERM));
}
