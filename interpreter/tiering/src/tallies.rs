//! Converts between a comprehension's list and the lifter's tally of it.

use pyp_lifter::Tally;
use pyp_stdlib_shims::Total;
use rustpython_vm::builtins::{PyFloat, PyList};
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::fragile::is_fragile;

/// The tally's parts as a tuple. `None` if an item needs the real list. It runs no Python code.
pub fn of(list: &PyObject, tally: Tally, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let (items, types) = (list.downcast_ref::<PyList>()?.borrow_vec(), &vm.ctx.types);
    let is_number =
        |item: &PyObjectRef| [types.int_type, types.float_type, types.bool_type].iter().any(|it| item.class().is(*it));
    items.iter().all(|item| is_number(item) || tally == Tally::Len && !is_fragile(item)).then_some(())?;
    let parts = match tally {
        Tally::Len => vec![vm.new_pyobj(items.len())],
        Tally::Sum => {
            let total = items.iter().try_fold(Total::new(vm.new_pyobj(0), vm), |total, item| total.plus(item, vm));
            let (total, lost) = total.ok()?.parts(vm)?;
            [total].into_iter().chain(lost.map(|lost| vm.new_pyobj(lost))).collect()
        }
        Tally::Min | Tally::Max => {
            let wins = if tally == Tally::Max { PyComparisonOp::Gt } else { PyComparisonOp::Lt };
            let is_better = |item: &PyObjectRef, best| item.rich_compare_bool(best, wins, vm).is_ok_and(|it| it);
            Vec::from_iter(items.iter().reduce(|best, item| if is_better(item, best) { item } else { best }).cloned())
        }
    };
    Some(vm.ctx.new_tuple(parts).into())
}

/// A list that has this tally.
pub fn list(tally: Tally, parts: Vec<PyObjectRef>, vm: &VirtualMachine) -> PyObjectRef {
    let items = match (tally, &parts[..]) {
        (Tally::Len, [count]) => vec![vm.ctx.none(); count.try_to_value(vm).expect("a count is modest")],
        (Tally::Sum, [high, lost]) => {
            let lost = lost.downcast_ref::<PyFloat>().expect("a float sum has floats").to_f64();
            losing(lost).into_iter().map(|term| vm.new_pyobj(term)).chain([high.clone()]).collect()
        }
        _ => parts,
    };
    vm.ctx.new_list(items).into()
}

/// Terms whose running sum is zero, while the rounding errors that `sum` keeps of it come to `lost`.
/// If that is not finite, neither is the total, and it no longer matters.
fn losing(mut lost: f64) -> Vec<f64> {
    // Adding anything up to `unseen` leaves `huge` as it is.
    let (huge, unseen) = (2f64.powi(1023), 2f64.powi(968));
    let mut terms = vec![huge];
    while lost.is_finite() && lost != 0.0 {
        terms.push(lost.clamp(-unseen, unseen));
        lost -= lost.clamp(-unseen, unseen);
    }
    terms.push(-huge);
    terms
}
