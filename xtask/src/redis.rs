//! What the tests and the benchmark of filters in Redis need.

use std::env;

use anyhow::Result;

use crate::install;

/// The variable that holds the path of `redisbloom.so`, which no distribution packages.
pub(crate) const MODULE: &str = "MAYBESET_REDISBLOOM";

pub(crate) fn has_module() -> bool {
    env::var_os(MODULE).is_some()
}

pub(crate) fn install_server() -> Result<()> {
    if install::is_on_path("valkey-server") {
        return Ok(());
    }
    install::program("redis-server", "redis-server")
}

/// Returns whether there is a server to test on. In CI it is an error if there is none.
pub(crate) fn has_server() -> Result<bool> {
    match install_server() {
        Err(error) if env::var_os("CI").is_some() => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}
