//! Comparisons with trace-cmd 3.4 on our library, with perf, and with the kernel's own text.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::bytes::Regex;

use crate::{Ran, Scratch, assert_same_lines, damage, in_parallel, tep_path};

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")).into()
}

/// The recordings in the corpus's folders, and so without bench.dat.
fn corpus(extension: &str) -> Vec<PathBuf> {
    let entries = |path: PathBuf| path.read_dir().into_iter().flatten().map(|e| e.unwrap().path());
    let files = entries(folder("SHARED").join("corpus")).flat_map(entries);
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == extension)).collect();
    assert!(!files.is_empty(), "the corpus has no .{extension} file");
    files
}

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The output of an unmodified tool on our library and plugins.
pub fn peer(command: &str, place: impl AsRef<Path>) -> Vec<u8> {
    let mut peer = Command::new(folder("SHARED").join("tools/peer"));
    peer.args(["forky", "--lib"]).arg(folder("TEP_LIB"));
    output(peer.args(command.split_whitespace()).current_dir(place))
}

fn tep(arguments: &str, place: impl AsRef<Path>) -> Vec<u8> {
    output(Command::new(tep_path()).args(arguments.split_whitespace()).current_dir(place))
}

/// The folder of a file, and its name.
fn split(path: &Path) -> (&Path, &str) {
    (path.parent().unwrap(), path.file_name().unwrap().to_str().unwrap())
}

