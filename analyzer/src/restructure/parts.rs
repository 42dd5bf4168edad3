//! Cuts an iteration into parts, and finds those that a recurrence ties to the iteration before.
//!
//! A part is a variable, an instruction that every iteration runs once, or a whole branch or inner loop. Those on a
//! path from a recurrence to a recurrence must run in order. The others come before all of those, or after.

use rustc_hash::FxHashMap;

use super::copy::Plain;
use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Block, Class, Func, Op, Ty, Value};
use crate::kernel::carried::{Role, Uses};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Before,
    InOrder,
    After,
}

pub enum Kind {
    /// The parameter of the header at this position.
    Variable(usize),
    Inst(Value),
    /// From the end of the first of these blocks to the start of that one.
    Region(Vec<Block>, Block),
}

pub struct Part {
    pub kind: Kind,
    /// `None` if it is cheap and needs only counters and what the loop leaves alone, so that each stage repeats it.
    pub stage: Option<Stage>,
    pub defines: Vec<Value>,
    pub uses: Vec<Value>,
    insts: Vec<Value>,
}

/// The parts in their order, if enough of the work is outside the recurrences.
/// Through the classes in `tied`, one iteration may touch an element that another writes.
pub fn find(func: &Func, cfg: &Cfg, plain: &Plain<'_>, tied: &[Class]) -> Option<Vec<Part>> {
    let nest = plain.nest;
    // What an iteration makes could be freed between two stages.
    if !nest.insts(func).all(|value| is_movable(func[value].op)) {
        return None;
    }
    let mut parts = cut(func, cfg, plain);
    let needs = needs(func, &mut parts);
    let uses = Uses::new(func, nest);
    let is_recurrent = |part: &Part| match part.kind {
        Kind::Variable(index) => matches!(Role::of(func, cfg, nest, &uses, plain.params[index]), Role::Carried),
        _ => part.insts.iter().any(|&value| touch(func[value].op).is_some_and(|(class, _)| tied.contains(&class))),
    };
    let recurrent: Vec<_> = parts.iter().map(is_recurrent).collect();
    let follows = spread(recurrent.clone(), needs.iter().map(|&(part, needed)| (needed, part)));
    let precedes = spread(recurrent, needs.iter().copied());

    let mut cycles = [0.0; 3];
    for (index, part) in parts.iter_mut().enumerate().filter(|(_, part)| part.stage.is_some()) {
        let stage = match (follows[index], precedes[index]) {
            (false, _) => Stage::Before,
            (true, true) => Stage::InOrder,
            (true, false) => Stage::After,
        };
        let weight = |value| cfg.innermost(cfg.home(value)).map_or(1.0, |it| cost::weight(&cfg.loops[it]));
        let work = part.insts.iter().map(|&value| cost::cycles(func[value].op) * weight(value) / cost::weight(nest));
        cycles[stage as usize] += work.sum::<f64>();
        part.stage = Some(stage);
    }
    for stage in [Stage::Before, Stage::After] {
        if cycles[stage as usize] < cost::WORTH_A_STAGE {
            cycles[Stage::InOrder as usize] += std::mem::take(&mut cycles[stage as usize]);
            parts.iter_mut().filter(|it| it.stage == Some(stage)).for_each(|it| it.stage = Some(Stage::InOrder));
        }
    }
    let [before, in_order, after] = cycles;
    (before + after > in_order).then_some(parts)
}

fn is_movable(op: Op) -> bool {
    op.is_pure()
        || op.exit().is_some()
        || touch(op).is_some()
        || matches!(op, Op::Within(..) | Op::Below | Op::Len(_) | Op::Column(..) | Op::Patch(_))
}

/// The class whose elements it touches, and whether it changes any.
fn touch(op: Op) -> Option<(Class, bool)> {
    match op {
        Op::Load(class, _) => Some((class, false)),
        Op::Store(class, _) | Op::Append(class) => Some((class, true)),
        _ => None,
    }
}

