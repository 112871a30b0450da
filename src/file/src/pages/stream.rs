//! The records of one CPU of one buffer.

use tep_core::page::{self, Cursor, Damage, Header};

use super::time::CpuClock;
use super::{Block, Pages, Supply};
use crate::error::FirstFault;
use crate::event::Recorded;
use crate::input::Bytes;
use crate::naming::Comm;
use crate::{Error, Event, EventType, Lost, LostKind, Schema, limits};

/// A CPU ends early after so many pages in a row that are too late. One would not prove it: a clock
/// may step back a little, and a page's time may be damaged.
const LATE_PAGES: u32 = 16;

/// A CPU's data, as messages name it.
pub(crate) fn describe(buffer: &str, cpu: u32) -> String {
    match buffer {
        "" => format!("the data of CPU {cpu}"),
        _ => format!("the data of CPU {cpu} of buffer {buffer:?}"),
    }
}

/// Loads the blocks of all streams of one pass.
pub(super) struct Loader<'t> {
    pub pages: Pages<'t>,
    pub fault: FirstFault,
    /// The size of all streams' current blocks. Once it is past its limit, no more are loaded.
    held: u64,
    /// The size of all blocks so far.
    pub loaded_bytes: u64,
    /// Records after this time are not needed.
    pub end: u64,
}

impl<'t> Loader<'t> {
    pub fn new(pages: Pages<'t>) -> Self {
        Self { pages, fault: FirstFault::default(), held: 0, loaded_bytes: 0, end: u64::MAX }
    }

    /// Replaces a stream's block. A damaged one is noted, and leaves `block` empty.
    fn load(&mut self, stream: usize, block: &mut Block<'t>) -> Supply<()> {
        if self.held > limits::HELD.most {
            return Supply::End;
        }
        self.held -= block.bytes.len() as u64;
        *block = Block::EMPTY;
        match self.fault.check(self.pages.read(stream)) {
            Some(Supply::Pages(next)) => *block = next,
            Some(Supply::NothingBefore(time)) => return Supply::NothingBefore(time),
            Some(Supply::End) => return Supply::End,
            None => {}
        }
        self.held += block.bytes.len() as u64;
        self.loaded_bytes += block.bytes.len() as u64;
        self.fault.check(limits::HELD.check(self.held, block.offset));
        Supply::Pages(())
    }
}

/// What a CPU lost according to the kernel's statistics, and no page reports.
#[derive(Clone, Copy, Default)]
pub(crate) struct CountedLosses {
    pub overwritten: u64,
    pub dropped: u64,
    /// When the statistics were read, on the buffer's own clock.
    pub read_at: Option<u64>,
}

pub(crate) struct Stream<'t> {
    pub buffer: u16,
    buffer_name: &'t str,
    cpu: u32,
    /// The time of the current record. Without one, that of the latest record or gap.
    time: u64,
    /// The gap before the current record.
    pub(super) gap: Option<Lost>,
    /// Whether a gap is due at its start, and not at its end.
    pub(super) gives_gaps_early: bool,
    /// Whether the current record has been taken out of turn, and so is to be left out.
    pub(super) is_skipped: bool,
    /// Whether it has no record now, but may have more later.
    pub(super) is_idle: bool,
    /// The merge's latest round of asking idle CPUs that included this one.
    pub(super) asked_in_round: u64,
    /// Whether it has had a record.
    pub has_started: bool,
    /// How many pages in a row have begun after the [end](Loader::end).
    late_pages: u32,
    /// Those that have not been made a gap yet.
    pub counted: CountedLosses,
    clock: CpuClock<'t>,
    cursor: Cursor,
    page: Bytes<'t>,
    page_size: usize,
    block: Block<'t>,
    /// The offsets in the block of the current page and of the next.
    page_start: usize,
    next_page: usize,
}

