//! An open trace, behind the Python class `Trace`.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyString};
use tep_analysis::descriptors::{Options, Snapshot, Survey, Tracker};
use tep_analysis::spans::{Kind, Kinds};
use tep_analysis::symbols::{Search, Symbolizer};
use tep_analysis::{Analysis, Census, for_each_record};
use tep_export::tables::Outcome;
use tep_export::{Export, Progress, facts};
use tep_file::{Error, KernelFolder, NamePattern, OwnedRecords, Predicate, Trace};
use tep_report::describe;

use crate::choice::Choice;
use crate::convert::{TraceError, exception};
use crate::records::Records;
use crate::table::{Table, Tables};
use crate::work;

#[pyclass(frozen, module = "tep_file._native")]
pub struct Source {
    /// What messages call it.
    name: String,
    trace: Arc<Trace>,
    symfs: Option<PathBuf>,
    /// What was wrong with the kernel's facts.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[derive(FromPyObject)]
enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    File(Py<PyAny>),
}

struct PythonFile<'a>(&'a Py<PyAny>, Progress<'a>);

impl Read for PythonFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1((0, 0)).map_err(io::Error::other)?;
        let bytes = Python::attach(|py| {
            self.0
                .bind(py)
                .call_method1("read", (buffer.len(),))?
                .extract::<PyBackedBytes>()
                .map_err(PyErr::from)
        });
        (&*bytes.map_err(io::Error::other)?).read(buffer)
    }
}

type Counts = Vec<(String, u64)>;
/// The tables of a pass, the exception for its damage, and its warnings.
type Pass = (Vec<Table>, Option<PyErr>, Vec<String>);

#[pymethods]
impl Source {
    #[new]
    fn new(
        py: Python,
        name: String,
        input: Input,
        kernel: Option<PathBuf>,
        kallsyms: Option<PathBuf>,
        symfs: Option<PathBuf>,
    ) -> PyResult<Self> {
        let open = |progress: Progress| {
            let folder = kernel.as_ref().map(KernelFolder::open).transpose()?;
            let mut trace = match input {
                Input::Bytes(bytes) => Trace::from_bytes(bytes),
                Input::Path(path) => Trace::open(path),
                Input::File(file) => Trace::from_stream(PythonFile(&file, progress)),
            }?;
            kallsyms.iter().try_for_each(|path| trace.use_kallsyms(path))?;
            folder.iter().try_for_each(|folder| trace.use_kernel_folder(folder))?;
            if kernel.is_none() && kallsyms.is_none() {
                trace.use_running_kernel();
            }
            let warnings =
                [trace.kernel_warnings(), folder.and_then(|it| it.warning()).as_slice()].concat();
            Ok((Arc::new(trace), warnings))
        };
        let (trace, warnings) =
            work::run(py, open)?.map_err(|error: Error| exception(&name, &error))?;
        Ok(Self { name, trace, symfs, warnings })
    }

