//! Lowers helpers, and their invocations.
//!
//! A lowered helper takes the context and its arguments in registers. It returns a status and its first result, and
//! leaves the other results in the context's words. If any helper allocates, each keeps its references in a frame on
//! the stack, and takes its caller's frame as a last argument: the chain of frames holds every root.
//!
//! A helper whose calls may overlap has a second form, which makes them through [`crate::forks`].

use std::mem::offset_of;

use cranelift_entity::EntitySet;
use pyp_analyzer::cfg::{Cfg, reverse_postorder};
use pyp_analyzer::forks::Plan;
use pyp_analyzer::helpers::{Helper, change};
use pyp_analyzer::ir::{Binary, Callee, Cursor, Emit, End, Exit, Func, Op, SeqOp, State, Storage, Ty, Value};

use super::marks::Marks;
use super::{Lowering, Target};
use crate::context::Context;
use crate::cranelift::Function;
use crate::helpers::{self, Failure};
use crate::seq::Seq;
use crate::{forks, routines};

/// Makes the functions for the helpers of one graph.
pub struct Forms<'a> {
    pub helpers: &'a [Helper],
    /// If any is to fork.
    pub plan: Option<&'a Plan>,
    pub collects: bool,
    pub target: Target,
}

/// What the code of a helper does besides its own work.
#[derive(Default)]
pub(super) struct Manner {
    /// It saves what it changes in older sequences.
    saves: bool,
    pub marks: Marks,
    /// Above the frontier, it hands these arguments to the forking form of the helper with this number.
    forks_as: Option<(u32, Vec<Ty>)>,
    /// It is that form, whose invocations name their site instead of their callee.
    is_forking: bool,
}

impl Forms<'_> {
    pub fn sequential(&self, index: usize) -> Function {
        let forks_as =
            self.plan.filter(|plan| plan.forks[index].is_ok()).map(|_| (index as u32, self.arguments(index)));
        self.lower(index, self.helpers[index].body.clone(), Manner { forks_as, ..Manner::default() })
    }

    pub fn forking(&self, index: usize) -> Option<Function> {
        let (fork, mut func) = (self.plan?.forks[index].as_ref().ok()?, self.helpers[index].body.clone());
        for (site, number) in fork.sites.iter().zip(0..) {
            let inst = &mut func.values[site.value];
            let Op::Invoke(callee) = inst.op else { unreachable!("a site is an invocation") };
            inst.op = Op::Invoke(Callee { helper: number, ..callee });
            inst.args.extend_from_slice(&site.known);
        }
        Some(self.lower(index, func, Manner { is_forking: true, ..Manner::default() }))
    }

    /// A function that takes the context and the address of the helper's arguments, enters the function with this
    /// number, and leaves all results in the words.
    pub fn entrance(&self, index: usize, function: usize) -> Function {
        let (helper, mut at) = (&self.helpers[index], Lowering::new(Func::new(), self.target, None));
        let (context, from) = (at.func.floating(Op::Context, Ty::Int), at.func.floating(Op::Argument(0), Ty::Int));
        let mut args = vec![context];
        args.extend(helper.arguments.iter().enumerate().map(|(word, &ty)| at.read_word(from, word, ty)));
        args.extend(self.collects.then(|| at.field(offset_of!(Context, frame))));
        let status = at.emit(Op::Enter(function as u16), &args, Ty::Int);
        let first = at.emit(Op::Second, &[status], first_result(helper));
        at.write_words(&[first]);
        at.end(End::Return(vec![status]));
        Function { func: at.func, arguments: vec![Ty::Int], results: vec![Ty::Int] }
    }

    /// Those of a lowered helper, after the context.
    fn arguments(&self, index: usize) -> Vec<Ty> {
        self.helpers[index].arguments.iter().copied().chain(self.collects.then_some(Ty::Int)).collect()
    }

    fn lower(&self, index: usize, mut func: Func, manner: Manner) -> Function {
        let helper = &self.helpers[index];
        forget_unused_inputs(&mut func);
        super::parts::fuse(&mut func);
        if self.collects {
            keep_roots(&mut func, &helper.arguments);
        }
        let marks = Marks::new(&func, self.plan.map(|plan| plan.kinds.marked()).unwrap_or_default());
        let manner = Manner { saves: helper.shares, marks, ..manner };
        let func = super::lower(func, self.target, Some(first_result(helper)), manner, &Default::default()).func;
        Function { func, arguments: self.arguments(index), results: vec![Ty::Int, first_result(helper)] }
    }
}

