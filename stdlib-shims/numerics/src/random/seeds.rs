//! The hashing behind `SeedSequence`, after O'Neill's `seed_seq_fe`.

/// Spreads the entropy over the pool.
pub fn mix_entropy(entropy: &[u32], pool: &mut [u32]) {
    let (mut hash, size) = (hasher(0x43b0_d7e5, 0x931e_8875), pool.len());
    let mix = |x: u32, y: u32| fold(x.wrapping_mul(0xca01_f9dd).wrapping_sub(y.wrapping_mul(0x4973_f715)));
    for (at, word) in pool.iter_mut().enumerate() {
        *word = hash(entropy.get(at).copied().unwrap_or(0));
    }
    for from in 0..size {
        for to in (0..size).filter(|&to| to != from) {
            pool[to] = mix(pool[to], hash(pool[from]));
        }
    }
    for &extra in entropy.iter().skip(size) {
        for word in &mut *pool {
            *word = mix(*word, hash(extra));
        }
    }
}

/// The words that a pool seeds a generator with. They never end, unless the pool is empty.
pub fn seed_words(pool: &[u32]) -> impl Iterator<Item = u32> {
    pool.iter().copied().cycle().map(hasher(0x8b51_f9dd, 0x58f3_8ded))
}

/// A hash whose key moves on with every word.
fn hasher(mut key: u32, multiplier: u32) -> impl FnMut(u32) -> u32 {
    move |word| {
        let keyed = word ^ key;
        key = key.wrapping_mul(multiplier);
        fold(keyed.wrapping_mul(key))
    }
}

fn fold(word: u32) -> u32 {
    word ^ (word >> 16)
}
