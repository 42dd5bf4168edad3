//! Keeps compiling in proportion, in a program with many loops that look hot but gain nothing.

use std::time::{Duration, Instant};

/// So much compiling is free, and so is one part in `SHARE` of the time that compiled code has run.
const FREE: Duration = Duration::from_millis(40);
const SHARE: u32 = 2;
/// Beyond that, each compilation is followed by a pause this many times as long.
const PAUSE: u32 = 3;

#[derive(Default)]
pub struct Budget {
    compiling: Duration,
    running: Duration,
    pause: Option<Instant>,
}

impl Budget {
    pub fn allows_compiling(&self) -> bool {
        self.compiling <= FREE + self.running / SHARE || self.pause.is_none_or(|until| Instant::now() >= until)
    }

    pub fn spend(&mut self, compiling: Duration) {
        self.compiling += compiling;
        self.pause = Some(Instant::now() + compiling * PAUSE);
    }

    pub fn earn(&mut self, running: Duration) {
        self.running += running;
    }
}