fn first_result(helper: &Helper) -> Ty {
    helper.results.first().copied().unwrap_or(Ty::Int)
}

/// Each would be read at every call.
fn forget_unused_inputs(func: &mut Func) {
    let mut used = EntitySet::new();
    for block in func.blocks.values() {
        let operands = block.insts.iter().flat_map(|&value| &func[value].args).chain(block.end.values());
        operands.for_each(|&value| _ = used.insert(value));
    }
    for (_, inst) in
        func.values.iter_mut().filter(|(value, it)| matches!(it.op, Op::Input(_)) && !used.contains(*value))
    {
        inst.op = Op::Const(0);
    }
}

/// Gives each reference a word in the frame, after the caller's frame and their number, and writes it there when it
/// is computed. Collects before a call or a return, and in loops that allocate.
fn keep_roots(func: &mut Func, arguments: &[Ty]) {
    let cfg = Cfg::new(func);
    let collects_in = |nest: &&pyp_analyzer::cfg::Loop| nest.insts(func).any(|value| func[value].op.allocates());
    let headers: Vec<_> = cfg.loops.iter().filter(collects_in).map(|nest| nest.header).collect();
    let mut roots: Vec<_> =
        arguments.iter().zip(0..).map(|(&ty, index)| func.floating(Op::Argument(index), ty)).collect();
    let given = roots.clone();
    roots.extend(cfg.order.iter().flat_map(|&it| func.blocks[it].params.iter().chain(&func.blocks[it].insts)));
    roots.retain(|&value| func[value].ty == Ty::Ref);

    let entry = std::mem::take(&mut func.blocks[Func::ENTRY].insts);
    let mut at = Cursor::new(func, Func::ENTRY);
    let frame = at.emit(Op::Frame(2 + roots.len() as u32), &[], Ty::Int);
    let write = |at: &mut Cursor<'_>, word: usize, value: Value| {
        let index = at.int(word as i64);
        at.emit(Op::Write(Storage::I64), &[frame, index, value], Ty::Unit);
    };
    let keep = |at: &mut Cursor<'_>, value: Value| {
        if let Some(index) = roots.iter().position(|&root| root == value) {
            write(at, 2 + index, value);
        }
    };
    let collect = |at: &mut Cursor<'_>| _ = at.emit(Op::Collect(State::default()), &[frame], Ty::Unit);
    let caller = at.func.floating(Op::Argument(arguments.len() as u32), Ty::Int);
    let (count, zero) = (at.int(roots.len() as i64), at.int(0));
    let first = roots.iter().map(|root| if given.contains(root) { *root } else { zero });
    [caller, count].into_iter().chain(first).enumerate().for_each(|(word, value)| write(&mut at, word, value));

    for block in reverse_postorder(func) {
        let insts = if block == Func::ENTRY { entry.clone() } else { std::mem::take(&mut func.blocks[block].insts) };
        let mut at = Cursor::new(func, block);
        at.func.blocks[block].params.clone().into_iter().for_each(|param| keep(&mut at, param));
        if headers.contains(&block) {
            collect(&mut at);
        }
        for value in insts {
            if matches!(at.func[value].op, Op::Invoke(_)) {
                collect(&mut at);
                at.func.values[value].args.push(frame);
            }
            at.func.blocks[block].insts.push(value);
            keep(&mut at, value);
        }
        if matches!(at.func.blocks[block].end, End::Return(_)) {
            collect(&mut at);
        }
    }
}

