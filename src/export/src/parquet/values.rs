//! One column of a row group, in memory.

use bytes::Bytes;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use tep_file::Value;

use crate::column::{Cell, names};
use crate::layout::as_utf8;
use crate::tables::Cells;

/// Parquet's definition levels. A value, or an empty list, is at `PRESENT`.
const NULL: i16 = 0;
const PRESENT: i16 = 1;
const NULL_ELEMENT: i16 = 2;
const ELEMENT: i16 = 3;

#[derive(Default)]
pub(super) struct Values {
    definitions: Vec<i16>,
    /// The places in `definitions` at which a list starts, and those just after it.
    lists: Vec<(u32, u32)>,
    numbers: Vec<i64>,
    /// Strings or binary values, back to back. One that repeats the last is only counted.
    bytes: Vec<u8>,
    runs: Vec<Run>,
}

struct Run {
    start: usize,
    count: usize,
}

impl Cells for Values {
    #[inline]
    fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Null => return self.definitions.push(NULL),
            Cell::Number(number) => self.numbers.push(number as i64),
            Cell::Text(text) => self.push_text(text),
            Cell::Bytes(bytes) => self.push_bytes(bytes),
            list => return self.push_list(list),
        }
        self.definitions.push(PRESENT);
    }
}

impl Values {
    /// The memory that it takes.
    pub fn size(&self) -> usize {
        let Self { definitions, lists, numbers, bytes, runs } = self;
        2 * definitions.capacity()
            + 8 * (lists.capacity() + numbers.capacity())
            + bytes.capacity()
            + size_of::<Run>() * runs.capacity()
    }

    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }

    fn push_list(&mut self, list: Cell) {
        let (start, numbers) = (self.definitions.len(), self.numbers.len());
        match list {
            Cell::Array(array) => {
                self.numbers.extend(array.iter().filter_map(Value::as_bits).map(|n| n as i64))
            }
            Cell::Addresses(addresses) => self.numbers.extend(addresses.iter().map(|n| *n as i64)),
            Cell::Names(joined) => names(joined).for_each(|name| self.push_element(name)),
            Cell::Strings(strings) => strings.iter().for_each(|text| self.push_element(text)),
            _ => {}
        }
        self.definitions.extend(std::iter::repeat_n(ELEMENT, self.numbers.len() - numbers));
        if self.definitions.len() == start {
            self.definitions.push(PRESENT);
        }
        self.lists.push((start as u32, self.definitions.len() as u32));
    }

    fn push_element(&mut self, text: Option<&[u8]>) {
        self.definitions.push(if text.is_some() { ELEMENT } else { NULL_ELEMENT });
        text.into_iter().for_each(|text| self.push_text(text));
    }

    #[inline]
    fn push_text(&mut self, text: &[u8]) {
        if text.is_ascii() { self.push_bytes(text) } else { self.push_bytes(&as_utf8(text)) }
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        // An empty vector has no real address, and `memcmp` is very slow at one that is not mapped.
        let is_same = |last: &[u8]| last.len() == bytes.len() && (last.is_empty() || last == bytes);
        match self.runs.last_mut() {
            Some(run) if is_same(&self.bytes[run.start..]) => run.count += 1,
            _ => {
                self.runs.push(Run { start: self.bytes.len(), count: 1 });
                self.bytes.extend_from_slice(bytes);
            }
        }
    }

    pub fn write(mut self, is_list: bool, writer: &mut ColumnWriter) -> Result<()> {
        let mut repetitions = vec![0; if is_list { self.definitions.len() } else { 0 }];
        for (start, end) in self.lists {
            repetitions[start as usize + 1..end as usize].fill(1);
        }
        let (definitions, repetitions) =
            (Some(&self.definitions[..]), is_list.then_some(&repetitions[..]));
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) => {
                writer.write_batch(&self.numbers, definitions, repetitions)?;
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let len = self.bytes.len();
                // This gives empty strings a real address; see `push_bytes`.
                self.bytes.push(0);
                let mut values = Vec::with_capacity(self.definitions.len());
                let mut rest = Bytes::from(self.bytes);
                let ends = self.runs.iter().skip(1).map(|run| run.start).chain([len]);
                for (run, end) in self.runs.iter().zip(ends) {
                    let value = ByteArray::from(rest.split_to(end - run.start));
                    values.extend(std::iter::repeat_n(value, run.count));
                }
                writer.write_batch(&values, definitions, repetitions)?;
            }
            _ => unreachable!("the schema has only these two types"),
        }
        Ok(())
    }
}
