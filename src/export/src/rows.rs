//! A batch of records as rows of tables.
//!
//! The records are sorted by table, and then read a column at a time, so that how to read a column
//! is decided once for many rows.

use tep_file::{Converted, EventType, Info, NumberReader, Record};

use crate::batches::{Batch, MOST_ENCODED};
use crate::column::{Cell, Column, Origin, Row, Type};
use crate::layout;
use crate::plan::PLACE_NAMES;
use crate::tables::Cells;

/// What the cells come from, beside the records.
#[derive(Clone, Copy)]
pub(crate) struct Origins<'a, F> {
    pub host: Option<&'a str>,
    pub info: &'a Info,
    pub gaps: &'a [(String, Type)],
    pub columns_of: F,
}

/// The rows that one thread has made of a batch. They lack `common_index`, which depends on the
/// batches before.
pub(crate) struct Rows<'t, C> {
    pub pieces: Vec<Piece<'t, C>>,
    /// Where each kind's piece is, by its [`slot`].
    positions: Vec<Option<usize>>,
    pub count: u32,
    /// At least the bytes that they take.
    pub size: usize,
    scratch: Vec<u8>,
}

/// The rows of one table.
pub(crate) struct Piece<'t, C> {
    /// `None` for the gaps.
    pub kind: Option<&'t EventType>,
    pub cells: Vec<C>,
    pub places: Vec<Place>,
}

/// Where a row is among all [`Rows`], and its record in the batch.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub row: u32,
    record: u32,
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
    /// Makes the rows of as many records as fit. It must have no rows yet.
    pub fn convert<'c>(
        &mut self,
        batch: &mut Batch<'t>,
        origins: Origins<impl Fn(&'t EventType) -> &'c [Column<'t>]>,
    ) -> Converted
    where
        't: 'c,
    {
        let Origins { host, info, gaps, columns_of } = origins;
        let all_columns = |kind| match kind {
            Some(kind) => layout::event_types(columns_of(kind)).map(C::new).collect(),
            None => gaps.iter().map(|(_, kind)| C::new(*kind)).collect(),
        };
        let mut positions = batch.position() as u32..;
        let converted = batch.encode(|record, _| {
            let position = positions.next().unwrap_or_default();
            let (kind, size) = match record {
                Record::Event(event) => (Some(event.event_type()), event.bytes().len()),
                Record::Lost(_) => (None, 0),
                _ => return false,
            };
            // Fields can overlap, so each could be as large as the record.
            self.size += self.add(kind, position, all_columns) * (size + 16);
            self.size >= MOST_ENCODED
        });
        let (mut records, mut rows) = (Vec::new(), Vec::new());
        for Piece { kind, cells, places } in &mut self.pieces {
            records.clear();
            rows.clear();
            for place in places {
                let (record, descriptors) = batch.get(place.record as usize);
                records.push(record);
                if let Record::Event(event) = record {
                    rows.push(Row::new(event, descriptors));
                }
            }
            let (first, own) = cells.split_at_mut(PLACE_NAMES.len());
            put_places(&records, host, info, first);
            let Some(kind) = kind else {
                put_gaps(&records, own);
                continue;
            };
            let shortest = rows.iter().map(|row| row.bytes).min_by_key(|bytes| bytes.len());
            for (column, cells) in columns_of(kind).iter().zip(own) {
                match column.number.filter(|it| shortest.is_some_and(|all| it.read(all).is_some()))
                {
                    Some(number) => put_field(&rows, number, cells),
                    None => put_column(&rows, column, &mut self.scratch, cells),
                }
            }
        }
        converted
    }

    /// Notes a row, and returns how many columns it has of its own.
    #[inline]
    fn add(
        &mut self,
        kind: Option<&'t EventType>,
        record: u32,
        columns: impl FnOnce(Option<&'t EventType>) -> Vec<C>,
    ) -> usize {
        if self.positions.len() <= slot(kind) {
            self.positions.resize(slot(kind) + 1, None);
        }
        let position = *self.positions[slot(kind)].get_or_insert_with(|| {
            self.pieces.push(Piece { kind, cells: columns(kind), places: Vec::new() });
            self.pieces.len() - 1
        });
        let piece = &mut self.pieces[position];
        piece.places.push(Place { row: self.count, record });
        self.count += 1;
        piece.cells.len() - PLACE_NAMES.len()
    }

    /// Keeps the memory of only those pieces that had rows, so that it stays small.
    pub fn clear(&mut self) {
        self.pieces.iter().for_each(|piece| self.positions[slot(piece.kind)] = None);
        self.pieces.retain(|piece| !piece.places.is_empty());
        for (position, piece) in self.pieces.iter_mut().enumerate() {
            self.positions[slot(piece.kind)] = Some(position);
            piece.places.clear();
        }
        (self.count, self.size) = (0, 0);
    }
}

/// The columns of [`PLACE_NAMES`], but for the index.
fn put_places(records: &[&Record], host: Option<&str>, info: &Info, cells: &mut [impl Cells]) {
    let [hosts, _, times, cpus, buffers] = cells else { unreachable!("they are five") };
    hosts.repeat(host.map_or(Cell::Null, |host| Cell::Text(host.as_bytes())), records.len());
    times.push_numbers(records.iter().map(|record| record.time()));
    let cpu = |record: &&Record| match record {
        Record::Event(event) => event.cpu(),
        Record::Lost(lost) => lost.cpu,
        _ => None,
    };
    put_numbers(records, |record| cpu(record).map(u64::from), cpus);
    for run in records.chunk_by(|a, b| a.buffer() == b.buffer()) {
        buffers.repeat(Cell::Text(info.buffers[run[0].buffer()].name.as_bytes()), run.len());
    }
}

/// The columns that [`layout::gap_columns`] adds.
fn put_gaps(records: &[&Record], cells: &mut [impl Cells]) {
    for record in records {
        let Record::Lost(lost) = record else { continue };
        let own = [lost.count, Some(lost.since).filter(|since| *since != 0)];
        for (value, cells) in own.into_iter().zip(&mut *cells) {
            cells.push(value.map_or(Cell::Null, Cell::Number));
        }
    }
}

/// A number that every row has. In a function of its own, the loop keeps all that it needs in registers.
#[inline(never)]
fn put_field(rows: &[Row], number: NumberReader, cells: &mut impl Cells) {
    cells.push_numbers(rows.iter().map(move |row| number.read(row.bytes).unwrap_or(0)));
}

fn put_column(rows: &[Row], column: &Column, scratch: &mut Vec<u8>, cells: &mut impl Cells) {
    match column.origin {
        // Every table has these two. Their own loops save 3% of the time of `tep export parquet`.
        Origin::Pid => put_numbers(rows, |row| row.event.pid().map(|pid| pid as u64), cells),
        Origin::Comm => {
            rows.iter().for_each(|row| cells.push(row.event.comm().map_or(Cell::Null, Cell::Text)));
        }
        _ => rows.iter().for_each(|row| cells.push(column.origin.read(*row, scratch))),
    }
}

#[inline]
fn put_numbers<T>(rows: &[T], number: impl Fn(&T) -> Option<u64>, cells: &mut impl Cells) {
    rows.iter().for_each(|row| cells.push(number(row).map_or(Cell::Null, Cell::Number)));
}
