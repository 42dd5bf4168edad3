//! Races pyp against CPython, PyPy and Numba on the workloads, and checks its results against CPython's.
//!
//! A workload's runs follow each other closely, so that a change in the machine's load falls on all. CPython races on
//! the small size, since some large ones would take it minutes.

mod page;
mod workload;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use pyp_measure::Seconds;

use crate::Result;
use crate::measure::Python;
use workload::{Lap, Size, Workload};

/// The most runs in one process of a runtime that compiles.
const RUNS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Peer {
    CPython,
    PyPy,
    Numba,
}

/// One workload's laps.
struct Heat {
    name: String,
    pyp: BTreeMap<Size, Lap>,
    /// In the order of [`Peer::ALL`]. `None` for one that cannot run the workload.
    peers: Vec<Option<Lap>>,
}

/// `cpython` has NumPy and Numba. With a `folder`, the page and its chart are written there.
pub fn run([pyp, cpython, pypy]: [&Python; 3], names: &[OsString], folder: Option<&Path>) -> Result<()> {
    let workloads = Workload::chosen(names)?;
    if let Some(folder) = folder {
        fs::create_dir_all(folder)?;
    }
    let version = |python: &Python, code: &str| -> Result<String> {
        Ok(String::from_utf8(python.time(&["-c".as_ref(), code.as_ref()])?.stdout)?.trim().to_owned())
    };
    let versions = [
        version(
            cpython,
            "import sys, numpy; print('CPython', sys.version.split()[0], 'with NumPy', numpy.__version__)",
        )?,
        version(
            pypy,
            "import sys; print('PyPy %d.%d.%d' % sys.pypy_version_info[:3], '(Python %d.%d)' % sys.version_info[:2])",
        )?,
        version(cpython, "import numba; print('Numba', numba.__version__)")?,
    ];

    let mut heats = Vec::new();
    for (workload, number) in workloads.iter().zip(1..) {
        let heat = race(workload, pyp, [cpython, pypy, cpython]).map_err(|it| format!("{}: {it}", workload.name))?;
        let times: Vec<_> = heat.pyp.values().map(|lap| Seconds(lap.warm).to_string()).collect();
        eprintln!("[{number}/{}] {}: {}", workloads.len(), heat.name, times.join(", "));
        heats.push(heat);
    }
    println!("\n{}\n{}", page::details(&heats), page::summary(&heats));
    if let Some(folder) = folder {
        fs::write(folder.join("race.md"), page::markdown(&heats, &versions)?)?;
        fs::write(folder.join("race.svg"), page::chart(&heats).to_string())?;
    }
    Ok(())
}

fn race(workload: &Workload, pyp: &Python, pythons: [&Python; 3]) -> Result<Heat> {
    let mut heat = Heat { name: workload.name.clone(), pyp: BTreeMap::new(), peers: Vec::new() };
    for &size in workload.sizes() {
        let lap = workload.lap(pyp, &workload.file, size, RUNS)?;
        if !lap.is_right {
            return Err(format!("pyp's result at the {} size is not CPython's", size.name()).into());
        }
        heat.pyp.insert(size, lap);
    }
    let largest = *workload.sizes().last().expect("there is a size");
    for (peer, python) in Peer::ALL.into_iter().zip(pythons) {
        let (file, size, runs) = match peer {
            Peer::CPython => (Some(&workload.file), Size::Small, 1),
            Peer::PyPy => (Some(&workload.file).filter(|_| !workload.needs_numpy), largest, RUNS),
            Peer::Numba => (workload.port.as_ref(), largest, RUNS),
        };
        heat.peers.push(file.map(|file| workload.lap(python, file, size, runs)).transpose()?);
    }
    Ok(heat)
}

impl Peer {
    const ALL: [Peer; 3] = [Peer::CPython, Peer::PyPy, Peer::Numba];

    fn name(self) -> &'static str {
        ["CPython", "PyPy", "Numba"][self as usize]
    }
}

impl Heat {
    fn group(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(group, _)| group)
    }

    /// The peer's time over pyp's: warm, and then cold.
    fn ratios(&self, peer: Peer) -> Option<[f64; 2]> {
        let lap = self.peers[peer as usize].as_ref()?;
        Some([lap.warm / self.pyp[&lap.size].warm, lap.cold / self.pyp[&lap.size].cold])
    }
}
