//! One JSON object on each line; `docs/json.md` is the contract.
//!
//! The text between the values is put together once for each kind of event, which a general
//! serializer cannot do.

use std::io::Write;

use tep_analysis::descriptors::Descriptors;
use tep_file::{Event, EventType, Lost, Record, Value};

use crate::Error;
use crate::batches::Batches;
use crate::column::{Cell, Column, Integer, Origin, Row, SAMPLE_MEMBERS, Type, names};
use crate::plan::{PerKind, Plans};

#[derive(Default)]
struct Buffer {
    lines: Vec<u8>,
    scratch: Vec<u8>,
}

pub(crate) fn write<'t>(
    plans: &Plans<'t>,
    batches: &mut Batches<'t>,
    mut out: impl Write + Send,
) -> Result<(), Error> {
    let templates = PerKind::lazy(plans.trace.schema());
    let buffer_member = |name: &str| [&b",\"buffer\":"[..], &quoted(name)].concat();
    let buffers: Vec<_> =
        plans.trace.info().buffers.iter().map(|b| buffer_member(&b.name)).collect();
    let encode = |record: &Record<'t>, descriptors: &Descriptors, buffer: &mut Buffer| {
        let Buffer { lines, scratch } = buffer;
        match record {
            Record::Event(event) => {
                put_place(event.time(), event.cpu(), &buffers[event.buffer()], lines);
                let kind = event.event_type();
                let template = templates.get_or_init(kind, || Box::new(Template::new(plans, kind)));
                template.put(Row::new(event, descriptors), scratch, lines);
            }
            Record::Lost(lost) => put_lost(lost, &buffers[lost.buffer], lines),
            _ => {}
        }
        lines.len()
    };
    batches.encode(encode, |buffer| {
        Ok(out.write_all(&buffer.lines).map(|()| buffer.lines.clear())?)
    })?;
    if let Some(fault) = batches.fault() {
        out.write_all(&[&b"{\"error\":"[..], &quoted(&fault.to_string()), b"}\n"].concat())?;
    }
    Ok(out.flush()?)
}

/// A value with the text that precedes it.
struct Member<'t> {
    before: Literal,
    column: Column<'t>,
}

/// The line of one kind of event, from `pid` on.
struct Template<'t> {
    /// What every line has, up to the last field.
    fixed: Vec<Member<'t>>,
    after_fixed: Literal,
    /// Members that are left out when they have no value.
    names: Vec<Member<'t>>,
    optional: Vec<Member<'t>>,
}

impl<'t> Template<'t> {
    fn new(plans: &Plans<'t>, kind: &'t EventType) -> Self {
        let columns = plans.columns(kind);
        let key = |name: &str| [&quoted(name)[..], b":"].concat();
        let (mut fixed, mut pending) = (Vec::new(), Vec::new());
        let mut add = |pending: &mut Vec<u8>, name: &str, column: &Column<'t>| {
            if pending.last() != Some(&b'{') {
                pending.push(b',');
            }
            pending.extend(key(name));
            fixed.push(Member { before: Literal::new(pending), column: column.clone() });
            pending.clear();
        };
        add(&mut pending, "pid", &columns[0]);
        add(&mut pending, "comm", &columns[1]);
        let (system, event) = (quoted(kind.system()), quoted(kind.name()));
        pending =
            [&b",\"system\":"[..], &system, b",\"event\":", &event, b",\"common\":{"].concat();
        for column in columns.iter().filter(|column| matches!(column.origin, Origin::Common(_))) {
            add(&mut pending, column.name.strip_prefix("common_").unwrap_or(&column.name), column);
        }
        pending.extend(b"},\"fields\":{");
        let (mut names, mut optional, mut field) = (Vec::new(), Vec::new(), "");
        for column in &columns {
            let member = |name| {
                let before = Literal::new(&[&b","[..], &key(name)].concat());
                Member { before, column: column.clone() }
            };
            match column.origin {
                Origin::Field(_) => {
                    field = &column.name;
                    add(&mut pending, field, column);
                }
                Origin::Name(..) => names.push(member(field)),
                Origin::Text => optional.push(member("text")),
                Origin::Raw => optional.push(member("raw")),
                Origin::Extra => optional.push(member("extra")),
                _ => {}
            }
        }
        pending.push(b'}');
        Self { fixed, after_fixed: Literal::new(&pending), names, optional }
    }

    #[inline]
    fn put(&self, row: Row, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
        for Member { before, column } in &self.fixed {
            before.put(out);
            put_cell(column.read(row, scratch), column.kind, out);
        }
        self.after_fixed.put(out);
        if !self.names.is_empty() {
            put_object(b",\"names\":", out, |out| put_present(&self.names, row, scratch, out));
        }
        put_present(&self.optional, row, scratch, out);
        if !row.descriptors.is_empty() {
            put_object(b",\"files\":", out, |out| put_descriptors(row.descriptors, out));
        }
        put_sample(row.event, scratch, out);
        out.extend_from_slice(b"}\n");
    }
}

/// Constant text, padded so that most can be copied in one step of a fixed size.
struct Literal {
    padded: Vec<u8>,
    len: usize,
}

impl Literal {
    const STEP: usize = 32;

    fn new(text: &[u8]) -> Self {
        let mut padded = text.to_vec();
        padded.resize(text.len().max(Self::STEP), 0);
        Self { padded, len: text.len() }
    }

    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.len;
        match <&[u8; Self::STEP]>::try_from(&self.padded[..]) {
            Ok(step) => out.extend_from_slice(step),
            Err(_) => out.extend_from_slice(&self.padded),
        }
        out.truncate(end);
    }
}

