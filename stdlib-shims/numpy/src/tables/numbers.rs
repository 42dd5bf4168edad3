//! Reads one field as a number. Unlike Python's `int` and `float`, it takes only ASCII digits and no underscores.

use pyp_ufuncs::{DType, Kind, Scalar};

use super::fields::is_space;

/// Floats are left in double precision, for [`Scalar::write`] to round.
pub(super) fn parse(field: &str, dtype: DType) -> Option<Scalar> {
    let field = field.trim_matches(is_space);
    let words = match dtype.kind() {
        Kind::Bool => [(field.parse::<i64>().ok()? != 0).into(), 0],
        Kind::Unsigned if field.starts_with('-') => return None,
        Kind::Unsigned | Kind::Signed => {
            let (least, most) = dtype.range();
            [field.parse::<i128>().ok().filter(|value| (least..=most).contains(value))? as u64, 0]
        }
        Kind::Float => [field.parse::<f64>().ok()?.to_bits(), 0],
        Kind::Complex => complex(field)?.map(f64::to_bits),
    };
    Some(Scalar { dtype, words })
}

/// `1`, `2j`, `1+2j`, or `1+-2j` as old versions of `savetxt` wrote it, each perhaps in parentheses.
fn complex(field: &str) -> Option<[f64; 2]> {
    let field = match field.strip_prefix('(') {
        Some(inside) => inside.strip_suffix(')')?.trim_start_matches(is_space),
        None => field,
    };
    let Some(parts) = field.strip_suffix('j') else { return Some([field.parse().ok()?, 0.0]) };
    let starts_imaginary = |pair: &[u8]| matches!(pair[1], b'+' | b'-') && !matches!(pair[0], b'e' | b'E');
    let Some(before) = parts.as_bytes().windows(2).position(starts_imaginary) else {
        return Some([0.0, parts.parse().ok()?]);
    };
    let (real, imaginary) = parts.split_at(before + 1);
    Some([real.parse().ok()?, imaginary.strip_prefix('+').unwrap_or(imaginary).parse().ok()?])
}
