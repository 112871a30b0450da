//! The binary format: a header, a section of type records, and a section of strings.

use std::sync::OnceLock;

use super::{TypeId, TypeTag};
use crate::machine::ByteOrder;
use crate::text::until_nul;

const MAGIC: u16 = 0xeb9f;
const HEADER_SIZE: usize = 24;
/// The kernel's own limit on the length of a name.
const MAX_NAME: usize = 512;

/// Why data is not BTF that can be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BtfError {
    /// It does not start with BTF's magic number and a whole header.
    #[error("the data does not start with a BTF header")]
    NotBtf,
    /// It has a version other than 1.
    #[error("BTF version {0} is not supported")]
    Version(u8),
    /// A section does not lie inside the data.
    #[error("the BTF {section} section ends at byte {end}, but there are only {len}")]
    Truncated {
        /// `type` or `string`.
        section: &'static str,
        /// Where the header says that it ends.
        end: u64,
        /// The length of the data.
        len: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    Int,
    Pointer,
    Array,
    Struct,
    Union,
    Enum,
    Forward,
    Typedef,
    Volatile,
    Const,
    Restrict,
    Function,
    Prototype,
    Variable,
    DataSection,
    Float,
    DeclarationTag,
    TypeTag,
    Enum64,
}

/// By its number: each kind, the words that follow the three common ones, and the words per item.
const KINDS: [(Kind, u8, u8); 20] = [
    (Kind::Void, 0, 0),
    (Kind::Int, 1, 0),
    (Kind::Pointer, 0, 0),
    (Kind::Array, 3, 0),
    (Kind::Struct, 0, 3),
    (Kind::Union, 0, 3),
    (Kind::Enum, 0, 2),
    (Kind::Forward, 0, 0),
    (Kind::Typedef, 0, 0),
    (Kind::Volatile, 0, 0),
    (Kind::Const, 0, 0),
    (Kind::Restrict, 0, 0),
    (Kind::Function, 0, 0),
    (Kind::Prototype, 0, 2),
    (Kind::Variable, 1, 0),
    (Kind::DataSection, 0, 3),
    (Kind::Float, 0, 0),
    (Kind::DeclarationTag, 1, 0),
    (Kind::TypeTag, 0, 0),
    (Kind::Enum64, 0, 3),
];

/// A type record.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub(super) kind: Kind,
    /// Where its name is among the strings.
    pub(super) name: u32,
    /// An enum is signed; an aggregate's offsets carry bit widths; a forward declares a union.
    pub(super) flag: bool,
    item_words: u8,
    size_or_target: u32,
    /// The words that are particular to its kind, all of them.
    pub(super) data: &'a [u32],
}

impl<'a> Type<'a> {
    /// The record that `words` start with. `None` if it is cut short or of an unknown kind.
    #[inline(always)]
    fn read(words: &'a [u32]) -> Option<Self> {
        let (&[name, info, size_or_target], rest) = words.split_first_chunk()?;
        let &(kind, fixed_words, item_words) = KINDS.get((info >> 24 & 0x7f) as usize)?;
        let len = usize::from(fixed_words) + usize::from(item_words) * (info & 0xff_ffff) as usize;
        let data = rest.get(..len)?;
        Some(Self { kind, name, flag: info >> 31 != 0, item_words, size_or_target, data })
    }

    pub(super) fn size(&self) -> u32 {
        self.size_or_target
    }

    pub(super) fn target(&self) -> TypeId {
        self.size_or_target
    }

