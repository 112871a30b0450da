//! The fuzz target `perf_data`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("perf_data", input));
