//! What the crate's filters accept and refuse beyond libtraceevent's.

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};
use tep_file::{Filter, NamePattern, Record, Trace};

use crate::{kernel, kernels};

/// A trace of one event whose only field has these values, each at the time of its place.
fn trace(
    mut kernel: Kernel,
    event: (&'static str, &str),
    field: (&str, usize),
    print: &str,
    values: &[u64],
) -> Trace {
    kernel.systems.push((event.0, vec![format(event.1, 1, &[(field.0, field.1, false)], print)]));
    kernel.kallsyms = "0000000000001000 T alpha\n0000000000002000 T beta\n".into();
    let item = |(time, value): (u64, &u64)| {
        Item::Event(time, record(kernel.big_endian, 1).number(field.1, *value).done())
    };
    let items = (0..).zip(values).map(item).collect();
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]);
    dat.buffers[0].cpus[0] = items;
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn printed_as(print: &str, values: &[u64]) -> Trace {
    trace(kernel(), ("system", "event"), ("long v", 8), print, values)
}

#[track_caller]
fn kept(trace: &Trace, expression: &str) -> Vec<u64> {
    let records = trace.select().filter(&format!(".*: {expression}")).records().unwrap();
    records.map(|record| record.unwrap().time()).collect()
}

#[track_caller]
fn assert_refused(trace: &Trace, expression: &str, message: &str) {
    let error = Filter::new(trace.schema(), &format!(".*: {expression}")).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn a_symbolic_value_goes_by_its_name() {
    let print =
        r#""%s", __print_symbolic(REC->v, {1, "TIMER"}, {2, "NET_TX"}, {UNDEFINED, "RCU"})"#;
    let trace = printed_as(print, &[1, 2, 3]);
    assert_eq!(kept(&trace, r#"v == "TIMER""#), [0]);
    assert_eq!(kept(&trace, "v != TIMER"), [1, 2]);
    assert_eq!(kept(&trace, r#"v ~ "NET*" || v =~ "^tim""#), [0, 1]);
    assert_eq!(kept(&trace, r#"v == 1 || v == "0x3""#), [0, 2]);
    assert_refused(&trace, r#"v != "TIMR""#, r#"v has no value named "TIMR"; nearest: TIMER"#);
    assert_refused(&trace, "v == Q", "it has TIMER, NET_TX");
    assert_refused(&trace, "v == RCU", r#"does not say which value of v is "RCU""#);
    assert_refused(&trace, r#"v == "TIMER|NET_TX""#, "one name at a time");
}

#[test]
fn flags_go_by_their_names() {
    let print =
        r#""%s", __print_flags(REC->v >> 4, "|", {3, "BOTH"}, {1, "A"}, {2, "B"}, {4, "C"})"#;
    let trace = printed_as(print, &[0, 0x10, 0x30, 0x50, 0x40]);
    assert_eq!(kept(&trace, r#"v == "A""#), [1]);
    assert_eq!(kept(&trace, r#"v == "C | A""#), [3]);
    assert_eq!(kept(&trace, r#"v & "A""#), [1, 2, 3]);
    assert_eq!(kept(&trace, "v & BOTH"), [2]);
    assert_eq!(kept(&trace, r#"!(v & "B|C")"#), [0, 1]);
    let filter = Filter::new(trace.schema(), "event: v & A && v != B").unwrap();
    let text = filter.expression(trace.event_type("event").unwrap()).unwrap();
    assert_eq!(text, br#"(v & "A") && (v != "B")"#);
    assert_refused(&trace, r#"v & "A|E""#, r#"no value named "E""#);
    assert_refused(&trace, "(v & A) == 0", "test flags as in");
}

#[test]
fn a_file_that_is_not_written_is_read_only() {
    let print =
        r#""%s", __print_flags(REC->v, "|", {1, "O_WRONLY"}, {2, "O_RDWR"}, {8, "O_CLOEXEC"})"#;
    let trace = printed_as(print, &[0, 1, 8, 10]);
    assert_eq!(kept(&trace, "v & O_RDONLY"), [0, 2]);
    assert_eq!(kept(&trace, r#"v == "O_RDONLY|O_CLOEXEC""#), [2]);
}

#[test]
fn a_task_state_may_be_running_or_preempted() {
    let print = r#""%s", __print_flags(REC->prev_state & 3, "|", {1, "S"}, {2, "D"})"#;
    let trace =
        trace(kernel(), ("sched", "sched_switch"), ("long prev_state", 8), print, &[0, 1, 2, 4]);
    assert_eq!(kept(&trace, r#"prev_state != "S""#), [0, 2, 3]);
    assert_eq!(kept(&trace, "prev_state == 'D'"), [2]);
    assert_eq!(kept(&trace, r#"prev_state == "R""#), [0]);
    assert_eq!(kept(&trace, r#"prev_state == "R+""#), [3]);
    assert_eq!(kept(&trace, r#"prev_state & "R""#), [0, 3]);
}

#[test]
fn other_numbers_equal_only_characters_and_functions() {
    let trace = printed_as(r#""%pS", REC->v"#, &[0x1000, 0x1008, 0x2000]);
    assert_eq!(kept(&trace, r#"v == "alpha""#), [0, 1]);
    assert_eq!(kept(&trace, r#"v == "alpha+0x8""#), [1]);
    let trace = printed_as(r#""%ld", REC->v"#, &[0x1000, 82]);
    assert_eq!(kept(&trace, r#"v == "alpha" || v == 'R'"#), [0, 1]);
    assert_refused(&trace, r#"v != "ENOENT""#, "v is a number");
}

#[test]
fn a_system_calls_argument_has_its_declared_type() {
    for kernel in kernels() {
        let size = kernel.long_size;
        let values = [0xffff_ff9c, -100i64 as u64, 3];
        let call = |field| {
            trace(kernel.clone(), ("syscalls", "sys_enter_x"), (field, size), r#""""#, &values)
        };
        assert_eq!(kept(&call("int a"), "a == -100"), [0, 1]);
        assert_eq!(kept(&call("const pid_t a"), "a >= 0"), [2]);
        assert_eq!(kept(&call("unsigned int a"), "a == 0xffffff9c"), [0, 1]);
        assert_eq!(kept(&call("void * a"), "a > 3"), [0, 1]);
    }
}

#[test]
fn the_kernel_gets_a_filter_that_ignores_the_rest_of_an_arguments_register() {
    let low = [0, 1, 2, 5, 6, 0x7fff_ffff, 0x8000_0000, 0xffff_ff9b, 0xffff_ff9c, 0xffff_ffff];
    let values = [low, low.map(|it| it | 0xffff_ffff << 32)].concat();
    let of = |name, field| trace(Kernel::new(false, 8), name, (field, 8), r#""""#, &values);
    let registers = of(("test", "plain"), "unsigned long a");
    for (field, numbers) in [
        ("int a", [0, 1, 5, -100, -1, 0x7fff_ffff]),
        ("u32 a", [0, 1, 5, 6, 1 << 31, 0xffff_ffff_i64]),
    ] {
        let call = of(("syscalls", "sys_enter_x"), field);
        let kind = call.event_type("sys_enter_x").unwrap();
        for test in ["==", "!=", "<", "<=", ">", ">=", "&"]
            .iter()
            .flat_map(|it| numbers.map(|n| format!("a {it} {n}")))
        {
            let own = tep_file::Filter::new(call.schema(), &format!("sys_enter_x: {test}"))
                .unwrap()
                .for_kernel(kind);
            assert_eq!(kept(&registers, &own.expect(&test)), kept(&call, &test), "{field}: {test}");
        }
    }
}

#[test]
fn what_trace_cmd_and_c_group_differently_is_refused() {
    let trace = printed_as(r#""""#, &[1, 2]);
    assert_eq!(kept(&trace, "v==1 && v==2 || v==2"), [1]);
    assert_eq!(kept(&trace, "(v==1 || v==2) && v==2"), [1]);
    assert_refused(
        &trace,
        "!(v==1 || v==2 && v==3 && v==4 || v==5 && v==6)",
        "`!(((v==1 || v==2) && v==3 && v==4 || v==5) && v==6)`, \
         and C as `!(v==1 || (v==2 && v==3 && v==4) || (v==5 && v==6))`",
    );
}

#[test]
fn joined_filters_keep_what_either_keeps() {
    let trace = printed_as(r#""""#, &[1, 2, 3]);
    let filter = |text| Filter::new(trace.schema(), text).unwrap();
    let either = filter("event: v == 1").or(filter("tick")).or(filter("system:event: v == 3"));
    let passes = |record| matches!(record, Ok(Record::Event(event)) if either.matches(&event));
    assert_eq!(trace.records().map(passes).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn an_event_may_be_named_by_a_glob() {
    let trace = printed_as(r#""""#, &[1, 2]);
    let count = |filter| trace.select().filter(filter).records().map(Iterator::count);
    assert_eq!(count("ti.*,ev*: v == 2").unwrap(), 1);
    assert_eq!(count("system:*").unwrap(), 2);
    assert!(count("ev*,tock*").unwrap_err().to_string().starts_with(r#"no event "tock*""#));
}

#[test]
fn a_counter_goes_by_its_plain_name() {
    for name in
        ["cycles", "cycles:P", "cycles/period=9/", "cpu_core/cycles/u", "cpu/cycles,period=9/"]
    {
        assert!(NamePattern::new("cycles").matches("", name), "{name}");
        assert!(NamePattern::new(name).matches("", name), "{name}");
        assert!(!NamePattern::new("cycle").matches("", name), "{name}");
    }
}
