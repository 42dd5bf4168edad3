//! Ties a compiled region to its source: what keeps each loop in order, and where its kernels' accesses are.
//!
//! They are gathered only if a report is wanted, and hold none of the VM's objects.

mod sketch;

use pyp_analyzer::cfg::{Cfg, Loop};
use pyp_analyzer::chains;
use pyp_analyzer::dependence::{Kind, Method, Witness};
use pyp_analyzer::ir::{Exit, Func, Op, Value};
use pyp_analyzer::kernel::{self, Deferral, Kernel, Refusal, Verdict};
use pyp_lifter::{Doubt, Region, Spot, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use rustpython_vm::VirtualMachine;

use super::dependences::Sketch;
use super::functions::{self, FunctionClue};
use super::obstacle::Obstacle;
use super::plan::{self, Part};
use super::source::{self, Label, Place};
use crate::world::World;

pub struct Clues {
    /// The region's graph before it made offers to kernels.
    graph: Func,
    /// Where the region starts, and each of its source loops.
    pub entry: Option<Label>,
    pub labels: Vec<Option<Label>>,
    pub functions: Vec<FunctionClue>,
    /// One for each verdict.
    pub loops: Vec<LoopClues>,
    /// The exits that have been taken, and for each source loop the first that left an iteration to the interpreter.
    taken: FxHashSet<Exit>,
    pub departures: FxHashMap<u32, Obstacle>,
}

#[derive(Default)]
pub struct LoopClues {
    /// What refused it a kernel, or split it.
    pub obstacle: Option<Obstacle>,
    /// What its kernel would fail for: an operation of the host, or a variable that it takes to be private.
    pub risk: Option<Obstacle>,
    /// What its kernel leaves to be done in order.
    pub commits: Vec<Part>,
    /// Its kernel overwrites elements.
    pub writes: bool,
    /// The kernels of the loops inside it.
    pub inner: Vec<usize>,
    pub sketch: Sketch,
    /// For each access of its kernel, the same instruction in the graph, and its place.
    accesses: FxHashMap<Value, (Value, Option<Place>)>,
}

struct Finder<'a> {
    graph: &'a Func,
    cfg: &'a Cfg,
    region: &'a Region,
    deferrals: &'a [Deferral],
    world: &'a mut World,
    vm: &'a VirtualMachine,
}

impl Clues {
    pub fn new(
        entry: Spot,
        graph: Func,
        region: &Region,
        (kernels, verdicts, deferrals): (&[Kernel], &[Verdict], &[Deferral]),
        world: &mut World,
        vm: &VirtualMachine,
    ) -> Self {
        let labels = region.loops.iter().map(|it| Label::of(it.spot, world, vm)).collect();
        let (entry, cfg) = (Label::of(entry, world, vm), Cfg::new(&graph));
        let mut finder = Finder { graph: &graph, cfg: &cfg, region, deferrals, world, vm };
        let of_loop = |verdict: &Verdict| {
            let nest = cfg.loop_at(verdict.header).expect("a verdict is on a loop");
            let inner = verdicts.iter().filter(|other| other.header != nest.header && nest.contains(other.header));
            let sketch = finder.sketch(nest, verdict.kernel.ok().map(|id| &kernels[id]));
            let mut clues = match verdict.kernel {
                Ok(id) => finder.with_kernel(nest, &kernels[id]),
                Err(refusal) => LoopClues { obstacle: Some(finder.refusal(nest, refusal)), ..LoopClues::default() },
            };
            clues.sketch = sketch;
            LoopClues { inner: inner.filter_map(|other| other.kernel.ok()).collect(), ..clues }
        };
        let loops = verdicts.iter().map(of_loop).collect();
        let functions = functions::clues(region, world, vm);
        Self { graph, entry, labels, functions, loops, taken: FxHashSet::default(), departures: FxHashMap::default() }
    }

    /// Takes note that the region left by this exit.
    pub fn depart(&mut self, exit: Exit, region: &Region, world: &mut World, vm: &VirtualMachine) {
        let cause = region.func.exits[exit].cause;
        let doubt = region.causes[cause as usize].doubt;
        if !matches!(doubt, Doubt::Host(_) | Doubt::Unsupported(_) | Doubt::Call(_)) || !self.taken.insert(exit) {
            return;
        }
        let spots = region.trail.of_cause(cause);
        for (source, header) in region.loops.iter().map(|it| it.spot).enumerate() {
            let code = world.decoded(header.code, vm);
            if spots.iter().any(|spot| spot.code == header.code && code.may_go_on(header.pc, spot.pc)) {
                let obstacle = Obstacle::Interpreted { doubt, place: Place::of(spots, world, vm) };
                self.departures.entry(source as u32).or_insert(obstacle);
            }
        }
    }

