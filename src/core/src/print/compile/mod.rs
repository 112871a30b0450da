//! From syntax to steps: typing by C's rules for the traced machine, and folding.
//!
//! Nothing here fails. What cannot be known becomes a value that prints as `?`.

mod builtins;
mod constants;
mod conversion;
mod expression;
mod helpers;
mod memory;
mod operators;
mod statement;
mod types;
mod value;

use super::context::Fault;
use super::op::Step;
use super::place::{Place, Source};
use super::raw::{ByteUse, FieldUse};
use super::{Definitions, Usage};
use crate::arithmetic::Int;
use crate::btf::Btf;
use crate::facts::TypeScope;
use crate::format::EventFormat;
use crate::limits::{MAX_COMPILE_STEPS, MAX_NODE_VISITS};
use crate::machine::Machine;
use crate::memory::Watch;
use crate::printf::{Template, unescape_format};
use crate::sort;
use crate::syntax::{NodeId, Syntax};
use statement::Scope;

#[derive(Default)]
pub(super) struct Compiled {
    pub(super) steps: Vec<Step>,
    pub(super) field_uses: Vec<FieldUse>,
    pub(super) usage: Usage,
}

struct Compiler<'a> {
    event: &'a EventFormat,
    syntax: &'a Syntax<'a>,
    definitions: &'a dyn Definitions,
    machine: Machine,
    types: TypeScope<'a>,
    scope: Scope<'a>,
    /// Every field that has been named so far, in order.
    named_fields: Vec<usize>,
    /// How the format takes the bytes of the field at an offset.
    byte_uses: Vec<(u32, ByteUse)>,
    /// How many constants have been named whose sign BTF does not give.
    guessed_signs: usize,
    steps_left: usize,
    memory: Watch,
    /// How often each node has been compiled.
    visits: Vec<u8>,
    usage: Usage,
}

pub(super) fn compile(
    event: &EventFormat,
    syntax: &Syntax<'_>,
    definitions: &dyn Definitions,
) -> Compiled {
    let mut compiler = Compiler {
        event,
        syntax,
        definitions,
        machine: definitions.kernel().machine,
        types: TypeScope::new(definitions.kernel(), event),
        scope: Scope::default(),
        named_fields: Vec::new(),
        byte_uses: Vec::new(),
        guessed_signs: 0,
        steps_left: MAX_COMPILE_STEPS,
        memory: Watch::start(),
        visits: vec![0; syntax.node_count()],
        usage: Usage::default(),
    };
    let mut template = Template::parse(&unescape_format(&syntax.format));
    if syntax.lacks_precisions {
        template.drop_string_precisions();
    }
    let mut field_uses: Vec<_> = event.fields.iter().map(FieldUse::by_declaration).collect();
    let arguments = &mut syntax.items(syntax.arguments);
    let steps = compiler
        .steps(&template, arguments, &mut |field, used| field_uses[field].direct.push(used));
    sort::by(&mut compiler.byte_uses, Ord::cmp);
    for (field, used) in event.fields.iter().zip(&mut field_uses) {
        // The first of a field's uses is the one that counts.
        let first = compiler.byte_uses.partition_point(|&(offset, _)| offset < field.layout.offset);
        match compiler.byte_uses.get(first) {
            Some(&(offset, bytes)) if offset == field.layout.offset => used.bytes = bytes,
            _ => {}
        }
    }
    compiler.usage.prints_unknown = steps.iter().any(|step| step.conversion.weight().has_unknown);
    Compiled { steps, field_uses, usage: compiler.usage }
}

impl<'a> Compiler<'a> {
    /// Counts work against the limit. A shortage of memory ends the work too; the caller then drops
    /// the program.
    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        let left = self.steps_left.checked_sub(steps).filter(|_| self.memory.check().is_ok());
        self.steps_left = left.unwrap_or(0);
        left.map(drop).ok_or(Fault::TooComplex)
    }

    /// Counts the compiling of a node. One that is tried in several ways is compiled for each, which
    /// multiplies with nesting; and a step may be costly, as for a long name.
    fn visit(&mut self, id: NodeId) -> Result<(), Fault> {
        let visits = &mut self.visits[id.index()];
        *visits = visits.saturating_add(1);
        let steps = if *visits > MAX_NODE_VISITS { usize::MAX } else { 1 };
        self.spend(steps)
    }

    fn btf(&self) -> Option<&'a Btf> {
        self.types.btf()
    }

    /// The type of a pointer's value.
    fn address(&self) -> Int {
        Int::unsigned(self.machine.long_size)
    }

    /// Notes what the format takes the data at a place for.
    fn note_bytes(&mut self, place: &Place, used: ByteUse) {
        match place.source {
            Source::Field(layout) if layout.is_array() => {
                self.byte_uses.push((layout.offset, used))
            }
            _ => {}
        }
    }

    fn note_unknown(&mut self, name: &[u8]) {
        self.usage.unknown_names.insert(String::from_utf8_lossy(name).into_owned());
    }
}
