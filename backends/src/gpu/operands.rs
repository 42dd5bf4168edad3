//! The numbers that an adapter's arithmetic is tested on.
//!
//! GPUs divide and take roots by refining a guess. One that refines too little is right for nearly all operands, so
//! awkward and random ones would not show it. These include some whose result is all but halfway between two floats.

const INTEGERS: [i64; 12] = [
    0,
    1,
    -1,
    7,
    -13,
    1 << 31,
    (1 << 32) + 5,
    3_037_000_500,
    -3_037_000_499,
    0x1234_5678_9abc_def1,
    i64::MIN,
    i64::MAX,
];
/// The third line has ties for `float32`, one that rounds down and one up.
#[rustfmt::skip]
const FLOATS: [f64; 22] = [
    0.0, -0.0, 1.0, 0.1, -0.7, 2.5, -3.5, 1.0 / 3.0, 123_456.789, 1.000_000_000_000_000_2, 9_007_199_254_740_993.0,
    5e-324, -1.7e-310, 1e-40, 1.3e-20, 3.5e38, 1.7e308, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
    16_777_217.0, 16_777_219.0,
];
/// How many quotients and how many roots are hard to round.
const HARD: u64 = 128;
/// A point halfway between two floats is an odd number of this many bits, times a power of two.
const HALFWAY: u32 = f64::MANTISSA_DIGITS + 1;

pub fn integers() -> Vec<[u64; 3]> {
    pairs(&INTEGERS.map(i64::cast_unsigned)).collect()
}

pub fn floats() -> Vec<[u64; 3]> {
    let hard = (0..HARD).flat_map(|n| {
        let ((dividend, divisor), square) = (hard_quotient(n), hard_root(n));
        [[dividend, divisor, -square], [square, divisor, dividend]].map(|case| case.map(f64::to_bits))
    });
    pairs(&FLOATS.map(f64::to_bits)).chain(hard).collect()
}

/// Each pair of the values, with a third that varies.
fn pairs(values: &[u64]) -> impl Iterator<Item = [u64; 3]> {
    let count = values.len();
    (0..count * count).map(move |n| [n / count, n, n / count + 3 * n].map(|it| values[it % count]))
}

/// The product of a halfway point and the divisor ends in zeros and a 1, or in ones. So a float is just beside it.
fn hard_quotient(n: u64) -> (f64, f64) {
    let divisor = n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11 | 1 << 52 | 1;
    let halfway = solve(|guess, bit| guess.wrapping_mul(divisor) >> bit & 1 == 0);
    ((u128::from(halfway) * u128::from(divisor)) as f64, divisor as f64)
}

/// Likewise the square of a halfway point. Every odd square is 1 more than a multiple of 8.
fn hard_root(n: u64) -> f64 {
    let excess = 8 * n.wrapping_sub(HARD / 2).cast_signed() + 1;
    let halfway = solve(|guess, bit| guess.wrapping_mul(guess).wrapping_sub_signed(excess) >> (bit + 1) & 1 == 0);
    u128::from(halfway).pow(2) as f64
}

/// An odd number, found from its lowest bit up: a bit is set unless the guess `holds` without it. It is negated if that
/// makes it as long as a halfway point.
fn solve(holds: impl Fn(u64, u32) -> bool) -> u64 {
    let found = (1..HALFWAY).fold(1, |guess, bit| guess | u64::from(!holds(guess, bit)) << bit);
    found.max((1 << HALFWAY) - found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_results_are_all_but_halfway_between_two_floats() {
        let is_halfway = |result: f64, error: f64| (error.abs() / (result.next_up() - result) - 0.5).abs() < 1e-9;
        for n in 0..HARD {
            let ((dividend, divisor), square) = (hard_quotient(n), hard_root(n));
            let (quotient, root) = (dividend / divisor, square.sqrt());
            assert!(is_halfway(quotient, quotient.mul_add(divisor, -dividend) / divisor), "quotient {n}");
            assert!(is_halfway(root, root.mul_add(root, -square) / (2.0 * root)), "root {n}");
        }
    }
}
