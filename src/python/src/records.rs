//! A pass over the records, a batch at a time.

use std::sync::{Mutex, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;
use tep_analysis::symbols::Symbolizer;
use tep_file::{LostKind, OwnedRecord, OwnedRecords, Record};

use crate::convert::exception;
use crate::event::Event;

/// Gives lists of `Event` and `Lost`. Each takes a short time, so Python sees signals between them.
#[pyclass(frozen, module = "tep_file._native")]
pub struct Records {
    pub name: String,
    pub buffers: Vec<Py<PyString>>,
    pub pass: Mutex<(OwnedRecords, Option<Symbolizer>)>,
}

#[pymethods]
impl Records {
    /// The next list, which may be empty; `None` at the end.
    fn next_batch<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let batch = py.detach(|| {
            let (records, symbolizer) =
                &mut *self.pass.lock().unwrap_or_else(PoisonError::into_inner);
            records.with_records(|records| {
                let mut batch = Vec::new();
                let has_more = records.next_stretch(&mut batch)?;
                if let Some(symbolizer) = symbolizer {
                    batch.iter_mut().for_each(|record| symbolizer.feed_and_locate(record));
                }
                Ok(has_more.then(|| Vec::from_iter(batch.into_iter().map(OwnedRecord::from))))
            })
        });
        let batch = batch.map_err(|error| exception(&self.name, &error))?;
        let convert = |record: OwnedRecord| match record.get() {
            Record::Event(event) => {
                let buffer = self.buffers[event.buffer()].clone_ref(py);
                Some(Event::new(record.clone(), buffer).into_bound_py_any(py))
            }
            Record::Lost(gap) => {
                let kind = match gap.kind {
                    LostKind::Overwritten => "overwritten",
                    LostKind::Dropped => "dropped",
                    _ => "overrun",
                };
                let since = Some(gap.since).filter(|since| *since != 0);
                let members =
                    (gap.time, gap.cpu, &self.buffers[gap.buffer], gap.count, since, kind);
                Some(
                    py.import("tep_file._types")
                        .and_then(|types| types.call_method1("Lost", members)),
                )
            }
            _ => None,
        };
        batch.map(|batch| batch.into_iter().filter_map(convert).collect()).transpose()
    }

    /// Why some of the samples so far have no names.
    fn warnings(&self, py: Python) -> Vec<String> {
        py.detach(|| {
            let (_, symbolizer) = &*self.pass.lock().unwrap_or_else(PoisonError::into_inner);
            symbolizer.iter().flat_map(Symbolizer::warnings).collect()
        })
    }
}