fn assert_equals_trace_cmd(arguments: &str, place: &Path) {
    let ours = tep(&format!("report {arguments}"), place);
    let theirs = peer(&format!("trace-cmd report {arguments}"), place);
    if ours != theirs {
        let (ours, theirs) = (String::from_utf8_lossy(&ours), String::from_utf8_lossy(&theirs));
        assert_same_lines(&ours, &theirs, (place, arguments));
        panic!("{place:?}, {arguments}: bytes that are not UTF-8 differ");
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn trace_cmd_runs_on_our_library() {
    let log = peer("env LD_TRACE_LOADED_OBJECTS=1 trace-cmd", ".");
    let ours = folder("TEP_LIB").canonicalize().unwrap().join("libtraceevent.so.1");
    assert!(String::from_utf8_lossy(&log).contains(ours.to_str().unwrap()));
}

#[test]
#[ignore = "needs the shared corpus"]
fn every_report_equals_trace_cmds() {
    in_parallel(&corpus("dat"), |path| {
        let (place, name) = split(path);
        for options in ["", "-R -t", "-N -l --ts-diff -I"] {
            assert_equals_trace_cmd(&format!("{options} {name}"), place);
        }
    });
}

#[test]
#[ignore = "needs the shared corpus"]
fn filters_options_and_merges_equal_trace_cmds() {
    let cases = [
        "--align-ts --cpu 1 -S busy.dat",
        "-F sched -F kmalloc:bytes_req>100 -v -F sched_switch:prev_state==0 busy.dat",
        "-r sched_.* -r kmem -n hrtimer_start busy.dat",
        "-O parent -O offset function.dat",
        "-O tailprint -O depth --cpu 0 function_graph.dat",
        "-i markers.dat -i function.dat -i function_graph.dat",
    ];
    for machine in ["x86_64-7.2", "armhf-6.12", "s390x-6.1"] {
        let place = folder("SHARED").join("corpus").join(machine);
        in_parallel(&cases, |arguments| assert_equals_trace_cmd(arguments, &place));
    }
}

/// Version 6, version 7 with and without compression, and two buffers; with wake-ups and a graph.
const FOR_FLAGS: [&str; 6] = [
    "public/lisa-arm64-v6.dat",
    "public/trappy-arm32-v6.dat",
    "s390x-6.1/v7-plain.dat",
    "s390x-6.1/busy.dat",
    "s390x-6.1/function_graph.dat",
    "armhf-6.12/markers.dat",
];

#[test]
#[ignore = "needs the shared corpus"]
fn each_flag_equals_trace_cmds() {
    let flags = [
        "-f",
        "-P",
        "-E",
        "--check-events",
        "-T",
        "-V -N",
        "--verbose=debug -L",
        "-q",
        "-w",
        "--cpus",
        "--first-event",
        "--last-event -t",
        "--stat",
        "--uname",
        "--version",
        "--ts2secs 2400000000 -t",
        "--ts-check",
        "--nodate",
        "--raw-ts",
        "-O tailprint=yes",
        "--first --last",
    ];
    in_parallel(&FOR_FLAGS, |file| {
        let path = folder("SHARED").join("corpus").join(file);
        let (place, name) = split(&path);
        flags.iter().for_each(|flag| assert_equals_trace_cmd(&format!("{flag} {name}"), place));
        // trace-cmd ignores an offset of the first file.
        assert_equals_trace_cmd(&format!("-i {name} -i {name} --ts-offset -1500"), place);
        // `--version` ends it before the records, at which trace-cmd crashes if there are two buffers.
        let filters = "-T -F sched,kmem:common_pid>3 -v -F sched_switch:prev_state==0&&CPU==1";
        assert_equals_trace_cmd(&format!("{filters} --version {name}"), place);

        // It lists formats only from version 6.
        let scratch = Scratch::with([]);
        let path = path.display();
        peer(&format!("trace-cmd convert --file-version 6 -i {path} -o 6.dat"), &scratch.0);
        let formats = peer("trace-cmd report --events 6.dat", &scratch.0);
        assert!(formats.len() > 100_000, "{file}");
        assert!(tep(&format!("report --events {name}"), place) == formats, "{file}");
    });
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_long_recording_equals_trace_cmds_within_the_memory_bound() {
    let (scratch, shared, library) = (Scratch::with([]), folder("SHARED"), folder("TEP_LIB"));
    let trace = shared.join("corpus/bench.dat");
    damage::run_confined(&scratch, &format!("report {trace:?} >ours"))
        .expect(0, "5943811 events dropped");
    let trace_cmd = format!("{shared:?}/tools/peer forky --lib {library:?} trace-cmd");
    scratch.shell(&format!("{trace_cmd} report {trace:?} | cmp - ours")).expect(0, "");
}

#[test]
#[ignore = "needs the shared corpus"]
fn every_report_has_as_many_records_as_the_kernels_text() {
    let record = r"-[0-9]+ +\[[0-9]{3}\] [^ ]+ +[0-9]+\.[0-9]{6}: ";
    // The kernel folds calls by another rule, and so only the calls can be counted.
    let call = r"\| +[[:alnum:]_.]+( \[[[:alnum:]_]+\])?\(";
    let mut files = corpus("dat");
    files.retain(|path| !path.parent().unwrap().ends_with("public"));
    in_parallel(&files, |path| {
        let counted = if path.ends_with("function_graph.dat") { call } else { record };
        let count = |command: String| {
            Scratch::with([])
                .shell(&format!("{command} | LC_ALL=C grep -acE -- '{counted}'"))
                .quiet()
        };
        let kernels = count(format!("xzcat {:?}.*txt.xz", path.with_extension("")));
        assert_eq!(count(format!("tep report {path:?}")), kernels, "{path:?}");
    });
}

/// Each record as `task pid cpu time name text`; a counter's text is left out.
fn normalised(text: &[u8], line: &str) -> String {
    let line = Regex::new(&format!("(?m-u)^ *{line}$")).unwrap();
    let each = line.captures_iter(text).map(|found| {
        let part =
            |name| found.name(name).map_or("".into(), |it| String::from_utf8_lossy(it.as_bytes()));
        let text = if part("name") == "cpu-clock" { "".into() } else { part("text") };
        let head = ["task", "pid", "cpu", "time", "name"].map(part).join(" ");
        format!("{head} {}\n", text.trim())
    });
    each.collect()
}

#[test]
#[ignore = "needs the shared corpus"]
fn perf_data_agrees_with_perf_script() {
    let ours = r"(?<task>\S+)-(?<pid>\d+) +\[(?:(?<cpu>\d+)|---)\] \S+ +(?<time>[\d.]+): (?<name>\S+):(?<text>.*)";
    let perfs = r"(?<task>\S+) +(?<pid>\d+) +(?:\[(?<cpu>\d+)\])? +(?<time>[\d.]+): +(?:\d+ +|\w+:)(?<name>\S+):(?<text>.*)";
    for path in corpus("data") {
        let (place, name) = split(&path);
        for (our_option, perfs_option) in [("", ""), ("-t", "--ns")] {
            let ours = normalised(&tep(&format!("report {our_option} {name}"), place), ours);
            let script = peer(&format!("perf script {perfs_option} -i {name}"), place);
            assert_same_lines(&ours, &normalised(&script, perfs), &path);
            let info = String::from_utf8(tep(&format!("info {name}"), place)).unwrap();
            assert!(info.contains(&format!("Records:  {} of", ours.lines().count())), "{path:?}");
        }
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn every_format_of_the_corpus_is_described() {
    let mut files = corpus("dat");
    files.retain(|path| path.ends_with("wide.dat"));
    in_parallel(&files, |path| {
        let text = Ran::of(Command::new(tep_path()).args(["describe", "--all"]).arg(path)).quiet();
        assert!(text.matches("\nFormat string\n").count() > 3500, "{path:?}");
    });
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_corpus_survives_harm() {
    let traces = corpus("dat").into_iter().map(|path| (path, 14));
    for (path, count) in traces.chain(corpus("data").into_iter().map(|path| (path, 70))) {
        damage::assert_survives(path.to_str().unwrap(), &std::fs::read(&path).unwrap(), count);
    }
}
