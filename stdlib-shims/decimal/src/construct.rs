//! Makes a `Decimal` from another value: exactly, or rounded by a context.

use rustpython_common::str::transform_decimal_and_space_to_ascii;
use rustpython_vm::builtins::{PyFloat, PyInt, PyList, PyStr, PyTuple, PyType, PyTypeRef};
use rustpython_vm::class::StaticType;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine};

use crate::arguments::{Given, as_operand, to_size, unsupported};
use crate::context::PyContext;
use crate::current::{given, given_or_current};
use crate::decimal::{PyDecimal, new_decimal};
use crate::module::Names;
use crate::number::{Arithmetic, Coefficient, Condition, Kind, LIMIT, Number};

/// `Decimal(value, context)`. The context only says what a mistake does.
pub(crate) fn call(class: PyTypeRef, args: &FuncArgs, vm: &VirtualMachine) -> PyResult {
    let [value, context] = Given::new(args, 0).named(&["value", "context"], 0, vm)?;
    given(context, vm)?;
    let is_plain = class.is(PyDecimal::static_type());
    let report = |condition: Condition| given_or_current(context, vm)?.report(condition.bit(), vm);
    let number = match value {
        None => Number::new(false, 0, 0),
        Some(value) if is_plain && value.class().is(&class) => return Ok(value.to_owned()),
        Some(value) => match read(value, true, report, vm)? {
            Some(number) if can_exist(&number) => number,
            wrong => {
                report(if wrong.is_some() { Condition::InvalidOperation } else { Condition::ConversionSyntax })?;
                Number::special(Kind::QuietNan, false)
            }
        },
    };
    if is_plain { Ok(new_decimal(number)) } else { Ok(PyDecimal(number).into_ref_with_type(vm, class)?.into()) }
}

pub(crate) fn define(names: &mut Names) {
    let class = PyDecimal::static_type();
    names.class_method(class, "from_float(f, /)", |class: &Py<PyType>, given: Given<'_>, vm: &VirtualMachine| {
        as_class(class, read_int_or_float(given.one(vm)?, vm)?, vm)
    });
    names.class_method(class, "from_number(number, /)", |class: &Py<PyType>, given: Given<'_>, vm: &VirtualMachine| {
        let value = given.one(vm)?;
        if class.is(PyDecimal::static_type()) && value.class().is(class) {
            return Ok(value.to_owned());
        }
        as_class(class, read_number(value).ok_or_else(|| unsupported(value, vm))?, vm)
    });
    names.method("create_decimal(num='0', /)", |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
        let number = match given.between(0, 1, vm)?.first() {
            Some(value) => read(value, false, |condition| this.report(condition.bit(), vm), vm)?,
            None => Some(Number::new(false, 0, 0)),
        };
        rounded(this, number, vm)
    });
    names.method("create_decimal_from_float(f, /)", |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
        rounded(this, Some(read_int_or_float(given.one(vm)?, vm)?), vm)
    });
}

fn as_class(class: &Py<PyType>, number: Number, vm: &VirtualMachine) -> PyResult {
    let decimal = new_decimal(number);
    if class.is(PyDecimal::static_type()) { Ok(decimal) } else { class.as_object().call((decimal,), vm) }
}

#[inline]
fn can_exist(number: &Number) -> bool {
    number.exponent.abs() < LIMIT / 2 || number.exponent >= Arithmetic::WIDEST.tiny() && number.adjusted() <= LIMIT
}

fn rounded(context: &PyContext, number: Option<Number>, vm: &VirtualMachine) -> PyResult {
    let mut arithmetic = context.arithmetic();
    let room = arithmetic.precision - i64::from(arithmetic.clamp);
    let number = match number {
        Some(number) if number.is_finite() => arithmetic.fit(number).map_err(|_| vm.no_memory_error())?,
        Some(number) if number.coefficient.is_zero() || number.coefficient.digits() <= room => number,
        _ => {
            arithmetic.raise(Condition::ConversionSyntax);
            Number::special(Kind::QuietNan, false)
        }
    };
    context.report(arithmetic.raised, vm)?;
    Ok(new_decimal(number))
}

