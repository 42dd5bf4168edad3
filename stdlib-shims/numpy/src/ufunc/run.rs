//! The one way by which operators and calls run a ufunc: choose the loop, check the casts, run it, report its faults.

use pyp_arrays::{Array, Call, Input, Order, cast_scalar, elementwise, on_scalars};
use pyp_ufuncs::{Casting, DType, NoLoop, Operand, Scalar, Signature, Ufunc, can_cast, result_type};
use rustpython_vm::builtins::PyBaseExceptionRef;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::argument::Argument;
use crate::convert::warn_if_imaginary_is_lost;
use crate::errstate::report_in;
use crate::{OrRaise, as_array, exception_class, new_array, new_result, new_scalar};

pub(crate) struct Options {
    /// Each is an `ndarray`.
    pub outs: [Option<PyObjectRef>; 2],
    pub mask: Option<Array>,
    pub dtype: Option<DType>,
    pub casting: Casting,
    pub order: Order,
    /// A result with no axes stays an array.
    pub gives_arrays: bool,
}

impl Options {
    pub const NONE: Options = Options {
        outs: [None, None],
        mask: None,
        dtype: None,
        casting: Casting::SameKind,
        order: Order::K,
        gives_arrays: false,
    };

    pub fn writing_to(out: Option<PyObjectRef>) -> Self {
        Self { outs: [out, None], ..Self::NONE }
    }
}

