//! The keywords that choose records.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tep_file::{Selection, Time, Trace};

/// `_choice.py` makes it, with a list for each keyword.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Choice {
    events: Vec<String>,
    exclude: Vec<String>,
    filter: Vec<String>,
    pid: Vec<i32>,
    task: Vec<i32>,
    comm: Vec<Vec<u8>>,
    cpu: Vec<u32>,
    buffer: Vec<String>,
    since: Option<Bound>,
    until: Option<Bound>,
}

#[derive(FromPyObject)]
enum Bound {
    /// As `Event.time` has it.
    Exact(u64),
    /// As the command takes it.
    Text(String),
}

impl Choice {
    pub fn select<'t>(&self, trace: &'t Trace) -> PyResult<Selection<'t>> {
        let mut chosen = self.events.iter().fold(trace.select(), |all, it| all.event(it));
        chosen = self.exclude.iter().fold(chosen, |all, it| all.exclude_event(it));
        chosen = self.filter.iter().fold(chosen, |all, it| all.filter(it));
        chosen = self.pid.iter().copied().fold(chosen, Selection::pid);
        chosen = self.task.iter().copied().fold(chosen, Selection::task);
        chosen = self.comm.iter().fold(chosen, Selection::comm);
        chosen = self.cpu.iter().copied().fold(chosen, Selection::cpu);
        let known: Vec<_> = trace.info().buffers.iter().map(|buffer| &buffer.name).collect();
        for name in &self.buffer {
            let unknown =
                || PyValueError::new_err(format!("no buffer {name:?}; the trace has {known:?}"));
            chosen = chosen.buffer(known.iter().position(|it| *it == name).ok_or_else(unknown)?);
        }
        chosen = self.since.iter().try_fold(chosen, |all, it| it.time().map(|it| all.since(it)))?;
        self.until.iter().try_fold(chosen, |all, it| it.time().map(|it| all.until(it)))
    }
}

impl Bound {
    fn time(&self) -> PyResult<Time> {
        match self {
            Self::Exact(time) => Ok(Time::from(*time)),
            Self::Text(text) => {
                text.parse().map_err(|error| PyValueError::new_err(format!("{text:?}: {error}")))
            }
        }
    }
}
