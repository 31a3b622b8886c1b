//! The string that holds a filter in Redis.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| maybeset_fuzz::redis_value(data));
