//! Filters in real Redis servers. `cargo xtask test` skips `on_redis` if it cannot get a server.

#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod command_line;
mod server;
mod support;
mod values;

#[path = "."]
mod on_redis {
    mod acl;
    mod calls;
    mod capacity;
    mod claims;
    mod cluster;
    mod commands;
    mod connections;
    #[cfg(unix)]
    mod failover;
    mod guards;
    mod migration;
    mod module;
    mod pushing;
}
