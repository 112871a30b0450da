//! The signals that end a command, held back until it has removed what it made.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::{flag, low_level};

/// The signal that has come, if any.
#[derive(Default)]
pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// A repeat is held back too, since `timeout` and a closing terminal send their signal twice.
    /// If a handler cannot be set, the work goes on without.
    pub fn hold_back() -> Self {
        let (signals, ignored) = (Self::default(), ignored());
        for signal in [SIGHUP, SIGINT, SIGTERM, SIGXCPU] {
            // `nohup` and a script's background jobs rely on an ignored signal staying so.
            if ignored >> (signal - 1) & 1 == 0 {
                let _ = flag::register_usize(signal, Arc::clone(&signals.0), signal as usize);
            }
        }
        // Exceeding `ulimit -f` is then an error like a full disk.
        let _ = flag::register(SIGXFSZ, Arc::default());
        signals
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// The signal that has come, which is then forgotten.
    pub fn take(&self) -> Option<c_int> {
        Some(self.0.swap(0, Ordering::Relaxed) as c_int).filter(|signal| *signal != 0)
    }

    /// Ends the process if a signal has come. The shell has to see that it was the signal which did.
    pub fn deliver(&self) {
        if self.has_come() {
            let _ = low_level::emulate_default_handler(self.0.load(Ordering::Relaxed) as c_int);
        }
    }
}

/// The signals that this process ignores, with signal 1 in the lowest bit.
fn ignored() -> u128 {
    let status = std::fs::read("/proc/self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
