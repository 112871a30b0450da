//! The line of one event.

use std::ops::Range;

use tep_core::Sink;
use tep_file::Event;

use super::columns::{self, UNKNOWN_EVENT};
use super::context::Context;
use super::graph::Return;
use super::plan::{Plan, Style};
use super::sample::print_call_chain;
use super::task_names::TaskName;

/// An event, with all that its line needs from the records around it.
pub(super) struct Line<'s, 't> {
    pub event: Event<'t>,
    pub context: &'s Context<'t>,
    pub plan: &'s Plan<'t>,
    /// In trace.dat, the task's name as far as it was known at this point.
    pub task: TaskName<'t>,
    pub pid: i32,
    /// After a gap's line, trace-cmd leaves out the first column.
    pub follows_gap: bool,
    pub body: Body,
}

/// What follows the event's name.
pub(super) enum Body {
    /// It does not depend on other records.
    Independent,
    /// This part of the batch's text.
    Printed(Range<usize>),
    /// The same as `Independent`, followed by this part of the batch's text: descriptors, or a latency.
    WithSuffix(Range<usize>),
    /// A call in the function graph that made no calls.
    Leaf(Return),
}

impl Body {
    /// Lets the part of the batch's text that was added last follow it.
    pub fn append(&mut self, suffix: Range<usize>) {
        match self {
            Self::Printed(range) | Self::WithSuffix(range) => range.end = suffix.end,
            _ => *self = Self::WithSuffix(suffix),
        }
    }
}

/// Prints lines, and remembers what the next one may have in common with the last.
#[derive(Default)]
pub(super) struct LinePrinter {
    /// The [shown time](columns::shown_time) of the line before.
    pub previous_time: u64,
    tasks: [TaskColumns; 4],
}

/// The columns up to the flags, which are the same for long runs of a CPU's lines.
#[derive(Default)]
struct TaskColumns {
    /// The address of the name, the pid and the CPU. No name moves or changes during a report.
    key: (usize, i32, Option<u32>),
    block: [u8; 32],
    /// 0 if the block is not in use.
    len: usize,
}

impl LinePrinter {
    /// `printed` is the batch's text.
    #[inline]
    pub fn print(&mut self, line: &Line<'_, '_>, printed: &[u8], out: &mut Vec<u8>) {
        let Line { event, context, plan, .. } = line;
        let prefix = &context.prefixes[event.buffer()];
        if !prefix.is_empty() && !line.follows_gap {
            out.put(prefix.as_bytes());
        }
        if matches!(plan.style, Style::Unknown) {
            // trace-cmd prints these columns in three calls, and the library answers each with this.
            out.put(UNKNOWN_EVENT);
            match context.options.all_raw {
                true => columns::put_flags(event, false, context, out),
                false => out.put(UNKNOWN_EVENT),
            }
            out.put(UNKNOWN_EVENT);
        } else {
            self.put_task(line, out);
            columns::put_flags(event, !matches!(plan.style, Style::Counter), context, out);
            columns::put_time(event.time(), context, out);
        }
        if context.options.time_differences {
            let time = columns::shown_time(event.time(), context);
            columns::put_difference(std::mem::replace(&mut self.previous_time, time), time, out);
        }
        plan.label.put(out);

        match (&line.body, &plan.style) {
            (Body::Printed(range), _) => out.put(&printed[range.clone()]),
            (Body::Leaf(ending), Style::Graph(graph)) => {
                graph.print(event, Some(*ending), context, out);
            }
            _ => plan.print(event, context, out),
        }
        if let Body::WithSuffix(range) = &line.body {
            out.truncate(out.trim_ascii_end().len());
            out.put(&printed[range.clone()]);
        }
        if out.last() != Some(&b'\n') {
            out.push(b'\n');
        }
        if let Some(sample) = event.sample() {
            print_call_chain(sample, out);
        }
    }

    #[inline]
    fn put_task(&mut self, line: &Line<'_, '_>, out: &mut Vec<u8>) {
        let (pid, cpu) = (line.pid, line.event.cpu());
        if line.context.is_perf || line.context.is_live {
            let task = line.event.comm().unwrap_or(if pid == 0 { b"<idle>" } else { b"<...>" });
            return columns::put_task(task, pid, cpu, line.context, out);
        }
        let kept = &mut self.tasks[cpu.unwrap_or(0) as usize % self.tasks.len()];
        let key = (line.task.as_ptr().addr(), pid, cpu);
        if kept.len > 0 && kept.key == key {
            return out.put_block(&kept.block, kept.len);
        }
        let start = out.len();
        columns::put_task(&line.task, pid, cpu, line.context, out);
        if let Some(room) = kept.block.get_mut(..out.len() - start) {
            room.copy_from_slice(&out[start..]);
            (kept.key, kept.len) = (key, room.len());
        }
    }
}
