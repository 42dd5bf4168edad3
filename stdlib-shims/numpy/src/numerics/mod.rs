//! Products, linear algebra, Fourier transforms and random numbers: the bindings of `pyp-numerics`.

mod distributions;
mod fourier;
mod integers;
mod linalg;
mod matrices;
mod products;
mod stream;

use crate::Names;

pub(crate) fn define(names: &mut Names) {
    products::define(names);
    linalg::define(names);
    fourier::define(names);
    stream::define(names);
}
