//! The generators of raw bits.

const PCG_MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const DXSM_MULTIPLIER: u64 = 0xda94_2042_e4dd_58b5;
const KEY_LEN: usize = 624;

#[derive(Clone, Debug)]
pub enum Engine {
    Pcg64 { state: u128, increment: u128 },
    Pcg64Dxsm { state: u128, increment: u128 },
    Sfc64([u64; 4]),
    Philox(Box<Philox>),
    Mt19937(Box<Twister>),
}

#[derive(Clone, Debug)]
pub struct Philox {
    counter: [u64; 4],
    key: [u64; 2],
    block: [u64; 4],
    used: usize,
}

#[derive(Clone, Debug)]
pub struct Twister {
    key: [u32; KEY_LEN],
    used: usize,
}

impl Engine {
    /// The inverse of [`Engine::words`], given NumPy's name for the generator.
    pub fn from_words(name: &str, words: &[u64]) -> Option<Self> {
        let wide = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
        Some(match (name, words) {
            ("PCG64", &[a, b, c, d]) => Self::Pcg64 { state: wide(a, b), increment: wide(c, d) },
            ("PCG64DXSM", &[a, b, c, d]) => Self::Pcg64Dxsm { state: wide(a, b), increment: wide(c, d) },
            ("SFC64", &[a, b, c, d]) => Self::Sfc64([a, b, c, d]),
            ("Philox", &[a, b, c, d, k, l, w, x, y, z, used @ 0..=4]) => {
                let (counter, key, block) = ([a, b, c, d], [k, l], [w, x, y, z]);
                Self::Philox(Box::new(Philox { counter, key, block, used: used as usize }))
            }
            ("MT19937", [key @ .., used]) if key.len() == KEY_LEN && *used <= KEY_LEN as u64 => {
                Self::Mt19937(Box::new(Twister { key: std::array::from_fn(|at| key[at] as u32), used: *used as usize }))
            }
            _ => return None,
        })
    }

    /// The whole state, in the order of the fields. The high half of a 128-bit number comes first.
    pub fn words(&self) -> Vec<u64> {
        match self {
            &(Self::Pcg64 { state, increment } | Self::Pcg64Dxsm { state, increment }) => {
                vec![(state >> 64) as u64, state as u64, (increment >> 64) as u64, increment as u64]
            }
            Self::Sfc64(words) => words.to_vec(),
            Self::Philox(it) => [&it.counter[..], &it.key, &it.block, &[it.used as u64]].concat(),
            Self::Mt19937(it) => it.key.iter().map(|&word| word.into()).chain([it.used as u64]).collect(),
        }
    }

    /// A Mersenne Twister, seeded as its authors seed it from one word.
    pub fn twister_from_word(seed: u32) -> Self {
        Self::Mt19937(Twister::new(seed))
    }

    /// A Mersenne Twister, seeded as its authors seed it from several words.
    pub fn twister_from_words(seed: &[u32]) -> Self {
        let mut twister = Twister::new(19_650_218);
        let (key, mut at) = (&mut twister.key, 1);
        let mut stir = |multiplier: u32, addend: &dyn Fn(usize) -> u32| {
            key[at] = (key[at] ^ Twister::spread(key[at - 1], multiplier)).wrapping_add(addend(at));
            at += 1;
            if at == KEY_LEN {
                (key[0], at) = (key[KEY_LEN - 1], 1);
            }
        };
        for (index, word) in seed.iter().enumerate().cycle().take(KEY_LEN.max(seed.len())) {
            stir(1_664_525, &|_| word.wrapping_add(index as u32));
        }
        for _ in 1..KEY_LEN {
            stir(1_566_083_941, &|at| (at as u32).wrapping_neg());
        }
        key[0] = 1 << 31;
        Self::Mt19937(twister)
    }

