//! What the threads share about one file.

use std::sync::{Mutex, OnceLock};

use tep_core::format::CommonFields;
use tep_core::{Kernel, Machine};
use tep_file::{Container, Event, Trace, TypeMap, unstable};
use tep_plugins::CallStacks;

use super::options::Settings;
use super::plan::Plan;
use super::task_names::ShownNames;
use super::{Input, Options};

pub(super) struct Context<'t> {
    pub trace: &'t Trace,
    pub kernel: &'t Kernel,
    pub machine: Machine,
    pub common: CommonFields,
    pub options: &'t Options,
    pub settings: Settings,
    /// What the lines of each buffer start with.
    pub prefixes: Vec<String>,
    /// The time that is shown as 0.
    pub origin: u64,
    pub counts_seconds: bool,
    pub is_perf: bool,
    /// Whether the records come from a running kernel.
    pub is_live: bool,
    pub call_stacks: Mutex<CallStacks>,
    pub task_names: ShownNames<'t>,
    plans: TypeMap<OnceLock<Box<Plan<'t>>>>,
}

impl<'t> Context<'t> {
    pub fn new(trace: &'t Trace, prefixes: Vec<String>, options: &'t Options, origin: u64) -> Self {
        let (info, schema) = (trace.info(), trace.schema());
        let (kernel, is_perf) = (unstable::kernel(schema), info.is_perf());
        Self {
            trace,
            kernel,
            machine: kernel.machine,
            common: *unstable::common_fields(schema),
            options,
            settings: Settings::of(&options.plugin_options),
            prefixes,
            origin,
            counts_seconds: info.is_shown_in_seconds(),
            is_perf,
            is_live: info.container == Container::Source,
            call_stacks: Mutex::default(),
            task_names: ShownNames::new(schema.task_names()),
            plans: TypeMap::lazy(schema),
        }
    }

    /// The symbols and strings at the addresses that they had when `event` was recorded.
    #[inline]
    pub fn kernel_of(&self, event: &Event<'_>) -> &'t Kernel {
        unstable::kernel_of(self.trace.schema(), event.buffer())
    }

    #[inline]
    pub fn plan(&self, event: &Event<'t>) -> &Plan<'t> {
        let kind = event.event_type();
        self.plans.get_or_init(kind, || Box::new(Plan::new(kind, self)))
    }
}

/// The first column, which names a line's file or buffer if there are several.
pub(super) struct Prefixes {
    several_files: bool,
    width: usize,
}

impl Prefixes {
    pub fn of(inputs: &[Input<'_>]) -> Self {
        let width =
            inputs.iter().map(longest_buffer_name).fold(longest_file_name(inputs), usize::max);
        Self { several_files: inputs.len() > 1, width }
    }

    pub fn of_buffers(&self, input: &Input<'_>) -> Vec<String> {
        let prefix = |buffer: &tep_file::Buffer| match buffer.name.as_str() {
            _ if self.width == 0 => String::new(),
            "" if self.several_files => right_aligned(&input.name, self.width),
            "" => " ".repeat(self.width + 2),
            name => right_aligned(name, self.width),
        };
        input.trace.info().buffers.iter().map(prefix).collect()
    }

    /// The `cpus=` line of each input. If records follow, their column widens as the files'
    /// buffers become known.
    pub fn headings(&self, inputs: &[Input<'_>], records_follow: bool) -> Vec<String> {
        let mut width = longest_file_name(inputs);
        let heading = |input: &Input<'_>| {
            let name =
                if self.several_files { right_aligned(&input.name, width) } else { "".into() };
            if records_follow {
                width = width.max(longest_buffer_name(input));
            }
            match input.trace.info().cpu_count {
                0 if input.trace.info().is_perf() => String::new(),
                count => format!("{name}cpus={count}\n"),
            }
        };
        inputs.iter().map(heading).collect()
    }
}

fn longest_file_name(inputs: &[Input<'_>]) -> usize {
    let longest = inputs.iter().map(|input| input.name.len()).max();
    longest.filter(|_| inputs.len() > 1).unwrap_or(0)
}

fn longest_buffer_name(input: &Input<'_>) -> usize {
    input.trace.info().buffers.iter().map(|buffer| buffer.name.len()).max().unwrap_or(0)
}

/// Widths count bytes, as in C.
fn right_aligned(name: &str, width: usize) -> String {
    format!("{}{name}: ", " ".repeat(width - name.len()))
}
