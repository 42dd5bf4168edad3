//! Recognises a sequence that is only accumulated into, as in `counts[b] += 1` or `if x > top[b]: top[b] = x`.
//!
//! Each element that is read must go straight back to its place, and into nothing else. Doubt is a refusal.

use super::carried::Uses;
use super::copies::Merge;
use super::extremes::prefers;
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, End, Func, Math, Op, Storage, Unary, Value};
use crate::passes::finite;

pub struct Update {
    pub load: Value,
    pub store: Value,
    /// What is added to the element, or compared with it.
    pub term: Value,
    /// The load, and all that depends on it.
    pub members: Vec<Value>,
}

impl Update {
    pub fn subtracts(&self, func: &Func) -> bool {
        let op = |&member: &Value| func[member].op;
        self.members
            .iter()
            .map(op)
            .any(|op| matches!(op, Op::Binary(Binary::Sub | Binary::FSub) | Op::Checked(Binary::Sub, _)))
    }
}

/// `accesses` are all the loads and stores of one sequence.
pub fn find(func: &Func, cfg: &Cfg, uses: &Uses, accesses: &[Value]) -> Option<(Merge, Vec<Update>)> {
    let (stores, loads): (Vec<_>, Vec<_>) = accesses.iter().partition(|&&access| func[access].op.has_effect());
    let Op::Store(class, _) = func[*stores.first()?].op else { return None };
    let (&[storage], true) = (&func.classes[class][..], loads.len() == stores.len()) else { return None };
    let matcher = Matcher { func, cfg, uses, storage };
    let (mut merges, mut updates) = (Vec::new(), Vec::new());
    for store in stores {
        let load = matcher.load_before(store, accesses)?;
        let members = uses.closure(load, |_, _| true);
        let (merge, term) =
            matcher.choice(load, store, &members).or_else(|| matcher.operation(load, store, &members))?;
        merges.push(merge);
        updates.push(Update { load, store, term, members });
    }
    let mut merge = *merges.first().filter(|&first| merges.iter().all(|merge| merge == first))?;
    (!updates.iter().any(|it| updates.iter().filter(|other| other.load == it.load).count() > 1)).then_some(())?;
    if let Merge::Add { slack: Some(slack) } = &mut merge {
        // A sum that moves one way overflows only if its total does.
        let rises = |update: &Update| {
            let is_flag = func[update.term].op == Op::Unary(Unary::FromBool);
            let term = if is_flag { 1 } else { func.int_constant(update.term)? };
            Some((term >= 0) != update.subtracts(func))
        };
        if !updates.iter().all(|update| rises(update).is_some() && rises(update) == rises(&updates[0])) {
            *slack = storage.range().1 / 4;
        }
    }
    Some((merge, updates))
}

struct Matcher<'a> {
    func: &'a Func,
    cfg: &'a Cfg,
    uses: &'a Uses,
    storage: Storage,
}

