//! The nodes of the syntax tree. They have no types yet: those depend on the machine and on BTF.

use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::btf::TypeTag;
use crate::scalar::Scalar;

/// A stretch of the print format's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// A node of one [`Syntax`](super::Syntax).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub(super) std::num::NonZeroU32);

impl NodeId {
    /// Its position among the nodes.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A sequence of nodes: its first, which leads to the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct List(pub(super) Option<NodeId>);

/// An expression, a type or a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node {
    /// An integer constant.
    Number(Span),
    /// A character constant.
    Character(u8),
    /// One or more adjacent string literals, with their quotes.
    String(Span),
    /// An identifier.
    Name(Span),
    /// `REC->name`
    Field(Span),
    /// `base.name`. `base->name` is a member of a dereference.
    Member(NodeId, Span),
    /// `array[index]`
    Index(NodeId, NodeId),
    /// `name(arguments)`. An argument may be a type or a list in braces.
    Call(Span, List),
    /// An arithmetic or logical operator with one operand.
    Unary(UnaryOp, NodeId),
    /// `*pointer`
    Dereference(NodeId),
    /// `&object`
    AddressOf(NodeId),
    /// An operator with two operands.
    Binary(BinaryOp, NodeId, NodeId),
    /// `a ? b : c`. gcc lets `b` be left out, to stand for `a`.
    Conditional(NodeId, Option<NodeId>, NodeId),
    /// `a, b`
    Comma(NodeId, NodeId),
    /// `a = b`, or with an operator, `a += b` and its kin.
    Assign(Option<BinaryOp>, NodeId, NodeId),
    /// `(type) operand`, with the text of the type. With a list in braces it is a compound literal.
    Cast(NodeId, Span, NodeId),
    /// `sizeof` a type or an expression.
    SizeOf(NodeId),
    /// `{ a, b }`, as an initialiser or as an entry of a flag or symbol table.
    Braces(List),
    /// `.name = value` within braces.
    NamedMember(Span, NodeId),
    /// `[index] = value` within braces.
    IndexedElement(NodeId, NodeId),
    /// `_Generic(subject, choices)`
    Generic(NodeId, List),
    /// `type: value` within `_Generic`; without a type, `default: value`.
    Choice(Option<NodeId>, NodeId),

    /// `void`
    VoidType,
    /// An integer type that is the same in every kernel.
    ScalarType(Scalar),
    /// Any other typedef, or a struct, union or enum by its tag.
    NamedType(TypeTag, Span),
    /// A struct that is defined in place. Compile-time assertions make ones that have no size.
    InlineStruct {
        /// It has no named member.
        empty: bool,
    },
    /// `typeof` a type or an expression.
    TypeOf(NodeId),
    /// `__auto_type`
    AutoType,
    /// A pointer to a type.
    PointerType(NodeId),
    /// An array of a type, with its length if that is given.
    ArrayType(NodeId, Option<NodeId>),

    /// `{ statements }`. In parentheses it has the value of the last one.
    Block(List),
    /// `type name = value`
    Declare(NodeId, Span, Option<NodeId>),
    /// `if (a) b else c`
    If(NodeId, NodeId, Option<NodeId>),
    /// `switch (a) { statements }`
    Switch(NodeId, List),
    /// `case first:`, or with a last value, `case first ... last:`.
    Case(NodeId, Option<NodeId>),
    /// `default:`
    Default,
    /// `do body while (0)`
    Once(NodeId),
    /// `break`
    Break,
}

/// A node with its place in the tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) node: Node,
    /// Its successor, if it is in a [`List`].
    pub(super) next: Option<NodeId>,
    /// The number of levels of the tree that it heads.
    pub(super) height: u16,
}
