//! The tables, read back by the `parquet` crate. The corpus check has DuckDB compare every value.

use std::fs::File;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use tep_builder::dat::{Dat, Item, Variant};
use tep_export::Format;

use crate::{export, listing, open, samples, saved};

fn table(folder: &Path, name: &str) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(folder.join(format!("{name}.parquet"))).unwrap()).unwrap()
}

fn rows(folder: &Path, name: &str) -> Vec<String> {
    table(folder, name).into_iter().map(|row| row.unwrap().to_string()).collect()
}

#[test]
fn each_kind_has_a_table_with_typed_columns() {
    let (path, _folder) = saved(export(&open(samples::awkward(true))).host("box"), Format::Parquet);
    let stems = [
        "ftrace.kernel_stack",
        "lost",
        "sched.sched_switch",
        "test.awkward",
        "test.tick",
        "unknown",
    ];
    assert_eq!(listing(&path), stems.map(|stem| format!("{stem}.parquet")));

    let awkward = rows(&path, "test.awkward");
    let expected = "{common_host: \"box\", common_index: 1, common_time: 11, common_cpu: 0, \
        common_buffer: \"\", common_pid: 42, common_comm: \"worker\", common_flags: 0, \
        common_preempt_count: 0, time: 18446744073709551615, align: -9223372036854775808, \
        pid: -1, pid_2: 255, PID_3: 7, vec: 9, vec_name_2: null, vec_name: 21, \
        vec_name_name: \"A|C\", function: 18446744071578845212, function_name: \"start+0x1c\", \
        pair: [-2, 2], mac: [1, 0, 0, 255], \
        common_time_2: \"\u{fffd}ff\u{fffd}ef\u{fffd}bf\u{fffd}bdé\"}";
    assert_eq!(awkward[1], expected);
    assert!(awkward[2].ends_with("pair: null, mac: null, common_time_2: null}"), "{}", awkward[2]);

    let stacks = rows(&path, "ftrace.kernel_stack");
    assert!(stacks[0].ends_with("[18446744071578845184, 5], caller_name: [\"start\", null]}"));
    assert!(stacks[1].ends_with("caller: [], caller_name: []}"));
    assert!(rows(&path, "lost")[1].ends_with("count: null, since: 100}"));
}

#[test]
fn a_long_table_has_several_row_groups_in_order() {
    const COUNT: i64 = 250_000;
    let (path, _folder) = saved(export(&open(samples::ticks(COUNT as u64))), Format::Parquet);
    let ticks = table(&path, "test.tick");
    let groups = ticks.metadata().row_groups();
    assert!(groups.len() > 1);
    assert_eq!(groups.iter().map(|group| group.num_rows()).sum::<i64>(), COUNT);
    let second = ticks.get_row_group(1).unwrap();
    let row = second.get_row_iter(None).unwrap().next().unwrap().unwrap();
    assert_eq!(row.get_long(9).unwrap(), groups[0].num_rows());
    assert_eq!(rows(&path, "lost"), [""; 0]);
}

