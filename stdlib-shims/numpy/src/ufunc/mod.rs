//! The class `ufunc`, its instances, and everything else that runs an elementwise loop.

mod argument;
mod call;
mod composite;
mod methods;
mod operators;
mod overrides;
mod quick;
pub(crate) mod run;

use std::sync::OnceLock;

use pyp_ufuncs::{DType, Signature, Ufunc};
use rustpython_vm::{PyObject, PyObjectRef, PyPayload, pyclass};
use strum::VariantArray;

pub(crate) use run::no_loop;

use crate::module::Getter;
use crate::{Names, new_item};

#[pyclass(name = "ufunc", module = "numpy")]
#[derive(Debug, PyPayload)]
struct PyUfunc(Ufunc);

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl PyUfunc {}

const ALIASES: &[(&str, Ufunc)] = &[
    ("abs", Ufunc::Absolute),
    ("acos", Ufunc::Arccos),
    ("acosh", Ufunc::Arccosh),
    ("asin", Ufunc::Arcsin),
    ("asinh", Ufunc::Arcsinh),
    ("atan", Ufunc::Arctan),
    ("atan2", Ufunc::Arctan2),
    ("atanh", Ufunc::Arctanh),
    ("bitwise_invert", Ufunc::Invert),
    ("bitwise_left_shift", Ufunc::LeftShift),
    ("bitwise_not", Ufunc::Invert),
    ("bitwise_right_shift", Ufunc::RightShift),
    ("conj", Ufunc::Conjugate),
    ("mod", Ufunc::Remainder),
    ("pow", Ufunc::Power),
    ("true_divide", Ufunc::Divide),
];

/// By `Ufunc`.
static INSTANCES: OnceLock<Vec<PyObjectRef>> = OnceLock::new();

/// `where` and `clip` are functions, so this never gives those.
pub fn as_ufunc(object: &PyObject) -> Option<Ufunc> {
    object.downcast_ref::<PyUfunc>().map(|ufunc| ufunc.0)
}

pub(crate) fn new_ufunc(ufunc: Ufunc) -> PyObjectRef {
    INSTANCES.get().expect("numpy is loaded")[ufunc as usize].clone()
}

pub(crate) fn define(names: &mut Names) {
    let class = names.class::<PyUfunc>();
    let instances: Vec<PyObjectRef> =
        Ufunc::VARIANTS.iter().map(|&it| PyUfunc(it).into_ref(names.ctx).into()).collect();
    instances.iter().for_each(|instance| instance.make_immortal());
    INSTANCES.get_or_init(|| instances);
    names.constant("ufunc", class.to_owned());
    let own_names = Ufunc::VARIANTS.iter().filter(|ufunc| ufunc.nin() < 3).map(|&ufunc| (ufunc.name(), ufunc));
    for (name, ufunc) in own_names.chain(ALIASES.iter().copied()) {
        names.constant(name, new_ufunc(ufunc));
    }

    class.slots.call.store(Some(|this, args, vm| call::call(own(this), args, vm)));
    class.slots.repr.store(Some(|this, vm| Ok(vm.ctx.new_str(format!("<ufunc '{}'>", own(this))))));
    let attributes: [(_, Getter); _] = [
        ("__name__", |this, vm| Ok(vm.new_pyobj(own(this).name()))),
        ("__qualname__", |this, vm| Ok(vm.new_pyobj(own(this).name()))),
        ("nin", |this, vm| Ok(vm.new_pyobj(own(this).nin()))),
        ("nout", |this, vm| Ok(vm.new_pyobj(own(this).nout()))),
        ("nargs", |this, vm| Ok(vm.new_pyobj(own(this).nin() + own(this).nout()))),
        ("ntypes", |this, vm| Ok(vm.new_pyobj(own(this).loops().count()))),
        ("types", |this, vm| {
            Ok(vm.ctx.new_list(own(this).loops().map(|it| vm.new_pyobj(codes(&it))).collect()).into())
        }),
        ("identity", |this, vm| Ok(own(this).identity().map_or_else(|| vm.ctx.none(), |it| new_item(it, vm)))),
        ("signature", |_, vm| Ok(vm.ctx.none())),
    ];
    for (name, get) in attributes {
        names.attribute(class, name, get, None);
    }
    // A name in place of a recipe makes `pickle` and `copy` refer to the same object.
    names.method_of(class, "__reduce__", |args, vm| Ok(vm.new_pyobj(own(&args.args[0]).name())));
    methods::define(names, class);
    operators::define(names);
    composite::define(names);
}

fn own(this: &PyObject) -> Ufunc {
    as_ufunc(this).expect("the VM has checked the type")
}

/// As in `dd->d`.
fn codes(signature: &Signature) -> String {
    let letters = |types: &[DType]| types.iter().map(|dtype| dtype.code()).collect::<String>();
    format!("{}->{}", letters(&signature.inputs), letters(&signature.outputs))
}
