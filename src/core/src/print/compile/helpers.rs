//! Calls: the tracer's `__get_*` and `__print_*` macros, and the functions that the host or a
//! standard provides.

use std::sync::Arc;

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::Int;
use crate::format::{FieldFlags, Layout};
use crate::print::buffer::{Buffer, Dump, RowLabel, Style};
use crate::print::call::{Call, Callee, Operand};
use crate::print::context::Fault;
use crate::print::number::{Number, Operation};
use crate::print::op::{Conversion, Op, Step};
use crate::print::place::{Place, Source};
use crate::print::raw::ByteUse;
use crate::print::{Entry, Table, TableUse};
use crate::printf::{Extension, Spec, Template};
use crate::scalar::{Rank, Scalar};
use crate::syntax::{List, Node, NodeId};

impl Compiler<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, name: &[u8], arguments: List) -> Typed {
        let arguments: Vec<_> = self.syntax.items(arguments).collect();
        None.or_else(|| self.compiler_builtin(name, &arguments))
            .or_else(|| self.getter(name, &arguments))
            .or_else(|| self.printer(name, &arguments))
            .or_else(|| self.jiffies_builtin(name, &arguments))
            .or_else(|| self.host_function(name, &arguments))
            .or_else(|| self.kernel_builtin(name, &arguments))
            .or_else(|| self.decoder(name, &arguments))
            .unwrap_or_else(|| self.missing_helper(name, &arguments))
    }

    /// The field that a macro's argument names: `name`, or `name[1]` in a probe's array of strings.
    fn named_layout(&mut self, id: NodeId) -> Option<Layout> {
        let (id, index) = match self.syntax.node(id) {
            Node::Index(array, index) => (array, Some(self.constant(index, Int::U64)?)),
            _ => (id, None),
        };
        let (Node::Name(name) | Node::Field(name)) = self.syntax.node(id) else { return None };
        let mut layout = self.event.fields[self.find_field(self.syntax.text(name), true)?].layout;
        if !layout.is_array() && matches!(layout.size, 2 | 4) {
            // The macro takes the field for a location whatever its type, such as `__str_loc`.
            layout.flags.0 |= FieldFlags::DYNAMIC.0;
        }
        let Some(index) = index else { return Some(layout) };
        let offset = u32::try_from(index).ok()?.checked_mul(4)?.checked_add(layout.offset)?;
        Some(Layout { offset, size: 4, ..layout })
    }

    #[inline(never)]
    fn getter(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let (kind, &[field]) = (name.strip_prefix(b"__get_")?, arguments) else { return None };
        let kind = kind.strip_prefix(b"rel_").unwrap_or(kind);
        let make: fn(Layout) -> Typed = match kind {
            b"str" => |layout| pointer_to(layout, Type::Scalar(Scalar::CHAR)),
            b"dynamic_array" | b"sockaddr" => |layout| pointer_to(layout, Type::Void),
            b"dynamic_array_len" => |layout| {
                Typed::number(Number::new(Operation::Length(layout)), Scalar::new(Rank::Int, false))
            },
            b"bitmask" => |layout| whole_field(layout, Style::Bitmap),
            b"cpumask" => |layout| whole_field(layout, Style::CpuList),
            b"stacktrace" => |layout| whole_field(layout, Style::Stack),
            _ => return None,
        };
        let Some(layout) = self.named_layout(field) else { return Some(Typed::unknown()) };
        if matches!(kind, b"bitmask" | b"cpumask" | b"stacktrace") {
            self.note_bytes(&Place::new(Source::Field(layout)), ByteUse::Binary);
        }
        Some(make(layout))
    }

    #[inline(never)]
    fn printer(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let int = if name.ends_with(b"_u64") { Int::U64 } else { self.address() };
        Some(match (name.strip_suffix(b"_u64").unwrap_or(name), arguments) {
            (b"__print_symbolic", [value, entries @ ..]) => {
                self.table(*value, int, None, entries)?
            }
            (b"__print_flags", [value, delimiter, entries @ ..]) => {
                self.table(*value, int, Some(*delimiter), entries)?
            }
            // `__print_symbolic` and `__print_flags` expand to these. Newer kernels pass the table's length last.
            (b"trace_print_symbols_seq", &[_, value, table, ..]) => {
                self.table(value, int, None, &[table])?
            }
            (b"trace_print_flags_seq", &[_, delimiter, value, table, ..]) => {
                self.table(value, int, Some(delimiter), &[table])?
            }
            (b"__print_hex", &[data, len]) => self.buffer(data, len, Style::Hex(Some(b' '))),
            (b"__print_hex_str", &[data, len]) => self.buffer(data, len, Style::Hex(None)),
            (b"__print_array", &[data, count, size]) => {
                let style = Style::Integers(self.integer(size, self.address()));
                self.buffer(data, count, style)
            }
            (b"__print_dynamic_array", &[field, size]) => {
                let size = self.integer(size, self.address());
                let is_bytes = size.constant() == Some(1);
                let style = if is_bytes { Style::BytesAndText } else { Style::Integers(size) };
                let layout = self.named_layout(field)?;
                self.note_bytes(&Place::new(Source::Field(layout)), ByteUse::Either);
                whole_field(layout, style)
            }
            (b"__print_hex_dump", &[prefix, label, row_size, group_size, data, len, ascii]) => {
                let prefix = self.read(prefix).value;
                let style = Style::Dump(Dump {
                    prefix: self.constant_string(&prefix)?.into(),
                    label: self.row_label(label)?,
                    row_size: self.constant(row_size, Int::INT)?,
                    group_size: self.constant(group_size, Int::INT)?,
                    ascii: self.constant(ascii, Int::INT)? != 0,
                });
                self.buffer(data, len, style)
            }
            (b"trace_seq_buffer_ptr", [_]) => self.scratch_end(),
            (b"trace_seq_printf", [_, format, rest @ ..]) => {
                let format = self.read(*format).value;
                let template = Template::parse(self.constant_string(&format)?);
                let steps = self.steps(&template, &mut rest.iter().copied(), &mut |_, _| {});
                self.write_scratch(Op::sequence(steps))
            }
            (b"trace_seq_puts" | b"trace_seq_putc", &[_, text]) => {
                let spec = Spec { letter: name[name.len() - 1], ..Spec::default() };
                let text = self.read(text);
                let op = self.op(&spec, b"", text);
                self.write_scratch(op)
            }
            _ => return None,
        })
    }

    /// A pointer to what will next be written to `p`.
    #[inline(never)]
    pub(super) fn scratch_end(&self) -> Typed {
        Typed { value: Value::Scratch(self.scope.scratch.len()), ty: Type::string() }
    }

    /// Whether the nodes are `p->buffer` and `p->len`, whose sum old kernels write for
    /// `trace_seq_buffer_ptr(p)`.
    pub(super) fn is_scratch_end(&self, buffer: NodeId, len: NodeId) -> bool {
        let is_member = |id, wanted: &[u8]| {
            let Node::Member(object, name) = self.syntax.node(id) else { return false };
            self.syntax.text(name) == wanted
                && matches!(self.syntax.node(object), Node::Dereference(p) if self.is_sequence(p))
        };
        is_member(buffer, b"buffer") && is_member(len, b"len")
    }

    fn write_scratch(&mut self, text: Op) -> Typed {
        self.scope.write(text);
        Typed::unknown()
    }

    /// Takes a `DUMP_PREFIX_*`.
    fn row_label(&mut self, id: NodeId) -> Option<RowLabel> {
        Some(match self.constant(id, Int::INT)? {
            1 => RowLabel::Address,
            2 => RowLabel::Offset,
            _ => RowLabel::None,
        })
    }

    fn buffer(&mut self, data: NodeId, count: NodeId, style: Style) -> Typed {
        let (data, count) = (self.read(data).value, Some(self.integer(count, Int::INT)));
        let value = self.each(data, &mut |compiler, data| match data {
            Value::Pointer(place) | Value::Object(place) => {
                compiler.note_bytes(&place, ByteUse::Binary);
                Value::Text(Op::Buffer(Arc::new(Buffer {
                    place,
                    count: count.clone(),
                    style: style.clone(),
                })))
            }
            _ => Value::UNKNOWN,
        });
        Typed { value, ty: Type::string() }
    }

    /// `items` are pairs in braces, or arrays of such pairs.
    fn table(
        &mut self,
        value: NodeId,
        int: Int,
        delimiter: Option<NodeId>,
        items: &[NodeId],
    ) -> Option<Typed> {
        let named_before = self.named_fields.len();
        // In `found ? status : 0`, the table is about `status`.
        let is_choice = matches!(self.syntax.node(value), Node::Conditional(..));
        let value = self.read(value);
        let value_int = self.int_of(&value.ty).promoted();
        let value = self.int_from(value, int);
        let named = &self.named_fields[named_before..];
        let field = if is_choice { named.last() } else { named.first() }.copied();

        let (mut entries, guessed_signs) = (Vec::new(), self.guessed_signs);
        let pairs = self.pairs(items)?;
        // A key whose sign BTF does not give is extended as the value is.
        let key_int = if self.guessed_signs > guessed_signs { value_int } else { int };
        for pair in pairs {
            // A missing name ends the table.
            let [key, name] = &pair[..] else { break };
            if matches!(name.value, Value::Number(Number::Constant(0))) {
                break;
            }
            let key = self.int_from(key.clone(), key_int).constant().map(|key| int.wrap(key));
            let name = self.constant_string(&name.value);
            self.spend(1).ok()?;
            entries.extend(key.zip(name).map(|(key, name)| Entry::new(key, name)));
        }
        let table = Arc::new(match delimiter.map(|delimiter| self.read(delimiter).value) {
            Some(text) => Table::flags(entries, self.constant_string(&text).unwrap_or_default()),
            None => Table::symbols(entries),
        });
        self.usage.tables.extend(field.map(|field| TableUse {
            field,
            table: table.clone(),
            value: value.clone(),
            condition: self.scope.running(),
        }));
        Some(Typed::text(Op::Table(value, table)))
    }

    fn pairs(&mut self, items: &[NodeId]) -> Option<Vec<std::rc::Rc<[Typed]>>> {
        let as_list = |typed: &Typed| {
            if let Value::List(list) = &typed.value { Some(list.clone()) } else { None }
        };
        let mut pairs = Vec::new();
        for &item in items {
            let list = as_list(&self.read(item))?;
            self.spend(list.len()).ok()?;
            match list.first().and_then(as_list) {
                Some(_) => pairs.extend(list.iter().map_while(as_list)),
                None => pairs.push(list),
            }
        }
        Some(pairs)
    }

    /// Whether an argument is `p`, the kernel's scratch `trace_seq`.
    fn is_sequence(&self, id: NodeId) -> bool {
        matches!(self.syntax.node(id), Node::Name(name) if self.syntax.text(name) == b"p" && !self.scope.has(b"p"))
    }

    fn without_sequence<'b>(&self, arguments: &'b [NodeId]) -> &'b [NodeId] {
        match arguments {
            [first, rest @ ..] if self.is_sequence(*first) => rest,
            _ => arguments,
        }
    }

    #[inline(never)]
    fn host_function(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let function = self.definitions.function(name)?;
        let arguments = [arguments, self.without_sequence(arguments)]
            .into_iter()
            .find(|list| list.len() == function.arity)?;
        let call = self.prepare(Callee::Host(function.id), arguments);
        Some(Typed {
            value: call.map_or_else(|fault| Value::Number(Number::Fault(fault)), Value::Call),
            ty: Type::Scalar(Scalar::U64),
        })
    }

    #[inline(never)]
    fn decoder(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let arguments = self.without_sequence(arguments);
        let helper = tep_decoders::find(name).filter(|helper| helper.arity == arguments.len())?;
        let call = self.prepare(Callee::BuiltIn(helper), arguments);
        Some(Typed::text(call.map_or_else(Op::Fault, |call| Op::Call(Arc::new(call)))))
    }

    fn prepare(&mut self, callee: Callee, arguments: &[NodeId]) -> Result<Call, Fault> {
        let call = Call {
            callee,
            operands: arguments.iter().map(|&argument| self.call_operand(argument)).collect(),
        };
        if call.weight().is_excessive() { Err(Fault::TooComplex) } else { Ok(call) }
    }

    fn call_operand(&mut self, id: NodeId) -> Operand {
        if self.is_sequence(id) {
            return Operand::Number(Number::Constant(0));
        }
        let typed = self.read(id);
        match typed.value {
            Value::Pointer(place) | Value::Object(place) => {
                if !typed.ty.is_string() {
                    self.note_bytes(&place, ByteUse::Binary);
                }
                Operand::Data(place)
            }
            Value::Text(_) | Value::Choice(..) if typed.ty == Type::string() => {
                Operand::Text(self.plain(b's', typed))
            }
            value => Operand::Number(self.number_from(value)),
        }
    }

    fn plain(&mut self, letter: u8, typed: Typed) -> Conversion {
        let spec = Spec { letter, length: crate::printf::Length::LongLong, ..Spec::default() };
        Conversion { op: self.op(&spec, b"", typed), spec }
    }

    /// `name(values)`, so that the rest of the line survives and no field is lost.
    #[inline(never)]
    fn missing_helper(&mut self, name: &[u8], arguments: &[NodeId]) -> Typed {
        self.usage.unknown_helpers.insert(String::from_utf8_lossy(name).into_owned());
        let mut before = [name, b"("].concat();
        let mut steps = Vec::new();
        for &argument in self.without_sequence(arguments) {
            let conversion = self.shown_argument(argument);
            steps
                .extend(Step::all_for(&std::mem::replace(&mut before, b", ".to_vec()), conversion));
        }
        let end = if steps.is_empty() { [&before, &b")"[..]].concat() } else { b")".to_vec() };
        steps.extend(Step::all_for(&end, Conversion::plain(Op::Nothing)));
        Typed { value: Value::Text(Op::sequence(steps)), ty: Type::Unknown }
    }

    /// Integers in decimal, kernel addresses in hex, strings as they are, and other data as bytes.
    fn shown_argument(&mut self, id: NodeId) -> Conversion {
        let typed = self.read(id);
        let is_string = typed.ty.is_string();
        match (typed.value.clone(), &typed.ty) {
            (Value::Pointer(place) | Value::Object(place), _) if !is_string => {
                self.note_bytes(&place, ByteUse::Binary);
                Conversion::plain(Op::Buffer(Arc::new(Buffer {
                    place,
                    count: None,
                    style: Style::Hex(Some(b' ')),
                })))
            }
            (Value::Number(address), Type::Pointer(_)) if !is_string => {
                Conversion::plain(Op::Pointer(address, Extension::Address))
            }
            (_, Type::Scalar(scalar)) => self.plain(if scalar.signed { b'd' } else { b'u' }, typed),
            _ => self.plain(b's', typed),
        }
    }
}

fn pointer_to(layout: Layout, target: Type) -> Typed {
    Typed { value: Value::Pointer(Place::new(Source::Field(layout))), ty: Type::pointer_to(target) }
}

fn whole_field(layout: Layout, style: Style) -> Typed {
    Typed::text(Op::Buffer(Arc::new(Buffer {
        place: Place::new(Source::Field(layout)),
        count: None,
        style,
    })))
}
