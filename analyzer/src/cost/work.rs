//! Counts what one entry of a kernel will do, from its arguments: operations by kind times trips, and bytes.
//!
//! A [`Shape`] is made once for a kernel, and holds how each loop's trips follow from the arguments. An inner bound
//! that depends on an outer counter is taken at that counter's middle, which is right for triangles. Each arm of a
//! branch counts half. The result only steers choices, so an error costs speed and never a wrong result.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{TRIPS, cycles};
use crate::cfg::Cfg;
use crate::dependence::Memory;
use crate::ir::{Binary, Class, Func, Op, Ty, Value};
use crate::kernel::counted::{self, Counted};
use crate::passes::fold;

/// Operations, by what they cost in each tier.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Operations {
    /// The cycles of scalar code: those that lanes can share, and those in calls, which they cannot.
    pub inline: f64,
    pub called: f64,
    /// How many of them are iterations, loads or stores, and operations on floats.
    pub iterations: f64,
    pub elements: f64,
    pub floats: f64,
}

/// What one entry does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub trips: f64,
    pub operations: Operations,
    /// The distinct bytes that it touches, and how many of those it writes.
    pub bytes: f64,
    pub written: f64,
    /// The most results that it has, each of which could have a thread.
    pub width: f64,
    /// No trip count depends on data.
    pub is_exact: bool,
}

pub struct Shape {
    /// In the order of [`Cfg::loops`], so the first is the kernel's own.
    nests: Vec<Nest>,
    nodes: Vec<Node>,
    streams: Vec<Stream>,
}

struct Nest {
    parent: Option<usize>,
    /// The node of its trips, or of their bound if it may end sooner.
    trips: Option<usize>,
    may_end_sooner: bool,
    /// The share of its parent's iterations that enter it.
    share: f64,
    /// Of one iteration, without its inner loops.
    operations: Operations,
}

/// An integer or a reference that follows from the arguments. Operands are earlier nodes.
#[derive(Clone, Copy)]
enum Node {
    Constant(u64),
    Argument(u32),
    Binary(Binary, [usize; 2]),
    Select([usize; 3]),
    Len(usize),
    /// `sequence, index`.
    Row(u8, [usize; 2]),
    /// `first, limit, step`, and whether the limit is included.
    Trips([usize; 3], bool),
    /// `first, step, trips`.
    Middle([usize; 3]),
}

/// The accesses to one column of an argument, or of all other sequences of a class.
struct Stream {
    key: (Option<u32>, Class, u8),
    size: f64,
    /// For each access: the set of loops in which its address changes, and whether it writes.
    accesses: Vec<(u64, bool)>,
}

impl Shape {
    /// `body` is a kernel's.
    pub fn of(body: &Func) -> Shape {
        let mut func = body.clone();
        let cfg = Cfg::new(&func);
        let counted: Vec<_> = cfg.loops.iter().map(|nest| Counted::find(&mut func, &cfg, nest)).collect();
        let mut builder =
            Builder { func: &func, cfg: &cfg, nodes: Vec::new(), known: FxHashMap::default(), nests: Vec::new() };
        for (index, counted) in counted.iter().enumerate() {
            builder.add_nest(index, counted.as_ref());
        }
        Shape { nests: builder.nests, nodes: builder.nodes, streams: streams(&func, &cfg) }
    }

    /// `args` are the kernel's, so the first is the number of iterations.
    pub fn count(&self, args: &[u64], memory: &impl Memory) -> Work {
        let mut values = SmallVec::<[u64; 64]>::new();
        for node in &self.nodes {
            values.push(node.evaluate(&values, args, memory));
        }
        let mut work = Work { trips: args[0] as f64, width: args[0] as f64, is_exact: true, ..Work::default() };
        // For each loop: its trips at one entry, and in all.
        let mut counts = SmallVec::<[(f64, f64); 8]>::new();
        for nest in &self.nests {
            let bound = nest.trips.map_or(f64::INFINITY, |node| values[node] as f64);
            let trips = if nest.may_end_sooner { bound.min(TRIPS) } else { bound };
            let total = nest.parent.map_or(1.0, |parent| counts[parent].1) * nest.share * trips;
            counts.push((trips, total));
            work.operations.add(&nest.operations, total);
            work.is_exact &= !nest.may_end_sooner;
        }
        for stream in &self.streams {
            let len = stream.key.0.and_then(|word| args.get(word as usize)).map(|&seq| length(seq, memory) as f64);
            let most = |only_writes: bool| {
                let accesses = stream.accesses.iter().filter(|&&(_, writes)| writes || !only_writes);
                let elements = accesses.map(|&(loops, _)| {
                    counts
                        .iter()
                        .enumerate()
                        .filter(|(index, _)| loops & bit(*index) != 0)
                        .map(|(_, it)| it.0)
                        .product()
                });
                elements.fold(0.0, f64::max).min(len.unwrap_or(f64::INFINITY))
            };
            let written = most(true);
            work.bytes += most(false) * stream.size;
            work.written += written * stream.size;
            work.width = work.width.max(written);
        }
        work
    }
}

