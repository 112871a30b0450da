//! The fuzz target `bprint`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("bprint", input));
