//! Shows live values to the lifter: what they look like, and which types hold them.

use std::rc::Rc;

use pyp_analyzer::ir::Class;
use pyp_analyzer::ir::long::MOST_BITS;
use pyp_lifter::{
    ArrayType, Classes, Code, CodeId, EXACT, Example, Fact, Factory, Live, Look, Name, Path, Paths, Sample, SeqKind,
    TableKind, Type, Warning,
};
use pyp_ufuncs::Faults;
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::{PyComplex, PyDict, PyFloat, PyFunction, PyInt, PyList, PyModule, PySet, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::fragile::{is_fragile, is_fragile_itself};
use crate::paths::{Finder, Found};
use crate::records::{field_of, may_be_record};
use crate::tables::KeyClasses;
use crate::take::range_words;
use crate::world::{self, World, interned, short_tuple};
use crate::{facts, numpy, tables};

/// Containers nested deeper than this stay the VM's.
const DEEPEST: u32 = 5;
/// About how many elements of a sequence are looked at, unless that has proved too few.
const GLANCE: usize = 32;
/// How many items of a container a guess looks at.
const SAMPLES: usize = 8;
/// The most classes or functions that compiled code tells apart at one place.
const MOST_CLASSES: usize = 24;

/// The objects that a version of a region keeps for the lifter's sake.
pub struct Keepsakes {
    /// Types and functions that its code compares with.
    pub pinned: Vec<PyObjectRef>,
    /// Those among them that are the classes of records which a guard did not foresee.
    met: Vec<u32>,
    /// Objects to guess from, until the next compilation is over, and the number of those before them.
    /// Each is followed by its kin: some instances or functions that were found in the same place.
    examples: Vec<Vec<PyObjectRef>>,
    forgotten: u32,
}

impl Default for Keepsakes {
    fn default() -> Self {
        Self { pinned: Vec::new(), met: Vec::new(), examples: Vec::new(), forgotten: Example::BORN.0 }
    }
}

impl Keepsakes {
    pub fn forget_examples(&mut self) {
        self.forgotten += self.examples.len() as u32;
        self.examples.clear();
    }

    fn example(&self, example: Example) -> Option<PyObjectRef> {
        self.kin(example).first().cloned()
    }

    fn kin(&self, example: Example) -> &[PyObjectRef] {
        example
            .0
            .checked_sub(self.forgotten + 1)
            .and_then(|index| self.examples.get(index as usize))
            .map_or(&[], |it| it)
    }

    fn add_kin(&mut self, example: Example, object: &PyObject, vm: &VirtualMachine) {
        let kin = &mut self.examples[(example.0 - self.forgotten - 1) as usize];
        let is_wanted = match kin.len() {
            ..GLANCE => kin.iter().all(|other| !other.is(object)),
            len => len < GLANCE + MOST_CLASSES && kin.iter().all(|other| !other.class().is(object.class())),
        };
        let is_of_a_module = |(_, owner): (_, Option<&PyObject>)| owner.is_none_or(|it| it.downcastable::<PyModule>());
        let is_function =
            object.downcastable::<PyFunction>() || pyp_layout::method_def(object, vm).is_some_and(is_of_a_module);
        if is_wanted && (is_function || !world::is_written_in_rust(object.class())) && !is_fragile_itself(object) {
            kin.push(object.to_owned());
        }
    }

    fn pin(&mut self, object: &PyObject) -> u32 {
        let index = self.pinned.iter().position(|pinned| pinned.is(object)).unwrap_or_else(|| {
            self.pinned.push(object.to_owned());
            self.pinned.len() - 1
        });
        index as u32
    }

    /// Has later compilations expect records of this class too. Returns whether that is news.
    pub fn meet(&mut self, class: &PyObject) -> bool {
        let is_new = self.met.len() < MOST_CLASSES && self.met.iter().all(|&it| !self.pinned[it as usize].is(class));
        if is_new {
            let pinned = self.pin(class);
            self.met.push(pinned);
        }
        is_new
    }

    /// A finaliser must not wait for a compilation.
    fn keep(&mut self, object: &PyObject) -> Example {
        if is_fragile_itself(object) {
            return Example::default();
        }
        self.examples.push(vec![object.to_owned()]);
        Example(self.forgotten + self.examples.len() as u32)
    }
}

/// Widens types to hold objects.
pub struct Observer<'a> {
    pub world: &'a mut World,
    pub keepsakes: &'a mut Keepsakes,
    /// The class of each mutable container and each array's buffer met so far.
    pub seen: FxHashMap<usize, Class>,
    pub in_place: bool,
    pub without_tables: bool,
    pub whole_tuples: bool,
    /// Look at every element, because looking at a few has missed something.
    pub thorough: bool,
    pub vm: &'a VirtualMachine,
}

