//! The builtins that drain a pipeline, each up to the point where the prelude takes over.
//!
//! Each gives `None` for a call that it leaves to the stock builtin, and then has touched nothing.

use std::sync::OnceLock;

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyInt, PyList, PyModule, PySet};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine};

use super::Watch;
use crate::prelude;

/// Its first argument is the stock builtin.
type Consumer = fn(&PyObject, &FuncArgs, &VirtualMachine) -> Option<PyResult>;
type VectorCall = fn(&PyObject, Vec<PyObjectRef>, usize, Option<&[PyObjectRef]>, &VirtualMachine) -> PyResult;

/// How `list`, `tuple` and `set` were called.
static STOCK_CALLS: OnceLock<[VectorCall; 3]> = OnceLock::new();

pub fn install(vm: &VirtualMachine) -> PyResult<()> {
    let consumers: [(_, Consumer); 6] = [
        ("sum", sum),
        ("min", |stock, args, vm| extreme(PyComparisonOp::Lt, stock, args, vm)),
        ("max", |stock, args, vm| extreme(PyComparisonOp::Gt, stock, args, vm)),
        ("any", |_, args, vm| search(true, args, vm)),
        ("all", |_, args, vm| search(false, args, vm)),
        ("sorted", sorted),
    ];
    consumers.into_iter().try_for_each(|(name, consumer)| wrap(&vm.builtins, name, consumer, vm))?;

    STOCK_CALLS.get_or_init(|| {
        let types = &vm.ctx.types;
        let calls: [(_, VectorCall); 3] =
            [(types.list_type, collect::<0>), (types.tuple_type, collect::<1>), (types.set_type, collect::<2>)];
        calls.map(|(class, call)| class.slots.vectorcall.swap(Some(call)).expect("these types have a fast call"))
    });

    let imp: rustpython_vm::PyRef<PyModule> = vm.import("_imp", 0)?.try_into_value(vm)?;
    let create = imp.get_attr("create_builtin", vm)?;
    patch::function(vm, &imp, "create_builtin", move |_, args, vm| {
        let made = create.call(args, vm)?;
        match made.downcast_ref::<PyModule>().and_then(|module| Some((module, module.name?.as_str()))) {
            Some((module, "_functools")) => wrap(module, "reduce", reduce, vm)?,
            Some((module, "math")) => wrap(module, "prod", prod, vm)?,
            _ => {}
        }
        Ok(made)
    })
}

/// The function stays the same object, since the VM's compiler tests whether `any` and `all` still are.
fn wrap(module: &Py<PyModule>, name: &'static str, consumer: Consumer, vm: &VirtualMachine) -> PyResult<()> {
    let function = module.get_attr(name, vm)?;
    let definition = |function: &PyObjectRef| pyp_layout::method_def(function, vm).expect("a built-in function").0;
    let stock = PyObjectRef::from(definition(&function).build_function(&vm.ctx));
    patch::function(vm, module, name, move |_, args, vm| {
        consumer(&stock, &args, vm).unwrap_or_else(|| stock.call(args, vm))
    })?;
    let def = definition(&module.get_attr(name, vm)?);
    // SAFETY: the program has not been given this function yet, so nothing is calling it.
    unsafe { pyp_layout::set_method_def(&function, def, vm) };
    module.set_attr(name, function, vm)
}

fn only_keywords(args: &FuncArgs, names: &[&str]) -> bool {
    names.iter().filter(|name| args.kwargs.contains_key(**name)).count() == args.kwargs.len()
}

fn sum(stock: &PyObject, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    // Adding these cannot fail, so putting it off changes nothing.
    let is_plain = |item: &PyObjectRef| {
        item.class().is(vm.ctx.types.float_type)
            || item.class().is(vm.ctx.types.bool_type)
            || item.downcast_ref_if_exact::<PyInt>(vm).is_some_and(|int| int.as_bigint().bits() < 512)
    };
    let (iterable, start) = with_start(args, "start")?;
    let mut watch = Watch::begin(iterable, None, true, vm).filter(|_| start.is_none_or(is_plain))?;
    let start = start.cloned().unwrap_or_else(|| vm.new_pyobj(0));
    let mut seen = Vec::new();
    let mut run = || {
        while !watch.is_hot() && seen.last().is_none_or(is_plain) {
            let Some(item) = watch.next()? else {
                return stock.call((vm.ctx.new_list(std::mem::take(&mut seen)), start.clone()), vm);
            };
            seen.push(item);
        }
        let is_usual = seen.last().is_none_or(is_plain);
        let seen = PyObjectRef::from(vm.ctx.new_list(std::mem::take(&mut seen)));
        if is_usual {
            return watch.resume("resume_sum", 2, [seen, start.clone()]);
        }
        let items = watch.function("chained")?.call((seen, watch.items.clone()), vm)?;
        prelude::uncounted(1, vm, || stock.call((items, start.clone()), vm))
    };
    Some(run())
}

/// An iterable, and a second argument that may be named or missing.
fn with_start<'a>(args: &'a FuncArgs, name: &str) -> Option<(&'a PyObjectRef, Option<&'a PyObjectRef>)> {
    match &args.args[..] {
        [iterable] if only_keywords(args, &[name]) => Some((iterable, args.kwargs.get(name))),
        [iterable, start] if args.kwargs.is_empty() => Some((iterable, Some(start))),
        _ => None,
    }
}

