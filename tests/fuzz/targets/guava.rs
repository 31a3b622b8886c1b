//! Guava's format.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| maybeset_fuzz::foreign(
    maybeset_foreign::Format::Guava,
    data
));
