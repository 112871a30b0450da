//! What a file lacks, or cannot be trusted in, is said.

use tep_builder::Kernel;
use tep_builder::dat::{Dat, Variant};
use tep_builder::perf::Perf;

use crate::{Scratch, assert_has_lines};

fn kernel() -> Kernel {
    Kernel::new(false, 8)
}

#[test]
fn dropped_events_are_counted_exported_and_warned_of() {
    let statistics = "CPU: 1\nnow ts: 0.000009\ndropped events: 731\n";
    let dat = Dat::new(Variant::Plain, kernel(), &[&[10, 500], &[20, 30]]);
    let scratch = Scratch::with([("trace.dat", dat.option(2, |out| out.name(statistics)).bytes())]);
    let lines = [
        "Lost: 731 events in 1 gap",
        "Covered: 0.000000010 s to 0.000000030 s (0.000000020 s) by all CPUs",
        "(top) local 4096 0 2 0.000000010 s 0.000000500 s none",
        "(top) local 4096 1 2 0.000000020 s 0.000000030 s 731 events in 1 gap, ends early",
    ];
    assert_has_lines(&scratch.tep("info").quiet(), &lines);

    let report =
        scratch.tep("report").expect(0, "731 events dropped after the last record of CPU 1");
    assert!(!report.contains("DROPPED"), "trace-cmd has no such line");
    assert_eq!(scratch.tep("report --cpu 0").quiet().lines().count(), 3);
    let json = scratch.tep("export json trace.dat").quiet();
    assert!(json.lines().last().unwrap().contains(r#""count":731"#), "{json}");
}

#[test]
fn samples_out_of_order_are_all_exported_and_then_reported() {
    let perf = (0..40).fold(Perf::new(kernel()), |perf, n| perf.tick(10 + n, 0, 1, n).round());
    let scratch = Scratch::with([("perf.data", perf.tick(5, 1, 1, 0).bytes())]);
    let json = scratch.tep("export json perf.data").expect(1, "out of time order");
    assert_eq!(json.matches(r#""event":"tick""#).count(), 41);
}

#[test]
fn a_buffer_whose_clock_has_another_unit_is_named() {
    let dat = Dat::new(Variant::Plain, kernel(), &[&[1]]).buffer("b", 4096, &[&[2]]);
    let mut bytes = Dat { clock: "mono_raw", ..dat }.bytes();
    let label = bytes.windows(8).rposition(|it| it == b"mono_raw").unwrap();
    bytes[label..label + 8].copy_from_slice(b"x86-tsc ");
    let scratch = Scratch::with([("trace.dat", bytes)]);
    scratch.tep("report").expect(0, "buffer \"b\" has the clock x86-tsc, not mono_raw");
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_input() {
    let scratch = Scratch::with([("t", Dat::new(Variant::Plain, kernel(), &[&[1]]).bytes())]);
    let piped = scratch.shell("cat t | TMPDIR=missing tep info -");
    piped.expect(1, "cannot use a temporary file in missing (TMPDIR)");
}
