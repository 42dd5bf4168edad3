//! The interpreter's state as the lifter follows it: frames, variables kept out of their dicts, and virtual objects.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use crate::code::{CodeId, Name};
use crate::instances::Attempt;
use crate::linear::Lazy;
use crate::live::{IteratorKind, Path};
use crate::profile::Spot;
use crate::tables::Aspect;
use crate::tallies::Tally;
use crate::value::{ObjectId, Val};

/// The index of an iterator that has ended, which must stay ended even if its list grows.
/// No number in a range or an `enumerate` starts further from zero.
pub const ENDED: i64 = 1 << 60;

#[derive(Clone, Debug)]
pub struct State {
    /// The frame that was taken over, then those that were inlined.
    pub frames: Vec<Frame>,
    pub objects: Vec<Object>,
    /// The globals, attributes and cells that were assigned.
    pub places: BTreeMap<Path, Val>,
    /// Iterators and generators of the VM, with the virtual objects that stand for them.
    pub adopted: Vec<(Path, Val)>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub code: CodeId,
    pub function: Val,
    pub globals: Path,
    pub pc: u32,
    pub locals: Vec<Val>,
    pub stack: Vec<Val>,
    pub link: Link,
    /// How many of the loops around `pc` were entered in the middle. Until its header is reached, such a loop's code
    /// is a copy of its own, so that the loop proper has one way in.
    pub(crate) peeling: usize,
    /// In a handler, which lies after all the loops: where the exception came from.
    pub(crate) caught_at: Option<u32>,
}

/// How a frame's result gets to the frame below, which waits at the instruction that needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Root,
    /// It replaces this many operands, of which the deepest is the callable.
    Call(usize),
    /// It replaces the object of a `LOAD_ATTR`.
    Attribute,
    /// It is the answer for the container of a `CONTAINS_OP`.
    Contains,
    /// It holds the items for an `UNPACK_SEQUENCE`.
    Unpack,
    /// It is yielded to a `FOR_ITER`.
    Generator(ObjectId),
    /// It is the outcome of a step of the iterator that a `FOR_ITER` has.
    Step,
    /// It is the next item for a `FOR_ITER`, from a `__next__`.
    Next,
    /// It is `None`, from an `__init__`. The deepest of the call's operands is the instance, which replaces them all.
    Init(usize),
    /// It is an operator's, unless it is `NotImplemented`. Both operands are kept for that case.
    Operator(Attempt),
    /// It replaces this many operands of any other instruction that works on the deepest.
    Result(usize),
    /// It is dropped, with this many operands of a store. The second deepest is the one stored into.
    Statement(usize),
}

#[derive(Clone, Debug)]
pub enum Object {
    Iterator(IteratorKind, Vec<Val>),
    /// Over a tuple, at a position that is known while lifting. A loop over it is unrolled.
    Unrolled(Val, usize),
    Tally(Tally, Vec<Val>),
    /// The number of its [`crate::Birth`], and its fields.
    Instance(u32, Vec<Val>),
    /// Arguments on their way: a dict with these keys, or else a list.
    Gathered(Option<Vec<Name>>, Vec<Val>),
    /// An instance or gathered arguments, which have become this during the current instruction. Nothing in the state refers to it.
    Escaped(Val),
    ItemGetter([Option<i16>; 3]),
    AttrGetter(Name),
    /// Of a table.
    View(Aspect, Val),
    /// An exception of this class, where it was raised, and its instance if an `__init__` has made one.
    Raised(Path, Spot, Val),
    Cell(Val),
    Function {
        code: CodeId,
        globals: Path,
        defaults: Val,
        closure: Val,
        annotate: Val,
    },
    Bound {
        callee: Val,
        receiver: Val,
    },
    /// `consumer` is the `FOR_ITER` that last resumed it.
    Suspended {
        frame: Box<Frame>,
        consumer: Option<Spot>,
    },
    /// A generator whose frame is among the state's.
    Running,
    /// A generator that has returned.
    Finished(Val),
    /// Only inside a recursion that runs as loops.
    Lazy(Lazy, Vec<Val>),
}

