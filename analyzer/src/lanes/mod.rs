//! Puts vector lanes on loops of a kernel: its own loop, or loops at any depth inside it.
//!
//! Each lane runs one iteration, with a mask for the branches it took and the inner loops it is still in. So every
//! value sees the operations of the scalar loop, in their order, and keeps its bits.

mod arithmetic;
mod body;
mod chains;
mod checks;
mod integers;
mod masks;
mod overlap;
mod searches;
mod sines;
mod stores;
mod turns;

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::{Cfg, Loop};
use crate::cost;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Ty, Value};
use crate::kernel::carried::{Role, Uses, identity};
use crate::kernel::counted::Counted;
use crate::kernel::{self, Kernel};
use crate::passes::tidy;
use body::Widener;
use turns::Turn;

/// The body of a kernel, with what is known of its loops. One that is in neither list checks for itself that its
/// lanes touch different memory.
#[derive(Clone)]
pub struct Loops {
    pub body: Func,
    /// The headers of those whose iterations the run-time stage shows to be independent, and of those that get no lanes.
    pub independent: Vec<Block>,
    pub in_order: Vec<Block>,
}

impl Loops {
    pub fn independent(kernel: &Kernel) -> Self {
        let Self { body, in_order: own, .. } = Self::in_order(kernel);
        // The lanes of one chunk share its copies, so they must check for themselves.
        let shares = kernel.copies().any(|(_, merge)| !matches!(merge, kernel::Merge::InOrder { .. }));
        Self { body, independent: if shares { Vec::new() } else { own }, in_order: Vec::new() }
    }

    /// The same loops, with distances computed roughly where they are only compared.
    pub fn rough(&self) -> Option<Self> {
        let body = kernel::rough::run(&self.body)?;
        Some(Self { body, independent: self.independent.clone(), in_order: self.in_order.clone() })
    }

    pub fn in_order(kernel: &Kernel) -> Self {
        let in_order = Vec::from_iter(kernel::outermost(&Cfg::new(&kernel.body)));
        Self { body: kernel.body.clone(), independent: Vec::new(), in_order }
    }
}

/// What code with lanes is shaped for. Any processor can run any of it.
#[derive(Clone, Copy)]
pub struct Vectors {
    /// A power of two.
    pub lanes: u32,
    /// Masks have registers, loads and stores under one are about as fast as others, and integers are converted and
    /// multiplied at once. With AVX2, masked bytes go lane by lane, and on a Zen 3 even a store of floats is slow.
    pub is_avx512: bool,
}

/// The loops that may get lanes.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Those whose length is known when they start.
    Counted,
    Searches,
}

/// The body with lanes where the cost model expects most from them, and the source loops that got them.
/// `knows_libm` says that the library is glibc, from 2.28 on, and that there is a fused multiply-add.
pub fn choose(loops: &Loops, kind: Kind, vectors: Vectors, knows_libm: bool) -> Option<(Func, Vec<u32>)> {
    let given =
        |header: Block| Given { is_independent: loops.independent.contains(&header), kind, knows_libm, vectors };
    let mut scalar = loops.body.clone();
    scalar.lanes = vectors.lanes;
    stores::merge(&mut scalar);
    let cfg = Cfg::new(&scalar);
    // For each loop, the cycles saved by the best choice within it, and that choice.
    let mut best: Vec<(f64, Vec<Block>)> = vec![(0.0, Vec::new()); cfg.loops.len()];
    let mut savings: Vec<f64> = Vec::new();
    for nest in &cfg.loops {
        // A chain's time is mostly waiting, which lanes further out hide better than the model can tell.
        let is_last_resort = successors(nest.parent, |&it| cfg.loops[it].parent).all(|outer| savings[outer] <= 0.0);
        let may_have_lanes = !loops.in_order.contains(&nest.header);
        savings.push(if may_have_lanes {
            saving(&scalar, &cfg, nest, given(nest.header), is_last_resort)
        } else {
            0.0
        });
    }
    for ((index, nest), saved) in cfg.loops.iter().enumerate().zip(savings).rev() {
        if saved > best[index].0 {
            best[index] = (saved, vec![nest.header]);
        }
        if let Some(parent) = nest.parent {
            let (saved, headers) = best[index].clone();
            best[parent].0 += saved;
            best[parent].1.extend(headers);
        }
    }
    let (mut whole, mut saved, mut headers) = (0.0, 0.0, Vec::new());
    for (nest, best) in cfg.loops.iter().zip(best).filter(|(nest, _)| nest.parent.is_none()) {
        whole += cost::iteration(&scalar, &cfg, nest) * cost::weight(nest);
        saved += best.0;
        headers.extend(best.1);
    }
    if headers.is_empty() || whole < cost::WORTH_LANES * (whole - saved) {
        return None;
    }
    let sources = headers.iter().filter_map(|&header| scalar.blocks[header].source).collect();
    let mut func =
        headers.into_iter().try_fold(scalar, |func, header| Some(widen(&func, header, given(header))?.func))?;
    tidy(&mut func);
    Some((func, sources))
}

