//! Works out an interval for each integer, and removes the checks that it decides.
//!
//! Intervals come from operands alone, never from the branches taken to reach an instruction. What a branch shows is
//! passed on by `Below`, `Within` or a guard's result, so that a load whose check is gone still cannot move above it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Binary, Func, Inst, Op, Ty, Unary, Value};

/// No sequence that fits in memory is longer.
const LONGEST: i128 = 1 << 40;
const FULL: Range = Range(i64::MIN as i128, i64::MAX as i128);
const EMPTY: Range = Range(FULL.1, FULL.0);

pub fn run(func: &mut Func) {
    let cfg = Cfg::new(func);
    let ranges = Ranges::solve(func, &cfg);
    let mut replacements = FxHashMap::default();
    for &block in &cfg.order {
        for value in func.blocks[block].insts.clone() {
            let inst = &func[value];
            let operand = |index: usize| ranges.of(func, inst.args[index]);
            match inst.op {
                Op::Checked(op, _) if exact(op, operand(0), operand(1)).fits() => {
                    func.values[value].op = Op::Binary(op)
                }
                Op::Binary(op @ (Binary::FloorDiv | Binary::FloorMod)) if operand(0).0 >= 0 && operand(1).0 >= 0 => {
                    func.values[value].op =
                        Op::Binary(if op == Binary::FloorDiv { Binary::UDiv } else { Binary::URem });
                }
                Op::Binary(op) if func[inst.args[0]].ty == Ty::Int => {
                    if let Some(truth) = ranges.decide(func, op, inst) {
                        replacements.insert(value, func.floating(Op::Const(truth.into()), Ty::Bool));
                    }
                }
                _ => {}
            }
        }
    }
    func.replace_uses(&replacements);
}

/// The least and the greatest value.
#[derive(Clone, Copy, PartialEq)]
struct Range(i128, i128);

pub struct Ranges(SecondaryMap<Value, Range>);

impl Ranges {
    /// Whether an operation that wraps, or that takes its operands as unsigned, gives what Python's would.
    pub fn is_exact(&self, func: &Func, value: Value) -> bool {
        let (Op::Binary(op), &[a, b]) = (func[value].op, &func[value].args[..]) else { return false };
        let (a, b) = (self.of(func, a), self.of(func, b));
        match op {
            Binary::Add | Binary::Sub | Binary::Mul => exact(op, a, b).fits(),
            _ => op == Binary::URem && a.0 >= 0 && b.0 >= 0,
        }
    }

    pub fn is_within(&self, func: &Func, value: Value, most: i64) -> bool {
        let Range(least, greatest) = self.of(func, value);
        least >= -i128::from(most) && greatest <= most.into()
    }

    pub fn solve(func: &Func, cfg: &Cfg) -> Self {
        let mut ranges = Ranges(SecondaryMap::with_default(EMPTY));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let data = &func.blocks[block];
                let cyclic = cfg.preds[block].iter().any(|&pred| cfg.goes_back(pred, block));
                for &param in data.params.iter().filter(|&&param| func[param].ty == Ty::Int) {
                    let old = ranges.0[param];
                    let mut new = cfg.sources(func, param).fold(old, |all, source| all.or(ranges.of(func, source)));
                    if cyclic && old != EMPTY {
                        new = old.widened(new);
                    }
                    changed |= new != old;
                    ranges.0[param] = new;
                }
                for &value in data.insts.iter().filter(|&&value| func[value].ty == Ty::Int) {
                    ranges.0[value] = ranges.compute(func, &func[value]);
                }
            }
        }
        ranges
    }

    fn of(&self, func: &Func, value: Value) -> Range {
        match func[value].op {
            Op::Const(bits) => Range(bits.cast_signed().into(), bits.cast_signed().into()),
            Op::Input(_) | Op::Argument(_) => FULL,
            _ => self.0[value],
        }
    }

    fn compute(&self, func: &Func, inst: &Inst) -> Range {
        let operand = |index: usize| self.of(func, inst.args[index]);
        let range = match inst.op {
            Op::Binary(op) => Some(exact(op, operand(0), operand(1))).filter(|range| range.fits()).unwrap_or(FULL),
            Op::Checked(op, _) => exact(op, operand(0), operand(1)),
            Op::Select => operand(1).or(operand(2)),
            Op::Within(least, most) => operand(0).and(Range(least.into(), most.into())),
            Op::Below => operand(0).and(Range(FULL.0, operand(1).1 - 1)),
            Op::Guard(_) => operand(1).and(self.shown_by(func, inst.args[0], inst.args[1])),
            Op::Len(_) => Range(0, LONGEST),
            Op::Load(class, column) => {
                let (least, most) = func.classes[class][usize::from(column)].range();
                Range(least.into(), most.into())
            }
            Op::Unary(Unary::FromBool) => Range(0, 1),
            Op::Unary(Unary::CountOnes | Unary::LeadingZeros) => Range(0, 64),
            _ => FULL,
        };
        // Code that cannot be reached may be given any interval, but it must be one.
        let least = range.0.clamp(FULL.0, FULL.1);
        Range(least, range.1.clamp(least, FULL.1))
    }

    /// The interval in which `value` lies if `condition` holds.
    fn shown_by(&self, func: &Func, condition: Value, value: Value) -> Range {
        let Inst { op: Op::Binary(op), ref args, .. } = func[condition] else { return FULL };
        let (a, b) = (self.of(func, args[0]), self.of(func, args[1]));
        match op {
            Binary::And => self.shown_by(func, args[0], value).and(self.shown_by(func, args[1], value)),
            Binary::Lt | Binary::Le if args[1] == value => Range(a.0 + i128::from(op == Binary::Lt), FULL.1),
            Binary::Lt | Binary::Le if args[0] == value => Range(FULL.0, b.1 - i128::from(op == Binary::Lt)),
            Binary::ULt if b.0 >= 0 && args[0] == value => Range(0, b.1 - 1),
            Binary::ULt
                if b.0 >= 0 && func[args[0]].op == Op::Binary(Binary::Sub) && func[args[0]].args[0] == value =>
            {
                let least = self.of(func, func[args[0]].args[1]);
                Some(Range(least.0, least.1 + b.1 - 1)).filter(|range| range.fits()).unwrap_or(FULL)
            }
            _ => FULL,
        }
    }

    fn decide(&self, func: &Func, op: Binary, inst: &Inst) -> Option<bool> {
        let (a, b) = (self.of(func, inst.args[0]), self.of(func, inst.args[1]));
        let below =
            |value: Value| func[value].op == Op::Below && func.plain(func[value].args[1]) == func.plain(inst.args[1]);
        let less = (a.1 < b.0 || below(inst.args[0])).then_some(true).or((a.0 >= b.1).then_some(false));
        match op {
            Binary::Lt => less,
            Binary::ULt if a.0 >= 0 && b.0 >= 0 => less,
            Binary::Le => (a.1 <= b.0).then_some(true).or((a.0 > b.1).then_some(false)),
            Binary::Eq | Binary::Ne if a.1 < b.0 || b.1 < a.0 => Some(op == Binary::Ne),
            _ => None,
        }
    }
}

