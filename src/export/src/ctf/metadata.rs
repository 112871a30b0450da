//! The text that describes a CTF trace.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tep_file::{EventType, Info, Schema, TypeMap};

use super::payload::{Layout, Mark};
use super::streams::epoch_offset;
use crate::plan::PerKind;

/// The name of its file.
pub(crate) const METADATA: &str = "metadata";

/// The classes of gaps, with a count and without.
pub(super) const COUNTED_GAP: u32 = 0;
pub(super) const UNCOUNTED_GAP: u32 = 1;
const FIRST_EVENT: u32 = 2;

/// The classes of event, numbered as they occur: each kind with each set of marks.
pub(super) struct Classes<'t> {
    all: Vec<(&'t EventType, Vec<Mark>)>,
    by_kind: TypeMap<Variants>,
}

#[derive(Default)]
struct Variants {
    whole: Option<u32>,
    others: foldhash::HashMap<Vec<Mark>, u32>,
}

impl<'t> Classes<'t> {
    pub fn new(schema: &Schema) -> Self {
        Self { all: Vec::new(), by_kind: TypeMap::new(schema, |_| Variants::default()) }
    }

    #[inline]
    pub fn id(&mut self, kind: &'t EventType, marks: &[Mark]) -> u32 {
        let Variants { whole, others } = &self.by_kind[kind];
        let known = if marks.is_empty() { *whole } else { others.get(marks).copied() };
        known.unwrap_or_else(|| self.add(kind, marks))
    }

    #[cold]
    fn add(&mut self, kind: &'t EventType, marks: &[Mark]) -> u32 {
        let id = FIRST_EVENT + self.all.len() as u32;
        self.all.push((kind, marks.to_vec()));
        match marks {
            [] => self.by_kind[kind].whole = Some(id),
            _ => drop(self.by_kind[kind].others.insert(marks.to_vec(), id)),
        }
        id
    }
}

const STRUCTURE: &str = "
typealias integer { size = 64; align = 8; signed = false; map = clock.trace_clock.value; } := time_t;

stream {
	id = 0;
	event.header := struct {
		u32_t id;
		time_t timestamp;
	};
	packet.context := struct {
		time_t timestamp_begin;
		time_t timestamp_end;
		u64_t content_size;
		u64_t packet_size;
		u64_t events_discarded;
		u32_t cpu_id;
		u32_t buffer;
	};
};
";

pub(super) fn text(
    info: &Info,
    host: Option<&str>,
    fault: Option<tep_file::Error>,
    classes: &Classes,
    layouts: &PerKind<Layout>,
) -> String {
    let mut out = String::from("/* CTF 1.8 */\n\n");
    for (letter, signed, base) in [('u', false, 10), ('s', true, 10), ('x', false, 16)] {
        for bits in [8, 16, 32, 64] {
            let integer = format!("size = {bits}; align = 8; signed = {signed}; base = {base};");
            let _ = writeln!(out, "typealias integer {{ {integer} }} := {letter}{bits}_t;");
        }
    }
    out +=
        "\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n\tpacket.header := struct {\n";
    out += "\t\tx32_t magic;\n\t\tu32_t stream_id;\n\t\tu64_t stream_instance_id;\n\t};\n};\n";
    environment(info, host, fault, &mut out);
    clock(info, &mut out);
    out += STRUCTURE;
    event("tep:lost", COUNTED_GAP, &mut out, |out| {
        *out += "\t\tu64_t _since;\n\t\tu64_t _count;\n"
    });
    event("tep:lost", UNCOUNTED_GAP, &mut out, |out| *out += "\t\tu64_t _since;\n");
    for ((kind, marks), id) in classes.all.iter().zip(FIRST_EVENT..) {
        let layout = layouts[kind].get().expect("an event of this kind has been encoded");
        event(&event_name(kind), id, &mut out, |out| layout.declare(marks, out));
    }
    out
}

/// Whether the metadata in `folder` is that of an export, by this release or any other.
pub(crate) fn is_own_trace(folder: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(folder.join(METADATA))?.take(16 << 10).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    Ok(start.starts_with("/* CTF 1.8 */") && start.contains("\n\tconverter = \"tep "))
}

fn environment(info: &Info, host: Option<&str>, fault: Option<tep_file::Error>, out: &mut String) {
    let fault = fault.map(|fault| fault.to_string());
    // Trace Compass chooses the names that its kernel analysis looks for by `tracer_name`.
    let facts = [
        ("domain", Some("kernel")),
        ("tracer_name", Some("perf")),
        ("converter", Some(concat!("tep ", env!("CARGO_PKG_VERSION")))),
        ("sysname", Some("Linux")),
        ("hostname", host),
        ("host", host),
        ("release", info.release.as_deref()),
        ("machine", info.arch.as_deref()),
        ("clock_name", info.clock.as_deref()),
        ("clock_unit", Some(if info.nanoseconds { "ns" } else { "ticks" })),
        ("error", fault.as_deref()),
    ];
    *out += "\nenv {\n";
    for (key, value) in facts {
        let _ = value.map(|value| writeln!(out, "\t{key} = {};", quoted(value)));
    }
    for (index, buffer) in info.buffers.iter().enumerate() {
        let _ = writeln!(out, "\tbuffer_{index} = {};", quoted(&buffer.name));
    }
    *out += "};\n";
}

/// babeltrace2 merges traces whose clocks are all absolute, as LTTng's are.
fn clock(info: &Info, out: &mut String) {
    const GIGA: u64 = 1_000_000_000;
    let (seconds, rest) = (epoch_offset(info) / GIGA, epoch_offset(info) % GIGA);
    let _ = write!(out, "\nclock {{\n\tname = trace_clock;\n\tfreq = {GIGA};\n");
    let _ = write!(out, "\toffset_s = {seconds};\n\toffset = {rest};\n\tabsolute = TRUE;\n}};\n");
}

fn event(name: &str, id: u32, out: &mut String, declare_fields: impl FnOnce(&mut String)) {
    let name = quoted(name);
    let _ = write!(out, "\nevent {{\n\tname = {name};\n\tid = {id};\n\tstream_id = 0;\n");
    *out += "\tfields := struct {\n";
    declare_fields(out);
    *out += "\t};\n};\n";
}

/// Trace Compass knows two events by other names.
fn event_name(kind: &EventType) -> String {
    match (kind.system(), kind.name()) {
        ("sched", "sched_migrate_task") => "sched_migrate_task".into(),
        ("power", "cpu_frequency") => "power_cpu_frequency".into(),
        _ => kind.to_string(),
    }
}

/// The readers disagree on escapes beyond these two.
fn quoted(text: &str) -> String {
    let text = text.replace(char::is_control, "?").replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{text}\"")
}
