//! A formula as one loop with lanes, compiled by LLVM.
//!
//! No lane is ever masked: the last trip steps back to end with the run, and so computes some elements twice.

use cranelift_entity::SecondaryMap;
use pyp_analyzer::ir::{Binary, Cursor, Emit, End, Func, Inst, Op, Storage, Ty, Unary, Value};
use smallvec::SmallVec;

use super::{Formula, Trigger};
use crate::code::Code;
use crate::context::Context;
use crate::{Heap, Target, llvm};

pub struct Compiled {
    code: Code,
    /// Also the shortest run that it takes.
    pub lanes: usize,
}

impl Compiled {
    pub fn new(formula: &Formula, target: Target) -> Option<Compiled> {
        let func = as_loop(formula);
        Some(Compiled { code: llvm::compile(&func, target).ok()?, lanes: func.lanes as usize })
    }

    /// Gives the bits of the checks that held, of those with no trigger.
    ///
    /// # Safety
    /// As for [`Evaluator::run`](super::Evaluator::run), and `len` must be at least `lanes`.
    pub unsafe fn run(&self, len: usize, columns: &[usize]) -> u64 {
        let inputs: SmallVec<[u64; 32]> = columns.iter().chain([&len]).map(|&word| word as u64).collect();
        let (mut results, mut heap) = ([0; 2], Heap::default());
        // SAFETY: these are the inputs and results of `as_loop`, and the columns are the caller's promise.
        unsafe { self.code.call(&mut Context::new(&inputs, &mut results, &mut heap, 0)) };
        results[0]
    }
}

/// LLVM keeps small integers small, so more of them fit in a vector.
fn packing(formula: &Formula) -> u32 {
    let storages = formula
        .inputs
        .iter()
        .filter(|it| !it.uniform)
        .map(|it| it.storage)
        .chain(formula.outputs.iter().map(|it| it.1));
    let has_floats = formula.func.values.values().any(|inst| inst.ty == Ty::Float);
    if has_floats { 1 } else { 4 / storages.map(Storage::size).max().unwrap_or(1).min(4) as u32 }
}

/// Its inputs are the columns and then the length.
fn as_loop(formula: &Formula) -> Func {
    let (old, mut func) = (&formula.func, Func::new());
    func.lanes = llvm::vectors().lanes * packing(formula);
    let (lanes, body) = (i64::from(func.lanes), func.new_block());
    let [done, mut held, mut kept] = [false, true, true].map(|wide| func.new_param(body, Ty::Int, wide));
    let mut at = Cursor::new(&mut func, body);
    let (zero, every) = (at.int(0), at.bool(true));
    let len = at.input((formula.inputs.len() + formula.outputs.len()) as u32, Ty::Int);
    let last = at.with_int(Binary::Sub, len, lanes);
    let index = at.min(done, last);
    let wide = |op, args: &[Value], ty| Inst { op, args: args.into(), ty, wide: true };

    let mut new = SecondaryMap::<Value, Value>::new();
    let roots =
        formula.outputs.iter().map(|&(value, _)| value).chain(formula.checks(Trigger::None).map(|(value, _)| value));
    for value in formula.needed(roots) {
        let (inst, mut args) = (&old[value], SmallVec::<[Value; 4]>::new());
        args.extend(inst.args.iter().map(|&arg| new[arg]));
        at.block = if args.iter().any(|&arg| at.func[arg].wide) { body } else { Func::ENTRY };
        new[value] = match inst.op {
            Op::Const(_) => at.func.floating(inst.op, inst.ty),
            Op::Input(number) => {
                let (column, base) = (formula.inputs[number as usize], at.input(number, Ty::Int));
                let storage = if column.storage == Storage::Bool { Storage::U8 } else { column.storage };
                let element = if column.uniform {
                    at.emit(Op::Read(storage), &[base, zero], storage.ty())
                } else {
                    at.block = body;
                    at.emit_inst(wide(Op::ReadRun(storage), &[base, index, every], storage.ty()))
                };
                if inst.ty == Ty::Bool { at.binary(Binary::Ne, element, zero) } else { element }
            }
            op => at.emit(op, &args, inst.ty),
        };
        // With no other use, LLVM would compute an arm only in the lanes that choose it, and the rest raise no flag.
        for &arm in args.iter().skip(1).filter(|_| inst.op == Op::Select && inst.ty == Ty::Float) {
            if at.func[arm].wide && !matches!(at.func[arm].op, Op::ReadRun(_) | Op::Select) {
                let bits = at.unary(Unary::Bits, arm);
                kept = at.xor(kept, bits);
            }
        }
    }

    at.block = body;
    for (number, &(value, storage)) in formula.outputs.iter().enumerate() {
        let base = at.input((formula.inputs.len() + number) as u32, Ty::Int);
        at.emit_inst(wide(Op::WriteRun(storage), &[base, index, new[value], every], Ty::Unit));
    }
    for (condition, bit) in formula.checks(Trigger::None) {
        let with_bit = at.with_int(Binary::Or, held, bit.cast_signed());
        held = at.select(new[condition], with_bit, held);
    }
    let next = at.with_int(Binary::Add, done, lanes);
    let more = at.lt(next, len);
    let (again, finish) = at.branch(more);
    at.block = again;
    at.end(End::Jump(body, vec![next, held, kept]));
    at.block = finish;
    let results = [held, kept].map(|lanes| at.emit(Op::Reduce(Binary::Or), &[lanes], Ty::Int));
    at.end(End::Return(results.into()));
    at.block = Func::ENTRY;
    at.end(End::Jump(body, vec![zero; 3]));
    func
}
