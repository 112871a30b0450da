//! Which events are printed: `--cpu`, `-F`, `-v`, `-I` and `-S`.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use tep_file::{Event, Filter};

use super::context::Context;

/// Which events of one file get a line, by trace-cmd's rules. By default all do.
#[derive(Debug, Default)]
pub struct LineFilter {
    /// Empty for all. The other CPUs are read too, since whether a call of the function graph
    /// shares its line with its return depends on their records.
    cpus: BTreeSet<u32>,
    keeping: Vec<Filter>,
    dropping: Vec<Filter>,
    drops_hard_irqs: bool,
    drops_soft_irqs: bool,
    /// The buffers and CPUs on which a filter has kept an event since the last stack.
    awaiting_stack: BTreeSet<(usize, Option<u32>)>,
}

impl LineFilter {
    /// Keeps only these CPUs, if there are any.
    pub fn keep_cpus(&mut self, cpus: impl IntoIterator<Item = u32>) {
        self.cpus.extend(cpus);
    }

    /// Keeps only what this or another such filter matches, with the stack recorded after it.
    pub fn keep(&mut self, filter: Filter) {
        self.keeping.push(filter);
    }

    /// Drops what this filter matches.
    pub fn drop(&mut self, filter: Filter) {
        self.dropping.push(filter);
    }

    /// Drops what happened in a hard interrupt.
    pub fn drop_hard_interrupts(&mut self) {
        self.drops_hard_irqs = true;
    }

    /// Drops what happened in a soft interrupt.
    pub fn drop_soft_interrupts(&mut self) {
        self.drops_soft_irqs = true;
    }

    pub(super) fn passes_all(&self) -> bool {
        self.cpus.is_empty()
            && self.keeping.is_empty()
            && self.dropping.is_empty()
            && !self.drops_hard_irqs
            && !self.drops_soft_irqs
    }

    pub(super) fn has_cpu(&self, cpu: Option<u32>) -> bool {
        self.cpus.is_empty() || cpu.is_some_and(|cpu| self.cpus.contains(&cpu))
    }

    /// Must see every event, in order.
    pub(super) fn passes(&mut self, event: &Event<'_>, context: &Context) -> bool {
        if !self.has_cpu(event.cpu()) {
            return false;
        }
        // `COMM` is the name that the line would show.
        let shown_name = OnceCell::new();
        let comm = || match event.pid().filter(|_| !context.is_perf) {
            Some(pid) => Some(&**shown_name.get_or_init(|| context.task_names.get(pid))),
            None => event.comm(),
        };
        let any = |filters: &[Filter]| filters.iter().any(|it| it.matches_with_comm(event, comm));
        let mut passes = !any(&self.dropping);
        if !self.keeping.is_empty() {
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

fn is_stack(event: &Event<'_>) -> bool {
    let kind = event.event_type();
    kind.system() == "ftrace" && matches!(kind.name(), "kernel_stack" | "user_stack")
}
