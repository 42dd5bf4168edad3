//! Upstream's `min` and `max` take all the items before they look at the first, where CPython goes one at a time.
//!
//! That shows in the order of effects, in how far an iterator has got after an error, and in the memory used.

use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

/// A call of `min` or `max` on one iterable, part of the way through.
pub struct Extreme<'a> {
    pub iterable: &'a PyObjectRef,
    pub key: Option<&'a PyObjectRef>,
    /// The best item so far, and its rank.
    pub best: Option<(PyObjectRef, PyObjectRef)>,
    pub default: Option<&'a PyObjectRef>,
    is_max: bool,
}

impl<'a> Extreme<'a> {
    /// `None` for any other arguments.
    pub fn new(is_max: bool, args: &'a FuncArgs, vm: &VirtualMachine) -> Option<Self> {
        let [iterable] = &args.args[..] else { return None };
        let [key, default] = ["key", "default"].map(|name| args.kwargs.get(name));
        let is_known = key.iter().chain(&default).count() == args.kwargs.len();
        is_known.then(|| Self { iterable, key: key.filter(|key| !vm.is_none(key)), best: None, default, is_max })
    }

    pub fn offer(&mut self, item: PyObjectRef, vm: &VirtualMachine) -> PyResult<()> {
        let rank = self.key.map_or_else(|| Ok(item.clone()), |key| key.call((item.clone(),), vm))?;
        let wins = if self.is_max { PyComparisonOp::Gt } else { PyComparisonOp::Lt };
        if self.best.as_ref().map_or(Ok(true), |(_, best)| rank.rich_compare_bool(best, wins, vm))? {
            self.best = Some((item, rank));
        }
        Ok(())
    }

    pub fn finish(self, vm: &VirtualMachine) -> PyResult {
        let name = if self.is_max { "max" } else { "min" };
        let found = self.best.map(|(item, _)| item).or_else(|| self.default.cloned());
        found.ok_or_else(|| vm.new_value_error(format!("{name}() iterable argument is empty")))
    }
}

pub(super) fn repair(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "min", |stock, args, vm| extreme(false, stock, args, vm))?;
    patch::function(vm, &vm.builtins, "max", |stock, args, vm| extreme(true, stock, args, vm))
}

fn extreme(is_max: bool, stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    // The stock one is faster, and only a comparison that changed the list could tell.
    let is_plain = |it: &Extreme<'_>| it.key.is_none() && it.iterable.class().is(vm.ctx.types.list_type);
    let Some(mut extreme) = Extreme::new(is_max, &args, vm).filter(|it| !is_plain(it)) else {
        return stock.call(args, vm);
    };
    let items = extreme.iterable.get_iter(vm)?;
    while let PyIterReturn::Return(item) = items.next(vm)? {
        extreme.offer(item, vm)?;
    }
    extreme.finish(vm)
}
