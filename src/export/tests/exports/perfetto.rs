//! The timeline, read back by prost. `make perfetto-check` has Perfetto itself read the corpus.

use std::collections::BTreeMap;
use std::io::Read;

use prost::Message;
use tep_export::Format;
use tep_file::{Selection, Trace};

use crate::protobuf::{Event, File, Named, Packet, Thread};
use crate::{export, open, samples};

fn decode(bytes: &[u8]) -> Vec<Packet> {
    let unpack = |packet: Packet| match &packet.compressed {
        None => vec![packet],
        Some(packed) => {
            let mut inner = Vec::new();
            flate2::read::ZlibDecoder::new(&packed[..]).read_to_end(&mut inner).unwrap();
            assert!(inner.len() < 512_000);
            decode(&inner)
        }
    };
    File::decode(bytes).unwrap().packets.into_iter().flat_map(unpack).collect()
}

fn packets_of(trace: &Trace, choose: fn(Selection) -> Selection) -> Vec<Packet> {
    let [compressed, plain] = [true, false].map(|is_compressed| {
        let (chosen, mut out) = (choose(trace.select()).predicate().unwrap(), Vec::new());
        export(trace).only(chosen).write(Format::Perfetto { is_compressed }, &mut out).unwrap();
        decode(&out)
    });
    assert!(compressed == plain);
    plain
}

fn packets(script: &str, choose: fn(Selection) -> Selection) -> Vec<Packet> {
    packets_of(&open(tep_builder::script::trace(script).bytes()), choose)
}

fn events(packets: &[Packet]) -> impl Iterator<Item = &Event> {
    packets.iter().flat_map(|it| &it.bundle).flat_map(|it| &it.events)
}

/// The slices as Perfetto pairs them: sorted by time, in the file's order where that ties.
fn slices(packets: &[Packet]) -> Vec<String> {
    let mut timed: Vec<_> =
        packets.iter().filter_map(|it| it.time.zip(it.slice.as_ref())).collect();
    timed.sort_by_key(|(time, _)| *time);
    let (mut open, mut all) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (time, slice) in timed {
        assert!(packets.iter().flat_map(|it| &it.track).any(|track| track.uuid == slice.track));
        let stack = open.entry(slice.track).or_default();
        match slice.kind() {
            1 => stack.push((time, slice)),
            2 => {
                let (start, begin) = stack.pop().unwrap();
                let texts: String = begin
                    .arguments
                    .iter()
                    .flat_map(|it| &it.text)
                    .flat_map(|it| [" ", it])
                    .collect();
                all.push(format!(
                    "{}{} {start}-{time}{texts}",
                    ">".repeat(stack.len()),
                    begin.name()
                ));
            }
            _ => all.push(format!("{}{:?} at {time}", slice.name(), slice.value)),
        }
    }
    assert!(open.values().all(Vec::is_empty));
    all
}

fn switches(packets: &[Packet]) -> Vec<String> {
    let text = |it: &Event| {
        let switch = it.switch.as_ref()?;
        Some(format!("{} {}>{} {:#x}", it.time(), switch.prev(), switch.next(), switch.state()))
    };
    events(packets).filter_map(text).collect()
}

#[test]
fn every_record_is_an_event_or_a_sample() {
    let inputs = [samples::awkward(true), samples::user_defined(false), samples::ticks(40_000)];
    let perf = tep_builder::perf::Perf::new(tep_builder::Kernel::new(false, 8));
    let perf = perf.tick(1, 0, 1, 5).clock(2, &[1, 2]).clock(3, &[]).bytes();
    let fixtures = [std::fs::read("../../capi-tests/fixtures/markers.dat").unwrap(), perf];
    for trace in inputs.into_iter().chain(fixtures).map(open) {
        let packets = packets_of(&trace, |all| all);
        let count =
            trace.records().filter(|it| matches!(it, Ok(tep_file::Record::Event(_)))).count();
        let samples = packets.iter().flat_map(|it| &it.sample).filter(|it| it.stack() > 0).count();
        let made_up = events(&packets).count() + samples - count;
        let gaps = packets.iter().flat_map(|it| &it.bundle).filter(|it| it.lost()).count();
        assert!(made_up <= 2 * gaps && events(&packets).all(|it| it.pid.is_some()));
    }
}

