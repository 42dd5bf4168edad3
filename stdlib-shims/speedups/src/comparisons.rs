//! Upstream compares tuples and lists through its whole protocol for each item, with two locks an item for lists. It
//! compares two `bytes` through the buffer protocol.

use std::cmp::Ordering;
use std::sync::OnceLock;

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyBytes, PyList, PyTuple};
use rustpython_vm::function::{Either, PyComparisonValue};
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, Context, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::plain;

type Outcome = PyResult<Either<PyObjectRef, PyComparisonValue>>;
type Compare = fn(&PyObject, &PyObject, PyComparisonOp, &VirtualMachine) -> Outcome;

struct StockSlots {
    tuples: Compare,
    lists: Compare,
    bytes: Compare,
}

static STOCK: OnceLock<StockSlots> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    let types = &ctx.types;
    let [tuples, lists, bytes] =
        [(types.tuple_type, tuples as Compare), (types.list_type, lists), (types.bytes_type, bytes)]
            .map(|(class, compare)| class.slots.richcompare.swap(Some(compare)).expect("sequences compare"));
    STOCK.get_or_init(|| StockSlots { tuples, lists, bytes });
    // Named tuples take their slot from these.
    patch::follow_slots(ctx, types.tuple_type, &["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]);
}

fn tuples(a: &PyObject, b: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> Outcome {
    let (Some(left), Some(right)) = (a.downcast_ref::<PyTuple>(), b.downcast_ref::<PyTuple>()) else {
        return (STOCK.wait().tuples)(a, b, op, vm);
    };
    let (left, right) = (left.as_slice(), right.as_slice());
    if let Some(truth) = items(left, right, op, vm) {
        return answer(truth);
    }
    // The stock slot would call other methods of the items than CPython does, such as `__gt__` for `>=`.
    for (a, b) in left.iter().zip(right) {
        if !vm.identical_or_equal(a, b)? {
            return op
                .eval_eq(|| false)
                .map_or_else(|| a.clone().rich_compare(b.clone(), op, vm).map(Either::A), answer);
        }
    }
    answer(op.eval_ord(left.len().cmp(&right.len())))
}

fn lists(a: &PyObject, b: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> Outcome {
    let quick = || {
        // Holding two locks could deadlock with writers on other threads.
        if a.is(b) || vm.state.thread_count.load() > 0 {
            return None;
        }
        let (a, b) = (a.downcast_ref::<PyList>()?.borrow_vec(), b.downcast_ref::<PyList>()?.borrow_vec());
        // Unlike tuples, lists of different lengths are unequal whatever their items would say.
        op.eval_eq(|| false).filter(|_| a.len() != b.len()).or_else(|| items(&a, &b, op, vm))
    };
    quick().map_or_else(|| (STOCK.wait().lists)(a, b, op, vm), answer)
}

fn bytes(a: &PyObject, b: &PyObject, op: PyComparisonOp, vm: &VirtualMachine) -> Outcome {
    match (a.downcast_ref::<PyBytes>(), b.downcast_ref_if_exact::<PyBytes>(vm)) {
        (Some(a), Some(b)) => answer(op.eval_ord(a.as_bytes().cmp(b.as_bytes()))),
        _ => (STOCK.wait().bytes)(a, b, op, vm),
    }
}

fn items(a: &[PyObjectRef], b: &[PyObjectRef], op: PyComparisonOp, vm: &VirtualMachine) -> Option<bool> {
    let order = match op {
        PyComparisonOp::Eq | PyComparisonOp::Ne if plain::same_items(a, b, vm)? => Ordering::Equal,
        PyComparisonOp::Eq | PyComparisonOp::Ne => Ordering::Less,
        _ => plain::order_of_items(a, b, vm)?,
    };
    Some(op.eval_ord(order))
}

fn answer(truth: bool) -> Outcome {
    Ok(Either::B(PyComparisonValue::Implemented(truth)))
}
