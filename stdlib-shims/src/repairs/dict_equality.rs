//! Upstream compares two dicts, or two of their views, by subscripting one of them. That asks a subclass's `__getitem__`
//! and `__missing__`, so a `defaultdict` gains keys, and equals dicts that it should not. And it does not take an
//! `OrderedDict`'s views for sets.

use std::sync::Once;

use rustpython_vm::builtins::{PyDict, PyModule, PyType};
use rustpython_vm::function::{Either, PyComparisonValue};
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, Context, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::patch;

type Outcome = PyResult<Either<PyObjectRef, PyComparisonValue>>;
type Compare = fn(&PyObject, &PyObject, PyComparisonOp, &VirtualMachine) -> Outcome;

pub(super) fn repair_types(ctx: &Context) {
    compare_with(dicts, ctx.types.dict_type, ctx);
    compare_with(views, ctx.types.dict_keys_type, ctx);
    compare_with(views, ctx.types.dict_items_type, ctx);
}

pub(super) fn repair(vm: &VirtualMachine, collections: &Py<PyModule>) -> PyResult<()> {
    static TYPES: Once = Once::new();
    let ordered = collections.get_attr("OrderedDict", vm)?.call((), vm)?;
    let both = [vm.call_method(&ordered, "keys", ())?, vm.call_method(&ordered, "items", ())?];
    // Built-in types are never freed.
    TYPES.call_once(|| {
        both.iter().for_each(|it| compare_with(views, Box::leak(Box::new(it.class().to_owned())), &vm.ctx))
    });
    Ok(())
}

fn compare_with(compare: Compare, class: &'static Py<PyType>, ctx: &Context) {
    class.slots.richcompare.store(Some(compare));
    patch::follow_slots(ctx, class, &["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]);
}

fn dicts(a: &PyObject, b: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> Outcome {
    let (Some(a), Some(b), PyComparisonOp::Eq | PyComparisonOp::Ne) =
        (a.downcast_ref::<PyDict>(), b.downcast_ref::<PyDict>(), op)
    else {
        return Ok(Either::B(PyComparisonValue::NotImplemented));
    };
    let (mut holds, mut entries) = (a.__len__() == b.__len__(), a.into_iter());
    while holds && let Some((key, value)) = entries.next() {
        holds = b.inner_getitem_opt(&*key, vm)?.map_or(Ok(false), |other| vm.identical_or_equal(&value, &other))?;
    }
    answer(holds, op)
}

fn views(a: &PyObject, b: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> Outcome {
    let types = &vm.ctx.types;
    let is_set = [types.dict_keys_type, types.dict_items_type, types.set_type, types.frozenset_type]
        .into_iter()
        .any(|it| b.fast_isinstance(it));
    if !is_set && !["odict_keys", "odict_items"].iter().any(|name| pyp_layout::is_native(b.class(), name)) {
        return Ok(Either::B(PyComparisonValue::NotImplemented));
    }
    let (part, whole) = if matches!(op, PyComparisonOp::Gt | PyComparisonOp::Ge) { (b, a) } else { (a, b) };
    let test = if op == PyComparisonOp::Ne { PyComparisonOp::Eq } else { op };
    let (mut holds, items) = (test.eval_ord(a.length(vm)?.cmp(&b.length(vm)?)), part.get_iter(vm)?);
    while holds && let PyIterReturn::Return(item) = items.next(vm)? {
        holds = whole.sequence_unchecked().contains(&item, vm)?;
    }
    answer(holds, op)
}

fn answer(holds: bool, op: PyComparisonOp) -> Outcome {
    Ok(Either::B(PyComparisonValue::Implemented(holds != (op == PyComparisonOp::Ne))))
}
