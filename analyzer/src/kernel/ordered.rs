//! Splits off the part of a loop that must run in order, such as a float sum or a search for a maximum.
//!
//! The kernel logs that part's operands, and a fold replays it over the log. Every operation then sees the operands
//! that it would have seen, in the same order, so the bits are the same.

use rustc_hash::FxHashMap;

use super::carried::Uses;
use super::{Commit, Kernel, Log, Refusal, Variable};
use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Binary, Block, Class, Cursor, Emit, End, Func, Op, Storage, Ty, Unary, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A sum, or a search for the best.
    Reduction,
    Recurrence,
}

/// Splits off `start` with all that depends on it. `results` are the kernel's variables, as parameters of its header.
pub fn split_off(
    kernel: &mut Kernel,
    cfg: &Cfg,
    nest: &Loop,
    uses: &Uses,
    results: &[Value],
    start: Value,
) -> Result<Kind, Refusal> {
    let part = Part::find(&kernel.body, cfg, nest, uses, start).ok_or(Refusal::CarriedVariable)?;
    let position = |param| {
        results.iter().position(|result| result == param).filter(|&it| kernel.variables[it] == Variable::Unchanged)
    };
    let variables: Vec<_> =
        part.variables.iter().map(position).collect::<Option<_>>().ok_or(Refusal::CarriedVariable)?;
    variables.iter().for_each(|&index| kernel.variables[index] = Variable::Folded);

    let body = &mut kernel.body;
    let operands =
        part.steps.iter().flat_map(|&step| body[step].args.iter().copied()).chain(part.updates.iter().copied());
    let mut logged: Vec<_> =
        operands.filter(|value| !part.members.contains(value) && !body[*value].op.is_floating()).collect();
    logged.sort_unstable();
    logged.dedup();
    let class = body.classes.push(logged.iter().map(|&value| Storage::of(body[value].ty)).collect());
    let func = Box::new(part.fold(body, class, &logged, &variables));

    let mut at = Cursor::new(body, part.block);
    let log = at.input((kernel.arguments + kernel.logs.len()) as u32, Ty::Ref);
    at.emit(Op::Append(class), &[&[log], &logged[..]].concat(), Ty::Unit);
    kernel.logs.push(Log { class, commit: Commit::Fold { func, variables } });

    // A sum compares only to compensate. A search compares the best so far as it is.
    let is_sum =
        |&step: &Value| matches!(body[step].op, Op::Binary(Binary::FAdd | Binary::FSub) | Op::Unary(Unary::Single));
    let compares = |&step: &Value| matches!(body[step].op, Op::Binary(op) if op.gives_bool() || matches!(op, Binary::Min | Binary::Max));
    let chooses = |&step: &Value| body[step].op == Op::Select || body[step].ty == Ty::Bool;
    let is_size = |value: &Value| body[*value].op == Op::Unary(Unary::FAbs);
    let compensates =
        |step: &Value| is_size(step) || chooses(step) && (!compares(step) || body[*step].args.iter().all(is_size));
    let sums = part.steps.iter().all(|step| is_sum(step) || compensates(step))
        && part.steps.iter().any(is_sum)
        && !part.updates.iter().any(is_size);
    let searches = part.steps.iter().all(|step| compares(step) || chooses(step));
    Ok(if sums || searches { Kind::Reduction } else { Kind::Recurrence })
}

/// Some variables of a loop that are all updated in one block, by pure operations, and feed nothing else.
struct Part {
    members: Vec<Value>,
    variables: Vec<Value>,
    block: Block,
    /// The operations, in order.
    steps: Vec<Value>,
    /// Each variable's value before and after them.
    before: Vec<Value>,
    updates: Vec<Value>,
}

