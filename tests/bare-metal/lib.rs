//! Proves that the library needs no `std`, without a cross-compiler: the panic handler here
//! clashes with the one in `std` if any dependency links that.
//!
//! `cargo xtask test` compiles it alone, so that no other package turns features on.

#![no_std]

use maybeset::{AnyFilter, Error, Load, Lookup};

/// Asks a filter that is stored in flash memory.
pub fn is_blocked(file: &[u8], host: &str) -> Result<bool, Error> {
    Ok(AnyFilter::<str>::view(file)?.contains(host))
}

#[cfg(bare_metal)]
#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
