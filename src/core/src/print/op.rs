//! The steps of a compiled program, and running them.

use std::slice::Iter;
use std::sync::Arc;

use super::buffer::Buffer;
use super::call::Call;
use super::context::{Context, Evaluated, Fault};
use super::literal::Literal;
use super::load::DirectLoad;
use super::number::{Number, Weight};
use super::place::Place;
use super::table::Table;
use super::value_text::{put_character, put_kernel_string, put_pointer};
use crate::limits::MAX_RECORD_TEXT;
use crate::printf::pointer::{Pointee, put_pointee};
use crate::printf::{self, Extension, Spec};
use crate::sink::{BLOCK_SIZE, SPARE_CAPACITY, ShortText, Sink};
use crate::text::until_nul;

/// Literal text, then a conversion.
#[derive(Clone, Debug)]
pub(super) struct Step {
    literal: ShortText<16>,
    pub(super) conversion: Conversion,
}

impl Step {
    /// A step, after as many as it takes to hold a long literal.
    pub(super) fn all_for(literal: &[u8], conversion: Conversion) -> impl Iterator<Item = Self> {
        let (leading, literal) = ShortText::split(literal);
        let nothing = |literal| Self { literal, conversion: Conversion::plain(Op::Nothing) };
        leading.map(nothing).chain([Self { literal, conversion }])
    }
}

/// A conversion with its arguments.
#[derive(Clone, Debug)]
pub(super) struct Conversion {
    pub(super) op: Op,
    pub(super) spec: Spec,
}

/// What a conversion prints. Those whose names end in `Field` are the commonest cases of the others,
/// and need nothing but the record. Without those for numbers, printing takes 17 to 22% more
/// instructions; without `NameField`, 1 to 3% more.
#[derive(Clone, Debug)]
#[repr(u8)]
pub(super) enum Op {
    Nothing,
    SignedField(DirectLoad),
    UnsignedField(DirectLoad),
    /// With zeros up to this many digits, 1 to 16.
    HexField(u8, DirectLoad),
    AddressField(DirectLoad),
    /// `%s` of a fixed array of 16 bytes, as task names are, at this offset.
    NameField(u32),
    Signed(Number),
    Unsigned(Number),
    Hex(Number),
    /// An integer of the given size.
    Integer(Number, u8),
    Character(Number),
    Constant(Arc<Literal>),
    String(Place),
    /// `%s` of a kernel address.
    KernelString(Number),
    /// `%p` with an extension that needs only the address.
    Pointer(Number, Extension),
    /// `%p` with an extension that reads the data, and the size of the integer there if it is one.
    Pointee(Arc<(Place, Box<[u8]>, Option<u8>)>),
    Table(Number, Arc<Table>),
    Buffer(Arc<Buffer>),
    Call(Arc<Call>),
    Sequence(Arc<[Step]>, Weight),
    Choice(Arc<(Number, Op, Op)>, Weight),
    /// A conversion with the arguments of its `*` width and precision.
    Starred(Arc<(Option<Number>, Option<Number>, Op)>),
    Fault(Fault),
}

/// Runs a program.
// Forcing this inline, with the ten functions that refer to it, saves 1.0% of the instructions
// of printing a busy trace, and 1.9% for one with many kinds of event. Forcing only some costs more.
#[inline(always)]
pub(super) fn run(steps: &[Step], context: &Context<'_>, out: &mut impl Sink) {
    let limit = out.text().len().saturating_add(MAX_RECORD_TEXT);
    let mut steps = steps.iter();
    while !steps.as_slice().is_empty() {
        let Some(mut spare) = out.spare_capacity() else { return };
        let unfinished = run_common(&mut steps, context.record, &mut spare);
        // The rest may call the host, whose callback may move the text that `spare` points into.
        drop(spare);
        let Some(conversion) = unfinished else { continue };
        conversion.print(context, out);
        if out.text().len() > limit {
            return Fault::TooLong.print(out);
        }
    }
}

