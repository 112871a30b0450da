//! The quick way to print the columns that come before an event's text: task, CPU, flags, time and
//! name. It checks for room once for all of them, and leaves anything unusual to the general way.
//! That saves 680 instructions of a report line, which then takes 1,870.
//!
//! Each conversion gets a small function when its format is parsed. These need no stack frame, and
//! so cost less than the same code inside one loop.

use std::ffi::c_int;

use tep_core::Sink;
use tep_core::format::UsualHeader;
use tep_core::printf::{Spec, put_fixed_point, put_left_aligned_unsigned, put_padded_unsigned};
use tep_core::sink::{BLOCK_SIZE, ShortText};

use super::selector::{CPU, PID, TIME};
use crate::ffi::seq::SpareCapacity;
use crate::ffi::{CText, Record};
use crate::state::comms::Comms;
use crate::state::event::Event;

/// The most bytes that one column prints.
pub(super) const WIDEST_COLUMN: usize = BLOCK_SIZE - 1;

/// The most digits, and the greatest width, of a pid or a CPU.
const MOST_DIGITS: u32 = 8;

/// Prints what a selector asks for, or returns `None` with nothing printed.
pub(super) type NumberPrinter =
    fn(&Columns<'_>, c_int, &Spec, &mut SpareCapacity<'_>) -> Option<()>;
/// The same for a `%s`.
pub(super) type TextPrinter =
    fn(&Columns<'_>, CText<'_>, &Spec, &mut SpareCapacity<'_>) -> Option<()>;

/// What the columns of a record are made from.
pub(super) struct Columns<'a> {
    pub(super) header: UsualHeader,
    pub(super) record: Record<'a>,
    pub(super) event: &'a Event,
    pub(super) comms: &'a Comms,
}

impl Columns<'_> {
    #[inline]
    fn number(&self, selector: c_int) -> Option<u64> {
        let value = match selector {
            PID => self.header.pid(),
            CPU => self.record.cpu(),
            _ => return None,
        };
        Some(u64::from(value as u32)).filter(|&value| value < 10u64.pow(MOST_DIGITS))
    }

    #[inline]
    fn print_text(
        &self,
        selector: CText<'_>,
        out: &mut SpareCapacity<'_>,
        align: impl Fn(&ShortText, &mut SpareCapacity<'_>),
    ) -> Option<()> {
        if selector.starts_with(b"COMM") {
            align(&self.comms.short_name(self.header.pid())?, out);
        } else if selector.starts_with(b"NAME") {
            align(self.event.short_name.as_ref()?, out);
        } else {
            selector.starts_with(b"LATENCY").then(|| self.header.print_latency(out))?;
        }
        Some(())
    }
}

pub(super) fn text_printer(spec: &Spec) -> TextPrinter {
    if spec.width as usize > WIDEST_COLUMN {
        |_, _, _, _| None
    } else if spec.is_plain() {
        |columns, selector, _, out| {
            columns.print_text(selector, out, |text, out| text.print(usize::MAX, out))
        }
    } else if spec.has(Spec::LEFT) {
        print_aligned_text::<true>
    } else {
        print_aligned_text::<false>
    }
}

pub(super) fn number_printer(spec: &Spec) -> NumberPrinter {
    // With the usual two times spelt out, their divisions are by constants.
    match (time_scale(spec), spec.flags) {
        ((6, 1000), _) => print_time::<6, 1000>,
        ((9, 1), _) => print_time::<9, 1>,
        _ if !matches!(spec.letter, b'd' | b'u') => |_, _, _, _| None,
        (_, 0) => print_padded_number::<b' '>,
        (_, Spec::ZERO) => print_padded_number::<b'0'>,
        (_, Spec::LEFT) => print_left_aligned_number,
        _ => |_, _, _, _| None,
    }
}

fn print_aligned_text<const LEFT: bool>(
    columns: &Columns<'_>,
    selector: CText<'_>,
    spec: &Spec,
    out: &mut SpareCapacity<'_>,
) -> Option<()> {
    columns.print_text(selector, out, |text, out| {
        let len = text.bytes().len().min(spec.string_limit());
        let spaces = (spec.width as usize).saturating_sub(len) % BLOCK_SIZE;
        if LEFT {
            text.print(len, out);
            out.put_block(&[b' '; BLOCK_SIZE], spaces);
        } else {
            out.put_block(&[b' '; BLOCK_SIZE], spaces);
            text.print(len, out);
        }
    })
}

fn print_padded_number<const FILL: u8>(
    columns: &Columns<'_>,
    selector: c_int,
    spec: &Spec,
    out: &mut SpareCapacity<'_>,
) -> Option<()> {
    let width = Some(spec.width).filter(|&width| width <= MOST_DIGITS)?;
    put_padded_unsigned(columns.number(selector)?, width as usize, FILL, out);
    Some(())
}

fn print_left_aligned_number(
    columns: &Columns<'_>,
    selector: c_int,
    spec: &Spec,
    out: &mut SpareCapacity<'_>,
) -> Option<()> {
    let width = Some(spec.width).filter(|&width| width <= MOST_DIGITS)?;
    put_left_aligned_unsigned(columns.number(selector)?, width as usize, out);
    Some(())
}

fn print_time<const DECIMALS: u32, const DIVISOR: u64>(
    columns: &Columns<'_>,
    selector: c_int,
    _: &Spec,
    out: &mut SpareCapacity<'_>,
) -> Option<()> {
    (selector == TIME).then(|| put_time(columns.record.time(), DECIMALS, DIVISOR, out))
}

/// The decimals and the divisor of a time: `%A.Bd` divides by B, and shows A decimals.
pub(super) fn time_scale(spec: &Spec) -> (u32, u32) {
    (if spec.has(Spec::LEFT) { 0 } else { spec.width }, spec.precision.max(1))
}

/// Divides by `divisor`, rounding to nearest, and shows `decimals` decimals.
#[inline(always)] // Its divisions are then by constants, which saves 30 instructions a line.
pub(super) fn put_time(time: u64, decimals: u32, divisor: u64, out: &mut impl Sink) {
    let time = time.saturating_add(divisor / 2) / divisor;
    // trace-cmd asks for 12 decimals when it means a plain integer 12 wide.
    if !(1..12).contains(&decimals) {
        return put_padded_unsigned(time, 12, b' ', out);
    }
    put_fixed_point(time, 5, decimals, out);
}
