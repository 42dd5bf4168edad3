//! Computes distances roughly where they are only compared.
//!
//! `x ** 2`, `x ** 0.5` and `hypot` must give the C library's last bit, which is dear. But `d < best` comes out the same
//! with `x * x`, unless the two sides all but tie. So the rough kernel fails at a near tie, and is otherwise exact.
//!
//! Rough values are never negative, and are only added to others that are not, rooted and passed on. So each operation
//! moves a value at most 2⁻⁵¹ of itself further from the exact one, and their number is bounded.

mod compensation;

use rustc_hash::{FxHashMap, FxHashSet};

use super::carried::Uses;
use super::extract::FAIL;
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Math, Op, Ty, Unary, Value};
use crate::passes::{finite, tidy};

/// The most operations on the rough values that may meet, and the most rounds of a loop that adds them up.
const MOST_OPERATIONS: usize = 64;
const MOST_ROUNDS: i64 = 1 << 12;
/// Four times the error that those allow.
const MARGIN: f64 = 1.0 / (1u64 << 31) as f64;
/// More than the root of what underflow can lose. A root of that is not taken.
const FLOOR: f64 = 1e-150;

/// `None` if nothing can be made rough.
pub fn run(body: &Func) -> Option<Func> {
    body.blocks.values().flat_map(|block| &block.insts).find(|&&value| is_source(body, value))?;
    let mut plain = body.clone();
    let terms = compensation::drop(&mut plain);
    let without = (!terms.is_empty()).then(|| roughen(plain, &terms)).flatten();
    without.or_else(|| roughen(body.clone(), &[]))
}

fn is_source(func: &Func, value: Value) -> bool {
    match func[value].op {
        Op::Patch(Math::Pow) => {
            func.constant(func[value].args[3]).is_some_and(|y| [2.0, 0.5].contains(&f64::from_bits(y)))
        }
        op => matches!(op, Op::Math(Math::Hypot | Math::Norm2 | Math::Norm3)),
    }
}

fn is_root(func: &Func, value: Value) -> bool {
    match func[value].op {
        Op::Patch(Math::Pow) => func.constant(func[value].args[3]) == Some(0.5f64.to_bits()),
        op => matches!(op, Op::Unary(Unary::Sqrt) | Op::Math(_)),
    }
}

/// `None` unless all of `needed`, and at least one value, can be made rough.
fn roughen(mut func: Func, needed: &[Value]) -> Option<Func> {
    let cfg = Cfg::new(&func);
    // Only the uses in one loop are looked at.
    let nest = cfg.loops.first().filter(|_| cfg.loops[1..].iter().all(|other| other.parent.is_some()))?;
    let study = Study { func: &func, cfg: &cfg, uses: Uses::new(&func, nest), natural: never_negative(&func, &cfg) };
    let (mut rough, mut summing) = (FxHashSet::default(), Vec::new());
    let mut sources: Vec<_> = nest.insts(&func).filter(|&value| is_source(&func, value)).collect();
    sources.retain(|&source| {
        let web = study.web(source);
        let loops = study.summing_loops(&web).filter(|_| study.is_only_compared(&web));
        loops.map(|loops| (summing.extend(loops), rough.extend(web))).is_some()
    });
    let operations = rough.iter().filter(|&&value| !matches!(func[value].op, Op::Param | Op::Select)).count();
    if sources.is_empty() || operations > MOST_OPERATIONS || needed.iter().any(|term| !sources.contains(term)) {
        return None;
    }
    let compares =
        |value: &Value| is_comparison(&func, *value) && func[*value].args.iter().any(|it| rough.contains(it));
    let comparisons: Vec<_> = nest.insts(&func).filter(compares).filter(|&it| !is_sign_test(&func, it)).collect();

    let tests_sum = |&value: &Value| {
        let checked = func[value].args.first().filter(|_| func[value].op == Op::Unary(Unary::IsFinite));
        checked.is_some_and(|it| rough.contains(it) && !is_source(&func, *it))
    };
    let tests: Vec<_> = nest.insts(&func).filter(tests_sum).collect();
    let fail = func.exits.push(FAIL);
    // A power overflows exactly when its shortcut does, but a sum that is only just finite may be so on one side alone.
    for test in tests {
        let mut at = Cursor::new(&mut func, cfg.home(test));
        let is_modest = at.with_float(Binary::FLt, at.func[test].args[0], f64::MAX / 2.0);
        at.emit(Op::Guard(fail), &[is_modest], Ty::Unit);
    }
    for comparison in comparisons {
        let mut at = Cursor::new(&mut func, cfg.home(comparison));
        let [a, b] = [0, 1].map(|index| at.func[comparison].args[index]);
        // The smaller, since the best so far may still be infinite.
        let is_less = at.binary(Binary::FLt, a, b);
        let scale = at.select(is_less, a, b);
        // Doubling it first fails the test for a value that may only just have overflowed.
        let twice = at.fadd(scale, scale);
        let margin = at.with_float(Binary::FMul, twice, MARGIN / 2.0);
        let (margin, gap) = (at.with_float(Binary::FAdd, margin, FLOOR), at.binary(Binary::FSub, a, b));
        let gap = at.unary(Unary::FAbs, gap);
        let is_clear = at.binary(Binary::FLt, margin, gap);
        at.emit(Op::Guard(fail), &[is_clear], Ty::Unit);
    }
    summing.sort_unstable();
    summing.dedup();
    for nest in summing.into_iter().filter_map(|header| cfg.loop_at(header)) {
        let round = func.new_param(nest.header, Ty::Int, false);
        let mut at = Cursor::new(&mut func, nest.latch());
        let (zero, next) = (at.int(0), at.with_int(Binary::Add, round, 1));
        let is_short = at.with_int(Binary::Lt, next, MOST_ROUNDS);
        at.emit(Op::Guard(fail), &[is_short], Ty::Unit);
        func.jump_args_mut(nest.preheader()).push(zero);
        func.jump_args_mut(nest.latch()).push(next);
    }
    sources.into_iter().for_each(|source| make_rough(&mut func, cfg.home(source), source));
    tidy(&mut func);
    finite::run(&mut func);
    Some(func)
}

