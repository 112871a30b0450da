//! One record, as an example.

use tep_file::{Event, Field, Trace, Value};

use crate::table::Table;
use crate::{counted, time_text};

pub(super) const NONE: &str = "\nSample: the file has no record of this event\n";
pub(super) const NONE_CHOSEN: &str = "\nSample: no record of this event is chosen\n";

/// The section that shows `event`, the first of `count`.
pub(super) fn text(event: &Event<'_>, count: u64, trace: &Trace) -> String {
    let (records, time) = (counted(count, "record"), time_text(event.time(), trace));
    let mut text = format!("\nSample: the first of {records}, at {time}\n");
    event.text().lines().for_each(|line| text += &format!("  {line}\n"));
    let mut table = Table::new([false; 3]);
    for field in event.event_type().fields() {
        table.row([&field.name(), &value(event, field), &names(event, field)]);
    }
    table.write("Its values", &mut text);
    text
}

fn value(event: &Event<'_>, field: &Field) -> String {
    /// Larger numbers are more often addresses or masks than amounts.
    const LARGEST_DECIMAL: u64 = 1 << 48;
    /// The bits of a `dev_t` below its major number.
    const MINOR_BITS: u64 = 20;
    let is_address = field.type_name().contains('*') || event.symbol(field).is_some();
    match event.value(field) {
        Ok(Value::Text(text)) => format!("\"{}\"", text.escape_ascii()),
        Ok(Value::Unsigned(number)) if field.type_name() == "dev_t" => {
            format!("{number} ({}:{})", number >> MINOR_BITS, number & ((1 << MINOR_BITS) - 1))
        }
        Ok(Value::Unsigned(number)) if is_address || number > LARGEST_DECIMAL => {
            format!("{number:#x}")
        }
        Ok(value) => value.to_string(),
        Err(_) => "(outside the record)".into(),
    }
}

/// The symbol that the field points into, or the entries that apply of the tables shown above.
fn names(event: &Event<'_>, field: &Field) -> String {
    if let Some(symbol) = event.symbol(field) {
        return symbol.to_string();
    }
    let Ok(meaning) = event.schema().meaning(field) else { return String::new() };
    meaning.tables().flat_map(|table| table.names(event)).collect::<Vec<_>>().join(" ")
}
