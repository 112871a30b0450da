//! Each limit in `docs/crate.md`: what reaches it is read, and what passes it is refused by name.
//!
//! Every test runs in a process of its own, under caps that only a hang or a blow-up would reach.

use std::process::Command;

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::perf::Perf;
use tep_builder::{Kernel, TICK, format};
use tep_file::{Buffer, Error, Info, PageSource, Result, Schema, Supply, Trace};

const MIB: usize = 1 << 20;
const HELD: &str = "the data held to put records in time order";

/// Runs the calling test again under the caps, where it does `work`.
fn capped(work: impl FnOnce()) {
    const CAPS: &str = r#"ulimit -v 1800000 && ulimit -t 600 && exec "$0" --exact "$1""#;
    if std::env::var_os("UNDER_CAPS").is_some() {
        return work();
    }
    let mut child = Command::new("sh");
    child.args(["-c", CAPS]).arg(std::env::current_exe().unwrap()).env("UNDER_CAPS", "1");
    let output = child.arg(std::thread::current().name().unwrap()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{}: {said}", output.status);
}

/// The number of records, if the file and its tables are read without an error.
fn count(trace: Result<Trace>) -> Result<usize> {
    let trace = trace?;
    trace.schema().load()?;
    trace.records().try_fold(0, |count, record| record.map(|_| count + 1))
}

fn assert_refused(outcome: Result<usize>, limit: &str) {
    assert!(matches!(outcome, Err(Error::Limit { what, .. }) if what == limit), "{outcome:?}");
}

/// `make` gives a file, with records, that has so many of what is limited.
fn assert_limit(limit: &str, most: usize, make: impl Fn(usize) -> Vec<u8>) {
    capped(|| {
        assert!(count(Trace::from_bytes(make(most))).unwrap() > 0);
        assert_refused(count(Trace::from_bytes(make(most + 1))), limit);
    });
}

fn kernel() -> Kernel {
    Kernel::new(false, 8)
}

fn dat(variant: Variant) -> Dat {
    Dat::new(variant, kernel(), &[&[1]])
}

/// CPUs with one chunk each, of pages that hold a gap and an event.
fn large_pages(cpus: usize, pages: usize) -> Vec<u8> {
    let mut dat = Dat { chunk_size: pages * MIB, ..dat(Variant::Zstd) };
    let page = |n| [Item::Lost(Some(1)), Item::Event(n, kernel().tick(n))];
    dat.buffers[0].cpus = vec![(1..=pages as u64).flat_map(page).collect(); cpus];
    dat.buffers[0].page_size = MIB;
    dat.bytes()
}

#[test]
fn page() {
    assert_limit("the page size", MIB, |size| {
        dat(Variant::Plain).buffer("b", size, &[&[2]]).bytes()
    });
}

#[test]
fn chunk() {
    assert_limit("the size of a compressed chunk of pages", 16, |pages| large_pages(1, pages));
}

#[test]
fn metadata_section() {
    assert_limit("the size of a metadata section", 128 * MIB, |size| {
        let mut dat = dat(Variant::Zstd);
        // The section has the length of the text before it.
        dat.kernel.printk = "\0".repeat(size - 4);
        dat.bytes()
    });
}

#[test]
fn options() {
    // The file's other options take less than a KiB.
    assert_limit("the total size of the options", 64 * 1024 - 1, |kib| {
        dat(Variant::V6).option(999, |out| out.raw(vec![0; kib * 1024])).bytes()
    });
}

#[test]
fn event_format() {
    assert_limit("the size of an event format", MIB, |size| {
        let mut dat = dat(Variant::V6);
        let text = &mut dat.kernel.formats[0];
        *text += &" ".repeat(size - text.len());
        dat.bytes()
    });
}

#[test]
fn name() {
    assert_limit("the length of a name", 4096, |len| {
        dat(Variant::Plain).buffer("b".repeat(len).leak(), 4096, &[&[2]]).bytes()
    });
}

fn with_buffers(count: usize) -> Dat {
    (1..count).fold(dat(Variant::Plain), |dat, n| dat.buffer(n.to_string().leak(), 128, &[&[2]]))
}

#[test]
fn buffers() {
    assert_limit("the number of buffers", 4096, |count| with_buffers(count).bytes());
}

#[test]
fn kept_buffers() {
    assert_limit("the number of buffers kept from earlier boots", 8, |count| {
        let kept = |dat: Dat, n| dat.option(24, |out| out.name(&format!("{n}:1000\t[kernel]\n")));
        (1..=count).fold(with_buffers(count + 1), kept).bytes()
    });
}

#[test]
fn cpus() {
    assert_limit("the number of CPUs", 1 << 16, |count| {
        let mut dat = dat(Variant::V6);
        dat.buffers[0].cpus.resize(count, Vec::new());
        dat.bytes()
    });
}

#[test]
fn per_cpu_buffers() {
    assert_limit("the number of per-CPU buffers", 1 << 16, |count| {
        dat(Variant::Plain).buffer("b", 128, &vec![&[2][..]; count - 1]).bytes()
    });
}

#[test]
fn event_formats() {
    assert_limit("the number of event formats", 1 << 16, |count| {
        let mut dat = dat(Variant::V6);
        dat.kernel.formats.extend((1..count).map(|id| format("e", id as u16, &[], r#""""#)));
        dat.bytes()
    });
}

#[test]
fn sections() {
    assert_limit("the number of sections", 1 << 16, |count| {
        // The file has two lists of options and a buffer, and ends with 26 bytes of names.
        let mut out = kernel().out();
        let mut link = out.raw(dat(Variant::Plain).bytes()).size() - 26 - 8;
        for _ in 3..count {
            out.patch(link, out.size());
            out.number(8, 0).number(8, 14).number(2, 0).counted(4, [0; 8]);
            link = out.size() - 8;
        }
        out.bytes
    });
}

/// A stream with two events of one id each, and more events with the given numbers of ids.
fn perf_events(ids: impl Iterator<Item = usize>) -> Vec<u8> {
    let mut perf = Perf::new(kernel());
    perf.pipe = true;
    let attr = kernel().out().numbers(4, &[1, 64]).align(64).done();
    let add = |perf: Perf, ids: usize| perf.record(64, &[&attr[..], &vec![1; 8 * ids]].concat());
    ids.fold(perf, add).tick(1, 0, 1, 0).bytes()
}

#[test]
fn perf_attributes() {
    assert_limit("the number of perf events", 1 << 16, |count| perf_events((2..count).map(|_| 0)));
}

#[test]
fn perf_sample_ids() {
    assert_limit("the number of perf sample ids", 1 << 22, |count| {
        perf_events((2..count).step_by(8000).map(|first| 8000.min(count - first)))
    });
}

#[test]
fn perf_tasks() {
    const MOST: u32 = 1 << 22;
    capped(|| {
        let mut perf = Perf::new(kernel());
        perf.pipe = true;
        let mut bytes = perf.bytes();
        // A record that names a task, at no time. With the idle task, they are one too many.
        let mut comm = kernel().out().number(4, 3).numbers(2, &[0, 48]).align(48).done();
        for tid in 1..=MOST {
            comm[12..16].copy_from_slice(&tid.to_le_bytes());
            bytes.extend_from_slice(&comm);
        }
        let last = bytes.len() as u64 - 48;
        let outcome = count(Trace::from_bytes(bytes));
        assert!(
            matches!(outcome, Err(Error::Limit { offset, .. }) if offset == last),
            "{outcome:?}"
        );
        assert_refused(outcome, "the number of tasks");
    });
}

/// Gives each CPU one block, of the given size and with one record.
struct Blocks(Vec<usize>);

impl PageSource for Blocks {
    fn read(&mut self, _buffer: usize, cpu: u32) -> Result<Supply> {
        let mut block = vec![0; std::mem::take(&mut self.0[cpu as usize])];
        let Some(start) = block.get_mut(..4096) else { return Ok(Supply::End) };
        start
            .copy_from_slice(&dat(Variant::Plain).pages(&[Item::Event(1, kernel().tick(0))], 4096));
        Ok(Supply::Pages(block))
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }
}

fn count_blocks(sizes: Vec<usize>) -> Result<usize> {
    let schema = Schema::builder().big_endian(false).long_size(8);
    let schema = schema.format("test", format("tick", TICK, &[], r#""""#)).build()?;
    let info = Info::for_source(&schema, vec![Buffer::new("", 4096, 0..sizes.len() as u32)]);
    count(Trace::from_source(schema, info, Blocks(sizes)))
}

#[test]
fn source_block() {
    capped(|| {
        assert_eq!(count_blocks(vec![16 * MIB]).unwrap(), 1);
        let limit = "the size of a block of pages from a source";
        assert_refused(count_blocks(vec![16 * MIB + 1]), limit);
    });
}

#[test]
fn held_pages() {
    capped(|| {
        assert_eq!(count_blocks(vec![16 * MIB; 32]).unwrap(), 32);
        assert_refused(count_blocks(vec![16 * MIB; 1000]), HELD);
    });
}

#[test]
fn chunks_that_do_not_fit_in_memory_together_are_read() {
    capped(|| {
        let trace = Trace::from_bytes(large_pages(33, 16)).unwrap();
        let times: Vec<_> = trace.records().map(|record| record.unwrap().time()).collect();
        assert_eq!(times, (1..=16).flat_map(|time| [time; 2 * 33]).collect::<Vec<_>>());
    });
}

/// One compressed round of 10,000 samples of 60 kB, after `filler` MiB of other records.
fn huge_round(filler: usize) -> Result<Trace> {
    let mut sample = kernel().out();
    sample.number(4, 9).numbers(2, &[1, 60_000]).numbers(8, &[7, 0, 0, 5]).align(60_000);
    let packed = zstd::bulk::compress(&sample.bytes.repeat(100), 1).unwrap();
    let perf = (0..32 * filler).fold(Perf::new(kernel()), |it, _| it.record(999, &[0; 1 << 15]));
    Trace::from_bytes((0..100).fold(perf, |perf, _| perf.record(81, &packed)).bytes())
}

#[test]
fn held_samples() {
    capped(|| assert_refused(count(huge_round(0)), HELD));
}

#[test]
fn a_round_that_does_not_fit_in_memory_is_read() {
    capped(|| assert_eq!(count(huge_round(10)).unwrap(), 10_000));
}