/// Names a value of a state, among states of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Place(Path),
    Other(usize),
}

/// All that states must share to be merged: where their frames are, and which virtual objects they hold where.
pub(crate) type Shape = Vec<u32>;

impl State {
    pub(crate) fn top(&self) -> &Frame {
        self.frames.last().expect("a state has a frame")
    }

    pub(crate) fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a state has a frame")
    }

    pub(crate) fn create(&mut self, object: Object) -> Val {
        self.objects.push(object);
        Val::Virtual(self.objects.len() - 1)
    }

    /// Whether it has objects that become real when they are used in other ways.
    pub(crate) fn has_escapers(&self) -> bool {
        self.objects.iter().any(|object| matches!(object, Object::Instance(..) | Object::Gathered(..)))
    }

    /// The values that hold virtual objects, and are in none themselves.
    pub(crate) fn roots(&self) -> Vec<Val> {
        let frames = self.frames.iter().flat_map(|it| [&it.function].into_iter().chain(&it.locals).chain(&it.stack));
        let others = self.places.values().chain(self.adopted.iter().map(|(_, val)| val));
        frames.chain(others).filter(|val| val.holds_virtual()).cloned().collect()
    }

    /// The objects that these lead to, the nearest first.
    pub(crate) fn reached(&self, roots: Vec<Val>) -> Vec<ObjectId> {
        let (mut pending, mut reached) = (roots.iter().flat_map(Val::virtuals).collect::<VecDeque<_>>(), Vec::new());
        while let Some(id) = pending.pop_front() {
            if !reached.contains(&id) {
                reached.push(id);
                pending.extend(self.objects[id].parts().iter().flat_map(Val::virtuals));
            }
        }
        reached
    }

    /// Whether more than one value refers to the object.
    pub(crate) fn is_shared(&self, id: ObjectId) -> bool {
        let roots = self.roots();
        let parts = self.reached(roots.clone()).into_iter().flat_map(|it| self.objects[it].parts());
        roots.into_iter().chain(parts).flat_map(|val| val.virtuals()).filter(|&it| it == id).count() > 1
    }

    /// Where the exception that it holds was raised, if it holds one.
    pub(crate) fn raised(&self) -> Option<Spot> {
        let spot = |object: &Object| if let Object::Raised(_, spot, _) = object { Some(*spot) } else { None };
        self.objects.iter().find_map(spot)?;
        self.reached(self.roots()).into_iter().find_map(|id| spot(&self.objects[id]))
    }

    pub(crate) fn replace_object(&mut self, id: ObjectId, record: Val) {
        self.objects[id] = Object::Escaped(record.clone());
        self.visit(&mut |_, val| {
            if *val == Val::Virtual(id) {
                *val = record.clone();
            }
        });
    }

    /// Visits every value, and each item of a tuple that holds a virtual object.
    pub(crate) fn visit(&mut self, f: &mut impl FnMut(Slot, &mut Val)) {
        let mut count = 0;
        let mut other = |val: &mut Val| {
            f(Slot::Other(count), val);
            count += 1;
        };
        let frames = self.frames.iter_mut().flat_map(Frame::values);
        let objects = self.objects.iter_mut().flat_map(Object::values);
        // A place that holds a virtual object is part of the shape. Any other may be missing from some states.
        let (shaped, free): (Vec<_>, Vec<_>) = self.places.iter_mut().partition(|(_, val)| val.holds_virtual());
        frames.chain(objects).chain(shaped.into_iter().map(|(_, val)| val)).for_each(|val| within(val, &mut other));
        free.into_iter().for_each(|(&path, val)| f(Slot::Place(path), val));
    }

    /// Drops the objects that nothing refers to, numbers the rest in the order they are met, and gives the shape.
    pub(crate) fn canonicalise(&mut self) -> Shape {
        let mut walk =
            Walk { old: std::mem::take(&mut self.objects), order: Vec::new(), shape: Vec::new(), position: 0 };
        for frame in &mut self.frames {
            walk.frame(frame);
        }
        self.adopted.iter_mut().for_each(|(_, val)| walk.value(val));
        for (path, val) in self.places.iter_mut().filter(|(_, val)| val.holds_virtual()) {
            walk.shape.push(path.0);
            walk.value(val);
        }
        while let Some(&id) = walk.order.get(self.objects.len()) {
            let mut object = std::mem::replace(&mut walk.old[id], Object::Running);
            walk.object(&mut object);
            self.objects.push(object);
        }
        walk.shape
    }
}

