//! An export's options, and what becomes of it when the input or the output fails.

use std::fmt;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use tep_file::{Records, Trace};

use crate::output::Staged;
use crate::pipeline::Source;
use crate::plan::Plans;
use crate::{Error, Files, ctf, json};

/// What to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A file with one object on each line.
    Json,
    /// A folder with a trace in the Common Trace Format, version 1.8.
    Ctf,
    /// A folder with a table for each kind of event.
    Parquet,
}

/// Records on their way out.
#[must_use]
pub struct Export<'t> {
    trace: &'t Trace,
    source: Source<'t>,
    with_text: bool,
    host: Option<String>,
}

impl<'t> Export<'t> {
    /// An export of `records`, which must be from `trace`.
    pub fn new(trace: &'t Trace, records: Records<'t>) -> Self {
        let host = trace.info().hostname.clone();
        Self { trace, source: Source::new(trace, records), with_text: false, host }
    }

    /// Adds the descriptors of system calls.
    pub fn files(mut self, files: Files<'t>) -> Self {
        self.source.files = Some(files);
        self
    }

    /// Adds the text that each event's print format gives.
    pub fn text(self) -> Self {
        Self { with_text: true, ..self }
    }

    /// Names the traced machine in CTF and Parquet, in place of the name in the trace.
    pub fn host(self, name: &str) -> Self {
        Self { host: Some(name.to_owned()), ..self }
    }

    /// Has [`Records::progress`] reported every few thousand records. The callback can stop the work.
    pub fn progress(mut self, report: &'t (dyn Fn((u64, u64)) -> ControlFlow<()> + Sync)) -> Self {
        self.source.progress = Some(report);
        self
    }

    /// Writes JSON as it goes, in large pieces.
    pub fn write_json(mut self, out: impl Write + Send) -> Result<(), Error> {
        json::write(&self.plans(), &mut self.source, out)?;
        self.source.fault().map_or(Ok(()), |cause| Err(Error::Input { cause, saved: None }))
    }

    /// Writes the export beside `path`, and gives it that name once it is whole. The export of a
    /// damaged trace gets the name with `.partial` added.
    ///
    /// `replace` allows `path` to be an existing file for JSON, and otherwise an earlier export.
    pub fn save(mut self, format: Format, path: &Path, replace: bool) -> Result<(), Error> {
        if format == Format::Json {
            if let Some(device) = crate::output::open_device(path)? {
                return self.write_json(device);
            }
        }
        let (plans, host) = (self.plans(), self.host.as_deref());
        let staged = Staged::new(path, format != Format::Json, replace)?;
        match format {
            Format::Json => json::write(&plans, &mut self.source, staged.create_file()?),
            Format::Ctf => ctf::write(&plans, &mut self.source, host, staged.path()),
            #[cfg(feature = "parquet")]
            Format::Parquet => crate::parquet::write(&plans, &mut self.source, host, staged.path()),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => Err(Error::NoParquet),
        }?;
        match self.source.fault() {
            None => staged.publish(),
            Some(cause) => Err(Error::Input { cause, saved: Some(staged.publish_as_partial()?) }),
        }
    }

    fn plans(&self) -> Plans<'t> {
        Plans::new(self.trace, self.with_text, self.source.files.as_ref())
    }
}

impl fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Export").field("trace", self.trace).finish_non_exhaustive()
    }
}
