//! One Parquet file.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type as Schema};

use super::values::Values;
use crate::column::Type;
use crate::output::append_to;

pub(super) struct TableSpec {
    pub path: PathBuf,
    pub columns: Vec<(String, Type)>,
}

pub(super) struct Table {
    writer: SerializedFileWriter<Appender>,
    is_list: Vec<bool>,
}

/// A file that is open only while a row group is being written.
struct Appender {
    path: PathBuf,
    file: Option<File>,
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.file.take().map_or_else(|| append_to(&self.path), Ok)?;
        self.file.insert(file).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Table {
    pub fn new(TableSpec { path, columns }: TableSpec) -> io::Result<Self> {
        let create = || {
            let fields = columns.iter().map(|(name, kind)| schema(name, *kind).map(Arc::new));
            let fields = fields.collect::<Result<_, _>>()?;
            let schema = Schema::group_type_builder("event").with_fields(fields).build()?;
            SerializedFileWriter::new(
                Appender { path, file: None },
                schema.into(),
                properties(&columns).into(),
            )
        };
        let is_list = |(_, kind): &(_, Type)| matches!(kind, Type::Numbers { .. } | Type::Texts);
        Ok(Self {
            writer: create().map_err(cause)?,
            is_list: columns.iter().map(is_list).collect(),
        })
    }

    pub fn add(&mut self, columns: Vec<Values>) -> io::Result<()> {
        if columns.iter().all(Values::is_empty) {
            return Ok(());
        }
        let write = || {
            let mut group = self.writer.next_row_group()?;
            for (values, is_list) in columns.into_iter().zip(&self.is_list) {
                let mut column = group.next_column()?.expect("the schema has each of them");
                values.write(*is_list, column.untyped())?;
                column.close()?;
            }
            group.close()
        };
        write().map_err(cause)?;
        self.writer.inner_mut().file = None;
        Ok(())
    }

    pub fn finish(mut self, facts: &[(&str, String)]) -> io::Result<()> {
        for (key, value) in facts {
            self.writer.append_key_value_metadata(KeyValue::new((*key).into(), value.clone()));
        }
        self.writer.close().map(drop).map_err(cause)
    }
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

/// A page index would have to be kept in memory until the end, and so is not written.
fn properties(columns: &[(String, Type)]) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for rising in ["common_index", "common_time"].map(ColumnPath::from) {
        properties = properties
            .set_column_dictionary_enabled(rising.clone(), false)
            .set_column_encoding(rising, Encoding::DELTA_BINARY_PACKED);
    }
    // Finding the range of strings is slow, and only a machine's name lets readers skip much.
    for (name, kind) in columns {
        if matches!(kind, Type::Text | Type::Bytes { .. }) && name != "common_host" {
            properties =
                properties.set_column_statistics_enabled(name[..].into(), EnabledStatistics::None);
        }
    }
    properties.build()
}
