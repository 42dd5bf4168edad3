//! `mean`, `var`, `std` and `ptp`: reductions with some arithmetic around them, each step rounded as NumPy rounds it.

use pyp_arrays::{Array, Axes, Call, Input, Label, Reduction, cast_scalar, defer, elementwise, on_scalars};
use pyp_ufuncs::{DType, Kind, Operand, Scalar, Signature, Ufunc};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::{Argument, Request, given, loop_dtype, reduce, to_keepdims, to_mask, to_out, to_requested};
use crate::errstate::report_in;
use crate::ufunc::new_ufunc;
use crate::{
    Names, OrRaise, as_array, as_scalar, bind_keeping_none, new_array, new_result, new_scalar, report, to_array,
};
use crate::{to_axes, warn};

pub(super) fn define(names: &mut Names) {
    names.function_and_method("mean", mean);
    names.function_and_method("var", |args, vm| spread("var", args, vm));
    names.function_and_method("std", |args, vm| spread("std", args, vm));
    names.function("ptp", range);
}

/// The elements that a moment is taken over.
struct Sample {
    array: Array,
    axes: Axes,
    mask: Option<Array>,
    keepdims: bool,
    out: Option<Array>,
}

enum Value {
    Array(Array),
    Scalar(Scalar),
}

fn mean(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["axis", "dtype", "out", "keepdims", "*where"];
    let ([a], [axis, dtype, out, keepdims, mask]) = bind_keeping_none("mean", ["a"], optional, args, vm)?;
    let sample = Sample::new(&a, &axis, &out, &keepdims, &mask, vm)?;
    let (count, own) = (sample.count(sample.keepdims, vm)?, sample.array.dtype);
    if count.is_ever_zero_or_less(vm)? {
        warn(vm.ctx.exceptions.runtime_warning, "Mean of empty slice".into(), vm)?;
    }
    let requested = to_requested(&dtype, vm)?;
    let is_half = requested.is_none() && own == DType::Float16;
    let dtype = if is_half { Some(DType::Float32) } else { sample.as_floats(requested) };
    let total = sample.sum(&sample.array, dtype, sample.keepdims, sample.out.as_ref(), vm)?;
    let narrower = (is_half && sample.out.is_none()).then_some(own);
    Ok(match (sample.divide(total, &count, narrower, vm)?, narrower) {
        (Value::Array(array), Some(dtype)) => {
            let (array, faults) = array.astype(dtype, Default::default()).or_raise(vm)?;
            report(faults, "cast", vm)?;
            new_array(array, vm)
        }
        (result, _) => result.into_object(out, vm),
    })
}

fn spread(name: &str, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["axis", "dtype", "out", "ddof", "keepdims", "*where", "mean", "correction"];
    let ([a], [axis, dtype, out, ddof, keepdims, mask, mean, correction]) =
        bind_keeping_none(name, ["a"], optional, args, vm)?;
    if correction.is_some() && ddof.clone().map_or(Ok(false), |ddof| ddof.is_true(vm))? {
        return Err(vm.new_value_error("ddof and correction can't be provided simultaneously."));
    }
    let sample = Sample::new(&a, &axis, &out, &keepdims, &mask, vm)?;
    let (array, mut freedom) = (&sample.array, sample.count(sample.keepdims, vm)?);
    if let Some(ddof) = correction.or(ddof) {
        let ddof = Value::of(to_array(&ddof, None, vm)?);
        freedom = apply(Ufunc::Subtract, &[freedom.input(), ddof.input()], None, vm)?;
    }
    if freedom.is_ever_zero_or_less(vm)? {
        warn(vm.ctx.exceptions.runtime_warning, "Degrees of freedom <= 0 for slice".into(), vm)?;
        freedom = apply(Ufunc::Maximum, &[freedom.input(), Scalar::int64(0).into()], None, vm)?;
    }
    let dtype = sample.as_floats(to_requested(&dtype, vm)?);
    let deviations = match given(&mean, vm) {
        Some(mean) => {
            to_array(&*call_ufunc(Ufunc::Subtract, &[&new_array(array.clone(), vm), mean], None, vm)?, None, vm)?
        }
        None => {
            let total = sample.sum(array, dtype, true, None, vm)?;
            let (count, is_scalar) = (sample.count(true, vm)?, array.ndim() == 0);
            let mean =
                if is_scalar { divide_scalar(&total, &count, None, vm)? } else { divide_in_place(total, &count, vm)? };
            lazily(Ufunc::Subtract, &[array.into(), mean.input()], vm)?
        }
    };
    let total = sample.sum(&squared_size(&deviations, vm)?, dtype, sample.keepdims, sample.out.as_ref(), vm)?;
    let variance = sample.divide(total, &freedom, None, vm)?.into_object(out, vm);
    if name == "var" {
        return Ok(variance);
    }
    let Some(scalar) = as_scalar(&variance) else {
        return call_ufunc(Ufunc::Sqrt, &[&variance], Some(variance.clone()), vm);
    };
    let Value::Scalar(root) = apply(Ufunc::Sqrt, &[scalar.into()], None, vm)? else {
        unreachable!("a scalar gives one")
    };
    Ok(new_scalar(cast(root, scalar.dtype, vm)?, vm))
}

