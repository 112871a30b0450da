//! Writes a trace of scheduling, calls, interrupts, requests and markers from a script.
//!
//! Each line is `TIME CPU PID EVENT VALUE...`, with the values of the event's fields in [`EVENTS`].
//! A line `lost CPU` is a gap before that CPU's next event, and `dropped CPU` one after its last.
//! After a line `buffer`, events go to a second buffer. Task `N` is called `tN`, and the machine is
//! an x86-64.

use super::dat::{Dat, Item, Variant};
use super::{Kernel, Out, format};

/// Each event's word in a script, its system and name, and its fields. A field that ends in `comm`
/// takes no value, but the name of the task in the field after it. A priority takes none
/// either. `buf` takes the rest of the line.
pub const EVENTS: [(&str, &str, &str, &str); 23] = [
    (
        "switch",
        "sched",
        "sched_switch",
        "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio",
    ),
    ("waking", "sched", "sched_waking", "comm pid prio target_cpu"),
    ("wakeup", "sched", "sched_wakeup", "comm pid prio target_cpu"),
    ("new", "sched", "sched_wakeup_new", "comm pid prio target_cpu"),
    ("migrate", "sched", "sched_migrate_task", "comm pid orig_cpu dest_cpu"),
    ("enter", "raw_syscalls", "sys_enter", "id"),
    ("exit", "raw_syscalls", "sys_exit", "id ret"),
    ("enter_read", "syscalls", "sys_enter_read", "__syscall_nr"),
    ("exit_read", "syscalls", "sys_exit_read", "__syscall_nr ret"),
    ("irq", "irq", "irq_handler_entry", "irq name"),
    ("irq_end", "irq", "irq_handler_exit", "irq"),
    ("soft", "irq", "softirq_entry", "vec"),
    ("soft_end", "irq", "softirq_exit", "vec"),
    ("timer", "irq_vectors", "local_timer_entry", "vector"),
    ("timer_end", "irq_vectors", "local_timer_exit", "vector"),
    ("issue", "block", "block_rq_issue", "dev sector nr_sector rwbs"),
    ("complete", "block", "block_rq_complete", "dev sector nr_sector rwbs error"),
    ("work", "workqueue", "workqueue_execute_start", "work function"),
    ("work_end", "workqueue", "workqueue_execute_end", "work"),
    ("call", "ftrace", "funcgraph_entry", "func depth"),
    ("return", "ftrace", "funcgraph_exit", "func depth"),
    ("stack", "ftrace", "kernel_stack", "caller[2]"),
    ("mark", "ftrace", "print", "buf"),
];

/// The values that a script can give by name: task states, and the kernel's functions.
const NAMED: [(&str, i64); 10] = [
    ("R", 0),
    ("S", 1),
    ("D", 2),
    ("Z", 32),
    ("I", 128),
    ("R+", 256),
    ("outer", 0x1004),
    ("inner", 0x2004),
    ("leaf", 0x3004),
    ("schedule", 0x4004),
];
const FIRST_ID: u16 = 300;

/// The size of a field that holds text.
fn text_size(field: &str) -> Option<usize> {
    match field {
        "buf" => Some(64),
        _ if field.ends_with("comm") || field == "name" || field == "rwbs" => Some(16),
        _ => None,
    }
}

fn kernel() -> Kernel {
    let mut kernel = Kernel::new(false, 8);
    kernel.kallsyms =
        "1000 T outer\n2000 T inner\n3000 T leaf\n4000 T schedule\n5000 T _etext\n".into();
    kernel.cmdlines = (1..10).map(|pid| format!("{pid} t{pid}\n")).collect();
    for (id, (_, system, name, fields)) in (FIRST_ID..).zip(EVENTS) {
        let declare = |field| match text_size(field) {
            Some(size) => (format!("char {field}[{size}]"), size),
            None => (format!("long {field}"), if field.ends_with("[2]") { 16 } else { 8 }),
        };
        let fields: Vec<_> = fields.split(' ').map(declare).collect();
        let fields: Vec<_> = fields.iter().map(|(it, size)| (it.as_str(), *size, true)).collect();
        let print = match name {
            "sched_switch" => {
                r#""%s", __print_flags(REC->prev_state & 255, "|", {1, "S"}, {2, "D"}, {32, "Z"}, {128, "I"})"#
            }
            "softirq_entry" | "softirq_exit" => r#""%s", __print_symbolic(REC->vec, {1, "TIMER"})"#,
            _ => r#""event""#,
        };
        let text = format(name, id, &fields, print);
        match kernel.systems.last_mut() {
            _ if system == "ftrace" => kernel.ftrace_formats.push(text),
            Some((last, formats)) if *last == system => formats.push(text),
            _ => kernel.systems.push((system, vec![text])),
        }
    }
    kernel
}

fn number(word: &str) -> u64 {
    let named = NAMED.iter().find(|(name, _)| *name == word).map(|(_, value)| *value);
    named.or(word.parse().ok()).unwrap_or_else(|| panic!("{word:?} is no number")) as u64
}

fn record(pid: &str, event: &str, mut values: &[&str]) -> Vec<u8> {
    let index = EVENTS.iter().position(|it| it.0 == event).expect("the event is one of EVENTS");
    let mut out = Out::new(false);
    out.numbers(2, &[u64::from(FIRST_ID) + index as u64, 0]).number(4, number(pid));
    for field in EVENTS[index].3.split(' ') {
        if field.ends_with("[2]") {
            out.numbers(8, &[number(values[0]), number(values[1])]);
            continue;
        }
        let (text, taken) = match field {
            "buf" => (values.join(" ") + "\n", values.len()),
            _ if field.ends_with("comm") => (format!("t{}", values[0]), 0),
            _ if field.ends_with("prio") => ("120".into(), 0),
            _ => (values[0].to_owned(), 1),
        };
        values = &values[taken..];
        match text_size(field) {
            Some(size) => out.raw(&text).raw(vec![0; size - text.len()]),
            None => out.number(8, number(&text)),
        };
    }
    out.done()
}

/// The trace of a script, with two CPUs.
pub fn trace(script: &str) -> Dat {
    let dat = Dat::new(Variant::Plain, kernel(), &[&[], &[]]);
    let mut dat = dat.option(5, |uname| uname.name("Linux box 7.2 x86_64"));
    for line in script.lines() {
        let (cpu, item) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            ["buffer"] => {
                dat = dat.buffer("second", 4096, &[&[], &[]]);
                continue;
            }
            ["dropped", cpu] => {
                dat = dat.option(2, |out| out.name(&format!("CPU: {cpu}\ndropped events: 5\n")));
                continue;
            }
            ["lost", cpu] => (cpu, Item::Lost(Some(1))),
            [time, cpu, pid, event, ref values @ ..] => {
                (cpu, Item::Event(number(time), record(pid, event, values)))
            }
            _ => panic!("cannot read the line {line:?}"),
        };
        dat.buffers.last_mut().expect("it has the top one").cpus[number(cpu) as usize].push(item);
    }
    dat
}
