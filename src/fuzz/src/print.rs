//! Printing: formats, `bprint` and BTF. These go through the C interface, so that the argument tree
//! for C is built too.

use std::ffi::{CStr, CString, c_char, c_int, c_ulong};
use std::mem::zeroed;

use tep_core::btf::{Btf, Shape, TypeTag, put_arguments};
use tep_core::facts::{Configuration, Facts};
use tep_core::format::EventFormat;
use tep_core::limits::MAX_RECORD_TEXT;
use tep_core::print::Program;
use tep_core::text::until_nul;
use tep_core::{ByteOrder, Kernel, Machine};
use tep_ctypes::{tep_event, tep_record, trace_seq};

use crate::input::{machine, parts};

type Tep = *mut std::ffi::c_void;

unsafe extern "C" {
    safe fn tep_alloc() -> Tep;
    fn tep_free(tep: Tep);
    fn tep_set_long_size(tep: Tep, size: c_int);
    fn tep_set_file_bigendian(tep: Tep, big: c_int);
    fn tep_parse_kallsyms(tep: Tep, text: *const c_char) -> c_int;
    fn tep_load_btf(tep: Tep, data: *const u8, size: usize) -> c_int;
    fn tep_register_print_string(tep: Tep, text: *const c_char, address: u64) -> c_int;
    fn tep_parse_format(
        tep: Tep,
        event: *mut *mut tep_event,
        text: *const u8,
        size: c_ulong,
        system: *const c_char,
    ) -> c_int;
    fn tep_print_event(
        tep: Tep,
        s: *mut trace_seq,
        record: *mut tep_record,
        fmt: *const c_char,
        ...
    );
    fn trace_seq_init(s: *mut trace_seq);
    fn trace_seq_destroy(s: *mut trace_seq);
}

const KALLSYMS: &CStr =
    c"0 T zero\n1000 T first\n2000 D jiffies\nffffffff81000000 t last\t[module]\n";

/// The address of a string that records can point to.
const STRING_ADDRESS: u64 = 0x40;

/// Input: the machine, then a format and a record.
pub fn format(input: &[u8]) {
    let (machine, input) = machine(input);
    let [format, record] = parts(input);
    Handle::new(machine, b"a string %d").print(format, record);
}

/// Input: the machine, then a format string of `trace_printk` and its packed arguments.
pub fn bprint(input: &[u8]) {
    let (machine, input) = machine(input);
    let [string, arguments] = parts(input);
    let long = usize::from(machine.long_size);
    let format = format!(
        "name: bprint\nID: 6\nformat:
        field:unsigned short common_type; offset:0; size:2; signed:0;\n
        field:unsigned long ip; offset:8; size:{long}; signed:0;
        field:const char * fmt; offset:{}; size:{long}; signed:0;
        field:u32 buf[]; offset:{}; size:0; signed:0;\n
        print fmt: \"%ps: %s\", (void *)REC->ip, REC->fmt",
        8 + long,
        8 + 2 * long
    );
    let mut record = vec![0; 8 + 2 * long];
    let lowest_byte = if machine.order == ByteOrder::Big { long - 1 } else { 0 };
    record[8 + long + lowest_byte] = STRING_ADDRESS as u8;
    record.extend(arguments);
    Handle::new(machine, string).print(format.as_bytes(), &record);
}

/// Input: the machine, then a format, a record and BTF, from which the format takes its types. A
/// module's BTF may follow.
pub fn btf(input: &[u8]) {
    let (machine, input) = machine(input);
    let [format, record, data, split] = parts(input);
    let Ok(btf) = Btf::parse(data) else { return };
    look_up_names(&btf, data, record, machine);
    let handle = Handle::new(machine, b"");
    // SAFETY: the handle is live, and the data has that size.
    assert_eq!(unsafe { tep_load_btf(handle.tep, data.as_ptr(), data.len()) }, 0);
    handle.print(format, record);

    let Ok(module) = Btf::parse_split(split, &btf) else { return };
    look_up_names(&module, split, record, machine);
    let Ok(event) = EventFormat::parse("test", format) else { return };
    let (split, files) = (split.to_vec(), ["test".into(), "other".into()]);
    let configuration = Configuration { hz: Some(300), ..Configuration::default() };
    let facts = Facts::new(configuration, &files, Box::new(move |_| Ok(Ok(split.clone()))));
    let mut kernel = Kernel::new(machine);
    (kernel.btf, kernel.facts) = (Some(btf), Some(facts));
    Program::compile(&event, &kernel).print(record, &kernel, &mut Vec::new());
}