fn range(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a], [axis, out, keepdims]) = bind_keeping_none("ptp", ["a"], ["axis", "out", "keepdims"], args, vm)?;
    let (array, mut request) = (to_array(&a, None, vm)?, Request { axis, out, keepdims, ..Request::default() });
    let greatest = new_result(request.run(Ufunc::Maximum, &array, vm)?, vm);
    let out = request.out.take().filter(|out| as_array(out).is_some());
    let least = new_result(request.run(Ufunc::Minimum, &array, vm)?, vm);
    call_ufunc(Ufunc::Subtract, &[&greatest, &least], out, vm)
}

impl Sample {
    fn new(
        a: &PyObjectRef,
        axis: &Argument,
        out: &Argument,
        keepdims: &Argument,
        mask: &Argument,
        vm: &VirtualMachine,
    ) -> PyResult<Self> {
        let array = to_array(a, None, vm)?;
        let axes =
            given(axis, vm).map_or_else(|| Ok((0..array.ndim()).collect()), |axis| to_axes(axis, array.ndim(), vm))?;
        Ok(Self { array, axes, mask: to_mask(mask, vm)?, keepdims: to_keepdims(keepdims, vm)?, out: to_out(out, vm)? })
    }

    /// Integers are summed as floats, unless another type is asked for.
    fn as_floats(&self, requested: Option<DType>) -> Option<DType> {
        requested.or((!self.array.dtype.is_inexact()).then_some(DType::Float64))
    }

    /// How many elements go into each result.
    fn count(&self, keepdims: bool, vm: &VirtualMachine) -> PyResult<Value> {
        let Some(mask) = &self.mask else {
            return Ok(Value::Scalar(Scalar::int64(
                self.axes.iter().map(|&axis| self.array.shape[axis] as i64).product(),
            )));
        };
        let reduction = Reduction { keepdims, ..Reduction::new(Ufunc::Add, DType::Int64, &self.axes) };
        reduce(&mask.broadcast_to(&self.array.shape).or_raise(vm)?, &reduction, vm).map(Value::of)
    }

    fn sum(
        &self,
        terms: &Array,
        dtype: Option<DType>,
        keepdims: bool,
        out: Option<&Array>,
        vm: &VirtualMachine,
    ) -> PyResult<Array> {
        let reduction = Reduction::new(Ufunc::Add, loop_dtype(Ufunc::Add, terms.dtype, dtype, out, vm)?, &self.axes);
        reduce(terms, &Reduction { keepdims, mask: self.mask.as_ref(), out, ..reduction }, vm)
    }

    /// The quotient has the total's type, or `narrower` if it is a scalar.
    fn divide(&self, total: Array, count: &Value, narrower: Option<DType>, vm: &VirtualMachine) -> PyResult<Value> {
        let is_scalar = total.ndim() == 0 && self.out.is_none();
        if is_scalar { divide_scalar(&total, count, narrower, vm) } else { divide_in_place(total, count, vm) }
    }
}

impl Value {
    fn of(array: Array) -> Self {
        array.first().filter(|_| array.ndim() == 0).map_or(Self::Array(array), Self::Scalar)
    }

