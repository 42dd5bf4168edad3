//! Upstream's `sum` adds floats plainly, where CPython carries their rounding errors: `sum([0.1] * 10)` is `1.0`.
//!
//! CPython keeps an unboxed total in up to three phases, which never repeat: a machine integer, a float, then a complex
//! number. The first item that does not suit a phase is added with `+`, and the result's exact type picks a later one.

use num_complex::Complex64;
use num_traits::ToPrimitive;
use rustpython_vm::builtins::try_bigint_to_f64;
use rustpython_vm::builtins::{PyByteArray, PyBytes, PyComplex, PyFloat, PyInt, PyList, PyStr, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

/// A running sum of floats with Neumaier's compensation, exactly as `sum` keeps it.
#[derive(Clone, Copy, Debug)]
pub struct CompensatedSum {
    total: f64,
    error: f64,
}

impl CompensatedSum {
    /// A sum that starts at `total`.
    fn new(total: f64) -> Self {
        Self { total, error: 0.0 }
    }

    /// Adds one term.
    #[inline]
    fn add(&mut self, term: f64) {
        let total = self.total + term;
        self.error +=
            if self.total.abs() >= term.abs() { (self.total - total) + term } else { (term - total) + self.total };
        self.total = total;
    }

    /// The sum so far.
    fn value(self) -> f64 {
        // Adding a zero would lose the sign of `-0.0`, and after an overflow the error is NaN.
        if self.error != 0.0 && self.error.is_finite() { self.total + self.error } else { self.total }
    }
}

pub(super) fn repair(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "sum", sum)
}

fn sum(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let (items, start) = match (args.args.as_slice(), args.kwargs.len(), args.kwargs.get("start")) {
        ([items], 0, _) => (items, vm.ctx.new_int(0).into()),
        ([items, start], 0, _) | ([items], 1, Some(start)) => (items, start.clone()),
        _ => return stock.call(args, vm),
    };
    if start.downcastable::<PyStr>() || start.downcastable::<PyBytes>() || start.downcastable::<PyByteArray>() {
        // It says to use `join`.
        return stock.call(args, vm);
    }
    let mut total = Total::new(start, vm);
    if let Some(list) = items.downcast_ref_if_exact::<PyList>(vm) {
        let mut done = 0;
        loop {
            // The list is unlocked before any item that may run Python code, which could change it.
            let odd = list
                .borrow_vec()
                .iter()
                .skip(done)
                .inspect(|_| done += 1)
                .find(|item| !total.absorb(item, vm))
                .cloned();
            let Some(odd) = odd else { break };
            total = total.add(&odd, vm)?;
        }
    } else if let Some(tuple) = items.downcast_ref_if_exact::<PyTuple>(vm) {
        for item in tuple.as_slice() {
            total = total.plus(item, vm)?;
        }
    } else {
        let items = items.get_iter(vm)?;
        while let PyIterReturn::Return(item) = items.next(vm)? {
            total = total.plus(&item, vm)?;
        }
    }
    Ok(total.into_object(vm))
}

/// A call of `sum`, part of the way through.
pub enum Total {
    Int(i64),
    Float(CompensatedSum),
    Complex(CompensatedSum, CompensatedSum),
    Object(PyObjectRef),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Int,
    Float,
    Complex,
    Object,
}

impl Total {
    pub fn new(start: PyObjectRef, vm: &VirtualMachine) -> Self {
        Self::resume(start, None, vm)
    }

    #[inline(always)]
    pub fn plus(mut self, item: &PyObject, vm: &VirtualMachine) -> PyResult<Self> {
        if self.absorb(item, vm) { Ok(self) } else { self.add(item, vm) }
    }

    /// In the first two phases: the total, and for a float, what rounding has lost of it.
    pub fn parts(&self, vm: &VirtualMachine) -> Option<(PyObjectRef, Option<f64>)> {
        match self {
            Self::Int(total) => Some((vm.new_pyobj(*total), None)),
            Self::Float(sum) => Some((vm.new_pyobj(sum.total), Some(sum.error))),
            _ => None,
        }
    }

    /// Enters the first phase after `ended` that suits `value`.
    fn resume(value: PyObjectRef, ended: Option<Phase>, vm: &VirtualMachine) -> Self {
        let is_open = |phase| ended < Some(phase);
        if is_open(Phase::Int)
            && let Some(int) = value.downcast_ref_if_exact::<PyInt>(vm).and_then(|int| int.as_bigint().to_i64())
        {
            Self::Int(int)
        } else if is_open(Phase::Float)
            && let Some(float) = value.downcast_ref_if_exact::<PyFloat>(vm)
        {
            Self::Float(CompensatedSum::new(float.to_f64()))
        } else if is_open(Phase::Complex)
            && let Some(complex) = value.downcast_ref_if_exact::<PyComplex>(vm)
        {
            Self::Complex(CompensatedSum::new(complex.as_complex().re), CompensatedSum::new(complex.as_complex().im))
        } else {
            Self::Object(value)
        }
    }

    /// Adds `item` if it suits the current phase. Runs no Python code.
    #[inline(always)]
    fn absorb(&mut self, item: &PyObject, vm: &VirtualMachine) -> bool {
        let any_int = || item.downcast_ref::<PyInt>().map(|int| int.as_bigint());
        let int_as_float =
            || any_int().and_then(|int| int.to_i64().map(|int| int as f64).or_else(|| try_bigint_to_f64(int, vm).ok()));
        match self {
            Self::Int(total) => {
                let is_plain = item.class().is(vm.ctx.types.int_type) || item.class().is(vm.ctx.types.bool_type);
                let sum = any_int().filter(|_| is_plain).and_then(|int| total.checked_add(int.to_i64()?));
                sum.map(|sum| *total = sum).is_some()
            }
            Self::Float(total) => {
                let term = item.downcast_ref_if_exact::<PyFloat>(vm).map(|float| float.to_f64());
                term.or_else(int_as_float).map(|term| total.add(term)).is_some()
            }
            Self::Complex(re, im) => {
                if let Some(complex) = item.downcast_ref_if_exact::<PyComplex>(vm) {
                    re.add(complex.as_complex().re);
                    im.add(complex.as_complex().im);
                    return true;
                }
                let term = item.downcast_ref::<PyFloat>().map(|float| float.to_f64());
                term.or_else(int_as_float).map(|term| re.add(term)).is_some()
            }
            Self::Object(_) => false,
        }
    }

    /// Ends the current phase, and adds `item` with `+`.
    fn add(self, item: &PyObject, vm: &VirtualMachine) -> PyResult<Self> {
        let ended = match self {
            Self::Int(_) => Phase::Int,
            Self::Float(_) => Phase::Float,
            Self::Complex(..) => Phase::Complex,
            Self::Object(_) => Phase::Object,
        };
        Ok(Self::resume(vm._add(&self.into_object(vm), item)?, Some(ended), vm))
    }

    pub fn into_object(self, vm: &VirtualMachine) -> PyObjectRef {
        match self {
            Self::Int(total) => vm.ctx.new_int(total).into(),
            Self::Float(total) => vm.ctx.new_float(total.value()).into(),
            Self::Complex(re, im) => vm.ctx.new_complex(Complex64::new(re.value(), im.value())).into(),
            Self::Object(total) => total,
        }
    }
}