    /// The dependence that the kernel of this verdict met.
    pub fn dependence(&self, index: usize, verdict: &Verdict, witness: &Witness, method: Method) -> Obstacle {
        let [earlier, later] = witness.insts.map(|inst| self.loops[index].accesses.get(&inst));
        let cfg = Cfg::new(&self.graph);
        let nest = cfg.loop_at(verdict.header).expect("a verdict is on a loop");
        let ends = earlier.zip(later).filter(|_| witness.kind == Kind::Flow).map(|(store, load)| (load.0, store.0));
        Obstacle::Elements {
            witness: *witness,
            places: [earlier, later].map(|access| access?.1.clone()),
            share: ends.and_then(|(load, store)| chains::share(&self.graph, &cfg, nest, load, store)),
            is_regular: witness.certain && method != Method::Inspector,
            is_nested: ends.is_some_and(|(_, store)| cfg.depth(cfg.home(store)) > nest.depth),
        }
    }
}

impl Finder<'_> {
    fn refusal(&mut self, nest: &Loop, refusal: Refusal) -> Obstacle {
        let found = match refusal {
            Refusal::CarriedVariable => self.variable(nest, |_| true),
            Refusal::NeedsHost => self.host(nest),
            Refusal::Resizes => self
                .only(nest, |op| op.resizes().is_some() && !matches!(op, Op::Append(_)))
                .or_else(|| self.only(nest, |op| op.resizes().is_some()))
                .map(Obstacle::Resizes),
            Refusal::UnknownTarget => self.only(nest, |op| op.writes().is_some()).map(Obstacle::UnknownTarget),
            _ => None,
        };
        found.unwrap_or(Obstacle::Refused(refusal))
    }

    fn with_kernel(&mut self, nest: &Loop, kernel: &Kernel) -> LoopClues {
        let is_ordered =
            |index: usize| matches!(kernel.variables[index], kernel::Variable::Folded | kernel::Variable::Carried);
        let is_private = |index: usize| matches!(kernel.variables[index], kernel::Variable::Last { .. });
        let insts = kernel.accesses.iter().flat_map(|access| &access.insts);
        let origins = insts.filter_map(|inst| Some((*inst, *kernel.origins.get(inst)?)));
        LoopClues {
            accesses: origins.map(|(inst, origin)| (inst, (origin, self.place(origin)))).collect(),
            obstacle: kernel.split.then(|| self.variable(nest, is_ordered)).flatten(),
            risk: kernel.speculative.then(|| self.host(nest).or_else(|| self.variable(nest, is_private))).flatten(),
            commits: plan::commits(kernel),
            writes: kernel.accesses.iter().any(|access| access.touch == kernel::Touch::Write),
            ..LoopClues::default()
        }
    }

    fn place(&mut self, value: Value) -> Option<Place> {
        Place::of(self.region.trail.of_value(value), self.world, self.vm)
    }

    fn variable(&mut self, nest: &Loop, suspected: impl Fn(usize) -> bool) -> Option<Obstacle> {
        let found = chains::recurrence(self.graph, self.cfg, nest, suspected)?;
        let variable = self.region.trail.variable(found.param);
        let name = variable.and_then(|variable| source::name_of(variable, self.world, self.vm));
        // A helper that is given the variable knows it by another name.
        let [used, computed] = [found.used, found.computed].map(|value| {
            let spots = self.region.trail.of_value(value?);
            Place::of(variable.map_or(spots, |it| source::up_to_mention(spots, it, self.world)), self.world, self.vm)
        });
        let is_attribute = matches!(variable, Some(Variable::Attribute(_)));
        Some(Obstacle::Variable { name, is_attribute, used, computed, always: found.always, share: found.share })
    }

    /// An operation of the host: if there is a choice, one that cannot wait, and one that every iteration has.
    fn host(&mut self, nest: &Loop) -> Option<Obstacle> {
        let site = |value: Value| match self.graph[value].op {
            Op::Host(site, _) => {
                let may_wait = self.deferrals[site as usize] != Deferral::Never;
                Some(((may_wait, !self.cfg.dominates(self.cfg.home(value), nest.latch())), value, site))
            }
            _ => None,
        };
        let (_, value, site) = nest.insts(self.graph).filter_map(site).min()?;
        Some(Obstacle::Host { op: self.region.hosts[site as usize].op, place: self.place(value) })
    }

    /// The place of the loop's operations of this kind, if they all have the same.
    fn only(&mut self, nest: &Loop, is_it: impl Fn(Op) -> bool) -> Option<Place> {
        let graph = self.graph;
        let mut places = nest.insts(graph).filter(|&it| is_it(graph[it].op)).filter_map(|it| self.place(it));
        let first = places.next()?;
        places.all(|other| other == first).then_some(first)
    }
}
