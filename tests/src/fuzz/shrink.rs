//! Makes a failing program smaller by deleting lines, for as long as it fails in the same way.

use std::time::{Duration, Instant};

use super::Failure;
use super::batch::{Batch, Ran, Runner};
use super::generate::KEEP;
use crate::Setup;

const LIMIT: Duration = Duration::from_secs(40);

/// A race may not show on the first try.
const TRIES_ALONE: usize = 3;

pub fn run(mut failure: Failure) -> Failure {
    let Some((status, what)) = (0..TRIES_ALONE).find_map(|_| fault(&failure, &failure.source)) else {
        failure.what.push_str("\n  It failed only in its batch, so it may be a race or depend on an earlier program.");
        return failure;
    };
    failure.what = what;
    let deadline = Instant::now() + LIMIT;
    let smaller = minimise(&failure.source, |source| {
        Instant::now() < deadline && fault(&failure, source).is_some_and(|(now, _)| now == status)
    });
    if let Some((_, what)) = fault(&failure, &smaller) {
        (failure.source, failure.what) = (smaller, what);
    }
    failure
}

/// If `source` fails alone: the way it fails, unless that is by its output, and what is wrong.
fn fault(failure: &Failure, source: &str) -> Option<(Option<String>, String)> {
    let status = |crash: &String| crash.lines().next().map(str::to_owned);
    let batch = Batch::new(vec![(failure.name.clone(), source.to_owned())]);
    let run = |runner: &Runner| -> Option<Ran> { batch.run(runner).next() };
    let expected = run(&Runner::Pyp(Setup::INTERPRETER))?.output;
    if matches!(failure.runner, Runner::Pyp(Setup::INTERPRETER)) {
        return expected.err().map(|crash| (status(&crash), crash));
    }
    // A deletion that breaks the syntax ends the interpreter's run too.
    let expected = expected.ok()?;
    let ran = run(&failure.runner)?;
    let way = match &ran.output {
        Ok(output) => (*output == expected).then(|| "refuted".to_owned()),
        Err(crash) => status(crash),
    };
    Some((way, ran.fault(&expected)?))
}

/// Deletes statements, each with the block under it, until none can go.
fn minimise(source: &str, still_fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<String> = source.lines().map(|line| format!("{line}\n")).collect();
    loop {
        let before = lines.concat();
        // From the end, so that a use goes before its definition.
        for at in (0..lines.len()).rev() {
            if let Some(smaller) = without(&lines, at).filter(|smaller| still_fails(&smaller.concat())) {
                lines = smaller;
            }
        }
        if lines.concat() == before {
            return before;
        }
    }
}

fn without(lines: &[String], at: usize) -> Option<Vec<String>> {
    let indent = |line: &String| line.len() - line.trim_start().len();
    let depth = indent(&lines[at]);
    let end = at + 1 + lines[at + 1..].iter().take_while(|line| indent(line) > depth).count();
    let first_in_block = at > 0 && indent(&lines[at - 1]) < depth;
    let empties_block = first_in_block && lines.get(end).is_none_or(|next| indent(next) < depth);
    if lines[at].trim_end().ends_with(KEEP) || empties_block && lines[at].trim() == "pass" {
        return None;
    }
    let mut smaller = lines.to_vec();
    smaller.splice(at..end, empties_block.then(|| format!("{:depth$}pass\n", "")));
    Some(smaller)
}

#[cfg(test)]
mod tests {
    use super::minimise;

    #[test]
    fn only_the_fault_and_what_ends_its_loop_remain() {
        let source = "a = 1\nwhile w < 3:\n    w += 1  # keep\n    if a:\n        b = 2\n    fault()\nprint(a)\n";
        assert_eq!(minimise(source, |s| s.contains("fault")), "while w < 3:\n    w += 1  # keep\n    fault()\n");
    }

    #[test]
    fn an_emptied_block_stays_valid() {
        assert_eq!(minimise("if fault:\n    a = 1\n    b = 2\n", |s| s.contains("fault")), "if fault:\n    pass\n");
    }
}