    fn input(&self) -> Input<'_> {
        match self {
            Self::Array(array) => array.into(),
            Self::Scalar(scalar) => (*scalar).into(),
        }
    }

    fn is_ever_zero_or_less(&self, vm: &VirtualMachine) -> PyResult<bool> {
        if let Self::Scalar(Scalar { dtype: DType::Int64, words }) = self {
            return Ok(words[0].cast_signed() <= 0);
        }
        let lacking = apply(Ufunc::LessEqual, &[self.input(), Scalar::int64(0).into()], None, vm)?.into_array(vm)?;
        let axes: Axes = (0..lacking.ndim()).collect();
        Ok(reduce(&lacking, &Reduction::new(Ufunc::LogicalOr, DType::Bool, &axes), vm)?.first()
            == Some(Scalar::bool(true)))
    }

    fn into_array(self, vm: &VirtualMachine) -> PyResult<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Scalar(scalar) => Array::from_scalar(scalar).or_raise(vm),
        }
    }

    fn into_object(self, out: Argument, vm: &VirtualMachine) -> PyObjectRef {
        match self {
            Self::Array(array) => super::wrap(array, out, vm),
            Self::Scalar(scalar) => new_scalar(scalar, vm),
        }
    }
}

fn divide_in_place(total: Array, count: &Value, vm: &VirtualMachine) -> PyResult<Value> {
    apply(Ufunc::Divide, &[(&total).into(), count.input()], Some(&total), vm)
}

/// As the operator on two scalars does.
fn divide_scalar(total: &Array, count: &Value, dtype: Option<DType>, vm: &VirtualMachine) -> PyResult<Value> {
    let (Some(total), Value::Scalar(count)) = (total.first(), count) else {
        return Err(vm.new_value_error("ddof must be a scalar when the result is one"));
    };
    let signature = Ufunc::Divide.resolve_for_scalars(&[total.dtype.into(), count.dtype.into()]);
    let signature = signature.map_err(|error| vm.new_type_error(error.to_string()))?;
    let (quotient, faults) = on_scalars(Ufunc::Divide, &signature, &[total, *count]);
    report_in(faults, "divide", signature.scalar, vm)?;
    cast(quotient[0], dtype.unwrap_or(total.dtype), vm).map(Value::Scalar)
}

fn call_ufunc(ufunc: Ufunc, inputs: &[&PyObject], out: Argument, vm: &VirtualMachine) -> PyResult {
    new_ufunc(ufunc).call(inputs.iter().map(|&input| input.to_owned()).chain(out).collect::<Vec<_>>(), vm)
}

fn cast(value: Scalar, dtype: DType, vm: &VirtualMachine) -> PyResult<Scalar> {
    let (value, faults) = cast_scalar(value, dtype);
    report(faults, "cast", vm).map(|()| value)
}

fn squared_size(array: &Array, vm: &VirtualMachine) -> PyResult<Array> {
    if array.dtype.kind() != Kind::Complex {
        return lazily(Ufunc::Square, &[array.into()], vm);
    }
    let real = squared_size(&array.real_part(), vm)?;
    let imaginary = squared_size(&array.imaginary_part().expect("it is complex"), vm)?;
    lazily(Ufunc::Add, &[(&real).into(), (&imaginary).into()], vm)
}

/// For a result that the next step uses up, so that a large one is never stored.
fn lazily(ufunc: Ufunc, inputs: &[Input<'_>], vm: &VirtualMachine) -> PyResult<Array> {
    let label = Label { name: ufunc.name(), origin: None };
    match defer(&Call::new(ufunc, &resolve(ufunc, inputs, vm)?, inputs), label).or_raise(vm)? {
        Some(deferred) => Ok(deferred),
        None => apply(ufunc, inputs, None, vm)?.into_array(vm),
    }
}

/// It casts to `out` whatever that loses.
fn apply(ufunc: Ufunc, inputs: &[Input<'_>], out: Option<&Array>, vm: &VirtualMachine) -> PyResult<Value> {
    let signature = resolve(ufunc, inputs, vm)?;
    let scalars = inputs.iter().map(|input| if let Input::Scalar(scalar) = input { Some(*scalar) } else { None });
    let (result, faults) = match scalars.collect::<Option<SmallVec<[_; 2]>>>() {
        Some(scalars) => {
            let (results, faults) = on_scalars(ufunc, &signature, &scalars);
            (Value::Scalar(results[0]), faults)
        }
        None => {
            let (mut results, faults) =
                elementwise(&Call { outs: &[out], ..Call::new(ufunc, &signature, inputs) }).or_raise(vm)?;
            (Value::Array(results.swap_remove(0)), faults)
        }
    };
    report(faults, ufunc.name(), vm).map(|()| result)
}

fn resolve(ufunc: Ufunc, inputs: &[Input<'_>], vm: &VirtualMachine) -> PyResult<Signature> {
    let operands: SmallVec<[Operand; 2]> = inputs.iter().map(|input| input.dtype().into()).collect();
    ufunc.resolve(&operands, None).map_err(|error| vm.new_type_error(error.to_string()))
}
