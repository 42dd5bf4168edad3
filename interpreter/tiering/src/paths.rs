//! Follows the lifter's paths from a live frame to the objects that they name.

use pyp_layout::{Frame, Iterator, STATE_WORDS, Twister};
use pyp_lifter::{ENDED, Path, Paths, Step};
use rustpython_vm::builtins::{PyDict, PyFunction, PyGenerator, PyStr, PyTuple, PyType};
use rustpython_vm::common::wtf8::Wtf8Buf;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::world::{self, World, interned};
use crate::{resume, stages};

/// The object at each path so far, if there is one.
#[derive(Default)]
pub struct Found(Vec<Option<PyObjectRef>>);

pub struct Finder<'a> {
    pub frame: Frame<'a>,
    pub pinned: &'a [PyObjectRef],
    pub vm: &'a VirtualMachine,
}

impl Found {
    pub fn get(&self, path: Path) -> Option<&PyObject> {
        self.0[path.0 as usize].as_deref()
    }

    /// Follows the paths that are new. Those in `fixed` are taken from there.
    pub fn extend(&mut self, paths: &Paths, fixed: Option<&Found>, finder: &Finder<'_>, world: &World) {
        self.0.reserve(paths.count() - self.0.len());
        for path in (self.0.len() as u32..paths.count() as u32).map(Path) {
            let known = fixed.and_then(|fixed| fixed.0[path.0 as usize].clone());
            self.0.push(known.or_else(|| finder.follow(paths.step(path), self, world)));
        }
    }

    pub fn objects(&self) -> impl std::iter::Iterator<Item = &PyObjectRef> {
        self.0.iter().flatten()
    }

    pub fn into_objects(self) -> impl std::iter::Iterator<Item = PyObjectRef> {
        self.0.into_iter().flatten()
    }

    /// Keeps only what every entry would find.
    pub fn into_fixed(mut self, paths: &Paths) -> Found {
        for (object, _) in self.0.iter_mut().zip(0..).filter(|&(_, path)| !paths.is_fixed(Path(path))) {
            *object = None;
        }
        self
    }
}

