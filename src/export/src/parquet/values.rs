//! One column of a row group, in memory.

use tep_file::Value;

use crate::column::{Cell, Type, names};
use crate::layout::as_utf8;
use crate::tables::Cells;

/// Parquet's definition levels. A value, or an empty list, is at `PRESENT`.
const NULL: u8 = 0;
const PRESENT: u8 = 1;
const NULL_ELEMENT: u8 = 2;
const ELEMENT: u8 = 3;

#[derive(Default)]
pub(super) struct Values {
    /// Most columns have no nulls, so a plain value gets its level only when something else follows.
    levels: Vec<Levels>,
    /// How many of the values have theirs.
    with_levels: usize,
    pub numbers: Vec<i64>,
    /// Strings or binary values, back to back. One that repeats the last is only counted.
    bytes: Vec<u8>,
    runs: Vec<Run>,
    string_count: usize,
    /// Where the last string starts, if it is known to be stored as it came.
    plain_start: Option<usize>,
}

/// Cells or elements in a row that have the same levels.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub definition: u8,
    /// 1 for an element that is not the first of its list.
    pub repetition: u8,
    pub count: u32,
}

struct Run {
    start: u32,
    /// How many strings come before it.
    first: u32,
}

impl Cells for Values {
    fn new(_: Type) -> Self {
        Self::default()
    }

    fn append(&mut self, other: &mut Self) {
        if !other.levels.is_empty() {
            self.levels();
            other
                .levels()
                .iter()
                .for_each(|it| self.add_levels(it.definition, it.repetition, it.count as usize));
            self.with_levels += other.count();
        }
        self.numbers.append(&mut other.numbers);
        let (start, first) = (self.bytes.len() as u32, self.string_count as u32);
        self.runs.extend(
            other
                .runs
                .drain(..)
                .map(|run| Run { start: start + run.start, first: first + run.first }),
        );
        self.bytes.append(&mut other.bytes);
        self.string_count += std::mem::take(&mut other.string_count);
        other.levels.clear();
        (other.with_levels, other.plain_start, self.plain_start) = (0, None, None);
    }

    fn repeat(&mut self, cell: Cell, times: usize) {
        match cell {
            _ if times == 0 => {}
            Cell::Null => {
                self.levels();
                self.add_levels(NULL, 0, times);
            }
            Cell::Text(text) => {
                self.push_string(text, true);
                self.string_count += times - 1;
            }
            _ => (0..times).for_each(|_| self.push(cell)),
        }
    }

    fn push_numbers(&mut self, numbers: impl ExactSizeIterator<Item = u64>) {
        self.numbers.extend(numbers.map(|number| number as i64));
    }

    // Inlined together with `Origin::read`, no `Cell` is built in memory.
    #[inline(always)]
    fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Number(number) => self.numbers.push(number as i64),
            Cell::Text(text) => self.push_string(text, true),
            other => self.push_other(other),
        }
    }
}

impl Values {
    /// Leaves room for as much again, which spares the copying as it grows.
    pub fn take(&mut self) -> Self {
        let numbers = Vec::with_capacity(self.numbers.len());
        std::mem::replace(self, Self { numbers, ..Self::default() })
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        let Self { levels, numbers, bytes, runs, .. } = self;
        8 * (levels.capacity() + numbers.len() + runs.capacity())
            + bytes.capacity()
            + 2 * self.string_count
    }

    pub fn is_empty(&self) -> bool {
        self.levels.is_empty() && self.count() == 0
    }

    /// How many values there are, without the nulls.
    pub fn count(&self) -> usize {
        self.numbers.len() + self.string_count
    }

    pub fn levels(&mut self) -> &[Levels] {
        let plain = self.count() - self.with_levels;
        self.add_levels(PRESENT, 0, plain);
        &self.levels
    }

    /// Each string, and how many times in a row it comes.
    pub fn strings(&self) -> impl Iterator<Item = (&[u8], usize)> + Clone {
        let nexts = self.runs.iter().skip(1).map(|run| (run.start as usize, run.first as usize));
        let nexts = nexts.chain([(self.bytes.len(), self.string_count)]);
        (self.runs.iter().zip(nexts)).map(|(run, (end, after))| {
            (&self.bytes[run.start as usize..end], after - run.first as usize)
        })
    }

    fn add_levels(&mut self, definition: u8, repetition: u8, count: usize) {
        self.with_levels = self.count();
        match self.levels.last_mut() {
            _ if count == 0 => {}
            Some(last) if (last.definition, last.repetition) == (definition, repetition) => {
                last.count += count as u32
            }
            _ => self.levels.push(Levels { definition, repetition, count: count as u32 }),
        }
    }

    #[inline(never)]
    fn push_other(&mut self, cell: Cell) {
        if let Cell::Bytes(bytes) = cell {
            return self.push_string(bytes, false);
        }
        self.levels();
        let mut repetition = 0;
        let mut element = |cell| {
            let definition = if matches!(cell, Cell::Null) { NULL_ELEMENT } else { ELEMENT };
            if definition == ELEMENT {
                self.push(cell);
            }
            self.add_levels(definition, std::mem::replace(&mut repetition, 1), 1);
        };
        fn text(text: Option<&[u8]>) -> Cell<'_> {
            text.map_or(Cell::Null, Cell::Text)
        }
        match cell {
            Cell::Array(array) => {
                array.iter().filter_map(Value::as_bits).map(Cell::Number).for_each(element)
            }
            Cell::Addresses(addresses) => {
                addresses.iter().for_each(|it| element(Cell::Number(*it)))
            }
            Cell::Names(joined) => names(joined).map(text).for_each(element),
            Cell::Strings(strings) => strings.iter().map(text).for_each(element),
            _ => return self.add_levels(NULL, 0, 1),
        }
        if repetition == 0 {
            self.add_levels(PRESENT, 0, 1);
        }
    }

    fn push_string(&mut self, string: &[u8], is_text: bool) {
        // An empty vector has no real address, and `memcmp` is very slow at one that is not mapped.
        let is_same =
            |last: &[u8]| last.len() == string.len() && (last.is_empty() || last == string);
        if !self.plain_start.is_some_and(|start| is_same(&self.bytes[start..])) {
            let is_plain = !is_text || string.is_ascii();
            self.plain_start = is_plain.then_some(self.bytes.len());
            self.runs.push(Run { start: self.bytes.len() as u32, first: self.string_count as u32 });
            match is_plain {
                true => self.bytes.extend_from_slice(string),
                false => self.bytes.extend(as_utf8(string)),
            }
        }
        self.string_count += 1;
    }
}
