//! Operators, casts and conditionals. Real formats chain them by the dozen, so they are compiled in a
//! loop, with the operators that wait for an operand kept on the heap and not on the caller's stack.

use super::Compiler;
use super::statement::Flow;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::{BinaryOp, Int, UnaryOp};
use crate::print::number::Number;
use crate::scalar::Scalar;
use crate::syntax::{Node, NodeId};

/// An operator that waits for the value of an operand. A [`Flow`] is the one to go back to after an
/// operand that is evaluated only under a condition.
enum Pending {
    Unary(UnaryOp),
    Cast(Type),
    /// For the left operand of a comma.
    Discard {
        right: NodeId,
    },
    Left {
        operator: BinaryOp,
        right: NodeId,
    },
    Right {
        operator: BinaryOp,
        left: Typed,
    },
    /// For the right operand of `&&` or `||`.
    RightTest {
        operator: BinaryOp,
        left: Number,
        outer: Flow,
    },
    Test {
        then: Option<NodeId>,
        otherwise: NodeId,
    },
    Then {
        test: Number,
        otherwise: NodeId,
        outer: Flow,
    },
    Otherwise {
        test: Number,
        then: Typed,
        outer: Flow,
    },
}

impl Compiler<'_> {
    /// Compiles an expression. An object is not read yet, so its address can still be taken.
    #[inline(never)]
    pub(super) fn expression(&mut self, mut id: NodeId) -> Typed {
        let mut pending = Vec::new();
        loop {
            id = self.descend(id, &mut pending);
            let mut value = self.operand(id);
            match self.ascend(&mut value, &mut pending) {
                Some(next) => id = next,
                None => return value,
            }
        }
    }

    /// Goes down through operators to the operand that is evaluated first.
    #[inline(never)]
    fn descend(&mut self, mut id: NodeId, pending: &mut Vec<Pending>) -> NodeId {
        loop {
            let (waiting, first) = match self.syntax.node(id) {
                Node::Unary(operator, operand) => (Pending::Unary(operator), operand),
                Node::Cast(ty, _, operand)
                    if !matches!(self.syntax.node(operand), Node::Braces(_)) =>
                {
                    (Pending::Cast(self.type_of(ty)), operand)
                }
                Node::Comma(left, right) => (Pending::Discard { right }, left),
                Node::Binary(BinaryOp::Add, left, right) if self.is_scratch_end(left, right) => {
                    return id;
                }
                Node::Binary(operator, left, right) => (Pending::Left { operator, right }, left),
                Node::Conditional(test, then, otherwise) => {
                    (Pending::Test { then, otherwise }, test)
                }
                _ => return id,
            };
            if self.visit(id).is_err() {
                return id;
            }
            pending.push(waiting);
            id = first;
        }
    }

    /// Applies the waiting operators to `value`, until one needs another operand, which is returned.
    #[inline(never)]
    fn ascend(&mut self, value: &mut Typed, pending: &mut Vec<Pending>) -> Option<NodeId> {
        loop {
            let waiting = pending.pop()?;
            let operand = self.load(std::mem::replace(value, Typed::unknown()));
            let mut wait = |waiting, next| {
                pending.push(waiting);
                Some(next)
            };
            *value = match waiting {
                Pending::Unary(operator) => self.unary(operator, operand),
                Pending::Cast(ty) => self.convert(operand, ty),
                Pending::Discard { right } => return Some(right),
                Pending::Left { operator: operator @ (BinaryOp::And | BinaryOp::Or), right } => {
                    let left = self.test_from(operand.value);
                    let goes_on =
                        if operator == BinaryOp::And { left.clone() } else { not(left.clone()) };
                    let outer = self.scope.enter(goes_on);
                    return wait(Pending::RightTest { operator, left, outer }, right);
                }
                Pending::Left { operator, right } => {
                    return wait(Pending::Right { operator, left: operand }, right);
                }
                Pending::Right { operator, left } => self.binary(operator, left, operand),
                Pending::RightTest { operator, left, outer } => {
                    self.scope.leave(outer);
                    Typed::int(left.binary(operator, Int::U64, self.test_from(operand.value)))
                }
                Pending::Test { then, otherwise } => {
                    let test = self.test_from(operand.value.clone());
                    let outer = self.scope.enter(test.clone());
                    pending.push(Pending::Then { test, otherwise, outer });
                    if then.is_some() {
                        return then;
                    }
                    operand
                }
                Pending::Then { test, otherwise, outer } => {
                    self.scope.leave(outer);
                    let outer = self.scope.enter(not(test.clone()));
                    return wait(Pending::Otherwise { test, then: operand, outer }, otherwise);
                }
                Pending::Otherwise { test, then, outer } => {
                    self.scope.leave(outer);
                    self.choose(test, then, operand)
                }
            };
        }
    }

    fn unary(&mut self, operator: UnaryOp, operand: Typed) -> Typed {
        if operator == UnaryOp::Not {
            return Typed::int(not(self.test_from(operand.value)));
        }
        let int = self.int_of(&operand.ty).promoted();
        let scalar = self.arithmetic_type(int, &[&operand.ty]);
        Typed::number(self.int_from(operand, int).unary(operator, int), scalar)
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

    /// `test ? then : otherwise`, of values that have been read.
    pub(super) fn choose(&mut self, test: Number, then: Typed, otherwise: Typed) -> Typed {
        let is_null = |typed: &Typed| matches!(typed.value, Value::Number(Number::Constant(0)));
        let ty = match (&then.ty, &otherwise.ty) {
            // Beside a null pointer constant the other type wins, and beside any other `void *` that does.
            // The kernel's `__is_constexpr` depends on this rule of C.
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
}

pub(super) fn not(test: Number) -> Number {
    test.unary(UnaryOp::Not, Int::INT)
}
