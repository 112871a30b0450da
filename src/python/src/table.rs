//! Tables in memory, which data frame libraries take as Arrow streams.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::ArrayBuilder;
use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator};
use arrow_schema::{Field, Schema, SchemaRef};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tep_export::tables::{Cells, Content, GAPS, Sink};
use tep_export::{Error, Type};

use crate::columns::Column;

/// A batch ends when a column has this many bytes, far below what Arrow's 32-bit offsets can count.
const LARGEST_COLUMN: usize = 64 << 20;

/// The rows of one kind of event or span, with the columns of the Parquet export.
///
/// Give it to `polars.DataFrame`, `pandas.DataFrame.from_arrow`, `pyarrow.table` or DuckDB, as often
/// as you like. They share its memory.
#[pyclass(frozen, module = "tep_file")]
pub struct Table {
    /// Such as `sched:sched_switch`, `wakeups` or `lost`.
    #[pyo3(get)]
    name: String,
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

#[pymethods]
impl Table {
    /// The names of its columns.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| &**field.name()).collect()
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn __repr__(&self) -> String {
        let (name, rows) = (self.name.escape_debug(), self.__len__());
        format!("<Table {name}: {rows} rows of {}>", self.columns().join(", ").escape_debug())
    }

    /// The Arrow PyCapsule interface. It lets a producer ignore `requested_schema`.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let _ = requested_schema;
        let batches =
            RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(batches)),
            c"arrow_array_stream",
        )
    }

    /// The Arrow PyCapsule interface.
    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.schema)
            .map_err(|it| PyValueError::new_err(it.to_string()))?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }
}

struct Growing {
    name: String,
    column_names: Vec<String>,
    columns: Vec<Column>,
    batches: Vec<Vec<ArrayRef>>,
}

impl Growing {
    fn end_batch(&mut self) {
        self.batches.push(self.columns.iter_mut().map(Column::finish).collect());
    }
}

/// Collects the tables of a pass.
#[derive(Default)]
pub struct Tables(Vec<Growing>);

impl Tables {
    pub fn finish(self, facts: Vec<(&str, String)>) -> Vec<Table> {
        let facts =
            HashMap::from_iter(facts.into_iter().map(|(key, value)| (key.to_owned(), value)));
        let finish = |mut table: Growing| {
            table.end_batch();
            let field =
                |(name, array): (_, &ArrayRef)| Field::new(name, array.data_type().clone(), true);
            let fields: Vec<_> =
                table.column_names.into_iter().zip(&table.batches[0]).map(field).collect();
            let schema = Arc::new(Schema::new_with_metadata(fields, facts.clone()));
            let batch = |arrays| {
                RecordBatch::try_new(schema.clone(), arrays)
                    .expect("each row has a cell in every column")
            };
            Table {
                name: table.name,
                batches: table.batches.into_iter().map(batch).collect(),
                schema,
            }
        };
        self.0.into_iter().map(finish).collect()
    }
}

impl<'t> Sink<'t> for Tables {
    type Column = Column;

    fn add_table(&mut self, content: Content<'t>, columns: Vec<(String, Type)>) {
        let name = match content {
            Content::Gaps => GAPS.into(),
            Content::Events(kind) => kind.to_string(),
            Content::Spans(kind) => kind.to_string(),
        };
        let (column_names, columns) =
            columns.into_iter().map(|(name, kind)| (name, Column::new(kind))).unzip();
        self.0.push(Growing { name, column_names, columns, batches: Vec::new() });
    }

    fn columns(&mut self, table: usize) -> &mut [Column] {
        &mut self.0[table].columns
    }

    fn make_room(&mut self) -> Result<(), Error> {
        let is_full =
            |table: &&mut Growing| table.columns.iter().any(|it| it.size() > LARGEST_COLUMN);
        self.0.iter_mut().filter(is_full).for_each(Growing::end_batch);
        Ok(())
    }
}
