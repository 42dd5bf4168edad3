//! Decides whether a builtin's pipeline is worth watching or compiling. A wrong answer costs only time.

use std::time::Duration;

use pyp_layout::{Frame, Iterator};
use pyp_lifter::{Author, CodeId, Look, Spot, Stage};
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::PyGenerator;
use rustpython_vm::{PyObject, VirtualMachine};

use super::{Client, LONG, MANY};
use crate::stages::Part;
use crate::world::{self, World};

/// A call that takes this long on average pays for getting into compiled code.
const WORTH_ENTERING: Duration = Duration::from_micros(4);
const MOST_STAGES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Advice {
    Watch,
    Compile,
}

pub struct Request<'a> {
    pub items: &'a PyObject,
    pub function: Option<&'a PyObject>,
    pub folds: bool,
    pub forced: bool,
}

#[derive(Default)]
pub struct Pipelines(FxHashMap<Client, History>);

#[derive(Default)]
struct History {
    /// The calls that ended before they were hot, and their time.
    calls: u32,
    time: Duration,
    is_hot: bool,
    is_given_up: bool,
}

/// What a pipeline is made of.
struct Survey<'a> {
    world: &'a mut World,
    vm: &'a VirtualMachine,
    stages: usize,
    code: Option<CodeId>,
    has_fast_form: bool,
    filters: bool,
    may_end_early: bool,
    is_long: bool,
}

impl Pipelines {
    /// `None` if the builtin should be left to it.
    pub fn advise(
        &mut self,
        request: &Request<'_>,
        world: &mut World,
        vm: &VirtualMachine,
    ) -> Option<(Client, Advice)> {
        let (code, has_fast_form, filters, may_end_early, is_long) = Default::default();
        let mut survey = Survey { world, vm, stages: 0, code, has_fast_form, filters, may_end_early, is_long };
        survey.items(request.items)?;
        request.function.map_or(Some(()), |function| survey.function(function))?;
        let Survey { code, has_fast_form, filters, may_end_early, is_long, .. } = survey;
        if code.is_none() && !(has_fast_form && request.folds) {
            return None;
        }
        // SAFETY: the frame waits for the builtin that it has called.
        let caller = unsafe { Frame::current() }?;
        let id = world.id(caller.public().code());
        let calling = world.decoded(id, vm);
        if calling.author == Author::Prelude || calling.author == Author::Library && code.is_none() {
            return None;
        }
        let pc = (0..caller.position()).rfind(|&pc| calling.at(pc).is_some())?;
        let client = Client { call: Spot { code: id, pc }, code };
        let history = Some(self.0.entry(client).or_default()).filter(|history| !history.is_given_up)?;
        // A filter may go through all of its source before a watch sees one item.
        let is_hot = request.forced || history.is_hot || filters && is_long && !may_end_early;
        Some((client, if is_hot { Advice::Compile } else { Advice::Watch }))
    }

    pub fn note_short(&mut self, client: Client, time: Duration) {
        let history = self.0.entry(client).or_default();
        (history.calls, history.time) = (history.calls + 1, history.time + time);
        // Longer than one call may take, so that a loop around it has the first chance.
        if history.time > 2 * LONG {
            history.is_hot = history.time > WORTH_ENTERING * history.calls;
            (history.calls, history.time) = Default::default();
        }
    }

    pub fn give_up(&mut self, client: Client) {
        self.0.entry(client).or_default().is_given_up = true;
    }

    /// Forgets the calls in code that is gone.
    pub fn prune(&mut self, world: &World) {
        self.0.retain(|client, _| !client.is_gone(world));
    }
}

impl Survey<'_> {
    fn items(&mut self, items: &PyObject) -> Option<()> {
        self.stages = Some(self.stages + 1).filter(|&stages| stages <= MOST_STAGES)?;
        if let Some(generator) = items.downcast_ref::<PyGenerator>() {
            let id = self.world.id(&generator.as_coro().code());
            return self.python(id).filter(|()| !self.world.decoded(id, self.vm).cleans_up);
        }
        if let Some(reading) = self.world.read_stage(items, self.vm) {
            let stage = reading.form.stage;
            self.filters |= stage.filters();
            self.may_end_early |= matches!(stage, Stage::ISlice | Stage::TakeWhile | Stage::Count);
            let sizes = reading.parts.iter().map(|part| if let Part::Pool(pool) = part { pool.len() } else { 1 });
            let (size, powers) = (sizes.fold(1, usize::saturating_mul), reading.form.width / reading.form.fixed);
            self.is_long |= size.saturating_pow(powers.into()) >= MANY;
            if stage.calls() {
                self.function(&reading.parts[0].object(self.vm))?;
            }
            return reading.sources().try_for_each(|source| self.items(source));
        }
        let left = match world::iterator(items, i64::MAX / 2, self.vm) {
            Some(Iterator::Enumerate(inner, _)) => return self.items(inner),
            Some(Iterator::Zip(all, _)) => return all.iter().try_for_each(|inner| self.items(inner)),
            Some(Iterator::Range { next, stop, step }) => (stop.saturating_sub(next) / step) as usize,
            Some(Iterator::Forward(sequence, next)) => self
                .world
                .kind(&sequence, self.vm)
                .and_then(|_| sequence.length(self.vm).ok())
                .unwrap_or(0)
                .saturating_sub(next),
            Some(Iterator::Backward(_, next)) => next,
            None => return crate::host::gives_own_items(items).then_some(()),
        };
        self.is_long |= left >= MANY;
        Some(())
    }

    fn function(&mut self, function: &PyObject) -> Option<()> {
        if self.vm.is_none(function) {
            return Some(());
        }
        match Some(self.world.look(Some(function), false, self.vm)).filter(|look| look.is_stage_function())? {
            Look::Function(id) => self.python(id)?,
            Look::Native(native) => self.has_fast_form |= native.builtin.is_some(),
            Look::ItemGetter(_) | Look::AttrGetter(_) => self.has_fast_form = true,
            Look::Partial { .. } | Look::Bound => {
                self.stages = Some(self.stages + 1).filter(|&stages| stages <= MOST_STAGES)?;
                self.function(&*crate::paths::callee(function, self.vm)?)?;
            }
            _ => {}
        }
        Some(())
    }

    /// The library's code is seldom hot, and seldom has a compiled form.
    fn python(&mut self, id: CodeId) -> Option<()> {
        self.code.get_or_insert(id);
        (self.world.decoded(id, self.vm).author == Author::User).then_some(())
    }
}
