//! The quick way to print the columns that come before an event's text: task, CPU, flags, time and
//! name. It writes them all in one spare, and leaves anything unusual to the general way.
//!
//! Each conversion gets a small function when its format is parsed. These need no stack frame, and
//! so cost less than the same code inside one loop.

use std::ffi::c_int;

use tep_core::Sink;
use tep_core::comms::Comms;
use tep_core::format::UsualHeader;
use tep_core::printf::{Spec, put_fixed_point, put_left_aligned_unsigned, put_padded_unsigned};
use tep_core::sink::{BLOCK_SIZE, ShortText};

use super::selector::{CPU, PID, TIME, Word};
use crate::event::tep_print_parse;
use crate::seq::SpareCapacity;
use crate::types::{tep_event, tep_record};

/// The most bytes that a [`Printer`] prints.
pub(super) const WIDEST_COLUMN: usize = BLOCK_SIZE - 1;

/// The most digits, and the greatest width, of a pid or a CPU.
const MOST_DIGITS: u32 = 8;

/// Prints what a selector asks for, or returns `None` with nothing printed.
pub(super) type Printer<Selector> =
    fn(&Columns<'_>, Selector, &Spec, &mut SpareCapacity<'_>) -> Option<()>;

/// What the columns of a record are made from.
pub(super) struct Columns<'a> {
    header: UsualHeader,
    record: *const tep_record,
    event: *const tep_event,
    comms: &'a Comms,
}

impl<'a> Columns<'a> {
    /// # Safety
    /// `record` and `event` outlive the result.
    #[inline(always)]
    pub(super) unsafe fn new(
        header: UsualHeader,
        record: *const tep_record,
        event: *const tep_event,
        comms: &'a Comms,
    ) -> Self {
        Self { header, record, event, comms }
    }

    #[inline(always)]
    fn number(&self, selector: c_int) -> Option<u64> {
        let value = match selector {
            PID => self.header.pid(),
            // SAFETY: the promise made to `new`.
            CPU => unsafe { (*self.record).cpu },
            _ => return None,
        };
        Some(u64::from(value as u32)).filter(|&value| value < 10u64.pow(MOST_DIGITS))
    }

    #[inline(always)]
    fn print_text(
        &self,
        word: Word,
        out: &mut SpareCapacity<'_>,
        align: impl FnOnce(&ShortText, &mut SpareCapacity<'_>),
    ) -> Option<()> {
        let text = match word.first_letter() {
            b'C' if word.starts_with(b"COMM") => self.comms.short_name(self.header.pid())?,
            // SAFETY: the promise made to `new`.
            b'N' if word.starts_with(b"NAME") => unsafe {
                tep_print_parse::of(self.event)?.short_name.as_ref()?
            },
            b'L' if word.starts_with(b"LATENCY") => {
                self.header.print_latency(out);
                return Some(());
            }
            _ => return None,
        };
        align(text, out);
        Some(())
    }
}

pub(super) fn text_printer(spec: &Spec) -> Printer<Word> {
    if spec.width as usize > WIDEST_COLUMN {
        |_, _, _, _| None
    } else if spec.is_plain() {
        |columns, word, _, out| {
            columns.print_text(word, out, |text, out| text.print(usize::MAX, out))
        }
    } else if spec.has(Spec::LEFT) {
        print_aligned_text::<true>
    } else {
        print_aligned_text::<false>
    }
}

pub(super) fn number_printer(spec: &Spec) -> Printer<c_int> {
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
    word: Word,
    spec: &Spec,
    out: &mut SpareCapacity<'_>,
) -> Option<()> {
    columns.print_text(word, out, |text, out| {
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
    // SAFETY: the promise made to `Columns::new`.
    (selector == TIME).then(|| put_time(unsafe { (*columns.record).ts }, DECIMALS, DIVISOR, out))
}

/// The decimals and the divisor of a time: `%A.Bd` divides by B, and shows A decimals.
pub(super) fn time_scale(spec: &Spec) -> (u32, u32) {
    (if spec.has(Spec::LEFT) { 0 } else { spec.width }, spec.precision.max(1))
}

/// Divides by `divisor`, rounding to nearest, and shows `decimals` decimals.
#[inline(always)]
pub(super) fn put_time(time: u64, decimals: u32, divisor: u64, out: &mut impl Sink) {
    let time = time.saturating_add(divisor / 2) / divisor;
    // trace-cmd asks for 12 decimals when it means a plain integer 12 wide.
    if !(1..12).contains(&decimals) {
        return put_padded_unsigned(time, 12, b' ', out);
    }
    put_fixed_point(time, 5, decimals, out);
}
