//! The builtins that drain a pipeline, each up to the point where the prelude takes over.
//!
//! Each gives `None` for a call that it leaves to the stock builtin, and then has touched nothing.

use std::sync::OnceLock;

use parking_lot::Mutex;
use pyp_stdlib_shims::{Extreme, Total};
use rustpython_vm::builtins::{PyList, PyModule, PySet};
use rustpython_vm::function::{Callee, FuncArgs, IntoFuncArgs, PyMethodDef};
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine};

use super::Watch;

/// The builtin as it was.
type Stock = &'static PyMethodDef;
type Consumer = fn(Stock, &FuncArgs, &VirtualMachine) -> Option<PyResult>;
type VectorCall = fn(&PyObject, Vec<PyObjectRef>, usize, Option<&[PyObjectRef]>, &VirtualMachine) -> PyResult;

/// How `list`, `tuple` and `set` were called.
static STOCK_CALLS: OnceLock<[VectorCall; 3]> = OnceLock::new();

pub fn install(vm: &VirtualMachine) -> PyResult<()> {
    let consumers: [(_, Consumer); 6] = [
        ("sum", sum),
        ("min", |_, args, vm| extreme(false, args, vm)),
        ("max", |_, args, vm| extreme(true, args, vm)),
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

    let imp: PyRef<PyModule> = vm.import("_imp", 0)?.try_into_value(vm)?;
    wrap(&imp, "create_builtin", |stock, args, vm| Some(create_module(stock, args, vm)), vm)
}

fn create_module(stock: Stock, args: &FuncArgs, vm: &VirtualMachine) -> PyResult {
    let made = call(stock, args.clone(), vm)?;
    match made.downcast_ref::<PyModule>().and_then(|module| Some((module, module.name?.as_str()))) {
        Some((module, "_functools")) => wrap(module, "reduce", reduce, vm)?,
        Some((module, "math")) => wrap(module, "prod", prod, vm)?,
        _ => {}
    }
    Ok(made)
}

/// The function stays the same object, since the VM's compiler tests whether `any` and `all` still are.
fn wrap(module: &Py<PyModule>, name: &'static str, consumer: Consumer, vm: &VirtualMachine) -> PyResult<()> {
    /// A definition is never freed, so all runtimes share the one that wraps each.
    static WRAPPED: Mutex<Vec<[Stock; 2]>> = Mutex::new(Vec::new());
    let function = module.get_attr(name, vm)?;
    let Some((stock, _)) = pyp_layout::method_def(&function, vm) else { return Ok(()) };
    let mut wrapped = WRAPPED.lock();
    let known = wrapped.iter().find(|pair| pair.iter().any(|&def| std::ptr::eq(def, stock))).map(|&[_, def]| def);
    let def = known.unwrap_or_else(|| {
        let func = move |vm: &VirtualMachine, args: FuncArgs, callee: Callee| {
            consumer(stock, &args, vm).unwrap_or_else(|| (stock.func)(vm, args, callee))
        };
        let def = &*Box::leak(Box::new(PyMethodDef { func: Box::leak(Box::new(func)), ..stock.clone() }));
        wrapped.push([stock, def]);
        def
    });
    // SAFETY: the program has not been given this function yet, so nothing is calling it.
    unsafe { pyp_layout::set_method_def(&function, def, vm) };
    Ok(())
}

fn call(stock: Stock, args: impl IntoFuncArgs, vm: &VirtualMachine) -> PyResult {
    (stock.func)(vm, args.into_args(vm), Callee::named(stock.name))
}

fn only_keywords(args: &FuncArgs, names: &[&str]) -> bool {
    names.iter().filter(|name| args.kwargs.contains_key(name)).count() == args.kwargs.len()
}

fn sum(_: Stock, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let (iterable, start) = with_start(args, "start")?;
    let mut total = Total::new(start.cloned().unwrap_or_else(|| vm.new_pyobj(0)), vm);
    total.parts(vm)?;
    let mut watch = Watch::begin(iterable, None, true, vm)?;
    let run = move || {
        loop {
            if watch.is_hot() {
                if let Some((total, lost)) = total.parts(vm) {
                    return watch.resume("resume_sum", [total, vm.new_pyobj(lost.unwrap_or(0.0))]);
                } else if let Total::Object(total) = total {
                    return watch.resume("resume_plain_sum", [total]);
                }
            }
            let Some(item) = watch.next()? else { return Ok(total.into_object(vm)) };
            total = total.plus(&item, vm)?;
        }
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

fn extreme(is_max: bool, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let mut extreme = Extreme::new(is_max, args, vm)?;
    let mut watch = Watch::begin(extreme.iterable, extreme.key.map(|key| &**key), true, vm)?;
    let run = move || {
        while !watch.is_hot() {
            let Some(item) = watch.next()? else { return extreme.finish(vm) };
            extreme.offer(item, vm)?;
        }
        let missing = watch.global("MISSING")?;
        let (best, rank) = extreme.best.unwrap_or_else(|| (missing.clone(), vm.ctx.none()));
        let arguments =
            [vm.unwrap_or_none(extreme.key.cloned()), best, rank, extreme.default.map_or(missing, Clone::clone)];
        watch.resume(if is_max { "resume_max" } else { "resume_min" }, arguments)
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
        watch.resume(if wanted { "resume_any" } else { "resume_all" }, [])
    };
    Some(run())
}

fn reduce(stock: Stock, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let (function, iterable, initial) = match &args.args[..] {
        [function, iterable] if only_keywords(args, &["initial"]) => (function, iterable, args.kwargs.get("initial")),
        [function, iterable, initial] if args.kwargs.is_empty() => (function, iterable, Some(initial)),
        _ => return None,
    };
    let mut watch = Watch::begin(iterable, Some(function), true, vm)?;
    if watch.is_hot() {
        return Some(watch.resume("resume_reduce", [function].into_iter().chain(initial).cloned()));
    }
    let first = initial.cloned().map_or_else(|| watch.next(), |initial| Ok(Some(initial)));
    Some(first.and_then(|first| match first {
        Some(first) => fold(watch, function, first),
        None => call(stock, (function.clone(), vm.ctx.new_tuple(Vec::new())), vm),
    }))
}

fn prod(_: Stock, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let (iterable, start) = with_start(args, "start").filter(|_| args.args.len() == 1)?;
    let mut watch = Watch::begin(iterable, None, true, vm)?;
    let mut run = || {
        let mut total = start.cloned().unwrap_or_else(|| vm.new_pyobj(1));
        while !watch.is_hot() {
            let Some(item) = watch.next()? else { return Ok(total) };
            total = vm._mul(&total, &item)?;
        }
        watch.resume("resume_prod", [total])
    };
    Some(run())
}

fn fold(mut watch: Watch<'_>, function: &PyObjectRef, mut total: PyObjectRef) -> PyResult {
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(total) };
        total = function.call((total, item), watch.vm)?;
    }
    watch.resume("resume_reduce", [function.clone(), total])
}

fn sorted(stock: Stock, args: &FuncArgs, vm: &VirtualMachine) -> Option<PyResult> {
    let [iterable] = &args.args[..] else { return None };
    let items = list(Watch::begin(iterable, None, false, vm)?, false);
    Some(items.and_then(|items| call(stock, FuncArgs { args: vec![items], ..args.clone() }, vm)))
}

/// With `may_count`, a call of `list` that only `len` will see gives a range of the same length.
fn list(mut watch: Watch<'_>, may_count: bool) -> PyResult {
    let (mut seen, vm) = (Vec::new(), watch.vm);
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(vm.ctx.new_list(seen).into()) };
        seen.push(item);
    }
    if may_count && watch.is_only_counted() {
        return watch.resume("resume_count", [vm.new_pyobj(seen.len())]);
    }
    watch.resume("resume_list", [PyList::from(seen).into_pyobject(vm)])
}

fn set(mut watch: Watch<'_>) -> PyResult {
    let seen = PySet::default().into_ref(&watch.vm.ctx);
    while !watch.is_hot() {
        let Some(item) = watch.next()? else { return Ok(seen.into()) };
        seen.add(item, watch.vm)?;
    }
    watch.resume("resume_set", [seen.into()])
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
            0 => return list(watch, true),
            1 => args.push(list(watch, false)?),
            _ => return set(watch),
        }
    }
    stock(class, args, positional, names, vm)
}
