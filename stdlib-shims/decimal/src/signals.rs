//! The exception classes, and which of them a set of conditions raises.
//!
//! A *signal* is what has a flag and a trap. `InvalidOperation` stands for five conditions, and every other for one.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyBaseExceptionRef, PyTypeRef};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};
use strum::VariantArray;

use crate::module::Names;
use crate::number::Condition::{self, *};
use crate::number::Conditions;

const INVALID: [Condition; 5] =
    [InvalidOperation, ConversionSyntax, DivisionImpossible, DivisionUndefined, InvalidContext];

/// Of those that are trapped, the first is raised.
pub(crate) const SIGNALS: [Condition; 9] =
    [InvalidOperation, FloatOperation, DivisionByZero, Overflow, Underflow, Subnormal, Inexact, Rounded, Clamped];

/// By condition.
static CLASSES: OnceLock<Vec<PyTypeRef>> = OnceLock::new();

/// All the conditions that these signals stand for.
pub(crate) fn conditions_of(signals: &[Condition]) -> Conditions {
    let all = |signal| if matches!(signal, &InvalidOperation) { &INVALID } else { std::slice::from_ref(signal) };
    signals.iter().flat_map(all).fold(0, |set, condition| set | condition.bit())
}

/// The conditions that an exception class stands for.
pub(crate) fn to_conditions(signal: &PyObject, vm: &VirtualMachine) -> PyResult<Conditions> {
    let found = SIGNALS.into_iter().find(|&known| signal.is(class(known)));
    found.map(|signal| conditions_of(&[signal])).ok_or_else(|| {
        let complaint = "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
                         Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]";
        vm.new_key_error(vm.ctx.new_str(complaint).into())
    })
}

/// The classes of the signals that stand for any of these.
pub(crate) fn signals_among(conditions: Conditions) -> Vec<PyObjectRef> {
    let present = SIGNALS.into_iter().filter(|&signal| conditions & conditions_of(&[signal]) != 0);
    present.map(|signal| class(signal).clone().into()).collect()
}

/// Their names, as a context prints them.
pub(crate) fn list_signals(conditions: Conditions) -> String {
    let mut names = Vec::new();
    for condition in Condition::VARIANTS.iter().filter(|condition| conditions & condition.bit() != 0) {
        let is_invalid = condition.bit() & conditions_of(&[InvalidOperation]) != 0;
        let name: &str = if is_invalid { InvalidOperation.into() } else { condition.into() };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}

/// Its argument lists all that was trapped.
#[cold]
pub(crate) fn exception(trapped: Conditions, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let listed = INVALID.iter().chain(&SIGNALS[1..]).filter(|condition| trapped & condition.bit() != 0);
    let listed = vm.ctx.new_list(listed.map(|&condition| class(condition).clone().into()).collect());
    let first = SIGNALS.into_iter().find(|&signal| trapped & conditions_of(&[signal]) != 0);
    vm.new_exception(class(first.unwrap_or(InvalidOperation)).clone(), vec![listed.into()])
}

pub(crate) fn class(condition: Condition) -> &'static PyTypeRef {
    &CLASSES.get().expect("the module is loaded")[condition as usize]
}

pub(crate) fn define(names: &mut Names) {
    let (ctx, builtin) = (names.ctx, &names.ctx.exceptions);
    let mut make = |name: &'static str, bases: Vec<PyTypeRef>| {
        let class = ctx.new_exception_type("decimal", name, Some(bases));
        class.as_object().make_immortal();
        names.constant(name, class.clone());
        class
    };
    let root = make("DecimalException", vec![builtin.arithmetic_error.to_owned()]);
    let mut classes = vec![root.clone(); Condition::VARIANTS.len()];
    // Bases come first.
    for &condition in INVALID.iter().chain(SIGNALS[1..].iter().rev()) {
        let own = |bases: &[Condition]| bases.iter().map(|&base| classes[base as usize].clone()).collect();
        let mut bases: Vec<_> = match condition {
            ConversionSyntax | DivisionImpossible | DivisionUndefined | InvalidContext => own(&[InvalidOperation]),
            Overflow => own(&[Inexact, Rounded]),
            Underflow => own(&[Inexact, Rounded, Subnormal]),
            _ => vec![root.clone()],
        };
        match condition {
            DivisionByZero | DivisionUndefined => bases.push(builtin.zero_division_error.to_owned()),
            FloatOperation => bases.push(builtin.type_error.to_owned()),
            _ => {}
        }
        classes[condition as usize] = make(condition.into(), bases);
    }
    let by_bit = CLASSES.get_or_init(|| classes).iter().map(|class| class.clone().into());
    names.constant("_CONDITIONS", ctx.new_tuple(by_bit.collect()));
    names.constant("_SIGNALS", ctx.new_tuple(signals_among(Conditions::MAX)));
}
