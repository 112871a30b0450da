//! The `tep_print_arg` tree of an event, made from the syntax of its print format.
//!
//! perf and plugins walk it without checking for NULL, so every operand is a node and every table
//! has an entry. C that the tree has no kind for becomes a node of type `TEP_PRINT_NULL`.
//!
//! The builder recurses as deeply as the format nests. What does not recurse is kept out of line,
//! so that its variables take no stack at each level.

use std::ffi::{c_char, c_ulong};
use std::ptr::null_mut;

use tep_core::arithmetic::Int;
use tep_core::printf::{put_signed, put_unsigned};
use tep_core::syntax::{List, Node, NodeId, Span, Syntax, SyntaxError};

use super::Event;
use super::arena::Arena;
use tep_ctypes::tep_format_flags::{TEP_FIELD_IS_FLAG, TEP_FIELD_IS_SYMBOLIC};
use tep_ctypes::tep_print_arg_type::*;
use tep_ctypes::*;

type Arg = *mut tep_print_arg;

/// Why an event has no tree.
#[derive(Debug)]
pub(super) enum TreeError {
    Syntax(SyntaxError),
    OutOfMemory,
}

/// Fills in `print_fmt.format` and `print_fmt.args`, and marks the fields that have tables. After
/// a failure both members are as they were.
///
/// # Safety
/// `event` is the C struct of `private`. No other thread uses it or its fields.
pub(super) unsafe fn attach(
    event: *mut tep_event,
    private: &Event,
    long_size: u8,
    arena: &mut Arena,
) -> Result<(), TreeError> {
    let syntax = Syntax::of(&private.format).map_err(TreeError::Syntax)?;
    let mut builder = Builder {
        syntax: &syntax,
        event: private,
        long_size,
        arena,
        digits: Vec::new(),
        fields_seen: 0,
        pending_flag: 0,
        early_atoms: Vec::new(),
        folds: true,
        is_extended: false,
        is_out_of_memory: false,
    };
    let (format, args) = (builder.string(&syntax.format), builder.chain(syntax.arguments));
    if builder.is_out_of_memory {
        return Err(TreeError::OutOfMemory);
    }
    // perf names each atom after the field before it, and may crash if there is none. Formats that
    // libtraceevent rejects never showed it such an atom.
    for &atom in builder.early_atoms.iter().filter(|_| builder.is_extended) {
        // SAFETY: no allocation failed, so `atom` is a node in the arena.
        unsafe { (*atom).r#type = TEP_PRINT_NULL };
    }
    // SAFETY: `event` is valid, and no other thread uses it.
    unsafe { ((*event).print_fmt.format, (*event).print_fmt.args) = (format, args) };
    Ok(())
}

struct Builder<'a> {
    syntax: &'a Syntax<'a>,
    event: &'a Event,
    long_size: u8,
    arena: &'a mut Arena,
    digits: Vec<u8>,
    fields_seen: usize,
    /// What to set in the flags of the next field.
    pending_flag: c_ulong,
    /// The atoms that come before any field.
    early_atoms: Vec<Arg>,
    /// Operators on constants become atoms. As in libtraceevent, they stay inside casts and calls.
    folds: bool,
    /// The format has C that libtraceevent does not parse.
    is_extended: bool,
    /// An allocation failed and left a NULL in the tree, which must be discarded.
    is_out_of_memory: bool,
}

