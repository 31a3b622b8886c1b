//! Our file format.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| maybeset_fuzz::file(data));
