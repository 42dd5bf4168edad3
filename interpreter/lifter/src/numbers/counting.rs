//! `math.comb`, `perm`, `factorial` and `lcm`, where the result fits in 64 bits.

use pyp_analyzer::ir::{Emit, Function, Math, Routine, Value};

use crate::builtin::Builtin;
use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;

/// What a routine gives for an error, or for a result that does not fit.
const UNFIT: i64 = -1;

static COMB: Routine = Routine { name: "math_comb", function: Function::Int2(comb) };
static PERM: Routine = Routine { name: "math_perm", function: Function::Int2(perm) };
static LCM: Routine = Routine { name: "math_lcm", function: Function::Int2(lcm) };

impl Lifter<'_> {
    pub(super) fn counting(&mut self, builtin: Builtin, args: &[Value]) -> Flow<Option<Value>> {
        let result = match (builtin, args) {
            (Builtin::Comb, [_, _]) => self.math(Math::Other(&COMB), args),
            (Builtin::Perm, [_, _]) => self.math(Math::Other(&PERM), args),
            (Builtin::Perm | Builtin::Factorial, &[n]) => self.math(Math::Other(&PERM), &[n, n]),
            (Builtin::Lcm, [_, _]) => self.math(Math::Other(&LCM), args),
            _ => return Ok(None),
        };
        self.natural(result, Doubt::Unusual).map(Some)
    }
}

/// The count is at least 2 to the number of steps taken, so both loops end or overflow within 64.
extern "C" fn comb(n: i64, k: i64) -> i64 {
    let step = |count: i64, taken: i64| match count.checked_mul(n - taken) {
        Some(product) => Some(product / (taken + 1)),
        None => (i128::from(count) * i128::from(n - taken) / i128::from(taken + 1)).try_into().ok(),
    };
    choosing(n, k, || (0..k.min(n - k)).try_fold(1, step))
}

extern "C" fn perm(n: i64, k: i64) -> i64 {
    choosing(n, k, || (0..k).try_fold(1i64, |count, taken| count.checked_mul(n - taken)))
}

extern "C" fn lcm(a: i64, b: i64) -> i64 {
    let (a, b) = (a.unsigned_abs(), b.unsigned_abs());
    (a / num_integer::gcd(a, b).max(1)).checked_mul(b).and_then(|it| it.try_into().ok()).unwrap_or(UNFIT)
}

fn choosing(n: i64, k: i64, count: impl FnOnce() -> Option<i64>) -> i64 {
    match k {
        _ if n < 0 || k < 0 => UNFIT,
        _ if k > n => 0,
        _ => count().unwrap_or(UNFIT),
    }
}
