//! Checks the tables of CPUs against the file, since a wrong entry would hide records.

use std::ops::Range;

use tep_core::page::Header;

use super::{Blocks, CPU_TABLE, Opening, v6};
use crate::Error;
use crate::compression::Decompressor;
use crate::pages::describe;
use crate::reader::Reader;

/// Pages that no CPU claims are looked for at this many page boundaries of each stretch, and of
/// all. A sound file has only padding there, of less than a page for each CPU.
const PROBES_IN_STRETCH: usize = 256;
const PROBES: usize = 1 << 18;

impl Opening {
    /// Notes data that is cut, that two CPUs claim or that none does. CPUs are dropped once the
    /// claims add up to four times the file, so that a small file cannot make a pass run for long.
    pub(super) fn check_extents(&mut self, file: &Reader) {
        let size = self.info.size;
        let mut spans = Vec::new();
        let mut total = 0;
        for buffer in &mut self.buffers {
            for (cpu, extent) in &buffer.cpus {
                let end = extent.offset.saturating_add(extent.len);
                spans.push((extent.offset, end, describe(&buffer.name, *cpu), extent.compression));
            }
            if let Some([_, (cpu, extent)]) = buffer.cpus.windows(2).find(|it| it[0].0 == it[1].0) {
                let part = describe(&buffer.name, *cpu);
                self.fault.note(Error::damaged(part, extent.offset, "the CPU is listed twice"));
            }
            buffer.cpus.retain(|(_, extent)| {
                total += extent.len.min(size.saturating_sub(extent.offset));
                total / 4 <= size
            });
        }
        spans.sort_by_key(|(start, end, ..)| (*start, *end));
        let (mut previous_end, mut claimed_until, mut unclaimed) = (0, 0, Vec::new());
        for (start, end, part, compression) in spans {
            if end > size {
                self.fault.note(Error::cut(part, size));
            } else if start < previous_end {
                self.fault.note(Error::damaged(part, start, "it overlaps another CPU's"));
            }
            unclaimed.push(claimed_until..start);
            previous_end = end;
            // Some versions of trace-cmd leave the count of chunks out of the length.
            let uncounted = if compression.is_some() { 4 } else { 0 };
            claimed_until = claimed_until.max(end.saturating_add(uncounted));
        }
        unclaimed.push(claimed_until..size);
        unclaimed.retain(|stretch| !stretch.is_empty());
        if let Some(place) = self.unclaimed_data(file, &unclaimed) {
            let cause = "it lists no CPU for the data that starts there";
            self.fault.note(Error::damaged(CPU_TABLE, place, cause));
        }
    }

    /// Notes a page size that is too large, by which all but the first of several pages would be
    /// taken for padding. Only the start of a few CPUs' data is looked at.
    pub(super) fn check_page_sizes(&mut self, file: &Reader) {
        const SAMPLED_CPUS: usize = 8;
        // Some hours of nanoseconds, or about an hour of TSC ticks.
        const NEAR: u64 = 1 << 44;
        let (layout, least) = (self.layout(), self.page_size as usize);
        let hides_page = |page: &[u8]| {
            let first = Header::read(layout, page)?;
            let rest = page.get(first.used_size(layout).next_multiple_of(least)..)?;
            let next = Header::read(layout, rest).filter(|next| next.data_size() > 0)?;
            Some(next.used_size(layout) <= least && next.time.wrapping_sub(first.time) < NEAR)
        };
        let large = self.buffers.iter().filter(|buffer| buffer.page_size > self.page_size);
        let cpus = large.flat_map(|buffer| buffer.cpus.iter().map(move |cpu| (buffer, cpu)));
        for (buffer, (cpu, extent)) in cpus.take(SAMPLED_CPUS) {
            let size = buffer.page_size as usize;
            let mut blocks = Blocks::new(file, *extent, size, String::new());
            let Some(Ok(block)) = blocks.next(&mut Decompressor::default()) else { continue };
            if block.chunks(size).any(|page| hides_page(page) == Some(true)) {
                let cause = format!("its pages are smaller than the {size} bytes declared");
                self.fault.note(Error::damaged(describe(&buffer.name, *cpu), extent.offset, cause));
            }
        }
    }

    /// The first page boundary in `unclaimed`, which is sorted, at which a CPU's data seems to start.
    fn unclaimed_data(&self, file: &Reader, unclaimed: &[Range<u64>]) -> Option<u64> {
        let step = u64::from(self.page_size);
        let probes = self.data_areas.iter().flat_map(|(area, page_size)| {
            let first = unclaimed.partition_point(|stretch| stretch.end <= area.start);
            let inside = unclaimed[first..].iter().take_while(|stretch| stretch.start < area.end);
            inside.flat_map(move |stretch| {
                let start = stretch.start.max(area.start).div_ceil(step).saturating_mul(step);
                let end = stretch.end.min(area.end);
                let places = (start..end).step_by(step as usize).take(PROBES_IN_STRETCH);
                // A stretch without a page boundary counts as a probe too.
                places.map(move |place| Some((place..end, *page_size))).chain([None])
            })
        });
        let mut probes = probes.take(PROBES).flatten();
        probes.find(|(rest, size)| self.is_data(file, rest, *size)).map(|(rest, _)| rest.start)
    }

    fn is_data(&self, file: &Reader, rest: &Range<u64>, page_size: u32) -> bool {
        let layout = self.layout();
        let Ok(start) = file.range(rest.start, 16, "").take(16) else { return false };
        let has_records = |header: Header| {
            header.data_size() > 0 && header.used_size(layout) <= page_size as usize
        };
        // Compressed data starts with a count of chunks, and the two sizes of the first.
        let has_chunk = || {
            let number = |at| file.order.u32(&start, at).map_or(0, u64::from);
            number(0) > 0 && number(8) > 0 && (1..rest.end - rest.start).contains(&number(4))
        };
        !v6::starts_buffer(&start)
            && (Header::read(layout, &start).is_some_and(has_records)
                || self.info.compression.is_some() && has_chunk())
    }
}
