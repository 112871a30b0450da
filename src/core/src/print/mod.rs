//! Printing records: a print format is compiled once to a flat [`Program`], which is run on each.

mod bprint;
mod buffer;
mod call;
mod compile;
mod context;
mod host;
mod literal;
mod load;
mod number;
mod op;
mod place;
mod raw;
mod table;
mod usage;
mod value_text;

pub use host::{Argument, Definitions, Function, Host};
pub use raw::{Content, RawPrinter, print_field};
pub use table::{Entry, Table};
pub use usage::{ConversionUse, TableUse, Usage};

use crate::format::{EventFormat, Field};
use crate::machine::Machine;
use crate::sink::Sink;
use crate::syntax::{Syntax, SyntaxError};
use bprint::BinaryPrint;
use context::Context;

/// What stands before the raw fields of an event whose print format is not understood.
pub const FAILED_PREFIX: &[u8] = b"[FAILED TO PARSE]";

/// What stands for a conversion that [is too wide](crate::printf::Spec::is_too_wide).
pub const TOO_WIDE: &[u8] = b"<width over the limit of 32768>";

/// The print format of one event, compiled for one machine, one BTF and one set of functions.
#[derive(Debug)]
pub struct Program {
    steps: Box<[op::Step]>,
    machine: Machine,
    kind: Kind,
    /// How the print format uses each field.
    field_uses: Vec<raw::FieldUse>,
    usage: Usage,
}

#[derive(Debug)]
enum Kind {
    Steps,
    BinaryPrint(Box<BinaryPrint>),
    /// It prints these fields raw.
    Failed(Box<(SyntaxError, Vec<Field>)>),
}

impl Program {
    /// Compiles the print format of `event`. One that is not understood gives a program that prints
    /// [`FAILED_PREFIX`] and the raw fields.
    pub fn compile(event: &EventFormat, definitions: &dyn Definitions) -> Self {
        let machine = definitions.kernel().machine;
        let (kind, compiled) = match Syntax::of(event) {
            Ok(syntax) => (
                BinaryPrint::of(event).map(Box::new).map_or(Kind::Steps, Kind::BinaryPrint),
                compile::compile(event, &syntax, definitions),
            ),
            Err(error) => {
                let field_uses = event.fields.iter().map(raw::FieldUse::by_declaration).collect();
                let kind = Kind::Failed(Box::new((error, event.own_fields().to_vec())));
                (kind, compile::Compiled { field_uses, ..Default::default() })
            }
        };
        let compile::Compiled { steps, mut field_uses, usage } = compiled;
        if matches!(kind, Kind::BinaryPrint(_)) {
            // Its print format is not the one that its records are printed with.
            field_uses.iter_mut().for_each(|used| used.direct.clear());
        }
        Self { steps: steps.into(), machine, kind, field_uses, usage }
    }

    /// Why the print format is not understood, if it is not.
    pub fn error(&self) -> Option<&SyntaxError> {
        if let Kind::Failed(failed) = &self.kind { Some(&failed.0) } else { None }
    }

    fn is_failed(&self) -> bool {
        self.error().is_some()
    }

    /// How the print format uses the fields, and what it lacks.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// Prints a record. A value that cannot be had is replaced by the reason, and the line goes on.
    #[inline]
    pub fn print(&self, record: &[u8], host: &dyn Host, out: &mut impl Sink) {
        let context = Context::new(record, self.machine, host);
        match &self.kind {
            Kind::Steps => op::run(&self.steps, &context, out),
            _ => self.print_without_steps(&context, out),
        }
    }

    #[inline(never)]
    fn print_without_steps(&self, context: &Context<'_>, out: &mut impl Sink) {
        match &self.kind {
            Kind::Steps => {}
            Kind::BinaryPrint(fields) => fields.print(context, out),
            Kind::Failed(failed) => {
                out.put(FAILED_PREFIX);
                let uses = &self.field_uses[self.field_uses.len() - failed.1.len()..];
                for (field, used) in failed.1.iter().zip(uses) {
                    put_field_name(field.name.as_bytes(), out);
                    let _ = raw::print_declared(
                        &field.layout,
                        used.bytes,
                        context.record,
                        self.machine.order,
                        out,
                    );
                }
            }
        }
    }
}

/// Prints what stands before the raw value of a field: ` name=`.
#[inline]
pub fn put_field_name(name: &[u8], out: &mut impl Sink) {
    out.put_byte(b' ');
    out.put(name);
    out.put_byte(b'=');
}
