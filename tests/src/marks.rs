//! Comments on the line of a loop or a `def` that say what the report must say about it.
//!
//! - `# sequential`: no setup may call the loop parallel.
//! - `# expect: WORDS`: what `--backend=threads` does with it. The words are a backend or `compiled` (any but the
//!   interpreter), `parallel` or `sequential`, and `lanes`. The words `gpu` and `cpu` say what `--backend=gpu` does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Backend, Entry, Report, Setup};

pub struct Mark {
    file: PathBuf,
    line: u64,
    sequential: bool,
    expected: Vec<String>,
}

pub fn read(file: &Path) -> Vec<Mark> {
    let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    let mark = |(line, text): (u64, &str)| {
        let words = text.split_once("# expect:").map_or("", |(_, words)| words);
        let expected: Vec<_> = words.split_whitespace().map(str::to_owned).collect();
        let sequential = text.ends_with("# sequential") || expected.iter().any(|word| word == "sequential");
        (sequential || !expected.is_empty()).then(|| Mark { file: file.to_owned(), line, sequential, expected })
    };
    (1..).zip(source.lines()).filter_map(mark).collect()
}

impl Mark {
    /// How the report of a run in `setup` contradicts this mark, if it does.
    pub fn fault(&self, setup: Setup, report: &Report) -> Option<String> {
        let is_here = |entry: &&Entry| entry.line == self.line && entry.is_in(&self.file);
        let functions = report.functions.iter().filter(|_| !report.loops.iter().any(|entry| is_here(&entry)));
        let entries: Vec<_> = report.loops.iter().chain(functions).filter(is_here).collect();
        let mut wanted: Vec<_> = self.expected.iter().map(String::as_str).collect();
        wanted.retain(|&word| matches!(word, "gpu" | "cpu") == (setup == Setup::GPU));
        if self.sequential && entries.iter().any(|entry| entry.parallel) {
            wanted = vec!["sequential"];
        } else {
            match setup {
                _ if wanted.is_empty() => return None,
                Setup::THREADS | Setup::GPU => {}
                Setup::NATIVE if !wanted.contains(&"interpreter") => wanted = vec!["native"],
                _ => return None,
            }
            if entries.iter().any(|entry| wanted.iter().all(|word| describes(word, entry))) {
                return None;
            }
        }
        let found: Vec<_> = entries.iter().map(ToString::to_string).collect();
        let found = if found.is_empty() { "no entry".to_owned() } else { found.join(" and ") };
        Some(format!("line {} should be {}, but the report has {found}", self.line, wanted.join(" ")))
    }
}

fn describes(word: &str, entry: &Entry) -> bool {
    match word {
        "compiled" => entry.backend != Backend::Interpreter,
        "cpu" => entry.backend != Backend::Gpu,
        "parallel" => entry.parallel,
        "sequential" => !entry.parallel,
        "lanes" => entry.lanes > 1,
        _ => entry.backend == Backend::named(word).unwrap_or_else(|| panic!("`{word}` means nothing in a mark")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a report that gives line 1 this backend and verdict meets `comment`.
    fn meets(comment: &str, setup: Setup, backend: &str, parallel: bool) -> bool {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("for i in xs:  {comment}\n")).unwrap();
        let entry = serde_json::json!({
            "file": file.path(), "line": 1, "backend": backend, "parallel": parallel,
            "reason": "", "seconds": 0.5, "lanes": 0, "schedule": null, "bound": null, "advice": null,
        });
        let report = serde_json::json!({"version": 1, "loops": [entry], "functions": []});
        read(file.path())[0].fault(setup, &Report::parse(&report.to_string()).unwrap()).is_none()
    }

    #[test]
    fn every_word_must_hold() {
        assert!(meets("# expect: threads parallel", Setup::THREADS, "threads", true));
        assert!(!meets("# expect: threads parallel", Setup::THREADS, "threads", false));
        assert!(!meets("# expect: threads parallel lanes", Setup::THREADS, "threads", true));
        assert!(!meets("# expect: compiled", Setup::NATIVE, "interpreter", false));
    }

    #[test]
    fn a_sequential_loop_is_parallel_in_no_setup() {
        assert!(meets("# sequential", Setup::AUTO, "interpreter", false));
        assert!(!meets("# sequential", Setup::AUTO, "native", true));
    }
}
