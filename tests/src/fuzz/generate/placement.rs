//! Puts the loop in a module, a function, a closure or a generator, and calls it.

use super::Type::{Float, Int};
use super::data::{ALIASES, SCALARS};
use super::{Generator, mentions};

/// Where the loop's variables live.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    Module,
    Locals,
    Globals,
    Closure,
    Generator,
}

impl Generator {
    pub(super) fn program(mut self) -> String {
        let placement = match self.rng.u8(..20) {
            0..3 => Placement::Module,
            3..5 => Placement::Globals,
            5..7 => Placement::Closure,
            7 if !self.independent => Placement::Generator,
            _ => Placement::Locals,
        };
        let loops = self.aside(|this| this.loops(placement));
        self.sees_data = false;
        let mut containers = Vec::new();
        let data = self.aside(|this| containers = this.define_containers(&loops));

        self.write("import math\nfrom array import array\nfrom types import SimpleNamespace");
        if ["it", "operator", "partial", "reduce"].iter().any(|name| mentions(&loops, name)) {
            self.write(super::pipelines::IMPORTS);
        }
        self.write(&format!("n, WIDTH, SCALE = {}, {}, {{int_literal}}", self.size, self.width));
        self.define_helpers(&[data.as_slice(), &loops].concat());
        self.lines.extend(data);
        self.place(placement, &loops, &containers);
        self.lines.join("\n") + "\n"
    }

    fn loops(&mut self, placement: Placement) {
        self.sees_data = true;
        self.may_return = placement != Placement::Module;
        self.may_yield = placement == Placement::Generator;
        if !self.independent {
            for (name, kind) in [("a", Int), ("b", Int), ("u", Float), ("v", Float)] {
                self.declare(name, kind, true);
            }
        }
        let loops = |this: &mut Self| {
            this.main_loop();
            if this.chance(0.12) {
                this.main_loop();
            }
        };
        if self.size < 60 && self.chance(0.15) {
            // A few run long enough for `auto` to take them over part of the way through.
            let epochs = if self.size.is_multiple_of(3) { 60 } else { 3 };
            self.block(&format!("for epoch in range({epochs}):"), loops);
        } else {
            loops(self);
        }
    }

    fn place(&mut self, placement: Placement, loops: &[String], containers: &[&str]) {
        let scalars: Vec<_> = SCALARS.iter().filter(|(name, _)| mentions(loops, name)).collect();
        let state: Vec<_> = scalars.iter().map(|(name, _)| *name).chain(["i"]).collect();
        let state = state.join(", ");
        let parameters = [containers, &["n"]].concat().join(", ");
        let initialise = |this: &mut Self| {
            this.write("i = 0");
            for (name, values) in &scalars {
                let value = this.pick(values);
                this.write(&format!("{name} = {value}"));
            }
        };
        let write_loops = |this: &mut Self| loops.iter().for_each(|line| this.write(line));
        // A comprehension may rebind `out`.
        let result = if containers.contains(&"out") { format!("{state}, out") } else { state.clone() };
        match placement {
            Placement::Module => {
                initialise(self);
                return write_loops(self);
            }
            Placement::Globals => {
                initialise(self);
                self.block("def work():", |this| {
                    this.write(&format!("global {state}, {parameters}"));
                    write_loops(this);
                });
                return self.call("work", containers);
            }
            Placement::Closure => self.block(&format!("def work({parameters}):"), |this| {
                initialise(this);
                this.block("def inner():", |this| {
                    this.write(&format!("nonlocal {state}, {parameters}"));
                    write_loops(this);
                });
                this.write(&format!("return inner(), {result}"));
            }),
            Placement::Locals => self.block(&format!("def work({parameters}):"), |this| {
                initialise(this);
                write_loops(this);
                this.write(&format!("return {result}"));
            }),
            Placement::Generator => {
                self.block(&format!("def produce({parameters}):"), |this| {
                    initialise(this);
                    write_loops(this);
                    this.write(&format!("yield {result}"));
                });
                let consumer = self.pick(&["list(produce(...))", "[item for item in produce(...)]"]);
                self.write(&format!("def work(...):\n    return {consumer}").replace("...", &parameters));
            }
        }
        self.call(&format!("work, {parameters}"), containers);
    }

    /// Calls the function, and perhaps again after breaking something that its compiled code assumed.
    fn call(&mut self, arguments: &str, containers: &[&str]) {
        let call = format!("attempt({arguments})");
        self.write(&call);
        if self.size > 100 || self.chance(0.6) {
            return;
        }
        let aliases = ALIASES.iter().filter(|(name, other)| containers.contains(name) && containers.contains(other));
        match (self.rng.u8(..4), self.rng.choice(aliases.collect::<Vec<_>>()), self.rng.choice(containers)) {
            (0, Some((name, other)), _) => self.write(&format!("{name} = {other}")),
            (1 | 2, _, Some(name @ (&"xs" | &"ys" | &"zs" | &"ns" | &"ms" | &"ks"))) => {
                self.write(&format!("{name} = list({name})"));
                self.spoil(name);
            }
            _ => {
                self.write_one_of(&["n //= 2", "n = 0", "SCALE = {stranger}", "WIDTH -= 1", "abs = math.fabs", "pass"])
            }
        }
        self.write(&call);
    }
}
