//! Normal forms. Expressions with the same one have the same value, and those that differ may have it too.
//!
//! A form is a polynomial with integer coefficients. What is not a sum or a product is an *atom* in it, which is
//! normalised by the laws of its own operation.

use std::collections::{BTreeMap, BTreeSet};

use super::expr::{Expr, Leaf};
use crate::ir::{Binary, Math, Op, SeqOp};

/// A form with more terms or alternatives than this is given up.
const LARGEST: usize = 400;
/// What a wrapping operation works modulo.
const WORD: i128 = 1 << 64;

/// Each product of atoms, which are sorted, with a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form(BTreeMap<Vec<Atom>, i128>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Atom {
    Leaf(Leaf),
    /// Of the first by the second.
    Remainder(Form, Form),
    /// The greatest of these if `true`, or else the least.
    Extreme(bool, BTreeSet<Form>),
    Bits(Bits),
    /// Sequences, one after another.
    Chain(Vec<Form>),
}

/// The exclusive or of some conjunctions. The empty conjunction has all bits set.
type Bits = BTreeSet<BTreeSet<Form>>;

/// `x & 255` is both a remainder and an operation on bits, and the two have different laws.
#[derive(Clone, Copy, PartialEq)]
pub enum Masks {
    AsRemainders,
    AsBits,
}

/// `None` if it has an operation with no known laws, or grows too large.
pub fn of(expr: &Expr, masks: Masks) -> Option<Form> {
    use Binary::*;
    let (op, operands) = match expr {
        Expr::Leaf(leaf) => return Some(Form::atom(Atom::Leaf(*leaf))),
        Expr::Const(value) => return Some(Form::constant((*value).into())),
        Expr::Op(op, operands) => (*op, operands.iter().map(|it| of(it, masks)).collect::<Option<Vec<_>>>()?),
    };
    let arithmetic = |op, a: &Form, b: &Form| match op {
        Add => a.plus(b),
        Sub => a.plus(&b.times(&Form::constant(-1))?),
        Mul => a.times(b),
        _ => None,
    };
    match (op, &operands[..]) {
        (Op::Checked(op, _), [a, b]) => arithmetic(op, a, b)?.with_sums_inside(),
        (Op::Binary(op @ (Add | Sub | Mul)), [a, b]) => arithmetic(op, a, b)?.modulo(&Form::constant(WORD)),
        (Op::Binary(FloorMod), [a, m]) => a.modulo(m),
        (Op::Math(Math::MulAddMod), [a, b, c, m]) => a.times(b)?.plus(c)?.modulo(m),
        (Op::Binary(And), [a, mask])
            if let Some(mask @ 0..) = mask.as_constant().filter(|_| masks == Masks::AsRemainders)
                && mask & (mask + 1) == 0 =>
        {
            a.modulo(&Form::constant(mask + 1))
        }
        (Op::Binary(op @ (And | Or | Xor)), [a, b]) => bitwise(op, &a.bits(), &b.bits()),
        (Op::Binary(op @ (Min | Max)), _) => extreme(op == Max, operands),
        (Op::Select, [condition, yes, no]) => Some(if condition.as_constant()? != 0 { yes } else { no }.clone()),
        (Op::Seq(SeqOp::Concat, _), _) => {
            let links = |form: &Form| {
                if let Some(Atom::Chain(all)) = form.as_atom() { all.clone() } else { vec![form.clone()] }
            };
            Some(Form::atom(Atom::Chain(operands.iter().flat_map(links).collect())))
        }
        _ => None,
    }
}

fn bitwise(op: Binary, a: &Bits, b: &Bits) -> Option<Form> {
    (a.len() * b.len() <= LARGEST).then_some(())?;
    let pairs = a.iter().flat_map(|x| b.iter().map(move |y| x | y));
    let both = pairs.fold(Bits::new(), |all, one| &all ^ &Bits::from([one]));
    let all = match op {
        Binary::And => both,
        Binary::Xor => a ^ b,
        _ => &(a ^ b) ^ &both,
    };
    Some(match all.iter().map(Vec::from_iter).collect::<Vec<_>>()[..] {
        [] => Form::default(),
        [ref only] if only.len() == 1 => only[0].clone(),
        _ => Form::atom(Atom::Bits(all.clone())),
    })
}

