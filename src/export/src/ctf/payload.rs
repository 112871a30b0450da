//! An event's payload: its declaration, and its bytes.

use std::fmt::Write;

use tep_file::{EventType, Value};

use super::identifiers::Identifiers;
use crate::column::{Cell, Column, Integer, Origin, Row, Type, names};
use crate::plan::Plans;

/// Something about a column that gives an event a class of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    /// CTF has no null, so the class is declared without the column.
    Absent(u32),
    /// For an empty string, babeltrace2 2.0.4 shows that of an earlier event of the same class.
    Empty(u32),
    /// The same for an element of an array.
    EmptyElement(u32, u16),
}

pub(super) struct Layout<'t> {
    columns: Vec<Column<'t>>,
    /// In `sched_switch`, the name of `prev_state`.
    state: Option<Origin<'t>>,
}

impl<'t> Layout<'t> {
    pub fn new(plans: &Plans<'t>, kind: &'t EventType) -> Self {
        let mut columns = plans.columns(kind);
        let is_state = |column: &Column| matches!(&column.origin, Origin::Name(meaning) if meaning.is_task_state());
        let state = columns.iter().position(is_state).map(|name| {
            columns[name - 1].name += "_raw";
            columns[name].origin.clone()
        });
        Self { columns, state }
    }

    /// The members of the payload's struct. Readers take one `_` off each name, which lets a field
    /// be called `align` or `event`.
    pub fn declare(&self, marks: &[Mark], out: &mut String) {
        let mut unique = Identifiers::default();
        let state = self.state.as_ref().map(|_| unique.claim("prev_state"));
        let names: Vec<_> = self.columns.iter().map(|column| unique.claim(&column.name)).collect();
        let mut line = |kind: &str, name: &str, len: &str| {
            let _ = writeln!(out, "\t\t{kind} _{name}{len};");
        };
        let mut absent = marks.iter().filter(|mark| matches!(mark, Mark::Absent(_))).peekable();
        for ((column, name), index) in self.columns.iter().zip(&names).zip(0..) {
            if absent.next_if_eq(&&Mark::Absent(index)).is_some() {
                continue;
            }
            let (element, len) = match column.kind {
                Type::Number(integer) => (type_name(integer), None),
                Type::Text => ("string".into(), None),
                Type::Bytes { len } => ("x8_t".into(), Some(len)),
                Type::Numbers { element, len } => (type_name(element), Some(len)),
                Type::Texts => ("string".into(), Some(None)),
            };
            match len {
                None => line(&element, name, ""),
                Some(len) if is_fixed(len) => {
                    line(&element, name, &format!("[{}]", len.unwrap_or(0)))
                }
                Some(_) => {
                    let count = unique.claim_anywhere(&format!("{name}_len"));
                    line("u32_t", &count, "");
                    line(&element, name, &format!("[_{count}]"));
                }
            }
        }
        state.inspect(|name| line("s64_t", name, ""));
    }

    #[inline]
    pub fn put(&self, row: Row, scratch: &mut Vec<u8>, out: &mut Vec<u8>, marks: &mut Vec<Mark>) {
        for (column, index) in self.columns.iter().zip(0..) {
            match (column.read(row, scratch), column.kind) {
                (Cell::Number(number), Type::Number(integer)) => {
                    put_number(number, integer.size, out)
                }
                (Cell::Text([]), _) => put_empty_string(index, out, marks),
                (Cell::Text(text), _) => put_string(text, &column.origin, out),
                (Cell::Null, Type::Text)
                    if matches!(column.origin, Origin::Comm | Origin::Name(..)) =>
                {
                    put_empty_string(index, out, marks);
                }
                (Cell::Bytes(bytes), Type::Bytes { len }) => {
                    put_count(bytes.len(), len, out);
                    out.extend_from_slice(bytes);
                }
                (Cell::Array(array), Type::Numbers { element, len }) => {
                    put_count(array.iter().len(), len, out);
                    array
                        .iter()
                        .filter_map(Value::as_bits)
                        .for_each(|n| put_number(n, element.size, out));
                }
                (Cell::Addresses(addresses), _) => {
                    put_count(addresses.len(), None, out);
                    addresses.iter().for_each(|address| put_number(*address, 8, out));
                }
                (Cell::Names(joined), _) => {
                    put_count(names(joined).count(), None, out);
                    names(joined)
                        .for_each(|name| put_string(name.unwrap_or(b"?"), &column.origin, out));
                }
                (Cell::Strings(strings), _) => {
                    put_count(strings.iter().len(), None, out);
                    for (text, element) in strings.iter().zip(0..) {
                        put_string(text.unwrap_or(b"(fault)"), &column.origin, out);
                        marks.extend(
                            (text == Some(b"")).then_some(Mark::EmptyElement(index, element)),
                        );
                    }
                }
                _ => marks.push(Mark::Absent(index)),
            }
        }
        if let Some(state) = &self.state {
            let name = if let Cell::Text(name) = state.read(row, scratch) { name } else { b"" };
            put_number(old_task_state(name), 8, out);
        }
    }
}

/// The number that kernels before 4.14 had for a state, which is what Trace Compass expects.
fn old_task_state(name: &[u8]) -> u64 {
    match name {
        [b'R', ..] | [.., b'+'] => 0,
        [b'S' | b'I', ..] => 1,
        [b'D', ..] => 2,
        [b't', ..] => 8,
        [b'X' | b'Z' | b'x', ..] => 64,
        [b'P', ..] => 512,
        _ => 4,
    }
}

fn type_name(Integer { size, signed, is_address }: Integer) -> String {
    let letter = match (signed, is_address) {
        (true, _) => 's',
        (false, true) => 'x',
        (false, false) => 'u',
    };
    format!("{letter}{}_t", 8 * size)
}

/// Not every reader takes an array of no elements.
fn is_fixed(len: Option<usize>) -> bool {
    len.is_some_and(|len| len > 0)
}

#[inline]
fn put_count(count: usize, declared: Option<usize>, out: &mut Vec<u8>) {
    if !is_fixed(declared) {
        out.extend_from_slice(&(count as u32).to_le_bytes());
    }
}

#[inline]
fn put_number(number: u64, size: u8, out: &mut Vec<u8>) {
    let end = out.len() + usize::from(size);
    out.extend_from_slice(&number.to_le_bytes());
    out.truncate(end);
}

#[inline]
fn put_empty_string(column: u32, out: &mut Vec<u8>, marks: &mut Vec<Mark>) {
    out.push(0);
    marks.push(Mark::Empty(column));
}

/// A NUL would end the string early, and shift all that follows. Only C strings are sure to have none.
#[inline]
fn put_string(text: &[u8], origin: &Origin, out: &mut Vec<u8>) {
    if matches!(origin, Origin::Field(_)) || !text.contains(&0) {
        out.extend_from_slice(text);
    } else {
        out.extend(text.iter().filter(|&&byte| byte != 0));
    }
    out.push(0);
}
