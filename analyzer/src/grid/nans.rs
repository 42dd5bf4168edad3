//! Makes a thread fail if it would show the bits of a NaN that it has computed.
//!
//! A GPU's NaNs need not have the CPU's sign and payload. One that is only copied keeps them.

use rustc_hash::FxHashSet;

use super::operations::{require, rewrite};
use crate::cfg::Cfg;
use crate::ir::{Binary, Cursor, Emit, End, Exit, Func, Op, Storage, Ty, Unary, Value};

pub fn forbid(func: &mut Func, fail: Exit) {
    let (old, cfg) = (func.clone(), Cfg::new(func));
    let check = |at: &mut Cursor<'_>, value: Value| {
        let is_number = at.binary(Binary::FEq, value, value);
        require(at, is_number, fail);
    };
    rewrite(func, |at, inst| {
        match (inst.op, &inst.args[..]) {
            (Op::Store(..), &[_, _, value]) if is_single(&old, inst.op) => check(at, value),
            (Op::Store(..), &[_, _, value]) | (Op::Unary(Unary::Bits), &[value]) if is_computed(&old, &cfg, value) => {
                check(at, value);
            }
            _ => {}
        }
        None
    });
    for &block in &cfg.order {
        if let End::Return(values) = &old.blocks[block].end {
            let computed = values.iter().filter(|&&value| is_computed(&old, &cfg, value));
            computed.for_each(|&value| check(&mut Cursor::new(func, block), value));
        }
    }
}

/// Whether it is a float that may be more than a copy of one of the host's.
fn is_computed(func: &Func, cfg: &Cfg, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match func[value].op {
            _ if func[value].ty != Ty::Float || !seen.insert(value) => {}
            Op::Param => pending.extend(cfg.sources(func, value)),
            Op::Select => pending.extend(&func[value].args[1..]),
            op @ (Op::Const(_) | Op::Input(_) | Op::Load(..)) if !is_single(func, op) => {}
            _ => return true,
        }
    }
    false
}

/// Such an element is converted on its way.
fn is_single(func: &Func, op: Op) -> bool {
    let (Op::Load(class, column) | Op::Store(class, column)) = op else { return false };
    func.classes[class][usize::from(column)] == Storage::F32
}
