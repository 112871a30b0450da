//! The binary format: a header, a section of type records, and a section of strings.

use std::ops::Range;
use std::sync::Arc;

use super::{TypeId, TypeTag};
use crate::machine::ByteOrder;
use crate::memory::{self, Lazy, OutOfMemory};
use crate::text::until_nul;

const MAGIC: u16 = 0xeb9f;
const HEADER_SIZE: usize = 24;
/// The size of a header that also locates the layout section.
const LAYOUT_HEADER_SIZE: u64 = 32;
/// A record has seven bits for its kind.
const KIND_COUNT: usize = 128;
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
        /// `type`, `string` or `layout`.
        section: &'static str,
        /// Where the header says that it ends.
        end: u64,
        /// The length of the data.
        len: usize,
    },
    /// A record is cut short, or is of a kind whose length nothing gives.
    #[error("BTF type {0} is damaged, or of an unknown kind")]
    BadRecord(TypeId),
    /// A name does not start where a string does. So it is if split BTF is put on the wrong base.
    #[error("BTF type {0} has a bad name: the data is damaged, or of another kernel")]
    BadName(TypeId),
    /// It is a module's, and the kernel's is not at hand.
    #[error("a module's BTF continues that of vmlinux, which is missing")]
    NoBase,
    /// There is no memory for a copy of it.
    #[error("there is no memory for the BTF")]
    OutOfMemory,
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
/// Evidence: `<linux/btf.h>`.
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
    #[inline]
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
    /// In split BTF, the kernel's sections. These continue their ids and the offsets of their strings.
    base: Option<Arc<Self>>,
    /// The id of the first record.
    first_id: TypeId,
    /// Where each record starts in `words`.
    starts: Lazy<Vec<u32>>,
    /// By kind, as the data itself states them: the bytes that follow the three common words, and the
    /// bytes per item.
    layouts: Vec<[u8; 2]>,
}

/// Where the header says that the sections are.
pub(super) struct Header {
    order: ByteOrder,
    types: Range<usize>,
    strings: Range<usize>,
    layouts: Range<usize>,
}

impl Header {
    /// `data` is the start of `len` bytes of BTF.
    pub(super) fn parse(data: &[u8], len: usize) -> Result<Self, BtfError> {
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
        let section =
            |section, offset| {
                let start = header(4) + header(offset);
                let end = start + header(offset + 4);
                (end <= len as u64)
                    .then_some(start as usize..end as usize)
                    .ok_or(BtfError::Truncated { section, end, len })
            };
        let (types, strings) = (section("type", 8)?, section("string", 16)?);
        let layouts = if header(4) >= LAYOUT_HEADER_SIZE { section("layout", 24)? } else { 0..0 };
        Ok(Self { order, types, strings, layouts })
    }
}

