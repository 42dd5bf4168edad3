//! The class `Context`: its settings, flags and traps. Its arithmetic is in `operations.rs`.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicUsize};

use rustpython_vm::builtins::{PyDict, PyList, PyType};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::{Constructor, Initializer, Representable};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};
use strum::VariantArray;

use crate::arguments::{Given, to_rounding, to_size};
use crate::module::{CORE, Names, PARTS, member};
use crate::number::Condition::{self, *};
use crate::number::{Arithmetic, Conditions, LIMIT, Rounding};
use crate::signals::{self, SIGNALS, conditions_of, list_signals, signals_among, to_conditions};

/// In the order of the constructor's parameters.
pub(crate) const SETTINGS: [&str; 8] = ["prec", "rounding", "Emin", "Emax", "capitals", "clamp", "flags", "traps"];
const TEMPLATES: [&str; 3] = ["DefaultContext", "BasicContext", "ExtendedContext"];

/// Context(prec=None, rounding=None, Emin=None, Emax=None, capitals=None, clamp=None, flags=None, traps=None)
/// --
///
/// The precision, rounding, limits, flags and traps of decimal arithmetic.
#[pyclass(name = "Context", module = "decimal")]
#[derive(Debug, PyPayload)]
pub(crate) struct PyContext {
    // Threads may share a context, and each setting stands alone.
    precision: AtomicI64,
    rounding: AtomicUsize,
    min_exponent: AtomicI64,
    max_exponent: AtomicI64,
    capitals: AtomicI64,
    clamp: AtomicI64,
    flags: AtomicU32,
    traps: AtomicU32,
    /// Whether it is one of the module's ready-made contexts.
    pub is_template: bool,
}

#[pyclass(with(Constructor, Initializer, Representable), flags(BASETYPE))]
impl PyContext {}

impl PyContext {
    fn template(precision: i64, rounding: Rounding, traps: &[Condition]) -> Self {
        Self {
            precision: precision.into(),
            rounding: (rounding as usize).into(),
            min_exponent: (-999_999).into(),
            max_exponent: 999_999.into(),
            capitals: 1.into(),
            clamp: 0.into(),
            flags: 0.into(),
            traps: conditions_of(traps).into(),
            is_template: true,
        }
    }

    pub fn from_default(vm: &VirtualMachine) -> PyResult<Self> {
        Ok(member(CORE, TEMPLATES[0], vm)?.try_to_ref::<Self>(vm)?.copy())
    }

    pub fn copy(&self) -> Self {
        Self {
            precision: self.precision.load(Relaxed).into(),
            rounding: self.rounding.load(Relaxed).into(),
            min_exponent: self.min_exponent.load(Relaxed).into(),
            max_exponent: self.max_exponent.load(Relaxed).into(),
            capitals: self.capitals.load(Relaxed).into(),
            clamp: self.clamp.load(Relaxed).into(),
            flags: self.flags.load(Relaxed).into(),
            traps: self.traps.load(Relaxed).into(),
            is_template: false,
        }
    }

    pub fn without_flags(self) -> Self {
        Self { flags: 0.into(), ..self }
    }

    #[inline]
    pub fn arithmetic(&self) -> Arithmetic {
        Arithmetic {
            precision: self.precision.load(Relaxed),
            rounding: Rounding::VARIANTS[self.rounding.load(Relaxed)],
            min_exponent: self.min_exponent.load(Relaxed),
            max_exponent: self.max_exponent.load(Relaxed),
            clamp: self.clamp.load(Relaxed) != 0,
            raised: 0,
        }
    }

    pub fn capitals(&self) -> bool {
        self.capitals.load(Relaxed) != 0
    }

    /// Sets flags, whatever the traps.
    #[inline]
    pub fn note(&self, conditions: Conditions) {
        if conditions & !self.flags.load(Relaxed) != 0 {
            self.flags.fetch_or(conditions, Relaxed);
        }
    }

