//! Binds the arguments of a call to names, and reads the kinds of argument that many functions share.

use pyp_arrays::{MAX_AXES, Order, Shape, normalize_axis};
use pyp_ufuncs::Casting;
use rustpython_vm::builtins::{PyInt, PyStr, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::{SmallVec, smallvec};

use crate::convert::{as_index, sequence_items};
use crate::{OrRaise, as_array, unsupported};

type Bound<const REQUIRED: usize, const OPTIONAL: usize> = ([PyObjectRef; REQUIRED], [Option<PyObjectRef>; OPTIONAL]);

/// Refuses any argument that is not named. An optional one that is `None` counts as absent.
///
/// A name that starts with `*` is keyword-only, and so are those after it.
pub(crate) fn bind<const REQUIRED: usize, const OPTIONAL: usize>(
    function: &str,
    required: [&str; REQUIRED],
    optional: [&str; OPTIONAL],
    args: FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<Bound<REQUIRED, OPTIONAL>> {
    let (first, mut rest) = bind_keeping_none(function, required, optional, args, vm)?;
    drop_nones(&mut rest, vm);
    Ok((first, rest))
}

pub(crate) fn bind_keeping_none<const REQUIRED: usize, const OPTIONAL: usize>(
    function: &str,
    required: [&str; REQUIRED],
    optional: [&str; OPTIONAL],
    args: FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<Bound<REQUIRED, OPTIONAL>> {
    let (mut first, mut rest) = ([const { None }; REQUIRED], [const { None }; OPTIONAL]);
    fill(function, (&required, &mut first), (&optional, &mut rest), args, vm)?;
    Ok((first.map(|value| value.expect("`fill` has checked")), rest))
}

pub(crate) fn drop_nones(values: &mut [Option<PyObjectRef>], vm: &VirtualMachine) {
    for value in values {
        value.take_if(|value| vm.is_none(value));
    }
}

type Parameters<'a> = (&'a [&'a str], &'a mut [Option<PyObjectRef>]);

/// As `bind_keeping_none`, for parameters that are not known until run time.
pub(crate) fn fill(
    function: &str,
    (required, first): Parameters<'_>,
    (optional, rest): Parameters<'_>,
    args: FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<()> {
    let refuse = |why: String| Err(vm.new_type_error(why));
    let (least, given) = (required.len(), args.args.len());
    if given > least {
        let most = least + optional.iter().position(|name| name.starts_with('*')).unwrap_or(optional.len());
        if given > most {
            let takes = if least == most { least.to_string() } else { format!("from {least} to {most}") };
            return refuse(format!("{function}() takes {takes} positional arguments but {given} were given"));
        }
    }
    for (position, value) in args.args.into_iter().enumerate() {
        *if position < least { &mut first[position] } else { &mut rest[position - least] } = Some(value);
    }
    if !args.kwargs.is_empty() {
        for (keyword, value) in args.kwargs {
            let is_it = |name: &&str| name.trim_start_matches('*').as_bytes() == keyword.as_bytes();
            let Some(position) = required.iter().chain(optional).position(is_it) else {
                return refuse(format!("{function}() got an unexpected keyword argument '{keyword}'"));
            };
            if position < given {
                return refuse(format!("{function}() got multiple values for argument '{keyword}'"));
            }
            *if position < least { &mut first[position] } else { &mut rest[position - least] } = Some(value);
        }
    }
    match first.iter().position(Option::is_none) {
        Some(at) => refuse(format!("{function}() missing required argument '{}' (pos {at})", required[at])),
        None => Ok(()),
    }
}

pub(crate) fn to_isize(object: &PyObject, vm: &VirtualMachine) -> PyResult<isize> {
    match as_index(object, vm) {
        Some(value) => Ok(value),
        None => object.try_index(vm)?.try_to_primitive(vm),
    }
}

pub(crate) fn to_axis(object: &PyObject, ndim: usize, vm: &VirtualMachine) -> PyResult<usize> {
    normalize_axis(to_integer(object, vm)?, ndim).or_raise(vm)
}

/// One axis, or a tuple of different ones.
pub(crate) fn to_axes(object: &PyObject, ndim: usize, vm: &VirtualMachine) -> PyResult<SmallVec<[usize; 4]>> {
    let Some(tuple) = object.downcast_ref::<PyTuple>() else { return Ok(smallvec![to_axis(object, ndim, vm)?]) };
    let mut axes = SmallVec::new();
    for item in tuple.as_slice() {
        let axis = to_axis(item, ndim, vm)?;
        if axes.contains(&axis) {
            return Err(vm.new_value_error("duplicate value in 'axis'"));
        }
        axes.push(axis);
    }
    Ok(axes)
}

pub(crate) fn to_shape(object: &PyObject, vm: &VirtualMachine) -> PyResult<Shape> {
    let to_len = |len| usize::try_from(len).map_err(|_| vm.new_value_error("negative dimensions are not allowed"));
    to_integers(object, vm)?.into_iter().map(to_len).collect()
}

/// One integer, or a sequence with one for each axis.
pub(crate) fn to_integers(object: &PyObject, vm: &VirtualMachine) -> PyResult<SmallVec<[isize; 4]>> {
    if let Some(value) = as_index(object, vm) {
        return Ok(smallvec![value]);
    }
    if let Some(tuple) = object.downcast_ref::<PyTuple>() {
        return integers_of(tuple.as_slice(), vm);
    }
    if vm.is_none(object) {
        return Err(vm.new_type_error("Use () not None as shape arguments"));
    }
    let has_no_axes = as_array(object).is_some_and(|array| array.ndim() == 0);
    if !has_no_axes && let Some(items) = sequence_items(object, vm)? {
        return integers_of(&items, vm);
    }
    match integers_of(&[object.to_owned()], vm) {
        Err(error) if error.fast_isinstance(vm.ctx.exceptions.type_error) => {
            let shown = object.repr(vm)?;
            Err(vm.new_type_error(format!("expected a sequence of integers or a single integer, got '{shown}'")))
        }
        result => result,
    }
}

pub(crate) fn integers_of(items: &[PyObjectRef], vm: &VirtualMachine) -> PyResult<SmallVec<[isize; 4]>> {
    if items.len() > MAX_AXES {
        let found = items.len();
        let message = format!("maximum supported dimension for an ndarray is currently {MAX_AXES}, found {found}");
        return Err(vm.new_value_error(message));
    }
    let to_len = |item: &PyObjectRef| match to_integer(item, vm) {
        Err(_) if item.downcastable::<PyInt>() && !item.class().is(vm.ctx.types.bool_type) => {
            Err(vm.new_value_error("Maximum allowed dimension exceeded"))
        }
        result => result,
    };
    items.iter().map(to_len).collect()
}

/// As `to_isize`, but not a bool.
fn to_integer(object: &PyObject, vm: &VirtualMachine) -> PyResult<isize> {
    if object.class().is(vm.ctx.types.bool_type) {
        return Err(vm.new_type_error("an integer is required"));
    }
    to_isize(object, vm)
}

pub(crate) fn to_flag(object: Option<PyObjectRef>, default: bool, vm: &VirtualMachine) -> PyResult<bool> {
    object.map_or(Ok(default), |object| object.is_true(vm))
}

pub(crate) fn to_text(object: &PyObject, argument: &str, vm: &VirtualMachine) -> PyResult<String> {
    match object.downcast_ref::<PyStr>() {
        Some(text) => Ok(text.to_string_lossy().into_owned()),
        None => Err(vm.new_type_error(format!("{argument} must be str, not {}", object.class().slot_name()))),
    }
}

pub(crate) fn to_order(object: Option<PyObjectRef>, default: Order, vm: &VirtualMachine) -> PyResult<Order> {
    let Some(object) = object.filter(|object| !vm.is_none(object)) else { return Ok(default) };
    match to_text(&object, "order", vm)?.as_str() {
        "C" | "c" => Ok(Order::C),
        "F" | "f" => Ok(Order::F),
        "A" | "a" => Ok(Order::A),
        "K" | "k" => Ok(Order::K),
        other => Err(vm.new_value_error(format!("order must be one of 'C', 'F', 'A', or 'K' (got '{other}')"))),
    }
}

pub(crate) fn to_casting(object: Option<PyObjectRef>, default: Casting, vm: &VirtualMachine) -> PyResult<Casting> {
    let Some(object) = object else { return Ok(default) };
    let name = to_text(&object, "casting", vm)?;
    let choices = "'no', 'equiv', 'safe', 'same_kind', 'unsafe'";
    name.parse().map_err(|_| vm.new_value_error(format!("casting must be one of {choices} (got '{name}')")))
}

/// Checks the `device` and `like` arguments of the functions that make arrays.
pub(crate) fn check_placement(
    device: Option<PyObjectRef>,
    like: Option<PyObjectRef>,
    vm: &VirtualMachine,
) -> PyResult<()> {
    if let Some(device) = device {
        let device = device.str(vm)?;
        if device.to_str() != Some("cpu") {
            let message = format!("Device not understood. Only \"cpu\" is allowed, but received: {device}");
            return Err(vm.new_value_error(message));
        }
    }
    match like {
        Some(like) if as_array(&like).is_none() => Err(unsupported("`like` with anything but an ndarray", vm)),
        _ => Ok(()),
    }
}
