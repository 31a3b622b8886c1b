//! Installs what tests and benchmarks need besides Rust.

use std::{env, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};

use crate::process::{root, run};

/// Spark's package, which also holds the jars of Hadoop and Guava.
pub(crate) const PYSPARK: &str = "pyspark==4.3.0";

/// Installs `requirements` in the project's Python environment, and returns its interpreter.
pub(crate) fn python(requirements: &[&str]) -> Result<PathBuf> {
    let environment = root().join("target/python");
    let python = environment.join("bin/python");
    if !environment.join("bin/pip").exists() {
        run(Command::new("python3")
            .args(["-m", "venv"])
            .arg(&environment))?;
    }
    let install = "-m pip install --quiet --disable-pip-version-check";
    run(Command::new(&python)
        .args(install.split(' '))
        .args(requirements))?;
    Ok(python)
}

/// Installs Java and [`PYSPARK`], and returns a class path with Spark, Hadoop and Guava on it.
pub(crate) fn spark() -> Result<PathBuf> {
    program("javac", "default-jdk-headless")?;
    let locate = "import importlib.util as u; print(u.find_spec('pyspark').origin, end='')";
    let found = Command::new(python(&[PYSPARK])?)
        .args(["-c", locate])
        .output()?;
    ensure!(found.status.success(), "Python cannot find pyspark");
    Ok(PathBuf::from(String::from_utf8(found.stdout)?).with_file_name("jars/*"))
}

pub(crate) fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|directory| directory.join(program).is_file())
}

/// Installs Debian's `package` unless `program` is on the `PATH`. That needs apt and root.
pub(crate) fn program(program: &str, package: &str) -> Result<()> {
    if is_on_path(program) {
        return Ok(());
    }
    let apt = |arguments: &[&str]| {
        run(Command::new("apt-get")
            .env("DEBIAN_FRONTEND", "noninteractive")
            .arg("-qq")
            .args(arguments))
    };
    apt(&["update"])
        .and_then(|()| apt(&["install", "--no-install-recommends", package]))
        .with_context(|| format!("`{program}` is not on the PATH: install {package}"))
}
