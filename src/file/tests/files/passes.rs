//! Ways to go through records: owned, merged, and on several threads.

use std::sync::Arc;

use tep_builder::dat::{Dat, Variant};
use tep_file::{
    Converted, Error, Merged, OwnedRecords, Predicate, Record, Records, Trace, TypeMap,
    map_in_order,
};

use crate::dat::time_shift;
use crate::naming::{self, switch, tick};
use crate::{brief, kernel};

fn ticks(times: &[&[u64]]) -> Dat {
    Dat::new(Variant::Plain, kernel(), times)
}

#[test]
fn owned_records_outlive_their_trace_on_another_thread() {
    let trace = Arc::new(Trace::from_bytes(ticks(&[&[1, 3], &[2]]).bytes()).unwrap());
    let (weak, wanted) = (Arc::downgrade(&trace), trace.select().cpu(0).predicate().unwrap());
    let records = OwnedRecords::new(trace, wanted);
    let kept: Vec<_> = std::thread::spawn(|| records.map(Result::unwrap).collect()).join().unwrap();
    assert!(weak.upgrade().is_none());
    let Record::Event(last) = kept[1].get() else { panic!("no event") };
    assert_eq!((kept.len(), last.time(), last.text().as_str()), (2, 3, "n=1"));
    assert_eq!(last.comm(), Some(&b"worker"[..]));
}

#[test]
fn merged_traces_are_in_time_order_and_errors_come_last() {
    let mut cut = Dat::new(Variant::V6, kernel(), &[&[2], &[4]]).bytes();
    cut.truncate(cut.len() - 4096);
    let files =
        [ticks(&[&[1, 9]]).buffer("named", 4096, &[&[5]]).bytes(), cut, ticks(&[&[1, 5]]).bytes()];
    let traces = files.map(|bytes| Trace::from_bytes(bytes).unwrap());
    let line = |(index, record): (_, tep_file::Result<Record>)| {
        format!("{index}:{}", record.map_or("error".into(), |record| brief(&record)))
    };
    let lines: Vec<_> = Merged::new(traces.iter().map(Trace::records)).map(line).collect();
    assert_eq!(lines.join(" "), "0:0/0@1 2:0/0@1 1:0/0@2 2:0/0@5 0:1/0@5 0:0/0@9 1:error");
}

#[test]
fn batches_are_consumed_in_order_and_before_the_error() {
    let times: Vec<u64> = (1..30_000).collect();
    let mut bytes = Dat::new(Variant::V6, kernel(), &[&times, &[40_000]]).bytes();
    bytes.truncate(bytes.len() - 4096);
    let (trace, mut seen) = (Trace::from_bytes(bytes).unwrap(), Vec::new());
    let outcome = trace.records().map_batches(
        |batch| batch.iter().map(Record::time).collect::<Vec<_>>(),
        |times| {
            seen.extend(times);
            Ok(())
        },
    );
    assert!(matches!(outcome, Err(Error::Cut { .. })));
    assert_eq!(seen, times);
}

/// Writes the numbers from 0 in batches of ten, one number at a time.
fn count_up(write: impl FnMut(&mut Option<u32>) -> Result<(), u32> + Send) -> Result<(), u32> {
    let mut starts = (0..1000).step_by(10);
    map_in_order(
        |batch: &mut std::ops::Range<u32>| {
            Ok(starts.next().map(|at| *batch = at..at + 10).is_some())
        },
        |batch, output| {
            *output = batch.next();
            if batch.start == batch.end { Converted::All } else { Converted::Part }
        },
        write,
    )
}

#[test]
fn the_parts_of_a_batch_stay_together_and_an_error_stops_all_threads() {
    let mut written = Vec::new();
    let outcome = count_up(|number| {
        written.extend(*number);
        if *number == Some(555) { Err(555) } else { Ok(()) }
    });
    assert_eq!((outcome, written), (Err(555), (0..=555).collect()));
}

#[test]
#[should_panic = "in the writer"]
fn a_panic_reaches_the_caller() {
    _ = count_up(|number| if *number == Some(55) { panic!("in the writer") } else { Ok(()) });
}

/// Ticks and switches of a few tasks, in no pattern. The clock of CPU 0 steps back twice.
fn mixed() -> Trace {
    let record = |n: u64| match (n.wrapping_mul(0x9e37_79b9) >> 8) % 23 {
        choice @ ..3 => switch(n % 5, "left", choice, ["a", "b", "c"][choice as usize]),
        choice => tick(choice % 9),
    };
    let offsets = [[0, 400, 1, 0], [3000, 200, 1, 0], [9000, 0, 1, 0], [99_999, 0, 1, 0]];
    let dat = naming::dat((0..20_000).map(record).collect());
    Trace::from_bytes(dat.option(12, |out| time_shift(out, 0, &[&offsets, &[]])).bytes()).unwrap()
}

fn described(record: &Record) -> String {
    let Record::Event(event) = record else { panic!("unexpected {record:?}") };
    format!("{} {} {:?}", event.event_type().name(), brief(record), event.comm())
}

fn in_batches(mut records: Records) -> Vec<String> {
    let (mut batch, mut all) = (Vec::new(), Vec::new());
    while records.next_batch(&mut batch).unwrap() {
        all.extend(batch.iter().map(described));
    }
    all
}

#[test]
fn batches_have_the_records_and_names_that_the_iterator_gives() {
    let trace = mixed();
    let named = || trace.select().with_names_at_the_time();
    let choices =
        [trace.select().event("tick"), named(), named().event("sched_switch"), named().comm("b")];
    for choice in choices {
        let singly =
            Vec::from_iter(choice.clone().records().unwrap().map(|it| described(&it.unwrap())));
        assert!(singly.len() > 1000);
        assert_eq!(in_batches(choice.records().unwrap()), singly);
    }
}

#[test]
fn leaving_out_unneeded_events_keeps_the_order_and_the_first_and_last() {
    let trace = mixed();
    let needed = TypeMap::new(trace.schema(), |kind| kind.name() == "sched_switch");
    let all = in_batches(trace.records());
    let some = in_batches(trace.records_where(Predicate::default().needing_only(needed)));
    let switches =
        |all: &[String]| Vec::from_iter(all.iter().filter(|it| it.starts_with("sched")).cloned());
    assert_eq!(switches(&some), switches(&all));
    assert_eq!((some.first(), some.last()), (all.first(), all.last()));
    assert!(some.len() < all.len() / 4 && all.last().unwrap().starts_with("tick"));
}
