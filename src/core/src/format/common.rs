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
}

/// The first three characters of the latency column for each value of `common_flags`.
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
        Self {
            event_id: layout("common_type"),
            pid: layout("common_pid"),
            flags: layout("common_flags"),
            preempt_count: layout("common_preempt_count"),
            migrate_disable: layout("common_migrate_disable"),
            lock_depth: layout("common_lock_depth"),
        }
    }

    /// Prints the latency column, such as `d.h2.`; `?????` if the record lacks its fields.
    #[inline]
    pub fn print_latency(&self, record: &[u8], order: ByteOrder, out: &mut impl Sink) {
        let (Some(flags), Some(count)) =
            (self.flags.unsigned(record, order), self.preempt_count.unsigned(record, order))
        else {
            return out.put(b"?????");
        };
        let depth = |nibble: u64| u64::from(b".123456789abcdef"[nibble as usize & 0xf]);
        let state = u64::from(u32::from_le_bytes(STATE_LETTERS[flags as usize & 0x1f]));
        out.put_block(&(state | depth(count) << 24 | depth(count >> 4) << 32).to_le_bytes(), 5);
        if self.migrate_disable.size | self.lock_depth.size != 0 {
            self.print_old_depths(record, order, out);
        }
    }

    /// Old and real-time kernels keep these depths in fields of their own.
    #[cold]
    fn print_old_depths(&self, record: &[u8], order: ByteOrder, out: &mut impl Sink) {
        for layout in [self.migrate_disable, self.lock_depth] {
            match layout.unsigned(record, order).map(|depth| depth as i32) {
                Some(depth @ 0..) => put_signed(depth.into(), out),
                Some(_) => out.put_byte(b'.'),
                None => {}
            }
        }
    }
}
