//! Corrects constant folding in code that was compiled from `ast` objects, as pytest compiles every test.

use rustpython_vm::builtins::{PyCode, PyComplex, PyInt, PyList, PyStrRef, PyTuple};
use rustpython_vm::{PyObject, PyObjectRef, PyRef, PyResult, VirtualMachine};

use super::{Foldable, HUGE_BITS, annotations_are_text};

/// Gives `None` if nothing in `tree` is at risk. The tree belongs to the caller, and is left as it was.
pub(super) fn recompile(
    code: &PyRef<PyCode>,
    tree: &PyObjectRef,
    compile: impl FnOnce() -> PyResult,
    vm: &VirtualMachine,
) -> PyResult<Option<PyRef<PyCode>>> {
    let ast = vm.import("_ast", 0)?;
    let mut hider = Hider { vm, ast, skip_annotations: annotations_are_text(code), hidden: Vec::new() };
    let walked = hider.walk(tree);
    let compiled = walked.and_then(|_| (!hider.hidden.is_empty()).then(|| compile()?.try_into_value(vm)).transpose());
    for (operation, left) in hider.hidden.into_iter().rev() {
        operation.set_attr("left", left, vm)?;
    }
    compiled
}

struct Hider<'vm> {
    vm: &'vm VirtualMachine,
    ast: PyObjectRef,
    skip_annotations: bool,
    /// Each operation that was changed, with its own left operand.
    hidden: Vec<(PyObjectRef, PyObjectRef)>,
}

impl Hider<'_> {
    fn walk(&mut self, node: &PyObjectRef) -> PyResult<Foldable> {
        let vm = self.vm;
        let Some(kind) = self.kind(node) else { return Ok(Foldable::Never) };
        if kind == "Constant" {
            return Ok(constant(&*node.get_attr("value", vm)?));
        }
        let mut parts = Vec::new();
        for field in node.get_attr("_fields", vm)?.try_to_value::<Vec<PyStrRef>>(vm)? {
            let name = field.to_str().unwrap_or_default();
            let is_text = self.skip_annotations && matches!(name, "annotation" | "returns");
            if is_text || matches!(name, "pattern" | "op" | "ctx") {
                continue;
            }
            let Ok(value) = node.get_attr(&field, vm) else { continue };
            let children = value.downcast_ref::<PyList>().map(|list| list.borrow_vec().to_vec());
            for child in children.unwrap_or_else(|| vec![value]) {
                parts.push(self.walk(&child)?);
            }
        }
        Ok(match kind.as_str() {
            "BinOp" => self.hide_if_at_risk(node, Foldable::all(parts))?,
            "UnaryOp" | "Tuple" | "Subscript" => Foldable::all(parts),
            "BoolOp" | "IfExp" => Foldable::any(parts),
            "Slice" => Foldable::Plain,
            "Name" if node.get_attr("id", vm)?.str(vm)?.to_str() == Some("__debug__") => Foldable::Plain,
            _ => Foldable::Never,
        })
    }

    /// The name of the class in `ast` that `node` is an instance of.
    fn kind(&self, node: &PyObject) -> Option<String> {
        let classes: Vec<_> = node.class().iter_base_chain().collect();
        let is_node = classes.iter().any(|class| &*class.name() == "AST");
        let is_standard = |name: &String| self.ast.get_attr(&self.vm.ctx.new_str(name.as_str()), self.vm).is_ok();
        classes.iter().filter(|_| is_node).map(|class| class.name().to_string()).find(is_standard)
    }

    fn hide_if_at_risk(&mut self, operation: &PyObjectRef, operands: Foldable) -> PyResult<Foldable> {
        let vm = self.vm;
        let op = self.kind(&*operation.get_attr("op", vm)?).unwrap_or_default();
        if !operands.must_hide(matches!(op.as_str(), "Div" | "FloorDiv" | "Pow")) {
            return Ok(operands);
        }
        let left = operation.get_attr("left", vm)?;
        let node = |class: &str, fields: Vec<PyObjectRef>| -> PyResult {
            let node = vm.call_method(&self.ast, class, fields)?;
            for place in ["lineno", "col_offset", "end_lineno", "end_col_offset"] {
                node.set_attr(place, left.get_attr(place, vm).unwrap_or_else(|_| vm.ctx.none()), vm)?;
            }
            Ok(node)
        };
        let list = node("List", vec![vm.ctx.new_list(vec![left.clone()]).into()])?;
        let item = node("Subscript", vec![list, node("Constant", vec![vm.ctx.new_int(0).into()])?])?;
        operation.set_attr("left", item, vm)?;
        self.hidden.push((operation.clone(), left));
        Ok(Foldable::Never)
    }
}

fn constant(value: &PyObject) -> Foldable {
    if let Some(tuple) = value.downcast_ref::<PyTuple>() {
        return Foldable::all(tuple.as_slice().iter().map(|item| constant(item)));
    }
    let is_huge = value.downcast_ref::<PyInt>().is_some_and(|int| int.as_bigint().bits() > HUGE_BITS);
    if is_huge || value.downcastable::<PyComplex>() { Foldable::Risky } else { Foldable::Plain }
}
