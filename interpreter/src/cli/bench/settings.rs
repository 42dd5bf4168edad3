//! The options that go with `--bench`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::{Parser, ValueExt};

#[derive(Default)]
pub struct Settings {
    /// Without it, as many as fit in a few seconds.
    pub runs: Option<NonZeroUsize>,
    /// Without it, one if the script is short.
    pub warm_up: Option<usize>,
    pub limit: Option<Duration>,
    pub python: Option<OsString>,
    pub json: Option<PathBuf>,
    pub svg: Option<PathBuf>,
    pub ignores_failure: bool,
    pub ignores_output: bool,
}

impl Settings {
    pub const NAMES: &[&str] =
        &["runs", "warmup", "time-limit", "python", "export-json", "export-svg", "ignore-failure", "ignore-output"];

    /// Sets one of [`Self::NAMES`], taking its value from the parser.
    pub fn set(&mut self, name: &str, parser: &mut Parser) -> Result<(), lexopt::Error> {
        match name {
            "ignore-failure" => self.ignores_failure = true,
            "ignore-output" => self.ignores_output = true,
            _ => return self.set_value(name, parser.value()?),
        }
        Ok(())
    }

    fn set_value(&mut self, name: &str, value: OsString) -> Result<(), lexopt::Error> {
        let expected = |what: &str| format!("--{name}: expected {what}, got '{}'", value.display());
        // A long benchmark should not end in finding that it cannot be saved.
        let file = || {
            let path = std::path::absolute(&value).ok();
            let path = path.filter(|path| !path.is_dir() && path.parent().is_some_and(|folder| folder.is_dir()));
            path.ok_or_else(|| expected("a file in a folder that exists"))
        };
        match name {
            "runs" => self.runs = Some(value.parse().map_err(|_| expected("a whole number from 1 up"))?),
            "warmup" => self.warm_up = Some(value.parse().map_err(|_| expected("a whole number"))?),
            "time-limit" => {
                let limit = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                self.limit = Some(limit.filter(|it| !it.is_zero()).ok_or_else(|| expected("seconds, above 0"))?);
            }
            "export-json" => self.json = Some(file()?),
            "export-svg" => self.svg = Some(file()?),
            _ => self.python = Some(value),
        }
        Ok(())
    }
}
