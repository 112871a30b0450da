//! Times and durations for people.

use tep_file::Info;

/// What a trace's clock counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Units {
    nanoseconds: bool,
    shown_in_seconds: bool,
}

impl Units {
    /// Those of a trace.
    pub fn of(info: &Info) -> Self {
        Self { nanoseconds: info.nanoseconds, shown_in_seconds: info.is_shown_in_seconds() }
    }

    /// As `tep report -t` shows it, and so as `--since` takes it.
    pub(super) fn time(self, time: u64) -> String {
        match self.shown_in_seconds {
            true => format!("{}.{:09}", time / 1_000_000_000, time % 1_000_000_000),
            false => time.to_string(),
        }
    }

    /// The unit that suits a duration.
    pub(super) fn unit_for(self, duration: u64) -> Unit {
        match duration {
            _ if !self.nanoseconds => Unit("ticks", 1),
            ..1000 => Unit("ns", 1),
            1000..1_000_000 => Unit("us", 1000),
            1_000_000..1_000_000_000 => Unit("ms", 1_000_000),
            _ => Unit("s", 1_000_000_000),
        }
    }

    /// With four digits, and its unit.
    pub(super) fn duration(self, duration: u64) -> String {
        let unit @ Unit(name, size) = self.unit_for(duration);
        let decimals = 3u32.saturating_sub((duration / size).max(1).ilog10());
        if duration == 0 {
            "0".into()
        } else {
            format!("{} {name}", unit.digits(duration, decimals as usize))
        }
    }
}

/// A unit's name, and its size on the clock.
#[derive(Clone, Copy)]
pub(super) struct Unit(pub &'static str, u64);

impl Unit {
    pub fn digits(self, duration: u64, decimals: usize) -> String {
        match self.1 == 1 || duration == 0 {
            true => duration.to_string(),
            false => format!("{:.decimals$}", duration as f64 / self.1 as f64),
        }
    }
}