    /// Sets flags, and raises if any is trapped.
    #[inline]
    pub fn report(&self, conditions: Conditions, vm: &VirtualMachine) -> PyResult<()> {
        self.note(conditions);
        match conditions & self.traps.load(Relaxed) {
            0 => Ok(()),
            trapped => Err(signals::exception(trapped, vm)),
        }
    }

    /// Takes a value or none for each of [`SETTINGS`]. Here, flags and traps may also be lists.
    pub fn adopt(&self, values: &[Option<&PyObject>], vm: &VirtualMachine) -> PyResult<()> {
        for (name, value) in SETTINGS.into_iter().zip(values) {
            let Some(value) = value.filter(|value| !vm.is_none(value)) else { continue };
            match (self.signal_set(name), value.downcast_ref::<PyList>()) {
                (Some(set), Some(list)) => {
                    let add = |all, signal: &PyObjectRef| to_conditions(signal, vm).map(|more| all | more);
                    set.store(list.borrow_vec().iter().try_fold(0, add)?, Relaxed);
                }
                _ => self.set(name, value, vm)?,
            }
        }
        Ok(())
    }

    fn signal_set(&self, name: &str) -> Option<&AtomicU32> {
        match name {
            "flags" => Some(&self.flags),
            "traps" => Some(&self.traps),
            _ => None,
        }
    }

    /// A setting that is a number, its range, and the complaint about a value outside that.
    fn number(&self, name: &str) -> Option<(&AtomicI64, RangeInclusive<i64>, &'static str)> {
        Some(match name {
            "prec" => (&self.precision, 1..=LIMIT, "valid range for prec is [1, MAX_PREC]"),
            "Emin" => (&self.min_exponent, -LIMIT..=0, "valid range for Emin is [MIN_EMIN, 0]"),
            "Emax" => (&self.max_exponent, 0..=LIMIT, "valid range for Emax is [0, MAX_EMAX]"),
            "capitals" => (&self.capitals, 0..=1, "valid values for capitals are 0 or 1"),
            "clamp" => (&self.clamp, 0..=1, "valid values for clamp are 0 or 1"),
            _ => return None,
        })
    }

    /// Flags and traps come as lists.
    fn get(&self, name: &str, vm: &VirtualMachine) -> PyObjectRef {
        match (self.number(name), self.signal_set(name)) {
            (Some((number, ..)), _) => vm.new_pyobj(number.load(Relaxed)),
            (_, Some(set)) => vm.ctx.new_list(signals_among(set.load(Relaxed))).into(),
            _ => vm.ctx.intern_str(<&str>::from(self.arithmetic().rounding)).to_object(),
        }
    }

    fn set(&self, name: &str, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
        match (self.number(name), self.signal_set(name)) {
            (Some((number, range, complaint)), _) => match to_size(value, "an integer is required", vm)? {
                value if range.contains(&value) => number.store(value, Relaxed),
                _ => return Err(vm.new_value_error(complaint)),
            },
            (_, Some(set)) => set.store(read_signal_dict(value, vm)?, Relaxed),
            _ => self.rounding.store(to_rounding(value, vm)? as usize, Relaxed),
        }
        Ok(())
    }
}

impl Constructor for PyContext {
    type Args = FuncArgs;

    fn py_new(_: &Py<PyType>, _: FuncArgs, vm: &VirtualMachine) -> PyResult<Self> {
        Self::from_default(vm)
    }
}

impl Initializer for PyContext {
    type Args = FuncArgs;

    fn init(this: &Py<Self>, args: FuncArgs, vm: &VirtualMachine) -> PyResult<()> {
        this.adopt(&Given::new(&args, 0).named::<8>(&SETTINGS, 0, vm)?, vm)
    }
}

impl Representable for PyContext {
    fn repr_str(this: &Py<Self>, vm: &VirtualMachine) -> PyResult<String> {
        let show = |name| match this.signal_set(name) {
            Some(set) => Ok(format!("{name}=[{}]", list_signals(set.load(Relaxed)))),
            None => Ok(format!("{name}={}", this.get(name, vm).str(vm)?)),
        };
        Ok(format!("Context({})", SETTINGS.into_iter().map(show).collect::<PyResult<Vec<_>>>()?.join(", ")))
    }
}

