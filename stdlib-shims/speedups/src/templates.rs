//! For each `%` and `str.format`, upstream parses the template into a tree of owned strings before it fills it in.

use std::sync::OnceLock;

use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyStr, PyTuple};
use rustpython_vm::{Context, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::fields::{Spec, take, take_number};
use crate::positional;

type Binary = fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult;

static STOCK_PERCENT: OnceLock<Binary> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    let class = ctx.types.str_type;
    STOCK_PERCENT.get_or_init(|| class.slots.as_number.remainder.swap(Some(percent)).expect("strings have `%`"));
    patch::method(ctx, class, "format", |stock, args, vm| match positional(&args) {
        [template, values @ ..] if let Some(text) = fill_braces(template, values, vm) => Ok(vm.new_pyobj(text)),
        _ => stock.call(args, vm),
    });
}

fn percent(template: &PyObject, values: &PyObject, vm: &VirtualMachine) -> PyResult {
    let text = match values.downcast_ref_if_exact::<PyTuple>(vm) {
        Some(tuple) => fill_percents(template, tuple.as_slice().iter().map(|value| &**value), vm),
        None => fill_percents(template, [values].into_iter(), vm),
    };
    text.map_or_else(|| STOCK_PERCENT.wait()(template, values, vm), |text| Ok(vm.new_pyobj(text)))
}

fn fill_percents<'a>(
    template: &PyObject,
    mut values: impl Iterator<Item = &'a PyObject>,
    vm: &VirtualMachine,
) -> Option<String> {
    let mut rest = template.downcast_ref::<PyStr>()?.to_str()?;
    let mut out = String::with_capacity(rest.len() + 16);
    while let Some(start) = rest.bytes().position(|byte| byte == b'%') {
        out.push_str(&rest[..start]);
        let mut field = &rest.as_bytes()[start + 1..];
        if take(&mut field, b"%").is_some() {
            out.push('%');
        } else {
            let is_left = take(&mut field, b"-").is_some();
            let mut spec = Spec::take_from_zero_flag(&mut field)?;
            spec.align = Some(if is_left { b'<' } else { b'>' });
            let is_text = spec.style? == b's';
            if spec.has_zeros && (is_left || is_text) {
                return None;
            }
            // `%s` takes a number as `{}` does.
            spec.style = spec.style.filter(|_| !is_text);
            spec.write(values.next()?, &mut out, vm)?;
        }
        rest = &rest[rest.len() - field.len()..];
    }
    out.push_str(rest);
    values.next().is_none().then_some(out)
}

fn fill_braces(template: &PyObject, values: &[PyObjectRef], vm: &VirtualMachine) -> Option<String> {
    let mut rest = template.downcast_ref::<PyStr>()?.to_str()?;
    let mut out = String::with_capacity(rest.len() + 16);
    let (mut counted, mut is_numbered) = (0, false);
    while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'{' | b'}')) {
        out.push_str(&rest[..start]);
        let after = rest[start..].strip_prefix('{')?;
        let end = after.bytes().position(|byte| byte == b'}')?;
        let mut field = &after.as_bytes()[..end];
        let number = take_number(&mut field);
        let index = number.unwrap_or(counted);
        is_numbered |= number.is_some();
        counted += usize::from(number.is_none());
        if (is_numbered && counted > 0) || (!field.is_empty() && take(&mut field, b":").is_none()) {
            return None;
        }
        Spec::parse(field)?.write(values.get(index)?, &mut out, vm)?;
        rest = &after[end + 1..];
    }
    out.push_str(rest);
    Some(out)
}