/// Takes one argument for each input. Gives the result, or a tuple of two.
pub(crate) fn run(ufunc: Ufunc, arguments: &[Argument<'_>], options: &Options, vm: &VirtualMachine) -> PyResult {
    let signature = resolve(ufunc, arguments, options.dtype, vm)?;
    if options.dtype.is_some() || options.casting != Casting::SameKind {
        check_inputs(ufunc, &signature, arguments, options.casting, vm)?;
    }
    run_loop(ufunc, signature, arguments, options, vm)
}

pub(super) fn resolve(
    ufunc: Ufunc,
    arguments: &[Argument<'_>],
    dtype: Option<DType>,
    vm: &VirtualMachine,
) -> PyResult<Signature> {
    let mut operands = [Operand::WeakInt; 3];
    operands.iter_mut().zip(arguments).for_each(|(operand, argument)| *operand = argument.operand());
    let operands = &operands[..arguments.len()];
    ufunc.resolve(operands, dtype).map_err(|error| no_loop(error, operands, vm))
}

pub(super) fn run_loop(
    ufunc: Ufunc,
    mut signature: Signature,
    arguments: &[Argument<'_>],
    options: &Options,
    vm: &VirtualMachine,
) -> PyResult {
    let (name, is_scalar_operator) = (ufunc.name(), signature.scalar);
    let mut inputs = [Input::Scalar(Scalar::bool(false)); 3];
    for (index, argument) in arguments.iter().enumerate() {
        inputs[index] = match argument {
            Argument::Weak(Operand::WeakInt, _) if let Some(int) = beyond_int64(ufunc, arguments, index) => {
                signature.inputs[index] = int.dtype;
                Input::Scalar(int)
            }
            Argument::Weak(operand, _) if ufunc.is_logical() => argument.input(operand.dtype(), vm)?,
            _ => argument.input(signature.inputs[index], vm)?,
        };
    }
    if ufunc.is_comparison() && signature.inputs.contains(&DType::Float64) {
        signature.inputs.fill(DType::Float64);
    }
    let ufunc = specialise(ufunc, &mut signature, &inputs);
    let inputs = &inputs[..ufunc.nin()];

    let is_plain = options.outs.iter().all(Option::is_none) && options.mask.is_none() && !options.gives_arrays;
    if is_plain && let Some(scalars) = all_scalars(inputs) {
        let (results, faults) = on_scalars(ufunc, &signature, &scalars[..inputs.len()]);
        report_in(faults, name, is_scalar_operator, vm)?;
        return Ok(one_or_two(results.iter().map(|&result| new_scalar(result, vm)), vm));
    }

    let outs = options.outs.each_ref().map(|out| out.as_deref().and_then(as_array));
    for (index, (out, &dtype)) in outs.iter().zip(&signature.outputs).enumerate() {
        if let Some(out) = out.as_ref().filter(|out| out.dtype != dtype) {
            let place = format_args!("'{name}' output{}", numbered(index + ufunc.nin(), ufunc.nout()));
            check_cast(place, dtype, out.dtype, options.casting, vm)?;
        }
    }
    let outs = &outs.each_ref().map(Option::as_ref)[..ufunc.nout()];
    let call = Call { outs, mask: options.mask.as_ref(), order: options.order, ..Call::new(ufunc, &signature, inputs) };
    if let Some(result) = crate::fusion::deferred(&call, name, vm)? {
        return Ok(new_array(result, vm));
    }
    let (results, faults) = elementwise(&call).or_raise(vm)?;
    report_in(faults, name, is_scalar_operator, vm)?;
    let wrap = if options.gives_arrays { new_array } else { new_result };
    let results = results.into_iter().zip(&options.outs);
    Ok(one_or_two(results.map(|(result, out)| out.clone().unwrap_or_else(|| wrap(result, vm))), vm))
}

/// A stand-in for a Python `int` that is too large for a comparison of integers, and that compares as it does.
fn beyond_int64(ufunc: Ufunc, arguments: &[Argument<'_>], index: usize) -> Option<Scalar> {
    let is_exact = ufunc.is_comparison() && arguments[1 - index].operand().dtype().is_integer();
    let int = is_exact.then(|| arguments[index].integer())?.filter(|&int| i64::try_from(int).is_err())?;
    Some(match u64::try_from(int) {
        Ok(word) => Scalar { dtype: DType::UInt64, words: [word, 0] },
        Err(_) => Scalar::float64(f64::INFINITY.copysign(int as f64)),
    })
}

/// Some of NumPy's loops take another way when an operand is the same for all elements, and give other last digits.
fn specialise(ufunc: Ufunc, signature: &mut Signature, inputs: &[Input<'_>; 3]) -> Ufunc {
    let single = |input: &Input<'_>| match input {
        Input::Array(array) => (array.ndim() == 0).then(|| array.first())?,
        Input::Scalar(scalar) => Some(*scalar),
    };
    match (ufunc, signature.outputs[0]) {
        (Ufunc::Clip, _) => signature.scalar = inputs[1..].iter().all(|bound| bound.shape().is_empty()),
        (Ufunc::Power, dtype @ (DType::Float32 | DType::Float64)) if !signature.scalar => {
            let exponent = single(&inputs[1]).map(|it| f64::from_bits(cast_scalar(it, dtype).0.words[0]));
            if let Some(simpler) = exponent.and_then(Ufunc::for_exponent) {
                signature.inputs.truncate(1);
                return simpler;
            }
        }
        _ => {}
    }
    ufunc
}

fn all_scalars(inputs: &[Input<'_>]) -> Option<[Scalar; 3]> {
    let mut scalars = [Scalar::bool(false); 3];
    for (scalar, input) in scalars.iter_mut().zip(inputs) {
        let Input::Scalar(value) = input else { return None };
        *scalar = *value;
    }
    Some(scalars)
}

fn one_or_two(mut results: impl Iterator<Item = PyObjectRef>, vm: &VirtualMachine) -> PyObjectRef {
    let first = results.next().expect("a ufunc has a result");
    match results.next() {
        Some(second) => vm.ctx.new_tuple(vec![first, second]).into(),
        None => first,
    }
}

fn check_inputs(
    ufunc: Ufunc,
    signature: &Signature,
    arguments: &[Argument<'_>],
    casting: Casting,
    vm: &VirtualMachine,
) -> PyResult<()> {
    for (index, (argument, &to)) in arguments.iter().zip(&signature.inputs).enumerate() {
        let operand = argument.operand();
        let is_free = ufunc.is_logical() || operand.is_weak() && result_type(&[operand, to.into()]) == to;
        if !is_free {
            let place = format_args!("'{ufunc}' input{}", numbered(index, ufunc.nin()));
            check_cast(place, operand.dtype(), to, casting, vm)?;
        }
    }
    Ok(())
}

fn numbered(index: usize, count: usize) -> &'static str {
    if count == 1 { "" } else { [" 0", " 1", " 2", " 3"][index] }
}

/// `place` is the ufunc's name, and which of its operands is cast.
pub(super) fn check_cast(
    place: std::fmt::Arguments<'_>,
    from: DType,
    to: DType,
    casting: Casting,
    vm: &VirtualMachine,
) -> PyResult<()> {
    if !can_cast(from, to, casting) {
        let types = format!("from dtype('{from}') to dtype('{to}')");
        return Err(ufunc_type_error(format!("Cannot cast ufunc {place} {types} with casting rule '{casting}'"), vm));
    }
    warn_if_imaginary_is_lost(from, to, vm)
}

#[cold]
pub(crate) fn no_loop(error: NoLoop, operands: &[Operand], vm: &VirtualMachine) -> PyBaseExceptionRef {
    if let Err(earlier) = crate::fusion::settle(vm) {
        return earlier;
    }
    let NoLoop::CommonType(_) = error else { return vm.new_type_error(error.to_string()) };
    let class = |operand: &Operand| match operand {
        Operand::Typed(dtype) => format!("<class 'numpy.dtypes.{dtype:?}DType'>"),
        Operand::WeakInt => "<class 'numpy.dtypes._PyLongDType'>".to_owned(),
        Operand::WeakFloat => "<class 'numpy.dtypes._PyFloatDType'>".to_owned(),
        Operand::WeakComplex => "<class 'numpy.dtypes._PyComplexDType'>".to_owned(),
    };
    let classes = operands.iter().map(class).collect::<SmallVec<[_; 2]>>().join(", ");
    let classes = if operands.len() == 1 { classes } else { format!("({classes})") };
    ufunc_type_error(format!("{error} {classes} -> None"), vm)
}

pub(crate) fn ufunc_type_error(message: String, vm: &VirtualMachine) -> PyBaseExceptionRef {
    exception_class("UFuncTypeError", vm)
        .map_or_else(|failure| failure, |class| vm.new_exception_msg(class, message.into()))
}
