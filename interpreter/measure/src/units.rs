//! Times and ratios for people to read, to three digits.

use std::fmt::{self, Display, Formatter};

/// Shown in the unit that suits it, as in `21.6 ms`.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub f64);

/// Shown as in `3.40×`.
#[derive(Clone, Copy, Debug)]
pub struct Ratio(pub f64);

impl Display for Seconds {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
        let (size, unit) = units.into_iter().find(|(size, _)| self.0 >= 0.9995 * size).unwrap_or((1e-9, "ns"));
        f.pad(&format!("{} {unit}", three_digits(self.0 / size)))
    }
}

impl Display for Ratio {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}×", three_digits(self.0)))
    }
}

fn three_digits(number: f64) -> String {
    let decimals = match number {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let shown = [0.0, 4.2e-8, 0.009_999, 0.216, 0.999_9, 1234.4].map(|seconds| Seconds(seconds).to_string());
        assert_eq!(shown, ["0 ns", "42.0 ns", "10.0 ms", "216 ms", "1.00 s", "1234 s"]);
        assert_eq!([0.013, 3.4, 250.0].map(|ratio| Ratio(ratio).to_string()), ["0.013×", "3.40×", "250×"]);
    }
}
