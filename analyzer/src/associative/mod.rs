//! Proves that the steps of a fold may be regrouped, so that each chunk can sum up its own without knowing the start.
//!
//! A step is an operator `state · term` on tuples of integers, or on sequences. There are two proofs:
//!
//! - It is associative as it is, like a product of matrices: `(a · b) · c = a · (b · c)`. The summary of a run of
//!   steps is then the product of their terms.
//! - It distributes, like Horner's `(h * p + x) % m`: it is affine in the state. The summary is then what the run
//!   makes of zero and of each unit, and any other start is a combination of those.
//!
//! Either way, both bracketings are brought to a normal form and compared. A refusal may only mean that no proof was
//! found. The arithmetic is Python's, so code that uses a proof must fail where a value outgrows 64 bits.

mod expr;
mod normal;
#[cfg(test)]
mod tests;

pub use expr::{Expr, Leaf};

use crate::ir::{Binary, Math, Op};
use expr::replaced;
use normal::Masks;

/// Each variable makes the search for a pairing, and the work on an affine summary, grow.
pub const MOST_VARIABLES: usize = 4;
/// A step with more tests than this is not split into its cases.
const MOST_CONDITIONS: usize = 3;

/// How a fold is regrouped. Each list has an expression for each word of what it gives.
#[derive(Debug)]
pub struct Regrouping {
    pub start: Start,
    /// For each kind of step: the summary after it, from the summary before and the terms.
    pub steps: Vec<Vec<Expr>>,
    /// The state after a run, from the state before it and its summary.
    pub apply: Vec<Expr>,
}

#[derive(Debug, PartialEq)]
pub enum Start {
    /// The summary of one step is these of its terms.
    FirstTerms(Vec<usize>),
    /// The summary of no steps. The proof holds for the states that applying it leaves as they are.
    Constants(Vec<i64>),
}

/// `steps` has the new value of each variable, for each kind of step. `terms` is how many the first kind brings.
pub fn prove(steps: &[Vec<Expr>], terms: usize) -> Option<Regrouping> {
    let variables = steps.first()?.len();
    (variables <= MOST_VARIABLES).then_some(())?;
    let own = match steps {
        [step] if terms == variables => pairings(variables).find_map(|pairing| as_it_is(step, pairing)),
        _ => None,
    };
    own.or_else(|| rings(steps).into_iter().find_map(|ring| as_affine(steps, &ring)))
}

/// Each way to say which term goes with each variable.
fn pairings(count: usize) -> impl Iterator<Item = Vec<usize>> {
    let digits = move |number: usize| (0..count).map(|place| number / count.pow(place as u32) % count).collect();
    (0..count.pow(count as u32)).map(digits).filter(move |all: &Vec<usize>| (0..count).all(|term| all.contains(&term)))
}

fn as_it_is(step: &[Expr], pairing: Vec<usize>) -> Option<Regrouping> {
    let product = |a: &[Expr], b: &[Expr]| {
        replaced(step, &|leaf| match leaf {
            Leaf::State(index) => Some(a[index].clone()),
            Leaf::Term(term) => Some(b[pairing.iter().position(|&it| it == term)?].clone()),
            _ => None,
        })
    };
    let (state, summary) = (leaves(Leaf::State, step.len()), leaves(Leaf::Summary, step.len()));
    let terms: Vec<_> = pairing.iter().map(|&term| Expr::Leaf(Leaf::Term(term))).collect();
    let (steps, apply) = (vec![product(&summary, &terms)], product(&state, &summary));
    let regrouping = Regrouping { start: Start::FirstTerms(pairing.clone()), steps, apply };
    regrouping.holds(step, 0).then_some(regrouping)
}

/// The arithmetic in which a step may be affine.
#[derive(PartialEq)]
enum Ring {
    Integers,
    Modulo(Expr),
    /// Wrapping arithmetic, under this mask.
    Masked(i64),
    /// Exclusive or for the sum, and conjunction for the product.
    Bits,
}

