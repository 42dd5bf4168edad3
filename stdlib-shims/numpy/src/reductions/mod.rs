//! `sum`, `max` and the other reductions that are one ufunc's, as functions and as methods.

mod along;
mod moments;

use pyp_arrays::{Array, Axes, Initial, Reduction};
use pyp_ufuncs::{Casting, DType, Kind, NoLoop, Ufunc};
use rustpython_vm::builtins::PyTuple;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

pub(crate) use along::{ufunc_accumulate, ufunc_reduceat};

use crate::convert::{as_index, warn_if_imaginary_is_lost};
use crate::dtype::relations::check_cast;
use crate::ufunc::no_loop;
use crate::{Names, OrRaise, as_array, bind_keeping_none, new_array, new_result, report, to_array, to_axes};
use crate::{to_dtype, to_element, to_isize, unsupported};

type Argument = Option<PyObjectRef>;

/// The arguments of a reduction, as they were given.
#[derive(Default)]
struct Request {
    axis: Argument,
    dtype: Argument,
    out: Argument,
    keepdims: Argument,
    initial: Argument,
    mask: Argument,
}

pub(crate) fn define(names: &mut Names) {
    names.function_and_method("sum", |args, vm| total("sum", Ufunc::Add, args, vm));
    names.function_and_method("prod", |args, vm| total("prod", Ufunc::Multiply, args, vm));
    names.function_and_method("max", |args, vm| extreme("max", Ufunc::Maximum, args, vm));
    names.function_and_method("min", |args, vm| extreme("min", Ufunc::Minimum, args, vm));
    names.function("amax", |args, vm| extreme("amax", Ufunc::Maximum, args, vm));
    names.function("amin", |args, vm| extreme("amin", Ufunc::Minimum, args, vm));
    names.function("any", |args, vm| truth("any", Ufunc::LogicalOr, args, vm));
    names.function("all", |args, vm| truth("all", Ufunc::LogicalAnd, args, vm));
    names.method("any", |args, vm| truth_method("any", Ufunc::LogicalOr, args, vm));
    names.method("all", |args, vm| truth_method("all", Ufunc::LogicalAnd, args, vm));
    along::define(names);
    moments::define(names);
}

pub(crate) fn ufunc_reduce(ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    check_binary(ufunc, "reduce", vm)?;
    let optional = ["axis", "dtype", "out", "keepdims", "initial", "where"];
    let ([array], [axis, dtype, out, keepdims, initial, mask]) =
        bind_keeping_none("reduce", ["array"], optional, args, vm)?;
    let (axis, out) = (axis.or_else(|| Some(vm.new_pyobj(0))), out.map(out_of_tuple));
    let gives_array = out.as_ref().is_some_and(|out| out.is(&vm.ctx.ellipsis));
    let request = Request { axis, dtype, out: out.filter(|_| !gives_array), keepdims, initial, mask };
    let result = request.run(ufunc, &to_array(&array, None, vm)?, vm)?;
    Ok(if gives_array { new_array(result, vm) } else { wrap(result, request.out, vm) })
}

fn total(name: &str, ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["axis", "dtype", "out", "keepdims", "initial", "where"];
    let ([a], [axis, dtype, out, keepdims, initial, mask]) = bind_keeping_none(name, ["a"], optional, args, vm)?;
    if ufunc == Ufunc::Add && a.class().is(vm.ctx.types.generator_type) {
        return Err(vm.new_type_error(
            "Calling np.sum(generator) is deprecated. Use np.sum(np.fromiter(generator)) or the python sum builtin instead.",
        ));
    }
    Request { axis, dtype, out, keepdims, initial, mask }.answer(ufunc, &a, vm)
}

fn extreme(name: &str, ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["axis", "out", "keepdims", "initial", "where"];
    let ([a], [axis, out, keepdims, initial, mask]) = bind_keeping_none(name, ["a"], optional, args, vm)?;
    Request { axis, dtype: None, out, keepdims, initial, mask }.answer(ufunc, &a, vm)
}

fn truth(name: &str, ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a], [axis, out, keepdims, mask]) =
        bind_keeping_none(name, ["a"], ["axis", "out", "keepdims", "*where"], args, vm)?;
    Request { axis, out, keepdims, mask, ..Request::default() }.answer(ufunc, &a, vm)
}

fn truth_method(name: &str, ufunc: Ufunc, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let optional = ["axis", "dtype", "out", "keepdims", "*where"];
    let ([a], [axis, dtype, out, keepdims, mask]) = bind_keeping_none(name, ["a"], optional, args, vm)?;
    Request { axis, dtype, out, keepdims, initial: None, mask }.answer(ufunc, &a, vm)
}

impl Request {
    fn answer(self, ufunc: Ufunc, a: &PyObject, vm: &VirtualMachine) -> PyResult {
        let result = self.run(ufunc, &to_array(a, None, vm)?, vm)?;
        Ok(wrap(result, self.out, vm))
    }

