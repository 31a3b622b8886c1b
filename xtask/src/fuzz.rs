//! `cargo xtask fuzz`: runs each target of `tests/fuzz` under libFuzzer and AddressSanitizer.

use std::{fs, process::Command};

use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    install,
    process::{cargo, root, run},
};

/// Each target, and the directory of inputs that it starts from.
const TARGETS: [(&str, &str); 8] = [
    ("file", "tests/golden"),
    ("hadoop", "tests/foreign/fixtures/hadoop"),
    ("spark", "tests/foreign/fixtures/spark"),
    ("guava", "tests/foreign/fixtures/guava"),
    ("redisbloom", "tests/foreign/fixtures/redisbloom"),
    ("redis_value", "tests/fuzz/seeds/redis_value"),
    ("keys", "tests/fuzz/seeds/keys"),
    ("numbers", "tests/fuzz/seeds/numbers"),
];

#[derive(Args)]
pub(crate) struct Fuzz {
    /// The targets to run [default: all]
    #[arg(value_parser = TARGETS.map(|(name, _)| name))]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 180)]
    seconds: u32,
}

impl Fuzz {
    pub(crate) fn run(&self) -> Result<()> {
        if !install::is_on_path("cargo-fuzz") {
            run(&mut cargo("install --locked cargo-fuzz"))?;
        }
        let is_selected =
            |name| self.targets.is_empty() || self.targets.iter().any(|target| target == name);
        let mut failed = Vec::new();
        for (name, seeds) in TARGETS.into_iter().filter(|&(name, _)| is_selected(name)) {
            if run(&mut self.command(name, seeds)?).is_err() {
                failed.push(name);
            }
        }
        ensure!(failed.is_empty(), "these targets failed: {failed:?}");
        Ok(())
    }

    fn command(&self, name: &str, seeds: &str) -> Result<Command> {
        // libFuzzer adds what it finds to the first directory.
        let corpus = format!("target/fuzz/corpus/{name}");
        fs::create_dir_all(root().join(&corpus))?;
        let mut command = cargo(&format!(
            "fuzz run --fuzz-dir tests/fuzz --features targets --codegen-units 16 \
             {name} {corpus} {seeds} -- -max_total_time={} -max_len=4096 -timeout=10 \
             -malloc_limit_mb=512 -artifact_prefix=target/fuzz/{name}-",
            self.seconds
        ));
        // A stable toolchain ships the sanitizer, but takes its flag only with this.
        command.env("RUSTC_BOOTSTRAP", "1");
        command.env("LSAN_OPTIONS", "suppressions=tests/fuzz/leaks.txt");
        Ok(command)
    }
}
