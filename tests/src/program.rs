//! A script under `programs/`, with CPython's output beside it in a `.out` file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::marks::{self, Mark};
use crate::{Backend, Report, Setup, first_difference};

/// Folders by this name hold modules that programs import.
const IMPORTED: &str = "imported";

pub struct Program {
    pub path: PathBuf,
}

pub fn programs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs")
}

impl Program {
    /// Every program in a folder of `programs/`, at any depth, in order of name.
    pub fn all_in(folder: impl AsRef<Path>) -> Vec<Self> {
        let entries = fs::read_dir(programs_folder().join(folder)).expect("a folder of programs");
        let mut paths: Vec<_> = entries.map(|entry| entry.expect("a readable folder").path()).collect();
        paths.sort();
        let mut programs = Vec::new();
        for path in paths {
            if path.is_dir() && !path.ends_with(IMPORTED) {
                programs.extend(Self::all_in(path));
            } else if path.extension().is_some_and(|extension| extension == "py") {
                programs.push(Self { path });
            }
        }
        programs
    }

    /// Runs it, and checks its output and its marks.
    pub fn check(&self, setup: Setup) -> Result<Report, String> {
        self.judge(setup).map_err(|fault| format!("{setup} {}\n  {fault}", self.path.display()))
    }

    fn judge(&self, setup: Setup) -> Result<Report, String> {
        let expected = fs::read_to_string(self.path.with_extension("out")).map_err(|e| format!("no .out file: {e}"))?;
        let outcome = setup.run([&self.path]);
        if !outcome.process.succeeded() {
            return Err(outcome.process.to_string());
        }
        if let Some(at) = first_difference(&expected, &outcome.process.stdout) {
            return Err(format!("differs from CPython: {at}"));
        }
        let report = outcome.report?;
        let mut faults: Vec<_> = self.marks().iter().filter_map(|mark| mark.fault(setup, &report)).collect();
        let forbidden = |backend| match setup {
            Setup::INTERPRETER => backend != Backend::Interpreter,
            Setup::NATIVE => matches!(backend, Backend::Threads | Backend::Gpu),
            // The only adapter is software.
            _ => backend == Backend::Gpu && !setup.has_gpu(),
        };
        let too_high = report.entries_in(&self.path).filter(|entry| forbidden(entry.backend));
        faults.extend(too_high.map(|entry| format!("line {} ran above the forced backend: {entry}", entry.line)));
        if faults.is_empty() { Ok(report) } else { Err(faults.join("\n  ")) }
    }

    /// Its own marks, and those of the modules that it takes with `from imported import NAME`.
    fn marks(&self) -> Vec<Mark> {
        let source = fs::read_to_string(&self.path).expect("a readable program");
        let modules = source.lines().filter_map(|line| line.strip_prefix("from imported import "));
        let modules = modules.map(|name| self.path.with_file_name(IMPORTED).join(name).with_extension("py"));
        modules.chain([self.path.clone()]).flat_map(|file| marks::read(&file)).collect()
    }
}
