//! For each `isinstance` with an abstract class, upstream copies that class's caches to see whether they are empty,
//! makes a weak reference, and calls a method by its name.
//!
//! A small table in front remembers what those caches hold. A class is known by its version tag, which the VM never
//! gives twice, so the table keeps no class alive.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use pyp_stdlib_shims::patch::{self, Stock};
use rustpython_vm::builtins::{PyModule, PySet, PyTuple, PyType};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Py, PyObject, PyResult, VirtualMachine};

use crate::{plain, positional};

const ENTRIES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Question {
    abstract_class: u32,
    class: u32,
    epoch: u64,
}

#[derive(Clone, Copy)]
enum Knowledge {
    /// Asked this many times. Looking into the VM's caches is dear, so it waits for a question that keeps coming.
    Asked(u8),
    Answer(bool),
    /// A metaclass answers for itself.
    NotCached,
}

const PATIENCE: u8 = 16;

/// Goes up whenever one of the VM's caches may have lost an entry.
static EPOCH: AtomicU64 = AtomicU64::new(0);

static TOKEN_AND_DUMP: OnceLock<[Stock; 2]> = OnceLock::new();

thread_local! {
    static TABLE: [Cell<Option<(Question, Knowledge)>>; ENTRIES] = const { [const { Cell::new(None) }; ENTRIES] };
}

pub(crate) fn install(vm: &VirtualMachine, native: &Py<PyModule>) -> PyResult<()> {
    TOKEN_AND_DUMP.get_or_init(|| ["get_cache_token", "_get_dump"].map(|name| Stock::function(native, name)));
    patch::function(vm, native, "_abc_instancecheck", check)?;
    for name in ["_abc_register", "_reset_caches"] {
        patch::function(vm, native, name, |stock, args, vm| {
            let result = stock.call(args, vm);
            EPOCH.fetch_add(1, Ordering::Release);
            result
        })?;
    }
    // Starting has imported it, and it has copied the names.
    let abc = vm.import("abc", 0)?;
    for name in ["_abc_instancecheck", "_abc_register", "_reset_caches"] {
        abc.set_attr(name, native.get_attr(name, vm)?, vm)?;
    }
    Ok(())
}

fn check(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let [abstract_class, instance] = positional(&args) else { return stock.call(args, vm) };
    let Some(question) = question(abstract_class, instance, vm) else { return stock.call(args, vm) };
    let place = (question.abstract_class as usize * 31 + question.class as usize) % ENTRIES;
    let known = TABLE.with(|table| table[place].get()).filter(|(asked, _)| *asked == question);
    let knowledge = match known.map_or(Knowledge::Asked(0), |(_, knowledge)| knowledge) {
        Knowledge::Answer(answer) => return Ok(vm.new_pyobj(answer)),
        Knowledge::Asked(PATIENCE) => {
            cached(abstract_class, instance.class(), vm).map_or(Knowledge::NotCached, Knowledge::Answer)
        }
        Knowledge::Asked(times) => Knowledge::Asked(times + 1),
        Knowledge::NotCached => Knowledge::NotCached,
    };
    TABLE.with(|table| table[place].set(Some((question, knowledge))));
    stock.call(args, vm)
}

fn question(abstract_class: &PyObject, instance: &PyObject, vm: &VirtualMachine) -> Option<Question> {
    let tag = |class: &Py<PyType>| Some(class.tp_version_tag().load(Ordering::Acquire)).filter(|&tag| tag != 0);
    Some(Question {
        abstract_class: tag(abstract_class.downcast_ref()?)?,
        class: tag(instance.class())?,
        epoch: EPOCH.load(Ordering::Acquire),
    })
    .filter(|_| !vm.use_tracing.get())
}

/// What the VM's caches say of the instances of `class`.
pub fn cached(abstract_class: &PyObject, class: &Py<PyType>, vm: &VirtualMachine) -> Option<bool> {
    // An instance could otherwise claim another class.
    let names = &vm.ctx.names;
    let inherits =
        |name| class.get_attr(name).zip(vm.ctx.types.object_type.get_attr(name)).is_some_and(|(a, b)| a.is(&b));
    if !inherits(names.__class__) || !(inherits(names.__getattribute__) || is_basic(class, vm)) {
        return None;
    }
    let [token, dump] = *TOKEN_AND_DUMP.wait();
    let token = token.call((), vm).ok()?;
    let dumped = dump.call((abstract_class.to_owned(),), vm).ok()?;
    let [_, yes, no, version] = dumped.downcast_ref::<PyTuple>()?.as_slice() else { return None };
    let reference = class.as_object().downgrade(None, vm).ok()?;
    let holds = |set: &PyObject| set.downcast_ref::<PySet>()?.contains(reference.as_object(), vm).ok();
    if holds(yes)? { Some(true) } else { (holds(no)? && plain::same(version, &token, vm)?).then_some(false) }
}

/// Whether it is a built-in type that has a `__getattribute__` of its own, but looks attributes up as `object` does.
fn is_basic(class: &Py<PyType>, vm: &VirtualMachine) -> bool {
    let types = &vm.ctx.types;
    [
        types.int_type,
        types.float_type,
        types.str_type,
        types.bytes_type,
        types.list_type,
        types.tuple_type,
        types.range_type,
        types.dict_type,
    ]
    .into_iter()
    .any(|basic| class.is(basic))
}
