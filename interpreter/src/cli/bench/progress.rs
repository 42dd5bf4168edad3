//! Says on stderr how far the benchmark has got: a line for each way of running, and a live one on a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

const BAR: usize = 16;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    heading: String,
    start: Instant,
    is_live: bool,
}

impl Progress {
    /// For the way at `index`, of `count`.
    pub fn new(index: usize, count: usize, name: &str) -> Self {
        let is_live = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        let heading = format!("[{:>width$}/{count}] {name:<20}", index + 1, width = count.to_string().len());
        Self { heading, start: Instant::now(), is_live }
    }

    /// `planned` is not known during the first run.
    pub fn show(&self, done: usize, planned: Option<usize>) {
        if self.is_live {
            let filled = planned.map_or(0, |planned| BAR * done / planned);
            let bar = "█".repeat(filled) + &"░".repeat(BAR - filled);
            let of = planned.map_or(String::new(), |planned| format!(" of {planned}"));
            let seconds = self.start.elapsed().as_secs();
            say(&format!("{CLEAR_LINE}{} {bar} run {}{of}, {seconds} s", self.heading, done + 1));
        }
    }

    pub fn finish(self, result: &str) {
        say(&format!("{}{} {result}\n", if self.is_live { CLEAR_LINE } else { "" }, self.heading));
    }
}

/// A reader that has left is no reason to stop.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
