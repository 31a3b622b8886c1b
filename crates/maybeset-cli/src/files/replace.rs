//! Output files, which are replaced whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use maybeset_io::Source;
use same_file::Handle;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct ForceFlag {
    /// Replace an output file even if it holds something of another type
    #[arg(long)]
    pub(super) force: bool,
}

/// A type of output, and how to recognise an existing file of that type by its content.
#[derive(Clone, Copy)]
pub(crate) struct OutputType {
    pub(crate) name: &'static str,
    pub(crate) matches_file: fn(&Path) -> bool,
}

/// A file that is known to be writable, and keeps its old content until [`write`](Self::write).
pub(crate) struct OutputFile {
    /// As the user gave it.
    name: PathBuf,
    resolved_path: PathBuf,
    replacement: AtomicWriteFile,
}

impl OutputFile {
    /// Prepares to write `name`, which may not be one of `inputs`. Unless `force` is set, an existing
    /// file must be empty or of `output_type`: in `-o *.csv`, the first data file is the output.
    pub(crate) fn open(
        name: &Path,
        inputs: &[Source],
        output_type: OutputType,
        force: ForceFlag,
    ) -> Result<Self> {
        let open = || {
            let resolved_path = resolve_path(name, inputs)?;
            let is_empty = !fs::metadata(name).is_ok_and(|metadata| metadata.len() > 0);
            ensure!(
                force.force || is_empty || (output_type.matches_file)(name),
                "it holds something other than {}; choose another name, or give --force to replace it",
                output_type.name
            );
            Ok(Self {
                name: name.to_owned(),
                replacement: AtomicWriteFile::open(&resolved_path)?,
                resolved_path,
            })
        };
        open().with_context(|| format!("cannot write {}", name.display()))
    }

    /// Returns the absolute path of the file, without symbolic links.
    pub(crate) fn resolved_path(&self) -> &Path {
        &self.resolved_path
    }

    pub(crate) fn write(self, text: &str) -> Result<()> {
        self.write_pieces([text.as_bytes()].into_iter())
    }

    pub(super) fn write_pieces<'a>(
        mut self,
        mut pieces: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        (pieces.try_for_each(|piece| self.replacement.write_all(piece)))
            .and_then(|()| self.replacement.commit())
            .with_context(|| format!("cannot write {}", self.name.display()))
    }
}

/// Returns whether `source` is `file`, under any name or by redirection.
pub(crate) fn is_same_file(source: &Source, file: &Handle) -> bool {
    let handle = match source {
        Source::Stdin => Handle::stdin(),
        Source::File(path) if path.is_file() => Handle::from_path(path),
        // Opening and closing a named pipe would end its writer's stream.
        Source::File(_) | Source::Reader(_) => return false,
    };
    handle.is_ok_and(|handle| handle == *file)
}

/// Returns the file to replace. It follows links, since renaming over one would leave its target stale.
fn resolve_path(name: &Path, inputs: &[Source]) -> Result<PathBuf> {
    ensure!(name.as_os_str() != "-", "give the name of a file");
    let existing = match fs::metadata(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return resolve_new_path(name),
        existing => existing?,
    };
    ensure!(existing.is_file(), "it is not a regular file");
    // A rename would replace a file that is protected from writing.
    let target = Handle::from_file(File::options().write(true).open(name)?)?;
    ensure!(
        !inputs.iter().any(|input| is_same_file(input, &target)),
        "the keys are read from it; choose another name"
    );
    Ok(fs::canonicalize(name)?)
}

fn resolve_new_path(name: &Path) -> Result<PathBuf> {
    let name = maybeset::interop::follow_links(name)?;
    let is_directory = name.to_string_lossy().ends_with(path::is_separator);
    let absolute = path::absolute(name)?;
    match (absolute.parent(), absolute.file_name()) {
        (Some(directory), Some(file)) if !is_directory => {
            Ok(fs::canonicalize(directory)?.join(file))
        }
        _ => bail!("it names a directory, not a file"),
    }
}
