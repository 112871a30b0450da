//! C's types, from the syntax, from the fields' declarations and from BTF.

use std::rc::Rc;

use super::Compiler;
use crate::arithmetic::Int;
use crate::btf::{Shape, TypeId, TypeTag};
use crate::format::{Field, FieldFlags};
use crate::limits::MAX_NESTING;
use crate::scalar::{Literal, Rank, Scalar, is_at_least_long, is_qualifier};
use crate::syntax::{Node, NodeId};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Void,
    Scalar(Scalar),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Option<u64>),
    /// A struct or union: its size, and its BTF type if there is one.
    Aggregate(u64, Option<TypeId>),
    /// Not looked up yet. Most pointers are never followed, and indexing BTF takes time.
    Named(TypeTag, Rc<[u8]>),
    /// A BTF type that has not been looked into yet.
    Btf(TypeId),
    Unknown,
}

impl Type {
    pub(super) fn pointer_to(target: Self) -> Self {
        // Each `&` and `typeof` can add a level, and dropping the result recurses.
        let levels =
            std::iter::successors(Some(&target), |ty| ty.target()).take(MAX_NESTING).count();
        Self::Pointer(Rc::new(if levels < MAX_NESTING { target } else { Self::Unknown }))
    }

    pub(super) fn string() -> Self {
        Self::pointer_to(Self::Scalar(Scalar::CHAR))
    }

    /// Whether it points to plain `char`s, or is an array of them.
    pub(super) fn is_string(&self) -> bool {
        matches!(self.target(), Some(Self::Scalar(Scalar { rank: Rank::PlainChar, .. })))
    }

    /// What a pointer points to, or what an array holds.
    pub(super) fn target(&self) -> Option<&Self> {
        if let Self::Pointer(target) | Self::Array(target, _) = self { Some(target) } else { None }
    }

    /// The type that a field's declaration spells, without its brackets.
    fn declared(declaration: &str) -> Self {
        let base = declaration.split('*').next().unwrap_or_default().trim_end();
        let words: Vec<_> =
            base.split(' ').map(str::as_bytes).filter(|word| !is_qualifier(word)).collect();
        let base_type = match (Scalar::named(base), &words[..]) {
            (Some(scalar), _) => Self::Scalar(scalar),
            (_, [b"void"]) => Self::Void,
            (_, [b"struct", name]) => Self::Named(TypeTag::Struct, (*name).into()),
            (_, [b"union", name]) => Self::Named(TypeTag::Union, (*name).into()),
            (_, [b"enum", name]) => Self::Named(TypeTag::Enum, (*name).into()),
            (_, [name]) => Self::Named(TypeTag::Typedef, (*name).into()),
            _ => Self::Unknown,
        };
        declaration.matches('*').fold(base_type, |target, _| Self::pointer_to(target))
    }
}

