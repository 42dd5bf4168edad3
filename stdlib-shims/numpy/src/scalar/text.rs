//! How scalars print: with the fewest digits that tell a value from its neighbours in its own type.

use std::sync::atomic::{AtomicBool, Ordering};

use half::f16;
use pyp_ufuncs::{DType, Kind, Scalar};

/// Set by the print option `legacy`. Before NumPy 2, `repr` did not name the type.
pub(super) static HAS_PLAIN_REPR: AtomicBool = AtomicBool::new(false);

pub(super) fn repr(value: Scalar) -> String {
    match value.dtype {
        _ if HAS_PLAIN_REPR.load(Ordering::Relaxed) => str(value),
        DType::Bool => format!("np.{}_", str(value)),
        dtype => format!("np.{dtype}({})", str(value).trim_matches(['(', ')'])),
    }
}

pub(super) fn str(value: Scalar) -> String {
    let [real, imaginary] = value.words.map(f64::from_bits);
    let part = value.dtype.part();
    match value.dtype.kind() {
        Kind::Bool => if value.words[0] != 0 { "True" } else { "False" }.into(),
        Kind::Unsigned => value.words[0].to_string(),
        Kind::Signed => value.words[0].cast_signed().to_string(),
        Kind::Float => float(real, part, ".0"),
        Kind::Complex if value.words[0] == 0 => format!("{}j", float(imaginary, part, "")),
        Kind::Complex => {
            let imaginary = float(imaginary, part, "");
            format!("({}{}{imaginary}j)", float(real, part, ""), if imaginary.starts_with('-') { "" } else { "+" })
        }
    }
}

/// `ending` follows a whole number that has no exponent.
fn float(value: f64, dtype: DType, ending: &str) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let (sign, size) = (if value.is_sign_negative() { "-" } else { "" }, value.abs());
    let (shortest, too_large) = match dtype {
        DType::Float16 => (shortest_half(size), 1e3),
        DType::Float32 => {
            (even_on_tie(format!("{:e}", size as f32), size, |text| text.parse() == Ok(size as f32)), 1e6)
        }
        _ => (even_on_tie(format!("{size:e}"), size, |text| text.parse() == Ok(size)), 1e16),
    };
    let (mantissa, exponent) = shortest.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    if size != 0.0 && !(1e-4..too_large).contains(&size) {
        return format!("{sign}{mantissa}e{exponent:+03}");
    }
    let digits = mantissa.replace('.', "");
    match usize::try_from(exponent + 1) {
        Ok(whole) if whole >= digits.len() => format!("{sign}{digits:0<whole$}{ending}"),
        Ok(whole @ 1..) => format!("{sign}{}.{}", &digits[..whole], &digits[whole..]),
        _ => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
    }
}

/// When two shortest forms are equally near, Rust takes the greater, and NumPy the even one.
fn even_on_tie(shortest: String, size: f64, reads_back: impl Fn(&str) -> bool) -> String {
    let decimals = shortest.find('e').map_or(0, |end| end.saturating_sub(2));
    let rounded = format!("{size:.decimals$e}");
    if reads_back(&rounded) { rounded } else { shortest }
}

fn shortest_half(size: f64) -> String {
    let bits = f16::from_f64(size).to_bits();
    let halfway = |to: u16| (size + f16::from_bits(to).to_f64().min(65536.0)) / 2.0;
    let (low, high) = (halfway(bits.saturating_sub(1)), halfway(bits + 1));
    let reads_back = |text: &String| {
        text.parse()
            .is_ok_and(|read: f64| low < read && read < high || bits.is_multiple_of(2) && (read == low || read == high))
    };
    // Above a power of two the neighbour is twice as far, so a form that is not the nearest can still read back.
    let forms = (0..5).flat_map(|decimals| [size, size * (1.0 + 1.0 / 4096.0)].map(|x| format!("{x:.decimals$e}")));
    forms.into_iter().find(reads_back).expect("five digits tell all halves apart")
}
