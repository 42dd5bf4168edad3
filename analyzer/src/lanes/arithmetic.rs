//! The wide form of each instruction.

use super::body::Widener;
use super::{checks, sines};
use crate::approximations;
use crate::ir::{Binary, Emit, End, Inst, Math, Op, Ty, Unary, Value};

impl Widener<'_> {
    /// Gives `None` for what lanes cannot do.
    pub(super) fn inst(&mut self, old: Value, active: Value) -> Option<()> {
        let Inst { op, ty, .. } = self.old[old];
        let args: Vec<_> = self.old[old].args.iter().map(|&arg| self.value(arg)).collect();
        let wide = args.iter().any(|&arg| self.at.func[arg].wide);
        if !checks::may_go_ahead(op, wide) {
            self.settle();
        }
        let args_before = args.clone();
        let new = match op {
            Op::Seq(..) | Op::Truncate(_) | Op::Invoke(_) => return None,
            Op::Within(..) | Op::Below => args[0],
            Op::Guard(_) => {
                self.require(args[0], active);
                args[args.len() - 1]
            }
            Op::Load(class, column) if wide => self.element([op, Op::LoadRun(class, column)], args, ty, active),
            Op::Store(class, column) => self.element([op, Op::StoreRun(class, column)], args, ty, active),
            Op::Append(_) | Op::Patch(Math::Identify) => self.masked(op, args, ty, active),
            _ if !wide => self.at.emit(op, &args, ty),
            Op::Math(Math::Quick(_)) => self.masked(op, args, ty, active),
            Op::Math(routine) if self.old.fast_math && approximations::has(routine) => {
                let (applies, value) = approximations::emit(&mut self.at, routine, &args, self.given.knows_libm)?;
                self.masked(Op::Patch(routine), [&[applies, value], &args[..]].concat(), ty, active)
            }
            Op::Math(routine @ (Math::Sin | Math::Cos)) if self.given.knows_libm => {
                let (is_exact, shortcut) = sines::shortcut(&mut self.at, routine, args[0]);
                self.masked(Op::Patch(routine), vec![is_exact, shortcut, args[0]], ty, active)
            }
            Op::Len(_) | Op::Column(..) | Op::Origin | Op::Kind | Op::Math(_) | Op::Patch(_) => {
                self.masked(op, args, ty, active)
            }
            Op::Binary(Binary::AddOverflows | Binary::SubOverflows | Binary::MulOverflows) => return None,
            Op::Unary(Unary::ToInt) => self.truncate(args[0], active),
            Op::Checked(op, _) => self.checked(op, args[0], args[1], active),
            Op::Binary(op @ (Binary::FloorMod | Binary::URem))
                if self.is_rising(args[0]) && !self.at.func[args[1]].wide =>
            {
                self.wrap_around(op, args[0], args[1], active)
            }
            Op::Binary(op) if op.divides() => self.divide(op, args[0], args[1], active),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            _ => self.at.emit(op, &args, ty),
        };
        let keeps_rise = match (op, &args_before[..]) {
            (Op::Binary(Binary::Add | Binary::Min | Binary::Max) | Op::Checked(Binary::Add, _), &[a, b]) => {
                self.is_rising(a) && !self.at.func[b].wide || self.is_rising(b) && !self.at.func[a].wide
            }
            (Op::Binary(Binary::Sub | Binary::FloorMod | Binary::URem) | Op::Checked(Binary::Sub, _), &[a, b]) => {
                self.is_rising(a) && !self.at.func[b].wide
            }
            (Op::Select, &[_, yes, no]) => self.is_rising(yes) || self.is_rising(no),
            _ => false,
        };
        self.bent.extend((keeps_rise && !self.ramps.contains_key(&new)).then_some(new));
        self.define(old, new);
        Some(())
    }

    /// Combines a reduction's value from before the loop with what each lane gathered.
    pub(super) fn reduce(&mut self, op: Binary, before: Value, lanes: Value) -> Value {
        if op != Binary::Add {
            let all = self.at.emit(Op::Reduce(op), &[lanes], self.at.func[before].ty);
            return self.at.binary(op, before, all);
        }
        let most = i64::MAX / 2 / i64::from(self.at.func.lanes);
        let (modest, every) = (self.at.between(lanes, -most, most), self.at.bool(true));
        self.require(modest, every);
        self.settle();
        let sum = self.at.emit(Op::Reduce(op), &[lanes], Ty::Int);
        let fail = self.fail();
        self.at.emit(Op::Checked(op, fail), &[before, sum], Ty::Int)
    }

    fn masked(&mut self, op: Op, mut args: Vec<Value>, ty: Ty, active: Value) -> Value {
        args.push(active);
        self.at.emit(op, &args, ty)
    }

    /// A load or store: as one run if the lanes' elements are neighbours, or else one by one.
    fn element(&mut self, [each, run]: [Op; 2], mut args: Vec<Value>, ty: Ty, active: Value) -> Value {
        match self.ramps.get(&args[1]) {
            Some(&(first, 1)) if !self.at.func[args[0]].wide => {
                args[1] = first;
                self.masked(run, args, ty, active)
            }
            None if self.bent.contains(&args[1]) && !self.at.func[args[0]].wide => {
                let lanes = self.lane_numbers();
                let firsts = self.at.sub(args[1], lanes);
                let first = self.at.emit(Op::Pick, &[firsts, active], Ty::Int);
                let (is_in_line, mut as_run) = (self.at.eq(firsts, first), args.clone());
                as_run[1] = first;
                self.mostly(
                    is_in_line,
                    active,
                    |w| w.masked(run, as_run, ty, active),
                    |w| w.masked(each, args, ty, active),
                )
            }
            _ => self.masked(each, args, ty, active),
        }
    }

    fn is_rising(&self, value: Value) -> bool {
        self.bent.contains(&value) || self.ramps.get(&value).is_some_and(|&(_, step)| step == 1)
    }

    fn wrap_around(&mut self, op: Binary, a: Value, b: Value, active: Value) -> Value {
        let is_inside = self.at.is_own_remainder(a, b);
        self.mostly(is_inside, active, |_| a, |w| w.divide(op, a, b, active))
    }

    /// Does what is `usual` if the condition holds in all active lanes.
    pub(super) fn mostly(
        &mut self,
        condition: Value,
        active: Value,
        usual: impl FnOnce(&mut Self) -> Value,
        rare: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let fails = self.at.not(condition);
        let fails = self.at.and(fails, active);
        let any = self.at.emit(Op::Any, &[fails], Ty::Bool);
        let ((seldom, often), join) = (self.at.branch(any), self.at.func.new_block());
        (self.at.func.blocks[join].cold, self.at.func.blocks[seldom].cold) = (self.at.func.blocks[often].cold, true);
        let failed_before = self.failed.take();
        let end = |w: &mut Self, result: Value| {
            w.settle();
            let passed = Vec::from_iter((w.at.func[result].ty != Ty::Unit).then_some(result));
            w.at.end(End::Jump(join, passed));
        };
        self.at.block = seldom;
        let other = rare(self);
        end(self, other);
        self.at.block = often;
        let result = usual(self);
        end(self, result);
        (self.at.block, self.failed) = (join, failed_before);
        match self.at.func[result].ty {
            Ty::Unit => result,
            ty => self.at.func.new_param(join, ty, true),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let result = self.at.binary(op, a, b);
        let ramp = |value: Value| self.ramps.get(&value).copied().or((!self.at.func[value].wide).then_some((value, 0)));
        if let (Some((first_a, step_a)), Some((first_b, step_b))) = (ramp(a), ramp(b)) {
            let step = match op {
                Binary::Add => step_a.checked_add(step_b),
                Binary::Sub => step_a.checked_sub(step_b),
                _ => None,
            };
            if let Some(step) = step {
                let first = self.at.binary(op, first_a, first_b);
                self.ramps.insert(result, (first, step));
            }
        }
        result
    }
}
