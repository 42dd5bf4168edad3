//! Variables that each iteration computes from the one before, such as a float sum or a generator's state.
//!
//! Only the operations on such a cycle run lane after lane. What feeds them, and what uses their results, is wide.

use rustc_hash::FxHashMap;

use super::body::Widener;
use super::turns::Turn;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Emit, Func, Inst, Op, Value};
use crate::kernel::carried::Uses;

/// The variables on the cycle through `param`, then its instructions. `None` unless they can all wait for the last one.
pub fn find(func: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, param: Value) -> Option<Turn> {
    let (reached, mut cycle, mut next) = (uses.closure(param, |_, _| true), vec![param], 0);
    while let Some(&member) = cycle.get(next) {
        let sources: Vec<_> = match func[member].op {
            Op::Param => (cfg.home(member) == nest.header).then(|| cfg.sources(func, member).collect())?,
            _ => func[member].args.to_vec(),
        };
        for source in sources {
            cycle.extend((reached.contains(&source) && !cycle.contains(&source)).then_some(source));
        }
        next += 1;
    }
    let home = cfg.home(*cycle.iter().find(|&&value| func[value].op != Op::Param)?);
    let (params, insts) = (&func.blocks[nest.header].params, &func.blocks[home].insts);
    let turn: Turn = params.iter().chain(insts).copied().filter(|value| cycle.contains(value)).collect();
    let later = &insts[insts.iter().position(|value| Some(value) == turn.last())?..];

    let comes_later = |user: &Value| match cfg.home(*user) {
        at if at == nest.header && func[*user].op == Op::Param => true,
        at if at == home => turn.contains(user) || later.contains(user),
        at => cfg.dominates(home, at),
    };
    let can_wait = |&value: &Value| {
        let is_plain = func[value].op.is_pure() || matches!(func[value].op, Op::Param | Op::Checked(..));
        is_plain && !uses.is_condition(value) && uses.of(value).iter().all(comes_later)
    };
    (turn.len() == cycle.len() && cfg.dominates(home, nest.latch()) && turn.iter().all(can_wait)).then_some(turn)
}

pub fn is_chain(func: &Func, turn: &[Value]) -> bool {
    func[turn[0]].op == Op::Param
}

impl Widener<'_> {
    /// All lanes must be active. The variables' scalar values give way to wide ones, and their next go to `handed_on`.
    pub(super) fn follow_chain(&mut self, turn: &[Value]) {
        let (old, lanes) = (self.old, self.lane_numbers());
        let (params, insts) = turn.split_at(turn.partition_point(|&value| old[value].op == Op::Param));
        let source = |&param: &Value| self.cfg.sources(old, param).find(|source| turn.contains(source));
        let sources: Vec<_> = params.iter().filter_map(source).collect();
        let (mut state, mut rounds): (Vec<_>, Vec<_>) = (params.iter().map(|&it| self.value(it)).collect(), Vec::new());
        for lane in 0..self.at.func.lanes {
            let only = self.at.with_int(Binary::Eq, lanes, lane.into());
            let mut own: FxHashMap<_, _> = params.iter().copied().zip(state).collect();
            insts.iter().for_each(|&value| {
                let args = self.operands_in_turn(value, &own, only, |w, arg| w.value(arg));
                own.insert(value, self.at.emit(old[value].op, &args, old[value].ty));
            });
            state = sources.iter().map(|source| own[source]).collect();
            rounds.push(own);
        }
        self.handed_on.extend(params.iter().copied().zip(state));
        for &value in turn {
            let args = rounds.iter().map(|own| own[&value]).collect();
            let all = self.at.emit_inst(Inst { op: Op::Vector, args, ty: old[value].ty, wide: true });
            self.define(value, all);
        }
    }
}