    fn run(&self, ufunc: Ufunc, array: &Array, vm: &VirtualMachine) -> PyResult<Array> {
        let (axes, out) = (reduced_axes(given(&self.axis, vm), array, vm)?, to_out(&self.out, vm)?);
        let (keepdims, mask) = (to_keepdims(&self.keepdims, vm)?, to_mask(&self.mask, vm)?);
        let dtype = loop_dtype(ufunc, array.dtype, to_requested(&self.dtype, vm)?, out.as_ref(), vm)?;
        let initial = match &self.initial {
            None => Initial::Identity,
            Some(initial) if vm.is_none(initial) => Initial::Nothing,
            Some(initial) => Initial::Value(to_element(initial, dtype, vm)?),
        };
        let (axes, mask, out) = (&axes[..], mask.as_ref(), out.as_ref());
        reduce(array, &Reduction { ufunc, dtype, axes, keepdims, initial, mask, out }, vm)
    }
}

fn reduce(array: &Array, reduction: &Reduction<'_>, vm: &VirtualMachine) -> PyResult<Array> {
    // NumPy's totals are cast to `out` and back as it goes, which warns once more.
    reduction.out.map_or(Ok(()), |out| warn_if_imaginary_is_lost(reduction.dtype, out.dtype, vm))?;
    let (result, faults) = pyp_arrays::reduce(array, reduction).or_raise(vm)?;
    report(faults, "reduce", vm)?;
    Ok(result)
}

/// The type of the loop that reduces elements of type `own`. Sums and products of small integers are widened.
fn loop_dtype(
    ufunc: Ufunc,
    own: DType,
    requested: Option<DType>,
    out: Option<&Array>,
    vm: &VirtualMachine,
) -> PyResult<DType> {
    let widens = matches!(ufunc, Ufunc::Add | Ufunc::Multiply);
    let total = match (out, own.kind()) {
        (Some(out), _) => out.dtype,
        (_, Kind::Bool | Kind::Signed) if widens => DType::Int64,
        (_, Kind::Unsigned) if widens => DType::UInt64,
        _ => own,
    };
    let operands = requested.map_or([total, own], |dtype| [dtype; 2]).map(Into::into);
    let signature = ufunc.resolve(&operands, requested).map_err(|error| no_loop(error, &operands, vm))?;
    let dtype = signature.outputs[0];
    if signature.inputs[0] != dtype {
        return Err(vm.new_type_error(NoLoop::Output(ufunc).to_string()));
    }
    if signature.inputs[1] != dtype {
        return Err(unsupported(&format!("reducing with {ufunc}"), vm));
    }
    if dtype != DType::Bool {
        warn_if_imaginary_is_lost(own, dtype, vm)?;
    }
    out.map_or(Ok(()), |out| warn_if_imaginary_is_lost(dtype, out.dtype, vm))?;
    Ok(dtype)
}

fn check_binary(ufunc: Ufunc, method: &str, vm: &VirtualMachine) -> PyResult<()> {
    match (ufunc.nin(), ufunc.nout()) {
        (2, 1) => Ok(()),
        (2, _) => Err(vm.new_value_error(format!("{method} only supported for functions returning a single value"))),
        _ => Err(vm.new_value_error(format!("{method} only supported for binary functions"))),
    }
}

/// No axis means all. An array that has none lets 0 and -1 pass.
fn reduced_axes(axis: Option<&PyObject>, array: &Array, vm: &VirtualMachine) -> PyResult<Axes> {
    match axis {
        Some(axis) if array.ndim() == 0 && matches!(as_index(axis, vm), Some(0 | -1)) => Ok(Axes::new()),
        Some(axis) => to_axes(axis, array.ndim(), vm),
        None => Ok((0..array.ndim()).collect()),
    }
}

fn given<'a>(argument: &'a Argument, vm: &VirtualMachine) -> Option<&'a PyObject> {
    argument.as_deref().filter(|object| !vm.is_none(object))
}

fn to_requested(dtype: &Argument, vm: &VirtualMachine) -> PyResult<Option<DType>> {
    given(dtype, vm).map(|dtype| to_dtype(dtype, vm)).transpose()
}

fn to_out(out: &Argument, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    let to_array = |out| as_array(out).ok_or_else(|| vm.new_type_error("return arrays must be of ArrayType"));
    given(out, vm).map(to_array).transpose()
}

/// A ufunc's method also takes its output in a tuple.
fn out_of_tuple(out: PyObjectRef) -> PyObjectRef {
    match out.downcast_ref::<PyTuple>().map(|tuple| tuple.as_slice()) {
        Some([only]) => only.clone(),
        _ => out,
    }
}

fn to_keepdims(keepdims: &Argument, vm: &VirtualMachine) -> PyResult<bool> {
    keepdims.as_ref().map_or(Ok(false), |keepdims| Ok(to_isize(keepdims, vm)? != 0))
}

fn to_mask(mask: &Argument, vm: &VirtualMachine) -> PyResult<Option<Array>> {
    let Some(mask) = mask.as_deref().filter(|mask| !mask.is(&vm.ctx.true_value)) else { return Ok(None) };
    as_array(mask).map_or(Ok(()), |mask| check_cast(mask.dtype, DType::Bool, Casting::Safe, false, vm))?;
    to_array(mask, Some(DType::Bool), vm).map(Some)
}

/// The object that was given as `out`, or else the result.
fn wrap(result: Array, out: Argument, vm: &VirtualMachine) -> PyObjectRef {
    out.filter(|out| !vm.is_none(out)).unwrap_or_else(|| new_result(result, vm))
}
