//! Pipelines over the data's indexes: a source, a few stages, and what drains them.
//!
//! Every stage gives integers that are small enough to be the `i` of the next one, so that any may follow any other.

use super::Generator;

const SOURCES: &[&str] = &[
    "range(n)",
    "range(n)",
    "order",
    "reversed(range(n))",
    "steps(n)",
    "(e for e in range(n) if e % 3)",
    "it.islice(it.count({bit}), n - 1)",
    "it.chain(range(n // 2), order[:5], (0, n - 1))",
    "it.chain.from_iterable(range(e % 3, n, 7) for e in range(4))",
    "it.starmap(max, it.product(range(0, n, 9), order[:6]))",
    "(p * q % n for p, q in it.combinations(order[:9], 2))",
    "((p - q + r) % n for p, q, r in it.permutations(range(WIDTH), 3))",
    "(sum(e) % n for e in it.combinations_with_replacement(range(WIDTH), 3))",
    "((e[0] + 2 * e[4]) % n for e in it.product((0, 3), repeat=5))",
];

/// `...` is the stage before.
const STAGES: &[&str] = &[
    "map(lambda i: int({int}) % n, ...)",
    "filter(lambda i: {bool}, ...)",
    "filter(None, ...)",
    "(i for i in ... if {bool})",
    "[int({int}) % n for i in ...]",
    "map(min, ..., order)",
    "map(operator.mod, ..., it.repeat(7))",
    "map(partial(min, n // 2), ...)",
    "it.filterfalse(lambda i: {bool}, ...)",
    "it.takewhile(lambda i: not {rarely}, ...)",
    "it.dropwhile(lambda i: not {rarely}, ...)",
    "it.accumulate(..., lambda p, i: (p + int({int})) % n)",
    "it.accumulate(..., max, initial=0)",
    "it.islice(..., {bit}, {position}, 1 + {bit})",
    "it.compress(..., ns)",
    "it.starmap(lambda p, i: (p + i) % n, it.pairwise(...))",
    "it.starmap(lambda p, i: p * i % n, enumerate(...))",
];

const CONSUMERS: &[&str] = &[
    "total += sum(map(lambda i: {int}, ...))",
    "amount = sum(map(lambda i: {float}, ...), 0.5)",
    "total += sum([{int} for i in ...])",
    "amount = sum([{float} for i in ...])",
    "total += len([{float} for i in ... if {bool}])",
    "total += len(list(...))",
    "best = min([{float} for i in ...])",
    "best = max([{int} for i in ...])",
    "answer = max(..., key=lambda i: {float}, default=None)",
    "answer = reduce(lambda p, i: (p * 31 + {int}) % 1009, ..., 0)",
    "answer = reduce(operator.xor, ...)",
    "answer = math.prod(map(lambda i: i % 3 + 1, ...)) % 97",
    "answer = any(map(lambda i: {rarely}, ...))",
    "answer = sorted(set(...))",
    "out = list(map(lambda i: {float}, ...))",
    "out.extend(...)",
    "for i in ...:\n    zs[i] = {bounded_float}",
    // What is left shows where each stage had got to.
    "stage = iter(...)\nfor i in stage:\n    if {rarely}:\n        break\nout = [next(stage, None), *stage]",
];

pub(super) const IMPORTS: &str = "import itertools as it\nimport operator\nfrom functools import partial, reduce";

impl Generator {
    pub(super) fn pipeline(&mut self) {
        let mut pipeline = self.pick(SOURCES).to_owned();
        for _ in 0..self.rng.u8(..4) {
            pipeline = self.pick(STAGES).replace("...", &pipeline);
        }
        let template = self.pick(CONSUMERS).replace("...", &pipeline);
        self.write(&template);
    }
}
