//! The tables of events and of spans, a cell at a time, for Parquet and for callers that keep them in
//! memory.

use tep_analysis::spans::{Attribute, Kind, Kinds, Options, Spans, Value, ValueType};
use tep_analysis::stat::LeftOut;
use tep_file::{EventType, Record, TypeMap};

use crate::batches::Batch;
use crate::column::{Cell, Column, Row, Type};
use crate::layout::{self, Place, SIGNED, UNSIGNED};
use crate::plan::PLACE_NAMES;
use crate::{Error, Export};

/// What a table holds.
#[derive(Clone, Copy, Debug)]
pub enum Content<'t> {
    /// The gaps.
    Gaps,
    /// The events of one kind.
    Events(&'t EventType),
    /// The complete spans of one kind.
    Spans(Kind),
}

/// Receives tables. They are numbered from 0, in the order in which they are added.
pub trait Sink<'t>: Send {
    /// What it keeps the cells of one column in.
    type Column: Cells;

    /// Starts a table with these columns.
    fn add_table(&mut self, content: Content<'t>, columns: Vec<(String, Type)>);

    /// The columns of a table, to add a row to.
    fn columns(&mut self, table: usize) -> &mut [Self::Column];

    /// Called between rows, after at most some megabytes. It can move cells elsewhere.
    fn make_room(&mut self) -> Result<(), Error>;
}

/// The cells of one column.
pub trait Cells {
    /// Appends one.
    fn push(&mut self, cell: Cell);
}

/// What became of a pass.
#[derive(Debug, Default)]
pub struct Outcome {
    /// What is wrong with the trace.
    pub fault: Option<tep_file::Error>,
    /// For each kind of span that was asked for, those in no table; `None` if it has no events.
    pub left_out: Vec<(Kind, Option<LeftOut>)>,
}

/// How many bytes of cells may be added before [`Sink::make_room`] is called.
const STRETCH: usize = 12 << 20;

impl<'t> Export<'t> {
    /// Gives `sink` the table of gaps, and one for each kind of event that occurs or is in `kinds`.
    /// `first` is how many tables it has already.
    pub fn event_tables<S: Sink<'t>>(
        self,
        kinds: &[&'t EventType],
        first: usize,
        sink: &mut S,
    ) -> Result<Outcome, Error> {
        let (host, info) = (self.host.clone(), self.trace.info());
        let ((plans, mut batches), mut count) = (self.start(), first + 1);
        sink.add_table(Content::Gaps, layout::gap_columns());
        let mut tables =
            TypeMap::<Option<(usize, Vec<Column>)>>::new(plans.trace.schema(), |_| None);
        let mut add = |kind, sink: &mut S| {
            let columns = plans.columns(kind);
            sink.add_table(Content::Events(kind), layout::event_columns(&columns));
            count += 1;
            (count - 1, columns)
        };
        kinds.iter().for_each(|kind| _ = tables[kind].get_or_insert_with(|| add(kind, sink)));

        let (mut index, mut added, mut scratch) = (0, 0, Vec::new());
        let mut put = |batch: &mut Batch<'t>| {
            for (record, descriptors) in batch.iter() {
                let place = |cpu| Place {
                    host: host.as_deref(),
                    index,
                    time: record.time(),
                    cpu,
                    buffer: record.buffer(),
                };
                match record {
                    Record::Event(event) => {
                        let kind = event.event_type();
                        let (table, columns) = tables[kind].get_or_insert_with(|| add(kind, sink));
                        let cells = sink.columns(*table);
                        place(event.cpu()).put(info, |column, cell| cells[column].push(cell));
                        for (column, cells) in columns.iter().zip(&mut cells[PLACE_NAMES.len()..]) {
                            cells
                                .push(column.origin.read(Row { event, descriptors }, &mut scratch));
                        }
                        // Fields can overlap, so each could be as large as the record.
                        added += cells.len() * (event.bytes().len() + 16);
                    }
                    Record::Lost(lost) => {
                        let cells = sink.columns(first);
                        place(lost.cpu).put(info, |column, cell| cells[column].push(cell));
                        layout::put_gap(lost, |column, cell| cells[column].push(cell));
                        added += 100;
                    }
                    _ => continue,
                }
                index += 1;
                if added > STRETCH {
                    added = 0;
                    sink.make_room()?;
                }
            }
            Ok(())
        };
        batches.for_each(&mut put)?;
        Ok(Outcome { fault: batches.fault(), left_out: Vec::new() })
    }

    /// Gives `sink`, which has no tables yet, one for each of `kinds`. With `names`, only the spans
    /// that match one of them are kept.
    pub fn span_tables(
        self,
        kinds: Kinds,
        names: Vec<Vec<u8>>,
        sink: &mut impl Sink<'t>,
    ) -> Result<Outcome, Error> {
        let (order, mut rows): (Vec<_>, u32) = (kinds.iter().collect(), 0);
        let mut left_out = vec![LeftOut::default(); order.len()];
        let column = |it: Attribute| (it.name().into(), type_of(it));
        for &kind in &order {
            let columns = [(PLACE_NAMES[0].into(), Type::Text)]
                .into_iter()
                .chain(Attribute::of(kind).map(column));
            sink.add_table(Content::Spans(kind), columns.collect());
        }
        let mut spans = Spans::new(
            self.trace,
            Options { kinds, chosen: self.wanted, names, ..Options::default() },
        );
        let fault = spans.for_each(self.trace, self.tracker, self.progress, |span, spans| {
            let Some(table) = order
                .iter()
                .position(|it| *it == span.kind)
                .filter(|it| left_out[*it].admits(span))
            else {
                return Ok(());
            };
            let cells = sink.columns(table);
            cells[0]
                .push(self.host.as_ref().map_or(Cell::Null, |host| Cell::Text(host.as_bytes())));
            for (attribute, cells) in Attribute::of(span.kind).zip(&mut cells[1..]) {
                cells.push(cell_of(&attribute.value(span, spans)));
            }
            rows = rows.wrapping_add(1);
            if rows % 1024 == 0 { sink.make_room() } else { Ok(()) }
        })?;
        let of_kind = |(kind, left_out)| (kind, spans.has_events_for(kind).then_some(left_out));
        Ok(Outcome { fault, left_out: order.into_iter().zip(left_out).map(of_kind).collect() })
    }
}

/// Times and durations are signed, as `common_time` is, so that engines can subtract them.
fn type_of(attribute: Attribute) -> Type {
    match attribute.value_type() {
        ValueType::Text => Type::Text,
        ValueType::Unsigned => UNSIGNED,
        _ => SIGNED,
    }
}

fn cell_of<'a>(value: &'a Value) -> Cell<'a> {
    match value {
        Value::Null => Cell::Null,
        Value::Bool(truth) => Cell::Number((*truth).into()),
        Value::Integer(number) => Cell::Number(*number as u64),
        Value::Unsigned(number) => Cell::Number(*number),
        Value::Text(text) => Cell::Text(text),
    }
}
