//! Reads live values while lifting, and records what each entry must check and pass in.

use pyp_analyzer::ir::{Emit, Op, Ty};
use rustc_hash::FxHashMap;

use crate::lifter::{Flow, Lifter, Stop};
use crate::live::{Fact, IteratorKind, Look, Path, Step};
use crate::region::Check;
use crate::stages::{Form, Stage};
use crate::state::{Frame, Link, Object};
use crate::types::{LONGEST_TUPLE, Type};
use crate::value::Val;

/// The most iterators that are adopted one inside another.
const DEEPEST_PART: usize = 24;

#[derive(Default)]
pub(crate) struct Inputs {
    pub checks: Vec<(Path, Check)>,
    pub values: Vec<(Path, Type)>,
    pub watched: Vec<Path>,
    pub overwritten: Vec<Path>,
    looks: FxHashMap<Path, Look>,
    unboxed: FxHashMap<Path, Val>,
    /// The first path to each watched object.
    firsts: FxHashMap<usize, Path>,
    words: u32,
}

impl Inputs {
    pub fn overwrite(&mut self, path: Path) {
        if !self.overwritten.contains(&path) {
            self.overwritten.push(path);
        }
    }

    pub fn check(&mut self, path: Path, check: Check) {
        if !self.checks.contains(&(path, check)) {
            self.checks.push((path, check));
        }
    }
}

