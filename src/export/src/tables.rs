//! The tables of events and of spans, a cell at a time, for Parquet and for callers that keep them in
//! memory.

use tep_analysis::descriptors::Descriptors;
use tep_analysis::spans::{Attribute, Kind, Kinds, Options, Spans, Value, ValueType};
use tep_analysis::stat::LeftOut;
use tep_file::{EventType, Record, TypeMap};

use crate::column::{Cell, Row, Type};
use crate::layout::{self, INDEX, Place, SIGNED, UNSIGNED};
use crate::plan::{PLACE_NAMES, PerKind};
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
    /// None yet.
    fn new(kind: Type) -> Self;

    /// Appends one.
    fn push(&mut self, cell: Cell);

    /// Moves all of `other`'s to its end.
    fn append(&mut self, other: &mut Self);
}

/// The rows that one thread has made of a batch. They lack `common_index`, which depends on the
/// batches before.
struct Rows<'t, C> {
    pieces: Vec<Piece<'t, C>>,
    /// Where each kind's piece is, by its [`slot`].
    positions: Vec<Option<usize>>,
    count: u64,
    /// At least the bytes that they take.
    size: usize,
    scratch: Vec<u8>,
}

/// The rows of one table.
struct Piece<'t, C> {
    /// `None` for the gaps.
    kind: Option<&'t EventType>,
    cells: Vec<C>,
    /// Each row's place in the batch.
    places: Vec<u64>,
}

fn slot(kind: Option<&EventType>) -> usize {
    kind.map_or(0, |kind| kind.index() + 1)
}

impl<C> Default for Rows<'_, C> {
    fn default() -> Self {
        let (pieces, positions, count, size, scratch) = Default::default();
        Self { pieces, positions, count, size, scratch }
    }
}

impl<'t, C: Cells> Rows<'t, C> {
    /// Starts a row, and gives the columns for its cells.
    #[inline]
    fn add(
        &mut self,
        kind: Option<&'t EventType>,
        columns: impl FnOnce() -> Vec<(String, Type)>,
    ) -> (&mut [C], &mut Vec<u8>) {
        self.positions.resize(self.positions.len().max(slot(kind) + 1), None);
        let position = *self.positions[slot(kind)].get_or_insert_with(|| {
            let cells = columns().into_iter().map(|(_, kind)| C::new(kind)).collect();
            self.pieces.push(Piece { kind, cells, places: Vec::new() });
            self.pieces.len() - 1
        });
        let piece = &mut self.pieces[position];
        piece.places.push(self.count);
        self.count += 1;
        (&mut piece.cells, &mut self.scratch)
    }

    /// Keeps the memory of only those pieces that had rows, so that it stays small.
    fn clear(&mut self) {
        self.pieces.iter().for_each(|piece| self.positions[slot(piece.kind)] = None);
        self.pieces.retain(|piece| !piece.places.is_empty());
        for (position, piece) in self.pieces.iter_mut().enumerate() {
            self.positions[slot(piece.kind)] = Some(position);
            piece.places.clear();
        }
        (self.count, self.size) = (0, 0);
    }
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
        let columns_of = |kind| &**own_columns.get_or_init(kind, || Box::new(plans.columns(kind)));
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

        let convert = |record: &Record<'t>,
                       descriptors: &Descriptors,
                       rows: &mut Rows<'t, S::Column>| {
            let place = |cpu| Place { host, time: record.time(), cpu, buffer: record.buffer() };
            match record {
                Record::Event(event) => {
                    let (kind, row) = (event.event_type(), Row { event, descriptors });
                    let columns = columns_of(kind);
                    // Fields can overlap, so each could be as large as the record.
                    rows.size += columns.len() * (event.bytes().len() + 16);
                    let (cells, scratch) = rows.add(Some(kind), || layout::event_columns(columns));
                    place(event.cpu()).put(info, |column, cell| cells[column].push(cell));
                    for (column, cells) in columns.iter().zip(&mut cells[PLACE_NAMES.len()..]) {
                        cells.push(column.origin.read(row, scratch));
                    }
                }
                Record::Lost(lost) => {
                    let (cells, _) = rows.add(None, || gaps.clone());
                    place(lost.cpu).put(info, |column, cell| cells[column].push(cell));
                    layout::put_gap(lost, |column, cell| cells[column].push(cell));
                }
                _ => {}
            }
            rows.size
        };
        let (mut index, mut added) = (0, 0);
        batches.encode(convert, |rows| {
            // Tables get their numbers in the order of their first rows, whichever thread made those.
            let mut pieces =
                Vec::from_iter(rows.pieces.iter_mut().filter(|it| !it.places.is_empty()));
            pieces.sort_unstable_by_key(|piece| piece.places[0]);
            for piece in pieces {
                let table = piece.kind.map_or(first, |kind| number_of(kind, sink));
                let cells = sink.columns(table);
                cells.iter_mut().zip(&mut piece.cells).for_each(|(all, more)| all.append(more));
                piece
                    .places
                    .iter()
                    .for_each(|place| cells[INDEX].push(Cell::Number(index + place)));
            }
            (index, added) = (index + rows.count, added + rows.size + 100 * rows.pieces.len());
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
