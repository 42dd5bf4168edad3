//! New arrays from a shape: `zeros`, `full`, their `_like` forms and the constructor of `ndarray`.

pub(crate) mod arange;
pub(crate) mod from_objects;

use pyp_arrays::{Array, Input, Order, Shape};
use pyp_ufuncs::{DType, Scalar, result_type};
use rustpython_vm::builtins::PyTypeRef;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::array::buffer::bytes_of_exporter;
use crate::convert::{as_element, cast_into};
use crate::dtype::relations::as_weak;
use crate::{
    Names, OrRaise, bind, check_placement, new_array, new_view, to_array, to_integers, to_isize, to_optional_dtype,
    to_order, to_shape,
};

pub(crate) fn define(names: &mut Names) {
    names.array_slots().new.store(Some(construct));
    // An "empty" array holds zeros, so that a script that reads one gives the same results on every run.
    names.function("empty", |args, vm| from_shape("empty", Fill::Zeros, args, vm));
    names.function("zeros", |args, vm| from_shape("zeros", Fill::Zeros, args, vm));
    names.function("ones", |args, vm| from_shape("ones", Fill::Ones, args, vm));
    names.function("empty_like", |args, vm| like("empty_like", Fill::Zeros, args, vm));
    names.function("zeros_like", |args, vm| like("zeros_like", Fill::Zeros, args, vm));
    names.function("ones_like", |args, vm| like("ones_like", Fill::Ones, args, vm));
    names.function("full", full);
    names.function("full_like", full_like);
}

/// Outermost first.
pub(crate) fn axes_of_order(ndim: usize, order: Order) -> Shape {
    if order == Order::F { (0..ndim).rev().collect() } else { (0..ndim).collect() }
}

enum Fill<'a> {
    Zeros,
    Ones,
    With(&'a PyObject),
}

impl Fill<'_> {
    fn make(self, shape: &[usize], dtype: DType, axes: &[usize], vm: &VirtualMachine) -> PyResult {
        let fill = |source: Input<'_>| {
            let array = Array::unfilled_along(shape, dtype, axes).or_raise(vm)?;
            cast_into(&array, source, vm).map(|()| array)
        };
        let array = match self {
            Fill::Zeros => Array::zeros_along(shape, dtype, axes).or_raise(vm)?,
            Fill::Ones => {
                let one = if dtype.is_inexact() { 1f64.to_bits() } else { 1 };
                fill(Input::Scalar(Scalar { dtype, words: [one, 0] }))?
            }
            Fill::With(value) => match as_element(value, Some(dtype), vm) {
                Some(element) => fill(Input::Scalar(element))?,
                None => {
                    let is_number = as_weak(value, vm).map(|weak| result_type(&[dtype.into(), weak]));
                    let is_missing = vm.is_none(value).then_some(dtype);
                    fill(Input::Array(&to_array(value, is_number.or(is_missing), vm)?))?
                }
            },
        };
        Ok(new_array(array, vm))
    }
}

