//! What a table has beside an event's own columns, whether it is written as Parquet or kept in
//! memory. `docs/parquet.md` is the contract.

use tep_file::Info;

use crate::column::{Column, Integer, Origin, Type};
use crate::json::hex_digits;
use crate::plan::PLACE_NAMES;

pub(crate) const VERSION_KEY: &str = "tep.version";

pub(crate) const SIGNED: Type = Type::Number(Integer { signed: true, ..Integer::U64 });
pub(crate) const UNSIGNED: Type = Type::Number(Integer::U64);
const PLACE_TYPES: [Type; 5] = [Type::Text, SIGNED, SIGNED, SIGNED, Type::Text];

/// The column that says how many records came before a row in all tables.
pub(crate) const INDEX: usize = 1;

const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

fn after_place(own: impl IntoIterator<Item = (String, Type)>) -> Vec<(String, Type)> {
    PLACE_NAMES.into_iter().map(String::from).zip(PLACE_TYPES).chain(own).collect()
}

/// Every column of the table whose events have the columns `own`.
pub(crate) fn event_columns(own: &[Column]) -> Vec<(String, Type)> {
    after_place(own.iter().map(|column| (column.name.clone(), type_in_table(column))))
}

/// The same without their names.
pub(crate) fn event_types(own: &[Column]) -> impl Iterator<Item = Type> {
    PLACE_TYPES.into_iter().chain(own.iter().map(type_in_table))
}

/// Whether a plain `char` has a sign depends on the architecture and the kernel, and engines refuse
/// to merge a signed column with an unsigned one. A signed column holds the values of both.
fn type_in_table(column: &Column) -> Type {
    match (&column.origin, column.kind) {
        (Origin::Field(field), Type::Number(Integer { size: 1, .. }))
            if field.type_name().trim_start_matches("const ") == "char" =>
        {
            SIGNED
        }
        _ => column.kind,
    }
}

pub(crate) fn gap_columns() -> Vec<(String, Type)> {
    after_place([("count".into(), UNSIGNED), ("since".into(), SIGNED)])
}

/// The metadata of every table.
pub fn facts(info: &Info, fault: Option<tep_file::Error>) -> Vec<(&'static str, String)> {
    let facts = [
        (VERSION_KEY, Some(env!("CARGO_PKG_VERSION").into())),
        ("tep.release", info.release.clone()),
        ("tep.machine", info.arch.clone()),
        ("tep.clock_name", info.clock.clone()),
        ("tep.clock_unit", Some(if info.nanoseconds { "ns" } else { "ticks" }.into())),
        ("tep.epoch_offset", info.epoch_offset.map(|offset| offset.to_string())),
        ("tep.error", fault.map(|fault| fault.to_string())),
    ];
    facts.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// Readers refuse a string that is not UTF-8. Each offending byte becomes U+FFFD and two hex
/// digits, and so does each byte of a real U+FFFD, which lets the original be recovered.
pub fn as_utf8(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let escape = |bytes: &[u8], out: &mut Vec<u8>| {
        bytes.iter().for_each(|&byte| out.extend(REPLACEMENT.iter().chain(&hex_digits(byte))));
    };
    for chunk in text.utf8_chunks() {
        for (index, piece) in chunk.valid().split('\u{fffd}').enumerate() {
            escape(if index == 0 { &[] } else { REPLACEMENT }, &mut out);
            out.extend_from_slice(piece.as_bytes());
        }
        escape(chunk.invalid(), &mut out);
    }
    out
}
