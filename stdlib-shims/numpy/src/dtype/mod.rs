//! The class `dtype`. It has one instance for each [`DType`].

mod parse;
pub(crate) mod relations;

use std::sync::OnceLock;

pub use parse::to_dtype;
use pyp_ufuncs::{Casting, DType, Kind, can_cast};
use rustpython_vm::builtins::{PyStr, PyTuple, PyTypeRef};
use rustpython_vm::function::{Either, FuncArgs, PyComparisonValue};
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};
use strum::VariantArray;

use crate::module::Getter;
use crate::{Names, bind, scalar_class, to_text, unsupported};

#[pyclass(name = "dtype", module = "numpy")]
#[derive(Debug, PyPayload)]
pub(crate) struct PyDType(pub DType);

#[pyclass]
impl PyDType {}

static INSTANCES: OnceLock<Vec<PyObjectRef>> = OnceLock::new();

pub fn is_dtype(object: &PyObject) -> bool {
    object.downcastable::<PyDType>()
}

pub fn new_dtype(dtype: DType) -> PyObjectRef {
    INSTANCES.get().expect("numpy is loaded")[dtype as usize].clone()
}

pub(crate) fn to_optional_dtype(object: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<Option<DType>> {
    object.filter(|object| !vm.is_none(object)).map(|object| to_dtype(&object, vm)).transpose()
}

/// As in `f8`.
fn type_code(dtype: DType) -> String {
    format!("{}{}", kind_char(dtype), dtype.size())
}

/// As in `<f8`.
pub(crate) fn type_string(dtype: DType) -> String {
    format!("{}{}", byte_order(dtype), type_code(dtype))
}

fn kind_char(dtype: DType) -> char {
    match dtype.kind() {
        Kind::Bool => 'b',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    }
}

const NATIVE_ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };

fn byte_order(dtype: DType) -> char {
    if dtype.size() == 1 { '|' } else { NATIVE_ORDER }
}

pub(crate) fn define(names: &mut Names) {
    let class = names.class::<PyDType>();
    let instances: Vec<PyObjectRef> =
        DType::VARIANTS.iter().map(|&dtype| PyDType(dtype).into_ref(names.ctx).into()).collect();
    instances.iter().for_each(|instance| instance.make_immortal());
    INSTANCES.get_or_init(|| instances);
    names.constant("dtype", class.to_owned());
    names.make_generic(class);

    class.slots.new.store(Some(construct));
    class.slots.repr.store(Some(|this, vm| Ok(vm.ctx.new_str(format!("dtype('{}')", own(this))))));
    class.slots.str.store(Some(|this, vm| Ok(vm.ctx.new_str(own(this).to_string()))));
    class.slots.hash.store(Some(|this, _| Ok(0x6474_7970 + own(this) as i64)));
    class.slots.richcompare.store(Some(compare));
    class.slots.as_number.boolean.store(Some(|_, _| Ok(true)));
    class.slots.as_mapping.length.store(Some(|_, _| Ok(0)));
    names.method_of(class, "newbyteorder", new_byte_order);
    names.method_of(class, "__reduce__", reduce);
    names.method_of(class, "__setstate__", set_state);

    let attributes: &[(&str, Getter)] = &[
        ("name", |this, vm| Ok(this.str(vm)?.into())),
        ("type", |this, vm| Ok(vm.new_pyobj(scalar_class(own(this))))),
        ("kind", |this, vm| Ok(vm.new_pyobj(kind_char(own(this))))),
        ("char", |this, vm| Ok(vm.new_pyobj(own(this).code()))),
        ("str", |this, vm| Ok(vm.new_pyobj(type_string(own(this))))),
        ("num", |this, vm| Ok(vm.new_pyobj([0, 1, 2, 3, 4, 5, 6, 7, 8, 23, 11, 12, 14, 15][own(this) as usize]))),
        ("itemsize", |this, vm| Ok(vm.new_pyobj(own(this).size()))),
        ("alignment", |this, vm| Ok(vm.new_pyobj(own(this).part().size()))),
        ("byteorder", |this, vm| Ok(vm.new_pyobj(if own(this).size() == 1 { '|' } else { '=' }))),
        ("descr", |this, vm| Ok(vm.new_pyobj(vec![vm.new_pyobj(("", type_string(own(this))))]))),
        ("base", |this, _| Ok(this.to_owned())),
        ("shape", |_, vm| Ok(vm.ctx.empty_tuple.clone().into())),
        ("ndim", |_, vm| Ok(vm.new_pyobj(0))),
        ("flags", |_, vm| Ok(vm.new_pyobj(0))),
        ("isbuiltin", |_, vm| Ok(vm.new_pyobj(1))),
        ("isnative", |_, vm| Ok(vm.new_pyobj(true))),
        ("hasobject", |_, vm| Ok(vm.new_pyobj(false))),
        ("isalignedstruct", |_, vm| Ok(vm.new_pyobj(false))),
    ];
    for &(name, get) in attributes {
        names.attribute(class, name, get, None);
    }
    for name in ["fields", "names", "subdtype", "metadata"] {
        names.attribute(class, name, |_, vm| Ok(vm.ctx.none()), None);
    }
}

