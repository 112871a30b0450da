//! What other recorders, older kernels and less usual commands write.

use tep_builder::dat::{Dat, Item, VARIANTS, Variant};
use tep_builder::perf::{IP, Perf};
use tep_builder::{PID, format, record};
use tep_file::Trace;

use crate::{events, kernel, read};

fn open(dat: &Dat) -> Trace {
    Trace::from_bytes(dat.bytes()).unwrap()
}

#[test]
fn the_clock_option_outranks_the_label_that_every_buffer_gets() {
    let dat = Dat { clock: "x86-tsc", ..Dat::new(Variant::Plain, kernel(), &[&[]]) };
    let mut version_7 = dat.buffer("kiosk", 4096, &[&[5]]).bytes();
    for at in 0..version_7.len() {
        if version_7[at..].starts_with(b"\0x86-tsc\0") {
            version_7[at + 1..at + 8].copy_from_slice(b" local ");
        }
    }
    let dat = Dat::new(Variant::V6, kernel(), &[&[]]).buffer("kiosk", 4096, &[&[5]]);
    let version_6 = dat.option(4, |out| out.name("local [x86-tsc]\n")).bytes();
    for bytes in [version_7, version_6] {
        let trace = Trace::from_bytes(bytes).unwrap();
        let info = trace.info();
        let clocks = [&info.clock, &info.buffers[1].clock].map(Option::as_deref);
        assert_eq!((clocks, info.nanoseconds), ([Some("x86-tsc"); 2], false));
    }
}

#[test]
fn a_file_without_the_names_of_its_sections_is_whole() {
    let mut bytes = Dat::new(Variant::Plain, kernel(), &[&[1, 2]]).bytes();
    bytes.truncate(bytes.len() - 16 - b"a\0section\0".len());
    assert_eq!(read(bytes), ["0/0@1", "0/0@2"]);
}

#[test]
fn a_buffer_that_split_lists_twice_is_read_once() {
    let dat = Dat::new(Variant::V6, kernel(), &[&[1]]).buffer("b", 4096, &[&[2]]);
    assert_eq!(read(dat.option(3, |out| out.number(8, 0).name("b")).bytes()), ["0/0@1", "1/0@2"]);
}

#[test]
fn text_in_option_8_is_no_count_of_cpus() {
    for variant in VARIANTS {
        let dat = Dat::new(variant, kernel(), &[&[1]]).option(8, |out| out.name("41 40\n52 52\n"));
        assert_eq!((read(dat.bytes()).len(), open(&dat).info().cpu_count), (1, 1));
    }
}

