//! Splits off the part of a loop that must run in order, such as a float sum or a search for a maximum.
//!
//! The kernel logs that part's operands, and a fold replays it over the log. Every operation then sees the operands
//! that it would have seen, in the same order, so the bits are the same. Where [`super::regroup`] has a proof, the
//! chunks fold their own logs.

use rustc_hash::FxHashMap;

use super::carried::Uses;
use super::regroup::{self, IsExact};
use super::rows::{MOST_VALUES, Rows};
use super::{Commit, Kernel, Log, Refusal, Variable, extremes, fold};
use crate::associative::Regrouping;
use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Ty, Unary, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A sum, a product, or a search for the best.
    Reduction,
    Recurrence,
}

/// Splits off the first of `starts` with all that depends on it, or all of them if they make one associative operator.
/// `results` are the kernel's variables, as parameters of its header.
pub fn split_off(
    kernel: &mut Kernel,
    cfg: &Cfg,
    uses: &Uses,
    results: &[Value],
    starts: &[Value],
    is_exact: IsExact<'_>,
) -> Result<Kind, Refusal> {
    let carried = results.iter().zip(&kernel.variables).filter(|(_, variable)| **variable == Variable::Carried);
    let carried: Vec<_> = carried.map(|(&param, _)| param).collect();
    let (body, nest) = (&kernel.body, &cfg.loops[0]);
    let position = |param| {
        results.iter().position(|&result| result == param).filter(|&it| kernel.variables[it] == Variable::Unchanged)
    };
    let find = |starts: &[Value], allows: fn(Op) -> bool| {
        let part = Part::find(body, cfg, nest, uses, members(body, nest, uses, starts, &carried), allows)?;
        let variables: Vec<_> = part.variables.iter().copied().map(position).collect::<Option<_>>()?;
        let places: Vec<_> = part.stages.iter().map(|stage| stage.operands(body, &part.members)).collect();
        places.iter().all(|values| values.len() <= MOST_VALUES).then_some((part, variables, places))
    };
    let prove = |starts: &[Value]| {
        let (part, variables, places) = find(starts, regroup::may_be_step)?;
        let proof = regroup::prove(body, cfg, nest, &part.stages, &places, is_exact)?;
        Some(((part, variables, places), Some(proof)))
    };
    // The rows of a product of matrices do not read each other, but are less work as one operator than as several.
    let whole = prove(starts).filter(|(_, proof)| proof.as_ref().is_some_and(Regrouping::is_associative));
    let is_light = |op: Op| op.is_pure() && cost::cycles(op) < cost::CALL;
    let ((part, variables, places), proof) = whole
        .or_else(|| prove(&starts[..1]))
        .or_else(|| Some((find(&starts[..1], is_light)?, None)))
        .ok_or(Refusal::CarriedVariable)?;
    variables.iter().for_each(|&index| kernel.variables[index] = Variable::Folded);

    let body = &mut kernel.body;
    let rows = Rows::new(body, places.into_iter());
    if let Some(proof) = proof {
        for (place, stage) in part.stages.iter().enumerate() {
            rows.append(&mut Cursor::new(body, stage.block), (kernel.arguments + kernel.logs.len()) as u32, place);
            stage.drop_checks(body);
        }
        kernel
            .logs
            .push(Log { class: rows.class, commit: regroup::build(body, &proof, &rows, variables, kernel.arguments) });
        return Ok(if proof.is_associative() { Kind::Reduction } else { Kind::Recurrence });
    }
    let func = Box::new(fold::build(body, &part.stages, &rows, &variables));
    let (word, mut filtered) = ((kernel.arguments + kernel.logs.len()) as u32, false);
    for (place, stage) in part.stages.iter().enumerate() {
        let mut at = Cursor::new(body, stage.block);
        let starts =
            variables.iter().zip(&stage.before).map(|(&index, &it)| at.input(1 + index as u32, at.func[it].ty));
        let starts: Vec<_> = starts.collect();
        // With several stages, another might make the best worse again.
        if part.stages.len() == 1
            && let Some(matters) = extremes::may_improve(&mut at, &stage.before, &stage.updates, &starts, &part.members)
        {
            let rest = at.func.split_block(stage.block, at.func.blocks[stage.block].insts.len());
            let arms = at.branch(matters);
            <[_; 2]>::from(arms).into_iter().for_each(|arm| at.func.blocks[arm].end = End::Jump(rest, Vec::new()));
            (at.block, filtered) = (arms.0, true);
        }
        rows.append(&mut at, word, place);
    }
    kernel.logs.push(Log { class: rows.class, commit: Commit::Fold { func, variables, filtered } });
    if part.stages.iter().any(|stage| stage.reads_a_last_value(body)) {
        return Ok(Kind::Recurrence);
    }
    let steps: Vec<_> = part.stages.iter().flat_map(|stage| stage.steps.clone()).collect();
    let updates: Vec<_> = part.stages.iter().flat_map(|stage| stage.updates.clone()).collect();
    Ok(kind(body, &part.members, &steps, &updates))
}

