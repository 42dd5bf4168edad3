//! Elementwise loops: broadcasting, casts, the order of results, and overlap.
//!
//! A call becomes an [`Expression`], whose kernel is found by its recipe. A pass then feeds that the operands' runs.

mod copies;
mod expression;
mod flat;
mod kernel;
mod parts;
mod pass;
mod scalars;
mod strided;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use pyp_ufuncs::{DType, Faults, Scalar, Signature, Ufunc};
use smallvec::{SmallVec, smallvec};

pub use copies::{assign, assign_where, cast_scalar};
pub(crate) use expression::{Deferred, Expression};
pub use expression::{Label, has_late_faults, take_late_faults};
pub(crate) use kernel::{Kernel, Node, Source};
pub(crate) use pass::{Pass, Room, Stage, share, tasks};
pub use scalars::ScalarLoop;
pub(crate) use strided::{Nest, Strided, View};

use crate::order::{Axes, loop_order};
use crate::{Array, Error, Order, Result, Shape, broadcast_shapes, show_shape};

/// The fewest elements for which fusing saves more than it costs.
pub const WORTH_DEFERRING: usize = 12_000;
/// Fewer elements than this are never worth threads, so they may take the quick ways.
pub(crate) const SMALL: usize = 4096;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Array(&'a Array),
    Scalar(Scalar),
}

/// Inputs are cast to the signature's types, and results to those of `outs`, whatever that loses.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub ufunc: Ufunc,
    pub signature: &'a Signature,
    pub inputs: &'a [Input<'a>],
    /// A result that has none goes to a new array.
    pub outs: &'a [Option<&'a Array>],
    /// Booleans. Where they are false, an output stays as it is.
    pub mask: Option<&'a Array>,
    pub order: Order,
}

/// Gives the outputs. Inputs may overlap them in any way: all are as if read first.
pub fn elementwise(call: &Call<'_>) -> Result<(SmallVec<[Array; 2]>, Faults)> {
    if call.signature.outputs.len() == 1 {
        return elementwise_one(call).map(|(result, faults)| (smallvec![result], faults));
    }
    let (shape, order) = call.loops()?;
    let nest = Nest { shape: &shape, order: &order };
    let results = [call.output(0, nest)?, call.output(1, nest)?];
    let faults = run(&|sources| call.node(sources), call.inputs, &results.each_ref(), call.mask, nest)?;
    Ok((results.into(), faults))
}

/// The same, for a ufunc with one result.
#[inline]
pub fn elementwise_one(call: &Call<'_>) -> Result<(Array, Faults)> {
    let model = flat::model(call.inputs).filter(|_| call.mask.is_none() && call.order == Order::K);
    let flat = |out: &Array, is_new| flat::run(Node::on_leaves(call.ufunc, call.signature), call.inputs, out, is_new);
    let dtype = call.signature.outputs[0];
    match (model, call.outs.first().copied().flatten()) {
        (Some(model), None) if dtype == dtype.part() => {
            let result = model.unfilled_like(dtype)?;
            let faults = flat(&result, true).expect("a new array overlaps nothing");
            Ok((result, faults))
        }
        (Some(model), Some(out))
            if out.writable
                && flat::is_like(out, model)
                && let Some(faults) = flat(out, false) =>
        {
            Ok((out.clone(), faults))
        }
        _ => call.in_nest(),
    }
}