    /// Its members, constants or parameters. Each starts with a name.
    #[inline]
    pub(super) fn items(&self) -> std::slice::ChunksExact<'a, u32> {
        self.data.chunks_exact(self.item_words.max(1).into())
    }

    pub(super) fn is_enum(&self) -> bool {
        matches!(self.kind, Kind::Enum | Kind::Enum64)
    }

    pub(super) fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Struct | Kind::Union)
    }

    pub(super) fn is_signed(&self) -> bool {
        if self.kind == Kind::Int { self.data[0] & 1 << 24 != 0 } else { self.flag }
    }

    pub(super) fn is_bool(&self) -> bool {
        self.kind == Kind::Int && self.data[0] & 4 << 24 != 0
    }

    /// The offset and width, in bits, of an integer that does not fill its bytes.
    pub(super) fn bit_field(&self) -> Option<(u32, u32)> {
        let encoding = *self.data.first().filter(|_| self.kind == Kind::Int)?;
        let (offset, width) = (encoding >> 16 & 0xff, encoding & 0xff);
        (width != self.size().wrapping_mul(8)).then_some((offset, width))
    }

    /// The value of one of an enum's constants.
    pub(super) fn constant(&self, position: usize) -> Option<i128> {
        Some(match (self.items().nth(position)?, self.flag) {
            (&[_, value], true) => (value as i32).into(),
            (&[_, value], false) => value.into(),
            (&[_, low, high], true) => i128::from(high as i32) << 32 | i128::from(low),
            (&[_, low, high], false) => i128::from(high) << 32 | i128::from(low),
            _ => return None,
        })
    }

    /// The namespace of its name, if it defines a type. An enum with no constant only declares one.
    pub(super) fn tag(&self) -> Option<TypeTag> {
        match self.kind {
            Kind::Typedef => Some(TypeTag::Typedef),
            Kind::Struct => Some(TypeTag::Struct),
            Kind::Union => Some(TypeTag::Union),
            Kind::Enum | Kind::Enum64 if !self.data.is_empty() => Some(TypeTag::Enum),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct Sections {
    /// The type records, in this machine's byte order.
    words: Vec<u32>,
    strings: Vec<u8>,
    /// Where each record starts in `words`. The first is type 1.
    starts: OnceLock<Vec<u32>>,
}

impl Sections {
    pub(super) fn parse(data: &[u8]) -> Result<Self, BtfError> {
        let order = [ByteOrder::Little, ByteOrder::Big]
            .into_iter()
            .find(|order| data.len() >= HEADER_SIZE && order.u16(data, 0) == Some(MAGIC))
            .ok_or(BtfError::NotBtf)?;
        if data[2] != 1 {
            return Err(BtfError::Version(data[2]));
        }
        let header = |offset| u64::from(order.u32(data, offset).unwrap_or(0));
        if header(4) < HEADER_SIZE as u64 {
            return Err(BtfError::NotBtf);
        }
        let section = |section, offset| {
            let start = header(4) + header(offset);
            let end = start + header(offset + 4);
            (end <= data.len() as u64)
                .then(|| &data[start as usize..end as usize])
                .ok_or(BtfError::Truncated { section, end, len: data.len() })
        };
        let (types, strings) = (section("type", 8)?, section("string", 16)?);
        let word = |bytes: &[u8]| u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        let mut words: Vec<u32> = types.chunks_exact(4).map(word).collect();
        if order != ByteOrder::HOST {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        Ok(Self { words, strings: strings.to_vec(), starts: OnceLock::new() })
    }

    /// The types end at the first bad record, since nothing says where the next one starts.
    #[inline]
    fn starts(&self) -> &[u32] {
        self.starts.get_or_init(|| {
            let (mut starts, mut start) = (Vec::with_capacity(self.words.len() / 5), 0);
            while let Some(found) = Type::read(&self.words[start..]) {
                starts.push(start as u32);
                start += 3 + found.data.len();
            }
            starts
        })
    }

    #[inline]
    pub(super) fn get(&self, id: TypeId) -> Option<Type<'_>> {
        match id.checked_sub(1) {
            Some(position) => {
                Type::read(&self.words[*self.starts().get(position as usize)? as usize..])
            }
            None => Type::read(&[0; 3]),
        }
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeId, Type<'_>)> {
        (1..).zip(self.starts().iter().map_while(|&at| Type::read(&self.words[at as usize..])))
    }

    /// The string at `offset`; empty if there is none.
    #[inline]
    pub(super) fn name(&self, offset: u32) -> &[u8] {
        let rest = self.strings.get(offset as usize..).unwrap_or_default();
        until_nul(&rest[..rest.len().min(MAX_NAME)])
    }
}