fn plain_axes(ndim: usize, order: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<Shape> {
    match to_order(order, Order::C, vm)? {
        Order::A | Order::K => Err(vm.new_value_error("only 'C' or 'F' order is permitted")),
        order => Ok(axes_of_order(ndim, order)),
    }
}

fn from_shape(name: &str, fill: Fill<'_>, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([shape], [dtype, order, device, like]) =
        bind(name, ["shape"], ["dtype", "order", "*device", "like"], args, vm)?;
    check_placement(device, like, vm)?;
    let (shape, dtype) = (to_shape(&shape, vm)?, to_optional_dtype(dtype, vm)?.unwrap_or(DType::Float64));
    fill.make(&shape, dtype, &plain_axes(shape.len(), order, vm)?, vm)
}

fn full(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([shape, value], [dtype, order, device, like]) =
        bind("full", ["shape", "fill_value"], ["dtype", "order", "*device", "like"], args, vm)?;
    check_placement(device, like, vm)?;
    let dtype = match to_optional_dtype(dtype, vm)?.or_else(|| Some(as_element(&value, None, vm)?.dtype)) {
        Some(dtype) => dtype,
        None => to_array(&value, None, vm)?.dtype,
    };
    let shape = to_shape(&shape, vm)?;
    Fill::With(&value).make(&shape, dtype, &plain_axes(shape.len(), order, vm)?, vm)
}

const LIKE_OPTIONS: [&str; 5] = ["dtype", "order", "subok", "shape", "*device"];

fn like(name: &str, fill: Fill<'_>, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([model], options) = bind(name, ["a"], LIKE_OPTIONS, args, vm)?;
    after_model(&model, fill, options, vm)
}

fn full_like(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([model, value], options) = bind("full_like", ["a", "fill_value"], LIKE_OPTIONS, args, vm)?;
    after_model(&model, Fill::With(&value), options, vm)
}

fn after_model(model: &PyObject, fill: Fill<'_>, options: [Option<PyObjectRef>; 5], vm: &VirtualMachine) -> PyResult {
    let [dtype, order, _, shape, device] = options;
    check_placement(device, None, vm)?;
    let (model, order) = (to_array(model, None, vm)?, to_order(order, Order::K, vm)?);
    let shape = shape.map_or_else(|| Ok(model.shape.clone()), |shape| to_shape(&shape, vm))?;
    let axes = match order {
        _ if shape.len() == model.ndim() => model.axes_in(order),
        Order::A if model.is_f_contiguous() && !model.is_c_contiguous() => axes_of_order(shape.len(), Order::F),
        order => axes_of_order(shape.len(), order),
    };
    fill.make(&shape, to_optional_dtype(dtype, vm)?.unwrap_or(model.dtype), &axes, vm)
}

fn construct(_: PyTypeRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([shape], [dtype, lender, offset, strides, order]) =
        bind("ndarray", ["shape"], ["dtype", "buffer", "offset", "strides", "order"], args, vm)?;
    let (shape, dtype) = (to_shape(&shape, vm)?, to_optional_dtype(dtype, vm)?.unwrap_or(DType::Float64));
    let axes = axes_of_order(shape.len(), to_order(order, Order::C, vm)?);
    let strides = strides.map(|strides| to_integers(&strides, vm)).transpose()?;
    if strides.as_ref().is_some_and(|strides| strides.len() != shape.len()) {
        return Err(vm.new_value_error("strides, if given, must be the same length as shape"));
    }
    let (memory, offset) = match &lender {
        Some(lender) => (bytes_of_exporter(lender, vm)?, offset.map_or(Ok(0), |offset| to_isize(&offset, vm))?),
        None => (Array::zeros_along(&shape, dtype, &axes).or_raise(vm)?, 0),
    };
    let lent = memory.offset..memory.offset + memory.size() * memory.dtype.size();
    let place = |strides: &[isize]| {
        let first = lent.start.checked_add(offset.try_into().ok()?)?;
        let array = Array { dtype, ..memory.clone() }.with_layout(first, &shape, strides)?;
        // The buffer may be larger than the part that was lent.
        let reaches = shape.iter().zip(strides).map(|(&len, &stride)| (len as isize - 1).wrapping_mul(stride));
        let (low, high) = reaches.fold((0, 0), |(low, high), reach| (low + reach.min(0), high + reach.max(0)));
        let fits = offset + low >= 0 && first + high as usize + dtype.size() <= lent.end;
        (fits || array.is_empty()).then_some(array)
    };
    let array = match strides {
        Some(strides) => place(&strides).ok_or_else(|| {
            vm.new_value_error("strides is incompatible with shape of requested array and size of buffer")
        }),
        None => {
            let mut strides = pyp_arrays::Strides::from_elem(0, shape.len());
            axes.iter().rfold(dtype.size() as isize, |step, &axis| {
                strides[axis] = step;
                step.saturating_mul(shape[axis].max(1) as isize)
            });
            place(&strides).ok_or_else(|| vm.new_type_error("buffer is too small for requested array"))
        }
    };
    Ok(match lender {
        Some(lender) => new_view(array?, &lender, vm),
        None => new_array(array?, vm),
    })
}
