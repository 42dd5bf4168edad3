//! Puts two accesses to the solver: can they name one element, in different iterations?
//!
//! The arguments are constants by now. Counters get their exact bounds, each level of rows is a dimension of its own,
//! and conditions, `min`, `max` and wrapped indexes are choices. A value that is loaded, is not linear, or might pass
//! 64 bits may be anything, so then "no" is still a proof but "yes" is not.

use super::{Memory, spend};
use crate::ir::{Binary, Unary};
use crate::kernel::address::{Address, Division, Rule, Stage};
use crate::solver::{Affine, Formula, Problem};

/// The most work for one question.
const QUESTION: u64 = 2_000_000;
/// The work of translating one term.
const TERM: u64 = 100;
/// No sequence that fits in memory is longer.
const LONGEST: i128 = 1 << 48;

/// Two accesses, and the constraints under which they name one element.
pub struct Meeting {
    problem: Problem,
    sides: [Side; 2],
    /// Some value was taken to be anything.
    pub is_loose: bool,
}

struct Side {
    iteration: Affine,
    /// How many iterations of the first inner loop came before, if the address depends on that.
    step: Option<Affine>,
    stage: Stage,
    /// For each row, and then for the element.
    subscripts: Vec<Option<Affine>>,
}

impl Meeting {
    /// If `by_rows`, both have one path but for its subscripts, and only equal subscripts lead to one sequence.
    /// Otherwise they may be in one sequence whatever their rows.
    pub fn new(
        addresses: [&Address; 2],
        by_rows: bool,
        args: &[u64],
        trips: u64,
        memory: &impl Memory,
        work: &mut u64,
    ) -> Option<Meeting> {
        spend(work, TERM * addresses.iter().map(|it| it.terms.len() as u64).sum::<u64>())?;
        let (mut problem, mut is_loose) = (Problem::default(), false);
        let [a, b] = addresses.map(|address| {
            Translator { address, problem: &mut problem, is_loose: &mut is_loose, values: Vec::new() }
                .run(args, trips, memory)
        });
        let sides = [a?, b?];
        let pairs = sides[0].subscripts.iter().rev().zip(sides[1].subscripts.iter().rev());
        for pair in pairs.take(if by_rows { usize::MAX } else { 1 }) {
            if let (Some(a), Some(b)) = pair {
                problem.require(Formula::equal(a, b));
            }
        }
        Some(Meeting { problem, sides, is_loose })
    }

    /// The first iteration in which the other access meets what access `earlier` touched before, and how long before.
    /// It is known not to come before `from`, and is sought before `until`.
    pub fn first(&self, earlier: usize, from: u64, until: u64, work: &mut u64) -> Option<Option<(u64, u64)>> {
        let (before, after) = (&self.sides[earlier].iteration, &self.sides[1 - earlier].iteration);
        let mut ask = |latest: u64, furthest: u64| {
            let at_most = |value: &Affine, most: u64| Formula::at_most(value, &Affine::constant(most.into()));
            self.ask(
                vec![Formula::less(before, after), at_most(after, latest), at_most(&after.minus(before), furthest)],
                work,
            )
        };
        if from >= until || !ask(until - 1, until)? {
            return Some(None);
        }
        let later = least(from, until - 1, |latest| ask(latest, until))?;
        // Most dependences are at one distance, and then the first is met by iteration 0.
        let is_nearer = later > 1 && ask(later, later - 1)?;
        Some(Some((later, if is_nearer { least(1, later - 1, |furthest| ask(later, furthest))? } else { later })))
    }

    /// Whether access `earlier`, in an earlier iteration, may be more than `lag` steps further into the inner loop.
    pub fn outruns(&self, earlier: usize, lag: u64, work: &mut u64) -> Option<bool> {
        let (before, after) = (&self.sides[earlier], &self.sides[1 - earlier]);
        let ahead = match (&before.step, &after.step) {
            _ if before.stage == Stage::Before || after.stage == Stage::After => return Some(false),
            (Some(before), Some(after)) => Formula::less(&after.plus_constant(lag.into()), before),
            _ => Formula::TRUE,
        };
        self.ask(vec![Formula::less(&before.iteration, &after.iteration), ahead], work)
    }