impl Lifter<'_> {
    pub(crate) fn path(&mut self, step: Step) -> Path {
        self.profile.paths.add(step)
    }

    /// Looks at a value without relying on what is seen.
    pub(crate) fn glance(&mut self, path: Path) -> Look {
        *self.inputs.looks.entry(path).or_insert_with(|| self.live.look(&self.profile.paths, path))
    }

    pub(crate) fn look(&mut self, path: Path) -> Look {
        let look = self.glance(path);
        // A pinned function can get other code, and a pinned class other ways with attributes.
        if !self.profile.paths.is_fixed(path) || matches!(self.profile.paths.step(path), Step::Pinned(_)) {
            self.inputs.check(path, Check::Looks(look));
        }
        look
    }

    /// Whether this holds of the class. Each entry must give the same answer.
    pub(crate) fn fact(&mut self, class: Path, fact: Fact) -> bool {
        let holds = self.live.holds(&self.profile.paths, class, fact);
        self.inputs.check(class, Check::Fact(fact, holds));
        holds
    }

    pub(crate) fn require_bound(&mut self, path: Path) {
        if !self.profile.paths.is_fixed(path) {
            self.inputs.check(path, Check::Bound);
        }
    }

    pub(crate) fn is_taken_as_constant(&self, path: Path) -> bool {
        self.inputs.checks.iter().any(|&(checked, check)| checked == path && matches!(check, Check::Bits(_)))
    }

    /// The one path that stands for a dict, a cell or an iterator, however it was reached.
    pub(crate) fn canonical(&mut self, path: Path) -> Path {
        let address = self.live.address(&self.profile.paths, path);
        let first = *self.inputs.firsts.entry(address).or_insert_with(|| {
            self.inputs.watched.push(path);
            path
        });
        if first != path {
            self.inputs.check(path, Check::Same(first));
        }
        first
    }

    /// Whether these give one object now. If so, they must at every entry.
    pub(crate) fn require_if_same(&mut self, path: Path, other: Path) -> bool {
        let same = self.live.address(&self.profile.paths, path) == self.live.address(&self.profile.paths, other);
        if same && path != other {
            self.inputs.check(path, Check::Same(other));
        }
        same
    }

    /// Unboxes an entry's value if it is data, and finds the virtual object for one that was adopted.
    pub(crate) fn resolve(&mut self, val: &Val) -> Val {
        let &Val::Entry(path) = val else { return val.clone() };
        match self.glance(path) {
            Look::Data | Look::Unbound => self.unbox(path),
            Look::Dict | Look::Table if self.is_table(path) => self.unbox(path),
            Look::Iterator(_) | Look::Generator { .. } => self.stand_in(path).unwrap_or_else(|| val.clone()),
            _ => val.clone(),
        }
    }

    fn is_table(&mut self, path: Path) -> bool {
        !self.profile.without_tables && self.input_type(path).alternatives().iter().any(Type::is_table)
    }

    /// Resolves a value, and stops to split it if it may have several types. A number stays whole.
    pub(crate) fn narrow(&mut self, val: &Val) -> Flow<Val> {
        match self.resolve(val) {
            several @ (Val::Union(..) | Val::Blend(..)) => Err(Stop::Split(several)),
            one => Ok(one),
        }
    }

    /// What [`Lifter::resolve`] has given for this value, if anything.
    pub(crate) fn known_value(&self, val: &Val) -> Val {
        if let Val::Entry(path) = val { self.inputs.unboxed.get(path).unwrap_or(val).clone() } else { val.clone() }
    }

    /// The value at `path` as words: unboxed if it is data, and otherwise as a handle.
    pub(crate) fn unbox(&mut self, path: Path) -> Val {
        if let Some(val) = self.inputs.unboxed.get(&path) {
            return val.clone();
        }
        let ty = self.input_type(path);
        let first = self.inputs.words;
        let mut words: Vec<_> =
            ty.words().iter().zip(first..).map(|(storage, word)| self.input(word, storage.ty())).collect();
        self.inputs.words += words.len() as u32;
        if matches!(ty, Type::Int | Type::Word | Type::Float)
            && self.is_likely_constant(path)
            && let Some(bits) = self.live.bits(&self.profile.paths, path)
        {
            self.inputs.check(path, Check::Bits(bits));
            words[0] = self.func.floating(Op::Const(bits), if ty == Type::Float { Ty::Float } else { Ty::Int });
        }
        let val = Val::assemble(&ty, &self.profile.classes, &mut words.into_iter());
        self.inputs.values.push((path, ty));
        self.inputs.unboxed.insert(path, val.clone());
        val
    }

    pub(crate) fn input_type(&mut self, path: Path) -> Type {
        self.hints.eager.insert(path);
        let profile = &mut *self.profile;
        let ty = profile.inputs.entry(path).or_default();
        if self.observed.insert(path) {
            self.live.observe(&profile.paths, path, ty, &mut profile.classes);
        }
        ty.clone()
    }

    /// Globals that the region leaves alone, defaults, and the step of a range, a slice or a count.
    fn is_likely_constant(&mut self, path: Path) -> bool {
        let paths = &self.profile.paths;
        let likely = match paths.step(path) {
            Step::Item(dict, _) => match paths.step(dict) {
                Step::Dict(owner) => self.glance(owner) == Look::Module,
                _ => true,
            },
            Step::Part(iterator, part) => matches!(
                (self.glance(iterator), part),
                (Look::Iterator(IteratorKind::Range), 2)
                    | (Look::Iterator(IteratorKind::Stage(Form { stage: Stage::ISlice, .. })), 3)
                    | (Look::Iterator(IteratorKind::Stage(Form { stage: Stage::Count, .. })), 0)
            ),
            step => matches!(step, Step::Default(..) | Step::Constant(..)),
        };
        likely && !self.profile.varying.contains(&path)
    }

    fn stand_in(&mut self, path: Path) -> Option<Val> {
        let address = self.live.address(&self.profile.paths, path);
        let first = *self.inputs.firsts.get(&address)?;
        let val = self.state.adopted.iter().find(|(adopted, _)| *adopted == first)?.1.clone();
        self.canonical(path);
        Some(val)
    }

    /// Asks for an iterator or generator of the VM to be adopted in the next pass. Returns whether it can be.
    pub(crate) fn wants_adopted(&mut self, path: Path) -> bool {
        let new = !self.hints.adopted.contains(&path) && self.can_adopt(path);
        if new {
            self.hints.adopted.push(path);
            self.stale = true;
        }
        new
    }

    /// Makes a virtual object for an iterator or generator of the VM. Done only at the entry.
    pub(crate) fn adopt(&mut self, path: Path) -> Option<Val> {
        if !self.can_adopt(path) {
            return None;
        }
        if let Some(known) = self.stand_in(path) {
            return Some(known);
        }
        self.canonical(path);
        let val = self.state.create(Object::Running);
        self.state.adopted.push((path, val.clone()));
        let Val::Virtual(id) = val else { unreachable!("just created") };
        let part = |this: &mut Self, index: u32| {
            let part = this.path(Step::Part(path, index));
            this.adopt(part).unwrap_or(Val::Entry(part))
        };
        self.state.objects[id] = match self.look(path) {
            Look::Iterator(kind) => {
                let parts: Vec<_> = (0..part_count(kind)).map(|index| part(self, index)).collect();
                // These are ints, whatever was at their paths when something else stood in the iterator's place.
                let counters = match kind {
                    IteratorKind::Range => &parts[..],
                    IteratorKind::Zip { .. } | IteratorKind::Stage(_) => &[],
                    _ => &parts[1..],
                };
                for counter in counters {
                    if let &Val::Entry(counter) = counter {
                        self.profile.inputs.insert(counter, Type::Int);
                    }
                }
                if let IteratorKind::Stage(_) = kind {
                    self.overwrite_all(&parts);
                }
                Object::Iterator(kind, parts.iter().map(|val| self.resolve(val)).collect())
            }
            Look::Generator { code, pc, depth } => {
                let count = self.code(code).locals as u32;
                let mut locals: Vec<_> = (0..count + depth).map(|index| part(self, index)).collect();
                let cleans_up = self.code(code).cleans_up;
                let anchor = self.anchor_of(path).filter(|_| cleans_up);
                self.anchors.extend(anchor);
                // One that cleans up never ends in compiled code, so its variables last until they are assigned.
                self.overwrite_all(&locals[if cleans_up { count as usize } else { 0 }..]);
                let (stack, function) = (locals.split_off(count as usize), self.path(Step::Callee(path)));
                let globals = self.path(Step::GlobalsOf(function));
                let (function, globals) = (Val::Entry(function), self.canonical(globals));
                let frame = Frame { pc, stack, ..Frame::new(code, function, globals, locals, Link::Generator(id)) };
                Object::Suspended { frame: Box::new(frame), consumer: None }
            }
            look => unreachable!("{look:?} cannot be adopted"),
        };
        Some(val)
    }

    fn overwrite_all(&mut self, values: &[Val]) {
        for val in values {
            if let Val::Entry(path) = val {
                self.inputs.overwrite(*path)
            }
        }
    }

    fn can_adopt(&mut self, path: Path) -> bool {
        let outer =
            |&path: &Path| if let Step::Part(outer, _) = self.profile.paths.step(path) { Some(outer) } else { None };
        if std::iter::successors(Some(path), outer).count() > DEEPEST_PART {
            return false;
        }
        let part = |this: &mut Self, index| this.path(Step::Part(path, index));
        let inner = |this: &mut Self, index| {
            let inner = part(this, index);
            this.can_adopt(inner)
        };
        let is_sequence = |this: &mut Self, index| {
            let sequence = part(this, index);
            this.glance(sequence) == Look::Data
                && matches!(this.input_type(sequence), Type::Seq(..) | Type::Tuple(_) | Type::Char | Type::Array(_))
        };
        match self.glance(path) {
            Look::Iterator(IteratorKind::Range) => true,
            Look::Iterator(IteratorKind::Forward | IteratorKind::Backward) => is_sequence(self, 0),
            Look::Iterator(IteratorKind::Stage(form)) if form.stage.is_combinatoric() => {
                (0..form.fixed.into()).all(|index| is_sequence(self, index))
            }
            Look::Iterator(IteratorKind::Stage(form)) => {
                let first = part(self, 0);
                !form.stage.calls() || self.glance(first).is_stage_function()
            }
            Look::Iterator(IteratorKind::Entries(_)) => {
                let table = part(self, 0);
                self.is_table(table) && self.input_type(table).is_table()
            }
            Look::Iterator(IteratorKind::Enumerate) => inner(self, 0),
            Look::Iterator(IteratorKind::Zip { count, .. }) => {
                count as usize <= LONGEST_TUPLE && (0..count).all(|index| inner(self, index))
            }
            Look::Generator { code, .. } => !self.code(code).cleans_up || self.anchor_of(path).is_some(),
            _ => false,
        }
    }
}

fn part_count(kind: IteratorKind) -> u32 {
    match kind {
        IteratorKind::Range => 3,
        IteratorKind::Entries(_) => 4,
        IteratorKind::Zip { count, .. } => count,
        IteratorKind::Stage(form) => u32::from(form.fixed + form.changing),
        _ => 2,
    }
}
