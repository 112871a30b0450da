//! What an expression is known to be while it is compiled.

use std::rc::Rc;

use super::Compiler;
use super::types::Type;
use crate::arithmetic::Int;
use crate::print::call::Call;
use crate::print::context::Fault;
use crate::print::number::{Number, Operation, Weight};
use crate::print::op::Op;
use crate::print::place::{Place, Source};
use crate::scalar::{Rank, Scalar};

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// An integer, or an address in the kernel.
    Number(Number),
    /// The address of data in the record or in the format itself.
    Pointer(Place),
    /// That data itself, not yet read.
    Object(Place),
    /// A string that a helper makes.
    Text(Op),
    /// The result of one of the host's functions, which is both a string and a number.
    Call(Call),
    /// `a ? b : c` where `b` or `c` is not just an integer.
    Choice(Rc<(Number, Value, Value)>, Weight),
    /// An array or struct that was written in braces.
    List(Rc<[Typed]>),
    /// What `trace_seq_printf` will have written from its given call on.
    Scratch(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub(super) value: Value,
    pub(super) ty: Type,
}

impl Value {
    pub(super) const UNKNOWN: Self = Self::Number(Number::UNKNOWN);

    pub(super) fn choice(test: Number, then: Self, otherwise: Self) -> Self {
        let weight = Weight::above([test.weight(), then.weight(), otherwise.weight()]);
        match test {
            Number::Constant(0) => otherwise,
            Number::Constant(_) => then,
            Number::Fault(_) => Self::Number(test),
            _ if weight.is_excessive() => Self::Number(Number::Fault(Fault::TooComplex)),
            _ => Self::Choice(Rc::new((test, then, otherwise)), weight),
        }
    }

    pub(super) fn weight(&self) -> Weight {
        match self {
            Self::Number(number) => number.weight(),
            Self::Pointer(place) | Self::Object(place) => place.offset.weight(),
            Self::Text(op) => op.weight(),
            Self::Call(call) => call.weight(),
            Self::Choice(_, weight) => *weight,
            Self::List(_) | Self::Scratch(_) => Weight::above([]),
        }
    }
}

impl Typed {
    pub(super) fn number(number: Number, scalar: Scalar) -> Self {
        Self { value: Value::Number(number), ty: Type::Scalar(scalar) }
    }

    pub(super) fn int(number: Number) -> Self {
        Self::number(number, Scalar::INT)
    }

    pub(super) fn unknown() -> Self {
        Self { value: Value::UNKNOWN, ty: Type::Unknown }
    }

    pub(super) fn text(op: Op) -> Self {
        Self { value: Value::Text(op), ty: Type::string() }
    }

    pub(super) fn string_literal(mut text: Vec<u8>) -> Self {
        text.push(0);
        let ty = Type::Array(Rc::new(Type::Scalar(Scalar::CHAR)), Some(text.len() as u64));
        Self { value: Value::Object(Place::new(Source::Constant(text.into()))), ty }
    }
}

impl Compiler<'_> {
    /// The text of a string that does not depend on the record.
    pub(super) fn constant_string<'v>(&mut self, value: &'v Value) -> Option<&'v [u8]> {
        let (Value::Pointer(place) | Value::Object(place)) = value else { return None };
        self.text_of(place.constant()?).ok()
    }

    /// Counts the text as work, because a variable can bring it any number of times.
    pub(super) fn text_of<'v>(&mut self, constant: &'v [u8]) -> Result<&'v [u8], Fault> {
        let text = crate::text::until_nul(constant);
        self.spend(text.len() / 4).map(|()| text)
    }

    /// Applies `change` to each alternative of a value.
    pub(super) fn each(
        &mut self,
        value: Value,
        change: &mut impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        self.fold_choices(value, change, Value::choice)
    }

    /// Converts each alternative of a value with `leaf`, and joins the results as the alternatives were
    /// joined. Choices nest deeply, so this does not recurse.
    #[inline(never)]
    pub(super) fn fold_choices<T>(
        &mut self,
        mut value: Value,
        leaf: &mut dyn FnMut(&mut Self, Value) -> T,
        join: fn(Number, T, T) -> T,
    ) -> T {
        // The choices above `value`, each with the result for its first alternative once that is known.
        let mut above: Vec<(Rc<_>, Option<T>)> = Vec::new();
        loop {
            if let Err(fault) = self.spend(1) {
                return leaf(self, Value::Number(Number::Fault(fault)));
            }
            if let Value::Choice(choice, _) = value {
                value = choice.1.clone();
                above.push((choice, None));
                continue;
            }
            let mut result = leaf(self, value);
            value = loop {
                match above.pop() {
                    None => return result,
                    Some((choice, Some(then))) => result = join(choice.0.clone(), then, result),
                    Some((choice, None)) => {
                        let otherwise = choice.2.clone();
                        above.push((choice, Some(result)));
                        break otherwise;
                    }
                }
            };
        }
    }

    /// The integer type that a value of this type is held in.
    pub(super) fn int_of(&self, ty: &Type) -> Int {
        match ty {
            Type::Scalar(scalar) => scalar.on(self.machine.long_size),
            Type::Pointer(_) | Type::Array(..) => self.address(),
            _ => Int::signed(8),
        }
    }

    /// A value that has been read, as a number. Where the record lay in the kernel is not known.
    pub(super) fn number_from(&mut self, value: Value) -> Number {
        self.fold_alternatives(value, Number::UNKNOWN)
    }

    /// A value that has been read, as a condition.
    pub(super) fn test_from(&mut self, value: Value) -> Number {
        self.fold_alternatives(value, Number::Constant(1))
    }

    fn fold_alternatives(&mut self, value: Value, for_pointer: Number) -> Number {
        let leaf = &mut |_: &mut Self, value| match value {
            Value::Number(number) => number,
            Value::Call(call) => Number::new(Operation::Call(call)),
            Value::Pointer(_) => for_pointer.clone(),
            _ => Number::UNKNOWN,
        };
        self.fold_choices(value, leaf, Number::select)
    }

    /// A value that has been read, as an integer of the given type.
    pub(super) fn int_from(&mut self, typed: Typed, int: Int) -> Number {
        let source = self.int_of(&typed.ty);
        self.number_from(typed.value).convert(source, int)
    }

    /// Converts a value that has been read, as a cast or an assignment does.
    pub(super) fn convert(&mut self, typed: Typed, ty: Type) -> Typed {
        let ty = self.resolve(ty);
        if !matches!(ty, Type::Scalar(_) | Type::Pointer(_)) {
            // A cast to an unknown type keeps the value, which is far more likely to fit than not.
            return if matches!(ty, Type::Void) { Typed::unknown() } else { typed };
        }
        let (from, to) = (self.int_of(&typed.ty), self.int_of(&ty));
        let is_bool = matches!(ty, Type::Scalar(Scalar { rank: Rank::Bool, .. }));
        let is_pointer = matches!(ty, Type::Pointer(_));
        let value = self.each(typed.value, &mut |compiler, value| match value {
            // These are not numbers. A missing helper then still prints as `name(values)`, not as `?`.
            Value::Text(_) | Value::Scratch(_) | Value::List(_) => value,
            Value::Call(_) if is_pointer => value,
            _ if is_bool => Value::Number(compiler.test_from(value).truth()),
            Value::Pointer(_) if to.size >= from.size => value,
            _ => Value::Number(compiler.number_from(value).convert(from, to)),
        });
        Typed { value, ty }
    }
}
