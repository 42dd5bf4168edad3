//! What scalars have besides their operators and the methods that they share with arrays.

use pyp_arrays::Array;
use pyp_ufuncs::{DType, Kind, Scalar};
use rustpython_common::hash;
use rustpython_vm::builtins::{PyComplex, PyTypeRef};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};
use strum::VariantArray;

use super::text;
use crate::convert::warn_if_imaginary_is_lost;
use crate::{
    Names, OrRaise, as_scalar, bind, new_array, new_item, new_result, new_scalar, scalar_class_dtype, to_array,
    to_element,
};

pub(crate) fn define(names: &mut Names) {
    let scalars = names.scalars;
    for &dtype in DType::VARIANTS {
        let slots = &scalars.of(dtype).slots;
        slots.new.store(Some(construct));
        slots.repr.store(Some(|this, vm| Ok(vm.ctx.new_str(text::repr(own(this, vm)?)))));
        slots.str.store(Some(|this, vm| Ok(vm.ctx.new_str(text::str(own(this, vm)?)))));
        slots.hash.store(Some(hash_of));
        slots.as_number.boolean.store(Some(|this, vm| Ok(is_nonzero(own(this.obj, vm)?))));
        slots.as_number.int.store(Some(|this, vm| as_python(vm.ctx.types.int_type.as_object(), this.obj, vm)));
        slots.as_number.float.store(Some(|this, vm| as_python(vm.ctx.types.float_type.as_object(), this.obj, vm)));
        slots.as_mapping.subscript.store(Some(|this, index, vm| subscript(this.obj, index, vm)));
        if dtype.is_integer() {
            slots.as_number.index.store(Some(|this, vm| Ok(new_item(own(this.obj, vm)?, vm))));
        }
    }
    names.function("_set_plain_repr", |args, vm| {
        let ([is_plain], []) = bind("_set_plain_repr", ["flag"], [], args, vm)?;
        text::HAS_PLAIN_REPR.store(is_plain.is_true(vm)?, std::sync::atomic::Ordering::Relaxed);
        Ok(vm.ctx.none())
    });
    names.make_generic(scalars.number);
    names.make_generic(scalars.of(DType::Bool));

    names.attribute(scalars.generic, "real", |this, vm| part(this, 0, vm), None);
    names.attribute(scalars.generic, "imag", |this, vm| part(this, 1, vm), None);
    names.attribute(scalars.integer, "numerator", |this, _| Ok(this.to_owned()), None);
    names.attribute(scalars.integer, "denominator", |_, vm| Ok(vm.new_pyobj(1)), None);
    names.method_of(scalars.generic, "__format__", format);
    for class in [scalars.integer, scalars.floating] {
        names.method_of(class, "is_integer", |args, vm| ask_item("is_integer", args, vm));
    }
    names.method_of(scalars.integer, "bit_count", |args, vm| ask_item("bit_count", args, vm));
    names.method_of(scalars.floating, "as_integer_ratio", |args, vm| ask_item("as_integer_ratio", args, vm));
    names.method_of(scalars.of(DType::Complex64), "__complex__", |args, vm| ask_item("__complex__", args, vm));
}

pub(crate) fn is_nonzero(value: Scalar) -> bool {
    if value.dtype.is_inexact() { value.words.map(f64::from_bits) != [0.0; 2] } else { value.words[0] != 0 }
}

#[inline]
fn own(this: &PyObject, vm: &VirtualMachine) -> PyResult<Scalar> {
    as_scalar(this).ok_or_else(|| vm.new_type_error("expected a NumPy scalar"))
}

fn construct(class: PyTypeRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let dtype = scalar_class_dtype(class.as_object()).expect("only these classes have this slot");
    let name = <&str>::from(dtype);
    if !args.kwargs.is_empty() {
        return Err(vm.new_type_error(format!("{name}() takes no keyword arguments")));
    }
    match args.args.as_slice() {
        [] => Ok(new_scalar(Scalar { dtype, words: [0; 2] }, vm)),
        [value] => match crate::convert::as_element(value, Some(dtype), vm) {
            Some(element) => Ok(new_scalar(element, vm)),
            None => Ok(new_result(to_array(value, Some(dtype), vm)?, vm)),
        },
        [_, _] if dtype.kind() == Kind::Complex => {
            let complex = vm.ctx.types.complex_type.as_object().call(args, vm)?;
            Ok(new_scalar(to_element(&complex, dtype, vm)?, vm))
        }
        more => Err(vm.new_type_error(format!("{name}() takes at most 1 argument ({} given)", more.len()))),
    }
}

fn hash_of(this: &PyObject, vm: &VirtualMachine) -> PyResult<hash::PyHash> {
    let value = own(this, vm)?;
    if value.dtype.is_inexact() && value.words.iter().any(|&word| f64::from_bits(word).is_nan()) {
        return Ok(hash::hash_object_id(this.get_id()));
    }
    new_item(value, vm).hash(vm)
}

/// `class` is `int` or `float`.
fn as_python(class: &PyObject, this: &PyObject, vm: &VirtualMachine) -> PyResult {
    let value = own(this, vm)?;
    let mut item = new_item(value, vm);
    if let Some(complex) = item.downcast_ref::<PyComplex>() {
        warn_if_imaginary_is_lost(value.dtype, DType::Float64, vm)?;
        item = vm.new_pyobj(complex.as_complex().re);
    }
    if item.class().is(class) { Ok(item) } else { class.call((item,), vm) }
}

fn subscript(this: &PyObject, index: &PyObject, vm: &VirtualMachine) -> PyResult {
    let array = new_array(Array::from_scalar(own(this, vm)?).or_raise(vm)?, vm);
    array.get_item(index, vm).map_err(|_| vm.new_index_error("invalid index to scalar variable."))
}

fn part(this: &PyObject, which: usize, vm: &VirtualMachine) -> PyResult {
    let value = own(this, vm)?;
    Ok(new_scalar(Scalar { dtype: value.dtype.part(), words: [value.words[which], 0] }, vm))
}

fn format(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, spec], []) = bind("__format__", ["self", "format_spec"], [], args, vm)?;
    Ok(vm.format(&new_item(own(&this, vm)?, vm), spec.try_into_value(vm)?)?.into())
}

/// Calls the method of that name on the Python number of the same value.
fn ask_item(method: &'static str, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind(method, ["self"], [], args, vm)?;
    vm.call_method(&new_item(own(&this, vm)?, vm), method, ())
}
