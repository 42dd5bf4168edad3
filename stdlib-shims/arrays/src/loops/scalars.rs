//! A ufunc's loop for single elements, to be found once and kept.

use pyp_ufuncs::{DType, Faults, Scalar, Signature, Ufunc};

use super::{Kernel, Node};

/// For a ufunc with one result.
#[derive(Clone, Copy)]
pub struct ScalarLoop(&'static Kernel);

impl ScalarLoop {
    /// It casts inputs of these types to the signature's.
    pub fn new(ufunc: Ufunc, signature: &Signature, inputs: &[DType]) -> Self {
        let node = Node::on_leaves(ufunc, signature);
        Self(Kernel::for_scalars(node, inputs.iter().copied()))
    }

    /// The inputs must be of the types that it was made for.
    #[inline]
    pub fn run(self, inputs: &[Scalar]) -> (Scalar, Faults) {
        let ([result, _], faults) = self.0.on_scalars(inputs);
        (result, faults)
    }
}
