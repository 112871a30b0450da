//! Logging. The functions that are variadic or weak are defined in `shim/log.c`.

use std::ffi::{c_char, c_int};

use tep_ctypes::tep_loglevel_int;

use crate::ffi::log;
use crate::ffi::varargs::va_list;

#[allow(dead_code, reason = "declared for the header and the man pages")]
unsafe extern "C" {
    /// Logs a warning, formatted as by `printf`, if the level is at least `TEP_LOG_WARNING`. It goes
    /// to `tep_vprint`, with `print_err` set.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    pub fn tep_warning(fmt: *const c_char, ...);

    /// Logs a note, formatted as by `printf`, if the level is at least `TEP_LOG_INFO`. It goes to
    /// `tep_vprint`.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    pub fn tep_info(fmt: *const c_char, ...);

    /// Prints a message by calling `__tep_vprint`. It is weak: a program that defines a function of
    /// this name receives every message of the library and of its plugins.
    ///
    /// Returns the value that `errno` had.
    ///
    /// # Safety
    /// `name` is NULL or a string, and the arguments match `fmt`.
    pub fn tep_vprint(
        name: *const c_char,
        level: tep_loglevel_int,
        print_err: bool,
        fmt: *const c_char,
        ap: va_list,
    ) -> c_int;

    /// Prints a message and a newline, whatever level is set. Warnings and worse go to `stderr`,
    /// after `perror(name)` if `print_err` is true and `errno` is not 0. The rest goes to `stdout`.
    ///
    /// Returns the value that `errno` had, and still has.
    ///
    /// # Safety
    /// `name` is NULL or a string, and the arguments match `fmt`.
    pub fn __tep_vprint(
        name: *const c_char,
        level: tep_loglevel_int,
        print_err: bool,
        fmt: *const c_char,
        ap: va_list,
    ) -> c_int;

    /// Passes a warning to `tep_vprint`, whatever level is set. It is weak.
    ///
    /// Returns the result of `tep_vprint`.
    ///
    /// # Safety
    /// `name` is NULL or a string, and the arguments match `fmt`.
    #[deprecated = "use tep_vprint"]
    pub fn tep_vwarning(name: *const c_char, fmt: *const c_char, ap: va_list) -> c_int;

    /// Logs a note, as `tep_info` does. It is weak.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    #[deprecated = "use tep_info"]
    pub fn pr_stat(fmt: *const c_char, ...);

    /// Passes a note to `tep_vprint`, whatever level is set. It is weak.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    #[deprecated = "use tep_vprint"]
    pub fn vpr_stat(fmt: *const c_char, ap: va_list);

    /// Logs a note, as `tep_info` does. It is weak.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    #[deprecated = "use tep_info"]
    pub fn __pr_stat(fmt: *const c_char, ...);

    /// Passes a note to `tep_vprint`, whatever level is set. It is weak.
    ///
    /// # Safety
    /// The arguments match `fmt`.
    #[deprecated = "use tep_vprint"]
    pub fn __vpr_stat(fmt: *const c_char, ap: va_list);
}

/// Sets how much the library says, for the whole process. The default, `TEP_LOG_CRITICAL`, keeps it
/// silent.
#[unsafe(no_mangle)]
pub extern "C" fn tep_set_loglevel(level: tep_loglevel_int) {
    log::set_level(level);
}

/// Does nothing. libtraceevent exports this aid to debugging, so this library does too.
#[unsafe(no_mangle)]
pub extern "C" fn breakpoint() {}
