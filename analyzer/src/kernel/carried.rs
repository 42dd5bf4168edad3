//! Classifies the variables that a loop carries from one iteration to the next.

use rustc_hash::{FxHashMap, FxHashSet};

use super::extract::FAIL;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Args, Binary, Block, End, Func, Inst, Op, Ty, Value};

pub enum Role {
    /// Only accumulated into, by an operation that is associative and commutative.
    Reduction(Binary),
    /// Assigned, perhaps under a condition, and never read.
    Last(Web),
    Carried,
}

/// Who uses each value inside a loop. A parameter uses the arguments passed for it.
pub struct Uses {
    users: FxHashMap<Value, Vec<Value>>,
    conditions: FxHashSet<Value>,
}

/// A parameter of a loop's header, and the parameters and selects that may pass its value on unchanged.
pub struct Web {
    /// The header's parameter comes first.
    members: Vec<Value>,
}

/// Webs of one pattern are assigned at the same moments.
pub type Pattern = Vec<(Result<Block, Value>, Vec<Option<usize>>)>;

impl Uses {
    pub fn new(func: &Func, nest: &Loop) -> Self {
        let mut uses = Uses { users: FxHashMap::default(), conditions: FxHashSet::default() };
        for data in nest.blocks.iter().map(|&block| &func.blocks[block]) {
            for &value in &data.insts {
                func[value].args.iter().for_each(|&arg| uses.users.entry(arg).or_default().push(value));
            }
            match &data.end {
                End::Jump(target, args) => {
                    let pairs = args.iter().zip(&func.blocks[*target].params);
                    pairs.for_each(|(&arg, &param)| uses.users.entry(arg).or_default().push(param));
                }
                end => uses.conditions.extend(end.values()),
            }
        }
        uses
    }

    pub fn of(&self, value: Value) -> &[Value] {
        self.users.get(&value).map_or(&[], Vec::as_slice)
    }

    pub fn is_condition(&self, value: Value) -> bool {
        self.conditions.contains(&value)
    }

    /// `start`, and all that it reaches through the uses that `follows` accepts.
    pub fn closure(&self, start: Value, follows: impl Fn(Value, Value) -> bool) -> Vec<Value> {
        let (mut members, mut seen, mut next) = (vec![start], FxHashSet::from_iter([start]), 0);
        while let Some(&member) = members.get(next) {
            for &user in self.of(member) {
                if follows(member, user) && seen.insert(user) {
                    members.push(user);
                }
            }
            next += 1;
        }
        members
    }
}

impl Role {
    pub fn of(func: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, param: Value) -> Role {
        let web = Web::of(func, cfg, nest, uses, param);
        if web.members.iter().all(|&member| !uses.is_condition(member)) && web.readers(func, uses).is_empty() {
            return Role::Last(web);
        }
        reduction(func, cfg, nest, uses, param).map_or(Role::Carried, Role::Reduction)
    }
}

fn reduction(func: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, param: Value) -> Option<Binary> {
    use Binary::{And, FAdd, FMul, Max, Min, Or, Xor};
    let members = uses.closure(param, |_, _| true);
    let member = |value: &Value| members.contains(value);
    let mut kind = None;
    for &value in &members {
        let inst = &func[value];
        let fits = match (inst.op, &inst.args[..]) {
            (Op::Param, _) if value == param => cfg.sources(func, value).any(|source| member(&source)),
            (Op::Param, _) => cfg.home(value) != nest.header && cfg.sources(func, value).all(|source| member(&source)),
            (Op::Select, [condition, yes, no]) => !member(condition) && member(yes) && member(no),
            (Op::Checked(Binary::Sub, _), [a, b]) => {
                member(a) && !member(b) && *kind.get_or_insert(Binary::Add) == Binary::Add
            }
            (Op::Binary(Binary::FSub), [a, b]) => {
                member(a) && !member(b) && *kind.get_or_insert(Binary::FAdd) == Binary::FAdd
            }
            (
                Op::Checked(op @ Binary::Add, _) | Op::Binary(op @ (And | Or | Xor | Min | Max | FAdd | FMul)),
                [a, b],
            ) => member(a) != member(b) && *kind.get_or_insert(op) == op,
            _ => false,
        };
        let may_reorder = inst.ty == Ty::Int || inst.ty == Ty::Float && func.fast_math;
        if !fits || !may_reorder || uses.is_condition(value) {
            return None;
        }
    }
    kind
}