    /// The members of `Info`.
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (info, all) = (self.trace.info(), PyDict::new(py));
        all.set_item("format", if info.is_perf() { "perf.data" } else { "trace.dat" })?;
        all.set_item("recorder", &info.recorder)?;
        all.set_item("hostname", &info.hostname)?;
        all.set_item("release", &info.release)?;
        all.set_item("arch", &info.arch)?;
        all.set_item("cpu_count", info.cpu_count)?;
        all.set_item("clock", &info.clock)?;
        all.set_item("nanoseconds", info.nanoseconds)?;
        all.set_item("epoch_offset", info.epoch_offset)?;
        all.set_item("buffers", Vec::from_iter(info.buffers.iter().map(|it| &it.name)))?;
        Ok(all)
    }

    /// The full names of the events that a pattern matches, whether or not they have records.
    fn matching(&self, pattern: &str) -> Vec<String> {
        let kinds = self.trace.event_types().iter();
        kinds
            .filter(|kind| NamePattern::new(pattern).matches_type(kind))
            .map(ToString::to_string)
            .collect()
    }

    /// How many records each kind of event has, and the exception for the trace's damage.
    fn counts(&self, py: Python) -> PyResult<(Counts, Option<PyErr>)> {
        let census = self.census(py, Predicate::default())?;
        let counts =
            census.counts().filter(|it| it.1 > 0).map(|(kind, count)| (kind.to_string(), count));
        Ok((counts.collect(), census.fault().map(|fault| self.exception(fault))))
    }

    /// The full name of an event, the members of each `Field`, and the text of `tep describe`.
    fn describe<'py>(&self, py: Python<'py>, event: &str) -> PyResult<Bound<'py, PyAny>> {
        let kind = self.trace.event_type(event).map_err(|it| self.wrong_name(&it))?;
        let name = kind.to_string();
        let own =
            self.trace.select().event(&name).predicate().map_err(|it| self.wrong_name(&it))?;
        let (census, mut text) = (self.census(py, own)?, Vec::new());
        let choice = describe::Choice::Called(NamePattern::new(&name));
        // Damage elsewhere in the trace does not change what the format says.
        let _ = py.detach(|| {
            describe::trace(&self.trace, &Predicate::default(), &census, choice, &mut text)
        });
        let fields = kind.fields().iter().map(|field| {
            let tables = self
                .trace
                .schema()
                .meaning(field)
                .into_iter()
                .flat_map(|it| Vec::from_iter(it.tables()));
            let names = Vec::from_iter(tables.flat_map(|table| table.entries()));
            (field.name(), field.type_name(), field.offset(), field.size(), names)
        });
        let all =
            (kind.system(), kind.name(), Vec::from_iter(fields), String::from_utf8_lossy(&text));
        Ok(all.into_pyobject(py)?.into_any())
    }

    fn records(&self, py: Python, choice: Choice) -> PyResult<Records> {
        let wanted = self.resolve(py, &choice)?.with_names_at_the_time().with_tasks_and_mappings();
        let buffers = self
            .trace
            .info()
            .buffers
            .iter()
            .map(|it| PyString::new(py, &it.name).unbind())
            .collect();
        let pass =
            py.detach(|| (OwnedRecords::new(Arc::clone(&self.trace), wanted), self.symbolizer()));
        Ok(Records { name: self.name.clone(), buffers, pass: Mutex::new(pass) })
    }

    /// The gaps, and then the events. Each of `always` has a table even without records.
    fn tables(
        &self,
        py: Python,
        choice: Choice,
        always: Vec<String>,
        text: bool,
        files: bool,
    ) -> PyResult<Pass> {
        let wanted = self.resolve(py, &choice)?;
        let kinds = always
            .iter()
            .map(|name| self.trace.event_type(name).map_err(|it| self.wrong_name(&it)));
        let kinds = kinds.collect::<PyResult<Vec<_>>>()?;
        work::run(py, |progress| {
            let (mut tables, mut symbolizer, mut warnings) =
                (Tables::default(), self.symbolizer(), Vec::new());
            let export =
                self.export(wanted, files, progress, &mut warnings)?.symbols(symbolizer.as_mut());
            let outcome =
                if text { export.text() } else { export }.event_tables(&kinds, 0, &mut tables);
            warnings.extend(symbolizer.iter().flat_map(Symbolizer::warnings));
            Ok(self.pass(tables, outcome.map_err(failure)?, warnings))
        })?
    }

    fn spans(
        &self,
        py: Python,
        choice: Choice,
        kind: &str,
        names: Vec<Vec<u8>>,
        files: bool,
    ) -> PyResult<Pass> {
        let (kind, mut kinds) = (kind.parse::<Kind>().map_err(PyValueError::new_err)?, Kinds::NONE);
        kinds.add(kind);
        let wanted = self.resolve(py, &choice)?;
        work::run(py, |progress| {
            let (mut tables, mut warnings) = (Tables::default(), Vec::new());
            let export = self.export(wanted, files, progress, &mut warnings)?;
            let outcome = export.span_tables(kinds, names, &mut tables).map_err(failure)?;
            match outcome.left_out[0].1 {
                None => warnings
                    .push(format!("no events for {kind}; record with {}", kind.events_to_record())),
                Some(left_out) if left_out.cut > 0 => warnings.push(format!(
                    "events were lost: {} spans that a gap may have cut are left out",
                    left_out.cut
                )),
                Some(_) => {}
            }
            Ok(self.pass(tables, outcome, warnings))
        })?
    }
}

fn failure(cause: impl ToString) -> PyErr {
    TraceError::new_err(cause.to_string())
}

impl Source {
    fn exception(&self, error: &Error) -> PyErr {
        exception(&self.name, error)
    }

    /// In a damaged file, a name may be missing through no fault of the user's.
    fn wrong_name(&self, error: &Error) -> PyErr {
        self.exception(self.trace.check().as_ref().err().unwrap_or(error))
    }

    fn resolve(&self, py: Python, choice: &Choice) -> PyResult<Predicate> {
        let selection = choice.select(&self.trace)?;
        py.detach(|| selection.predicate()).map_err(|error| self.wrong_name(&error))
    }

    fn symbolizer(&self) -> Option<Symbolizer> {
        let search = Search { symfs: self.symfs.clone(), ..Search::from_environment() };
        self.trace.info().is_perf().then(|| Symbolizer::new(self.trace.schema(), search))
    }

    fn census(&self, py: Python, wanted: Predicate) -> PyResult<Census<'_>> {
        let census = Census::new(self.trace.schema());
        work::run(py, |progress| self.feed(census, wanted, progress))?
    }

    fn feed<'t, A: Analysis<'t> + Send>(
        &'t self,
        mut analysis: A,
        wanted: Predicate,
        progress: Progress,
    ) -> PyResult<A> {
        let fault = for_each_record(self.trace.records_where(wanted), progress, |record| {
            Ok(_ = analysis.feed(record))
        });
        analysis.finish(fault.map_err(failure)?);
        Ok(analysis)
    }

    fn export<'t>(
        &'t self,
        wanted: Predicate,
        files: bool,
        progress: Progress<'t>,
        warnings: &mut Vec<String>,
    ) -> PyResult<Export<'t>> {
        let export = Export::new(&self.trace).only(wanted).progress(progress);
        if !files {
            return Ok(export);
        }
        let saved = self.trace.saved_descriptors().map_err(|error| self.exception(&error))?;
        let snapshot = saved.map(|text| Snapshot::parse(&text)).transpose().map_err(failure)?;
        let survey = self.feed(Survey::new(&self.trace, None), Predicate::default(), progress)?;
        warnings.extend(survey.lack(snapshot.is_some()).map(|lack| {
            format!("files=True found no {lack}; record with `tep record --preset files`")
        }));
        let options = Options { arch: None, snapshot: snapshot.as_ref(), survey: Some(&survey) };
        Ok(export.descriptors(Tracker::new(&self.trace, options).map_err(failure)?))
    }

    fn pass(&self, tables: Tables, outcome: Outcome, warnings: Vec<String>) -> Pass {
        let fault = outcome.fault.as_ref().map(|fault| self.exception(fault));
        (tables.finish(facts(self.trace.info(), outcome.fault)), fault, warnings)
    }
}
