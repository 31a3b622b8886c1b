//! Writes a suite's results into the manual.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Context;

/// Returns the path of `file`, which is relative to the workspace root.
pub fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file)
}

/// Replaces what lies between `<!-- name -->` and `<!-- /name -->`.
pub fn replace_section(page: &str, name: &str, content: &str) -> anyhow::Result<()> {
    let path = &path(page);
    let page = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let (opening, closing) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
    let (before, after) = (page.split_once(&opening))
        .and_then(|(before, rest)| Some((before, rest.split_once(&closing)?.1)))
        .with_context(|| format!("{} has no section `{name}`", path.display()))?;
    Ok(fs::write(
        path,
        [before, &opening, content, &closing, after].concat(),
    )?)
}

/// Describes the CPU, instruction set and compiler.
pub fn describe_machine() -> String {
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name| {
        let fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields
            .into_iter()
            .find(|(key, _)| key.trim() == name)
            .map_or("unknown", |(_, value)| value.trim())
    };
    let compiler = Command::new("rustc")
        .arg("--version")
        .output()
        .map(|output| output.stdout);
    let compiler = String::from_utf8_lossy(compiler.as_deref().unwrap_or_default()).into_owned();
    format!(
        "{} (CPU family {}) with {}, Rust {}",
        field("model name"),
        field("cpu family"),
        maybeset::raw::Cpu::detect().name(),
        compiler.split_whitespace().nth(1).unwrap_or("unknown"),
    )
}