/// Gives the result without computing it, if that is safe and may pay. An operation that uses it then computes it in
/// its own pass. Its faults come from [`take_late_faults`], under `label`.
pub fn defer(call: &Call<'_>, label: Label) -> Result<Option<Array>> {
    let is_exported = call.inputs.iter().filter_map(|input| input.array()).any(|array| array.buffer.is_exported());
    let may_raise = call.ufunc == Ufunc::Power && call.signature.inputs[1].is_integer();
    let has_out = call.outs.iter().any(Option::is_some) || call.mask.is_some();
    if !call.is_large() || is_exported || may_raise || has_out || call.ufunc.nout() > 1 {
        return Ok(None);
    }
    let (shape, order) = call.loops()?;
    let size = shape.iter().fold(1, |size: usize, &len| size.saturating_mul(len));
    if size == 0 {
        return Ok(None);
    }
    let deferred: SmallVec<[_; 3]> = call.inputs.iter().map(|&input| Deferred::of(input, size)).collect();
    let mut expression = Expression::default();
    let sources = call.inputs.iter().zip(&deferred).map(|(&input, it)| expression.operand(input, it.as_deref()));
    let node = Node::new(call.ufunc, call.signature, sources);
    expression.push(node);
    expression.defer(label, call.signature.outputs[0], shape, order).map(Some)
}

/// Casts the inputs to the signature's types.
pub fn on_scalars(ufunc: Ufunc, signature: &Signature, inputs: &[Scalar]) -> (SmallVec<[Scalar; 2]>, Faults) {
    let kernel = Kernel::for_scalars(Node::on_leaves(ufunc, signature), inputs.iter().map(|input| input.dtype));
    let (results, faults) = kernel.on_scalars(inputs);
    (SmallVec::from_buf_and_len(results, signature.outputs.len()), faults)
}

impl<'a> Input<'a> {
    #[inline]
    pub fn dtype(&self) -> DType {
        match self {
            Input::Array(array) => array.dtype,
            Input::Scalar(scalar) => scalar.dtype,
        }
    }

    #[inline]
    pub fn shape(&self) -> &'a [usize] {
        self.array().map_or(&[], |array| &array.shape)
    }

    #[inline]
    pub fn array(&self) -> Option<&'a Array> {
        if let Input::Array(array) = self { Some(array) } else { None }
    }
}

impl<'a> From<&'a Array> for Input<'a> {
    fn from(array: &'a Array) -> Self {
        Input::Array(array)
    }
}

impl From<Scalar> for Input<'_> {
    fn from(scalar: Scalar) -> Self {
        Input::Scalar(scalar)
    }
}

