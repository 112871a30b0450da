//! Whether a reader waits for the next pages asleep or awake.
//!
//! Waking a thread on an idle CPU can take milliseconds, above all in a virtual machine. A buffer that
//! fills in about that time loses events meanwhile, so its reader does not sleep. That pays only if
//! the reader has a CPU to itself, and it soon gives up if it has not.

use std::time::Duration;

/// A reader stays awake for a buffer that would fill within this time.
const URGENT: Duration = Duration::from_millis(10);
/// If no page comes in this time, the flood is over, or the reader shares its CPU.
const PATIENCE: Duration = Duration::from_millis(2);
/// After each failure it sleeps twice as many times before the next try, up to this.
const MOST_SLEEPS: u32 = 1024;
/// A try that brings pages so many times was no failure, however it ends.
const SUCCESS: u32 = 32;

pub(super) struct Pace {
    buffer_pages: u32,
    /// When pages last came.
    last_pages: Duration,
    /// While it is awake, how many times they have come.
    awake_for: Option<u32>,
    sleeps_left: u32,
    sleeps_after_failure: u32,
}

impl Pace {
    pub fn new(buffer_pages: usize) -> Self {
        Self {
            buffer_pages: buffer_pages.try_into().unwrap_or(u32::MAX),
            last_pages: Duration::ZERO,
            awake_for: None,
            sleeps_left: 0,
            sleeps_after_failure: 1,
        }
    }

    pub fn stays_awake(&self) -> bool {
        self.awake_for.is_some()
    }

    /// Takes in how many pages the fullest buffer gave at the time `now`.
    pub fn note(&mut self, pages: usize, now: Duration) {
        let waited = now.saturating_sub(self.last_pages);
        if pages > 0 {
            self.last_pages = now;
        }
        match &mut self.awake_for {
            Some(rounds) if waited > PATIENCE => {
                let next = if *rounds >= SUCCESS { 1 } else { 2 * self.sleeps_after_failure };
                self.sleeps_after_failure = next.min(MOST_SLEEPS);
                (self.awake_for, self.sleeps_left) = (None, self.sleeps_after_failure - 1);
            }
            Some(rounds) => *rounds = rounds.saturating_add((pages > 0).into()),
            None if pages == 0 => {}
            None if self.sleeps_left > 0 => self.sleeps_left -= 1,
            None => {
                let is_urgent = waited.saturating_mul(self.buffer_pages) < URGENT * pages as u32;
                self.awake_for = is_urgent.then_some(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives it a page after each of these waits in microseconds. Returns whether it was then awake.
    fn follow(pace: &mut Pace, waits: impl IntoIterator<Item = u64>) -> Vec<bool> {
        let step = |wait| {
            pace.note(1, pace.last_pages + Duration::from_micros(wait));
            pace.stays_awake()
        };
        waits.into_iter().map(step).collect()
    }

    #[test]
    fn a_reader_stays_awake_only_while_its_buffer_is_about_to_fill() {
        assert_eq!(follow(&mut Pace::new(4), [5000, 400, 400, 5000]), [false, true, true, false]);
        assert_eq!(follow(&mut Pace::new(1000), [400; 3]), [false; 3]);
    }

    #[test]
    fn it_goes_to_sleep_when_no_page_comes() {
        let mut pace = Pace::new(4);
        follow(&mut pace, [400]);
        pace.note(0, pace.last_pages + PATIENCE / 2);
        assert!(pace.stays_awake());
        pace.note(0, pace.last_pages + PATIENCE * 2);
        assert!(!pace.stays_awake());
    }

    #[test]
    fn a_reader_that_keeps_the_writer_from_running_seldom_tries_again() {
        let (mut pace, mut tries) = (Pace::new(4), 0);
        for _ in 0..10_000 {
            if follow(&mut pace, [400]) == [true] {
                tries += 1;
                pace.note(0, pace.last_pages + PATIENCE * 2);
            }
        }
        assert!((10..20).contains(&tries), "{tries}");
        // A long flood on another CPU then makes up for those failures.
        follow(&mut pace, [400; 2000]);
        assert_eq!(follow(&mut pace, [5000, 400]), [false, true]);
    }
}
