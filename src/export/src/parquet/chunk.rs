//! One column of a row group as Parquet's pages: a dictionary if that suits it, and one of data.
//!
//! The `parquet` crate's own writers take each value singly, which was a third of an export's time.

use std::borrow::Cow;
use std::iter::repeat_n;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, SortOrder, Type as Physical, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;

use super::encodings::{self, Dictionary};
use super::values::{Levels, Values};

/// Returns the pages, and their description.
pub(super) fn encode(
    mut values: Values,
    column: ColumnDescPtr,
    zstd: &mut Compressor,
) -> Result<(Bytes, ColumnCloseResult)> {
    let (mut data, levels) = (Vec::new(), values.levels());
    let count = |is: fn(&&Levels) -> bool| levels.iter().filter(is).map(|it| it.count).sum::<u32>();
    let (cells, rows) = (count(|_| true), count(|it| it.repetition == 0));
    if column.max_rep_level() > 0 {
        encodings::levels(levels.iter().map(|it| (it.repetition, it.count)), &mut data);
    }
    encodings::levels(levels.iter().map(|it| (it.definition, it.count)), &mut data);
    let mut entries = Vec::new();
    let Encoded { encoding, entry_count, numbers } =
        encode_values(&values, &column, &mut data, &mut entries);

    let mut out = TrackedWrite::new(Vec::new());
    let mut pages = SerializedPageWriter::new(&mut out);
    let mut described = ColumnChunkMetaData::builder(column.clone());
    let mut size = 0;
    if let Some(count) = entry_count {
        let buf = zstd.compress(&entries)?.into();
        let page = Page::DictionaryPage {
            buf,
            num_values: count as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        size += pages.write_page(CompressedPage::new(page, entries.len()))?.uncompressed_size;
        described = described.set_dictionary_page_offset(Some(0));
    }
    let page = Page::DataPage {
        buf: zstd.compress(&data)?.into(),
        num_values: cells,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let written = pages.write_page(CompressedPage::new(page, data.len()))?;
    let bytes = Bytes::from(out.into_inner()?);
    let used = [Encoding::RLE, encoding].into_iter().chain(entry_count.map(|_| Encoding::PLAIN));
    let metadata = described
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_encodings(used.collect())
        .set_num_values(cells.into())
        .set_data_page_offset(written.offset as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size((size + written.uncompressed_size) as i64)
        .set_statistics(statistics(
            &values,
            &numbers,
            &column,
            u64::from(cells) - values.count() as u64,
        ))
        .build()?;
    let closed = closed(metadata, rows.into());
    Ok((bytes, closed))
}

pub(super) fn closed(metadata: ColumnChunkMetaData, rows_written: u64) -> ColumnCloseResult {
    let bytes_written = metadata.compressed_size() as u64;
    ColumnCloseResult {
        bytes_written,
        rows_written,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

/// What became of a column's values.
struct Encoded<'v> {
    encoding: Encoding,
    /// How many entries its dictionary has.
    entry_count: Option<usize>,
    /// Each of its numbers, at least once.
    numbers: Cow<'v, [i64]>,
}

fn encode_values<'v>(
    values: &'v Values,
    column: &ColumnDescPtr,
    data: &mut Vec<u8>,
    entries: &mut Vec<u8>,
) -> Encoded<'v> {
    let numbers = &values.numbers[..];
    let plain = Encoded { encoding: Encoding::PLAIN, entry_count: None, numbers: numbers.into() };
    let runs = numbers.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
    let encoding = Encoding::RLE_DICTIONARY;
    if values.count() == 0 {
        plain
    } else if numbers.is_empty() {
        let Some(found) = Dictionary::of_runs(values.strings(), values.count()) else {
            encodings::strings(values.strings().flat_map(|(it, times)| repeat_n(it, times)), data);
            return plain;
        };
        found.put_indices(data);
        encodings::strings(found.entries.iter().copied(), entries);
        Encoded { encoding, entry_count: Some(found.entries.len()), ..plain }
    } else if matches!(column.name(), "common_index" | "common_time" | "start" | "end") {
        encodings::deltas(numbers, data);
        Encoded { encoding: Encoding::DELTA_BINARY_PACKED, ..plain }
    } else if let Some(found) = Dictionary::of_runs(runs, numbers.len()) {
        found.put_indices(data);
        encodings::numbers(&found.entries, entries);
        Encoded { encoding, entry_count: Some(found.entries.len()), numbers: found.entries.into() }
    } else {
        encodings::numbers(numbers, data);
        plain
    }
}

fn statistics(values: &Values, numbers: &[i64], column: &ColumnDescPtr, nulls: u64) -> Statistics {
    if column.physical_type() == Physical::INT64 {
        // Flipping the sign makes unsigned numbers compare rightly.
        let flip = if column.sort_order() == SortOrder::UNSIGNED { i64::MIN } else { 0 };
        let widen =
            |(least, most): (i64, i64), it: &i64| (least.min(it ^ flip), most.max(it ^ flip));
        let (least, most) = numbers.iter().fold((i64::MAX, i64::MIN), widen);
        let [least, most] = [least, most].map(|it| (values.count() > 0).then_some(it ^ flip));
        return Statistics::int64(least, most, None, Some(nulls), false);
    }
    // Finding the range of strings is slow, and only a machine's name lets readers skip much.
    let host = values.strings().next().filter(|_| column.name() == "common_host");
    let host = host.map(|(name, _)| name.to_vec().into());
    Statistics::byte_array(host.clone(), host, None, Some(nulls), false)
}
