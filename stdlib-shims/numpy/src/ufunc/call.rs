//! The arguments of a call to a ufunc.

use pyp_arrays::{Array, Order};
use pyp_ufuncs::{Casting, DType, NoLoop, Ufunc};
use rustpython_vm::builtins::{PyStr, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::argument::Argument;
use super::overrides;
use super::quick::{Form, on_arrays, quickly};
use super::run::{Options, resolve, run};
use crate::dtype::relations::check_cast;
use crate::{PyArray, as_array, bind_keeping_none, to_array, to_casting, to_dtype, to_optional_dtype, to_order, warn};

pub(super) fn call(ufunc: Ufunc, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let (least, most, given) = (ufunc.nin(), ufunc.nin() + ufunc.nout(), args.args.len());
    if !(least..=most).contains(&given) {
        let given = format!("{given} {}", if given == 1 { "was" } else { "were" });
        let message = format!("{ufunc}() takes from {least} to {most} positional arguments but {given} given");
        return Err(vm.new_type_error(message));
    }
    if given == least
        && args.kwargs.is_empty()
        && let Some(result) = quickly(ufunc, Form::Call, &args.args[0], &args.args[least - 1], vm)
    {
        return result;
    }
    let out = match (&args.args[least..], args.kwargs.len()) {
        ([], 1) => args.kwargs.get("out"),
        ([out], 0) if !matches!(ufunc, Ufunc::Maximum | Ufunc::Minimum) => Some(out),
        _ => None,
    };
    if let Some(result) = out.and_then(|out| on_arrays(ufunc, &args.args[0], &args.args[least - 1], Some(out), vm)) {
        return result;
    }
    if let Some(result) = overrides::try_them(ufunc, "__call__", &args, vm)? {
        return Ok(result);
    }
    let objects = std::mem::take(&mut args.args);
    let (inputs, outs) = objects.split_at(least);
    let arguments: &[_] = match inputs {
        [a] => &[Argument::typed(a, vm)?],
        _ => &[Argument::of(&inputs[0], vm)?, Argument::of(&inputs[1], vm)?],
    };
    if outs.is_empty() && args.kwargs.is_empty() {
        return run(ufunc, arguments, &Options::NONE, vm);
    }
    if matches!(ufunc, Ufunc::Maximum | Ufunc::Minimum) && !outs.is_empty() {
        let message = format!("The third argument of np.{ufunc} is its output, not an input. Pass it as `out=`.");
        warn(vm.ctx.exceptions.deprecation_warning, message, vm)?;
    }
    run(ufunc, arguments, &options(ufunc, arguments, outs, args, vm)?, vm)
}

/// `keywords` has no positional arguments.
pub(super) fn options(
    ufunc: Ufunc,
    arguments: &[Argument<'_>],
    positional_outs: &[PyObjectRef],
    keywords: FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<Options> {
    let names = ["*out", "where", "dtype", "casting", "order", "signature", "subok"];
    // `subok` changes nothing, since `ndarray` has no subclasses.
    let ([], [out, mask, dtype, casting, order, signature, _]) =
        bind_keeping_none(ufunc.name(), [], names, keywords, vm)?;
    let mut options = Options {
        mask: mask.filter(|mask| !mask.is(&vm.ctx.true_value)).map(|mask| to_mask(&mask, vm)).transpose()?,
        dtype: to_optional_dtype(dtype, vm)?,
        casting: to_casting(casting, Casting::SameKind, vm)?,
        order: to_order(order, Order::K, vm)?,
        gives_arrays: out.as_ref().is_some_and(|out| out.is(&vm.ctx.ellipsis)),
        outs: [None, None],
    };
    let outs = match &out {
        Some(_) if !positional_outs.is_empty() => {
            return Err(vm.new_type_error("cannot specify 'out' as both a positional and keyword argument"));
        }
        Some(out) if let Some(tuple) = out.downcast_ref::<PyTuple>() => {
            if tuple.as_slice().len() != ufunc.nout() {
                return Err(vm.new_value_error("The 'out' tuple must have exactly one entry per ufunc output"));
            }
            tuple.as_slice()
        }
        Some(_) if options.gives_arrays => &[],
        Some(_) if ufunc.nout() > 1 => return Err(vm.new_type_error("'out' must be a tuple of arrays")),
        Some(out) => std::slice::from_ref(out),
        None if options.mask.is_some() && positional_outs.is_empty() => {
            let message = "'where' used without 'out', expect uninitialized memory in output. If this is intentional, use out=None.";
            warn(vm.ctx.exceptions.user_warning, message.to_owned(), vm)?;
            &[]
        }
        None => positional_outs,
    };
    for (slot, out) in options.outs.iter_mut().zip(outs) {
        *slot = to_out(Some(out.clone()), vm)?;
    }
    if let Some(signature) = signature.filter(|signature| !vm.is_none(signature)) {
        if options.dtype.is_some() {
            return Err(vm.new_type_error("cannot specify both 'signature' and 'dtype'"));
        }
        options.dtype = output_type(ufunc, arguments, &signature, vm)?;
    }
    Ok(options)
}

pub(super) fn to_out(out: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<Option<PyObjectRef>> {
    match out.filter(|out| !vm.is_none(out)) {
        Some(out) if !out.downcastable::<PyArray>() => Err(vm.new_type_error("return arrays must be of ArrayType")),
        out => Ok(out),
    }
}

fn to_mask(mask: &PyObject, vm: &VirtualMachine) -> PyResult<Array> {
    if let Some(mask) = as_array(mask) {
        check_cast(mask.dtype, DType::Bool, Casting::Safe, false, vm)?;
    }
    to_array(mask, Some(DType::Bool), vm)
}

/// The `dtype` that chooses the loop which a signature such as `"dd->d"` or `(None, None, "d")` describes.
fn output_type(
    ufunc: Ufunc,
    arguments: &[Argument<'_>],
    signature: &PyObject,
    vm: &VirtualMachine,
) -> PyResult<Option<DType>> {
    let wanted: SmallVec<[Option<DType>; 4]> = if let Some(text) = signature.downcast_ref::<PyStr>() {
        let codes = text.to_string_lossy().replacen("->", "", 1);
        codes.chars().map(|code| to_dtype(&vm.new_pyobj(code), vm).map(Some)).collect::<PyResult<_>>()?
    } else if let Some(tuple) = signature.downcast_ref::<PyTuple>() {
        tuple.as_slice().iter().map(|item| to_optional_dtype(Some(item.clone()), vm)).collect::<PyResult<_>>()?
    } else {
        return Err(vm.new_type_error("the signature object to ufunc must be a string or a tuple."));
    };
    if wanted.len() != ufunc.nin() + ufunc.nout() {
        let count = ufunc.nin() + ufunc.nout();
        return Err(vm.new_value_error(format!("a signature for ufunc '{ufunc}' must have {count} types")));
    }
    let dtype = wanted[ufunc.nin()];
    let found = resolve(ufunc, arguments, dtype, vm)?;
    let types = found.inputs.iter().chain(&found.outputs);
    if wanted.iter().zip(types).any(|(wanted, found)| wanted.is_some_and(|wanted| wanted != *found)) {
        return Err(vm.new_type_error(NoLoop::Output(ufunc).to_string()));
    }
    Ok(dtype)
}
