//! A Parquet table for each kind of event; `docs/parquet.md` is the contract.
//!
//! Records are read into columns on every core. Further threads encode and write them, a row group
//! at a time.

mod chunk;
mod encodings;
mod table;
mod values;

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use tep_analysis::spans::Kinds;
use tep_analysis::stat::LeftOut;
use tep_file::EventType;

pub(crate) use self::table::is_own_table;
use self::table::{Table, TableSpec};
use self::values::Values;
use crate::column::Type;
use crate::plan::UniqueNames;
use crate::tables::{Content, GAPS, Sink};
use crate::{Error, Export, layout};

/// A table's rows are written once they take this much memory.
const ROW_GROUP_SIZE: usize = 8 << 20;
/// Above this for all tables together, the rows of the largest are written.
const MOST_HELD: usize = 32 << 20;
const MOST_WRITERS: usize = 4;

/// Rows that have not been written yet.
struct Pending {
    values: Vec<Values>,
    /// Until the first rows go to a writer, which then has the table for good.
    spec: Option<TableSpec>,
    writer: usize,
}

enum Job {
    Rows {
        table: usize,
        spec: Option<TableSpec>,
        values: Vec<Values>,
    },
    /// With the facts for each table's footer.
    Finish(Vec<(&'static str, String)>),
}

struct Collector<'a> {
    folder: &'a Path,
    file_names: UniqueNames,
    tables: Vec<Pending>,
    writers: Vec<SyncSender<Job>>,
    tables_started: usize,
}

/// Returns what is wrong with the trace.
pub(crate) fn write(export: Export, folder: &Path) -> Result<Option<tep_file::Error>, Error> {
    // The parquet crate would write numbers in this machine's byte order, which the format forbids.
    if cfg!(target_endian = "big") {
        let cause =
            "Parquet cannot be written on a big-endian machine; export on a little-endian one";
        return Err(io::Error::new(io::ErrorKind::Unsupported, cause).into());
    }
    thread::scope(|scope| {
        let (mut writers, mut threads) = (Vec::new(), Vec::new());
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_WRITERS) {
            let (sender, receiver) = sync_channel(1);
            threads.push(thread::Builder::new().spawn_scoped(scope, || write_tables(receiver))?);
            writers.push(sender);
        }
        let (file_names, tables, tables_started) = Default::default();
        let collected =
            Collector { folder, file_names, tables, writers, tables_started }.run(export);
        // A writer that fails makes the collector fail too, so the writer's error is the one to give.
        threads.into_iter().fold(collected, |outcome, thread| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
        })
    })
}

fn write_tables(jobs: Receiver<Job>) -> Result<(), Error> {
    let mut tables = foldhash::HashMap::default();
    for job in jobs {
        match job {
            Job::Rows { table, spec, values } => {
                if let Some(spec) = spec {
                    tables.insert(table, Table::new(spec));
                }
                tables.get_mut(&table).expect("its first rows bring its spec").add(values)?;
            }
            Job::Finish(facts) => tables.drain().try_for_each(|(_, table)| table.finish(&facts))?,
        }
    }
    Ok(())
}

impl<'t> Sink<'t> for Collector<'_> {
    type Column = Values;

    fn add_table(&mut self, content: Content<'t>, columns: Vec<(String, Type)>) {
        let stem = match content {
            Content::Gaps => GAPS.into(),
            Content::Events(kind) => file_stem(kind),
            Content::Spans(kind) => format!("spans.{kind}"),
        };
        let path = self.folder.join(self.file_names.claim(&stem) + ".parquet");
        let values = columns.iter().map(|_| Values::default()).collect();
        self.tables.push(Pending { values, spec: Some(TableSpec { path, columns }), writer: 0 });
    }

    #[inline]
    fn columns(&mut self, table: usize) -> &mut [Values] {
        &mut self.tables[table].values
    }

    /// Writes the largest tables' rows until memory is within its bounds.
    fn make_room(&mut self) -> Result<(), Error> {
        let size = |table: &Pending| table.values.iter().map(Values::size).sum::<usize>();
        let mut sizes: Vec<_> = self.tables.iter().map(size).zip(0..).collect();
        let mut held: usize = sizes.iter().map(|(size, _)| size).sum();
        sizes.sort_unstable();
        for (size, table) in sizes.into_iter().rev() {
            if size >= ROW_GROUP_SIZE || held > MOST_HELD {
                self.send(table)?;
                held -= size;
            }
        }
        Ok(())
    }
}

impl Collector<'_> {
    fn run(mut self, mut export: Export) -> Result<Option<tep_file::Error>, Error> {
        let (trace, warn) = (export.trace, export.warn);
        if let Some(tracker) = export.spans.take() {
            let mut spans =
                Export::new(trace).only(export.wanted.clone()).progress(export.progress);
            (spans.host, spans.tracker) = (export.host.clone(), tracker);
            for (kind, left_out) in spans.span_tables(Kinds::ALL, Vec::new(), &mut self)?.left_out {
                let note =
                    left_out.map_or(Some("the trace lacks its events".into()), LeftOut::text);
                note.inspect(|note| warn(format!("spans.{kind}: {note}")));
            }
        }
        let fault = export.event_tables(&[], self.tables.len(), &mut self)?.fault;
        (0..self.tables.len()).try_for_each(|table| self.send(table))?;
        let facts = layout::facts(trace.info(), fault.clone());
        self.writers.iter().try_for_each(|writer| send(writer, Job::Finish(facts.clone())))?;
        Ok(fault)
    }

    fn send(&mut self, table: usize) -> Result<(), Error> {
        let Pending { values, spec, writer, .. } = &mut self.tables[table];
        if spec.is_some() {
            // The busiest tables fill first, and so get different writers.
            *writer = self.tables_started % self.writers.len();
            self.tables_started += 1;
        }
        let values = values.iter_mut().map(Values::take).collect();
        send(&self.writers[*writer], Job::Rows { table, spec: spec.take(), values })
    }
}

fn send(writer: &SyncSender<Job>, job: Job) -> Result<(), Error> {
    writer.send(job).map_err(|_| Error::Interrupted)
}

/// `system.event`, in characters that every file system, URL and glob takes literally.
fn file_stem(kind: &EventType) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let part = |text: &str| text.chars().take(100).map(plain).collect::<String>();
    let stem = match kind.system() {
        "" => part(kind.name()),
        system => format!("{}.{}", part(system), part(kind.name())),
    };
    // Spark passes over files whose names start with `_`.
    if stem.starts_with(|c: char| c.is_ascii_alphanumeric()) { stem } else { format!("x{stem}") }
}
