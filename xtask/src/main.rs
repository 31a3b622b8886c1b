//! The project's own commands. Run them as `cargo xtask COMMAND`.

mod accuracy;
mod bench;
mod fuzz;
mod install;
mod process;
mod python;
mod redis;

use anyhow::Result;
use clap::Parser;

use crate::{
    accuracy::Accuracy,
    bench::Bench,
    fuzz::Fuzz,
    process::{cargo, run},
};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test
    Test,
    /// Check formatting, lints and documentation
    Lint,
    /// Lint, then test
    Ci,
    /// Time maybeset against its peers. A full run rewrites the results in docs/
    Bench(Bench),
    /// Fuzz each parser. A failing input is kept in target/fuzz
    Fuzz(Fuzz),
    /// Compare measured rates with the models, for every kind, size, rate and pattern of keys
    Accuracy(Accuracy),
    /// Run the unsafe code under Valgrind, on tables of odd sizes
    Memcheck,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test => test(),
        Task::Lint => lint(),
        Task::Ci => lint().and_then(|()| test()),
        Task::Bench(bench) => bench.run(),
        Task::Fuzz(fuzz) => fuzz.run(),
        Task::Accuracy(accuracy) => accuracy.run(),
        Task::Memcheck => memcheck(),
    }
}

fn test() -> Result<()> {
    run(&mut cargo(
        "rustc --locked --package maybeset-bare-metal --profile check -- --cfg bare_metal",
    ))?;
    let tests = |selection: &str| {
        cargo(&format!(
            "test --locked --workspace --all-features {selection}"
        ))
    };
    let has_redis = redis::has_server()?;
    let skip = if has_redis {
        ""
    } else {
        "-- --skip on_redis::"
    };
    run(&mut tests(&format!("--no-fail-fast {skip}")))?;
    run(tests("--test foreign -- --ignored jvm::").env("MAYBESET_CLASS_PATH", install::spark()?))?;
    if !has_redis {
        eprintln!("Not run: the tests `on_redis::*`, which need redis-server or valkey-server");
    } else if redis::has_module() {
        run(&mut tests("--test redis -- --ignored"))?;
    } else {
        eprintln!(
            "Not run: the tests of RedisBloom, which need {}",
            redis::MODULE
        );
    }
    python::test()
}

fn memcheck() -> Result<()> {
    install::program("valgrind", "valgrind")?;
    let runner = "target.'cfg(all())'.runner='valgrind --error-exitcode=1 --leak-check=full \
                  --errors-for-leak-kinds=definite --show-leak-kinds=definite'";
    let mut test = cargo("test --locked --workspace --all-features --test library");
    run(test.args(["--config", runner, "--", "tables::"]))
}

fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    python::lint()?;
    run(&mut cargo(
        "clippy --locked --workspace --all-targets --all-features -- -D warnings",
    ))?;
    for features in ["", "--features std", "--features fs"] {
        let clippy =
            format!("clippy --package maybeset --no-default-features {features} -- -D warnings");
        run(&mut cargo(&clippy))?;
    }
    run(cargo("doc --locked --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings"))
}
