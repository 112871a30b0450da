//! perf.data: its variants, the order of its records, task names and call chains.

use tep_builder::Kernel;
use tep_builder::perf::{IP, Perf};
use tep_file::{Trace, Value};

use crate::{events, kernel, kernels, read};

/// Three rounds, each of which reaches back into the one before it.
fn recording(kernel: Kernel) -> Perf {
    let perf = Perf::new(kernel).comm(0, 1, "shell");
    let perf = perf.tick(10, 0, 1, 0).fork(20, 1, 2).tick(50, 0, 2, 3).tick(30, 1, 2, 1).round();
    let perf = perf.tick(70, 0, 0, 4).tick(35, 1, 1, 2).comm(40, 2, "ls").round();
    perf.clock(60, &[-128i64 as u64, IP, IP + 8, -512i64 as u64, 0x4000]).tick(80, 1, 9, 5)
}

/// The recording in every kind of file.
pub fn variants() -> Vec<Perf> {
    let mut all = Vec::new();
    for kernel in kernels() {
        for (pipe, compressed) in
            [false, true].map(|p| [None, Some(81), Some(83)].map(|c| (p, c))).concat()
        {
            let mut perf = recording(kernel.clone());
            (perf.pipe, perf.compressed) = (pipe, compressed);
            all.push(perf);
        }
    }
    for (attr_size, pipe) in
        [64, 72, 128, 144, 512].map(|size| [(size, false), (size, true)]).concat()
    {
        let mut perf = recording(kernel());
        (perf.attr_size, perf.pipe) = (attr_size, pipe);
        all.push(perf);
    }
    all
}

#[test]
fn every_variant_gives_samples_in_time_order_with_the_names_of_the_time() {
    for (index, perf) in variants().into_iter().enumerate() {
        let order = ["0/0@10", "0/1@30", "0/1@35", "0/0@50", "0/0@60", "0/0@70", "0/1@80"];
        assert_eq!(read(perf.bytes()), order, "variant {index}");
        let trace = Trace::from_bytes(perf.bytes()).unwrap();
        let line = |event: &tep_file::Event| {
            let comm = Value::Text(event.comm().unwrap_or(b"?"));
            let n = event.field("n").map_or(-1, |n| n.as_i64().unwrap());
            format!("{comm}-{} {} {n}", event.pid().unwrap(), event.event_type())
        };
        let expected = [
            "shell-1 test:tick 0",
            "shell-2 test:tick 1",
            "shell-1 test:tick 2",
            "ls-2 test:tick 3",
            "shell-1 cpu-clock -1",
            "swapper-0 test:tick 4",
            "?-9 test:tick 5",
        ];
        assert_eq!(events(&trace).iter().map(line).collect::<Vec<_>>(), expected);
        assert_eq!(trace.info().hostname.as_deref(), Some("box"));
        assert_eq!(trace.info().compression.is_some(), perf.compressed.is_some());
        assert_eq!(usize::from(trace.info().long_size), perf.kernel.long_size);
    }
}

#[test]
fn a_sample_keeps_its_call_chain() {
    for kernel in kernels() {
        let trace = Trace::from_bytes(recording(kernel).bytes()).unwrap();
        let sample = events(&trace)[4].sample().unwrap().clone();
        assert_eq!((&*sample.call_chain, sample.kernel_frames), (&[IP, IP + 8, 0x4000][..], 2));
        assert_eq!((sample.ip, sample.in_kernel, sample.period), (Some(IP), true, Some(1000)));
    }
}

#[test]
fn a_loss_is_counted_once_though_perf_writes_it_twice() {
    let perf = Perf::new(kernel()).tick(10, 0, 1, 0).lost(20, 1, 5).tick(20, 1, 1, 1);
    assert_eq!(read(perf.clone().lost_total(5).bytes()), ["0/0@10", "0/1 lost 5", "0/1@20"]);
    assert_eq!(read(perf.lost_total(8).bytes())[3..], ["0/? lost 3"]);
}

#[test]
fn records_are_given_before_the_whole_file_is_read() {
    let rounds = (1..3000).fold(Perf::new(kernel()), |perf, n| perf.tick(n, 0, 1, n).round());
    let trace = Trace::from_bytes(rounds.bytes()).unwrap();
    let mut records = trace.records();
    assert_eq!(records.nth(9).unwrap().unwrap().time(), 10);
    let (read, total) = records.progress();
    assert!(read < total / 100, "{read} of {total}");
}

#[test]
fn a_sample_that_is_rounds_late_is_sorted_in_or_else_reported() {
    let late_by = |rounds: u64| {
        let perf = (0..rounds).fold(Perf::new(kernel()), |it, n| it.tick(10 + n, 0, 1, n).round());
        crate::read_all(Trace::from_bytes(perf.tick(5, 1, 1, 0).bytes()))
    };
    let (records, error) = late_by(10);
    assert_eq!((&*records[0], records.len(), error.is_none()), ("0/1@5", 11, true));
    let (records, error) = late_by(100);
    assert_eq!(records.len(), 101);
    assert!(matches!(error, Some(tep_file::Error::OutOfOrder { count: 1, .. })), "{error:?}");
}

