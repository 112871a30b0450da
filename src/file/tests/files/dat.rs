//! trace.dat: its variants, buffers and time rules.

use tep_builder::dat::{Dat, Item, VARIANTS, Variant};
use tep_builder::{Out, PID};
use tep_file::{Container, Trace};

use crate::{briefs, events, kernel, kernels, read};

const SECOND: u64 = 1_000_000_000;

/// Writes a guest's samples, each a time, an offset, a scale and fraction bits, for each CPU.
pub fn time_shift<'o>(out: &'o mut Out, flags: u64, cpus: &[&[[u64; 4]]]) -> &'o mut Out {
    out.number(8, 0xabc).numbers(4, &[flags, cpus.len() as u64]);
    let column = |samples: &[[u64; 4]], n: usize| samples.iter().map(|s| s[n]).collect::<Vec<_>>();
    for samples in cpus {
        out.number(4, samples.len() as u64);
        (0..3).for_each(|n| _ = out.numbers(8, &column(samples, n)));
    }
    cpus.iter().fold(out, |out, samples| out.numbers(8, &column(samples, 3)))
}

/// Files with their records. The corpus check confirms that trace-cmd reads the same from them.
pub fn scenarios() -> Vec<(Dat, &'static str)> {
    let mut all = Vec::new();
    for (variant, kernel) in VARIANTS.into_iter().flat_map(|v| kernels().map(|k| (v, k))) {
        let mut dat = Dat::new(variant, kernel, &[&[10, 30, 5 * SECOND], &[], &[10, 20]]).buffer(
            "other",
            4096,
            &[&[10], &[40], &[]],
        );
        dat.buffers[0].cpus[0].insert(1, Item::Lost(Some(7)));
        dat.buffers[1].cpus[1].insert(0, Item::Lost(None));
        let records =
            "0/0@10,0/2@10,1/0@10,0/2@20,0/0 lost 7,0/0@30,1/1 lost ?,1/1@40,0/0@5000000000";
        all.push((dat, records));
    }
    for variant in [Variant::V6, Variant::Zstd] {
        let base = || Dat::new(variant, kernel(), &[&[1000, 5000], &[3000]]);
        let named = || base().buffer("other", 4096, &[&[2000], &[]]);
        let tsc = |dat: Dat| dat.option(14, |out| out.numbers(4, &[3, 1]).number(8, 777));
        let drift: &[[u64; 4]] = &[[4000, 130, 1, 0], [2000, 100, 1, 0], [4500, 1130, 1, 0]];
        let scaled: &[[u64; 4]] = &[[0, 10, 5, 2], [4000, 20, 3, 1], [9000, 0, 1, 0]];
        let one: &[[u64; 4]] = &[[0, -2500i64 as u64, 9, 1]];
        let guest =
            |dat: Dat, flags, cpus: &[_]| dat.option(12, |out| time_shift(out, flags, cpus));
        all.extend([
            (named().option(1, |out| out.name("0x10")), "0/0@17000,1/0@18000,0/1@19000,0/0@21000"),
            (named().option(7, |out| out.name("-500")), "0/0@500,1/0@1500,0/1@2500,0/0@4500"),
            (
                base().option(7, |out| out.name("010")).option(7, |out| out.name("2")),
                "0/0@1010,0/1@3010,0/0@5010",
            ),
            (tsc(Dat { clock: "x86-tsc", ..named() }), "0/0@1500,1/0@3000,0/1@4500,0/0@7500"),
            (Dat { clock: "counter", ..base() }, "0/0@1000,0/1@3000,0/0@5000"),
            (guest(named(), 0, &[drift, one]), "0/1@500,0/0@1100,1/0@2000,0/0@5130"),
            (guest(base(), 1, &[drift, drift]), "0/0@1086,0/1@3115,0/0@7130"),
            (guest(base(), 0, &[scaled]), "0/0@1260,0/1@3000,0/0@7520"),
            (
                tsc(guest(base(), 0, &[drift, one])).option(7, |out| out.name("1")),
                "0/1@751,0/0@1651,0/0@7696",
            ),
        ]);
    }
    all
}

#[test]
fn each_scenario_gives_its_records() {
    for (index, (dat, records)) in scenarios().into_iter().enumerate() {
        assert_eq!(read(dat.bytes()).join(","), records, "scenario {index}");
    }
}

/// A named buffer with larger pages than the top one, both long enough for many chunks.
pub fn own_page_size(variant: Variant) -> Dat {
    let times: Vec<Vec<u64>> = (1..=4).map(|n| (n..12_000).step_by(4).collect()).collect();
    let dat = Dat::new(variant, kernel(), &[&times[0], &times[1]]);
    dat.buffer("large", 16384, &[&times[2], &times[3]])
}

#[test]
fn a_named_buffer_has_its_own_page_size() {
    let expected: Vec<_> =
        (0..11_999).map(|n| format!("{}/{}@{}", n % 4 / 2, n % 2, n + 1)).collect();
    for variant in [Variant::Plain, Variant::Zstd, Variant::Zlib] {
        // A chunk need not hold a whole number of pages.
        for chunk_size in [8192, 32768, 40960] {
            let dat = Dat { chunk_size, ..own_page_size(variant) };
            assert_eq!(read(dat.bytes()), expected, "{variant:?}");
        }
    }
}

#[test]
fn a_gap_with_no_event_after_it_is_reported() {
    let mut dat = Dat::new(Variant::Plain, kernel(), &[&[10]]);
    dat.buffers[0].cpus[0].extend([Item::Lost(Some(2)), Item::Lost(Some(3))]);
    assert_eq!(read(dat.bytes()), ["0/0@10", "0/0 lost 5"]);
}

