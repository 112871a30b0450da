//! One event. Its values are made when they are asked for.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use tep_file::{Field, Location, OwnedRecord, Record, Value};

use crate::convert::{self, maybe_text};

/// An event, with the members of the JSON export. `str()` gives the text of its print format.
///
/// Bytes in a text that are not UTF-8 are surrogates: `encode(errors="surrogateescape")` gives them back.
#[pyclass(frozen, module = "tep_file")]
pub struct Event {
    record: OwnedRecord,
    /// The name of its tracefs instance; empty for the top one and in perf.data.
    #[pyo3(get)]
    buffer: Py<PyString>,
    fields: PyOnceLock<Py<PyDict>>,
}

impl Event {
    pub fn new(record: OwnedRecord, buffer: Py<PyString>) -> Self {
        Self { record, buffer, fields: PyOnceLock::new() }
    }

    fn get(&self) -> tep_file::Event<'_> {
        let Record::Event(event) = self.record.get() else {
            unreachable!("it is made of events only")
        };
        event
    }
}

fn read<'py>(
    py: Python<'py>,
    event: &tep_file::Event,
    field: &Field,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let value = event.value(field).ok().filter(|_| !field.is_unread(event));
    value.map(|value| convert::value(py, value)).transpose()
}

#[pymethods]
impl Event {
    /// In nanoseconds, or in ticks if `trace.info.nanoseconds` is false.
    #[getter]
    fn time(&self) -> u64 {
        self.get().time()
    }

    /// `None` if perf did not record it.
    #[getter]
    fn cpu(&self) -> Option<u32> {
        self.get().cpu()
    }

    /// The running task, which user space calls the thread.
    #[getter]
    fn pid(&self) -> Option<i32> {
        self.get().pid()
    }

    /// That task's name at the time.
    #[getter]
    fn comm<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyString>>> {
        maybe_text(py, self.get().comm())
    }

    /// Such as `sched`; empty for perf's counters.
    #[getter]
    fn system(&self) -> &str {
        self.get().event_type().system()
    }

    /// Such as `sched_switch`.
    #[getter]
    fn name(&self) -> &str {
        self.get().event_type().name()
    }

    /// Its own fields. One that the kernel could not read, or that the record lacks, is `None`.
    #[getter]
    fn fields(&self, py: Python) -> PyResult<&Py<PyDict>> {
        self.fields.get_or_try_init(py, || {
            let (event, all) = (self.get(), PyDict::new(py));
            for field in event.event_type().fields() {
                all.set_item(field.name(), read(py, &event, field)?)?;
            }
            Ok(all.unbind())
        })
    }

    /// The kernel's other common fields, such as `flags` and `preempt_count`.
    #[getter]
    fn common<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (event, all) = (self.get(), PyDict::new(py));
        for field in event.event_type().common_fields() {
            match field.name().strip_prefix("common_").unwrap_or(field.name()) {
                "type" | "pid" => {}
                name => all.set_item(name, read(py, &event, field)?)?,
            }
        }
        Ok(all)
    }

    /// What some fields' numbers mean, such as `{"prev_state": "D"}`.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (event, all) = (self.get(), PyDict::new(py));
        let meanings = event.event_type().fields().iter().flat_map(|it| event.schema().meaning(it));
        for meaning in meanings.filter(|it| it.has_names()) {
            let name_of = |value| {
                let mut name = Vec::new();
                meaning.write_name(&event, value, &mut name);
                maybe_text(py, Some(&*name).filter(|it| !it.is_empty()))
            };
            let name = match event.value(meaning.field()) {
                Ok(Value::Array(array)) => array
                    .iter()
                    .map(name_of)
                    .collect::<PyResult<Vec<_>>>()?
                    .into_bound_py_any(py)?,
                value => value.ok().map_or(Ok(None), name_of)?.into_bound_py_any(py)?,
            };
            if !name.is_none() {
                all.set_item(meaning.field().name(), name)?;
            }
        }
        Ok(all)
    }

    /// In perf.data, the rest of the sample, such as `symbol` and `call_chain_symbols`.
    #[getter]
    fn perf<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (event, all) = (self.get(), PyDict::new(py));
        let Some(sample) = event.sample() else { return Ok(None) };
        let frames = || (0..sample.call_chain.len()).map(|depth| sample.locations.get(depth));
        let binaries = frames().map(|it| maybe_text(py, it.and_then(Location::binary)));
        all.set_item("ip", sample.ip)?;
        all.set_item("in_kernel", sample.in_kernel)?;
        all.set_item("pid", sample.pid)?;
        all.set_item("address", sample.address)?;
        all.set_item("id", sample.id)?;
        all.set_item("period", sample.period)?;
        all.set_item("call_chain", &sample.call_chain)?;
        all.set_item("kernel_frames", sample.kernel_frames)?;
        all.set_item("symbol", sample.ip_location.function())?;
        all.set_item("symbol_offset", sample.ip_location.offset())?;
        all.set_item("binary", maybe_text(py, sample.ip_location.binary())?)?;
        all.set_item("call_chain_symbols", Vec::from_iter(frames().map(|it| it?.function())))?;
        all.set_item("call_chain_binaries", binaries.collect::<PyResult<Vec<_>>>()?)?;
        Ok(Some(all))
    }

    /// The whole record.
    #[getter]
    fn raw<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.get().bytes().into_bound_py_any(py)
    }

    fn __str__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        let mut text = Vec::new();
        self.get().write_text(&mut text);
        convert::text(py, &text)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (kind, time) = (self.get().event_type().to_string(), self.time());
        let [cpu, pid, comm, fields] = [
            self.cpu().into_bound_py_any(py),
            self.pid().into_bound_py_any(py),
            self.comm(py)?.into_bound_py_any(py),
            self.fields(py)?.into_bound_py_any(py),
        ]
        .map(|it| it?.repr());
        Ok(format!(
            "<Event {} time={time} cpu={} pid={} comm={} fields={}>",
            kind.escape_debug(),
            cpu?,
            pid?,
            comm?,
            fields?
        ))
    }
}
