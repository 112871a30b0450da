//! Typed integer expressions. Making one folds what is constant; evaluating one allocates nothing.

use std::sync::Arc;

use super::call::Call;
use super::context::{Context, Evaluated, Fault};
use super::load::Load;
use super::place::Place;
use crate::arithmetic::{BinaryOp, Int, UnaryOp};
use crate::format::Layout;
use crate::limits::{CALL_LEVELS, MAX_COMPILE_STEPS, MAX_NESTING};
use crate::machine::sign_extend;
use crate::sink::Scratch;

/// An expression whose value is held as [`crate::arithmetic`] says.
#[derive(Clone, Debug)]
pub(super) enum Number {
    Constant(u64),
    Field(Load),
    Fault(Fault),
    Compound(Arc<Compound>),
}

#[derive(Debug)]
pub(super) struct Compound {
    operation: Operation,
    weight: Weight,
}

#[derive(Debug)]
pub(super) enum Operation {
    Read(Place, Int),
    /// A bit-field: the unit that holds it, and the shifts that cut it out.
    Bits {
        unit: Number,
        left_shift: u8,
        right_shift: u8,
        signed: bool,
    },
    /// The length of a field's data.
    Length(Layout),
    Convert(Int, Number),
    Unary(UnaryOp, Int, Number),
    Binary(BinaryOp, Int, Number, Number),
    Select(Number, Number, Number),
    Intrinsic(Intrinsic, Int, Number),
    Call(Call),
}

/// The functions of one integer that compilers have built in.
#[derive(Clone, Copy, Debug)]
pub(super) enum Intrinsic {
    SwapBytes,
    LeadingZeros,
    TrailingZeros,
    FirstSet,
    LastSet,
    CountOnes,
    Parity,
    Absolute,
}

impl Intrinsic {
    fn apply(self, int: Int, value: u64) -> u64 {
        let unused = 64 - 8 * u32::from(int.size);
        match self {
            Self::SwapBytes => value.swap_bytes() >> unused,
            Self::LeadingZeros => (value.leading_zeros() - unused).into(),
            Self::TrailingZeros => value.trailing_zeros().min(64 - unused).into(),
            Self::FirstSet if value == 0 => 0,
            Self::FirstSet => (value.trailing_zeros() + 1).into(),
            Self::LastSet => (64 - value.leading_zeros()).into(),
            Self::CountOnes => value.count_ones().into(),
            Self::Parity => (value.count_ones() & 1).into(),
            Self::Absolute => sign_extend(value, int.size.into()).unsigned_abs(),
        }
    }
}

/// What evaluating something costs at most. Shared parts count each time that they are used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    pub(super) steps: usize,
    depth: usize,
    /// Some path through it has no value.
    pub(super) has_unknown: bool,
}

impl Weight {
    /// The weight of a node above these parts.
    pub(super) fn above(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self { steps: 1, depth: 1, has_unknown: false }, |sum, part| Self {
            steps: sum.steps.saturating_add(part.steps),
            depth: sum.depth.max(part.depth + 1),
            has_unknown: sum.has_unknown || part.has_unknown,
        })
    }

    /// The weight of a call with these arguments, which takes more stack than an operator.
    pub(super) fn of_call(arguments: impl IntoIterator<Item = Self>) -> Self {
        let weight = Self::above(arguments);
        Self { depth: weight.depth + usize::from(CALL_LEVELS) - 1, ..weight }
    }

    /// Typing adds conversions between the levels of the syntax, so twice its depth is allowed.
    pub(super) fn is_excessive(&self) -> bool {
        self.steps > MAX_COMPILE_STEPS || self.depth > 2 * MAX_NESTING
    }
}

impl Number {
    pub(super) const UNKNOWN: Self = Self::Fault(Fault::Unknown);

    pub(super) fn new(operation: Operation) -> Self {
        let weight = match &operation {
            Operation::Read(place, _) => Weight::above([place.offset.weight()]),
            Operation::Length(_) => Weight::above([]),
            Operation::Bits { unit: a, .. }
            | Operation::Convert(_, a)
            | Operation::Unary(_, _, a)
            | Operation::Intrinsic(_, _, a) => Weight::above([a.weight()]),
            Operation::Binary(_, _, a, b) => Weight::above([a.weight(), b.weight()]),
            Operation::Select(a, b, c) => Weight::above([a.weight(), b.weight(), c.weight()]),
            Operation::Call(call) => call.weight(),
        };
        if weight.is_excessive() {
            return Self::Fault(Fault::TooComplex);
        }
        Self::Compound(Arc::new(Compound { operation, weight }))
    }

    pub(super) fn weight(&self) -> Weight {
        match self {
            Self::Compound(compound) => compound.weight,
            _ => Weight { steps: 1, depth: 0, has_unknown: matches!(self, Self::Fault(_)) },
        }
    }

    pub(super) fn constant(&self) -> Option<u64> {
        if let Self::Constant(value) = *self { Some(value) } else { None }
    }

