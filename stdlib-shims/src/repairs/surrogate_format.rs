//! Upstream cannot format text with a specification if either holds a lone surrogate, as an undecodable file name does.
//!
//! Only the number of characters matters, so stand-ins are formatted, and the real ones then take their places.

use rustpython_vm::builtins::{PyStr, PyStrRef};
use rustpython_vm::common::wtf8::{Wtf8, Wtf8Buf};
use rustpython_vm::{Context, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

pub(super) fn repair_types(ctx: &Context) {
    patch::method(ctx, ctx.types.str_type, "__format__", |stock, args, vm| {
        if let [text, spec] = &args.args[..]
            && let (Some(text), Some(spec)) = (text.downcast_ref::<PyStr>(), spec.downcast_ref::<PyStr>())
            && (text.to_str().is_none() || spec.to_str().is_none())
            && !spec.as_bytes().is_empty()
            && args.kwargs.is_empty()
        {
            return with_stand_ins(stock, text.as_wtf8(), spec.as_wtf8(), vm);
        }
        stock.call(args, vm)
    });
}

fn with_stand_ins(stock: Stock, text: &Wtf8, spec: &Wtf8, vm: &VirtualMachine) -> PyResult {
    // A fill comes first in the specification.
    let first = spec.code_points().next().expect("it is not empty");
    let stand_in = if first.to_char() == Some('a') { 'b' } else { 'a' };
    let plain_text: String = text.code_points().map(|_| stand_in).collect();
    let plain_spec: String = spec.code_points().map(|point| point.to_char_lossy()).collect();
    let padded: PyStrRef = stock.call((plain_text, plain_spec), vm)?.try_into_value(vm)?;
    let (mut real, mut result) = (text.code_points(), Wtf8Buf::new());
    for point in padded.as_wtf8().code_points() {
        result.push(match point.to_char_lossy() {
            char::REPLACEMENT_CHARACTER => first,
            plain if plain == stand_in => real.next().expect("formatting repeats nothing"),
            _ => point,
        });
    }
    Ok(vm.ctx.new_str(result).into())
}
