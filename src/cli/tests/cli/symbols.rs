//! The functions and binaries of perf's samples.

use tep_builder::perf::Perf;
use tep_builder::{Kernel, elf};

use crate::{Scratch, assert_has_lines};

const KERNEL: u64 = -128i64 as u64;
const USER: u64 = -512i64 as u64;
const ID: &[u8] = &[0xab; 20];

pub fn recording() -> Vec<u8> {
    let chain = [KERNEL, 0xffff_ffff_8100_0010, USER, 0x7004, 0x7020, 0x9000];
    let perf =
        Perf::new(Kernel::new(false, 8)).comm(1, 1, "app").mapping(2, 0x7000, "/bin/app", ID);
    perf.clock(10, &chain).clock(11, &chain).clock(12, &[USER, 0x7014]).bytes()
}

pub fn scratch() -> Scratch {
    Scratch::with([
        ("perf.data", recording()),
        ("kallsyms", "ffffffff81000000 T do_work\r\nffffffff81001000 T _etext\r\n".into()),
        ("fs/bin/app", elf::with_functions(ID, &["_ZN4draw4areaEi", "a;b\n\x1b<c>", "next"])),
    ])
}

#[test]
fn frames_get_their_function_and_binary() {
    let (scratch, options) = (scratch(), "perf.data --kallsyms kallsyms --symfs fs");
    let report = scratch.tep(&format!("report {options}")).quiet();
    assert!(report.contains("ip=0xffffffff81000010 (do_work+0x10) in [kernel.kallsyms]\n"));
    // A return address just past a function's end is still that function's.
    let second = r"=> a;b\x0a\x1b<c> (7020) in /bin/app";
    assert_has_lines(&report, &["=> draw::area (7004) in /bin/app", second, "=> 9000"]);

    let json = scratch.tep(&format!("export json {options}")).quiet();
    let expected = r#""symbol":"do_work","symbol_offset":16,"binary":"[kernel.kallsyms]","call_chain_symbols":["do_work","draw::area","a;b\n\u001b<c>",null],"call_chain_binaries":["[kernel.kallsyms]","/bin/app","/bin/app",null]}}"#;
    assert!(json.lines().next().unwrap().ends_with(expected), "{json}");
}

#[test]
fn another_build_or_a_cut_file_gives_no_names_and_one_warning() {
    let (scratch, whole) = (scratch(), elf::with_functions(ID, &["first"]));
    let mut cases = vec![(elf::with_functions(&[0xcd; 20], &["first"]), "(build id cdcdcd")];
    cases.extend((0..whole.len()).step_by(37).map(|len| (whole[..len].to_vec(), "gives no names")));
    for (file, message) in cases {
        scratch.write("fs/bin/app", file);
        let ran = scratch.tep("report perf.data --symfs fs");
        assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
        assert_has_lines(&ran.expect(0, message), &["=> 7004 in /bin/app"]);
    }
}

#[test]
fn a_stripped_binary_takes_its_names_from_its_debug_file() {
    let scratch = scratch();
    scratch.write("fs/bin/app", elf::with_functions(ID, &[]));
    let debug_file = format!("fs/usr/lib/debug/.build-id/ab/{}.debug", "ab".repeat(19));
    scratch.write(&debug_file, elf::with_functions(ID, &["hidden"]));
    let report = scratch.tep("report perf.data --symfs fs").quiet();
    assert_has_lines(&report, &["=> hidden (7004) in /bin/app"]);
}

#[test]
fn mappings_follow_fork_exec_and_remapping() {
    let (scratch, chain) = (scratch(), [USER, 0x7004]);
    scratch.write("fs/bin/other", elf::with_functions(&[1; 20], &["replaced"]));
    let perf = Perf::new(Kernel::new(false, 8)).mapping(2, 0x7000, "/bin/app", ID).process(3, 9);
    let perf = perf.mapping(4, 0x7000, "/bin/other", &[1; 20]).clock(5, &chain);
    scratch
        .write("perf.data", perf.clock_in(6, 9, &chain).exec(7, 9).clock_in(8, 9, &chain).bytes());
    let report = scratch.tep("report perf.data --symfs fs").quiet();
    let frames: Vec<_> = report.lines().filter_map(|line| line.strip_prefix("=> ")).collect();
    assert_eq!(frames, ["replaced (7004) in /bin/other", "draw::area (7004) in /bin/app", "7004"]);
}

#[test]
fn useless_symbols_are_refused() {
    let scratch = scratch();
    scratch.write("zeros", "0000000000000000 T a\n0000000000000000 T b\n");
    scratch.tep("report perf.data --kallsyms zeros").expect(1, "copy /proc/kallsyms as root");
    scratch.tep("report perf.data --symfs missing").expect(1, "missing: No such file");
}
