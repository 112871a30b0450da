//! From a page's time to the time that is reported: the guest's correction, then the conversion of
//! TSC ticks, then the offsets.

use crate::reader::Reader;
use crate::{Result, limits};

#[derive(Default)]
pub(crate) struct TimeRules {
    pub guest: GuestClock,
    pub tsc: Option<Tsc>,
    /// In nanoseconds, if the user gave the clock's rate in place of `tsc`.
    pub tick_length: Option<f64>,
    /// In two's complement.
    pub offset: u64,
    /// The part of `offset` that leads to the time of day.
    pub date: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Tsc {
    pub multiplier: u32,
    pub shift: u32,
}

/// How a guest's clock relates to its host's, as sampled on each CPU.
#[derive(Default)]
pub(crate) struct GuestClock {
    interpolate: bool,
    /// Each CPU's samples, with strictly rising times.
    cpus: Vec<Vec<Measurement>>,
}

#[derive(Clone, Copy)]
struct Measurement {
    time: u64,
    offset: i64,
    scale: u64,
    fraction_bits: u64,
}

impl GuestClock {
    pub fn read(option: &mut Reader) -> Result<Self> {
        let interpolate = option.u32()? & 1 != 0;
        let mut cpus = Vec::new();
        for _ in 0..option.limited(4, limits::CPUS)? {
            let count = option.u32()?;
            let mut column = || (0..count).map(|_| option.u64()).collect::<Result<Vec<_>>>();
            let (times, offsets, scales) = (column()?, column()?, column()?);
            let samples =
                times.into_iter().zip(offsets).zip(scales).map(|((time, offset), scale)| {
                    Measurement { time, offset: offset as i64, scale, fraction_bits: 0 }
                });
            cpus.push(samples.collect::<Vec<_>>());
        }
        // The fractions were added to the format later, and so follow all the CPUs.
        if option.remaining() > 0 {
            for sample in cpus.iter_mut().flatten() {
                sample.fraction_bits = option.u64()?;
            }
        }
        for samples in &mut cpus {
            samples.sort_by_key(|sample| sample.time);
            samples.dedup_by_key(|sample| sample.time);
        }
        Ok(Self { interpolate, cpus })
    }
}

/// The rules for one CPU of one buffer.
#[derive(Clone, Copy)]
pub(crate) struct CpuClock<'t> {
    rules: &'t TimeRules,
    samples: &'t [Measurement],
}

impl<'t> CpuClock<'t> {
    /// Leaves times as they are.
    pub fn uncorrected() -> Self {
        static NO_RULES: TimeRules = TimeRules {
            guest: GuestClock { interpolate: false, cpus: Vec::new() },
            tsc: None,
            tick_length: None,
            offset: 0,
            date: 0,
        };
        Self { rules: &NO_RULES, samples: &[] }
    }

    /// Only the top buffer was synchronised with the host.
    pub fn new(rules: &'t TimeRules, top_buffer: bool, cpu: u32) -> Self {
        let samples = rules.guest.cpus.get(cpu as usize).filter(|_| top_buffer);
        Self { rules, samples: samples.map_or(&[], Vec::as_slice) }
    }

    #[inline]
    pub fn convert(self, mut time: u64) -> u64 {
        if !self.samples.is_empty() {
            time = self.on_host(time);
        }
        if let Some(Tsc { multiplier, shift }) = self.rules.tsc {
            time = scaled(time, multiplier.into(), shift.into());
        } else if let Some(length) = self.rules.tick_length {
            time = (time as f64 * length) as u64;
        }
        time.wrapping_add(self.rules.offset)
    }

    fn on_host(self, time: u64) -> u64 {
        if let [only] = self.samples {
            return time.wrapping_add_signed(only.offset);
        }
        // The pair around the time, or the outermost pair.
        let after = self.samples.partition_point(|sample| sample.time <= time);
        let after = after.clamp(1, self.samples.len() - 1);
        let (from, to) = (self.samples[after - 1], self.samples[after]);
        let mut offset = from.offset;
        if self.rules.guest.interpolate {
            let span = i128::from(to.time - from.time);
            let elapsed = i128::from(time) - i128::from(from.time);
            let drift = elapsed.wrapping_mul(i128::from(to.offset) - i128::from(from.offset));
            offset = offset.wrapping_add((drift.wrapping_add(span / 2) / span) as i64);
        }
        scaled(time, from.scale, from.fraction_bits).wrapping_add_signed(offset)
    }
}

#[inline]
fn scaled(time: u64, multiplier: u64, shift: u64) -> u64 {
    ((u128::from(time) * u128::from(multiplier)) >> shift.min(127)) as u64
}
