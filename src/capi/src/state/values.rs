//! Reading the values of fields from a record, whose size the caller may not have set.

use std::ffi::c_int;
use std::ptr::NonNull;

use tep_core::ByteOrder;
use tep_core::format::{CommonFields, FieldFlags, Layout};
use tep_core::sink::{Scratch, Sink};

use super::event::Event;
use super::handle::Handle;
use crate::ffi::{CField, Call, Record, Seq};

fn end_of(layout: &Layout) -> usize {
    (layout.offset as usize).saturating_add(layout.size as usize)
}

/// The trace that a field is from. A field that the caller made is from none.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub(crate) Option<&'a Handle>);

impl<'a> Reader<'a> {
    /// The trace of the field's event.
    #[inline]
    pub(crate) fn of(call: &'a Call, field: CField<'_>) -> Self {
        // SAFETY: a valid field's event is NULL or in a live handle.
        Self(
            NonNull::new(field.event())
                .and_then(|event| unsafe { call.get((*event.as_ptr()).tep) }),
        )
    }

    #[inline]
    pub(crate) fn order(self) -> ByteOrder {
        self.0.map_or(ByteOrder::HOST, Handle::order)
    }

    /// The data of a record. If its size is not set, it is taken to reach `end`, within a page.
    fn data<'r>(self, record: Record<'r>, end: usize) -> &'r [u8] {
        record.sized_data().unwrap_or_else(|| {
            let settings = self.0.map(|handle| *handle.settings()).unwrap_or_default();
            // SAFETY: each use in this file gives the end of a field, or of its data, as `end`.
            unsafe { record.unsized_data(end.min(settings.largest_record())) }
        })
    }

    /// The number in a field, extended with zeros.
    #[inline(always)] // Saves 5% of reading a field by name.
    pub(crate) fn number(self, field: CField<'_>, record: Record<'_>) -> Option<u64> {
        match record.sized_data() {
            Some(data) => field.place().unsigned(data, self.order()),
            None => self.number_without_size(field.place(), record),
        }
    }

    #[cold]
    fn number_without_size(self, layout: Layout, record: Record<'_>) -> Option<u64> {
        layout.unsigned(self.data(record, end_of(&layout)), self.order())
    }

    /// The data of a field, or what a dynamic one locates.
    pub(crate) fn bytes<'r>(self, field: CField<'_>, record: Record<'r>) -> Option<&'r [u8]> {
        let layout = field.layout();
        let extent = layout.extent(self.data(record, end_of(&layout)), self.order())?;
        self.data(record, extent.end.max(extent.start)).get(extent)
    }

    /// How many bytes of the record `data` the printing of a field may read, for a call that is not
    /// told the record's length. `prefix` gives so many of its first bytes, and `text_len` measures
    /// a string at an offset, up to a limit.
    pub(crate) fn printed_len<'d>(
        self,
        field: CField<'_>,
        event: Option<&Event>,
        prefix: impl FnOnce(usize) -> &'d [u8],
        text_len: impl FnOnce(usize, usize) -> usize,
    ) -> Option<usize> {
        const ASSUMED_SIZE: usize = 4096;
        let layout = field.layout();
        let end = end_of(&layout);
        if layout.trailing {
            let is_text = layout.flags.has(FieldFlags::STRING);
            return Some(
                end + if is_text { text_len(end, ASSUMED_SIZE.saturating_sub(end)) } else { 0 },
            );
        }
        // A conversion may take its width from another field.
        let others = event.map_or(&[][..], |event| &event.format.fields);
        let fixed = others.iter().map(|other| end_of(&other.layout)).fold(end, usize::max);
        Some(fixed.max(layout.extent(prefix(fixed), self.order())?.end.min(ASSUMED_SIZE)))
    }
}

impl Handle {
    /// The value of one of the fields that every record starts with.
    #[inline]
    pub(crate) fn common_value(
        &self,
        record: Record<'_>,
        field: impl FnOnce(&CommonFields) -> &Layout,
    ) -> Option<c_int> {
        let layout = field(&self.events.common);
        let value = match record.sized_data() {
            Some(data) => self.order().read(data, layout.offset as usize, layout.size as usize),
            None => Reader(Some(self)).number_without_size(*layout, record),
        };
        value.map(|value| value as c_int)
    }

    /// The id of a record's event.
    #[inline]
    pub(crate) fn event_id(&self, record: Record<'_>) -> Option<c_int> {
        match record.sized_data() {
            Some(data) => self.events.common.read_event_id(data, self.order()),
            None => self.common_value(record, |common| &common.event_id),
        }
    }

    /// The event of a record, as a lookup that the caller asked for. As in libtraceevent, a negative
    /// size gives none.
    #[inline]
    pub(crate) fn look_up_event(&self, record: Record<'_>) -> Option<&Event> {
        self.events.look_up_id((record.size() >= 0).then(|| self.event_id(record))??)
    }
}

/// Why a field gave no value.
#[derive(Clone, Copy)]
pub(crate) enum FieldError {
    NotFound,
    Unreadable,
    /// Either of those, in a call that was to print it.
    Unprintable,
}

impl FieldError {
    /// Writes libtraceevent's message. `name` is copied first, since it may lie in `out`.
    #[cold]
    pub(crate) fn print(self, name: Option<&[u8]>, out: &mut Seq<'_>) {
        let (before, after) = match self {
            Self::NotFound => ("<CANT FIND FIELD ", ">"),
            Self::Unreadable => (" ", "=INVALID"),
            Self::Unprintable => ("CAN'T FIND FIELD \"", "\""),
        };
        let mut text = Scratch::default();
        for part in [before.as_bytes(), name.unwrap_or(b"(null)"), after.as_bytes()] {
            text.put(part);
        }
        out.put(text.text());
    }
}
