//! Upstream formats an integer that is too large for a float as `inf`, where `f"{n:e}"` should raise `OverflowError`.

use rustpython_vm::Context;
use rustpython_vm::builtins::{PyInt, PyStr};

use super::largest_float::to_float;
use crate::patch;

pub(super) fn repair_types(ctx: &Context) {
    patch::method(ctx, ctx.types.int_type, "__format__", |stock, args, vm| {
        if let [int, spec] = args.args.as_slice()
            && let (Some(int), Some(spec)) = (int.downcast_ref::<PyInt>(), spec.downcast_ref::<PyStr>())
            && spec.as_bytes().last().is_some_and(|style| b"eEfFgG%".contains(style))
        {
            let float = to_float(int.as_bigint(), vm)?;
            // The integer may be one that rounds down to this.
            if float.abs() == f64::MAX {
                return vm.format(&vm.new_pyobj(float), spec.to_owned()).map(Into::into);
            }
        }
        stock.call(args, vm)
    });
}
