//! `tep report --syscalls`

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};

use crate::Scratch;

const AT_FDCWD: u64 = -100i64 as u64;

fn lines(arch: &str, records: Vec<Vec<u8>>, options: &str) -> Vec<String> {
    let long = |name| (name, 8, true);
    let mut kernel = Kernel::new(false, 8);
    let enter =
        format("sys_enter", 1, &[long("long id"), ("unsigned long args[6]", 48, false)], "\"\"");
    let exit = format("sys_exit", 2, &[long("long id"), long("long ret")], "\"\"");
    let fields =
        ["long __syscall_nr", "int dfd", "const char * filename", "int flags", "umode_t mode"];
    let fields =
        [&fields.map(long)[..], &[("__data_loc char[] __filename_val", 4, false)]].concat();
    kernel.systems.push(("raw_syscalls", vec![enter, exit]));
    kernel.systems.push(("syscalls", vec![format("sys_enter_openat", 3, &fields, "\"\"")]));
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0].extend((1..).zip(records).map(|(time, it)| Item::Event(time, it)));
    let dat = dat.option(5, |out| out.name(&format!("Linux box 7.2 {arch}")));
    let report =
        Scratch::with([("trace.dat", dat.bytes())]).tep(&format!("report --syscalls {options}"));
    let text = |line: &str| Some(line.splitn(3, ": ").nth(2)?.trim().to_owned());
    report.quiet().lines().filter_map(text).collect()
}

fn enter(number: u64, arguments: &[u64]) -> Vec<u8> {
    let rest = vec![0; 6 - arguments.len()];
    record(false, 1).number(8, number).numbers(8, arguments).numbers(8, &rest).done()
}

fn exit(number: u64, result: i64) -> Vec<u8> {
    record(false, 2).numbers(8, &[number, result as u64]).done()
}

#[test]
fn an_exit_shows_the_whole_call_even_if_its_entry_is_not_printed() {
    let records = vec![
        exit(0, 5),
        enter(257, &[AT_FDCWD, 0x1000, 0o200_0000 | 0o20_0000, 0o777]),
        exit(257, -2),
        enter(9, &[0, 4096, 3, 0x22, u64::MAX]),
        exit(9, 0x7000),
        enter(9999, &[1]),
        exit(9999, -512),
    ];
    let expected = [
        "read(...) = 5",
        "openat(AT_FDCWD, 0x1000, O_RDONLY|O_DIRECTORY|O_CLOEXEC) = -1 ENOENT",
        "mmap(NULL, 4096, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = 0x7000",
        "syscall_9999(0x1, 0, 0, 0, 0, 0) = ? ERESTARTSYS",
    ];
    assert_eq!(lines("x86_64", records, "-e sys_exit"), expected);
}

#[test]
fn numbers_are_those_of_the_traced_architecture() {
    let records = vec![enter(56, &[3, 0x1000, 0o20_0101, 0o644])];
    assert_eq!(
        lines("aarch64", records, ""),
        ["openat(3, 0x1000, O_WRONLY|O_CREAT|O_DIRECT, 0644) ..."]
    );
}

#[test]
fn a_recorded_path_is_quoted() {
    let mut open = record(false, 3);
    open.numbers(8, &[257, AT_FDCWD, 0x1000, 0, 0])
        .number(4, 8 << 16 | 52)
        .raw(b"/\xc3\xa9\"\n\x1b\xff\0");
    let expected = r#"openat(AT_FDCWD, "/é\"\n\x1b\xff", O_RDONLY) ..."#;
    assert_eq!(lines("x86_64", vec![open.done()], ""), [expected]);
}
