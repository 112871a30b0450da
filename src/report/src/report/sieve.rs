//! Which events are printed: `--cpu`, `-F`, `-v`, `-I` and `-S`.

use std::collections::BTreeSet;

use tep_file::internals::Filter;
use tep_file::{Event, Result, Trace};

const IN_HARD_INTERRUPT: u64 = 0x08;
const IN_SOFT_INTERRUPT: u64 = 0x10;

/// The filters of one file. By default it passes everything.
#[derive(Debug, Default)]
pub struct Sieve {
    /// Empty for all. The other CPUs are read too, since whether a call of the function graph
    /// shares its line with its return depends on their records.
    cpus: BTreeSet<u32>,
    keeping: Vec<Filter>,
    dropping: Vec<Filter>,
    /// The bits of `common_flags` that no printed event has.
    unwanted_flags: u64,
    /// The buffers and CPUs on which a filter has kept an event since the last stack.
    awaiting_stack: BTreeSet<(usize, Option<u32>)>,
}

impl Sieve {
    /// Keeps only these CPUs, if there are any.
    pub fn keep_cpus(&mut self, cpus: impl IntoIterator<Item = u32>) {
        self.cpus.extend(cpus);
    }

    /// Keeps only what this or another such filter matches, with the stack recorded after it.
    pub fn keep(&mut self, trace: &Trace, filter: &str) -> Result<()> {
        Filter::parse(trace, filter.as_bytes()).map(|filter| self.keeping.push(filter))
    }

    /// Drops what this filter matches.
    pub fn drop(&mut self, trace: &Trace, filter: &str) -> Result<()> {
        Filter::parse(trace, filter.as_bytes()).map(|filter| self.dropping.push(filter))
    }

    /// Drops what happened in a hard interrupt.
    pub fn drop_hard_interrupts(&mut self) {
        self.unwanted_flags |= IN_HARD_INTERRUPT;
    }

    /// Drops what happened in a soft interrupt.
    pub fn drop_soft_interrupts(&mut self) {
        self.unwanted_flags |= IN_SOFT_INTERRUPT;
    }

    pub(super) fn passes_all(&self) -> bool {
        self.cpus.is_empty()
            && self.keeping.is_empty()
            && self.dropping.is_empty()
            && self.unwanted_flags == 0
    }

    pub(super) fn has_cpu(&self, cpu: Option<u32>) -> bool {
        self.cpus.is_empty() || cpu.is_some_and(|cpu| self.cpus.contains(&cpu))
    }

    /// Must see every event, in order. `flags` is its `common_flags`.
    pub(super) fn passes(&mut self, event: &Event<'_>, flags: u64) -> bool {
        if !self.has_cpu(event.cpu()) {
            return false;
        }
        let any = |filters: &[Filter]| filters.iter().any(|it| it.matches(event) == Some(true));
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
        passes && flags & self.unwanted_flags == 0
    }
}

fn is_stack(event: &Event<'_>) -> bool {
    let kind = event.event_type();
    kind.system() == "ftrace" && matches!(kind.name(), "kernel_stack" | "user_stack")
}
