//! The events that Perfetto only lists. The file describes their fields itself.

use tep_file::{EventType, Value};

use super::bundles::{Bundles, Place, put_bundle};
use super::wire::{self, Message};
use crate::column::{Cell, Column, Integer, Origin, Row, Type, names};
use crate::json::hex_digits;
use crate::plan::Plans;

/// The number of the first payload that a file may describe.
const FIRST_DESCRIBED: u32 = 65536;
/// Perfetto loses a described event that has a higher field.
const HIGHEST_FIELD: usize = 31;
/// A payload that names each of its fields.
const GENERIC: u32 = 327;
const BUFFER: &[u8] = b"common_buffer";

pub(super) struct Listing<'t> {
    kind: &'t EventType,
    columns: Vec<Column<'t>>,
    /// `None` if it has too many fields to be described.
    payload: Option<u32>,
}

impl<'t> Listing<'t> {
    /// `earlier` is how many kinds of event the earlier traces of the file have.
    pub fn new(plans: &Plans<'t>, kind: &'t EventType, earlier: u32) -> Self {
        let mut columns = plans.columns(kind);
        columns.retain(|it| match it.origin {
            Origin::Pid | Origin::Comm | Origin::Common(_) => false,
            Origin::Sample(_) => it.name == "perf_call_chain_symbols",
            _ => true,
        });
        let payload = (columns.len() < HIGHEST_FIELD)
            .then(|| FIRST_DESCRIBED + earlier + kind.index() as u32);
        Self { kind, columns, payload }
    }

    /// Returns how many bytes that took. `buffer` is the name of the event's.
    #[inline]
    pub fn put(&self, row: Row, buffer: &str, scratch: &mut Vec<u8>, out: &mut Bundles) -> usize {
        let event = row.event;
        let at = Place {
            time: event.time(),
            cpu: event.cpu().unwrap_or(0),
            pid: event.pid().unwrap_or(0),
        };
        let Some(payload) = self.payload else {
            return out.add(at, GENERIC, |out| self.put_generic(row, buffer, scratch, out));
        };
        out.add(at, payload, |out| {
            for (column, field) in self.columns.iter().zip(1..) {
                put_cell(field, column.read(row, scratch), out);
            }
            if buffer.is_empty() { out } else { out.text(HIGHEST_FIELD as u32, buffer.as_bytes()) }
        })
    }

    #[cold]
    fn put_generic<'m>(
        &self,
        row: Row,
        buffer: &str,
        scratch: &mut Vec<u8>,
        out: &'m mut Message,
    ) -> &'m mut Message {
        const FIELD: u32 = 2;
        const TEXT: u32 = 3;
        out.text(1, self.kind.name().as_bytes());
        for column in &self.columns {
            let value = match column.kind {
                Type::Number(Integer { signed: true, .. }) => 4,
                Type::Number(_) => 5,
                _ => TEXT,
            };
            match column.read(row, scratch) {
                Cell::Null => {}
                cell => {
                    _ = out.message(FIELD, |it| {
                        put_cell(value, cell, it.text(1, column.name.as_bytes()))
                    })
                }
            }
        }
        if buffer.is_empty() {
            out
        } else {
            out.message(FIELD, |it| it.text(1, BUFFER).text(TEXT, buffer.as_bytes()))
        }
    }

    /// The description is needed once, anywhere in the file.
    pub fn describe(&self, origin: wire::Origin, out: &mut Message) {
        const DESCRIPTORS: u32 = 11;
        const TEXT: u64 = 9;
        let Some(payload) = self.payload else { return };
        let type_of = |column: &Column| match column.kind {
            Type::Number(Integer { signed: true, .. }) => 3,
            Type::Number(_) => 4,
            _ => TEXT,
        };
        let fields = self
            .columns
            .iter()
            .zip(1..)
            .map(|(it, number)| (it.name.as_bytes(), number, type_of(it)));
        let mut event = Message::default();
        event.text(1, self.kind.name().as_bytes());
        for (name, number, kind) in fields.chain([(BUFFER, HIGHEST_FIELD as u64, TEXT)]) {
            event.message(2, |field| field.text(1, name).number(3, number).number(5, kind));
        }
        put_bundle(origin, 0, out, |bundle| {
            bundle.message(DESCRIPTORS, |it| it.number(1, payload.into()).bytes(2, &event.0))
        });
    }
}

/// Perfetto would show only the last element of a list, and bytes up to a NUL, so both become text.
#[inline]
fn put_cell<'m>(field: u32, cell: Cell, out: &'m mut Message) -> &'m mut Message {
    let number = |value: Value, out: &mut Vec<u8>| {
        let mut digits = itoa::Buffer::new();
        out.extend_from_slice(match value {
            Value::Signed(number) => digits.format(number).as_bytes(),
            other => digits.format(other.as_u64().unwrap_or(0)).as_bytes(),
        });
    };
    let text = |text: Option<&[u8]>, out: &mut Vec<u8>| {
        out.extend(crate::layout::as_utf8(text.unwrap_or(b"?")))
    };
    match cell {
        Cell::Null | Cell::Names([]) => out,
        Cell::Number(number) => out.number(field, number),
        Cell::Text(text) => out.text(field, text),
        Cell::Bytes(bytes) => out.message(field, |out| {
            out.0.extend(bytes.iter().flat_map(|byte| hex_digits(*byte)));
            out
        }),
        Cell::Array(array) => put_list(field, array.iter(), number, out),
        Cell::Addresses(addresses) => {
            put_list(field, addresses.iter().map(|it| Value::Unsigned(*it)), number, out)
        }
        Cell::Names(joined) => put_list(field, names(joined), text, out),
        Cell::Strings(strings) => put_list(field, strings.iter(), text, out),
    }
}

fn put_list<T>(
    field: u32,
    items: impl Iterator<Item = T>,
    put: impl Fn(T, &mut Vec<u8>),
    out: &mut Message,
) -> &mut Message {
    out.message(field, |out| {
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.raw(b", ");
            }
            put(item, &mut out.0);
        }
        out
    })
}
