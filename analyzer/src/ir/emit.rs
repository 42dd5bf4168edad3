//! Building IR, with constants folded on the way.

use super::{Binary, Block, End, Func, Inst, Math, Op, Ty, Unary, Value};
use crate::passes::fold;

macro_rules! binary_methods {
    ($($method:ident $op:ident,)*) => {$(
        fn $method(&mut self, a: Value, b: Value) -> Value {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

/// Anything that has a place to append instructions.
pub trait Emit {
    fn func(&mut self) -> &mut Func;
    fn block(&mut self) -> &mut Block;

    /// Appends an instruction, which is wide if an operand is.
    fn emit(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        let func = self.func();
        let wide = !matches!(op, Op::Any | Op::Reduce(_) | Op::Pick) && args.iter().any(|&arg| func[arg].wide);
        self.emit_inst(Inst { op, args: args.into(), ty, wide })
    }

    fn emit_inst(&mut self, mut inst: Inst) -> Value {
        let block = *self.block();
        let func = self.func();
        fold::simplify(func, &mut inst).unwrap_or_else(|| {
            let value = func.values.push(inst);
            func.blocks[block].insts.push(value);
            value
        })
    }

    fn end(&mut self, end: End) {
        let block = *self.block();
        self.func().blocks[block].end = end;
    }

    /// Ends the block with a branch to two new ones, and gives them.
    fn branch(&mut self, condition: Value) -> (Block, Block) {
        let block = *self.block();
        let func = self.func();
        let (yes, no) = (func.new_block(), func.new_block());
        (func.blocks[yes].cold, func.blocks[no].cold) = (func.blocks[block].cold, func.blocks[block].cold);
        self.end(End::Branch(condition, yes, no));
        (yes, no)
    }

    fn input(&mut self, index: u32, ty: Ty) -> Value {
        self.func().floating(Op::Input(index), ty)
    }

    fn zero(&mut self, ty: Ty) -> Value {
        self.func().floating(Op::Const(0), ty)
    }

    fn int(&mut self, value: i64) -> Value {
        self.func().floating(Op::Const(value.cast_unsigned()), Ty::Int)
    }

    fn float(&mut self, value: f64) -> Value {
        self.func().floating(Op::Const(value.to_bits()), Ty::Float)
    }

    fn bool(&mut self, value: bool) -> Value {
        self.func().floating(Op::Const(value.into()), Ty::Bool)
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), &[a], op.signature().1)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = if op.gives_bool() { Ty::Bool } else { self.func()[a].ty };
        self.emit(Op::Binary(op), &[a, b], ty)
    }

    /// An integer operation whose right operand is a constant.
    fn with_int(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.int(b);
        self.binary(op, a, b)
    }

    fn with_float(&mut self, op: Binary, a: Value, b: f64) -> Value {
        let b = self.float(b);
        self.binary(op, a, b)
    }

    /// Whether `least <= a <= most`.
    fn between(&mut self, a: Value, least: i64, most: i64) -> Value {
        let offset = self.with_int(Binary::Sub, a, least);
        self.with_int(Binary::ULt, offset, most.wrapping_sub(least).wrapping_add(1))
    }

    /// Whether `a` lies in `0..b`.
    fn is_own_remainder(&mut self, a: Value, b: Value) -> Value {
        let limit = self.with_int(Binary::Max, b, 0);
        self.binary(Binary::ULt, a, limit)
    }

    fn not(&mut self, a: Value) -> Value {
        self.unary(Unary::Not, a)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let ty = self.func()[yes].ty;
        self.emit(Op::Select, &[condition, yes, no], ty)
    }

    fn math(&mut self, routine: Math, args: &[Value]) -> Value {
        self.emit(Op::Math(routine), args, routine.signature().1)
    }

    binary_methods! {
        add Add, sub Sub, mul Mul, and And, or Or, xor Xor, min Min, max Max, eq Eq, lt Lt, le Le,
        fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv,
    }
}

/// The end of one block of a function.
pub struct Cursor<'a> {
    pub func: &'a mut Func,
    pub block: Block,
}

impl<'a> Cursor<'a> {
    pub fn new(func: &'a mut Func, block: Block) -> Self {
        Self { func, block }
    }
}

impl Emit for Cursor<'_> {
    fn func(&mut self) -> &mut Func {
        self.func
    }

    fn block(&mut self) -> &mut Block {
        &mut self.block
    }
}
