//! The methods of `Decimal` that set no flags, and those behind `round`, `format`, `copy` and `pickle`.

use malachite_bigint::BigInt;
use rustpython_vm::builtins::{PyStr, PyTypeRef};
use rustpython_vm::{AsObject, Py, PyObjectRef, PyResult, VirtualMachine};

use crate::arguments::{Given, to_operand, to_size};
use crate::context::PyContext;
use crate::current::current;
use crate::decimal::{PyDecimal, new_decimal, require_finite, to_float, to_int};
use crate::module::{Names, PARTS, RARE, member};
use crate::number::{Format, Kind, LIMIT, Number, Rounding};
use crate::operations::QUANTIZE;

type Question = fn(&Number, &VirtualMachine) -> PyObjectRef;
type Plain = fn(&Py<PyDecimal>, &VirtualMachine) -> PyResult;

/// `Context` has these too, with the number as their argument.
const SHARED: &[(&str, Question)] = &[
    ("copy_abs", |number, _| new_decimal(number.with_sign(false))),
    ("copy_negate", |number, _| new_decimal(number.with_sign(!number.negative))),
    ("is_finite", |number, vm| vm.new_pyobj(number.is_finite())),
    ("is_infinite", |number, vm| vm.new_pyobj(number.kind == Kind::Infinite)),
    ("is_nan", |number, vm| vm.new_pyobj(number.is_nan())),
    ("is_qnan", |number, vm| vm.new_pyobj(number.kind == Kind::QuietNan)),
    ("is_signed", |number, vm| vm.new_pyobj(number.negative)),
    ("is_snan", |number, vm| vm.new_pyobj(number.kind == Kind::SignallingNan)),
    ("is_zero", |number, vm| vm.new_pyobj(number.is_zero())),
];

const WITHOUT_ARGUMENTS: &[(&str, Plain)] = &[
    ("__ceil__", |this, vm| to_int(&this.0, Rounding::Ceiling, vm)),
    ("__complex__", |this, vm| vm.ctx.types.complex_type.as_object().call((to_float(&this.0, vm)?,), vm)),
    ("__copy__", |this, _| Ok(this.to_owned().into())),
    ("__floor__", |this, vm| to_int(&this.0, Rounding::Floor, vm)),
    ("__reduce__", |this, vm| Ok(vm.new_pyobj((this.class().to_owned(), (this.0.to_text(true),))))),
    ("__trunc__", |this, vm| to_int(&this.0, Rounding::Down, vm)),
    ("adjusted", |this, vm| Ok(vm.new_pyobj(if this.0.is_finite() { this.0.adjusted() } else { 0 }))),
    ("as_integer_ratio", as_integer_ratio),
    ("as_tuple", as_tuple),
    ("canonical", |this, _| Ok(this.to_owned().into())),
    ("conjugate", |this, _| Ok(this.to_owned().into())),
    ("is_canonical", |_, vm| Ok(vm.new_pyobj(true))),
    ("radix", |_, _| Ok(new_decimal(Number::new(false, 10, 0)))),
];

pub(crate) fn define(names: &mut Names) {
    for (name, body) in WITHOUT_ARGUMENTS {
        names.method(&format!("{name}()"), |this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine| {
            given.none(vm).and_then(|()| body(this, vm))
        });
    }
    for (name, body) in SHARED {
        names.method(&format!("{name}()"), |this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine| {
            given.none(vm).map(|()| body(&this.0, vm))
        });
        names.method(&format!("{name}(x, /)"), |_: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
            Ok(body(&*to_operand(given.one(vm)?, vm)?, vm))
        });
    }
    names.method("__round__(ndigits=<unrepresentable>, /)", round);
    names.method("__format__(format_spec, /)", format);
    names.method("__deepcopy__(memo, /)", |this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine| {
        given.one(vm).map(|_| this.to_owned().into())
    });
    names.read_only::<PyDecimal>("real", |this, _| this.to_owned().into());
    names.read_only::<PyDecimal>("imag", |_, _| new_decimal(Number::new(false, 0, 0)));
    define_for_context(names);
}

