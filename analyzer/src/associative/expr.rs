//! Expressions over the variables of a fold, in the IR's own operations.

use crate::ir::{Binary, Exit, Math, Op};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Leaf(Leaf),
    Const(i64),
    /// A checked operation stands for Python's exact one, whatever its exit. The divisor of `FloorMod` is positive.
    Op(Op, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leaf {
    /// One of the variables.
    State(usize),
    /// One of the values that each step brings.
    Term(usize),
    /// One of the words that stand for a run of steps.
    Summary(usize),
    /// The same in every step.
    Fixed(u32),
}

impl Expr {
    pub fn exact(op: Binary, a: Expr, b: Expr) -> Expr {
        Expr::Op(Op::Checked(op, Exit::default()), vec![a, b])
    }

    pub fn machine(op: Binary, a: Expr, b: Expr) -> Expr {
        Expr::Op(Op::Binary(op), vec![a, b])
    }

    /// `(a * b + c) % m`.
    pub fn mul_add_mod(a: Expr, b: Expr, c: Expr, m: Expr) -> Expr {
        Expr::Op(Op::Math(Math::MulAddMod), vec![a, b, c, m])
    }

    /// Replaces the leaves for which `with` has something.
    pub fn replaced(&self, with: &impl Fn(Leaf) -> Option<Expr>) -> Expr {
        match self {
            Expr::Leaf(leaf) => with(*leaf).unwrap_or(Expr::Leaf(*leaf)),
            Expr::Const(_) => self.clone(),
            Expr::Op(op, operands) => Expr::Op(*op, replaced(operands, with)),
        }
    }

    /// Itself, and all that is in it.
    pub fn parts(&self) -> Vec<&Expr> {
        let operands = if let Expr::Op(_, operands) = self { &operands[..] } else { &[] };
        [self].into_iter().chain(operands.iter().flat_map(Expr::parts)).collect()
    }
}

pub fn replaced(all: &[Expr], with: &impl Fn(Leaf) -> Option<Expr>) -> Vec<Expr> {
    all.iter().map(|one| one.replaced(with)).collect()
}
