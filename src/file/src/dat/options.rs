//! The options that mean the same in versions 6 and 7.

use tep_core::text::{leading_c_number, until_nul};

use super::{Opening, chosen_clock};
use crate::input::Bytes;
use crate::pages::time::{GuestClock, Tsc};
use crate::reader::{Reader, text};
use crate::{Guest, Result, limits};

pub(super) const PART: &str = "the options";

pub(super) const DONE: u16 = 0;
const DATE: u16 = 1;
const CPU_STAT: u16 = 2;
pub(super) const BUFFER: u16 = 3;
pub(super) const TRACE_CLOCK: u16 = 4;
const UNAME: u16 = 5;
const OFFSET: u16 = 7;
const CPU_COUNT: u16 = 8;
const VERSION: u16 = 9;
const TRACE_ID: u16 = 11;
const TIME_SHIFT: u16 = 12;
const GUEST: u16 = 13;
const TSC_TO_NS: u16 = 14;
const LAST_BOOT: u16 = 24;

impl Opening {
    /// Reads the length and the data that follow an option's id, and gives their place.
    pub(super) fn option_data<'s>(&mut self, reader: &mut Reader<'s>) -> Result<(u64, Bytes<'s>)> {
        let place = reader.place();
        let len = reader.u32()?;
        self.option_bytes += 6 + u64::from(len);
        limits::OPTIONS.check(self.option_bytes, place)?;
        Ok((place, reader.take(len as usize)?))
    }

    /// Takes in an option. An unknown one is skipped; a damaged one is noted and skipped.
    pub(super) fn apply_option(&mut self, id: u16, mut option: Reader) {
        let applied = self.try_option(id, &mut option);
        self.fault.check(applied);
    }

    fn try_option(&mut self, id: u16, option: &mut Reader) -> Result<()> {
        let data = option.clone().take(option.remaining() as usize)?;
        let number = || c_integer(&data).ok_or_else(|| option.damaged("a time is not a number"));
        let info = &mut self.info;
        match id {
            DATE => {
                let date = number()?.wrapping_mul(1000);
                self.time.date = self.time.date.wrapping_add(date);
                self.time.offset = self.time.offset.wrapping_add(date);
                info.epoch_offset = Some(0);
            }
            OFFSET => self.time.offset = self.time.offset.wrapping_add(number()?),
            CPU_STAT => info.cpu_stats.extend([&text(&data), "\n"]),
            TRACE_CLOCK => {
                info.clock = info.clock.take().or_else(|| chosen_clock(&text(&data)));
                info.trace_clock.get_or_insert_with(|| text(&data));
            }
            UNAME => {
                // The system's name, the host's, the release and the architecture.
                let uname = text(&data);
                let mut words = uname.split(' ').skip(1).map(str::to_owned);
                (info.hostname, info.release) = (words.next(), words.next());
                info.arch = words.last();
                info.uname = Some(uname);
            }
            // gpuvis keeps text under this id.
            CPU_COUNT if data.len() != 4 => {}
            CPU_COUNT => info.cpu_count = option.limited(4, limits::CPUS)? as u32,
            VERSION if data.starts_with(b"tep ") => info.recorder = Some(text(&data)),
            VERSION => info.recorder = Some(format!("trace-cmd {}", text(&data))),
            TRACE_ID => info.trace_id = Some(option.u64()?),
            TIME_SHIFT => {
                info.host_trace_id = Some(option.u64()?);
                self.time.guest = GuestClock::read(option)?;
            }
            GUEST => {
                let (name, trace_id) = (option.name()?, option.u64()?);
                let cpu_pids = (0..option.limited(4, limits::CPUS)?)
                    .map(|_| Ok((option.u32()?, option.u32()? as i32)))
                    .collect::<Result<_>>()?;
                info.guests.push(Guest { name, trace_id, cpu_pids });
            }
            TSC_TO_NS => {
                // An offset follows, which trace-cmd records and never applies.
                let tsc = Tsc { multiplier: option.u32()?, shift: option.u32()? };
                self.time.tsc = (tsc.multiplier != 0).then_some(tsc);
            }
            LAST_BOOT => {
                let mut parts = until_nul(&data).splitn(2, |&byte| byte == b':');
                if let (Some(name), Some(addresses)) = (parts.next(), parts.next()) {
                    self.last_boots.insert(text(name), (option.place(), addresses.to_vec()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// A number as C writes it, in two's complement.
fn c_integer(text: &[u8]) -> Option<u64> {
    let text = text.trim_ascii_start();
    let (value, _) =
        leading_c_number(text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text))?;
    Some(if text.starts_with(b"-") { value.wrapping_neg() } else { value })
}
