//! Describes what a kernel touches in memory, in terms of its arguments and the iteration's number.
//!
//! Sequences that an iteration made itself are left out, and so are classes that the kernel only reads.

use rustc_hash::FxHashSet;

use super::counted::Counted;
use super::{Kernel, Refusal, Step, Variable};
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Class, Func, Op, SeqOp, Ty, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub class: Class,
    pub place: Place,
    pub index: Expr,
    pub touch: Touch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touch {
    Length,
    Read,
    Write,
    Append,
}

/// Which sequence.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Argument(u32),
    /// An element of a sequence that the kernel does not write.
    Row {
        outer: Box<Place>,
        column: u8,
        index: Expr,
    },
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Constant(i64),
    Argument(u32),
    Iteration,
    /// `Add`, `Sub` or `Mul`.
    Binary(Binary, Box<[Expr; 2]>),
    /// Any value of an inner loop's counter. The parts are its first value, its step, and a bound that it does not pass.
    Counter {
        upward: bool,
        parts: Box<[Expr; 3]>,
    },
    /// A subscript and the length that it was checked against, which bounds it where nothing else is known.
    Checked(Box<[Expr; 2]>),
    Unknown,
}

/// Subscripts with more levels than this count as unknown.
const DEPTH: u32 = 14;

/// `lengths` are the `Len` operations, with their operands, that the number of iterations was computed from.
pub fn collect(kernel: &mut Kernel, lengths: &[(Op, Value)]) -> Result<Vec<Access>, Refusal> {
    let cfg = Cfg::new(&kernel.body);
    let nest = cfg.loops.first().ok_or(Refusal::NeedsHost)?;
    let inner = cfg.loops.iter().map(|nest| Counted::find(&mut kernel.body, &cfg, nest)).collect();
    let func = &kernel.body;
    let fresh = fresh(func, &cfg);

    let mut touches: Vec<_> =
        lengths.iter().filter_map(|&(op, seq)| Some((class_of(op)?, seq, None, Touch::Length))).collect();
    for value in nest.insts(func) {
        let (op, args) = (func[value].op, &func[value].args);
        let Some(class) = class_of(op) else { continue };
        let element = || (func[args[0]].args[0], Some((args[1], cfg.home(value))));
        let sequences = args.iter().copied().filter(|&arg| func[arg].ty == Ty::Ref);
        match op {
            Op::Len(_) => touches.push((class, args[0], None, Touch::Length)),
            Op::Load(..) => touches.push((class, element().0, element().1, Touch::Read)),
            Op::Store(..) => touches.push((class, element().0, element().1, Touch::Write)),
            Op::Append(_) if matches!(func[args[0]].op, Op::Input(_)) => {
                touches.push((class, args[0], None, Touch::Append))
            }
            _ if (op.resizes().is_some() || op.writes().is_some()) && !fresh.contains(&args[0]) => {
                return Err(Refusal::Resizes);
            }
            Op::Seq(..) => touches.extend(sequences.map(|seq| (class, seq, None, Touch::Read))),
            _ => {}
        }
    }
    touches.retain(|(_, seq, ..)| !fresh.contains(seq));
    let changed =
        |kinds: &[Touch]| touches.iter().filter(|it| kinds.contains(&it.3)).map(|it| it.0).collect::<Vec<_>>();
    let (written, appended) = (changed(&[Touch::Write]), changed(&[Touch::Append]));
    let reader = Reader { func, cfg: &cfg, inner, variables: &kernel.variables, written: &written };

    let mut accesses = Vec::new();
    for &(class, seq, index, touch) in &touches {
        if !appended.contains(&class) && (touch == Touch::Length || !written.contains(&class)) {
            continue;
        }
        let index = index.map_or(Expr::Unknown, |(index, block)| reader.expr(index, block, DEPTH));
        let access = Access { class, place: reader.place(seq), index, touch };
        if access.place == Place::Unknown && (touch == Touch::Write || appended.contains(&class)) {
            return Err(Refusal::UnknownTarget);
        }
        if !accesses.contains(&access) {
            accesses.push(access);
        }
    }
    // A write says all that a read of the same element would.
    let all = accesses.clone();
    accesses.retain(|it| it.touch != Touch::Read || !all.contains(&Access { touch: Touch::Write, ..it.clone() }));
    Ok(accesses)
}

fn class_of(op: Op) -> Option<Class> {
    match op {
        Op::Len(class) | Op::Load(class, _) | Op::Store(class, _) | Op::Append(class) | Op::Truncate(class) => {
            Some(class)
        }
        Op::Seq(_, class) => Some(class),
        _ => None,
    }
}

