//! Cells as Arrow arrays, with the types of the Parquet export.

use arrow_array::builder::{
    ArrayBuilder, BinaryBuilder, Int64Builder, ListBuilder, StringBuilder, UInt64Builder,
};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use tep_export::tables::Cells;
use tep_export::{Cell, Type, as_utf8, names};

pub enum Column {
    Signed(Int64Builder),
    Unsigned(UInt64Builder),
    Text(StringBuilder),
    Bytes(BinaryBuilder),
    List(Box<ListBuilder<Column>>),
}

impl Column {
    fn extend(&mut self, array: &dyn Array) {
        const FITS: &str = "a batch ends long before its offsets overflow";
        match self {
            Self::Signed(numbers) => numbers.append_array(array.as_primitive()),
            Self::Unsigned(numbers) => numbers.append_array(array.as_primitive()),
            Self::Text(texts) => texts.append_array(array.as_string()).expect(FITS),
            Self::Bytes(bytes) => bytes.append_array(array.as_binary()).expect(FITS),
            Self::List(lists) => {
                for list in array.as_list::<i32>().iter() {
                    list.iter().for_each(|elements| lists.values().extend(elements));
                    lists.append(list.is_some());
                }
            }
        }
    }

    /// How many bytes its values take.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(texts) => texts.values_slice().len(),
            Self::Bytes(bytes) => bytes.values_slice().len(),
            Self::List(list) => list.values_ref().size() + list.values_ref().len(),
            _ => 8 * self.len(),
        }
    }

    fn builder(&self) -> &dyn ArrayBuilder {
        match self {
            Self::Signed(it) => it,
            Self::Unsigned(it) => it,
            Self::Text(it) => it,
            Self::Bytes(it) => it,
            Self::List(it) => &**it,
        }
    }
}

impl Cells for Column {
    /// It starts without room, since a trace can have thousands of tables with few rows.
    fn new(kind: Type) -> Self {
        let list = |kind| Self::List(Box::new(ListBuilder::with_capacity(Self::new(kind), 0)));
        match kind {
            Type::Number(number) if number.signed => Self::Signed(Int64Builder::with_capacity(0)),
            Type::Number(_) => Self::Unsigned(UInt64Builder::with_capacity(0)),
            Type::Text => Self::Text(StringBuilder::with_capacity(0, 0)),
            Type::Bytes { .. } => Self::Bytes(BinaryBuilder::with_capacity(0, 0)),
            Type::Numbers { element, .. } => list(Type::Number(element)),
            Type::Texts => list(Type::Text),
        }
    }

    fn append(&mut self, other: &mut Self) {
        self.extend(&other.finish());
    }

    fn repeat(&mut self, cell: Cell, times: usize) {
        match (self, cell) {
            (Self::Text(texts), Cell::Null) => texts.append_nulls(times),
            (this, _) => (0..times).for_each(|_| this.push(cell)),
        }
    }

    fn push(&mut self, cell: Cell) {
        fn text(text: Option<&[u8]>) -> Cell<'_> {
            text.map_or(Cell::Null, Cell::Text)
        }
        match (self, cell) {
            (Self::Signed(numbers), Cell::Number(number)) => numbers.append_value(number as i64),
            (Self::Unsigned(numbers), Cell::Number(number)) => numbers.append_value(number),
            (Self::Text(texts), Cell::Text(text)) => match std::str::from_utf8(text) {
                Ok(text) if text.is_ascii() => texts.append_value(text),
                _ => texts.append_value(String::from_utf8_lossy(&as_utf8(text))),
            },
            (Self::Bytes(all), Cell::Bytes(bytes)) => all.append_value(bytes),
            (Self::Signed(numbers), _) => numbers.append_null(),
            (Self::Unsigned(numbers), _) => numbers.append_null(),
            (Self::Text(texts), _) => texts.append_null(),
            (Self::Bytes(all), _) => all.append_null(),
            (Self::List(list), cell) => {
                let mut push = |cell| list.values().push(cell);
                match cell {
                    Cell::Array(array) => array
                        .iter()
                        .for_each(|it| push(it.as_bits().map_or(Cell::Null, Cell::Number))),
                    Cell::Addresses(all) => all.iter().for_each(|it| push(Cell::Number(*it))),
                    Cell::Names(joined) => names(joined).map(text).for_each(push),
                    Cell::Strings(strings) => strings.iter().map(text).for_each(push),
                    _ => return list.append_null(),
                }
                list.append(true);
            }
        }
    }
}

/// So that a column can be the elements of a list.
impl ArrayBuilder for Column {
    fn len(&self) -> usize {
        self.builder().len()
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Signed(it) => ArrayBuilder::finish(it),
            Self::Unsigned(it) => ArrayBuilder::finish(it),
            Self::Text(it) => ArrayBuilder::finish(it),
            Self::Bytes(it) => ArrayBuilder::finish(it),
            Self::List(it) => ArrayBuilder::finish(&mut **it),
        }
    }

    fn finish_cloned(&self) -> ArrayRef {
        self.builder().finish_cloned()
    }

    fn as_any(&self) -> &dyn std::any::Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn std::any::Any {
        self
    }

    fn into_box_any(self: Box<Self>) -> Box<dyn std::any::Any> {
        self
    }
}
