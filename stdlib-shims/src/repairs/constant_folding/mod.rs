//! Upstream folds arithmetic on literals with its own formulas, and several are wrong: `10.0 // 2` becomes `0.0`,
//! and `10**23 / 10**3`, `10**-23` and most complex operations get other digits than they have at run time.
//!
//! No option turns that off. So the stock compiler runs first, for its errors and warnings. Code that has an
//! operation at risk is then compiled again, from a tree in which the operation is either already done, by the VM's
//! own operators, or hidden from the folder by writing its left operand `x` as `[x][0]`.

mod ast_objects;
mod source_text;

use rustpython_vm::builtins::{PyCode, PyStr};
use rustpython_vm::bytecode::CodeFlags;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::patch::Stock;

/// Gives `code`, which the stock `compile` made from `args`, or a correct version of it.
pub(super) fn correct(
    code: PyRef<PyCode>,
    stock: Stock,
    args: &FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<PyRef<PyCode>> {
    let source = argument(args, 0, "source").expect("`compile` has accepted these arguments");
    let corrected = if source.downcastable::<PyStr>() || source.try_bytes_like(vm, |_| ()).is_ok() {
        source_text::recompile(&code, source, args, vm)?
    } else {
        ast_objects::recompile(&code, source, || stock.call(args.clone(), vm), vm)?
    };
    Ok(corrected.unwrap_or(code))
}

fn argument<'a>(args: &'a FuncArgs, position: usize, name: &str) -> Option<&'a PyObjectRef> {
    args.args.get(position).or_else(|| args.kwargs.get(name))
}

/// Under `from __future__ import annotations` they become text, and must stay as they were written.
fn annotations_are_text(code: &PyCode) -> bool {
    code.flags.contains(CodeFlags::FUTURE_ANNOTATIONS)
}

/// What the stock folder might reduce an expression to. It sees through tuples, subscripts and branches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Foldable {
    Never,
    /// A constant with no number in it that is at risk in `+`, `-` or `*`.
    Plain,
    /// A constant with a complex number or a huge integer in it.
    Risky,
}

impl Foldable {
    /// For an expression that needs all of its parts.
    fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::Plain;
        for part in parts {
            if part == Self::Never {
                return Self::Never;
            }
            all = all.max(part);
        }
        all
    }

    /// For an expression whose value is one of its parts.
    fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::Never)
    }

    /// Whether an operation on such operands must be hidden. `divides_or_raises` is for `/`, `//` and `**`.
    fn must_hide(self, divides_or_raises: bool) -> bool {
        self == Self::Risky || (self == Self::Plain && divides_or_raises)
    }
}

/// An integer of more bits may be too large for a float, which the stock folder does not notice.
const HUGE_BITS: u64 = 1000;
