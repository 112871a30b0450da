//! A field of an event, and what kind of value it holds.

use std::sync::Arc;

use tep_core::format::{self, EventFormat, FieldFlags, Layout};
use tep_core::scalar::Scalar;
use tep_core::text::until_nul;
use tep_core::{ByteOrder, Machine};

use super::catalog::TypeKey;
use super::text_fields::ArrayUses;
use crate::{Array, Error, Event, EventType, NumberReader, Strings, Value};

/// Which kind of [`Value`] a field has, in every event of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldKind {
    /// [`Value::Unsigned`], of [`Field::size`] bytes.
    Unsigned,
    /// [`Value::Signed`], of [`Field::size`] bytes.
    Signed,
    /// [`Value::Text`].
    Text,
    /// [`Value::Bytes`].
    Bytes,
    /// [`Value::Array`].
    #[non_exhaustive]
    Array {
        /// The size of each element in bytes.
        element_size: u8,
        /// Whether the elements are signed.
        signed: bool,
    },
    /// [`Value::Strings`].
    Strings,
}

/// A member of an [event type](crate::EventType). [`Event::value`](crate::Event::value) reads it.
#[derive(Clone, Debug)]
pub struct Field {
    /// The event type that it belongs to, and the full name of that.
    pub(crate) owner: TypeKey,
    pub(super) owner_name: Arc<str>,
    /// Its position in the format, where the common fields come first.
    pub(crate) index: usize,
    declared: format::Field,
    kind: FieldKind,
    /// It is a dynamic string whose length counts a NUL.
    is_terminated: bool,
    /// Where the data really lies, and the field that counts its elements, if there is one.
    layout: Layout,
    count: Option<Layout>,
    pub(crate) number: NumberReader,
    order: ByteOrder,
}

impl Field {
    pub(crate) fn all_of(owner: &EventType, format: &EventFormat, machine: Machine) -> Vec<Self> {
        let uses = ArrayUses::of(format);
        let owner_name: Arc<str> = owner.to_string().into();
        let describe = |(index, declared): (usize, &format::Field)| {
            let (mut layout, mut count) = (declared.layout, None);
            // A stack is declared with 8 frames, and recorded with as many as it has.
            if format.is_ftrace("kernel_stack") && declared.name == "caller" {
                layout.trailing = true;
                count = format.field(b"size").map(|size| size.layout);
            }
            let kind = kind_of(declared, machine, uses.is_text(&declared.name));
            let is_number = matches!(kind, FieldKind::Unsigned | FieldKind::Signed);
            let place = if is_number { layout } else { Layout::default() };
            Self {
                owner: owner.key,
                owner_name: Arc::clone(&owner_name),
                index,
                declared: declared.clone(),
                kind,
                is_terminated: kind == FieldKind::Text
                    && layout.flags.has(FieldFlags::DYNAMIC)
                    && !uses.is_counted(&declared.name),
                layout,
                count,
                number: NumberReader::new(place, kind == FieldKind::Signed, machine.order),
                order: machine.order,
            }
        };
        format.fields.iter().enumerate().map(describe).collect()
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.declared.name
    }

    /// Its C type, such as `pid_t`, `char[16]` or `__data_loc char[]`.
    pub fn type_name(&self) -> &str {
        &self.declared.type_name
    }

    /// Which kind of value it has.
    #[inline]
    pub fn kind(&self) -> FieldKind {
        self.kind
    }

    /// Its distance from the start of [the record](crate::Event::bytes).
    pub fn offset(&self) -> usize {
        self.layout.offset as usize
    }

    /// Its size in bytes, or `None` if that differs from one event to the next.
    pub fn size(&self) -> Option<usize> {
        let varies = self.layout.trailing || self.layout.flags.has(FieldFlags::DYNAMIC);
        (!varies).then_some(self.layout.size as usize)
    }

    /// The quickest way to read it in many records, if it is a number.
    pub fn number_reader(&self) -> Option<NumberReader> {
        matches!(self.kind, FieldKind::Unsigned | FieldKind::Signed).then_some(self.number)
    }