#[test]
fn slices_nest_though_their_times_tie() {
    let script = "
        10 0 1 call outer 0
        10 0 1 call leaf 1
        10 0 1 return leaf 1
        10 0 1 call inner 1
        10 0 1 call leaf 2
        12 0 1 return leaf 2
        15 0 1 return inner 1
        15 0 1 call leaf 1
        15 0 1 return leaf 1
        15 0 1 return outer 0";
    let expected = [">leaf 10-10", ">>leaf 10-12", ">inner 10-15", ">leaf 15-15", "outer 10-15"];
    assert_eq!(slices(&packets(script, |all| all)), expected);
}

#[test]
fn markers_and_calls_lie_under_their_process() {
    let script = "
        9 0 2 enter 1
        10 0 2 mark B|1|frame
        11 0 2 exit 1 -9
        12 0 2 mark S|1|job|1
        13 0 2 mark S|1|job|2
        14 0 2 mark C|1|done|2.5
        15 0 2 mark F|1|job|1
        16 0 2 mark hello
        17 0 2 mark F|1|job|2
        20 0 2 mark E";
    let packets = packets(script, |all| all);
    let expected = [
        "write 9-11 EBADF",
        "Some(2.5) at 14",
        "job 12-15",
        "helloNone at 16",
        "job 13-17",
        "frame 10-20",
    ];
    assert_eq!(slices(&packets), expected);
    let threads: Vec<_> =
        packets.iter().filter_map(|it| it.track.as_ref()?.thread.as_ref()).collect();
    assert_eq!(threads, [&Thread { pid: Some(1), tid: Some(2) }]);
    let described = packets.iter().flat_map(|it| &it.bundle).flat_map(|it| &it.described);
    assert_eq!(
        described.flat_map(|it| &it.event).map(Named::name).collect::<Vec<_>>(),
        ["print", "sys_enter", "sys_exit"]
    );
}

const TURNS: &str = "
    5 0 3 switch 3 R+ 1
    10 0 1 mark B|1|outer
    11 0 1 mark B|1|inner
    40 0 1 mark E|1
    41 0 1 mark E|1
    50 0 1 switch 1 D 2
    60 0 2 switch 2 I 0";

#[test]
fn a_window_clips_slices_and_turns() {
    assert_eq!(switches(&packets(TURNS, |all| all)), ["5 3>1 0x100", "50 1>2 0x2", "60 2>0 0x80"]);
    let inside = packets(TURNS, |it| it.time(20..=30));
    assert_eq!(slices(&inside), [">inner 20-30", "outer 20-30"]);
    assert_eq!(switches(&inside), ["20 0>1 0x0", "30 1>0 0x0"]);
    assert_eq!(
        switches(&packets(TURNS, |it| it.time(45..=55))),
        ["45 0>1 0x0", "50 1>2 0x2", "55 2>0 0x0"]
    );
}

#[test]
fn no_slice_or_turn_runs_across_a_gap() {
    let script = TURNS.replace("40 0 1", "lost 0\n40 0 1");
    let packets = packets(&script, |all| all);
    assert_eq!(slices(&packets), [">inner 11-11 cut", "outer 10-11 cut", "Lost 1 events 11-40"]);
    assert_eq!(switches(&packets)[..4], ["5 3>1 0x100", "11 1>0 0x1", "40 0>1 0x0", "50 1>2 0x2"]);
}

#[test]
fn a_turn_whose_other_switch_was_not_recorded_has_no_length() {
    let expected = ["10 1>2 0x1", "10 2>0 0x1", "30 0>1 0x0", "30 1>0 0x1"];
    assert_eq!(switches(&packets("10 0 1 switch 1 S 2\n30 0 1 switch 1 S 0", |all| all)), expected);
}

#[test]
fn sched_wakeup_draws_the_arrows_if_it_is_all_there_is() {
    let wakings =
        |script| events(&packets(script, |all| all)).filter(|it| it.waking.is_some()).count();
    assert_eq!(wakings("1 0 1 wakeup 2 0\n2 0 1 wakeup 3 0"), 2);
    assert_eq!(wakings("1 0 1 wakeup 2 0\n2 0 1 waking 3 0"), 1);
}

#[test]
fn each_trace_is_a_machine() {
    let (trace, mut out) = (open(tep_builder::script::trace(TURNS).bytes()), Vec::new());
    export(&trace)
        .and(export(&trace))
        .write(Format::Perfetto { is_compressed: true }, &mut out)
        .unwrap();
    let (first, second): (Vec<_>, Vec<_>) =
        decode(&out).into_iter().partition(|it| it.machine.is_none());
    assert_eq!((slices(&first), switches(&first)), (slices(&second), switches(&second)));
    assert_eq!(slices(&second).len(), 2);
}
