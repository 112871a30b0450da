//! Small traces with what the corpus lacks.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::perf::Perf;
use tep_builder::{Kernel, Out, format, record};

pub const SECOND: u64 = 1_000_000_000;

const FUNCTION: u16 = 1;
const STACK: u16 = 4;
const RETURN: u16 = 10;
const CALL: u16 = 11;
const CALL_FROM: u16 = 12;
const TEXT: u16 = 101;
const SWITCH: u16 = 102;

const ALPHA: u64 = 0x1000;
const BETA: u64 = 0x2000;
const GAMMA: u64 = 0x3000;
const NAMELESS: u64 = 0x10;

pub fn kernel() -> Kernel {
    kernel_of(false, 8, false)
}

/// With `results`, the function graph records what each function returns.
fn kernel_of(big_endian: bool, long: usize, results: bool) -> Kernel {
    let word = |name| (name, long, false);
    let (function, depth) = (word("unsigned long func"), ("int depth", 4, true));
    let arguments = ("unsigned long args[]", 0, false);
    let mut exit = vec![function, depth, ("u64 calltime", 8, false), ("u64 rettime", 8, false)];
    exit.extend(results.then_some(word("unsigned long retval")));
    let named = r#""%ps", (void *)REC->func"#;
    let call_from = [function, depth, word("unsigned long retaddr"), arguments];
    let caller = [word("unsigned long ip"), word("unsigned long parent_ip")];

    let mut kernel = Kernel::new(big_endian, long);
    kernel.ftrace_formats = vec![
        format("function", FUNCTION, &caller, r#""%ps", (void *)REC->ip"#),
        format("kernel_stack", STACK, &[word("unsigned long caller[1]")], r#""stack""#),
        format("funcgraph_exit", RETURN, &exit, named),
        format("funcgraph_entry", CALL, &[function, depth, arguments], named),
        format("fgraph_retaddr_entry", CALL_FROM, &call_from, named),
    ];
    let text = [("char text[16]", 16, false)];
    kernel.formats.push(format("an_event_with_a_long_name", TEXT, &text, r#""%s", REC->text"#));
    kernel.kallsyms = "1000 T alpha\n2000 T beta\n3000 t gamma\t[module]\n4000 T end\n".into();
    kernel.cmdlines += "43 a_task_with_a_long_name\n";
    kernel
}

/// A file whose CPUs have these items.
fn file(kernel: Kernel, cpus: Vec<Vec<Item>>) -> Dat {
    let mut dat = Dat::new(Variant::Zstd, kernel, &[]);
    dat.buffers[0].cpus = cpus;
    dat
}

/// Records 1.4 microseconds apart, so that their times round both ways.
fn spaced(start: u64, records: impl IntoIterator<Item = Vec<u8>>) -> Vec<Item> {
    (start..).step_by(1400).zip(records).map(|(time, bytes)| Item::Event(time, bytes)).collect()
}

/// A little-endian record with other common fields.
fn in_context(mut record: Vec<u8>, flags: u8, pid: i32) -> Vec<u8> {
    record[2] = flags;
    record[4..8].copy_from_slice(&pid.to_le_bytes());
    record
}

fn name(text: &[u8]) -> Vec<u8> {
    [text, &[0; 16][text.len()..]].concat()
}

fn text(text: &[u8]) -> Vec<u8> {
    record(false, TEXT).raw(name(text)).done()
}

pub fn texts(texts: &[&[u8]]) -> Vec<u8> {
    file(kernel(), vec![spaced(SECOND, texts.iter().map(|bytes| text(bytes)))]).bytes()
}

/// Odd tasks, flags, texts and gaps.
pub fn columns() -> Dat {
    let tick = |n, flags, pid| in_context(kernel().tick(n), flags, pid);
    let tasks = [42, 43, 0, 1_234_567, -1].map(|pid| tick(1, 0, pid));
    let texts = [&b"one\n"[..], b"two\n\n", b"", b"\xff", b"array now"].map(text);
    let texts = texts.into_iter().chain([record(false, 999).number(4, 0).done()]);
    let flags = [0x1d, 0x10, 0x08, 0x82].map(|flags| tick(2, flags, 42));
    let mut first = spaced(SECOND, tasks.into_iter().chain(texts).chain(flags));
    first.insert(1, Item::Lost(Some(3)));
    first.insert(13, Item::Lost(None));
    file(kernel(), vec![first, vec![], spaced(SECOND + 700, [tick(9, 0, 42)])])
}

fn stacks() -> Dat {
    let (tick, stack) = (|n| kernel().tick(n), || record(false, STACK).number(8, BETA).done());
    let first = [stack(), tick(1), stack(), stack(), tick(2), stack(), tick(1), tick(2), stack()];
    file(kernel(), vec![spaced(SECOND, first), spaced(SECOND + 1500, [stack()])])
}

fn functions() -> Dat {
    let call = |(ip, from): (u64, u64)| record(false, FUNCTION).numbers(8, &[ip, from + 4]).done();
    let calls = [(BETA, ALPHA), (GAMMA, BETA), (NAMELESS, GAMMA), (GAMMA, ALPHA)];
    file(kernel(), vec![spaced(SECOND, calls.map(call))])
}

/// The builder's one system is `test`, so its name is changed to `sched` in the file.
fn in_sched_system(dat: &Dat) -> Vec<u8> {
    let mut bytes = Dat { variant: Variant::V6, ..dat.clone() }.bytes();
    let at = bytes.windows(5).position(|window| window == b"test\0").unwrap();
    bytes.splice(at..at + 4, *b"sched");
    // The pages lie at the offsets that the file gives, after padding that can spare a byte.
    let table = bytes.windows(10).position(|window| window == b"flyrecord\0").unwrap();
    bytes.remove(table.next_multiple_of(4096));
    bytes
}

/// Task 7 has no name until a switch gives it one, which the next cannot change.
pub fn switches(ticks_between: usize) -> Vec<u8> {
    let task = |comm, pid, prio| [(comm, 16, false), (pid, 4, true), (prio, 4, true)];
    let previous = task("char prev_comm[16]", "int prev_pid", "int prev_prio");
    let next = task("char next_comm[16]", "int next_pid", "int next_prio");
    let mut kernel = kernel();
    let print = r#""next=%s", REC->next_comm"#;
    kernel.formats.push(format("sched_switch", SWITCH, &[previous, next].concat(), print));
    let switch = |comm: &[u8]| {
        let mut out = record(false, SWITCH);
        out.raw(name(comm)).numbers(4, &[7, 120]).raw(name(b"worker")).numbers(4, &[42, 99]);
        vec![out.done()]
    };
    let ticks = || (0..ticks_between as u64).map(|n| kernel.tick(n)).collect::<Vec<_>>();
    let records = [ticks(), switch(b"first"), ticks(), switch(b"second"), ticks()].concat();
    let records = spaced(SECOND, records.into_iter().map(|record| in_context(record, 0, 7)));
    in_sched_system(&file(kernel, vec![records]))
}

/// Writes the function graph's records for a kernel.
struct Graph(Kernel);

impl Graph {
    fn start(&self, id: u16, function: u64, depth: u64) -> Out {
        let mut out = record(self.0.big_endian, id);
        out.number(self.0.long_size, function).number(4, depth);
        out
    }

    fn call(&self, function: u64, depth: u64, arguments: &[u64]) -> Vec<u8> {
        self.start(CALL, function, depth).numbers(self.0.long_size, arguments).done()
    }

    fn call_from(&self, function: u64, depth: u64, caller: u64) -> Vec<u8> {
        self.start(CALL_FROM, function, depth).numbers(self.0.long_size, &[caller, 5]).done()
    }

    fn end(&self, function: u64, depth: u64, duration: u64, result: i64) -> Vec<u8> {
        let mut out = self.start(RETURN, function, depth);
        out.numbers(8, &[5, duration + 5]).number(self.0.long_size, result as u64).done()
    }
}

pub fn graph(big_endian: bool, long_size: usize, results: bool) -> Dat {
    let graph = Graph(kernel_of(big_endian, long_size, results));
    let records = [
        graph.call(ALPHA, 0, &[]),
        graph.call(BETA, 1, &[1, 255]),
        graph.end(BETA, 1, 50, -22),
        graph.call(NAMELESS, 1, &[1]),
        graph.end(NAMELESS, 1, 50, -4096),
        graph.call(BETA, 1, &[]),
        graph.0.tick(1),
        graph.end(NAMELESS, 1, 50, 1),
        graph.call_from(GAMMA, 1, ALPHA + 4),
        graph.call_from(BETA, 2, GAMMA + 4),
        graph.end(BETA, 2, 50, 10),
        graph.call(BETA, 2, &[]),
        graph.end(GAMMA, 1, 50, -4095),
    ];
    file(graph.0, vec![spaced(SECOND, records)])
}

/// `beta(int count)` is known, and is called with and without its arguments recorded.
fn graph_with_btf() -> Dat {
    let mut dat = graph(false, 8, false);
    let (int, prototype, function) =
        ([0, 1 << 24, 4, 1 << 24 | 32], [0, 13 << 24 | 1, 0, 1, 1], [7, 12 << 24, 2]);
    let mut btf = dat.kernel.out();
    btf.number(2, 0xeb9f).raw([1, 0]).numbers(4, &[24, 0, 48, 48, 12]);
    btf.numbers(4, &int).numbers(4, &prototype).numbers(4, &function).raw(b"\0count\0beta\0");
    dat.sections.push((23, btf.done()));
    dat
}

fn durations() -> Dat {
    let graph = Graph(kernel());
    let limits =
        [1_000, 10_000, 100_000, 1_000_000, SECOND].into_iter().flat_map(|ns| [ns, ns + 1]);
    let all = [0].into_iter().chain(limits).chain([SECOND - 1, 5_000 * SECOND]);
    file(kernel(), vec![spaced(SECOND, all.map(|duration| graph.end(ALPHA, 0, duration, 0)))])
}

/// Calls whose returns come after a record of another CPU, buffer or task.
fn interleaved_graph() -> Dat {
    let graph = Graph(kernel());
    let (call, end) = (|| graph.call(ALPHA, 0, &[]), || graph.end(ALPHA, 0, 50, 0));
    let first = spaced(SECOND, [call(), end(), call(), end(), call(), in_context(end(), 0, 43)]);
    let second = spaced(SECOND + 700, [end()]);
    file(kernel(), vec![first, second]).buffer("other", 4096, &[&[], &[SECOND + 3500]])
}

pub fn ticks(variant: Variant) -> Dat {
    Dat::new(variant, kernel(), &[&[SECOND, SECOND + 5000], &[SECOND + 2500]])
}

pub fn buffers() -> Dat {
    let mut dat =
        ticks(Variant::Zstd).buffer("a_second_buffer", 4096, &[&[SECOND, 2 * SECOND], &[]]);
    dat.buffers[1].cpus[0].insert(1, Item::Lost(Some(2)));
    dat
}

/// A guest whose clock was compared with its host's twice on each CPU.
fn guest() -> Dat {
    ticks(Variant::Plain).option(12, |out| {
        out.number(8, 0xabc).numbers(4, &[1, 2]);
        for _ in 0..2 {
            out.number(4, 2).numbers(8, &[SECOND, SECOND + 4000, 1000, 3000, 1, 1]);
        }
        out.numbers(8, &[0; 4])
    })
}

pub fn host() -> Dat {
    let dat = ticks(Variant::Plain).option(11, |out| out.number(8, 0xabc));
    dat.option(13, |out| out.name("vm").number(8, 6).numbers(4, &[1, 0, 700]))
}

/// The kernel has moved from 0x90000000 to 0x81000000 since it recorded a call.
fn last_boot() -> Dat {
    let mut kernel = kernel();
    kernel.kallsyms = "81000000 T _text\n81000100 T schedule\n81000200 T _etext\n".into();
    let call = record(false, FUNCTION).numbers(8, &[0x9000_0100, 0x9000_0010]).done();
    let mut dat = file(kernel, vec![spaced(SECOND, [call])]);
    dat.sections.push((25, b"demo 4096 0 - Live 0xc0000000\n".to_vec()));
    dat.option(24, |out| out.name("boot:90000000\t[kernel]\n"))
}

pub fn latency(variant: Variant) -> Dat {
    let latency = Some("# tracer: irqsoff\n  <idle>-0  0d..1  3us : idle\n".into());
    Dat { latency, ..Dat::new(variant, kernel(), &[&[]]) }
}

pub fn perf() -> Perf {
    let perf = Perf::new(Kernel::new(false, 8)).comm(1, 7, "shell").tick(SECOND + 999, 1, 7, 5);
    perf.lost(SECOND + 1500, 1, 4).clock(SECOND + 2000, &[0x1234, 0x5678]).round()
}

/// Every sample that trace-cmd reads, under the name that the transcripts use.
pub fn all() -> Vec<(&'static str, Vec<u8>)> {
    let on_clock = |clock| Dat { clock, ..ticks(Variant::Plain) };
    let dats = [
        ("columns", columns()),
        ("stacks", stacks()),
        ("functions", functions()),
        ("graph", graph(false, 8, false)),
        ("results", graph(false, 8, true)),
        ("results-32-be", graph(true, 4, true)),
        ("graph-btf", graph_with_btf()),
        ("durations", durations()),
        ("interleaved", interleaved_graph()),
        ("ticks", ticks(Variant::V6)),
        ("buffers", buffers()),
        ("empty", Dat::new(Variant::V6, kernel(), &[&[], &[]])),
        ("from-zero", Dat::new(Variant::Plain, kernel(), &[&[0, 1400, 2800]])),
        ("counter", on_clock("counter")),
        ("boot", on_clock("boot")),
        ("mono_raw", on_clock("mono_raw")),
        ("tsc", on_clock("x86-tsc").option(14, |out| out.numbers(4, &[3, 1]).number(8, 7))),
        ("date", buffers().option(1, |out| out.name("0x5f5e100000000"))),
        ("offset", buffers().option(7, |out| out.name("-500000"))),
        ("host", host()),
        ("guest", guest()),
        ("last-boot", last_boot()),
        ("latency-6", latency(Variant::V6)),
        ("latency-7", latency(Variant::Zstd)),
    ];
    // trace-cmd takes the size of the recorder's `long`, 4 in these files, for the kernel's.
    let native = |(name, dat): &(&'static str, Dat)| {
        const LONG_SIZE_AT: usize = 13;
        let mut bytes = dat.bytes();
        bytes[LONG_SIZE_AT] = dat.kernel.long_size as u8;
        (*name, bytes)
    };
    dats.iter()
        .chain(&crate::flag_samples::all())
        .map(native)
        .chain([("switches", switches(1))])
        .collect()
}
