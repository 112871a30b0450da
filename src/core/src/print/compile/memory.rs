//! Fields, pointers, arrays and structs.

use std::rc::Rc;

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::{BinaryOp, Int};
use crate::btf::Member;
use crate::format::{FieldFlags, Layout};
use crate::machine::ByteOrder;
use crate::print::load::Load;
use crate::print::number::{Number, Operation};
use crate::print::place::{Place, Source};
use crate::print::raw::ByteUse;
use crate::scalar::Scalar;
use crate::syntax::{List, Node, NodeId};

/// The most elements that an array in braces may have.
const MAX_ELEMENTS: u64 = 1 << 12;

impl Compiler<'_> {
    /// The position of a field, which is noted as named.
    pub(super) fn find_field(&mut self, name: &[u8], wants_dynamic: bool) -> Option<usize> {
        self.spend(self.event.fields.len() / 16).ok()?;
        let found = self.event.printed_field_index(name, wants_dynamic);
        match found {
            Some(index) => self.named_fields.push(index),
            None => self.note_unknown(name),
        }
        found
    }

    #[inline(never)]
    pub(super) fn field(&mut self, name: &[u8]) -> Typed {
        let Some(index) = self.find_field(name, false) else { return Typed::unknown() };
        let field = &self.event.fields[index];
        let flags = FieldFlags(field.layout.flags.0 & !FieldFlags::DYNAMIC.0);
        let place = Place::new(Source::Field(Layout { flags, ..field.layout }));
        Typed { value: Value::Object(place), ty: self.field_type(field) }
    }

    /// Reads an object: an array becomes its address, and an integer or pointer its value.
    pub(super) fn load(&mut self, typed: Typed) -> Typed {
        let ty = self.resolve(typed.ty);
        let int = self.int_of(&ty);
        let value = self.each(typed.value, &mut |compiler, value| match (value, &ty) {
            (Value::Object(place), Type::Array(..)) => Value::Pointer(place),
            (Value::Object(place), Type::Scalar(_) | Type::Pointer(_)) => {
                Value::Number(compiler.read_integer(place, int))
            }
            (value, _) => value,
        });
        Typed {
            value,
            ty: if let Type::Array(element, _) = ty { Type::Pointer(element) } else { ty },
        }
    }

    pub(super) fn read_integer(&mut self, place: Place, int: Int) -> Number {
        let order = self.machine.order;
        // A format may test the first byte of a string.
        if int.size > 1 || place.offset.constant() != Some(0) {
            self.note_bytes(&place, ByteUse::Binary);
        }
        if let Some(bytes) = place.constant() {
            let value = order.read(bytes, 0, int.size.into());
            return value.map_or(Number::UNKNOWN, |value| Number::Constant(int.wrap(value)));
        }
        let load = match (&place.source, &place.offset) {
            (Source::Field(layout), Number::Constant(offset))
                if !layout.flags.has(FieldFlags::DYNAMIC) =>
            {
                Load::new(offset.wrapping_add(layout.offset.into()), int, order)
            }
            _ => None,
        };
        load.map_or_else(|| Number::new(Operation::Read(place, int)), Number::Field)
    }

    pub(super) fn dereference(&mut self, pointer: Typed) -> Typed {
        let value = self.each(pointer.value, &mut |_, value| match value {
            Value::Pointer(place) => Value::Object(place),
            Value::List(items) => items.first().map_or(Value::UNKNOWN, |first| first.value.clone()),
            // The kernel's memory is not in the trace.
            _ => Value::UNKNOWN,
        });
        Typed { value, ty: pointer.ty.target().cloned().unwrap_or(Type::Unknown) }
    }

    #[inline(never)]
    pub(super) fn address_of(&mut self, object: NodeId) -> Typed {
        let syntax = self.syntax;
        match syntax.node(object) {
            Node::Dereference(pointer) => return self.read(pointer),
            Node::Index(array, index) if self.is_scratch_end(array, index) => {
                return self.scratch_end();
            }
            Node::Index(array, index) => {
                let (array, index) = (self.read(array), self.read(index));
                return self.binary(BinaryOp::Add, array, index);
            }
            Node::Name(name) if !self.scope.has(syntax.text(name)) => {
                if let Some((address, _)) = self.symbol_address(syntax.text(name)) {
                    return self.kernel_pointer(address);
                }
            }
            _ => {}
        }
        let object = self.expression(object);
        let value = self.each(object.value, &mut |_, value| match value {
            Value::Object(place) => Value::Pointer(place),
            _ => Value::UNKNOWN,
        });
        Typed { value, ty: Type::pointer_to(object.ty) }
    }

    #[inline(never)]
    pub(super) fn index(&mut self, array: NodeId, index: NodeId) -> Typed {
        let (array, index) = (self.read(array), self.read(index));
        let Value::List(items) = &array.value else {
            let pointer = self.binary(BinaryOp::Add, array, index);
            return self.dereference(pointer);
        };
        let index = self.int_from(index, Int::U64);
        let ty = items.first().map_or(Type::Unknown, |first| first.ty.clone());
        Typed { value: self.element(items, 0, &index), ty }
    }

    /// Chooses among `items`, which start at position `first`, by halving.
    fn element(&mut self, items: &[Typed], first: u64, index: &Number) -> Value {
        let compare = |operator, at| index.clone().binary(operator, Int::U64, Number::Constant(at));
        match items {
            _ if self.spend(1).is_err() => Value::UNKNOWN,
            [] => Value::UNKNOWN,
            [only] => {
                Value::choice(compare(BinaryOp::Equal, first), only.value.clone(), Value::UNKNOWN)
            }
            _ => {
                let (low, high) = items.split_at(items.len() / 2);
                let middle = first + low.len() as u64;
                let (low, high) =
                    (self.element(low, first, index), self.element(high, middle, index));
                Value::choice(compare(BinaryOp::Less, middle), low, high)
            }
        }
    }

    /// Adds to a pointer, or subtracts or compares two. `None` if plain arithmetic does the job.
    pub(super) fn pointer_arithmetic(
        &mut self,
        operator: BinaryOp,
        left: &Typed,
        right: &Typed,
    ) -> Option<Typed> {
        use BinaryOp::*;
        let is_in_trace = |typed: &Typed| matches!(typed.value, Value::Pointer(_));
        let is_null = |typed: &Typed| matches!(typed.value, Value::Number(Number::Constant(0)));
        match (operator, left.ty.target(), right.ty.target()) {
            (Add | Subtract, Some(_), None) => {
                Some(self.offset(left.clone(), operator, right.clone()))
            }
            (Add | Subtract, None, None) if is_in_trace(left) => {
                Some(self.offset(left.clone(), operator, right.clone()))
            }
            (Add, None, Some(_)) => Some(self.offset(right.clone(), operator, left.clone())),
            (Subtract, Some(target), Some(_)) => {
                let size = self.size_of(target).map_or(Number::UNKNOWN, Number::Constant);
                let long = Int::signed(self.machine.long_size);
                let (left, right) = match (&left.value, &right.value) {
                    (Value::Pointer(a), Value::Pointer(b)) => {
                        (fixed_position(a), fixed_position(b))
                    }
                    _ => (self.int_from(left.clone(), long), self.int_from(right.clone(), long)),
                };
                let distance = left.binary(Subtract, long, right).binary(Divide, long, size);
                Some(Typed::number(distance, Scalar::LONG))
            }
            (Equal | NotEqual, ..)
                if (is_in_trace(left) && is_null(right))
                    || (is_null(left) && is_in_trace(right)) =>
            {
                Some(Typed::int(Number::Constant((operator == NotEqual).into())))
            }
            _ => None,
        }
    }

    fn offset(&mut self, pointer: Typed, operator: BinaryOp, count: Typed) -> Typed {
        let size = pointer.ty.target().map_or(Some(1), |target| self.size_of(target));
        let count = self.int_from(count, Int::U64);
        let bytes = count.binary(
            BinaryOp::Multiply,
            Int::U64,
            size.map_or(Number::UNKNOWN, Number::Constant),
        );
        let address = self.address();
        let value = self.each(pointer.value, &mut |compiler, value| match value {
            Value::Pointer(Place { source, offset }) => Value::Pointer(Place {
                source,
                offset: offset.binary(operator, Int::U64, bytes.clone()),
            }),
            _ => {
                let bytes = bytes.clone().convert(Int::U64, address);
                Value::Number(compiler.number_from(value).binary(operator, address, bytes))
            }
        });
        Typed { value, ty: pointer.ty }
    }

    #[inline(never)]
    pub(super) fn member(&mut self, base: NodeId, name: &[u8]) -> Typed {
        match self.member_by_spelling(base, name) {
            Some(member) => member,
            None => {
                let object = self.expression(base);
                self.member_of(base, object, name)
            }
        }
    }

    /// The members that need no knowledge of their struct's layout.
    #[inline(never)]
    fn member_by_spelling(&mut self, base: NodeId, name: &[u8]) -> Option<Typed> {
        let syntax = self.syntax;
        match syntax.node(base) {
            // The kernel's own name for the common fields.
            Node::Field(span) if syntax.text(span) == b"ent" => {
                Some(self.field(&[b"common_", name].concat()))
            }
            // The oldest kernels declare a field such as `graph_ent.func`.
            Node::Field(span) => {
                let outer = self.event.field(name)?.type_name.strip_suffix('.')?;
                outer.as_bytes().ends_with(syntax.text(span)).then(|| self.field(name))
            }
            // `(type){ .name = value }.name`
            Node::Cast(_, _, literal) => {
                let Node::Braces(items) = syntax.node(literal) else { return None };
                let values = syntax.items(items).filter_map(|item| match syntax.node(item) {
                    Node::NamedMember(member, value) if syntax.text(member) == name => Some(value),
                    _ => None,
                });
                let value = values.last()?;
                (name != b"tv64").then(|| self.read(value))
            }
            _ => None,
        }
    }

    /// A member of `object`, which the node `base` was compiled to.
    #[inline(never)]
    fn member_of(&mut self, base: NodeId, object: Typed, name: &[u8]) -> Typed {
        // Before Linux 4.10, `ktime_t` was a union around its count of nanoseconds.
        if name == b"tv64" && matches!(object.ty, Type::Scalar(_)) {
            return object;
        }
        let field = match self.syntax.node(base) {
            Node::Field(span) => self.event.field(self.syntax.text(span)),
            _ => None,
        };
        let ty = match field {
            Some(field) => self.declared_type(field),
            None => self.resolve(object.ty),
        };
        let member = match ty {
            Type::Aggregate(_, Some(id)) => self.btf().and_then(|btf| btf.member(id, name)),
            _ => None,
        };
        if let (Some(member), Value::Number(whole), &Type::Aggregate(size @ 1..=8, _)) =
            (member, &object.value, &ty)
        {
            if !matches!(whole, Number::Fault(_)) {
                return self.bits(whole.clone(), size as u32, member.bit_offset, member);
            }
        }
        let (Some(member), Value::Object(place)) = (member, object.value) else {
            self.note_unknown(&[b".", name].concat());
            return Typed::unknown();
        };
        let start = Number::Constant((member.bit_offset / 8).into());
        let place = Place { offset: place.offset.binary(BinaryOp::Add, Int::U64, start), ..place };
        match member.bit_size {
            0 => Typed { value: Value::Object(place), ty: Type::Btf(member.type_id) },
            _ => self.bit_field(place, member),
        }
    }

    /// `place` is the first byte that holds a part of the field.
    fn bit_field(&mut self, place: Place, member: Member) -> Typed {
        let (skipped, width) = (member.bit_offset % 8, member.bit_size.min(65));
        let unit_size = (skipped + width).div_ceil(8).next_power_of_two();
        let Some(unit) = Int::sized(unit_size, false) else { return Typed::unknown() };
        let unit = self.read_integer(place, unit);
        self.bits(unit, unit_size, skipped, member)
    }

    /// The bytes of a union as a number, after `value` is stored in an integer member that fills it.
    pub(super) fn whole_union(&mut self, ty: Type, name: &[u8], value: Typed) -> Option<Number> {
        let Type::Aggregate(size, Some(id)) = self.resolve(ty) else { return None };
        let member = self.btf()?.member(id, name).filter(|member| member.bit_size == 0)?;
        let ty @ Type::Scalar(_) = self.resolve(Type::Btf(member.type_id)) else { return None };
        let fills_it = u64::from(self.int_of(&ty).size) == size;
        match self.convert(value, ty).value {
            Value::Number(number) if fills_it => Some(number),
            _ => None,
        }
    }

    /// A member that lies `skipped` bits into a `unit` of `unit_size` bytes.
    fn bits(&mut self, unit: Number, unit_size: u32, skipped: u32, member: Member) -> Typed {
        let Type::Scalar(scalar) = self.resolve(Type::Btf(member.type_id)) else {
            return Typed::unknown();
        };
        let width = match member.bit_size {
            0 => 8 * u32::from(scalar.on(self.machine.long_size).size),
            width => width,
        };
        if skipped.saturating_add(width) > 8 * unit_size {
            return Typed::unknown();
        }
        let left_shift = match self.machine.order {
            ByteOrder::Little => 64 - skipped - width,
            ByteOrder::Big => 64 - 8 * unit_size + skipped,
        } as u8;
        let bits = Operation::Bits {
            unit,
            left_shift,
            right_shift: 64 - width as u8,
            signed: scalar.signed,
        };
        Typed::number(Number::new(bits), if width < 32 { Scalar::INT } else { scalar })
    }

    /// The value of an object of type `ty` that `initializer` is assigned or cast to.
    pub(super) fn initialize(&mut self, ty: Type, initializer: NodeId) -> Typed {
        let Node::Braces(items) = self.syntax.node(initializer) else {
            let value = self.expression(initializer);
            if matches!(ty, Type::Array(..)) {
                return value;
            }
            let value = self.load(value);
            return self.convert(value, ty);
        };
        match (self.resolve(ty), self.syntax.exactly(items)) {
            (ty @ (Type::Scalar(_) | Type::Pointer(_)), Some([only])) => {
                match self.syntax.node(only) {
                    Node::NamedMember(name, value) if self.syntax.text(name) == b"tv64" => {
                        self.initialize(ty, value)
                    }
                    _ => self.initialize(ty, only),
                }
            }
            (Type::Array(element, len), _) => self.array(element, len, items),
            (ty, _) => {
                Typed { value: Value::List(self.elements(&Type::Unknown, 0, items).into()), ty }
            }
        }
    }

    fn array(&mut self, element: Rc<Type>, len: Option<u64>, items: List) -> Typed {
        let items = self.elements(&element, len.unwrap_or(0), items);
        let ty = Type::Array(element, Some(items.len() as u64));
        // Constant integers are laid out as the kernel has them, so that they can be pointed to.
        let laid_out = |item: &Typed| {
            let (Value::Number(Number::Constant(value)), Type::Scalar(_)) = (&item.value, &item.ty)
            else {
                return None;
            };
            let size = usize::from(self.int_of(&item.ty).size);
            Some(match self.machine.order {
                ByteOrder::Little => value.to_le_bytes()[..size].to_vec(),
                ByteOrder::Big => value.to_be_bytes()[8 - size..].to_vec(),
            })
        };
        let value = match items.iter().map(laid_out).collect::<Option<Vec<_>>>() {
            Some(bytes) => Value::Object(Place::new(Source::Constant(bytes.concat().into()))),
            None => Value::List(items.into()),
        };
        Typed { value, ty }
    }

    /// The items in braces, at least `len` of them. Those that are left out are 0.
    fn elements(&mut self, ty: &Type, len: u64, items: List) -> Vec<Typed> {
        let zero = self.convert(Typed::int(Number::Constant(0)), ty.clone());
        let mut elements = vec![zero.clone(); len.min(MAX_ELEMENTS) as usize];
        let mut next = Some(0);
        for mut item in self.syntax.items(items) {
            match self.syntax.node(item) {
                Node::IndexedElement(index, value) => {
                    (next, item) = (self.constant(index, Int::U64), value)
                }
                Node::NamedMember(_, value) => item = value,
                _ => {}
            }
            let Some(at) = next.filter(|&at| at < MAX_ELEMENTS).map(|at| at as usize) else {
                return vec![Typed::unknown()];
            };
            elements.resize(elements.len().max(at + 1), zero.clone());
            // Lists are two levels deep at most, as a table of pairs is.
            let element = self.initialize(ty.clone(), item);
            elements[at] = if nests(&element.value, 2) { Typed::unknown() } else { element };
            next = Some(at as u64 + 1);
        }
        if self.spend(elements.len()).is_ok() { elements } else { vec![Typed::unknown()] }
    }
}

/// Whether a value may have this many levels of lists.
fn nests(value: &Value, levels: usize) -> bool {
    match value {
        Value::List(items) => {
            levels == 1 || items.iter().any(|item| nests(&item.value, levels - 1))
        }
        Value::Choice(..) => levels == 1,
        _ => false,
    }
}

/// The distance of a place from the start of the record, if no dynamic field is involved.
fn fixed_position(place: &Place) -> Number {
    match place.source {
        Source::Field(layout) if !layout.flags.has(FieldFlags::DYNAMIC) => place
            .offset
            .clone()
            .binary(BinaryOp::Add, Int::U64, Number::Constant(layout.offset.into())),
        _ => Number::UNKNOWN,
    }
}
