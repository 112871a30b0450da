//! The fields that every record starts with, and the latency column that is made from them.

use super::{EventFormat, Layout};
use crate::machine::ByteOrder;
use crate::printf::put_signed;
use crate::sink::Sink;

/// Where the common fields lie. One that the kernel lacks has size 0, and so never reads.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CommonFields {
    /// The id of the record's event.
    pub event_id: Layout,
    /// The task that was running.
    pub pid: Layout,
    /// The interrupt and scheduling state.
    pub flags: Layout,
    /// The preemption depth in the low half, and the migration-disable depth in the high half.
    pub preempt_count: Layout,
    migrate_disable: Layout,
    lock_depth: Layout,
    /// They are the four that every current kernel has, where it has them.
    is_usual: bool,
}

/// The first three characters of the latency column for each value of `common_flags`. Evidence: the
/// `TRACE_FLAG_*` of libtraceevent 1.9.0's header, and its text for every record of the corpus.
const STATE_LETTERS: [[u8; 4]; 32] = {
    const fn letter(flags: usize, bit: usize, on: u8, off: u8) -> u8 {
        if flags & bit != 0 { on } else { off }
    }
    let mut table = [[0; 4]; 32];
    let mut flags = 0;
    while flags < table.len() {
        table[flags][0] = letter(flags, 0x01, b'd', b'.');
        table[flags][1] = letter(flags, 0x04, b'N', letter(flags, 0x02, b'L', b'.'));
        table[flags][2] =
            letter(flags, 0x08, letter(flags, 0x10, b'H', b'h'), letter(flags, 0x10, b's', b'.'));
        flags += 1;
    }
    table
};

impl CommonFields {
    /// Finds them in the format of any event.
    pub fn of(format: &EventFormat) -> Self {
        let layout = |name: &str| {
            let field = format.common_fields().iter().find(|field| field.name == name);
            field.map(|field| field.layout).unwrap_or_default()
        };
        let mut common = Self {
            event_id: layout("common_type"),
            pid: layout("common_pid"),
            flags: layout("common_flags"),
            preempt_count: layout("common_preempt_count"),
            migrate_disable: layout("common_migrate_disable"),
            lock_depth: layout("common_lock_depth"),
            is_usual: false,
        };
        let Self { event_id, flags, preempt_count, pid, migrate_disable, lock_depth, .. } = common;
        common.is_usual = [event_id, flags, preempt_count, pid, migrate_disable, lock_depth]
            .map(|field| (field.offset, field.size))
            == [(0, 2), (2, 1), (3, 1), (4, 4), (0, 0), (0, 0)];
        common
    }

    /// The start of a record, if it is laid out as on current kernels, in this machine's byte order.
    #[inline]
    pub fn usual_header(&self, start: [u8; 8], order: ByteOrder) -> Option<UsualHeader> {
        (self.is_usual && order == ByteOrder::HOST).then_some(UsualHeader(start))
    }

    /// The id of a record's event.
    #[inline]
    pub fn read_event_id(&self, record: &[u8], order: ByteOrder) -> Option<i32> {
        if self.is_usual {
            order.u16(record, 0).map(i32::from)
        } else {
            read_unusual(&self.event_id, record, order)
        }
    }

    /// The task that was running.
    #[inline]
    pub fn read_pid(&self, record: &[u8], order: ByteOrder) -> Option<i32> {
        if self.is_usual {
            order.u32(record, 4).map(|pid| pid as i32)
        } else {
            read_unusual(&self.pid, record, order)
        }
    }

    /// Prints the latency column, such as `d.h2.`; `?????` if the record lacks its fields.
    #[inline]
    pub fn print_latency(&self, record: &[u8], order: ByteOrder, out: &mut impl Sink) {
        match record {
            [_, _, flags, count, ..] if self.is_usual => out.put_block(&latency(*flags, *count), 5),
            _ => out.put(&self.unusual_latency(record, order)),
        }
    }

    #[cold]
    fn unusual_latency(&self, record: &[u8], order: ByteOrder) -> Vec<u8> {
        let read = |layout| read_unusual(layout, record, order);
        let Some((flags, count)) = read(&self.flags).zip(read(&self.preempt_count)) else {
            return b"?????".to_vec();
        };
        let mut text = latency(flags as u8, count as u8)[..5].to_vec();
        // Old and real-time kernels keep these depths in fields of their own.
        for depth in [&self.migrate_disable, &self.lock_depth].into_iter().filter_map(read) {
            if depth < 0 { text.push(b'.') } else { put_signed(depth.into(), &mut text) }
        }
        text
    }
}

/// The common fields of a record, which can be read with no further checks.
#[derive(Clone, Copy, Debug)]
pub struct UsualHeader([u8; 8]);

impl UsualHeader {
    /// The id of the record's event.
    #[inline]
    pub fn event_id(self) -> u16 {
        u16::from_ne_bytes([self.0[0], self.0[1]])
    }

    /// The task that was running.
    #[inline]
    pub fn pid(self) -> i32 {
        let [.., a, b, c, d] = self.0;
        i32::from_ne_bytes([a, b, c, d])
    }

    /// Prints the latency column.
    #[inline]
    pub fn print_latency(self, out: &mut impl Sink) {
        out.put_block(&latency(self.0[2], self.0[3]), 5);
    }
}

#[cold]
fn read_unusual(layout: &Layout, record: &[u8], order: ByteOrder) -> Option<i32> {
    layout.unsigned(record, order).map(|value| value as i32)
}

/// The five characters of the column, in a block.
#[inline]
fn latency(flags: u8, count: u8) -> [u8; 8] {
    let depth = |nibble: u8| u64::from(b".123456789abcdef"[usize::from(nibble & 0xf)]);
    let state = u64::from(u32::from_le_bytes(STATE_LETTERS[usize::from(flags & 0x1f)]));
    (state | depth(count) << 24 | depth(count >> 4) << 32).to_le_bytes()
}