pub fn latency(variant: Variant) -> Dat {
    let latency =
        Some("# tracer: irqsoff\n".to_owned() + &"  <idle>-0  0d..1  3us : idle\n".repeat(2000));
    Dat { latency, ..Dat::new(variant, kernel(), &[&[]]) }
}

#[test]
fn latency_text_is_given_whole() {
    for dat in VARIANTS.map(latency) {
        let trace = Trace::from_bytes(dat.bytes()).unwrap();
        let pieces: Vec<_> = trace.latency_text(0).map(Result::unwrap).collect();
        assert_eq!(String::from_utf8(pieces.concat()).ok(), dat.latency);
        assert!(trace.info().buffers[0].latency && trace.records().next().is_none());
    }
}

#[test]
fn info_tells_of_the_machine_the_clock_and_the_guests() {
    for (variant, kernel) in VARIANTS.into_iter().zip(kernels()) {
        let dat = Dat { clock: "x86-tsc", ..Dat::new(variant, kernel.clone(), &[&[], &[1]]) }
            .buffer("other", 4096, &[&[2], &[]])
            .option(5, |out| out.name("Linux box 6.1.0 s390x"))
            .option(11, |out| out.number(8, 5))
            .option(12, |out| time_shift(out, 0, &[]))
            .option(13, |out| out.name("vm").number(8, 6).numbers(4, &[2, 0, 700, 1, 701]))
            .option(999, |out| out.name("an option of the future"));
        let trace = Trace::from_bytes(dat.bytes()).unwrap();
        let info = trace.info();
        assert_eq!(info.container == Container::TraceDat6, variant == Variant::V6);
        assert_eq!((info.big_endian, info.long_size.into()), (kernel.big_endian, kernel.long_size));
        let names = [&info.hostname, &info.release, &info.arch, &info.clock].map(Option::as_deref);
        assert_eq!(names, ["box", "6.1.0", "s390x", "x86-tsc"].map(Some));
        assert_eq!((info.cpu_count, info.nanoseconds), (2, false));
        assert_eq!((info.trace_id, info.host_trace_id), (Some(5), Some(0xabc)));
        let guest = &info.guests[0];
        assert_eq!(
            (&*guest.name, guest.trace_id, &*guest.cpu_pids),
            ("vm", 6, &[(0, 700), (1, 701)][..])
        );
        let buffers: Vec<_> = info.buffers.iter().map(|b| (&*b.name, &*b.cpus)).collect();
        assert_eq!(buffers, [("", &[1][..]), ("other", &[0])]);
        let event = &events(&trace)[0];
        assert_eq!((event.pid(), event.comm()), (Some(PID), Some(&b"worker"[..])));
    }
}

#[test]
fn every_way_of_opening_gives_the_same_records() {
    let bytes = own_page_size(Variant::Plain).bytes();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    // SAFETY: the file is temporary and private to this test, which does not change it again.
    let mapped = unsafe { Trace::map(&file) };
    for trace in [Trace::open(&file), mapped, Trace::from_stream(&bytes[..])] {
        assert_eq!(briefs(trace.unwrap().records()), read(bytes.clone()));
    }
}

#[test]
fn plain_records_in_memory_are_not_copied() {
    let bytes: std::sync::Arc<[u8]> = own_page_size(Variant::Plain).bytes().into();
    let trace = Trace::from_bytes(bytes.clone()).unwrap();
    assert!(events(&trace).iter().all(|e| bytes.as_ptr_range().contains(&e.bytes().as_ptr())));
}

#[test]
fn batches_hold_the_same_records_and_progress_reaches_its_total() {
    let bytes = own_page_size(Variant::Zstd).bytes();
    let trace = Trace::from_bytes(bytes.clone()).unwrap();
    let (mut records, mut batch, mut all) = (trace.records(), Vec::new(), Vec::new());
    let (at_first, total) = records.progress();
    while records.next_batch(&mut batch).unwrap() {
        assert!(batch.len() < 11_999);
        all.extend(batch.iter().map(crate::brief));
    }
    assert_eq!(all, read(bytes));
    assert!(at_first < total && records.progress() == (total, total));
}

#[test]
fn a_stretch_ends_even_if_nothing_in_it_is_chosen() {
    let times = Vec::from_iter(1..400_000);
    let trace = Trace::from_bytes(Dat::new(Variant::Plain, kernel(), &[&times]).bytes()).unwrap();
    let last = trace.select().filter("tick: n == 399998");
    for chosen in [last.clone(), last.time(5..)] {
        let (mut records, mut batch, mut sizes) =
            (chosen.records().unwrap(), Vec::new(), Vec::new());
        while records.next_stretch(&mut batch).unwrap() {
            sizes.push(batch.len());
        }
        assert_eq!((sizes[0], sizes.iter().sum()), (0, 1));
    }
}

#[test]
fn a_buffers_next_event_can_be_taken_out_of_turn() {
    let dat = Dat::new(Variant::Plain, kernel(), &[&[1, 5], &[3]]).buffer("other", 4096, &[&[2]]);
    let trace = Trace::from_bytes(dat.bytes()).unwrap();
    let mut records = trace.records();
    let Some(Ok(tep_file::Record::Event(first))) = records.next() else { panic!("no event") };
    let follower = records.take_next_in_buffer(first.buffer(), |next| Some(next.time()));
    assert_eq!(follower, Some(3));
    assert_eq!(briefs(records), ["1/0@2", "0/0@5"]);
}