impl<'a> Call<'a> {
    pub fn new(ufunc: Ufunc, signature: &'a Signature, inputs: &'a [Input<'a>]) -> Self {
        Self { ufunc, signature, inputs, outs: &[], mask: None, order: Order::K }
    }

    /// Whether there are enough elements for [`defer`] to accept it.
    #[inline]
    pub fn is_large(&self) -> bool {
        let len = |from_last| self.inputs.iter().filter_map(|input| input.shape().iter().nth_back(from_last)).max();
        (0..).map_while(len).fold(1, |size: usize, &len| size.saturating_mul(len)) >= WORTH_DEFERRING
    }

    fn node(&self, sources: &[Source]) -> Node {
        Node::new(self.ufunc, self.signature, sources.iter().copied())
    }

    fn in_nest(&self) -> Result<(Array, Faults)> {
        let (shape, order) = self.loops()?;
        let nest = Nest { shape: &shape, order: &order };
        let result = self.output(0, nest)?;
        let faults = run(&|sources| self.node(sources), self.inputs, &[&result], self.mask, nest)?;
        Ok((result, faults))
    }

    #[inline]
    fn output(&self, index: usize, Nest { shape, order }: Nest<'_>) -> Result<Array> {
        match self.outs.get(index).copied().flatten() {
            Some(out) => Ok(out.clone()),
            None if self.mask.is_some() => Array::zeros_along(shape, self.signature.outputs[index], order),
            None => Array::unfilled_along(shape, self.signature.outputs[index], order),
        }
    }

    /// The shape to loop over, and the order of its axes.
    #[inline]
    fn loops(&self) -> Result<(Shape, Axes)> {
        let outs = || self.outs.iter().copied().flatten();
        if outs().any(|out| !out.writable) {
            return Err(Error::Value("output array is read-only".into()));
        }
        let (mut shapes, mut arrays) = (SmallVec::<[&[usize]; 6]>::new(), SmallVec::<[&Array; 6]>::new());
        for operand in self.inputs.iter().copied().chain(outs().chain(self.mask).map(Input::Array)) {
            shapes.push(operand.shape());
            arrays.extend(operand.array());
        }
        let shape = broadcast_shapes(&shapes)?;
        if let Some(out) = outs().find(|out| out.shape != shape) {
            let (own, common) = (show_shape(&out.shape), show_shape(&shape));
            return Err(Error::Value(format!(
                "non-broadcastable output operand with shape {own} doesn't match the broadcast shape {common}"
            )));
        }
        let order = loop_order(shape.len(), &arrays, self.order);
        Ok((shape, order))
    }
}

/// Runs one node on the inputs. All operands broadcast to the nest, which has the outputs' shape.
fn run(
    node: &dyn Fn(&[Source]) -> Node,
    inputs: &[Input<'_>],
    outs: &[&Array],
    mask: Option<&Array>,
    nest: Nest<'_>,
) -> Result<Faults> {
    let (size, ndim) = (nest.size(), nest.shape.len());
    if size == 0 {
        return Ok(Faults::NONE);
    }
    if outs.iter().any(|out| out.may_overlap_itself()) {
        let apart = |out: &&Array| Array::unfilled_along(nest.shape, out.dtype, nest.order);
        let results = outs.iter().map(apart).collect::<Result<Vec<_>>>()?;
        let mask = mask.map(|mask| mask.copy(Order::K)).transpose()?;
        let faults = run(node, inputs, &Vec::from_iter(&results), mask.as_ref(), nest)?;
        outs.iter().zip(&results).for_each(|(out, result)| copies::write_in_turn(out, result, mask.as_ref()));
        return Ok(faults);
    }
    let clashes = |array: &Array| outs.iter().any(|out| array.may_overlap(out) && !array.coincides(out, ndim));
    for array in inputs.iter().filter_map(Input::array) {
        let can_fuse = |deferred: Arc<Deferred>| deferred.is_last_use.load(Relaxed) && !deferred.arrays().any(clashes);
        if array.buffer.deferred().is_some_and(can_fuse) {
            outs.iter().for_each(|out| out.buffer.forget_reader(&array.buffer));
        }
    }
    // This computes any other deferred input that reads an output, so no leaf that is spliced can clash.
    outs.iter().for_each(|out| _ = out.to_write());
    if let Some(mask) = mask.filter(|mask| clashes(mask)) {
        return run(node, inputs, outs, Some(&mask.copy(Order::K)?), nest);
    }
    if let Some((index, array)) =
        inputs.iter().enumerate().find_map(|(at, it)| Some((at, it.array().filter(|it| clashes(it))?)))
    {
        let (copy, mut inputs) = (array.copy(Order::K)?, inputs.to_vec());
        inputs[index] = Input::Array(&copy);
        return run(node, &inputs, outs, mask, nest);
    }

    // A mask would hide the faults of a deferred input.
    let deferred = [0, 1, 2].map(|index| Deferred::of(*inputs.get(index).filter(|_| mask.is_none())?, size));
    let (mut expression, mut sources) = (Expression::default(), [Source::Leaf(0); 3]);
    for ((source, &input), deferred) in sources.iter_mut().zip(inputs).zip(&deferred) {
        *source = expression.operand(input, deferred.as_deref());
    }
    expression.push(node(&sources[..inputs.len()]));
    let mut operands = expression.operands(nest);
    if let Some(mask) = mask {
        operands.recipe.masked = true;
        [mask].iter().chain(outs).for_each(|array| operands.input(View::to_read(array)));
    }
    for (index, out) in outs.iter().enumerate() {
        let mut others = expression.arrays().chain(outs[..index].iter().copied());
        operands.output(View::to_write(out), mask.is_some() || others.any(|array| array.may_overlap(out)));
    }
    let pass = operands.into_pass();
    // SAFETY: the caller and `deferred` keep the operands.
    Ok(expression.faults(pass.kernel, unsafe { pass.run_all(size) }))
}