/// Takes and prints steps while they are common and `spare` has room. Returns the
/// conversion that it stopped at, if any.
// Inlined with `run`, which gives the gain.
#[inline(always)]
fn run_common<'a>(
    steps: &mut Iter<'a, Step>,
    record: &[u8],
    spare: &mut impl Sink,
) -> Option<&'a Conversion> {
    let full = spare.text().len() + SPARE_CAPACITY - 2 * BLOCK_SIZE;
    for Step { literal, conversion } in steps {
        literal.print(usize::MAX, spare);
        if conversion.op.print_common(record, spare).is_none() {
            return Some(conversion);
        }
        if spare.text().len() > full {
            break;
        }
    }
    None
}

impl Conversion {
    /// `op` as `%s` prints it.
    pub(super) fn plain(op: Op) -> Self {
        Self { op, spec: Spec { letter: b's', ..Spec::default() } }
    }

    pub(super) fn weight(&self) -> Weight {
        self.op.weight()
    }

    /// Prints the value, or in its place the reason why there is none.
    #[inline]
    pub(super) fn print(&self, context: &Context<'_>, out: &mut impl Sink) {
        let start = out.text().len();
        if let Err(fault) = self.try_print(context, out) {
            out.truncate(start);
            fault.print(out);
        }
    }

    #[inline]
    pub(super) fn try_print(&self, context: &Context<'_>, out: &mut impl Sink) -> Evaluated<()> {
        self.op.print(&self.spec, context, out)
    }
}

impl Op {
    pub(super) fn sequence(steps: Vec<Step>) -> Self {
        let weight = Weight::of_call(steps.iter().map(|step| step.conversion.weight()));
        if weight.is_excessive() {
            Self::Fault(Fault::TooComplex)
        } else {
            Self::Sequence(steps.into(), weight)
        }
    }

    pub(super) fn choice(test: Number, then: Self, otherwise: Self) -> Self {
        let weight = Weight::above([test.weight(), then.weight(), otherwise.weight()]);
        match test {
            Number::Constant(0) => otherwise,
            Number::Constant(_) => then,
            _ if weight.is_excessive() => Self::Fault(Fault::TooComplex),
            _ => Self::Choice(Arc::new((test, then, otherwise)), weight),
        }
    }

    pub(super) fn weight(&self) -> Weight {
        match self {
            Self::Signed(number)
            | Self::Unsigned(number)
            | Self::Hex(number)
            | Self::Integer(number, _)
            | Self::Character(number)
            | Self::KernelString(number)
            | Self::Pointer(number, _)
            | Self::Table(number, _) => number.weight(),
            Self::String(place) => place.offset.weight(),
            Self::Pointee(pointee) => pointee.0.offset.weight(),
            Self::Buffer(buffer) => buffer.weight(),
            Self::Call(call) => call.weight(),
            Self::Sequence(_, weight) | Self::Choice(_, weight) => *weight,
            Self::Starred(starred) => {
                let stars = [&starred.0, &starred.1].into_iter().flatten().map(Number::weight);
                Weight::above(stars.chain([starred.2.weight()]))
            }
            Self::Fault(fault) => Number::Fault(*fault).weight(),
            _ => Weight::above([]),
        }
    }

    /// Prints the commonest cases, none of which is longer than a block. `None`, with nothing
    /// printed, for any other and for a field that is outside the record.
    // Inlined with `run`, which gives the gain.
    #[inline(always)]
    fn print_common(&self, record: &[u8], out: &mut impl Sink) -> Option<()> {
        match self {
            Self::Nothing => {}
            Self::SignedField(load) => printf::put_signed(load.signed(record)?, out),
            Self::UnsignedField(load) => printf::put_unsigned(load.unsigned(record)?, out),
            Self::HexField(digits, load) => {
                printf::put_hex_digits(load.unsigned(record)?, *digits, out)
            }
            Self::AddressField(load) => printf::put_address(load.unsigned(record)?, out),
            Self::NameField(offset) => {
                let name = record.get(*offset as usize..)?.first_chunk()?;
                out.put_block(name, len_before_nul(name));
            }
            _ => return None,
        }
        Some(())
    }

