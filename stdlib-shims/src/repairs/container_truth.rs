//! Upstream gives `tuple` and `deque` a `__bool__`, so the truth of a subclass's instance ignores its `__len__`.

use std::sync::Once;

use rustpython_vm::builtins::{PyModule, PyType};
use rustpython_vm::{Context, Py, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair_types(ctx: &Context) {
    go_by_length(ctx, ctx.types.tuple_type);
}

pub(super) fn repair(vm: &VirtualMachine, collections: &Py<PyModule>) -> PyResult<()> {
    static DEQUE: Once = Once::new();
    let class = patch::class_in(vm, collections, "deque")?;
    DEQUE.call_once(|| go_by_length(&vm.ctx, class));
    Ok(())
}

fn go_by_length(ctx: &Context, class: &'static Py<PyType>) {
    class.slots.as_number.boolean.store(None);
    patch::follow_slots(ctx, class, &["__bool__"]);
}
