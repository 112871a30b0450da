//! What a field's number stands for, as far as its event's print format shows that.

use std::borrow::Cow;
use std::fmt;

use tep_core::Kernel;
use tep_core::arithmetic::BinaryOp;
use tep_core::print::{ConversionUse, Program, TableUse};
use tep_core::printf::{Extension, put_prefixed_hex};
use tep_core::syntax::{Node, Syntax};

use crate::syscalls::MAX_ERRNO;
use crate::{Arch, Event, EventType, Field, FieldKind, Schema, Value};

/// The bits of a kernel `dev_t` below its major number.
const MINOR_BITS: u64 = 20;

/// What the values of one field stand for; made by [`Schema::meaning`]. For an array, it is about
/// each element. Find it once, and use it for every event of the field's type.
///
/// ```
/// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let state = trace.schema().meaning(trace.event_type("sched_switch")?.field("prev_state")?)?;
/// let flags = state.tables().next().unwrap();
/// assert!(flags.entries().any(|(mask, name)| (mask, &*name) == (2, "D")));
///
/// let caller = trace.schema().meaning(trace.event_type("ftrace:print")?.field("ip")?)?;
/// assert!(caller.is_symbol());
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone)]
pub struct Meaning<'s> {
    schema: &'s Schema,
    kind: &'s EventType,
    field: &'s Field,
    naming: Naming<'s>,
}