fn kind(body: &Func, members: &[Value], steps: &[Value], updates: &[Value]) -> Kind {
    // A sum compares only to compensate. A search compares the best so far as it is.
    let is_sum =
        |&step: &Value| matches!(body[step].op, Op::Binary(Binary::FAdd | Binary::FSub) | Op::Unary(Unary::Single));
    let compares = |&step: &Value| matches!(body[step].op, Op::Binary(op) if op.gives_bool() || matches!(op, Binary::Min | Binary::Max));
    let chooses = |&step: &Value| body[step].op == Op::Select || body[step].ty == Ty::Bool;
    let is_size = |value: &Value| body[*value].op == Op::Unary(Unary::FAbs);
    let compensates =
        |step: &Value| is_size(step) || chooses(step) && (!compares(step) || body[*step].args.iter().all(is_size));
    let takes_a_term = |&step: &Value| match (body[step].op, &body[step].args[..]) {
        (Op::Binary(Binary::FSub), [_, term]) => !members.contains(term),
        (Op::Binary(_), [a, b]) => members.contains(a) != members.contains(b),
        (_, args) => body[step].op != Op::Select || !members.contains(&args[0]),
    };
    let computes_with_a_size =
        |step: &Value| !compares(step) && body[*step].args.iter().any(|arg| steps.contains(arg) && is_size(arg));
    let sums = steps.iter().all(|step| is_sum(step) || compensates(step))
        && steps.iter().any(is_sum)
        && !updates.iter().any(is_size)
        && !steps.iter().any(computes_with_a_size)
        && (steps.iter().any(is_size) || steps.iter().all(takes_a_term));
    let searches = steps.iter().all(|step| compares(step) || chooses(step));
    let multiplies =
        |step: &Value| matches!(body[*step].op, Op::Binary(Binary::FMul) | Op::Select) && takes_a_term(step);
    if sums || searches || steps.iter().all(multiplies) { Kind::Reduction } else { Kind::Recurrence }
}

/// Some variables of a loop that are updated by simple operations, and feed nothing else.
/// One may be updated in several blocks, or several in one.
struct Part {
    members: Vec<Value>,
    variables: Vec<Value>,
    stages: Vec<Stage>,
}

/// What one block does to them.
pub struct Stage {
    block: Block,
    /// The operations, in order.
    pub steps: Vec<Value>,
    /// Each variable's value before and after them.
    pub before: Vec<Value>,
    pub updates: Vec<Value>,
}

impl Stage {
    /// Whether it uses a variable that it then overwrites, as in `change += x - previous; previous = x`.
    fn reads_a_last_value(&self, func: &Func) -> bool {
        self.before.iter().zip(&self.updates).any(|(&old, update)| {
            let mut derived = vec![old];
            for &step in &self.steps {
                derived.extend(func[step].args.iter().any(|arg| derived.contains(arg)).then_some(step));
            }
            !derived.contains(update) && (derived.len() > 1 || self.updates.contains(&old))
        })
    }

    /// Its steps are no longer the kernel's, and nothing but their checks would keep them there.
    fn drop_checks(&self, func: &mut Func) {
        for &step in &self.steps {
            if let Op::Checked(op, _) = func[step].op {
                func.values[step].op = Op::Binary(op);
            }
        }
    }

    /// What it needs from the rest of the iteration.
    fn operands(&self, func: &Func, members: &[Value]) -> Vec<Value> {
        let all = self.steps.iter().flat_map(|&step| &func[step].args).chain(&self.updates).copied();
        let mut operands: Vec<_> = all.filter(|it| !members.contains(it) && !func[*it].op.is_floating()).collect();
        operands.sort_unstable();
        operands.dedup();
        operands
    }
}

impl Part {
    fn find(
        func: &Func,
        cfg: &Cfg,
        nest: &Loop,
        uses: &Uses,
        members: Vec<Value>,
        allows: fn(Op) -> bool,
    ) -> Option<Part> {
        let simple = |op: Op| op == Op::Param || allows(op);
        if !members.iter().all(|&member| !uses.is_condition(member) && simple(func[member].op)) {
            return None;
        }
        let among =
            |values: &[Value]| values.iter().copied().filter(|value| members.contains(value)).collect::<Vec<_>>();
        let stage = |&block: &Block| Stage {
            block,
            steps: among(&func.blocks[block].insts),
            before: Vec::new(),
            updates: Vec::new(),
        };
        let stages = nest.blocks.iter().map(stage).filter(|stage| !stage.steps.is_empty()).collect();
        let mut part = Part { variables: among(&func.blocks[nest.header].params), members, stages };
        match (part.stages.len(), part.variables.clone()) {
            (1, variables) => {
                for variable in variables {
                    let update = part.update(func, cfg, nest, variable)?;
                    let before = part.trace(func, cfg, nest, variable, update)?;
                    part.stages[0].before.push(before);
                    part.stages[0].updates.push(update);
                }
            }
            (2.., variables) if variables.len() == 1 => part.trace_back(func, cfg, nest)?,
            _ => return None,
        }
        let is_whole = |stage: &Stage| {
            let known =
                |it: &Value| !part.members.contains(it) || stage.steps.contains(it) || stage.before.contains(it);
            let mut operands = stage.steps.iter().flat_map(|&step| &func[step].args).chain(&stage.updates);
            operands.all(|value| known(value) && cfg.dominates(cfg.home(*value), stage.block))
        };
        part.stages.iter().all(is_whole).then_some(part)
    }