fn cut(func: &Func, cfg: &Cfg, plain: &Plain<'_>) -> Vec<Part> {
    let nest = plain.nest;
    let part = |kind, defines, uses, insts| Part { kind, stage: Some(Stage::Before), defines, uses, insts };
    let next = func.jump_args(nest.latch());
    let variable = |index: usize| part(Kind::Variable(index), vec![plain.params[index]], vec![next[index]], Vec::new());
    let mut parts: Vec<_> = (0..next.len()).filter(|&index| plain.steps[index].is_none()).map(variable).collect();

    let is_routine = |&block: &Block| cfg.depth(block) == nest.depth && cfg.dominates(block, nest.latch());
    let spine: Vec<_> = nest.blocks.iter().copied().filter(is_routine).collect();
    for (index, &block) in spine.iter().enumerate() {
        let inst = |&value: &Value| part(Kind::Inst(value), vec![value], func[value].args.to_vec(), vec![value]);
        parts.extend(func.blocks[block].insts.iter().map(inst));
        let Some(&to) = spine.get(index + 1).filter(|_| block != nest.header) else { continue };
        let is_between = |&other: &Block| cfg.dominates(block, other) && !cfg.dominates(to, other);
        let blocks: Vec<_> = nest.blocks.iter().copied().filter(is_between).collect();
        let insts: Vec<_> = blocks[1..].iter().flat_map(|&it| &func.blocks[it].insts).copied().collect();
        let params = blocks[1..].iter().chain([&to]).flat_map(|&it| &func.blocks[it].params);
        let passed = blocks.iter().flat_map(|&it| func.blocks[it].end.values());
        let uses = insts.iter().flat_map(|&value| &func[value].args).chain(passed).copied().collect();
        let defines = params.chain(&insts).copied().collect();
        parts.push(part(Kind::Region(blocks, to), defines, uses, insts));
    }
    parts
}

/// Each part with another that may not be in a later stage. Also marks the parts that every stage repeats.
///
/// A guard needs no more than the access or the division that it protects, so it is never in a later stage than that.
fn needs(func: &Func, parts: &mut [Part]) -> Vec<(usize, usize)> {
    let touches = |part: &Part| part.insts.iter().filter_map(|&value| touch(func[value].op)).collect::<Vec<_>>();
    let touches: Vec<_> = parts.iter().map(touches).collect();
    let is_written = |class| touches.iter().flatten().any(|&it| it == (class, true));
    let (mut owners, mut tests, mut needs) = (FxHashMap::default(), Vec::new(), Vec::new());
    for (index, part) in parts.iter_mut().enumerate() {
        // What control flow has shown of an integer may rest on a branch that has since become a guard.
        let relies = part.insts.iter().any(|&value| matches!(func[value].op, Op::Within(..) | Op::Below));
        let relies = relies && !tests.is_empty();
        needs.extend(tests.iter().filter(|_| relies).map(|&test| (index, test)));
        if let Kind::Inst(value) = part.kind {
            let op = func[value].op;
            let is_cheap = cost::cycles(op) < cost::CALL && !matches!(op, Op::Patch(_));
            let is_steady = touch(op).is_none_or(|(class, _)| !is_written(class));
            if is_cheap && is_steady && !relies && !part.uses.iter().any(|used| owners.contains_key(used)) {
                part.stage = None;
                continue;
            }
            if matches!(op, Op::Guard(_)) && func[value].ty == Ty::Unit && !is_about_floats(func, part.uses[0]) {
                tests.push(index);
            }
        }
        owners.extend(part.defines.iter().map(|&value| (value, index)));
    }
    for (index, part) in parts.iter().enumerate() {
        needs.extend(part.uses.iter().filter_map(|used| Some((index, *owners.get(used)?))));
        for &(class, writes) in &touches[index] {
            let clashes = |&other: &usize| touches[other].iter().any(|it| it.0 == class && (writes || it.1));
            let appends = part.insts.iter().any(|&value| func[value].op == Op::Append(class));
            for earlier in (0..index).filter(clashes) {
                needs.push((index, earlier));
                // Two appends to one log take turns.
                needs.extend(appends.then_some((earlier, index)));
            }
        }
    }
    needs
}

fn is_about_floats(func: &Func, condition: Value) -> bool {
    match func[condition].args[..] {
        [negated] if func[negated].ty == Ty::Bool => is_about_floats(func, negated),
        [first, ..] => func[first].ty == Ty::Float,
        [] => false,
    }
}

/// Marks all that can be reached from what is marked.
fn spread(mut marked: Vec<bool>, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut targets = vec![Vec::new(); marked.len()];
    edges.for_each(|(from, to)| targets[from].push(to));
    let mut pending: Vec<_> = (0..marked.len()).filter(|&index| marked[index]).collect();
    while let Some(from) = pending.pop() {
        pending.extend(targets[from].iter().filter(|&&to| !std::mem::replace(&mut marked[to], true)));
    }
    marked
}
