//! Pointers to data in the record, or in the format itself.

use std::sync::Arc;

use super::context::{Context, Evaluated, Fault};
use super::number::Number;
use crate::format::Layout;
use crate::text::until_nul;

#[derive(Clone, Debug)]
pub(super) enum Source {
    Field(Layout),
    /// A string literal with its NUL, or a constant array.
    Constant(Arc<[u8]>),
}

/// An address: an offset in bytes from the start of a source's data.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) source: Source,
    pub(super) offset: Number,
}

/// The data at a place.
pub(super) struct Resolved<'a> {
    /// Everything from there to the end of the record. C lets a format read past a field.
    pub(super) rest: &'a [u8],
    /// The distance to the end of the field, which a cut record may not reach.
    pub(super) own_len: usize,
}

impl<'a> Resolved<'a> {
    /// The rest of the field.
    pub(super) fn own(&self) -> Evaluated<&'a [u8]> {
        self.rest.get(..self.own_len).ok_or(Fault::Outside)
    }

    /// The text up to a NUL, the end of the field or `limit`.
    #[inline]
    pub(super) fn string(&self, limit: usize) -> Evaluated<&'a [u8]> {
        let len = self.own_len.min(limit);
        let text = until_nul(&self.rest[..len.min(self.rest.len())]);
        let is_cut = text.len() == self.rest.len() && text.len() < len;
        if is_cut { Err(Fault::Outside) } else { Ok(text) }
    }
}

impl Place {
    pub(super) fn new(source: Source) -> Self {
        Self { source, offset: Number::Constant(0) }
    }

    // With `print::op::run`, saves 1 to 2% of the instructions of printing.
    #[inline(always)]
    pub(super) fn resolve<'a>(&'a self, context: &Context<'a>) -> Evaluated<Resolved<'a>> {
        let (data, extent) = match &self.source {
            Source::Field(layout) => {
                let extent = layout.extent(context.record, context.machine.order);
                (context.record, extent.ok_or(Fault::Outside)?)
            }
            Source::Constant(bytes) => (&bytes[..], 0..bytes.len()),
        };
        let start = (extent.start as u64).wrapping_add(self.offset.evaluate(context)?);
        let start = usize::try_from(start).map_err(|_| self.overrun())?;
        let rest = data.get(start..).ok_or(self.overrun())?;
        Ok(Resolved { rest, own_len: extent.end.saturating_sub(start) })
    }

    /// What it means to read past the data. What follows a constant in the kernel is not known.
    #[inline]
    pub(super) fn overrun(&self) -> Fault {
        if matches!(self.source, Source::Field(_)) { Fault::Outside } else { Fault::Unknown }
    }

    /// The bytes there, if they do not depend on the record.
    pub(super) fn constant(&self) -> Option<&[u8]> {
        let Source::Constant(bytes) = &self.source else { return None };
        bytes.get(usize::try_from(self.offset.constant()?).ok()?..)
    }
}
