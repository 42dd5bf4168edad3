//! The functions that ask how types relate: promotion, casting and the hierarchy.

use pyp_ufuncs::{Casting, DType, Operand, can_cast, promote, result_type};
use rustpython_vm::builtins::{PyBytes, PyComplex, PyFloat, PyInt, PyMemoryView, PyStr, PyType, PyTypeRef};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};

use crate::scalar::ScalarClasses;
use crate::{Names, as_array, as_scalar, bind, new_dtype, scalar_class, to_array, to_casting, to_dtype};

pub(crate) fn define(names: &mut Names) {
    names.function("result_type", common_type);
    names.function("promote_types", promote_types);
    names.function("can_cast", casts);
    names.function("issubdtype", is_subtype);
    names.function("isscalar", is_scalar);
}

/// How a Python number takes part in promotion. Instances of subclasses, such as `np.float64`, are not weak.
pub(crate) fn as_weak(object: &PyObject, vm: &VirtualMachine) -> Option<Operand> {
    let (class, types) = (object.class(), &vm.ctx.types);
    let weak = [
        (types.float_type, Operand::WeakFloat),
        (types.int_type, Operand::WeakInt),
        (types.complex_type, Operand::WeakComplex),
    ];
    weak.into_iter().find(|(known, _)| class.is(*known)).map(|(_, operand)| operand)
}

/// `from` is an array's type, or with `is_scalar` that of a single value.
pub(crate) fn check_cast(from: DType, to: DType, rule: Casting, is_scalar: bool, vm: &VirtualMachine) -> PyResult<()> {
    if can_cast(from, to, rule) {
        return Ok(());
    }
    let what = if is_scalar { "scalar" } else { "array data" };
    let message = format!("Cannot cast {what} from dtype('{from}') to dtype('{to}') according to the rule '{rule}'");
    Err(vm.new_type_error(message))
}

fn common_type(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let Some(error) = args.check_kwargs_empty(vm) {
        return Err(error);
    }
    let operand = |object: &PyObject| match as_weak(object, vm) {
        Some(weak) if args.args.len() > 1 => Ok(weak),
        _ if is_python_number(object) => Ok(Operand::Typed(to_array(object, None, vm)?.dtype)),
        _ => dtype_of(object, vm).map(Operand::Typed),
    };
    let operands = args.args.iter().map(|object| operand(object)).collect::<PyResult<Vec<_>>>()?;
    if operands.is_empty() {
        return Err(vm.new_value_error("at least one array or dtype is required"));
    }
    Ok(new_dtype(result_type(&operands)))
}

fn promote_types(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], []) = bind("promote_types", ["type1", "type2"], [], args, vm)?;
    Ok(new_dtype(promote(to_dtype(&a, vm)?, to_dtype(&b, vm)?)))
}

fn casts(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([from, to], [casting]) = bind("can_cast", ["from_", "to"], ["casting"], args, vm)?;
    if is_python_number(&from) && as_scalar(&from).is_none() {
        return Err(vm.new_type_error("can_cast() does not support Python ints, floats, and complex"));
    }
    Ok(vm.new_pyobj(can_cast(dtype_of(&from, vm)?, to_dtype(&to, vm)?, to_casting(casting, Casting::Safe, vm)?)))
}

fn is_subtype(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([lower, upper], []) = bind("issubdtype", ["arg1", "arg2"], [], args, vm)?;
    let types = &vm.ctx.types;
    // No array here holds objects or strings, but scripts ask whether one does.
    let others = [types.object_type, types.str_type, types.bytes_type];
    let class_of = |object: &PyObject| -> PyResult<PyTypeRef> {
        let is_known = |class: &&rustpython_vm::Py<PyType>| {
            ScalarClasses::get().is_some_and(|scalars| class.fast_issubclass(scalars.generic))
                || others.iter().any(|other| class.is(*other))
        };
        match object.downcast_ref::<PyType>().filter(is_known) {
            Some(class) => Ok(class.to_owned()),
            None => Ok(scalar_class(to_dtype(object, vm)?).expect("numpy is loaded")),
        }
    };
    let (lower, upper) = (class_of(&lower)?, class_of(&upper)?);
    Ok(vm.new_pyobj(lower.is(&upper) || !upper.is(types.object_type) && lower.fast_issubclass(&upper)))
}

fn is_scalar(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], []) = bind("isscalar", ["element"], [], args, vm)?;
    let is_text = object.downcastable::<PyStr>() || object.downcastable::<PyBytes>();
    let answer = is_python_number(&object)
        || as_scalar(&object).is_some()
        || is_text
        || object.downcastable::<PyMemoryView>()
        || as_array(&object).is_none() && object.is_instance(&*vm.import("numbers", 0)?.get_attr("Number", vm)?, vm)?;
    Ok(vm.new_pyobj(answer))
}

fn is_python_number(object: &PyObject) -> bool {
    object.downcastable::<PyInt>() || object.downcastable::<PyFloat>() || object.downcastable::<PyComplex>()
}

fn dtype_of(object: &PyObject, vm: &VirtualMachine) -> PyResult<DType> {
    as_array(object).map_or_else(|| to_dtype(object, vm), |array| Ok(array.dtype))
}
