//! Random problems, judged by brute force where they are small and by Z3 where they are not.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::{Affine, Formula, Problem};

const WORK: u64 = 5_000_000;
/// Where `scripts/test` installs it.
const Z3: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/z3-venv/bin/z3");

/// A constant, and a factor for each variable and for the quotient and the remainder of each division before it.
type Sum = Vec<i128>;

struct Case {
    bounds: Vec<(i128, i128)>,
    divisions: Vec<(Sum, i128)>,
    /// In each clause, some sum must be zero (if its flag is set) or not negative.
    clauses: Vec<Vec<(Sum, bool)>>,
}

impl Case {
    fn random(rng: &mut Rng, variables: usize, reach: i128, steepest: i128) -> Case {
        let bounds: Vec<_> =
            (0..rng.usize(1..=variables)).map(|_| (rng.i128(-reach..=0), rng.i128(0..=reach))).collect();
        let sum = |rng: &mut Rng, terms: usize| {
            let mut sum = vec![rng.i128(-2 * reach..=2 * reach)];
            let sizes = [0, 1, 3, steepest];
            sum.extend((0..terms).map(|_| rng.choice(sizes).map_or(0, |size| rng.i128(-size..=size))));
            sum
        };
        let divisions: Vec<_> =
            (0..rng.usize(0..3)).map(|made| (sum(rng, bounds.len() + 2 * made), rng.i128(1..=steepest))).collect();
        let terms = bounds.len() + 2 * divisions.len();
        let clause =
            |rng: &mut Rng| (0..1 + rng.usize(0..4) / 3).map(|_| (sum(rng, terms), rng.u8(0..3) == 0)).collect();
        Case { clauses: (0..rng.usize(1..6)).map(|_| clause(rng)).collect(), bounds, divisions }
    }

    fn solve(&self, mut work: u64) -> Option<bool> {
        let mut problem = Problem::default();
        let mut terms: Vec<_> = self.bounds.iter().map(|&(least, most)| problem.variable(least, most)).collect();
        let affine = |sum: &Sum, terms: &[Affine]| {
            terms.iter().zip(&sum[1..]).fold(Affine::constant(sum[0]), |all, (term, &by)| all.plus(&term.times(by)))
        };
        for (sum, divisor) in &self.divisions {
            terms.extend(<[_; 2]>::from(problem.divide(&affine(sum, &terms), *divisor)));
        }
        let atom = |(sum, is_zero): &(Sum, bool)| match is_zero {
            true => Formula::Zero(affine(sum, &terms)),
            false => Formula::NotNegative(affine(sum, &terms)),
        };
        let clauses = self.clauses.iter().map(|clause| Formula::Any(clause.iter().map(atom).collect()));
        problem.solve(&Formula::All(clauses.collect()), &mut work)
    }

    /// Tries each way to go on from the first variables' `values`.
    fn brute_force(&self, values: &[i128]) -> bool {
        if let Some(&(least, most)) = self.bounds.get(values.len()) {
            return (least..=most).any(|value| self.brute_force(&[values, &[value]].concat()));
        }
        let total = |sum: &Sum, terms: &[i128]| sum[0] + terms.iter().zip(&sum[1..]).map(|(a, b)| a * b).sum::<i128>();
        let mut terms = values.to_vec();
        for (sum, divisor) in &self.divisions {
            let value = total(sum, &terms);
            terms.extend([value.div_euclid(*divisor), value.rem_euclid(*divisor)]);
        }
        let holds = |(sum, is_zero): &(Sum, bool)| total(sum, &terms) == 0 || !is_zero && total(sum, &terms) > 0;
        self.clauses.iter().all(|clause| clause.iter().any(holds))
    }

    fn smt_lib(&self) -> String {
        let number = |value: i128| if value < 0 { format!("(- {})", -value) } else { value.to_string() };
        let total = |sum: &Sum| {
            let terms = sum[1..].iter().enumerate().map(|(term, &by)| format!("(* {} x{term})", number(by)));
            format!("(+ {} {})", number(sum[0]), terms.collect::<Vec<_>>().join(" "))
        };
        let mut text = "(push)\n".to_owned();
        for (term, &(least, most)) in self.bounds.iter().enumerate() {
            _ = writeln!(text, "(declare-const x{term} Int) (assert (<= {} x{term} {}))", number(least), number(most));
        }
        for (made, (sum, divisor)) in self.divisions.iter().enumerate() {
            for (term, op) in (self.bounds.len() + 2 * made..).zip(["div", "mod"]) {
                _ = writeln!(text, "(define-fun x{term} () Int ({op} {} {divisor}))", total(sum));
            }
        }
        for clause in &self.clauses {
            let atoms =
                clause.iter().map(|(sum, is_zero)| format!("({} {} 0)", if *is_zero { "=" } else { ">=" }, total(sum)));
            _ = writeln!(text, "(assert (or false {}))", atoms.collect::<Vec<_>>().join(" "));
        }
        text + "(check-sat) (pop)\n"
    }
}

/// Checks each answer that both gave, and that there were many of each kind.
fn compare(cases: &[Case], verdicts: impl Iterator<Item = Option<bool>>, least_share: f64) {
    let mut agreed = [0usize; 2];
    for (case, verdict) in cases.iter().zip(verdicts) {
        if let (Some(answer), Some(verdict)) = (case.solve(WORK), verdict) {
            assert_eq!(answer, verdict, "{}", case.smt_lib());
            agreed[usize::from(answer)] += 1;
        }
    }
    let is_mixed = agreed.iter().all(|&count| count > cases.len() / 5);
    let share = (agreed[0] + agreed[1]) as f64 / cases.len() as f64;
    assert!(is_mixed && share >= least_share, "of {} cases, only {agreed:?} were decided", cases.len());
}

#[test]
fn agrees_with_brute_force() {
    let mut rng = Rng::with_seed(3);
    let cases: Vec<_> = (0..4000).map(|_| Case::random(&mut rng, 4, 6, 11)).collect();
    compare(&cases, cases.iter().map(|case| Some(case.brute_force(&[]))), 0.99);
}

#[test]
fn agrees_with_z3() {
    let mut rng = Rng::with_seed(4);
    let cases: Vec<_> = (0..300).map(|_| Case::random(&mut rng, 6, 100_000, 300)).collect();
    let program = std::env::var_os("PYP_Z3").unwrap_or(Z3.into());
    let z3 = Command::new(program).args(["-in", "-t:200"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut z3 = z3.expect("Z3 is needed: run scripts/test, which installs it, or set PYP_Z3");
    // Its answers are few enough to wait in the pipe.
    let text: String = cases.iter().map(Case::smt_lib).collect();
    z3.stdin.take().expect("piped").write_all(text.as_bytes()).expect("Z3 reads its input");
    let output = String::from_utf8(z3.wait_with_output().expect("Z3 ends").stdout).expect("Z3 prints text");
    assert_eq!(output.lines().count(), cases.len(), "{output}");
    compare(&cases, output.lines().map(|line| ["sat", "unsat"].contains(&line).then_some(line == "sat")), 0.8);
}

#[test]
fn gives_no_answer_past_its_work_limit() {
    // Pugh's example, which has real solutions and no integer one, and needs both shadows and the splinters.
    let rows = [[-27, 11, 13], [45, -11, -13], [10, 7, -9], [4, -7, 9]];
    let clauses = rows.iter().map(|row| vec![(row.to_vec(), false)]).collect();
    let case = Case { bounds: vec![(-1000, 1000); 2], divisions: Vec::new(), clauses };
    assert_eq!((case.solve(100), case.solve(WORK)), (None, Some(false)));
}
