//! Helpers: recursive functions that are compiled on their own, and that graphs, kernels and each other invoke.
//!
//! Like a kernel, a helper has no frame states and one way to fail, which leaves no trace, so that the interpreter can
//! repeat the call. At first it changes only sequences that were made since the outermost invocation began. One that
//! has been seen to need more *shares*: the runtime then undoes its changes to older ones if it fails. Whatever else
//! the function would do is replaced by failure: that costs speed, never a wrong result.

use std::collections::BTreeSet;

use crate::cfg::{Cfg, reverse_postorder};
use crate::forks::sequence_of;
use crate::ir::{
    Binary, Block, BlockData, Broken, Callee, Class, Cursor, Emit, End, Exit, Func, Inst, Level, Op, SeqOp, Ty, Value,
    verify,
};
use crate::kernel::counted::Counted;
use crate::passes;

/// A nest of loops that runs this often gains more from being a kernel than the calls around it do from being helpers.
const LONG_NEST: i64 = 100;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Helper {
    /// Its inputs are the graph's. The causes of its exits say why it failed.
    pub body: Func,
    /// The first is how many more frames Python's stack has room for.
    pub arguments: Vec<Ty>,
    pub results: Vec<Ty>,
    /// It may change older sequences, itself or through those that it invokes. No kernel may invoke it.
    pub shares: bool,
    /// It is no function, but a stretch of the graph's root frame with several long calls.
    pub is_stretch: bool,
}

/// A helper that is still in its graph, as blocks that the graph's entry does not lead to.
pub struct Draft {
    pub entry: Block,
    pub arguments: Vec<Ty>,
    pub results: Vec<Ty>,
    pub shares: bool,
    pub is_stretch: bool,
    /// For an operation of the host's, and for a change to an older sequence.
    pub needs_host: Exit,
    pub needs_sharing: Exit,
    /// For a long nest of loops. `None` in a graph with a stretch, whose calls were chosen for their loops.
    pub impure: Option<Exit>,
}

/// Makes a function of each draft, and tells the graph's invocations what those read. The graph's states must be empty.
pub fn cut_out(graph: &mut Func, drafts: &[Draft], may_hoist: &dyn Fn(u32) -> bool) -> Result<Vec<Helper>, Broken> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let (mut changed, shares) = (BTreeSet::new(), drafts.iter().any(|draft| draft.shares));
    let bodies: Vec<_> = drafts.iter().map(|draft| confine(graph, draft, shares, &mut changed)).collect();
    let mut helpers = Vec::new();
    for (mut body, draft) in bodies.into_iter().zip(drafts) {
        before_invocations(&mut body, |at, _, _| changed.iter().for_each(|&class| _ = touch(at, SeqOp::Poke, class)));
        passes::narrow::run(&mut body, may_hoist);
        passes::optimise(&mut body, may_hoist)?;
        passes::merges::run(&mut body);
        draft.impure.into_iter().for_each(|exit| refuse_long_nests(&mut body, exit));
        passes::polls::run(&mut body);
        body.states.clear();
        body.exits.values_mut().for_each(|exit| exit.state = None);
        verify(&body, Level::Kernel)?;
        let (arguments, results) = (draft.arguments.clone(), draft.results.clone());
        helpers.push(Helper { body, arguments, results, shares, is_stretch: draft.is_stretch });
    }
    for index in 0..helpers.len() {
        helpers[index].shares &= reach(&helpers, index).into_iter().any(|it| helpers[it].changes().next().is_some());
    }
    describe_invocations(graph, &helpers);
    Ok(helpers)
}

impl Draft {
    pub fn blocks(&self, graph: &Func) -> BTreeSet<Block> {
        let (mut pending, mut seen) = (vec![self.entry], BTreeSet::new());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                pending.extend(graph.blocks[block].end.successors());
            }
        }
        seen
    }

    /// False if it has paths that must fail, and only base cases are left.
    pub fn is_useful(&self, graph: &Func) -> bool {
        let fails = |&value: &Value| match graph[value].op {
            Op::Guard(_) => graph.constant(graph[value].args[0]) == Some(0),
            op => matches!(op, Op::Host(..)),
        };
        let (mut pending, mut seen) = (vec![(self.entry, false)], BTreeSet::new());
        let (mut returns, mut is_cut) = (false, false);
        while let Some((block, recurred)) = pending.pop() {
            let data = &graph.blocks[block];
            let recurred = recurred || data.insts.iter().any(|&value| matches!(graph[value].op, Op::Invoke(_)));
            match data.end {
                _ if !seen.insert((block, recurred)) => {}
                _ if data.insts.iter().any(fails) => is_cut = true,
                End::Exit(_) => is_cut = true,
                End::Return(_) if recurred => return true,
                End::Return(_) => returns = true,
                _ => pending.extend(data.end.successors().into_iter().map(|next| (next, recurred))),
            }
        }
        returns && (!is_cut || self.impure.is_none())
    }
}

impl Helper {
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.body.blocks.values().flat_map(|block| &block.insts).map(|&value| self.body[value].op)
    }

    /// The classes in which it may change a sequence that it has not just made.
    pub(crate) fn changes(&self) -> impl Iterator<Item = Class> {
        let insts = self.body.blocks.values().flat_map(|block| &block.insts);
        insts.filter_map(|&value| Some(change(&self.body, &self.body[value])?.0))
    }
}