fn rings(steps: &[Vec<Expr>]) -> Vec<Ring> {
    let ring = |part: &Expr| match part {
        Expr::Op(Op::Binary(Binary::FloorMod) | Op::Math(Math::MulAddMod), operands) => operands
            .last()
            .filter(|it| matches!(it, Expr::Const(_) | Expr::Leaf(Leaf::Fixed(_))))
            .map(|modulus| Ring::Modulo(modulus.clone())),
        Expr::Op(Op::Binary(Binary::And), operands) if let Expr::Const(mask) = operands[1] => Some(Ring::Masked(mask)),
        _ => None,
    };
    let mut all: Vec<_> = steps.iter().flatten().flat_map(Expr::parts).filter_map(ring).collect();
    all.dedup();
    all.extend([Ring::Integers, Ring::Masked(-1), Ring::Bits]);
    all
}

fn as_affine(steps: &[Vec<Expr>], ring: &Ring) -> Option<Regrouping> {
    use Binary::{Add, And, Mul, Sub, Xor};
    let count = steps[0].len();
    // Run 0 starts from zero, and each of the others from a unit.
    let word = |run: usize, variable: usize| Expr::Leaf(Leaf::Summary(run * count + variable));
    let combination = |variable: usize| {
        let sum = (0..count).fold(word(0, variable), |sum, unit| {
            let (weight, image, zero) = (Expr::Leaf(Leaf::State(unit)), word(unit + 1, variable), word(0, variable));
            let by = |make: fn(_, _, _) -> Expr, [add, sub, mul]: [Binary; 3]| {
                make(add, sum.clone(), make(mul, weight.clone(), make(sub, image.clone(), zero.clone())))
            };
            match ring {
                Ring::Integers => by(Expr::exact, [Add, Sub, Mul]),
                Ring::Masked(_) => by(Expr::machine, [Add, Sub, Mul]),
                Ring::Bits => by(Expr::machine, [Xor, Xor, And]),
                Ring::Modulo(m) => Expr::mul_add_mod(weight, Expr::exact(Sub, image, zero), sum, m.clone()),
            }
        });
        match *ring {
            Ring::Masked(mask) if mask != -1 => Expr::machine(And, sum, Expr::Const(mask)),
            _ => sum,
        }
    };
    let each_run = |step: &Vec<Expr>| {
        let in_run = |run| replaced(step, &|leaf| if let Leaf::State(it) = leaf { Some(word(run, it)) } else { None });
        (0..=count).flat_map(in_run).collect()
    };
    let unit = if *ring == Ring::Bits { -1 } else { 1 };
    let start = (0..count * (count + 1)).map(|word| if word / count == word % count + 1 { unit } else { 0 }).collect();
    let regrouping = Regrouping {
        start: Start::Constants(start),
        steps: steps.iter().map(each_run).collect(),
        apply: (0..count).map(combination).collect(),
    };
    steps.iter().enumerate().all(|(kind, step)| regrouping.holds(step, kind)).then_some(regrouping)
}

impl Regrouping {
    /// Whether the operator is that as it is.
    pub fn is_associative(&self) -> bool {
        matches!(self.start, Start::FirstTerms(_))
    }

    /// Whether `(state · summary) · term` is `state · (summary · term)`, whichever way the step's tests go.
    fn holds(&self, step: &[Expr], kind: usize) -> bool {
        let left = replaced(step, &|leaf| if let Leaf::State(it) = leaf { Some(self.apply[it].clone()) } else { None });
        let longer = |leaf| if let Leaf::Summary(it) = leaf { Some(self.steps[kind][it].clone()) } else { None };
        let right = replaced(&self.apply, &longer);

        let tested = |part: &Expr| match part {
            Expr::Op(Op::Select, operands) if let Expr::Leaf(leaf) = operands[0] => Some(leaf),
            _ => None,
        };
        let mut conditions: Vec<_> = step.iter().flat_map(Expr::parts).filter_map(tested).collect();
        conditions.sort_unstable();
        conditions.dedup();
        let agree = |case: i64| {
            let decided = |leaf| conditions.iter().position(|&it| it == leaf).map(|bit| Expr::Const(case >> bit & 1));
            replaced(&left, &decided).iter().zip(&replaced(&right, &decided)).all(|(left, right)| {
                let is_same =
                    |masks| normal::of(left, masks).is_some_and(|form| Some(form) == normal::of(right, masks));
                is_same(Masks::AsRemainders) || is_same(Masks::AsBits)
            })
        };
        conditions.len() <= MOST_CONDITIONS && (0..1 << conditions.len()).all(agree)
    }
}

fn leaves(leaf: fn(usize) -> Leaf, count: usize) -> Vec<Expr> {
    (0..count).map(|index| Expr::Leaf(leaf(index))).collect()
}
