//! Writes one random loop program.
//!
//! Code comes from templates with typed holes, such as `zs[i] = {float}`. The loop is written first, with a fixed cast
//! of names; then the data and helpers that it mentions are defined above it.
//!
//! Every program ends quickly, whatever types its variables take on. Loops have bounded trips, lists grow only under a
//! test of their length, and a product is reduced before it is stored where it could be multiplied again.

mod data;
mod expressions;
mod helpers;
mod literals;
mod loops;
mod pipelines;
mod placement;
mod statements;

use fastrand::Rng;

/// Ends a line without which a loop would not end, so that shrinking leaves it.
pub const KEEP: &str = "# keep";

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let independent = rng.f64() < 0.55;
    let generator = Generator {
        independent,
        exotic: if independent && rng.f64() < 0.8 { 0.0 } else { [0.0, 0.1, 0.3][rng.usize(..3)] },
        wild: [0.0, 0.0, 0.02, 0.06, 0.2][rng.usize(..5)],
        size: match rng.u8(..20) {
            0 => rng.usize(1..4),
            1..4 => rng.usize(100..=300),
            _ => rng.usize(20..80),
        },
        width: rng.usize(2..6),
        rng,
        ..Generator::default()
    };
    generator.program()
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Float,
    Complex,
}

#[derive(Clone)]
struct Variable {
    name: String,
    kind: Type,
    assignable: bool,
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    /// Whether the main loop's iterations are meant to be independent. Aliases and the odd statement may spoil that.
    independent: bool,
    /// The chance of reaching beyond arithmetic on numbers and lists.
    exotic: f64,
    /// The chance of an awkward value or an unguarded operation.
    wild: f64,
    /// The length of the data, which the program calls `n`.
    size: usize,
    /// The length of a row.
    width: usize,

    lines: Vec<String>,
    indent: usize,
    /// The variables that hold a value here.
    scope: Vec<Variable>,
    names_made: usize,
    /// How many loops lie between here and the main loop.
    inner_loops: usize,
    /// Whether `i` and the data can be seen from here, as they cannot in a helper.
    sees_data: bool,
    may_return: bool,
    may_yield: bool,
}

impl Generator {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("{stem}{}", self.names_made)
    }

    fn declare(&mut self, name: &str, kind: Type, assignable: bool) {
        self.scope.push(Variable { name: name.to_owned(), kind, assignable });
    }

    /// Fills a template's holes and writes its lines.
    fn write(&mut self, template: &str) {
        for line in self.fill(template, 2).lines() {
            self.lines.push(format!("{:indent$}{line}", "", indent = 4 * self.indent));
        }
    }

    fn write_one_of(&mut self, templates: &[&str]) {
        let template = self.pick(templates);
        self.write(template);
    }

    /// Writes a header and an indented block, whose variables are not used after it.
    fn block(&mut self, header: &str, body: impl FnOnce(&mut Self)) {
        self.write(header);
        let outer = self.scope.len();
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.scope.truncate(outer);
    }

    /// The lines that `write` writes, kept apart from the rest.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Vec<String> {
        let outer = (std::mem::take(&mut self.lines), std::mem::take(&mut self.indent));
        write(self);
        self.indent = outer.1;
        std::mem::replace(&mut self.lines, outer.0)
    }
}

pub fn mentions(lines: &[impl AsRef<str>], name: &str) -> bool {
    lines.iter().any(|line| line.as_ref().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name))
}