    /// The next output: 32 bits from the Mersenne Twister, and 64 from the others.
    #[inline]
    pub fn raw(&mut self) -> u64 {
        match self {
            Self::Pcg64 { state, increment } => {
                *state = state.wrapping_mul(PCG_MULTIPLIER).wrapping_add(*increment);
                ((*state >> 64) as u64 ^ *state as u64).rotate_right((*state >> 122) as u32)
            }
            _ => self.other_raw(),
        }
    }

    fn other_raw(&mut self) -> u64 {
        match self {
            Self::Pcg64 { .. } => self.raw(),
            Self::Pcg64Dxsm { state, increment } => {
                let (high, low) = ((*state >> 64) as u64, *state as u64 | 1);
                *state = state.wrapping_mul(DXSM_MULTIPLIER.into()).wrapping_add(*increment);
                let mixed = (high ^ (high >> 32)).wrapping_mul(DXSM_MULTIPLIER);
                (mixed ^ (mixed >> 48)).wrapping_mul(low)
            }
            Self::Sfc64(words) => {
                let [a, b, c, count] = *words;
                let output = a.wrapping_add(b).wrapping_add(count);
                let rotated = c.rotate_left(24).wrapping_add(output);
                *words = [b ^ (b >> 11), c.wrapping_mul(9), rotated, count.wrapping_add(1)];
                output
            }
            Self::Philox(philox) => philox.output(),
            Self::Mt19937(twister) => twister.output().into(),
        }
    }
}

impl Philox {
    fn output(&mut self) -> u64 {
        if self.used == self.block.len() {
            self.refill();
        }
        self.used += 1;
        self.block[self.used - 1]
    }

    fn refill(&mut self) {
        for word in &mut self.counter {
            *word = word.wrapping_add(1);
            if *word != 0 {
                break;
            }
        }
        let (mut block, mut key) = (self.counter, self.key);
        for _ in 0..10 {
            let first = u128::from(block[0]) * 0xd2e7_470e_e14c_6c93;
            let second = u128::from(block[2]) * 0xca5a_8263_9512_1157;
            let (high_first, high_second) = ((first >> 64) as u64, (second >> 64) as u64);
            block = [high_second ^ block[1] ^ key[0], second as u64, high_first ^ block[3] ^ key[1], first as u64];
            key = [key[0].wrapping_add(0x9e37_79b9_7f4a_7c15), key[1].wrapping_add(0xbb67_ae85_84ca_a73b)];
        }
        (self.block, self.used) = (block, 0);
    }
}

impl Twister {
    fn new(seed: u32) -> Box<Self> {
        let mut key = [seed; KEY_LEN];
        for at in 1..KEY_LEN {
            key[at] = Self::spread(key[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        Box::new(Self { key, used: KEY_LEN })
    }

    fn spread(word: u32, multiplier: u32) -> u32 {
        (word ^ (word >> 30)).wrapping_mul(multiplier)
    }

    #[inline]
    pub(super) fn output(&mut self) -> u32 {
        if self.used >= KEY_LEN {
            self.twist();
        }
        let mut word = self.key[self.used];
        self.used += 1;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    #[cold]
    fn twist(&mut self) {
        const AHEAD: usize = 397;
        let next = |this: u32, after: u32, ahead: u32| {
            let joined = (this & 0x8000_0000) | (after & 0x7fff_ffff);
            ahead ^ (joined >> 1) ^ ((joined & 1).wrapping_neg() & 0x9908_b0df)
        };
        // Split where the indices wrap, so that each loop vectorises.
        let key = &mut self.key;
        for at in 0..KEY_LEN - AHEAD {
            key[at] = next(key[at], key[at + 1], key[at + AHEAD]);
        }
        for at in KEY_LEN - AHEAD..KEY_LEN - 1 {
            key[at] = next(key[at], key[at + 1], key[at + AHEAD - KEY_LEN]);
        }
        key[KEY_LEN - 1] = next(key[KEY_LEN - 1], key[0], key[AHEAD - 1]);
        self.used = 0;
    }
}
