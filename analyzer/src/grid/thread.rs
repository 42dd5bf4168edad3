//! Builds the function that each thread runs.
//!
//! It takes [`Grid::inputs`], and its coordinates as arguments. Unlike in a kernel, a guard that fails is only noted, a
//! store may have a fourth operand that says whether it is made, and a poll names the iterations that are about to run.

use rustc_hash::FxHashMap;

use super::flatten::{self, coordinate};
use super::operations::{self, require};
use super::{Grid, Shape, jam, nans};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Block, Cursor, Emit, End, Exit, ExitData, Func, Op, Ty, Value};
use crate::kernel::counted::{Counted, Test};
use crate::kernel::{Variable, identity, sink};
use crate::passes::{hoist, tidy};

/// The cause of a guard that fails if an inner loop is longer than its axis, or is empty where that was not foreseen.
pub const RAGGED: u32 = 2;
/// The cause of the exit of a thread that has no iteration to run. That is no failure.
pub const IDLE: u32 = 3;
/// No poll names more iterations than this, and a loop that always has as few as the second is not counted.
const MANY: i64 = 1 << 30;
const FEW: i64 = 64;

pub struct Thread {
    pub func: Func,
    /// One for each value that it returns.
    pub outputs: Vec<Output>,
    /// How many results the kernel has.
    pub results: usize,
    /// In the order in which a thread meets them.
    pub sites: Vec<Site>,
}

/// What a thread contributes to the results of the kernel at these positions.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Reduction {
        result: usize,
        op: Binary,
    },
    /// The thread's rank plus one if it assigned some variables, or else 0. Ranks follow the order of the iterations.
    Stamp {
        flags: Vec<usize>,
    },
    /// It counts only from the thread that has the greatest value for the output `stamp`.
    Last {
        result: usize,
        stamp: usize,
    },
}

/// A place that appends to a log. [`Grid::rows`] is a table with a word for each thread in each of its lines.
#[derive(Clone, Debug)]
pub struct Site {
    pub log: usize,
    /// The lines of its columns.
    pub lines: std::ops::Range<usize>,
    /// Not all threads get there, and the line after those says which did.
    pub is_optional: bool,
}

impl Thread {
    /// How many lines [`Grid::rows`] has.
    pub fn lines(&self) -> usize {
        self.sites.last().map_or(0, |site| site.lines.end + usize::from(site.is_optional))
    }

    /// The function without what it only does to memory, or to check.
    pub fn results_alone(&self) -> Func {
        let mut func = self.func.clone();
        operations::rewrite(&mut func, |at, inst| inst.op.has_effect().then(|| at.int(0)));
        tidy(&mut func);
        func
    }
}

impl Grid {
    pub fn thread(&self, shape: &Shape) -> Thread {
        let (mut func, trips) = flatten::run(&self.nest, shape.axes, shape.may_be_empty);
        let [fail, ragged, idle] =
            [0, RAGGED, IDLE].map(|cause| func.exits.push(ExitData { state: None, cause, hoisted: false }));
        self.start_variables(&mut func);
        let (rank, threads) = self.leave_if_idle(&mut func, shape, &trips, ragged, idle);
        let sites = self.store_logs(&mut func, rank, threads);
        let (outputs, results) = self.give_outputs(&mut func, rank, shape.reports);
        operations::lower(&mut func, fail, self.fuses);
        tidy(&mut func);
        hoist::run(&mut func, &|_| false);
        if self.mistakes == 0 {
            keep_elements_in_registers(&mut func, ragged);
        }
        if !func.fast_math {
            nans::forbid(&mut func, fail);
        }
        tidy(&mut func);
        if shape.copies.iter().any(|&copies| copies > 1) {
            func = jam::run(&func, &shape.copies, &outputs, fail);
            tidy(&mut func);
        }
        meter_loops(&mut func, fail);
        Thread { func, outputs, results, sites }
    }

