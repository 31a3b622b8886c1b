//! Builds, tests, lints and times the Python package, in the project's own environment.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{
    install::{self, PYSPARK},
    process::{cargo, root, run},
};

/// The package's dependencies, with those of its `spark` extra.
const DEPENDENCIES: [&str; 4] = ["numpy", "pyarrow", "pandas", PYSPARK];

/// Pinned, so that a new release's new rules cannot fail an old commit.
const LINTERS: [&str; 2] = ["ruff==0.17.9", "mypy==2.5.0"];

/// Runs the Python tests. Call it after the Rust tests, which build the CLI that these compare
/// with.
pub(crate) fn test() -> Result<()> {
    // Unoptimised, the wheel builds in a fraction of the time, and checks for overflow.
    let python = install_wheel("dev", &["pytest", "polars", LINTERS[1]])?;
    install::spark()?;
    run(new_module_command(&python, "pytest").env(
        "MAYBESET_COMMAND",
        locate_artifact("debug/maybeset-under-test")?,
    ))
}

pub(crate) fn lint() -> Result<()> {
    let python = install::python(&[&DEPENDENCIES[..], &LINTERS].concat())?;
    ["ruff format --check", "ruff check", "mypy"]
        .into_iter()
        .try_for_each(|linter| run(&mut new_module_command(&python, linter)))
}

/// Returns the command that runs `benches/python/{script}`.
pub(crate) fn suite(script: &str, peers: &[&str]) -> Result<Command> {
    run(&mut cargo(
        "build --locked --release --package maybeset-benches --bin companion",
    ))?;
    let mut command = Command::new(install_wheel("wheel", peers)?);
    command
        .arg(root().join("benches/python").join(script))
        .env("PYTHONPATH", root().join("examples"))
        .env("MAYBESET_COMPANION", locate_artifact("release/companion")?);
    Ok(command)
}

/// Installs `tools` and a wheel built with the Cargo `profile`, and returns the interpreter's path.
fn install_wheel(profile: &str, tools: &[&str]) -> Result<PathBuf> {
    let python = install::python(&[&["maturin"], &DEPENDENCIES[..], tools].concat())?;
    let wheels = root().join("target/wheels");
    if wheels.exists() {
        fs::remove_dir_all(&wheels)?;
    }
    let build = format!("maturin build --profile {profile} --strip --out");
    run(new_module_command(&python, &build).arg(&wheels))?;
    let install =
        "pip install --quiet --force-reinstall --no-deps --no-index maybeset --find-links";
    run(new_module_command(&python, install).arg(&wheels))?;
    Ok(python)
}

fn new_module_command(python: &Path, arguments: &str) -> Command {
    let mut command = Command::new(python);
    command.arg("-m").args(arguments.split(' '));
    command.current_dir(root());
    command
}

/// Returns the path of `file` in Cargo's target directory, which also contains this program.
fn locate_artifact(file: &str) -> Result<PathBuf> {
    let program = env::current_exe()?;
    let target = (program.ancestors().nth(2)).context("xtask is not in a target directory")?;
    Ok(target.join(file))
}
