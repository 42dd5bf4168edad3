//! Copies a loop out of a graph and makes a kernel of it.

use std::cell::LazyCell;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::attach::Offer;
use super::carried::{Role, Uses, Web};
use super::counted::Counted;
use super::prints::Waiting;
use super::regroup::IsExact;
use super::{Commit, Deferral, Kernel, Log, Refusal, Step, Variable};
use super::{accesses, bounds, copies, extremes, ordered, rows, sink, sums, supplies};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Block, Cursor, Emit, End, Exit, ExitData, Func, Op, SeqOp, Ty, Unary, Value};
use crate::passes::ranges::Ranges;
use crate::passes::tidy;
use crate::restructure::stages;

/// A kernel's one way to fail.
pub const FAIL: ExitData = ExitData { state: None, cause: 0, hoisted: false };

pub fn run(
    graph: &mut Func,
    cfg: &Cfg,
    nest: &Loop,
    source: u32,
    parent: Option<usize>,
    deferrals: &[Deferral],
) -> Result<(Kernel, Offer), Refusal> {
    let waiting = Waiting::find(graph, cfg, nest, deferrals);
    let mut attempt = |waiting: &Waiting| cut_out(graph, cfg, nest, source, parent, waiting, deferrals);
    match waiting.map(|waiting| attempt(&waiting)) {
        None => attempt(&Waiting::default()),
        Some(Ok(found)) => Ok(found),
        // A print may show a running total. If it is rare, the iterations between two of them are still worth having.
        Some(Err(refusal)) => attempt(&Waiting::default()).or(Err(refusal)),
    }
}

fn cut_out(
    graph: &mut Func,
    cfg: &Cfg,
    nest: &Loop,
    source: u32,
    parent: Option<usize>,
    waiting: &Waiting,
    deferrals: &[Deferral],
) -> Result<(Kernel, Offer), Refusal> {
    if !cfg.is_reducible(nest) {
        return Err(Refusal::Irreducible);
    }
    let counted = Counted::find(graph, cfg, nest).ok_or(Refusal::Uncounted)?;
    let graph = &*graph;
    let mut copy = Copier::new(graph, cfg, nest, waiting, deferrals);
    let blocks = copy.blocks(&counted);
    let variables = (0..copy.variables).map(|index| match counted.counter(index) {
        Some(counter) => Variable::Counter(copy.step(counter.step)),
        None => Variable::Unchanged,
    });
    let variables: Vec<_> = variables.collect();
    let reread = counted.tests.iter().filter(|test| test.reread).map(|test| &graph[test.limit]);
    let lengths: Vec<_> = reread.map(|len| (len.op, copy.value(len.args[0]))).collect();

    let Copier { mut body, invariants, cut, values, .. } = copy;
    let arguments = 1 + variables.len() + invariants.len();
    let logs = Vec::from_iter(waiting.log(graph, &mut body, &blocks, &values, arguments as u32));
    let origins = values.into_iter().map(|(origin, copy)| (copy, origin)).collect();
    simplify(&mut body)?;
    sums::run(&mut body);
    extremes::run(&mut body);
    simplify(&mut body)?;
    let accesses = Vec::new();
    let kernel = Kernel {
        supplies: supplies::find(graph, cfg, nest, deferrals, &variables),
        body,
        variables,
        arguments,
        logs,
        accesses,
        speculative: cut,
        split: false,
        source,
        parent,
        private: None,
        origins,
    };
    // The graph knows more of the ranges of values, since the kernel's inputs may be anything.
    let (ranges, origins) = (LazyCell::new(|| Ranges::solve(graph, cfg)), kernel.origins.clone());
    let is_exact = |value| origins.get(&value).is_some_and(|&origin| ranges.is_exact(graph, origin));
    let private = copies::make(&kernel).and_then(|private| finish(private, &lengths, &is_exact).ok());
    let kernel = Kernel { private: private.map(Box::new), ..finish(kernel, &lengths, &is_exact)? };
    Ok((kernel, Offer { preheader: nest.preheader(), header: nest.header, latch: nest.latch(), counted, invariants }))
}