fn within(val: &mut Val, f: &mut dyn FnMut(&mut Val)) {
    match val {
        Val::Tuple(items) if items.iter().any(Val::holds_virtual) => {
            Rc::make_mut(items).iter_mut().for_each(|item| within(item, f))
        }
        _ => f(val),
    }
}

impl Link {
    /// How many operands of the instruction below go when the frame returns.
    pub fn operands(self) -> usize {
        match self {
            Link::Call(operands) | Link::Init(operands) | Link::Result(operands) | Link::Statement(operands) => {
                operands
            }
            Link::Contains | Link::Operator(_) => 2,
            Link::Attribute | Link::Unpack => 1,
            Link::Root | Link::Generator(_) | Link::Step | Link::Next => 0,
        }
    }
}

impl Frame {
    /// One that has no operands yet, and is in no loop that it has entered in the middle.
    pub(crate) fn new(code: CodeId, function: Val, globals: Path, locals: Vec<Val>, link: Link) -> Frame {
        Frame { code, function, globals, pc: 0, locals, stack: Vec::new(), link, peeling: 0, caught_at: None }
    }

    /// The position that tells which loops it is in.
    pub(crate) fn place(&self) -> u32 {
        self.caught_at.unwrap_or(self.pc)
    }

    pub(crate) fn values(&mut self) -> impl Iterator<Item = &mut Val> {
        [&mut self.function].into_iter().chain(&mut self.locals).chain(&mut self.stack)
    }

    pub(crate) fn spot(&self) -> Spot {
        Spot { code: self.code, pc: self.pc }
    }
}

impl Object {
    /// One with no defaults, closure or annotations.
    pub(crate) fn function(code: CodeId, globals: Path) -> Object {
        Object::Function { code, globals, defaults: Val::None, closure: Val::None, annotate: Val::None }
    }

    pub(crate) fn parts(&self) -> Vec<Val> {
        self.clone().values().into_iter().map(|val| val.clone()).collect()
    }

    /// Whether a `FOR_ITER` can take it.
    pub(crate) fn is_iterator(&self) -> bool {
        use Object::*;
        matches!(self, Iterator(..) | Unrolled(..) | Suspended { .. } | Running | Finished(_))
    }

    fn values(&mut self) -> Vec<&mut Val> {
        match self {
            Object::Iterator(_, parts) | Object::Lazy(_, parts) | Object::Tally(_, parts) => parts.iter_mut().collect(),
            Object::Instance(_, fields) | Object::Gathered(_, fields) => fields.iter_mut().collect(),
            Object::Unrolled(val, _)
            | Object::Cell(val)
            | Object::Finished(val)
            | Object::View(_, val)
            | Object::Raised(.., val) => vec![val],
            Object::Function { defaults, closure, annotate, .. } => vec![defaults, closure, annotate],
            Object::Bound { callee, receiver } => vec![callee, receiver],
            Object::Suspended { frame, .. } => frame.values().collect(),
            Object::Running | Object::ItemGetter(_) | Object::AttrGetter(_) | Object::Escaped(_) => Vec::new(),
        }
    }
}

/// Keeps a table in an iterator or a view from being merged with one of another kind.
fn kind_of(table: &Val) -> u32 {
    if let Val::Table(table) = table { FxBuildHasher.hash_one(table.kind) as u32 } else { 0 }
}