impl Matcher<'_> {
    /// The load of the same element that is the last access before `store`, on every path to it.
    fn load_before(&self, store: Value, accesses: &[Value]) -> Option<Value> {
        let (func, cfg) = (self.func, self.cfg);
        let last = |insts: &[Value]| insts.iter().rev().copied().find(|inst| accesses.contains(inst));
        let insts = &func.blocks[cfg.home(store)].insts;
        let mut found = Vec::from_iter(last(&insts[..insts.iter().position(|&inst| inst == store)?]));
        let mut seen: Vec<Block> = Vec::new();
        let mut pending = if found.is_empty() { cfg.preds[cfg.home(store)].to_vec() } else { Vec::new() };
        while let Some(block) = pending.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                match last(&func.blocks[block].insts) {
                    Some(access) => found.push(access),
                    None if block == Func::ENTRY => return None,
                    None => pending.extend(&cfg.preds[block]),
                }
            }
        }
        let &[load] = &found[..] else { return None };
        let index = |access: Value| func.plain(func[access].args[1]);
        (!func[load].op.has_effect() && index(load) == index(store)).then_some(load)
    }

    /// A value is stored if it beats the element, by a select or by a branch that does nothing else.
    fn choice(&self, load: Value, store: Value, members: &[Value]) -> Option<(Merge, Value)> {
        let (func, stored) = (self.func, self.func[store].args[2]);
        let (condition, term) = match (func[stored].op, &func[stored].args[..]) {
            (Op::Select, &[condition, term, old]) if old == load => {
                self.are_only(members, &[load, condition, stored, store]).then_some((condition, term))?
            }
            _ => {
                let arm = self.cfg.home(store);
                let End::Branch(condition, yes, no) = func.blocks[*self.cfg.preds[arm].first()?].end else {
                    return None;
                };
                let is_harmless =
                    |&inst: &Value| inst == store || func[inst].op.is_pure() || matches!(func[inst].op, Op::Guard(_));
                let tests = |block: &&Block| matches!(func.blocks[**block].end, End::Branch(it, ..) if it == condition);
                let is_alone = yes == arm
                    && func.blocks[yes].insts.iter().all(is_harmless)
                    && func.blocks[no].insts.is_empty()
                    && func.blocks[yes].end == func.blocks[no].end
                    && self.cfg.order.iter().filter(tests).count() == 1;
                (is_alone && members == [load, condition] && !self.uses.is_condition(load))
                    .then_some((condition, stored))?
            }
        };
        // The first of two equal floats must win, since they may be zeros of different signs.
        let is_exact = match self.storage {
            Storage::F64 => func[condition].op == Op::Binary(Binary::FLt),
            storage => storage != Storage::F32,
        };
        Some((Merge::With(prefers(func, condition, term, load).filter(|_| is_exact && term != load)?), term))
    }

    fn operation(&self, load: Value, store: Value, members: &[Value]) -> Option<(Merge, Value)> {
        let (func, stored) = (self.func, self.func[store].args[2]);
        let (result, mut known) = self.before_narrowing(stored);
        let (Op::Binary(op) | Op::Checked(op, _), &[a, b]) = (func[result].op, &func[result].args[..]) else {
            return None;
        };
        let term = if a == load { b } else { a };
        let commutes = op.commutes() || op == Binary::FAdd;
        ((a == load || b == load && commutes) && !members.contains(&term)).then_some(())?;

        known.extend([load, result, store]);
        let checks: Vec<_> = members.iter().copied().filter(|&it| self.checks(it, result, stored)).collect();
        for &guard in &checks {
            let test = func[guard].args[0];
            known.extend([guard, test]);
            known.extend(func[test].args.iter().filter(|_| func[test].op == Op::Unary(Unary::Not)));
        }
        let is_together = known.iter().all(|&it| it == load || self.cfg.home(it) == self.cfg.home(store));
        (is_together && self.are_only(members, &known)).then_some(())?;

        let is_checked = !checks.is_empty() || matches!(func[result].op, Op::Checked(..));
        let merge = match op {
            // Unchecked, a narrow sum wraps as it is stored.
            Binary::Add | Binary::Sub if is_checked && checks.is_empty() && self.storage != Storage::I64 => {
                return None;
            }
            Binary::Add | Binary::Sub => Merge::Add { slack: is_checked.then_some(0) },
            Binary::FAdd | Binary::FSub if self.storage != Storage::F64 => return None,
            Binary::FAdd | Binary::FSub if func.fast_math => Merge::With(Binary::FAdd),
            Binary::FAdd | Binary::FSub => Merge::InOrder { finite: is_checked || result != stored },
            Binary::And | Binary::Or | Binary::Xor if !is_checked => Merge::With(op),
            Binary::Min | Binary::Max if result == stored => Merge::With(op),
            _ => return None,
        };
        Some((merge, term))
    }

    /// What gave `value` by being cut to the width of an element, or given a NaN's identity, and the operations that did.
    fn before_narrowing(&self, value: Value) -> (Value, Vec<Value>) {
        let func = self.func;
        if let (Op::Patch(Math::Identify), &[test, whole, _]) = (func[value].op, &func[value].args[..]) {
            return (whole, vec![value, test]);
        }
        let (unused, (least, most)) = (64 - 8 * self.storage.size() as i64, self.storage.range());
        let operand = |value: Value, op: Binary, constant: i64| {
            let inst = &func[value];
            (inst.op == Op::Binary(op) && func.int_constant(inst.args[1]) == Some(constant)).then(|| inst.args[0])
        };
        if least == 0 {
            return operand(value, Binary::And, most)
                .filter(|&whole| !matches!(func[whole].op, Op::Load(..)))
                .map_or((value, Vec::new()), |whole| (whole, vec![value]));
        }
        let raised = operand(value, Binary::Shr, unused);
        let found = raised.and_then(|raised| Some((operand(raised, Binary::Shl, unused)?, vec![value, raised])));
        found.unwrap_or((value, Vec::new()))
    }

    /// Whether this is a guard that `result` is finite, or that storing it loses nothing.
    fn checks(&self, guard: Value, result: Value, stored: Value) -> bool {
        let func = self.func;
        let (Op::Guard(_), &[test]) = (func[guard].op, &func[guard].args[..]) else { return false };
        let compares = |test: Value, op| {
            func[test].op == Op::Binary(op)
                && [[result, stored], [stored, result]].iter().any(|it| func[test].args[..] == *it)
        };
        finite::guarded(func, guard).is_some_and(|(checked, _)| checked == result)
            || compares(test, Binary::Eq)
            || func[test].op == Op::Unary(Unary::Not) && compares(func[test].args[0], Binary::Ne)
    }

    fn are_only(&self, members: &[Value], known: &[Value]) -> bool {
        members.iter().all(|member| known.contains(member) && !self.uses.is_condition(*member))
    }
}
