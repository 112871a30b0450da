//! Times as people write them, and as reports show them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::{Error, Info, Result};

/// The units, each with the number of its decimals that are whole nanoseconds.
const UNITS: [(&str, usize); 5] = [("ns", 0), ("us", 3), ("µs", 3), ("ms", 6), ("s", 9)];
/// No clock has counted this many seconds, so such a number is in nanoseconds.
const TOO_MANY_SECONDS: u64 = 10_000_000_000;
/// The square root of 10⁹. A count of nanoseconds, divided by it, is as far from that count as from
/// the same time in seconds.
const HALFWAY_TO_SECONDS: u64 = 31_623;

/// A time as a user writes it, for [`Selection::since`](crate::Selection::since) and
/// [`until`](crate::Selection::until).
///
/// | Written | Means |
/// |---|---|
/// | `24.9`, `24900ms` | That time on the trace's clock. The units are `s`, `ms`, `us` and `ns` |
/// | `+0.1`, `+176ms` | That long after the first record |
/// | `24.871090` | With six decimals, every time that a report shows so |
/// | `24871089922` | Ticks, if the clock does not count time; else nanoseconds, if too large for seconds |
///
/// ```
/// # let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let early = trace.select().until("+1ms".parse()?).records()?;
/// assert!(early.count() < trace.records().count());
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    is_relative: bool,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    /// A whole number, whose unit depends on the clock.
    Bare(u64),
    /// Seconds with this many decimals, in nanoseconds.
    Decimal(u64, usize),
    /// A number with a unit, in nanoseconds.
    WithUnit(u64),
    /// In the clock's own unit.
    Exact(u64),
}

/// A time as [`Event::time`](crate::Event::time) gives it.
impl From<u64> for Time {
    fn from(time: u64) -> Self {
        Self { is_relative: false, form: Form::Exact(time) }
    }
}

/// Takes the digits as they are: a float would lose the nanoseconds of a time since 1970.
impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A report has a colon after each time, which is easily copied with it.
        let text = text.trim().trim_end_matches(':');
        let number = text.strip_prefix('+').unwrap_or(text);
        let is_relative = number.len() < text.len();
        let unit = UNITS.iter().find_map(|(unit, room)| Some((number.strip_suffix(unit)?, *room)));
        let (number, room) = unit.unwrap_or((number, 9));
        let (whole, fraction) =
            number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            let expected =
                "expected a time such as 1234.5678, or +0.1 or +176ms from the first record";
            return Err(Error::Time(expected.into()));
        }
        let Some(zeros) = room.checked_sub(fraction.len()) else {
            return Err(Error::Time(
                "a time has no parts of a nanosecond: at most 9 decimals".into(),
            ));
        };
        // Digits fail to parse only if they are too large, and so after every record.
        let value = digits.parse().unwrap_or(u64::MAX);
        let nanoseconds = value.saturating_mul(10u64.pow(zeros as u32));
        let form = match (unit, number.contains('.')) {
            (Some(_), _) => Form::WithUnit(nanoseconds),
            (None, true) => Form::Decimal(nanoseconds, fraction.len()),
            (None, false) => Form::Bare(value),
        };
        Ok(Self { is_relative, form })
    }
}

/// What is needed to place a [`Time`] on a trace's clock.
pub(super) struct Axis<'a> {
    pub info: &'a Info,
    /// Whether the user sees times that count from the first record.
    pub is_aligned: bool,
    /// The times of the first and of the last record. Each takes a pass, so is asked only if needed.
    pub first: &'a dyn Fn() -> Result<u64>,
    pub last: &'a dyn Fn() -> Result<u64>,
}

impl Axis<'_> {
    /// The times of the records that are at `time`.
    pub fn place(&self, time: Time) -> Result<RangeInclusive<u64>> {
        let (value, is_as_shown) = self.value(time)?;
        let (before, after) = match time.form {
            // perf cuts a time to the microsecond, and trace-cmd rounds it.
            Form::Decimal(_, 6) if self.info.is_perf() => (0, 999),
            Form::Decimal(_, 6) => (500, 499),
            _ => (0, 0),
        };
        let around = |time: u64| time.saturating_sub(before)..=time.saturating_add(after);
        if !time.is_relative && !self.is_aligned {
            return Ok(around(value));
        }
        let (first, own) = ((self.first)()?, around(value));
        let moved = around(first.saturating_add(value));
        // A time that was copied from a report that was not aligned lies among the records as it
        // stands, and after them all if it is moved.
        if !time.is_relative && is_as_shown && *own.end() >= first {
            let last = (self.last)()?;
            if *own.start() <= last && last < *moved.start() {
                return Ok(own);
            }
        }
        Ok(moved)
    }

    /// The time in the clock's own unit, and whether it is written as a report would show it.
    fn value(&self, time: Time) -> Result<(u64, bool)> {
        Ok(match time.form {
            Form::Exact(time) => (time, true),
            Form::Bare(ticks) if !self.info.nanoseconds => (ticks, true),
            _ if !self.info.nanoseconds => {
                let clock = self.info.clock.as_deref().unwrap_or_default();
                let cause =
                    format!("the clock {clock} counts ticks, so a time is a whole number of them");
                return Err(Error::Time(cause));
            }
            Form::Bare(number) if self.is_in_nanoseconds(number, time)? => (number, true),
            Form::Bare(seconds) => (seconds.saturating_mul(1_000_000_000), false),
            Form::Decimal(value, decimals) => (value, matches!(decimals, 6 | 9)),
            Form::WithUnit(value) => (value, false),
        })
    }

    fn is_in_nanoseconds(&self, number: u64, time: Time) -> Result<bool> {
        if time.is_relative || self.info.is_shown_in_seconds() {
            return Ok(number >= TOO_MANY_SECONDS);
        }
        Ok(self.is_aligned || number > (self.first)()? / HALFWAY_TO_SECONDS)
    }
}
