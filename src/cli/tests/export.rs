//! `tep export` and `--files`, as a shell runs them.

use std::process::Command;

use tempfile::TempDir;

/// Runs a script in an empty folder. Gives its output and errors, and what it left in the folder.
fn shell(script: &str) -> (String, Vec<String>) {
    let folder = TempDir::new().unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {script}")])
        .env("tep", env!("CARGO_BIN_EXE_tep"))
        .env("trace", concat!(env!("CARGO_MANIFEST_DIR"), "/../../capi-tests/fixtures/perf.data"))
        .current_dir(&folder)
        .output()
        .unwrap();
    let name = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name().into_string();
    let mut left: Vec<_> = folder.path().read_dir().unwrap().filter_map(|e| name(e).ok()).collect();
    left.sort();
    (String::from_utf8(output.stdout).unwrap(), left)
}

#[test]
fn a_write_that_fails_is_an_error_and_leaves_nothing() {
    let parquet = cfg!(target_endian = "little").then_some("parquet");
    for format in ["json", "ctf"].into_iter().chain(parquet) {
        let (text, left) =
            shell(&format!("ulimit -f 2; $tep export {format} $trace -o out; echo $?"));
        assert!(text.starts_with("tep: out: File too large") && text.ends_with("\n1\n"), "{text}");
        assert_eq!(left, [""; 0]);
    }
    let (text, _) = shell("$tep export json $trace >/dev/full; echo $?");
    assert!(text.contains("No space left on device") && text.ends_with("\n1\n"), "{text}");
}

#[test]
fn overwriting_takes_force_and_never_hits_the_input() {
    let (text, _) = shell(
        "cp $trace in; for flag in '' '' --force; do $tep export ctf in -o out $flag; echo $?; done
        $tep export json in -o ./in --force; echo $?; cmp in $trace",
    );
    let refusal = "tep: out: already exists; --force replaces it";
    assert_eq!(text, format!("0\n{refusal}\n1\n0\ntep: in is both input and output\n2\n"));
}

#[test]
fn a_cut_trace_gives_a_partial_export_and_status_1() {
    let format = if cfg!(target_endian = "little") { "parquet" } else { "ctf" };
    let (text, left) =
        shell(&format!("head -c 100000 $trace >in; $tep export {format} in -o out; echo $?"));
    assert!(text.starts_with("tep: in: the file is cut at byte 100000"), "{text}");
    assert!(text.ends_with("out.partial\n1\n"), "{text}");
    assert_eq!(left, ["in", "out.partial"]);
}

#[test]
fn no_way_of_giving_the_input_lets_it_be_overwritten() {
    let (text, _) = shell(
        "cp $trace in; chmod u+w in; ls -l /proc/$$/fd >fds; cp fds kept; exec 2>/dev/null
        $tep export json - -o in --force <in; echo $?
        cat in | $tep export json - -o in --force; echo $?
        $tep export json in >>in; echo $?
        $tep export json in --files --fd-snapshot fds -o fds --force; echo $?
        $tep export json in -o /dev/stdin --force <fds; echo $?
        cmp in $trace 2>&1; cmp fds kept 2>&1",
    );
    assert_eq!(text, "2\n1\n2\n2\n1\n");
}

#[test]
fn an_export_is_as_private_as_its_input() {
    let (text, _) = shell(
        "umask 022; cp $trace in
        for mode in 600 640 444; do
            chmod $mode in; $tep export json - -o $mode.json <in; $tep export ctf in -o $mode.ctf
            echo $(stat -c %a $mode.json $mode.ctf $mode.ctf/metadata)
        done
        chmod 600 in; $tep export json in -o 444.json --force; stat -c %a 444.json",
    );
    assert_eq!(text, "600 700 600\n640 750 640\n644 755 644\n600\n");
}

#[test]
fn a_path_to_an_open_descriptor_is_written_to_and_not_replaced() {
    let (text, left) = shell(
        "export=\"$tep export json $trace -e sched_switch\"; ln -s /dev/stdout link
        for to in /dev/stdout /dev/stderr /proc/self/fd/1 /dev/fd/3 link; do
            echo old >log; $export -o $to --force >>log 2>&1 3>&1
            { echo old; $export; } | cmp - log
        done
        { $export -o /dev/stdout; echo end; } >log; tail -n 1 log",
    );
    assert_eq!((&*text, &left[..]), ("end\n", &["link".into(), "log".into()][..]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for to in ["", "-o /dev/stdout", "-o /dev/fd/3 3>&1"] {
        let script = format!("{{ $tep export json $trace {to}; echo $? >&2; }} | head -c 1");
        assert!(matches!(&*shell(&script).0, "{0\n" | "0\n{"), "{to}");
    }
}

#[test]
fn report_names_files_whatever_is_selected() {
    let (text, _) = shell("$tep report --files -F 'raw_syscalls/sys_exit: id == 40' $trace");
    let line = text.lines().nth(1).unwrap();
    assert!(line.ends_with("NR 40 = 220 file=0</proc/version> target=1</dev/null>"), "{text}");
}

/// The command is the one in `docs/files.md`, kept to this shell's own process.
#[test]
fn a_real_listing_of_proc_is_understood() {
    let docs = include_str!("../../../docs/files.md");
    let command = docs.lines().find(|line| line.contains("ls -ld /proc/")).unwrap();
    let (text, _) = shell(&format!(
        "exec 1>&2 0</dev/zero; {}; sed -i \"s|/proc/$$/|/proc/118/|\" fds.txt
        $tep report --files --fd-snapshot fds.txt -e sys_enter_fcntl $trace",
        command.replace("[0-9]*", "$$")
    ));
    assert!(text.contains("file=0</dev/zero>"), "{text}");
}

#[test]
fn a_trace_without_paths_says_how_to_record_them() {
    let errors = |trace| shell(&format!("$tep report --files {trace} 2>&1 >/dev/null")).0;
    assert_eq!(errors("$trace"), "");
    // Without the fields for paths, this is an older kernel's recording with no probe.
    let (text, _) = shell(
        "LC_ALL=C sed 's/name_val;/name_was;/; s/ path;/ none;/' $trace >old; $tep report --files old 2>&1 >/dev/null",
    );
    assert!(text.starts_with("tep: old: --files found no paths of opened files\n"), "{text}");
    let docs = include_str!("../../../docs/files.md");
    let commands: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    assert!(commands.len() == 2 && commands.iter().all(|line| docs.contains(line)), "{text}");
}