impl Lowering {
    /// At the entry of a helper's sequential form.
    pub(super) fn fork_if_asked(&mut self) {
        let (Some((helper, arguments)), Some(ty)) = (self.manner.forks_as.take(), self.returns) else { return };
        let body = std::mem::take(&mut self.func.blocks[self.block].end);
        let args: Vec<_> =
            arguments.into_iter().zip(0..).map(|(ty, at)| self.func.floating(Op::Argument(at), ty)).collect();
        let frontier = self.watch(offset_of!(Context, frontier));
        let is_above = self.lt(frontier, args[0]);
        let (above, below) = self.branch(is_above);
        (self.block, self.func.blocks[above].cold, self.func.blocks[below].end) = (above, true, body);
        let status = self.call_out(forks::enter as *const (), helper, &args);
        let words = self.field(offset_of!(Context, words));
        let first = self.read_word(words, 0, ty);
        self.end(End::Return(vec![status, first]));
    }

    /// A field of the context that another thread may set.
    pub(super) fn watch(&mut self, offset: usize) -> Value {
        let context = self.func.floating(Op::Context, Ty::Int);
        let address = self.with_int(Binary::Add, context, offset as i64);
        self.emit(Op::Watch, &[address], Ty::Int)
    }

    /// Saves what a helper's instruction is about to change.
    pub(super) fn save_before(&mut self, value: Value) {
        if !self.manner.saves {
            return;
        }
        let inst = self.func[value].clone();
        // A table's routines save for themselves, since only they know what they change.
        if let Some((_, seq)) = change(&self.func, &inst).filter(|_| !matches!(inst.op, Op::Seq(SeqOp::Table(_), _))) {
            let (routine, place) = match inst.op {
                Op::Store(_, column) => {
                    (routines::save_element as *const (), vec![self.int(column.into()), inst.args[1]])
                }
                Op::Append(_) => (routines::save_from as *const (), vec![self.int(i64::MAX)]),
                Op::Truncate(_) | Op::Seq(SeqOp::Splice, _) => (routines::save_from as *const (), vec![inst.args[1]]),
                _ => (routines::save_from as *const (), vec![self.int(0)]),
            };
            let is_own = self.is_own(seq);
            let is_older = self.not(is_own);
            self.rarely(is_older, &[], |this| {
                let heap = this.field(offset_of!(Context, heap));
                this.emit(Op::Call(routine as usize), &[&[heap, seq], &place[..]].concat(), Ty::Unit);
                Vec::new()
            });
        }
    }

    pub(super) fn is_own(&mut self, seq: Value) -> Value {
        let offset = self.int(offset_of!(Seq, of_call) as i64);
        self.emit(Op::Read(Storage::Bool), &[seq, offset], Ty::Bool)
    }

    pub(super) fn invoke(&mut self, callee: Callee, args: &[Value]) -> Value {
        let Some(ty) = self.returns else {
            self.words = self.words.max(callee.results.into());
            self.after_host |= callee.shares;
            return self.call_out(helpers::invoke as *const (), callee.helper.into(), args);
        };
        let context = self.func.floating(Op::Context, Ty::Int);
        let status = match self.manner.is_forking {
            true => self.call_out(forks::call as *const (), callee.helper.into(), args),
            false => self.emit(Op::Enter(callee.helper), &[&[context], args].concat(), Ty::Int),
        };
        let done = self.with_int(Binary::Eq, status, 0);
        let (stay, out) = self.branch(done);
        (self.block, self.func.blocks[out].cold) = (out, true);
        self.fail_with(status, ty);
        self.block = stay;
        status
    }

    pub(super) fn returned(&mut self, invocation: Value, word: u32, ty: Ty) -> Value {
        if word == 0 && self.returns.is_some() && !self.manner.is_forking {
            return self.emit(Op::Second, &[invocation], ty);
        }
        let words = self.field(offset_of!(Context, words));
        self.read_word(words, word as usize, ty)
    }

    pub(super) fn give_results(&mut self, values: &[Value]) {
        if values.len() > 1 {
            self.write_words(values);
        }
        let done = self.int(0);
        self.end(End::Return(vec![done, values.first().copied().unwrap_or(done)]));
    }

    pub(super) fn fail(&mut self, exit: Exit, ty: Ty) {
        let exit = self.func.exits[exit];
        let status = self.int(Failure::status(exit.cause, exit.hoisted).cast_signed());
        self.fail_with(status, ty);
    }

    fn fail_with(&mut self, status: Value, ty: Ty) {
        let nothing = self.zero(ty);
        self.end(End::Return(vec![status, nothing]));
    }
}
