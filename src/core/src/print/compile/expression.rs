//! Names and constants, and the way to every other kind of operand.

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::Int;
use crate::print::number::Number;
use crate::scalar::{Literal, Rank, Scalar};
use crate::syntax::{List, Node, NodeId};

impl<'a> Compiler<'a> {
    /// Compiles an expression that is not an operator's. Its frame is on the stack once for each level
    /// of nesting, so each arm is a call of a function that is not inlined.
    pub(super) fn operand(&mut self, id: NodeId) -> Typed {
        if let Err(fault) = self.visit(id) {
            return Typed::int(Number::Fault(fault));
        }
        let syntax = self.syntax;
        match syntax.node(id) {
            Node::Number(_) | Node::Character(_) | Node::String(_) => self.literal(id),
            Node::Name(name) => self.name(syntax.text(name)),
            Node::Field(name) => self.field(syntax.text(name)),
            Node::Member(base, name) => self.member(base, syntax.text(name)),
            Node::Index(array, index) => self.index(array, index),
            Node::Dereference(pointer) => self.pointee(pointer),
            Node::AddressOf(object) => self.address_of(object),
            Node::Call(name, arguments) => self.call(syntax.text(name), arguments),
            Node::Binary(_, buffer, len) if self.is_scratch_end(buffer, len) => self.scratch_end(),
            Node::Assign(operator, target, value) => self.assign(operator, target, value),
            Node::Cast(target, _, braces) => self.compound_literal(target, braces),
            Node::SizeOf(operand) => self.size_of_node(operand),
            Node::Braces(_) => self.initialize(Type::Unknown, id),
            Node::Generic(subject, choices) => self.generic(subject, choices),
            Node::Block(statements) => self.block(statements),
            _ => Typed::unknown(),
        }
    }

    #[inline(never)]
    fn literal(&mut self, id: NodeId) -> Typed {
        match self.syntax.node(id) {
            Node::Number(span) => {
                Literal::parse(self.syntax.text(span)).map_or_else(Typed::unknown, |literal| {
                    Typed::number(
                        Number::Constant(literal.value),
                        literal.scalar(self.machine.long_size),
                    )
                })
            }
            Node::Character(byte) => Typed::int(Number::Constant(byte.into())),
            Node::String(span) => Typed::string_literal(self.syntax.string(span)),
            _ => Typed::unknown(),
        }
    }

    #[inline(never)]
    fn pointee(&mut self, pointer: NodeId) -> Typed {
        let pointer = self.read(pointer);
        self.dereference(pointer)
    }

    #[inline(never)]
    fn compound_literal(&mut self, ty: NodeId, braces: NodeId) -> Typed {
        let ty = self.type_of(ty);
        self.initialize(ty, braces)
    }

    #[inline(never)]
    fn size_of_node(&mut self, operand: NodeId) -> Typed {
        let ty = self.type_of(operand);
        let size = self.size_of(&ty).map_or(Number::UNKNOWN, Number::Constant);
        Typed::number(size, Scalar::SIZE.settled(self.machine.long_size))
    }

    /// Compiles an expression and reads its value.
    pub(super) fn read(&mut self, id: NodeId) -> Typed {
        let typed = self.expression(id);
        self.load(typed)
    }

    pub(super) fn integer(&mut self, id: NodeId, int: Int) -> Number {
        let typed = self.read(id);
        self.int_from(typed, int)
    }

    pub(super) fn constant(&mut self, id: NodeId, int: Int) -> Option<u64> {
        self.integer(id, int).constant()
    }

    pub(super) fn test(&mut self, id: NodeId) -> Number {
        let typed = self.read(id);
        self.test_from(typed.value)
    }

    #[inline(never)]
    fn name(&mut self, name: &[u8]) -> Typed {
        if let Some(variable) = self.scope.get(name) {
            return variable.clone();
        }
        if name == b"NULL" {
            return Typed {
                value: Value::Number(Number::Constant(0)),
                ty: Type::pointer_to(Type::Void),
            };
        }
        if let Some(value) = self.enum_constant(name) {
            let scalar = match value {
                _ if i32::try_from(value).is_ok() => Scalar::INT,
                _ if u32::try_from(value).is_ok() => Scalar::new(Rank::Int, false),
                _ => Scalar::new(Rank::LongLong, value < 0),
            };
            return Typed::number(Number::Constant(value as u64), scalar);
        }
        // A function stands for its address. The value of a variable is not in the trace.
        match self.symbol_address(name) {
            Some((address, true)) => self.kernel_pointer(address),
            _ => {
                self.note_unknown(name);
                Typed::unknown()
            }
        }
    }

    pub(super) fn symbol_address(&mut self, name: &[u8]) -> Option<(u64, bool)> {
        self.usage.consulted_symbols = true;
        let is_constant_by_name = !name.iter().any(u8::is_ascii_lowercase);
        if is_constant_by_name {
            return None;
        }
        // The scan of the table is counted, so that a format cannot ask for very many.
        self.spend(256).ok()?;
        self.definitions.kernel().symbols.address_of(name)
    }

    pub(super) fn kernel_pointer(&self, address: u64) -> Typed {
        let address = Number::Constant(self.address().wrap(address));
        Typed { value: Value::Number(address), ty: Type::pointer_to(Type::Void) }
    }

    #[inline(never)]
    fn generic(&mut self, subject: NodeId, choices: List) -> Typed {
        let subject = self.without_effects(|compiler| compiler.read(subject).ty);
        let mut chosen = None;
        for choice in self.syntax.items(choices).filter(|_| subject != Type::Unknown) {
            let Node::Choice(target, value) = self.syntax.node(choice) else { continue };
            match target.map(|target| self.type_of(target)) {
                None => chosen = Some(value),
                Some(target) if self.are_compatible(&target, &subject) => {
                    return self.expression(value);
                }
                Some(_) => {}
            }
        }
        chosen.map_or_else(Typed::unknown, |value| self.expression(value))
    }

    pub(super) fn are_compatible(&mut self, a: &Type, b: &Type) -> bool {
        let is_plain_char =
            |ty: &Type| matches!(ty, Type::Scalar(Scalar { rank: Rank::PlainChar, .. }));
        a == b
            || (is_plain_char(a) && is_plain_char(b))
            || (self.resolve(a.clone()) == self.resolve(b.clone()) && self.size_of(a).is_some())
    }
}
