//! The functions and classes that a loop may call.

use super::Type::{Float, Int};
use super::{Generator, Type, mentions};

/// Helpers of a fixed shape, by the name that calls for them.
#[rustfmt::skip]
const FIXED: &[(&str, &str)] = &[
    ("descend", "def descend(depth, p):\n    return p if depth <= 0 else descend(depth - 1, p + depth) + {int_literal}"),
    ("noisy", "calls = 0\ndef noisy(p):\n    global calls\n    calls += 1\n    return p + calls"),
    ("shifted", "def adder(by):\n    return lambda p: p + by\nshifted = adder({int_literal})"),
    ("counter", "def counting(at):\n    def step():\n        nonlocal at\n        at += 1\n        return at\n    return step\n\
                 counter = counting({int_literal})"),
    ("steps", "def steps(count):\n    for step in range(count):\n        yield step"),
    ("bump", "def bump(items, at, by=1):\n    items[at] += by"),
    ("rescale", "def rescale(to):\n    global SCALE\n    SCALE = to"),
    ("Dot", "class Dot(SimpleNamespace):\n    def __init__(self, tag):\n        \
             self.tag, self.x, self.y = tag, tag / 4, {float_literal}\n    \
             def norm(self, by):\n        return self.x * self.x + by\n    def move(self, by):\n        self.x += by"),
    ("Dot", "if {int_literal} % 2:\n    class Dot:\n        __init__, norm, move = Dot.__init__, Dot.norm, Dot.move\n        \
             def __repr__(self):\n            return repr(vars(self))"),
];

impl Generator {
    /// Defines the helpers that `code` mentions.
    pub(super) fn define_helpers(&mut self, code: &[String]) {
        self.sees_data = false;
        if mentions(code, "mix") {
            self.pure_function("def mix(p, q={int_literal}):", &["p", "q", "SCALE"], Int);
        }
        if mentions(code, "blend") {
            self.pure_function("def blend(p, q=1.5, *, weight={float_literal}):", &["p", "q", "weight"], Float);
        }
        for (name, template) in FIXED {
            if mentions(code, name) {
                self.write(template);
            }
        }
    }

    fn pure_function(&mut self, header: &str, variables: &[&str], kind: Type) {
        self.scope.clear();
        self.block(header, |this| {
            for name in variables {
                this.declare(name, kind, *name != "SCALE");
            }
            match this.rng.u8(..4) {
                0 => {
                    let value = this.expression(kind, 1);
                    this.write(&format!("if {{bool}}:\n    return {value}"));
                }
                1 => this.block("for turn in range(3):", |this| {
                    this.declare("turn", Int, false);
                    this.update();
                }),
                _ => {}
            }
            let value = this.expression(kind, 2);
            this.write(&format!("return {value}"));
        });
    }
}