impl Observer<'_> {
    pub fn widen(&mut self, object: Option<&PyObject>, ty: &mut Type, classes: &mut Classes) {
        match object {
            Some(object) => self.value(object, ty, classes, 0),
            None => *ty = classes.join(ty, &Type::Unbound),
        }
    }

    fn value(&mut self, object: &PyObject, ty: &mut Type, classes: &mut Classes, depth: u32) {
        let own = self.data(object, ty, classes, depth).unwrap_or_else(|| {
            let example = ty.alternatives().iter().find_map(|one| match *one {
                Type::Object(example) if example.0 > self.keepsakes.forgotten => Some(example),
                _ => None,
            });
            let Some(example) = example else { return Type::Object(self.keepsakes.keep(object)) };
            self.keepsakes.add_kin(example, object, self.vm);
            Type::Object(Example::default())
        });
        if !ty.alternatives().contains(&own) || own.has_examples() {
            *ty = classes.join(ty, &own);
        }
    }

    fn data(&mut self, object: &PyObject, ty: &Type, classes: &mut Classes, depth: u32) -> Option<Type> {
        let (vm, class) = (self.vm, object.class());
        let has = |wanted: &Type| ty.alternatives().contains(wanted);
        let is_inexact_blend = |one: &Type| matches!(one, Type::Blend(blend) if blend.dtype.is_inexact());
        if class.is(vm.ctx.types.float_type) {
            return Some(if has(&Type::Number) { Type::Number } else { Type::Float });
        }
        if let Some(int) = object.downcast_ref_if_exact::<PyInt>(vm).map(|int| int.as_bigint()) {
            return match i64::try_from(int) {
                Ok(int) if int.unsigned_abs() > EXACT as u64 && ty.alternatives().iter().any(is_inexact_blend) => None,
                Ok(int) if has(&Type::Number) => (int.unsigned_abs() <= EXACT as u64).then_some(Type::Number),
                Ok(..0) if has(&Type::Word) && !classes.separate_numbers => Some(Type::Huge),
                Ok(_) => Some(Type::Int),
                Err(_) if u64::try_from(int).is_ok() && !has(&Type::Huge) => Some(Type::Word),
                Err(_) => (int.bits() <= MOST_BITS).then(|| Type::Union(vec![Type::Int, Type::Huge])),
            };
        }
        if let Some(text) = object.downcast_ref_if_exact::<PyStr>(vm) {
            let whole = Type::Seq(SeqKind::Str, classes.text());
            if text.char_len() == 1 && !has(&whole) {
                return Some(Type::Char);
            }
            if !text.isascii() {
                classes.widen_text();
            }
            return Some(whole);
        }
        if let Some(complex) = object.downcast_ref_if_exact::<PyComplex>(vm) {
            return (!complex.to_complex().is_nan()).then_some(Type::Complex);
        }
        let simple = [(vm.ctx.types.none_type, Type::None), (vm.ctx.types.bool_type, Type::Bool)];
        if let Some((_, own)) = simple.into_iter().find(|(it, _)| class.is(*it)) {
            return Some(own);
        }
        if range_words(object, vm).is_some() {
            return Some(Type::Range);
        }
        if let Some(scalar) = pyp_numpy::as_scalar(object) {
            return Some(Type::Scalar(scalar.dtype));
        }
        if let Some((_, buffer, own)) = numpy::describe(object) {
            return self.array(buffer, own, ty, classes);
        }
        if depth > DEEPEST || *ty == Type::Any {
            return None;
        }
        if let Some(items) = short_tuple(object, vm).filter(|_| !self.whole_tuples) {
            let known = ty.alternatives().iter().find_map(|one| {
                if let Type::Tuple(parts) = one { Some(parts).filter(|it| it.len() == items.len()) } else { None }
            });
            let mut parts = known.cloned().unwrap_or_else(|| vec![Type::Never; items.len()]);
            items.iter().zip(&mut parts).for_each(|(item, part)| self.value(item, part, classes, depth + 1));
            return (!items.iter().any(|item| is_fragile_itself(item))).then_some(Type::Tuple(parts));
        }
        if let Some(kind) = self.world.table_kind(object, vm).filter(|_| !self.without_tables) {
            return self.table(object, kind, ty, classes, depth);
        }
        let kind = self.world.kind(object, vm).filter(|kind| !self.in_place || !kind.is_mutable())?;
        self.sequence(object, kind, ty, classes, depth)
    }

    fn array(&mut self, buffer: usize, own: ArrayType, ty: &Type, classes: &mut Classes) -> Option<Type> {
        let storage = ArrayType::storage(own.dtype)?;
        let expected = ty.alternatives().iter().find_map(|one| match one {
            Type::Array(other) if other.is_like(&own) => Some(other.class),
            _ => None,
        });
        let class =
            *self.seen.entry(buffer).or_insert_with(|| expected.unwrap_or_else(|| classes.create_for_arrays(storage)));
        // A second view of the bytes, as another type, stays the VM's.
        (classes.get(class).packed == Some(storage)).then_some(Type::Array(ArrayType { class, ..own }))
    }

    fn table(
        &mut self,
        object: &PyObject,
        kind: TableKind,
        ty: &Type,
        classes: &mut Classes,
        depth: u32,
    ) -> Option<Type> {
        if let Some(&seen) = self.seen.get(&object.get_id()) {
            return Some(Type::Seq(SeqKind::Table(kind), seen));
        }
        let (all, has_keys) = (tables::entries(object, self.vm)?, kind != TableKind::Deque);
        let sample = all.iter().step_by(if self.thorough { 1 } else { (all.len() / GLANCE) | 1 }).chain(all.last());
        let mut known = KeyClasses::default();
        let is_odd = |(key, value): &(PyObjectRef, Option<PyObjectRef>)| {
            [key].into_iter().chain(value).any(|it| is_fragile_itself(it)) || has_keys && !known.is_plain(key, self.vm)
        };
        // A module's variables are no data, and lead everywhere.
        let is_namespace = object.downcast_ref::<PyDict>().is_some_and(|it| it.contains_key("__builtins__", self.vm));
        if is_namespace || sample.clone().any(is_odd) {
            return None;
        }
        if let TableKind::DefaultDict(Factory::Function(code)) = kind {
            // The type names the code, and may outlive the table.
            self.keepsakes.pin(self.world.object(code)?.as_object());
        }
        let class = class_for(SeqKind::Table(kind), ty, classes);
        let Type::Tuple(mut parts) = classes.get(class).element.clone() else { return None };
        self.seen.insert(object.get_id(), class);
        for (key, value) in sample {
            match has_keys {
                true => self.key(key, &mut parts[0], classes, &mut known),
                false => self.value(key, &mut parts[0], classes, depth + 1),
            }
            value.iter().for_each(|value| self.value(value, &mut parts[1], classes, depth + 1));
        }
        if has_keys && classes.keys(&parts[0]).is_none() {
            self.seen.remove(&object.get_id());
            return None;
        }
        classes.widen(class, &Type::Tuple(parts));
        Some(Type::Seq(SeqKind::Table(kind), class))
    }

    /// It is a plain key.
    fn key(&mut self, key: &PyObject, ty: &mut Type, classes: &mut Classes, known: &mut KeyClasses) {
        let fields = known.fields(key, self.vm);
        let is_keyed = fields.is_some();
        let items = fields.or_else(|| Some(short_tuple(key, self.vm).filter(|_| !self.whole_tuples)?.to_vec()));
        let Some(items) = items else { return self.value(key, ty, classes, 1) };
        let shape = |parts| if is_keyed { Type::Keyed(key.class().get_id(), parts) } else { Type::Tuple(parts) };
        let mut parts = vec![Type::Never; items.len() + usize::from(is_keyed)];
        let alike = ty.alternatives().iter().find(|one| classes.related(one, &shape(parts.clone())));
        if let Some(Type::Keyed(_, old) | Type::Tuple(old)) = alike {
            parts.clone_from(old);
        }
        items.iter().zip(&mut parts).for_each(|(item, part)| self.key(item, part, classes, known));
        if is_keyed {
            self.keepsakes.pin(key.class().as_object());
            self.value(key, &mut parts[items.len()], classes, 1);
        }
        *ty = classes.join(ty, &shape(parts));
    }

    fn sequence(
        &mut self,
        object: &PyObject,
        kind: SeqKind,
        ty: &Type,
        classes: &mut Classes,
        depth: u32,
    ) -> Option<Type> {
        if let Some(&seen) = self.seen.get(&object.get_id()) {
            return Some(Type::Seq(kind, seen));
        }
        let (list, tuple) =
            (object.downcast_ref::<PyList>().map(|list| list.borrow_vec()), object.downcast_ref::<PyTuple>());
        let all = list.as_deref().or(tuple.map(|tuple| tuple.as_slice())).unwrap_or_default();
        let is_number = |item: &PyObjectRef| {
            item.class().is(self.vm.ctx.types.float_type) || item.class().is(self.vm.ctx.types.int_type)
        };
        let items = all.iter().step_by(if self.thorough { 1 } else { (all.len() / GLANCE) | 1 }).chain(all.last());
        if items.clone().any(|item| !is_number(item) && is_fragile_itself(item)) {
            return None;
        }
        let class = class_for(kind, ty, classes);
        self.seen.insert(object.get_id(), class);
        let mut element = classes.get(class).element.clone();
        for item in items {
            if !(element == Type::Float && item.class().is(self.vm.ctx.types.float_type)) {
                self.value(item, &mut element, classes, depth + 1);
            }
        }
        if element.alternatives().iter().any(|one| matches!(one, Type::Object(_))) {
            // A rare class would otherwise cost a compilation, and its own fields would stay unknown.
            let mut met = Vec::new();
            for item in all {
                if met.len() < 2 * MOST_CLASSES && !met.contains(&item.class().get_id()) {
                    met.push(item.class().get_id());
                    self.value(item, &mut element, classes, depth + 1);
                }
            }
        }
        classes.widen(class, &element);
        Some(Type::Seq(kind, class))
    }
}

