//! `a.flags` and `a.setflags`. Only `writeable` is stored. The others follow from the layout.

use pyp_arrays::Array;
use rustpython_vm::builtins::PyStr;
use rustpython_vm::function::{Either, FuncArgs, PyComparisonValue};
use rustpython_vm::protocol::{BufferFlags, PyBuffer};
use rustpython_vm::types::PyComparisonOp;
use rustpython_vm::{PyObject, PyPayload, PyRef, PyResult, VirtualMachine, pyclass};

use super::PyArray;
use crate::module::Getter;
use crate::{Names, bind, to_array, to_flag, unsupported};

#[pyclass(name = "flagsobj", module = "numpy", unhashable = true)]
#[derive(Debug, PyPayload)]
struct PyFlags(PyRef<PyArray>);

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl PyFlags {}

// NumPy's bits, which `flags.num` shows.
const C: u32 = 0x1;
const F: u32 = 0x2;
const OWNS: u32 = 0x4;
const ALIGNED: u32 = 0x100;
const WRITABLE: u32 = 0x400;
const WRITES_BACK: u32 = 0x2000;

/// The attribute, and the short key. The long key is the attribute in capitals. `repr` shows the first six.
const FLAGS: &[(&str, &str, Getter)] = &[
    ("c_contiguous", "C", |this, vm| test(this, C, 0, vm)),
    ("f_contiguous", "F", |this, vm| test(this, F, 0, vm)),
    ("owndata", "O", |this, vm| test(this, OWNS, 0, vm)),
    ("writeable", "W", |this, vm| test(this, WRITABLE, 0, vm)),
    ("aligned", "A", |this, vm| test(this, ALIGNED, 0, vm)),
    ("writebackifcopy", "X", |this, vm| test(this, WRITES_BACK, 0, vm)),
    ("contiguous", "C", |this, vm| test(this, C, 0, vm)),
    ("fortran", "F", |this, vm| test(this, F, 0, vm)),
    ("fnc", "FNC", |this, vm| test(this, F, C, vm)),
    ("forc", "FORC", |this, vm| Ok(vm.new_pyobj(bits(this, vm)? & (C | F) != 0))),
    ("behaved", "B", |this, vm| test(this, ALIGNED | WRITABLE, 0, vm)),
    ("carray", "CA", |this, vm| test(this, ALIGNED | WRITABLE | C, 0, vm)),
    ("farray", "FA", |this, vm| test(this, ALIGNED | WRITABLE | F, C, vm)),
];

pub(crate) fn define(names: &mut Names) {
    let class = names.class::<PyFlags>();
    for &(name, _, get) in FLAGS {
        names.attribute(class, name, get, (name == "writeable").then_some(set_flag));
    }
    names.attribute(class, "num", |this, vm| Ok(vm.new_pyobj(bits(this, vm)?)), None);
    class.slots.repr.store(Some(repr));
    class.slots.as_mapping.subscript.store(Some(|this, key, vm| find(key, vm)?.2(this.obj, vm)));
    class.slots.as_mapping.ass_subscript.store(Some(|this, key, value, vm| {
        this.obj.set_attr(find(key, vm)?.0, value.ok_or_else(|| vm.new_attribute_error("cannot delete a flag"))?, vm)
    }));
    class.slots.richcompare.store(Some(|this, other, op, vm| {
        Ok(Either::B(match (op, bits(other, vm)) {
            (PyComparisonOp::Eq | PyComparisonOp::Ne, Ok(other)) => {
                PyComparisonValue::Implemented((bits(this, vm)? == other) == (op == PyComparisonOp::Eq))
            }
            _ => PyComparisonValue::NotImplemented,
        }))
    }));
    names.attribute(
        names.array,
        "flags",
        |this, vm| Ok(PyFlags(PyArray::of(this, vm)?.to_owned()).into_pyobject(vm)),
        None,
    );
    let of_scalar: Getter = |this, vm| {
        let array = Array { writable: false, ..to_array(this, None, vm)? };
        Ok(PyFlags(PyArray::new(array, None).into_ref(&vm.ctx)).into_pyobject(vm))
    };
    names.attribute(names.scalars.generic, "flags", of_scalar, None);
    names.array_method("setflags", set_flags);
}

fn bits(this: &PyObject, vm: &VirtualMachine) -> PyResult<u32> {
    let owner = &this.try_downcast_ref::<PyFlags>(vm)?.0;
    let array = owner.array();
    let facts = [
        (C, array.is_c_contiguous()),
        (F, array.is_f_contiguous()),
        (OWNS, owner.owns_data()),
        (ALIGNED, array.is_aligned()),
        (WRITABLE, array.writable),
    ];
    Ok(facts.into_iter().filter(|(_, holds)| *holds).map(|(bit, _)| bit).sum())
}

fn test(this: &PyObject, set: u32, clear: u32, vm: &VirtualMachine) -> PyResult {
    Ok(vm.new_pyobj(bits(this, vm)? & (set | clear) == set))
}

fn find(key: &PyObject, vm: &VirtualMachine) -> PyResult<(&'static str, &'static str, Getter)> {
    let key = key.downcast_ref::<PyStr>().and_then(|key| key.to_str()).unwrap_or_default();
    let found = FLAGS.iter().find(|(name, short, _)| key == *short || key == name.to_uppercase());
    found.copied().ok_or_else(|| vm.new_key_error(vm.new_pyobj("Unknown flag")))
}

fn repr(this: &PyObject, vm: &VirtualMachine) -> PyResult<PyRef<PyStr>> {
    let mut text = String::new();
    for (name, _, get) in &FLAGS[..6] {
        text += &format!("  {} : {}\n", name.to_uppercase(), get(this, vm)?.str(vm)?);
    }
    Ok(vm.ctx.new_str(text))
}

fn set_flag(this: &PyObject, value: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
    set_writable(&this.try_downcast_ref::<PyFlags>(vm)?.0, value.to_owned().is_true(vm)?, vm)
}

fn set_flags(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [write, align, writes_back]) = bind("setflags", ["self"], ["write", "align", "uic"], args, vm)?;
    let this = PyArray::of(&this, vm)?;
    let is_aligned = this.array().is_aligned();
    if to_flag(align, is_aligned, vm)? != is_aligned {
        return Err(unsupported("changing the ALIGNED flag", vm));
    }
    if to_flag(writes_back, false, vm)? {
        return Err(vm.new_value_error("cannot set WRITEBACKIFCOPY flag to True"));
    }
    write.map_or(Ok(()), |write| set_writable(this, write.is_true(vm)?, vm)).map(|()| vm.ctx.none())
}

fn set_writable(this: &PyArray, writable: bool, vm: &VirtualMachine) -> PyResult<()> {
    let array = this.array();
    let may_write = || !array.buffer.is_read_only() && this.base().is_none_or(|base| lends_for_writing(base, vm));
    if writable && !array.writable && !may_write() {
        return Err(vm.new_value_error("cannot set WRITEABLE flag to True of this array"));
    }
    this.replace(Array { writable, ..array }, vm)
}

fn lends_for_writing(base: &PyObject, vm: &VirtualMachine) -> bool {
    match base.downcast_ref::<PyArray>() {
        Some(parent) => parent.array().writable || parent.base().is_some_and(|base| lends_for_writing(base, vm)),
        None => PyBuffer::from_object(vm, base, BufferFlags::FULL).is_ok(),
    }
}
