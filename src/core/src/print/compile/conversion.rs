//! Pairing the conversions of a format string with their arguments.

use std::sync::Arc;

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::Int;
use crate::format::FieldFlags;
use crate::print::ConversionUse;
use crate::print::literal::Literal;
use crate::print::number::Number;
use crate::print::op::{Conversion, Op, Step, with_stars};
use crate::print::place::{Place, Source};
use crate::print::raw::{ByteUse, DirectUse};
use crate::printf::{Extension, Piece, Spec, Template};
use crate::scalar::Scalar;
use crate::syntax::{Node, NodeId};

impl Compiler<'_> {
    /// The steps that print a template. `note` learns which of them print a field as it is.
    pub(super) fn steps(
        &mut self,
        template: &Template,
        arguments: &mut dyn Iterator<Item = NodeId>,
        note: &mut dyn FnMut(usize, DirectUse),
    ) -> Vec<Step> {
        let (mut steps, mut literal) = (Vec::new(), Vec::new());
        for piece in &template.pieces {
            literal.extend_from_slice(&piece.literal);
            let (conversion, direct_field) = self.conversion(piece, arguments);
            if let (Op::Constant(text), true) = (&conversion.op, conversion.spec.is_plain()) {
                literal.extend_from_slice(text.bytes());
                continue;
            }
            let has_value =
                !matches!(conversion.op, Op::Fault(_)) && !conversion.weight().has_unknown;
            steps.extend(Step::all_for(&std::mem::take(&mut literal), conversion));
            if let Some(field) = direct_field.filter(|_| has_value) {
                let after_0x = piece.literal.ends_with(b"0x");
                note(field, DirectUse { step: steps.len() - 1, after_0x });
            }
        }
        literal.extend_from_slice(&template.tail);
        if !literal.is_empty() {
            steps.extend(Step::all_for(&literal, Conversion::plain(Op::Nothing)));
        }
        steps
    }

    /// Also returns the field that the argument is, if it is just a field.
    fn conversion(
        &mut self,
        piece: &Piece,
        arguments: &mut dyn Iterator<Item = NodeId>,
    ) -> (Conversion, Option<usize>) {
        let spec = piece.spec;
        let [width, precision] = [Spec::STAR_WIDTH, Spec::STAR_PRECISION].map(|star| {
            spec.has(star)
                .then(|| arguments.next().map_or(Number::UNKNOWN, |id| self.integer(id, Int::INT)))
        });
        let argument = arguments.next();
        let named_before = self.named_fields.len();
        let typed = argument.map_or_else(Typed::unknown, |id| self.read(id));

        let field = self.named_fields.get(named_before).copied();
        let is_whole_field = argument.is_some_and(|id| {
            matches!(self.syntax.node(self.syntax.without_casts(id)), Node::Field(_))
        });
        let extension = piece.extension.clone();
        self.usage.conversions.extend(field.map(|field| ConversionUse {
            field,
            spec,
            extension,
            is_whole_field,
        }));

        let mut op = self.op(&spec, &piece.extension, typed);
        if width.is_some() || precision.is_some() {
            op = Op::Starred(Arc::new((width, precision, op)));
        } else if let Err(fault) = with_stars(spec, None, None) {
            op = Op::Fault(fault);
        }
        // Parts that variables share are evaluated once for each use.
        if let Err(fault) = self.spend(op.weight().steps) {
            op = Op::Fault(fault);
        }
        (Conversion { op, spec }, field.filter(|_| is_whole_field))
    }

    /// How a conversion prints a value that has been read.
    pub(super) fn op(&mut self, spec: &Spec, letters: &[u8], typed: Typed) -> Op {
        let Typed { value, ty } = typed;
        let leaf = &mut |compiler: &mut Self, value| {
            compiler.single_op(spec, letters, Typed { value, ty: ty.clone() })
        };
        self.fold_choices(value, leaf, Op::choice)
    }

    /// The same for a value that has no alternatives.
    fn single_op(&mut self, spec: &Spec, letters: &[u8], typed: Typed) -> Op {
        match (typed.value, spec.letter) {
            (Value::Text(op), _) => op,
            (Value::Number(Number::Fault(fault)), _) => Op::Fault(fault),
            (Value::Call(call), b's') => Op::Call(Arc::new(call)),
            (Value::Pointer(place) | Value::Object(place), b's') => match place.constant() {
                Some(bytes) => self.text_of(bytes).map_or_else(Op::Fault, constant),
                None => {
                    self.note_bytes(&place, ByteUse::Text);
                    string(place, spec)
                }
            },
            (Value::Pointer(place) | Value::Object(place), b'p')
                if Extension::of(letters) == Extension::Data =>
            {
                let is_escaped_text = letters.starts_with(b"E");
                self.note_bytes(
                    &place,
                    if is_escaped_text { ByteUse::Either } else { ByteUse::Binary },
                );
                let target = typed.ty.target().map(|target| self.resolve(target.clone()));
                let integer_size = target
                    .filter(|ty| matches!(ty, Type::Scalar(_)))
                    .map(|ty| self.int_of(&ty).size);
                Op::Pointee(Arc::new((place, letters.into(), integer_size)))
            }
            (Value::Object(place), _) if spec.is_integer() => {
                let number = self.struct_as_integer(place);
                self.number_op(spec, letters, number)
            }
            (value, _) => self.number_op(spec, letters, Typed { value, ty: typed.ty }),
        }
    }

    /// A struct of an integer's size reaches printf as that integer. `user_events` prints every struct
    /// with `%llu`.
    fn struct_as_integer(&mut self, place: Place) -> Typed {
        let int = match (&place.source, place.offset.constant()) {
            (Source::Field(layout), Some(0)) if !layout.is_array() => {
                Int::sized(layout.size, false)
            }
            _ => None,
        };
        int.map_or_else(Typed::unknown, |int| {
            Typed::number(self.read_integer(place, int), Scalar::of(int))
        })
    }

    fn number_op(&mut self, spec: &Spec, letters: &[u8], typed: Typed) -> Op {
        let long_size = self.machine.long_size;
        let passed = self.int_of(&typed.ty).promoted();
        let size = match spec.letter {
            b'p' | b's' => {
                long_size.max(if matches!(typed.ty, Type::Scalar(_)) { passed.size } else { 0 })
            }
            _ => spec.length.size(long_size),
        };
        // An argument that is narrower than its conversion has no sign to an unsigned one.
        let signed = spec.is_signed() && (passed.signed || size <= passed.size);
        let number = self.int_from(typed, Int { size: size.min(passed.size), signed });
        if let Some(op) = field_op(&number, spec, letters) {
            return op;
        }
        match spec.letter {
            b'p' => Op::Pointer(number, Extension::of(letters)),
            b's' if number.constant() == Some(0) => constant(b"(null)"),
            b's' => Op::KernelString(number),
            b'd' | b'i' if spec.is_plain() => Op::Signed(number),
            b'u' if spec.is_plain() => Op::Unsigned(number),
            b'x' if spec.is_plain() => Op::Hex(number),
            b'c' => Op::Character(number),
            _ => Op::Integer(number, size),
        }
    }
}

