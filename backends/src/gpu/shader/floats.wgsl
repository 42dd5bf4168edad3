// Routines on floats. GPUs flush `f32` denormals, so those are only ever held as `f64`s or as bits.

fn is_finite(x: f64) -> bool {
    return (u32(bitcast<u64>(x) >> 32u) & 0x7ff00000u) != 0x7ff00000u;
}

fn with_sign(size: f64, signed_one: f64) -> f64 {
    let top = 1lu << 63u;
    return bitcast<f64>((bitcast<u64>(size) & ~top) | (bitcast<u64>(signed_one) & top));
}

// A NaN that was made here may not have the sign that the CPU would give it.
fn copy_sign(x: f64, y: f64) -> f64 {
    ok &= (y == y) | !(x == x);
    return with_sign(x, y);
}

// Adding a large number rounds away the bits below its last.
fn round_beside(x: f64, large: f64) -> f64 {
    return with_sign((abs(x) + large) - large, x);
}

// WGSL's own `round`, `floor`, `ceil` and `trunc` of an `f64` are inexact on lavapipe, unless the CPU has AVX-512.
fn nearest_whole(x: f64) -> f64 {
    return select(x, round_beside(x, 0x1p52lf), abs(x) < 0x1p52lf);
}

fn whole_below(x: f64) -> f64 {
    let near = nearest_whole(x);
    return select(near, near - 1.0lf, x < near);
}

fn whole_above(x: f64) -> f64 {
    let near = nearest_whole(x);
    return with_sign(select(near, near + 1.0lf, near < x), x);
}

fn whole_part(x: f64) -> f64 {
    return with_sign(whole_below(abs(x)), x);
}

fn nearest_single(x: f64) -> f64 {
    if abs(x) < 0x1p-126lf { return round_beside(x, 0x1p-97lf); }
    return f64(f32(x));
}

fn from_single(bits: u32) -> f64 {
    if (bits & 0x7f800000u) == 0u {
        return bitcast<f64>(bitcast<u64>(f64(bits & 0x7fffffu) * 0x1p-149lf) | (u64(bits >> 31u) << 63u));
    }
    return f64(bitcast<f32>(bits));
}

fn to_single(x: f64) -> u32 {
    if abs(x) < 0x1p-126lf {
        return u32(bitcast<u64>(abs(x) + 0x1p-97lf)) | (u32(bitcast<u64>(x) >> 63u) << 31u);
    }
    return bitcast<u32>(f32(x));
}

fn nearest_half(x: f64) -> f64 {
    let exponent = clamp(u32(bitcast<u64>(abs(x)) >> 52u), 1009u, 1039u);
    let near = round_beside(x, bitcast<f64>(u64(exponent + 42u) << 52u));
    return select(near, with_sign(bitcast<f64>(0x7fflu << 52u), x), 65504.0lf < abs(near));
}

// Long division of the significands, eleven bits at a time.
fn fmod(x: f64, y: f64) -> f64 {
    if !is_finite(x) || !(0.0lf < abs(y)) { return (x * y) / (x * y); }
    let top = bitcast<u64>(abs(x));
    let bottom = bitcast<u64>(abs(y));
    if top < bottom { return x; }
    let top_scale = max(top >> 52u, 1lu) - 1lu;
    let scale = max(bottom >> 52u, 1lu) - 1lu;
    let divisor = bottom - (scale << 52u);
    var rest = (top - (top_scale << 52u)) % divisor;
    for (var gap = u32(top_scale - scale); gap != 0u; gap -= min(gap, 11u)) {
        rest = (rest << min(gap, 11u)) % divisor;
    }
    let shift = min(u64(leading_zeros(i64(rest)) - 11li), scale);
    return with_sign(bitcast<f64>(select((rest << u32(shift)) + ((scale - shift) << 52u), 0lu, rest == 0lu)), x);
}

fn patched_fmod(is_exact: bool, shortcut: f64, x: f64, y: f64) -> f64 {
    if is_exact { return shortcut; }
    return fmod(x, y);
}

// What rounding takes from `a + b`.
fn sum_error(a: f64, b: f64) -> f64 {
    let from_b = (a + b) - a;
    return (a - ((a + b) - from_b)) + (b - from_b);
}

fn upper_half(x: f64) -> f64 {
    return bitcast<f64>(((bitcast<u64>(x) + (1lu << 26u)) >> 27u) << 27u);
}

// `a * b + c` with one rounding, for an adapter whose `fma` has two. The small parts of the exact result are summed to
// an odd neighbour, which cannot mislead the last rounding. It fails where one of them might overflow or underflow.
fn fused(a: f64, b: f64, c: f64) -> f64 {
    let product = a * b;
    if a == 0.0lf || b == 0.0lf || !is_finite(a) || !is_finite(b) { return product + c; }
    if !is_finite(c) { return c; }
    ok &= (0x1p-900lf < min(min(abs(a), abs(b)), abs(product)));
    ok &= (max(max(abs(a), abs(b)), max(abs(product), abs(c))) < 0x1p1000lf);
    let a_high = upper_half(a);
    let b_high = upper_half(b);
    let rough = ((a_high * b_high - product) + a_high * (b - b_high)) + (a - a_high) * b_high;
    let product_error = rough + (a - a_high) * (b - b_high);
    let error = sum_error(c, product);
    let small = bitcast<i64>(error + product_error);
    let lost = sum_error(error, product_error);
    let toward_zero = small + ((small ^ bitcast<i64>(lost)) >> 63u);
    return (c + product) + bitcast<f64>(select(toward_zero | 1li, small, lost == 0.0lf));
}
