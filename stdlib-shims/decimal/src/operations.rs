//! The operations that a context governs, as methods of `Context` and of `Decimal`.
//!
//! Each has one row here. If it has no native form, or that cannot take the operands or declines,
//! `_decimal_rare.py` computes it.

use std::cmp::Ordering;

use rustpython_vm::builtins::{PyBaseExceptionRef, PyTupleRef};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::arguments::{Given, to_operand, to_rounding};
use crate::context::PyContext;
use crate::current::given_or_current;
use crate::decimal::{PyDecimal, new_decimal};
use crate::module::{Names, RARE, member};
use crate::number::{Arithmetic, Condition, Declined, Number, Outcome, Rounding};

type Native = fn(&mut Arithmetic, &[&Number]) -> Outcome;

pub(crate) struct Operation {
    /// As a method of `Context`.
    name: &'static str,
    operands: usize,
    native: Native,
    takes_infinity: bool,
}

pub(crate) const ADD: Operation = unbounded("add", 2, |it, x| it.add(x[0], x[1]));
pub(crate) const SUBTRACT: Operation = unbounded("subtract", 2, |it, x| it.subtract(x[0], x[1]));
pub(crate) const MULTIPLY: Operation = native("multiply", 2, |it, x| it.multiply(x[0], x[1]));
pub(crate) const DIVIDE: Operation = native("divide", 2, |it, x| it.divide(x[0], x[1]));
pub(crate) const DIVIDE_INT: Operation = native("divide_int", 2, |it, x| it.fit(it.divide_whole(x[0], x[1])?.0));
pub(crate) const REMAINDER: Operation = native("remainder", 2, |it, x| it.fit(it.divide_whole(x[0], x[1])?.1));
pub(crate) const POWER: Operation = native("power", 2, |it, x| it.power(x[0], x[1]));
pub(crate) const MODULAR_POWER: Operation = rare("power", 3);
pub(crate) const PLUS: Operation = unbounded("plus", 1, |it, x| it.signed(x[0], x[0].negative));
pub(crate) const MINUS: Operation = unbounded("minus", 1, |it, x| it.signed(x[0], !x[0].negative));
pub(crate) const ABS: Operation = unbounded("abs", 1, |it, x| it.signed(x[0], false));
pub(crate) const QUANTIZE: Operation = native("quantize", 2, |it, x| it.quantize(x[0], x[1].exponent));
const APPLY: Operation = native("_apply", 1, |it, x| it.fit(x[0].clone()));

/// Those that are no methods of `Decimal`.
const OPERATORS: &[Operation] = &[ADD, SUBTRACT, MULTIPLY, DIVIDE, DIVIDE_INT, REMAINDER, PLUS, MINUS, ABS, APPLY];

/// Those whose method of `Decimal` also takes a rounding.
const ROUNDERS: &[Operation] = &[
    QUANTIZE,
    native("to_integral", 1, |it, x| { *it }.round_to_integer(x[0])),
    native("to_integral_value", 1, |it, x| { *it }.round_to_integer(x[0])),
    native("to_integral_exact", 1, |it, x| it.round_to_integer(x[0])),
];

const METHODS: &[Operation] = &[
    unbounded("compare", 2, three_way),
    unbounded("compare_signal", 2, three_way),
    unbounded("copy_sign", 2, |_, x| Ok(x[0].with_sign(x[1].negative))),
    native("fma", 3, |it, x| it.add(&x[0].times(x[1]), x[2])),
    unbounded("max", 2, |it, x| it.choose(x[0], x[1], Ordering::Greater)),
    unbounded("min", 2, |it, x| it.choose(x[0], x[1], Ordering::Less)),
    native("normalize", 1, |it, x| it.normalize(x[0])),
    native("scaleb", 2, |it, x| it.scale(x[0], x[1])),
    native("sqrt", 1, |it, x| it.square_root(x[0])),
    rare("compare_total", 2),
    rare("compare_total_mag", 2),
    rare("exp", 1),
    rare("is_normal", 1),
    rare("is_subnormal", 1),
    rare("ln", 1),
    rare("log10", 1),
    rare("logb", 1),
    rare("logical_and", 2),
    rare("logical_invert", 1),
    rare("logical_or", 2),
    rare("logical_xor", 2),
    rare("max_mag", 2),
    rare("min_mag", 2),
    rare("next_minus", 1),
    rare("next_plus", 1),
    rare("next_toward", 2),
    rare("number_class", 1),
    rare("remainder_near", 2),
    rare("rotate", 2),
    rare("same_quantum", 2),
    rare("shift", 2),
    rare("to_eng_string", 1),
];

const fn native(name: &'static str, operands: usize, native: Native) -> Operation {
    Operation { name, operands, native, takes_infinity: false }
}

const fn unbounded(name: &'static str, operands: usize, native: Native) -> Operation {
    Operation { name, operands, native, takes_infinity: true }
}

const fn rare(name: &'static str, operands: usize) -> Operation {
    native(name, operands, |_, _| Err(Declined::Rare))
}

fn three_way(_: &mut Arithmetic, operands: &[&Number]) -> Outcome {
    let order = operands[0].compare(operands[1]);
    Ok(Number::new(order.is_lt(), u128::from(order.is_ne()), 0))
}

