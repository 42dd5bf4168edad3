//! A generator's whole state, and the uniform draws that all others are made of.

use super::Engine;

#[derive(Clone, Debug)]
pub struct Stream {
    pub engine: Engine,
    /// Whether to draw as `RandomState` does. Both kinds of generator can share a stream, so each sets this first.
    pub legacy: bool,
    /// The upper half of the last word that was split. NumPy shows it in `state` even once it is used.
    pub half: u32,
    pub has_half: bool,
    /// The polar method makes normal deviates in pairs.
    pub spare_normal: Option<f64>,
}

impl Stream {
    pub fn new(engine: Engine) -> Self {
        Self { engine, legacy: false, half: 0, has_half: false, spare_normal: None }
    }

    #[inline]
    pub fn bits64(&mut self) -> u64 {
        match &mut self.engine {
            Engine::Mt19937(twister) => u64::from(twister.output()) << 32 | u64::from(twister.output()),
            engine => engine.raw(),
        }
    }

    #[inline]
    pub fn bits32(&mut self) -> u32 {
        if let Engine::Mt19937(twister) = &mut self.engine {
            return twister.output();
        }
        self.has_half = !self.has_half;
        if !self.has_half {
            return self.half;
        }
        let word = self.engine.raw();
        self.half = (word >> 32) as u32;
        word as u32
    }

    /// Uniform on [0, 1).
    #[inline]
    pub fn unit(&mut self) -> f64 {
        let bits = match &mut self.engine {
            Engine::Mt19937(twister) => u64::from(twister.output() >> 5) << 26 | u64::from(twister.output() >> 6),
            engine => engine.raw() >> 11,
        };
        bits.cast_signed() as f64 / (1u64 << 53) as f64
    }

    pub fn unit_single(&mut self) -> f32 {
        (self.bits32() >> 8) as f32 / (1 << 24) as f32
    }

    /// Uniform on (0, 1).
    pub(super) fn positive_unit(&mut self) -> f64 {
        loop {
            let unit = self.unit();
            if unit > 0.0 {
                return unit;
            }
        }
    }
}