fn define_for_context(names: &Names) {
    type Method = fn(&Py<PyContext>, Given<'_>, &VirtualMachine) -> PyResult;
    let add = |signature, body: Method| names.method(signature, body);
    add("canonical(x, /)", |_, given, vm| only_decimal(given, vm));
    add("is_canonical(x, /)", |_, given, vm| only_decimal(given, vm).map(|_| vm.new_pyobj(true)));
    add("radix()", |_, given, vm| given.none(vm).map(|()| new_decimal(Number::new(false, 10, 0))));
    add("copy_decimal(x, /)", |_, given, vm| {
        only_decimal(given, vm).or_else(|_| Ok(new_decimal(to_operand(given.one(vm)?, vm)?.into_owned())))
    });
    add("to_sci_string(x, /)", |this, given, vm| {
        Ok(vm.new_pyobj(to_operand(given.one(vm)?, vm)?.to_text(this.capitals())))
    });
}

fn only_decimal(given: Given<'_>, vm: &VirtualMachine) -> PyResult {
    let decimal = Some(given.one(vm)?).filter(|value| value.downcastable::<PyDecimal>());
    decimal.map(ToOwned::to_owned).ok_or_else(|| vm.new_type_error("argument must be a Decimal"))
}

fn round(this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine) -> PyResult {
    let Some(places) = given.between(0, 1, vm)?.first() else { return to_int(&this.0, Rounding::HalfEven, vm) };
    let places = to_size(places, "optional arg must be an integer", vm)?.clamp(-4 * LIMIT, 4 * LIMIT);
    QUANTIZE.apply(&*current(vm)?, None, &[&this.0, &Number::new(false, 1, -places)], vm)
}

fn format(this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine) -> PyResult {
    let options = given.one(vm)?.downcast_ref::<PyStr>().ok_or_else(|| vm.new_type_error("format arg must be str"))?;
    let context = current(vm)?;
    let (rounding, capitals) = (context.arithmetic().rounding, context.capitals());
    let format = options.to_str().and_then(Format::parse);
    if let Some(Ok(text)) = format.map(|format| format.apply(&this.0, rounding, capitals)) {
        return Ok(vm.new_pyobj(text));
    }
    let arguments = (this.0.to_text(true), options.to_owned(), <&str>::from(rounding), capitals);
    member(RARE, "format_numeral", vm)?.call(arguments, vm)
}

fn as_integer_ratio(this: &Py<PyDecimal>, vm: &VirtualMachine) -> PyResult {
    require_finite(&this.0, "integer ratio", vm)?;
    let (numerator, denominator) = this.0.to_ratio().map_err(|_| vm.no_memory_error())?;
    Ok(vm.new_pyobj((BigInt::from(numerator), BigInt::from(denominator))))
}

fn as_tuple(this: &Py<PyDecimal>, vm: &VirtualMachine) -> PyResult {
    let number = &this.0;
    let digits =
        if number.is_nan() && number.coefficient.is_zero() { String::new() } else { number.coefficient.to_string() };
    let digits = vm.ctx.new_tuple(digits.bytes().map(|digit| vm.new_pyobj(digit - b'0')).collect());
    let exponent = match number.kind {
        Kind::Finite => vm.new_pyobj(number.exponent),
        Kind::Infinite => vm.new_pyobj("F"),
        Kind::QuietNan => vm.new_pyobj("n"),
        Kind::SignallingNan => vm.new_pyobj("N"),
    };
    // This spares the named tuple's own `__new__`, which is Python.
    let class: PyTypeRef = member(PARTS, "DecimalTuple", vm)?.try_into_value(vm)?;
    let new = vm.ctx.types.tuple_type.slots.new.load().expect("tuples can be made");
    new(class, vec![vm.new_pyobj((u8::from(number.negative), digits, exponent))].into(), vm)
}