#[test]
fn probes_and_user_events_keep_their_names_strings_and_payloads() {
    let (path, _folder) = saved(export(&open(samples::user_defined(false))), Format::Parquet);
    let (execs, sales) = (rows(&path, "kprobes.exec"), rows(&path, "user_events.sale"));
    assert!(
        execs[1].ends_with(r#"argv: ["ls", null, ""], path: null, counted: ""}"#),
        "{}",
        execs[1]
    );
    assert!(sales[0].contains("order-id: 5, Bool: 6, _type: 7, type: 8, "), "{}", sales[0]);
    assert!(sales[1].ends_with("common_extra: [83, 97, 108, 101]}"), "{}", sales[1]);
}

#[test]
fn each_kind_of_span_has_a_table_of_the_complete_ones() {
    let script = "5 0 1 exit 0 0\n10 0 1 enter 1\n12 0 1 switch 1 R 2\n15 0 2 switch 2 S 1\n20 0 1 exit 1 -9";
    let trace = open(tep_builder::script::trace(script).bytes());
    let (path, _folder) = saved(export(&trace).spans(None), Format::Parquet);
    let call = "{common_host: \"box\", start: 10, duration: 10, name: \"write\", pid: 1, comm: \"t1\", \
        cpu: 0, running: 7, runnable: 3, sleeping: 0, uninterruptible: 0, number: 1, result: -9, \
        errno: \"EBADF\", file: null}";
    assert_eq!(rows(&path, "spans.syscalls"), [call]);
    assert_eq!((rows(&path, "spans.cpu").len(), rows(&path, "spans.block").len()), (1, 0));
    assert_eq!(rows(&path, "sched.sched_switch").len(), 2);
}

#[test]
fn a_plain_char_is_signed_whatever_the_kernel_says() {
    for (is_signed, expected) in [(true, -56), (false, 200)] {
        let mut kernel = tep_builder::Kernel::new(false, 8);
        kernel.formats = vec![tep_builder::format(
            "tick",
            tep_builder::TICK,
            &[("char n", 1, is_signed)],
            "\"\"",
        )];
        let mut dat = Dat::new(Variant::Plain, kernel.clone(), &[&[]]);
        dat.buffers[0].cpus[0].push(Item::Event(1, kernel.tick(200)));
        let (path, _folder) = saved(export(&open(dat.bytes())), Format::Parquet);
        let row = table(&path, "test.tick").into_iter().next().unwrap().unwrap();
        assert_eq!(row.get_long(9).unwrap(), expected);
    }
}

/// The rows of an event with these fields, without the common columns.
fn own_columns(fields: &[(&str, usize, bool)], print: &str, records: &[&[u8]]) -> Vec<String> {
    let mut kernel = tep_builder::Kernel::new(false, 8);
    kernel.formats = vec![tep_builder::format("tick", tep_builder::TICK, fields, print)];
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    for (own, time) in records.iter().zip(1..) {
        let record = tep_builder::record(false, tep_builder::TICK).raw(own).done();
        dat.buffers[0].cpus[0].push(Item::Event(time, record));
    }
    let (path, _folder) = saved(export(&open(dat.bytes())), Format::Parquet);
    let own = |row: String| row.split_once("common_preempt_count: 0, ").unwrap().1.replace('}', "");
    rows(&path, "test.tick").into_iter().map(own).collect()
}

#[test]
fn equal_values_have_different_names_if_another_field_chooses_the_table() {
    let print = r#""%s", REC->kind ? __print_symbolic(REC->n, {1, "one"}) : __print_symbolic(REC->n, {1, "first"})"#;
    let fields = [("u16 kind", 2, false), ("u16 n", 2, false)];
    assert_eq!(
        own_columns(&fields, print, &[&[1, 0, 1, 0], &[0, 0, 1, 0]]),
        [r#"kind: 1, n: 1, n_name: "one""#, r#"kind: 0, n: 1, n_name: "first""#]
    );
}

#[test]
fn a_number_outside_one_record_is_null_in_that_row_only() {
    let fields = [("int a", 4, true), ("int b", 4, true)];
    assert_eq!(
        own_columns(&fields, "\"\"", &[&[0xff; 8], &[1, 0, 0, 0], &[0; 8]]),
        ["a: -1, b: -1", "a: 1, b: null", "a: 0, b: 0"]
    );
}

#[test]
fn a_text_that_looks_like_the_escaped_one_before_it_is_escaped_too() {
    let (bad, alike) = (b"\xff\0\0\0\0\0\0\0", "\u{fffd}ff\0\0\0".as_bytes());
    assert_eq!(
        own_columns(&[("char text[8]", 8, false)], "\"%s\", REC->text", &[bad, alike]),
        ["text: \"\u{fffd}ff\"", "text: \"\u{fffd}ef\u{fffd}bf\u{fffd}bdff\""]
    );
}

#[test]
fn steps_of_every_width_and_many_distinct_numbers_are_read_back() {
    let kernel = tep_builder::Kernel::new(false, 8);
    let steps = (0..58).flat_map(|bits| (0..33).map(move |n| (1u64 << bits) / (n + 1)));
    let times = Vec::from_iter(steps.scan(1, |time, step| {
        *time += step;
        Some(*time)
    }));
    let dat = Dat::new(Variant::Plain, kernel, &[&times]);
    let (path, _folder) = saved(export(&open(dat.bytes())), Format::Parquet);
    let cells =
        |row: parquet::record::Row| (row.get_long(2).unwrap() as u64, row.get_long(9).unwrap());
    let read = Vec::from_iter(table(&path, "test.tick").into_iter().map(|row| cells(row.unwrap())));
    assert_eq!(read, Vec::from_iter(times.into_iter().zip(0..)));
}
