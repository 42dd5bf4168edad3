//! Matches the arguments of a call to parameters, and converts the common kinds.

use std::borrow::Cow;

use malachite_nz::integer::Integer;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyInt, PyStr};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::decimal::PyDecimal;
use crate::number::{Number, Rounding};

/// The arguments of a call, without the instance.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub positional: &'a [PyObjectRef],
    keywords: &'a KwArgs,
}

impl<'a> Given<'a> {
    pub fn new(args: &'a FuncArgs, skipped: usize) -> Self {
        Self { positional: &args.args[skipped..], keywords: &args.kwargs }
    }

    /// The argument for each of at most `N` names. The first `required` are sure to be there.
    #[inline]
    pub fn named<const N: usize>(
        self,
        names: &[&str],
        required: usize,
        vm: &VirtualMachine,
    ) -> PyResult<[Option<&'a PyObject>; N]> {
        let count = self.positional.len() + self.keywords.len();
        if count > names.len() {
            return Err(wrong_count("at most", names.len(), count, vm));
        }
        let mut found = std::array::from_fn(|at| self.positional.get(at).map(|value| &**value));
        for (keyword, value) in self.keywords {
            let complaint = match names.iter().position(|name| name.as_bytes() == keyword.as_bytes()) {
                Some(at) if found[at].replace(value).is_none() => continue,
                Some(at) => format!("argument for function given by name ('{keyword}') and position ({})", at + 1),
                None => format!("this function got an unexpected keyword argument '{keyword}'"),
            };
            return Err(vm.new_type_error(complaint));
        }
        match found[..required].iter().position(Option::is_none) {
            Some(at) => {
                Err(vm.new_type_error(format!("function missing required argument '{}' (pos {})", names[at], at + 1)))
            }
            None => Ok(found),
        }
    }

    /// Between `least` and `most` arguments, none of them by name.
    #[inline]
    pub fn between(self, least: usize, most: usize, vm: &VirtualMachine) -> PyResult<&'a [PyObjectRef]> {
        let count = self.positional.len();
        match count {
            _ if !self.keywords.is_empty() => Err(vm.new_type_error("function takes no keyword arguments")),
            _ if (least..=most).contains(&count) => Ok(self.positional),
            _ if least == most => Err(wrong_count("exactly", most, count, vm)),
            _ if count > most => Err(wrong_count("at most", most, count, vm)),
            _ => Err(wrong_count("at least", least, count, vm)),
        }
    }

    pub fn none(self, vm: &VirtualMachine) -> PyResult<()> {
        self.between(0, 0, vm).map(drop)
    }

    pub fn one(self, vm: &VirtualMachine) -> PyResult<&'a PyObject> {
        Ok(&self.between(1, 1, vm)?[0])
    }
}

fn wrong_count(relation: &str, limit: usize, count: usize, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let plural = if limit == 1 { "" } else { "s" };
    vm.new_type_error(format!("function takes {relation} {limit} argument{plural} ({count} given)"))
}

/// A `Decimal` or an `int`, which are all that arithmetic takes.
#[inline]
pub(crate) fn as_operand(object: &PyObject) -> Option<Cow<'_, Number>> {
    match object.downcast_ref::<PyDecimal>() {
        Some(decimal) => Some(Cow::Borrowed(&decimal.0)),
        None => object.downcast_ref().map(|int| Cow::Owned(from_int(int))),
    }
}

#[inline]
pub(crate) fn to_operand<'a>(object: &'a PyObject, vm: &VirtualMachine) -> PyResult<Cow<'a, Number>> {
    as_operand(object).ok_or_else(|| unsupported(object, vm))
}

pub(crate) fn unsupported(object: &PyObject, vm: &VirtualMachine) -> PyBaseExceptionRef {
    vm.new_type_error(format!("conversion from {} to Decimal is not supported", object.class().slot_name()))
}

#[inline]
fn from_int(int: &Py<PyInt>) -> Number {
    Number::from_integer(<&Integer>::from(int.as_bigint()))
}

pub(crate) fn to_size(object: &PyObject, complaint: &str, vm: &VirtualMachine) -> PyResult<i64> {
    let int = object.downcast_ref::<PyInt>().ok_or_else(|| vm.new_type_error(complaint))?;
    i64::try_from(int.as_bigint()).map_err(|_| vm.new_overflow_error("Python int too large to convert to C ssize_t"))
}

pub(crate) fn to_rounding(object: &PyObject, vm: &VirtualMachine) -> PyResult<Rounding> {
    let rounding = object.downcast_ref::<PyStr>().and_then(|name| name.to_str()?.parse().ok());
    rounding.ok_or_else(|| {
        vm.new_type_error(
            "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
             ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]",
        )
    })
}
