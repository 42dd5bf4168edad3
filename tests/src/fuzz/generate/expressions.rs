//! The holes of templates, and the expressions that fill them.

use super::{Generator, Type};

/// Templates for one type of expression.
struct Forms {
    /// Read the data. They end the recursion.
    reads: &'static [&'static str],
    plain: &'static [&'static str],
    exotic: &'static [&'static str],
    /// Likely to raise or to change type.
    risky: &'static [&'static str],
}

#[rustfmt::skip]
const INT: Forms = Forms {
    reads: &["i", "i", "ns[i]", "ns[i]", "ns[{index}]", "ms[i]", "ms[{index}]", "k", "n"],
    plain: &[
        "({int} + {int})", "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} * {int})", "(-{int})",
        "({int} // {divisor})", "({int} % {divisor})", "({int} % {divisor})", "({int} & {int})", "({int} | {int})",
        "({int} ^ {int})", "(~int({int}))", "({int} >> {shift})", "({int} << {shift})", "({int} ** 2)", "abs({int})",
        "min({int}, {int})", "max({int}, {int})", "({int} if {bool} else {int})", "int({float})", "round({float})",
        "({int} + {bool})", "({int} * {int} % {modulus})", "({int} * {awkward_int} & {mask})", "mix({int}, {int})",
        "math.floor({float})", "divmod({int}, {divisor})[{bit}]",
    ],
    exotic: &[
        "len({ints})", "sum({ints})", "sum({int_items})", "sum(({int_items}), {int})", "max({ints}, default={int})",
        "min(({int_items}), default=0)", "max([{int}, {int}, {int}], key=abs)", "pow({int}, {shift}, {modulus})",
        "pow({int}, 3)", "math.gcd({int}, {int})", "math.isqrt(abs({int}))", "math.ceil({float})", "math.trunc({float})",
        "int({int}).bit_length()", "int({int}).bit_count()", "round({int}, -1)", "({int} or {int})", "({int} and {int})",
        "ord({char})", "len({text})", "len(str({int}))", "{ints}.count({int})", "({int}, {int}, {int})[{int} % 3]",
        "mix({int}, q={int})", "mix({int})", "descend({int} % 5, {int})", "noisy({int})", "shifted({int})",
        "sum(steps({int} % 4))", "next(steps({int} % 3), {int})", "len(set({ints}))", "(lambda p: p + {int})({int})",
        "table.get({int} % 7, {int})", "len(table)", "pairs[{index}][0]", "dots[{index}].tag", "box.count",
        "raw_bytes[{index}]", "math.prod({ints})", "int({bool})", "(+{int})", "sum(map(abs, {ints}))",
    ],
    risky: &[
        "({int} // {int})", "({int} % {int})", "({int} << {int} % 70 - 1)", "({int} ** ({int} % 4 - 1))",
        "({int} + {awkward_int})", "({int} * {awkward_int})", "({awkward_int} // {divisor})", "max({ints})",
        "({int} if {rarely} else {int})", "({stranger} if {rarely} else {int})", "{ints}[{int} % 4]",
        "{ints}.index({int})", "pow({int}, -1, {modulus})", "math.isqrt({int})", "table[{int} % 9]",
        "(1000 // (i - {position}))", "({awkward_int} - {int})", "({awkward_int} if {rarely} else {int})",
    ],
};

