//! Distributes a loop of which only a part is a recurrence, and overlaps its chunks (doacross).
//!
//! ```python
//! for i in range(1, n):
//!     mean[i] = 0.9 * mean[i - 1] + 0.1 * x[i]
//!     out[i] = solve(mean[i])
//! ```
//!
//! A chunk runs up to three loops over its iterations: what the recurrence needs, the recurrence, and what needs it.
//! Only the second waits for the chunk before, and the other two may have lanes. A value that a later loop uses is
//! expanded into a sequence as long as the chunk. The run-time stage must show that the classes which are not named as
//! tied carry no dependence, and that no two iterations write one element.

use rustc_hash::FxHashMap;

use super::Relay;
use super::copy::{Copier, Plain, enter, go_on_if};
use super::parts::{self, Kind, Part, Stage};
use crate::cfg::Cfg;
use crate::cost;
use crate::ir::{Binary, Block, Class, Cursor, Emit, End, Func, Op, SeqOp, Storage, Ty, Value};
use crate::kernel::carried::{Role, Uses};
use crate::kernel::{Kernel, Variable};
use crate::lanes::Loops;
use crate::passes::tidy;

/// Lets the variable that feeds most of the loop stay a recurrence, in the hope that the rest can be split from it.
/// `results` are the kernel's variables, as parameters of its header.
pub(crate) fn carry(kernel: &mut Kernel, cfg: &Cfg, uses: &Uses, results: &[Value]) -> Option<()> {
    let (func, nest) = (&kernel.body, &cfg.loops[0]);
    (cost::iteration(func, cfg, nest) >= cost::WORTH_A_STAGE).then_some(())?;
    let is_open = |&index: &usize| {
        kernel.variables[index] == Variable::Unchanged
            && func[results[index]].op == Op::Param
            && matches!(Role::of(func, cfg, nest, uses, results[index]), Role::Carried)
    };
    let reach = |&index: &usize| uses.closure(results[index], |_, _| true).len();
    let index = (0..kernel.variables.len()).filter(is_open).max_by_key(reach)?;
    // A sequence that one chunk made may be freed before the next has it.
    (func[results[index]].ty != Ty::Ref).then(|| kernel.variables[index] = Variable::Carried)
}

/// Whether the kernel is worth splitting, if no class is tied.
pub fn is_promising(kernel: &Kernel) -> bool {
    let mut func = kernel.body.clone();
    let cfg = Cfg::new(&func);
    Plain::of(&mut func, &cfg, &cfg.loops[0]).is_some_and(|plain| parts::find(&func, &cfg, &plain, &[]).is_some())
}

pub fn build(kernel: &Kernel, tied: &[Class], relay: &Relay) -> Option<Loops> {
    let mut old = kernel.body.clone();
    let cfg = Cfg::new(&old);
    let plain = Plain::of(&mut old, &cfg, &cfg.loops[0])?;
    let parts = parts::find(&old, &cfg, &plain, tied)?;
    let End::Return(results) = &old.blocks[plain.test.leave].end else { return None };
    let carried = kernel.variables.iter().enumerate().filter(|(_, variable)| **variable == Variable::Carried);
    let is_param = |(word, _)| Some((word, plain.params.iter().position(|&param| param == results[word])?));
    let carried: Vec<(usize, usize)> = carried.map(is_param).collect::<Option<_>>()?;
    let is_in_order = |&(_, index): &(usize, usize)| {
        parts
            .iter()
            .any(|part| matches!(part.kind, Kind::Variable(it) if it == index) && part.stage == Some(Stage::InOrder))
    };
    carried.iter().all(is_in_order).then_some(())?;

    let mut body = old.clone();
    let mut at = Cursor::new(&mut body, plain.nest.preheader());
    let first = old.jump_args(plain.nest.preheader());
    let trips = plain.trips(&mut at, &Copier::new(&old), first);
    let expanded = expand(&mut at, &parts, trips);
    let mut builder = Builder { at, old: &old, plain: &plain, parts: &parts, trips, expanded, values: first.to_vec() };

    let mut independent = Vec::from_iter(builder.stage(Stage::Before));
    let handed = relay.wait_for_end(&mut builder.at);
    let place = |at: &mut Cursor<'_>, word: usize| [at.with_int(Binary::Add, handed, 8 * word as i64), at.int(0)];
    for &(word, index) in &carried {
        // A boolean is the low byte of its word.
        let (place, ty) = (place(&mut builder.at, word), old[plain.params[index]].ty);
        builder.values[index] = builder.at.emit(Op::Read(Storage::of(ty)), &place, ty);
    }
    let in_order = Vec::from_iter(builder.stage(Stage::InOrder));
    for &(word, index) in &carried {
        let ([base, offset], value) = (place(&mut builder.at, word), builder.values[index]);
        builder.at.emit(Op::Write(Storage::of(old[plain.params[index]].ty)), &[base, offset, value], Ty::Unit);
    }
    relay.finish(&mut builder.at);
    independent.extend(builder.stage(Stage::After));

    // The old loop is entered with nothing left to do.
    let Builder { mut at, mut values, .. } = builder;
    for (value, step) in values.iter_mut().zip(&plain.steps).filter_map(|(value, step)| Some((value, (*step)?))) {
        let distance = at.mul(trips, step);
        *value = at.add(*value, distance);
    }
    at.end(End::Jump(plain.nest.header, values));
    body.blocks[plain.nest.header].end = End::Jump(plain.test.leave, Vec::new());
    independent.iter().for_each(|&header| body.blocks[header].source = Some(kernel.source));
    tidy(&mut body);
    Some(Loops { body, independent, in_order })
}

