//! Rewrites a function in terms of arithmetic, reads, writes, calls and branches, so that the emitters stay thin.
//!
//! The result takes the context, and returns one integer: the number of the exit taken, or [`RETURNED`].

mod gathers;
pub mod helpers;
mod marks;
mod parts;
mod runs;
mod sequences;

use std::mem::offset_of;

use pyp_analyzer::cfg::{Cfg, reverse_postorder};
use pyp_analyzer::ir::{
    Binary, Block, Class, Cursor, Emit, End, Exit, ExitData, Func, Inst, Math, Op, SeqOp, State, Storage, Ty, Unary,
    Value,
};
use pyp_analyzer::kernel::MAY_BE_ENDLESS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::RETURNED;
use crate::context::{Attention, Context, MOST_LANES};
use crate::heap::Heap;
use crate::seq::{Layout, Seq};
use crate::{math, program, routines};

pub struct Lowered {
    pub func: Func,
    /// How many of the context's words it uses.
    pub words: usize,
}

/// Set in the number of an exit that was taken only because of stress.
pub const FORCED: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub struct Target {
    pub attention: &'static Attention,
    /// Make each guard of a graph fail when the context's fuel runs out.
    pub stress: bool,
}

pub fn run(func: &Func, target: Target) -> Lowered {
    let mut func = func.clone();
    parts::fuse(&mut func);
    mark_loops(&mut func);
    let roots = kernel_roots(&func);
    lower(func, target, None, helpers::Manner::default(), &roots)
}

fn lower(
    mut func: Func,
    target: Target,
    returns: Option<Ty>,
    manner: helpers::Manner,
    roots: &FxHashMap<Block, Vec<Value>>,
) -> Lowered {
    let first = func.split_block(Func::ENTRY, 0);
    func.blocks[Func::ENTRY].end = End::Jump(first, Vec::new());
    let order = reverse_postorder(&func);
    let gathers = gathers::find(&func);
    let mut lowering = Lowering { manner, gathers, ..Lowering::new(func, target, returns) };
    lowering.inputs();
    lowering.fork_if_asked();
    order[1..].iter().for_each(|&block| lowering.lower_block(block, roots.get(&block)));
    lowering.func.replace_uses(&lowering.replacements);
    Lowered { func: lowering.func, words: lowering.words }
}

/// Makes a graph record which of its loops it reaches.
fn mark_loops(func: &mut Func) {
    if func.states.is_empty() {
        return;
    }
    for nest in Cfg::new(func).loops {
        if let Some(source) = func.blocks[nest.header].source {
            let mut at = Cursor::new(func, nest.preheader());
            let args = [at.func.floating(Op::Context, Ty::Int), at.int((offset_of!(Context, reached) / 8) as i64)];
            let args = [at.emit(Op::Read(Storage::I64), &args, Ty::Int), at.int(source.into()), at.bool(true)];
            at.emit(Op::Write(Storage::Bool), &args, Ty::Unit);
        }
    }
}

/// For each loop of a kernel that allocates, the references that may be in use at its header. A kernel has no frame
/// states to name them, so these are all that are set on every way there.
fn kernel_roots(func: &Func) -> FxHashMap<Block, Vec<Value>> {
    if !func.states.is_empty() {
        return FxHashMap::default();
    }
    let cfg = Cfg::new(func);
    let roots = |header: Block| {
        let above = cfg.order.iter().filter(|&&block| block != header && cfg.dominates(block, header));
        let values = above.flat_map(|&block| func.blocks[block].params.iter().chain(&func.blocks[block].insts));
        // Lanes allocate nothing, so a wide reference is to something that has a root of its own.
        let is_root = |value: &Value| func[*value].ty == Ty::Ref && !func[*value].wide;
        values.chain(&func.blocks[header].params).copied().filter(is_root).collect()
    };
    let allocating = cfg.loops.iter().filter(|nest| nest.insts(func).any(|value| func[value].op.makes_garbage()));
    allocating.map(|nest| (nest.header, roots(nest.header))).collect()
}

struct Lowering {
    func: Func,
    block: Block,
    target: Target,
    /// For a helper: the type of its first result.
    returns: Option<Ty>,
    manner: helpers::Manner,
    /// The next guard tests what the host did, so it must not be forced to fail.
    after_host: bool,
    /// It has lanes, or has been restructured to wait for other chunks, so its iterations overlap.
    runs_ahead: bool,
    /// See [`gathers`].
    gathers: FxHashSet<Value>,
    replacements: FxHashMap<Value, Value>,
    /// For each state, the block that writes it out and returns its parameter.
    leaving: FxHashMap<Option<State>, Block>,
    words: usize,
}

