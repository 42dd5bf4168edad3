//! Gives each chunk its own copy of a sequence that all iterations write: an array reduction, or a scratch list.
//!
//! The result is a second kernel, for when the first one's iterations turn out not to be independent. Nothing is
//! assumed of a scratch list: each element is stamped with the iteration that wrote it, and any other read fails.

use super::carried::Uses;
use super::extract::FAIL;
use super::updates::{self, Update};
use super::{Commit, Kernel, Log};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Class, Cursor, Emit, Func, Op, SeqOp, Storage, Ty, Unary, Value};

/// How a chunk's copy goes back into the sequence. Chunks are merged in order.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, serde::Serialize, serde::Deserialize)]
pub enum Merge {
    /// From zero. If it must not overflow, no partial sum was further than `slack` outside zero and the chunk's total.
    #[strum(to_string = "a sum for each element")]
    Add { slack: Option<i64> },
    /// From zero for `Xor` and `FAdd`, and from the sequence's own elements for `And`, `Or`, `Min` and `Max`.
    #[strum(to_string = "a reduction for each element")]
    With(Binary),
    /// Not a copy, but rows of an index and a float to add there.
    #[strum(to_string = "a float sum for each element, added in order")]
    InOrder { finite: bool },
    /// The second half of the columns says where the first half was written.
    #[strum(to_string = "a scratch list")]
    Scratch,
}

/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 12;

/// The kernel with copies of all the sequences that may need them and can have them, if there are any.
pub fn make(kernel: &Kernel) -> Option<Kernel> {
    let cfg = Cfg::new(&kernel.body);
    let (func, nest) = (&kernel.body, cfg.loops.first()?);
    let mut targets = Vec::new();
    for store in nest.insts(func) {
        if let Op::Store(class, _) = func[store].op
            && let Op::Input(word) = func[sequence(func, store)].op
            && !moves(func, &cfg, nest, func[store].args[1], DEPTH)
            && !targets.contains(&(word, class))
        {
            targets.push((word, class));
        }
    }
    targets.first()?;
    let (uses, mut private, mut stamp) = (Uses::new(func, nest), kernel.clone(), None);
    for (target, class) in targets {
        let Some((accesses, rivals)) = accesses(func, nest, target, class) else { continue };
        let word = (kernel.arguments + private.logs.len()) as u32;
        let mut copy = Private { func: &mut private.body, cfg: &cfg, word, columns: func.classes[class].clone() };
        let (class, merge) = match updates::find(func, &cfg, &uses, &accesses) {
            Some((merge @ Merge::InOrder { .. }, updates)) => (copy.log_terms(&updates), merge),
            Some((merge, updates)) => (copy.reduce(merge, &updates), merge),
            None if may_be_scratch(func, &accesses, class) => {
                let stamp = *stamp.get_or_insert_with(|| count_iterations(copy.func, nest));
                (copy.stamp(&accesses, stamp), Merge::Scratch)
            }
            None => continue,
        };
        private.logs.push(Log { class, commit: Commit::Merge { target, merge, rivals } });
    }
    (private.logs.len() > kernel.logs.len()).then_some(private)
}

fn sequence(func: &Func, access: Value) -> Value {
    func[func[access].args[0]].args[0]
}

/// Whether the subscript follows a counter of the kernel's own loop, so that iterations may well keep apart.
fn moves(func: &Func, cfg: &Cfg, nest: &Loop, index: Value, depth: u32) -> bool {
    let index = func.plain(index);
    match func[index].op {
        Op::Param => cfg.home(index) == nest.header,
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Checked(..) => {
            depth > 0 && func[index].args.iter().any(|&arg| moves(func, cfg, nest, arg, depth - 1))
        }
        _ => false,
    }
}

/// The loads and stores of that argument in order, and the other arguments that must not be the same memory.
/// Gives `None` if it may be reached in any other way.
fn accesses(func: &Func, nest: &Loop, target: u32, class: Class) -> Option<(Vec<Value>, Vec<u32>)> {
    let (mut own, mut rivals) = (Vec::new(), Vec::new());
    for value in nest.insts(func) {
        let (sequences, is_element) = match func[value].op {
            Op::Load(other, _) | Op::Store(other, _) if other == class => (vec![sequence(func, value)], true),
            Op::Append(other) | Op::Truncate(other) if other == class => (vec![func[value].args[0]], false),
            Op::Seq(_, other) if other == class => (func[value].args.to_vec(), false),
            Op::Seq(SeqOp::Call(_), _) => return None,
            _ => continue,
        };
        for seq in sequences.into_iter().filter(|&seq| func[seq].ty == Ty::Ref) {
            match func[seq].op {
                Op::Input(word) if word != target => rivals.push(word),
                Op::Input(_) if is_element => own.push(value),
                op => op.allocates().then_some(())?,
            }
        }
    }
    Some((own, rivals))
}

