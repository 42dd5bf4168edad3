//! The statements of a loop's body.

use super::expressions::may_grow;
use super::{Generator, Type};

/// Writes that leave iterations independent. No expression reads `out`, `results`, `total` or `product`.
#[rustfmt::skip]
const INDEPENDENT: &[&str] = &[
    "zs[i] = {bounded_float}", "zs[i] = {bounded_float}", "zs[i] += {bounded_float}", "zs[-1 - i] = {bounded_float}",
    "ks[i] = {bounded_int}", "ks[i] = {bounded_int}", "ks[i] ^= {bounded_int}", "ks[n - 1 - i] += {bounded_int}",
    "cells[i][{column}] = {bounded_float}", "cells[i][{column}] -= {bounded_float}", "results[i] = {int}",
    "results[i] = {float}", "results[i] = {bool}", "total += {int}", "total += {int}", "total -= {int}",
    "total += {bool}", "bits ^= {int}", "bits |= {int}", "amount += {float}", "amount += {float}",
    "most = max(most, {int})", "least = min(least, {float})", "if {bool}:\n    total += 1", "if {bool}:\n    last = {float}",
    "score = {float}\nif score > best:\n    best = score\n    where = i",
    "score = {float}\nif score <= least:\n    least, where = score, i",
    "out.append({int})", "out.append({float})", "if {bool}:\n    out.append({float})", "flat[i * 5 + {column} % 5] = {float}",
];

#[rustfmt::skip]
const INDEPENDENT_EXOTIC: &[&str] = &[
    "out.append(({int}, {float}))", "out.append({floats})", "out.extend({ints})", "out.append({text})",
    "results[i] = {complex}", "results[i] = {ints}", "results[i] = (i, {float})", "results[i] = None",
    "dots[i].y = {bounded_float}", "raw_bytes[i] = {int} & 255", "cells[i] = [{bounded_float}] * 5",
    "product = product * {int} % {modulus}", "product *= {float} / 7", "if {rarely}:\n    print(i, {float})",
    "zs[order[i]] = {bounded_float}", "zs[i], ks[i] = {bounded_float}, {bounded_int}",
];

/// Writes that another iteration may see.
#[rustfmt::skip]
const DEPENDENT: &[&str] = &[
    "zs[{index}] = {bounded_float}", "zs[i] = zs[{index}] * 0.5 + {bounded_float}", "xs[{index}] = {bounded_float}",
    "ks[{index}] += {bounded_int}", "ks[i] = ks[i - 1] + {bounded_int}", "ns[{index}] = {bounded_int}",
    "cells[{index}][{column}] += {bounded_float}", "grid[{index}][{column}] = {bounded_float}",
    "xs[i], xs[i - 1] = xs[i - 1], xs[i]", "a = {bounded_int}", "a += {bounded_int}", "a, b = b, a + {bounded_int}",
    "u = {bounded_float}", "u += {bounded_float}", "u, v = v, {bounded_float}", "results[i] = total",
    "zs[i] = last", "results[{index}] = len(out)", "b = b * 3 + 1 if b < 1e30 else 1",
];

#[rustfmt::skip]
const DEPENDENT_EXOTIC: &[&str] = &[
    "if len(stack) < 9:\n    stack.append({bounded_int})", "if stack:\n    a = stack.pop()", "if stack:\n    a += stack.pop(0)",
    "if len(stack) < 9:\n    stack.insert({int} % 5 - 2, {bounded_int})", "if len(stack) < 9:\n    stack += [{bounded_int}, i]",
    "stack.reverse()", "stack[1:3] = [{bounded_int}]", "del stack[::2]", "stack = stack[-3:] + [{bounded_int}]",
    "if {rarely}:\n    stack.clear()", "if i % 5 in stack:\n    stack.remove(i % 5)", "stack.sort(key=str)",
    "out.append(stack.copy())", "if {rarely}:\n    out.append(stack)", "if len(xs) < n + 9:\n    xs.append({bounded_float})",
    "if {rarely}:\n    xs.pop()", "xs, ys = ys, xs", "cells[i], cells[0] = cells[0], cells[i]", "cells[i] = grid[{index}]",
    "if len(grid[i]) < 7:\n    grid[i].append({bounded_float})", "zs[i:i + 1] = zs[:1]",
    "table[{int} % 7] = {bounded_int}", "table[i % 5] = table.get(i % 5, 0) + 1", "a = table.pop({int} % 7, b)",
    "table.setdefault({int} % 11, i)", "box.count += {bounded_int}", "box.level = {bounded_float}",
    "dots[{index}].x += {bounded_float}", "dots[i].move({bounded_float})", "word = (word + {text})[-9:]",
    "pair = (pair[1], {bounded_int})", "a, b = pair", "a, u = pairs[{index}]", "a, *stack = [{bounded_int}, i, b]",
    "a, b = (e % 7 for e in ({bounded_int}, {bounded_int}))", "u, v = map(abs, grid[{index}][:2])", "a, b = steps(2 + ({rarely}))",
    "for j in range(WIDTH):\n    if {bool}:\n        cells[i][j] = cells[i][2] * 0.5 + grid[0][j]",
    "near.x += 1.0\ndots[i], near = near, dots[i]", "near, dots[0].y = dots[i], near.y + 0.5",
    "if pairs[i] is pairs[i]:\n    a, u = pairs[{index}]", "if xs is not ys:\n    pair = (pair[1], pairs[i][0])",
    "a, b = divmod({bounded_int}, {divisor})", "z = z * z / 4 + {complex}", "a += next(rest, 0)", "a = counter()",
    "if (b := {bounded_int}) > a:\n    a = b", "bump(ks, {index}, {bounded_int})",
    "match {int} % 4:\n    case 0:\n        a += 1\n    case 1 | 2:\n        u -= 0.5",
];

