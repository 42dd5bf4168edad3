//! The JSON that `--report` writes. Parsing is strict, so every test that reads a report also checks its format.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

#[derive(Debug)]
pub struct Report {
    pub loops: Vec<Entry>,
    pub functions: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub file: PathBuf,
    pub line: u64,
    pub backend: Backend,
    pub parallel: bool,
    pub reason: String,
    pub seconds: f64,
    /// The vector width in use, or 0.
    pub lanes: u64,
    pub schedule: Option<String>,
    pub bound: Option<f64>,
    pub advice: Option<String>,
    /// Each rank's share.
    pub ranks: Vec<u64>,
}

/// Where most of an entry's work ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Interpreter,
    Native,
    Threads,
    Gpu,
    Cluster,
}

impl Report {
    pub fn parse(text: &str) -> Result<Self, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| format!("the report is not JSON: {error}"))?;
        field(&json, "version", |version| (version == 1).then_some(()))?;
        let entries = |name| field(&json, name, Value::as_array)?.iter().map(Entry::parse).collect::<Result<_, _>>();
        Ok(Self { loops: entries("loops")?, functions: entries("functions")? })
    }

    /// The loops and functions of the file with this one's name.
    pub fn entries_in(&self, file: &Path) -> impl Iterator<Item = &Entry> {
        self.loops.iter().chain(&self.functions).filter(move |entry| entry.is_in(file))
    }

    /// Whether any of the file's code left the interpreter.
    pub fn compiled(&self, file: &Path) -> bool {
        self.entries_in(file).any(|entry| entry.backend != Backend::Interpreter)
    }
}

impl Entry {
    pub fn is_in(&self, file: &Path) -> bool {
        self.file.file_name() == file.file_name()
    }

    /// The parts of its schedule.
    pub fn plan(&self) -> impl Iterator<Item = &str> {
        self.schedule.iter().flat_map(|schedule| schedule.split(", "))
    }

    fn parse(json: &Value) -> Result<Self, String> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Ok(Self {
            file: field(json, "file", text)?.into(),
            line: field(json, "line", Value::as_u64)?,
            backend: field(json, "backend", |name| Backend::named(name.as_str()?))?,
            parallel: field(json, "parallel", Value::as_bool)?,
            reason: field(json, "reason", text)?,
            seconds: field(json, "seconds", Value::as_f64)?,
            lanes: field(json, "lanes", Value::as_u64)?,
            schedule: field(json, "schedule", or_null(text))?,
            bound: field(json, "bound", or_null(Value::as_f64))?,
            advice: field(json, "advice", or_null(text))?,
            ranks: json["ranks"].as_array().into_iter().flatten().filter_map(Value::as_u64).collect(),
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.parallel { "parallel" } else { "sequential" };
        write!(f, "{:?}, {verdict}, {} lanes ({})", self.backend, self.lanes, self.reason)
    }
}

impl Backend {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "interpreter" => Some(Self::Interpreter),
            "native" => Some(Self::Native),
            "threads" => Some(Self::Threads),
            "gpu" => Some(Self::Gpu),
            "cluster" => Some(Self::Cluster),
            _ => None,
        }
    }
}

fn or_null<T>(read: impl Fn(&Value) -> Option<T>) -> impl Fn(&Value) -> Option<Option<T>> {
    move |value| if value.is_null() { Some(None) } else { read(value).map(Some) }
}

fn field<'a, T>(json: &'a Value, name: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<T, String> {
    json.get(name)
        .and_then(read)
        .ok_or_else(|| format!("the report has no valid `{name}` in {:.300}", json.to_string()))
}
