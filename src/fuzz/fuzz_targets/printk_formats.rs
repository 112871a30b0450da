//! The fuzz target `printk_formats`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tep_fuzz::run("printk_formats", input));