    /// Whether it is a string that the kernel could not read for `event`, as happens to a probe when
    /// the memory is paged out. The kernel prints `(fault)`. Its value is then an empty string.
    pub fn is_unread(&self, event: &Event<'_>) -> bool {
        self.is_terminated
            && event.can_read(self)
            && self.layout.bytes(event.bytes(), self.order).is_some_and(<[u8]>::is_empty)
    }

    /// Where it and its data end in `record`.
    pub(super) fn end(&self, record: &[u8]) -> usize {
        let data_end = self.layout.extent(record, self.order).map_or(0, |data| data.end);
        data_end.max(self.offset() + self.layout.size as usize)
    }

    pub(super) fn reads_like(&self, other: &Self) -> bool {
        let way = |it: &Self| (it.kind, it.layout, it.count, it.order);
        self.name() == other.name() && way(self) == way(other)
    }

    #[cold]
    pub(crate) fn foreign_to(&self, used_on: impl ToString) -> Error {
        let (name, owner) = (self.name().to_owned(), self.owner_name.to_string());
        Error::ForeignField { name, owner, used_on: used_on.to_string() }
    }

    /// Its value in `record` as an address, whatever its sign.
    pub(crate) fn address(&self, record: &[u8]) -> Option<u64> {
        self.layout.unsigned(record, self.order).filter(|_| !self.layout.is_array())
    }

    /// Its value in `record`, unless it lies outside.
    #[inline]
    pub(crate) fn read<'e>(&self, record: &'e [u8]) -> Option<Value<'e>> {
        let Self { layout, order, .. } = *self;
        Some(match self.kind {
            FieldKind::Unsigned => Value::Unsigned(self.number.read(record)?),
            FieldKind::Signed => Value::Signed(self.number.read(record)? as i64),
            FieldKind::Text => Value::Text(until_nul(layout.bytes(record, order)?)),
            FieldKind::Bytes => Value::Bytes(layout.bytes(record, order)?),
            FieldKind::Array { element_size, signed } => {
                let mut bytes = layout.bytes(record, order)?;
                if let Some(count) = self.count.and_then(|count| count.unsigned(record, order)) {
                    let len = count.saturating_mul(element_size.into()).min(bytes.len() as u64);
                    bytes = &bytes[..len as usize];
                }
                Value::Array(Array { bytes, element_size, signed, order })
            }
            FieldKind::Strings => {
                record.get(self.offset()..)?.get(..layout.size as usize)?;
                let count = (layout.size / 4).try_into().ok()?;
                Value::Strings(Strings { record, offset: layout.offset, count, order })
            }
        })
    }
}

fn kind_of(field: &format::Field, machine: Machine, shown_as_text: Option<bool>) -> FieldKind {
    let layout = field.layout;
    let signed = layout.flags.has(FieldFlags::SIGNED);
    let element = field.element_type().trim_start_matches("const ");
    if !layout.is_array() {
        return match layout.size {
            1 | 2 | 4 | 8 if signed => FieldKind::Signed,
            1 | 2 | 4 | 8 => FieldKind::Unsigned,
            _ => FieldKind::Bytes,
        };
    }
    if field.string_count().is_some() {
        return FieldKind::Strings;
    }
    // The kernel calls a field of a synthetic or user event signed unless its type starts with `u`,
    // which `__data_loc u8[]` does not.
    let signed = match Scalar::named(element) {
        _ if !signed || !layout.flags.has(FieldFlags::DYNAMIC) => signed,
        Some(scalar) => scalar.on(machine.long_size).signed,
        None => false,
    };
    let is_struct = element.starts_with("struct ") && !element.ends_with('*');
    let size = field.element_size(machine).unwrap_or(0);
    match size {
        1 if shown_as_text.unwrap_or(element == "char") => FieldKind::Text,
        1 if !signed || element == "char" => FieldKind::Bytes,
        1 | 2 | 4 | 8 if !is_struct => FieldKind::Array { element_size: size as u8, signed },
        _ => FieldKind::Bytes,
    }
}
