//! `where`, `clip` and `round`: elementwise functions that are not ufuncs to Python.

use pyp_arrays::{Array, Input, Order, assign};
use pyp_ufuncs::{DType, Kind, Operand, Ufunc};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::argument::Argument;
use super::call::{options, to_out};
use super::run::{Options, run};
use crate::errstate::report;
use crate::{Names, OrRaise, as_array, bind, bind_keeping_none, new_array, new_result, to_array, to_isize};

pub(super) fn define(names: &mut Names) {
    names.function("where", choose);
    names.function("clip", clip_function);
    names.method("clip", |args, vm| clip(["min", "max"], args, vm));
    names.function_and_method("round", round);
    names.function("around", round);
    for class in [names.scalars.integer, names.scalars.floating] {
        names.method_of(class, "__round__", round_scalar);
    }
}

fn choose(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if !args.kwargs.is_empty() {
        return Err(vm.new_type_error("where() takes no keyword arguments"));
    }
    match bind_keeping_none("where", ["condition"], ["x", "y"], args, vm)? {
        ([condition], [Some(x), Some(y)]) => {
            let arguments = [Argument::typed(&condition, vm)?, Argument::of(&x, vm)?, Argument::of(&y, vm)?];
            run(Ufunc::Where, &arguments, &Options { gives_arrays: true, ..Options::NONE }, vm)
        }
        ([condition], [None, None]) => vm.call_method(&new_array(to_array(&condition, None, vm)?, vm), "nonzero", ()),
        _ => Err(vm.new_value_error("either both or neither of x and y should be given")),
    }
}

/// The bounds are either both given as `a_min` and `a_max`, or are the optional keywords `min` and `max`.
fn clip_function(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let has = |name: &str| args.kwargs.get(name).is_some();
    let missing = |name| Err(vm.new_type_error(format!("clip() missing 1 required positional argument: '{name}'")));
    match (args.args.len() > 1 || has("a_min"), args.args.len() > 2 || has("a_max")) {
        (false, false) => clip(["min", "max"], args, vm),
        (false, true) => missing("a_min"),
        (true, false) => missing("a_max"),
        _ if has("min") || has("max") => Err(vm.new_value_error(
            "Passing `min` or `max` keyword argument when `a_min` and `a_max` are provided is forbidden.",
        )),
        _ => clip(["a_min", "a_max"], args, vm),
    }
}

fn clip([low, high]: [&str; 2], mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let is_own = |name: &[u8]| ["a", low, high].iter().any(|own| own.as_bytes() == name);
    let mut keywords = FuncArgs::default();
    if !args.kwargs.is_empty() {
        for (name, value) in std::mem::take(&mut args.kwargs) {
            if is_own(name.as_bytes()) { &mut args } else { &mut keywords }.kwargs.insert(name, value);
        }
    }
    let ([a], [low, high, out]) = bind_keeping_none("clip", ["a"], [low, high, "out"], args, vm)?;
    let a = Argument::typed(&a, vm)?;
    let dtype = a.operand().dtype();
    // A Python integer that no element can pass is no bound, so it need not fit.
    let (least, most) = dtype.range();
    let low = bound(low.as_deref(), |int| dtype.is_integer() && int <= least, vm)?;
    let high = bound(high.as_deref(), |int| dtype.is_integer() && int >= most, vm)?;
    let (ufunc, arguments): (_, &[_]) = match (low, high) {
        (Some(low), Some(high)) => (Ufunc::Clip, &[a, low, high]),
        (Some(low), None) => (Ufunc::Maximum, &[a, low]),
        (None, Some(high)) => (Ufunc::Minimum, &[a, high]),
        (None, None) => (Ufunc::Positive, &[a]),
    };
    run(ufunc, arguments, &options(ufunc, arguments, out.as_slice(), keywords, vm)?, vm)
}