impl Compiler<'_> {
    /// The type that a node names, or the type of the expression that it is.
    pub(super) fn type_of(&mut self, id: NodeId) -> Type {
        if self.visit(id).is_err() {
            return Type::Unknown;
        }
        match self.syntax.node(id) {
            Node::VoidType => Type::Void,
            Node::ScalarType(scalar) => Type::Scalar(scalar.settled(self.machine.long_size)),
            Node::NamedType(tag, name) => Type::Named(tag, self.syntax.text(name).into()),
            Node::InlineStruct { empty: true } => Type::Aggregate(0, None),
            Node::InlineStruct { .. } | Node::AutoType => Type::Unknown,
            Node::TypeOf(subject) => self.type_of(subject),
            Node::PointerType(target) => Type::pointer_to(self.type_of(target)),
            Node::ArrayType(element, len) => {
                let len = len.and_then(|len| self.constant(len, Int::U64));
                let Type::Pointer(element) = Type::pointer_to(self.type_of(element)) else {
                    return Type::Unknown;
                };
                Type::Array(element, len)
            }
            // `sizeof(x)` and `typeof(x)` do not show whether `x` is a type.
            Node::Name(name) if !self.scope.has(self.syntax.text(name)) => {
                match self.lookup(TypeTag::Typedef, self.syntax.text(name)) {
                    Some(ty) => ty,
                    None => self.expression(id).ty,
                }
            }
            _ => self.without_effects(|compiler| compiler.expression(id).ty),
        }
    }

    /// Looks a type up, if it has not been.
    pub(super) fn resolve(&mut self, ty: Type) -> Type {
        match ty {
            Type::Named(tag, name) => self.lookup(tag, &name).unwrap_or_else(|| {
                self.note_unknown(&name);
                Type::Unknown
            }),
            Type::Btf(id) => self.shape_of(id),
            _ => ty,
        }
    }

    fn lookup(&mut self, tag: TypeTag, name: &[u8]) -> Option<Type> {
        if let Some(id) = self.types.named_type(tag, name) {
            return Some(self.shape_of(id));
        }
        if tag == TypeTag::Typedef && self.machine.long_size == 8 && is_at_least_long(name) {
            return Some(Type::Scalar(Scalar::U64));
        }
        // A field of that type gives its size and sign.
        self.spend(self.event.fields.len()).ok()?;
        let wanted = Type::Named(tag, name.into());
        let field = self.event.fields.iter().find(|field| {
            field.element_type().as_bytes().ends_with(name)
                && field.stated_element_size().is_some()
                && Type::declared(field.element_type()) == wanted
        })?;
        Some(sized_type(field, field.stated_element_size()?, &wanted))
    }

    fn shape_of(&self, id: TypeId) -> Type {
        match self.btf().map_or(Shape::Other, |btf| btf.shape(id)) {
            Shape::Void => Type::Void,
            Shape::Bool => Type::Scalar(Scalar::BOOL),
            Shape::Integer { size, signed } => Int::sized(size, signed)
                .map_or(Type::Aggregate(size.into(), None), |int| Type::Scalar(Scalar::of(int))),
            Shape::Pointer(target) => Type::pointer_to(Type::Btf(target)),
            Shape::Array { element, len } => {
                Type::Array(Rc::new(Type::Btf(element)), Some(len.into()))
            }
            Shape::Aggregate { size } => Type::Aggregate(size.into(), Some(id)),
            Shape::Other => Type::Unknown,
        }
    }

    pub(super) fn size_of(&mut self, ty: &Type) -> Option<u64> {
        let (mut ty, mut count) = (ty.clone(), 1u64);
        // BTF can describe an array of itself.
        for _ in 0..MAX_NESTING {
            let size = match self.resolve(ty) {
                Type::Array(element, len) => {
                    (ty, count) = ((*element).clone(), count.checked_mul(len?)?);
                    continue;
                }
                Type::Void => 1,
                Type::Aggregate(size, _) => size,
                sized @ (Type::Scalar(_) | Type::Pointer(_)) => self.int_of(&sized).size.into(),
                _ => return None,
            };
            return count.checked_mul(size);
        }
        None
    }

    /// The type of `REC->field`. The size and sign that the format gives come before the declaration.
    pub(super) fn field_type(&mut self, field: &Field) -> Type {
        let declared = Type::declared(field.element_type());
        if field.layout.flags.has(FieldFlags::DYNAMIC) {
            // The field itself is the word that locates the data.
            return sized_type(field, field.layout.size, &Type::Unknown);
        }
        let (is_array, element_size) = self.true_shape(field, &declared);
        let element = match element_size {
            Some(size)
                if matches!(declared, Type::Pointer(_))
                    && size == self.machine.long_size.into() =>
            {
                declared
            }
            Some(size) => match (sized_type(field, size, &declared), &declared) {
                (Type::Scalar(found), Type::Scalar(named))
                    if named.on(self.machine.long_size).size == size as u8 =>
                {
                    Type::Scalar(
                        Scalar::new(named.rank, found.signed).settled(self.machine.long_size),
                    )
                }
                // The name is kept, so that its members can be looked up in BTF.
                (Type::Aggregate(..), Type::Named(..)) => declared,
                (sized, _) => sized,
            },
            None => declared,
        };
        if !is_array {
            return element;
        }
        let unit = self.size_of(&element).filter(|_| !field.layout.trailing);
        let len = unit.and_then(|unit| u64::from(field.layout.size).checked_div(unit));
        Type::Array(Rc::new(element), len)
    }

    /// Whether a field is an array, and the size of its elements, where the declarations of old
    /// kernels contradict the size of the field.
    fn true_shape(&mut self, field: &Field, declared: &Type) -> (bool, Option<u32>) {
        let (size, is_array) = (field.layout.size, field.layout.is_array());
        let Type::Scalar(scalar) = declared else { return (is_array, field.stated_element_size()) };
        let unit = u32::from(scalar.on(self.machine.long_size).size);
        if !is_array && size > 8 && size % unit == 0 {
            // The brackets are missing.
            return (true, Some(unit));
        }
        if size > 0 && field.array_len > 0 && field.array_len.checked_mul(unit) != Some(size) {
            // Up to Linux 3.13, an array could get the declaration of another event's array.
            let by_use = size.checked_div(self.indexed_len(field)).filter(|&unit| unit <= 8);
            return (true, by_use.or(field.stated_element_size()));
        }
        (is_array, field.stated_element_size())
    }

    /// How many elements the print format reads of an array, if it reads several. Otherwise 0.
    fn indexed_len(&mut self, field: &Field) -> u32 {
        let syntax = self.syntax;
        if self.spend(syntax.node_count()).is_err() {
            return 0;
        }
        let indexes = syntax.nodes().filter_map(|node| {
            let Node::Index(array, index) = node else { return None };
            let (Node::Field(name), Node::Number(index)) = (syntax.node(array), syntax.node(index))
            else {
                return None;
            };
            let index = Literal::parse(syntax.text(index))?.value;
            u16::try_from(index).ok().filter(|_| syntax.text(name) == field.name.as_bytes())
        });
        let len = indexes.max().map_or(0, |last| u32::from(last) + 1);
        if len > 1 && field.layout.size % len == 0 { len } else { 0 }
    }

    /// The type of a field or of its elements, by name, for the sake of its members.
    pub(super) fn declared_type(&mut self, field: &Field) -> Type {
        self.resolve(Type::declared(field.element_type()))
    }

    /// The type of a result that has this size and sign.
    pub(super) fn arithmetic_type(&self, int: Int, operands: &[&Type]) -> Scalar {
        let rank = |ty: &&Type| match ty {
            Type::Scalar(scalar) => scalar.rank,
            Type::Pointer(_) => Rank::Long,
            _ => Rank::LongLong,
        };
        let widest = Scalar::new(operands.iter().map(rank).fold(Rank::Int, Rank::max), int.signed);
        if widest.on(self.machine.long_size) == int { widest } else { Scalar::of(int) }
    }
}

fn sized_type(field: &Field, size: u32, declared: &Type) -> Type {
    let is_aggregate = matches!(declared, Type::Named(TypeTag::Struct | TypeTag::Union, _));
    match Int::sized(size, field.layout.flags.has(FieldFlags::SIGNED)) {
        Some(int) if !is_aggregate => Type::Scalar(Scalar::of(int)),
        _ => Type::Aggregate(size.into(), None),
    }
}
