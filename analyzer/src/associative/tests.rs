//! Known operators, and random ones against brute force.

use fastrand::Rng;

use super::*;
use crate::ir::Binary::{Add, And, FloorMod, Max, Min, Mul, Or, Sub, Xor};
use crate::ir::{Class, SeqOp};
use crate::passes::fold;

fn s(index: usize) -> Expr {
    Expr::Leaf(Leaf::State(index))
}

fn t(index: usize) -> Expr {
    Expr::Leaf(Leaf::Term(index))
}

/// As the lifter would write Python's operator.
fn op(op: Binary, a: Expr, b: Expr) -> Expr {
    if matches!(op, Add | Sub | Mul) { Expr::exact(op, a, b) } else { Expr::machine(op, a, b) }
}

fn modulo(value: Expr) -> Expr {
    op(FloorMod, value, Expr::Leaf(Leaf::Fixed(0)))
}

fn dot(a: Expr, b: Expr, c: Expr, d: Expr) -> Expr {
    op(Add, op(Mul, a, b), op(Mul, c, d))
}

fn verdict(step: &[Expr], terms: usize) -> &'static str {
    match prove(&[step.to_vec()], terms).map(|proof| proof.start) {
        Some(Start::FirstTerms(_)) => "associative",
        Some(Start::Constants(_)) => "affine",
        None => "no proof",
    }
}

#[test]
fn associative_operators_are_proved() {
    for plain in [Add, Mul, And, Or, Xor, Min, Max] {
        assert_eq!(verdict(&[op(plain, s(0), t(0))], 1), "associative", "{plain}");
    }
    let with_product = op(Add, op(Add, s(0), t(0)), op(Mul, s(0), t(0)));
    assert_eq!(verdict(&[modulo(with_product)], 1), "associative");
    assert_eq!(verdict(&[Expr::Op(Op::Seq(SeqOp::Concat, Class::default()), vec![t(0), s(0)])], 1), "associative");

    // The terms come in another order than the variables.
    let b = [2, 0, 3, 1].map(t);
    let entry = |i: usize, j: usize| modulo(dot(s(2 * i), b[j].clone(), s(2 * i + 1), b[2 + j].clone()));
    assert_eq!(verdict(&[entry(0, 0), entry(0, 1), entry(1, 0), entry(1, 1)], 4), "associative");

    // The total, the best prefix, the best suffix and the best stretch.
    let best = op(Max, op(Max, s(3), t(3)), op(Add, s(2), t(1)));
    let (prefix, suffix) = (op(Max, s(1), op(Add, s(0), t(1))), op(Max, t(2), op(Add, s(2), t(0))));
    assert_eq!(verdict(&[op(Add, s(0), t(0)), prefix, suffix, best], 4), "associative");
}

#[test]
fn operators_that_distribute_are_proved() {
    let horner = |make: fn(_, _, _) -> Expr| make(Add, make(Mul, s(0), Expr::Const(6364136223846793005)), t(0));
    assert_eq!(verdict(&[modulo(horner(op))], 1), "affine");
    assert_eq!(verdict(&[horner(Expr::machine)], 1), "affine");
    assert_eq!(verdict(&[op(And, horner(Expr::machine), Expr::Const(0xffff))], 1), "affine");
    assert_eq!(verdict(&[op(Sub, t(0), s(0))], 1), "affine");
    assert_eq!(verdict(&[op(Or, op(And, s(0), t(0)), t(1))], 2), "affine");
    assert_eq!(verdict(&[s(1), modulo(op(Add, s(0), op(Mul, s(1), t(0))))], 1), "affine");
    assert_eq!(verdict(&[Expr::Op(Op::Select, vec![t(1), modulo(horner(op)), s(0)])], 2), "affine");
}

#[test]
fn near_twins_are_not() {
    let times = |make: fn(_, _, _) -> Expr| make(Mul, s(0), Expr::Const(31));
    for step in [
        modulo(op(Add, op(Mul, s(0), s(0)), t(0))),
        // The product wraps before the remainder is taken.
        modulo(op(Add, times(Expr::machine), t(0))),
        op(FloorMod, op(Add, modulo(times(op)), t(0)), Expr::Const(7)),
        op(FloorMod, op(Add, times(op), t(0)), t(1)),
        op(And, op(Xor, times(op), t(0)), Expr::Const(255)),
        op(And, op(Add, times(op), t(0)), Expr::Const(254)),
        op(Max, op(Sub, t(0), s(0)), t(0)),
    ] {
        assert_eq!(verdict(std::slice::from_ref(&step), 1), "no proof", "{step:?}");
    }
}