fn saving(func: &Func, cfg: &Cfg, nest: &Loop, given: Given, may_have_chains: bool) -> f64 {
    let widened = widen(func, nest.header, given).filter(|it| may_have_chains || it.chain == 0);
    let Some(Widened { func: mut wide, header, chain }) = widened else { return 0.0 };
    tidy(&mut wide);
    let wide_cfg = Cfg::new(&wide);
    let Some(wide_nest) = wide_cfg.loop_at(header) else { return 0.0 };
    let each = cost::iteration(&wide, &wide_cfg, wide_nest) / f64::from(func.lanes);
    (cost::iteration(func, cfg, nest) - each.max(chain as f64 * cost::LATENCY)) * cost::weight(nest)
}

/// What may be relied on in widening one loop.
#[derive(Clone, Copy)]
struct Given {
    is_independent: bool,
    kind: Kind,
    knows_libm: bool,
    vectors: Vectors,
}

/// What one lane does with a variable of the loop.
#[derive(Clone, Copy)]
enum Share {
    Counter(Value),
    Reduction(Binary),
    /// The variable at this position holds the iteration that last assigned it.
    Last(usize),
    /// It goes from lane to lane.
    Chained,
}

struct Widened {
    func: Func,
    /// Of the wide loop.
    header: Block,
    /// The operations on its longest chain.
    chain: usize,
}

/// Runs the iterations of the loop at `header` in a new, wide loop.
/// The old loop is then entered with nothing left to do, and leaves by its own test. But where masks are dear or there
/// is a chain, an innermost loop gets only whole vectors, and the old loop does the rest.
fn widen(func: &Func, header: Block, given: Given) -> Option<Widened> {
    if given.kind == Kind::Searches {
        return searches::widen(func, header, given).map(|(func, header)| Widened { func, header, chain: 0 });
    }
    let mut func = func.clone();
    let cfg = Cfg::new(&func);
    let nest = cfg.loop_at(header)?;
    let counted = Counted::find(&mut func, &cfg, nest)?;
    if !counted.decides_all_exits(&func, nest) {
        return None;
    }
    let mut turns = turns::appends(&func, &cfg, nest)?;
    if !given.is_independent {
        let updates = turns::updates(&func, &cfg, nest);
        overlap::guard(&mut func, &cfg, nest, &counted, &updates.concat())?;
        turns.extend(updates);
    }
    let (shares, chains) = shares(&mut func, &cfg, nest, &counted)?;
    let operations = |turn: &Turn| turn.iter().filter(|&&value| func[value].op != Op::Param).count();
    let chain = chains.iter().map(operations).max().unwrap_or(0);
    turns.extend(chains);
    let is_innermost = nest.blocks.iter().all(|&block| cfg.depth(block) == nest.depth);
    (is_innermost || chain == 0).then_some(())?;
    let leaves_rest = is_innermost && (chain > 0 || !given.vectors.is_avx512);

    let cfg = Cfg::new(&func);
    let mut varying = FxHashSet::default();
    loop {
        let (mut wide, known) = (func.clone(), varying.len());
        let wide_header = build(
            Widener::new(&func, &cfg, &mut wide, &mut varying, &turns, given),
            cfg.loop_at(header)?,
            &counted,
            &shares,
            leaves_rest,
        )?;
        if varying.len() == known {
            let last = counted.tests.last()?;
            if !leaves_rest {
                wide.blocks[last.block].end = End::Jump(last.leave, Vec::new());
            }
            return Some(Widened { func: wide, header: wide_header, chain });
        }
    }
}

