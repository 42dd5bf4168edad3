//! The decimal digits of everyday floats, by exact integer arithmetic.

/// The most places whose power of ten fits a word. All of those powers are also exact as floats.
const MOST_PLACES: u32 = 19;

/// `|float| * 10^places`, rounded to a whole number with ties to even.
pub(crate) fn scaled(float: f64, places: u32) -> Option<u64> {
    let bits = float.abs().to_bits();
    // The float is `mantissa / 2^shift`. Subnormals get a wrong mantissa, but round to zero either way.
    let (mantissa, shift) = (bits & ((1 << 52) - 1) | 1 << 52, 1075 - (bits >> 52) as i32);
    if places > MOST_PLACES || shift <= 0 {
        return None;
    }
    if shift >= 128 {
        return Some(0);
    }
    let product = u128::from(mantissa) * u128::from(10u64.pow(places));
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    u64::try_from(whole + u128::from(rest > half || (rest == half && whole & 1 == 1))).ok()
}

/// The float nearest to `digits / 10^places`. One division of exact operands rounds correctly.
pub(crate) fn nearest(digits: u64, places: u32) -> Option<f64> {
    (digits <= 1 << 53).then(|| digits as f64 / 10u64.pow(places) as f64)
}

/// Writes `digits / 10^places` at the end of `buffer`, and gives what it wrote.
pub(crate) fn spell(buffer: &mut [u8; 24], is_negative: bool, mut digits: u64, places: u32) -> &str {
    let mut start = buffer.len();
    let mut put = |byte| {
        start -= 1;
        buffer[start] = byte;
    };
    let mut written = 0;
    while digits > 0 || written <= places {
        if written == places && places > 0 {
            put(b'.');
        }
        put(b'0' + (digits % 10) as u8);
        (digits, written) = (digits / 10, written + 1);
    }
    if is_negative {
        put(b'-');
    }
    str::from_utf8(&buffer[start..]).expect("digits are ASCII")
}
