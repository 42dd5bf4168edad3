//! Random addresses, judged by trying every iteration and comparing what each touches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::ir::{Binary, Block, Class};
use crate::kernel::address::{Rule, Term};
use crate::kernel::{Access, Touch};

/// The arguments after the number of iterations: two lists of rows, which may share some, a flat list and indexes.
const ARGS: [u64; 5] = [0, 1, 2, 3, 4];
const FLAT: u32 = 3;
const INDEXES: u32 = 4;
const ROWS: u64 = 12;

/// A reference is a position here.
struct Lists(Vec<Vec<i64>>);

impl Memory for Lists {
    fn len(&self, seq: u64) -> u64 {
        self.0[seq as usize].len() as u64
    }

    fn identity(&self, seq: u64) -> u64 {
        seq
    }

    fn row(&self, seq: u64, _: u8, index: u64) -> Option<u64> {
        Some(self.0[seq as usize][index as usize] as u64)
    }

    fn bytes(&self, _: u64, _: usize) -> &[u8] {
        unreachable!("only a backup asks")
    }

    fn load(&self, seq: u64, _: u8, indexes: &mut [i64]) {
        indexes.iter_mut().for_each(|it| *it = self.0[seq as usize].get(*it as usize).copied().unwrap_or(0));
    }
}

fn lists(rng: &mut Rng, length: i64) -> Lists {
    let mut tables = [5, 5 + ROWS as i64].map(|first| (first..first + ROWS as i64).collect::<Vec<_>>());
    if rng.u8(0..3) == 0 {
        tables[rng.usize(0..2)][rng.usize(0..ROWS as usize)] = rng.i64(5..5 + ROWS as i64);
    }
    let mut indexes: Vec<_> = (-1..length).collect();
    rng.shuffle(&mut indexes);
    let [a, b] = tables;
    let mut all = vec![Vec::new(), a, b, vec![0; length as usize], indexes];
    all.extend((0..2 * ROWS).map(|_| vec![0; rng.usize(10..14)]));
    Lists(all)
}

struct Maker<'a> {
    rng: &'a mut Rng,
    terms: Vec<Term>,
    counters: Vec<usize>,
}

impl Maker<'_> {
    fn push(&mut self, rule: Rule, args: &[usize]) -> usize {
        self.terms.push(Term { rule, args: args.into() });
        self.terms.len() - 1
    }

    fn constant(&mut self, values: std::ops::Range<i64>) -> usize {
        let value = self.rng.i64(values);
        self.push(Rule::Constant(value), &[])
    }

    fn number(&mut self, depth: u32) -> usize {
        use Binary::*;
        if depth == 0 {
            return if self.rng.u8(0..5) == 0 {
                self.constant(-2..9)
            } else {
                *self.rng.choice(&self.counters).unwrap()
            };
        }
        let a = self.number(depth - 1);
        let (op, b) = match self.rng.u8(0..14) {
            0..3 => (self.rng.choice([Add, Sub]).unwrap(), self.number(depth - 1)),
            3..5 => (Add, self.constant(-3..12)),
            5..8 => (Mul, self.constant(-1..9)),
            8 => (self.rng.choice([FloorDiv, FloorMod, UDiv, URem, And, Shr]).unwrap(), self.constant(1..16)),
            9 => (self.rng.choice([Min, Max, Mul]).unwrap(), self.number(0)),
            10 => {
                let args = [self.condition(), a, self.number(depth - 1)];
                return self.push(Rule::Select, &args);
            }
            11 => {
                let indexes = self.push(Rule::Sequence(INDEXES), &[]);
                return self.push(Rule::Load(Class::from_u32(1), 0), &[indexes, a]);
            }
            _ => return a,
        };
        self.push(Rule::Binary(op), &[a, b])
    }

    fn condition(&mut self) -> usize {
        let op = self.rng.choice([Binary::Lt, Binary::Le, Binary::Eq, Binary::Ne, Binary::ULt]).unwrap();
        let args = [self.number(1), self.number(0)];
        self.push(Rule::Binary(op), &args)
    }

    fn checked(&mut self, seq: usize, depth: u32) -> usize {
        let args = [self.number(depth), self.push(Rule::Len(Class::default()), &[seq])];
        self.push(Rule::Checked, &args)
    }

    fn access(rng: &mut Rng, root: u32, touch: Touch, loops: u32) -> Access {
        let mut maker =
            Maker { rng, terms: vec![Term { rule: Rule::Iteration, args: [][..].into() }], counters: vec![0] };
        for header in (0..loops).map(Block::from_u32) {
            let upward = maker.rng.u8(0..4) > 0;
            let parts = [maker.number(0), maker.constant(if upward { 1..4 } else { -2..0 }), maker.number(0)];
            let counter = maker.push(Rule::Counter { header, upward }, &parts);
            maker.counters.push(counter);
        }
        let mut seq = maker.push(Rule::Sequence(root), &[]);
        if root != FLAT {
            let row = maker.checked(seq, 1);
            seq = maker.push(Rule::Load(Class::from_u32(2), 0), &[seq, row]);
        }
        let index = maker.checked(seq, if root == FLAT { 2 } else { 1 });
        if maker.rng.u8(0..3) == 0 {
            let (condition, truth) = (maker.condition(), maker.rng.bool());
            maker.push(Rule::Require(truth), &[condition]);
        }
        let address = Arc::new(Address::new(maker.terms, Some(seq), Some(index)));
        Access { class: Class::default(), columns: 1, touch, address, insts: vec![Value::default()], covered: false }
    }
}