/// The bits from which a reduction starts.
pub fn identity(op: Binary) -> i64 {
    match op {
        Binary::And => -1,
        Binary::Min => i64::MAX,
        Binary::Max => i64::MIN,
        Binary::FAdd => (-0.0f64).to_bits().cast_signed(),
        Binary::FMul => 1.0f64.to_bits().cast_signed(),
        _ => 0,
    }
}

/// Joins two results of a reduction.
pub fn combine(op: Binary, a: u64, b: u64) -> u64 {
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Min => a.cast_signed().min(b.cast_signed()).cast_unsigned(),
        Binary::Max => a.cast_signed().max(b.cast_signed()).cast_unsigned(),
        Binary::FAdd => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        Binary::FMul => (f64::from_bits(a) * f64::from_bits(b)).to_bits(),
        _ => unreachable!("{op} is no reduction"),
    }
}

impl Web {
    fn of(func: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, param: Value) -> Web {
        let passes_on = |member, user: Value| match func[user].op {
            Op::Param => cfg.home(user) != nest.header,
            Op::Select => func[user].args[0] != member,
            _ => false,
        };
        Web { members: uses.closure(param, passes_on) }
    }

    /// Each use of a member that does more than pass it on, as the member and its user.
    fn readers(&self, func: &Func, uses: &Uses) -> Vec<(Value, Value)> {
        let all = self.members.iter().flat_map(|&member| uses.of(member).iter().map(move |&user| (member, user)));
        all.filter(|&(member, user)| !self.members.contains(&user) || func[user].args.first() == Some(&member))
            .collect()
    }

    /// Adds a variable to the loop that starts as `start`, and becomes `assigned` whenever this one is assigned.
    pub fn shadow(
        &self,
        func: &mut Func,
        cfg: &Cfg,
        nest: &Loop,
        start: Value,
        assigned: Value,
        known: &mut FxHashMap<Pattern, Value>,
    ) -> Value {
        let position = |value: Value| self.members.iter().position(|&member| member == value);
        let step = |&member: &Value| match func[member].op {
            Op::Param => (Ok(cfg.home(member)), cfg.sources(func, member).map(position).collect()),
            _ => (Err(func[member].args[0]), func[member].args[1..].iter().copied().map(position).collect()),
        };
        *known.entry(self.members.iter().map(step).collect()).or_insert_with(|| {
            let shadows = self.copy(func, cfg, assigned);
            *func.jump_args_mut(nest.preheader()).last_mut().expect("just added") = start;
            shadows[0]
        })
    }

    /// Builds a web of the same shape, which takes `assigned` wherever this one takes a value from outside itself.
    fn copy(&self, func: &mut Func, cfg: &Cfg, assigned: Value) -> Vec<Value> {
        let ty = func[assigned].ty;
        let sources = |&member: &Value| match func[member].op {
            Op::Param => cfg.sources(func, member).collect(),
            _ => func[member].args[1..].to_vec(),
        };
        let sources: Vec<Vec<Value>> = self.members.iter().map(sources).collect();
        let twin = |&member: &Value| match func[member].op {
            Op::Param => func.new_param(cfg.home(member), ty, false),
            _ => insert_at(func, cfg, member, 1, Inst { ty, ..func[member].clone() }),
        };
        let twins: Vec<_> = self.members.iter().map(twin).collect();
        for ((&member, &twin), sources) in self.members.iter().zip(&twins).zip(sources) {
            let position = |source| self.members.iter().position(|&member| member == source);
            let sources = sources.into_iter().map(|source| position(source).map_or(assigned, |index| twins[index]));
            match func[member].op {
                Op::Param => cfg.preds[cfg.home(member)]
                    .iter()
                    .zip(sources)
                    .for_each(|(&pred, arg)| func.jump_args_mut(pred).push(arg)),
                _ => func.values[twin].args[1..].iter_mut().zip(sources).for_each(|(arg, source)| *arg = source),
            }
        }
        twins
    }

