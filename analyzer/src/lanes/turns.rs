//! The effects that lanes must take turns at, having computed their operands together.
//!
//! One is updating an element that the data chooses, as in `counts[int(x / width)] += 1`. The other is appending
//! several items to one list.

use rustc_hash::FxHashMap;

use super::body::Widener;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Emit, End, Func, Inst, Op, Ty, Value};
use crate::kernel::carried::Uses;

/// The instructions of one block that a lane runs in its turn.
pub type Turn = Vec<Value>;

/// `None` if the appends cannot be kept in the order of the iterations. A lone one needs no turns, since it is packed.
pub fn appends(func: &Func, cfg: &Cfg, nest: &Loop) -> Option<Vec<Turn>> {
    let mut turns: Vec<Turn> = Vec::new();
    for append in nest.insts(func).filter(|&value| matches!(func[value].op, Op::Append(_))) {
        let (target, home) = (func[append].args[0], cfg.home(append));
        (!nest.contains(cfg.home(target)) && cfg.depth(home) == nest.depth).then_some(())?;
        match turns.iter_mut().find(|turn| func[turn[0]].args[0] == target) {
            Some(turn) => (cfg.home(turn[0]) == home).then(|| turn.push(append))?,
            None => turns.push(vec![append]),
        }
    }
    turns.retain(|turn| turn.len() > 1);
    Some(turns)
}

/// Each is a load, what is computed from it, and a store to the same element. They are the loop's only use of their
/// class's elements, and their subscripts do not simply count.
pub fn updates(func: &Func, cfg: &Cfg, nest: &Loop) -> Vec<Turn> {
    let uses = Uses::new(func, nest);
    let update = |load: Value| {
        let (Op::Load(class, column), home) = (func[load].op, cfg.home(load)) else { return None };
        let touches = |&value: &Value| {
            matches!(func[value].op, Op::Load(it, _) if it == class)
                || [func[value].op.writes(), func[value].op.resizes()].contains(&Some(class))
        };
        let &[_, store] = &nest.insts(func).filter(touches).collect::<Vec<_>>()[..] else { return None };
        let place = |value: Value| (func[value].args[0], func.plain(func[value].args[1]));
        let is_pair = func[store].op == Op::Store(class, column) && place(load) == place(store);
        (is_pair && cfg.depth(home) == nest.depth && depends_on_data(func, cfg, nest, place(load).1)).then_some(())?;
        let members = uses.closure(load, |_, _| true);
        let in_order: Turn = func.blocks[home].insts.iter().copied().filter(|it| members.contains(it)).collect();
        let is_plain =
            |&value: &Value| !uses.is_condition(value) && (func[value].op.is_pure() || func[value].op.exit().is_some());
        let is_whole = in_order.len() == members.len() && in_order.last() == Some(&store);
        (is_whole && in_order[1..in_order.len() - 1].iter().all(is_plain)).then_some(in_order)
    };
    nest.insts(func).filter_map(update).collect()
}

fn depends_on_data(func: &Func, cfg: &Cfg, nest: &Loop, index: Value) -> bool {
    let (mut pending, mut seen) = (vec![index], Vec::new());
    while let Some(value) = pending.pop() {
        match func[value].op {
            _ if !nest.contains(cfg.home(value)) || seen.contains(&value) => {}
            Op::Param if cfg.home(value) == nest.header => {}
            Op::Load(..) | Op::Param => return true,
            Op::Binary(op) if op.divides() || matches!(op, Binary::And | Binary::Min | Binary::Max) => return true,
            Op::Unary(_) | Op::Select => return true,
            _ => pending.extend(&func[value].args),
        }
        seen.push(value);
    }
    false
}

impl Widener<'_> {
    /// Some lane must be active.
    pub(super) fn take_turns(&mut self, turn: &[Value], active: Value) {
        self.settle();
        match self.old[turn[0]].op {
            Op::Append(_) => self.append(turn, active),
            Op::Param => self.follow_chain(turn),
            _ => self.update(turn, active),
        }
    }

    fn append(&mut self, appends: &[Value], active: Value) {
        let (header, lanes) = (self.at.func.new_block(), self.lane_numbers());
        let left = self.at.func.new_param(header, Ty::Bool, true);
        self.at.end(End::Jump(header, vec![active]));
        self.at.block = header;
        for &append in appends {
            let args: Vec<_> = self.old[append].args.iter().map(|&arg| self.of_lane(self.value(arg), left)).collect();
            self.at.emit(self.old[append].op, &args, Ty::Unit);
        }
        let done = self.of_lane(lanes, left);
        let later = self.at.lt(done, lanes);
        let left = self.at.and(left, later);
        let any = self.at.emit(Op::Any, &[left], Ty::Bool);
        let (again, after) = self.at.branch(any);
        self.at.func.blocks[again].end = End::Jump(header, vec![left]);
        self.at.block = after;
    }

    /// A lane that is not active repeats the work of the first that is, and stores what it loaded.
    fn update(&mut self, turn: &[Value], active: Value) {
        let (old, mut operands) = (self.old, FxHashMap::default());
        for &arg in turn.iter().flat_map(|&value| &old[value].args).filter(|arg| !turn.contains(arg)) {
            let mut operand = self.value(arg);
            if self.at.func[operand].wide && !operands.contains_key(&arg) {
                let first = self.at.emit(Op::Pick, &[operand, active], old[arg].ty);
                operand = self.at.select(active, operand, first);
            }
            operands.entry(arg).or_insert(operand);
        }
        let lanes = self.lane_numbers();
        for lane in 0..self.at.func.lanes {
            let (only, mut own) = (self.at.with_int(Binary::Eq, lanes, lane.into()), FxHashMap::default());
            let is_active = self.of_lane(active, only);
            for &value in turn {
                let mut args = self.operands_in_turn(value, &own, only, |_, arg| operands[&arg]);
                if let Op::Store(..) = old[value].op {
                    args[2] = self.at.select(is_active, args[2], own[&turn[0]]);
                }
                own.insert(value, self.at.emit(old[value].op, &args, old[value].ty));
            }
        }
    }

    /// Each is what this lane has computed in its turn, or else its part of what all `share`.
    pub(super) fn operands_in_turn(
        &mut self,
        value: Value,
        own: &FxHashMap<Value, Value>,
        only: Value,
        share: impl Fn(&Self, Value) -> Value,
    ) -> Vec<Value> {
        let args = self.old[value].args.iter();
        args.map(|arg| own.get(arg).copied().unwrap_or_else(|| self.of_lane(share(self, *arg), only))).collect()
    }

    pub(super) fn lane_numbers(&mut self) -> Value {
        self.at.emit_inst(Inst { op: Op::Lane, args: Default::default(), ty: Ty::Int, wide: true })
    }

    /// Of the first lane in `only`.
    fn of_lane(&mut self, value: Value, only: Value) -> Value {
        let Inst { ty, wide, .. } = self.at.func[value];
        if wide { self.at.emit(Op::Pick, &[value, only], ty) } else { value }
    }
}
