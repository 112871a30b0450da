//! A task's name at the time of each event.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Out, TICK, format};
use tep_file::{Record, Records, Trace};

use crate::kernel;

fn record(id: u16, pid: u64) -> Out {
    let mut out = Out::new(false);
    out.number(2, id.into()).number(2, 0).number(4, pid);
    out
}

fn padded(name: &str, size: usize) -> String {
    format!("{name:\0<size$}")
}

pub fn tick(pid: u64) -> Vec<u8> {
    record(TICK, pid).number(4, 0).done()
}

pub fn switch(prev: u64, prev_name: &str, next: u64, next_name: &str) -> Vec<u8> {
    let mut out = record(1, prev);
    out.number(4, prev).raw(padded(prev_name, 16)).number(4, next).raw(padded(next_name, 16)).done()
}

pub fn rename(pid: u64, old: &str, new: &str) -> Vec<u8> {
    record(2, pid).raw(padded(old, 16)).raw(padded(new, 16)).done()
}

pub fn exec(pid: u64, path: &str) -> Vec<u8> {
    record(3, pid).number(4, pid).raw(padded(path, 32)).done()
}

pub fn fork(parent: u64, child: u64, name: &str) -> Vec<u8> {
    record(4, parent).number(4, child).raw(padded(name, 16)).done()
}

/// The records take turns on two CPUs. The kernel has saved `worker` for task 42.
pub fn dat(records: Vec<Vec<u8>>) -> Dat {
    let (pid, name) = (|it| (it, 4, true), |it| (it, 16, false));
    let switch = [
        pid("int prev_pid"),
        name("char prev_comm[16]"),
        pid("int next_pid"),
        name("char next_comm[16]"),
    ];
    let sched = vec![
        format("sched_switch", 1, &switch, r#""""#),
        format(
            "sched_process_exec",
            3,
            &[pid("int pid"), ("char filename[32]", 32, false)],
            r#""""#,
        ),
    ];
    let task = vec![
        format("task_rename", 2, &[name("char oldcomm[16]"), name("char newcomm[16]")], r#""""#),
        format("task_newtask", 4, &[pid("int pid"), name("char comm[16]")], r#""""#),
    ];
    let mut dat = Dat::new(Variant::Plain, kernel(), &[&[], &[]]);
    dat.kernel.systems = vec![("sched", sched), ("task", task)];
    for (time, record) in records.into_iter().enumerate() {
        dat.buffers[0].cpus[time % 2].push(Item::Event(time as u64, record));
    }
    dat
}

fn trace(records: Vec<Vec<u8>>) -> Trace {
    Trace::from_bytes(dat(records).bytes()).unwrap()
}

fn followed(trace: &Trace) -> Records<'_> {
    trace.select().with_names_at_the_time().records().unwrap()
}

fn names(records: Records) -> String {
    let name = |record| match record {
        Ok(Record::Event(event)) => event.comm().unwrap_or(b"?").escape_ascii().to_string(),
        other => panic!("unexpected {other:?}"),
    };
    records.map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn switches_renames_and_execs_show_the_name() {
    for (records, expected) in [
        (vec![tick(7), switch(7, "a", 8, "b"), tick(8), tick(0), tick(9)], "a a b <idle> ?"),
        (vec![tick(42), rename(42, "sh", "worker"), tick(42)], "sh sh worker"),
        (
            vec![tick(42), exec(42, "/bin/a_name_of_many_letters"), tick(42)],
            "worker a_name_of_many_ a_name_of_many_",
        ),
        (vec![switch(7, "sixteen_letters_", 8, "\x01\0rest"), tick(8)], "sixteen_letters_ \\x01"),
        // The saved name is the one after the exec, so it is not the one before.
        (vec![tick(42), exec(42, "./worker")], "? worker"),
        (vec![rename(7, "sh", "ls"), exec(7, "/dev/fd/3")], "sh ls"),
        (vec![switch(7, "old", 1, "sh"), fork(1, 7, "sh"), tick(7)], "old sh sh"),
        (vec![fork(0, 42, "sh"), tick(42), exec(42, "worker")], "<idle> sh worker"),
        // With no record of execs, only the saved name tells what a new task became.
        (vec![fork(0, 42, "sh"), fork(0, 7, "sh"), tick(42), tick(7)], "<idle> <idle> worker sh"),
    ] {
        assert_eq!(names(followed(&trace(records))), expected);
    }
}

#[test]
fn names_do_not_depend_on_the_choice() {
    let trace = trace(vec![tick(42), rename(42, "sh", "ls"), tick(42)]);
    assert_eq!(names(trace.select().with_names_at_the_time().cpu(0).records().unwrap()), "sh ls");
    assert_eq!(names(trace.select().filter(r#"tick: COMM != "ls""#).records().unwrap()), "sh");
    assert_eq!(names(trace.select().comm("l?").records().unwrap()), "ls");
    assert_eq!(names(trace.records()), "worker worker worker");
}

#[test]
fn a_buffer_from_an_earlier_boot_has_other_tasks() {
    let mut dat =
        dat(vec![switch(0, "idle", 7, "now"), tick(0), tick(7)]).buffer("kept", 4096, &[&[], &[]]);
    dat.buffers[1].cpus[0].push(Item::Event(1, switch(7, "then", 0, "idle")));
    let dat = dat.option(24, |out| out.name("kept:2000\t[kernel]\n"));
    assert_eq!(names(followed(&Trace::from_bytes(dat.bytes()).unwrap())), "<idle> <idle> then now");
}

#[test]
fn the_look_ahead_is_bounded() {
    let ticks = std::iter::repeat_n(tick(42), 40_000);
    let names = names(followed(&trace(ticks.chain([rename(42, "sh", "ls"), tick(42)]).collect())));
    assert_eq!(names, "worker ".repeat(40_000) + "sh ls");
}

#[test]
fn an_event_that_is_held_back_can_be_taken_out_of_turn() {
    let trace = trace(vec![tick(7), tick(8), tick(7), switch(7, "a", 8, "b")]);
    let mut records = followed(&trace);
    records.next();
    assert_eq!(records.take_next_in_buffer(0, |next| next.pid()), Some(8));
    assert_eq!(names(records), "a a");
}
