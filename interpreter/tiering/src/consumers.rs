//! Lets `sum`, `min` and `max` of a generator be compiled, though the loop that drains it is not Python's.
//!
//! Each takes the generator's first items itself. If there are many, the rest of the work goes to the prelude's
//! version, whose frame is taken over like any other, with the generator inlined.

use std::cell::Cell;
use std::sync::Arc;

use pyp_lifter::CodeId;
use pyp_stdlib_shims::patch::{self, Stock};
use rustpython_vm::builtins::{PyGenerator, PyInt};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

use crate::{Tiers, prelude};

/// How many items a generator gives before it is worth compiling.
const MANY: usize = 2000;

thread_local! {
    /// The code that the running frame of the prelude works for. Each such code has its own sites there.
    static CLIENT: Cell<Option<CodeId>> = const { Cell::new(None) };
}

pub fn client() -> Option<CodeId> {
    CLIENT.get()
}

pub fn on_behalf_of<T>(code: CodeId, work: impl FnOnce() -> T) -> T {
    let outer = CLIENT.replace(Some(code));
    let result = work();
    CLIENT.set(outer);
    result
}

/// What to do with a generator.
pub enum Advice {
    Drain,
    Watch(CodeId),
    Compile(CodeId),
}

pub fn install(tiers: &Arc<Tiers>, vm: &VirtualMachine) -> PyResult<()> {
    for (name, version) in [("sum", "sum_of"), ("min", "min_of"), ("max", "max_of")] {
        let (tiers, inner) = (Arc::downgrade(tiers), vm.builtins.get_attr(name, vm)?);
        patch::function(vm, &vm.builtins, name, move |_: Stock, args: FuncArgs, vm: &VirtualMachine| {
            match (&args.args[..], tiers.upgrade()) {
                ([only], Some(tiers)) if args.kwargs.is_empty() && only.downcastable::<PyGenerator>() => {
                    consume(&tiers, &inner, version, only, vm)
                }
                _ => inner.call(args, vm),
            }
        })?;
    }
    Ok(())
}

fn consume(
    tiers: &Tiers,
    builtin: &PyObjectRef,
    version: &str,
    generator: &PyObjectRef,
    vm: &VirtualMachine,
) -> PyResult {
    let code = generator.downcast_ref::<PyGenerator>().expect("checked").as_coro().code();
    let (client, wanted) = match tiers.advise(&code, vm) {
        Advice::Drain => return builtin.call((generator.clone(),), vm),
        Advice::Watch(client) => (client, MANY),
        Advice::Compile(client) => (client, 0),
    };
    // Adding or comparing these cannot fail, so putting it off changes nothing.
    let is_plain = |item: &PyObjectRef| {
        item.class().is(vm.ctx.types.float_type)
            || item.class().is(vm.ctx.types.bool_type)
            || item.downcast_ref_if_exact::<PyInt>(vm).is_some_and(|int| int.as_bigint().bits() < 512)
    };
    let mut seen = Vec::new();
    while seen.len() < wanted && seen.last().is_none_or(is_plain) {
        match PyIter::new(&**generator).next(vm)? {
            PyIterReturn::Return(item) => seen.push(item),
            PyIterReturn::StopIteration(_) => return builtin.call((vm.ctx.new_list(seen),), vm),
        }
    }
    let function =
        |name| tiers.prelude.get(name, vm).ok_or_else(|| vm.new_recursion_error("maximum recursion depth exceeded"));
    if seen.len() < wanted {
        let items = function("chained")?.call((vm.ctx.new_list(seen), generator.clone()), vm)?;
        return prelude::uncounted(1, vm, || builtin.call((items,), vm));
    }
    let (consume, arguments) = (function("consume")?, (function(version)?, vm.ctx.new_list(seen), generator.clone()));
    on_behalf_of(client, || prelude::uncounted(2, vm, || consume.call(arguments, vm)))
}