fn bound<'a>(
    object: Option<&'a PyObject>,
    is_idle: impl Fn(i128) -> bool,
    vm: &VirtualMachine,
) -> PyResult<Option<Argument<'a>>> {
    let bound = object.filter(|object| !vm.is_none(object)).map(|object| Argument::of(object, vm)).transpose()?;
    Ok(bound.filter(|bound| !bound.integer().is_some_and(is_idle)))
}

/// Without digits, the built-in `round` gives a Python `int`.
fn round_scalar(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    match bind("__round__", ["self"], ["ndigits"], args, vm)? {
        ([this], [Some(digits)]) => round(vec![this, digits].into(), vm),
        ([this], [None]) => vm.call_method(&*vm.call_method(&this, "item", ())?, "__round__", ()),
    }
}

fn round(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a], [decimals, out]) = bind_keeping_none("round", ["a"], ["decimals", "out"], args, vm)?;
    let decimals = decimals.map_or(Ok(0), |decimals| to_isize(&decimals, vm))?;
    let (a, out) = (Argument::typed(&a, vm)?, to_out(out, vm)?);
    let dtype = a.operand().dtype();
    if dtype.kind() == Kind::Float && !a.has_axes() && out.is_none() || dtype == DType::Bool && decimals == 0 {
        return round_floats(a, decimals, out, vm);
    }
    let array = match a {
        Argument::Scalar(scalar) => Array::from_scalar(scalar).or_raise(vm)?,
        Argument::Array(array) => array,
        Argument::Weak(..) => unreachable!("the argument is typed"),
    };
    let target = match out.as_deref().and_then(as_array) {
        Some(target) if target.size() != array.size() => return Err(vm.new_value_error("invalid output shape")),
        Some(target) => target,
        None if dtype.kind() == Kind::Float && decimals == 0 => {
            return round_floats(Argument::Array(array), 0, None, vm);
        }
        None => {
            let order =
                if dtype.kind() == Kind::Complex || dtype.is_integer() && decimals >= 0 { Order::K } else { Order::A };
            Array::unfilled_along(&array.shape, dtype, &array.axes_in(order)).or_raise(vm)?
        }
    };
    let fill = |target: &Array, source: Array| report(assign(target, Input::Array(&source)).or_raise(vm)?, "cast", vm);
    let rounded = |part: Array| {
        let result = round_floats(Argument::Array(part), decimals, None, vm)?;
        to_array(&result, None, vm)
    };
    match (dtype.kind(), array.imaginary_part(), target.imaginary_part()) {
        (Kind::Complex, Some(imaginary), Some(imaginary_target)) => {
            fill(&target.real_part(), rounded(array.real_part())?)?;
            fill(&imaginary_target, rounded(imaginary)?)?;
        }
        (Kind::Signed | Kind::Unsigned, ..) if decimals >= 0 => fill(&target, array)?,
        (Kind::Signed | Kind::Unsigned, ..) if out.is_none() => fill(&target, rounded(array)?)?,
        _ => drop(round_floats(Argument::Array(array), decimals, Some(new_array(target.clone(), vm)), vm)?),
    }
    Ok(out.unwrap_or_else(|| new_result(target, vm)))
}

/// Scales by a power of ten, rounds to a whole number, and scales back. Each step is rounded to the result's type.
fn round_floats(a: Argument<'_>, decimals: isize, out: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult {
    let options = Options::writing_to(out);
    if decimals == 0 {
        return run(Ufunc::Rint, &[a], &options, vm);
    }
    // Past 308 it stays infinite.
    let scale = vm.new_pyobj((0..decimals.unsigned_abs().min(309)).fold(1.0, |scale, _| scale * 10.0));
    let scale = || Argument::Weak(Operand::WeakFloat, &scale);
    let (there, back) = if decimals > 0 { (Ufunc::Multiply, Ufunc::Divide) } else { (Ufunc::Divide, Ufunc::Multiply) };
    let scaled = run(there, &[a, scale()], &options, vm)?;
    let whole = run(Ufunc::Rint, &[Argument::of(&scaled, vm)?], &options, vm)?;
    run(back, &[Argument::of(&whole, vm)?, scale()], &options, vm)
}
