//! Upstream's `list(x)` locks a list once for each item. Its `dict(pairs)` raises and catches an
//! `AttributeError` to learn that the pairs have no `keys`.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyList, PyType};
use rustpython_vm::{AsObject, Context, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

type Names<'a> = Option<&'a [PyObjectRef]>;
type Call = fn(&PyObject, Vec<PyObjectRef>, usize, Names<'_>, &VirtualMachine) -> PyResult;

struct StockSlots {
    list: Call,
    dict: Call,
}

static STOCK: OnceLock<StockSlots> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    let types = &ctx.types;
    let [list, dict] = [(types.list_type, list as Call), (types.dict_type, dict)]
        .map(|(class, call)| class.slots.vectorcall.swap(Some(call)).expect("these types have a direct call"));
    STOCK.get_or_init(|| StockSlots { list, dict });
}

fn list(class: &PyObject, args: Vec<PyObjectRef>, count: usize, names: Names<'_>, vm: &VirtualMachine) -> PyResult {
    match only_argument(class, vm.ctx.types.list_type, &args, count).and_then(|source| copy(source, vm)) {
        Some(items) => Ok(vm.ctx.new_list(items).into()),
        None => (STOCK.wait().list)(class, args, count, names, vm),
    }
}

fn dict(class: &PyObject, args: Vec<PyObjectRef>, count: usize, names: Names<'_>, vm: &VirtualMachine) -> PyResult {
    let types = &vm.ctx.types;
    let without_keys = [
        types.zip_type,
        types.list_type,
        types.tuple_type,
        types.generator_type,
        types.enumerate_type,
        types.map_type,
        types.dict_items_type,
    ];
    match only_argument(class, types.dict_type, &args, count) {
        Some(pairs) if without_keys.iter().any(|&class| pairs.class().is(class)) => {
            let dict = vm.ctx.new_dict();
            dict.merge_from_seq2(pairs, true, vm)?;
            Ok(dict.into())
        }
        _ => (STOCK.wait().dict)(class, args, count, names, vm),
    }
}

/// `args` ends with the values of any keywords, which `count` leaves out.
fn only_argument<'a>(
    called: &PyObject,
    class: &Py<PyType>,
    args: &'a [PyObjectRef],
    count: usize,
) -> Option<&'a PyObject> {
    (called.is(class) && count == 1 && args.len() == 1).then(|| &*args[0])
}

fn copy(source: &PyObject, vm: &VirtualMachine) -> Option<Vec<PyObjectRef>> {
    let source = source.downcast_ref_if_exact::<PyList>(vm)?.borrow_vec();
    let mut items = Vec::new();
    items.try_reserve_exact(source.len()).ok()?;
    items.extend_from_slice(&source);
    Some(items)
}
