//! The fuzz target `btf`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("btf", input));
