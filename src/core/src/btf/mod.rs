//! The kernel's description of its own types.
//!
//! Loading checks the header and copies the two sections. Each index is built when it is first
//! needed, and every read is checked, so damage deeper in the data only makes types unknown. So does
//! a lack of memory for an index.
//!
//! A module's BTF is split: it holds only what the kernel's lacks, and refers to that for the rest.

mod arguments;
mod names;
mod prototype;
mod raw;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;
use std::sync::Arc;

pub use arguments::put_arguments;
use names::NameIndex;
pub use raw::BtfError;
use raw::{Header, Kind, Sections, Type};

use crate::memory::{Lazy, OutOfMemory};

/// How many types one may be wrapped in or nested in. It is what ends a cycle.
const MAX_DEPTH: usize = 32;

/// How many members one search may look at, anonymous aggregates included.
const MAX_MEMBERS: usize = 1 << 16;

/// The number of a type within one [`Btf`].
pub type TypeId = u32;

/// The namespaces of C's named types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeTag {
    /// A typedef.
    Typedef,
    /// `struct NAME`
    Struct,
    /// `union NAME`
    Union,
    /// `enum NAME`
    Enum,
}

/// What a type is, behind its typedefs and qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `void`
    Void,
    /// `_Bool`
    Bool,
    /// An integer or an enum.
    Integer {
        /// In bytes.
        size: u32,
        /// Whether it is signed.
        signed: bool,
    },
    /// A pointer to the given type.
    Pointer(TypeId),
    /// An array.
    Array {
        /// The type of its elements.
        element: TypeId,
        /// Their number.
        len: u32,
    },
    /// A struct or a union.
    Aggregate {
        /// In bytes.
        size: u32,
    },
    /// A function, a float, a type that is only declared, or a bad id.
    Other,
}

/// A member of a struct or union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its type.
    pub type_id: TypeId,
    /// Its distance from the start of the aggregate.
    pub bit_offset: u32,
    /// Its width if it is a bit-field, else 0.
    pub bit_size: u32,
}

/// A parsed BTF section.
#[derive(Debug)]
pub struct Btf {
    sections: Arc<Sections>,
    /// Whether the base, if there is one, shows that this BTF can mark an enum as signed.
    base_has_signs: bool,
    functions: Lazy<NameIndex<TypeId>>,
    types: Lazy<NameIndex<TypeId>>,
    constants: Lazy<Constants>,
}

#[derive(Debug)]
struct Constants {
    /// An enum, and a position among its constants.
    index: NameIndex<(TypeId, u32)>,
    /// Whether any enum is marked as signed or has 64 bits. BTF has had neither before Linux 6.0.
    has_signs: bool,
}

/// The value of an enum constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    /// Its value.
    pub value: i128,
    /// Its top bit is set, and the data does not say whether that is a sign.
    pub is_sign_guessed: bool,
}

impl Btf {
    /// Copies the content of `/sys/kernel/btf/vmlinux`, of either byte order.
    pub fn parse(data: &[u8]) -> Result<Self, BtfError> {
        Ok(Self::new(Sections::parse(data, None)?, false))
    }

    /// Copies the content of `/sys/kernel/btf/MODULE`. Ids reach into `base`, which is the kernel's,
    /// but names are looked up among the module's own types only.
    pub fn parse_split(data: &[u8], base: &Self) -> Result<Self, BtfError> {
        if base.is_split() {
            return Err(BtfError::NoBase);
        }
        let has_signs = base.constants().map_err(|OutOfMemory| BtfError::OutOfMemory)?.has_signs;
        Ok(Self::new(Sections::parse(data, Some(&base.sections))?, has_signs))
    }

    fn new(sections: Sections, base_has_signs: bool) -> Self {
        let (functions, types, constants) = Default::default();
        Self { sections: Arc::new(sections), base_has_signs, functions, types, constants }
    }

    /// How many bytes [`Self::check_header`] needs.
    pub const HEADER_LEN: usize = 32;

