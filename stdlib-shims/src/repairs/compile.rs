//! The one path from source to bytecode, shared by `compile`, `exec`, `eval`, imports, scripts and the prompt.
//!
//! Upstream limits the depth of a syntax tree by the recursion limit, so a sum of a thousand terms does not compile.
//! Here the limit is the stack, as in CPython. Upstream also keeps a lone carriage return inside a string, where
//! CPython reads a line break. This is also where the other repairs see new code.

use rustpython_vm::builtins::{PyByteArray, PyBytes, PyCode, PyMemoryView, PyStr};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use super::{constant_folding, inplace_sites};
use crate::patch::{self, Stock};

/// The most stack that the compiler uses for one level of a syntax tree.
const STACK_PER_LEVEL: usize = 16 << 10;
const DEEPEST_TREE: usize = 50_000;
const ROOM_FOR_CALLS: usize = 100;

pub(super) fn repair(vm: &VirtualMachine) -> PyResult<()> {
    let stock_compile = Stock::function(&vm.builtins, "compile");
    for mode in ["exec", "eval"] {
        patch::function(vm, &vm.builtins, mode, move |stock, mut args, vm| {
            // With a closure, source text is an error, which the stock function reports.
            let has_closure = args.kwargs.get("closure").is_some_and(|closure| !vm.is_none(closure));
            if let Some(source) = args.args.first_mut()
                && !has_closure
                && let Some(text) = source_text(source, mode, vm)?
            {
                *source = compile(stock_compile, vec![text, vm.new_pyobj("<string>"), vm.new_pyobj(mode)].into(), vm)?;
            }
            stock.call(args, vm)
        })?;
    }
    patch::function(vm, &vm.builtins, "compile", compile)
}

fn compile(stock: Stock, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let Some(source) = args.args.first_mut() {
        *source = with_plain_line_breaks(source, vm)?;
    }
    let limit = vm.recursion_limit.get();
    let deepest = (pyp_stack::left() / STACK_PER_LEVEL).min(DEEPEST_TREE);
    // Warnings and codecs run Python while the limit is borrowed, so it must stay above the current depth.
    vm.recursion_limit.set(deepest.max(vm.current_recursion_depth() + ROOM_FOR_CALLS));
    let result = stock.call(args.clone(), vm).and_then(|result| match result.downcast::<PyCode>() {
        Ok(code) => constant_folding::correct(code, stock, &args, vm).map(Into::into),
        Err(tree) => Ok(tree),
    });
    vm.recursion_limit.set(limit);
    result.inspect(|code| inplace_sites::prepare(code))
}

fn with_plain_line_breaks(source: &PyObjectRef, vm: &VirtualMachine) -> PyResult {
    let replace = |source: &PyObjectRef, text: &dyn Fn(&str) -> PyObjectRef| {
        let partly = vm.call_method(source, "replace", (text("\r\n"), text("\n")))?;
        vm.call_method(&partly, "replace", (text("\r"), text("\n")))
    };
    if source.downcast_ref::<PyStr>().is_some_and(|text| text.as_bytes().contains(&b'\r')) {
        replace(source, &|text| vm.ctx.new_str(text).into())
    } else if source.downcast_ref::<PyBytes>().is_some_and(|text| text.as_bytes().contains(&b'\r')) {
        replace(source, &|text| vm.ctx.new_bytes(text.into()).into())
    } else {
        Ok(source.clone())
    }
}

/// What `exec` or `eval` must compile. Gives `None` for a code object, or for an argument of the wrong type.
fn source_text(source: &PyObjectRef, mode: &str, vm: &VirtualMachine) -> PyResult<Option<PyObjectRef>> {
    // `eval` accepts an indented expression.
    let indent: &[u8] = if mode == "eval" { b" \t" } else { b"" };
    let margin = |text: &[u8]| text.iter().take_while(|byte| indent.contains(byte)).count();
    if let Some(text) = source.downcast_ref::<PyStr>() {
        return Ok(Some(vm.ctx.new_str(text.as_wtf8()[margin(text.as_bytes())..].to_owned()).into()));
    }
    if source.downcastable::<PyBytes>() || source.downcastable::<PyByteArray>() || source.downcastable::<PyMemoryView>()
    {
        let text = source.try_bytes_like(vm, |text| text[margin(text)..].to_vec())?;
        return Ok(Some(vm.ctx.new_bytes(text).into()));
    }
    Ok(None)
}
