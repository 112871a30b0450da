//! Enums as parameters. A caller can pass any value, so Rust takes an integer; the headers show
//! `name_int` as `enum name`.

#![allow(missing_docs, reason = "each is documented by its enum")]

use core::ffi::c_int;

pub type kbuffer_endian_int = c_int;
pub type kbuffer_long_size_int = c_int;
pub type tep_endian_int = c_int;
pub type tep_errno_int = c_int;
pub type tep_event_sort_type_int = c_int;
pub type tep_flag_int = c_int;
pub type tep_func_arg_type_int = c_int;
pub type tep_loglevel_int = c_int;
pub type tep_plugin_load_priority_int = c_int;