fn halves(name: &Name) -> [u32; 2] {
    [name.handle as u32, (name.handle >> 32) as u32]
}

struct Walk {
    old: Vec<Object>,
    /// The old number of each object met.
    order: Vec<ObjectId>,
    shape: Shape,
    position: u32,
}

impl Walk {
    fn frame(&mut self, frame: &mut Frame) {
        self.shape.extend([frame.code.0, frame.pc, frame.globals.0, frame.peeling as u32, frame.stack.len() as u32]);
        self.shape.extend(frame.caught_at);
        if let Link::Generator(id) = &mut frame.link {
            self.renumber(id);
        }
        frame.values().for_each(|val| self.value(val));
    }

    fn object(&mut self, object: &mut Object) {
        let (tag, details) = match object {
            Object::Suspended { frame, consumer } => {
                self.shape.extend(consumer.map_or([0; 2], |spot| [spot.code.0, spot.pc]));
                return self.frame(frame);
            }
            Object::Iterator(IteratorKind::Range, _) => (1, [0, 0]),
            Object::Iterator(IteratorKind::Forward, _) => (1, [1, 0]),
            Object::Iterator(IteratorKind::Backward, _) => (1, [2, 0]),
            Object::Iterator(IteratorKind::Enumerate, _) => (1, [3, 0]),
            Object::Iterator(IteratorKind::Zip { count, strict }, _) => (1, [4 + u32::from(*strict), *count]),
            Object::Iterator(IteratorKind::Stage(form), _) => {
                self.shape.push(form.context);
                (20, form.shape())
            }
            Object::Tally(tally, parts) => (21, [*tally as u32, parts.len() as u32]),
            Object::Unrolled(items, position) => {
                (2, [*position as u32, if let Val::Tuple(items) = items { items.len() as u32 } else { 0 }])
            }
            Object::Iterator(IteratorKind::Entries(aspect), parts) => (22, [*aspect as u32, kind_of(&parts[0])]),
            Object::View(aspect, table) => (23, [*aspect as u32, kind_of(table)]),
            Object::Instance(birth, _) => (24, [*birth, 0]),
            Object::Gathered(names, items) => {
                self.shape.extend(names.iter().flatten().flat_map(halves));
                (27, [names.is_some().into(), items.len() as u32])
            }
            Object::Raised(class, spot, _) => {
                self.shape.push(class.0);
                (25, [spot.code.0, spot.pc])
            }
            Object::AttrGetter(name) => (28, halves(name)),
            Object::ItemGetter(indexes) => {
                self.shape.extend(indexes.iter().flatten().map(|&index| index as u32));
                (26, [0, 0])
            }
            Object::Escaped(_) => unreachable!("nothing refers to it"),
            Object::Cell(_) => (3, [0, 0]),
            Object::Function { code, globals, .. } => (4, [code.0, globals.0]),
            Object::Bound { .. } => (5, [0, 0]),
            Object::Running => (6, [0, 0]),
            Object::Finished(_) => (7, [0, 0]),
            Object::Lazy(kind, parts) => (8, [kind.number(), parts.len() as u32]),
        };
        self.shape.extend([u32::MAX - tag, details[0], details[1]]);
        object.values().into_iter().for_each(|val| self.value(val));
    }

    fn value(&mut self, val: &mut Val) {
        self.position += 1;
        match val {
            Val::Virtual(id) => self.renumber(id),
            Val::Tuple(items) if items.iter().any(Val::holds_virtual) => {
                self.shape.extend([u32::MAX, self.position, items.len() as u32]);
                Rc::make_mut(items).iter_mut().for_each(|item| self.value(item));
            }
            _ => {}
        }
    }

    fn renumber(&mut self, id: &mut ObjectId) {
        *id = self.order.iter().position(|old| old == id).unwrap_or_else(|| {
            self.order.push(*id);
            self.order.len() - 1
        });
        self.shape.extend([self.position, *id as u32]);
    }
}