/// `None` is a string that is no numeral. A lenient reading allows underscores, and spaces at the ends.
#[inline]
fn read(
    value: &PyObject,
    is_lenient: bool,
    report: impl Fn(Condition) -> PyResult<()>,
    vm: &VirtualMachine,
) -> PyResult<Option<Number>> {
    if let Some(text) = value.downcast_ref::<PyStr>() {
        return Ok(text.to_str().and_then(|text| Number::parse(text).or_else(|| read_unusual(text, is_lenient))));
    }
    if value.downcastable::<PyFloat>() {
        report(Condition::FloatOperation)?;
    }
    match read_number(value) {
        Some(number) => Ok(Some(number)),
        None => read_parts(&as_items(value).ok_or_else(|| unsupported(value, vm))?, vm).map(Some),
    }
}

fn read_unusual(text: &str, is_lenient: bool) -> Option<Number> {
    let is_space = |letter: char| letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter);
    let text = if is_lenient { &text.trim_matches(is_space).replace('_', "") } else { text };
    Number::parse(&transform_decimal_and_space_to_ascii(text))
}

#[inline]
fn read_number(value: &PyObject) -> Option<Number> {
    let float = || value.downcast_ref::<PyFloat>().map(|float| Number::from_float(float.to_f64()));
    as_operand(value).map(|number| number.into_owned()).or_else(float)
}

fn read_int_or_float(value: &PyObject, vm: &VirtualMachine) -> PyResult<Number> {
    let number = read_number(value).filter(|_| !value.downcastable::<PyDecimal>());
    number.ok_or_else(|| vm.new_type_error("argument must be int or float"))
}

/// What `as_tuple` gives.
fn read_parts(parts: &[PyObjectRef], vm: &VirtualMachine) -> PyResult<Number> {
    let [sign, digits, exponent] = parts else {
        return Err(vm.new_value_error("argument must be a sequence of length 3"));
    };
    let sign = as_digit(sign).filter(|&sign| sign <= 1);
    let negative = sign.ok_or_else(|| vm.new_value_error("sign must be an integer with the value 0 or 1"))? == 1;
    let (kind, exponent) = match exponent.downcast_ref::<PyStr>().map(|letter| letter.as_bytes()) {
        Some(b"F") => (Kind::Infinite, 0),
        Some(b"n") => (Kind::QuietNan, 0),
        Some(b"N") => (Kind::SignallingNan, 0),
        Some(_) => return Err(vm.new_value_error("string argument in the third position must be 'F', 'n' or 'N'")),
        None if exponent.downcastable::<PyInt>() => (Kind::Finite, to_size(exponent, "", vm)?),
        None => return Err(vm.new_value_error("exponent must be an integer")),
    };
    let digits: Option<Vec<u8>> = as_items(digits).and_then(|items| items.iter().map(|item| as_digit(item)).collect());
    let digits = digits.ok_or_else(|| vm.new_value_error("coefficient must be a tuple of digits"))?;
    let digits = if kind == Kind::Infinite { &[] } else { digits.as_slice() };
    let coefficient = Coefficient::parse(digits.iter().map(|digit| b'0' + digit));
    Ok(Number { kind, negative, coefficient, exponent: exponent.clamp(-4 * LIMIT, 4 * LIMIT) })
}

fn as_items(value: &PyObject) -> Option<Vec<PyObjectRef>> {
    let list = || value.downcast_ref::<PyList>().map(|list| list.borrow_vec().to_vec());
    value.downcast_ref::<PyTuple>().map(|tuple| tuple.as_slice().to_vec()).or_else(list)
}

fn as_digit(value: &PyObject) -> Option<u8> {
    u8::try_from(value.downcast_ref::<PyInt>()?.as_bigint()).ok().filter(|&digit| digit < 10)
}
