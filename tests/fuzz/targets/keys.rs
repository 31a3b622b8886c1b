//! The text reader.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| maybeset_fuzz::read_keys(data));
