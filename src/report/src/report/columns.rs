//! The columns before an event's text: task, CPU, flags, time and name.

use tep_core::Sink;
use tep_core::printf::{
    put_left_aligned_unsigned, put_padded_unsigned, put_prefixed_hex, put_signed, put_unsigned,
};
use tep_file::{Event, Lost};

use super::context::Context;

pub(super) const UNKNOWN_EVENT: &[u8] = b"[UNKNOWN EVENT]";

const TASK_WIDTH: usize = 16;
const NARROW_TASK_WIDTH: usize = 8;
const PID_WIDTH: usize = 5;
const TICKS_WIDTH: usize = 12;
const DIFFERENCE_WIDTH: usize = 9;
const NAME_WIDTH: usize = 20;

/// `comm-pid [cpu] `, or its narrow form.
pub(super) fn put_task(
    task: &[u8],
    pid: i32,
    cpu: Option<u32>,
    context: &Context,
    out: &mut Vec<u8>,
) {
    let options = context.options;
    let width = if options.narrow { NARROW_TASK_WIDTH } else { TASK_WIDTH };
    let task = if options.narrow { &task[..task.len().min(width)] } else { task };
    out.fill(b' ', width.saturating_sub(task.len()));
    out.put(task);
    out.put_byte(b'-');
    out.put_block(b"-", usize::from(pid < 0));
    put_left_aligned_unsigned(pid.unsigned_abs().into(), PID_WIDTH - usize::from(pid < 0), out);

    out.put_block(b" [", if options.narrow { 1 } else { 2 });
    match cpu {
        Some(cpu) => {
            put_padded_unsigned(cpu.into(), 3, if options.narrow { b' ' } else { b'0' }, out)
        }
        None => out.put(b"---"),
    }
    if !options.narrow {
        out.put_block(b"] ", if options.all_raw { 1 } else { 2 });
    }
}

// The five forced inlinings on the path of `tep report` together save 1.4% of its instructions.
#[inline(always)]
pub(super) fn put_flags(event: &Event<'_>, has_flags: bool, context: &Context, out: &mut Vec<u8>) {
    if context.options.all_raw {
        out.put_byte(b'-');
        let flags = event.flags().filter(|_| has_flags).unwrap_or_default();
        put_prefixed_hex(flags.bits().into(), out);
    } else if has_flags {
        context.common.print_latency(event.bytes(), context.machine.order, out);
    } else {
        out.put(b".....");
    }
}

/// A time in the unit of its last decimal. perf cuts off the rest, and trace-cmd rounds.
#[inline]
pub(super) fn shown_time(time: u64, context: &Context) -> u64 {
    let time = time.wrapping_sub(context.origin);
    match (context.options.nanoseconds, context.is_perf) {
        (true, _) => time,
        (false, true) => time / 1000,
        (false, false) => time.saturating_add(500) / 1000,
    }
}

#[inline]
pub(super) fn put_time(time: u64, context: &Context, out: &mut Vec<u8>) {
    if context.counts_seconds {
        out.put_byte(b' ');
    }
    put_bare_time(time, context, out);
    out.put_byte(b':');
}

/// A time as its column shows it, without what stands around it there.
#[inline(always)]
pub(super) fn put_bare_time(time: u64, context: &Context, out: &mut Vec<u8>) {
    match (context.counts_seconds, context.options.nanoseconds) {
        (true, true) => put_seconds::<9>(shown_time(time, context), out),
        (true, false) => put_seconds::<6>(shown_time(time, context), out),
        (false, _) => {
            put_padded_unsigned(time.wrapping_sub(context.origin), TICKS_WIDTH, b' ', out)
        }
    }
}

// The forced inlinings on the path of `tep report` together save 1.4% of its instructions.
#[inline(always)]
fn put_seconds<const DECIMALS: u32>(time: u64, out: &mut Vec<u8>) {
    let second = const { 10u64.pow(DECIMALS) };
    put_padded_unsigned(time / second, 5, b' ', out);
    out.put_byte(b'.');
    put_padded_unsigned(time % second, DECIMALS as usize, b'0', out);
}

/// The column of `--ts-diff`, from two [shown times](shown_time). It is blank after time 0.
pub(super) fn put_difference(previous: u64, time: u64, out: &mut Vec<u8>) {
    let start = out.len();
    if previous != 0 {
        out.put(b" (+");
        put_signed(time.wrapping_sub(previous) as i64, out);
        out.put_byte(b')');
    }
    out.fill(b' ', DIFFERENCE_WIDTH.saturating_sub(out.len() - start));
}

/// The column of an event's name.
pub(super) struct Label {
    /// Long enough to be copied as a block, which is faster than copying its length.
    padded: Vec<u8>,
    len: usize,
}

impl Label {
    const BLOCK: usize = 48;

    pub fn new(name: &str) -> Self {
        let mut padded = format!(" {name}: ").into_bytes();
        let len = padded.len() + NAME_WIDTH.saturating_sub(name.len());
        padded.resize(len.max(Self::BLOCK), b' ');
        Self { padded, len }
    }

    #[inline]
    pub fn put(&self, out: &mut Vec<u8>) {
        match self.padded.as_slice().try_into() {
            Ok(block) => out.put_block::<{ Self::BLOCK }>(block, self.len),
            Err(_) => out.put(&self.padded),
        }
    }
}

/// The line for a gap.
pub(super) fn put_gap(gap: &Lost, context: &Context, out: &mut Vec<u8>) {
    out.put(context.prefixes[gap.buffer].as_bytes());
    out.put(b"CPU:");
    match gap.cpu {
        Some(cpu) => put_unsigned(cpu.into(), out),
        None => out.put_byte(b'?'),
    }
    out.put(b" [");
    if let Some(count) = gap.count {
        put_unsigned(count, out);
        out.put_byte(b' ');
    }
    out.put(b"EVENTS DROPPED]\n");
}