#[rustfmt::skip]
const RISKY: &[&str] = &[
    "if {rarely}:\n    total = {stranger}", "if {rarely}:\n    zs[i] = {stranger}", "if {rarely}:\n    ks[i] = {stranger}",
    "if {rarely}:\n    total += {awkward_int}", "if {rarely}:\n    raise ValueError(i)", "assert not {rarely}",
    "total += {awkward_int}", "amount += {awkward_float}", "zs[i] = {awkward_float}", "ks[i] = {awkward_int}",
    "if {rarely}:\n    k = {stranger}", "if {rarely}:\n    w = {stranger}", "raw_bytes[i] = {int} % 260",
    "if {rarely}:\n    a, b = {ints}\n    a = b = 1", "if {rarely}:\n    del last\nlast = last", "if {rarely}:\n    rescale({stranger})",
];

const CAUGHT: &[&str] =
    &["ZeroDivisionError", "(IndexError, KeyError)", "(TypeError, ValueError)", "ArithmeticError", "Exception"];

impl Generator {
    /// A few statements, the last of which has an effect. Blocks nest at most `depth` more levels.
    pub(super) fn body(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(depth / 2..=depth + 1) {
            self.statement(depth);
        }
        self.effect();
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..if depth == 0 { 10 } else { 20 }) {
            0..5 => self.temporary(),
            5..9 => self.effect(),
            9 => self.early_exit(),
            10..14 => self.branch(depth - 1),
            14 if self.chance(self.exotic * 3.0 + self.wild * 3.0) => self.handler(depth - 1),
            _ if self.inner_loops < 1 + usize::from(self.size < 40) => self.inner_loop(depth - 1),
            _ => self.temporary(),
        }
    }

    pub(super) fn temporary(&mut self) {
        let kind = match self.rng.u8(..16) {
            0 => Type::Complex,
            1..8 => Type::Int,
            _ => Type::Float,
        };
        let mut value = self.expression(kind, 2);
        if value.contains("wide") {
            value = self.bounded(kind);
        }
        // The name carries the warning, so that whatever is made from it is reduced in turn.
        let name = self.fresh(if may_grow(&value) { "wide" } else { "t" });
        self.write(&format!("{name} = {value}"));
        self.declare(&name, kind, true);
    }

    /// Changes a variable that was set before this block, if there is one.
    pub(super) fn update(&mut self) -> bool {
        let assignable: Vec<_> = self.scope.iter().filter(|variable| variable.assignable).cloned().collect();
        let Some(variable) = self.rng.choice(assignable) else { return false };
        let (operator, value) = (self.pick(&["=", "+=", "+=", "-="]), self.bounded(variable.kind));
        self.write(&format!("{} {operator} {value}", variable.name));
        true
    }

    fn effect(&mut self) {
        if self.indent > 1 && self.chance(0.4) && self.update() {
            return;
        }
        let dependent = self.chance(if self.independent { 0.03 } else { 0.6 });
        let templates = match (dependent, self.chance(self.exotic * 2.0)) {
            _ if self.chance(self.wild / 2.0) => RISKY,
            (false, false) => INDEPENDENT,
            (false, true) => INDEPENDENT_EXOTIC,
            (true, false) => DEPENDENT,
            (true, true) => DEPENDENT_EXOTIC,
        };
        self.write_one_of(templates);
        if self.may_yield && self.chance(0.5) {
            self.write_one_of(&["yield {int}", "yield i, {float}", "yield from steps(i % 3)"]);
        }
    }

    fn early_exit(&mut self) {
        let leaves_inner_loop = self.inner_loops > 0 && self.chance(0.7);
        match self.rng.u8(..4) {
            _ if leaves_inner_loop => self.write("if {bool}:\n    break"),
            0 => self.write("if {rarely}:\n    break"),
            1 if self.may_return => self.write("if {rarely} and {bool}:\n    return i, {float}"),
            _ => self.write("if {bool}:\n    continue"),
        }
    }

    fn branch(&mut self, depth: u32) {
        self.block("if {bool}:", |this| this.body(depth));
        if self.chance(0.15) {
            self.block("elif {bool}:", |this| this.body(0));
        }
        if self.chance(0.5) {
            self.block("else:", |this| this.body(0));
        }
    }

    fn handler(&mut self, depth: u32) {
        self.block("try:", |this| {
            let wild = std::mem::replace(&mut this.wild, 0.3);
            this.body(depth);
            this.wild = wild;
        });
        let caught = self.pick(CAUGHT);
        self.block(&format!("except {caught}:"), |this| this.body(0));
        match self.rng.u8(..5) {
            0 => self.block("else:", Self::effect),
            1 => self.block("finally:", Self::effect),
            _ => {}
        }
    }
}
