//! Finds where an iteration of a loop plainly needs the one before, as `row[j] = f(row[j - 1])` does.

use super::copy::Plain;
use crate::cfg::Cfg;
use crate::ir::{Binary, Func, Op, Storage, Unary, Value};
use crate::kernel::carried::{Role, Uses};

/// Subscripts with more levels than this are not followed.
const DEPTH: u32 = 8;
/// Neighbours further apart than this leave room for lanes.
const NEAR: u64 = 8;

/// Whether the loop carries a variable, or reads next to where it writes. Only the choice of a schedule rests on this.
pub fn is_evident(func: &Func, cfg: &Cfg, plain: &Plain<'_>) -> bool {
    let (nest, uses) = (plain.nest, Uses::new(func, plain.nest));
    let is_carried = |(&param, step): (&Value, &Option<Value>)| {
        step.is_none() && matches!(Role::of(func, cfg, nest, &uses, param), Role::Carried)
    };
    let of_kind = |is_it: fn(Op) -> bool| {
        let accesses = nest.insts(func).filter(move |&value| is_it(func[value].op));
        accesses.map(|value| (func[value].args[0], Sum::of(func, func[value].args[1]))).collect::<Vec<_>>()
    };
    let (loads, stores) = (of_kind(|op| matches!(op, Op::Load(..))), of_kind(|op| matches!(op, Op::Store(..))));
    let is_neighbour = |(column, index): &(Value, Sum)| {
        stores.iter().any(|(other, stored)| {
            other == column && index.terms == stored.terms && (1..NEAR).contains(&index.offset.abs_diff(stored.offset))
        })
    };
    plain.params.iter().zip(&plain.steps).any(is_carried) || loads.iter().any(is_neighbour)
}

/// Gives the loop a variable for each value that one iteration stores and the next loads. Gives those loads, each with
/// the variable that can stand for it in every iteration but the first, unless other code writes the element too.
pub fn hold_stored(func: &mut Func, cfg: &Cfg, plain: &Plain<'_>) -> Vec<(Value, Value)> {
    let nest = plain.nest;
    let (insts, mut held): (Vec<_>, _) = (nest.insts(func).collect(), Vec::new());
    let is_fixed = |value: Value| !nest.contains(cfg.home(value));
    for &store in &insts {
        let (Op::Store(class, column), &[base, index, stored]) = (func[store].op, &func[store].args[..]) else {
            continue;
        };
        let storage = func.classes[class][usize::from(column)];
        let is_exact = matches!(storage, Storage::I64 | Storage::F64 | Storage::Bool)
            || storage == Storage::F32 && func[stored].op == Op::Unary(Unary::Single);
        let interferes = |&other: &Value| match func[other].op {
            Op::Store(..) => other != store && func[other].op == func[store].op,
            op => [op.writes(), op.resizes()].contains(&Some(class)),
        };
        let index = Sum::of(func, index);
        let slope_of = |&(term, minus): &(Value, bool)| match plain.params.iter().position(|&param| param == term) {
            Some(index) => func.int_constant(plain.steps[index]?)?.checked_mul(if minus { -1 } else { 1 }),
            None => is_fixed(term).then_some(0),
        };
        let slope = index.terms.iter().try_fold(0i64, |sum, term| sum.checked_add(slope_of(term)?));
        let is_routine = cfg.depth(cfg.home(store)) == nest.depth && cfg.dominates(cfg.home(store), nest.latch());
        let Some(slope) = slope.filter(|&slope| slope != 0 && is_exact && is_routine && is_fixed(base)) else {
            continue;
        };
        let trails = |&load: &Value| {
            func[load].op == Op::Load(class, column) && func[load].args[0] == base && {
                let own = Sum::of(func, func[load].args[1]);
                own.terms == index.terms && own.offset.wrapping_add(slope) == index.offset
            }
        };
        let loads: Vec<_> = insts.iter().copied().filter(trails).collect();
        if !loads.is_empty() && !insts.iter().any(interferes) {
            let (nothing, variable) =
                (func.floating(Op::Const(0), storage.ty()), func.new_param(nest.header, storage.ty(), false));
            func.jump_args_mut(nest.preheader()).push(nothing);
            func.jump_args_mut(nest.latch()).push(stored);
            held.extend(loads.into_iter().map(|load| (load, variable)));
        }
    }
    held
}

#[derive(Default)]
struct Sum {
    /// Each with whether it is subtracted.
    terms: Vec<(Value, bool)>,
    offset: i64,
}

impl Sum {
    fn of(func: &Func, value: Value) -> Sum {
        let mut sum = Sum::default();
        sum.add(func, value, false, DEPTH);
        sum.terms.sort_unstable();
        sum
    }

    fn add(&mut self, func: &Func, value: Value, minus: bool, depth: u32) {
        let value = func.plain(value);
        match (func[value].op, &func[value].args[..]) {
            (Op::Const(bits), _) if minus => self.offset = self.offset.wrapping_sub_unsigned(bits),
            (Op::Const(bits), _) => self.offset = self.offset.wrapping_add_unsigned(bits),
            (Op::Binary(op) | Op::Checked(op, _), &[a, b]) if depth > 0 && matches!(op, Binary::Add | Binary::Sub) => {
                self.add(func, a, minus, depth - 1);
                self.add(func, b, minus != (op == Binary::Sub), depth - 1);
            }
            _ => self.terms.push((value, minus)),
        }
    }
}
