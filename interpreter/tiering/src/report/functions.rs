//! What the report says of a function: the skeleton that was found in it, or what stood in the way.

use std::collections::BTreeSet;

use pyp_analyzer::skeleton::Skeleton;
use pyp_lifter::{CodeId, Region, Spot};
use rustpython_vm::VirtualMachine;

use super::source::Label;
use super::{Entry, Tier};
use crate::world::World;

/// A function that a region has taken in.
pub struct FunctionClue {
    pub label: Label,
    pub skeleton: Skeleton,
    /// The region's source loops that lie in it.
    pub loops: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct FunctionFacts {
    pub skeletons: BTreeSet<Skeleton>,
    /// What the kernels of its loops did.
    pub has_threads: bool,
    pub is_parallel: bool,
}

pub fn clues(region: &Region, world: &mut World, vm: &VirtualMachine) -> Vec<FunctionClue> {
    let clue = |&(code, skeleton): &(CodeId, Skeleton)| {
        let loops = region.loops.iter().zip(0..).filter(|(it, _)| it.spot.code == code).map(|(_, source)| source);
        Some(FunctionClue { label: label(code, world, vm)?, skeleton, loops: loops.collect() })
    };
    region.skeletons.iter().filter_map(clue).collect()
}

fn label(code: CodeId, world: &mut World, vm: &VirtualMachine) -> Option<Label> {
    Label::of(Spot { code, pc: world.decoded(code, vm).start() }, world, vm).filter(|label| label.is_function)
}

/// Completes the entry of a function.
pub fn describe(entry: &mut Entry, facts: &FunctionFacts) {
    if facts.skeletons.is_empty() {
        return;
    }
    let names = facts.skeletons.iter().map(Skeleton::to_string).collect::<Vec<_>>().join(", ");
    entry.details.extend(facts.skeletons.iter().map(|it| ("plan", it.meaning().to_owned())));
    entry.backend = if facts.has_threads { Tier::Threads } else { entry.backend };
    (entry.parallel, entry.reason, entry.skeleton) = (facts.is_parallel, names.clone(), Some(names));
}
