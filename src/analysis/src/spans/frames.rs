//! Spans that lie inside each other: the functions or markers of a thread, the interrupts of a CPU.

use foldhash::HashMap;

use super::ledger::Ledger;
use super::{Kind, Span, Status};

/// An open span.
pub(super) struct Frame {
    pub span: Span,
    /// What its last record must match.
    pub tag: (u64, i32),
    /// The time of the spans directly inside it so far, and the part of that off the CPU.
    children: u64,
    children_off_cpu: u64,
}

/// The open spans of each thread or CPU, the outermost first.
#[derive(Default)]
pub(super) struct Frames {
    by_owner: HashMap<i32, Vec<Frame>>,
    /// Empty lists, which save an allocation for each outermost span.
    spare: Vec<Vec<Frame>>,
}

impl Frames {
    #[inline]
    pub fn of(&self, owner: i32) -> &[Frame] {
        self.by_owner.get(&owner).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn push(&mut self, owner: i32, mut span: Span, tag: (u64, i32), out: &mut Ledger) {
        let frames = self.by_owner.entry(owner);
        let frames = frames.or_insert_with(|| self.spare.pop().unwrap_or_default());
        span.depth = frames.len() as u32;
        if out.with_stacks {
            let outer = frames.last().map(|frame| frame.span.stack).unwrap_or_default();
            span.stack = out.names.push(outer, span.name);
        }
        frames.push(Frame { span, tag, children: 0, children_off_cpu: 0 });
    }

    /// Gives the innermost span, which `end` ends. Returns whether there was one.
    #[inline]
    pub fn pop(
        &mut self,
        owner: i32,
        out: &mut Ledger,
        end: impl FnOnce(&mut Span, &Ledger),
    ) -> bool {
        let Some(frames) = self.by_owner.get_mut(&owner) else { return false };
        pop(frames, out, end);
        if frames.is_empty() {
            self.spare.extend(self.by_owner.remove(&owner));
        }
        true
    }

    /// Gives the innermost span, whose last record will not come.
    pub fn abandon_innermost(&mut self, owner: i32, time: u64, out: &mut Ledger) {
        self.pop(owner, out, |span, out| out.end(span, time, Status::Unfinished));
    }

    /// Gives all spans of one owner, or of all.
    pub fn abandon(&mut self, owner: Option<i32>, time: u64, status: Status, out: &mut Ledger) {
        let lists = match owner {
            Some(owner) => Vec::from_iter(self.by_owner.remove_entry(&owner)),
            None => Vec::from_iter(std::mem::take(&mut self.by_owner)),
        };
        for (owner, mut frames) in lists {
            while let Some(frame) = frames.last() {
                out.expect_end(frame.span.kind, owner as u64, status);
                pop(&mut frames, out, |span, out| out.end(span, time, status));
            }
        }
    }
}

#[inline]
fn pop(frames: &mut Vec<Frame>, out: &mut Ledger, end: impl FnOnce(&mut Span, &Ledger)) {
    let Some(Frame { mut span, children, children_off_cpu, .. }) = frames.pop() else { return };
    end(&mut span, out);
    let states = span.states.filter(|_| span.status == Status::Complete);
    span.self_time = span.duration().saturating_sub(children);
    let off_cpu = match states {
        Some(states) => span.duration() - states.running,
        None if span.kind == Kind::Functions && switches_tasks(out.names.text(span.name)) => {
            children_off_cpu.saturating_add(span.self_time).min(span.duration())
        }
        None => children_off_cpu.min(span.duration()),
    };
    span.off_cpu = off_cpu;
    span.self_off_cpu = off_cpu.saturating_sub(children_off_cpu).min(span.self_time);
    if let Some(parent) = frames.last_mut() {
        parent.children = parent.children.saturating_add(span.duration());
        parent.children_off_cpu = parent.children_off_cpu.saturating_add(off_cpu);
    }
    out.give(span);
}

/// Whether a thread leaves its CPU in this function itself. The switch is in `__schedule`, which the
/// tracer does not show, and which these call.
fn switches_tasks(function: &[u8]) -> bool {
    matches!(
        function,
        b"schedule"
            | b"__schedule"
            | b"schedule_idle"
            | b"schedule_rtlock"
            | b"rt_mutex_schedule"
            | b"preempt_schedule_irq"
    )
}
