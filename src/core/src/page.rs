//! A cursor over one page (sub-buffer) of the kernel's ring buffer.
//!
//! ```text
//! | u64 time | long commit | entry | entry | ... | long lost count, if flagged |
//!                          '--- commit bytes ---'
//! ```
//!
//! An entry starts with a 32-bit word that holds its type and the time since the entry before it.
//! The cursor holds offsets only and is given the page on each call, so it can follow a page that
//! the kernel is still writing.

use crate::{ByteOrder, Machine};

/// The entry type of discarded records and of the unused end of a page.
pub const PADDING: u8 = 29;
/// The entry type that adds a step too long for a record's own 27 bits.
pub const TIME_EXTEND: u8 = 30;
/// The entry type that sets the time.
pub const TIME_STAMP: u8 = 31;
/// The largest page that the kernel can make: its write position has 20 bits.
pub const MAX_PAGE_SIZE: usize = 1 << 20;

const DELTA_BITS: u32 = 27;
const DELTA_MASK: u32 = (1 << DELTA_BITS) - 1;
/// An absolute stamp has 59 bits; the others carry over from the time before it.
const STAMP_MASK: u64 = (1 << 59) - 1;
const COMMIT_MASK: u64 = (1 << 27) - 1;
const COMMIT_LOST: u64 = 1 << 31;
const COMMIT_LOST_STORED: u64 = 1 << 30;

/// How a machine's pages are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The kernel's byte order, and the width of a page's commit field.
    pub machine: Machine,
    /// Whether entries have the 2-bit type and 3-bit length of kernels before 2.6.31.
    pub old_format: bool,
}

impl Layout {
    /// The layout of every current kernel on `machine`.
    pub fn new(machine: Machine) -> Self {
        Self { machine, old_format: false }
    }

    /// The offset of a page's first entry.
    #[inline]
    pub fn header_size(self) -> usize {
        8 + usize::from(self.machine.long_size)
    }

    fn long(self, page: &[u8], offset: usize) -> Option<u64> {
        self.machine.order.read(page, offset, self.machine.long_size.into())
    }
}

/// What a page says about records that were overwritten before it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lost {
    /// There is no gap before this page.
    None,
    /// There is a gap, and the page had no room for its size.
    Unknown,
    /// This many records are missing.
    Count(u64),
}

/// The start of a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The time that the first entry counts from.
    pub time: u64,
    /// The commit field: a length and two flags.
    pub commit: u64,
}

impl Header {
    /// Reads the header, if `page` is long enough to have one.
    #[inline]
    pub fn read(layout: Layout, page: &[u8]) -> Option<Self> {
        Some(Self { time: layout.machine.order.u64(page, 0)?, commit: layout.long(page, 8)? })
    }

    /// How many bytes of entries the page claims to hold.
    #[inline]
    pub fn data_size(self) -> usize {
        (self.commit & COMMIT_MASK) as usize
    }

    /// How much of the page is in use: the header, the entries and any count of lost records.
    #[inline]
    pub fn used_size(self, layout: Layout) -> usize {
        let count = if self.stores_lost_count() { layout.machine.long_size } else { 0 };
        layout.header_size() + self.data_size() + usize::from(count)
    }

    /// The gap before the page. A count that lies outside `page` is unknown.
    #[inline]
    pub fn lost(self, layout: Layout, page: &[u8]) -> Lost {
        if self.stores_lost_count() {
            match layout.long(page, layout.header_size() + self.data_size()) {
                Some(0) => Lost::None,
                Some(count) => Lost::Count(count),
                None => Lost::Unknown,
            }
        } else if self.commit & COMMIT_LOST != 0 {
            Lost::Unknown
        } else {
            Lost::None
        }
    }

    /// The commit field of a page with `data_size` bytes of entries that follows the gap `lost`.
    pub fn commit_field(data_size: usize, lost: Lost) -> u64 {
        // The kernel's flags are an `int`, so they spread over the upper half of a 64-bit long.
        let flags = match lost {
            Lost::None => 0,
            Lost::Unknown => !(COMMIT_LOST - 1),
            Lost::Count(_) => !(COMMIT_LOST - 1) | COMMIT_LOST_STORED,
        };
        data_size as u64 | flags
    }

    fn stores_lost_count(self) -> bool {
        const BOTH: u64 = COMMIT_LOST | COMMIT_LOST_STORED;
        self.commit & BOTH == BOTH
    }
}