#[test]
fn a_gap_starts_at_its_cpus_last_sample_though_the_cpus_are_not_counted() {
    let perf = Perf::new(kernel()).tick(10, 3, 1, 0).tick(15, 0, 1, 1).lost(20, 3, 5);
    let trace = Trace::from_bytes(perf.bytes()).unwrap();
    let Some(Ok(tep_file::Record::Lost(gap))) = trace.records().last() else { panic!("no gap") };
    assert_eq!((trace.info().cpu_count, gap.since, gap.time), (0, 10, 20));
}

pub fn off_cpu(kernel: Kernel) -> Perf {
    let chain = [-512i64 as u64, 0x1234, 0x2000];
    let perf = Perf::new(kernel).comm(0, 41, "kiosk").comm(0, 77, "other");
    perf.off_cpu(10, 41, 900, &chain).tick(20, 0, 77, 0).off_cpu(u64::MAX << 32, 41, 33, &chain)
}

#[test]
fn an_off_cpu_sample_is_of_the_task_that_slept() {
    for kernel in kernels() {
        let trace = Trace::from_bytes(off_cpu(kernel).bytes()).unwrap();
        let events = events(&trace);
        for (event, time, asleep) in [(&events[0], 10, 900), (&events[2], 20, 33)] {
            let sample = event.sample().unwrap();
            assert_eq!((event.comm(), event.pid()), (Some(&b"kiosk"[..]), Some(41)));
            assert_eq!(
                (event.time(), sample.period, sample.ip),
                (time, Some(asleep), Some(0x1234))
            );
            assert_eq!((&*sample.call_chain, sample.kernel_frames), (&[0x1234, 0x2000][..], 0));
        }
    }
}

/// Two samples share the first cookie, whose frames come many rounds later. The task of the third
/// cookie never returns to user space.
pub fn deferred(kernel: Kernel) -> Perf {
    let chain = |cookie| [-128i64 as u64, IP, -640i64 as u64, cookie];
    let perf = Perf::new(kernel).clock(10, &chain(1)).clock(11, &chain(1)).clock(12, &chain(2));
    let perf = (0..40).fold(perf.deferred(13, 2, &[0x20]), |perf, _| perf.round());
    let perf = perf.clock(14, &chain(3)).deferred(50, 1, &[0x10, 0x11]);
    perf.clock(60, &chain(4)).deferred(61, 4, &[0x40])
}

#[test]
fn deferred_user_frames_complete_their_samples() {
    for (kernel, compressed) in kernels().into_iter().zip([None, Some(81), Some(83), None]) {
        let mut perf = deferred(kernel);
        perf.compressed = compressed;
        let trace = Trace::from_bytes(perf.bytes()).unwrap();
        let events = events(&trace);
        let chains: Vec<_> = events.iter().map(|it| &*it.sample().unwrap().call_chain).collect();
        let first = &[IP, 0x10, 0x11][..];
        assert_eq!(chains, [first, first, &[IP, 0x20], &[IP], &[IP, 0x40]]);
        assert!(events.iter().all(|it| it.sample().unwrap().kernel_frames == 1));
    }
}

#[test]
fn each_counter_of_a_group_that_moved_gives_a_sample() {
    let perf = Perf::new(kernel()).group(10, 100, 3).group(20, 250, 3).group(30, 300, 7);
    let trace = Trace::from_bytes(perf.bytes()).unwrap();
    let events = events(&trace);
    let periods =
        events.iter().map(|e| (e.event_type().name(), e.sample().unwrap().period.unwrap()));
    let expected =
        [("cpu-clock", 100), ("tick", 3), ("cpu-clock", 150), ("cpu-clock", 50), ("tick", 4)];
    assert_eq!(periods.collect::<Vec<_>>(), expected);
}

#[test]
fn tasks_and_mappings_are_given_on_request_whatever_else_is_chosen() {
    use serde_json::json;
    for kernel in kernels() {
        let perf = Perf::new(kernel).fork(10, 1, 2).tick(15, 0, 2, 0).comm(20, 2, "ls").exit(50, 2);
        let perf = perf.mapping(30, 0x1000, "/old", &[]).mapping(40, 0x5000, "/ls", &[0xab, 0xcd]);
        assert_eq!(read(perf.bytes()), ["0/0@15"]);
        let trace = Trace::from_bytes(perf.bytes()).unwrap();
        let records = trace.select().with_tasks_and_mappings().time(99..).records().unwrap();
        let all: Vec<_> = records.map(|it| serde_json::to_value(it.unwrap()).unwrap()).collect();
        let column = |name: &str| json!(all.iter().map(|it| &it[name]).collect::<Vec<_>>());
        assert_eq!(column("time"), json!([10, 20, 30, 40, 50]));
        assert_eq!(column("tid"), json!([2, 2, 2, 2, 2]));
        assert_eq!(column("task"), json!(["fork", "rename", null, null, "exit"]));
        assert_eq!(column("path"), json!([null, null, "/old", "/ls", null]));
        assert_eq!(column("build_id"), json!([null, null, null, "abcd", null]));
        let place = ["start", "len", "file_offset"].map(|name| all[3][name].as_u64().unwrap());
        assert_eq!(place, [0x5000, 4096, 0x2000]);
    }
}
