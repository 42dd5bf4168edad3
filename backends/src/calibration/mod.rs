//! The rates that the cost model uses: those that `pyp --calibrate` kept, or else the defaults.
//!
//! The file is read once, when a loop is first priced. Whatever is wrong with it, the defaults take its place.

mod measure;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io, process};

pub use measure::{CalibrationError, calibrate};
use pyp_analyzer::cost::Rates;
use serde::{Deserialize, Serialize};

/// It changes whenever a figure changes its meaning.
const VERSION: u32 = 1;
/// A longer file is something else.
const LONGEST: u64 = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Calibration {
    version: u32,
    /// The processor that it is for. Without one, it is for any.
    processor: Option<String>,
    rates: Rates,
}

pub fn rates() -> &'static Rates {
    static RATES: LazyLock<Rates> = LazyLock::new(|| path().and_then(|path| read(&path)).unwrap_or_default());
    &RATES
}

fn path() -> Option<PathBuf> {
    let named = env::var_os("PYP_CALIBRATION").filter(|path| !path.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("pyp").join("calibration.json")))
}

fn read(path: &Path) -> Option<Rates> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= LONGEST)?;
    let Calibration { version, processor: its, rates } = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (version == VERSION && its.is_none_or(|its| its == processor()) && rates.are_sound()).then_some(rates)
}

/// A reader sees the old file or the new one, and never a part.
fn write(path: &Path, rates: Rates) -> io::Result<()> {
    // Renaming would replace a device, such as `/dev/null`.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return Err(io::Error::other("it is not a file"));
    }
    let text = serde_json::to_string_pretty(&Calibration { version: VERSION, processor: Some(processor()), rates })?;
    let draft = path.with_added_extension(process::id().to_string());
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&draft, text + "\n")
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// A home folder may be shared by several machines.
fn processor() -> String {
    cfg_select! {
        target_arch = "x86_64" => {
            let brand = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
            let bytes = brand.flat_map(|it| [it.eax, it.ebx, it.ecx, it.edx]).flat_map(u32::to_le_bytes);
            bytes.take_while(|&byte| byte != 0).map(char::from).collect::<String>().trim().to_owned()
        }
        _ => env::consts::ARCH.to_owned(),
    }
}
