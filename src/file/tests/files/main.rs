//! The crate on files that the tests construct, and on the corpus.

mod corpus;
mod damage;
mod dat;
mod examples;
mod fields;
mod filters;
mod formats;
mod gaps;
mod kernel_folder;
mod naming;
mod passes;
mod perf;
mod recorders;
mod schema;
mod select;
mod sources;
mod syscalls;
mod windows;

use tep_file::{Error, Record, Records, Trace};

/// Both byte orders with both long sizes.
fn kernels() -> [tep_builder::Kernel; 4] {
    [(false, 8), (false, 4), (true, 8), (true, 4)]
        .map(|(big, long)| tep_builder::Kernel::new(big, long))
}

fn kernel() -> tep_builder::Kernel {
    tep_builder::Kernel::new(false, 8)
}

/// A record as `buffer/cpu@time`, or a gap as `buffer/cpu lost count`.
fn brief(record: &Record) -> String {
    let known = |number: Option<u64>| number.map_or("?".to_owned(), |number| number.to_string());
    match record {
        Record::Event(e) => {
            format!("{}/{}@{}", e.buffer(), known(e.cpu().map(u64::from)), e.time())
        }
        Record::Lost(l) => {
            format!("{}/{} lost {}", l.buffer, known(l.cpu.map(u64::from)), known(l.count))
        }
        other => panic!("unexpected {other:?}"),
    }
}

fn briefs(records: Records) -> Vec<String> {
    records.map(|record| brief(&record.unwrap())).collect()
}

/// Every record that can be read, and the error after them.
fn read_all(trace: tep_file::Result<Trace>) -> (Vec<String>, Option<Error>) {
    let trace = match trace {
        Ok(trace) => trace,
        Err(error) => return (Vec::new(), Some(error)),
    };
    let mut records = trace.records();
    let mut read = Vec::new();
    let error = records.try_for_each(|record| record.map(|record| read.push(brief(&record)))).err();
    assert!(records.next().is_none(), "the error must be the last item");
    (read, error)
}

/// The records of a sound file, which must be the same from memory and from a reader.
fn read(bytes: Vec<u8>) -> Vec<String> {
    let records = briefs(Trace::from_bytes(bytes.clone()).unwrap().records());
    assert_eq!(records, briefs(Trace::from_reader(std::io::Cursor::new(bytes)).unwrap().records()));
    records
}

fn events(trace: &Trace) -> Vec<tep_file::Event<'_>> {
    let event = |record| if let Record::Event(event) = record { Some(event) } else { None };
    trace.records().map(Result::unwrap).filter_map(event).collect()
}