    fn print(&self, spec: &Spec, context: &Context<'_>, out: &mut impl Sink) -> Evaluated<()> {
        let start = out.text().len();
        match self {
            Self::Signed(number) => printf::put_signed(number.evaluate(context)? as i64, out),
            Self::Unsigned(number) => printf::put_unsigned(number.evaluate(context)?, out),
            Self::Hex(number) => printf::put_hex(number.evaluate(context)?, out),
            Self::Integer(number, size) => spec.put_integer(number.evaluate(context)?, *size, out),
            Self::Character(number) => put_character(number.evaluate(context)? as u8, spec, out),
            Self::String(place) => {
                spec.put_string(place.resolve(context)?.string(spec.string_limit())?, out);
            }
            Self::KernelString(number) => {
                put_kernel_string(number.evaluate(context)?, spec, context, out)
            }
            Self::Pointer(number, extension) => {
                put_pointer(number.evaluate(context)?, *extension, spec, context, out);
            }
            Self::Pointee(pointee) => {
                let (place, letters, integer_size) = &**pointee;
                let bytes = place.resolve(context)?.rest;
                let pointee =
                    Pointee { bytes, integer_size: *integer_size, machine: context.machine };
                put_pointee(letters, spec, &pointee, out).ok_or(place.overrun())?;
            }
            Self::Choice(..) => {
                let mut chosen = self;
                while let Self::Choice(choice, _) = chosen {
                    let (test, then, otherwise) = &**choice;
                    chosen = if test.evaluate(context)? != 0 { then } else { otherwise };
                }
                return chosen.print(spec, context, out);
            }
            Self::Starred(starred) => {
                let (width, precision, op) = &**starred;
                let star = |number: &Option<Number>| {
                    number.as_ref().map(|n| n.evaluate(context)).transpose()
                };
                return op.print(&with_stars(*spec, star(width)?, star(precision)?)?, context, out);
            }
            Self::Fault(fault) => return Err(*fault),
            Self::Table(number, table) => {
                let value = number.evaluate(context)?;
                context.metered(out, |out| {
                    table.print(value, out);
                    Ok(())
                })?;
                // libtraceevent does not pad a value that has no name.
                if !spec.is_plain() && (table.delimiter().is_some() || table.find(value).is_some())
                {
                    spec.justify(start, out);
                }
            }
            _ => {
                match self {
                    Self::Constant(text) if spec.is_plain() => text.print(out),
                    _ => context.metered(out, |out| self.print_rare(context, out))?,
                }
                // The width and precision of a number do not apply to the name of a missing helper.
                if !spec.is_plain() && spec.letter == b's' {
                    spec.justify(start, out);
                }
            }
        }
        Ok(())
    }

    /// The cases that make a string, which is padded afterwards.
    #[inline(never)]
    fn print_rare(&self, context: &Context<'_>, out: &mut impl Sink) -> Evaluated<()> {
        match self {
            Self::Constant(text) => text.print(out),
            Self::Buffer(buffer) => buffer.print(context, out)?,
            Self::Call(call) => _ = call.run(context, out)?,
            Self::Sequence(steps, _) => run(steps, context, out),
            Self::NameField(offset) => {
                let rest = context.record.get(*offset as usize..).unwrap_or_default();
                let name = until_nul(&rest[..rest.len().min(16)]);
                if name.len() == rest.len() && name.len() < 16 {
                    return Err(Fault::Outside);
                }
                out.put(name);
            }
            _ => self.print_common(context.record, out).ok_or(Fault::Outside)?,
        }
        Ok(())
    }
}

/// Applies the arguments of `*`, and checks the result against the limit.
pub(super) fn with_stars(
    mut spec: Spec,
    width: Option<u64>,
    precision: Option<u64>,
) -> Evaluated<Spec> {
    width.inspect(|&width| spec.set_width(width as i32));
    // Unlike the C library, the kernel prints none of a string whose precision is negative.
    let least = if spec.letter == b's' { 0 } else { i32::MIN };
    precision.inspect(|&precision| spec.set_precision((precision as i32).max(least)));
    if spec.is_too_wide() { Err(Fault::TooWide) } else { Ok(spec) }
}

/// The position of the first NUL, or 16, without a branch.
#[inline]
fn len_before_nul(bytes: &[u8; 16]) -> usize {
    let word = u128::from_le_bytes(*bytes);
    let nuls =
        word.wrapping_sub(u128::from_le_bytes([1; 16])) & !word & u128::from_le_bytes([0x80; 16]);
    nuls.trailing_zeros() as usize / 8
}
