//! The kernel's description of its own types.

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
pub struct Btf {}

impl Btf {
    /// The value of an enum constant. `None` also if constants of that name disagree.
    pub fn constant(&self, _name: &[u8]) -> Option<i128> {
        None
    }

    /// The type with this name. `None` also if types of that name differ in size.
    pub fn named_type(&self, _tag: TypeTag, _name: &[u8]) -> Option<TypeId> {
        None
    }

    /// What a type is.
    pub fn shape(&self, _id: TypeId) -> Shape {
        Shape::Other
    }

    /// A member of a struct or union, or of an anonymous one inside it.
    pub fn member(&self, _id: TypeId, _name: &[u8]) -> Option<Member> {
        None
    }
}
