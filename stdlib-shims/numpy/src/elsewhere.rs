//! A function that is given an object of the companion's is left to real NumPy, which may ask the object itself.
//!
//! So `np.mean(series)` skips NaNs and `np.sum(masked)` heeds the mask, as they would not if made arrays first.

use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

/// Real NumPy's function of this name, if the call is for it.
pub(crate) fn function_for(name: &str, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let ask = |object: &PyObjectRef| {
        let class = object.class();
        let is_made_in_python = class.slots.flags.has_feature(PyTypeFlags::HEAPTYPE);
        is_made_in_python.then(|| class.get_attr(vm.ctx.interned_str("_companion_numpy")?)).flatten()
    };
    let find = args.args.iter().chain(args.kwargs.values()).find_map(ask)?;
    (!name.starts_with('_')).then(|| find.call((name,), vm))
}
