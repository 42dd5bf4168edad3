//! The values that a loop works on. They are built without loops, so that only the code under test is compiled.

use super::{Generator, mentions};

/// The containers, each defined only if the loop mentions it.
pub(super) const CONTAINERS: &[&str] = &[
    "xs",
    "ys",
    "zs",
    "ns",
    "ms",
    "ks",
    "grid",
    "cells",
    "flat",
    "order",
    "cs",
    "text",
    "raw_bytes",
    "pairs",
    "dots",
    "table",
    "box",
    "stack",
    "rest",
    "results",
    "out",
];

/// Containers that may stand in for each other.
pub(super) const ALIASES: &[(&str, &str)] =
    &[("zs", "xs"), ("zs", "ys"), ("ys", "xs"), ("ks", "ns"), ("ks", "ms"), ("cells", "grid")];

/// The scalars, with templates for their first values.
pub(super) const SCALARS: &[(&str, &[&str])] = &[
    ("k", &["{int_literal}", "1", "2"]),
    ("w", &["{float_literal}"]),
    ("near", &["Dot(3)"]),
    ("a", &["{int_literal}", "0"]),
    ("b", &["{int_literal}", "1"]),
    ("u", &["{float_literal}", "0.0", "0"]),
    ("v", &["{float_literal}"]),
    ("z", &["0j", "complex({float_literal}, 0.5)"]),
    ("total", &["0", "0", "0", "{int_literal}", "9223372036854770000"]),
    ("bits", &["0", "{int_literal}"]),
    ("product", &["1"]),
    ("amount", &["0.0", "0", "{float_literal}"]),
    ("most", &["0", "{int_literal}"]),
    ("least", &["math.inf", "{float_literal}", "1000"]),
    ("best", &["-math.inf", "0", "{float_literal}"]),
    ("where", &["-1", "None"]),
    ("score", &["0.0"]),
    ("last", &["0.0", "0.0", "0"]),
    ("answer", &["None"]),
    ("word", &["''"]),
    ("pair", &["(0, 1)"]),
];

impl Generator {
    /// Defines the containers that `code` mentions, and returns their names.
    pub(super) fn define_containers(&mut self, code: &[String]) -> Vec<&'static str> {
        let used: Vec<_> = CONTAINERS.iter().copied().filter(|name| mentions(code, name)).collect();
        for &name in &used {
            // A loop that stores into a tuple would end at once.
            let written = code.iter().map(|line| line.trim_start()).any(|line| line.starts_with(name));
            let value = self.container(name, written);
            self.write(&format!("{name} = {value}"));
            if value.starts_with("([") && self.chance(self.wild * 2.0) {
                self.spoil(name);
            }
        }
        for &(name, other) in ALIASES {
            if used.contains(&name) && used.contains(&other) && self.chance(0.08) {
                let copy = self.pick(&["", "", "[:]"]);
                self.write(&format!("{name} = {other}{copy}"));
            }
        }
        used
    }

    /// Plants one awkward item, so that a loop meets it part of the way through.
    pub(super) fn spoil(&mut self, name: &str) {
        let values: &[&str] = match name {
            "xs" | "ys" | "zs" => &["{awkward_float}", "{awkward_float}", "{stranger}"],
            "ns" | "ms" | "ks" => &["{awkward_int}", "{awkward_int}", "{stranger}"],
            _ => return,
        };
        let value = self.pick(values);
        self.write(&format!("{name}[{{position}}] = {value}"));
    }

    fn container(&mut self, name: &str, written: bool) -> String {
        let unusual = self.chance(0.2);
        match name {
            "xs" | "ys" | "zs" if unusual => match self.rng.u8(..6) {
                0 | 1 => format!("array('d', {})", self.repeated("{float_literal}")),
                2 => format!("array('f', {})", self.repeated("{float_literal}")),
                3 if !written && name != "zs" => format!("tuple({})", self.repeated("{float_literal}")),
                4 => "[0] * n".to_owned(),
                _ => self.repeated("{float_literal}, {int_literal}"),
            },
            "xs" | "ys" | "zs" => self.repeated("{float_literal}"),
            "ns" | "ms" | "ks" if unusual => match self.rng.u8(..6) {
                0 | 1 => format!("array('{}', range(-3, n - 3))", self.pick(&["q", "q", "l", "i", "h"])),
                2 => format!("array('{}', range(n))", self.pick(&["Q", "I", "H"])),
                3 if !written && name != "ks" => format!("tuple({})", self.repeated("{int_literal}")),
                4 => self.repeated("{int_literal}, ({int_literal} > 4)"),
                _ => "list(range(n, 0, -1))".to_owned(),
            },
            "ns" | "ms" | "ks" => self.repeated("{int_literal}"),
            "grid" | "cells" => self.rows(unusual),
            "flat" => "[0.0] * (5 * n)".to_owned(),
            "order" if unusual => "(list(range(-1, n // 2)) * 2)[:n]".to_owned(),
            "order" => "list(range(1, n, 2)) + list(range(0, n, 2))".to_owned(),
            "cs" => self.repeated("complex({float_literal}, {float_literal})"),
            "text" => format!("('{}' * n)[:n]", self.pick(&["the 3 quick foxes", "abba", "naïve 7 €", "a😀e1"])),
            "raw_bytes" => "bytearray(b'\\x00\\x07az\\x80\\xff\\x10' * n)[:n]".to_owned(),
            "pairs" => self.repeated("({int_literal}, {float_literal})"),
            "dots" if unusual => "(list(map(Dot, range(7))) * n)[:n]".to_owned(),
            "dots" => "list(map(Dot, range(n)))".to_owned(),
            "table" => "dict(zip(range(7), range(3, 99, 5)))".to_owned(),
            "box" => "SimpleNamespace(count={int_literal}, level={float_literal})".to_owned(),
            "stack" => self.pick(&["[]", "[{int_literal}, 2, 3]"]).to_owned(),
            "rest" => self.pick(&["iter(range(2 * n))", "iter([4, 5, 6] * n)", "steps(2 * n)"]).to_owned(),
            "results" => format!("[{}] * n", self.pick(&["0", "0", "0.0", "None"])),
            "out" => "[]".to_owned(),
            _ => unreachable!("`{name}` is not a container"),
        }
    }

    /// A list of `n` items. Its period is odd, so that no vector width divides it.
    fn repeated(&mut self, item: &str) -> String {
        let period = self.pick(&[3, 5, 7, 11]);
        format!("([{}] * n)[:n]", vec![item; period].join(", "))
    }

    fn rows(&mut self, unusual: bool) -> String {
        let (ragged, shared) = (unusual && self.chance(0.6), unusual && self.chance(0.4));
        let row = |extra| format!("[{}]", vec!["{float_literal}"; self.width + extra].join(", "));
        let rows = format!("([{}, {}, {}] * n)[:n]", row(0), row(usize::from(ragged)), row(0));
        if shared { rows } else { format!("list(map(list, {rows}))") }
    }
}