    /// Follows the only variable from the end of an iteration to its start, through every stage on each path.
    fn trace_back(&mut self, func: &Func, cfg: &Cfg, nest: &Loop) -> Option<()> {
        let mut pending = vec![(nest.latch(), next_value(func, nest, self.variables[0]))];
        let mut ends = FxHashMap::default();
        while let Some((block, mut value)) = pending.pop() {
            if let Some(known) = ends.insert(block, value) {
                (known == value).then_some(())?;
                continue;
            }
            if let Some(stage) = self.stages.iter_mut().find(|stage| stage.block == block) {
                stage.steps.contains(&value).then_some(())?;
                stage.updates.push(value);
                let mut operands = stage.steps.iter().flat_map(|&step| func[step].args.iter().copied());
                value = operands.find(|it| self.members.contains(it) && !stage.steps.contains(it))?;
                stage.before.push(value);
            }
            let index = func.blocks[block].params.iter().position(|&param| param == value);
            (self.members.contains(&value) && (block != nest.header || value == self.variables[0])).then_some(())?;
            let arriving = |&pred: &Block| (pred, index.map_or(value, |index| func.jump_args(pred)[index]));
            pending.extend(cfg.preds[block].iter().filter(|_| block != nest.header).map(arriving));
        }
        Some(())
    }

    /// The one new value that may reach the latch in place of `variable`.
    fn update(&self, func: &Func, cfg: &Cfg, nest: &Loop, variable: Value) -> Option<Value> {
        let (mut pending, mut seen, mut found) = (vec![next_value(func, nest, variable)], vec![variable], Vec::new());
        while let Some(value) = pending.pop() {
            if seen.contains(&value) {
                continue;
            }
            seen.push(value);
            match func[value].op == Op::Param && self.members.contains(&value) && cfg.home(value) != nest.header {
                true => pending.extend(cfg.sources(func, value)),
                false => found.push(value),
            }
        }
        (found.len() == 1).then(|| found[0])
    }

    /// Follows `variable` through the loop, to show that it changes in this part's block and nowhere else.
    /// Gives the value that it has on entering that block.
    fn trace(&self, func: &Func, cfg: &Cfg, nest: &Loop, variable: Value, update: Value) -> Option<Value> {
        let mut starts: FxHashMap<Block, Value> = [(nest.header, variable)].into_iter().collect();
        let end = |starts: &FxHashMap<_, _>, block| {
            if block == self.stages[0].block { Some(update) } else { starts.get(&block).copied() }
        };
        for &block in &nest.blocks[1..] {
            let holds_it = |param: &Value| {
                let mut forward = cfg.preds[block]
                    .iter()
                    .zip(cfg.sources(func, *param))
                    .filter(|(pred, _)| !cfg.goes_back(**pred, block));
                self.members.contains(param) && forward.all(|(&pred, arg)| end(&starts, pred) == Some(arg))
            };
            let start = func.blocks[block].params.iter().copied().find(holds_it);
            starts.insert(block, start.or_else(|| end(&starts, cfg.preds[block][0]))?);
        }
        let agrees = |block: Block| {
            let arrives = |pred| match func.blocks[block].params.iter().position(|&param| param == starts[&block]) {
                Some(index) => func.jump_args(pred)[index],
                None => starts[&block],
            };
            cfg.preds[block].iter().all(|&pred| !nest.contains(pred) || end(&starts, pred) == Some(arrives(pred)))
        };
        nest.blocks.iter().copied().all(agrees).then(|| starts[&self.stages[0].block])
    }
}

/// All that depends on `starts`, and on the other variables whose old values those read, but for the `carried`.
fn members(func: &Func, nest: &Loop, uses: &Uses, starts: &[Value], carried: &[Value]) -> Vec<Value> {
    let mut members: Vec<_> = starts.iter().flat_map(|&start| uses.closure(start, |_, _| true)).collect();
    let others = func.blocks[nest.header].params.iter().filter(|&&param| {
        let next = &func[func.plain(next_value(func, nest, param))];
        !carried.contains(&param) && !matches!(next.op, Op::Binary(Binary::Add | Binary::Sub) | Op::Checked(..))
    });
    let mut others: Vec<_> = others.map(|&param| uses.closure(param, |_, _| true)).collect();
    while let Some(index) = others.iter().position(|other| other.iter().any(|value| members.contains(value))) {
        members.extend(others.swap_remove(index));
    }
    members.sort_unstable();
    members.dedup();
    members
}

fn next_value(func: &Func, nest: &Loop, param: Value) -> Value {
    let index = func.blocks[nest.header].params.iter().position(|&other| other == param).expect("a parameter");
    func.jump_args(nest.latch())[index]
}
