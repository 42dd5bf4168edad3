//! Reads a real `map`, `filter` or iterator of `itertools` as the lifter's parts, and makes or moves one from them.
//!
//! The prelude's steps list the parts of each. One that is in a state which parts cannot express is not read, and
//! so stays the interpreter's.

use std::sync::atomic::Ordering::Relaxed;

use pyp_layout::stages::Stage as Mirror;
use pyp_lifter::{ENDED, Form, IteratorKind, LONGEST_TUPLE, Outcome, Stage};
use rustpython_vm::builtins::{PyInt, PyTuple};
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::{combinatorics, world};

pub enum Part<'a> {
    /// An iterator that the stage takes items from.
    Items(PyObjectRef),
    Object(PyObjectRef),
    Number(usize),
    Pool(&'a [PyObjectRef]),
}

pub struct Reading<'a> {
    pub form: Form,
    pub parts: Vec<Part<'a>>,
}

impl<'a> Reading<'a> {
    pub fn new(stage: Stage, mut fixed: Vec<Part<'a>>, changing: Vec<Part<'a>>, width: usize) -> Self {
        let form = Form::new(stage, fixed.len(), changing.len(), width);
        fixed.extend(changing);
        Self { form, parts: fixed }
    }

    pub fn sources(&self) -> impl Iterator<Item = &PyObjectRef> {
        self.parts.iter().filter_map(|part| if let Part::Items(items) = part { Some(items) } else { None })
    }
}

impl Part<'_> {
    pub fn object(&self, vm: &VirtualMachine) -> PyObjectRef {
        match self {
            Part::Items(object) | Part::Object(object) => object.clone(),
            Part::Number(number) => vm.new_pyobj(*number),
            Part::Pool(items) => vm.ctx.new_tuple(items.to_vec()).into(),
        }
    }
}

/// The object's class must have passed its self-test.
pub fn read<'a>(object: &'a PyObject, vm: &VirtualMachine) -> Option<Reading<'a>> {
    let stage = object.class().name().parse().ok()?;
    let (items, plain) = (|it: &PyObjectRef| Part::Items(it.clone()), |it: &PyObjectRef| Part::Object(it.clone()));
    let optional = |it: &Option<PyObjectRef>| Part::Object(vm.unwrap_or_none(it.clone()));
    let number = |it: usize| (it <= ENDED as usize).then_some(Part::Number(it));
    let (fixed, changing) = match pyp_layout::stages::stage(object, vm)? {
        Mirror::Map(it) if it.strict.load(Relaxed) || it.iterators.len() >= LONGEST_TUPLE => return None,
        Mirror::Map(it) => ([plain(&it.function)].into_iter().chain(it.iterators.iter().map(items)).collect(), None),
        Mirror::Pair(it) if stage == Stage::Compress => (vec![items(&it.first), items(&it.items)], None),
        Mirror::Pair(it) => (vec![plain(&it.first), items(&it.items)], None),
        Mirror::TakeWhile(it) if it.has_failed.load(Relaxed) => return None,
        Mirror::TakeWhile(it) | Mirror::DropWhile(it) => {
            (vec![plain(&it.predicate), items(&it.items)], it.has_failed.load(Relaxed).then(|| optional(&None)))
        }
        Mirror::Accumulate(it) => {
            (vec![optional(&it.function), items(&it.items), optional(&it.initial)], it.total.read().as_ref().map(plain))
        }
        Mirror::Slice(it) => {
            let (source, next) = (items(it.items.lock().as_ref()?), it.next.load(Relaxed));
            let limit = it.stop.unwrap_or(usize::MAX).min(ENDED as usize).max(next);
            (vec![source, number(next)?, number(limit)?, number(it.step)?], Some(number(it.taken.load(Relaxed))?))
        }
        Mirror::Chain(it) => (vec![items(it.source.read().as_ref()?)], it.active.read().as_ref().map(items)),
        Mirror::Pairwise(it) if it.is_closed() => return None,
        Mirror::Pairwise(it) => (vec![items(&it.items)], it.old.read().as_ref().map(plain)),
        Mirror::Count(it) => {
            // It is locked while it adds, which other types could do in Python, or in place.
            let next = it.next.try_read()?.clone();
            let types = [vm.ctx.types.int_type, vm.ctx.types.float_type];
            let is_plain = |it: &&PyObjectRef| types.iter().any(|class| it.class().is(*class));
            (vec![plain(Some(&it.step).filter(is_plain)?)], Some(plain(Some(&next).filter(is_plain)?)))
        }
        Mirror::Repeat(it) => (vec![plain(&it.item)], it.times.as_ref().map(|times| Part::Number(*times.read()))),
        combinatoric => return combinatorics::read(&combinatoric, stage),
    };
    let reading = Reading::new(stage, fixed, changing.into_iter().collect(), 0);
    // A step loops over its sources, which would call a class's own `__iter__`.
    let is_native = reading.sources().all(|source| world::is_written_in_rust(source.class()));
    is_native.then_some(reading)
}

