//! Constant text, kept so that it can be printed with one copy of fixed size.

use crate::sink::{ShortText, Sink};

#[derive(Clone, Debug)]
pub(super) enum Literal {
    Short(ShortText),
    Long(Box<[u8]>),
}

impl Literal {
    pub(super) fn new(text: &[u8]) -> Self {
        ShortText::new(text).map_or_else(|| Self::Long(text.into()), Self::Short)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Short(text) => text.bytes(),
            Self::Long(text) => text,
        }
    }

    #[inline]
    pub(super) fn print(&self, out: &mut impl Sink) {
        match self {
            Self::Short(text) => text.print(usize::MAX, out),
            Self::Long(text) => put_long(text, out),
        }
    }
}

#[inline(never)]
fn put_long(text: &[u8], out: &mut impl Sink) {
    out.put(text);
}
