//! The three kinds of gap, and tables of CPUs that would hide records.

use tep_builder::dat::{Dat, Item, VARIANTS, Variant};
use tep_builder::perf::Perf;
use tep_file::{LostKind, Predicate, Record, Trace};

use crate::{kernel, read, read_all};

fn with_statistics(dat: Dat, cpu: u32, overrun: u64, dropped: u64) -> Dat {
    let text =
        format!("CPU: {cpu}\noverrun: {overrun}\nnow ts: 0.000009\ndropped events: {dropped}\n");
    dat.option(2, |out| out.name(&text))
}

/// Each gap's CPU, kind, start, end and count, and whether only the statistics show it.
fn gaps(dat: &Dat) -> Vec<(u32, LostKind, u64, u64, u64, bool)> {
    let trace = Trace::from_bytes(dat.bytes()).unwrap();
    let records: Vec<_> = trace.records().map(Result::unwrap).collect();
    assert!(records.is_sorted_by_key(Record::time));
    let gap = |record| match record {
        Record::Lost(it) => {
            Some((it.cpu?, it.kind, it.since, it.time, it.count?, it.from_statistics))
        }
        _ => None,
    };
    records.into_iter().filter_map(gap).collect()
}

/// CPU 1 drops its last events, CPU 2 loses its first, and CPU 3 drops all.
pub fn full_buffers(variant: Variant) -> Dat {
    let dat = Dat::new(variant, kernel(), &[&[10, 500], &[20, 30], &[40], &[]]);
    with_statistics(with_statistics(with_statistics(dat, 1, 0, 731), 2, 6, 0), 3, 0, 2)
}

#[test]
fn losses_that_only_the_statistics_count_are_gaps() {
    for variant in VARIANTS {
        let expected = [
            (2, LostKind::Overwritten, 0, 40, 6, true),
            (1, LostKind::Dropped, 30, 9000, 731, true),
            (3, LostKind::Dropped, 0, 9000, 2, true),
        ];
        assert_eq!(gaps(&full_buffers(variant)), expected);
    }
}

#[test]
fn the_end_of_a_gap_is_corrected_as_records_are() {
    let dat = full_buffers(Variant::Plain).option(7, |out| out.name("100"));
    assert_eq!(gaps(&dat)[1], (1, LostKind::Dropped, 130, 9100, 731, true));
}

#[test]
fn what_pages_report_is_not_counted_again() {
    let mut dat = Dat::new(Variant::Zstd, kernel(), &[&[10, 20], &[15, 25]]);
    dat.buffers[0].cpus[0].insert(0, Item::Lost(Some(3)));
    dat.buffers[0].cpus[1].insert(1, Item::Lost(Some(4)));
    let dat = with_statistics(with_statistics(dat, 0, 3, 0), 1, 4, 5);
    let expected = [
        (0, LostKind::Overwritten, 0, 10, 3, false),
        (1, LostKind::Overrun, 15, 25, 4, false),
        (1, LostKind::Dropped, 25, 9000, 5, true),
    ];
    assert_eq!(gaps(&dat), expected);
}

#[test]
fn no_wrong_byte_in_a_table_of_cpus_loses_records_in_silence() {
    let times: Vec<u64> = (1..300).collect();
    for variant in [Variant::V6, Variant::Plain, Variant::Zstd] {
        let dat = Dat::new(variant, kernel(), &[&times, &[5]]).buffer("b", 4096, &[&[6], &[7]]);
        let bytes = dat.bytes();
        let count = read(bytes.clone()).len();
        let places = |label: &[u8]| {
            (0..bytes.len()).filter(|at| bytes[*at..].starts_with(label)).collect::<Vec<_>>()
        };
        let tables: Vec<_> = match variant {
            Variant::V6 => places(b"flyrecord\0").iter().map(|at| at + 10..at + 42).collect(),
            // The whole option, from its id on.
            _ => places(b"\0local\0").iter().map(|at| at - 15..at + 55).collect(),
        };
        assert_eq!(tables.len(), 2);
        for at in tables.into_iter().flatten() {
            for value in [0, 1, 2, 0x10, 0x20, bytes[at] ^ 1, 0xff] {
                let mut bytes = bytes.clone();
                bytes[at] = value;
                let (records, error) = read_all(Trace::from_bytes(bytes));
                assert!(error.is_some() || records.len() == count, "{variant:?}: {value} at {at}");
            }
        }
    }
}

#[test]
fn gaps_can_come_at_their_start() {
    let early = |bytes| {
        let trace = Trace::from_bytes(bytes).unwrap();
        let records = trace.records_where(Predicate::default().with_gaps_at_their_start());
        let text = |record| match record {
            Ok(Record::Lost(gap)) => format!("{}-{}", gap.since, gap.time),
            other => other.unwrap().time().to_string(),
        };
        records.map(text).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(early(full_buffers(Variant::Zstd).bytes()), "0-40 0-9000 10 20 30 30-9000 40 500");

    let mut dat = Dat::new(Variant::Plain, kernel(), &[&[10, 20, 30], &[15, 25]]);
    dat.buffers[0].cpus[1].insert(1, Item::Lost(Some(4)));
    assert_eq!(early(dat.bytes()), "10 15 15-25 20 25 30");

    let perf = Perf::new(kernel()).tick(10, 1, 1, 0).tick(15, 0, 1, 1).lost(20, 1, 5);
    let perf = perf.tick(20, 1, 1, 2).tick(30, 0, 1, 3).lost_total(8);
    assert_eq!(early(perf.bytes()), "10 10-20 15 20 20-30 30");
}
