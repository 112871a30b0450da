//! Calls of the host's functions and of the built-in decoders.

use std::fmt;

use tep_decoders::{Arg, Helper};

use super::Argument;
use super::context::{Context, Evaluated, Fault};
use super::number::{Number, Weight};
use super::op::Conversion;
use super::place::Place;
use crate::sink::{Scratch, Sink};

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Host(usize),
    BuiltIn(&'static Helper),
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Number(Number),
    Data(Place),
    /// A string that has to be printed first.
    Text(Conversion),
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) callee: Callee,
    pub(super) operands: Vec<Operand>,
}

/// A value that holds its own text, if it has any.
enum Value<'a> {
    Borrowed(Argument<'a>),
    Text(Vec<u8>),
}

struct Writer<'a, S>(&'a mut S);

impl<S: Sink> fmt::Write for Writer<'_, S> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.put(text.as_bytes());
        Ok(())
    }
}

impl Call {
    pub(super) fn weight(&self) -> Weight {
        Weight::of_call(self.operands.iter().map(|operand| match operand {
            Operand::Number(number) => number.weight(),
            Operand::Data(place) => place.offset.weight(),
            Operand::Text(conversion) => conversion.weight(),
        }))
    }

    /// Writes the function's text, and returns its result.
    #[inline(never)]
    pub(super) fn run(&self, context: &Context<'_>, out: &mut impl Sink) -> Evaluated<u64> {
        let values: Vec<_> = self
            .operands
            .iter()
            .map(|operand| operand.evaluate(context))
            .collect::<Result<_, _>>()?;
        let arguments = values.iter().map(|value| match value {
            Value::Borrowed(argument) => *argument,
            Value::Text(text) => Argument::Bytes(text),
        });
        match self.callee {
            Callee::Host(id) => {
                let mut text = Vec::new();
                let result = context.host.call(id, &arguments.collect::<Vec<_>>(), &mut text);
                out.put(&text);
                result.ok_or(Fault::Unknown)
            }
            Callee::BuiltIn(helper) => {
                let arguments = arguments.map(|argument| match argument {
                    Argument::Number(number) => Arg::Number(number),
                    Argument::Bytes(bytes) => Arg::Bytes(bytes),
                });
                let printed = (helper.print)(&arguments.collect::<Vec<_>>(), &mut Writer(out));
                printed.map(|()| 0).map_err(|_| Fault::Unknown)
            }
        }
    }
}

impl Operand {
    fn evaluate<'a>(&'a self, context: &Context<'a>) -> Evaluated<Value<'a>> {
        Ok(match self {
            Self::Number(number) => Value::Borrowed(Argument::Number(number.evaluate(context)?)),
            Self::Data(place) => Value::Borrowed(Argument::Bytes(place.resolve(context)?.own()?)),
            Self::Text(conversion) => {
                let mut text = Scratch::default();
                context.metered(&mut text, |text| conversion.try_print(context, text))?;
                Value::Text(text.finish().map_err(|_| Fault::NoMemory)?)
            }
        })
    }
}
