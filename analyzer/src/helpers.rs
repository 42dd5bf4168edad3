//! Helpers: recursive functions that are compiled on their own, and that graphs, kernels and each other invoke.
//!
//! Like a kernel, a helper has no frame states and one way to fail. It changes only sequences that were made since
//! the outermost invocation began, so a failure leaves no trace, and the interpreter can repeat the call. Whatever
//! else the function would do is replaced by failure: that costs speed, never a wrong result.

use std::collections::BTreeSet;

use crate::cfg::{Cfg, reverse_postorder};
use crate::ir::{
    Binary, Block, BlockData, Broken, Callee, Class, Cursor, Emit, End, Exit, Func, Level, Op, SeqOp, Ty, Value, verify,
};
use crate::kernel::counted::Counted;
use crate::passes;

/// A nest of loops that runs this often gains more from being a kernel than the calls around it do from being helpers.
const LONG_NEST: i64 = 100;

#[derive(Clone, Debug)]
pub struct Helper {
    /// Its inputs are the graph's. The causes of its exits say why it failed.
    pub body: Func,
    /// The first is how many more frames Python's stack has room for.
    pub arguments: Vec<Ty>,
    pub results: Vec<Ty>,
}

/// A helper that is still in its graph, as blocks that the graph's entry does not lead to.
pub struct Draft {
    pub entry: Block,
    pub arguments: Vec<Ty>,
    pub results: Vec<Ty>,
    /// For an operation of the host's, and for all else that a helper may not do.
    pub needs_host: Exit,
    pub impure: Exit,
}

/// Makes a function of each draft, and tells the graph's invocations what those read. The graph's states must be empty.
pub fn cut_out(graph: &mut Func, drafts: &[Draft], may_hoist: &dyn Fn(u32) -> bool) -> Result<Vec<Helper>, Broken> {
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let mut changed = BTreeSet::new();
    let bodies: Vec<_> = drafts.iter().map(|draft| confine(graph, draft, &mut changed)).collect();
    let mut helpers = Vec::new();
    for (mut body, draft) in bodies.into_iter().zip(drafts) {
        before_invocations(&mut body, |at, _, _| changed.iter().for_each(|&class| _ = touch(at, SeqOp::Poke, class)));
        passes::optimise(&mut body, may_hoist)?;
        refuse_long_nests(&mut body, draft.impure);
        body.states.clear();
        body.exits.values_mut().for_each(|exit| exit.state = None);
        verify(&body, Level::Kernel)?;
        helpers.push(Helper { body, arguments: draft.arguments.clone(), results: draft.results.clone() });
    }
    describe_invocations(graph, &helpers);
    Ok(helpers)
}

impl Draft {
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
        returns && !is_cut
    }
}

impl Helper {
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.body.blocks.values().flat_map(|block| &block.insts).map(|&value| self.body[value].op)
    }
}

/// The draft as a function that fails rather than call the host or change an older sequence.
/// Adds to `changed` the classes in which it may change a sequence that its caller made.
fn confine(graph: &Func, draft: &Draft, changed: &mut BTreeSet<Class>) -> Func {
    let mut body = graph.clone();
    body.blocks[Func::ENTRY] = BlockData { end: End::Jump(draft.entry, Vec::new()), ..BlockData::default() };
    for block in reverse_postorder(&body) {
        for value in std::mem::take(&mut body.blocks[block].insts) {
            let op = body[value].op;
            if matches!(op, Op::Host(..)) {
                body.blocks[block].end = End::Exit(draft.needs_host);
                break;
            }
            if let Some(class) = op.writes().or(op.resizes()) {
                let first = body[value].args[0];
                let target = if matches!(op, Op::Store(..)) { body[first].args[0] } else { first };
                if !body[target].op.allocates() {
                    changed.insert(class);
                    let mut at = Cursor::new(&mut body, block);
                    let own = at.emit(Op::IsOwn, &[target], Ty::Bool);
                    at.emit(Op::Guard(draft.impure), &[own], Ty::Unit);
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

/// Gives each of the graph's invocations the runtime's handle, and a stand-in for each class that it may read.
fn describe_invocations(graph: &mut Func, helpers: &[Helper]) {
    let handle = Cursor::new(graph, Func::ENTRY).emit(Op::Helpers, &[], Ty::Int);
    graph.blocks[Func::ENTRY].insts.rotate_right(1);
    before_invocations(graph, |at, value, callee| {
        let reached = reachable(helpers, callee);
        let ops = || reached.iter().flat_map(|helper| helper.ops());
        let read = |op| if let Op::Len(it) | Op::Load(it, _) | Op::Seq(_, it) = op { Some(it) } else { None };
        let classes: BTreeSet<_> = ops().filter_map(read).collect();
        let peeks: Vec<_> = classes.into_iter().map(|class| touch(at, SeqOp::Peek, class)).collect();
        let is_cut = |helper: &&Helper| helper.body.blocks.values().any(|block| matches!(block.end, End::Exit(_)));
        let speculative = reached.iter().any(is_cut) || ops().any(|op| op == Op::IsOwn);
        let inst = &mut at.func.values[value];
        (inst.op, inst.args[0]) = (Op::Invoke(Callee { speculative, ..callee }), handle);
        inst.args.extend(peeks);
    });
}

/// The callee, and all that it may invoke.
fn reachable(helpers: &[Helper], callee: Callee) -> Vec<&Helper> {
    let (mut pending, mut seen) = (vec![callee.helper], BTreeSet::new());
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            let invoked = |op| if let Op::Invoke(callee) = op { Some(callee.helper) } else { None };
            pending.extend(helpers[usize::from(index)].ops().filter_map(invoked));
        }
    }
    seen.into_iter().map(|index| &helpers[usize::from(index)]).collect()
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
