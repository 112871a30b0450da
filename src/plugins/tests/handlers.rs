//! The handlers under a host written in Rust, with overflow checks on.

use std::cell::Cell;
use std::ffi::CStr;

use tep_plugins::{
    Arg, CallStacks, Effect, FieldFlags, Format, Host, Layout, MAX_CALL_DEPTH, Options, Outcome,
    PLUGINS, Record, Symbol, TableQuery,
};

#[derive(Default)]
struct Trace {
    text: Vec<u8>,
    tasks: Vec<(i32, Vec<u8>)>,
    stacks: CallStacks,
    calls: usize,
}

impl Host<'static> for Trace {
    fn put(&mut self, text: &[u8]) {
        self.text.extend(text);
    }

    fn put_time(&mut self, time: u64) {
        self.put(time.to_string().as_bytes());
    }

    fn put_arguments(&mut self, _: &[u8], values: &[u8], width: usize) {
        assert_eq!(values.len() % width, 0);
    }

    fn symbol(&self, address: u64) -> Option<Symbol<'static>> {
        let name = ["a", "b", "c"].get(address as usize % 4)?.as_bytes();
        Some(Symbol { name, start: address & !0xff })
    }

    fn long_size(&self) -> usize {
        8
    }

    fn options(&self) -> Options {
        Options { parent: true, indent: true, offset: true }
    }

    fn register_task(&mut self, pid: i32, name: &[u8]) {
        self.tasks.push((pid, name.to_vec()));
    }

    fn enter_call(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        self.calls += 1;
        self.stacks.enter(cpu, caller, callee)
    }
}

/// A format that a function describes.
struct Fields<F>(F);

impl<F: Fn(&CStr) -> Option<Layout>> Format for Fields<F> {
    fn layout(&self, name: &CStr) -> Option<Layout> {
        self.0(name)
    }

    fn table(&self, _: &TableQuery, _: &mut dyn FnMut(Option<u64>, &[u8])) -> Option<u64> {
        None
    }

    fn has_kernel_types(&self) -> bool {
        false
    }
}

#[test]
fn a_handler_is_found_bound_and_run() {
    let format = Fields(|name: &CStr| {
        let places = [(c"comm", 0, 4), (c"pid", 4, 2), (c"prio", 6, 1)];
        let (_, offset, size) = places.into_iter().find(|place| place.0 == name)?;
        Some(Layout { offset, size, flags: FieldFlags::SIGNED, trailing: false })
    });
    let binding = tep_plugins::handler(b"sched", b"sched_wakeup").unwrap().bind(&format).unwrap();
    let mut trace = Trace::default();
    let record = Record { data: b"cat\0\x01\x00\xff", time: 0, cpu: 0, big_endian: true };
    assert_eq!(binding.print(&record, &mut trace), Outcome::Done);
    let short = Record { data: &record.data[..6], ..record };
    assert_eq!(binding.print(&short, &mut trace), Outcome::PrintFormat);
    assert_eq!(trace.text, b"cat:256 [-1]");
    assert_eq!(trace.tasks, [(256, b"cat".to_vec())]);

    assert!(tep_plugins::handler(b"sched", b"sched_switch").unwrap().bind(&format).is_none());
    assert!(tep_plugins::handler(b"other", b"sched_wakeup").is_none());
}

#[test]
fn a_pages_role_is_left_to_a_format_that_has_its_type() {
    struct Page(bool);
    impl Format for Page {
        fn layout(&self, _: &CStr) -> Option<Layout> {
            Some(Layout { offset: 8, size: 4, ..Layout::default() })
        }

        fn table(&self, _: &TableQuery, _: &mut dyn FnMut(Option<u64>, &[u8])) -> Option<u64> {
            None
        }

        fn has_kernel_types(&self) -> bool {
            self.0
        }
    }
    for handler in PLUGINS.iter().flat_map(|plugin| plugin.handlers) {
        assert!(handler.bind(&Page(false)).is_some());
        assert_eq!(handler.bind(&Page(true)).is_none(), handler.system == c"kvmmmu");
    }
}

#[test]
fn the_depth_of_calls_is_bounded_and_follows_whole_names() {
    let (mut stacks, name) =
        (CallStacks::new(), |depth: usize| format!("{depth:_^19}").into_bytes());
    for depth in 0..MAX_CALL_DEPTH {
        assert_eq!(stacks.enter(3, &name(depth), Some(&name(depth + 1))), depth);
    }
    assert_eq!(stacks.enter(3, &name(MAX_CALL_DEPTH), None), 0);
    assert_eq!(stacks.enter(3, &name(7), None), 7);
    assert_eq!(stacks.enter(2, &name(7), None), 0);
}

#[test]
fn a_print_function_is_found_and_run() {
    let mut text = String::new();
    let device = tep_plugins::print_function(b"jbd2_dev_to_name").unwrap();
    (device.call)(&[Arg::Number(8 << 20 | 3)], &mut text);
    assert_eq!(text, "8:3");
}

#[test]
fn random_formats_and_records_cause_no_panic_and_only_the_declared_effect() {
    let state = Cell::new(0x9e37_79b9_7f4a_7c15_u64);
    let below = |limit: u64| {
        state.set(state.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        (state.get() >> 33) % limit
    };
    let format = Fields(|_: &CStr| {
        let (offset, size, mut flags) = match below(60) {
            0 => return None,
            1 => (u32::MAX, 8, FieldFlags::default()),
            2 => (8, u32::MAX, FieldFlags::default()),
            3 => (below(64) as u32, 4, FieldFlags::DYNAMIC),
            4 => (below(64) as u32, 4, FieldFlags(FieldFlags::DYNAMIC.0 | FieldFlags::RELATIVE.0)),
            _ => (below(64) as u32, 1 << below(4), FieldFlags::default()),
        };
        flags.set(FieldFlags::SIGNED, below(2) == 0);
        Some(Layout { offset, size, flags, trailing: false })
    });
    for handler in PLUGINS.iter().flat_map(|plugin| plugin.handlers) {
        let mut trace = Trace::default();
        for binding in (0..2000).filter_map(|_| handler.bind(&format)) {
            let byte = |_| [0, 0, 1, 0xff, 0x80, below(256) as u8][below(6) as usize];
            let data: Vec<u8> = (0..below(200)).map(byte).collect();
            let (cpu, big_endian) = (below(5) as i32 - 1, below(2) == 0);
            binding.print(&Record { data: &data, time: below(9), cpu, big_endian }, &mut trace);
        }
        assert!(!trace.text.is_empty(), "{:?}", handler.event);
        assert_eq!(trace.calls > 0, handler.effect == Effect::CallStacks, "{:?}", handler.event);
        assert_eq!(!trace.tasks.is_empty(), handler.effect == Effect::TaskNames);
    }
}