    /// Whether they may meet after different numbers of steps of the inner loop, or outside it.
    pub fn crosses_columns(&self, work: &mut u64) -> Option<bool> {
        let differ = match self.sides.each_ref().map(|side| side.step.as_ref()) {
            [Some(a), Some(b)] => Formula::Any(vec![Formula::less(a, b), Formula::less(b, a)]),
            _ => Formula::TRUE,
        };
        self.ask(vec![differ], work)
    }

    fn ask(&self, also: Vec<Formula>, work: &mut u64) -> Option<bool> {
        let allowed = QUESTION.min(*work);
        let mut left = allowed;
        let answer = self.problem.solve(&Formula::All(also), &mut left);
        *work -= allowed - left;
        answer
    }
}

/// The least number from `low` on that `holds` for, given that it does for `high` and whatever follows such a one.
fn least(mut low: u64, mut high: u64, mut holds: impl FnMut(u64) -> Option<bool>) -> Option<u64> {
    let mut leap = 0u64;
    while low < high {
        let middle = low + leap.min((high - low) / 2);
        if holds(middle)? {
            high = middle
        } else {
            low = middle + 1
        }
        leap = leap.saturating_mul(8).max(1);
    }
    Some(low)
}

struct Translator<'a> {
    address: &'a Address,
    problem: &'a mut Problem,
    is_loose: &'a mut bool,
    /// For each term so far. Comparisons and references have none.
    values: Vec<Option<Affine>>,
}