fn finish(mut kernel: Kernel, lengths: &[(Op, Value)], is_exact: IsExact<'_>) -> Result<Kernel, Refusal> {
    kernel.accesses = accesses::collect(&mut kernel, lengths)?;
    kernel.accesses.retain(|access| kernel.logs.iter().all(|log| log.class != access.class));
    log_appends(&mut kernel);
    separate_variables(&mut kernel, is_exact)?;
    rows::bound(&mut kernel);
    super::endless::mark(&mut kernel.body);
    // In this order, since sinking takes a subscript from outside a loop to have been checked there.
    sink::run(&mut kernel.body);
    bounds::run(&mut kernel.body);
    simplify(&mut kernel.body)?;
    if kernel.variables.contains(&Variable::Carried) && !stages::is_promising(&kernel) {
        return Err(Refusal::CarriedVariable);
    }
    Ok(kernel)
}

struct Copier<'a> {
    graph: &'a Func,
    cfg: &'a Cfg,
    nest: &'a Loop,
    waiting: &'a Waiting,
    deferrals: &'a [Deferral],
    body: Func,
    fail: Exit,
    variables: usize,
    values: FxHashMap<Value, Value>,
    invariants: Vec<Value>,
    /// A path that would have gone on with the loop was replaced by failure.
    cut: bool,
}

impl<'a> Copier<'a> {
    fn new(graph: &'a Func, cfg: &'a Cfg, nest: &'a Loop, waiting: &'a Waiting, deferrals: &'a [Deferral]) -> Self {
        let mut body = Func::new();
        body.classes = graph.classes.clone();
        body.fast_math = graph.fast_math;
        let fail = body.exits.push(FAIL);
        let variables = graph.blocks[nest.header].params.len();
        Self {
            graph,
            cfg,
            nest,
            waiting,
            deferrals,
            body,
            fail,
            variables,
            values: FxHashMap::default(),
            invariants: Vec::new(),
            cut: false,
        }
    }

    /// Gives each block with its copy.
    fn blocks(&mut self, counted: &Counted) -> Vec<(Block, Block)> {
        let (graph, nest) = (self.graph, self.nest);
        let copies: FxHashMap<Block, Block> = nest.blocks.iter().map(|&block| (block, self.body.new_block())).collect();
        let header = self.body.new_block();
        for &block in &nest.blocks {
            let home = if block == nest.header { header } else { copies[&block] };
            self.body.blocks[home].source = graph.blocks[block].source;
            for &param in &graph.blocks[block].params {
                self.values.insert(param, self.body.new_param(home, graph[param].ty, false));
            }
        }
        let next = self.frame(header, copies[&nest.header]);

        for &block in &nest.blocks {
            let (data, copy) = (&graph.blocks[block], copies[&block]);
            self.body.blocks[copy].cold = data.cold;
            let whole =
                data.insts.iter().fold(true, |whole, &value| self.inst(value, copy, block == nest.header) & whole);
            let mut target = |block| copies.get(&block).copied().unwrap_or_else(|| self.failing(block));
            self.body.blocks[copy].end = match (&data.end, counted.tests.iter().find(|test| test.block == block)) {
                _ if !whole => End::Exit(self.fail),
                (_, Some(test)) => End::Jump(copies[&test.stay], Vec::new()),
                (&End::Branch(condition, yes, no), _) => {
                    let (yes, no) = (target(yes), target(no));
                    End::Branch(self.value(condition), yes, no)
                }
                (End::Jump(to, args), _) => {
                    let args = args.iter().map(|&arg| self.value(arg));
                    if *to == nest.header {
                        End::Jump(header, args.chain([next]).collect())
                    } else {
                        End::Jump(copies[to], args.collect())
                    }
                }
                (end, _) => unreachable!("{end:?} does not lead back to a loop's header"),
            };
        }
        nest.blocks.iter().map(|&block| (block, copies[&block])).collect()
    }

    /// Builds the kernel's own loop around the copy. Gives the number of the next iteration.
    fn frame(&mut self, header: Block, first: Block) -> Value {
        let variables = self.body.blocks[header].params.clone();
        let iteration = self.body.new_param(header, Ty::Int, false);
        let done = self.body.new_block();
        let mut at = Cursor::new(&mut self.body, Func::ENTRY);
        let mut start: Vec<_> =
            variables.iter().zip(1..).map(|(&param, word)| at.input(word, at.func[param].ty)).collect();
        start.push(at.int(0));
        at.end(End::Jump(header, start));
        at.block = header;
        let trips = at.input(0, Ty::Int);
        let more = at.lt(iteration, trips);
        at.end(End::Branch(more, first, done));
        at.block = done;
        at.end(End::Return(variables));
        at.block = first;
        at.with_int(Binary::Add, iteration, 1)
    }