/// Where the name of a value comes from.
#[derive(Clone, Debug)]
enum Naming<'s> {
    None,
    Tables(Vec<&'s TableUse>),
    /// `sched_switch`'s `prev_state`, whose table has neither "running" nor "preempted".
    TaskState(&'s TableUse),
    Symbol,
    KernelString,
    Syscall,
    SyscallResult,
}

impl<'s> Naming<'s> {
    fn of(schema: &'s Schema, kind: &'s EventType, field: &Field) -> Self {
        let full_name = (kind.system(), kind.name(), field.name());
        match field.kind() {
            FieldKind::Signed | FieldKind::Unsigned => {}
            FieldKind::Array { .. } if full_name == ("ftrace", "kernel_stack", "caller") => {
                return Self::Symbol;
            }
            _ => return Self::None,
        }
        if let Some(number) = kind.syscall_field() {
            if field.index == number.index {
                return Self::Syscall;
            }
            if field.name() == "ret" && kind.name().starts_with("sys_exit") {
                return Self::SyscallResult;
            }
        }
        let Some(usage) = schema.program(kind).map(Program::usage) else { return Self::None };
        let tables: Vec<_> = usage.tables.iter().filter(|used| used.field == field.index).collect();
        let is_shown = |test: fn(&ConversionUse) -> bool| {
            let mut whole = usage.conversions.iter().filter(|used| used.is_whole_field);
            whole.any(|used| used.field == field.index && test(used))
        };
        match tables[..] {
            [table] if full_name == ("sched", "sched_switch", "prev_state") => {
                Self::TaskState(table)
            }
            [_, ..] => Self::Tables(tables),
            [] if is_shown(prints_symbol) => Self::Symbol,
            [] if is_shown(|used| used.spec.letter == b's') => Self::KernelString,
            [] => Self::None,
        }
    }
}

fn prints_symbol(used: &ConversionUse) -> bool {
    use Extension::{ReturnAddress, Symbol, SymbolOffset};
    matches!(Extension::of(&used.extension), Symbol | SymbolOffset | ReturnAddress)
}

impl<'s> Meaning<'s> {
    pub(crate) fn new(schema: &'s Schema, kind: &'s EventType, field: &'s Field) -> Self {
        Self { schema, kind, field, naming: Naming::of(schema, kind, field) }
    }

    /// The field that this is about.
    #[inline]
    pub fn field(&self) -> &'s Field {
        self.field
    }

    /// Whether its values can have [names](Self::names).
    pub fn has_names(&self) -> bool {
        !matches!(self.naming, Naming::None)
    }

    /// The tables of symbolic values and of flags that the print format applies to it.
    pub fn tables(&self) -> impl Iterator<Item = NameTable<'s>> {
        let tables = match &self.naming {
            Naming::Tables(tables) => &tables[..],
            Naming::TaskState(table) => std::slice::from_ref(table),
            _ => &[],
        };
        tables.iter().map(|used| NameTable { used, schema: self.schema, field: self.field })
    }

    /// Whether it is declared as a pointer, or is a [symbol](Self::is_symbol)'s address.
    pub fn is_address(&self) -> bool {
        self.is_symbol() || self.field.type_name().contains('*')
    }

    /// Whether it is an address that the print format shows as a kernel symbol.
    pub fn is_symbol(&self) -> bool {
        matches!(self.naming, Naming::Symbol)
    }

    /// Whether it is the address of one of the kernel's constant strings.
    pub fn is_kernel_string(&self) -> bool {
        matches!(self.naming, Naming::KernelString)
    }

    /// Whether it is the state in which `sched_switch` leaves a task. Its names include `R` for a
    /// task that can still run, and `R+` for one that was preempted.
    pub fn is_task_state(&self) -> bool {
        matches!(self.naming, Naming::TaskState(_))
    }

    /// Whether it is the number of a system call, in an event of `raw_syscalls` or `syscalls`.
    pub fn is_syscall(&self) -> bool {
        matches!(self.naming, Naming::Syscall)
    }

    /// Whether it is the result of a system call, which has a name if it is an error.
    pub fn is_syscall_result(&self) -> bool {
        matches!(self.naming, Naming::SyscallResult)
    }

    /// Every name that its values can have, if there is a list of them.
    pub(crate) fn known_names(&self) -> Vec<String> {
        let (schema, own) = (self.schema, self.kind.own_syscall());
        match self.naming {
            Naming::Syscall => {
                let calls = schema.arch().into_iter().flat_map(Arch::syscalls);
                calls.map(|(_, name)| -> &str { name }).chain(own).map(String::from).collect()
            }
            Naming::SyscallResult => {
                let errors = (1..=MAX_ERRNO).filter_map(|number| schema.error_name(-number));
                errors.map(String::from).collect()
            }
            _ => self.tables().flat_map(NameTable::entries).map(|(_, name)| name.into()).collect(),
        }
    }

    /// Whether it is a device number, with the major number from bit 20 up: it is a `dev_t`, or has
    /// `dev` in its name and the print format takes its `MAJOR()`. This parses the print format.
    pub fn is_device(&self) -> bool {
        let name = self.field.name();
        let takes_major = |syntax: Syntax<'_>| {
            syntax.nodes().any(|node| {
                let Node::Binary(BinaryOp::ShiftRight, value, count) = node else { return false };
                let Node::Field(shifted) = syntax.node(syntax.without_casts(value)) else {
                    return false;
                };
                syntax.text(shifted) == name.as_bytes()
                    && syntax.fold(count, 8).is_some_and(|(count, _)| count == MINOR_BITS)
            })
        };
        let syntax = || Syntax::of(&self.kind.parsed()?.format).ok();
        self.field.type_name() == "dev_t"
            || name.contains("dev") && syntax().is_some_and(takes_major)
    }

    /// The names of the field's value in `event`, as [`Event::names`] describes them.
    pub fn names(&self, event: &Event<'_>) -> Vec<String> {
        let name = |value| {
            let mut text = Vec::new();
            self.write(event, value, b'\0', &mut text);
            String::from_utf8_lossy(&text).into_owned()
        };
        match event.value(self.field) {
            Ok(Value::Array(array)) if self.has_names() => array.iter().map(name).collect(),
            Ok(value) => name(value).split_terminator('\0').map(String::from).collect(),
            Err(_) => Vec::new(),
        }
    }

    /// Appends the names of `value`, joined by `|`, without allocating. `value` is what the field
    /// holds in `event`, or an element of that.
    #[inline]
    pub fn write_name(&self, event: &Event<'_>, value: Value<'_>, out: &mut Vec<u8>) {
        self.write(event, value, b'|', out);
    }

    #[inline]
    fn write(&self, event: &Event<'_>, value: Value<'_>, separator: u8, out: &mut Vec<u8>) {
        let Some(value) = value.as_bits().filter(|_| event.can_read(self.field)) else { return };
        let (kernel, start) = (event.kernel(), out.len());
        let mut add = |name: &[u8]| {
            if out.len() > start && !name.is_empty() {
                out.push(separator);
            }
            out.extend_from_slice(name);
        };
        // Some formats keep an address in a signed `long`, whose sign has been extended.
        let address = if kernel.machine.long_size == 4 { value & 0xffff_ffff } else { value };
        match &self.naming {
            Naming::None => {}
            Naming::Tables(tables) => {
                tables.iter().for_each(|used| look_up(used, event, kernel, &mut add));
            }
            Naming::TaskState(used) => {
                look_up(used, event, kernel, &mut add);
                // The bit above the table's last says that the task was preempted.
                let preempted = used.table.entries().last().map_or(0, |entry| entry.key) << 1;
                if value & preempted.wrapping_sub(1) == 0 {
                    out.push(b'R');
                }
                if value & preempted != 0 {
                    out.push(b'+');
                }
            }
            Naming::Syscall => {
                let name =
                    self.schema.syscall_name(value as i64).or_else(|| self.kind.own_syscall());
                add(name.unwrap_or_default().as_bytes());
            }
            Naming::SyscallResult => {
                add(self.schema.error_name(value as i64).unwrap_or_default().as_bytes());
            }
            Naming::Symbol => write_symbol(address, kernel, out),
            Naming::KernelString => add(kernel.find_string(address).map_or(&[], |it| it.text())),
        }
    }
}