    /// Checks that a file of `len` bytes, which begins with `start`, is BTF and is not cut.
    pub fn check_header(start: &[u8], len: usize) -> Result<(), BtfError> {
        Header::parse(start, len).map(drop)
    }

    /// Looks for the damage that would otherwise only make types unknown, or misname them.
    pub fn verify(&self) -> Result<(), BtfError> {
        self.sections.verify()
    }

    /// Whether it is a module's.
    pub fn is_split(&self) -> bool {
        self.sections.is_split()
    }

    /// Whether both have the same types and strings.
    pub fn has_same_content(&self, other: &Self) -> bool {
        self.sections.content() == other.sections.content()
    }

    /// Its size and a hash, by which a message tells it from another.
    pub fn summary(&self) -> String {
        let content @ (words, strings) = self.sections.content();
        let hash = foldhash::quality::FixedState::default().hash_one(content) as u32;
        format!("{} bytes with the hash {hash:08x}", 4 * words.len() + strings.len())
    }

    fn constants(&self) -> Result<&Constants, OutOfMemory> {
        self.constants.get_or_build(|| self.index_constants())
    }

    /// Whether any enum has a constant of this name.
    pub fn has_constant(&self, name: &[u8]) -> bool {
        self.constants().is_ok_and(|all| all.index.find(&self.sections, name).next().is_some())
    }

    /// The value of an enum constant. `None` also if constants of that name disagree.
    pub fn constant(&self, name: &[u8]) -> Option<Constant> {
        let Constants { index, has_signs } = self.constants().ok()?;
        let mut values = index
            .find(&self.sections, name)
            .filter_map(|(id, position)| self.sections.get(id)?.constant(position as usize));
        let first = values.next()?;
        let is_sign_guessed = !has_signs && first > i32::MAX.into();
        // A small negative number is far likelier than a mask with its top 16 bits set.
        let is_negative = is_sign_guessed && first >= 0xffff_0000;
        let value = if is_negative { (first as i32).into() } else { first };
        values.all(|value| value == first).then_some(Constant { value, is_sign_guessed })
    }

    fn index_constants(&self) -> Result<Constants, OutOfMemory> {
        let mut has_signs = self.base_has_signs;
        let enums = self.sections.types()?.filter(|(_, found)| found.is_enum());
        let constants = enums.flat_map(|(id, found)| {
            has_signs |= found.flag || found.kind == Kind::Enum64;
            (0..).zip(found.items()).map(move |(position, item)| (item[0], (id, position)))
        });
        let index = NameIndex::new(&self.sections, constants)?;
        Ok(Constants { index, has_signs })
    }

    /// The type with this name. `None` also if types of that name differ in size.
    pub fn named_type(&self, tag: TypeTag, name: &[u8]) -> Option<TypeId> {
        let mut ids = self.types_called(tag, name);
        let first = ids.next()?;
        let size = self.extent(first);
        ids.all(|id| self.extent(id) == size).then_some(first)
    }

    /// Whether any type has this name.
    pub fn has_type(&self, tag: TypeTag, name: &[u8]) -> bool {
        self.types_called(tag, name).next().is_some()
    }

    fn types_called(&self, tag: TypeTag, name: &[u8]) -> impl Iterator<Item = TypeId> {
        let index = self.types.get_or_build(|| self.index_of(|found| found.tag().is_some()));
        let ids = index.into_iter().flat_map(move |index| index.find(&self.sections, name));
        ids.filter(move |&id| self.sections.get(id).is_some_and(|found| found.tag() == Some(tag)))
    }

    /// What a type is.
    pub fn shape(&self, id: TypeId) -> Shape {
        let Some(found) = self.resolve(id) else { return Shape::Other };
        match found.kind {
            Kind::Void => Shape::Void,
            Kind::Int if found.is_bool() => Shape::Bool,
            Kind::Int | Kind::Enum | Kind::Enum64 => {
                Shape::Integer { size: found.size(), signed: found.is_signed() }
            }
            Kind::Pointer => Shape::Pointer(found.target()),
            Kind::Array => Shape::Array { element: found.data[0], len: found.data[2] },
            Kind::Struct | Kind::Union => Shape::Aggregate { size: found.size() },
            _ => Shape::Other,
        }
    }