impl Operations {
    pub fn cycles(&self) -> f64 {
        self.inline + self.called
    }

    fn add(&mut self, other: &Operations, times: f64) {
        self.inline += other.inline * times;
        self.called += other.called * times;
        self.iterations += other.iterations * times;
        self.elements += other.elements * times;
        self.floats += other.floats * times;
    }

    fn of(op: Op) -> Operations {
        let is_call = matches!(op, Op::Math(_) | Op::Seq(..) | Op::Invoke(_));
        let is_float = matches!(op, Op::Binary(op) if op.takes_floats()) || matches!(op, Op::Math(_) | Op::Patch(_));
        Operations {
            inline: if is_call { 0.0 } else { cycles(op) },
            called: if is_call { cycles(op) } else { 0.0 },
            iterations: 0.0,
            elements: matches!(op, Op::Load(..) | Op::Store(..) | Op::Append(_)).into(),
            floats: is_float.into(),
        }
    }
}

impl Work {
    /// The same entry, if it turns out to do this many times as much computing.
    pub fn heavier(mut self, factor: f64) -> Work {
        let operations = std::mem::take(&mut self.operations);
        self.operations.add(&operations, factor);
        self
    }
}

impl Node {
    fn evaluate(self, values: &[u64], args: &[u64], memory: &impl Memory) -> u64 {
        let numbers = |nodes: [usize; 3]| nodes.map(|node| values[node].cast_signed());
        match self {
            Node::Constant(bits) => bits,
            // The inputs after the arguments are logs, which start empty.
            Node::Argument(word) => args.get(word as usize).copied().unwrap_or(0),
            Node::Binary(op, [a, b]) => fold::evaluate(op, values[a], values[b]).unwrap_or(0),
            Node::Select([condition, yes, no]) => values[if values[condition] == 0 { no } else { yes }],
            Node::Len(seq) => length(values[seq], memory),
            Node::Row(column, [seq, index]) if values[index] < length(values[seq], memory) => {
                memory.row(values[seq], column, values[index]).unwrap_or(0)
            }
            Node::Row(..) => 0,
            Node::Trips(nodes, inclusive) => match numbers(nodes) {
                [first, limit, step] if step != 0 && (first == limit || (first < limit) == (step > 0)) => {
                    first.abs_diff(limit).saturating_add(inclusive.into()).div_ceil(step.unsigned_abs())
                }
                _ => 0,
            },
            Node::Middle(nodes) => {
                let [first, step, trips] = numbers(nodes);
                first.wrapping_add(step.wrapping_mul(trips / 2)).cast_unsigned()
            }
        }
    }
}

/// The reference 0 is an empty sequence.
fn length(seq: u64, memory: &impl Memory) -> u64 {
    if seq == 0 { 0 } else { memory.len(seq) }
}

/// A loop, as a member of a set. Those from the 64th on are left out.
fn bit(index: usize) -> u64 {
    1u64.checked_shl(index as u32).unwrap_or(0)
}

struct Builder<'a> {
    func: &'a Func,
    cfg: &'a Cfg,
    nodes: Vec<Node>,
    known: FxHashMap<Value, Option<usize>>,
    nests: Vec<Nest>,
}