#[rustfmt::skip]
const FLOAT: Forms = Forms {
    reads: &["xs[i]", "xs[i]", "xs[{index}]", "ys[i]", "ys[{index}]", "w", "grid[i][{column}]", "grid[{index}][{column}]"],
    plain: &[
        "({float} + {float})", "({float} + {float})", "({float} - {float})", "({float} * {float})",
        "({float} * {float})", "({float} * {float} + {float})", "({float} / {float_divisor})", "({int} / {divisor})",
        "({int} * {float})", "({float} + {int})", "(-{float})", "abs({float})", "({float} ** 2)",
        "(abs({float}) ** 0.5)", "math.sqrt(abs({float}))", "min({float}, {float})", "max({float}, {float})",
        "({float} if {bool} else {float})", "float({int})", "({float} % {float_divisor})", "blend({float}, {float})",
        "({float} // {float_divisor})", "math.sin({float})", "math.exp(-abs({float}))", "math.log(abs({float}) + 1)",
    ],
    exotic: &[
        "sum({floats})", "sum({float_items})", "sum({floats}, {float})", "math.fsum({floats})",
        "max({floats}, default=0.0)", "min(({float_items}), default={float})", "max({float}, {int}, {float})",
        "round({float}, {bit} + 1)", "divmod({float}, {float_divisor})[{bit}]", "math.hypot({float}, {float})",
        "math.atan2({float}, {float})", "math.cos({float})", "math.tanh({float})", "math.fabs({float})",
        "math.fmod({float}, {float_divisor})", "math.copysign({float}, {int} % 3 - 1)", "math.radians({float})",
        "math.log2(abs({int}) + 1)", "math.log1p(abs({float}))", "math.fma({float}, {float}, {float})",
        "({float} ** 3)", "(abs({float}) ** 1.5)", "abs({complex})", "{complex}.real", "{complex}.imag",
        "({float} or {float})", "float({float})", "blend({float}, weight={float})", "blend(q={float}, p={float})",
        "pairs[{index}][1]", "dots[{index}].x", "dots[i].norm({float})", "box.level", "sum(grid[{index}])",
    ],
    risky: &[
        "({float} / {float})", "({float} % {float})", "({float} // {float})", "({int} / {int})", "math.sqrt({float})",
        "math.log({float})", "math.exp({float})", "math.acos({float})", "({float} ** 0.5)", "({float} ** -1)",
        "math.pow({float}, {float})", "({float} * {awkward_float})", "({float} + {awkward_float})", "{int}",
        "({stranger} if {rarely} else {float})", "({awkward_float} if {rarely} else {float})", "min({floats})",
        "({float} + {awkward_int})", "({awkward_int} / {divisor})", "(1.0 / (i - {position}))",
    ],
};

#[rustfmt::skip]
const BOOL: Forms = Forms {
    reads: &["(i % 3 == 1)", "(xs[i] > {float_literal})", "(ns[i] & 1 == 0)", "(i < {position})"],
    plain: &[
        "({int} {compare} {int})", "({float} {compare} {float})", "({float} {compare} {float})",
        "({int} {compare} {float})", "({int} % 3 == {bit})", "({bool} and {bool})", "({bool} or {bool})", "(not {bool})",
        "({int} < {int} <= {int})",
    ],
    exotic: &[
        "any({bool_items})", "all({bool_items})", "any({ints})", "all({floats})", "({int} in {ints})",
        "({float} in {floats})", "(NAN not in {floats})", "({floats} == {floats})", "({ints} {compare} {ints})",
        "(({int}, {float}) {compare} ({int}, {float}))", "({char} {compare} {char})", "({text} {compare} {text})",
        "({char} in 'aeiou')", "{char}.isdigit()", "math.isnan({float})", "math.isfinite({float})", "bool({float})",
        "(not {ints})", "isinstance({float}, int)", "(type({int}) is bool)", "({complex} == {float})",
        "({int} % 9 in table)", "({int} in range(2, 40, 3))", "({bool} ^ {bool})", "({float} is None)",
        "({int} in (1, 2, 3.0))",
    ],
    risky: &["({awkward_int} {compare} {awkward_float})", "({int} {compare} {awkward_float})", "({float} {compare} {awkward_int})"],
};

#[rustfmt::skip]
const COMPLEX: Forms = Forms {
    reads: &["cs[i]", "cs[{index}]", "complex(xs[i], w)"],
    plain: &[
        "complex({float}, {float})", "({complex} + {complex})", "({complex} * {complex})", "({complex} - {float})",
        "({float} * {complex})", "({complex} + {int})", "(-{complex})", "({complex} / {float_divisor})",
    ],
    exotic: &["{complex}.conjugate()", "({complex} ** 2)", "({complex} / complex({float}, 1.5))"],
    risky: &["({complex} / {complex})", "({float} / {complex})", "({complex} ** {complex})"],
};

