//! The names of system calls and of their errors.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};
use tep_file::{Arch, Filter, Trace};

use crate::events;

const UNAME: u16 = 5;

/// A trace in which each of `calls` returns, as a number and a result; and then `newfstat` fails.
fn exits(machine: Option<&str>, long: usize, calls: &[(i64, i64)]) -> Trace {
    let mut kernel = Kernel::new(machine == Some("s390x"), long);
    let result = ("long ret", long, true);
    let raw = format("sys_exit", 1, &[("long id", long, true), result], "\"\"");
    let named = format("sys_exit_newfstat", 2, &[("int __syscall_nr", 4, true), result], "\"\"");
    kernel.systems = vec![("raw_syscalls", vec![raw]), ("syscalls", vec![named])];
    let exit = |id, size, (number, result): (i64, i64)| {
        record(kernel.big_endian, id).number(size, number as u64).number(long, result as u64).done()
    };
    let records = calls.iter().map(|call| exit(1, long, *call)).chain([exit(2, 4, (5, -9))]);
    let items = (0..).zip(records).map(|(time, record)| Item::Event(time, record)).collect();
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0] = items;
    if let Some(machine) = machine {
        dat = dat.option(UNAME, |out| out.name(&format!("Linux box 6.1.0 {machine}")));
    }
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn names(trace: &Trace) -> Vec<String> {
    let of = |event: &tep_file::Event| {
        let fields = event.event_type().fields().iter();
        fields.map(|field| event.names(field).join("|")).collect::<Vec<_>>().join(" ")
    };
    events(trace).iter().map(of).collect()
}

#[test]
fn a_call_is_named_by_the_traced_architecture() {
    let calls = [
        ("x86_64", 8, 74),
        ("i686", 4, 118),
        ("aarch64", 8, 82),
        ("armv7l", 4, 118),
        ("riscv64", 8, 82),
        ("s390x", 8, 118),
        ("ppc64le", 8, 118),
    ];
    for (machine, long, fsync) in calls {
        let trace = exits(Some(machine), long, &[(fsync, -2), (-1, 0), (9999, -38)]);
        assert_eq!(names(&trace)[..3], ["fsync ENOENT", " ", " ENOSYS"], "{machine}");
    }
    assert_eq!(Arch::ARM.syscall_name(0xf0005), Some("set_tls"));
}

#[test]
fn only_an_error_has_a_name() {
    let results = [2, 0, -512, -133, -4000, -4096, i64::MIN].map(|result| (0, result));
    let names = names(&exits(Some("x86_64"), 8, &results));
    let errors: Vec<_> = names.iter().map(|it| it.split_once(' ').unwrap().1).collect();
    assert_eq!(errors, ["", "", "ERESTARTSYS", "EHWPOISON", "", "", "", "EBADF"]);
}

#[test]
fn both_kinds_of_event_give_a_call_one_name() {
    assert_eq!(names(&exits(Some("x86_64"), 8, &[(5, -9)])), ["fstat EBADF"; 2]);
}

#[test]
fn nothing_is_guessed_for_an_unknown_architecture() {
    // The last is what `uname` says under `linux32`.
    for machine in [None, Some("mips64"), Some("i686")] {
        let trace = exits(machine, 8, &[(5, -2), (5, -38)]);
        assert_eq!(names(&trace), [" ENOENT", " ", "newfstat EBADF"]);
        let error = Filter::new(trace.schema(), "sys_exit: id == read").unwrap_err();
        assert!(error.to_string().contains("names no architecture"), "{error}");
    }
}

#[test]
fn filters_take_the_names() {
    let trace = exits(Some("x86_64"), 8, &[(257, -2), (257, 3), (3, -9), (2, -2)]);
    let kept = |filter: &str| -> Vec<_> {
        let records = trace.select().filter(filter).records().unwrap();
        records.map(|record| record.unwrap().time()).collect()
    };
    assert_eq!(kept(r#"sys_exit: id == "openat" && ret == "ENOENT""#), [0]);
    assert_eq!(kept("sys_exit: ret != ENOENT"), [1, 2]);
    assert_eq!(kept(r#"sys_exit: id ~ "open*" && ret < 0"#), [0, 3]);
    assert_eq!(kept(r#"sys_exit: id & "close|open""#), [2, 3]);
    assert_eq!(kept(".*: ret == EBADF"), [2, 4]);
    for (filter, message) in [
        ("sys_exit: id == opneat", "nearest: openat"),
        ("sys_exit: ret == enoent", "nearest: ENOENT"),
        (r#"sys_exit: id == "open|close""#, "one name at a time"),
    ] {
        let error = Filter::new(trace.schema(), filter).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