impl Emit for Lowering {
    fn func(&mut self) -> &mut Func {
        &mut self.func
    }

    fn block(&mut self) -> &mut Block {
        &mut self.block
    }
}

impl Lowering {
    fn new(func: Func, target: Target, returns: Option<Ty>) -> Self {
        let (replacements, leaving) = Default::default();
        let runs_ahead = func.lanes > 1 || func.values.values().any(|inst| matches!(inst.op, Op::Call(_)));
        Self {
            func,
            block: Func::ENTRY,
            target,
            returns,
            manner: helpers::Manner::default(),
            after_host: false,
            runs_ahead,
            gathers: FxHashSet::default(),
            replacements,
            leaving,
            words: 0,
        }
    }

    fn inputs(&mut self) {
        let inputs = self.field(offset_of!(Context, inputs));
        for value in self.func.values.keys() {
            let replacement = match self.func[value] {
                Inst { op: Op::Input(word), ty, .. } => self.read_word(inputs, word as usize, ty),
                Inst { op: Op::Const(0), ty: Ty::Ref, .. } => self.func.floating(Op::Const(Seq::nothing()), Ty::Ref),
                _ => continue,
            };
            self.replacements.insert(value, replacement);
        }
    }

    fn lower_block(&mut self, block: Block, roots: Option<&Vec<Value>>) {
        let data = &mut self.func.blocks[block];
        let (insts, end) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.end));
        self.block = block;
        if let Some(roots) = roots {
            self.collect(routines::collect_chunk as *const (), roots);
        }
        for value in insts {
            self.save_before(value);
            match self.marking(value).or_else(|| self.inst(value, &self.func[value].clone())) {
                Some(replacement) => drop(self.replacements.insert(value, replacement)),
                None => self.func.blocks[self.block].insts.push(value),
            }
        }
        match end {
            End::Exit(exit) => self.leave(exit, 0),
            End::Return(values) if self.returns.is_some() => self.give_results(&values),
            End::Return(values) => {
                self.write_words(&values);
                let status = self.int(RETURNED.cast_signed());
                self.end(End::Return(vec![status]));
            }
            end => self.end(end),
        }
    }

    /// Gives the value that replaces the instruction, or `None` if it stays.
    fn inst(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        let (args, ty) = (&inst.args[..], inst.ty);
        let mask = inst.wide.then(|| args.last().copied()).flatten();
        let storage = |class: Class, column: u8| self.func.classes[class][usize::from(column)];
        Some(match inst.op {
            Op::Within(..) | Op::Below => args[0],
            Op::Guard(exit) => {
                self.leave_unless(args[0], exit);
                args[args.len() - 1]
            }
            Op::Checked(op, exit) => self.checked(op, args[0], args[1], exit),
            Op::Poll(exit) => self.poll(exit),
            Op::Binary(op @ (Binary::FloorMod | Binary::URem)) if self.may_wrap_around(args[0], args[1]) => {
                self.wrap_around(op, args[0], args[1])
            }
            Op::Binary(op @ (Binary::FloorDiv | Binary::FloorMod)) => self.floor_division(op, args[0], args[1]),
            Op::Unary(Unary::IsFinite) => {
                let size = self.unary(Unary::FAbs, args[0]);
                // LLVM makes one instruction of the first for vectors, but four for scalars.
                let (op, limit) = if inst.wide { (Binary::FLt, f64::INFINITY) } else { (Binary::FLe, f64::MAX) };
                self.with_float(op, size, limit)
            }
            Op::Unary(Unary::Half) => self.nearest_half(args[0]),
            Op::Math(routine) => self.routine(routine, args, mask),
            Op::Patch(routine) => self.patch(routine, args, mask),

            Op::Len(_) => self.header(args[0], offset_of!(Seq, len), mask),
            Op::Origin => self.header(args[0], offset_of!(Seq, origin), mask),
            Op::Kind => self.header(args[0], offset_of!(Seq, data), mask),
            Op::Column(class, column) => self.column(args[0], class, column.into(), mask),
            Op::Load(class, column) if self.gathers.contains(&value) => self.gather(storage(class, column), args, ty),
            Op::Load(class, column) => self.emit(Op::Read(storage(class, column)), args, ty),
            Op::LoadRun(class, column) => self.read_run(storage(class, column), args, ty),
            Op::Store(class, column) => self.emit(Op::Write(storage(class, column)), args, ty),
            Op::StoreRun(class, column) => self.write_run(storage(class, column), args),
            Op::Append(class) => self.append(class, args[0], &args[1..], mask),
            Op::Truncate(_) => self.set_len(args[0], args[1]),
            Op::Seq(SeqOp::Unknown, _) => self.func.floating(Op::Const(Seq::nothing()), ty),
            Op::Seq(SeqOp::Peek | SeqOp::Poke, _) => self.int(0),
            Op::Seq(op, class) => self.sequence_op(op, class, args, ty),

            Op::Host(site, _) => {
                self.after_host = true;
                self.call_out(program::call_host as *const (), site, args)
            }
            Op::Kernel(id) => self.call_out(program::call_kernel as *const (), id, args),
            Op::Invoke(callee) => self.invoke(callee, args),
            Op::Returned(word) => self.returned(args[0], word, ty),
            Op::Helpers => self.field(offset_of!(Context, helpers)),
            Op::IsOwn => self.is_own(args[0]),
            Op::Collect(_) if self.returns.is_some() => self.collect(crate::helpers::collect as *const (), args),
            Op::Collect(state) => {
                let values = self.func.states[state].values.iter().copied();
                let roots: Vec<_> = values.filter(|&it| self.func[it].ty == Ty::Ref).collect();
                self.collect(program::call_collect as *const (), &roots)
            }
            Op::KernelThreshold(id) => {
                let thresholds = self.field(offset_of!(Context, thresholds));
                self.read_word(thresholds, id as usize, ty)
            }
            Op::Output(word) => {
                self.words = self.words.max(word as usize + 1);
                let words = self.field(offset_of!(Context, words));
                self.read_word(words, word as usize, ty)
            }
            _ => return None,
        })
    }

    fn checked(&mut self, op: Binary, a: Value, b: Value, exit: Exit) -> Value {
        let overflows = self.binary(op.overflow_test(), a, b);
        let fits = self.not(overflows);
        self.leave_unless(fits, exit);
        self.binary(op, a, b)
    }

    fn poll(&mut self, exit: Exit) -> Value {
        let address = self.int(std::ptr::from_ref(self.target.attention) as i64);
        let word = self.emit(Op::Watch, &[address], Ty::Int);
        let undisturbed = if self.returns.is_some() {
            let patience = self.watch(offset_of!(Context, patience));
            self.lt(patience, word)
        } else {
            let is_graph = self.func.exits[exit].state.is_some();
            let rank = if is_graph { self.int(0) } else { self.field(offset_of!(Context, rank)) };
            self.le(rank, word)
        };
        self.leave_unless(undisturbed, exit);
        let ExitData { state, cause, .. } = self.func.exits[exit];
        if self.runs_ahead && state.is_none() && cause == MAY_BE_ENDLESS {
            let has_fuel = self.burn_fuel();
            self.leave_unless(has_fuel, exit);
        }
        undisturbed
    }

    /// Gives whether any is left.
    fn burn_fuel(&mut self) -> Value {
        let (context, fuel) = (self.func.floating(Op::Context, Ty::Int), self.field(offset_of!(Context, fuel)));
        let fuel = self.with_int(Binary::Sub, fuel, 1);
        self.write_word(context, offset_of!(Context, fuel) / 8, fuel);
        self.with_int(Binary::Ne, fuel, 0)
    }

    /// A sum modulo a variable is most often a neighbour's index in a ring, and seldom needs dividing.
    fn may_wrap_around(&self, a: Value, b: Value) -> bool {
        let (Op::Binary(op) | Op::Checked(op, _)) = self.func[self.func.plain(a)].op else { return false };
        matches!(op, Binary::Add | Binary::Sub) && self.func.constant(b).is_none()
    }

    fn wrap_around(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let is_inside = self.is_own_remainder(a, b);
        let is_outside = self.not(is_inside);
        let divide = |this: &mut Self| {
            vec![if op == Binary::URem { this.binary(op, a, b) } else { this.floor_division(op, a, b) }]
        };
        self.rarely(is_outside, &[a], divide)[0]
    }

    fn floor_division(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let quotient = self.binary(Binary::Div, a, b);
        let product = self.mul(quotient, b);
        let remainder = self.sub(a, product);
        // All ones if the remainder has the wrong sign, so that the quotient was rounded up.
        let mut wrong = remainder;
        if self.func.int_constant(b).is_none_or(|b| b < 0) {
            let (signs, zero) = (self.xor(remainder, b), self.int(0));
            let exact = self.eq(remainder, zero);
            wrong = self.select(exact, zero, signs);
        }
        let wrong = self.with_int(Binary::Shr, wrong, 63);
        if op == Binary::FloorDiv {
            return self.add(quotient, wrong);
        }
        let correction = self.and(wrong, b);
        self.add(remainder, correction)
    }

    /// The same steps as in folding, since few machines have an instruction for it.
    fn nearest_half(&mut self, x: Value) -> Value {
        let size = self.unary(Unary::FAbs, x);
        let bits = self.unary(Unary::Bits, size);
        let steps = [(Binary::UShr, 52), (Binary::Max, 1023 - 14), (Binary::Min, 1023 + 16), (Binary::Add, 42)];
        let exponent = steps.into_iter().fold(bits, |value, (op, operand)| self.with_int(op, value, operand));
        let large = self.with_int(Binary::Shl, exponent, 52);
        let large = self.unary(Unary::FromBits, large);
        let sum = self.fadd(size, large);
        let (size, most, infinity) = (self.fsub(sum, large), self.float(65504.0), self.float(f64::INFINITY));
        let overflows = self.binary(Binary::FLt, most, size);
        let size = self.select(overflows, infinity, size);
        self.binary(Binary::CopySign, size, x)
    }

    fn routine(&mut self, routine: Math, args: &[Value], mask: Option<Value>) -> Value {
        let (operands, result) = routine.signature();
        let Some(mask) = mask else { return self.emit(Op::Call(math::address(routine)), args, result) };
        let (context, every) = (self.func.floating(Op::Context, Ty::Int), self.bool(true));
        let first = offset_of!(Context, lanes) / 8;
        let row = |this: &mut Self, row: usize| this.int((first + row * MOST_LANES) as i64);
        let no_lanes = self.int(0);
        for word in 0..MOST_LANES / 8 {
            self.write_word(context, first + word, no_lanes);
        }
        let wide = |op, args: &[Value], ty| Inst { op, args: args.into(), ty, wide: true };
        let flags = self.int(8 * first as i64);
        self.emit_inst(wide(Op::WriteRun(Storage::Bool), &[context, flags, mask, every], Ty::Unit));
        for (index, (&arg, &ty)) in args.iter().zip(operands).enumerate() {
            let row = row(self, 2 + index);
            self.emit_inst(wide(Op::WriteRun(Storage::of(ty)), &[context, row, arg, every], Ty::Unit));
        }
        let address = self.int(math::address(routine) as i64);
        self.emit(Op::Call(routines::for_lanes(operands, result)), &[context, address], Ty::Unit);
        let results = row(self, 1);
        self.emit_inst(wide(Op::ReadRun(Storage::of(result)), &[context, results, mask], result))
    }

    fn patch(&mut self, routine: Math, args: &[Value], mask: Option<Value>) -> Value {
        let (exact, shortcut) = (args[0], args[1]);
        let inexact = self.not(exact);
        let lanes = mask.map(|mask| self.and(inexact, mask));
        let needed = lanes.map_or(inexact, |lanes| self.emit(Op::Any, &[lanes], Ty::Bool));
        let merged = self.rarely(needed, &[shortcut], |this| {
            let computed = this.routine(routine, &args[2..], lanes);
            vec![lanes.map_or(computed, |lanes| this.select(lanes, computed, shortcut))]
        });
        merged[0]
    }

    fn column(&mut self, seq: Value, class: Class, column: usize, mask: Option<Value>) -> Value {
        let data = self.header(seq, offset_of!(Seq, data), mask);
        let offset = Layout::of(&self.func.classes[class]).offset(column);
        if offset == 0 {
            return data;
        }
        let capacity = self.header(seq, offset_of!(Seq, capacity), mask);
        let offset = self.with_int(Binary::Mul, capacity, offset as i64);
        self.add(data, offset)
    }

    fn append(&mut self, class: Class, seq: Value, row: &[Value], mask: Option<Value>) -> Value {
        let count = match mask {
            Some(mask) => {
                let ones = self.unary(Unary::FromBool, mask);
                self.emit(Op::Reduce(Binary::Add), &[ones], Ty::Int)
            }
            None => self.int(1),
        };
        let len = self.header(seq, offset_of!(Seq, len), None);
        let capacity = self.header(seq, offset_of!(Seq, capacity), None);
        let longer = self.add(len, count);
        let full = self.lt(capacity, longer);
        self.rarely(full, &[], |this| {
            let heap = this.field(offset_of!(Context, heap));
            this.emit(Op::Call(routines::grow as *const () as usize), &[heap, seq, count], Ty::Unit);
            Vec::new()
        });
        for (column, storage) in self.func.classes[class].clone().into_iter().enumerate() {
            let base = self.column(seq, class, column, None);
            match mask {
                Some(mask) => self.emit(Op::WritePacked(storage), &[base, len, row[column], mask], Ty::Unit),
                None => self.emit(Op::Write(storage), &[base, len, row[column]], Ty::Unit),
            };
        }
        self.set_len(seq, longer)
    }

    fn set_len(&mut self, seq: Value, len: Value) -> Value {
        self.write_word(seq, offset_of!(Seq, len) / 8, len)
    }

    fn collect(&mut self, collector: *const (), roots: &[Value]) -> Value {
        let heap = self.field(offset_of!(Context, heap));
        let (debt, zero) = (self.read_word(heap, offset_of!(Heap, debt) / 8, Ty::Int), self.int(0));
        let due = self.lt(zero, debt);
        self.rarely(due, &[], |this| {
            this.call_out(collector, roots.len() as u32, roots);
            Vec::new()
        });
        due
    }

    fn call_out(&mut self, function: *const (), number: u32, operands: &[Value]) -> Value {
        self.write_words(operands);
        let args = [self.func.floating(Op::Context, Ty::Int), self.int(number.into())];
        self.emit(Op::Call(function as usize), &args, Ty::Int)
    }

    /// Runs `work` out of line if `condition` holds. Gives its results, or else `usual`.
    fn rarely(&mut self, condition: Value, usual: &[Value], work: impl FnOnce(&mut Self) -> Vec<Value>) -> Vec<Value> {
        let (rare, common) = self.branch(condition);
        let join = self.func.new_block();
        (self.func.blocks[join].cold, self.func.blocks[rare].cold) = (self.func.blocks[common].cold, true);
        self.func.blocks[common].end = End::Jump(join, usual.to_vec());
        self.block = rare;
        let results = work(self);
        self.block_params(join, results)
    }

    fn block_params(&mut self, join: Block, args: Vec<Value>) -> Vec<Value> {
        let params =
            args.iter().map(|&arg| self.func.new_param(join, self.func[arg].ty, self.func[arg].wide)).collect();
        self.end(End::Jump(join, args));
        self.block = join;
        params
    }

    fn leave_unless(&mut self, condition: Value, exit: Exit) {
        if self.target.stress && self.func.exits[exit].state.is_some() && !std::mem::take(&mut self.after_host) {
            let has_fuel = self.burn_fuel();
            self.branch_out(has_fuel, exit, FORCED);
        }
        self.branch_out(condition, exit, 0);
    }

    fn branch_out(&mut self, condition: Value, exit: Exit, flags: u64) {
        let (stay, out) = self.branch(condition);
        self.block = out;
        self.leave(exit, flags);
        self.block = stay;
    }

    fn leave(&mut self, exit: Exit, flags: u64) {
        self.func.blocks[self.block].cold = true;
        if let Some(ty) = self.returns {
            return self.fail(exit, ty);
        }
        let (state, number) = (self.func.exits[exit].state, self.int((u64::from(exit.as_u32()) | flags).cast_signed()));
        if let Some(&known) = self.leaving.get(&state) {
            return self.end(End::Jump(known, vec![number]));
        }
        let block = self.func.new_block();
        self.func.blocks[block].cold = true;
        self.leaving.insert(state, block);
        let status = self.block_params(block, vec![number]);
        let values = self.func.exit_values(exit).to_vec();
        self.write_words(&values);
        self.end(End::Return(status));
    }

    fn write_words(&mut self, values: &[Value]) {
        self.words = self.words.max(values.len());
        let words = self.field(offset_of!(Context, words));
        for (word, &value) in values.iter().enumerate() {
            let value = if self.func[value].ty == Ty::Bool { self.unary(Unary::FromBool, value) } else { value };
            self.write_word(words, word, value);
        }
    }

    fn field(&mut self, offset: usize) -> Value {
        let context = self.func.floating(Op::Context, Ty::Int);
        self.read_word(context, offset / 8, Ty::Int)
    }

    fn header(&mut self, seq: Value, offset: usize, mask: Option<Value>) -> Value {
        let args: Vec<_> = [seq, self.int(offset as i64 / 8)].into_iter().chain(mask).collect();
        self.emit(Op::Read(Storage::I64), &args, Ty::Int)
    }

    /// A boolean is the low byte of its word.
    fn read_word(&mut self, base: Value, word: usize, ty: Ty) -> Value {
        let index = self.int((word * 8 / Storage::of(ty).size()) as i64);
        self.emit(Op::Read(Storage::of(ty)), &[base, index], ty)
    }

    fn write_word(&mut self, base: Value, word: usize, value: Value) -> Value {
        let index = self.int(word as i64);
        self.emit(Op::Write(Storage::of(self.func[value].ty)), &[base, index, value], Ty::Unit)
    }
}
