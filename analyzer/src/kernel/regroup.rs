//! Folds by an operator that [`crate::associative`] can prove, so that each chunk reduces its own log.
//!
//! What is left to do in order is one step for each chunk. A summary or a step that outgrows 64 bits fails the chunk.
//! Where only the loop in order would have, the result is still that of Python's integers.

use super::Commit;
use super::extract::FAIL;
use super::fold::Replay;
use super::ordered::Stage;
use super::rows::Rows;
use crate::associative::{self, Expr, Leaf, Regrouping, Start};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Class, Cursor, Emit, End, Exit, Func, Math, Op, SeqOp, Ty, Value};
use crate::passes;

/// The most operations in a step, counting each as often as it is used.
const LARGEST: usize = 120;

/// Says whether an operation of a kernel that might wrap, or take its operands as unsigned, never does.
pub type IsExact<'a> = &'a dyn Fn(Value) -> bool;

/// Whether an operation may be part of such a fold.
pub fn may_be_step(op: Op) -> bool {
    op.is_pure() || matches!(op, Op::Checked(..) | Op::Seq(SeqOp::Concat, _))
}

/// `terms` are the values that each stage logs.
pub fn prove(
    body: &Func,
    cfg: &Cfg,
    nest: &Loop,
    stages: &[Stage],
    terms: &[Vec<Value>],
    is_exact: IsExact<'_>,
) -> Option<Regrouping> {
    let step = |(stage, terms): (&Stage, &Vec<Value>)| {
        let mut reader = Reader { body, stage, terms, is_exact, size: 0 };
        stage.updates.iter().map(|&update| reader.read(update)).collect::<Option<Vec<_>>>()
    };
    let steps: Vec<_> = stages.iter().zip(terms).map(step).collect::<Option<_>>()?;
    let proof = associative::prove(&steps, terms[0].len())?;
    if stages[0].before.iter().all(|&variable| body[variable].ty == Ty::Int) {
        return Some(proof);
    }
    // Sequences are read later than the program reads them. So none may change once it is whole.
    let (class, _) = concatenation(&proof)?;
    let is_building = |value: Value| {
        let (target, home) = (body[value].args[0], cfg.home(value));
        let position = |value| body.blocks[home].insts.iter().position(|&other| other == value);
        body[target].op.allocates()
            && cfg.home(target) == home
            && position(stages[0].updates[0]).is_none_or(|step| position(value) < Some(step))
    };
    let changes = |value: &Value| body[*value].op.writes().or(body[*value].op.resizes()) == Some(class);
    nest.insts(body).filter(changes).all(is_building).then_some(proof)
}

/// The class, and whether terms go at the front, if the operator only joins a sequence to the variable.
fn concatenation(proof: &Regrouping) -> Option<(Class, bool)> {
    match &proof.apply[..] {
        [Expr::Op(Op::Seq(SeqOp::Concat, class), operands)] => match operands[..] {
            [Expr::Leaf(Leaf::State(_)), Expr::Leaf(Leaf::Summary(_))] => Some((*class, false)),
            [Expr::Leaf(Leaf::Summary(_)), Expr::Leaf(Leaf::State(_))] => Some((*class, true)),
            _ => None,
        },
        _ => None,
    }
}

struct Reader<'a> {
    body: &'a Func,
    stage: &'a Stage,
    terms: &'a [Value],
    is_exact: IsExact<'a>,
    size: usize,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Expr> {
        use Binary::*;
        let (inst, position) = (&self.body[value], |all: &[Value]| all.iter().position(|&it| it == value));
        if let Some(leaf) = position(&self.stage.before).map(Leaf::State).or(position(self.terms).map(Leaf::Term)) {
            return Some(Expr::Leaf(leaf));
        }
        self.size += 1;
        let op = match inst.op {
            _ if self.size > LARGEST || inst.ty == Ty::Float => return None,
            Op::Const(bits) => return Some(Expr::Const(bits.cast_signed())),
            Op::Input(word) => return Some(Expr::Leaf(Leaf::Fixed(word))),
            _ if inst.ty == Ty::Bool => return None,
            Op::Binary(Shl) => {
                let factor = Expr::Const(1 << self.body.int_constant(inst.args[1])?);
                return Some(Expr::machine(Mul, self.read(inst.args[0])?, factor));
            }
            Op::Binary(op @ (Add | Sub | Mul)) if (self.is_exact)(value) => Op::Checked(op, Exit::default()),
            Op::Binary(URem) if (self.is_exact)(value) => Op::Binary(FloorMod),
            Op::Binary(FloorMod) if self.body.int_constant(inst.args[1]).is_some_and(|it| it < 0) => return None,
            op => op,
        };
        Some(Expr::Op(op, inst.args.iter().map(|&arg| self.read(arg)).collect::<Option<_>>()?))
    }
}

