//! The fuzz target `c_calls`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("c_calls", input));
