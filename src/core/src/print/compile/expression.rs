//! Names, constants and operators.

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::{BinaryOp, Int, UnaryOp};
use crate::print::number::Number;
use crate::scalar::{Literal, Rank, Scalar};
use crate::syntax::{List, Node, NodeId};

impl<'a> Compiler<'a> {
    /// Compiles an expression. An object is not read yet, so its address can still be taken.
    pub(super) fn expression(&mut self, id: NodeId) -> Typed {
        if let Err(fault) = self.visit(id) {
            return Typed::int(Number::Fault(fault));
        }
        let syntax = self.syntax;
        match syntax.node(id) {
            Node::Number(span) => {
                Literal::parse(syntax.text(span)).map_or_else(Typed::unknown, |literal| {
                    Typed::number(
                        Number::Constant(literal.value),
                        literal.scalar(self.machine.long_size),
                    )
                })
            }
            Node::Character(byte) => Typed::int(Number::Constant(byte.into())),
            Node::String(span) => Typed::string_literal(syntax.string(span)),
            Node::Name(name) => self.name(syntax.text(name)),
            Node::Field(name) => self.field(syntax.text(name)),
            Node::Member(base, name) => self.member(base, syntax.text(name)),
            Node::Index(array, index) => self.index(array, index),
            Node::Dereference(pointer) => {
                let pointer = self.read(pointer);
                self.dereference(pointer)
            }
            Node::AddressOf(object) => self.address_of(object),
            Node::Call(name, arguments) => self.call(syntax.text(name), arguments),
            Node::Unary(operator, operand) => self.unary(operator, operand),
            Node::Binary(operator, left, right) => self.binary_node(operator, left, right),
            Node::Conditional(test, then, otherwise) => self.conditional(test, then, otherwise),
            Node::Comma(first, second) => {
                self.expression(first);
                self.read(second)
            }
            Node::Assign(operator, target, value) => self.assign(operator, target, value),
            Node::Cast(target, _, operand) => {
                let target = self.type_of(target);
                self.initialize(target, operand)
            }
            Node::SizeOf(operand) => {
                let ty = self.type_of(operand);
                let size = self.size_of(&ty).map_or(Number::UNKNOWN, Number::Constant);
                Typed::number(size, Scalar::SIZE.settled(self.machine.long_size))
            }
            Node::Braces(_) => self.initialize(Type::Unknown, id),
            Node::Generic(subject, choices) => self.generic(subject, choices),
            Node::Block(statements) => self.block(statements),
            _ => Typed::unknown(),
        }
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

    fn unary(&mut self, operator: UnaryOp, operand: NodeId) -> Typed {
        if operator == UnaryOp::Not {
            return Typed::int(self.test(operand).unary(operator, Int::INT));
        }
        let operand = self.read(operand);
        let int = self.int_of(&operand.ty).promoted();
        let scalar = self.arithmetic_type(int, &[&operand.ty]);
        Typed::number(self.int_from(operand, int).unary(operator, int), scalar)
    }

    fn binary_node(&mut self, operator: BinaryOp, left: NodeId, right: NodeId) -> Typed {
        if matches!(operator, BinaryOp::And | BinaryOp::Or) {
            let left = self.test(left);
            let goes_on = if operator == BinaryOp::And { left.clone() } else { not(left.clone()) };
            let right = self.only_if(goes_on, |compiler| compiler.test(right));
            return Typed::int(left.binary(operator, Int::U64, right));
        }
        if operator == BinaryOp::Add && self.is_scratch_end(left, right) {
            return self.scratch_end();
        }
        let (left, right) = (self.read(left), self.read(right));
        self.binary(operator, left, right)
    }

    /// Applies an operator to values that have been read.
    pub(super) fn binary(&mut self, operator: BinaryOp, left: Typed, right: Typed) -> Typed {
        if let Some(result) = self.pointer_arithmetic(operator, &left, &right) {
            return result;
        }
        let right_int = self.int_of(&right.ty);
        let (working, result) = operator.types(self.int_of(&left.ty), right_int);
        let scalar = match operator.is_shift() {
            _ if operator.is_test() => Scalar::INT,
            true => self.arithmetic_type(result, &[&left.ty]),
            false => self.arithmetic_type(result, &[&left.ty, &right.ty]),
        };
        let left = self.int_from(left, working);
        let right = self.int_from(right, if operator.is_shift() { right_int } else { working });
        Typed::number(left.binary(operator, working, right), scalar)
    }

    fn conditional(&mut self, test: NodeId, then: Option<NodeId>, otherwise: NodeId) -> Typed {
        let tested = self.read(test);
        let test = self.test_from(tested.value.clone());
        let then =
            then.map_or(tested, |then| self.only_if(test.clone(), |compiler| compiler.read(then)));
        let otherwise = self.only_if(not(test.clone()), |compiler| compiler.read(otherwise));
        self.choose(test, then, otherwise)
    }

    /// `test ? then : otherwise`, of values that have been read.
    pub(super) fn choose(&mut self, test: Number, then: Typed, otherwise: Typed) -> Typed {
        let is_null = |typed: &Typed| matches!(typed.value, Value::Number(Number::Constant(0)));
        let ty = match (&then.ty, &otherwise.ty) {
            // The kernel tells constants from other expressions by this rule.
            (Type::Pointer(_), Type::Pointer(_)) if is_null(&then) => otherwise.ty.clone(),
            (Type::Pointer(_), Type::Pointer(other))
                if **other == Type::Void && !is_null(&otherwise) =>
            {
                otherwise.ty.clone()
            }
            (pointer @ Type::Pointer(_), _) | (_, pointer @ Type::Pointer(_)) => pointer.clone(),
            (known, Type::Unknown) | (Type::Unknown, known) => known.clone(),
            (a, b) => {
                Type::Scalar(self.arithmetic_type(self.int_of(a).common(self.int_of(b)), &[a, b]))
            }
        };
        let value =
            match (self.convert(then, ty.clone()).value, self.convert(otherwise, ty.clone()).value)
            {
                (Value::Number(a), Value::Number(b)) if matches!(ty, Type::Scalar(_)) => {
                    Value::Number(test.select(a, b))
                }
                (then, otherwise) => Value::choice(test, then, otherwise),
            };
        Typed { value, ty }
    }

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

pub(super) fn not(test: Number) -> Number {
    test.unary(UnaryOp::Not, Int::INT)
}
