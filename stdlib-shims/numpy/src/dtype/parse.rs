//! The many ways to name a type: `np.float64`, `float`, `"float64"`, `"f8"`, `"<f8"`, `"d"`, `"double"`.

use pyp_ufuncs::DType;
use rustpython_vm::builtins::{PyBytes, PyDict, PyList, PyStr, PyTuple, PyType};
use rustpython_vm::{AsObject, Py, PyObject, PyResult, VirtualMachine};
use strum::VariantArray;

use super::{NATIVE_ORDER, PyDType, kind_char};
use crate::scalar::{ALIASES, ScalarClasses};
use crate::{PyArray, scalar_class_dtype, unsupported};

pub fn to_dtype(object: &PyObject, vm: &VirtualMachine) -> PyResult<DType> {
    if let Some(dtype) = object.downcast_ref::<PyDType>() {
        return Ok(dtype.0);
    }
    if let Some(class) = object.downcast_ref::<PyType>() {
        return from_class(class, vm);
    }
    if let Some(text) = object.downcast_ref::<PyStr>() {
        return from_text(&text.to_string_lossy(), vm);
    }
    if let Some(bytes) = object.downcast_ref::<PyBytes>() {
        return from_text(&String::from_utf8_lossy(bytes.as_bytes()), vm);
    }
    if vm.is_none(object) {
        return Ok(DType::Float64);
    }
    if object.downcastable::<PyArray>() {
        return Err(vm.new_type_error("Cannot construct a dtype from an array"));
    }
    if object.downcastable::<PyList>() || object.downcastable::<PyTuple>() || object.downcastable::<PyDict>() {
        return Err(unsupported(&format!("structured dtypes, such as {}", object.repr(vm)?), vm));
    }
    match vm.get_attribute_opt(object, "dtype")?.as_ref().and_then(|dtype| dtype.downcast_ref::<PyDType>()) {
        Some(dtype) => Ok(dtype.0),
        None => Err(vm.new_type_error(format!("Cannot interpret '{}' as a data type", object.repr(vm)?))),
    }
}

fn from_class(class: &Py<PyType>, vm: &VirtualMachine) -> PyResult<DType> {
    let types = &vm.ctx.types;
    let built_in = [
        (types.float_type, DType::Float64),
        (types.int_type, DType::Int64),
        (types.bool_type, DType::Bool),
        (types.complex_type, DType::Complex128),
    ];
    let found = built_in.iter().find(|(known, _)| class.is(*known)).map(|(_, dtype)| *dtype);
    found.or_else(|| scalar_class_dtype(class.as_object())).ok_or_else(|| {
        let name = class.name();
        if ScalarClasses::get().is_some_and(|scalars| class.fast_issubclass(scalars.generic)) {
            vm.new_type_error(format!("Converting `np.{name}` to a dtype not allowed"))
        } else {
            unsupported(&format!("dtype={name}: arrays hold only booleans and numbers"), vm)
        }
    })
}

fn from_text(text: &str, vm: &VirtualMachine) -> PyResult<DType> {
    let find = |is_it: &dyn Fn(DType) -> bool| DType::VARIANTS.iter().copied().find(|&dtype| is_it(dtype));
    let python_names = [("float", DType::Float64), ("int", DType::Int64), ("complex", DType::Complex128)];
    let alias = || ALIASES.iter().chain(&python_names).find(|(name, _)| *name == text).map(|(_, dtype)| *dtype);
    if let Some(dtype) = find(&|dtype| <&str>::from(dtype) == text).or_else(alias) {
        return Ok(dtype);
    }
    let code = text.strip_prefix(['<', '>', '=', '|']).unwrap_or(text);
    let coded = match code.as_bytes() {
        b"q" | b"p" | b"n" => Some(DType::Int64),
        b"Q" | b"P" | b"N" => Some(DType::UInt64),
        &[letter] => find(&|dtype| dtype.code() == char::from(letter)),
        _ => find(&|dtype| code.starts_with(kind_char(dtype)) && code[1..].parse() == Ok(dtype.size())),
    };
    match coded {
        Some(dtype) if dtype.size() > 1 && text.starts_with(['<', '>']) && !text.starts_with(NATIVE_ORDER) => {
            Err(unsupported(&format!("dtype '{text}': bytes are always in the machine's order"), vm))
        }
        Some(dtype) => Ok(dtype),
        None if only_numpy_has(code) => {
            Err(unsupported(&format!("dtype '{text}': arrays hold only booleans and numbers of up to 64 bits"), vm))
        }
        None => Err(vm.new_type_error(format!("data type '{text}' not understood"))),
    }
}

fn only_numpy_has(code: &str) -> bool {
    const NAMES: &str = "O S U V T M m g G c object object_ str str_ unicode bytes bytes_ void datetime timedelta \
                         longdouble clongdouble";
    let stem = code.split('[').next().unwrap_or(code).trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_wide = ["float128", "complex256", "f16", "c32"].contains(&code);
    is_wide || code.contains([',', '(']) || NAMES.split(' ').any(|name| name == stem && (name != "c" || name == code))
}