fn extreme(is_max: bool, operands: Vec<Form>) -> Option<Form> {
    // Of those that differ by a constant, only one can matter.
    let mut best = BTreeMap::new();
    for operand in operands {
        let all = match operand.as_atom() {
            Some(Atom::Extreme(same, all)) if *same == is_max => all.clone(),
            _ => [operand].into(),
        };
        for Form(mut terms) in all {
            let constant = terms.remove(&Vec::new()).unwrap_or(0);
            let known = best.entry(Form(terms)).or_insert(constant);
            *known = if is_max { constant.max(*known) } else { constant.min(*known) };
        }
    }
    let whole = |(form, constant): (Form, i128)| form.plus(&Form::constant(constant));
    let mut all: BTreeSet<_> = best.into_iter().map(whole).collect::<Option<_>>()?;
    if all.len() == 1 {
        all.pop_first()
    } else {
        (all.len() <= LARGEST).then(|| Form::atom(Atom::Extreme(is_max, all)))
    }
}

impl Form {
    fn constant(value: i128) -> Form {
        Form((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }

    fn atom(atom: Atom) -> Form {
        Form([(vec![atom], 1)].into())
    }

    fn as_constant(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    fn as_atom(&self) -> Option<&Atom> {
        let (product, &coefficient) = self.0.first_key_value()?;
        product.first().filter(|_| (self.0.len(), product.len(), coefficient) == (1, 1, 1))
    }

    fn bits(&self) -> Bits {
        match (self.as_constant(), self.as_atom()) {
            (Some(0), _) => Bits::new(),
            (Some(-1), _) => [BTreeSet::new()].into(),
            (_, Some(Atom::Bits(all))) => all.clone(),
            _ => [[self.clone()].into()].into(),
        }
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Atom>, i128)>) -> Option<Form> {
        let mut all = BTreeMap::new();
        for (product, coefficient) in terms {
            let total: &mut i128 = all.entry(product).or_default();
            *total = total.checked_add(coefficient)?;
        }
        all.retain(|_, total| *total != 0);
        (all.len() <= LARGEST).then_some(Form(all))
    }

    fn plus(&self, other: &Form) -> Option<Form> {
        Form::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    fn times(&self, other: &Form) -> Option<Form> {
        (self.0.len() * other.0.len() <= LARGEST).then_some(())?;
        let mut terms = Vec::new();
        for ((left, &a), (right, &b)) in self.0.iter().flat_map(|one| other.0.iter().map(move |two| (one, two))) {
            let mut product = [&left[..], right].concat();
            product.sort_unstable();
            terms.push((product, a.checked_mul(b)?));
        }
        Form::sum(terms)
    }

    /// Addition distributes over `min` and `max`.
    fn with_sums_inside(mut self) -> Option<Form> {
        let is_extreme = |(product, _): &(&Vec<Atom>, &i128)| matches!(product[..], [Atom::Extreme(..)]);
        let found = self.0.iter().filter(is_extreme).find(|(_, coefficient)| **coefficient == 1);
        let Some(product) = found.filter(|_| self.0.len() > 1).map(|(product, _)| product.clone()) else {
            return Some(self);
        };
        self.0.remove(&product);
        let Atom::Extreme(is_max, all) = &product[0] else { unreachable!("it was found as one") };
        extreme(*is_max, all.iter().map(|one| one.plus(&self)?.with_sums_inside()).collect::<Option<_>>()?)
    }

    fn modulo(&self, modulus: &Form) -> Option<Form> {
        Some(Form::atom(Atom::Remainder(self.congruent(modulus)?, modulus.clone())))
    }

    /// The simplest form with the same remainder. Any by a multiple of the modulus can be left out, however deep.
    fn congruent(&self, modulus: &Form) -> Option<Form> {
        let known = modulus.as_constant().filter(|&it| it > 0);
        let divides =
            |other: &Form| other == modulus || known.zip(other.as_constant()).is_some_and(|(m, n)| n % m == 0);
        let reduced = |form: Form| {
            // The residues nearest to zero, whose products fit.
            let nearest = |value: i128| known.map_or(value, |m| (value.rem_euclid(m) + m / 2) % m - m / 2);
            Form::sum(form.0.into_iter().map(|(product, coefficient)| (product, nearest(coefficient))))
        };
        let mut total = Form::default();
        for (product, &coefficient) in &self.0 {
            let mut term = reduced(Form::constant(coefficient))?;
            for atom in product {
                let factor = match atom {
                    Atom::Remainder(inner, other) if divides(other) => inner.congruent(modulus)?,
                    _ => Form::atom(atom.clone()),
                };
                term = reduced(term.times(&factor)?)?;
            }
            total = total.plus(&term)?;
        }
        reduced(total)
    }
}
