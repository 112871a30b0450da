//! An export's options, and what becomes of it when the input or the output fails.

use std::fmt;
use std::fs::Metadata;
use std::io::Write;
use std::path::Path;

use tep_analysis::descriptors::Tracker;
use tep_analysis::symbols::Symbolizer;
use tep_file::{Predicate, Trace};

use crate::batches::{Batches, Progress};
use crate::output::{Readers, Staged};
use crate::plan::Plans;
use crate::{Error, ctf, json};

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

/// What to export from a trace, and what to add to it.
#[must_use]
pub struct Export<'t> {
    trace: &'t Trace,
    wanted: Predicate,
    tracker: Option<Tracker<'t>>,
    symbolizer: Option<&'t mut Symbolizer>,
    progress: Option<Progress<'t>>,
    with_text: bool,
    host: Option<String>,
    readers: Readers,
}

impl<'t> Export<'t> {
    /// An export of all the records of `trace`.
    pub fn new(trace: &'t Trace) -> Self {
        let (wanted, host) = (Predicate::default(), trace.info().hostname.clone());
        Self {
            trace,
            wanted,
            tracker: None,
            symbolizer: None,
            progress: None,
            with_text: false,
            host,
            readers: Readers::default(),
        }
    }

    /// Exports only the records that `wanted` accepts.
    pub fn only(self, wanted: Predicate) -> Self {
        Self { wanted, ..self }
    }

    /// Adds the descriptors of system calls. `tracker` is fed every record, chosen or not.
    pub fn descriptors(self, tracker: Tracker<'t>) -> Self {
        Self { tracker: Some(tracker), ..self }
    }

    /// Names the functions and binaries of perf's samples. Ask it for its warnings afterwards.
    pub fn symbols(self, symbolizer: Option<&'t mut Symbolizer>) -> Self {
        Self { symbolizer, ..self }
    }

    /// Adds the text that each event's print format gives.
    pub fn text(self) -> Self {
        Self { with_text: true, ..self }
    }

    /// Names the traced machine in CTF and Parquet, in place of the name in the trace.
    pub fn host(self, name: &str) -> Self {
        Self { host: Some(name.to_owned()), ..self }
    }

    /// Keeps a [saved](Self::save) export from everybody who cannot read `source`.
    pub fn as_private_as(self, source: &Metadata) -> Self {
        Self { readers: self.readers.and(source), ..self }
    }

    /// Has [`tep_file::Records::progress`] reported every few thousand records. The callback can stop
    /// the work.
    pub fn progress(self, report: Progress<'t>) -> Self {
        Self { progress: Some(report), ..self }
    }

    /// Writes JSON as it goes, in large pieces.
    pub fn write_json(self, out: impl Write + Send) -> Result<(), Error> {
        let (plans, mut batches) = self.start();
        json::write(&plans, &mut batches, out)?;
        batches.fault().map_or(Ok(()), |cause| Err(Error::Input { cause, saved: None }))
    }

    /// Writes the export beside `path`, and gives it that name once it is whole. The export of a
    /// damaged trace gets the name with `.partial` added.
    ///
    /// `replace` allows `path` to be any file but a recording for JSON, and otherwise an earlier
    /// export. The new one takes over its owner and mode.
    pub fn save(self, format: Format, path: &Path, replace: bool) -> Result<(), Error> {
        let staged = Staged::new(path, format != Format::Json, replace, self.readers)?;
        let host = self.host.clone();
        let ((plans, mut batches), host) = (self.start(), host.as_deref());
        match format {
            Format::Json => json::write(&plans, &mut batches, staged.create_file()?),
            Format::Ctf => ctf::write(&plans, &mut batches, host, staged.path()),
            #[cfg(feature = "parquet")]
            Format::Parquet => crate::parquet::write(&plans, &mut batches, host, staged.path()),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => Err(Error::NoParquet),
        }?;
        batches.report_progress()?;
        match batches.fault() {
            None => staged.publish(),
            Some(cause) => Err(Error::Input { cause, saved: Some(staged.publish_as_partial()?) }),
        }
    }

    fn start(self) -> (Plans<'t>, Batches<'t>) {
        let plans = Plans::new(self.trace, self.with_text, self.tracker.as_ref());
        (plans, Batches::new(self.trace, self.wanted, self.tracker, self.symbolizer, self.progress))
    }
}

impl fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Export").field("trace", self.trace).finish_non_exhaustive()
    }
}
