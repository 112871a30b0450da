//! Traces with everything that an export could get wrong.

use tep_builder::dat::{Buffer, Dat, Item, Variant};
use tep_builder::perf::Perf;
use tep_builder::{Kernel, TICK, format, record};

const AWKWARD: u16 = 200;
const SWITCH: u16 = 201;
const STACK: u16 = 4;

const STATE: &str = r#""%s", REC->prev_state & 255 ? __print_flags(REC->prev_state & 255, "|", {1, "S"}, {2, "D"}, {4, "T"}, {8, "t"}, {16, "X"}, {32, "Z"}, {64, "P"}, {128, "I"}) : "R""#;

fn kernel(big_endian: bool) -> Kernel {
    let mut kernel = Kernel::new(big_endian, 8);
    let fields = [
        ("u64 time", 8, false),
        ("s64 align", 8, true),
        ("s8 pid", 1, true),
        ("u8 pid", 1, false),
        ("u8 PID", 1, false),
        ("u8 vec", 1, false),
        ("u32 vec_name", 4, false),
        ("void * function", 8, false),
        ("short pair[2]", 4, true),
        ("u8 mac[4]", 4, false),
        ("char common_time[8]", 8, false),
    ];
    let print = r#""%s %s %pS", __print_symbolic(REC->vec, {3, "NET_RX"}), __print_flags(REC->vec_name, ",", {1, "A"}, {4, "C"}), REC->function"#;
    kernel.formats.push(format("awkward", AWKWARD, &fields, print));
    let switch = format("sched_switch", SWITCH, &[("long prev_state", 8, true)], STATE);
    kernel.systems.push(("sched", vec![switch]));
    let stack =
        [("int size", 4, true), ("int pad", 4, true), ("unsigned long caller[8]", 64, false)];
    kernel.ftrace_formats.push(format("kernel_stack", STACK, &stack, r#""stack""#));
    kernel.kallsyms = "ffffffff81000000 T start\nffffffff81000100 T end\n".into();
    kernel
}

fn dat(kernel: Kernel, cpus: Vec<Vec<Item>>) -> Dat {
    let mut dat = Dat::new(Variant::Plain, kernel, &[]);
    dat.buffers[0].cpus = cpus;
    dat
}

/// CPU 0 has the events. CPU 1 starts with a gap, has another, and then its clock steps back.
pub fn awkward(big_endian: bool) -> Vec<u8> {
    let kernel = kernel(big_endian);
    let event = |vec, text: &[u8; 8]| {
        let mut out = record(big_endian, AWKWARD);
        out.numbers(8, &[u64::MAX, 1 << 63]).numbers(1, &[0xff, 0xff, 7, vec]).number(4, 0x15);
        out.number(8, 0xffff_ffff_8100_001c).numbers(2, &[0xfffe, 2]).raw([1, 0, 0, 0xff]);
        out.raw(text).done()
    };
    let stack = |frames: &[u64]| {
        record(big_endian, STACK).numbers(4, &[frames.len() as u64, 0]).numbers(8, frames).done()
    };
    let mut records = vec![
        event(3, b"a\"\\\n\x1b\xc2\x9b\0"),
        event(9, b"\xff\xef\xbf\xbd\xc3\xa9\0\0"),
        event(3, b"cut here")[..16].to_vec(),
        record(big_endian, 999).raw([1, 2, 3, 4]).done(),
        stack(&[0xffff_ffff_8100_0000, 5]),
        stack(&[]),
    ];
    let states = [0, 256, 1, 2, 128, 32, 64];
    records.extend(states.map(|state| record(big_endian, SWITCH).number(8, state).done()));
    let first = records.into_iter().zip(10..).map(|(record, time)| Item::Event(time, record));
    let tick = |time| Item::Event(time, kernel.tick(time));
    let second = vec![
        Item::Lost(Some(85)),
        tick(100),
        Item::Lost(None),
        tick(200),
        Item::Lost(Some(1)),
        tick(150),
    ];
    let other = Buffer { name: "a \"b\"", page_size: 4096, cpus: vec![vec![tick(300)]] };
    let mut dat = dat(kernel, vec![first.collect(), second]);
    dat.buffers.push(other);
    dat.bytes()
}

/// What users define: two events of a probe, and then two user events.
pub fn user_defined(big_endian: bool) -> Vec<u8> {
    let mut kernel = Kernel::new(big_endian, 8);
    let probe = [
        ("__data_loc char[][3] argv", 12, true),
        ("__data_loc char[] path", 4, true),
        ("__data_loc char[] counted", 4, true),
    ];
    let print = r#""%s %.*s", __get_str(path), 0, __get_str(counted)"#;
    kernel.systems.push(("kprobes", vec![format("exec", 1, &probe, print)]));
    let user = [
        ("u8 order-id", 1, false),
        ("u8 Bool", 1, false),
        ("u8 _type", 1, false),
        ("u8 type", 1, false),
        ("__data_loc u8 ticket[]", 4, true),
        ("__data_loc u32[] _sums", 4, true),
        ("__data_loc s16[] deltas", 4, true),
        ("u32 sums_len", 4, false),
    ];
    kernel.systems.push(("user_events", vec![format("sale", 2, &user, r#""%u", REC->order-id"#)]));
    let at = |offset: u64, len: u64| len << 16 | offset;
    let exec = |places| record(big_endian, 1).numbers(4, places).raw(b"ls\0\0").done();
    let sale = |rest: &[u8]| {
        let mut out = record(big_endian, 2);
        out.raw([5, 6, 7, 8]).numbers(4, &[at(28, 4), at(28, 4), at(28, 4), 9]);
        out.raw([0xff; 4]).raw(rest).done()
    };
    let (whole, lacking) =
        ([at(28, 3); 5], [at(28, 3), at(31, 0), at(31, 1), at(31, 0), at(31, 0)]);
    let records = [exec(&whole), exec(&lacking), sale(&[0; 4]), sale(b"Sale")];
    dat(
        kernel,
        vec![records.into_iter().zip(10..).map(|(it, time)| Item::Event(time, it)).collect()],
    )
    .bytes()
}

/// `count` ticks, numbered and timed from 0, which take turns on two CPUs.
pub fn ticks(count: u64) -> Vec<u8> {
    let kernel = Kernel::new(false, 8);
    let cpu = |cpu| (cpu..count).step_by(2).map(|n| Item::Event(n, kernel.tick(n))).collect();
    dat(kernel.clone(), vec![cpu(0), cpu(1)]).bytes()
}

/// 100 ticks whose number has a name, and then 100 whose number has none.
pub fn named_then_unnamed() -> Vec<u8> {
    let mut kernel = Kernel::new(false, 8);
    let print = r#""%s", __print_symbolic(REC->n, {1, "ONE"})"#;
    kernel.formats = vec![format("tick", TICK, &[("int n", 4, true)], print)];
    let ticks = (0..200).map(|time| Item::Event(time, kernel.tick((time < 100).into()))).collect();
    dat(kernel, vec![ticks]).bytes()
}

/// `count` ticks whose field has a name of `len` letters.
pub fn long_field_name(len: usize, count: u64) -> Vec<u8> {
    let mut kernel = Kernel::new(false, 8);
    let field = format!("int {}", "n".repeat(len));
    kernel.formats = vec![format("tick", TICK, &[(&field, 4, true)], r#""tick""#)];
    Dat::new(Variant::Plain, kernel, &[&Vec::from_iter(0..count)]).bytes()
}

/// A version 6 file that is cut in its last page.
pub fn cut() -> Vec<u8> {
    let times: Vec<_> = (0..1000).collect();
    let mut bytes = Dat::new(Variant::V6, Kernel::new(false, 8), &[&times]).bytes();
    bytes.truncate(bytes.len() - 4096);
    bytes
}

pub fn perf() -> Vec<u8> {
    let perf = Perf::new(Kernel::new(false, 8)).comm(1, 42, "job").tick(10, 0, 42, 5);
    perf.clock(20, &[0xffff_ffff_8100_0010, 0x1000]).lost(30, 0, 7).tick(40, 0, 42, 6).bytes()
}

/// For `make export-corpus-check` and `make python-test`, which give them to other readers.
#[test]
#[ignore = "only writes files"]
fn write_samples() {
    let folder =
        std::path::PathBuf::from(std::env::var_os("SAMPLES").expect("SAMPLES must be set"));
    std::fs::create_dir_all(&folder).unwrap();
    let samples =
        [("little.dat", awkward(false)), ("big.dat", awkward(true)), ("perf.data", perf())];
    let for_python =
        [("user.dat", user_defined(false)), ("cut.dat", cut()), ("ticks.dat", ticks(1_000_000))];
    std::fs::create_dir_all(folder.join("more")).unwrap();
    for (folder, samples) in [(folder.join("more"), for_python), (folder, samples)] {
        samples.iter().for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    }
}