impl Operation {
    #[inline(always)]
    pub fn apply(
        &self,
        context: &PyContext,
        rounding: Option<Rounding>,
        operands: &[&Number],
        vm: &VirtualMachine,
    ) -> PyResult {
        let mut arithmetic = context.arithmetic();
        arithmetic.rounding = rounding.unwrap_or(arithmetic.rounding);
        if operands.iter().all(|operand| operand.is_finite() || self.takes_infinity && !operand.is_nan()) {
            match (self.native)(&mut arithmetic, operands) {
                Ok(number) => return context.report(arithmetic.raised, vm).map(|()| new_decimal(number)),
                Err(Declined::TooLarge) => return Err(out_of_memory(context, vm)),
                Err(Declined::Rare) => {}
            }
        }
        delegate(self.name, context, rounding, operands, vm)
    }

    /// Takes as many of the objects as it has operands.
    fn call<'a>(
        &self,
        context: &PyContext,
        rounding: Option<Rounding>,
        mut objects: impl Iterator<Item = &'a PyObject>,
        vm: &VirtualMachine,
    ) -> PyResult {
        let mut next = || to_operand(objects.next().expect("the arguments have been counted"), vm);
        match self.operands {
            1 => self.apply(context, rounding, &[&*next()?], vm),
            2 => self.apply(context, rounding, &[&*next()?, &*next()?], vm),
            _ => self.apply(context, rounding, &[&*next()?, &*next()?, &*next()?], vm),
        }
    }
}

pub(crate) fn divmod(context: &PyContext, dividend: &Number, divisor: &Number, vm: &VirtualMachine) -> PyResult {
    let mut arithmetic = context.arithmetic();
    let parts = if dividend.is_finite() && divisor.is_finite() {
        arithmetic.divide_whole(dividend, divisor)
    } else {
        Err(Declined::Rare)
    };
    match parts.and_then(|(quotient, remainder)| Ok([arithmetic.fit(quotient)?, arithmetic.fit(remainder)?])) {
        Ok(parts) => {
            context.report(arithmetic.raised, vm).map(|()| vm.ctx.new_tuple(parts.map(new_decimal).into()).into())
        }
        Err(Declined::TooLarge) => Err(out_of_memory(context, vm)),
        Err(Declined::Rare) => delegate("divmod", context, None, &[dividend, divisor], vm),
    }
}

#[cold]
fn out_of_memory(context: &PyContext, vm: &VirtualMachine) -> PyBaseExceptionRef {
    context.note(Condition::InvalidOperation.bit());
    vm.no_memory_error()
}

#[cold]
fn delegate(
    name: &str,
    context: &PyContext,
    rounding: Option<Rounding>,
    operands: &[&Number],
    vm: &VirtualMachine,
) -> PyResult {
    let it = context.arithmetic();
    let rounding: &str = rounding.unwrap_or(it.rounding).into();
    let settings = (it.precision, rounding, it.min_exponent, it.max_exponent, context.capitals(), it.clamp);
    let numerals: Vec<PyObjectRef> = operands.iter().map(|operand| vm.new_pyobj(operand.to_text(true))).collect();
    let answer = member(RARE, "compute", vm)?.call((name, vm.new_tuple(settings), vm.ctx.new_list(numerals)), vm)?;
    let (result, raised): (PyObjectRef, u32) = answer.try_into_value::<PyTupleRef>(vm)?.extract_tuple(vm)?;
    context.report(raised, vm).map(|()| result)
}

pub(crate) fn define(names: &mut Names) {
    for operation in OPERATORS.iter().chain(ROUNDERS).chain(METHODS) {
        let signature = format!("{}({}, /)", operation.name, ["x", "y", "z"][..operation.operands].join(", "));
        names.method(&signature, |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
            let operands = given.between(operation.operands, operation.operands, vm)?;
            operation.call(this, None, operands.iter().map(|operand| &**operand), vm)
        });
    }
    names.method("divmod(x, y, /)", |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
        let operands = given.between(2, 2, vm)?;
        divmod(this, &*to_operand(&operands[0], vm)?, &*to_operand(&operands[1], vm)?, vm)
    });
    names.method("power(/, a, b, modulo=None)", |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
        let operands = given.named::<3>(&["a", "b", "modulo"], 2, vm)?;
        let operation = if operands[2].is_none_or(|modulus| vm.is_none(modulus)) { POWER } else { MODULAR_POWER };
        operation.call(this, None, operands.into_iter().flatten(), vm)
    });
    for operation in METHODS {
        define_method(names, operation, &["other", "third"][..operation.operands - 1], false);
    }
    for operation in ROUNDERS {
        define_method(names, operation, &["exp"][..operation.operands - 1], true);
    }
}

/// Adds it to `Decimal`, with these names for the operands after the first.
fn define_method(names: &Names, operation: &'static Operation, others: &'static [&'static str], rounds: bool) {
    let options: &[&str] = if rounds { &["rounding", "context"] } else { &["context"] };
    let parameters = [others, options].concat();
    let signature = format!("{}(/, {})", operation.name, parameters.join(", "));
    let signature = signature.replace("rounding", "rounding=None").replace("context", "context=None");
    names.method(&signature, move |this: &Py<PyDecimal>, given: Given<'_>, vm: &VirtualMachine| {
        let arguments = given.named::<3>(&parameters, others.len(), vm)?;
        let context = given_or_current(arguments[parameters.len() - 1], vm)?;
        let rounding = arguments[others.len()].filter(|rounding| rounds && !vm.is_none(rounding));
        let rounding = rounding.map(|rounding| to_rounding(rounding, vm)).transpose()?;
        operation.call(&context, rounding, [this.as_object()].into_iter().chain(arguments.into_iter().flatten()), vm)
    });
}
