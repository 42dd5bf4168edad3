//! Lowers helpers, and their invocations.
//!
//! A lowered helper takes the context and its arguments in registers. It returns a status and its first result, and
//! leaves the other results in the context's words. If any helper allocates, each keeps its references in a frame on
//! the stack, and takes its caller's frame as a last argument: the chain of frames holds every root.

use std::mem::offset_of;

use cranelift_entity::EntitySet;
use pyp_analyzer::cfg::{Cfg, reverse_postorder};
use pyp_analyzer::helpers::Helper;
use pyp_analyzer::ir::{Binary, Callee, Cursor, Emit, End, Exit, Func, Op, State, Storage, Ty, Value};

use super::{Lowered, Lowering, Target};
use crate::context::Context;
use crate::helpers::{self, Failure};

/// The types of a lowered helper's arguments after the context, and of what it returns.
pub fn signature(helper: &Helper, collects: bool) -> (Vec<Ty>, [Ty; 2]) {
    let arguments = helper.arguments.iter().copied().chain(collects.then_some(Ty::Int)).collect();
    (arguments, [Ty::Int, first_result(helper)])
}

pub fn run(helper: &Helper, collects: bool, target: Target) -> Lowered {
    let mut func = helper.body.clone();
    forget_unused_inputs(&mut func);
    if collects {
        keep_roots(&mut func, &helper.arguments);
    }
    super::lower(func, target, Some(first_result(helper)), &Default::default())
}

/// A function that takes the context and the address of the helper's arguments, and leaves all results in the words.
pub fn entrance(helper: &Helper, index: u16, collects: bool, target: Target) -> Func {
    let mut at = Lowering::new(Func::new(), target, None);
    let (context, from) = (at.func.floating(Op::Context, Ty::Int), at.func.floating(Op::Argument(0), Ty::Int));
    let mut args = vec![context];
    args.extend(helper.arguments.iter().enumerate().map(|(word, &ty)| at.read_word(from, word, ty)));
    args.extend(collects.then(|| at.int(0)));
    let status = at.emit(Op::Enter(index), &args, Ty::Int);
    let first = at.emit(Op::Second, &[status], first_result(helper));
    at.write_words(&[first]);
    at.end(End::Return(vec![status]));
    at.func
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
    pub(super) fn invoke(&mut self, callee: Callee, args: &[Value]) -> Value {
        let Some(ty) = self.returns else {
            self.words = self.words.max(callee.results.into());
            return self.call_out(helpers::invoke as *const (), callee.helper.into(), args);
        };
        let context = self.func.floating(Op::Context, Ty::Int);
        let status = self.emit(Op::Enter(callee.helper), &[&[context], args].concat(), Ty::Int);
        let done = self.with_int(Binary::Eq, status, 0);
        let (stay, out) = self.branch(done);
        (self.block, self.func.blocks[out].cold) = (out, true);
        self.fail_with(status, ty);
        self.block = stay;
        status
    }

    pub(super) fn returned(&mut self, invocation: Value, word: u32, ty: Ty) -> Value {
        if word == 0 && self.returns.is_some() {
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
        let status = self.int(Failure { cause: exit.cause, hoisted: exit.hoisted }.status().cast_signed());
        self.fail_with(status, ty);
    }

    fn fail_with(&mut self, status: Value, ty: Ty) {
        let nothing = self.zero(ty);
        self.end(End::Return(vec![status, nothing]));
    }
}