/// Holes that are filled from one list of templates.
#[rustfmt::skip]
const CHOICES: &[(&str, &[&str])] = &[
    ("compare", &["<", "<", ">", ">", "<=", ">=", "==", "!="]),
    ("bit", &["0", "1"]),
    ("divisor", &["2", "3", "7", "8", "10", "(-3)", "(-1)", "1000", "({int} | 1)", "({int} % 5 + 1)", "(-1 - abs({int}))"]),
    ("float_divisor", &["2", "3.0", "0.1", "(-2.5)", "(abs({float}) + 0.5)"]),
    ("shift", &["1", "3", "7", "13", "31", "32", "({int} & 7)", "({int} & 7)", "({int} % 70)"]),
    ("modulus", &["97", "1009", "65536", "1000003", "1000000007", "2305843009213693951", "9223372036854775783"]),
    ("mask", &["255", "65535", "0x7FFFFFFF", "0xFFFFFFFF", "0x7FFFFFFFFFFFFFFF", "0xFFFFFFFFFFFFFFFF"]),
    ("rarely", &["(i == {position})", "(i == {position})", "(i > {position})", "({int} % 23 == 7)"]),
    ("char", &["text[i]", "text[{index}]", "'e'", "chr(97 + {int} % 26)"]),
    ("text", &["{char}", "text[i:i + 3]", "text[-{bit} - 2:]", "({char} + {char})", "str({int} % 100)", "'ab'", "''"]),
    ("ints", &[
        "[{int}, {int}, {int}]", "[{int_items}]", "list(ns[i:i + 3])", "list(ms[{index}:][:4])", "list(ns[-3:])",
        "list(ns[i::-1][:3])", "([{int}] * ({int} % 4))", "list(range({int} % 4))", "([{int}] + [{int}, {int}])",
        "sorted([int({int}), int({int}), int({int})])", "list(reversed([{int}, {int}]))", "list(filter(None, [{int}, 0]))",
    ]),
    ("floats", &[
        "[{float}, {float}, {float}]", "[{float_items}]", "list(xs[i:i + 3])", "list(ys[:8:3])", "grid[{index}][:]",
        "[{float}, {int}]", "[1e16, {float}, -1e16]", "list(map(float, [{int}, {int}]))",
    ]),
];

#[rustfmt::skip]
const INDEXES: &[&str] = &[
    "i", "i - 1", "-i", "-1 - i", "n - 1 - i", "(i + 1) % n", "i // 2", "0", "-1", "order[i]", "{int} % n", "(i * 7 + k) % n",
];
const RISKY_INDEXES: &[&str] = &["i + 1", "i + k", "2 * i", "-2 - i", "i - k", "{int}", "i > 3"];

