//! How one kind of event is printed, decided once for all its records.

use std::sync::atomic::{AtomicBool, Ordering};

use tep_core::Sink;
use tep_core::format::{EventFormat, FieldFlags};
use tep_core::print::{Content, FAILED_PREFIX, Program, RawPrinter, put_field_name};
use tep_file::{Event, EventType, unstable};
use tep_plugins::{Binding, Effect, Outcome};

use super::columns::{Label, UNKNOWN_EVENT};
use super::context::Context;
use super::graph::Graph;
use super::plugins::{self, WithPlugins};
use super::sample::print_counter;

pub(super) struct Plan<'t> {
    /// The column of the event's name.
    pub label: Label,
    /// Whether printing a record affects or depends on other records.
    pub is_ordered: bool,
    pub style: Style,
    /// `None` if the file does not describe the event.
    format: Option<Format<'t>>,
}

pub(super) enum Style {
    /// A record that the file does not describe.
    Unknown,
    /// A sample of one of perf's counters.
    Counter,
    PrintFormat,
    Raw,
    Handler(Box<Binding>),
    Graph(Graph),
}

struct Format<'t> {
    declared: &'t EventFormat,
    program: Program,
    /// For each field, whether it has held binary data. It then prints as an array for good.
    was_binary: Box<[AtomicBool]>,
}

impl<'t> Plan<'t> {
    #[cold]
    pub fn new(kind: &'t EventType, context: &Context<'t>) -> Self {
        let Some(declared) = unstable::format(kind) else {
            let (name, style) = if context.is_perf {
                (kind.name(), Style::Counter)
            } else {
                ("(NULL)", Style::Unknown)
            };
            return Self { label: Label::new(name), is_ordered: false, style, format: None };
        };
        let options = context.options;
        let program = match options.no_plugins {
            true => Program::compile(declared, context.kernel),
            false => Program::compile(declared, &WithPlugins(context.kernel)),
        };
        let (style, effect) = if options.all_raw || options.raw.iter().any(|it| it.matches(kind)) {
            (Style::Raw, Effect::None)
        } else if options.no_plugins || options.without_handler.iter().any(|it| it.matches(kind)) {
            (Style::PrintFormat, Effect::None)
        } else if let Some(graph) = Graph::of(declared, context.trace) {
            (Style::Graph(graph), Effect::None)
        } else if let Some((binding, effect)) = plugins::bind(declared, &program, context.kernel) {
            (Style::Handler(Box::new(binding)), effect)
        } else {
            (Style::PrintFormat, Effect::None)
        };
        let prints_fields = matches!(style, Style::Raw) || program.error().is_some();
        let has_string = declared.fields.iter().any(|it| it.layout.flags.has(FieldFlags::STRING));
        let was_binary = declared.fields.iter().map(|_| AtomicBool::new(false)).collect();
        Self {
            label: Label::new(kind.name()),
            is_ordered: effect != Effect::None || (prints_fields && has_string),
            style,
            format: Some(Format { declared, program, was_binary }),
        }
    }

    /// Prints what follows the event's name. A call in the function graph is printed as open.
    #[inline]
    pub fn print(&self, event: &Event<'_>, context: &Context<'_>, out: &mut Vec<u8>) {
        let record = event.bytes();
        let Some(format) = &self.format else {
            return match event.sample() {
                Some(sample) => print_counter(sample, out),
                None => out.put(UNKNOWN_EVENT),
            };
        };
        let kernel = context.kernel_of(event);
        let is_printed = match &self.style {
            Style::Raw => return format.print_fields(record, true, kernel, out),
            Style::Handler(binding) => {
                plugins::print(binding, event, context, out) == Outcome::Done
            }
            Style::Graph(graph) => graph.print(event, None, context, out).is_some(),
            _ => false,
        };
        if is_printed {
        } else if format.program.error().is_none() {
            format.program.print(record, &WithPlugins(kernel), out);
        } else {
            out.put(FAILED_PREFIX);
            format.print_fields(record, false, kernel, out);
        }
    }
}

impl Format<'_> {
    #[inline(never)]
    fn print_fields(
        &self,
        record: &[u8],
        addresses: bool,
        kernel: &tep_core::Kernel,
        out: &mut Vec<u8>,
    ) {
        let mut printer = RawPrinter::new(&self.program, addresses);
        let fields = self.declared.fields.iter().zip(&self.was_binary).enumerate();
        for (index, (field, was_binary)) in fields.skip(self.declared.common_count) {
            let mut layout = field.layout;
            if was_binary.load(Ordering::Relaxed) {
                layout.flags.0 &= !FieldFlags::STRING.0;
            }
            put_field_name(field.name.as_bytes(), out);
            let content = printer.print(index, &layout, record, &WithPlugins(kernel), out);
            if content == Content::Binary {
                was_binary.store(true, Ordering::Relaxed);
            }
        }
    }
}
