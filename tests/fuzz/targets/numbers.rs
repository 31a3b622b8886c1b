//! The command line's counts, sizes and rates.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| maybeset_cli::fuzzing::check_numbers(data));
