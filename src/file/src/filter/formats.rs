//! An event's format as a filter sees it.

use tep_core::format::{EventFormat, Field, FieldFlags};
use tep_core::scalar::Scalar;
use tep_core::{ByteOrder, Machine};

use crate::schema::plain_names;
use crate::{Event, EventType};

/// perf's counters have no record, so a filter gets this format and [`counter_record`].
const COUNTER: &[u8] = b"name: _\nID: 0\nformat:\n\
    \tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\
    \tfield:int CPU;\toffset:4;\tsize:4;\tsigned:1;\n\n\n";
const NO_FIELDS: &[u8] = b"name: _\nID: 0\nformat:\n\n\n";

/// The system and the name by which a filter selects a type. A counter's full name has the colons
/// and slashes of the filter's own grammar, so it goes by its plain ones.
pub(super) fn selector_names(kind: &EventType) -> (&str, &str) {
    if is_counter(kind) { plain_names(kind.name()) } else { (kind.system(), kind.name()) }
}

pub(super) fn is_counter(kind: &EventType) -> bool {
    kind.id().is_none()
}

/// A type whose format is damaged can still be selected by name.
pub(super) fn format_of(kind: &EventType, machine: Machine) -> EventFormat {
    let mut format = kind.peek_format().unwrap_or_else(|| {
        let text = if is_counter(kind) { COUNTER } else { NO_FIELDS };
        EventFormat::parse("", text).expect("the text is constant")
    });
    let (system, name) = selector_names(kind);
    (format.system, format.name) = (system.into(), name.into());
    if system == "syscalls" {
        let arguments = &mut format.fields[format.common_count..];
        arguments.iter_mut().for_each(|field| give_declared_type(field, machine));
    }
    format
}

/// A sample as a record of [`COUNTER`]. What perf did not record lies outside it.
pub(super) fn counter_record(event: &Event<'_>, order: ByteOrder) -> Vec<u8> {
    let bytes = if order == ByteOrder::Big { u32::to_be_bytes } else { u32::to_le_bytes };
    let pid = event.pid().unwrap_or(-1) as u32;
    [pid].into_iter().chain(event.cpu()).flat_map(bytes).collect()
}

/// The kernel records each argument of a system call as the unsigned register that held it. The call
/// itself sees only the bits of the declared type, with that type's sign.
fn give_declared_type(field: &mut Field, machine: Machine) {
    let declared = match field.type_name.trim_start_matches("const ") {
        "mqd_t" | "timer_t" | "key_serial_t" | "rwf_t" => "int",
        other => other,
    };
    let Some(int) = Scalar::named(declared).map(|it| it.on(machine.long_size)) else { return };
    let layout = &mut field.layout;
    let Some(unused) = layout.size.checked_sub(int.size.into()).filter(|_| !layout.is_array())
    else {
        return;
    };
    if machine.order == ByteOrder::Big {
        layout.offset = layout.offset.saturating_add(unused);
    }
    layout.size -= unused;
    layout.flags.set(FieldFlags::SIGNED, int.signed);
}
