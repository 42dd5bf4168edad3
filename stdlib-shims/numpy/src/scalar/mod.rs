//! The classes of single elements, from `generic` down to `float64`.
//!
//! `float64` and `complex128` derive from Python's `float` and `complex`, and have their payloads. The rest share one.

pub(crate) mod methods;
mod text;

use std::sync::OnceLock;

use num_complex::Complex64;
use pyp_ufuncs::{DType, Kind, Scalar};
use rustpython_vm::builtins::{PyComplex, PyFloat, PyTuple, PyTypeRef};
use rustpython_vm::class::StaticType;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{
    AsObject, Context, Py, PyObject, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine, pyclass,
};
use strum::VariantArray;

use crate::Names;
use crate::module::{Class, new_class};

#[pyclass(name = "generic", module = "numpy")]
#[derive(Debug, PyPayload)]
pub(crate) struct PyScalar(pub Scalar);

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl PyScalar {}

pub(crate) struct ScalarClasses {
    pub generic: Class,
    pub number: Class,
    pub integer: Class,
    pub floating: Class,
    inexact: Class,
    /// Those with no instances, bases first.
    abstracts: [Class; 8],
    /// By `DType`.
    concrete: Vec<Class>,
    /// `False_` and `True_`.
    truths: [PyObjectRef; 2],
}

/// The other names of the classes, which are also names of dtypes.
pub(crate) const ALIASES: &[(&str, DType)] = &[
    ("bool_", DType::Bool),
    ("byte", DType::Int8),
    ("ubyte", DType::UInt8),
    ("short", DType::Int16),
    ("ushort", DType::UInt16),
    ("intc", DType::Int32),
    ("uintc", DType::UInt32),
    ("int_", DType::Int64),
    ("intp", DType::Int64),
    ("long", DType::Int64),
    ("longlong", DType::Int64),
    ("uint", DType::UInt64),
    ("uintp", DType::UInt64),
    ("ulong", DType::UInt64),
    ("ulonglong", DType::UInt64),
    ("half", DType::Float16),
    ("single", DType::Float32),
    ("double", DType::Float64),
    ("csingle", DType::Complex64),
    ("cdouble", DType::Complex128),
];

static CLASSES: OnceLock<ScalarClasses> = OnceLock::new();

/// The value of a NumPy scalar. Python's own numbers give `None`.
#[inline]
pub fn as_scalar(object: &PyObject) -> Option<Scalar> {
    let classes = CLASSES.get()?;
    if object.class().is(classes.of(DType::Float64)) {
        object.downcast_ref::<PyFloat>().map(|float| Scalar::float64(float.to_f64()))
    } else if object.class().is(classes.of(DType::Complex128)) {
        object.downcast_ref::<PyComplex>().map(|complex| complex.as_complex()).map(|z| Scalar::complex128(z.re, z.im))
    } else {
        object.downcast_ref::<PyScalar>().map(|scalar| scalar.0)
    }
}

#[inline]
pub fn new_scalar(value: Scalar, _: &VirtualMachine) -> PyObjectRef {
    let classes = CLASSES.get().expect("numpy is loaded");
    let class = || classes.of(value.dtype).to_owned();
    let [real, imaginary] = value.words.map(f64::from_bits);
    match value.dtype {
        DType::Bool => classes.truths[usize::from(value.words[0] != 0)].clone(),
        DType::Float64 => PyRef::new_ref(PyFloat::from(real), class(), None).into(),
        DType::Complex128 => PyRef::new_ref(PyComplex::from(Complex64::new(real, imaginary)), class(), None).into(),
        _ => PyRef::new_ref(PyScalar(value), class(), None).into(),
    }
}

/// The Python `bool`, `int`, `float` or `complex` of the same value.
#[inline]
pub fn new_item(value: Scalar, vm: &VirtualMachine) -> PyObjectRef {
    let [word, imaginary] = value.words;
    match value.dtype.kind() {
        Kind::Bool => vm.ctx.new_bool(word != 0).into(),
        Kind::Unsigned => vm.ctx.new_int(word).into(),
        Kind::Signed => vm.ctx.new_int(word.cast_signed()).into(),
        Kind::Float => vm.ctx.new_float(f64::from_bits(word)).into(),
        Kind::Complex => vm.ctx.new_complex(Complex64::new(f64::from_bits(word), f64::from_bits(imaginary))).into(),
    }
}

