//! Upstream's `_elementtree.XMLParser` was written for its own `pyexpat`. Over Expat it would drop the entities of an
//! external DTD, tell no target of a doctype, join pieces of text, and give `None` for the default prefix.

use std::sync::OnceLock;

use rustpython_vm::builtins::{PyBoundMethod, PyDictRef, PyModule, PyUtf8StrRef};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine};

use super::parser::{Parser, mistake};
use crate::patch::{self, Stock};

type Init = fn(&PyObject, FuncArgs, &VirtualMachine) -> PyResult<()>;
type Identifier = Option<PyObjectRef>;

const UNDEFINED_ENTITY: i32 = 11;

static STOCK_INIT: OnceLock<Init> = OnceLock::new();

pub fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    let class = patch::class_in(vm, module, "XMLParser")?;
    STOCK_INIT.get_or_init(|| {
        for name in ["_expat_start_ns", "_expat_end_ns"] {
            patch::method(&vm.ctx, class, name, with_empty_names);
        }
        let stock = class.slots.init.swap(Some(init)).expect("a parser has an initialiser");
        patch::follow_slots(&vm.ctx, class, &["__init__"]);
        stock
    });
    Ok(())
}

fn with_empty_names(stock: Stock, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    args.args.iter_mut().filter(|name| vm.is_none(name)).for_each(|name| *name = vm.new_pyobj(""));
    stock.call(args, vm)
}

fn init(this: &PyObject, args: FuncArgs, vm: &VirtualMachine) -> PyResult<()> {
    STOCK_INIT.wait()(this, args, vm)?;
    let Some(scanner) = scanner(this) else { return Ok(()) };
    scanner.state.lock().buffer_text = false;
    let handlers = [
        ("DefaultHandlerExpand", vm.new_function("other", other)),
        ("StartDoctypeDeclHandler", vm.new_function("doctype", doctype)),
    ];
    handlers.into_iter().try_for_each(|(name, handler)| {
        PyObjectRef::from(scanner.clone()).set_attr(
            name,
            PyBoundMethod::new(this.to_owned(), handler.into()).into_pyobject(vm),
            vm,
        )
    })
}

/// Its `xmlparser`, which it shows only to the collector.
fn scanner(this: &PyObject) -> Option<PyRef<Parser>> {
    this.gc_get_referents().into_iter().find_map(|part| part.downcast().ok())
}

/// Of the text that no other handler takes, only references to entities matter.
fn other(this: PyObjectRef, text: PyUtf8StrRef, vm: &VirtualMachine) -> PyResult<()> {
    let Some(name) = text.as_str().strip_prefix('&').and_then(|rest| rest.strip_suffix(';')) else { return Ok(()) };
    let entities: PyDictRef = this.get_attr("entity", vm)?.try_into_value(vm)?;
    match (entities.get_item_opt(name, vm)?, scanner(&this)) {
        (Some(value), _) => vm.call_method(&this, "_expat_data", (value,)).map(drop),
        (None, Some(scanner)) => {
            let cause = format!("undefined entity &{name};");
            Err(scanner.with(vm, |handle| mistake(handle, UNDEFINED_ENTITY, Some(cause), vm))??)
        }
        (None, None) => Ok(()),
    }
}

fn doctype(
    this: PyObjectRef,
    name: PyObjectRef,
    system: Identifier,
    public: Identifier,
    _has_subset: PyObjectRef,
    vm: &VirtualMachine,
) -> PyResult<()> {
    let tell = vm.get_attribute_opt(&*this.get_attr("target", vm)?, "doctype")?;
    tell.map_or(Ok(()), |tell| tell.call((name, public, system), vm).map(drop))
}