pub fn blk_tracer() -> Dat {
    let mut kernel = kernel();
    kernel.ftrace_formats.push(format("user_stack", 12, &[("u32 tgid", 4, false)], r#""""#));
    let mut request = record(false, 13);
    request.numbers(8, &[0, 2048]).numbers(4, &[4096, 0x10001, 77, 8 << 20, 3]).numbers(2, &[5, 0]);
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0].push(Item::Event(1, request.done()));
    dat
}

#[test]
fn the_blk_tracers_records_have_fields() {
    let trace = open(&blk_tracer());
    let event = &events(&trace)[0];
    let kind = event.event_type();
    assert_eq!((&*kind.to_string(), kind.is_built_in()), ("ftrace:blktrace", true));
    let fields = ["sector", "bytes", "action", "pid", "device", "cpu", "error"];
    let values = fields.map(|name| event.field(name).unwrap().as_u64().unwrap());
    assert_eq!(values, [2048, 4096, 0x10001, 77, 8 << 20, 3, 5]);
}

#[test]
fn a_format_may_end_after_its_common_fields() {
    let mut dat = Dat::new(Variant::V6, kernel(), &[&[]]);
    let text = format("done", 7, &[], "");
    dat.kernel.formats.push(text[..text.find("\n\n").unwrap() + 2].into());
    dat.buffers[0].cpus[0].push(Item::Event(1, record(false, 7).done()));
    let trace = open(&dat);
    let event = &events(&trace)[0];
    assert!(event.event_type().has_format());
    assert_eq!((event.event_type().name(), &*event.text()), ("done", ""));
    trace.check().unwrap();
}

#[test]
fn symbols_after_one_whose_type_is_nul_are_used() {
    let mut dat = Dat::new(Variant::Plain, kernel(), &[&[1]]);
    dat.kernel.kallsyms = "1000 T a\n2000 \0 note\t[m]\n3000 t grind\t[m]\n4000 t z\t[m]\n".into();
    let trace = open(&dat);
    assert_eq!(trace.symbol(0x3010).unwrap().to_string(), "grind+0x10");
    trace.check().unwrap();
}

#[test]
fn a_hypervisors_events_have_no_task_and_take_none_from_the_kernels() {
    let remote = "name: call\nID: 1003\nformat:\n\
        \tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n\
        \tfield:u64 token;\toffset:2;\tsize:8;\tsigned:0;\n\nprint fmt: \"%llx\", REC->token\n";
    for place in [0, 1] {
        let mut dat = Dat::new(Variant::Plain, kernel(), &[&[1]]);
        dat.kernel.formats.insert(place, remote.into());
        let call = dat.kernel.out().number(2, 1003).number(8, 0x4d2c_0001).done();
        dat.buffers[0].cpus[0].push(Item::Event(2, call));
        let trace = open(&dat);
        let tasks: Vec<_> = events(&trace).iter().map(|e| (e.pid(), e.flags().is_some())).collect();
        assert_eq!(tasks, [(Some(PID), true), (None, false)]);
    }
}

/// Each buffer has the address that `pour` had in its boot.
pub fn three_boots() -> Dat {
    let mut kernel = kernel();
    kernel.formats.push(format("call", 7, &[("void * fn", 8, false)], r#""%ps", REC->fn"#));
    kernel.kallsyms =
        "1000 T _text\n2000 T pour\n3000 T brew\n4000 T grind\n9000 T _etext\n".into();
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat = dat.buffer("last", 4096, &[&[]]).buffer("older", 4096, &[&[]]);
    for (buffer, address) in dat.buffers.iter_mut().zip([0x2000, 0x3000, 0x4000]) {
        buffer.cpus[0].push(Item::Event(1, record(false, 7).number(8, address).done()));
    }
    let dat = dat.option(24, |out| out.name("last:2000\t[kernel]\n"));
    dat.option(24, |out| out.name("older:3000\t[kernel]\n"))
}

#[test]
fn only_a_kept_buffers_addresses_are_those_of_its_boot() {
    let trace = open(&three_boots());
    let field = trace.event_type("call").unwrap().field("fn").unwrap();
    let names = |event: &tep_file::Event| {
        [event.text(), event.names(field).concat(), event.symbol(field).unwrap().to_string()]
    };
    assert_eq!(events(&trace).iter().map(names).collect::<Vec<_>>(), [["pour"; 3]; 3]);
}

/// A recording of simpleperf, with its formats in a record of type `kind` if there is one.
pub fn simpleperf(kind: Option<u64>, padding: usize) -> Perf {
    let mut perf = Perf::new(kernel());
    perf.has_formats = false;
    perf.kernel.printk = "0x1000 : \"text\"\n".repeat(padding);
    let names = "simpleperf_version\x001.0\0event_type_info\0test:tick,2,100\ncpu-clock:u,1,0\0";
    perf.features.push((129, names.into()));
    perf =
        perf.simpleperf_record(32769, format!("{IP:x} T here\n{:x} T next\n", IP + 8).as_bytes());
    if let Some(kind) = kind {
        let formats = perf.tracing_data();
        perf = perf.simpleperf_record(kind, &formats);
    }
    perf.tick(10, 0, 1, 250).clock(20, &[])
}

#[test]
fn simpleperfs_formats_and_symbols_are_read_from_its_records() {
    for (kind, padding) in [(66, 0), (32777, 0), (66, 9000), (32777, 9000)] {
        let trace = Trace::from_bytes(simpleperf(Some(kind), padding).bytes()).unwrap();
        assert_eq!(events(&trace)[0].text(), "n=250");
        assert_eq!(trace.symbol(IP).unwrap().to_string(), "here");
        trace.check().unwrap();
    }
}

#[test]
fn simpleperfs_events_have_names_without_formats() {
    let trace = Trace::from_bytes(simpleperf(None, 0).bytes()).unwrap();
    let events = events(&trace);
    let names = events.iter().map(|it| (it.event_type().system(), it.event_type().name()));
    assert_eq!(names.collect::<Vec<_>>(), [("test", "tick"), ("", "cpu-clock:u")]);
    assert_eq!(trace.info().recorder.as_deref(), Some("simpleperf 1.0"));
}
