//! Writes perf.data with two events: the tracepoint `test:tick`, and `cpu-clock` with call chains.

use super::{Kernel, Out, TICK};

const KERNEL_MODE: u64 = 1;
const TICK_ID: u64 = 7;
const CLOCK_ID: u64 = 8;
/// IP, TID, TIME, CPU and IDENTIFIER.
const MEMBERS: u64 = 0x10087;
const WITH_PAYLOAD: u64 = 1 << 10;
const WITH_COUNTERS_AND_CHAIN: u64 = 1 << 4 | 1 << 5;
/// A group of counters with their ids, and the time enabled.
const READ_FORMAT: u64 = 0b1101;
/// The instruction pointer of every sample.
pub const IP: u64 = 0xffff_ffff_8100_0010;

/// The content of a perf.data. Unless a call names another, every task is a thread of process 1.
#[derive(Clone)]
pub struct Perf {
    /// The formats and tables.
    pub kernel: Kernel,
    /// The size of a `perf_event_attr`.
    pub attr_size: usize,
    /// Whether it is written as to a pipe.
    pub pipe: bool,
    /// The type of record, 81 or 83, that holds the others in compressed form.
    pub compressed: Option<u64>,
    /// Whether it has the formats where perf puts them.
    pub has_formats: bool,
    /// Further features, by rising number, all above 27.
    pub features: Vec<(u64, Vec<u8>)>,
    /// Whether the second event is that of `perf record --off-cpu`, in place of `cpu-clock`.
    is_off_cpu: bool,
    /// The `misc` field of the next record.
    misc: u64,
    /// The records of each round.
    rounds: Vec<Vec<u8>>,
}

