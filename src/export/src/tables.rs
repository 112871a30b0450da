//! The tables of events and of spans, a cell at a time, for Parquet and for callers that keep them in
//! memory.

use tep_analysis::spans::{Attribute, Kind, Kinds, Options, Spans, Value, ValueType};
use tep_analysis::stat::LeftOut;
use tep_file::{EventType, TypeMap};

use crate::batches::Batch;
use crate::column::{Cell, Type};
use crate::layout::{self, INDEX, SIGNED, UNSIGNED};
use crate::plan::{PLACE_NAMES, PerKind};
use crate::rows::{Origins, Rows};
use crate::{Error, Export};

/// The name of the table of gaps.
pub const GAPS: &str = "lost";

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
    /// None yet.
    fn new(kind: Type) -> Self;

    /// Appends one.
    fn push(&mut self, cell: Cell);

    /// Appends one several times.
    fn repeat(&mut self, cell: Cell, times: usize) {
        (0..times).for_each(|_| self.push(cell));
    }

    /// Appends numbers.
    fn push_numbers(&mut self, numbers: impl ExactSizeIterator<Item = u64>) {
        numbers.for_each(|number| self.push(Cell::Number(number)));
    }

    /// Moves all of `other`'s to its end.
    fn append(&mut self, other: &mut Self);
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
const STRETCH: usize = 8 << 20;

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
        let (host, (plans, mut batches)) = (host.as_deref(), self.start());
        let (schema, gaps) = (plans.trace.schema(), layout::gap_columns());
        let own_columns = PerKind::lazy(schema);
        let columns_of =
            |kind| &own_columns.get_or_init(kind, || Box::new(plans.columns(kind)))[..];
        let (mut numbers, mut count) = (TypeMap::new(schema, |_| None), first);
        let mut number_of = |kind, sink: &mut S| {
            *numbers[kind].get_or_insert_with(|| {
                sink.add_table(Content::Events(kind), layout::event_columns(columns_of(kind)));
                count += 1;
                count
            })
        };
        sink.add_table(Content::Gaps, gaps.clone());
        kinds.iter().for_each(|kind| _ = number_of(*kind, sink));

        let convert = |batch: &mut Batch<'t>, rows: &mut Rows<'t, S::Column>| {
            rows.convert(batch, Origins { host, info, gaps: &gaps, columns_of })
        };
        let (mut index, mut added) = (0, 0);
        batches.convert(convert, |rows| {
            // Tables get their numbers in the order of their first rows, whichever thread made those.
            let mut pieces =
                Vec::from_iter(rows.pieces.iter_mut().filter(|it| !it.places.is_empty()));
            pieces.sort_unstable_by_key(|piece| piece.places[0].row);
            for piece in pieces {
                let table = piece.kind.map_or(first, |kind| number_of(kind, sink));
                let cells = sink.columns(table);
                cells.iter_mut().zip(&mut piece.cells).for_each(|(all, more)| all.append(more));
                cells[INDEX]
                    .push_numbers(piece.places.iter().map(|place| index + u64::from(place.row)));
            }
            (index, added) =
                (index + u64::from(rows.count), added + rows.size + 100 * rows.pieces.len());
            rows.clear();
            if added > STRETCH {
                added = 0;
                sink.make_room()?;
            }
            Ok(())
        })?;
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