/// The references that can only be to sequences made by the same iteration.
fn fresh(func: &Func, cfg: &Cfg) -> FxHashSet<Value> {
    let nest = &cfg.loops[0];
    let params = nest.blocks[1..].iter().flat_map(|&block| func.blocks[block].params.iter().copied());
    let mut fresh: FxHashSet<_> = params.chain(nest.insts(func)).filter(|&value| func[value].ty == Ty::Ref).collect();
    loop {
        let is_fresh = |value: Value| fresh.contains(&value) || func.constant(value).is_some();
        // The classes whose new sequences may come to hold older ones.
        let mixes = |value: Value| {
            let (op, args) = (func[value].op, &func[value].args);
            let holds_old = args.iter().any(|&arg| func[arg].ty == Ty::Ref && !is_fresh(arg));
            let into_new = match op {
                Op::Store(..) => is_fresh(func[args[0]].args[0]),
                Op::Append(_) => is_fresh(args[0]),
                _ => matches!(op, Op::Seq(kind, _) if kind != SeqOp::Compare),
            };
            class_of(op).filter(|_| holds_old && into_new)
        };
        let mixed: Vec<_> = nest.insts(func).filter_map(mixes).collect();
        let holds = |&value: &Value| match (func[value].op, &func[value].args[..]) {
            (Op::Param, _) => cfg.sources(func, value).all(is_fresh),
            (Op::Select, &[_, yes, no]) => is_fresh(yes) && is_fresh(no),
            (Op::Load(class, _), &[column, _]) => {
                !mixed.contains(&class) && func[column].args.first().copied().is_some_and(is_fresh)
            }
            (op, _) => op.allocates(),
        };
        let kept: FxHashSet<_> = fresh.iter().copied().filter(holds).collect();
        if kept.len() == fresh.len() {
            return fresh;
        }
        fresh = kept;
    }
}

struct Reader<'a> {
    func: &'a Func,
    cfg: &'a Cfg,
    /// For each loop of the kernel.
    inner: Vec<Option<Counted>>,
    variables: &'a [Variable],
    written: &'a [Class],
}

impl Reader<'_> {
    fn place(&self, seq: Value) -> Place {
        let func = self.func;
        match (func[seq].op, &func[seq].args[..]) {
            (Op::Input(word), _) => Place::Argument(word),
            (Op::Load(class, column), &[address, index]) if !self.written.contains(&class) => {
                match self.place(func[address].args[0]) {
                    Place::Unknown => Place::Unknown,
                    outer => Place::Row {
                        outer: Box::new(outer),
                        column,
                        index: self.expr(index, self.cfg.home(seq), DEPTH),
                    },
                }
            }
            _ => Place::Unknown,
        }
    }

    /// `value`, as seen from `block`.
    fn expr(&self, value: Value, block: Block, depth: u32) -> Expr {
        let inst = &self.func[value];
        match inst.op {
            _ if depth == 0 => Expr::Unknown,
            _ if let Some(inner) = inst.forwarded() => {
                let (index, test) = (self.expr(inner, block, depth), &self.func[inst.args[0]]);
                let is_checked = test.op == Op::Binary(Binary::ULt) && test.args[0] == inner;
                match if is_checked { self.expr(test.args[1], block, depth - 1) } else { Expr::Unknown } {
                    Expr::Unknown => index,
                    len => Expr::Checked(Box::new([index, len])),
                }
            }
            Op::Const(bits) => Expr::Constant(bits.cast_signed()),
            Op::Input(word) => Expr::Argument(word),
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)) | Op::Checked(op, _) => {
                Expr::binary(op, self.expr(inst.args[0], block, depth - 1), self.expr(inst.args[1], block, depth - 1))
            }
            Op::Param => self.counter(value, block, depth - 1).unwrap_or(Expr::Unknown),
            _ => Expr::Unknown,
        }
    }

    fn counter(&self, param: Value, block: Block, depth: u32) -> Option<Expr> {
        let header = self.cfg.home(param);
        let nest = self.cfg.loop_at(header)?;
        let index = self.func.blocks[header].params.iter().position(|&other| other == param)?;
        let first = self.func.jump_args(nest.preheader())[index];
        if nest.parent.is_none() {
            let Op::Input(word) = self.func[first].op else { return None };
            let step = match self.variables[word as usize - 1] {
                Variable::Counter(Step::Constant(step)) => Expr::Constant(step),
                Variable::Counter(Step::Argument(word)) => Expr::Argument(word),
                _ => return None,
            };
            return Some(Expr::binary(
                Binary::Add,
                Expr::Argument(word),
                Expr::binary(Binary::Mul, step, Expr::Iteration),
            ));
        }
        let counted = self.inner[self.cfg.innermost(header)?].as_ref()?;
        let test =
            counted.tests.iter().find(|test| test.counter.index == index && self.cfg.dominates(test.stay, block))?;
        let [first, step, limit] = [first, test.counter.step, test.limit].map(|value| self.expr(value, header, depth));
        let short = if test.inclusive {
            0
        } else if test.upward {
            1
        } else {
            -1
        };
        Some(Expr::Counter {
            upward: test.upward,
            parts: Box::new([first, step, Expr::binary(Binary::Sub, limit, Expr::Constant(short))]),
        })
    }
}

impl Expr {
    pub fn binary(op: Binary, a: Expr, b: Expr) -> Expr {
        if a == Expr::Unknown || b == Expr::Unknown { Expr::Unknown } else { Expr::Binary(op, Box::new([a, b])) }
    }
}
