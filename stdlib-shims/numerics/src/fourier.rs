//! Discrete Fourier transforms, in double precision.

use std::cell::RefCell;
use std::sync::Arc;

use num_complex::Complex64;
use pyp_dense::{Fft, plan_transform};

/// How many plans a thread keeps. Each is about as large as what it transforms.
const PLANS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transform {
    Forward,
    Inverse,
    /// Forward, of real numbers.
    FromReal,
    /// Inverse, of a Hermitian sequence of which only the first half is given.
    ToReal,
}

/// Transforms and scales each run of `len` numbers, in place. `len` is not 0.
pub fn transform(runs: &mut [Complex64], len: usize, kind: Transform, factor: f64) {
    if runs.is_empty() {
        return;
    }
    // The terms that are their own conjugates.
    let make_real = |run: &mut [Complex64]| {
        run[0].im = 0.0;
        if len.is_multiple_of(2) {
            run[len / 2].im = 0.0;
        }
    };
    let plan = plan(len, matches!(kind, Transform::Inverse | Transform::ToReal));
    let mut scratch = vec![Complex64::ZERO; plan.get_inplace_scratch_len()];
    for run in runs.chunks_exact_mut(len) {
        if kind == Transform::ToReal {
            make_real(run);
            (len / 2 + 1..len).for_each(|at| run[at] = run[len - at].conj());
        }
        plan.process_with_scratch(run, &mut scratch);
        if kind == Transform::FromReal {
            make_real(run);
        }
        if factor != 1.0 {
            run.iter_mut().for_each(|item| *item *= factor);
        }
    }
}

fn plan(len: usize, inverse: bool) -> Arc<dyn Fft<f64>> {
    type Recent = Vec<((usize, bool), Arc<dyn Fft<f64>>)>;
    thread_local!(static RECENT: RefCell<Recent> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        let known = recent.iter().position(|(key, _)| *key == (len, inverse)).map(|at| recent.remove(at).1);
        let plan = known.unwrap_or_else(|| plan_transform(len, inverse));
        recent.truncate(PLANS - 1);
        recent.insert(0, ((len, inverse), plan.clone()));
        plan
    })
}
