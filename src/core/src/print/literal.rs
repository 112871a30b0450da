//! Constant text, kept so that it can be printed with one copy of fixed size.

use crate::sink::Sink;

const BLOCK: usize = 32;

#[derive(Clone, Debug)]
pub(super) enum Literal {
    Short([u8; BLOCK], u8),
    Long(Box<[u8]>),
}

impl Literal {
    pub(super) fn new(text: &[u8]) -> Self {
        let mut block = [0; BLOCK];
        let Some(start) = block.get_mut(..text.len()) else { return Self::Long(text.into()) };
        start.copy_from_slice(text);
        Self::Short(block, text.len() as u8)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Short(block, len) => &block[..usize::from(*len)],
            Self::Long(text) => text,
        }
    }

    #[inline(always)]
    pub(super) fn print(&self, out: &mut impl Sink) {
        match self {
            Self::Short(block, len) => out.put_block(block, (*len).into()),
            Self::Long(text) => put_long(text, out),
        }
    }
}

#[inline(never)]
fn put_long(text: &[u8], out: &mut impl Sink) {
    out.put(text);
}
