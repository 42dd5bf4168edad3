//! Constants: ordinary ones, and those at the edges of machine types.

use super::Generator;

#[rustfmt::skip]
const AWKWARD_INTS: &[&str] = &[
    "0", "(-1)", "True", "False", "255", "256", "2147483647", "2147483648", "(-2147483648)", "(-2147483649)",
    "4294967295", "4294967296", "3037000500", "9007199254740991", "9007199254740992", "9007199254740993",
    "(-9007199254740993)", "4611686018427387904", "9223372036854775000", "9223372036854775807", "9223372036854775808",
    "(-9223372036854775807)", "(-9223372036854775808)", "(-9223372036854775809)", "18446744073709551615",
    "18446744073709551616", "6364136223846793005", "1000000000000000000000000000007", "(-170141183460469231731687303715884105728)",
];

#[rustfmt::skip]
const AWKWARD_FLOATS: &[&str] = &[
    "0.0", "(-0.0)", "NAN", "NAN", "math.inf", "(-math.inf)", "(math.inf - math.inf)", "1e308", "(-1.7e308)", "1e155",
    "5e-324", "1e-160", "2.2250738585072014e-308", "9007199254740992.0", "9223372036854775808.0",
    "(-9223372036854775808.0)", "1e16", "1e22", "0.5", "2.5", "(-1.5)", "0.49999999999999994", "2.675", "710.0",
];

/// What turns up where a number was expected. Never a sequence, which a large int could multiply.
const STRANGERS: &[&str] = &["None", "True", "2.5", "3", "0", "(-0.0)", "1j", "18446744073709551616"];

impl Generator {
    pub(super) fn int_literal(&mut self) -> String {
        if self.chance(self.wild) {
            return self.awkward_int();
        }
        bracket(match self.rng.u8(..8) {
            0 => self.rng.i32(-1000..100_000),
            1 | 2 => self.rng.i32(-20..100),
            _ => self.rng.i32(1..10),
        })
    }

    pub(super) fn float_literal(&mut self) -> String {
        if self.chance(self.wild) {
            return self.awkward_float();
        }
        let value = f64::from(self.rng.i32(-30..100)) / self.pick(&[1.0, 4.0, 10.0, 10.0, 7.0, 100.0]);
        bracket(format!("{value:?}"))
    }

    pub(super) fn awkward_int(&mut self) -> String {
        self.pick(AWKWARD_INTS).to_owned()
    }

    pub(super) fn awkward_float(&mut self) -> String {
        self.pick(AWKWARD_FLOATS).to_owned()
    }

    pub(super) fn stranger(&mut self) -> String {
        self.pick(STRANGERS).to_owned()
    }
}

fn bracket(number: impl ToString) -> String {
    let text = number.to_string();
    if text.starts_with('-') { format!("({text})") } else { text }
}