fn make_rough(func: &mut Func, block: Block, source: Value) {
    let (inst, insts) = (func[source].clone(), &mut func.blocks[block].insts);
    let later = insts.split_off(insts.iter().position(|&it| it == source).expect("this is its block"));
    let (fail, mut at) = (func.exits.push(FAIL), Cursor::new(func, block));
    let rough = match inst.op {
        Op::Patch(_) => inst.args[1],
        _ => {
            let squares: Vec<_> = inst.args.iter().map(|&side| at.fmul(side, side)).collect();
            let sum = squares.into_iter().reduce(|sum, square| at.fadd(sum, square)).expect("it has sides");
            let is_finite = at.unary(Unary::IsFinite, sum);
            at.emit(Op::Guard(fail), &[is_finite], Ty::Unit);
            at.unary(Unary::Sqrt, sum)
        }
    };
    func.blocks[block].insts.extend(&later[1..]);
    func.replace_uses(&FxHashMap::from_iter([(source, rough)]));
}

struct Study<'a> {
    func: &'a Func,
    cfg: &'a Cfg,
    uses: Uses,
    natural: FxHashSet<Value>,
}

impl Study<'_> {
    /// All the floats that would be rough with this one. An exact root's own workings are left out, since they would go.
    fn web(&self, source: Value) -> Vec<Value> {
        self.uses.closure(source, |_, user| self.func[user].ty == Ty::Float && !self.is_working(user))
    }

    /// Whether it serves only to tell a power's shortcut exact.
    fn is_working(&self, value: Value) -> bool {
        let is_test = |&user: &Value| match self.func[user].op {
            Op::Patch(Math::Pow) => is_source(self.func, user) && !self.func[user].args[1..].contains(&value),
            Op::Param => false,
            op => op.is_pure() && self.is_working(user),
        };
        !self.uses.is_condition(value) && !self.uses.of(value).is_empty() && self.uses.of(value).iter().all(is_test)
    }

    fn is_only_compared(&self, web: &[Value]) -> bool {
        let func = self.func;
        let keeps_error = |&value: &Value| match func[value].op {
            Op::Param => self.cfg.home(value) != self.cfg.loops[0].header,
            // What underflow loses is not relative, so it must not be doubled again and again.
            Op::Binary(Binary::FAdd) => {
                func[value].args.iter().all(|it| self.natural.contains(it))
                    && (self.only_quiets(value) || func[value].args.iter().any(|&it| self.is_small_term(it, web, 3)))
            }
            op => op == Op::Select || is_root(func, value) && !matches!(op, Op::Math(_)),
        };
        let is_harmless = |user: &Value| match (func[*user].op, &func[*user].args[..]) {
            (Op::Binary(Binary::FEq), [a, b]) if a == b => true,
            (Op::Unary(Unary::IsFinite), _) => self.only_guards(*user),
            _ => web.contains(user) || is_comparison(func, *user) || self.is_working(*user),
        };
        // A root takes the root of the floor too, so no value may pass through two.
        let takes_roots_twice = |&root: &Value| {
            is_root(func, root)
                && self.web(root)[1..].iter().any(|&it| is_root(func, it) && !self.is_patch_of(it, root))
        };
        web[1..].iter().all(keeps_error)
            && web.iter().all(|&value| self.uses.of(value).iter().all(is_harmless))
            && !web.iter().any(takes_roots_twice)
            && self.stays_inside(web)
    }

    /// Whether it is exact, or adds up a few sources that are no more than so many operations back.
    fn is_small_term(&self, value: Value, web: &[Value], depth: u32) -> bool {
        let goes_back = || self.func[value].args.iter().all(|&it| self.is_small_term(it, web, depth - 1));
        !web.contains(&value) || value == web[0] || depth > 0 && self.func[value].op != Op::Param && goes_back()
    }

    /// Whether it is the `x + x` that takes the place of `x` only if that is a NaN.
    fn only_quiets(&self, sum: Value) -> bool {
        let (func, x) = (self.func, self.func[sum].args[0]);
        let chooses = |&user: &Value| match (func[user].op, &func[user].args[..]) {
            (Op::Select, &[test, yes, _]) => {
                yes == x && func[test].op == Op::Binary(Binary::FEq) && func[test].args[..] == [x, x]
            }
            _ => false,
        };
        func[sum].args[1] == x && self.uses.of(sum).iter().all(chooses)
    }

    fn is_patch_of(&self, patch: Value, shortcut: Value) -> bool {
        self.func[patch].op == Op::Patch(Math::Pow) && self.func[patch].args[1] == shortcut
    }

    fn only_guards(&self, test: Value) -> bool {
        let only_guards = self.uses.of(test).iter().all(|&user| matches!(self.func[user].op, Op::Guard(_)));
        only_guards && !self.uses.is_condition(test)
    }

    fn stays_inside(&self, web: &[Value]) -> bool {
        let returned = |block: &Block| matches!(&self.func.blocks[*block].end, End::Return(all) if all.iter().any(|it| web.contains(it)));
        !self.cfg.order.iter().any(returned)
    }

    /// The headers of the loops that add to a value of the web in each round. `None` if one lies in another.
    fn summing_loops(&self, web: &[Value]) -> Option<Vec<Block>> {
        let sums = |&param: &Value| {
            let nest = self.cfg.loop_at(self.cfg.home(param)).filter(|_| self.func[param].op == Op::Param)?;
            let reached = |from| self.uses.closure(from, |_, it| web.contains(&it) && nest.contains(self.cfg.home(it)));
            let adds = |&it: &Value| self.func[it].op == Op::Binary(Binary::FAdd) && !self.only_quiets(it);
            reached(param).iter().any(|it| adds(it) && reached(*it).contains(&param)).then_some(nest)
        };
        let loops: Vec<_> = web.iter().filter_map(sums).collect();
        let is_nested = loops.iter().any(|a| loops.iter().any(|b| a.header != b.header && a.contains(b.header)));
        (!is_nested).then(|| loops.iter().map(|nest| nest.header).collect())
    }
}