/// The one that `ty` has for this kind, or else a new one.
fn class_for(kind: SeqKind, ty: &Type, classes: &mut Classes) -> Class {
    let class = |one: &Type| if let Type::Seq(other, class) = *one { (other == kind).then_some(class) } else { None };
    ty.alternatives().iter().find_map(class).unwrap_or_else(|| classes.create(kind))
}

/// The lifter's view of a frame.
pub struct View<'a> {
    pub observer: Observer<'a>,
    pub frame: pyp_layout::Frame<'a>,
    pub found: Found,
}

impl View<'_> {
    pub fn at(&mut self, paths: &Paths, path: Path) -> Option<PyObjectRef> {
        let Observer { world, keepsakes, vm, .. } = &self.observer;
        self.found.extend(paths, None, &Finder { frame: self.frame, pinned: &keepsakes.pinned, vm }, world);
        self.found.get(path).map(ToOwned::to_owned)
    }

    fn samples(&self, object: PyObjectRef, sample: Sample) -> Vec<PyObjectRef> {
        let vm = self.observer.vm;
        match sample {
            Sample::Itself => vec![object],
            Sample::Attribute(name) => crate::host::attribute(&object, interned(name), vm).into_iter().collect(),
            _ if let Some(dict) = object.downcast_ref::<PyDict>() => {
                let entries =
                    std::iter::successors(dict.next_entry(0), |(next, ..)| dict.next_entry(*next)).take(SAMPLES);
                entries.map(|(_, key, value)| if matches!(sample, Sample::Item) { key } else { value }).collect()
            }
            // Iterating over these runs no Python code and changes nothing.
            _ if object.downcastable::<PyList>()
                || object.downcastable::<PyTuple>()
                || object.downcastable::<PySet>()
                || crate::host::is_view(&object) =>
            {
                let items = object.get_iter(vm).ok().filter(|_| world::is_written_in_rust(object.class()));
                let next = || items.as_ref()?.next(vm).ok()?.into_result().ok();
                std::iter::from_fn(next).take(SAMPLES).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Live for View<'_> {
    fn code(&mut self, id: CodeId) -> Rc<Code> {
        self.observer.world.decoded(id, self.observer.vm)
    }

    fn look(&mut self, paths: &Paths, path: Path) -> Look {
        let object = self.at(paths, path);
        self.observer.world.look(object.as_deref(), self.observer.in_place, self.observer.vm)
    }

    fn address(&mut self, paths: &Paths, path: Path) -> usize {
        self.at(paths, path).map_or(0, |object| object.get_id())
    }

    fn address_of_none(&self) -> usize {
        self.observer.vm.ctx.none.get_id()
    }

    fn intern(&mut self, text: &str) -> Name {
        world::name_of(&self.observer.vm.ctx.intern_str(text))
    }

    fn holds(&mut self, paths: &Paths, class: Path, fact: Fact) -> bool {
        facts::holds(self.at(paths, class).as_deref(), fact, &self.found, self.observer.vm)
    }

    fn tuple_fields(&mut self, paths: &Paths, class: Path) -> Option<Vec<Name>> {
        facts::tuple_fields(&*self.at(paths, class)?, self.observer.vm)
    }

    fn names_in(&mut self, paths: &Paths, tuple: Path) -> Option<Vec<Name>> {
        facts::names_in(&*self.at(paths, tuple)?, self.observer.vm)
    }

    fn keys_in(&mut self, paths: &Paths, dict: Path) -> Option<Vec<Name>> {
        facts::keys_in(&*self.at(paths, dict)?, self.observer.vm)
    }

    fn key_fields(&mut self, paths: &Paths, class: Path) -> Option<Vec<Name>> {
        facts::key_fields(self.at(paths, class)?.downcast_ref()?, self.observer.vm)
    }

    fn bits(&mut self, paths: &Paths, path: Path) -> Option<u64> {
        bits(&*self.at(paths, path)?, self.observer.vm)
    }

    fn observe(&mut self, paths: &Paths, path: Path, ty: &mut Type, classes: &mut Classes) {
        let object = self.at(paths, path);
        self.observer.widen(object.as_deref(), ty, classes);
    }

    fn example(&mut self, paths: &Paths, path: Path) -> Example {
        let object = self.at(paths, path).map(|it| crate::host::sample_of_source(&it, self.observer.vm).unwrap_or(it));
        object.map_or_else(Example::default, |object| self.observer.keepsakes.keep(&object))
    }

    fn guess(&mut self, example: Example, sample: Sample, ty: &mut Type, classes: &mut Classes) {
        for object in
            self.observer.keepsakes.example(example).map_or_else(Vec::new, |object| self.samples(object, sample))
        {
            self.observer.widen(Some(&object), ty, classes);
        }
    }

    fn guess_field(
        &mut self,
        example: Example,
        name: Name,
        adding: bool,
        ty: &mut Type,
        classes: &mut Classes,
    ) -> bool {
        let Observer { keepsakes, vm, .. } = &self.observer;
        let values: Vec<_> = keepsakes
            .kin(example)
            .iter()
            .filter_map(|object| field_of(object, name, vm))
            .filter(|value| adding || value.is_some())
            .collect();
        values.iter().for_each(|value| self.observer.widen(value.as_deref(), ty, classes));
        !values.is_empty()
    }

    fn record_classes(&mut self, example: Example) -> Vec<u32> {
        let Observer { keepsakes, vm, .. } = &mut self.observer;
        let kin: Vec<_> = keepsakes.kin(example).iter().filter(|object| may_be_record(object, vm)).cloned().collect();
        let mut classes: Vec<_> = kin.iter().map(|object| keepsakes.pin(object.class().as_object())).collect();
        if !kin.is_empty() || keepsakes.kin(example).is_empty() {
            classes.extend(&keepsakes.met);
        }
        classes.sort_unstable();
        classes.dedup();
        classes.truncate(MOST_CLASSES);
        classes
    }

    fn example_of_builtin(&mut self, name: &'static str) -> Example {
        let made = self.observer.world.prelude.builtin(name).and_then(|class| class.call((), self.observer.vm).ok());
        made.map_or_else(Example::default, |object| self.observer.keepsakes.keep(&object))
    }

    fn pin_class(&mut self, example: Example) -> Option<u32> {
        let keepsakes = &mut self.observer.keepsakes;
        Some(keepsakes.pin(keepsakes.example(example)?.class().as_object()))
    }

    fn pin_functions(&mut self, example: Example) -> Vec<u32> {
        let Observer { world, keepsakes, vm, .. } = &mut self.observer;
        let mut all = keepsakes.kin(example).to_vec();
        all.retain(|object| matches!(world.look(Some(object), false, vm), Look::Function(_) | Look::Native(_)));
        all.retain(|function| !is_fragile(function));
        // So many are likely to be closures, with no end to them.
        all.truncate(if all.len() > MOST_CLASSES { 1 } else { MOST_CLASSES });
        all.iter().map(|function| keepsakes.pin(function)).collect()
    }

    fn pin_at(&mut self, paths: &Paths, path: Path) -> u32 {
        let object = self.at(paths, path).unwrap_or_else(|| self.observer.vm.ctx.none());
        self.observer.keepsakes.pin(&object)
    }

    fn meet(&mut self, class: u32) -> bool {
        let keepsakes = &mut self.observer.keepsakes;
        keepsakes.meet(&keepsakes.pinned[class as usize].clone())
    }

    fn ignored_faults(&mut self) -> Faults {
        pyp_numpy::ignored_faults(self.observer.vm)
    }

    fn is_silenced(&mut self, paths: &Paths, globals: Path, warning: Warning) -> bool {
        numpy::warnings::is_silenced(warning, self.at(paths, globals).as_deref(), self.observer.vm)
    }
}

/// The bits of an int that fits in a word, or of a float that is no NaN.
pub fn bits(object: &PyObject, vm: &VirtualMachine) -> Option<u64> {
    if let Some(float) = object.downcast_ref_if_exact::<PyFloat>(vm) {
        return Some(float.to_f64()).filter(|value| !value.is_nan()).map(f64::to_bits);
    }
    let int = object.downcast_ref_if_exact::<PyInt>(vm)?.as_bigint();
    i64::try_from(int).ok().map(i64::cast_unsigned).or_else(|| u64::try_from(int).ok())
}