pub fn scalar_class(dtype: DType) -> Option<PyTypeRef> {
    Some(CLASSES.get()?.of(dtype).to_owned())
}

/// The type that a class such as `np.float32` stands for.
pub fn scalar_class_dtype(class: &PyObject) -> Option<DType> {
    CLASSES.get()?.concrete.iter().position(|known| class.is(*known)).map(|at| DType::VARIANTS[at])
}

impl ScalarClasses {
    pub fn get() -> Option<&'static Self> {
        CLASSES.get()
    }

    pub fn create(ctx: &Context) -> &'static Self {
        let derive = |name, base| new_class(name, base, &[PyTypeFlags::DISALLOW_INSTANTIATION], 0, ctx);
        let generic = PyScalar::init_builtin_type();
        let number = derive("numpy.number", generic);
        let (integer, inexact) = (derive("numpy.integer", number), derive("numpy.inexact", number));
        let (signed, unsigned) = (derive("numpy.signedinteger", integer), derive("numpy.unsignedinteger", integer));
        let (floating, complex) = (derive("numpy.floating", inexact), derive("numpy.complexfloating", inexact));
        let make = |&dtype: &DType| {
            let name = format!("numpy.{dtype}").leak();
            let family = [generic, unsigned, signed, floating, complex][dtype.kind() as usize];
            match dtype {
                DType::Float64 => with_two_bases(name, family, ctx.types.float_type, ctx),
                DType::Complex128 => with_two_bases(name, family, ctx.types.complex_type, ctx),
                _ => new_class(name, family, &[], size_of::<Py<PyScalar>>(), ctx),
            }
        };
        let concrete: Vec<Class> = DType::VARIANTS.iter().map(make).collect();
        let truths = [false, true].map(|truth| {
            let class = concrete[DType::Bool as usize].to_owned();
            PyObjectRef::from(PyRef::new_ref(PyScalar(Scalar::bool(truth)), class, None))
        });
        truths.iter().for_each(|truth| truth.make_immortal());
        let abstracts = [generic, number, integer, inexact, signed, unsigned, floating, complex];
        CLASSES.get_or_init(|| Self { generic, number, integer, floating, inexact, abstracts, concrete, truths })
    }

    #[inline]
    pub fn of(&self, dtype: DType) -> Class {
        self.concrete[dtype as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = Class> {
        self.abstracts.iter().chain(&self.concrete).copied()
    }
}

/// The VM's native classes have one base, so the other is added to the search order afterwards.
fn with_two_bases(name: &'static str, family: Class, python: Class, ctx: &Context) -> Class {
    let class = new_class(name, python, &[], 0, ctx);
    *class.bases.write() = PyTuple::new_ref_typed(vec![family.to_owned(), python.to_owned()], ctx);
    let ancestors = family.mro_collect().into_iter().filter(|ancestor| !ancestor.is(ctx.types.object_type));
    class.mro.write().splice(1..1, ancestors);
    class
}

pub(crate) fn define(names: &mut Names) {
    let scalars = names.scalars;
    for class in scalars.all() {
        names.constant(names.ctx.intern_str(&*class.name()).as_str(), class.to_owned());
    }
    for &(alias, dtype) in ALIASES {
        names.constant(alias, scalars.of(dtype).to_owned());
    }
    names.constant("False_", scalars.truths[0].clone());
    names.constant("True_", scalars.truths[1].clone());
}

/// Makes `isinstance(np.int8(1), numbers.Integral)` true, and so on.
pub(crate) fn register_as_numbers(vm: &VirtualMachine) -> PyResult<()> {
    let (scalars, numbers) = (CLASSES.get().expect("numpy is loaded"), vm.import("numbers", 0)?);
    let tower = [
        ("Integral", scalars.integer),
        ("Real", scalars.floating),
        ("Complex", scalars.inexact),
        ("Number", scalars.number),
    ];
    for (name, class) in tower {
        vm.call_method(&*numbers.get_attr(name, vm)?, "register", (class.to_owned(),))?;
    }
    Ok(())
}