/// `variables` are positions among the kernel's, which has so many `arguments`.
pub fn build(body: &Func, proof: &Regrouping, rows: &Rows, variables: Vec<usize>, arguments: usize) -> Commit {
    let state = |at: &mut Cursor<'_>, ty| variables.iter().map(|&index| at.input(1 + index as u32, ty)).collect();
    let finished = |mut func: Func| {
        passes::tidy(&mut func);
        Box::new(func)
    };
    let mut commit = Func::new();
    commit.classes = body.classes.clone();
    let mut summary = commit.clone();
    let mut at = Cursor::new(&mut commit, Func::ENTRY);
    if let Some((class, at_front)) = concatenation(proof) {
        let before: Vec<_> = state(&mut at, Ty::Ref);
        join_all(&mut at, rows, class, at_front, before[0]);
        return Commit::Fold { func: finished(commit), variables, filtered: false };
    }

    let before: Vec<_> = state(&mut at, Ty::Int);
    let given: Vec<_> = (0..=proof.steps[0].len()).map(|it| at.input((arguments + it) as u32, Ty::Int)).collect();
    let (count, words) = (given[0], &given[1..]);
    return_if_empty(&mut at, count, before.clone());
    if let Start::Constants(start) = &proof.start {
        let start: Vec<_> = start.iter().map(|&word| at.int(word)).collect();
        for (expr, &variable) in proof.apply.iter().zip(&before) {
            let again = Writer { at: &mut at, state: &before, summary: &start, terms: &[] }.write(expr, Ty::Int);
            let is_same = at.eq(again, variable);
            fail_unless(&mut at, is_same);
        }
    }
    let after = Writer { at: &mut at, state: &before, summary: words, terms: &[] }.write_all(&proof.apply);
    at.end(End::Return(after));
    sum_up(&mut Cursor::new(&mut summary, Func::ENTRY), proof, rows);
    Commit::Regrouped { sum_up: finished(summary), apply: finished(commit), variables }
}

/// Returns the number of rows, and their summary.
fn sum_up(at: &mut Cursor<'_>, proof: &Regrouping, rows: &Rows) {
    let (replay, zero) = (Replay::new(at, rows), at.int(0));
    return_if_empty(at, replay.count, vec![zero; 1 + proof.steps[0].len()]);
    let (first, start) = match &proof.start {
        Start::Constants(words) => (0, words.iter().map(|&word| at.int(word)).collect()),
        Start::FirstTerms(pairing) => {
            let row = at.emit(Op::Below, &[zero, replay.count], Ty::Int);
            let terms = replay.terms(at, 0, row);
            (1, pairing.iter().map(|&term| terms[term]).collect())
        }
    };
    let summary = replay.each_row(at, first, start, |at, place, summary, terms| {
        Writer { at, state: &[], summary, terms }.write_all(&proof.steps[place])
    });
    at.end(End::Return([vec![replay.count], summary].concat()));
}

/// Copies the variable once, where the loop in order would for each row.
fn join_all(at: &mut Cursor<'_>, rows: &Rows, class: Class, at_front: bool, before: Value) {
    let (replay, zero) = (Replay::new(at, rows), at.int(0));
    return_if_empty(at, replay.count, vec![before]);
    let all = at.emit(Op::Seq(SeqOp::New, class), &[zero], Ty::Ref);
    replay.each_row(at, 0, Vec::new(), |at, _, _, terms| {
        let place = if at_front { zero } else { at.emit(Op::Len(class), &[all], Ty::Int) };
        at.emit(Op::Seq(SeqOp::Splice, class), &[all, place, place, terms[0]], Ty::Unit);
        Vec::new()
    });
    let after = at.emit(Op::Seq(SeqOp::Concat, class), &if at_front { [all, before] } else { [before, all] }, Ty::Ref);
    at.end(End::Return(vec![after]));
}

fn return_if_empty(at: &mut Cursor<'_>, count: Value, results: Vec<Value>) {
    let is_empty = at.with_int(Binary::Eq, count, 0);
    let (empty, rest) = at.branch(is_empty);
    (at.func.blocks[empty].end, at.block) = (End::Return(results), rest);
}

fn fail_unless(at: &mut Cursor<'_>, condition: Value) {
    let fail = at.func.exits.push(FAIL);
    at.emit(Op::Guard(fail), &[condition], Ty::Unit);
}

struct Writer<'a, 'f> {
    at: &'a mut Cursor<'f>,
    state: &'a [Value],
    summary: &'a [Value],
    terms: &'a [Value],
}

impl Writer<'_, '_> {
    fn write_all(&mut self, all: &[Expr]) -> Vec<Value> {
        all.iter().map(|expr| self.write(expr, Ty::Int)).collect()
    }

    fn write(&mut self, expr: &Expr, ty: Ty) -> Value {
        let (op, operands) = match *expr {
            Expr::Leaf(Leaf::State(index)) => return self.state[index],
            Expr::Leaf(Leaf::Summary(index)) => return self.summary[index],
            Expr::Leaf(Leaf::Term(index)) => return self.terms[index],
            Expr::Leaf(Leaf::Fixed(word)) => return self.at.input(word, ty),
            Expr::Const(value) => return self.at.func.floating(Op::Const(value.cast_unsigned()), ty),
            Expr::Op(op, ref operands) => (op, operands),
        };
        let type_of = |index| if op == Op::Select && index == 0 { Ty::Bool } else { Ty::Int };
        let mut args: Vec<_> = operands.iter().enumerate().map(|(index, it)| self.write(it, type_of(index))).collect();
        let fail = self.at.func.exits.push(FAIL);
        if let (Op::Binary(Binary::FloorMod) | Op::Math(Math::MulAddMod), Some(modulus)) = (op, args.last_mut()) {
            let zero = self.at.int(0);
            let positive = self.at.lt(zero, *modulus);
            *modulus = self.at.emit(Op::Guard(fail), &[positive, *modulus], Ty::Int);
        }
        self.at.emit(op.with_exit(fail), &args, Ty::Int)
    }
}
