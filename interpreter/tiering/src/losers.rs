//! Stops watching a module of the standard library once compiling its loops has lost enough time.
//!
//! Its loops are alike: where one needs the interpreter at each step, as in a parser, so do the rest.

use std::time::Duration;

use rustc_hash::FxHashMap;
use rustpython_vm::Py;
use rustpython_vm::builtins::PyCode;

use crate::version::Visit;

const BEARABLE: Duration = Duration::from_millis(20);

/// The seconds that each module has lost, or if negative has saved, by the address of its interned file name.
#[derive(Default)]
pub struct Losers(FxHashMap<usize, f64>);

impl Losers {
    pub fn has(&self, code: &Py<PyCode>) -> bool {
        self.0.get(&key(code)).is_some_and(|&lost| lost > BEARABLE.as_secs_f64())
    }

    /// For an attempt to enter compiled code, which took this `time` with any compiling and its visit.
    pub fn charge(&mut self, code: &Py<PyCode>, time: Duration, visit: Option<&Visit>) {
        let interpreted = visit.map_or(0.0, |it| it.saving + (it.running + it.moving + it.recording).as_secs_f64());
        *self.0.entry(key(code)).or_default() += time.as_secs_f64() - interpreted;
    }
}

fn key(code: &Py<PyCode>) -> usize {
    std::ptr::from_ref(code.source_path()).addr()
}