    /// Speculates that each iteration assigns `param` before reading it, as it does when an inner loop that assigns
    /// it runs at least once. Reads then use a copy that forgets earlier iterations, and fail if it is unassigned.
    /// With `by_branch`, it may also be that the arm of a branch that assigns it is always taken.
    pub fn make_private(func: &mut Func, cfg: &Cfg, nest: &Loop, uses: &Uses, param: Value, by_branch: bool) -> bool {
        let web = Web::of(func, cfg, nest, uses, param);
        let readers = web.readers(func, uses);
        let inner =
            |member: Value| cfg.loop_at(cfg.home(member)).filter(|_| member != param && func[member].op == Op::Param);
        // The first iteration of an inner loop would read the old value.
        let reads_at_once = |&(member, user): &(Value, Value)| {
            member == param || func[user].op == Op::Param || inner(member).is_some_and(|it| it.contains(cfg.home(user)))
        };
        let assigned_by_inner_loop = |&(member, _): &(Value, Value)| {
            let before = |other: &&Value| cfg.dominates(cfg.home(**other), cfg.home(member));
            web.members.iter().filter(before).any(|&other| inner(other).is_some())
        };
        if web.members.iter().any(|&member| uses.is_condition(member))
            || readers.iter().any(reads_at_once)
            || !by_branch && !readers.iter().all(assigned_by_inner_loop)
        {
            return false;
        }

        let (no, yes) = (func.floating(Op::Const(0), Ty::Bool), func.floating(Op::Const(1), Ty::Bool));
        let nothing = func.floating(Op::Const(0), func[param].ty);
        let (flags, values) = (web.copy(func, cfg, yes), web.copy(func, cfg, nothing));
        for (&member, &twin) in web.members.iter().zip(&values).skip(1) {
            web.share_assignments(func, cfg, member, twin);
        }
        let fail = func.exits.push(FAIL);
        for (member, user) in readers {
            let index = web.members.iter().position(|&other| other == member).expect("a member");
            let guard =
                Inst { op: Op::Guard(fail), args: Args::from_slice(&[flags[index]]), ty: Ty::Unit, wide: false };
            insert_at(func, cfg, user, 0, guard);
            func.values[user].args.iter_mut().filter(|arg| **arg == member).for_each(|arg| *arg = values[index]);
        }
        func.replace_uses(&[(flags[0], no), (values[0], nothing)].into_iter().collect());
        true
    }

    /// Makes `twin` take the values that `member` takes from outside the web.
    fn share_assignments(&self, func: &mut Func, cfg: &Cfg, member: Value, twin: Value) {
        let share = |args: &mut [Value], from: Value, to: usize| {
            if !self.members.contains(&from) {
                args[to] = from;
            }
        };
        if func[member].op == Op::Select {
            for arm in 1..3 {
                let from = func[member].args[arm];
                share(&mut func.values[twin].args, from, arm);
            }
            return;
        }
        let params = func.blocks[cfg.home(member)].params.clone();
        let [from, to] =
            [member, twin].map(|value| params.iter().position(|&param| param == value).expect("a parameter"));
        for &pred in &cfg.preds[cfg.home(member)] {
            let from = func.jump_args(pred)[from];
            share(func.jump_args_mut(pred), from, to);
        }
    }
}

/// Puts `inst` just before (0) or just after (1) `neighbour`.
fn insert_at(func: &mut Func, cfg: &Cfg, neighbour: Value, offset: usize, inst: Inst) -> Value {
    let value = func.values.push(inst);
    let insts = &mut func.blocks[cfg.home(neighbour)].insts;
    let index = insts.iter().position(|&other| other == neighbour).expect("an instruction is in its home");
    insts.insert(index + offset, value);
    value
}
