//! The records of one CPU of one buffer.

use tep_core::page::{self, Cursor, Damage, Header};

use super::Blocks;
use super::time::CpuClock;
use crate::compression::Decompressor;
use crate::error::FirstFault;
use crate::source::Bytes;
use crate::{Error, Lost, limits};

/// A CPU's data, as messages name it.
pub(super) fn describe(buffer: &str, cpu: u32) -> String {
    match buffer {
        "" => format!("the data of CPU {cpu}"),
        _ => format!("the data of CPU {cpu} of buffer {buffer:?}"),
    }
}

/// What the streams of one pass have in common.
#[derive(Default)]
pub(super) struct Shared {
    decompressor: Decompressor,
    pub fault: FirstFault,
    /// The size of all streams' current blocks. Once it is past its limit, no more are loaded.
    held: u64,
    /// How many bytes of the file have been read, and how many bytes of pages they gave.
    pub file_bytes: u64,
    pub page_bytes: u64,
}

pub(super) struct Stream<'t> {
    pub buffer: u16,
    pub cpu: u32,
    /// The time of what comes next: the gap if there is one, and then the current record.
    pub time: u64,
    pub gap: Option<Lost>,
    /// Whether the current record has already been handed out of turn.
    pub taken: bool,
    clock: CpuClock<'t>,
    cursor: Cursor,
    page: Bytes<'t>,
    page_size: usize,
    block: Bytes<'t>,
    /// The offsets in the block of the current page and of the next.
    page_start: usize,
    next_page: usize,
    blocks: Blocks<'t>,
}

impl<'t> Stream<'t> {
    /// A stream before its first record.
    pub fn new(
        (buffer, cpu): (u16, u32),
        blocks: Blocks<'t>,
        (layout, page_size): (page::Layout, usize),
        clock: CpuClock<'t>,
    ) -> Self {
        Self {
            buffer,
            cpu,
            time: 0,
            gap: None,
            taken: false,
            clock,
            cursor: Cursor::empty(layout),
            page: Bytes::EMPTY,
            page_size,
            block: Bytes::EMPTY,
            page_start: 0,
            next_page: 0,
            blocks,
        }
    }

    #[inline(always)]
    pub fn record(&self) -> Option<Bytes<'t>> {
        (!self.cursor.at_end()).then(|| self.page.slice(self.cursor.payload()))
    }

    pub fn has_record(&self) -> bool {
        !self.cursor.at_end()
    }

    /// Moves on. Returns whether there is a record, or at least a gap, still to come.
    #[inline(always)]
    pub fn advance(&mut self, shared: &mut Shared) -> bool {
        if self.cursor.advance(&self.page) {
            self.time = self.clock.convert(self.cursor.time());
            return true;
        }
        self.turn_page(shared)
    }

    #[inline(never)]
    fn turn_page(&mut self, shared: &mut Shared) -> bool {
        let since = self.time;
        while self.cursor.at_end() {
            if let Some(damage) = self.cursor.damage() {
                self.note(damage, shared);
            }
            self.cursor = Cursor::empty(self.cursor.layout());
            if self.next_page < self.block.len() {
                self.load_page(since, shared);
            } else if !self.load_block(shared) {
                break;
            }
        }
        if let Some(gap) = &mut self.gap {
            gap.time = self.time;
        }
        self.has_record() || self.gap.is_some()
    }

    fn load_page(&mut self, since: u64, shared: &mut Shared) {
        let layout = self.cursor.layout();
        self.page_start = self.next_page;
        self.next_page = (self.page_start + self.page_size).min(self.block.len());
        self.page = self.block.slice(self.page_start..self.next_page);
        let Some(header) = Header::read(layout, &self.page) else {
            return self.note(Damage::NoHeader, shared);
        };
        // With such a header, neither the page's time nor the end of its records can be trusted.
        let (claimed, room) = (header.data_size(), self.page_size - layout.header_size());
        if claimed > room {
            return self.note(Damage::CommitTooLarge { claimed, room }, shared);
        }
        self.cursor = Cursor::with_header(layout, header, &self.page);
        let count = match header.lost(layout, &self.page) {
            page::Lost::None => None,
            page::Lost::Unknown => Some(None),
            page::Lost::Count(count) => Some(Some(count)),
        };
        if self.has_record() || count.is_some() {
            self.time = self.clock.convert(self.cursor.time());
        }
        if let Some(count) = count {
            // Gaps with no record between them are one gap.
            let earlier = self.gap.map_or(Some(0), |gap| gap.count);
            let count = count.zip(earlier).map(|(count, earlier)| count.saturating_add(earlier));
            let (buffer, cpu) = (self.buffer.into(), Some(self.cpu));
            self.gap = Some(Lost { buffer, cpu, since, time: self.time, count });
        }
    }

    fn load_block(&mut self, shared: &mut Shared) -> bool {
        if shared.held > limits::HELD.most {
            return false;
        }
        shared.held -= self.block.len() as u64;
        (self.block, self.page, self.next_page) = (Bytes::EMPTY, Bytes::EMPTY, 0);
        let before = self.blocks.position();
        let Some(block) = self.blocks.next(&mut shared.decompressor) else { return false };
        shared.file_bytes += self.blocks.position() - before;
        if let Some(block) = shared.fault.check(block) {
            shared.held += block.len() as u64;
            shared.fault.check(limits::HELD.check(shared.held, before));
            shared.page_bytes += block.len() as u64;
            self.block = block;
        }
        true
    }

    #[cold]
    fn note(&self, damage: Damage, shared: &mut Shared) {
        // A page that the file's end has cut is reported as that cut.
        if !(self.blocks.is_cut() && self.page.len() < self.page_size) {
            let place = self.blocks.place(self.page_start);
            shared.fault.note(Error::damaged(self.blocks.part(), place, damage));
        }
    }
}