/// The quick way to print a number that is a field, or some bits of one, if there is such a way.
fn field_op(number: &Number, spec: &Spec, letters: &[u8]) -> Option<Op> {
    let &Number::Field(load) = number else { return None };
    let unsigned = load.direct(false);
    match spec.letter {
        b'x' if spec.flags == Spec::ZERO && spec.width <= 16 => {
            Some(Op::HexField(spec.width.max(1) as u8, unsigned?))
        }
        _ if !spec.is_plain() => None,
        b'x' => Some(Op::HexField(1, unsigned?)),
        b'd' | b'i' if !load.is_never_negative() => load.direct(true).map(Op::SignedField),
        b'd' | b'i' | b'u' => unsigned.map(Op::UnsignedField),
        b'p' if Extension::of(letters) == Extension::Address => unsigned.map(Op::AddressField),
        _ => None,
    }
}

fn constant(text: &[u8]) -> Op {
    Op::Constant(Arc::new(Literal::new(text)))
}

fn string(place: Place, spec: &Spec) -> Op {
    match (&place.source, place.offset.constant()) {
        (Source::Field(layout), Some(0))
            if layout.size == 16 && !layout.flags.has(FieldFlags::DYNAMIC) && spec.is_plain() =>
        {
            Op::NameField(layout.offset)
        }
        _ => Op::String(place),
    }
}
