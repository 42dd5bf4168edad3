//! Has the built-ins that can take for ever look for a stop: those that sleep, and whatever drains an endless iterator.
//!
//! Other built-ins hear nothing until they return.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyType, PyTypeRef};
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{Py, PyObject, PyResult, VirtualMachine, signal};

type Next = fn(&PyObject, &VirtualMachine) -> PyResult<PyIterReturn>;

/// The stock `next` of each iterator that listens. Their classes are the process's.
static STOCK: [OnceLock<Next>; 10] = [const { OnceLock::new() }; _];

pub(crate) fn make_builtins_listen(vm: &VirtualMachine) -> PyResult<()> {
    let itertools = vm.import("itertools", 0)?;
    let class = |name: &'static str| -> PyResult<PyTypeRef> { itertools.get_attr(name, vm)?.try_into_value(vm) };
    // These make items out of nothing. Any other runs Python, draws on one of these, or ends with its container.
    make_iterator_listen::<0>(vm.ctx.types.range_iterator_type);
    make_iterator_listen::<1>(vm.ctx.types.long_range_iterator_type);
    make_iterator_listen::<2>(&*class("count")?);
    make_iterator_listen::<3>(&*class("cycle")?);
    make_iterator_listen::<4>(&*class("repeat")?);
    make_iterator_listen::<5>(&*class("product")?);
    make_iterator_listen::<6>(&*class("permutations")?);
    make_iterator_listen::<7>(&*class("combinations")?);
    make_iterator_listen::<8>(&*class("combinations_with_replacement")?);
    make_iterator_listen::<9>(vm.ctx.types.callable_iterator);
    pyp_stdlib_shims::slice_sleeps(vm)
}

fn make_iterator_listen<const N: usize>(class: &Py<PyType>) {
    STOCK[N].get_or_init(|| class.slots.iternext.load().expect("it is an iterator"));
    class.slots.iternext.store(Some(|iterator, vm| {
        signal::check_signals(vm)?;
        STOCK[N].get().expect("it was kept first")(iterator, vm)
    }));
}