/// A value that a later stage than its own uses, and the column that holds it for each iteration.
struct Expanded {
    value: Value,
    stage: Stage,
    class: Class,
    column: Value,
}

fn expand(at: &mut Cursor<'_>, parts: &[Part], trips: Value) -> Vec<Expanded> {
    let mut last_use = FxHashMap::default();
    for part in parts {
        for &used in &part.uses {
            let stage = last_use.entry(used).or_insert(part.stage);
            *stage = part.stage.max(*stage);
        }
    }
    let defined = parts.iter().flat_map(|part| part.defines.iter().filter_map(|&value| Some((value, part.stage?))));
    let crossing = defined.filter(|(value, stage)| last_use.get(value).is_some_and(|&last| last > Some(*stage)));
    let expand = |(value, stage): (Value, Stage)| {
        let class = at.func.classes.push(vec![Storage::of(at.func[value].ty)]);
        let seq = at.emit(Op::Seq(SeqOp::Zeros, class), &[trips], Ty::Ref);
        Expanded { value, stage, class, column: at.emit(Op::Column(class, 0), &[seq], Ty::Int) }
    };
    crossing.map(expand).collect()
}

struct Builder<'a> {
    at: Cursor<'a>,
    old: &'a Func,
    plain: &'a Plain<'a>,
    parts: &'a [Part],
    trips: Value,
    expanded: Vec<Expanded>,
    /// For each parameter of the old loop: its last value once its stage has run, or else its first.
    values: Vec<Value>,
}

impl Builder<'_> {
    /// Builds the loop of a stage, if that has any parts. Gives its header.
    fn stage(&mut self, stage: Stage) -> Option<Block> {
        self.parts.iter().find(|part| part.stage == Some(stage))?;
        let (at, plain, mut copier) = (&mut self.at, self.plain, Copier::new(self.old));
        let start = self.values.iter().copied().chain([at.int(0)]).collect();
        let (header, params) = enter(at, start);
        let iteration = params[plain.params.len()];
        let more = at.lt(iteration, self.trips);
        let done = go_on_if(at, more);
        copier.define(&plain.params, &params);
        for it in self.expanded.iter().filter(|it| it.stage < stage) {
            let loaded = at.emit(Op::Load(it.class, 0), &[it.column, iteration], self.old[it.value].ty);
            copier.define(&[it.value], &[loaded]);
        }
        let mut own = Vec::new();
        for part in self.parts.iter().filter(|part| part.stage.is_none_or(|it| it == stage)) {
            match &part.kind {
                Kind::Variable(index) => own.push(*index),
                Kind::Inst(value) => copier.inst(at, *value),
                Kind::Region(blocks, to) => {
                    let results = copier.onward(at, blocks, *to);
                    copier.define(&self.old.blocks[*to].params, &results);
                }
            }
        }
        for it in self.expanded.iter().filter(|it| it.stage == stage) {
            at.emit(Op::Store(it.class, 0), &[it.column, iteration, copier.value(it.value)], Ty::Unit);
        }
        let mut next = params.clone();
        for (value, step) in next.iter_mut().zip(&plain.steps).filter_map(|(value, step)| Some((value, (*step)?))) {
            *value = at.add(*value, step);
        }
        for index in own {
            next[index] = copier.value(self.old.jump_args(plain.nest.latch())[index]);
            self.values[index] = params[index];
        }
        next[plain.params.len()] = at.with_int(Binary::Add, iteration, 1);
        at.end(End::Jump(header, next));
        at.block = done;
        Some(header)
    }
}