/// The ready-made contexts, for one VM.
pub(crate) fn templates(vm: &VirtualMachine) -> impl Iterator<Item = (&'static str, PyObjectRef)> {
    let contexts = [
        PyContext::template(28, Rounding::HalfEven, &[InvalidOperation, DivisionByZero, Overflow]),
        PyContext::template(9, Rounding::HalfUp, &[InvalidOperation, DivisionByZero, Overflow, Underflow, Clamped]),
        PyContext::template(9, Rounding::HalfEven, &[]),
    ];
    TEMPLATES.into_iter().zip(contexts.map(|context| context.into_pyobject(vm)))
}

pub(crate) fn define(names: &mut Names) {
    names.constant("Context", PyContext::make_static_type());
    for name in SETTINGS {
        let get = move |this: &Py<PyContext>, vm: &VirtualMachine| match this.signal_set(name) {
            Some(_) => member(PARTS, "SignalDict", vm)?.call((this.to_owned(), name), vm),
            None => Ok(this.get(name, vm)),
        };
        names.setting(name, get, move |this, value, vm| this.set(name, value, vm));
    }
    let plain = |signature, body: fn(&Py<PyContext>, &VirtualMachine) -> PyObjectRef| {
        names.method(signature, move |this: &Py<PyContext>, given: Given<'_>, vm: &VirtualMachine| {
            given.none(vm).map(|()| body(this, vm))
        });
    };
    plain("copy()", |this, vm| this.copy().into_pyobject(vm));
    plain("__copy__()", |this, vm| this.copy().into_pyobject(vm));
    plain("clear_flags()", |this, vm| clear(&this.flags, vm));
    plain("clear_traps()", |this, vm| clear(&this.traps, vm));
    plain("Etiny()", |this, vm| vm.new_pyobj(this.arithmetic().tiny()));
    plain("Etop()", |this, vm| vm.new_pyobj(this.arithmetic().top()));
    plain("__reduce__()", |this, vm| {
        let settings = vm.ctx.new_tuple(SETTINGS.map(|name| this.get(name, vm)).into());
        vm.new_pyobj((this.class().to_owned(), settings))
    });
    names.function("_signal(context, name, signal, value=None, /)", signal);
}

fn clear(set: &AtomicU32, vm: &VirtualMachine) -> PyObjectRef {
    set.store(0, Relaxed);
    vm.ctx.none()
}

/// Reads one of a context's flags or traps, after changing it if there is a value.
fn signal(given: Given<'_>, vm: &VirtualMachine) -> PyResult {
    let arguments = given.between(3, 4, vm)?;
    let context: PyRef<PyContext> = arguments[0].clone().try_into_value(vm)?;
    let set = if arguments[1].str(vm)?.as_bytes() == b"flags" { &context.flags } else { &context.traps };
    let conditions = to_conditions(&arguments[2], vm)?;
    match arguments.get(3).map(|value| value.clone().is_true(vm)).transpose()? {
        Some(true) => _ = set.fetch_or(conditions, Relaxed),
        Some(false) => _ = set.fetch_and(!conditions, Relaxed),
        None => {}
    }
    Ok(vm.new_pyobj(set.load(Relaxed) & conditions != 0))
}

fn read_signal_dict(object: &PyObject, vm: &VirtualMachine) -> PyResult<Conditions> {
    if !object.downcastable::<PyDict>() && !object.is_instance(&*member(PARTS, "SignalDict", vm)?, vm)? {
        return Err(vm.new_type_error("argument must be a signal dict"));
    }
    let invalid = || vm.new_key_error(vm.ctx.new_str("invalid signal dict").into());
    if object.length(vm)? != SIGNALS.len() {
        return Err(invalid());
    }
    SIGNALS.into_iter().try_fold(0, |all, signal| {
        let value = object.get_item(signals::class(signal).as_object(), vm).map_err(|_| invalid())?;
        Ok(if value.is_true(vm)? { all | conditions_of(&[signal]) } else { all })
    })
}
