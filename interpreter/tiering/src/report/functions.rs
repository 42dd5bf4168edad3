//! What the report says of a function: the skeleton that was found in it, or what stood in the way.

use std::collections::BTreeSet;

use pyp_analyzer::forks::{Hindrance, Plan};
use pyp_analyzer::skeleton::Skeleton;
use pyp_backends::ForkStats;
use pyp_lifter::{CodeId, Obstruction, Region, Spot};
use rustpython_vm::VirtualMachine;

use super::obstacle::{Obstacle, Voice};
use super::source::{Label, Place};
use super::{Entry, Tier, cluster};
use crate::world::World;

/// The reason for a function of which there is nothing more to say.
pub const PLAIN: &str = "compiled from its start";

/// A function that a region has taken in.
pub struct FunctionClue {
    pub label: Label,
    pub found: Found,
    /// The region's source loops that lie in it.
    pub loops: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Found {
    /// The lifter turned it into loops.
    Skeleton(Skeleton),
    Helper(usize),
}

#[derive(Clone, Default)]
pub struct FunctionFacts {
    skeletons: BTreeSet<Skeleton>,
    has_threads: bool,
    is_parallel: bool,
    /// For a helper: why its calls cannot overlap, or else whether they were found to change what later ones read.
    hindrance: Option<Hindrance>,
    forks: bool,
    was_stale: bool,
    ranks: Vec<u64>,
    /// What left it to the interpreter.
    effect: Option<Obstacle>,
    effect_is_in_stretch: bool,
    /// It was seen in one region's code, and not as the function ran. Another region may have done better.
    effect_is_foreseen: bool,
}

impl FunctionFacts {
    /// With what the kernels of its loops did.
    pub fn add_loop(&mut self, skeleton: Skeleton, has_threads: bool, is_parallel: bool) {
        self.skeletons.insert(skeleton);
        self.has_threads |= has_threads;
        self.is_parallel |= is_parallel;
    }

    pub fn add_obstruction(&mut self, obstruction: &Obstruction, world: &mut World, vm: &VirtualMachine) {
        let place = Place::of(&obstruction.spots, world, vm);
        (self.effect_is_in_stretch, self.effect_is_foreseen) = (obstruction.in_stretch, obstruction.is_fatal);
        self.effect = Some(match obstruction.what {
            Ok(op) => Obstacle::Host { op, place },
            Err(doubt) => Obstacle::Interpreted { doubt, place },
        });
    }

    /// Under a `forced` back end, it is enough that calls were open to other threads.
    pub fn add_helper(&mut self, plan: &Plan, index: usize, stats: ForkStats, forced: bool) {
        match &plan.forks[index] {
            Ok(fork) => {
                self.add_loop(
                    fork.skeleton,
                    stats.held > stats.stale || forced && stats.stale == 0 && stats.offered > 0,
                    stats.held > 0,
                );
                self.forks = true;
                pyp_backends::cluster::add_shares(&mut self.ranks, &stats.ranks);
                self.was_stale |= stats.stale > 0;
            }
            Err(Hindrance::Leaf) => {}
            Err(hindrance) => self.hindrance = self.hindrance.max(Some(*hindrance)),
        }
    }
}

pub fn clues(region: &Region, world: &mut World, vm: &VirtualMachine) -> Vec<FunctionClue> {
    let skeletons = region.skeletons.iter().map(|&(code, skeleton)| (code, Found::Skeleton(skeleton)));
    let helpers = region.helper_codes.iter().enumerate().map(|(index, &code)| (code, Found::Helper(index)));
    let clue = |(code, found): (CodeId, Found)| {
        let loops = region.loops.iter().zip(0..).filter(|(it, _)| it.spot.code == code).map(|(_, source)| source);
        Some(FunctionClue { label: label(code, world, vm)?, found, loops: loops.collect() })
    };
    skeletons.chain(helpers).filter_map(clue).collect()
}

pub fn label(code: CodeId, world: &mut World, vm: &VirtualMachine) -> Option<Label> {
    Label::of(Spot { code, pc: world.decoded(code, vm).start() }, world, vm).filter(|label| label.is_function)
}

/// Completes the entry of a function.
pub fn describe(entry: &mut Entry, facts: &FunctionFacts, voice: Voice<'_>) {
    let was_compiled = !facts.skeletons.is_empty() || facts.hindrance.is_some();
    let is_overcome = facts.has_threads || facts.effect_is_foreseen && was_compiled;
    if let Some(effect) = facts.effect.as_ref().filter(|_| !is_overcome) {
        if facts.effect_is_in_stretch {
            entry.reason = format!("its long calls run one after the other, because {}", effect.cause(voice));
        } else {
            entry.backend = Tier::Interpreter;
            entry.reason = format!("its recursion is interpreted, because {}", effect.cause(voice));
        }
    } else if !facts.skeletons.is_empty() {
        let names = facts.skeletons.iter().map(Skeleton::to_string).collect::<Vec<_>>().join(", ");
        let remark = match (facts.was_stale, facts.has_threads) {
            (true, true) => ", but some calls were redone, since they read what an earlier one left changed",
            (true, false) => ", but in order, because its calls read what earlier ones left changed",
            (false, false) if facts.forks => ", on one thread",
            (false, _) => "",
        };
        entry.details.extend(facts.skeletons.iter().map(|it| ("plan", it.meaning().to_owned())));
        entry.backend = if facts.has_threads { Tier::Threads } else { entry.backend };
        entry.ranks.clone_from(&facts.ranks);
        if let Some(shares) = cluster::shares(&facts.ranks, "calls made ahead of their turn") {
            entry.backend = Tier::Cluster;
            entry.details.push(("cluster", shares));
        }
        entry.parallel = facts.is_parallel && !facts.was_stale;
        (entry.reason, entry.skeleton) = (format!("{names}{remark}"), Some(names));
    } else if let Some(hindrance) = facts.hindrance {
        entry.reason = format!("its calls run in order, because {hindrance}");
    }
}
