//! Upstream's `min` and `max` copy a list, and then go through the comparison protocol for each item.

use std::cmp::Ordering;

use pyp_stdlib_shims::patch::{self, Stock};
use rustpython_vm::builtins::{PyList, PySet, PyTuple};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::{plain, positional};

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    patch::over_function(vm, &vm.builtins, "min", |stock, args, vm| extreme(Ordering::Less, stock, args, vm))?;
    patch::over_function(vm, &vm.builtins, "max", |stock, args, vm| extreme(Ordering::Greater, stock, args, vm))
}

fn extreme(wins: Ordering, stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let found = match positional(&args) {
        [one] if let Some(list) = one.downcast_ref_if_exact::<PyList>(vm) => best(&list.borrow_vec(), wins, vm),
        [one] if let Some(tuple) = one.downcast_ref_if_exact::<PyTuple>(vm) => best(tuple.as_slice(), wins, vm),
        [one] if let Some(set) = one.downcast_ref_if_exact::<PySet>(vm) => best(&set.elements(), wins, vm),
        [_] => None,
        several => best(several, wins, vm),
    };
    found.map_or_else(|| stock.call(args, vm), Ok)
}

fn best(items: &[PyObjectRef], wins: Ordering, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let (mut best, rest) = items.split_first()?;
    for item in rest {
        if plain::order(item, best, vm)? == wins {
            best = item;
        }
    }
    Some(best.clone())
}