impl Translator<'_> {
    /// `None` if a counter may step the wrong way.
    fn run(mut self, args: &[u64], trips: u64, memory: &impl Memory) -> Option<Side> {
        let address = self.address;
        let (iteration, mut step) = (self.problem.variable(0, i128::from(trips) - 1), None);
        for (id, term) in address.terms.iter().enumerate() {
            let value = match term.rule {
                Rule::Argument(word) => Some(Affine::constant(args[word as usize].cast_signed().into())),
                Rule::Iteration => Some(iteration.clone()),
                Rule::Counter { upward, .. } => {
                    let (value, steps) = self.counter(id, if upward { 1 } else { -1 })?;
                    step = if address.stage == Stage::Inside(Some(id)) { steps } else { step };
                    value
                }
                Rule::Len(_) => Some(match address.terms[term.args[0]].rule {
                    Rule::Sequence(word) => Affine::constant(memory.len(args[word as usize]).into()),
                    _ => self.anything(0, LONGEST),
                }),
                _ => self.value(id),
            };
            let value = value.filter(|value| self.fits(value));
            self.values.push(value);
        }
        let rows = address.path.iter().flat_map(|path| &path.rows).map(|&(_, index)| Some(index));
        let subscript = |id: Option<usize>| {
            *self.is_loose |= id.is_some_and(|id| self.values[id].is_none());
            self.values[id?].clone()
        };
        let subscripts = rows.chain([address.index]).map(subscript).collect();
        Some(Side { iteration, step, stage: address.stage, subscripts })
    }

    fn arg(&self, id: usize, index: usize) -> Option<Affine> {
        self.values[self.address.terms[id].args[index]].clone()
    }

    fn fits(&self, value: &Affine) -> bool {
        value.fits_64_bits() && <[_; 2]>::from(self.problem.range(value)).iter().all(|&it| i64::try_from(it).is_ok())
    }

    fn anything(&mut self, least: i128, most: i128) -> Affine {
        *self.is_loose = true;
        self.problem.variable(least, most)
    }

    /// Its value and its number of steps, where those are known.
    fn counter(&mut self, id: usize, sign: i128) -> Option<(Option<Affine>, Option<Affine>)> {
        let [first, step, bound] = [0, 1, 2].map(|part| Some(self.arg(id, part)?.times(sign)));
        let step = step.filter(|step| self.problem.range(step).0 > 0)?.as_constant();
        *self.is_loose |= first.is_none() || step.is_none() || bound.is_none();
        let (Some(first), Some(bound)) = (first, bound) else { return Some((None, None)) };
        let (least, most) = (self.problem.range(&first).0, self.problem.range(&bound).1);
        let value = self.problem.variable(least, most);
        self.problem.require(Formula::All(vec![self.at_most(&first, &value), self.at_most(&value, &bound)]));
        let steps = step.map(|step| match step {
            1 => value.minus(&first),
            _ => {
                let steps = self.problem.variable(0, (most - least) / step);
                self.problem.require(Formula::equal(&value, &first.plus(&steps.times(step))));
                steps
            }
        });
        Some((Some(value.times(sign)), steps))
    }

    fn value(&mut self, id: usize) -> Option<Affine> {
        let term = &self.address.terms[id];
        let constants: Option<Vec<_>> = (0..term.args.len()).map(|index| self.arg(id, index)?.as_constant()).collect();
        if let Some(value) = constants.and_then(|all| term.rule.apply(|index| all[index] as i64)) {
            return Some(Affine::constant(value.into()));
        }
        match term.rule {
            Rule::Any(_) => self.below(None, self.arg(id, 0)),
            Rule::Checked => self.below(self.arg(id, 0), self.arg(id, 1)),
            Rule::Require(truth) => {
                let holds = self.truth(term.args[0], truth);
                self.problem.require(holds);
                None
            }
            Rule::Unary(Unary::FromBool) => self.select(term.args[0], Affine::constant(1), Affine::constant(0)),
            Rule::Select => self.select(term.args[0], self.arg(id, 1)?, self.arg(id, 2)?),
            Rule::Binary(op) => self.binary(op, self.arg(id, 0), self.arg(id, 1)?),
            Rule::MulAddMod => {
                let product = self.arg(id, 1).and_then(|b| self.binary(Binary::Mul, self.arg(id, 0), b));
                let sum = product.filter(|it| self.fits(it)).zip(self.arg(id, 2)).map(|(a, b)| a.plus(&b));
                self.binary(Binary::FloorMod, sum.filter(|it| self.fits(it)), self.arg(id, 3)?)
            }
            _ => None,
        }
    }

    fn below(&mut self, index: Option<Affine>, len: Option<Affine>) -> Option<Affine> {
        // The check is unsigned, so a negative length lets anything through.
        let Some(len) = len.filter(|len| self.problem.range(len).0 >= 0) else {
            *self.is_loose = true;
            return index.filter(|index| self.problem.range(index).0 >= 0);
        };
        let index = index.unwrap_or_else(|| self.anything(0, self.problem.range(&len).1 - 1));
        let (zero, from_end) = (Affine::constant(0), index.plus(&len));
        let index = self.either([(self.at_most(&zero, &index), &index), (self.less(&index, &zero), &from_end)]);
        self.problem.require(self.within(&index, &len, true));
        Some(index)
    }

    fn binary(&mut self, op: Binary, a: Option<Affine>, b: Affine) -> Option<Affine> {
        let constant = b.as_constant();
        if let Some(Division { divisor, gives_rest, unsigned }) = constant.and_then(|b| Division::of(op, b as i64)) {
            let Some(a) = a.filter(|a| !unsigned || self.problem.range(a).0 >= 0) else {
                return gives_rest.then(|| self.anything(0, i128::from(divisor) - 1));
            };
            let (quotient, rest) = self.problem.divide(&a, divisor.into());
            return Some(if gives_rest { rest } else { quotient });
        }
        let a = a?;
        match op {
            Binary::Add => Some(a.plus(&b)),
            Binary::Sub => Some(a.minus(&b)),
            Binary::Mul => constant.map(|b| a.times(b)).or_else(|| Some(b.times(a.as_constant()?))),
            Binary::Shl => Some(a.times(1 << constant.filter(|count| (0..63).contains(count))?)),
            Binary::Min => Some(self.either([(self.at_most(&a, &b), &a), (self.less(&b, &a), &b)])),
            Binary::Max => Some(self.either([(self.at_most(&a, &b), &b), (self.less(&b, &a), &a)])),
            _ => None,
        }
    }

    fn select(&mut self, condition: usize, yes: Affine, no: Affine) -> Option<Affine> {
        let ways = [(self.truth(condition, true), &yes), (self.truth(condition, false), &no)];
        Some(self.either(ways))
    }

    /// One of two values, each with what holds if it is the one.
    fn either(&mut self, ways: [(Formula, &Affine); 2]) -> Affine {
        if let Some(impossible) = ways.iter().position(|(holds, _)| *holds == Formula::FALSE) {
            return ways[1 - impossible].1.clone();
        }
        let (a, b) = (self.problem.range(ways[0].1), self.problem.range(ways[1].1));
        let chosen = self.problem.variable(a.0.min(b.0), a.1.max(b.1));
        let ways = ways.map(|(holds, value)| Formula::All(vec![holds, Formula::equal(&chosen, value)]));
        self.problem.require(Formula::Any(ways.into()));
        chosen
    }

    /// What holds if a boolean term is `wanted`.
    fn truth(&mut self, id: usize, wanted: bool) -> Formula {
        let term = &self.address.terms[id];
        if let Some(value) = &self.values[id] {
            let (zero, one) = (Affine::constant(0), Affine::constant(1));
            return if wanted { self.at_most(&one, value) } else { self.at_most(value, &zero) };
        }
        let operands = (term.args.len() == 2).then(|| self.arg(id, 0).zip(self.arg(id, 1))).flatten();
        match (term.rule, operands) {
            (Rule::Unary(Unary::Not), _) => self.truth(term.args[0], !wanted),
            (Rule::Binary(op @ (Binary::And | Binary::Or)), _) => {
                let parts = term.args.iter().map(|&arg| self.truth(arg, wanted)).collect();
                if wanted == (op == Binary::And) { Formula::All(parts) } else { Formula::Any(parts) }
            }
            (Rule::Select, _) => {
                let way = |(taken, arm): (bool, usize)| {
                    Formula::All(vec![self.truth(term.args[0], taken), self.truth(term.args[arm], wanted)])
                };
                Formula::Any([(true, 1), (false, 2)].map(way).into())
            }
            (Rule::Binary(Binary::Lt), Some((a, b))) if wanted => self.less(&a, &b),
            (Rule::Binary(Binary::Lt), Some((a, b))) => self.at_most(&b, &a),
            (Rule::Binary(Binary::Le), Some((a, b))) if wanted => self.at_most(&a, &b),
            (Rule::Binary(Binary::Le), Some((a, b))) => self.less(&b, &a),
            (Rule::Binary(op @ (Binary::Eq | Binary::Ne)), Some((a, b))) => match wanted == (op == Binary::Eq) {
                true => Formula::equal(&a, &b),
                false => Formula::Any(vec![self.less(&a, &b), self.less(&b, &a)]),
            },
            (Rule::Binary(Binary::ULt), Some((a, b))) if self.problem.range(&b).0 >= 0 => self.within(&a, &b, wanted),
            _ => {
                *self.is_loose = true;
                Formula::TRUE
            }
        }
    }

    /// What holds if `index` is in `0..len`, or else if it is not.
    fn within(&self, index: &Affine, len: &Affine, wanted: bool) -> Formula {
        let zero = Affine::constant(0);
        match wanted {
            true => Formula::All(vec![self.at_most(&zero, index), self.less(index, len)]),
            false => Formula::Any(vec![self.less(index, &zero), self.at_most(len, index)]),
        }
    }

    fn less(&self, a: &Affine, b: &Affine) -> Formula {
        self.at_most(&a.plus_constant(1), b)
    }

    /// Most comparisons are decided by the variables' bounds, and then cost the solver nothing.
    fn at_most(&self, a: &Affine, b: &Affine) -> Formula {
        match self.problem.range(&b.minus(a)) {
            (0.., _) => Formula::TRUE,
            (_, ..0) => Formula::FALSE,
            _ => Formula::at_most(a, b),
        }
    }
}