/// One that holds the fixed parts. [`write`] gives it the others.
pub fn create(class: &PyObject, form: Form, parts: &[PyObjectRef], vm: &VirtualMachine) -> PyResult {
    let (fixed, changing) = parts.split_at(form.fixed.into());
    let arguments: FuncArgs = match (form.stage, fixed) {
        (Stage::Accumulate, [function, items, initial]) => FuncArgs::new(
            vec![items.clone(), function.clone()],
            KwArgs::from_iter([("initial".to_owned(), initial.clone())]),
        ),
        (Stage::Chain, _) => FuncArgs::default(),
        (Stage::Count, _) => [changing, fixed].concat().into(),
        (Stage::Repeat, _) => parts.to_vec().into(),
        (Stage::Combinations | Stage::Multisets | Stage::Permutations, [pool]) => {
            vec![pool.clone(), vm.new_pyobj(form.width)].into()
        }
        _ => fixed.to_vec().into(),
    };
    class.call(arguments, vm)
}

/// Moves it to where these parts say. Gives what it has let go of.
pub fn write(object: &PyObject, form: Form, parts: &[PyObjectRef], vm: &VirtualMachine) -> Vec<PyObjectRef> {
    let number = |part: &PyObjectRef| {
        part.downcast_ref::<PyInt>().and_then(|it| usize::try_from(it.as_bigint()).ok()).expect("this part counts")
    };
    let changing = &parts[form.fixed.into()..];
    let replace = |place: &mut Option<PyObjectRef>| std::mem::replace(place, changing.first().cloned());
    let mut old = Vec::new();
    match pyp_layout::stages::stage(object, vm).expect("it was read or made as a stage") {
        Mirror::Map(_) | Mirror::Pair(_) => {}
        Mirror::TakeWhile(it) => it.has_failed.store(form.closed, Relaxed),
        Mirror::DropWhile(it) => it.has_failed.store(!changing.is_empty(), Relaxed),
        Mirror::Accumulate(it) => old.extend(replace(&mut it.total.write())),
        Mirror::Pairwise(it) if form.closed => old.extend(it.close(vm)),
        Mirror::Pairwise(it) => old.extend(replace(&mut it.old.write())),
        Mirror::Slice(it) if form.closed => old.extend(it.items.lock().take()),
        Mirror::Slice(it) => {
            let [start, limit, step, taken] = [1, 2, 3, 4].map(|index| number(&parts[index]));
            it.taken.store(taken, Relaxed);
            it.next.store(limit.min(start + taken.saturating_sub(start).next_multiple_of(step)), Relaxed);
        }
        Mirror::Chain(it) => {
            old.extend(std::mem::replace(&mut *it.source.write(), (!form.closed).then(|| parts[0].clone())));
            old.extend(replace(&mut it.active.write()));
        }
        Mirror::Count(it) => old.push(std::mem::replace(&mut it.next.write(), changing[0].clone())),
        Mirror::Repeat(it) => it.times.iter().for_each(|times| *times.write() = number(&changing[0])),
        combinatoric => combinatorics::write(&combinatoric, form, changing.iter().map(number).collect()),
    }
    old
}

/// A step that was handed back halfway.
pub struct Unfinished {
    pub iterator: PyObjectRef,
    pub kind: IteratorKind,
    /// As they were when it began.
    pub parts: Vec<PyObjectRef>,
}

impl Unfinished {
    /// Does with what the step returned as compiled code would have.
    pub fn finish(mut self, returned: PyResult, vm: &VirtualMachine) -> PyResult<PyIterReturn> {
        let returned = match returned {
            Ok(returned) => returned,
            Err(error) => {
                // An error ends these for good, but not a `chain` that is within one of its parts.
                if let IteratorKind::Stage(form) = self.kind
                    && matches!((form.stage, form.changing), (Stage::ISlice | Stage::Pairwise, _) | (Stage::Chain, 0))
                {
                    self.store(true, vm);
                }
                return PyIterReturn::from_pyresult(Err(error), vm);
            }
        };
        let returned = returned.downcast_ref::<PyTuple>().expect("a step returns a tuple").as_slice();
        let outcome = Outcome::from_repr(returned[0].try_to_value(vm)?).expect("a step names its outcome");
        if let [_, _, changing @ ..] = returned {
            self.parts.splice(self.kind.fixed_parts().., changing.iter().cloned());
        }
        if outcome != Outcome::End {
            self.store(outcome == Outcome::Close, vm);
        }
        match outcome {
            Outcome::Give => Ok(PyIterReturn::Return(returned[1].clone())),
            Outcome::Skip => PyIter::new(&*self.iterator).next(vm),
            Outcome::End | Outcome::Close => Ok(PyIterReturn::StopIteration(None)),
        }
    }

    fn store(&self, closed: bool, vm: &VirtualMachine) {
        match self.kind {
            IteratorKind::Stage(mut form) => {
                form.closed = closed;
                write(&self.iterator, form, &self.parts, vm);
            }
            IteratorKind::Enumerate => {
                let count = self.parts[1].try_to_value(vm).expect("a count is modest");
                pyp_layout::move_iterator(&self.iterator, count, vm);
            }
            _ => {}
        }
    }
}