impl Part {
    fn find(func: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, start: Value) -> Option<Part> {
        let members = members(func, nest, uses, start);
        let is_param = |value: Value| func[value].op == Op::Param;
        let block = cfg.home(*members.iter().find(|&&member| !is_param(member))?);
        let simple = |member: Value| {
            func[member].op.is_pure() && cost::cycles(func[member].op) < cost::CALL && cfg.home(member) == block
        };
        if !members.iter().all(|&member| !uses.is_condition(member) && (is_param(member) || simple(member))) {
            return None;
        }
        let among =
            |values: &[Value]| values.iter().copied().filter(|value| members.contains(value)).collect::<Vec<_>>();
        let (variables, steps) = (among(&func.blocks[nest.header].params), among(&func.blocks[block].insts));
        let mut part = Part { members, variables, block, steps, before: Vec::new(), updates: Vec::new() };
        for variable in part.variables.clone() {
            let update = part.update(func, cfg, nest, variable)?;
            part.before.push(part.trace(func, cfg, nest, variable, update)?);
            part.updates.push(update);
        }
        let operands = part.steps.iter().flat_map(|&step| &func[step].args).chain(&part.updates);
        let known =
            |value: &Value| !part.members.contains(value) || part.steps.contains(value) || part.before.contains(value);
        let there = |value: &Value| cfg.dominates(cfg.home(*value), block);
        operands.into_iter().all(|value| known(value) && there(value)).then_some(part)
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
            if block == self.block { Some(update) } else { starts.get(&block).copied() }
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
        nest.blocks.iter().copied().all(agrees).then(|| starts[&self.block])
    }

    fn fold(&self, body: &Func, class: Class, logged: &[Value], variables: &[usize]) -> Func {
        let mut func = Func::new();
        func.classes = body.classes.clone();
        let header = func.new_block();
        let state: Vec<_> =
            self.variables.iter().map(|&variable| func.new_param(header, body[variable].ty, false)).collect();
        let row = func.new_param(header, Ty::Int, false);

        let mut at = Cursor::new(&mut func, Func::ENTRY);
        let log = at.input(0, Ty::Ref);
        let rows = at.emit(Op::Len(class), &[log], Ty::Int);
        let columns: Vec<_> =
            (0..logged.len()).map(|column| at.emit(Op::Column(class, column as u8), &[log], Ty::Int)).collect();
        let mut start: Vec<_> =
            variables.iter().zip(&state).map(|(&index, &it)| at.input(1 + index as u32, at.func[it].ty)).collect();
        start.push(at.int(0));
        at.end(End::Jump(header, start));
        at.block = header;
        let more = at.lt(row, rows);
        let (step, done) = at.branch(more);
        at.func.blocks[done].end = End::Return(state.clone());

        at.block = step;
        let mut copies: FxHashMap<_, _> = self.before.iter().copied().zip(state).collect();
        for ((&value, &column), index) in logged.iter().zip(&columns).zip(0..) {
            copies.insert(value, at.emit(Op::Load(class, index), &[column, row], body[value].ty));
        }
        let copy = |at: &mut Cursor<'_>, copies: &FxHashMap<Value, Value>, value: Value| {
            copies.get(&value).copied().unwrap_or_else(|| at.func.floating(body[value].op, body[value].ty))
        };
        for &value in &self.steps {
            let args: Vec<_> = body[value].args.iter().map(|&arg| copy(&mut at, &copies, arg)).collect();
            copies.insert(value, at.emit(body[value].op, &args, body[value].ty));
        }
        let mut next: Vec<_> = self.updates.iter().map(|&update| copy(&mut at, &copies, update)).collect();
        next.push(at.with_int(Binary::Add, row, 1));
        at.end(End::Jump(header, next));
        func
    }
}

/// All that depends on `start`, and on the other variables whose old values those read.
fn members(func: &Func, nest: &Loop, uses: &Uses, start: Value) -> Vec<Value> {
    let mut members = uses.closure(start, |_, _| true);
    let others = func.blocks[nest.header].params.iter().filter(|&&param| {
        let next = &func[func.plain(next_value(func, nest, param))];
        !matches!(next.op, Op::Binary(Binary::Add | Binary::Sub) | Op::Checked(..))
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
