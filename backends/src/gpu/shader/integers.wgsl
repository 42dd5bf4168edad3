// Routines on integers. None can trap, whatever its operands, since a thread goes on after it has failed.
// A `u32` becomes an `i64` by way of `u64`, as an element does when it is loaded.

fn keep_if_latest(word: u32, stamp: u64, value: u64) {
    atomicMax(&results[word], (stamp << 32u) | (value >> 32u));
    atomicMax(&results[word + 1u], (stamp << 32u) | u64(u32(value)));
}

fn count_ones(a: i64) -> i64 {
    return i64(u64(countOneBits(u32(a)) + countOneBits(u32(a >> 32u))));
}

fn leading_zeros(a: i64) -> i64 {
    let high = u32(a >> 32u);
    return i64(u64(select(countLeadingZeros(high), 32u + countLeadingZeros(u32(a)), high == 0u)));
}

fn magnitude(a: i64) -> u64 {
    return u64(select(a, 0li - a, a < 0li));
}

fn add_overflows(a: i64, b: i64) -> bool {
    return (((a + b) ^ a) & ((a + b) ^ b)) < 0li;
}

fn sub_overflows(a: i64, b: i64) -> bool {
    return ((a ^ b) & (a ^ (a - b))) < 0li;
}

// The upper half of the product.
fn mul_high(a: u64, b: u64) -> u64 {
    let a_low = u64(u32(a));
    let b_low = u64(u32(b));
    let first = (a >> 32u) * b_low + ((a_low * b_low) >> 32u);
    let second = a_low * (b >> 32u) + u64(u32(first));
    return (a >> 32u) * (b >> 32u) + (first >> 32u) + (second >> 32u);
}

fn mul_overflows(a: i64, b: i64) -> bool {
    if (((a + 0x80000000li) | (b + 0x80000000li)) >> 32u) == 0li { return false; }
    return i64(mul_high(u64(a), u64(b))) - ((a >> 63u) & b) - ((b >> 63u) & a) != ((a * b) >> 63u);
}

// No GPU divides 64 bits in hardware.
fn quotient(a: u64, b: u64) -> u64 {
    if ((a | b) >> 32u) == 0lu { return u64(u32(a) / max(u32(b), 1u)); }
    return a / max(b, 1lu);
}

fn remainder(a: u64, b: u64) -> u64 {
    return a - quotient(a, b) * b;
}

fn truncating_div(a: i64, b: i64) -> i64 {
    let size = i64(quotient(magnitude(a), magnitude(b)));
    return select(size, 0li - size, (a ^ b) < 0li);
}

fn floor_div(a: i64, b: i64) -> i64 {
    let near = truncating_div(a, b);
    return near - i64(((a ^ b) < 0li) & (near * b != a));
}

fn floor_mod(a: i64, b: i64) -> i64 {
    return a - floor_div(a, b) * b;
}

// One step of long division, by a modulus whose top bit is set: what is left once 32 more bits have come down.
fn bring_down(rest: u64, digit: u32, modulus: u64) -> u64 {
    let high = modulus >> 32u;
    let low = u64(u32(modulus));
    var guess = min(rest / high, 0xfffffffflu);
    var left = rest - guess * high;
    if (left >> 32u) == 0lu && ((left << 32u) | u64(digit)) < guess * low {
        guess -= 1lu;
        left += high;
        if (left >> 32u) == 0lu && ((left << 32u) | u64(digit)) < guess * low { guess -= 1lu; }
    }
    return ((rest << 32u) | u64(digit)) - guess * modulus;
}

// Both factors are below the modulus, which is below 2 ** 63.
fn mul_mod(a: u64, b: u64, modulus: u64) -> u64 {
    if ((a | b) >> 32u) == 0lu { return remainder(a * b, modulus); }
    let shift = u32(leading_zeros(i64(modulus)));
    let low = (a << shift) * b;
    let rest = bring_down(mul_high(a << shift, b), u32(low >> 32u), modulus << shift);
    return bring_down(rest, u32(low), modulus << shift) >> shift;
}

fn reduced(a: i64, modulus: i64) -> u64 {
    if u64(a) < u64(modulus) { return u64(a); }
    return u64(floor_mod(a, modulus));
}

fn mul_add_mod(a: i64, b: i64, c: i64, given: i64) -> i64 {
    let modulus = max(given, 1li);
    let sum = mul_mod(reduced(a, modulus), reduced(b, modulus), u64(modulus)) + reduced(c, modulus);
    return i64(select(sum - u64(modulus), sum, sum < u64(modulus)));
}

fn pow_mod(base: i64, exponent: i64, given: i64) -> i64 {
    let modulus = max(given, 1li);
    var square = reduced(base, modulus);
    var power = u64(modulus != 1li);
    for (var left = exponent; 0li < left; left >>= 1u) {
        if (left & 1li) != 0li { power = mul_mod(power, square, u64(modulus)); }
        square = mul_mod(square, square, u64(modulus));
    }
    return i64(power);
}

fn int_pow(base: i64, exponent: i64) -> i64 {
    var square = base;
    var power = 1li;
    var overflows = (exponent >> 32u) != 0li;
    for (var left = u32(exponent); left != 0u; left >>= 1u) {
        if (left & 1u) != 0u {
            overflows |= mul_overflows(power, square);
            power *= square;
        }
        overflows |= (left != 1u) & mul_overflows(square, square);
        square *= square;
    }
    return select(power, -9223372036854775807li - 1li, overflows);
}

fn gcd(first: i64, second: i64) -> i64 {
    var a = magnitude(first);
    var b = magnitude(second);
    while b != 0lu {
        let rest = remainder(a, b);
        a = b;
        b = rest;
    }
    return i64(a);
}

// Newton's steps, from above.
fn isqrt(n: i64) -> i64 {
    if n < 1li { return 0li; }
    var root = 1lu << u32((65li - leading_zeros(n)) >> 1u);
    loop {
        let nearer = (root + quotient(u64(n), root)) >> 1u;
        if root <= nearer { break; }
        root = nearer;
    }
    return i64(root);
}
