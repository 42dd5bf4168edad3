//! Follows the operands of an access back through a kernel, to make its [`Address`].

use rustc_hash::FxHashMap;

use super::address::{Address, Rule, Stage, Term};
use super::counted::{Counted, Counter, Test};
use super::{Step, Variable};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Block, Class, End, Func, Math, Op, SeqOp, Ty, Unary, Value};

/// Values with more levels than this count as unknown, and so do all after this many terms.
const DEPTH: u32 = 48;
const MOST_TERMS: usize = 256;

/// What is known of a kernel.
pub struct Reader<'a> {
    pub func: &'a Func,
    pub cfg: &'a Cfg,
    /// For each of its loops.
    pub counted: Vec<Option<Counted>>,
    pub variables: &'a [Variable],
    /// Whether it may write this column of a sequence that it did not make.
    pub writes: &'a dyn Fn(Class, u8) -> bool,
}

impl Reader<'_> {
    /// What `inst` touches in `seq`: one element, or with no `index`, a slice or all.
    pub fn address(&self, inst: Option<Value>, seq: Value, index: Option<Value>) -> Address {
        let home = inst.map_or(self.cfg.loops[0].header, |inst| self.cfg.home(inst));
        let block = inst.map_or(home, |inst| self.outermost_place(inst));
        let mut tracer =
            Tracer { reader: self, block, terms: Vec::new(), known: FxHashMap::default(), closed: false, depth: 0 };
        tracer.push(Rule::Iteration, &[]);
        let seq = tracer.term(seq);
        let index = match index {
            Some(index) => tracer.term(index),
            None => inst.and_then(|inst| tracer.slice(inst)),
        };
        let has_all_conditions = tracer.conditions();
        let mut address = Address::new(tracer.terms, seq, index);
        address.vague |= !has_all_conditions;
        if let Some(second) = self.cfg.loops.get(1) {
            let counts = |term: &Term| matches!(term.rule, Rule::Counter { header, .. } if header == second.header);
            address.stage = match second.contains(home) {
                true => Stage::Inside(address.terms.iter().position(counts)),
                false if self.cfg.goes_back(second.header, home) => Stage::Before,
                false => Stage::After,
            };
        }
        address
    }

    /// A store to one element in every iteration of an inner loop may be moved out of it, and then runs even if the
    /// loop does not. Loads are treated alike, so that they keep the addresses of such stores.
    fn outermost_place(&self, inst: Value) -> Block {
        let mut block = self.cfg.home(inst);
        while let (Op::Load(..) | Op::Store(..), Some(index @ 1..)) = (self.func[inst].op, self.cfg.innermost(block)) {
            let nest = &self.cfg.loops[index];
            let varies = self.func[inst].args[..2].iter().any(|&arg| nest.contains(self.cfg.home(arg)));
            if varies || !self.cfg.dominates(block, nest.latch()) {
                break;
            }
            block = nest.preheader();
        }
        block
    }
}

struct Tracer<'a> {
    reader: &'a Reader<'a>,
    /// Where the access is.
    block: Block,
    terms: Vec<Term>,
    known: FxHashMap<Value, Option<usize>>,
    /// No more counters may be added: a condition is not worth another level of loops.
    closed: bool,
    depth: u32,
}

