//! The operand that makes an instruction go on with a call that compiled code left in the middle.

use parking_lot::Mutex;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyStr};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::{Either, FuncArgs, PyComparisonValue, PySetterValue};
use rustpython_vm::protocol::{PyIter, PyIterReturn, PyMappingMethods, PyNumberMethods, PySequenceMethods};
use rustpython_vm::types::{
    AsMapping, AsNumber, AsSequence, Callable, Comparable, GetAttr, IterNext, Iterable, PyComparisonOp, SetAttr,
};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};

use super::{Continuation, Operation};
use crate::stages;

/// The object itself, or the iterator that a resumer on a frame's stack now stands for.
pub fn behind(object: &PyObject) -> PyObjectRef {
    match object.downcast_ref::<Resumer>().map(|resumer| resumer.0.lock()).as_deref() {
        Some(Some(Job::Forward(iterator))) => iterator.clone(),
        _ => object.to_owned(),
    }
}

pub enum Job {
    Continue(Continuation),
    /// The call is a property's getter.
    Attribute(Continuation),
    /// The call is a step of this iterator, and the resumer has its place in a `for` loop.
    Step(Continuation, stages::Unfinished),
    /// The same for the `__next__` of this iterator.
    Next(Continuation, PyObjectRef),
    /// The call is the `__init__` of this instance.
    Init(Continuation, PyObjectRef),
    Operate(Continuation, Operation),
    Raise(PyBaseExceptionRef),
    /// Give the rest of the items, after a step.
    Forward(PyObjectRef),
}

/// Does its job whatever instruction works on it.
#[pyclass(name = "resumer", module = false)]
#[derive(PyPayload)]
pub struct Resumer(Mutex<Option<Job>>);

#[pyclass(with(Callable, GetAttr, SetAttr, AsMapping, AsNumber, AsSequence, Comparable, IterNext, Iterable))]
impl Resumer {
    pub fn object(job: Job, vm: &VirtualMachine) -> PyObjectRef {
        Resumer(Mutex::new(Some(job))).into_ref_with_type(vm, Self::make_static_type()).expect("its own type").into()
    }

    fn run(&self, vm: &VirtualMachine) -> PyResult {
        let job = self.0.lock().take();
        match job.ok_or_else(|| vm.new_runtime_error("this frame has been resumed already"))? {
            Job::Raise(error) => Err(error),
            Job::Forward(items) => Ok(items),
            Job::Continue(call) | Job::Attribute(call) | Job::Step(call, _) | Job::Next(call, _) => call.run(false, vm),
            Job::Operate(call, operation) => operation.finish(call.run(false, vm)?, vm),
            Job::Init(call, instance) => match call.run(false, vm)? {
                none if vm.is_none(&none) => Ok(instance),
                other => {
                    Err(vm.new_type_error(format!("__init__() should return None, not '{}'", other.class().name())))
                }
            },
        }
    }

    /// For a slot, which is called only with a resumer as the first operand.
    fn run_first(object: &PyObject, vm: &VirtualMachine) -> PyResult {
        object.downcast_ref::<Resumer>().map_or_else(|| Ok(vm.ctx.not_implemented()), |resumer| resumer.run(vm))
    }
}

impl std::fmt::Debug for Resumer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Resumer")
    }
}

impl Callable for Resumer {
    type Args = FuncArgs;

    fn call(resumer: &Py<Self>, _: FuncArgs, vm: &VirtualMachine) -> PyResult {
        resumer.run(vm)
    }
}

impl GetAttr for Resumer {
    /// The VM also asks a callee for its name, ahead of an error that unpacking the arguments might raise.
    fn getattro(resumer: &Py<Self>, _: &Py<PyStr>, vm: &VirtualMachine) -> PyResult {
        let is_wanted = matches!(*resumer.0.lock(), Some(Job::Attribute(_)));
        if is_wanted { resumer.run(vm) } else { Err(vm.new_attribute_error("a resumer has no attributes")) }
    }
}

impl AsSequence for Resumer {
    fn as_sequence() -> &'static PySequenceMethods {
        static METHODS: PySequenceMethods = PySequenceMethods {
            contains: Some(|resumer, _, vm| Resumer::sequence_downcast(resumer).run(vm)?.try_to_bool(vm)),
            ..PySequenceMethods::NOT_IMPLEMENTED
        };
        &METHODS
    }
}

impl SetAttr for Resumer {
    fn setattro(resumer: &Py<Self>, _: &Py<PyStr>, _: PySetterValue, vm: &VirtualMachine) -> PyResult<()> {
        resumer.run(vm).map(drop)
    }
}

impl AsMapping for Resumer {
    fn as_mapping() -> &'static PyMappingMethods {
        static METHODS: PyMappingMethods = PyMappingMethods {
            length: None,
            subscript: Some(|resumer, _, vm| Resumer::run_first(resumer.obj, vm)),
            ass_subscript: Some(|resumer, _, _, vm| Resumer::run_first(resumer.obj, vm).map(drop)),
        };
        &METHODS
    }
}

impl AsNumber for Resumer {
    fn as_number() -> &'static PyNumberMethods {
        const BINARY: Option<fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult> =
            Some(|resumer, _, vm| Resumer::run_first(resumer, vm));
        static METHODS: PyNumberMethods = PyNumberMethods {
            add: BINARY,
            subtract: BINARY,
            multiply: BINARY,
            true_divide: BINARY,
            floor_divide: BINARY,
            remainder: BINARY,
            matrix_multiply: BINARY,
            and: BINARY,
            or: BINARY,
            xor: BINARY,
            lshift: BINARY,
            rshift: BINARY,
            power: Some(|resumer, _, _, vm| Resumer::run_first(resumer, vm)),
            negative: Some(|resumer, vm| Resumer::run_first(&resumer, vm)),
            invert: Some(|resumer, vm| Resumer::run_first(&resumer, vm)),
            boolean: Some(|resumer, vm| Resumer::run_first(&resumer, vm)?.try_to_bool(vm)),
            ..PyNumberMethods::NOT_IMPLEMENTED
        };
        &METHODS
    }
}

impl Comparable for Resumer {
    fn slot_richcompare(
        resumer: &PyObject,
        _: &PyObject,
        _: PyComparisonOp,
        vm: &VirtualMachine,
    ) -> PyResult<Either<PyObjectRef, PyComparisonValue>> {
        Resumer::run_first(resumer, vm).map(Either::A)
    }

    fn cmp(_: &Py<Self>, _: &PyObject, _: PyComparisonOp, _: &VirtualMachine) -> PyResult<PyComparisonValue> {
        Ok(PyComparisonValue::NotImplemented)
    }
}

impl Iterable for Resumer {
    fn iter(resumer: PyRef<Self>, vm: &VirtualMachine) -> PyResult {
        resumer.run(vm)?.get_iter(vm).map(Into::into)
    }
}

impl IterNext for Resumer {
    fn next(resumer: &Py<Self>, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
        let job = resumer.0.lock().take();
        let forward = |iterator: &PyObjectRef| *resumer.0.lock() = Some(Job::Forward(iterator.clone()));
        match job {
            Some(Job::Step(call, step)) => {
                forward(&step.iterator);
                step.finish(call.run(true, vm), vm)
            }
            Some(Job::Next(call, iterator)) => {
                forward(&iterator);
                PyIterReturn::from_pyresult(call.run(false, vm), vm)
            }
            Some(Job::Forward(iterator)) => {
                forward(&iterator);
                PyIter::new(iterator).next(vm)
            }
            other => {
                *resumer.0.lock() = other;
                resumer.run(vm).map(PyIterReturn::Return)
            }
        }
    }
}