/// Goes on from the first terms' `values`, one point at a time.
fn touch(address: &Address, t: u64, lists: &Lists, mut values: Vec<i64>, touched: &mut BTreeSet<(u64, u64)>) {
    while let Some(term) = address.terms.get(values.len()) {
        let arg = |index: usize| values[term.args[index]];
        let list = || &lists.0[arg(0) as usize];
        values.push(match term.rule {
            Rule::Iteration => t as i64,
            Rule::Sequence(word) => ARGS[word as usize] as i64,
            Rule::Counter { upward, .. } => {
                let all = (0..).map(|steps| arg(0) + steps * arg(1));
                let all = all.take_while(|&value| if upward { value <= arg(2) } else { value >= arg(2) });
                return all.for_each(|value| touch(address, t, lists, [&values[..], &[value]].concat(), touched));
            }
            Rule::Checked if !(-arg(1)..arg(1)).contains(&arg(0)) => return,
            Rule::Require(truth) if truth != (arg(0) == 1) => return,
            Rule::Checked => arg(0).rem_euclid(arg(1)),
            Rule::Require(_) => arg(0),
            Rule::Len(_) => list().len() as i64,
            Rule::Load(..) => list().get(arg(1) as usize).copied().unwrap_or(0),
            rule => rule.apply(arg).unwrap(),
        });
    }
    touched.insert((values[address.seq.unwrap()] as u64, values[address.index.unwrap()] as u64));
}

fn footprint(proof: &Independent, start: u64, end: u64, lists: &Lists) -> BTreeSet<(u64, u64)> {
    let mut all = BTreeSet::new();
    proof.footprint(start, end, lists, &mut |_, elements| match elements {
        Elements::Span(span) => all.extend((0..span.count).map(|step| (span.seq, span.first + step * span.stride))),
        Elements::List { seq, indexes } => {
            all.extend(indexes.iter().map(|&it| (seq, it as u64)).filter(|&(_, it)| it < lists.len(seq)))
        }
    });
    all
}

/// Checks the run and the footprints, with and without the inspector. Gives the method that showed it independent.
fn check(accesses: &[Access], trips: u64, lists: &Lists) -> Option<Method> {
    let (mut users, mut run) = (BTreeMap::new(), trips);
    let mut written = vec![BTreeSet::new(); trips as usize];
    for (t, access) in (0..trips).flat_map(|t| accesses.iter().map(move |access| (t, access))) {
        let (mut touched, writes) = (BTreeSet::new(), access.touch == Touch::Write);
        touch(&access.address, t, lists, Vec::new(), &mut touched);
        for &element in &touched {
            let (first, is_written) = users.entry(element).or_insert((t, false));
            *is_written |= writes;
            run = if *is_written && *first != t { run.min(t) } else { run };
        }
        written[t as usize].extend(touched.into_iter().filter(|_| writes));
    }
    let [_, method] = [Method::Solver, Method::Inspector].map(|dearest| {
        let finding =
            Question::new(accesses, &ARGS, trips, lists).answer(dearest, &mut Tables::default(), &mut { 1 << 40 });
        let proof = Independent { finding: Arc::new(finding), args: ARGS[..].into(), skipped: 0, backup: None };
        let found = proof.trips();
        assert!(found == run || found < run && dearest == Method::Solver, "{found} for {run} in {accesses:#?}");
        for (start, end) in [(0, found / 2), (found / 2, found), (found, trips)].into_iter().filter(|it| it.0 < it.1) {
            let saved = footprint(&proof, start, end, lists);
            assert!(
                (start..end).all(|t| written[t as usize].is_subset(&saved)),
                "too little is saved of {accesses:#?}"
            );
            let mut others = (0..start).chain(end..found).filter(|_| end <= found);
            assert!(others.all(|t| written[t as usize].is_disjoint(&saved)), "too much is saved of {accesses:#?}");
        }
        proof.method()
    });
    (run == trips).then_some(method)
}

#[test]
fn finds_the_longest_run_and_footprints_that_can_be_restored() {
    let (mut rng, mut shown) = (Rng::with_seed(5), BTreeMap::new());
    for _ in 0..6000 {
        let (lists, is_flat) = (lists(&mut rng, 60), rng.bool());
        let touches = [Touch::Write, Touch::Read, Touch::Write].into_iter().take(rng.usize(1..4));
        let access = |touch| {
            let (root, loops) = (if is_flat { FLAT } else { rng.choice([1, 1, 2]).unwrap() }, rng.u32(0..3));
            Maker::access(&mut rng, root, touch, loops)
        };
        let accesses: Vec<_> = touches.map(access).collect();
        *shown.entry(check(&accesses, rng.u64(2..12), &lists)).or_insert(0) += 1;
    }
    assert!(shown.len() == 5 && shown.values().all(|&count| count > 100), "{shown:?}");
}

#[test]
fn walks_loops_that_are_longer_than_a_block() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..150 {
        let lists = lists(&mut rng, 5000);
        check(&[Maker::access(&mut rng, FLAT, Touch::Write, 0)], rng.u64(600..2000), &lists);
    }
}