    /// Applies a function now to a constant, and otherwise when the record is known.
    fn map(self, now: impl FnOnce(u64) -> u64, later: impl FnOnce(Self) -> Operation) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(now(value)),
            Self::Fault(_) => self,
            _ => Self::new(later(self)),
        }
    }

    pub(super) fn convert(self, from: Int, to: Int) -> Self {
        if to.keeps(from) {
            return self;
        }
        if let Self::Field(load) = self {
            if let Some(load) = load.converted(to) {
                return Self::Field(load);
            }
        }
        self.map(|value| to.wrap(value), |operand| Operation::Convert(to, operand))
    }

    pub(super) fn unary(self, operator: UnaryOp, int: Int) -> Self {
        self.map(
            |value| operator.apply(int, value),
            |operand| Operation::Unary(operator, int, operand),
        )
    }

    pub(super) fn intrinsic(self, function: Intrinsic, int: Int) -> Self {
        self.map(
            |value| function.apply(int, value),
            |operand| Operation::Intrinsic(function, int, operand),
        )
    }

    /// 1 if it is not 0.
    pub(super) fn truth(self) -> Self {
        self.binary(BinaryOp::NotEqual, Int::U64, Self::Constant(0))
    }

    pub(super) fn binary(self, operator: BinaryOp, int: Int, right: Self) -> Self {
        use BinaryOp::*;
        let bits = match (operator, &self, &right) {
            (BitAnd, Self::Field(load), &Self::Constant(mask)) => load.masked(mask),
            (ShiftRight, Self::Field(load), &Self::Constant(by)) => load.shifted_right(by, int),
            _ => None,
        };
        if let Some(bits) = bits {
            return Self::Field(bits);
        }
        match (operator, self, right) {
            (_, Self::Constant(a), Self::Constant(b)) => {
                operator.apply(int, a, b).map_or(Self::UNKNOWN, Self::Constant)
            }
            // These do not depend on the other operand, which may be unknown.
            (And | BitAnd | Multiply, Self::Constant(0), _)
            | (And | BitAnd | Multiply, _, Self::Constant(0)) => Self::Constant(0),
            (Or, Self::Constant(1..), _) | (Or, _, Self::Constant(1..)) => Self::Constant(1),
            (And, left, right) => left.select(right.truth(), Self::Constant(0)),
            (Or, left, right) => left.select(Self::Constant(1), right.truth()),
            (_, fault @ Self::Fault(_), _) | (_, _, fault @ Self::Fault(_)) => fault,
            (Add | Subtract | BitOr | BitXor | ShiftLeft | ShiftRight, left, Self::Constant(0))
            | (Multiply | Divide, left, Self::Constant(1))
            | (Add | BitOr, Self::Constant(0), left) => left,
            (_, left, right) => Self::new(Operation::Binary(operator, int, left, right)),
        }
    }

    pub(super) fn select(self, then: Self, otherwise: Self) -> Self {
        match self {
            Self::Constant(0) => otherwise,
            Self::Constant(_) => then,
            Self::Fault(_) => self,
            _ => Self::new(Operation::Select(self, then, otherwise)),
        }
    }

    #[inline]
    pub(super) fn evaluate(&self, context: &Context<'_>) -> Evaluated<u64> {
        match self {
            Self::Field(load) => load.read(context.record),
            Self::Constant(value) => Ok(*value),
            Self::Compound(compound) => compound.operation.evaluate(context),
            Self::Fault(fault) => Err(*fault),
        }
    }
}

impl Operation {
    fn evaluate(&self, context: &Context<'_>) -> Evaluated<u64> {
        let order = context.machine.order;
        Ok(match self {
            Self::Binary(operator, int, left, right) => {
                let (left, right) = (left.evaluate(context)?, right.evaluate(context)?);
                operator.apply(*int, left, right).ok_or(Fault::Unknown)?
            }
            Self::Convert(int, operand) => int.wrap(operand.evaluate(context)?),
            Self::Select(test, then, otherwise) => {
                if test.evaluate(context)? != 0 { then } else { otherwise }.evaluate(context)?
            }
            Self::Unary(operator, int, operand) => operator.apply(*int, operand.evaluate(context)?),
            Self::Intrinsic(function, int, operand) => {
                function.apply(*int, operand.evaluate(context)?)
            }
            Self::Read(place, int) => {
                let value = order.read(place.resolve(context)?.rest, 0, int.size.into());
                int.wrap(value.ok_or(place.overrun())?)
            }
            Self::Bits { unit, left_shift, right_shift, signed } => {
                let top = unit.evaluate(context)? << left_shift;
                if *signed { (top as i64 >> right_shift) as u64 } else { top >> right_shift }
            }
            Self::Length(layout) => {
                layout.extent(context.record, order).ok_or(Fault::Outside)?.len() as u64
            }
            Self::Call(call) => call.run(context, &mut Scratch::default())?,
        })
    }
}
