//! A Parquet table for each kind of event; `docs/parquet.md` is the contract.
//!
//! This thread reads records into columns. Others encode and write them, a row group at a time.

mod table;
mod values;

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use tep_file::{EventType, Info, Lost, Record, TypeMap};

pub(crate) use self::table::is_own_table;
use self::table::{Table, TableSpec, VERSION_KEY};
use self::values::Values;
use crate::Error;
use crate::batches::{Batch, Batches};
use crate::column::{Cell, Column, Integer, Row, Type};
use crate::plan::{PLACE_NAMES, Plans, UniqueNames};

/// A table's rows are written once they take this much memory.
const ROW_GROUP_SIZE: usize = 12 << 20;
/// Above this for all tables together, the rows of the largest are written.
const MOST_HELD: usize = 48 << 20;
const MOST_WRITERS: usize = 2;

const I64: Type = Type::Number(Integer { signed: true, ..Integer::U64 });
const PLACE_TYPES: [Type; 5] = [Type::Text, I64, I64, I64, Type::Text];

/// Rows that have not been written yet.
struct Pending<'t> {
    columns: Vec<Column<'t>>,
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

struct Collector<'a, 't> {
    plans: &'a Plans<'t>,
    folder: &'a Path,
    host: Option<&'a str>,
    file_names: UniqueNames,
    /// The first is for gaps.
    tables: Vec<Pending<'t>>,
    /// Indexes into `tables`; 0 for a kind that has no table yet.
    by_kind: TypeMap<usize>,
    writers: Vec<SyncSender<Job>>,
    tables_started: usize,
    count: u64,
    scratch: Vec<u8>,
}

pub(crate) fn write<'t>(
    plans: &Plans<'t>,
    batches: &mut Batches<'t>,
    host: Option<&str>,
    folder: &Path,
) -> Result<(), Error> {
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
        let collected = Collector::new(plans, folder, host, writers).run(batches);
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

impl<'a, 't> Collector<'a, 't> {
    fn new(
        plans: &'a Plans<'t>,
        folder: &'a Path,
        host: Option<&'a str>,
        writers: Vec<SyncSender<Job>>,
    ) -> Self {
        let by_kind = TypeMap::new(plans.trace.schema(), |_| 0);
        let (file_names, tables, tables_started, count, scratch) = Default::default();
        let mut this = Self {
            plans,
            folder,
            host,
            file_names,
            tables,
            by_kind,
            writers,
            tables_started,
            count,
            scratch,
        };
        let own = vec![("count".into(), Type::Number(Integer::U64)), ("since".into(), I64)];
        this.add_table("lost", own, Vec::new());
        this
    }

    fn run(mut self, batches: &mut Batches<'t>) -> Result<(), Error> {
        let (mut batch, mut most_added) = (Batch::default(), 0);
        while batches.fill(&mut batch)? {
            for (record, descriptors) in batch.iter() {
                match record {
                    Record::Event(event) => {
                        let table = match self.by_kind[event.event_type()] {
                            0 => self.add_kind(event.event_type()),
                            table => table,
                        };
                        self.add_event(table, Row { event, descriptors });
                        // Fields can overlap, so each could be as large as the record.
                        let columns = self.tables[table].values.len() as u64;
                        most_added += columns * (event.bytes().len() as u64 + 16);
                        if most_added > ROW_GROUP_SIZE as u64 {
                            most_added = 0;
                            self.flush_largest_tables()?;
                        }
                    }
                    Record::Lost(lost) => self.add_gap(lost),
                    _ => {}
                }
            }
            self.flush_largest_tables()?;
        }
        (0..self.tables.len()).try_for_each(|table| self.send(table))?;
        let facts = facts(self.plans.trace.info(), batches.fault());
        self.writers.iter().try_for_each(|writer| send(writer, Job::Finish(facts.clone())))
    }

    #[cold]
    fn add_kind(&mut self, kind: &'t EventType) -> usize {
        let columns = self.plans.columns(kind);
        let own = columns.iter().map(|column| (column.name.clone(), column.kind)).collect();
        self.by_kind[kind] = self.tables.len();
        self.add_table(&file_stem(kind), own, columns);
        self.tables.len() - 1
    }

    fn add_table(&mut self, stem: &str, own: Vec<(String, Type)>, columns: Vec<Column<'t>>) {
        let place = PLACE_NAMES.into_iter().map(String::from).zip(PLACE_TYPES);
        let path = self.folder.join(self.file_names.claim(stem) + ".parquet");
        let spec = TableSpec { path, columns: place.chain(own).collect() };
        let values = spec.columns.iter().map(|_| Values::default()).collect();
        self.tables.push(Pending { columns, values, spec: Some(spec), writer: 0 });
    }

    #[inline]
    fn add_place(&mut self, table: usize, time: u64, cpu: Option<u32>, buffer: usize) {
        let values = &mut self.tables[table].values[..PLACE_NAMES.len()];
        values[0].push(self.host.map_or(Cell::Null, |host| Cell::Text(host.as_bytes())));
        values[1].push(Cell::Number(self.count));
        values[2].push(Cell::Number(time));
        values[3].push(cpu.map_or(Cell::Null, |cpu| Cell::Number(cpu.into())));
        values[4].push(Cell::Text(self.plans.trace.info().buffers[buffer].name.as_bytes()));
        self.count += 1;
    }

    #[inline]
    fn add_event(&mut self, table: usize, row: Row) {
        self.add_place(table, row.event.time(), row.event.cpu(), row.event.buffer());
        let Pending { columns, values, .. } = &mut self.tables[table];
        for (column, values) in columns.iter().zip(&mut values[PLACE_NAMES.len()..]) {
            values.push(column.origin.read(row, &mut self.scratch));
        }
    }

    fn add_gap(&mut self, lost: &Lost) {
        self.add_place(0, lost.time, lost.cpu, lost.buffer);
        let own = [lost.count, Some(lost.since).filter(|since| *since != 0)];
        for (value, values) in own.into_iter().zip(&mut self.tables[0].values[PLACE_NAMES.len()..])
        {
            values.push(value.map_or(Cell::Null, Cell::Number));
        }
    }

    /// Writes the largest tables' rows until memory is within its bounds.
    fn flush_largest_tables(&mut self) -> Result<(), Error> {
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

    fn send(&mut self, table: usize) -> Result<(), Error> {
        let Pending { values, spec, writer, .. } = &mut self.tables[table];
        if spec.is_some() {
            // The busiest tables fill first, and so get different writers.
            *writer = self.tables_started % self.writers.len();
            self.tables_started += 1;
        }
        let values = values.iter_mut().map(std::mem::take).collect();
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

fn facts(info: &Info, fault: Option<tep_file::Error>) -> Vec<(&'static str, String)> {
    let facts = [
        (VERSION_KEY, Some(env!("CARGO_PKG_VERSION").into())),
        ("tep.release", info.release.clone()),
        ("tep.machine", info.arch.clone()),
        ("tep.clock_name", info.clock.clone()),
        ("tep.clock_unit", Some(if info.nanoseconds { "ns" } else { "ticks" }.into())),
        ("tep.epoch_offset", info.epoch_offset.map(|offset| offset.to_string())),
        ("tep.error", fault.map(|fault| fault.to_string())),
    ];
    facts.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
