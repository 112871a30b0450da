//! The example programs.

#[allow(dead_code)]
#[path = "../../examples/wakeups.rs"]
mod wakeups;

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};
use tep_file::Trace;

fn file(items: Vec<Item>) -> Trace {
    let numbers = ["long prev_pid", "long prev_state", "long next_pid"].map(|it| (it, 8, true));
    let fields = [&numbers[..], &[("char next_comm[8]", 8, false)]].concat();
    let print = r#""%s", __print_flags(REC->prev_state, "|", { 1, "S" }, { 2, "D" })"#;
    let waking = format("sched_waking", 2, &[("long pid", 8, true)], r#""""#);
    let systems = vec![("sched", vec![format("sched_switch", 1, &fields, print), waking])];
    let mut dat = Dat::new(Variant::Plain, Kernel { systems, ..crate::kernel() }, &[&[]]);
    dat.buffers[0].cpus[0] = items;
    Trace::from_bytes(dat.bytes()).unwrap()
}

#[test]
fn wakeups_pairs_the_wakings_of_one_file_with_the_switches_of_another() {
    let switch = |time, numbers: [u64; 3]| {
        Item::Event(time, record(false, 1).numbers(8, &numbers).raw(b"task\0\0\0\0").done())
    };
    let waking = |time, pid| Item::Event(time, record(false, 2).number(8, pid).done());
    let switches =
        [(10, [1, 1, 2]), (25, [2, 1, 1]), (30, [1, 2, 2]), (90, [2, 0, 1]), (999, [1, 1, 2])];
    let switches = file(switches.map(|(time, numbers)| switch(time, numbers)).into());
    // The last finds task 2 runnable already.
    let wakings = file(vec![waking(20, 1), waking(28, 2), waking(50, 1), waking(95, 2)]);
    let rows = wakeups::worst_wakeups(&[switches, wakings]).unwrap();
    assert_eq!(
        rows.iter().map(|row| row.trim()).collect::<Vec<_>>(),
        ["40  D      task-1", "2  S      task-2"]
    );
}