fn extreme(wins: PyComparisonOp, stock: &PyObject, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let ([iterable], true) = (&args.args[..], only_keywords(args, &["key", "default"])) else { return None };
    let key = args.kwargs.get("key").filter(|key| !vm.is_none(key));
    let mut watch = Watch::begin(iterable, key.map(|key| &**key), true, vm)?;
    let ranked =
        |item: PyObjectRef| PyResult::Ok((key.map_or(Ok(item.clone()), |key| key.call((item.clone(),), vm))?, item));
    let mut run = || {
        let Some(first) = watch.next()? else {
            return stock.call(FuncArgs { args: vec![vm.ctx.new_tuple(Vec::new()).into()], ..args.clone() }, vm);
        };
        let mut best = ranked(first)?;
        while !watch.is_hot() {
            let Some(other) = watch.next()?.map(ranked).transpose()? else { return Ok(best.1) };
            if other.0.rich_compare_bool(&best.0, wins, vm)? {
                best = other;
            }
        }
        let name = if wins == PyComparisonOp::Lt { "resume_min" } else { "resume_max" };
        watch.resume(name, 1, [vm.unwrap_or_none(key.cloned()), best.1, best.0])
    };
    Some(run())
}

/// `any`, or with `false`, `all`.
fn search(wanted: bool, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let ([iterable], true) = (&args.args[..], args.kwargs.is_empty()) else { return None };
    let mut watch = Watch::begin(iterable, None, true, vm)?;
    let mut run = || {
        while !watch.is_hot() {
            let Some(item) = watch.next()? else { return Ok(vm.new_pyobj(!wanted)) };
            if item.try_to_bool(vm)? == wanted {
                return Ok(vm.new_pyobj(wanted));
            }
        }
        watch.resume(if wanted { "resume_any" } else { "resume_all" }, 1, [])
    };
    Some(run())
}

fn reduce(stock: &PyObject, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let (function, iterable, initial) = match &args.args[..] {
        [function, iterable] if only_keywords(args, &["initial"]) => (function, iterable, args.kwargs.get("initial")),
        [function, iterable, initial] if args.kwargs.is_empty() => (function, iterable, Some(initial)),
        _ => return None,
    };
    let mut watch = Watch::begin(iterable, Some(function), true, vm)?;
    let first = initial.cloned().map_or_else(|| watch.next(), |initial| Ok(Some(initial)));
    Some(first.and_then(|first| match first {
        Some(first) => fold(watch, function, first),
        None => stock.call((function.clone(), vm.ctx.new_tuple(Vec::new())), vm),
    }))
}

fn prod(_: &PyObject, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let (iterable, start) = with_start(args, "start").filter(|_| args.args.len() == 1)?;
    let mut watch = Watch::begin(iterable, None, true, vm)?;
    let mut run = || {
        let mut total = start.cloned().unwrap_or_else(|| vm.new_pyobj(1));
        while !watch.is_hot() {
            let Some(item) = watch.next()? else { return Ok(total) };
            total = vm._mul(&total, &item)?;
        }
        watch.resume("resume_prod", 1, [total])
    };
    Some(run())
}

fn fold(mut watch: Watch<'_>, function: &PyObjectRef, mut total: PyObjectRef) -> PyResult {
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(total) };
        total = function.call((total, item), watch.vm)?;
    }
    watch.resume("resume_reduce", 1, [function.clone(), total])
}

fn sorted(stock: &PyObject, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let [iterable] = &args.args[..] else { return None };
    let items = list(Watch::begin(iterable, None, false, vm)?);
    Some(items.and_then(|items| stock.call(FuncArgs { args: vec![items], ..args.clone() }, vm)))
}

fn list(mut watch: Watch<'_>) -> PyResult {
    let (mut seen, vm) = (Vec::new(), watch.vm);
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(vm.ctx.new_list(seen).into()) };
        seen.push(item);
    }
    watch.resume("resume_list", 1, [PyList::from(seen).into_pyobject(vm)])
}

fn set(mut watch: Watch<'_>) -> PyResult {
    let seen = PySet::default().into_ref(&watch.vm.ctx);
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(seen.into()) };
        seen.add(item, watch.vm)?;
    }
    watch.resume("resume_set", 1, [seen.into()])
}

/// A call of the type at this place in [`STOCK_CALLS`], or of a subclass.
fn collect<const TYPE: usize>(
    class: &PyObject,
    mut args: Vec<PyObjectRef>,
    positional: usize,
    names: Option<&[PyObjectRef]>,
    vm: &VirtualMachine,
) -> PyResult {
    let (types, stock) = (&vm.ctx.types, STOCK_CALLS.wait()[TYPE]);
    if positional == 1
        && args.len() == 1
        && class.is([types.list_type, types.tuple_type, types.set_type][TYPE])
        && let Some(watch) = Watch::begin(&args[0], None, false, vm)
    {
        // The watch alone then keeps the pipeline, as the stock call would.
        args.clear();
        match TYPE {
            0 => return list(watch),
            1 => args.push(list(watch)?),
            _ => return set(watch),
        }
    }
    stock(class, args, positional, names, vm)
}