/// `None` where compiled code would fail.
fn evaluate(all: &[Expr], leaf: &impl Fn(Leaf) -> i64) -> Option<Vec<i64>> {
    let one = |expr: &Expr| match expr {
        Expr::Leaf(it) => Some(leaf(*it)),
        Expr::Const(value) => Some(*value),
        Expr::Op(op, operands) => match (*op, &evaluate(operands, leaf)?[..]) {
            (Op::Checked(Add, _), &[a, b]) => a.checked_add(b),
            (Op::Checked(Sub, _), &[a, b]) => a.checked_sub(b),
            (Op::Checked(Mul, _), &[a, b]) => a.checked_mul(b),
            (Op::Binary(op), &[a, b]) => fold::evaluate(op, a.cast_unsigned(), b.cast_unsigned()).map(u64::cast_signed),
            (_, &[a, b, c, m]) => {
                i64::try_from((i128::from(a) * i128::from(b) + i128::from(c)).rem_euclid(m.into())).ok()
            }
            (op, _) => unreachable!("{op:?} is never generated"),
        },
    };
    all.iter().map(one).collect()
}

fn random_expr(rng: &mut Rng, variables: usize, ops: &[Binary], depth: u32) -> Expr {
    match rng.u32(0..if depth == 0 { 5 } else { 14 }) {
        0 | 1 => s(rng.usize(..variables)),
        2 | 3 => t(rng.usize(..variables)),
        4 => Expr::Const([-1, 0, 1, 3, 7, 12, 255, 1 << 40][rng.usize(..8)]),
        _ => {
            let [a, b] = [(); 2].map(|()| random_expr(rng, variables, ops, depth - 1));
            match ops[rng.usize(..ops.len())] {
                FloorMod if rng.bool() => modulo(a),
                FloorMod => op(FloorMod, a, Expr::Const([3, 4, 12][rng.usize(..3)])),
                chosen if rng.u32(..8) == 0 => Expr::machine(chosen, a, b),
                chosen => op(chosen, a, b),
            }
        }
    }
}

/// The state after these rows of terms, by the proof. `None` where compiled code would fail.
fn regrouped(proof: &Regrouping, state: &[i64], rows: &[Vec<i64>], fixed: i64) -> Option<Vec<i64>> {
    let run = |all: &[Expr], summary: &[i64], row: &[i64]| {
        evaluate(all, &|leaf| match leaf {
            Leaf::State(index) => state[index],
            Leaf::Term(index) => row[index],
            Leaf::Summary(index) => summary[index],
            Leaf::Fixed(_) => fixed,
        })
    };
    let (first, rest) = match &proof.start {
        Start::FirstTerms(pairing) => (pairing.iter().map(|&term| rows[0][term]).collect(), &rows[1..]),
        Start::Constants(first) => {
            (run(&proof.apply, first, &[]).filter(|same| same == state).map(|_| first.clone())?, rows)
        }
    };
    let summary = rest.iter().try_fold(first, |summary: Vec<i64>, row| run(&proof.steps[0], &summary, row))?;
    run(&proof.apply, &summary, &[])
}

#[test]
fn whatever_is_proved_agrees_with_brute_force() {
    let families: [&[Binary]; 5] = [
        &[Add, Sub, Mul],
        &[Add, Mul, FloorMod],
        &[Add, Min, Max],
        &[And, Or, Xor],
        &[Add, Sub, Mul, FloorMod, And, Or, Xor, Min, Max],
    ];
    let (mut rng, mut compared) = (Rng::with_seed(7), [0; 2]);
    for _ in 0..20_000 {
        let (variables, ops) = (rng.usize(1..=2), families[rng.usize(..families.len())]);
        let step: Vec<_> = (0..variables).map(|_| random_expr(&mut rng, variables, ops, 3)).collect();
        let Some(proof) = prove(std::slice::from_ref(&step), variables) else { continue };
        for _ in 0..30 {
            let (fixed, length, size) = (rng.i64(1..50), rng.usize(1..6), [4, 30, i64::MAX][rng.usize(..3)]);
            let mut tuple = || (0..variables).map(|_| rng.i64(-size..size)).collect::<Vec<_>>();
            let (state, rows): (_, Vec<_>) = (tuple(), (0..length).map(|_| tuple()).collect());
            let in_order = rows.iter().try_fold(state.clone(), |state, row| {
                evaluate(&step, &|leaf| match leaf {
                    Leaf::State(index) => state[index],
                    Leaf::Term(index) => row[index],
                    _ => fixed,
                })
            });
            if let (Some(expected), Some(found)) = (in_order, regrouped(&proof, &state, &rows, fixed)) {
                assert_eq!(found, expected, "{step:?} from {state:?} over {rows:?}, with {fixed}");
                compared[usize::from(matches!(proof.start, Start::Constants(_)))] += 1;
            }
        }
    }
    assert!(compared.iter().all(|&count| count > 10_000), "too few proofs were tried: {compared:?}");
}
