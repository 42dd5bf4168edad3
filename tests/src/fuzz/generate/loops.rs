//! The headers of loops: the main one, which counts `i` through the data, and short ones inside it.

use super::Type::{Float, Int};
use super::{Generator, KEEP, Type};

/// A `for` clause, and the variables that it sets besides `i`.
type Clause = (&'static str, &'static [(&'static str, Type)]);

const COUNTED: &[Clause] = &[
    ("for i in range(n)", &[]),
    ("for i in range(n)", &[]),
    ("for i in range(n)", &[]),
    ("for i in range(len(xs))", &[]),
    ("for i in range(1, n - 1)", &[]),
    ("for i in range(n - 1, -1, -1)", &[]),
    ("for i in range({bit}, n, 2)", &[]),
    ("for i in reversed(range(n))", &[]),
    ("for i, x in enumerate(xs)", &[("x", Float)]),
    ("for i, m in enumerate(ns)", &[("m", Int)]),
    ("for i, (x, m) in enumerate(zip(xs, ns))", &[("x", Float), ("m", Int)]),
    ("for i, x, y in zip(range(n), xs, ys)", &[("x", Float), ("y", Float)]),
];

const UNUSUAL: &[Clause] = &[
    ("for i in order", &[]),
    ("for i in range(-n, n, 3)", &[]),
    ("for i in range(n + 1)", &[]),
    ("for i in range(k % 5, n, k % 3 + 1)", &[]),
    ("for i in steps(n)", &[]),
    ("for i in (e for e in range(n) if e % 3)", &[]),
    ("for i, x in enumerate(reversed(xs))", &[("x", Float)]),
    ("for i, x in enumerate(xs[1:], 1)", &[("x", Float)]),
    ("for i, (m, x) in enumerate(pairs)", &[("m", Int), ("x", Float)]),
    ("for i, m in enumerate(map(ord, text))", &[("m", Int)]),
    ("for i, m in zip(range(n), rest)", &[("m", Int)]),
    ("for i, x in zip(range(n), ys, strict=True)", &[("x", Float)]),
    ("for i, (x, m) in enumerate(zip(xs[k % 2:], reversed(ns), strict=True))", &[("x", Float), ("m", Int)]),
    ("for i, m, x in zip(range(n - k % 2), ns, xs, strict=True)", &[("m", Int), ("x", Float)]),
];

/// Sources of a few items. Only a counter that stays inside a row is named `j`.
const SHORT: &[(&str, Type, &str)] = &[
    ("j", Int, "range(WIDTH)"),
    ("j", Int, "range(WIDTH)"),
    ("j", Int, "range(len(grid[i]))"),
    ("j", Int, "range(i % WIDTH)"),
    ("j", Int, "range(WIDTH - 1, -1, -1)"),
    ("c", Int, "range({int} % 6)"),
    ("c", Int, "range(i, min(n, i + 4))"),
    ("c", Int, "range(1, 8, 3)"),
    ("e", Float, "grid[i]"),
];

const SHORT_EXOTIC: &[(&str, Type, &str)] = &[
    ("e", Float, "xs[i:i + 3]"),
    ("e", Float, "reversed(grid[{index}])"),
    ("e", Float, "({float_literal}, {int_literal}, w)"),
    ("c", Int, "(-1, 0, 1)"),
    ("c", Int, "steps(i % 4)"),
    ("c", Int, "list(table)[:4]"),
    ("c", Int, "range(9223372036854775805, 9223372036854775809)"),
];

impl Generator {
    pub(super) fn main_loop(&mut self) {
        match self.rng.u8(..23) {
            20.. => self.pipeline(),
            0..3 => self.comprehension(),
            3..5 => {
                let (start, test, step) = self.pick(&[("-1", "i < n - 1", "+="), ("n", "i > 0", "-=")]);
                self.write(&format!("i = {start}  {KEEP}"));
                self.block(&format!("while {test}:"), |this| {
                    this.write(&format!("i {step} 1  {KEEP}"));
                    this.body(2);
                });
            }
            _ => {
                let outer = self.scope.len();
                let clause = self.main_clause();
                self.block(&format!("{clause}:"), |this| this.body(2));
                self.scope.truncate(outer);
                if self.chance(0.1) {
                    self.write("else:\n    total -= 1");
                }
            }
        }
    }

    pub(super) fn inner_loop(&mut self, depth: u32) {
        // Something for the loop to accumulate into, and to store afterwards.
        self.temporary();
        let outer = self.scope.len();
        let body = |this: &mut Self| {
            this.update();
            if this.chance(0.6) {
                this.body(depth);
            }
        };
        self.inner_loops += 1;
        if self.chance(0.3) {
            let (fuel, trips) = (self.fresh("fuel"), self.rng.u8(2..7));
            self.write(&format!("{fuel} = 0  {KEEP}"));
            self.declare(&fuel, Int, false);
            self.block(&format!("while {fuel} < {trips} and {{bool}}:"), |this| {
                this.write(&format!("{fuel} += 1  {KEEP}"));
                body(this);
            });
        } else {
            let clause = self.short_iteration();
            self.block(&format!("{clause}:"), body);
            self.scope.truncate(outer);
        }
        self.inner_loops -= 1;
        if self.chance(0.1) {
            self.block("else:", |this| this.body(0));
        }
    }

    /// A `for` clause over a few items. Its variable is left in scope.
    pub(super) fn short_iteration(&mut self) -> String {
        let sources = if self.chance(self.exotic) { SHORT_EXOTIC } else { SHORT };
        let (stem, kind, source) = self.pick(sources);
        let (name, source) = (self.fresh(stem), self.fill(source, 0));
        self.declare(&name, kind, false);
        format!("for {name} in {source}")
    }

    fn main_clause(&mut self) -> String {
        let clauses = if self.chance(self.exotic + self.wild) { UNUSUAL } else { COUNTED };
        let (clause, variables) = self.pick(clauses);
        for &(name, kind) in variables {
            self.declare(name, kind, false);
        }
        self.fill(clause, 0)
    }

    fn comprehension(&mut self) {
        let outer = self.scope.len();
        let mut clauses = self.main_clause();
        if self.chance(0.2) {
            clauses = format!("{clauses} {}", self.short_iteration());
        }
        if self.chance(0.3) {
            clauses += " if {bool}";
        }
        let template = self.pick(&[
            "out = [{float} ...]",
            "out = [{int} ...]",
            "out += [({int}, {float}) ...]",
            "out = [[{float_items}] ...]",
            "out = list({float} ...)",
            "total += sum({int} ...)",
            "amount = sum({float} ...)",
            "amount = sum([{float} ...])",
            "best = max(({float} ...), default=None)",
            "answer = min((({float}, i) ...), default=None)",
            "answer = any({rarely} and {bool} ...)",
            "answer = all(not {rarely} ...)",
            "answer = dict(({int} % 9, {float}) ...)",
        ]);
        let line = self.fill(&template.replace("...", &clauses), 3);
        self.write(&line);
        self.scope.truncate(outer);
    }
}
