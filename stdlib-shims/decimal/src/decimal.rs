//! The class `Decimal` and its slots.

use rustpython_common::hash::{PyHash, hash_object_id};
use rustpython_vm::builtins::{PyStr, PyType, PyTypeRef};
use rustpython_vm::class::{PyClassImpl, StaticType};
use rustpython_vm::function::{FuncArgs, PyComparisonValue};
use rustpython_vm::protocol::{PyNumber, PyNumberMethods};
use rustpython_vm::types::{AsNumber, Comparable, Constructor, Hashable, PyComparisonOp, Representable};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};

use crate::arguments::as_operand;
use crate::current::current;
use crate::module::Names;
use crate::number::{Kind, Number, Rounding};
use crate::operations::{self as ops, Operation};
use crate::{compare, construct};

/// Decimal(value='0', context=None)
/// --
///
/// A decimal floating-point number, made exactly from a string, an int, a float, a tuple or another Decimal.
#[pyclass(name = "Decimal", module = "decimal")]
#[derive(Debug, PyPayload)]
pub(crate) struct PyDecimal(pub Number);

#[pyclass(with(Constructor, AsNumber, Comparable, Hashable, Representable), flags(BASETYPE))]
impl PyDecimal {
    #[pyslot]
    fn slot_str(zelf: &PyObject, vm: &VirtualMachine) -> PyResult<PyRef<PyStr>> {
        Ok(vm.ctx.new_str(to_text(&zelf.try_to_ref::<Self>(vm)?.0, vm)?))
    }
}

pub(crate) fn define(names: &mut Names) {
    names.constant("Decimal", PyDecimal::make_static_type());
}

#[inline]
pub(crate) fn new_decimal(number: Number) -> PyObjectRef {
    PyRef::new_ref(PyDecimal(number), PyDecimal::static_type().to_owned(), None).into()
}

pub(crate) fn to_text(number: &Number, vm: &VirtualMachine) -> PyResult<String> {
    // Most numerals have no `E`, and so no need of the context.
    let text = number.to_text(true);
    Ok(if text.contains('E') && !current(vm)?.capitals() { number.to_text(false) } else { text })
}

pub(crate) fn to_int(number: &Number, rounding: Rounding, vm: &VirtualMachine) -> PyResult {
    require_finite(number, "integer", vm)?;
    let integer = number.to_integer(rounding).map_err(|_| vm.no_memory_error())?;
    Ok(vm.new_pyobj(malachite_bigint::BigInt::from(integer)))
}

pub(crate) fn to_float(number: &Number, vm: &VirtualMachine) -> PyResult<f64> {
    if number.kind == Kind::SignallingNan {
        return Err(vm.new_value_error("cannot convert signaling NaN to float"));
    }
    Ok(number.to_float())
}

pub(crate) fn require_finite(number: &Number, target: &str, vm: &VirtualMachine) -> PyResult<()> {
    match number.kind {
        Kind::Finite => Ok(()),
        Kind::Infinite => Err(vm.new_overflow_error(format!("cannot convert Infinity to {target}"))),
        _ => Err(vm.new_value_error(format!("cannot convert NaN to {target}"))),
    }
}

impl Constructor for PyDecimal {
    type Args = FuncArgs;

    fn slot_new(class: PyTypeRef, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
        construct::call(class, &args, vm)
    }

    fn py_new(_: &Py<PyType>, _: FuncArgs, _: &VirtualMachine) -> PyResult<Self> {
        unreachable!("`slot_new` does not call it")
    }
}

impl AsNumber for PyDecimal {
    fn as_number() -> &'static PyNumberMethods {
        static METHODS: PyNumberMethods = PyNumberMethods {
            add: Some(|left, right, vm| binary(&ops::ADD, left, right, vm)),
            subtract: Some(|left, right, vm| binary(&ops::SUBTRACT, left, right, vm)),
            multiply: Some(|left, right, vm| binary(&ops::MULTIPLY, left, right, vm)),
            true_divide: Some(|left, right, vm| binary(&ops::DIVIDE, left, right, vm)),
            floor_divide: Some(|left, right, vm| binary(&ops::DIVIDE_INT, left, right, vm)),
            remainder: Some(|left, right, vm| binary(&ops::REMAINDER, left, right, vm)),
            divmod: Some(|left, right, vm| match (as_operand(left), as_operand(right)) {
                (Some(left), Some(right)) => ops::divmod(&*current(vm)?, &left, &right, vm),
                _ => Ok(vm.ctx.not_implemented()),
            }),
            power: Some(power),
            negative: Some(|this, vm| unary(&ops::MINUS, this, vm)),
            positive: Some(|this, vm| unary(&ops::PLUS, this, vm)),
            absolute: Some(|this, vm| unary(&ops::ABS, this, vm)),
            boolean: Some(|this, _| Ok(!PyDecimal::number_downcast(this).0.is_zero())),
            int: Some(|this, vm| to_int(&PyDecimal::number_downcast(this).0, Rounding::Down, vm)),
            float: Some(|this, vm| Ok(vm.new_pyobj(to_float(&PyDecimal::number_downcast(this).0, vm)?))),
            ..PyNumberMethods::NOT_IMPLEMENTED
        };
        &METHODS
    }
}

#[inline(always)]
fn unary(operation: &Operation, this: PyNumber<'_>, vm: &VirtualMachine) -> PyResult {
    operation.apply(&*current(vm)?, None, &[&PyDecimal::number_downcast(this).0], vm)
}

#[inline(always)]
fn binary(operation: &Operation, left: &PyObject, right: &PyObject, vm: &VirtualMachine) -> PyResult {
    match (as_operand(left), as_operand(right)) {
        (Some(left), Some(right)) => operation.apply(&*current(vm)?, None, &[&left, &right], vm),
        _ => Ok(vm.ctx.not_implemented()),
    }
}

fn power(base: &PyObject, exponent: &PyObject, modulus: &PyObject, vm: &VirtualMachine) -> PyResult {
    if vm.is_none(modulus) {
        return binary(&ops::POWER, base, exponent, vm);
    }
    match [base, exponent, modulus].map(as_operand) {
        [Some(base), Some(exponent), Some(modulus)] => {
            ops::MODULAR_POWER.apply(&*current(vm)?, None, &[&base, &exponent, &modulus], vm)
        }
        _ => Ok(vm.ctx.not_implemented()),
    }
}

impl Comparable for PyDecimal {
    fn cmp(this: &Py<Self>, other: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> PyResult<PyComparisonValue> {
        compare::compare(&this.0, other, op, vm)
    }
}

impl Hashable for PyDecimal {
    fn hash(this: &Py<Self>, vm: &VirtualMachine) -> PyResult<PyHash> {
        match this.0.kind {
            Kind::SignallingNan => Err(vm.new_type_error("Cannot hash a signaling NaN value")),
            Kind::QuietNan => Ok(hash_object_id(this.get_id())),
            _ => Ok(this.0.hash()),
        }
    }
}

impl Representable for PyDecimal {
    fn repr_str(this: &Py<Self>, vm: &VirtualMachine) -> PyResult<String> {
        Ok(format!("Decimal('{}')", to_text(&this.0, vm)?))
    }
}
