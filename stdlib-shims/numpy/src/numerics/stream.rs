//! The native base classes of NumPy's random generators, which `numpy.random` completes.
//!
//! `_Stream` refers to a state, and a generator shares that of its bit generator. `_Generator` and `_RandomState` add
//! the methods that draw numbers, and must have no others: compiled code knows a draw by its class's name. Given plain
//! numbers, a draw runs no Python code, and it checks every argument before it changes the state.

use std::sync::Arc;

use parking_lot::Mutex;
use pyp_arrays::{Array, Plain};
use pyp_numerics::random::{DISTRIBUTIONS, Engine, NORMAL, Stream, UNIT, mix_entropy, seed_words};
use pyp_ufuncs::DType;
use rustpython_vm::builtins::PyTypeRef;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

use super::distributions::{draw, draw_lengths};
use super::integers;
use crate::module::new_class;
use crate::{Names, OrRaise, bind, new_array, to_array, to_isize, to_shape, to_text};

#[pyclass(name = "_Stream", module = "numpy.random")]
#[derive(Debug, PyPayload)]
pub(super) struct PyStream(Mutex<Arc<Mutex<Stream>>>);

#[pyclass(flags(BASETYPE))]
impl PyStream {}

pub(super) fn define(names: &mut Names) {
    names.function("_mix_entropy", mixed_pool);
    names.function("_seed_words", words_of_pool);
    let base = names.class::<PyStream>();
    base.slots.new.store(Some(construct));
    names.constant("_Stream", base.to_owned());
    names.method_of(base, "_share", share);
    names.method_of(base, "_load", load);
    names.method_of(base, "_dump", dump);
    names.method_of(base, "_swap_spare_normal", swap_spare_normal);
    names.method_of(base, "_seed_twister", seed_twister);
    names.method_of(base, "_raw", raw);
    integers::define(names, base);

    for (name, legacy) in [("_Generator", false), ("_RandomState", true)] {
        let class = new_class(name, base, &[PyTypeFlags::BASETYPE], base.slots.basicsize, names.ctx);
        class.slots.new.store(Some(construct));
        names.constant(name, class.to_owned());
        for distribution in DISTRIBUTIONS {
            names.add_method(class, distribution.name, move |args, vm| draw(distribution, legacy, args, vm));
        }
        if legacy {
            names.method_of(class, "randint", |args, vm| integers::draw(true, args, vm));
            names.method_of(class, "random_sample", |args, vm| draw(&UNIT, true, args, vm));
            names.method_of(class, "rand", |args, vm| draw_lengths("rand", &UNIT, args, vm));
            names.method_of(class, "randn", |args, vm| draw_lengths("randn", &NORMAL, args, vm));
        } else {
            names.method_of(class, "integers", |args, vm| integers::draw(false, args, vm));
        }
    }
}

impl PyStream {
    pub fn of<'a>(this: &'a PyObject, vm: &VirtualMachine) -> PyResult<&'a Self> {
        Ok(this.try_downcast_ref::<Self>(vm)?)
    }

    /// `work` must run no Python code.
    pub fn with<T>(&self, legacy: bool, work: impl FnOnce(&mut Stream) -> T) -> T {
        let shared = self.0.lock();
        let mut stream = shared.lock();
        stream.legacy = legacy;
        work(&mut stream)
    }
}

/// Until it is seeded, a stream has a fixed state.
fn construct(class: PyTypeRef, _: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let stream = Stream::new(Engine::Pcg64 { state: 0, increment: 1 });
    Ok(PyStream(Mutex::new(Arc::new(Mutex::new(stream)))).into_ref_with_type(vm, class)?.into())
}

fn share(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, other], []) = bind("_share", ["self", "other"], [], args, vm)?;
    let shared = PyStream::of(&other, vm)?.0.lock().clone();
    *PyStream::of(&this, vm)?.0.lock() = shared;
    Ok(vm.ctx.none())
}

