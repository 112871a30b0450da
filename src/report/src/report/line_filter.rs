//! Which events are printed: `-F`, `-v`, `-I` and `-S`.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use tep_file::{Event, Filter};

use super::context::Context;

/// Which events of one file get a line, by trace-cmd's rules. By default all do.
#[derive(Debug, Default)]
pub struct LineFilter {
    keeping: Option<Filter>,
    dropping: Option<Filter>,
    drops_hard_irqs: bool,
    drops_soft_irqs: bool,
    /// The buffers and CPUs on which a filter has kept an event since the last stack.
    awaiting_stack: BTreeSet<(usize, Option<u32>)>,
}

impl LineFilter {
    /// Keeps only what this or another such filter matches, with the stack recorded after it.
    pub fn keep(&mut self, filter: Filter) {
        join(&mut self.keeping, filter);
    }

    /// Drops what this filter matches.
    pub fn drop(&mut self, filter: Filter) {
        join(&mut self.dropping, filter);
    }

    /// Drops what happened in a hard interrupt.
    pub fn drop_hard_interrupts(&mut self) {
        self.drops_hard_irqs = true;
    }

    /// Drops what happened in a soft interrupt.
    pub fn drop_soft_interrupts(&mut self) {
        self.drops_soft_irqs = true;
    }

    /// Whether it drops nothing.
    pub fn passes_all(&self) -> bool {
        self.keeping.is_none()
            && self.dropping.is_none()
            && !self.drops_hard_irqs
            && !self.drops_soft_irqs
    }

    /// Must see every event, in order.
    pub(super) fn passes(&mut self, event: &Event<'_>, context: &Context) -> bool {
        // `COMM` is the name that the line would show, as in trace-cmd.
        let shown_name = OnceCell::new();
        let comm = || match event.pid().filter(|_| !context.is_perf) {
            Some(pid) => Some(&**shown_name.get_or_init(|| context.task_names.get(pid))),
            None => event.comm(),
        };
        let any =
            |filters: &Option<Filter>| filters.iter().any(|it| it.matches_with_comm(event, comm));
        let mut passes = !any(&self.dropping);
        if self.keeping.is_some() {
            let place = (event.buffer(), event.cpu());
            if !any(&self.keeping) {
                passes &= is_stack(event) && self.awaiting_stack.remove(&place);
            } else if passes {
                self.awaiting_stack.insert(place);
            } else {
                self.awaiting_stack.remove(&place);
            }
        }
        let flags = || event.flags().unwrap_or_default();
        passes
            && !(self.drops_hard_irqs && flags().in_hard_irq())
            && !(self.drops_soft_irqs && flags().in_soft_irq())
    }
}

fn join(all: &mut Option<Filter>, filter: Filter) {
    *all = all.take().into_iter().chain([filter]).reduce(Filter::or);
}

fn is_stack(event: &Event<'_>) -> bool {
    let kind = event.event_type();
    kind.system() == "ftrace" && matches!(kind.name(), "kernel_stack" | "user_stack")
}