    /// A reduction starts from its identity, and a number that is only assigned needs no input.
    fn start_variables(&self, func: &mut Func) {
        let mut starts = FxHashMap::default();
        for value in func.values.keys() {
            let Op::Input(word @ 1..) = func[value].op else { continue };
            let start = match self.variables.get(word as usize - 1) {
                Some(&Variable::Reduction(op)) => identity(op).cast_unsigned(),
                Some(Variable::Last { .. }) if func[value].ty != Ty::Ref => 0,
                _ => continue,
            };
            starts.insert(value, func.floating(Op::Const(start), func[value].ty));
        }
        func.replace_uses(&starts);
    }

    /// Gives the thread's rank, and the number of ranks.
    fn leave_if_idle(
        &self,
        func: &mut Func,
        shape: &Shape,
        trips: &[Value],
        ragged: Exit,
        idle: Exit,
    ) -> (Value, Value) {
        let mut at = Cursor::new(func, Func::ENTRY);
        let (mut rank, mut threads, mut inside) = (at.int(0), at.int(1), at.bool(true));
        for (number, (axis, &trips)) in self.nest.axes.iter().zip(trips).enumerate() {
            let extent = at.input((self.arguments + self.logs.len() + number) as u32, Ty::Int);
            let coordinate = coordinate(at.func, number);
            let (before, is_below) = (at.mul(rank, extent), at.lt(coordinate, extent));
            (rank, threads, inside) = (at.add(before, coordinate), at.mul(threads, extent), at.and(inside, is_below));
            if !axis.is_uniform() {
                let mut at = Cursor::new(at.func, axis.place);
                // One thread runs what is around an empty loop.
                let busy = at.with_int(Binary::Max, trips, shape.may_be_empty.into());
                let last = at.with_int(Binary::Sub, busy, 1);
                let (fits, is_busy) = (at.binary(Binary::ULt, last, extent), at.lt(coordinate, busy));
                require(&mut at, fits, ragged);
                go_on_if(at.func, axis.place, is_busy, idle);
            }
        }
        go_on_if(func, Func::ENTRY, inside, idle);
        (rank, threads)
    }

    fn store_logs(&self, func: &mut Func, rank: Value, threads: Value) -> Vec<Site> {
        let (cfg, mut sites, mut line) = (Cfg::new(func), Vec::new(), 0);
        let latch = self.nest.cfg.loops[0].latch();
        let is_full = self.nest.axes[..self.nest.fewest_axes].iter().all(|axis| axis.is_uniform());
        operations::rewrite(func, |at, inst| {
            let (Op::Append(_), Op::Input(word)) = (inst.op, at.func[*inst.args.first()?].op) else { return None };
            let row = &inst.args[1..];
            // Rows with no words, such as `None`, would otherwise leave nothing to count them by.
            let is_optional = row.is_empty() || !is_full || !cfg.dominates(at.block, latch);
            sites.push(Site { log: word as usize - self.arguments, lines: line..line + row.len(), is_optional });
            let (column, present) = (at.emit(Op::Column(self.rows, 0), &inst.args[..1], Ty::Int), at.int(1));
            for &value in row.iter().chain(is_optional.then_some(&present)) {
                let start = at.with_int(Binary::Mul, threads, line as i64);
                let index = at.add(start, rank);
                at.emit(Op::Store(self.rows, 0), &[column, index, value], Ty::Unit);
                line += 1;
            }
            Some(column)
        });
        sites
    }