fn look_up_names(btf: &Btf, data: &[u8], record: &[u8], machine: Machine) {
    let _ = btf.verify();
    let names = || data.rsplit(|&byte| byte == 0).filter(|name| !name.is_empty()).take(40);
    let tags = [TypeTag::Typedef, TypeTag::Struct, TypeTag::Union, TypeTag::Enum];
    for name in names() {
        btf.constant(name);
        btf.put_parameters(name, &mut Vec::new());
        put_arguments(Some(btf), name, record, machine, &mut Vec::new());
        for id in tags.into_iter().filter_map(|tag| btf.named_type(tag, name)) {
            let has_members = names().any(|member| btf.member(id, member).is_some());
            assert!(!has_members || matches!(btf.shape(id), Shape::Aggregate { .. }));
        }
    }
}

struct Handle {
    tep: Tep,
    order: ByteOrder,
}

impl Handle {
    fn new(Machine { order, long_size }: Machine, string: &[u8]) -> Self {
        let (tep, string) = (tep_alloc(), CString::new(until_nul(string)).unwrap());
        // SAFETY: the handle is live, and the texts are strings.
        unsafe {
            tep_set_long_size(tep, long_size.into());
            tep_set_file_bigendian(tep, (order == ByteOrder::Big).into());
            assert_eq!(tep_parse_kallsyms(tep, KALLSYMS.as_ptr()), 0);
            tep_register_print_string(tep, string.as_ptr(), STRING_ADDRESS);
        }
        Self { tep, order }
    }

    /// Prints the record, and its first half, as one of the event's: by its format, and raw.
    fn print(&self, format: &[u8], record: &[u8]) {
        let (mut event, size) = (std::ptr::null_mut(), format.len() as c_ulong);
        // SAFETY: the handle is live, the format has that size, and an event that is given is valid.
        let Some(id) = (unsafe {
            tep_parse_format(self.tep, &mut event, format.as_ptr(), size, c"ftrace".as_ptr());
            event.as_ref().map(|event| event.id as u16)
        }) else {
            return;
        };
        let id = if self.order == ByteOrder::Big { id.to_be_bytes() } else { id.to_le_bytes() };
        let record = [&id, record.get(2..).unwrap_or_default()].concat();
        let first = self.text(&record, c"INFO");
        assert_eq!(self.text(&record, c"INFO"), first, "a compiled format prints the same again");
        self.text(&record[..record.len() / 2], c"INFO");
        self.text(&record, c"INFO_RAW");
        self.text(&record, c"LATENCY");
        assert_eq!(self.columns(&record), self.columns(&record), "a known format prints the same");
    }

    fn text(&self, data: &[u8], selector: &CStr) -> Vec<u8> {
        // SAFETY: `%s` takes one selector.
        Self::printed(data, |seq, record| unsafe {
            tep_print_event(self.tep, seq, record, c"%s".as_ptr(), selector.as_ptr());
        })
    }

    /// The first call with a format takes the general way, and later ones the quick way.
    fn columns(&self, data: &[u8]) -> Vec<u8> {
        let format = c"%16s-%-5d [%03d] %s %6.1000d: %-20s %9d".as_ptr();
        let [comm, flags, name] = [c"COMM", c"LATENCY", c"NAME"].map(CStr::as_ptr);
        let [pid, time, cpu]: [c_int; 3] = [1, 2, 3];
        // SAFETY: the record is valid, and the selectors match the format.
        Self::printed(data, |seq, record| unsafe {
            (*record).ts = data.last_chunk().copied().map_or(0, u64::from_le_bytes);
            (*record).cpu = (*record).ts as c_int;
            tep_print_event(self.tep, seq, record, format, comm, pid, cpu, flags, time, name, time);
        })
    }

    fn printed(data: &[u8], print: impl FnOnce(*mut trace_seq, *mut tep_record)) -> Vec<u8> {
        // SAFETY: zeros are a valid record and sequence.
        unsafe {
            let (mut seq, size) = (zeroed(), data.len() as c_int);
            let mut record = tep_record { data: data.as_ptr().cast_mut().cast(), size, ..zeroed() };
            trace_seq_init(&mut seq);
            print(&mut seq, &mut record);
            let text = std::slice::from_raw_parts(seq.buffer.cast::<u8>(), seq.len as usize + 1);
            assert!(text.ends_with(b"\0") && text.len() < 2 * MAX_RECORD_TEXT);
            let text = text.to_vec();
            trace_seq_destroy(&mut seq);
            text
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and nothing uses it again.
        unsafe { tep_free(self.tep) };
    }
}
