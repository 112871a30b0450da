//! Finds each CPU's data in a version 7 buffer whose table of CPUs is lost.
//!
//! Each CPU that has data starts at the next page boundary, in rising order. Which CPUs those are,
//! and the buffer's name, come from the kernel's statistics, which are stored before the data.

use tep_core::page::{Cursor, Header, Layout, MAX_PAGE_SIZE};

use super::{Blocks, BufferData, Extent, Opening};
use crate::compression::Decompressor;
use crate::input::Bytes;
use crate::reader::Reader;
use crate::{CpuStatistics, Error, Result, limits};

/// What the statistics say about one buffer.
#[derive(Default)]
struct Statistics {
    name: String,
    /// Each CPU that recorded anything, with its number of records.
    cpus: Vec<(u32, u64)>,
}

fn statistics(text: &str) -> Vec<Statistics> {
    let records = |it: &CpuStatistics| {
        (it.cpu, it.entries.unwrap_or(0).saturating_add(it.read_events.unwrap_or(0)))
    };
    let summary = |(name, cpus): (&str, Vec<CpuStatistics>)| Statistics {
        name: name.to_owned(),
        cpus: cpus.iter().map(records).filter(|(_, records)| *records > 0).collect(),
    };
    crate::statistics::parse(text).into_iter().map(summary).collect()
}

/// Whether the statistics say that anything was recorded.
pub(super) fn counts_records(text: &str) -> bool {
    statistics(text).iter().any(|buffer| !buffer.cpus.is_empty())
}

/// Adds the buffer whose section has the body `body`.
pub(super) fn buffer(
    opening: &mut Opening,
    file: &Reader,
    mut body: Extent,
    is_text: bool,
) -> Result<()> {
    // A recorder that was killed never went back to write the length.
    let present = file.input_len().saturating_sub(body.offset);
    body.len = if body.len == 0 { present } else { body.len.min(present) };

    let is_missing = |stats: &Statistics| {
        let has_data = |buffer: &BufferData| buffer.name == stats.name && !buffer.cpus.is_empty();
        !stats.cpus.is_empty() && !opening.buffers.iter().any(has_data)
    };
    let Statistics { name, cpus } =
        statistics(&opening.info.cpu_stats).into_iter().find(is_missing).unwrap_or_default();
    let mut buffer = BufferData { name, page_size: opening.page_size, ..BufferData::default() };
    if is_text {
        buffer.text = Some(body);
        return opening.add_buffer(buffer, body.offset);
    }
    let starts = if body.compression.is_some() {
        let starts = compressed_starts(file, body, opening.page_size.into());
        let first = starts.first().map_or(body.offset, |start| *start);
        buffer.page_size = page_size(opening, file, from(body, first));
        starts
    } else {
        let aligned = |size: u32| from(body, body.offset.next_multiple_of(size.into()));
        buffer.page_size = page_size(opening, file, aligned(opening.page_size));
        plain_starts(opening.layout(), file, aligned(buffer.page_size), buffer.page_size, &cpus)?
    };
    let ends = starts.iter().skip(1).copied().chain([body.offset + body.len]);
    let mut next_cpu = 0;
    for (nth, (&offset, end)) in starts.iter().zip(ends).enumerate() {
        let cpu = cpus.get(nth).map_or(next_cpu, |(cpu, _)| *cpu);
        next_cpu = cpu + 1;
        buffer.cpus.push((cpu, Extent { offset, len: end - offset, ..body }));
    }
    if starts.is_empty() {
        return Ok(());
    }
    opening.fault.note(Error::damaged("a buffer's data", body.offset, "no option points to it"));
    if let Some(Error::Cut { part, .. } | Error::Damaged { part, .. }) = &mut opening.fault.0 {
        if !part.ends_with(INFERRED) {
            part.push_str(INFERRED);
        }
    }
    opening.add_buffer(buffer, body.offset)
}

const INFERRED: &str = " (the table of CPUs is lost, so CPU numbers are inferred)";

/// What is left of `body` from `offset` on.
fn from(body: Extent, offset: u64) -> Extent {
    Extent { offset, len: (body.offset + body.len).saturating_sub(offset), ..body }
}

/// The file's page size, or the least multiple of it that the first pages of `data` fit in.
fn page_size(opening: &Opening, file: &Reader, data: Extent) -> u32 {
    let (layout, least) = (opening.layout(), opening.page_size as usize);
    let mut blocks = Blocks::new(file, data, least, String::new());
    let mut decompressor = Decompressor::default();
    let blocks = std::iter::from_fn(|| blocks.next(&mut decompressor)?.ok());
    let sample: Vec<u8> = blocks.take(2).flat_map(Bytes::into_vec).collect();
    let is_padding = |page: &&[u8]| page.iter().all(|byte| *byte == 0);
    let pages = &sample[sample.chunks(least).take_while(is_padding).map(<[u8]>::len).sum()..];
    let fit = |size: &usize| {
        let mut headers = pages.chunks(*size).filter_map(|page| Header::read(layout, page));
        headers.all(|header| header.used_size(layout) <= *size)
    };
    let sizes = std::iter::successors(Some(least), |size| Some(size * 2));
    sizes.take_while(|size| *size <= MAX_PAGE_SIZE).find(fit).unwrap_or(least) as u32
}

/// A CPU's compressed data says where it ends.
fn compressed_starts(file: &Reader, body: Extent, page_size: u64) -> Vec<u64> {
    let end_of_cpu = |start| -> Result<u64> {
        let mut reader = file.range(start, body.offset + body.len - start, "");
        for _ in 0..reader.u32()? {
            let packed = reader.u32()?;
            reader.skip(4 + u64::from(packed))?;
        }
        Ok(reader.position())
    };
    let mut starts = Vec::new();
    let mut start = body.offset.next_multiple_of(page_size);
    while start < body.offset + body.len && (starts.len() as u64) < limits::CPUS.most {
        let end = end_of_cpu(start);
        // A count of no chunks is the padding before pages that are larger than the file's.
        if !end.as_ref().is_ok_and(|end| *end == start + 4) {
            starts.push(start);
        }
        let Ok(end) = end else { break };
        start = end.next_multiple_of(page_size);
    }
    starts
}

/// A CPU's plain pages end when its records have all been counted, or when time steps back.
fn plain_starts(
    layout: Layout,
    file: &Reader,
    data: Extent,
    page_size: u32,
    cpus: &[(u32, u64)],
) -> Result<Vec<u64>> {
    let mut reader = file.range(data.offset, data.len, "a buffer's data");
    let mut starts = Vec::new();
    let (mut records, mut last_time) = (0, u64::MAX);
    while (starts.len() as u64) < limits::CPUS.most {
        let offset = reader.position();
        let page = reader.take_up_to(page_size as usize)?;
        let Some(header) = Header::read(layout, &page) else { break };
        let mut cursor = Cursor::with_header(layout, header, &page);
        if cursor.at_end() {
            continue;
        }
        let expected = cpus.get(starts.len().wrapping_sub(1)).map(|(_, records)| *records);
        let counted = expected == Some(records) && starts.len() < cpus.len();
        if starts.is_empty() || counted || header.time < last_time {
            starts.push(offset);
            records = 0;
        }
        last_time = header.time;
        records += 1;
        while cursor.advance(&page) {
            records += 1;
        }
    }
    Ok(starts)
}
