//! What a schema says about fields, and whose fields an event takes.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, Out, format, record};
use tep_file::{Error, Filter, Schema, Trace, TypeMap, Value};

use crate::{events, kernel};

fn trace_of(kernel: Kernel, records: &[Vec<u8>]) -> Trace {
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0] = records.iter().map(|it| Item::Event(1, it.clone())).collect();
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn ticks_and_tocks() -> Trace {
    let mut kernel = kernel();
    kernel.formats.push(format("tock", 1, &[("int n", 4, true)], r#""%d", REC->n"#));
    trace_of(kernel.clone(), &[kernel.tick(5), record(false, 1).number(4, 6).done()])
}

#[test]
fn a_field_of_another_type_is_an_error() {
    let trace = ticks_and_tocks();
    let [tick, tock] = &events(&trace)[..] else { panic!("two events were written") };
    let field = |name| tick.event_type().field(name).unwrap();
    assert_eq!(tick.value(field("n")).unwrap(), Value::Signed(5));
    let error = tock.value(field("n")).unwrap_err();
    assert_eq!(error.to_string(), "field \"n\" of test:tick does not belong to test:tock");
    assert_eq!(tock.value(field("common_pid")).unwrap(), Value::Signed(42));
}

#[test]
fn a_field_of_another_trace_serves_only_if_it_is_laid_out_alike() {
    let (first, same) = (ticks_and_tocks(), ticks_and_tocks());
    let big_endian = Kernel::new(true, 8);
    let other = trace_of(big_endian.clone(), &[big_endian.tick(5)]);
    let tick = first.event_type("tick").unwrap();
    let field = tick.field("n").unwrap();
    assert_eq!(events(&same)[0].value(field).unwrap(), Value::Signed(5));
    assert!(matches!(events(&other)[0].value(field), Err(Error::ForeignField { .. })));
    assert!(same.schema().meaning(field).is_err());
    assert_eq!(TypeMap::new(same.schema(), |_| 0).get(tick), None);
}

#[test]
fn a_filter_tests_one_event() {
    let trace = ticks_and_tocks();
    let filter = Filter::new(trace.schema(), r#"tick: n == 5 && COMM == "worker""#).unwrap();
    let [tick, tock] = &events(&trace)[..] else { panic!("two events were written") };
    assert!(filter.matches(tick) && !filter.matches_with_comm(tick, || Some(b"renamed")));
    assert!(!filter.matches(tock) && !filter.covers(tock.event_type()));
}

#[test]
fn task_states_have_the_names_of_the_exports() {
    let print = r#""%s%s", (REC->prev_state & 3) ? __print_flags(REC->prev_state & 3, "|", { 1, "S" }, { 2, "D" }) : "R", REC->prev_state & 4 ? "+" : """#;
    let switch = format("sched_switch", 1, &[("long prev_state", 8, true)], print);
    let kernel = Kernel { systems: vec![("sched", vec![switch])], ..kernel() };
    let trace =
        trace_of(kernel, &[0, 4, 2, 3].map(|state| record(false, 1).number(8, state).done()));
    let state = trace.event_type("sched_switch").unwrap().field("prev_state").unwrap();
    let names: Vec<_> = events(&trace).iter().map(|event| event.names(state)).collect();
    assert_eq!(names, [&["R"][..], &["R+"], &["D"], &["S", "D"]]);
}

#[test]
fn a_fields_meaning_is_what_the_print_format_makes_of_it() {
    let fields = ["u64 caller", "void * object", "u64 what", "u64 dev", "u64 mode", "u64 node"];
    let print = r#""%pS %p %s %d %s %pfw %s", REC->caller, REC->object, REC->what, (unsigned int)(REC->dev >> 20), __print_symbolic(REC->mode, { 1, "ONE" }, { TWO, "TWO" }), REC->node, decode(REC->mode)"#;
    let kernel = Kernel {
        formats: vec![format("mixed", 1, &fields.map(|it| (it, 8, false)), print)],
        kallsyms: "0000000000001000 T start\n0000000000002000 T end\n".into(),
        printk: "0x3000 : \"hello\"\n".into(),
        ..kernel()
    };
    let values = [0x101c, 0x1000, 0x3000, 0, 1, 0x1000];
    let trace = trace_of(kernel, &[record(false, 1).numbers(8, &values).done()]);
    let (event, schema) = (&events(&trace)[0], trace.schema());
    let summary = |field| {
        let it = schema.meaning(field).unwrap();
        let facts = [it.is_address(), it.is_symbol(), it.is_kernel_string(), it.is_device()];
        let marks: String = "askd".chars().zip(facts).filter(|it| it.1).map(|it| it.0).collect();
        format!("{marks}:{}", event.names(field).join("|"))
    };
    let summaries: Vec<_> = event.event_type().fields().iter().map(summary).collect();
    assert_eq!(summaries, ["as:start+0x1c", "a:", "k:hello", "d:", ":ONE", ":"]);

    let mode = schema.meaning(event.event_type().field("mode").unwrap()).unwrap();
    let table = mode.tables().next().unwrap();
    assert!(!table.is_flags() && table.entries().eq([(1, "ONE".into())]));
    let unresolved = schema.unresolved(event.event_type());
    assert_eq!(
        (unresolved.names, unresolved.functions),
        (vec!["TWO".into()], vec!["decode".into()])
    );
}

#[test]
fn flags_and_preemption_come_from_the_common_fields() {
    let bytes = Out::new(false).number(2, 100).raw([0x09, 0x12]).numbers(4, &[1, 0]).done();
    let trace = trace_of(kernel(), &[bytes]);
    let event = &events(&trace)[0];
    let flags = event.flags().unwrap();
    assert!(flags.irqs_disabled() && flags.in_hard_irq() && !flags.in_soft_irq());
    assert_eq!((event.preempt_count(), event.migrate_disable_count()), (Some(2), Some(1)));
}

#[test]
fn the_statistics_of_each_cpu_are_numbers() {
    let text = "CPU: 3\noverrun: 2\noldest event ts:    12.500000\nnow ts: 77\ndropped events: 9\n";
    let dat = Dat::new(Variant::Plain, kernel(), &[&[1, 2]]).buffer("b", 4096, &[&[3]]);
    let trace = Trace::from_bytes(dat.option(2, |out| out.name(text)).bytes()).unwrap();
    let all = trace.info().cpu_statistics();
    let read: Vec<_> = all.iter().map(|it| (it.buffer, it.cpu, it.read_events)).collect();
    assert_eq!(read, [(0, 0, Some(2)), (1, 0, Some(1)), (1, 3, None)]);
    assert_eq!((all[2].overrun, all[2].dropped_events), (Some(2), Some(9)));
    assert_eq!((all[2].oldest_event_time, all[2].now), (Some(12_500_000_000), Some(77)));
}

#[test]
fn a_built_schema_reports_bad_parts() {
    assert!(Schema::builder().format("test", "no format").build().is_err());
    assert!(Schema::builder().long_size(2).build().is_err());
    let schema =
        Schema::builder().btf("not BTF").saved_cmdlines("1 a\nb\n1 c\n2 d").build().unwrap();
    assert!(schema.check().is_ok() && schema.load().is_err() && schema.check().is_err());
    let name = |pid| schema.task_names().get(pid).unwrap();
    assert_eq!([name(1), name(2)], [b"a", b"d"]);
}