impl<'t> Stream<'t> {
    /// A stream before its first page.
    pub fn new(
        (buffer, buffer_name): (usize, &'t str),
        cpu: u32,
        layout: page::Layout,
        page_size: usize,
        clock: CpuClock<'t>,
    ) -> Self {
        Self {
            buffer: buffer as u16,
            buffer_name,
            cpu,
            time: 0,
            gap: None,
            gives_gaps_early: false,
            is_skipped: false,
            is_idle: false,
            asked_in_round: 0,
            has_started: false,
            late_pages: 0,
            counted: CountedLosses::default(),
            clock,
            cursor: Cursor::empty(layout),
            page: Bytes::EMPTY,
            page_size,
            block: Block::EMPTY,
            page_start: 0,
            next_page: 0,
        }
    }

    /// The current record, unless it is to be left out.
    // The five forced inlinings on the path of `tep report` together save 1.4% of its instructions.
    #[inline(always)]
    pub(super) fn event(&self, schema: &'t Schema) -> Option<Event<'t>> {
        if !self.has_record() || self.is_skipped {
            return None;
        }
        Some(self.event_with(schema, schema.catalog.type_of_record(self.record()), Comm::Saved))
    }

    /// The bytes of the current record.
    #[inline]
    pub fn record(&self) -> &[u8] {
        &self.page[self.cursor.payload()]
    }

    /// The current record, whose type and task name are known.
    #[inline]
    pub fn event_with(&self, schema: &'t Schema, kind: &'t EventType, comm: Comm) -> Event<'t> {
        let Self { time, cpu, buffer, .. } = *self;
        let data = self.page.slice(self.cursor.payload());
        Event { schema, kind, recorded: Recorded { time, data, sample: None, cpu, buffer, comm } }
    }

    #[inline]
    pub(super) fn has_record(&self) -> bool {
        !self.cursor.at_end()
    }

    /// Moves on, and gives the earliest time at which it can have anything more; `None` at its end.
    /// `index` is its place among the streams.
    #[inline]
    pub(super) fn advance(&mut self, index: usize, loader: &mut Loader<'t>) -> Option<u64> {
        if self.cursor.advance(&self.page) {
            self.time = self.clock.convert(self.cursor.time());
            return Some(self.time);
        }
        self.turn_page(index, loader)
    }

    /// As [`Self::advance`], and then on while the record is `unneeded` and not the last of its page.
    /// It gives the latest time on the way, so that the order stays even if the clock steps back.
    #[inline]
    pub(super) fn advance_past(
        &mut self,
        unneeded: impl Fn(&[u8]) -> bool,
        index: usize,
        loader: &mut Loader<'t>,
    ) -> Option<u64> {
        let (page, mut next, mut latest) = (&*self.page, self.cursor, None);
        while next.advance(page) {
            (self.cursor, self.time) = (next, self.clock.convert(next.time()));
            latest = latest.max(Some(self.time));
            if !unneeded(&page[next.payload()]) {
                break;
            }
        }
        latest.or_else(|| self.advance(index, loader))
    }

    /// As [`Self::advance`], for a stream that is at the end of its page.
    #[inline(never)]
    pub(super) fn turn_page(&mut self, index: usize, loader: &mut Loader<'t>) -> Option<u64> {
        let (since, mut idle_until) = (self.time, None);
        while self.cursor.at_end() && idle_until.is_none() {
            if let Some(damage) = self.cursor.damage() {
                self.note(damage, loader);
            }
            self.cursor = Cursor::empty(self.cursor.layout());
            if self.late_pages > LATE_PAGES {
                break;
            }
            if self.next_page < self.block.bytes.len() {
                self.load_page(since, loader);
                let is_late = self.has_record() && self.time > loader.end;
                self.late_pages = if is_late { self.late_pages + 1 } else { 0 };
                continue;
            }
            self.page = Bytes::EMPTY;
            match loader.load(index, &mut self.block) {
                Supply::Pages(()) => self.next_page = 0,
                Supply::NothingBefore(time) => idle_until = Some(self.clock.convert(time)),
                Supply::End => break,
            }
        }
        self.is_idle = idle_until.is_some();
        if let Some(gap) = &mut self.gap {
            gap.time = self.time;
        }
        if self.has_record() {
            if !std::mem::replace(&mut self.has_started, true) && self.gap.is_none() {
                self.gap = self.counted_gap(LostKind::Overwritten, self.time);
            }
            return Some(self.gap.map_or(self.time, |gap| self.due(gap)));
        }
        match (self.gap, idle_until) {
            (Some(gap), _) => Some(self.due(gap)),
            (None, Some(time)) => Some(time),
            (None, None) => self.last_gap(),
        }
    }

    /// After its pages, takes up a gap that only the statistics show, and gives the time of that.
    #[cold]
    pub(super) fn last_gap(&mut self) -> Option<u64> {
        let read_at = self.counted.read_at.map_or(0, |time| self.clock.convert(time));
        let time = read_at.max(self.time);
        self.gap = (self.counted_gap(LostKind::Overwritten, time))
            .or_else(|| self.counted_gap(LostKind::Dropped, time));
        self.gap.map(|gap| self.due(gap))
    }

    /// The time at which a gap is handed out.
    fn due(&self, gap: Lost) -> u64 {
        if self.gives_gaps_early { gap.since } else { gap.time }
    }

    fn counted_gap(&mut self, kind: LostKind, time: u64) -> Option<Lost> {
        let (count, since) = match kind {
            LostKind::Dropped => (std::mem::take(&mut self.counted.dropped), self.time),
            _ => (std::mem::take(&mut self.counted.overwritten), 0),
        };
        let (buffer, cpu) = (self.buffer.into(), Some(self.cpu));
        let gap =
            Lost { buffer, cpu, since, time, count: Some(count), kind, from_statistics: true };
        (count > 0).then_some(gap)
    }

    fn load_page(&mut self, since: u64, loader: &mut Loader) {
        let layout = self.cursor.layout();
        self.page_start = self.next_page;
        self.next_page = (self.page_start + self.page_size).min(self.block.bytes.len());
        self.page = self.block.bytes.slice(self.page_start..self.next_page);
        let Some(header) = Header::read(layout, &self.page) else {
            return self.note(Damage::NoHeader, loader);
        };
        // With such a header, neither the page's time nor the end of its records can be trusted.
        let (claimed, room) = (header.data_size(), self.page_size - layout.header_size());
        if claimed > room {
            return self.note(Damage::CommitTooLarge { claimed, room }, loader);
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
            let kind = if self.has_started { LostKind::Overrun } else { LostKind::Overwritten };
            let time = self.time;
            self.gap = Some(Lost { buffer, cpu, since, time, count, kind, from_statistics: false });
        }
    }

    #[cold]
    fn note(&self, damage: Damage, loader: &mut Loader) {
        // A page that the file's end has cut is reported as that cut.
        let Block { offset, was_compressed, is_cut, .. } = self.block;
        if !(is_cut && self.page.len() < self.page_size) {
            let place =
                offset.saturating_add(if was_compressed { 0 } else { self.page_start as u64 });
            loader.fault.note(Error::damaged(describe(self.buffer_name, self.cpu), place, damage));
        }
    }
}