impl Generator {
    /// Replaces each `{hole}`. Expressions nest at most `depth` more levels.
    pub(super) fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('{') {
            let (hole, after) = after.split_once('}').expect("a hole is closed");
            text += before;
            text += &self.hole(hole, depth);
            rest = after;
        }
        text + rest
    }

    /// An expression that is safe to store where it will be read again: its size in bits cannot double each time.
    pub(super) fn bounded(&mut self, kind: Type) -> String {
        let text = self.expression(kind, 2);
        let reducers: &[&str] = match kind {
            Type::Int => &[" % {modulus}", " % {modulus}", " % 1009 - 500", " & {mask}"],
            // A float variable may hold an int.
            Type::Float => &[" * 0.5", " / 3", " - 0.0", " * 0.99"],
            Type::Complex => &[""],
        };
        if !may_grow(&text) {
            return text;
        }
        let huge = kind == Type::Int && self.chance(self.wild);
        let reducer = if huge { " % 1180591620717411303449" } else { self.pick(reducers) };
        format!("({text}{})", self.fill(reducer, 0))
    }

    pub(super) fn expression(&mut self, kind: Type, depth: u32) -> String {
        if depth > 0 && self.chance(0.8) {
            return self.compound(forms(kind), depth);
        }
        let visible: Vec<_> = self.scope.iter().filter(|variable| variable.kind == kind).collect();
        if !visible.is_empty() && self.rng.f64() < 0.5 {
            // The newest variables most often, so that few assignments are dead.
            let place = self.rng.usize(..visible.len()).max(self.rng.usize(..visible.len()));
            return visible[place].name.clone();
        }
        if self.sees_data && self.chance(0.7) {
            return self.fill_one_of(forms(kind).reads, 0);
        }
        match kind {
            Type::Int => self.int_literal(),
            Type::Float => self.float_literal(),
            Type::Complex => self.fill("complex({float_literal}, {float_literal})", 0),
        }
    }

    fn hole(&mut self, name: &str, depth: u32) -> String {
        match name {
            "int" => self.expression(Type::Int, depth),
            "float" => self.expression(Type::Float, depth),
            "complex" => self.expression(Type::Complex, depth),
            "bool" if depth == 0 && self.sees_data => self.fill_one_of(BOOL.reads, 0),
            "bool" if depth == 0 => self.fill("({int} {compare} {float})", 0),
            "bool" => self.compound(&BOOL, depth),
            "bounded_int" => self.bounded(Type::Int),
            "bounded_float" => self.bounded(Type::Float),
            "int_literal" => self.int_literal(),
            "float_literal" => self.float_literal(),
            "awkward_int" => self.awkward_int(),
            "awkward_float" => self.awkward_float(),
            "stranger" => self.stranger(),
            "position" => self.rng.usize(..self.size).to_string(),
            "column" => self.column(),
            "index" if self.chance(self.wild) => self.fill_one_of(RISKY_INDEXES, 0),
            "index" => self.fill_one_of(INDEXES, 0),
            "int_items" => self.items("{int}", depth),
            "float_items" => self.items("{float}", depth),
            "bool_items" => self.items("{bool}", depth),
            _ => {
                let choices = CHOICES.iter().find(|(hole, _)| *hole == name);
                let (_, templates) = choices.unwrap_or_else(|| panic!("there is no hole named `{name}`"));
                self.fill_one_of(templates, depth.saturating_sub(1))
            }
        }
    }

    fn compound(&mut self, forms: &Forms, depth: u32) -> String {
        let unusual =
            if self.chance(self.wild) { Some(forms.risky) } else { self.chance(self.exotic).then_some(forms.exotic) };
        // Unusual forms read the data, and a helper that called a helper might never return.
        let mut template = self.pick(unusual.filter(|_| self.sees_data).unwrap_or(forms.plain));
        while !self.sees_data && (template.starts_with("mix(") || template.starts_with("blend(")) {
            template = self.pick(forms.plain);
        }
        self.fill(template, depth - 1)
    }

    fn fill_one_of(&mut self, templates: &[&str], depth: u32) -> String {
        let template = self.pick(templates);
        self.fill(template, depth)
    }

    /// An index into a row: an inner loop's counter if there is one.
    fn column(&mut self) -> String {
        match self.scope.iter().rfind(|variable| variable.name.starts_with('j')) {
            Some(counter) if self.rng.f64() < 0.8 => counter.name.clone(),
            _ => self.pick(&["0", "1", "-1"]).to_owned(),
        }
    }

    /// The inside of a comprehension or generator expression.
    fn items(&mut self, element: &str, depth: u32) -> String {
        let outer = self.scope.len();
        let clause = self.short_iteration();
        let element = self.fill(element, depth.min(1));
        let filter = if self.chance(0.3) { self.fill(" if {bool}", 1) } else { String::new() };
        self.scope.truncate(outer);
        format!("{element} {clause}{filter}")
    }
}

/// Whether the expression's value could have many more bits than the variables that it reads.
pub(super) fn may_grow(expression: &str) -> bool {
    ["*", "<<", "pow", "prod", "mix", "blend", "norm", "wide", "descend", "shifted"]
        .iter()
        .any(|s| expression.contains(s))
}

fn forms(kind: Type) -> &'static Forms {
    match kind {
        Type::Int => &INT,
        Type::Float => &FLOAT,
        Type::Complex => &COMPLEX,
    }
}