fn load(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, name, words, has_half, half], []) =
        bind("_load", ["self", "name", "words", "has_half", "half"], [], args, vm)?;
    let (name, words) = (to_text(&name, "name", vm)?, to_packed(&words, DType::UInt64, vm)?);
    let engine = Engine::from_words(&name, words.as_slice());
    let engine = engine.ok_or_else(|| vm.new_value_error(format!("this is not a valid state for {name}")))?;
    let (has_half, half) = (has_half.is_true(vm)?, half.try_index(vm)?.try_to_primitive(vm)?);
    PyStream::of(&this, vm)?
        .with(false, |stream| (stream.engine, stream.has_half, stream.half) = (engine, has_half, half));
    Ok(vm.ctx.none())
}

/// What `_load` takes, after the name.
fn dump(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], []) = bind("_dump", ["self"], [], args, vm)?;
    let (words, has_half, half) = PyStream::of(&this, vm)?.with(false, |it| (it.engine.words(), it.has_half, it.half));
    let words = filled(&[words.len()], DType::UInt64, |out| out.copy_from_slice(&words), vm)?;
    Ok(vm.new_pyobj((new_array(words, vm), u8::from(has_half), half)))
}

fn swap_spare_normal(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [value]) = bind("_swap_spare_normal", ["self"], ["value"], args, vm)?;
    let value = value.map(|value| value.try_float(vm)).transpose()?.map(|value| value.to_f64());
    Ok(vm.new_pyobj(PyStream::of(&this, vm)?.with(true, |stream| std::mem::replace(&mut stream.spare_normal, value))))
}

fn seed_twister(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, seed], []) = bind("_seed_twister", ["self", "seed"], [], args, vm)?;
    let seed = to_packed(&seed, DType::UInt32, vm)?;
    let words = seed.as_slice();
    let engine = if seed.ndim() == 0 { Engine::twister_from_word(words[0]) } else { Engine::twister_from_words(words) };
    PyStream::of(&this, vm)?.with(true, |stream| stream.engine = engine);
    Ok(vm.ctx.none())
}

fn raw(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, size], []) = bind("_raw", ["self", "size"], [], args, vm)?;
    let this = PyStream::of(&this, vm)?;
    let fill = |out: &mut [u64]| this.with(false, |stream| out.fill_with(|| stream.engine.raw()));
    Ok(new_array(filled(&to_shape(&size, vm)?, DType::UInt64, fill, vm)?, vm))
}

fn mixed_pool(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([entropy, size], []) = bind("_mix_entropy", ["entropy", "size"], [], args, vm)?;
    let entropy = to_packed(&entropy, DType::UInt32, vm)?;
    new_words(&size, |pool| mix_entropy(entropy.as_slice(), pool), vm)
}

fn words_of_pool(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([pool, count], []) = bind("_seed_words", ["pool", "count"], [], args, vm)?;
    let pool = to_packed(&pool, DType::UInt32, vm)?;
    let mut words = seed_words(pool.as_slice());
    new_words(&count, |out| out.fill_with(|| words.next().unwrap_or(0)), vm)
}

fn new_words(count: &PyObject, fill: impl FnOnce(&mut [u32]), vm: &VirtualMachine) -> PyResult<PyObjectRef> {
    Ok(new_array(filled(&[to_count(count, vm)?], DType::UInt32, fill, vm)?, vm))
}

/// A new array, all of which `fill` must write.
pub(super) fn filled<T: Plain>(
    shape: &[usize],
    dtype: DType,
    fill: impl FnOnce(&mut [T]),
    vm: &VirtualMachine,
) -> PyResult<Array> {
    let mut array = Array::unfilled(shape, dtype).or_raise(vm)?;
    fill(array.as_mut_slice());
    Ok(array)
}

pub(super) fn to_count(object: &PyObject, vm: &VirtualMachine) -> PyResult<usize> {
    usize::try_from(to_isize(object, vm)?).map_err(|_| vm.new_value_error("negative dimensions are not allowed"))
}

pub(super) fn to_packed(object: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<Array> {
    to_array(object, Some(dtype), vm)?.packed(dtype).or_raise(vm)
}
