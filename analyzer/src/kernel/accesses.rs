//! Lists what a kernel touches in memory, each with an address in terms of its arguments and the iteration's number.
//!
//! Sequences that an iteration made itself are left out, and so are columns that the kernel only reads.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::address::{Address, Term};
use super::counted::Counted;
use super::trace::Reader;
use super::{Kernel, Refusal};
use crate::cfg::Cfg;
use crate::ir::{Class, Func, Op, SeqOp, Ty, Value};

#[derive(Clone, Debug)]
pub struct Access {
    pub class: Class,
    /// See [`column_bit`].
    pub columns: u64,
    pub touch: Touch,
    pub address: Arc<Address>,
    /// The instructions of the kernel's body that make it. Later passes may move or drop them.
    pub insts: Vec<Value>,
    /// It reads only what a write with the same address touches, so it conflicts with nothing that the write does not.
    pub covered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touch {
    Length,
    Read,
    Write,
    Append,
}

/// A column, as a member of a set. Those from the 64th on are not told apart.
pub fn column_bit(column: usize) -> u64 {
    1 << column.min(63)
}

/// What one instruction does to one sequence.
#[derive(Clone, Copy)]
struct Use {
    inst: Option<Value>,
    class: Class,
    columns: u64,
    touch: Touch,
    seq: Value,
    index: Option<Value>,
}

/// `lengths` are the `Len` operations, with their operands, that the number of iterations was computed from.
pub fn collect(kernel: &mut Kernel, lengths: &[(Op, Value)]) -> Result<Vec<Access>, Refusal> {
    let cfg = Cfg::new(&kernel.body);
    cfg.loops.first().ok_or(Refusal::NeedsHost)?;
    let counted = cfg.loops.iter().map(|nest| Counted::find(&mut kernel.body, &cfg, nest)).collect();
    let func = &kernel.body;
    let uses = uses(func, &cfg, lengths)?;
    let is_changed = |touch, class, columns: u64| {
        uses.iter().any(|it| (it.touch, it.class) == (touch, class) && it.columns & columns != 0)
    };
    let writes = |class, column: u8| is_changed(Touch::Write, class, column_bit(column.into()));
    let reader = Reader { func, cfg: &cfg, counted, variables: &kernel.variables, writes: &writes };

    let mut accesses: Vec<Access> = Vec::new();
    for &Use { inst, class, columns, touch, seq, index } in &uses {
        let grows = is_changed(Touch::Append, class, columns);
        if !grows && (touch == Touch::Length || !is_changed(Touch::Write, class, columns)) {
            continue;
        }
        let address = Arc::new(reader.address(inst, seq, index));
        if address.path.is_none() && (grows || touch == Touch::Write && !address.can_always_be_walked()) {
            return Err(Refusal::UnknownTarget);
        }
        match accesses.iter_mut().find(|it| (it.class, it.touch, &it.address) == (class, touch, &address)) {
            Some(same) => {
                same.columns |= columns;
                same.insts.extend(inst);
            }
            None => {
                accesses.push(Access { class, columns, touch, address, insts: Vec::from_iter(inst), covered: false })
            }
        }
    }
    for index in 0..accesses.len() {
        accesses[index].covered = accesses.iter().any(|other| other.covers(&accesses[index]));
    }
    Ok(accesses)
}

impl Access {
    /// Whether this writes all that `read` reads.
    pub fn covers(&self, read: &Access) -> bool {
        (self.touch, read.touch, self.class) == (Touch::Write, Touch::Read, read.class)
            && read.columns & !self.columns == 0
            && self.address == read.address
    }

    /// The memory that it takes up.
    pub fn bytes(&self) -> usize {
        size_of::<Access>() + size_of::<Address>() + self.address.terms.len() * size_of::<Term>()
    }
}

/// The uses of sequences that the iteration did not make.
fn uses(func: &Func, cfg: &Cfg, lengths: &[(Op, Value)]) -> Result<Vec<Use>, Refusal> {
    let fresh = fresh(func, cfg);
    let whole = |inst, class, touch, seq| Use { inst, class, columns: u64::MAX, touch, seq, index: None };
    let mut uses: Vec<_> =
        lengths.iter().filter_map(|&(op, seq)| Some(whole(None, class_of(op)?, Touch::Length, seq))).collect();
    for value in cfg.loops[0].insts(func) {
        let (op, args) = (func[value].op, &func[value].args);
        let Some(class) = class_of(op) else { continue };
        let whole = |touch, seq| whole(Some(value), class, touch, seq);
        let element = |touch, column: u8| Use {
            columns: column_bit(column.into()),
            index: Some(args[1]),
            ..whole(touch, func[args[0]].args[0])
        };
        let sequences = args.iter().copied().filter(|&arg| func[arg].ty == Ty::Ref);
        match op {
            Op::Len(_) => uses.push(whole(Touch::Length, args[0])),
            Op::Load(_, column) => uses.push(element(Touch::Read, column)),
            Op::Store(_, column) => uses.push(element(Touch::Write, column)),
            Op::Append(_) if matches!(func[args[0]].op, Op::Input(_)) => uses.push(whole(Touch::Append, args[0])),
            _ if (op.resizes().is_some() || op.writes().is_some()) && !fresh.contains(&args[0]) => {
                return Err(Refusal::Resizes);
            }
            Op::Seq(..) => uses.extend(sequences.map(|seq| whole(Touch::Read, seq))),
            _ => {}
        }
    }
    uses.retain(|it| !fresh.contains(&it.seq));
    Ok(uses)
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
        let mut mixed: Vec<_> = nest.insts(func).filter_map(mixes).collect();
        if let Some(class) =
            nest.insts(func).filter(|&it| matches!(func[it].op, Op::Seq(SeqOp::Record, _))).find_map(mixes)
        {
            mixed.extend(func.classes.keys().filter(|&field| func.classes[field] == func.classes[class]));
        }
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
