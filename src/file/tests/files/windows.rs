//! A range of times gives what the whole trace has there, and reads little else.

use std::ops::Range;

use tep_builder::dat::{Dat, Item, VARIANTS, Variant};
use tep_file::{Record, Records, Trace};

use crate::naming::{dat, exec, fork, rename, switch, tick};
use crate::{brief, briefs, kernel};

const RECORDS: u64 = 30_000;

/// Tasks that are named often, seldom and never, on two CPUs that lose events now and then.
fn busy(seed: u64, variant: Variant, chunk_size: usize) -> Trace {
    let mut state = seed;
    let mut below = |count: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % count
    };
    let record = |n| {
        let (pid, name) = (1 + below(4), format!("n{n}"));
        match below(1000 * (1 + seed % 3)) {
            0 => rename(pid, "old", &name),
            1 => exec(pid, "/dev/fd/3"),
            2 => exec(pid + 4, &name),
            3 => fork(pid, 5 + below(4), &name),
            4..8 => tick(5 + below(5)),
            8..40 => switch(pid, &name, 1 + below(4), "next"),
            _ => tick(pid),
        }
    };
    let mut file = dat((0..RECORDS).map(record).collect());
    (file.variant, file.chunk_size) = (variant, chunk_size);
    // One CPU ends early, and so lacks what the other still records.
    file.buffers[0].cpus[1].truncate(RECORDS as usize / 3);
    for at in [0, 700, 9000] {
        file.buffers[0].cpus[at % 3 % 2].insert(at, Item::Lost(Some(7)));
    }
    let statistics = "CPU: 1\nentries: 0\nnow ts: 0.001000\ndropped events: 5\n";
    Trace::from_bytes(file.option(2, |out| out.name(statistics)).bytes()).unwrap()
}

fn shown(record: &Record) -> String {
    match record {
        Record::Event(event) => format!("{} {:?}", brief(record), event.comm()),
        other => format!("{other:?}"),
    }
}

fn in_range(trace: &Trace, times: Range<u64>) -> Records<'_> {
    trace.select().with_names_at_the_time().time(times).records().unwrap()
}

#[test]
fn a_range_has_the_records_names_and_gaps_of_the_whole() {
    for seed in 0..8 {
        // Chunks of 6,000 bytes seldom start at a page.
        let trace = busy(seed, VARIANTS[seed as usize % 4], [4096, 6000][seed as usize / 4]);
        let whole = trace.select().with_names_at_the_time().records().unwrap();
        let whole: Vec<_> = whole.map(Result::unwrap).collect();
        for start in (seed * 100..RECORDS + 3000).step_by(2900) {
            let times = start..start + [1, 60, 900][start as usize % 3];
            let wanted = trace.select().time(times.clone()).predicate().unwrap();
            let expected = whole.iter().filter(|record| wanted.accepts(record)).map(shown);
            let got = in_range(&trace, times.clone()).map(|record| shown(&record.unwrap()));
            assert_eq!(got.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{seed}: {times:?}");
        }
    }
}

fn part_read(trace: &Trace, times: Range<u64>) -> f64 {
    let (mut whole, mut part) = (trace.records(), in_range(trace, times));
    assert!(whole.by_ref().count() > part.by_ref().count());
    part.loaded_bytes() as f64 / whole.loaded_bytes() as f64
}

#[test]
fn it_goes_back_only_as_far_as_names_need() {
    let with_switches_until = |last: u64| {
        let record = |n| if n % 100 == 0 && n <= last { switch(1, "a", 2, "b") } else { tick(2) };
        let mut file = dat((0..8 * RECORDS).map(record).collect());
        file.variant = Variant::Zstd;
        Trace::from_bytes(file.bytes()).unwrap()
    };
    let times = 5 * RECORDS..5 * RECORDS + 100;
    assert!(part_read(&with_switches_until(u64::MAX), times.clone()) < 0.1);
    let named_long_ago = with_switches_until(0);
    assert!((0.6..0.9).contains(&part_read(&named_long_ago, times.clone())));
    let Some(Ok(Record::Event(first))) = in_range(&named_long_ago, times).next() else { panic!() };
    assert_eq!(first.comm(), Some(&b"b"[..]));
}

#[test]
fn a_clock_that_starts_again_is_read_whole() {
    let mut file = Dat::new(Variant::Zstd, kernel(), &[&Vec::from_iter(0..RECORDS)]);
    let once = file.buffers[0].cpus[0].clone();
    file.buffers[0].cpus[0].push(Item::Lost(None));
    file.buffers[0].cpus[0].extend(once);
    let trace = Trace::from_bytes(file.bytes()).unwrap();
    let records = briefs(trace.select().time(20_000..=20_000).records().unwrap());
    assert_eq!(records, ["0/0@20000", "0/0@20000"]);
}

#[test]
fn a_cut_is_reported_outside_the_range_too() {
    let bytes = Dat::new(Variant::V6, kernel(), &[&Vec::from_iter(0..RECORDS)]).bytes();
    let trace = Trace::from_bytes(bytes[..bytes.len() - 5000].to_vec()).unwrap();
    let records: Vec<_> = trace.select().time(5..6).records().unwrap().collect();
    assert!(matches!(records[..], [Ok(_), Err(_)]), "{records:?}");
}

#[test]
fn a_record_that_was_taken_out_of_turn_does_not_come_again() {
    let (trace, times) = (busy(1, Variant::Zstd, 4096), 25_000..26_000);
    let mut expected = briefs(in_range(&trace, times.clone()));
    expected.retain(|record| record != "0/0@25004");
    let mut records = in_range(&trace, times);
    let mut got = Vec::new();
    while let Some(record) = records.next() {
        got.push(brief(&record.unwrap()));
        if got.len() == 2 {
            assert_eq!(records.take_next_in_buffer(0, |event| Some(event.time())), Some(25_004));
        }
    }
    assert_eq!(got, expected);
}

#[test]
fn other_threads_may_decompress_for_a_pass() {
    for chunk_size in [4096, 6000] {
        let trace = busy(0, Variant::Zstd, chunk_size);
        let mut records = trace.records();
        let unpacker = records.unpacker();
        let helped = records.inspect(|record| {
            if record.as_ref().unwrap().time() % 3000 == 0 {
                std::thread::scope(|scope| _ = scope.spawn(|| unpacker.run()));
            }
        });
        let helped: Vec<_> = helped.map(|record| brief(&record.unwrap())).collect();
        assert_eq!(helped, briefs(trace.records()));
    }
}
