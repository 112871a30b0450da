//! An export's options, and what becomes of it when the input or the output fails.

use std::fmt;
use std::fs::Metadata;
use std::io::Write;
use std::path::Path;

use tep_analysis::descriptors::Tracker;
use tep_analysis::stacks::{self, Weight};
use tep_analysis::symbols::Symbolizer;
use tep_file::{Predicate, Trace};

use crate::batches::{Batches, Progress};
use crate::output::{Readers, Staged};
use crate::plan::Plans;
use crate::{Error, ctf, folded, json, perfetto};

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
    /// A file that Perfetto opens as a timeline.
    Perfetto {
        /// Whether its packets are compressed.
        is_compressed: bool,
    },
    /// A file with a line for each stack. Without a weight, it has the one that suits the trace.
    Folded(Option<Weight>),
    /// The same as an SVG picture.
    FlameGraph(Option<Weight>),
}

impl Format {
    /// Whether it is a folder, and so cannot be [written](Export::write) to a stream.
    pub fn is_folder(self) -> bool {
        matches!(self, Self::Ctf | Self::Parquet)
    }
}

/// The number of a damaged trace among those of an export, and what is wrong with it.
type Fault = Option<(usize, tep_file::Error)>;

/// What to export from a trace, and what to add to it.
#[must_use]
pub struct Export<'t> {
    pub(crate) trace: &'t Trace,
    pub(crate) wanted: Predicate,
    pub(crate) tracker: Option<Tracker<'t>>,
    symbolizer: Option<&'t mut Symbolizer>,
    pub(crate) progress: Progress<'t>,
    pub(crate) warn: &'t (dyn Fn(String) + Sync),
    with_text: bool,
    /// If spans are wanted, the tracker for their pass.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub(crate) spans: Option<Option<Tracker<'t>>>,
    pub(crate) host: Option<String>,
    readers: Readers,
    others: Vec<Self>,
}

impl<'t> Export<'t> {
    /// An export of all the records of `trace`.
    pub fn new(trace: &'t Trace) -> Self {
        let (wanted, tracker, symbolizer, with_text, spans, readers, others) = Default::default();
        let (progress, warn, host) = (&|_| Ok(()), &|_| {}, trace.info().hostname.clone());
        Self {
            trace,
            wanted,
            tracker,
            symbolizer,
            progress,
            warn,
            with_text,
            spans,
            host,
            readers,
            others,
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

    /// Adds a table for each kind of span to Parquet. They take a pass of their own, in which
    /// `tracker` names the files of calls.
    pub fn spans(self, tracker: Option<Tracker<'t>>) -> Self {
        Self { spans: Some(tracker), ..self }
    }

    /// Names the traced machine in CTF and Parquet, in place of the name in the trace.
    pub fn host(self, name: &str) -> Self {
        Self { host: Some(name.to_owned()), ..self }
    }

    /// Adds another machine's trace to a timeline for Perfetto.
    pub fn and(mut self, other: Self) -> Self {
        self.others.push(other);
        self
    }

    /// Keeps a [saved](Self::save) export from everybody who cannot read `source`.
    pub fn as_private_as(self, source: &Metadata) -> Self {
        Self { readers: self.readers.and(source), ..self }
    }

    /// Has [`tep_file::Records::progress`] reported every few thousand records. The callback can stop
    /// the work with [`Error::Interrupted`].
    pub fn progress(self, progress: Progress<'t>) -> Self {
        Self { progress, ..self }
    }

    /// Has `warn` told what the user should know about the output.
    pub fn warnings(self, warn: &'t (dyn Fn(String) + Sync)) -> Self {
        Self { warn, ..self }
    }

    /// Writes a format that is no [folder](Format::is_folder) as it goes, in large pieces.
    pub fn write(self, format: Format, out: impl Write + Send) -> Result<(), Error> {
        let fault = self.write_file(format, out)?;
        fault.map_or(Ok(()), |(trace, cause)| Err(Error::Input { trace, cause, saved: None }))
    }

    /// Writes the export beside `path`, and gives it that name once it is whole. The export of a
    /// damaged trace gets the name with `.partial` added.
    ///
    /// `replace` allows `path` to be any file but a recording, or a folder with an earlier export.
    /// The new one takes over its owner and mode.
    pub fn save(self, format: Format, path: &Path, replace: bool) -> Result<(), Error> {
        let (staged, progress) =
            (Staged::new(path, format.is_folder(), replace, self.readers)?, self.progress);
        let fault = match format {
            Format::Ctf => {
                let (host, (plans, mut batches)) = (self.host.clone(), self.start());
                ctf::write(&plans, &mut batches, host.as_deref(), staged.path())?;
                batches.fault().map(|fault| (0, fault))
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => crate::parquet::write(self, staged.path())?.map(|fault| (0, fault)),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => return Err(Error::NoParquet),
            _ => self.write_file(format, staged.create_file()?)?,
        };
        progress((1, 1))?;
        match fault {
            None => staged.publish(),
            Some((trace, cause)) => {
                Err(Error::Input { trace, cause, saved: Some(staged.publish_as_partial()?) })
            }
        }
    }

    fn write_file(mut self, format: Format, mut out: impl Write + Send) -> Result<Fault, Error> {
        let fault = match format {
            Format::Perfetto { is_compressed } => {
                let (others, warn) = (std::mem::take(&mut self.others), self.warn);
                let (mut totals, mut first_fault) = (perfetto::Totals::default(), None);
                for (trace, export) in [self].into_iter().chain(others).enumerate() {
                    let fault = perfetto::write(export, is_compressed, &mut totals, &mut out)?;
                    first_fault = first_fault.or(fault.map(|fault| (trace, fault)));
                }
                totals.warning().into_iter().for_each(warn);
                return Ok(out.flush().map(|()| first_fault)?);
            }
            Format::Folded(weight) | Format::FlameGraph(weight) => {
                let progress = |at| (self.progress)(at).map_err(|_| stacks::Error::Interrupted);
                let stacks =
                    stacks::stacks(self.trace, &self.wanted, weight, self.symbolizer, progress)?;
                stacks.left_out.text().into_iter().for_each(self.warn);
                match format {
                    Format::FlameGraph(_) if !stacks.weights.is_empty() => {
                        let title = if weight == Some(Weight::OffCpu) {
                            "Time off the CPU"
                        } else {
                            "Flame graph"
                        };
                        folded::draw(&stacks, title, out)
                    }
                    _ => folded::write(&stacks, out),
                }?;
                stacks.fault
            }
            _ => {
                let (plans, mut batches) = self.start();
                json::write(&plans, &mut batches, out)?;
                batches.fault()
            }
        };
        Ok(fault.map(|fault| (0, fault)))
    }

    pub(crate) fn start(self) -> (Plans<'t>, Batches<'t>) {
        let plans = Plans::new(self.trace, self.with_text, self.tracker.as_ref());
        (plans, Batches::new(self.trace, self.wanted, self.tracker, self.symbolizer, self.progress))
    }
}

impl fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Export").field("trace", self.trace).finish_non_exhaustive()
    }
}
