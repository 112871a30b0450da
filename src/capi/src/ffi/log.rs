//! The library's own messages. They go through `shim/log.c`, and so through any `tep_vprint` of the
//! program's, which may call the library again.

use std::ffi::{c_char, c_int};
use std::fmt::{self, Arguments, Write};
use std::sync::atomic::{AtomicI32, Ordering};

use tep_core::sink::{Scratch, Sink};
use tep_ctypes::tep_loglevel::{self, *};

use super::Call;

static LEVEL: AtomicI32 = AtomicI32::new(TEP_LOG_CRITICAL as c_int);

unsafe extern "C" {
    fn tep_warning(fmt: *const c_char, ...);
    fn tep_info(fmt: *const c_char, ...);
    fn tep_rs_critical(fmt: *const c_char, ...);
}

pub(crate) fn set_level(level: c_int) {
    LEVEL.store(level, Ordering::Relaxed);
}

/// Whether messages of this level are shown. The shim asks too.
#[unsafe(no_mangle)]
extern "C" fn tep_rs_log_wants(level: c_int) -> bool {
    level <= LEVEL.load(Ordering::Relaxed)
}

/// The only level that is shown unless the program asks for more.
pub(crate) fn critical(call: &mut Call, message: Arguments<'_>) {
    send(call, TEP_LOG_CRITICAL, tep_rs_critical, message);
}

pub(crate) fn warning(call: &mut Call, message: Arguments<'_>) {
    send(call, TEP_LOG_WARNING, tep_warning, message);
}

pub(crate) fn info(call: &mut Call, message: Arguments<'_>) {
    send(call, TEP_LOG_INFO, tep_info, message);
}

fn send(
    call: &mut Call,
    level: tep_loglevel,
    log: unsafe extern "C" fn(*const c_char, ...),
    message: Arguments<'_>,
) {
    struct Text(Scratch);
    impl Write for Text {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            self.0.put(part.as_bytes());
            Ok(())
        }
    }
    if !tep_rs_log_wants(level as c_int) {
        return;
    }
    let mut text = Text(Scratch::default());
    if let (Ok(()), Ok(text)) = (write!(text, "{message}\0"), text.0.finish()) {
        // SAFETY: the one argument is a string, as the format says.
        call.call_out(|| unsafe { log(c"%s".as_ptr(), text.as_ptr()) });
    }
}
