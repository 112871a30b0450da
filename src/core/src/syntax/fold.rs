//! The value of a constant expression, from the syntax alone.

use super::{Node, NodeId, Syntax};
use crate::arithmetic::{Int, UnaryOp};
use crate::btf::TypeTag;
use crate::scalar::{Literal, Rank};

impl Syntax<'_> {
    /// The value and type of an expression made of literals, operators and casts. A cast to a type
    /// that only BTF knows leaves the value as it is.
    ///
    /// This is quick enough to run on every table of every format. Printing does not use it.
    pub fn fold(&self, id: NodeId, long_size: u8) -> Option<(u64, Int)> {
        Some(match self.node(id) {
            Node::Number(span) => {
                let literal = Literal::parse(self.text(span))?;
                (literal.value, literal.scalar(long_size).on(long_size))
            }
            Node::Character(byte) => (byte.into(), Int::INT),
            Node::Unary(operator, operand) => {
                let (value, int) = self.fold(operand, long_size)?;
                let result = if operator == UnaryOp::Not { Int::INT } else { int.promoted() };
                (operator.apply(result, value), result)
            }
            Node::Binary(operator, left, right) => {
                let (a, left) = self.fold(left, long_size)?;
                let (b, right) = self.fold(right, long_size)?;
                let (working, result) = operator.types(left, right);
                let b = if operator.is_shift() { b } else { working.wrap(b) };
                (operator.apply(working, working.wrap(a), b)?, result)
            }
            Node::Conditional(test, Some(then), otherwise) => {
                let chosen = if self.fold(test, long_size)?.0 != 0 { then } else { otherwise };
                self.fold(chosen, long_size)?
            }
            Node::Cast(target, _, operand) => {
                let (value, source) = self.fold(operand, long_size)?;
                let int = match self.node(target) {
                    Node::ScalarType(scalar) if scalar.rank == Rank::Bool => {
                        return Some(((value != 0).into(), Int::unsigned(1)));
                    }
                    Node::NamedType(TypeTag::Typedef | TypeTag::Enum, _) => source,
                    _ => self.integer_type(target, long_size)?,
                };
                (int.wrap(value), int)
            }
            Node::SizeOf(operand) => {
                let size = match self.node(operand) {
                    Node::InlineStruct { empty: true } => 0,
                    _ => self.integer_type(operand, long_size)?.size,
                };
                (size.into(), Int::unsigned(long_size))
            }
            _ => return None,
        })
    }

    fn integer_type(&self, id: NodeId, long_size: u8) -> Option<Int> {
        match self.node(id) {
            Node::ScalarType(scalar) => Some(scalar.on(long_size)),
            Node::PointerType(_) => Some(Int::unsigned(long_size)),
            Node::TypeOf(subject) => self.integer_type(subject, long_size),
            _ => self.fold(id, long_size).map(|(_, int)| int),
        }
    }
}
