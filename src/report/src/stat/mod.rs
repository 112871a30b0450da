//! The text of `tep stat`.

mod explanation;
mod samples;
mod summary;
mod units;

use std::path::Path;

use tep_analysis::spans::{Attribute, Kind, Span, Spans, Value, ValueType};

pub use self::explanation::explanation;
pub use self::samples::profile;
pub use self::summary::{comparison, histogram, overview_of, table};
pub use self::units::Units;
use crate::counted;
use crate::terminal::on_one_line;

/// What the spans of a kind measure, as a heading.
fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::Wakeups => "Wake-ups, from waking until running",
        Kind::Cpu => "Turns on a CPU",
        Kind::Syscalls => "System calls",
        Kind::Irqs => "Interrupts",
        Kind::Block => "Block requests, from issue to completion",
        Kind::Functions => "Functions",
        Kind::Markers => "Markers",
        Kind::Work => "Work items",
    }
}

/// How to get the events of a kind.
pub fn how_to_record(kind: Kind) -> String {
    let writer = if kind == Kind::Markers {
        ", while a program writes B|pid|name and E|pid to trace_marker"
    } else {
        ""
    };
    format!("record with: trace-cmd record {}{writer}", kind.events_to_record())
}

/// The heading of [`span_line`]s.
pub fn span_heading(kind: Kind) -> String {
    Attribute::of(kind).map(Attribute::name).collect::<Vec<_>>().join("\t") + "\n"
}

/// A span's attributes, separated by tabs, so that they can be written as they come.
pub fn span_line(span: &Span, spans: &Spans, units: Units) -> String {
    let cell = |it: Attribute| attribute_text(it, &it.value(span, spans), units);
    Attribute::of(span.kind).map(cell).collect::<Vec<_>>().join("\t") + "\n"
}

fn attribute_text(attribute: Attribute, value: &Value, units: Units) -> String {
    match (attribute.value_type(), value) {
        (ValueType::Time, Value::Unsigned(time)) => units.time(*time),
        (ValueType::Duration, Value::Unsigned(duration)) => units.duration(*duration),
        _ => value_text(value),
    }
}

fn value_text(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        Value::Integer(number) => number.to_string(),
        Value::Unsigned(number) => number.to_string(),
        Value::Text(text) => on_one_line(text),
    }
}

/// What follows a table that shows at most `top` of `count` rows.
fn rest(count: usize, top: usize) -> String {
    match count.saturating_sub(top) {
        0 => String::new(),
        more => format!("  and {}; --top 0 shows all\n", counted(more as u64, "more row")),
    }
}

/// A path as one word of a shell's command.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let start = if text.len() > 1 && text.starts_with('-') { "./" } else { "" };
    let is_plain = |it: char| it.is_alphanumeric() || "+,-./:@_".contains(it);
    match path.to_str() {
        Some(text) if text.chars().all(is_plain) => format!("{start}{text}"),
        Some(text) if !text.contains(char::is_control) => {
            format!("'{start}{}'", text.replace('\'', r"'\''"))
        }
        _ => format!("$'{start}{}'", path.as_os_str().as_encoded_bytes().escape_ascii()),
    }
}
