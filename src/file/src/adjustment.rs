//! Times other than those that the file asks for.

use std::num::NonZeroU64;

use crate::Trace;
use crate::pages::time::TimeRules;
use crate::trace::Body;

/// Changes to the times of a trace's records, for [`Trace::adjust_times`]. The default changes
/// nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimeAdjustment {
    /// Gives times as the kernel recorded them: without the file's corrections, and without the
    /// other changes here.
    pub raw: bool,
    /// Leaves out the offset to the time of day that `trace-cmd record --date` stores.
    pub without_date: bool,
    /// Converts the clock's ticks to nanoseconds at this rate, in place of any rate in the file.
    pub ticks_per_second: Option<NonZeroU64>,
    /// Is added last, after any conversion. A time that it takes below 0 wraps around.
    pub offset: i64,
}

impl Trace {
    /// Changes the times of all later passes over a file. A [source](Self::from_source) of pages
    /// keeps its times.
    ///
    /// ```
    /// let mut trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// let before = trace.records().next().unwrap()?.time();
    /// let mut adjustment = tep_file::TimeAdjustment::default();
    /// adjustment.offset = -1000;
    /// trace.adjust_times(adjustment);
    /// assert_eq!(trace.records().next().unwrap()?.time(), before - 1000);
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn adjust_times(&mut self, adjustment: TimeAdjustment) {
        let (rules, info) = match &mut self.body {
            Body::Dat(_, dat) => (&mut dat.time, &mut self.info),
            Body::Perf(_, perf) => (&mut perf.time, &mut self.info),
            Body::Source(_) => return,
        };
        if rules.date != 0 && (adjustment.raw || adjustment.without_date) {
            rules.offset = rules.offset.wrapping_sub(std::mem::take(&mut rules.date));
            info.epoch_offset = None;
        }
        if adjustment.raw {
            info.nanoseconds &= rules.tsc.is_none() && rules.tick_length.is_none();
            info.converted_from_tsc = false;
            // trace-cmd prints raw times as plain numbers only if the file has this option.
            info.has_plain_times = info.trace_clock.is_some() || info.is_perf();
            *rules = TimeRules::default();
            return;
        }
        if let Some(rate) = adjustment.ticks_per_second {
            (rules.tsc, rules.tick_length) = (None, Some(1e9 / rate.get() as f64));
            info.nanoseconds = true;
        }
        rules.offset = rules.offset.wrapping_add_signed(adjustment.offset);
    }
}