impl Sections {
    pub(super) fn parse(data: &[u8], base: Option<&Arc<Self>>) -> Result<Self, BtfError> {
        let Header { order, types, strings, layouts } = Header::parse(data, data.len())?;
        let (types, strings, layouts) = (&data[types], &data[strings], &data[layouts]);
        let word = |bytes: &[u8]| u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        let layouts = layouts.chunks_exact(4).take(KIND_COUNT).map(|layout| [layout[0], layout[1]]);
        let no_memory = |OutOfMemory| BtfError::OutOfMemory;
        let mut words = memory::collect(types.chunks_exact(4).map(word)).map_err(no_memory)?;
        if order != ByteOrder::HOST {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let base_count = base.map_or(Ok(0), |base| base.starts().map(Vec::len));
        Ok(Self {
            words,
            base: base.cloned(),
            first_id: 1 + base_count.map_err(no_memory)? as TypeId,
            strings: memory::concat(&[strings]).map_err(no_memory)?,
            starts: Lazy::default(),
            layouts: memory::collect(layouts).map_err(no_memory)?,
        })
    }

    /// The types end at the first bad record, since nothing says where the next one starts.
    #[inline]
    fn starts(&self) -> Result<&Vec<u32>, OutOfMemory> {
        self.starts.get_or_build(|| {
            let (mut starts, mut start) = (memory::with_capacity(self.words.len() / 5)?, 0);
            while let Some(len) = self.record_len(&self.words[start..]) {
                memory::push(&mut starts, start as u32)?;
                start += len;
            }
            Ok(starts)
        })
    }

    /// The length in words of the record that `words` start with. The layout section gives that of
    /// kinds that are newer than this code.
    fn record_len(&self, words: &[u32]) -> Option<usize> {
        if let Some(found) = Type::read(words) {
            return Some(3 + found.data.len());
        }
        let info = *words.get(1)?;
        let kind = Some((info >> 24 & 0x7f) as usize).filter(|&kind| kind >= KINDS.len())?;
        let inherited = || self.base.as_ref()?.layouts.get(kind);
        let [fixed, each] = self.layouts.get(kind).or_else(inherited)?.map(u64::from);
        let bytes = 12 + fixed + each * u64::from(info & 0xff_ffff);
        (bytes % 4 == 0 && bytes / 4 <= words.len() as u64).then_some((bytes / 4) as usize)
    }

    #[inline]
    pub(super) fn get(&self, id: TypeId) -> Option<Type<'_>> {
        let owner = self.base.as_deref().filter(|_| id < self.first_id).unwrap_or(self);
        match id.checked_sub(owner.first_id) {
            Some(position) => {
                Type::read(&owner.words[*owner.starts().ok()?.get(position as usize)? as usize..])
            }
            None => Type::read(&[0; 3]),
        }
    }

    /// The types of known kinds, without those of the base.
    pub(super) fn types(&self) -> Result<impl Iterator<Item = (TypeId, Type<'_>)>, OutOfMemory> {
        let starts = (self.first_id..).zip(self.starts()?);
        Ok(starts.filter_map(|(id, &at)| Some((id, Type::read(&self.words[at as usize..])?))))
    }

    /// The string at `offset`; empty if there is none.
    #[inline]
    pub(super) fn name(&self, offset: u32) -> &[u8] {
        let (strings, offset) = self.strings_at(offset);
        let rest = strings.get(offset..).unwrap_or_default();
        until_nul(&rest[..rest.len().min(MAX_NAME)])
    }

    /// The section that holds the string at `offset`, and its place in there.
    #[inline]
    fn strings_at(&self, offset: u32) -> (&[u8], usize) {
        let before = self.base.as_ref().map_or(&[][..], |base| &base.strings);
        match (offset as usize).checked_sub(before.len()) {
            Some(own) => (&self.strings, own),
            None => (before, offset as usize),
        }
    }

    pub(super) fn is_split(&self) -> bool {
        self.base.is_some()
    }

    pub(super) fn content(&self) -> (&[u32], &[u8]) {
        (&self.words, &self.strings)
    }

    /// Checks that the records fill their section, and that each name is a whole string.
    pub(super) fn verify(&self) -> Result<(), BtfError> {
        let no_memory = |OutOfMemory| BtfError::OutOfMemory;
        let starts = self.starts().map_err(no_memory)?;
        let last = starts.last().map_or(0, |&start| start as usize);
        if last + self.record_len(&self.words[last..]).unwrap_or(0) != self.words.len() {
            return Err(BtfError::BadRecord(self.first_id + starts.len() as TypeId));
        }
        let is_string = |offset| {
            let (strings, at) = self.strings_at(offset);
            at < strings.len() && (at == 0 || strings[at - 1] == 0)
        };
        let is_sound = |found: &Type<'_>| {
            let has_names = found.is_enum() || found.is_aggregate();
            is_string(found.name) && (!has_names || found.items().all(|item| is_string(item[0])))
        };
        let bad = self.types().map_err(no_memory)?.find(|(_, found)| !is_sound(found));
        bad.map_or(Ok(()), |(id, _)| Err(BtfError::BadName(id)))
    }
}