    /// Gives them, and the number of results that they replace.
    fn give_outputs(&self, func: &mut Func, rank: Value, reports: bool) -> (Vec<Output>, usize) {
        let done =
            func.blocks.keys().find(|&block| matches!(func.blocks[block].end, End::Return(_))).expect("a return");
        let results = func.blocks[done].end.values().to_vec();
        let (mut at, mut outputs, mut values) = (Cursor::new(func, done), Vec::new(), Vec::new());
        let mut stamps = FxHashMap::default();
        for (result, variable) in self.variables.iter().enumerate().filter(|_| reports) {
            let output = match *variable {
                Variable::Reduction(op) => Output::Reduction { result, op },
                Variable::Last { assigned } => {
                    let stamp = *stamps.entry(results[assigned]).or_insert_with(|| {
                        let (own, none) = (at.with_int(Binary::Add, rank, 1), at.int(0));
                        values.push(at.select(results[assigned], own, none));
                        let flags =
                            (self.variables.len()..results.len()).filter(|&it| results[it] == results[assigned]);
                        outputs.push(Output::Stamp { flags: flags.collect() });
                        outputs.len() - 1
                    });
                    Output::Last { result, stamp }
                }
                _ => continue,
            };
            outputs.push(output);
            values.push(results[result]);
        }
        at.end(End::Return(values));
        (outputs, results.len())
    }
}

/// Puts the test before the way out of `block`.
fn go_on_if(func: &mut Func, block: Block, condition: Value, idle: Exit) {
    let (rest, out) = (func.split_block(block, func.blocks[block].insts.len()), func.new_block());
    func.blocks[out].end = End::Exit(idle);
    func.blocks[block].end = End::Branch(condition, rest, out);
}

/// A store that followed an axis may now stay in one place for a whole loop. Moving it out is right only if that runs.
fn keep_elements_in_registers(func: &mut Func, ragged: Exit) {
    let stores = |func: &Func, nest: &Loop| nest.insts(func).filter(|&value| func[value].op.writes().is_some()).count();
    let (cfg, mut sunk) = (Cfg::new(func), func.clone());
    sink::loops_from(&mut sunk, 0);
    let sunk_cfg = Cfg::new(&sunk);
    for (before, nest) in cfg.loops.iter().zip(&sunk_cfg.loops) {
        if stores(&sunk, nest) < stores(func, before) {
            let counted = Counted::find(&mut sunk, &sunk_cfg, nest);
            let Some(counted) = counted.filter(|counted| counted.decides_all_exits(&sunk, nest)) else { return };
            let trips = trips_before(&mut sunk, nest, &counted);
            let mut at = Cursor::new(&mut sunk, nest.preheader());
            let runs = at.with_int(Binary::Ne, trips, 0);
            require(&mut at, runs, ragged);
        }
    }
    *func = sunk;
}

fn trips_before(func: &mut Func, nest: &Loop, counted: &Counted) -> Value {
    let first = func.jump_args(nest.preheader()).to_vec();
    counted.trips(&mut Cursor::new(func, nest.preheader()), &first)
}

/// Bounds every loop, since one may go on for ever after a guard has failed, or in an iteration that the program would
/// not have reached. Most are charged before they start, so that nothing is added to their bodies.
fn meter_loops(func: &mut Func, fail: Exit) {
    let cfg = Cfg::new(func);
    for nest in &cfg.loops {
        let counted = Counted::find(func, &cfg, nest).and_then(|mut counted| {
            // What is charged for an early exit is lost, which matters only if the loop starts again.
            let is_fair = nest.depth == 1 || counted.decides_all_exits(func, nest);
            let cannot_wrap =
                |test: &Test| !test.inclusive && matches!(func.int_constant(test.counter.step), Some(1 | -1));
            counted.tests.retain(cannot_wrap);
            (is_fair && !counted.tests.is_empty()).then_some(counted)
        });
        let (block, trips) = match counted {
            Some(counted) => (nest.preheader(), trips_before(func, nest, &counted)),
            None => (nest.latch(), func.floating(Op::Const(1), Ty::Int)),
        };
        if block == nest.latch() || func.int_constant(trips).is_none_or(|trips| trips > FEW) {
            let mut at = Cursor::new(func, block);
            let trips = at.with_int(Binary::Min, trips, MANY);
            at.emit(Op::Poll(fail), &[trips], Ty::Unit);
        }
    }
}
