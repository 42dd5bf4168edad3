//! The fast forms and the effects of NumPy's native callables.

use pyp_lifter::{Builtin, Effect, Gives, Native, Numpy};
use pyp_ufuncs::Ufunc;
use rustpython_vm::{AsObject, PyObject, VirtualMachine};

/// A native method of a generator of random numbers.
pub const DRAW: Native =
    Native { builtin: None, effect: Effect::Draws, gives: Gives::Unknown, binds: true, owner: None };

/// A ufunc, a dtype, or one of NumPy's classes.
pub fn object(object: &PyObject, vm: &VirtualMachine) -> Option<Native> {
    let (fast, effect) = if let Some(ufunc) = pyp_numpy::as_ufunc(object) {
        (Numpy::Ufunc(ufunc), Effect::Computes(ufunc.nin() as u8))
    } else if let Some(dtype) = pyp_numpy::scalar_class_dtype(object) {
        (Numpy::Scalar(dtype), Effect::Computes(1))
    } else if pyp_numpy::is_dtype(object) {
        (Numpy::DType(pyp_numpy::to_dtype(object, vm).ok()?), Effect::Unknown)
    } else {
        pyp_numpy::array_class().filter(|class| class.is(object)).map(|_| (Numpy::Class, Effect::Unknown))?
    };
    Some(native(Some(fast), effect, false))
}

/// A function of the module, or a method of arrays and scalars. The count is of the arguments before `out`.
pub fn by_name(name: &str, is_method: bool) -> Native {
    let (fast, before_out) = match name {
        "sum" => (Some(Numpy::Reduce(Ufunc::Add)), 3),
        "prod" => (Some(Numpy::Reduce(Ufunc::Multiply)), 3),
        "max" | "amax" => (Some(Numpy::Reduce(Ufunc::Maximum)), 2),
        "min" | "amin" => (Some(Numpy::Reduce(Ufunc::Minimum)), 2),
        "any" => (Some(Numpy::Reduce(Ufunc::LogicalOr)), 2),
        "all" => (Some(Numpy::Reduce(Ufunc::LogicalAnd)), 2),
        "mean" => (Some(Numpy::Mean), 3),
        "dot" => (Some(Numpy::Dot), 2),
        "norm" | "_norm" => (Some(Numpy::Norm), 4),
        "where" => (Some(Numpy::Ufunc(Ufunc::Where)), 3),
        "clip" => (Some(Numpy::Ufunc(Ufunc::Clip)), 3),
        "zeros" | "empty" => (Some(Numpy::Filled(0)), 3),
        "ones" => (Some(Numpy::Filled(1)), 3),
        "zeros_like" | "empty_like" => (Some(Numpy::FilledLike(0)), 3),
        "ones_like" => (Some(Numpy::FilledLike(1)), 3),
        "array" => (Some(Numpy::Array), 2),
        "astype" => (Some(Numpy::AsType), 2),
        "copy" => (Some(Numpy::Copy), 2),
        "item" => (Some(Numpy::Item), 8),
        "fill" => return native(Some(Numpy::Fill), Effect::Unknown, is_method),
        "argmax" => (Some(Numpy::Place(Ufunc::Greater)), 2),
        "argmin" => (Some(Numpy::Place(Ufunc::Less)), 2),
        "asarray" => (Some(Numpy::AsArray), 2),
        "tolist" => (Some(Numpy::ToList), 1),
        "conj" | "conjugate" => (Some(Numpy::Conjugate), 1),
        "round" | "around" => (Some(Numpy::Round), 2),
        "full" => (Some(Numpy::Full), 8),
        "ptp" | "inner" | "vdot" | "concatenate" => (None, 2),
        "std" | "var" | "cumsum" | "cumprod" | "take" | "trace" => (None, 3),
        "arange" | "argsort" | "bincount" | "count_nonzero" | "diagonal" | "flatten" | "full_like" | "interp"
        | "is_integer" | "isscalar" | "ndim" | "nonzero" | "ravel" | "repeat" | "reshape" | "searchsorted"
        | "shape" | "size" | "squeeze" | "tobytes" | "transpose" => (None, 8),
        "sort" if !is_method => (None, 8),
        _ => return native(None, Effect::Unknown, is_method),
    };
    native(fast, Effect::Computes(before_out), is_method)
}

fn native(fast: Option<Numpy>, effect: Effect, binds: bool) -> Native {
    Native { builtin: fast.map(Builtin::Numpy), effect, gives: Gives::Unknown, binds, owner: None }
}
