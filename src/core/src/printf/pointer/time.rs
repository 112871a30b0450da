//! `%ptR`, `%ptT` and `%ptS`: dates and times.

use crate::machine::ByteOrder;
use crate::sink::Sink;

/// As in `struct rtc_time`: years count from 1900, and months from 0.
struct Civil {
    date: [i64; 3],
    time: [i64; 3],
}

impl Civil {
    fn from_rtc_time(bytes: &[u8], order: ByteOrder) -> Option<Self> {
        let member = |index: usize| Some(i64::from(order.u32(bytes, 4 * index)? as i32));
        Some(Self {
            date: [member(5)?, member(4)?, member(3)?],
            time: [member(2)?, member(1)?, member(0)?],
        })
    }

    fn from_seconds(seconds: i64) -> Self {
        const DAYS_IN_400_YEARS: i64 = 146_097;
        // Years that start in March end with their leap day. 1970 is 719,468 days after year 0's March.
        let (days, second) = (seconds.div_euclid(86_400) + 719_468, seconds.rem_euclid(86_400));
        let (era, day) = (days.div_euclid(DAYS_IN_400_YEARS), days.rem_euclid(DAYS_IN_400_YEARS));
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        let year = era * 400 + year + i64::from(month >= 10);
        Self {
            date: [year - 1900, (month + 2) % 12, day - (153 * month + 2) / 5 + 1],
            time: [second / 3600, second / 60 % 60, second % 60],
        }
    }
}

pub(super) fn put_time(
    bytes: &[u8],
    options: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Option<()> {
    let (&source, options) = options.split_first()?;
    let seconds = || Some(order.u64(bytes, 0)? as i64);
    let fraction =
        if source == b'S' { format!(".{:09}", order.u64(bytes, 8)?) } else { String::new() };
    if source == b'S' && options.starts_with(b"p") {
        out.put(format!("{}{fraction}", seconds()?).as_bytes());
        return Some(());
    }

    let civil = if source == b'R' {
        Civil::from_rtc_time(bytes, order)?
    } else {
        Civil::from_seconds(seconds()?)
    };
    let (Civil { date: [year, month, day], time: [hour, minute, second] }, raw) =
        (civil, options.contains(&b'r'));
    let (year, month) = if raw { (year, month) } else { (year + 1900, month + 1) };
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    let text = match options.first() {
        Some(b'd') => date,
        Some(b't') => time,
        _ => format!("{date}{}{time}", if options.contains(&b's') { ' ' } else { 'T' }),
    };
    out.put(text.as_bytes());
    Some(())
}
