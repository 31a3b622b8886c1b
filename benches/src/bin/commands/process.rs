//! Times whole processes, and takes their peak memory.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    ops::RangeInclusive,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub(crate) seconds: f64,
    pub(crate) peak_bytes: u64,
}

/// A command, and the lines that it must print.
pub(crate) struct Job {
    command: Command,
    directory: PathBuf,
    stdin: Option<&'static str>,
    lines: RangeInclusive<u64>,
}

impl Job {
    /// Creates a job that runs in `directory`, with `arguments` split at spaces.
    pub(crate) fn new(program: &Path, arguments: &str, directory: &Path) -> Self {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(directory);
        Self {
            command,
            directory: directory.into(),
            stdin: None,
            lines: 0..=0,
        }
    }

    pub(crate) fn with_stdin(self, file: &'static str) -> Self {
        let stdin = Some(file);
        Self { stdin, ..self }
    }

    pub(crate) fn expect_lines(self, lines: RangeInclusive<u64>) -> Self {
        Self { lines, ..self }
    }

    pub(crate) fn run(&mut self) -> Result<Usage> {
        let output = self.directory.join("output");
        self.command
            .stdout(File::create(&output)?)
            .stdin(match self.stdin {
                Some(file) => File::open(self.directory.join(file))?.into(),
                None => Stdio::null(),
            });
        let start = Instant::now();
        let exit = self.command.spawn()?.wait4()?;
        let seconds = start.elapsed().as_secs_f64();

        let command = &self.command;
        ensure!(exit.status.success(), "{command:?} failed");
        let lines = count_lines(&output)?;
        ensure!(
            self.lines.contains(&lines),
            "{command:?} printed {lines} lines, not {:?}",
            self.lines
        );
        fs::remove_file(output)?;
        Ok(Usage {
            seconds,
            peak_bytes: exit.rusage.maxrss,
        })
    }
}

/// Runs `jobs` round-robin, and returns each one's fastest run.
pub(crate) fn measure_best<const N: usize>(runs: usize, mut jobs: [Job; N]) -> Result<[Usage; N]> {
    let mut best = [Usage {
        seconds: f64::INFINITY,
        peak_bytes: 0,
    }; N];
    for _ in 0..runs {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let usage = job.run()?;
            if usage.seconds < best.seconds {
                *best = usage;
            }
        }
    }
    Ok(best)
}

fn count_lines(path: &Path) -> Result<u64> {
    let (mut file, mut lines) = (BufReader::new(File::open(path)?), 0);
    while file.skip_until(b'\n')? > 0 {
        lines += 1;
    }
    Ok(lines)
}