impl Builder<'_> {
    fn add_nest(&mut self, index: usize, counted: Option<&Counted>) {
        let (func, cfg, nest) = (self.func, self.cfg, &self.cfg.loops[index]);
        let share = |block, of: usize| match cfg.dominates(block, cfg.loops[of].latch()) {
            true => 1.0,
            false if func.blocks[block].cold => 0.0,
            false => 0.5,
        };
        let mut operations = Operations { inline: 0.5, iterations: 1.0, ..Operations::default() };
        for &block in nest.blocks.iter().filter(|&&block| cfg.innermost(block) == Some(index)) {
            for &value in &func.blocks[block].insts {
                operations.add(&Operations::of(func[value].op), share(block, index));
            }
        }
        let (trips, may_end_sooner) = match counted {
            _ if index == 0 => (Some(self.push(Node::Argument(0))), false),
            Some(counted) => {
                let test = counted.tests[0];
                let first = func.jump_args(nest.preheader())[test.counter.index];
                let nodes = self.nodes_of([first, test.limit, test.counter.step]);
                let trips = nodes.map(|nodes| self.push(Node::Trips(nodes, test.inclusive)));
                (trips, trips.is_none() || counted.has_other_exits(func, nest))
            }
            None => (None, true),
        };
        let share = nest.parent.map_or(1.0, |parent| share(nest.header, parent));
        self.nests.push(Nest { parent: nest.parent, trips, may_end_sooner, share, operations });
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn nodes_of<const N: usize>(&mut self, values: [Value; N]) -> Option<[usize; N]> {
        let mut nodes = [0; N];
        for (node, value) in nodes.iter_mut().zip(values) {
            *node = self.node(value)?;
        }
        Some(nodes)
    }

    fn node(&mut self, value: Value) -> Option<usize> {
        let value = self.func.plain(value);
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let node = self.rule(value).map(|node| self.push(node));
        self.known.insert(value, node);
        node
    }

    fn rule(&mut self, value: Value) -> Option<Node> {
        let (func, cfg) = (self.func, self.cfg);
        Some(match (func[value].op, &func[value].args[..]) {
            (Op::Const(bits), _) => Node::Constant(bits),
            (Op::Input(word), _) => Node::Argument(word),
            (Op::Binary(op) | Op::Checked(op, _), &[a, b]) => Node::Binary(op, self.nodes_of([a, b])?),
            (Op::Select, &[condition, yes, no]) => Node::Select(self.nodes_of([condition, yes, no])?),
            (Op::Len(_), &[seq]) => Node::Len(self.node(seq)?),
            // Only an argument is sure to have the layout of its class, whatever the guards would say.
            (Op::Load(_, column), &[address, index]) if func[value].ty == Ty::Ref => {
                let seq = *func[address].args.first().filter(|&&seq| matches!(func[seq].op, Op::Input(_)))?;
                Node::Row(column, self.nodes_of([seq, index])?)
            }
            (Op::Param, _) => {
                let (header, index) = (cfg.home(value), cfg.innermost(cfg.home(value))?);
                let nest = Some(&cfg.loops[index]).filter(|nest| nest.header == header)?;
                let position = func.blocks[header].params.iter().position(|&param| param == value)?;
                let step = match counted::step(func, cfg, nest, position)? {
                    Ok(step) => self.node(step)?,
                    Err(step) => self.push(Node::Constant(step.cast_unsigned())),
                };
                let trips = self.nests.get(index)?.trips?;
                Node::Middle([self.node(func.jump_args(nest.preheader())[position])?, step, trips])
            }
            _ => return None,
        })
    }
}

fn streams(func: &Func, cfg: &Cfg) -> Vec<Stream> {
    let (mut changes_in, mut streams) = (SecondaryMap::<Value, u64>::new(), Vec::<Stream>::new());
    for &block in &cfg.order {
        let Some(index) = cfg.innermost(block) else { continue };
        for &param in &func.blocks[block].params {
            changes_in[param] = cfg.sources(func, param).fold(bit(index), |all, source| all | changes_in[source]);
        }
        for &value in &func.blocks[block].insts {
            let args = &func[value].args;
            changes_in[value] = args.iter().fold(0, |all, &arg| all | changes_in[arg]);
            let (Op::Load(class, column) | Op::Store(class, column)) = func[value].op else { continue };
            let word = match func[args[0]].args.first().map(|&seq| func[func.plain(seq)].op) {
                Some(Op::Input(word)) => Some(word),
                _ => None,
            };
            let key = (word, class, column);
            let access = (changes_in[args[0]] | changes_in[args[1]], matches!(func[value].op, Op::Store(..)));
            match streams.iter_mut().find(|stream| stream.key == key) {
                Some(stream) if stream.accesses.contains(&access) => {}
                Some(stream) => stream.accesses.push(access),
                None => {
                    let size = func.classes[class][usize::from(column)].size() as f64;
                    streams.push(Stream { key, size, accesses: vec![access] });
                }
            }
        }
    }
    streams
}