    /// A member of a struct or union, or of an anonymous one inside it.
    pub fn member(&self, id: TypeId, name: &[u8]) -> Option<Member> {
        self.search_members(id, name, MAX_DEPTH, &mut { MAX_MEMBERS })
    }

    fn search_members(
        &self,
        id: TypeId,
        name: &[u8],
        depth: usize,
        budget: &mut usize,
    ) -> Option<Member> {
        let found = self.resolve(id).filter(Type::is_aggregate)?;
        for item in found.items() {
            *budget = budget.checked_sub(1)?;
            let own_name = self.sections.name(item[0]);
            if own_name.is_empty() {
                if let Some(inner) =
                    self.search_members(item[1], name, depth.checked_sub(1)?, budget)
                {
                    let outer = self.place(&found, item);
                    let bit_offset = outer.bit_offset.checked_add(inner.bit_offset)?;
                    return Some(Member { bit_offset, ..inner });
                }
            } else if own_name == name {
                return Some(self.place(&found, item));
            }
        }
        None
    }

    /// A bit-field's width is beside its offset if the aggregate has its flag, else in its type.
    fn place(&self, aggregate: &Type<'_>, item: &[u32]) -> Member {
        let (type_id, offset) = (item[1], item[2]);
        if aggregate.flag {
            return Member { type_id, bit_offset: offset & 0xff_ffff, bit_size: offset >> 24 };
        }
        let (skip, bit_size) = self.resolve(type_id).and_then(|found| found.bit_field()).unzip();
        let bit_offset = offset.saturating_add(skip.unwrap_or(0));
        Member { type_id, bit_offset, bit_size: bit_size.unwrap_or(0) }
    }

    /// A type's size, as bytes and pointers, since BTF does not say how large a pointer is.
    fn extent(&self, mut id: TypeId) -> Option<(u64, u64)> {
        let mut count = 1u64;
        for _ in 0..MAX_DEPTH {
            match self.shape(id) {
                Shape::Array { element, len } => {
                    (id, count) = (element, count.checked_mul(len.into())?);
                }
                Shape::Integer { size, .. } | Shape::Aggregate { size } => {
                    return Some((count.checked_mul(size.into())?, 0));
                }
                Shape::Bool => return Some((count, 0)),
                Shape::Pointer(_) => return Some((0, count)),
                Shape::Void | Shape::Other => break,
            }
        }
        None
    }

    /// The type behind typedefs and qualifiers.
    #[inline]
    fn resolve(&self, mut id: TypeId) -> Option<Type<'_>> {
        for _ in 0..MAX_DEPTH {
            let found = self.sections.get(id)?;
            match found.kind {
                Kind::Typedef | Kind::Volatile | Kind::Const | Kind::Restrict | Kind::TypeTag => {
                    id = found.target();
                }
                _ => return Some(found),
            }
        }
        None
    }

    /// The prototype of a function. The compiler's copies, such as `name.isra.0`, share it.
    #[inline]
    fn prototype(&self, symbol: &[u8]) -> Option<Type<'_>> {
        let name = &symbol[..memchr::memchr(b'.', symbol).unwrap_or(symbol.len())];
        let index = self
            .functions
            .get_or_build(|| self.index_of(|found| found.kind == Kind::Function))
            .ok()?;
        let function = self.sections.get(index.find(&self.sections, name).next()?)?;
        self.sections.get(function.target()).filter(|found| found.kind == Kind::Prototype)
    }

    fn index_of(
        &self,
        wanted: impl Fn(&Type<'_>) -> bool,
    ) -> Result<NameIndex<TypeId>, OutOfMemory> {
        let types = self.sections.types()?.filter(|(_, found)| wanted(found));
        NameIndex::new(&self.sections, types.map(|(id, found)| (found.name, id)))
    }
}
