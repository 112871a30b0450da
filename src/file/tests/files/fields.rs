//! Typed fields, names, symbols, text and serde.

use serde_json::json;
use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};
use tep_file::{Error, FieldKind, Trace, Value};

use crate::{events, kernel, kernels};

/// A file with one record, whose format has the id 1.
fn file_of(kernel: Kernel, record: Vec<u8>) -> Dat {
    let mut dat = Dat::new(Variant::Zstd, kernel, &[&[]]);
    dat.buffers[0].cpus[0].push(Item::Event(5, record));
    dat
}

fn open(dat: &Dat) -> Trace {
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn every_kind(mut kernel: Kernel) -> (Kernel, Vec<u8>) {
    let fields = [
        ("s16 small", 2, true),
        ("u16 port", 2, false),
        ("u64 large", 8, false),
        ("char comm[8]", 8, true),
        ("char mac[6]", 6, true),
        ("s8 deltas[2]", 2, true),
        ("__data_loc u8[] label", 4, false),
        ("__rel_loc long[] longs", 4, true),
        ("__data_loc char[] data", 4, false),
        ("struct odd odd", 12, false),
    ];
    let print = r#""%s %pM %.*s %s", REC->comm, REC->mac, 9, __get_str(label), __print_hex(__get_dynamic_array(data), 3)"#;
    kernel.formats.push(format("kinds", 1, &fields, print));
    let (long, mut out) = (kernel.long_size as u64, record(kernel.big_endian, 1));
    out.numbers(2, &[0xfffe, 0xfffe])
        .number(8, u64::MAX)
        .raw(b"a\xff\0junk\0")
        .raw(b"\x01\0\x03\x04\x05\x06");
    out.raw([0xff, 2])
        .numbers(4, &[3 << 16 | 60, (2 * long) << 16 | 24, 3 << 16 | 63])
        .raw([7; 12]);
    out.raw(b"hi\0x\0y\0\0").numbers(long as usize, &[u64::MAX, 3]);
    (kernel, out.bytes)
}

#[test]
fn each_kind_of_field_has_its_value_on_every_machine() {
    for (kernel, record) in kernels().map(every_kind) {
        let trace = open(&file_of(kernel, record));
        let event = &events(&trace)[0];
        let fields = json!({
            "small": -2, "port": 65534, "large": u64::MAX, "comm": [97, 255], "mac": [1, 0, 3, 4, 5, 6],
            "deltas": [-1, 2], "label": "hi", "longs": [-1, 3], "data": [120, 0, 121], "odd": vec![7; 12],
        });
        let expected = json!({
            "time": 5, "cpu": 0, "buffer": 0, "pid": 42, "comm": "worker", "system": "test",
            "event": "kinds", "fields": fields,
        });
        assert_eq!(serde_json::to_value(event).unwrap(), expected);
        assert_eq!(event.field("comm").unwrap(), Value::Text(b"a\xff"));
        assert_eq!(event.event_type().field("mac").unwrap().kind(), FieldKind::Bytes);
        assert_eq!(event.field("longs").unwrap().to_string(), "[-1, 3]");
        assert_eq!(event.field("common_pid").unwrap().as_u64(), Some(42));
        assert_eq!(event.text(), "a\u{fffd} 01:00:03:04:05:06 hi 78 00 79");
    }
}

#[test]
fn a_field_outside_the_record_is_an_error_and_a_misspelt_one_gets_the_nearest() {
    let (kernel, record) = every_kind(kernel());
    let trace = open(&file_of(kernel, record[..48].to_vec()));
    let event = &events(&trace)[0];
    assert!(matches!(event.field("label"), Err(Error::FieldOutsideRecord { size: 48, .. })));
    assert_eq!(serde_json::to_value(event).unwrap()["fields"]["odd"], json!(null));
    assert_eq!(event.field("prot").unwrap_err().to_string(), "no field \"prot\"; nearest: port");
}

#[test]
fn values_and_flags_have_the_names_of_the_table_that_applies() {
    let fields = [("int isa", 4, true), ("int reason", 4, true), ("u32 mode", 4, false)];
    let print = r#""%s %s", REC->isa == 1 ? __print_symbolic(REC->reason, { 7, "VMX" }) : __print_symbolic(REC->reason, { 7, "SVM" }), __print_flags(REC->mode >> 4, "|", { 3, "RW" }, { 1, "R" }, { 4, "X" }, { UNDEFINED, "U" })"#;
    let cases: [([u64; 3], [&[&str]; 2]); 3] = [
        ([1, 7, 0x70], [&["VMX"], &["RW", "X"]]),
        ([2, 7, 0x90], [&["SVM"], &["R"]]),
        ([2, 8, 0x0f], [&[], &[]]),
    ];
    for (values, expected) in cases {
        let kernel = Kernel { formats: vec![format("exit", 1, &fields, print)], ..kernel() };
        let trace = open(&file_of(kernel, record(false, 1).numbers(4, &values).done()));
        let event = &events(&trace)[0];
        let names =
            ["reason", "mode"].map(|name| event.names(event.event_type().field(name).unwrap()));
        assert_eq!(names, expected);
    }
}

#[test]
fn a_field_that_only_guards_a_value_does_not_get_its_names() {
    let fields = [("int found", 4, true), ("int status", 4, true)];
    let print = r#""%s", __print_flags((REC->found ? REC->status : 0), "", { 1, "W" })"#;
    let kernel = Kernel { formats: vec![format("lookup", 1, &fields, print)], ..kernel() };
    let trace = open(&file_of(kernel, record(false, 1).numbers(4, &[1, 1]).done()));
    let event = &events(&trace)[0];
    let names =
        ["found", "status"].map(|name| event.names(event.event_type().field(name).unwrap()));
    assert_eq!(names, [&[][..], &["W"]]);
}

#[test]
fn a_stack_has_as_many_frames_as_were_recorded() {
    let fields = [("int size", 4, true), ("unsigned long caller[8]", 32, false)];
    for depth in [3, 11] {
        let mut kernel = Kernel::new(true, 4);
        kernel.ftrace_formats.push(format("kernel_stack", 1, &fields, r#""""#));
        let trace =
            open(&file_of(kernel, record(true, 1).number(4, depth).numbers(4, &[9; 11]).done()));
        let events = events(&trace);
        let Ok(Value::Array(frames)) = events[0].field("caller") else { panic!("no array") };
        assert_eq!(frames.iter().len() as u64, depth);
    }
}

/// A call from a module into the kernel. With `rebooted`, both have moved since it was recorded.
pub fn call(rebooted: bool) -> Dat {
    let fields = [("unsigned long ip", 8, false), ("void * from", 8, false), ("u64 n", 8, false)];
    let kallsyms = "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 T _etext\n\
        ffffffffc0000000 t probe\t[demo]\nffffffffc0000080 t remove\t[demo]\n";
    let print = r#""%ps <- %pS", (void *)REC->ip, REC->from"#;
    let kernel = Kernel {
        formats: vec![format("call", 1, &fields, print)],
        kallsyms: kallsyms.into(),
        ..kernel()
    };
    let (text, module) =
        if rebooted { (0x9000_0000, 0xc100_0000) } else { (0x8100_0000, 0xc000_0000) };
    let addresses =
        [text + 0x100, module + 0x10, text + 0x100].map(|low: u64| u64::MAX << 32 | low);
    let mut dat = file_of(kernel, record(false, 1).numbers(8, &addresses).done());
    if rebooted {
        dat.sections.push((25, b"demo 4096 0 - Live 0xffffffffc0000000\n".to_vec()));
        dat = dat.option(24, |out| {
            out.name("boot:ffffffff90000000\t[kernel]\nffffffffc1000000\tdemo\n")
        });
    }
    dat
}

pub const CALL_TEXT: &str = "schedule <- probe+0x10";

#[test]
fn addresses_have_their_symbols_in_this_boot_and_the_last() {
    for trace in [false, true].map(|rebooted| open(&call(rebooted))) {
        let event = &events(&trace)[0];
        let symbol = |name| event.symbol(event.event_type().field(name).unwrap());
        let names = ["ip", "from", "n"].map(|name| symbol(name).map(|symbol| symbol.to_string()));
        assert_eq!(names, [Some("schedule".into()), Some("probe+0x10".into()), None]);
        assert_eq!(symbol("from").unwrap().module.as_deref(), Some("demo"));
        assert_eq!(event.text(), CALL_TEXT);
        trace.check().unwrap();
    }
}

#[test]
fn btf_defines_what_a_print_format_leaves_undefined() {
    let print = r#""%s", __print_symbolic(REC->n, { READY, "ready" })"#;
    let kernel =
        Kernel { formats: vec![format("state", 1, &[("int n", 4, true)], print)], ..kernel() };
    let mut btf = kernel.out();
    btf.number(2, 0xeb9f).raw([1, 0]).numbers(4, &[24, 0, 20, 20, 7]);
    btf.numbers(4, &[0, 6 << 24 | 1, 4, 1, 9]).raw(b"\0READY\0");
    let mut dat = file_of(kernel, record(false, 1).number(4, 9).done());
    assert_eq!(events(&open(&dat))[0].text(), "0x9");
    for content in [btf.bytes.clone(), btf.fresh().counted(8, &btf.bytes).done()] {
        dat.sections = vec![(23, content)];
        assert_eq!(events(&open(&dat))[0].text(), "ready");
    }
}

#[test]
fn a_damaged_table_or_format_is_reported_once_it_is_needed() {
    let mut dat = call(false);
    dat.kernel.kallsyms += "not a symbol\n";
    dat.kernel.formats.push("name: broken\nID: 2\nformat:\n\tfield:int".into());
    let trace = open(&dat);
    let event = events(&trace).remove(0);
    assert!(trace.event_type("broken").unwrap().fields().is_empty());
    assert!(trace.check().unwrap_err().to_string().contains("test:broken"));
    assert_eq!(event.text(), CALL_TEXT);
    assert!(trace.check().unwrap_err().to_string().contains("in the kernel symbols: line 6"));
}

#[test]
fn an_event_without_a_format_is_kept() {
    let trace = open(&file_of(kernel(), record(false, 999).done()));
    let event = &events(&trace)[0];
    assert_eq!(
        (event.event_type().name(), event.pid(), event.bytes().len()),
        ("unknown", Some(42), 8)
    );
}
