//! What the task column learns from records that get no line, so that a task has the same name
//! whichever records are chosen.

use tep_file::{Event, Field, TypeMap, Value};

use super::context::Context;
use super::plan::Style;

/// The fields in which the plugins find a task and its name.
const PAIRS: [(&str, &str); 3] =
    [("prev_pid", "prev_comm"), ("next_pid", "next_comm"), ("pid", "comm")];

pub(super) struct Unprinted<'t> {
    /// For each type that has occurred, the pairs that printing it would learn from.
    pairs: TypeMap<Option<Vec<(&'t Field, &'t Field)>>>,
}

impl<'t> Unprinted<'t> {
    pub fn new(context: &Context<'t>) -> Self {
        Self { pairs: TypeMap::new(context.trace.schema(), |_| None) }
    }

    #[inline]
    pub fn learn(&mut self, event: &Event<'t>, context: &Context<'t>) {
        let pairs = self.pairs[event.event_type()].get_or_insert_with(|| pairs_of(event, context));
        for (pid, comm) in pairs {
            let pid = event.bits(pid);
            if let (Some(pid), Ok(Value::Text(name))) = (pid, event.value(comm)) {
                context.task_names.learn(pid as i32, name);
            }
        }
    }
}

#[cold]
fn pairs_of<'t>(event: &Event<'t>, context: &Context<'t>) -> Vec<(&'t Field, &'t Field)> {
    let kind = event.event_type();
    let is_learnt_from = kind.system() == "sched" && !context.is_perf && {
        let plan = context.plan(event);
        plan.is_ordered && matches!(plan.style, Style::Handler(_))
    };
    let pairs = PAIRS.into_iter().filter(|_| is_learnt_from);
    pairs.filter_map(|(pid, comm)| kind.field(pid).ok().zip(kind.field(comm).ok())).collect()
}