impl fmt::Debug for Meaning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Meaning({}.{})", self.kind, self.field.name())
    }
}

#[inline]
fn write_symbol(address: u64, kernel: &Kernel, out: &mut Vec<u8>) {
    // Some kernels have per-CPU symbols at 0, but a null pointer does not mean them.
    let Some(symbol) = kernel.symbols.find(address).filter(|_| address != 0) else { return };
    out.extend_from_slice(symbol.name);
    let offset = address.wrapping_sub(symbol.start);
    if offset != 0 {
        out.push(b'+');
        put_prefixed_hex(offset, out);
    }
}

/// Visits the names that one table has for `event`.
#[inline]
fn look_up<'s>(
    used: &'s TableUse,
    event: &Event,
    kernel: &Kernel,
    mut visit: impl FnMut(&'s [u8]),
) {
    let Some(mut value) = used.value(event.bytes(), kernel) else { return };
    if used.table.delimiter().is_none() {
        return used.table.find(value).into_iter().for_each(|entry| visit(entry.name()));
    }
    // Each mask takes its bits away, so of overlapping masks the earlier wins.
    for entry in used.table.entries() {
        if value == 0 {
            break;
        }
        if entry.key != 0 && value & entry.key == entry.key {
            value &= !entry.key;
            visit(entry.name());
        }
    }
}

/// A `__print_symbolic` or `__print_flags` table of a print format; from [`Meaning::tables`].
#[derive(Clone, Copy)]
pub struct NameTable<'s> {
    used: &'s TableUse,
    schema: &'s Schema,
    field: &'s Field,
}

impl<'s> NameTable<'s> {
    /// Whether its keys are masks, several of which may apply. Otherwise they are whole values.
    pub fn is_flags(self) -> bool {
        self.used.table.delimiter().is_some()
    }

    /// Whether its keys are compared with the field as it stands, and not with a part or a function
    /// of it.
    pub fn is_of_whole_field(self) -> bool {
        self.used.is_whole_field()
    }

    /// Each key with its name. Entries whose key is [unresolved](Unresolved::names) are left out.
    pub fn entries(self) -> impl Iterator<Item = (u64, Cow<'s, str>)> {
        let entries = self.used.table.entries().iter();
        entries.map(|entry| (entry.key, String::from_utf8_lossy(entry.name())))
    }

    /// The names of the entries that apply to `event`.
    pub fn names(self, event: &Event<'_>) -> Vec<Cow<'s, str>> {
        let mut names = Vec::new();
        if event.can_read(self.field) {
            let add = |name| names.push(String::from_utf8_lossy(name));
            look_up(self.used, event, self.schema.kernel(), add);
        }
        names
    }

    /// Whether `event` has all the bits of the flag `name`, even if a wider mask takes them.
    pub(crate) fn has_flag(self, event: &Event<'_>, name: &str) -> bool {
        let value = self.used.value(event.bytes(), self.schema.kernel()).unwrap_or(0);
        let mut set =
            self.used.table.entries().iter().filter(|it| it.key != 0 && value & it.key == it.key);
        self.is_flags() && set.any(|entry| entry.name() == name.as_bytes())
    }
}

impl fmt::Debug for NameTable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.entries()).finish()
    }
}

/// What a print format needs and its schema lacks; from [`Schema::unresolved`]. The fields' values
/// can be read regardless; only [text](Event::text) and [names](Event::names) are affected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unresolved {
    /// The constants, types and members that nothing defines, sorted.
    pub names: Vec<String>,
    /// The kernel functions that are not available, sorted. They print as `name(arguments)`.
    pub functions: Vec<String>,
    /// Whether some value cannot be computed, and prints as `?`.
    pub prints_unknown: bool,
    /// Why the print format cannot be parsed. The event's text is then its raw fields.
    pub syntax_error: Option<String>,
}

impl Unresolved {
    pub(crate) fn of(program: &Program) -> Self {
        let usage = program.usage();
        Self {
            names: usage.unknown_names.iter().cloned().collect(),
            functions: usage.unknown_helpers.iter().cloned().collect(),
            prints_unknown: usage.prints_unknown,
            syntax_error: program.error().map(ToString::to_string),
        }
    }

    /// Whether nothing is lacking.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