impl Builder<'_> {
    fn or_null<T>(&mut self, allocated: Option<*mut T>) -> *mut T {
        self.is_out_of_memory |= allocated.is_none();
        allocated.unwrap_or(null_mut())
    }

    #[inline]
    fn add(&mut self, r#type: tep_print_arg_type, anonymous: tep_print_arg_union) -> Arg {
        let node = self.arena.add(tep_print_arg { next: null_mut(), r#type, anonymous });
        self.or_null(node)
    }

    fn string(&mut self, text: &[u8]) -> *mut c_char {
        let copy = self.arena.string(text);
        self.or_null(copy)
    }

    fn null(&mut self) -> Arg {
        let op = tep_print_arg_op { op: null_mut(), prio: 0, left: null_mut(), right: null_mut() };
        self.add(TEP_PRINT_NULL, tep_print_arg_union { op })
    }

    fn inexpressible(&mut self) -> Arg {
        self.is_extended = true;
        self.null()
    }

    fn atom(&mut self, atom: *mut c_char) -> Arg {
        let node =
            self.add(TEP_PRINT_ATOM, tep_print_arg_union { atom: tep_print_arg_atom { atom } });
        if self.fields_seen == 0 {
            match self.early_atoms.try_reserve(1) {
                Ok(()) => self.early_atoms.push(node),
                Err(_) => self.is_out_of_memory = true,
            }
        }
        node
    }

    #[inline(never)]
    fn operator(&mut self, text: &str, prio: u8, left: Arg, right: Arg) -> Arg {
        let op =
            tep_print_arg_op { op: self.string(text.as_bytes()), prio: prio.into(), left, right };
        self.add(TEP_PRINT_OP, tep_print_arg_union { op })
    }

    fn unary(&mut self, text: &str, operand: NodeId) -> Arg {
        let (left, right) = (self.null(), self.node(operand));
        self.operator(text, 0, left, right)
    }

    fn chain(&mut self, list: List) -> Arg {
        let mut first = null_mut();
        let mut link = &raw mut first;
        for item in self.syntax.items(list) {
            let node = self.node(item);
            if node.is_null() {
                break;
            }
            // SAFETY: `node` is in the arena, and `link` is `first` or a member of the node before.
            unsafe {
                *link = node;
                link = &raw mut (*node).next;
            }
        }
        first
    }

    /// The text of a literal or an identifier as written, or of a constant expression in decimal.
    fn constant_text(&mut self, id: NodeId) -> Option<*mut c_char> {
        let (value, Int { signed, .. }) = match self.syntax.node(id) {
            Node::Number(span) | Node::Name(span) => {
                return Some(self.string(self.syntax.text(span)));
            }
            Node::String(span) => return Some(self.string(&self.syntax.escaped_string(span))),
            Node::SizeOf(operand) => {
                self.field_size(operand).or_else(|| self.syntax.fold(id, self.long_size))?
            }
            _ => self.syntax.fold(id, self.long_size)?,
        };
        Some(self.decimal(value, signed))
    }

    fn decimal(&mut self, value: u64, signed: bool) -> *mut c_char {
        self.digits.clear();
        if signed {
            put_signed(value as i64, &mut self.digits)
        } else {
            put_unsigned(value, &mut self.digits)
        }
        let copy = self.arena.string(&self.digits);
        self.or_null(copy)
    }

    #[inline(never)]
    fn leaf(&mut self, id: NodeId) -> Arg {
        match self.constant_text(id) {
            Some(text) => self.atom(text),
            None => self.inexpressible(),
        }
    }

    fn field_size(&self, id: NodeId) -> Option<(u64, Int)> {
        let Node::Field(name) = self.syntax.node(id) else { return None };
        let size = self.event.format.field(self.syntax.text(name))?.layout.size;
        Some((size.into(), Int { size: 8, signed: false }))
    }

    fn node(&mut self, id: NodeId) -> Arg {
        let node = self.syntax.node(id);
        if self.folds && matches!(node, Node::Binary(..)) {
            if let Some(text) = self.constant_text(id) {
                return self.atom(text);
            }
        }
        match node {
            Node::Field(name) => self.field(name),
            Node::Call(name, arguments) => {
                self.unfolded(|it| it.call(it.syntax.text(name), arguments))
            }
            Node::Cast(_, text, operand) => {
                let r#type = self.string(self.syntax.text(text));
                let typecast =
                    tep_print_arg_typecast { r#type, item: self.unfolded(|it| it.node(operand)) };
                self.add(TEP_PRINT_TYPE, tep_print_arg_union { typecast })
            }
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.node(left), self.node(right));
                self.operator(operator.text(), operator.looseness(), left, right)
            }
            Node::Index(array, index) => {
                let (array, index) = (self.node(array), self.node(index));
                self.operator("[", 0, array, index)
            }
            Node::Conditional(test, then, otherwise) => {
                let test = self.node(test);
                let then =
                    if let Some(then) = then { self.node(then) } else { self.inexpressible() };
                let otherwise = self.node(otherwise);
                let alternatives = self.operator(":", 0, then, otherwise);
                self.operator("?", 0, test, alternatives)
            }
            Node::Unary(operator, operand) => self.unary(operator.text(), operand),
            Node::Dereference(operand) | Node::AddressOf(operand) => {
                self.is_extended = true;
                self.unary(if matches!(node, Node::AddressOf(_)) { "&" } else { "*" }, operand)
            }
            _ => self.leaf(id),
        }
    }

    fn unfolded(&mut self, build: impl FnOnce(&mut Self) -> Arg) -> Arg {
        let folds = std::mem::replace(&mut self.folds, false);
        let node = build(self);
        self.folds = folds;
        node
    }

    /// The C struct of a field and its name; NULL and a copy of the name if there is no such field.
    fn find_field(
        &mut self,
        name: Span,
        wants_dynamic: bool,
    ) -> (*mut tep_format_field, *mut c_char) {
        let name = self.syntax.text(name);
        match self
            .event
            .format
            .printed_field_index(name, wants_dynamic)
            .map(|at| self.event.field(at))
        {
            // SAFETY: `field` is one of the event's C structs, which are initialised.
            Some(field) => (field, unsafe { (*field).name }),
            None => (null_mut(), self.string(name)),
        }
    }

    #[inline(never)]
    fn field(&mut self, name: Span) -> Arg {
        let (field, name) = self.find_field(name, false);
        if !field.is_null() {
            // SAFETY: `field` is one of the event's C structs, which no other thread uses yet.
            unsafe { (*field).flags |= std::mem::take(&mut self.pending_flag) };
        }
        self.fields_seen += 1;
        self.add(
            TEP_PRINT_FIELD,
            tep_print_arg_union { field: tep_print_arg_field { name, field } },
        )
    }

    #[inline(never)]
    fn call(&mut self, name: &[u8], arguments: List) -> Arg {
        if let (b"__builtin_expect", Some([value, _])) = (name, self.syntax.exactly(arguments)) {
            return self.node(value);
        }
        let known = match name.strip_prefix(b"__get_") {
            Some(kind) => self.getter(kind.strip_prefix(b"rel_").unwrap_or(kind), arguments),
            None => name.strip_prefix(b"__print_").and_then(|kind| self.printer(kind, arguments)),
        };
        known.unwrap_or_else(|| {
            // Walkers do not look inside a call, so its fields do not count as seen.
            let (fields_seen, early_atoms) = (self.fields_seen, self.early_atoms.len());
            let func = tep_print_arg_func { func: null_mut(), args: self.chain(arguments) };
            (self.fields_seen, self.is_extended) = (fields_seen, true);
            self.early_atoms.truncate(early_atoms);
            self.add(TEP_PRINT_FUNC, tep_print_arg_union { func })
        })
    }

    #[inline(never)]
    fn getter(&mut self, kind: &[u8], arguments: List) -> Option<Arg> {
        let Node::Name(name) = self.syntax.node(self.syntax.items(arguments).next()?) else {
            return None;
        };
        let (field, name) =
            Some(self.find_field(name, true)).filter(|(field, _)| !field.is_null())?;
        let string = tep_print_arg_string { string: name, offset: -1, field };
        let bitmask = tep_print_arg_bitmask { bitmask: name, offset: -1, field };
        let dynarray = tep_print_arg_dynarray { field, index: null_mut() };
        let stacktrace = tep_print_arg_stacktrace { stacktrace: name, field };
        Some(match kind {
            b"str" => self.add(TEP_PRINT_STRING, tep_print_arg_union { string }),
            b"bitmask" => self.add(TEP_PRINT_BITMASK, tep_print_arg_union { bitmask }),
            b"cpumask" => self.add(TEP_PRINT_CPUMASK, tep_print_arg_union { bitmask }),
            b"stacktrace" => self.add(TEP_PRINT_STACKTRACE, tep_print_arg_union { stacktrace }),
            b"dynamic_array" | b"sockaddr" => {
                self.add(TEP_PRINT_DYNAMIC_ARRAY, tep_print_arg_union { dynarray })
            }
            b"dynamic_array_len" => {
                self.add(TEP_PRINT_DYNAMIC_ARRAY_LEN, tep_print_arg_union { dynarray })
            }
            _ => return None,
        })
    }

    fn printer(&mut self, kind: &[u8], arguments: List) -> Option<Arg> {
        Some(match kind {
            b"flags" | b"flags_u64" => self.table(arguments, true)?,
            b"symbolic" | b"symbolic_u64" => self.table(arguments, false)?,
            b"hex" | b"hex_str" => {
                let [field, size] = self.syntax.exactly(arguments)?.map(|id| self.node(id));
                let r#type = if kind == b"hex" { TEP_PRINT_HEX } else { TEP_PRINT_HEX_STR };
                self.add(r#type, tep_print_arg_union { hex: tep_print_arg_hex { field, size } })
            }
            b"array" => {
                let [field, count, el_size] =
                    self.syntax.exactly(arguments)?.map(|id| self.node(id));
                let int_array = tep_print_arg_int_array { field, count, el_size };
                self.add(TEP_PRINT_INT_ARRAY, tep_print_arg_union { int_array })
            }
            b"dynamic_array" => {
                let [_, el_size] = self.syntax.exactly(arguments)?;
                let field = self.getter(kind, arguments)?;
                let int_array = tep_print_arg_int_array {
                    field,
                    count: self.null(),
                    el_size: self.node(el_size),
                };
                self.add(TEP_PRINT_INT_ARRAY, tep_print_arg_union { int_array })
            }
            _ => return None,
        })
    }

    fn table(&mut self, arguments: List, is_flags: bool) -> Option<Arg> {
        let syntax = self.syntax;
        let mut items = syntax.items(arguments);
        let (value, fields_before) = (items.next()?, self.fields_seen);
        let delimiter = if is_flags { Some(items.next()?) } else { None };
        self.pending_flag =
            if is_flags { TEP_FIELD_IS_FLAG } else { TEP_FIELD_IS_SYMBOLIC } as c_ulong;
        let field = self.node(value);
        self.pending_flag = 0;
        if self.fields_seen == fields_before {
            // perf would file the table under whatever field came before.
            return Some(self.inexpressible());
        }

        let entries = self.entries(items, is_flags);
        Some(match delimiter {
            Some(delimiter) => {
                let delim = self.constant_text(delimiter).unwrap_or_else(|| self.string(b""));
                let flags = tep_print_arg_flags { field, delim, flags: entries };
                self.add(TEP_PRINT_FLAGS, tep_print_arg_union { flags })
            }
            None => {
                let symbol = tep_print_arg_symbol { field, symbols: entries };
                self.add(TEP_PRINT_SYMBOL, tep_print_arg_union { symbol })
            }
        })
    }

    /// An entry whose key is computed from an identifier is left out: any text would be misread.
    #[inline(never)]
    fn entries(
        &mut self,
        items: impl Iterator<Item = NodeId>,
        is_flags: bool,
    ) -> *mut tep_print_flag_sym {
        let mut first = null_mut();
        let mut link = &raw mut first;
        for item in items {
            let Node::Braces(pair) = self.syntax.node(item) else { break };
            let Some([key, name]) = self.syntax.exactly(pair) else { break };
            let Node::String(name) = self.syntax.node(name) else { break };
            let Some(key) = self.key_text(key, is_flags) else { continue };
            let entry = self.entry(key, &self.syntax.escaped_string(name));
            if entry.is_null() {
                break;
            }
            // SAFETY: `entry` is in the arena, and `link` is `first` or a member of the entry before.
            unsafe {
                *link = entry;
                link = &raw mut (*entry).next;
            }
        }
        if first.is_null() {
            // perf reads the first entry without a check. This one names nothing.
            let key = self.string(b"-1");
            return self.entry(key, b"");
        }
        first
    }

    fn entry(&mut self, value: *mut c_char, name: &[u8]) -> *mut tep_print_flag_sym {
        let str = self.string(name);
        let entry = self.arena.add(tep_print_flag_sym { next: null_mut(), value, str });
        self.or_null(entry)
    }

    fn key_text(&mut self, key: NodeId, is_mask: bool) -> Option<*mut c_char> {
        let bare = self.syntax.without_casts(key);
        match self.syntax.node(bare) {
            Node::Number(_) | Node::Name(_) => self.constant_text(bare),
            // `1 << 31` is a negative `int`, and perf reads a key with a sign as 0.
            Node::Binary(..) if is_mask => {
                let (mask, int) = self.syntax.fold(key, self.long_size)?;
                Some(self.decimal(Int { signed: false, ..int }.wrap(mask), false))
            }
            _ => self.constant_text(key),
        }
    }
}