/// Splits an entry's first word into its 5 bits of type and its time step.
#[inline]
pub fn split_word(order: ByteOrder, word: u32) -> (u8, u32) {
    match order {
        ByteOrder::Little => ((word & 31) as u8, word >> 5),
        ByteOrder::Big => ((word >> DELTA_BITS) as u8, word & DELTA_MASK),
    }
}

/// The inverse of [`split_word`].
pub fn join_word(order: ByteOrder, kind: u8, delta: u32) -> u32 {
    let (kind, delta) = (u32::from(kind & 31), delta & DELTA_MASK);
    match order {
        ByteOrder::Little => kind | delta << 5,
        ByteOrder::Big => kind << DELTA_BITS | delta,
    }
}

/// One entry of a page, of any type. Its end is as declared, and may lie outside the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// [`PADDING`], [`TIME_EXTEND`], [`TIME_STAMP`], or a smaller number for a record.
    pub kind: u8,
    /// The time step, or the time itself for [`TIME_STAMP`].
    pub delta: u64,
    /// The offset of the payload.
    pub payload: usize,
    /// The length of the payload.
    pub len: usize,
}

impl Entry {
    /// Reads the entry at `offset`. `None` if its header is cut or holds an impossible length.
    #[inline(always)] // See `Cursor::advance_in` for the gain.
    pub fn read(layout: Layout, page: &[u8], offset: usize) -> Option<Self> {
        let order = layout.machine.order;
        let (kind, delta) = split_word(order, order.u32(page, offset)?);
        let entry = Self { kind, delta: delta.into(), payload: offset + 4, len: 0 };
        if !layout.old_format && (1..PADDING).contains(&kind) {
            return Some(Self { len: usize::from(kind) * 4, ..entry });
        }
        entry.read_rest(layout, page)
    }

    /// Completes an entry whose first word is not enough.
    #[inline(always)] // See `Cursor::advance_in` for the gain.
    fn read_rest(self, layout: Layout, page: &[u8]) -> Option<Self> {
        let second = layout.machine.order.u32(page, self.payload);
        let length = second.map(|length| (length as usize).min(COMMIT_MASK as usize));
        let after_second = Self { payload: self.payload + 4, ..self };
        let rest_of_page = Self { kind: PADDING, len: page.len() - self.payload, ..self };
        let long_delta = second.map(|high| u64::from(high) << DELTA_BITS | self.delta);
        if layout.old_format {
            let (kind, words) = match layout.machine.order {
                ByteOrder::Little => (self.kind & 3, self.kind >> 2),
                ByteOrder::Big => (self.kind >> 3, self.kind & 7),
            };
            return Some(match (kind, words) {
                (0, _) => Self { delta: 0, ..rest_of_page },
                (1, _) => Self { kind: TIME_EXTEND, delta: long_delta?, ..after_second },
                // Those kernels reserved 16 bytes for a stamp, and never defined its content.
                (2, _) => Self { kind: PADDING, delta: 0, len: 12, ..self },
                (_, 0) => Self { kind: 0, len: length?.checked_sub(4)?, ..after_second },
                _ => Self { kind: words, len: usize::from(words) * 4, ..self },
            });
        }
        Some(match (self.kind, length) {
            (0, _) => Self { len: length?.checked_sub(4)?.next_multiple_of(4), ..after_second },
            (PADDING, Some(len)) if self.delta != 0 || (1..=rest_of_page.len).contains(&len) => {
                Self { len, ..self }
            }
            (PADDING, _) => rest_of_page,
            _ => Self { delta: long_delta?, ..after_second },
        })
    }

    /// The offset of the entry after this one.
    #[inline]
    pub fn end(self) -> usize {
        self.payload + self.len
    }
}

/// Why a page cannot be read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    /// The page is shorter than its header.
    #[error("the page is shorter than its header")]
    NoHeader,
    /// The commit field claims more than the page holds.
    #[error("the page claims {claimed} bytes of records, but has room for {room}")]
    CommitTooLarge {
        /// The length in the commit field.
        claimed: usize,
        /// The bytes that follow the header.
        room: usize,
    },
    /// An entry has an impossible length, or runs past the committed data.
    #[error("the record at byte {offset} of the page has an impossible length")]
    BadEntry {
        /// The entry's offset in the page.
        offset: usize,
    },
}

/// A position in a page: on a record, or at the end. Padding and time entries are passed over.
///
/// Every offset counts from the start of the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    layout: Layout,
    time: u64,
    /// The current entry, its payload and the next entry. All three are equal at the end.
    offset: usize,
    payload: usize,
    next: usize,
    /// The end of the committed data.
    end: usize,
}

