//! Locals, cells and globals. All are kept as values while the region runs, and written back when it ends.

use pyp_analyzer::ir::{Binary, Emit};

use crate::code::{Author, Name};
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{Look, Path, Step};
use crate::profile::Doubt;
use crate::recursion::Output;
use crate::state::Object;
use crate::types::Type;
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn load_locals(&mut self, indexes: &[usize]) -> Flow {
        let values = indexes
            .iter()
            .map(|&index| self.bound(&self.state.top().locals[index].clone()))
            .collect::<Flow<Vec<_>>>()?;
        self.replace(0, values)
    }

    pub(crate) fn take_local(&mut self, index: usize) -> Flow {
        let old = self.set_local(index, Val::Unbound);
        self.replace(0, [old])
    }

    pub(crate) fn store_local(&mut self, index: usize) -> Flow {
        self.set_local(index, self.peek(0));
        self.replace(1, [])
    }

    pub(crate) fn store_and_load(&mut self, stored: usize, loaded: usize) -> Flow {
        let val = if stored == loaded { self.peek(0) } else { self.state.top().locals[loaded].clone() };
        let val = self.bound(&val)?;
        self.set_local(stored, self.peek(0));
        self.replace(1, [val])
    }

    pub(crate) fn delete_local(&mut self, index: usize) -> Flow {
        self.bound(&self.state.top().locals[index].clone())?;
        self.set_local(index, Val::Unbound);
        Ok(())
    }

    fn set_local(&mut self, index: usize, val: Val) -> Val {
        if self.is_in_stretch() {
            self.note_assignment(Output::Local(index));
        }
        if self.state.frames.len() == 1 || self.is_in_stretch() {
            let path = self.path(Step::Local(index as u32));
            self.inputs.overwrite(path);
        } else if let Some(generator) = self.cleaning_generator() {
            let path = self.path(Step::Part(generator, index as u32));
            self.inputs.overwrite(path);
        }
        std::mem::replace(&mut self.state.top_mut().locals[index], val)
    }

    /// A variable's value, behind a guard that it has one.
    pub(crate) fn bound(&mut self, val: &Val) -> Flow<Val> {
        let is_unbound = |this: &mut Self, val: &Val| match *val {
            Val::Entry(path) => {
                this.glance(path) == Look::Unbound
                    && this.input_type(path) == Type::Unbound
                    && this.unbox(path) == Val::Unbound
            }
            _ => *val == Val::Unbound,
        };
        let val = match *val {
            Val::Entry(path) if self.may_be_unbound(path) => self.unbox(path),
            _ => val.clone(),
        };
        let Val::Union(tag, all) = &val else { return if is_unbound(self, &val) { raises() } else { Ok(val) } };
        let mut left = Vec::new();
        for (one, index) in all.iter().zip(0..) {
            if let Val::Entry(path) = *one
                && !matches!(self.glance(path), Look::Function(_) | Look::Native(_) | Look::Class { .. } | Look::Module)
            {
                self.input_type(path);
            }
            if is_unbound(self, one) {
                let other = self.with_int(Binary::Ne, *tag, index);
                self.guard(other, Doubt::Raises)?;
            } else {
                left.push(one);
            }
        }
        match left[..] {
            [only] => self.bound(only),
            _ => Ok(val),
        }
    }

    fn may_be_unbound(&mut self, path: Path) -> bool {
        let unbound = self.glance(path) == Look::Unbound
            || self.profile.inputs.get(&path).is_some_and(|ty| ty.alternatives().contains(&Type::Unbound));
        if !unbound {
            self.require_bound(path);
        }
        unbound
    }

    pub(crate) fn make_cell(&mut self, index: usize) -> Flow {
        let contents = self.set_local(index, Val::Unbound);
        let cell = self.state.create(Object::Cell(contents));
        self.set_local(index, cell);
        Ok(())
    }

    pub(crate) fn copy_free_variables(&mut self, count: usize) -> Flow {
        let cells: Vec<_> = match self.state.top().function {
            Val::Entry(function) => {
                (0..count as u32).map(|index| Val::Entry(self.path(Step::Closure(function, index)))).collect()
            }
            Val::Virtual(id) => match &self.state.objects[id] {
                Object::Function { closure: Val::Tuple(cells), .. } => cells.to_vec(),
                _ => return unsupported("this closure"),
            },
            _ => return unsupported("this closure"),
        };
        let locals = &mut self.state.top_mut().locals;
        locals.splice(locals.len() - count.., cells);
        Ok(())
    }

    pub(crate) fn load_cell(&mut self, index: usize) -> Flow {
        let contents = match self.state.top().locals[index] {
            Val::Virtual(id) if let Object::Cell(contents) = &self.state.objects[id] => contents.clone(),
            _ => self.cell_place(index).map(|place| self.read_place(place))?,
        };
        let val = self.bound(&contents)?;
        self.replace(0, [val])
    }

    pub(crate) fn store_cell(&mut self, index: usize) -> Flow {
        match self.state.top().locals[index] {
            Val::Virtual(id) => {
                self.note_assignment(Output::Cell(id));
                self.state.objects[id] = Object::Cell(self.peek(0));
            }
            _ => self.cell_place(index).map(|place| self.write_place(place, self.peek(0)))?,
        }
        self.replace(1, [])
    }

    fn cell_place(&mut self, index: usize) -> Flow<Path> {
        let Val::Entry(cell) = self.state.top().locals[index] else { return unsupported("a cell that varies") };
        let cell = self.canonical(cell);
        Ok(self.path(Step::Contents(cell)))
    }

    pub(crate) fn read_place(&mut self, place: Path) -> Val {
        self.note_read(place);
        self.state.places.get(&place).cloned().unwrap_or(Val::Entry(place))
    }

    pub(crate) fn write_place(&mut self, place: Path, val: Val) {
        self.note_assignment(Output::Place(place));
        // A helper may give back a place that this pass has not otherwise met, and which must be no alias of another.
        if let Step::Item(owner, _) | Step::Member(owner, _) | Step::Contents(owner) = self.profile.paths.step(place) {
            self.canonical(owner);
        }
        // A variable that is assigned is no constant.
        self.stale |= self.profile.varying.insert(place) && self.is_taken_as_constant(place);
        self.inputs.overwrite(place);
        self.state.places.insert(place, val);
    }

    pub(crate) fn name(&mut self, index: usize) -> Name {
        self.current_code().names[index]
    }

    pub(crate) fn load_global(&mut self, index: usize, for_call: bool) -> Flow {
        let (name, globals) = (self.name(index), self.state.top().globals);
        let val = self.look_up(name, &[globals])?;
        self.replace(0, [val].into_iter().chain(for_call.then_some(Val::Unbound)))
    }

    pub(crate) fn load_name(&mut self, index: usize) -> Flow {
        let (name, scopes) = (self.name(index), [self.names()?, self.state.top().globals]);
        let val = self.look_up(name, &scopes)?;
        self.replace(0, [val])
    }

    pub(crate) fn store_global(&mut self, index: usize, in_names: bool) -> Flow {
        let (name, dict) = (self.name(index), if in_names { self.names()? } else { self.state.top().globals });
        if self.look(dict) != Look::Dict {
            return unsupported("a namespace that is no plain dict");
        }
        let place = self.path(Step::Item(dict, name));
        self.write_place(place, self.peek(0));
        self.replace(1, [])
    }

    fn names(&mut self) -> Flow<Path> {
        let names = self.path(Step::Names);
        if self.look(names) == Look::Dict {
            Ok(self.canonical(names))
        } else {
            unsupported("a namespace that is no plain dict")
        }
    }

    fn look_up(&mut self, name: Name, scopes: &[Path]) -> Flow<Val> {
        if self.current_code().author == Author::Prelude {
            return Ok(self
                .prelude_constant(name.text)
                .unwrap_or_else(|| Val::Entry(self.path(Step::Prelude(name.text)))));
        }
        for &dict in scopes {
            if self.look(dict) != Look::Dict {
                return unsupported("a namespace that is no plain dict");
            }
            let place = self.path(Step::Item(dict, name));
            let val = self.read_place(place);
            if val != Val::Entry(place) || self.glance(place) != Look::Unbound {
                return self.bound(&val);
            }
            self.look(place);
        }
        let builtins = self.path(Step::Builtins);
        let builtins = self.canonical(builtins);
        let place = self.path(Step::Item(builtins, name));
        let val = self.read_place(place);
        self.bound(&val)
    }
}
