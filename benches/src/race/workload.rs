//! The programs in `benches/workloads/`, and one timed process of each.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::Deserialize;

use crate::Result;
use crate::measure::Python;

const BENCHES: &str = env!("CARGO_MANIFEST_DIR");
/// The group whose programs are whole scripts, of one size.
const SCRIPTS: &str = "scripts/";

pub struct Workload {
    /// `GROUP/NAME`.
    pub name: String,
    pub file: PathBuf,
    /// Its Numba port, if it has one.
    pub port: Option<PathBuf>,
    pub needs_numpy: bool,
    /// CPython 3.14's digest, or a script's output.
    expected: Expected,
}

type Expected = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Small,
    Large,
}

pub struct Lap {
    pub size: Size,
    /// The seconds of the best call in the process, and from its start to its first result.
    pub warm: f64,
    pub cold: f64,
    /// Every result was CPython 3.14's.
    pub is_right: bool,
}

/// What `lap.py` prints.
#[derive(Deserialize)]
struct Driven {
    seconds: Vec<f64>,
    digests: Vec<String>,
    first_at: f64,
}

impl Workload {
    /// Those with these names or in these groups, or else all.
    pub fn chosen(names: &[OsString]) -> Result<Vec<Workload>> {
        let folder = Path::new(BENCHES).join("workloads");
        let mut all: BTreeMap<String, Expected> = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
        let is_meant = |name: &str, by: &OsString| by == name || name.split('/').any(|part| by == part);
        if let Some(unknown) = names.iter().find(|by| !all.keys().any(|name| is_meant(name, by))) {
            return Err(format!("no workload or group {}", unknown.display()).into());
        }
        all.retain(|name, _| names.is_empty() || names.iter().any(|by| is_meant(name, by)));
        let workload = |(name, expected): (String, Expected)| {
            let [file, port] = [&folder, &folder.join("numba")].map(|folder| folder.join(format!("{name}.py")));
            let needs_numpy = fs::read_to_string(&file)?.contains("import numpy");
            Ok(Workload { name, file, port: port.is_file().then_some(port), needs_numpy, expected })
        };
        all.into_iter().map(workload).collect()
    }

    pub fn sizes(&self) -> &'static [Size] {
        if self.name.starts_with(SCRIPTS) { &[Size::Small] } else { &[Size::Small, Size::Large] }
    }

    /// `file` is this workload or its port.
    pub fn lap(&self, python: &Python, file: &Path, size: Size, most_runs: usize) -> Result<Lap> {
        let expected = &self.expected[size.name()];
        if self.name.starts_with(SCRIPTS) {
            let run = python.time(&[file.as_os_str()])?;
            return Ok(Lap { size, warm: run.seconds, cold: run.seconds, is_right: run.stdout == expected.as_bytes() });
        }
        let (driver, most_runs) = (Path::new(BENCHES).join("lap.py"), most_runs.to_string());
        let arguments: [&OsStr; 4] = [driver.as_ref(), file.as_ref(), size.name().as_ref(), most_runs.as_ref()];
        let started_at = UNIX_EPOCH.elapsed()?.as_secs_f64();
        let Driven { seconds, digests, first_at } = serde_json::from_slice(&python.time(&arguments)?.stdout)?;
        let warm = seconds.into_iter().fold(f64::INFINITY, f64::min);
        Ok(Lap { size, warm, cold: first_at - started_at, is_right: digests.iter().all(|digest| digest == expected) })
    }
}

impl Size {
    pub fn name(self) -> &'static str {
        ["small", "large"][self as usize]
    }
}