/// The class and the sequence that an instruction changes, unless that is plainly a new one.
pub fn change(func: &Func, inst: &Inst) -> Option<(Class, Value)> {
    let class = inst.op.writes().or(inst.op.resizes()).filter(|_| !matches!(inst.op, Op::Seq(SeqOp::Poke, _)))?;
    let target = sequence_of(func, inst.args[0]);
    (!func[target].op.allocates()).then_some((class, target))
}

/// The draft as a function that fails rather than call the host or, unless it `shares`, change an older sequence.
/// Adds to `changed` the classes in which it may change a sequence that its caller made.
fn confine(graph: &Func, draft: &Draft, shares: bool, changed: &mut BTreeSet<Class>) -> Func {
    let mut body = graph.clone();
    body.blocks[Func::ENTRY] = BlockData { end: End::Jump(draft.entry, Vec::new()), ..BlockData::default() };
    for block in reverse_postorder(&body) {
        for value in std::mem::take(&mut body.blocks[block].insts) {
            let op = body[value].op;
            if matches!(op, Op::Host(..)) {
                body.blocks[block].end = End::Exit(draft.needs_host);
                break;
            }
            if let Some((class, target)) = change(&body, &body[value]) {
                changed.insert(class);
                if !shares {
                    let mut at = Cursor::new(&mut body, block);
                    let own = at.emit(Op::IsOwn, &[target], Ty::Bool);
                    at.emit(Op::Guard(draft.needs_sharing), &[own], Ty::Unit);
                }
            }
            if !matches!(op, Op::Collect(_)) {
                body.blocks[block].insts.push(value);
            }
        }
    }
    body
}

/// A helper's loops have no kernels, so it fails before a long nest, and leaves that to be compiled on its own.
fn refuse_long_nests(body: &mut Func, exit: Exit) {
    let cfg = Cfg::new(body);
    for nest in cfg.loops.iter().filter_map(|inner| inner.parent).collect::<BTreeSet<_>>() {
        let nest = &cfg.loops[nest];
        let invokes = nest.insts(body).any(|value| matches!(body[value].op, Op::Invoke(_)));
        if let Some(counted) = Counted::find(body, &cfg, nest).filter(|_| !invokes && cfg.is_reducible(nest)) {
            let first = body.jump_args(nest.preheader()).to_vec();
            let mut at = Cursor::new(body, nest.preheader());
            let trips = counted.trips(&mut at, &first);
            let is_short = at.with_int(Binary::Lt, trips, LONG_NEST);
            at.emit(Op::Guard(exit), &[is_short], Ty::Unit);
        }
    }
}

/// Gives each of the graph's invocations the runtime's handle, and a stand-in for each class that it may read or change.
fn describe_invocations(graph: &mut Func, helpers: &[Helper]) {
    let handle = Cursor::new(graph, Func::ENTRY).emit(Op::Helpers, &[], Ty::Int);
    graph.blocks[Func::ENTRY].insts.rotate_right(1);
    before_invocations(graph, |at, value, callee| {
        let reached: Vec<_> = reach(helpers, callee.helper.into()).into_iter().map(|it| &helpers[it]).collect();
        let ops = || reached.iter().flat_map(|helper| helper.ops());
        let read = |op| if let Op::Len(it) | Op::Load(it, _) | Op::Seq(_, it) = op { Some(it) } else { None };
        let classes: BTreeSet<_> = ops().filter_map(read).collect();
        let peeks: Vec<_> = classes.into_iter().map(|class| touch(at, SeqOp::Peek, class)).collect();
        let shares = helpers[usize::from(callee.helper)].shares;
        let changed: BTreeSet<_> = reached.iter().filter(|_| shares).flat_map(|helper| helper.changes()).collect();
        changed.into_iter().for_each(|class| _ = touch(at, SeqOp::Poke, class));
        let is_cut = |helper: &&Helper| helper.body.blocks.values().any(|block| matches!(block.end, End::Exit(_)));
        let speculative = reached.iter().any(is_cut) || ops().any(|op| op == Op::IsOwn);
        let inst = &mut at.func.values[value];
        (inst.op, inst.args[0]) = (Op::Invoke(Callee { speculative, shares, ..callee }), handle);
        inst.args.extend(peeks);
    });
}

/// The callee, and all that it may invoke.
pub(crate) fn reach(helpers: &[Helper], callee: usize) -> BTreeSet<usize> {
    let (mut pending, mut seen) = (vec![callee], BTreeSet::new());
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            let invoked = |op| if let Op::Invoke(callee) = op { Some(usize::from(callee.helper)) } else { None };
            pending.extend(helpers[index].ops().filter_map(invoked));
        }
    }
    seen
}

fn before_invocations(func: &mut Func, mut insert: impl FnMut(&mut Cursor<'_>, Value, Callee)) {
    for block in reverse_postorder(func) {
        for value in std::mem::take(&mut func.blocks[block].insts) {
            if let Op::Invoke(callee) = func[value].op {
                insert(&mut Cursor::new(func, block), value, callee);
            }
            func.blocks[block].insts.push(value);
        }
    }
}

fn touch(at: &mut Cursor<'_>, how: SeqOp, class: Class) -> Value {
    let any = at.emit(Op::Seq(SeqOp::Unknown, class), &[], Ty::Ref);
    at.emit(Op::Seq(how, class), &[any], Ty::Int)
}