fn is_comparison(func: &Func, value: Value) -> bool {
    matches!(func[value].op, Op::Binary(Binary::FLt | Binary::FLe | Binary::FEq | Binary::FNe))
        && func[value].args[0] != func[value].args[1]
}

/// `0 <= x` and `x < 0` come out the same for both.
fn is_sign_test(func: &Func, value: Value) -> bool {
    let is_zero = |index: usize| func.constant(func[value].args[index]) == Some(0);
    func[value].op == Op::Binary(Binary::FLe) && is_zero(0) || func[value].op == Op::Binary(Binary::FLt) && is_zero(1)
}

/// They may be NaN.
fn never_negative(func: &Func, cfg: &Cfg) -> FxHashSet<Value> {
    let blocks = cfg.order.iter().map(|&block| &func.blocks[block]);
    let defined = blocks.flat_map(|data| data.params.iter().chain(&data.insts)).copied();
    let constants = func.values.keys().filter(|&it| func.constant(it).is_some_and(|bits| f64::from_bits(bits) >= 0.0));
    let mut natural: FxHashSet<_> = defined.chain(constants).filter(|&it| func[it].ty == Ty::Float).collect();
    loop {
        let holds = |&value: &Value| match (func[value].op, &func[value].args[..]) {
            (Op::Param, _) => cfg.sources(func, value).all(|source| natural.contains(&source)),
            (Op::Select, [_, a, b]) | (Op::Binary(Binary::FAdd), [a, b]) => natural.contains(a) && natural.contains(b),
            (Op::Binary(Binary::FMul), [a, b]) => a == b,
            (op, _) => matches!(op, Op::Const(_) | Op::Unary(Unary::FAbs | Unary::Sqrt)) || is_source(func, value),
        };
        let kept: FxHashSet<_> = natural.iter().copied().filter(holds).collect();
        if kept.len() == natural.len() {
            return natural;
        }
        natural = kept;
    }
}
