//! The fuzz target `header_page`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("header_page", input));
