//! Choosing records.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{format, record};
use tep_file::{Selection, Trace};

use crate::{briefs, kernel, perf};

fn trace() -> Trace {
    let mut dat =
        Dat::new(Variant::Zstd, kernel(), &[&[10, 30], &[20, 40]]).buffer("b", 4096, &[&[50], &[]]);
    dat.kernel.formats.push(format("tock", 1, &[], r#""""#));
    dat.buffers[0].cpus[1].extend([Item::Lost(Some(3)), Item::Event(60, record(false, 1).done())]);
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn chosen(selection: Selection) -> String {
    briefs(selection.records().unwrap()).join(",")
}

#[test]
fn criteria_of_one_kind_add_up_and_different_kinds_all_hold() {
    let trace = trace();
    let select = || trace.select();
    assert_eq!(chosen(select().event("tock")), "0/1 lost 3,0/1@60");
    assert_eq!(
        chosen(select().event("test/tock").event("test:tick")),
        chosen(select().event("test:*"))
    );
    assert_eq!(chosen(select().cpu(0)), "0/0@10,0/0@30,1/0@50");
    assert_eq!(chosen(select().cpu(0).buffer(0).time(11..)), "0/0@30");
    assert_eq!(chosen(select().time(..20).time(30..=30)), "0/0@10,0/0@30");
}

#[test]
fn a_gap_is_kept_if_it_overlaps_the_times() {
    assert_eq!(chosen(trace().select().time(45..55)), "1/0@50,0/1 lost 3");
}

#[test]
fn filters_test_fields_task_names_and_cpus() {
    let trace = trace();
    assert_eq!(chosen(trace.select().filter("tick: n == 1 && CPU == 0")), "0/0@30,0/1 lost 3");
    let either =
        trace.select().cpu(1).filter(r#"tick: n < 1 && COMM =~ "^w[a-z]\+$""#).filter("tock");
    assert_eq!(chosen(either), "0/1@20,0/1 lost 3,0/1@60");

    let samples = Trace::from_bytes(perf::variants()[0].bytes()).unwrap();
    assert_eq!(
        chosen(samples.select().filter(r#"tick: COMM == "ls""#).filter("cpu-clock")),
        "0/0@50,0/0@60"
    );
}

#[test]
fn mistakes_are_named() {
    let trace = trace();
    let message = |selection: Selection| selection.records().unwrap_err().to_string();
    assert_eq!(
        message(trace.select().event("tik")),
        "no event \"tik\"; nearest: test:tick, test:tock"
    );
    assert!(message(trace.select().filter("tik: n")).starts_with("no event \"tik\"; nearest"));
    assert_eq!(message(trace.select().filter("tick: nn > 1")), "no field \"nn\"; nearest: n");
    assert!(message(trace.select().filter("tick: (n > 1")).contains("a parenthesis is not closed"));
}

#[test]
fn what_is_excluded_stays_out_whatever_keeps_it() {
    let trace = trace();
    let select = || trace.select();
    assert_eq!(chosen(select().exclude_event("tick")), "0/1 lost 3,0/1@60");
    assert_eq!(chosen(select().exclude_event("tick").event("test:*")), "0/1 lost 3,0/1@60");
    assert_eq!(chosen(select().cpu(0).exclude_filter("tick: n == 0")), "0/0@30");
    assert!(select().exclude_event("tack").records().is_err());
}