/// Classifies the loop's variables, and adds those that record when each was last assigned. Gives the chains too.
fn shares(func: &mut Func, cfg: &Cfg, nest: &Loop, counted: &Counted) -> Option<(Vec<Share>, Vec<Turn>)> {
    let uses = Uses::new(func, nest);
    let params = func.blocks[nest.header].params.clone();
    let roles: Vec<_> = params.iter().map(|&param| Role::of(func, cfg, nest, &uses, param)).collect();
    let carried = (0..params.len()).filter(|&it| counted.counter(it).is_none() && matches!(roles[it], Role::Carried));
    let mut chains: Vec<_> =
        carried.map(|it| chains::find(func, cfg, nest, &uses, params[it])).collect::<Option<_>>()?;
    chains.sort_unstable();
    chains.dedup();

    let iteration = func.new_param(nest.header, Ty::Int, false);
    let mut at = Cursor::new(func, nest.latch());
    let (zero, one, never) = (at.int(0), at.int(1), at.int(-1));
    let next = at.add(iteration, one);
    func.jump_args_mut(nest.preheader()).push(zero);
    func.jump_args_mut(nest.latch()).push(next);

    let mut stamps = FxHashMap::default();
    let share = |(index, role): (usize, Role)| match (counted.counter(index), role) {
        _ if chains.iter().any(|chain| chain.contains(&params[index])) => Some(Share::Chained),
        (Some(counter), _) => Some(Share::Counter(counter.step)),
        (_, Role::Reduction(op)) => Some(Share::Reduction(op)),
        (_, Role::Last(web)) => {
            let stamp = web.shadow(func, cfg, nest, never, iteration, &mut stamps);
            func.blocks[nest.header].params.iter().position(|&param| param == stamp).map(Share::Last)
        }
        (_, Role::Carried) => None,
    };
    let mut shares: Vec<_> = roles.into_iter().enumerate().map(share).collect::<Option<_>>()?;
    shares.push(Share::Counter(one));
    shares.extend((shares.len()..func.blocks[nest.header].params.len()).map(Share::Last));
    Some((shares, chains))
}

fn build(mut w: Widener<'_>, nest: &Loop, counted: &Counted, shares: &[Share], leaves_rest: bool) -> Option<Block> {
    let (params, first) = (w.old.blocks[nest.header].params.clone(), w.old.jump_args(nest.preheader()).to_vec());
    w.at.block = nest.preheader();
    let (trips, lanes) = (counted.trips(&mut w.at, &first), i64::from(w.at.func.lanes));
    let trips = if leaves_rest { w.at.with_int(Binary::And, trips, -lanes) } else { trips };
    let header = w.at.func.new_block();
    let done = w.at.func.new_param(header, Ty::Int, false);
    let (mut start, mut held) = (vec![w.at.int(0)], FxHashMap::default());
    for (index, share) in shares.iter().enumerate() {
        start.push(match *share {
            Share::Counter(_) => continue,
            Share::Reduction(op) => {
                w.at.func.floating(Op::Const(identity(op).cast_unsigned()), w.old[params[index]].ty)
            }
            Share::Last(_) | Share::Chained => first[index],
        });
        held.insert(index, w.at.func.new_param(header, w.old[params[index]].ty, !matches!(share, Share::Chained)));
    }
    w.at.end(End::Jump(header, start));
    w.at.block = header;
    let more = w.at.lt(done, trips);
    let (body, finish) = w.at.branch(more);
    let counter_after = |at: &mut Cursor<'_>, index: usize, step, count| {
        let distance = at.mul(count, step);
        at.add(first[index], distance)
    };

    w.at.block = body;
    let lane = w.lane_numbers();
    // A mask must be wide even if it is full. LLVM then drops it.
    let left = if leaves_rest { w.at.int(lanes) } else { w.at.sub(trips, done) };
    let active = w.at.lt(lane, left);
    for (index, (&param, share)) in params.iter().zip(shares).enumerate() {
        match *share {
            Share::Counter(step) => {
                let base = counter_after(&mut w.at, index, step, done);
                w.define_counter(param, base, step, lane);
            }
            _ => w.define(param, held[&index]),
        }
    }
    let updated = w.own_iteration(nest, counted, active)?;
    let mut next = vec![w.at.with_int(Binary::Add, done, lanes)];
    next.extend((0..shares.len()).filter_map(|index| match shares[index] {
        Share::Chained => Some(w.handed_on[&params[index]]),
        _ => Some(w.at.select(active, updated[index], *held.get(&index)?)),
    }));
    w.at.end(End::Jump(header, next));

    w.at.block = finish;
    let result = |(index, share): (usize, &Share)| match *share {
        Share::Counter(step) => counter_after(&mut w.at, index, step, trips),
        Share::Reduction(op) => w.reduce(op, first[index], held[&index]),
        Share::Chained => held[&index],
        Share::Last(stamp) => {
            let latest = w.at.emit(Op::Reduce(Binary::Max), &[held[&stamp]], Ty::Int);
            let is_latest = w.at.eq(held[&stamp], latest);
            w.at.emit(Op::Pick, &[held[&index], is_latest], w.old[params[index]].ty)
        }
    };
    let results = shares.iter().enumerate().map(result).collect();
    w.at.end(End::Jump(nest.header, results));
    Some(header)
}