/// The interval of the result before any wrapping.
fn exact(op: Binary, a: Range, b: Range) -> Range {
    let corners = |f: fn(i128, i128) -> i128| {
        let all = [f(a.0, b.0), f(a.0, b.1), f(a.1, b.0), f(a.1, b.1)];
        all.into_iter().fold(Range(all[0], all[0]), |range, corner| range.or(Range(corner, corner)))
    };
    let ones_up_to = |most: i128| (most.cast_unsigned() + 1).next_power_of_two().cast_signed() - 1;
    let is_count = b.0 >= 0 && b.1 < 64;
    match op {
        Binary::Add => corners(|a, b| a + b),
        Binary::Sub => corners(|a, b| a - b),
        Binary::Mul => corners(|a, b| a * b),
        Binary::Min => corners(i128::min),
        Binary::Max => corners(i128::max),
        Binary::Shl if is_count => corners(|a, b| a << b),
        Binary::Shr if is_count => corners(|a, b| a >> b),
        Binary::UShr if is_count && b.0 > 0 => Range(0, i128::from(u64::MAX) >> b.0),
        Binary::FloorDiv | Binary::UDiv if b.0 >= 0 && (op == Binary::FloorDiv || a.0 >= 0) => {
            corners(|a, b| a.div_euclid(b.max(1)))
        }
        Binary::FloorMod | Binary::URem if b.0 >= 0 => Range(0, b.1 - 1),
        Binary::And if a.0 >= 0 && b.0 >= 0 => Range(0, a.1.min(b.1)),
        Binary::And if a.0 >= 0 || b.0 >= 0 => Range(0, if a.0 >= 0 { a.1 } else { b.1 }),
        Binary::Or | Binary::Xor if a.0 >= 0 && b.0 >= 0 => Range(0, ones_up_to(a.1.max(b.1))),
        _ => FULL,
    }
}

impl Range {
    fn or(self, other: Range) -> Range {
        Range(self.0.min(other.0), self.1.max(other.1))
    }

    fn and(self, other: Range) -> Range {
        Range(self.0.max(other.0), self.1.min(other.1))
    }

    fn fits(self) -> bool {
        self.0 >= FULL.0 && self.1 <= FULL.1
    }

    /// Moves a bound that grew to the next of a few limits, so that loops settle quickly.
    fn widened(self, new: Range) -> Range {
        const LIMITS: [i128; 4] = [0, (1 << 32) - 1, 2 * LONGEST, FULL.1];
        let limit = |needed: i128| LIMITS.into_iter().find(|&limit| limit >= needed).unwrap_or(FULL.1 + 1);
        Range(if new.0 < self.0 { -limit(-new.0) } else { self.0 }, if new.1 > self.1 { limit(new.1) } else { self.1 })
    }
}