impl Finder<'_> {
    fn follow(&self, step: Step, found: &Found, world: &World) -> Option<PyObjectRef> {
        let (vm, frame) = (self.vm, self.frame);
        let function = |path| found.get(path).filter(|object| object.downcastable::<PyFunction>());
        let item = |tuple: PyObjectRef, index: usize| tuple.downcast_ref::<PyTuple>()?.as_slice().get(index).cloned();
        match step {
            Step::Local(index) => frame.local(index as usize).map(ToOwned::to_owned),
            Step::Stack(index) => frame.operand(index as usize).map(resume::behind),
            Step::Globals => Some(frame.public().globals().to_owned().into()),
            Step::Names => frame.public().locals.get().map(|names| names.obj().to_owned()),
            Step::Room => Some(vm.new_pyobj(vm.recursion_limit.get().saturating_sub(vm.current_recursion_depth()))),
            Step::Builtins => Some(vm.builtins.dict().into()),
            Step::Constant(code, index) => Some(world.object(code)?.constants[index.into()].clone().into()),
            Step::Known(builtin) => world.builtin(builtin),
            Step::Prelude(name) => world.prelude.get(name, vm),
            Step::Character(code) => Some(vm.ctx.new_str(crate::give::text([code.into()].into_iter())).into()),
            Step::Piece(text, start, count) => {
                let codes = found.get(text)?.downcast_ref::<PyStr>()?.as_wtf8().code_points();
                Some(vm.ctx.new_str(codes.skip(start as usize).take(count as usize).collect::<Wtf8Buf>()).into())
            }
            Step::Name(name) => Some(interned(name).to_owned().into()),
            Step::Pinned(index) => self.pinned.get(index as usize).cloned(),

            Step::Item(dict, name) => {
                found.get(dict)?.downcast_ref_if_exact::<PyDict>(vm)?.get_item_opt(interned(name), vm).ok()?
            }
            Step::Dict(owner) => found.get(owner)?.dict().map(Into::into),
            Step::Contents(cell) => pyp_layout::cell_contents(found.get(cell)?, vm),
            Step::Type(object) => Some(found.get(object)?.class().to_owned().into()),
            Step::Member(class, name) => found.get(class)?.downcast_ref::<PyType>()?.get_attr(interned(name)),
            Step::MemberAfter(class, start, name) => {
                let (class, start) = (found.get(class)?.downcast_ref::<PyType>()?, found.get(start)?);
                let bases = class.mro.read();
                bases
                    .iter()
                    .skip_while(|base| !base.is(start))
                    .skip(1)
                    .find_map(|it| it.get_direct_attr(interned(name)))
            }
            Step::Getter(descriptor) | Step::Setter(descriptor) => {
                let (descriptor, types) = (found.get(descriptor)?, &vm.ctx.types);
                let part = match (descriptor.class(), step) {
                    (class, Step::Getter(_)) if class.is(types.property_type) => "fget",
                    (_, Step::Getter(_)) if let Some(getter) = crate::facts::enum_getter(descriptor, vm) => {
                        return Some(getter);
                    }
                    (class, _) if class.is(types.property_type) => "fset",
                    (class, _) if class.is(types.staticmethod_type) || class.is(types.classmethod_type) => "__func__",
                    _ => return None,
                };
                descriptor.get_attr(part, vm).ok()
            }

            Step::GlobalsOf(path) => world::function_globals(function(path)?, vm).map(Into::into),
            Step::Closure(path, index) => item(function(path)?.get_attr("__closure__", vm).ok()?, index as usize),
            Step::KeywordDefaults(path) if let Some([.., named]) = world::partial_parts(found.get(path)?, vm) => {
                Some(named)
            }
            Step::KeywordDefaults(path) => function(path)?.get_attr("__kwdefaults__", vm).ok(),
            Step::Default(path, index) => {
                let (function, index) = (function(path)?, index as usize);
                let code = world::function_code(function, vm)?;
                let defaults = function.get_attr("__defaults__", vm).ok()?;
                let count = defaults.downcast_ref::<PyTuple>()?.as_slice().len();
                item(defaults, (index + count).checked_sub(code.arg_count as usize)?)
            }
            Step::Callee(path) => callee(found.get(path)?, vm),
            Step::Receiver(path) => bound_part(found.get(path)?, false, vm),
            Step::Tally(list, tally) => crate::tallies::of(found.get(list)?, tally, vm),
            Step::Ring(generator) => found.get(generator).map(ToOwned::to_owned),
            // SAFETY: no other thread is running.
            Step::Drawn(generator) => Some(vm.new_pyobj(unsafe { Twister::of(found.get(generator)?) }?.position()?)),
            Step::Supplied(_) => Some(vm.new_pyobj(STATE_WORDS)),
            Step::Part(path, index) => self.part(found.get(path)?, index as usize, world),
        }
    }

    fn part(&self, object: &PyObject, index: usize, world: &World) -> Option<PyObjectRef> {
        let vm = self.vm;
        if let Some(generator) = object.downcast_ref::<PyGenerator>().map(|it| it.as_coro()) {
            let frame = generator.frame_opt().filter(|_| !generator.running())?;
            // SAFETY: the generator is not running, and no other thread is.
            let frame = unsafe { Frame::of(&frame) };
            let found = match index.checked_sub(frame.public().code().localspluskinds.len()) {
                None => frame.local(index),
                Some(index) => (index < frame.depth()).then(|| frame.operand(index))?,
            };
            return found.map(resume::behind);
        }
        if let Some([_, arguments, _]) = world::partial_parts(object, vm) {
            return arguments.downcast_ref::<PyTuple>()?.as_slice().get(index).cloned();
        }
        if let Some(reading) = world.is_known_stage(object).then(|| stages::read(object, vm)) {
            return Some(reading?.parts.get(index)?.object(vm));
        }
        if let Some(cache) = pyp_stdlib_shims::plain_cache(object) {
            return [
                Some(cache.function()),
                (index == 1).then(|| cache.lend_results(vm)).flatten(),
                Some(cache.counts()),
            ]
            .get(index)?
            .map(ToOwned::to_owned);
        }
        if let Some(part) = crate::tables::walks::part(object, index, vm) {
            return Some(part);
        }
        match (world::iterator(object, ENDED / 2, vm)?, index) {
            (Iterator::Range { next, stop, step }, _) => Some(vm.new_pyobj(*[next, stop, step].get(index)?)),
            (Iterator::Forward(sequence, _) | Iterator::Backward(sequence, _), 0) => Some(sequence),
            (Iterator::Enumerate(inner, _), 0) => Some(inner.to_owned()),
            (Iterator::Forward(_, count) | Iterator::Backward(_, count) | Iterator::Enumerate(_, count), _) => {
                Some(vm.new_pyobj(count))
            }
            (Iterator::Zip(all, _), _) => all.get(index).cloned(),
        }
    }
}

/// The function of a generator, a bound method or a `partial`.
pub fn callee(object: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    if let Some(generator) = object.downcast_ref::<PyGenerator>() {
        return generator.as_coro().frame_opt()?.iframe().func_obj().map(ToOwned::to_owned);
    }
    world::partial_parts(object, vm).map(|[function, ..]| function).or_else(|| bound_part(object, true, vm))
}

fn bound_part(object: &PyObject, callee: bool, vm: &VirtualMachine) -> Option<PyObjectRef> {
    if object.class().is(vm.ctx.types.bound_method_type) {
        return object.get_attr(if callee { "__func__" } else { "__self__" }, vm).ok();
    }
    world::unbind(object, vm).map(|(descriptor, receiver)| if callee { descriptor } else { receiver.to_owned() })
}