impl Cursor {
    /// A cursor at the end of no page.
    pub fn empty(layout: Layout) -> Self {
        Self { layout, time: 0, offset: 0, payload: 0, next: 0, end: 0 }
    }

    /// A cursor on the first record of `page`, or at its end if it has none.
    #[inline]
    pub fn new(layout: Layout, page: &[u8]) -> Result<Self, Damage> {
        let header = Header::read(layout, page).ok_or(Damage::NoHeader)?;
        let (claimed, room) = (header.data_size(), page.len() - layout.header_size());
        if claimed > room {
            return Err(Damage::CommitTooLarge { claimed, room });
        }
        Ok(Self::with_header(layout, header, page))
    }

    /// As [`Cursor::new`], with a header read earlier. If `page` is shorter than the header says,
    /// as in a file that was cut, the cursor stops with [`Cursor::damage`] where the bytes end.
    #[inline]
    pub fn with_header(layout: Layout, header: Header, page: &[u8]) -> Self {
        let start = layout.header_size();
        let end = start + header.data_size();
        let mut cursor =
            Self { layout, time: header.time, offset: start, payload: start, next: start, end };
        cursor.advance(page);
        cursor
    }

    /// Moves to the next record. Returns `false`, and stays at the end, if there is none.
    #[inline(always)] // See `Cursor::advance_in` for the gain.
    pub fn advance(&mut self, page: &[u8]) -> bool {
        let Layout { machine, old_format } = self.layout;
        if old_format || machine.order != ByteOrder::HOST {
            *self = self.advanced_in_any_layout(page);
            return !self.at_end();
        }
        // With the usual layout spelt out, no entry has to ask for it.
        self.advance_in(Layout::new(Machine { order: ByteOrder::HOST, ..machine }), page)
    }

    /// It takes no reference, which would keep a caller's cursor out of the registers.
    #[inline(never)]
    fn advanced_in_any_layout(mut self, page: &[u8]) -> Self {
        self.advance_in(self.layout, page);
        self
    }

    // Forced inlining of this, `advance`, `Entry::read` and `Entry::read_rest` makes the usual layout
    // a constant in all of them. It saves 0.6% of the instructions of `tep export json`.
    #[inline(always)]
    fn advance_in(&mut self, layout: Layout, page: &[u8]) -> bool {
        let data = &page[..self.end.min(page.len())];
        let mut offset = self.next;
        while let Some(entry) = Entry::read(layout, data, offset) {
            if entry.end() > data.len() {
                break;
            }
            self.time = match entry.kind {
                TIME_STAMP => self.time & !STAMP_MASK | entry.delta,
                _ => self.time.wrapping_add(entry.delta),
            };
            if entry.kind < PADDING {
                (self.offset, self.payload, self.next) = (offset, entry.payload, entry.end());
                return true;
            }
            offset = entry.end();
        }
        (self.offset, self.payload, self.next) = (offset, offset, offset);
        false
    }

    /// Takes up a page that has grown to `data_size` bytes of entries. A cursor that was at the
    /// end moves to the first new record.
    pub fn refresh(&mut self, data_size: usize, page: &[u8]) {
        self.end = self.layout.header_size() + data_size;
        if self.at_end() {
            self.advance(page);
        }
    }

    /// Whether the last record has been passed.
    #[inline]
    pub fn at_end(&self) -> bool {
        self.offset == self.next
    }

    /// The current record's payload; `None` at the end.
    #[inline]
    pub fn record<'a>(&self, page: &'a [u8]) -> Option<&'a [u8]> {
        if self.at_end() { None } else { page.get(self.payload()) }
    }

    /// The current record's time; at the end, the time of the last entry.
    #[inline]
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Where the current record starts, header included.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Where the current record's payload lies. The range is empty at the end.
    #[inline]
    pub fn payload(&self) -> std::ops::Range<usize> {
        self.payload..self.next
    }

    /// Where the committed data ends.
    #[inline]
    pub fn data_end(&self) -> usize {
        self.end
    }

    /// The layout that the cursor was made with.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// What stopped the cursor, if it is at the end without having read all committed data.
    #[inline]
    pub fn damage(&self) -> Option<Damage> {
        let stopped_early = self.at_end() && self.offset < self.end;
        stopped_early.then_some(Damage::BadEntry { offset: self.offset })
    }
}

#[cfg(test)]
mod tests;
