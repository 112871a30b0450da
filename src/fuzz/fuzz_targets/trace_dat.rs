//! The fuzz target `trace_dat`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("trace_dat", input));