    /// Returns whether a kernel can do this.
    fn inst(&mut self, value: Value, block: Block, in_header: bool) -> bool {
        let mut inst = self.graph[value].clone();
        match inst.op {
            Op::Collect(_) => return true,
            // Chunks are short, so only inner loops need to poll, unless one operation can take any time.
            Op::Poll(_) if in_header && !self.has_bulk_operation() => return true,
            Op::Host(..) | Op::Output(_) => {
                let waits = self.waiting.has(self.graph, value);
                inst.args.iter().filter(|_| waits).for_each(|&arg| _ = self.value(arg));
                self.cut |= matches!(inst.op, Op::Host(site, _) if !waits && self.deferrals[site as usize] != Deferral::Supplies);
                self.values.insert(value, self.body.floating(Op::Const(0), inst.ty));
                return waits;
            }
            Op::Invoke(callee) => self.cut |= callee.speculative,
            _ => inst.op = inst.op.with_exit(self.fail),
        }
        inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        let copy = self.body.values.push(inst);
        self.body.blocks[block].insts.push(copy);
        self.values.insert(value, copy);
        true
    }

    /// Whether the loop copies, sorts or searches a whole sequence.
    fn has_bulk_operation(&self) -> bool {
        use SeqOp::{Call, Compare, Concat, ExactSum, Long, Order, Repeat, Reverse, Slice, Sort, Splice, Text};
        let mut ops =
            self.nest.blocks.iter().flat_map(|&block| &self.graph.blocks[block].insts).map(|&it| self.graph[it].op);
        ops.any(|op| {
            matches!(
                op,
                Op::Seq(
                    Slice
                        | Repeat
                        | Concat
                        | Splice
                        | Reverse
                        | Sort
                        | Order
                        | ExactSum
                        | Compare
                        | Call(_)
                        | Text(_)
                        | Long(_),
                    _
                )
            )
        })
    }

    /// A block that fails, in place of one outside the loop.
    fn failing(&mut self, outside: Block) -> Block {
        // The interpreter may go on with the loop after a hand-back.
        self.cut |= matches!(self.graph.blocks[outside].end, End::Exit(_));
        let block = self.body.new_block();
        self.body.blocks[block].end = End::Exit(self.fail);
        block
    }

    fn value(&mut self, value: Value) -> Value {
        let inst = &self.graph[value];
        // The analysis must see which sequence a column belongs to, even if the graph found it before the loop.
        if matches!(inst.op, Op::Column(..))
            && !self.nest.contains(self.cfg.home(value))
            && !self.values.contains_key(&value)
        {
            self.inst(value, Func::ENTRY, false);
        }
        *self.values.entry(value).or_insert_with(|| {
            if let Op::Const(_) = inst.op {
                return self.body.floating(inst.op, inst.ty);
            }
            self.invariants.push(value);
            let input = self.body.floating(Op::Input((self.variables + self.invariants.len()) as u32), inst.ty);
            // Rounding it again changes nothing, but lets LLVM see that the arithmetic is in single precision.
            let is_single = inst.op == Op::Unary(Unary::Single);
            if is_single { Cursor::new(&mut self.body, Func::ENTRY).unary(Unary::Single, input) } else { input }
        })
    }

    fn step(&mut self, step: Value) -> Step {
        let step = self.value(step);
        match self.body[step].op {
            Op::Input(word) => Step::Argument(word),
            _ => Step::Constant(self.body.int_constant(step).expect("a step is invariant")),
        }
    }
}

/// Leaves no block that only fails. Refuses if no whole iteration is left.
fn simplify(body: &mut Func) -> Result<(), Refusal> {
    loop {
        guard_failures(body)?;
        tidy(body);
        // Tidying may find that a guard always fails.
        if !body.blocks.values().any(|block| matches!(block.end, End::Exit(_))) {
            return guard_failures(body);
        }
    }
}

/// Replaces each branch toward certain failure with a guard.
fn guard_failures(body: &mut Func) -> Result<(), Refusal> {
    let cfg = Cfg::new(body);
    let returns = cfg.order.iter().filter(|&&block| matches!(body.blocks[block].end, End::Return(_)));
    let (mut pending, mut hopeful): (Vec<Block>, _) = (returns.copied().collect(), EntitySet::new());
    while let Some(block) = pending.pop() {
        if hopeful.insert(block) {
            pending.extend(&cfg.preds[block]);
        }
    }
    if !cfg
        .loops
        .first()
        .is_some_and(|nest| cfg.preds[nest.header].contains(&Func::ENTRY) && hopeful.contains(nest.header))
    {
        return Err(Refusal::NeedsHost);
    }
    let fail = body.exits.push(FAIL);
    for &block in cfg.order.iter().filter(|&&block| hopeful.contains(block)) {
        if let End::Branch(condition, yes, no) = body.blocks[block].end
            && hopeful.contains(yes) != hopeful.contains(no)
        {
            let mut at = Cursor::new(body, block);
            let (holds, next) = if hopeful.contains(yes) { (condition, yes) } else { (at.not(condition), no) };
            at.emit(Op::Guard(fail), &[holds], Ty::Unit);
            at.end(End::Jump(next, Vec::new()));
        }
    }
    Ok(())
}

