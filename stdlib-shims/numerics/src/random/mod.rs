//! NumPy's random streams: the same numbers for the same seed.
//!
//! Each sampler is a published algorithm. Which one, how many words it takes, and the order of its arithmetic are all
//! visible in the stream, so none of them can be improved. `Generator` and `RandomState` often differ in them.

mod continuous;
mod counts;
mod engines;
mod integers;
mod layers;
mod seeds;
mod stream;
mod table;
mod ziggurat;

pub use engines::Engine;
pub use integers::Bounded;
pub use seeds::{mix_entropy, seed_words};
pub use stream::Stream;
pub use table::{
    Arguments, DISTRIBUTIONS, Distribution, Draw, EXPONENTIAL_BY_INVERSION, NORMAL, Parameter, Rule, UNIT,
};
