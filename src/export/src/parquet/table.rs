//! One Parquet file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Schema;
use zstd::bulk::Compressor;

use super::chunk;
use super::values::Values;
use crate::column::Type;
use crate::layout::VERSION_KEY;
use crate::output::append_to;

const SCHEMA_NAME: &str = "event";

pub(super) struct TableSpec {
    pub path: PathBuf,
    pub columns: Vec<(String, Type)>,
}

/// A writer keeps the description of each row group until it writes the footer, which for hundreds
/// of tables at once would grow with the trace. So each row group is first a small Parquet file of
/// its own, appended to a scratch file, and the tables are put together one at a time.
pub(super) struct Table {
    spec: TableSpec,
    piece_sizes: Vec<usize>,
}

impl Table {
    pub fn new(spec: TableSpec) -> Self {
        Self { spec, piece_sizes: Vec::new() }
    }

    pub fn add(&mut self, columns: Vec<Values>) -> io::Result<()> {
        if columns.iter().all(Values::is_empty) {
            return Ok(());
        }
        let piece = self.encode(columns).map_err(cause)?;
        self.piece_sizes.push(piece.len());
        append_to(&self.scratch_path())?.write_all(&piece)
    }

    pub fn finish(self, facts: &[(&str, String)]) -> io::Result<()> {
        let mut writer = self.writer(File::create_new(&self.spec.path)?).map_err(cause)?;
        if !self.piece_sizes.is_empty() {
            let mut pieces = File::open(self.scratch_path())?;
            std::fs::remove_file(self.scratch_path())?;
            for &size in &self.piece_sizes {
                let mut piece = vec![0; size];
                pieces.read_exact(&mut piece)?;
                copy_row_group(&piece.into(), &mut writer).map_err(cause)?;
            }
        }
        for (key, value) in facts {
            writer.append_key_value_metadata(KeyValue::new((*key).into(), value.clone()));
        }
        writer.close().map(drop).map_err(cause)
    }

    fn scratch_path(&self) -> PathBuf {
        self.spec.path.with_extension("pieces")
    }

    fn writer<W: Write + Send>(&self, out: W) -> Result<SerializedFileWriter<W>, ParquetError> {
        let columns = &self.spec.columns;
        let fields = columns.iter().map(|(name, kind)| schema(name, *kind).map(Arc::new));
        let fields = fields.collect::<Result<_, _>>()?;
        let schema = Schema::group_type_builder(SCHEMA_NAME).with_fields(fields).build()?;
        // A page index would have to be kept in memory until the end.
        let properties = WriterProperties::builder().set_offset_index_disabled(true).build();
        SerializedFileWriter::new(out, schema.into(), properties.into())
    }

    fn encode(&self, columns: Vec<Values>) -> Result<Vec<u8>, ParquetError> {
        let mut writer = self.writer(Vec::new())?;
        let (described, mut zstd) = (writer.schema_descr().columns().to_vec(), Compressor::new(1)?);
        let mut group = writer.next_row_group()?;
        for (values, column) in columns.into_iter().zip(described) {
            let (pages, closed) = chunk::encode(values, column, &mut zstd)?;
            group.append_column(&pages, closed)?;
        }
        group.close()?;
        writer.into_inner()
    }
}

/// Whether an export wrote `file`, by this release or any other. Programs that derive a table from
/// one of ours may copy its keys, but give the schema a name of their own.
pub(crate) fn is_own_table(file: &File) -> bool {
    ParquetMetaDataReader::new().parse_and_finish(file).is_ok_and(|footer| {
        let footer = footer.file_metadata();
        let mut pairs = footer.key_value_metadata().into_iter().flatten();
        footer.schema().name() == SCHEMA_NAME && pairs.any(|pair| pair.key == VERSION_KEY)
    })
}

/// The pages are copied as they are.
fn copy_row_group(piece: &Bytes, to: &mut SerializedFileWriter<File>) -> Result<(), ParquetError> {
    for described in ParquetMetaDataReader::new().parse_and_finish(piece)?.row_groups() {
        let mut group = to.next_row_group()?;
        for column in described.columns() {
            group
                .append_column(piece, chunk::closed(column.clone(), described.num_rows() as u64))?;
        }
        group.close()?;
    }
    Ok(())
}

/// Keeps an error such as a full disk recognisable.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

/// Every integer has 64 bits, so that tables from 32-bit and 64-bit machines have one schema.
fn schema(name: &str, kind: Type) -> Result<Schema, ParquetError> {
    let primitive = |physical, logical| {
        let builder = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
        builder.with_repetition(Repetition::OPTIONAL).build()
    };
    let list_of = |element| {
        let group = |name, repetition, field: Schema| {
            Schema::group_type_builder(name)
                .with_repetition(repetition)
                .with_fields(vec![field.into()])
        };
        let list = group("list", Repetition::REPEATED, schema("element", element)?).build()?;
        group(name, Repetition::OPTIONAL, list).with_logical_type(Some(LogicalType::List)).build()
    };
    match kind {
        Type::Number(integer) => {
            primitive(Physical::INT64, (!integer.signed).then(|| LogicalType::integer(64, false)))
        }
        Type::Text => primitive(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Type::Bytes { .. } => primitive(Physical::BYTE_ARRAY, None),
        Type::Numbers { element, .. } => list_of(Type::Number(element)),
        Type::Texts => list_of(Type::Text),
    }
}