/// Sends what is appended to outside sequences to logs instead.
fn log_appends(kernel: &mut Kernel) {
    let appends: Vec<_> = kernel.body.blocks.values().flat_map(|block| block.insts.iter().copied()).collect();
    for value in appends {
        let Op::Append(class) = kernel.body[value].op else { continue };
        let Op::Input(target) = kernel.body[kernel.body[value].args[0]].op else { continue };
        if target as usize >= kernel.arguments {
            continue;
        }
        let known = kernel.logs.iter().position(|log| matches!(log.commit, Commit::Extend(other) if other == target));
        let log = known.unwrap_or_else(|| {
            kernel.logs.push(Log { class, commit: Commit::Extend(target) });
            kernel.logs.len() - 1
        });
        kernel.body.values[value].args[0] = kernel.body.floating(Op::Input((kernel.arguments + log) as u32), Ty::Ref);
    }
}

/// Finds a way for each variable not to tie an iteration to the one before.
fn separate_variables(kernel: &mut Kernel, is_exact: IsExact<'_>) -> Result<(), Refusal> {
    let mut folds = Vec::new();
    // Each repair changes the uses of values, so the roles are worked out again after it.
    loop {
        let cfg = Cfg::new(&kernel.body);
        let nest = cfg.loops.first().ok_or(Refusal::NeedsHost)?;
        let done = *cfg
            .order
            .iter()
            .find(|&&block| matches!(kernel.body.blocks[block].end, End::Return(_)))
            .expect("a return");
        let uses = Uses::new(&kernel.body, nest);
        let results = kernel.body.blocks[done].end.values().to_vec();
        let open = |index: &usize| {
            kernel.variables[*index] == Variable::Unchanged && kernel.body[results[*index]].op == Op::Param
        };
        let open: Vec<_> = (0..results.len()).filter(open).collect();
        let roles: Vec<_> =
            open.iter().map(|&index| Role::of(&kernel.body, &cfg, nest, &uses, results[index])).collect();

        let carried = open.iter().zip(&roles).filter(|(_, role)| matches!(role, Role::Carried));
        let carried: Vec<_> = carried.map(|(&index, _)| results[index]).collect();
        if let Some(&first) = carried.first() {
            let private = |body: &mut Func, by_branch| Web::make_private(body, &cfg, nest, &uses, first, by_branch);
            if private(&mut kernel.body, false) {
                kernel.speculative = true;
            } else {
                match ordered::split_off(kernel, &cfg, &uses, &results, &carried, is_exact) {
                    Ok(kind) => folds.push(kind),
                    Err(_) if private(&mut kernel.body, true) => kernel.speculative = true,
                    Err(refusal) => stages::carry(kernel, &cfg, &uses, &results).ok_or(refusal)?,
                }
                for (index, _) in kernel.variables.iter().enumerate().filter(|(_, it)| **it == Variable::Folded) {
                    let ty = kernel.body[results[index]].ty;
                    kernel.body.blocks[done].end.values_mut()[index] = kernel.body.floating(Op::Const(0), ty);
                }
            }
            simplify(&mut kernel.body)?;
            continue;
        }

        let (mut results, mut flags) = (results, FxHashMap::default());
        for (index, role) in open.into_iter().zip(roles) {
            kernel.variables[index] = match role {
                Role::Reduction(op) => Variable::Reduction(op),
                Role::Last(web) => {
                    let (no, yes) =
                        (kernel.body.floating(Op::Const(0), Ty::Bool), kernel.body.floating(Op::Const(1), Ty::Bool));
                    results.push(web.shadow(&mut kernel.body, &cfg, nest, no, yes, &mut flags));
                    Variable::Last { assigned: results.len() - 1 }
                }
                Role::Carried => unreachable!("repaired above"),
            };
        }
        kernel.body.blocks[done].end = End::Return(results);
        kernel.split = folds.contains(&ordered::Kind::Recurrence) || kernel.variables.contains(&Variable::Carried);
        return Ok(());
    }
}
