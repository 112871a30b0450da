//! Whole trace files.

use std::io::{Cursor, Write, sink};

use tep_file::{Record, Trace};

/// A small file may decompress to millions of records. All are read, and this many examined.
const EXAMINED: usize = 256;

/// Input: a trace.dat.
pub fn trace_dat(input: &[u8]) {
    if input.starts_with(b"\x17\x08") {
        file(input);
    }
}

/// Input: a perf.data.
pub fn perf_data(input: &[u8]) {
    if !input.starts_with(b"\x17\x08") {
        file(input);
    }
}

/// A file must read the same from memory as through a reader.
fn file(input: &[u8]) {
    let in_memory = Trace::from_bytes(input.to_vec()).map(|trace| read(&trace));
    let streamed = Trace::from_reader(Cursor::new(input.to_vec())).map(|trace| read(&trace));
    assert_eq!(in_memory.map_err(|e| e.to_string()), streamed.map_err(|e| e.to_string()));
}

/// The number of records, and how they ended.
fn read(trace: &Trace) -> (usize, Option<String>) {
    write!(sink(), "{}", format!("{:?}", trace.info()).len()).unwrap();
    for kind in trace.event_types() {
        kind.fields();
    }
    _ = trace.schema().load();
    for buffer in 0..trace.info().buffers.len() {
        trace.latency_text(buffer).for_each(drop);
    }

    let (mut count, mut end, mut records) = (0, None, trace.records());
    for record in &mut records {
        assert!(end.is_none(), "records go on after an error");
        match record {
            Ok(record) if count < EXAMINED => examine(&record),
            Ok(_) => {}
            Err(error) => end = Some(error.to_string()),
        }
        count += 1;
    }
    records.progress();
    _ = trace.check();
    if let Ok(selected) = trace.select().cpu(1).time(1..).records() {
        selected.take(EXAMINED).for_each(drop);
    }
    if let Ok(with_tasks) = trace.select().with_tasks_and_mappings().records() {
        with_tasks.take(EXAMINED).flatten().for_each(|it| _ = serde_json::to_writer(sink(), &it));
    }
    trace.info().cpu_statistics();
    (count, end)
}

fn examine(record: &Record) {
    _ = serde_json::to_writer(sink(), record);
    let Record::Event(event) = record else { return };
    event.comm();
    event.flags();
    for field in event.event_type().fields() {
        _ = event.value(field).map(|value| value.to_string());
    }
}
