//! Runs the standard plugins' handlers and print functions without the C library.

use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::{Arc, PoisonError};

use tep_core::btf::put_arguments;
use tep_core::format::{EventFormat, Layout};
use tep_core::print::{Argument, Function, Program};
use tep_core::strings::KernelString;
use tep_core::{ByteOrder, Kernel, Machine, Sink};
use tep_file::Event;
use tep_plugins::{
    Arg, Binding, Effect, Outcome, PLUGINS, Parameter, PrintFunction, TableKind, TableQuery,
};

use super::columns::put_bare_time;
use super::context::Context;

/// A kernel, with the plugins' stand-ins for its helpers.
pub(crate) struct WithPlugins<'t>(pub &'t Kernel);

/// A function's id is its position here.
fn print_functions() -> impl Iterator<Item = &'static PrintFunction> {
    PLUGINS.iter().flat_map(|plugin| plugin.functions)
}

impl tep_core::print::Definitions for WithPlugins<'_> {
    fn kernel(&self) -> &Kernel {
        self.0
    }

    fn function(&self, name: &[u8]) -> Option<Function> {
        let (id, found) =
            print_functions().enumerate().find(|(_, it)| it.name.to_bytes() == name)?;
        Some(Function { id, arity: found.parameters.len() })
    }
}

impl tep_core::print::Host for WithPlugins<'_> {
    fn string(&self, address: u64) -> Option<Cow<'_, Arc<KernelString>>> {
        self.0.string(address)
    }

    fn symbol(&self, address: u64) -> Option<(Cow<'_, [u8]>, u64)> {
        self.0.symbol(address)
    }

    fn call(&self, id: usize, arguments: &[Argument<'_>], text: &mut Vec<u8>) -> Option<u64> {
        const MOST_PARAMETERS: usize = 3;
        const MOST_BYTES: usize = 32;
        let function = print_functions().nth(id)?;
        let number = |at: usize| match arguments.get(at) {
            Some(Argument::Number(number)) => *number,
            _ => 0,
        };
        // As in the C library, an array that is shorter than its parameter is followed by zeros.
        let mut copies = [[0; MOST_BYTES]; MOST_PARAMETERS];
        let (mut args, mut count) = ([Arg::Number(0); MOST_PARAMETERS], 0);
        for (at, (parameter, copy)) in function.parameters.iter().zip(&mut copies).enumerate() {
            if let Some(Argument::Bytes(bytes)) = arguments.get(at) {
                copy.iter_mut().zip(*bytes).for_each(|(slot, byte)| *slot = *byte);
            }
            args[count] = match *parameter {
                Parameter::Sequence => continue,
                Parameter::Int | Parameter::Long => Arg::Number(number(at)),
                Parameter::Bytes(len) => Arg::Bytes(copy.get(..len)?),
                Parameter::CountedBytes(most) => {
                    Arg::Bytes(copy.get(..most.min((number(at + 1) as i32).max(0) as usize))?)
                }
            };
            count += 1;
        }
        Some((function.call)(&args[..count], &mut Text(text)))
    }
}

struct Text<'a>(&'a mut Vec<u8>);

impl std::fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.put(text.as_bytes());
        Ok(())
    }
}

/// The handler of an event, if a plugin has one that fits its format.
pub(super) fn bind(
    declared: &EventFormat,
    program: &Program,
    kernel: &Kernel,
) -> Option<(Binding, Effect)> {
    let handler = tep_plugins::handler(declared.system.as_bytes(), declared.name.as_bytes())?;
    Some((handler.bind(&Format { declared, program, kernel })?, handler.effect))
}

struct Format<'a> {
    declared: &'a EventFormat,
    program: &'a Program,
    kernel: &'a Kernel,
}

impl Format<'_> {
    /// A record that is all ones, but for the `given` field.
    fn sample_record(&self, given: Option<(&CStr, u64)>) -> Option<Vec<u8>> {
        let mut record = vec![u8::MAX; 4096];
        if let Some((name, value)) = given {
            let Layout { offset, size, .. } = self.declared.field(name.to_bytes())?.layout;
            let bytes = record.get_mut(offset as usize..)?.get_mut(..size as usize)?;
            bytes.copy_from_slice(value.to_le_bytes().get(..size as usize)?);
            if self.kernel.machine.order == ByteOrder::Big {
                bytes.reverse();
            }
        }
        Some(record)
    }
}

impl tep_plugins::Format for Format<'_> {
    fn layout(&self, name: &CStr) -> Option<Layout> {
        let mut fields = self.declared.own_fields().iter();
        Some(fields.find(|field| field.name.as_bytes() == name.to_bytes())?.layout)
    }

    fn table(&self, query: &TableQuery, visit: &mut dyn FnMut(Option<u64>, &[u8])) -> Option<u64> {
        let field = self.declared.field_index(query.field.to_bytes())?;
        let record = self.sample_record(query.given)?;
        let used = self.program.usage().tables.iter().find(|it| {
            it.field == field
                && it.table.delimiter().is_some() == (query.kind == TableKind::Flags)
                && (query.given.is_none() || it.value(&record, self.kernel).is_some())
        })?;
        used.table.entries().iter().for_each(|entry| visit(Some(entry.key), entry.name()));
        used.value(&record, self.kernel)
    }

    fn has_kernel_types(&self) -> bool {
        self.kernel.types().is_some() && !self.program.usage().prints_unknown
    }
}

#[inline]
pub(super) fn print(
    binding: &Binding,
    event: &Event<'_>,
    context: &Context<'_>,
    out: &mut Vec<u8>,
) -> Outcome {
    let record = tep_plugins::Record {
        data: event.bytes(),
        time: event.time().wrapping_sub(context.origin),
        cpu: event.cpu().map_or(-1, |cpu| cpu as i32),
        big_endian: context.machine.order == ByteOrder::Big,
    };
    binding.print(&record, &mut HandlerHost { context, kernel: context.kernel_of(event), out })
}

struct HandlerHost<'a, 't> {
    context: &'a Context<'t>,
    kernel: &'t Kernel,
    out: &'a mut Vec<u8>,
}

impl<'t> tep_plugins::Host<'t> for HandlerHost<'_, 't> {
    fn put(&mut self, text: &[u8]) {
        self.out.put(text);
    }

    fn put_time(&mut self, time: u64) {
        // The handler was given its record's time less the origin.
        put_bare_time(time.wrapping_add(self.context.origin), self.context, self.out);
    }

    fn put_arguments(&mut self, function: &[u8], values: &[u8], width: usize) {
        let machine = Machine { long_size: width as u8, ..self.context.machine };
        put_arguments(self.context.kernel.types(), function, values, machine, self.out);
    }

    fn symbol(&self, address: u64) -> Option<tep_plugins::Symbol<'t>> {
        let symbol = self.kernel.symbols.find(address)?;
        Some(tep_plugins::Symbol { name: symbol.name, start: symbol.start })
    }

    fn long_size(&self) -> usize {
        self.context.machine.long_size.into()
    }

    fn options(&self) -> tep_plugins::Options {
        self.context.settings.function
    }

    fn register_task(&mut self, pid: i32, name: &[u8]) {
        self.context.task_names.learn(pid, name);
    }

    fn enter_call(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        let mut stacks = self.context.call_stacks.lock().unwrap_or_else(PoisonError::into_inner);
        stacks.enter(cpu, caller, callee)
    }
}