/// It is read, but not before anything could have written it.
fn may_be_scratch(func: &Func, accesses: &[Value], class: Class) -> bool {
    let is_load = |access: &Value| matches!(func[*access].op, Op::Load(..));
    !is_load(&accesses[0]) && accesses.iter().any(is_load) && !func.classes[class].contains(&Storage::Ref)
}

/// A new variable that is 1 in a chunk's first iteration, 2 in the next, and so on.
fn count_iterations(func: &mut Func, nest: &Loop) -> Value {
    let count = func.new_param(nest.header, Ty::Int, false);
    let mut at = Cursor::new(func, nest.latch());
    let (one, next) = (at.int(1), at.with_int(Binary::Add, count, 1));
    func.jump_args_mut(nest.preheader()).push(one);
    func.jump_args_mut(nest.latch()).push(next);
    count
}

/// The copy of one sequence, which is input `word`. Each way of making it gives its class.
struct Private<'a> {
    func: &'a mut Func,
    cfg: &'a Cfg,
    word: u32,
    columns: Vec<Storage>,
}

impl Private<'_> {
    fn reduce(&mut self, merge: Merge, updates: &[Update]) -> Class {
        let class = self.func.classes.push(self.columns.clone());
        let (least, most) = self.columns[0].range();
        let limits = match merge {
            Merge::Add { slack: Some(slack @ 1..) } => Some((-slack, slack)),
            // A narrow column would keep only the low bits.
            Merge::With(Binary::Min | Binary::Max) if self.columns[0].size() < 8 => Some((least, most)),
            _ => None,
        };
        for update in updates {
            [update.load, update.store].into_iter().for_each(|access| _ = self.redirect(access, class));
            if let Some((least, most)) = limits {
                self.before(update.store, |at| {
                    let fits = at.between(at.func[update.store].args[2], least, most);
                    require(at, fits);
                });
            }
        }
        class
    }

    fn log_terms(&mut self, updates: &[Update]) -> Class {
        let (class, word) = (self.func.classes.push(vec![Storage::I64, Storage::F64]), self.word);
        for update in updates {
            self.before(update.store, |at| {
                let index = at.func[update.store].args[1];
                let term = if update.subtracts(at.func) { at.unary(Unary::FNeg, update.term) } else { update.term };
                let log = at.input(word, Ty::Ref);
                at.emit(Op::Append(class), &[log, index, term], Ty::Unit);
            });
            for &member in &update.members {
                self.func.blocks[self.cfg.home(member)].insts.retain(|&value| value != member);
            }
        }
        class
    }

    fn stamp(&mut self, accesses: &[Value], stamp: Value) -> Class {
        let count = self.columns.len();
        let class = self.func.classes.push([self.columns.clone(), vec![Storage::I64; count]].concat());
        for &access in accesses {
            let column = self.redirect(access, class) + count as u8;
            let stamps = self.column(class, column);
            self.before(access, |at| {
                let index = at.func[access].args[1];
                if at.func[access].op.has_effect() {
                    at.emit(Op::Store(class, column), &[stamps, index, stamp], Ty::Unit);
                } else {
                    let writer = at.emit(Op::Load(class, column), &[stamps, index], Ty::Int);
                    let is_own = at.eq(writer, stamp);
                    require(at, is_own);
                }
            });
        }
        class
    }

    /// Points a load or a store at the copy. Gives its column.
    fn redirect(&mut self, access: Value, class: Class) -> u8 {
        let (op, column) = match self.func[access].op {
            Op::Load(_, column) => (Op::Load(class, column), column),
            Op::Store(_, column) => (Op::Store(class, column), column),
            op => unreachable!("{op:?} touches no element"),
        };
        self.func.values[access].op = op;
        self.func.values[access].args[0] = self.column(class, column);
        column
    }

    fn column(&mut self, class: Class, column: u8) -> Value {
        let mut at = Cursor::new(self.func, Func::ENTRY);
        let copy = at.input(self.word, Ty::Ref);
        at.emit(Op::Column(class, column), &[copy], Ty::Int)
    }

    fn before(&mut self, inst: Value, build: impl FnOnce(&mut Cursor<'_>)) {
        let block = self.cfg.home(inst);
        let insts = &mut self.func.blocks[block].insts;
        let rest = insts.split_off(insts.iter().position(|&it| it == inst).expect("an instruction is in its home"));
        build(&mut Cursor::new(self.func, block));
        self.func.blocks[block].insts.extend(rest);
    }
}

fn require(at: &mut Cursor<'_>, condition: Value) {
    let fail = at.func.exits.push(FAIL);
    at.emit(Op::Guard(fail), &[condition], Ty::Unit);
}
