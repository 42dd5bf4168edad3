//! Upstream's `mappingproxy` has no `__str__`, so printing or formatting one gives its `repr`, not its mapping's text.

use rustpython_vm::builtins::{PyStrRef, PyType};
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

use crate::patch;

pub(super) fn repair_types(ctx: &Context) {
    let class = ctx.types.mappingproxy_type;
    // Only a name that the type already has can follow a slot.
    class.set_attr(ctx.names.__str__, ctx.none());
    class.slots.str.store(Some(text));
    patch::follow_slots(ctx, class, &["__str__"]);
}

fn text(proxy: &PyObject, vm: &VirtualMachine) -> PyResult<PyStrRef> {
    // The proxy of a class's attributes holds the class, and no mapping.
    match proxy.gc_get_referents().into_iter().find(|held| !held.downcastable::<PyType>()) {
        Some(mapping) => mapping.str(vm),
        None => vm.call_method(proxy, "copy", ())?.str(vm),
    }
}
