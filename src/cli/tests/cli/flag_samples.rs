//! Small traces for the flags that list a file's parts, change its times or follow wake-ups.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};

use crate::samples::{self, SECOND};

const REPEATS: u16 = 20;
const SWITCH: u16 = 50;
const WAKEUP: u16 = 51;
const WAKEUP_NEW: u16 = 52;

/// Two systems, symbols and strings out of order, CPUs without data, and the recorder's notes.
pub fn parts(variant: Variant) -> Dat {
    let mut kernel = Kernel::new(false, 8);
    kernel.formats.push(format("a_tock", 101, &[("int m", 4, true)], r#""m=%d", REC->m"#));
    kernel.systems.push(("other", vec![format("zed", 90, &[("int n", 4, true)], r#""z""#)]));
    kernel.ftrace_formats.push(format("mark", 5, &[], r#""mark""#));
    kernel.kallsyms = "2000 T beta\n1000 T alpha\n1000 t alias\n3000 t gamma\t[module]\n".into();
    kernel.printk = "0x20 : \"two\\n\"\n0x10 : \"one \\t%d\"\n".into();
    Dat::new(variant, kernel, &[&[SECOND, SECOND + 5000], &[], &[SECOND + 2500], &[]])
        .option(5, |out| out.name("Linux host 6.1.0 x86_64"))
        .option(9, |out| out.name("3.4.0 build"))
}

/// A file whose first CPU has these records, each so many nanoseconds after the one before.
fn timed(kernel: Kernel, records: Vec<(u64, Vec<u8>)>) -> Dat {
    let mut time = SECOND;
    let item = |(delay, bytes)| {
        time += delay;
        Item::Event(time, bytes)
    };
    let mut dat = Dat::new(Variant::Zstd, kernel, &[]);
    dat.buffers[0].cpus = vec![records.into_iter().map(item).collect()];
    dat
}

/// Tasks that are woken twice, in vain, anew, or never run; and priorities around real time.
pub fn wakeups() -> Dat {
    let int = |name| (name, 4, true);
    let woken = |name, id| format(name, id, &[int("int pid"), int("int success")], r#""woken""#);
    let next = [int("int next_pid"), int("int next_prio")];
    let switch = format("sched_switch", SWITCH, &next, r#""next=%d", REC->next_pid"#);
    let mut kernel = Kernel::new(false, 8);
    let formats = [switch, woken("sched_wakeup", WAKEUP), woken("sched_wakeup_new", WAKEUP_NEW)];
    kernel.systems.push(("sched", formats.into()));
    let event = |(delay, id, pid, other): (u64, u16, u64, i64)| {
        (delay, record(false, id).numbers(4, &[pid, other as u64]).done())
    };
    let events = [
        (0, WAKEUP, 5, 1),
        (2000, WAKEUP, 5, 1),
        (3333, SWITCH, 5, 120),
        (1000, SWITCH, 5, 120),
        (1000, WAKEUP, 6, 0),
        (1000, SWITCH, 6, 120),
        (1000, WAKEUP_NEW, 7, 1),
        (0, WAKEUP, 8, 1),
        (0, WAKEUP, 9, 1),
        (1500, SWITCH, 7, 99),
        (12_345_678, SWITCH, 8, 100),
        (0, SWITCH, 9, -1),
        (1000, WAKEUP, 10, 1),
    ];
    timed(kernel, events.map(event).into())
}

/// A function that was last repeated 1234 ns before its record.
fn repeats(clock: &'static str) -> Dat {
    let word = |name| (name, 8, false);
    let deltas = [("u16 top_delta_ts", 2, false), ("u32 bottom_delta_ts", 4, false)];
    let call = [word("unsigned long ip"), word("unsigned long parent_ip"), ("u16 count", 2, false)];
    let mut kernel = samples::kernel();
    kernel.ftrace_formats.push(format(
        "func_repeats",
        REPEATS,
        &[&call[..], &deltas].concat(),
        r#""r""#,
    ));
    let mut bytes = record(false, REPEATS);
    bytes.numbers(8, &[0x1000, 0x2000]).numbers(2, &[9, 0]).number(4, 1234);
    Dat { clock, ..timed(kernel, vec![(1000, bytes.done())]) }
}

/// In each of two buffers, a page that starts before the end of the one before it.
pub fn backwards() -> Dat {
    let times = [3 * SECOND, 2 * SECOND];
    let mut dat = Dat::new(Variant::Plain, samples::kernel(), &[&times, &[SECOND]]);
    dat = dat.buffer("b", 4096, &[&[], &times]);
    dat.buffers[0].cpus[0].insert(1, Item::Lost(None));
    dat.buffers[1].cpus[1].insert(1, Item::Lost(None));
    dat
}

pub fn all() -> Vec<(&'static str, Dat)> {
    vec![
        ("parts-6", parts(Variant::V6)),
        ("parts-7", parts(Variant::Plain)),
        ("parts-zstd", parts(Variant::Zstd)),
        ("wakeups", wakeups()),
        ("repeats", repeats("local")),
        ("repeats-tsc", repeats("x86-tsc")),
        ("backwards", backwards()),
    ]
}