/// `put_members` puts a comma before each member. If it puts none, the object is left out.
#[inline]
fn put_object(key: &[u8], out: &mut Vec<u8>, put_members: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(key);
    put_members(out);
    match out.get_mut(start + key.len()) {
        Some(comma) => {
            *comma = b'{';
            out.push(b'}');
        }
        None => out.truncate(start),
    }
}

#[inline]
fn put_present(members: &[Member], row: Row, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    for Member { before, column } in members {
        let cell = column.read(row, scratch);
        if !matches!(cell, Cell::Null) {
            before.put(out);
            put_cell(cell, column.kind, out);
        }
    }
}

fn put_key(key: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(b",\"");
    out.extend_from_slice(key.as_bytes());
    out.extend_from_slice(b"\":");
}

fn put_descriptors(descriptors: &Descriptors, out: &mut Vec<u8>) {
    for (role, descriptor) in Descriptors::ROLES.into_iter().zip(descriptors.all()) {
        let Some(descriptor) = descriptor else { continue };
        put_key(role, out);
        out.extend_from_slice(b"{\"fd\":");
        put_unsigned_or_null(descriptor.fd().map(|fd| fd as u64), out);
        put_key(if descriptor.name().is_ok() { "name" } else { "unknown" }, out);
        put_text(descriptor.name().unwrap_or_else(|reason| reason.code().as_bytes()), out);
        out.push(b'}');
    }
}

#[inline]
fn put_sample(event: &Event, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    let Some(sample) = event.sample() else { return };
    put_object(b",\"perf\":", out, |out| {
        for (name, kind, member) in SAMPLE_MEMBERS {
            put_key(name, out);
            scratch.clear();
            put_cell(member(sample, scratch), kind, out);
        }
    });
}

#[inline]
fn put_place(time: u64, cpu: Option<u32>, buffer: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"time\":");
    put_number(time, out);
    out.extend_from_slice(b",\"cpu\":");
    put_unsigned_or_null(cpu.map(u64::from), out);
    out.extend_from_slice(buffer);
}

fn put_lost(lost: &Lost, buffer: &[u8], out: &mut Vec<u8>) {
    put_place(lost.time, lost.cpu, buffer, out);
    out.extend_from_slice(b",\"lost\":{\"count\":");
    put_unsigned_or_null(lost.count, out);
    put_key("since", out);
    put_unsigned_or_null(Some(lost.since).filter(|since| *since != 0), out);
    out.extend_from_slice(b"}}\n");
}

#[inline]
fn put_unsigned_or_null(number: Option<u64>, out: &mut Vec<u8>) {
    match number {
        Some(digit @ ..10) => out.push(b'0' + digit as u8),
        Some(number) => put_number(number, out),
        None => out.extend_from_slice(b"null"),
    }
}

#[inline]
fn put_number(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

// Inlined together with `Origin::read`, it saves 5% of the instructions of `tep export json`.
#[inline(always)]
fn put_cell(cell: Cell, kind: Type, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.extend_from_slice(b"null"),
        Cell::Number(number) => match kind {
            Type::Number(Integer { signed: true, .. }) if (number as i64) < 0 => {
                put_number(number as i64, out);
            }
            _ => put_unsigned_or_null(Some(number), out),
        },
        Cell::Text(text) => put_text(text, out),
        Cell::Bytes(bytes) => put_hex(bytes, out),
        Cell::Array(array) => put_list(array.iter(), out, |element, out| match element {
            Value::Signed(number) => put_number(number, out),
            other => put_unsigned_or_null(other.as_u64(), out),
        }),
        Cell::Addresses(addresses) => put_list(addresses.iter().copied(), out, put_number),
        Cell::Names(joined) => put_list(names(joined), out, put_text_or_null),
        Cell::Strings(strings) => put_list(strings.iter(), out, put_text_or_null),
    }
}

fn put_text_or_null(text: Option<&[u8]>, out: &mut Vec<u8>) {
    match text {
        Some(text) => put_text(text, out),
        None => out.extend_from_slice(b"null"),
    }
}

pub(crate) fn put_list<T>(
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    put: impl Fn(T, &mut Vec<u8>),
) {
    out.push(b'[');
    for item in items {
        put(item, out);
        out.push(b',');
    }
    if out.last() == Some(&b',') {
        out.pop();
    }
    out.push(b']');
}

fn quoted(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    put_text(text.as_bytes(), &mut out);
    out
}

const MAY_NEED_ESCAPE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = !matches!(byte as u8, b' '..=b'~') || matches!(byte as u8, b'"' | b'\\');
        byte += 1;
    }
    table
};

pub(crate) fn put_text(text: &[u8], out: &mut Vec<u8>) {
    if text.iter().any(|&byte| MAY_NEED_ESCAPE[usize::from(byte)]) {
        return put_escaped(text, out);
    }
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}

/// JSON would allow DEL and the C1 controls as they are, but a terminal acts on them.
fn put_escaped(text: &[u8], out: &mut Vec<u8>) {
    let Ok(text) = std::str::from_utf8(text) else { return put_hex(text, out) };
    out.push(b'"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend([b'\\', character as u8]),
            '\n' => out.extend(b"\\n"),
            '\t' => out.extend(b"\\t"),
            _ if character.is_control() => {
                out.extend(b"\\u00".iter().chain(&hex_digits(character as u8)));
            }
            _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    out.push(b'"');
}

fn put_hex(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"hex\":\"");
    out.extend(bytes.iter().flat_map(|&byte| hex_digits(byte)));
    out.extend_from_slice(b"\"}");
}

pub(crate) fn hex_digits(byte: u8) -> [u8; 2] {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 0xf)]]
}