impl Perf {
    /// A file with no records yet.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            attr_size: 136,
            pipe: false,
            compressed: None,
            has_formats: true,
            features: Vec::new(),
            is_off_cpu: false,
            misc: KERNEL_MODE,
            rounds: vec![Vec::new()],
        }
    }

    fn frame(&self, kind: u64, body: &[u8]) -> Vec<u8> {
        self.kernel
            .out()
            .number(4, kind)
            .numbers(2, &[self.misc, 8 + body.len() as u64])
            .raw(body)
            .done()
    }

    fn add(mut self, kind: u64, body: &mut Out) -> Self {
        let frame = self.frame(kind, &body.align(8).bytes);
        self.rounds.last_mut().unwrap().extend(frame);
        self
    }

    /// Any record. Unlike the kernel's, it is not padded.
    pub fn record(mut self, kind: u64, body: &[u8]) -> Self {
        let frame = self.frame(kind, body);
        self.rounds.last_mut().unwrap().extend(frame);
        self
    }

    /// A record as simpleperf writes it: a length and `content`, in pieces if that is too long.
    pub fn simpleperf_record(self, kind: u64, content: &[u8]) -> Self {
        let body = self.kernel.out().counted(4, content).align(8).done();
        let size = 8 + body.len() as u64;
        if size <= 0xffff {
            return self.record(kind, &body);
        }
        let sizes = [size >> 16, size & 0xffff];
        let whole = self.kernel.out().number(4, kind).numbers(2, &sizes).raw(body).done();
        let pieces = whole.chunks(0xffff - 8);
        pieces.fold(self, |perf, piece| perf.record(32772, piece)).record(32773, &[])
    }

    /// The formats and tables, as perf stores them.
    pub fn tracing_data(&self) -> Vec<u8> {
        self.kernel.preamble("0.6").raw(self.kernel.parts().concat()).align(8).done()
    }

    /// A sample of `offcpu-time`, taken in task 77, of a thread that slept for `asleep`.
    pub fn off_cpu(mut self, time: u64, tid: u64, asleep: u64, chain: &[u64]) -> Self {
        self.is_off_cpu = true;
        let mut raw = self.kernel.out();
        raw.numbers(4, &[1, tid]).numbers(8, &[asleep, chain.len() as u64]).numbers(8, chain);
        let mut body = self.sample_start(CLOCK_ID, time, 0, 77);
        self.add(9, body.counted(4, raw.raw([0; 12]).done()))
    }

    /// The user frames of the samples that end in `cookie`.
    pub fn deferred(self, time: u64, cookie: u64, chain: &[u64]) -> Self {
        let mut body = self.kernel.out();
        self.side(22, body.numbers(8, &[cookie, chain.len() as u64]).numbers(8, chain), time, 0)
    }

    fn sample_start(&self, id: u64, time: u64, cpu: u64, tid: u64) -> Out {
        let mut body = self.kernel.out();
        body.numbers(8, &[id, IP]).numbers(4, &[1, tid]).number(8, time).numbers(4, &[cpu, 0]);
        body
    }

    /// A sample of `test:tick`.
    pub fn tick(self, time: u64, cpu: u64, tid: u64, n: u64) -> Self {
        let (mut body, tick) = (self.sample_start(TICK_ID, time, cpu, tid), self.kernel.tick(n));
        self.add(9, body.counted(4, tick))
    }

    /// A sample of `cpu-clock`.
    pub fn clock(self, time: u64, chain: &[u64]) -> Self {
        self.clock_in(time, 1, chain)
    }

    /// The same, in the main thread of the process `pid`.
    pub fn clock_in(self, time: u64, pid: u64, chain: &[u64]) -> Self {
        let mut body = self.kernel.out();
        body.numbers(8, &[CLOCK_ID, IP]).numbers(4, &[pid, pid]).numbers(8, &[time, 0]);
        body.numbers(8, &[1, 99, 1000, CLOCK_ID]);
        self.add(9, body.number(8, chain.len() as u64).numbers(8, chain))
    }

    /// A sample of `cpu-clock` that also read the counter of `test:tick`, which is in its group.
    pub fn group(self, time: u64, clock: u64, ticks: u64) -> Self {
        let mut body = self.sample_start(CLOCK_ID, time, 0, 1);
        self.add(9, body.numbers(8, &[2, 99, clock, CLOCK_ID, ticks, TICK_ID, 0]))
    }

    /// A record that is no sample, with the trailer that says when and where it happened.
    fn side(self, kind: u64, body: &mut Out, time: u64, cpu: u64) -> Self {
        body.align(8).numbers(4, &[1, 1]).number(8, time).numbers(4, &[cpu, 0]).number(8, TICK_ID);
        self.add(kind, body)
    }

    /// A new name for a thread.
    pub fn comm(self, time: u64, tid: u64, name: &str) -> Self {
        let mut body = self.kernel.out();
        self.side(3, body.numbers(4, &[1, tid]).name(name), time, 0)
    }

    /// A new thread.
    pub fn fork(self, time: u64, parent: u64, child: u64) -> Self {
        let mut body = self.kernel.out();
        self.side(7, body.numbers(4, &[1, 1, child, parent]).number(8, time), time, 0)
    }

    /// A new process, which process 1 makes.
    pub fn process(self, time: u64, pid: u64) -> Self {
        let mut body = self.kernel.out();
        self.side(7, body.numbers(4, &[pid, 1, pid, 1]).number(8, time), time, 0)
    }

    /// A process begins to run another program.
    pub fn exec(mut self, time: u64, pid: u64) -> Self {
        let mut body = self.kernel.out();
        self.misc |= 1 << 13;
        let body = body.numbers(4, &[pid, pid]).name("new");
        Self { misc: KERNEL_MODE, ..self.side(3, body, time, 0) }
    }

    /// The end of the thread `tid`.
    pub fn exit(self, time: u64, tid: u64) -> Self {
        let mut body = self.kernel.out();
        self.side(4, body.numbers(4, &[1, 1, tid, 1]).number(8, time), time, 0)
    }

    /// Maps 4096 bytes of `path` at `start`: as `MMAP2` if there is a build id, or else as `MMAP`.
    pub fn mapping(mut self, time: u64, start: u64, path: &str, build_id: &[u8]) -> Self {
        let mut body = self.kernel.out();
        body.numbers(4, &[1, 2]).numbers(8, &[start, 4096, 0x2000]);
        if !build_id.is_empty() {
            let padding = vec![0; 20 - build_id.len()];
            body.raw([build_id.len() as u8, 0, 0, 0])
                .raw(build_id)
                .raw(padding)
                .numbers(4, &[5, 2]);
            self.misc |= 1 << 14;
        }
        let kind = if build_id.is_empty() { 1 } else { 10 };
        Self { misc: KERNEL_MODE, ..self.side(kind, body.name(path), time, 0) }
    }

    /// A gap that the kernel reports in place.
    pub fn lost(self, time: u64, cpu: u64, count: u64) -> Self {
        let mut body = self.kernel.out();
        self.side(2, body.numbers(8, &[TICK_ID, count]), time, cpu)
    }

    /// The total that perf writes when it ends.
    pub fn lost_total(self, count: u64) -> Self {
        let mut body = self.kernel.out();
        self.side(13, body.number(8, count), 0, 0)
    }

    /// Ends a round of copying the buffers.
    pub fn round(mut self) -> Self {
        self.rounds.push(Vec::new());
        self
    }

    fn attrs(&self) -> [(Vec<u8>, u64); 2] {
        let flags = if self.kernel.big_endian { 1 << (63 - 18) } else { 1 << 18 };
        let attr = |kind, config, members| {
            let mut out = self.kernel.out();
            out.numbers(4, &[kind, self.attr_size as u64]);
            out.numbers(8, &[config, 1000, members, READ_FORMAT, flags])
                .align(self.attr_size)
                .done()
        };
        let second = match self.is_off_cpu {
            true => attr(1, 10, MEMBERS | WITH_PAYLOAD),
            false => attr(1, 0, MEMBERS | WITH_COUNTERS_AND_CHAIN),
        };
        [(attr(2, TICK.into(), MEMBERS | WITH_PAYLOAD), TICK_ID), (second, CLOCK_ID)]
    }

    fn data(&self) -> Vec<u8> {
        use std::io::Write;
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        let mut data = Vec::new();
        for round in &self.rounds {
            if let Some(kind) = self.compressed {
                // Pieces this small make most records span two of them.
                for piece in round.chunks(52) {
                    encoder.write_all(piece).and_then(|()| encoder.flush()).unwrap();
                    let (packed, mut body) = (std::mem::take(encoder.get_mut()), self.kernel.out());
                    let body = if kind == 83 {
                        body.counted(8, packed).align(8)
                    } else {
                        body.raw(packed)
                    };
                    data.extend(self.frame(kind, &body.bytes));
                }
            } else {
                data.extend(round);
            }
            data.extend(self.frame(68, &[]));
        }
        data
    }

    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        let mut out = self.kernel.out();
        let tracing = self.tracing_data();
        let hostname = out.counted(4, b"box\0\0\0\0\0\0\0\0\0").done();
        let mut features = vec![(1, tracing.clone()), (3, hostname)];
        if self.is_off_cpu {
            out.numbers(4, &[2, self.attr_size as u64]);
            for ((attr, id), name) in self.attrs().into_iter().zip(["test:tick", "offcpu-time"]) {
                out.raw(attr).number(4, 1).counted(4, format!("{name:\0<16}")).number(8, id);
            }
            features.push((12, out.done()));
        }
        if self.compressed.is_some() {
            features.push((27, out.numbers(4, &[0, 1, 1, 1, 1 << 20]).done()));
        }
        features.extend(self.features.clone());
        out.number(8, u64::from_le_bytes(*b"PERFILE2"));
        if self.pipe {
            out.number(8, 16);
            for (attr, id) in self.attrs() {
                out.raw(self.frame(64, &out.fresh().raw(attr).number(8, id).done()));
            }
            for (bit, content) in &features[1..] {
                out.raw(self.frame(80, &out.fresh().number(8, *bit).raw(content).align(8).done()));
            }
            out.raw(self.frame(66, &out.fresh().numbers(4, &[tracing.len() as u64, 0]).done()));
            return out.raw(tracing).raw(self.data()).done();
        }
        let (entry, data) = (self.attr_size as u64 + 16, self.data());
        features.retain(|(bit, _)| *bit != 1 || self.has_formats);
        let mut bitmap = [0; 4];
        features.iter().for_each(|(bit, _)| bitmap[*bit as usize / 64] |= 1 << (bit % 64));
        out.numbers(8, &[104, entry, 120, 2 * entry, 120 + 2 * entry, data.len() as u64, 0, 0]);
        out.numbers(8, &bitmap).numbers(8, &[TICK_ID, CLOCK_ID]);
        for ((attr, _), ids) in self.attrs().into_iter().zip([104, 112]) {
            out.raw(attr).numbers(8, &[ids, 8]);
        }
        let mut offset = out.raw(data).size() + 16 * features.len() as u64;
        for (_, content) in &features {
            out.numbers(8, &[offset, content.len() as u64]);
            offset += content.len() as u64;
        }
        features.iter().fold(&mut out, |out, (_, content)| out.raw(content)).done()
    }
}