impl Tracer<'_> {
    fn push(&mut self, rule: Rule, args: &[usize]) -> Option<usize> {
        let term = Term { rule, args: args.into() };
        self.terms.iter().position(|other| *other == term).or_else(|| {
            let has_room = self.terms.len() < MOST_TERMS && !(self.closed && rule.counts());
            has_room.then(|| self.terms.push(term)).map(|()| self.terms.len() - 1)
        })
    }

    fn binary(&mut self, op: Binary, a: usize, b: usize) -> Option<usize> {
        match (op, self.terms[b].rule) {
            (Binary::Add | Binary::Sub, Rule::Constant(0)) | (Binary::Mul | Binary::FloorDiv, Rule::Constant(1)) => {
                Some(a)
            }
            (Binary::FloorDiv, Rule::Constant(step)) if step < 0 && step != i64::MIN => {
                let (minus, size) = (self.push(Rule::Constant(-1), &[])?, self.push(Rule::Constant(-step), &[])?);
                let negated = self.binary(Binary::Mul, a, minus)?;
                self.binary(op, negated, size)
            }
            _ => self.push(Rule::Binary(op), &[a, b]),
        }
    }

    fn applied(&mut self, rule: Rule, operands: &[Value]) -> Option<usize> {
        let args: Vec<_> = operands.iter().map(|&operand| self.term(operand)).collect::<Option<_>>()?;
        self.push(rule, &args)
    }

    fn term(&mut self, value: Value) -> Option<usize> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.depth += 1;
        let term = if self.depth < DEPTH { self.follow(value) } else { None };
        self.depth -= 1;
        self.known.insert(value, term);
        term
    }

    fn follow(&mut self, value: Value) -> Option<usize> {
        let Reader { func, cfg, writes, .. } = self.reader;
        let inst = &func[value];
        // Only the arms of a branch hold values that may not have been computed on the way to the access.
        let has_run = cfg.dominates(cfg.home(value), self.block);
        match (inst.op, &inst.args[..]) {
            (Op::Guard(_), &[test, index])
                if has_run && func[test].op == Op::Binary(Binary::ULt) && func[test].args[0] == index =>
            {
                match (self.term(index), self.term(func[test].args[1])) {
                    (Some(index), Some(len)) => self.push(Rule::Checked, &[index, len]),
                    // The check is unsigned, so a negative length would let negative values through.
                    (None, Some(len)) if !matches!(self.terms[len].rule, Rule::Constant(..0)) => {
                        self.push(Rule::Any(index), &[len])
                    }
                    (index, _) => index,
                }
            }
            _ if let Some(inner) = inst.forwarded() => self.term(inner),
            (Op::Const(bits), _) => self.push(Rule::Constant(bits.cast_signed()), &[]),
            (Op::Input(word), _) if inst.ty == Ty::Ref => self.push(Rule::Sequence(word), &[]),
            (Op::Input(word @ 1..), _) => self.push(Rule::Argument(word), &[]),
            (Op::Unary(op), args) => self.applied(Rule::Unary(op), args),
            (Op::Binary(op) | Op::Checked(op, _), args) if func[args[0]].ty != Ty::Ref => {
                self.applied(Rule::Binary(op), args)
            }
            (Op::Select, args) => self.applied(Rule::Select, args),
            (Op::Math(Math::MulAddMod), args) => self.applied(Rule::MulAddMod, args),
            (Op::Len(class), args) => self.applied(Rule::Len(class), args),
            (Op::Load(class, column), &[base, index]) if !writes(class, column) => {
                let seq = self.term(*func[base].args.first().filter(|_| matches!(func[base].op, Op::Column(..)))?)?;
                let index = self.term(index).or_else(|| {
                    let len = self.push(Rule::Len(class), &[seq]).filter(|_| has_run && inst.ty == Ty::Ref)?;
                    self.push(Rule::Any(index), &[len])
                })?;
                self.push(Rule::Load(class, column), &[seq, index])
            }
            (Op::Param, _) => match cfg.loop_at(cfg.home(value)) {
                Some(nest) => self.counter(nest, func.blocks[nest.header].params.iter().position(|&it| it == value)?),
                None => self.choice(value),
            },
            _ => None,
        }
    }

    /// Each index that `inst` copies, if it takes a slice.
    fn slice(&mut self, inst: Value) -> Option<usize> {
        let func = self.reader.func;
        let (Op::Seq(SeqOp::Slice, _), &[_, start, step, count]) = (func[inst].op, &func[inst].args[..]) else {
            return None;
        };
        let (start, step, count) = (self.term(start)?, self.term(step)?, self.term(count)?);
        let steps = self.push(Rule::Any(inst), &[count])?;
        let gone = self.binary(Binary::Mul, steps, step)?;
        self.binary(Binary::Add, start, gone)
    }

    /// A parameter where the two arms of a branch meet.
    fn choice(&mut self, param: Value) -> Option<usize> {
        let Reader { func, cfg, .. } = self.reader;
        let &[a, b] = &cfg.preds[cfg.home(param)][..] else { return None };
        let sources: Vec<_> = cfg.sources(func, param).collect();
        let operands = cfg.order.iter().find_map(|&block| {
            let End::Branch(condition, yes, no) = func.blocks[block].end else { return None };
            let leads = |to_yes, to_no| cfg.dominates(yes, to_yes) && cfg.dominates(no, to_no);
            let first = usize::from(!leads(a, b));
            (leads(a, b) || leads(b, a)).then(|| [condition, sources[first], sources[1 - first]])
        })?;
        self.applied(Rule::Select, &operands)
    }

    /// The parameter of a loop's header at `index`.
    fn counter(&mut self, nest: &Loop, index: usize) -> Option<usize> {
        let Reader { func, cfg, counted, variables, .. } = self.reader;
        let first = func.jump_args(nest.preheader())[index];
        let (step, steps) = if nest.parent.is_none() {
            let Op::Input(word) = func[first].op else { return None };
            let step = match variables[word as usize - 1] {
                Variable::Counter(Step::Constant(step)) => Rule::Constant(step),
                Variable::Counter(Step::Argument(word)) => Rule::Argument(word),
                _ => return None,
            };
            (self.push(step, &[])?, self.push(Rule::Iteration, &[])?)
        } else {
            // All counters of a loop are found from one, so that they keep in step.
            let (counted, block) = (counted[cfg.innermost(nest.header)?].as_ref()?, self.block);
            let Counter { step, .. } = counted.counter(index)?;
            let mut passed = counted.tests.iter().filter(|test| cfg.dominates(test.stay, block));
            let (test, parts) = passed.find_map(|test| Some((test, self.parts(nest, test)?)))?;
            let leader = self.push(Rule::Counter { header: nest.header, upward: test.upward }, &parts)?;
            if test.counter.index == index {
                return Some(leader);
            }
            let gone = self.binary(Binary::Sub, leader, parts[0])?;
            (self.term(step)?, self.binary(Binary::FloorDiv, gone, parts[1])?)
        };
        let (first, gone) = (self.term(first)?, self.binary(Binary::Mul, steps, step)?);
        self.binary(Binary::Add, first, gone)
    }

    /// The first value of a test's counter, its step, and the last value that would pass.
    fn parts(&mut self, nest: &Loop, test: &Test) -> Option<[usize; 3]> {
        let first = self.reader.func.jump_args(nest.preheader())[test.counter.index];
        let short = self.push(Rule::Constant((!test.inclusive).into()), &[])?;
        let limit = self.term(test.limit)?;
        let bound = self.binary(if test.upward { Binary::Sub } else { Binary::Add }, limit, short)?;
        Some([self.term(first)?, self.term(test.counter.step)?, bound])
    }

    /// Requires what the branches on the way to the access have shown. Returns whether all could be followed.
    fn conditions(&mut self) -> bool {
        let Reader { func, cfg, counted, .. } = self.reader;
        let (block, mut whole) = (self.block, true);
        self.closed = true;
        for &above in &cfg.loops[0].blocks[1..] {
            let End::Branch(condition, yes, no) = func.blocks[above].end else { continue };
            let Some(taken) = [yes, no].into_iter().find(|&arm| cfg.dominates(arm, block)) else { continue };
            let index = cfg.innermost(above).expect("it is in a loop");
            let (nest, tests) = (&cfg.loops[index], counted[index].iter().flat_map(|it| &it.tests));
            whole &= match tests.copied().find(|test| test.stay == taken) {
                Some(test) => self.passes(nest, &test, condition, taken == yes).is_some(),
                None => self.require(condition, taken == yes) || !nest.contains(taken),
            };
        }
        whole
    }

    /// Where the address does not depend on a loop's counter, all that matters is that the loop runs.
    fn passes(&mut self, nest: &Loop, test: &Test, condition: Value, truth: bool) -> Option<()> {
        let parts @ [first, _, bound] = self.parts(nest, test)?;
        let leads = self.push(Rule::Counter { header: nest.header, upward: test.upward }, &parts).is_some();
        let (low, high) = if test.upward { (first, bound) } else { (bound, first) };
        if leads || !self.require(condition, truth) {
            let runs = self.binary(Binary::Le, low, high)?;
            self.push(Rule::Require(true), &[runs])?;
        }
        Some(())
    }

    fn require(&mut self, condition: Value, truth: bool) -> bool {
        let inst = &self.reader.func[condition];
        match (inst.op, truth) {
            (Op::Unary(Unary::Not), _) => self.require(inst.args[0], !truth),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                self.require(inst.args[0], truth) & self.require(inst.args[1], truth)
            }
            _ => self.applied(Rule::Require(truth), &[condition]).is_some(),
        }
    }
}