/// The VM does not check the instance that a getter is given.
fn own(this: &PyObject) -> DType {
    this.downcast_ref::<PyDType>().map_or(DType::Float64, |this| this.0)
}

fn construct(_: PyTypeRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    // Alignment concerns only fields, and a copy of something that never changes is the thing itself.
    let ([dtype], [_, _, metadata]) = bind("dtype", ["dtype"], ["align", "copy", "metadata"], args, vm)?;
    if metadata.is_some() {
        return Err(unsupported("the `metadata` of a dtype", vm));
    }
    to_dtype(&dtype, vm).map(new_dtype)
}

fn compare(
    this: &PyObject,
    other: &PyObject,
    op: PyComparisonOp,
    vm: &VirtualMachine,
) -> PyResult<Either<PyObjectRef, PyComparisonValue>> {
    let (this, Ok(other)) = (own(this), to_dtype(other, vm)) else {
        return Ok(Either::B(PyComparisonValue::NotImplemented));
    };
    let (below, above) = (can_cast(this, other, Casting::Safe), can_cast(other, this, Casting::Safe));
    Ok(Either::B(PyComparisonValue::Implemented(match op {
        PyComparisonOp::Eq => this == other,
        PyComparisonOp::Ne => this != other,
        PyComparisonOp::Le => below,
        PyComparisonOp::Ge => above,
        PyComparisonOp::Lt => below && this != other,
        PyComparisonOp::Gt => above && this != other,
    })))
}

fn new_byte_order(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [order]) = bind("newbyteorder", ["self"], ["new_order"], args, vm)?;
    let order = order.map_or(Ok("S".into()), |order| to_text(&order, "byteorder", vm))?;
    let is_native = match order.to_uppercase().chars().next() {
        Some('=' | 'N' | '|' | 'I') => true,
        Some('<' | 'L') => NATIVE_ORDER == '<',
        Some('>' | 'B') => NATIVE_ORDER == '>',
        Some('S') => false,
        _ => return Err(vm.new_value_error(format!("byteorder not recognized (got '{order}')"))),
    };
    if is_native || own(&this).size() == 1 { Ok(this) } else { Err(unsupported("swapped byte order", vm)) }
}

/// In the form that real NumPy reads and writes.
fn reduce(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("__reduce__", ["self"], [], args, vm)?;
    let mut state = vec![vm.new_pyobj(3), vm.new_pyobj(byte_order(own(&this)))];
    state.extend([vm.ctx.none(), vm.ctx.none(), vm.ctx.none()]);
    state.extend([-1, -1, 0].map(|number| vm.new_pyobj(number)));
    Ok(vm.new_pyobj((this.class().to_owned(), (type_code(own(&this)), false, true), vm.ctx.new_tuple(state))))
}

fn set_state(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, state], []) = bind("__setstate__", ["self", "state"], [], args, vm)?;
    let order = state.downcast_ref::<PyTuple>().and_then(|state| state.as_slice().get(1));
    let Some(order) = order.filter(|order| order.downcastable::<PyStr>()) else {
        return Err(vm.new_value_error("this is not the state of a dtype"));
    };
    new_byte_order(vec![this, order.clone()].into(), vm).map(|_| vm.ctx.none())
}
