//! Writes a whole shader: the declarations, the entry point around a thread's function, and the routines that they call.

use std::fmt::Write;

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::grid::{Shape, Thread};
use pyp_analyzer::ir::{Class, Op, Ty};

use super::bindings::Bindings;
use super::parameters::Parameters;
use super::{Abilities, Failure, GROUP, body, groups, operations, results};

/// Functions, with a blank line between them and each after those that it calls.
const LIBRARY: [&str; 2] = [include_str!("integers.wgsl"), include_str!("floats.wgsl")];
/// The iterations of its loops that one thread may run. That takes about a second.
const FUEL: u32 = 1 << 24;

/// lavapipe ends all loops once they have run 65,535 iterations between them, so it then ends this one too.
const CANARY: &str = "    var turns = 0li;
    loop {
        if turns >= p.zero + 2li { break; }
        turns += 1li;
    }
";

pub struct Scope<'a> {
    pub thread: &'a Thread,
    pub shape: &'a Shape,
    pub bindings: &'a Bindings,
    pub parameters: &'a Parameters,
    pub rows: Class,
    pub has_logs: bool,
    pub abilities: Abilities,
}

pub fn write(scope: &Scope<'_>) -> String {
    let [globals, before, after] = results::write(scope.thread);
    let (declarations, coordinates, body) = (declarations(scope), groups::coordinates(scope.shape), body::write(scope));
    // Long threads are not started in vain.
    let has_loops = !Cfg::new(&scope.thread.func).loops.is_empty();
    let unless_failed = if has_loops { " && atomicLoad(&results[0]) == 0lu" } else { "" };
    let mut failures = vec![("!ok", Failure::Guard), ("fuel < 0", Failure::TooLong), ("!as_guessed", Failure::Ragged)];
    failures.extend(scope.abilities.cuts_loops.then_some(("turns != p.zero + 2li", Failure::Cut)));
    let report =
        |(test, failure): (&str, Failure)| format!("    if {test} {{ atomicOr(&results[0], {}lu); }}\n", failure as u8);
    let failures: String = failures.into_iter().map(report).collect();
    let canary = if scope.abilities.cuts_loops { CANARY } else { "" };
    let mut text = format!(
        "{declarations}
var<private> ok = true;
var<private> as_guessed = true;
var<private> fuel = {FUEL}i;
{globals}
fn work(group: u32, local: u32) {{
{coordinates}{body}}}

@compute @workgroup_size({GROUP})
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) count: vec3<u32>,
        @builtin(local_invocation_index) local: u32) {{
    let group = id.y * count.x + id.x;
{before}    if group < u32(p.groups) && local < u32(p.width){unless_failed} {{ work(group, local); }}
{canary}{after}{failures}}}
"
    );
    for function in LIBRARY.iter().flat_map(|file| file.trim_end().split("\n\n")).collect::<Vec<_>>().into_iter().rev()
    {
        let name = function.lines().find_map(|line| Some(line.strip_prefix("fn ")?.split_once('(')?.0));
        if name.is_some_and(|name| calls(&text, name)) {
            let _ = writeln!(text, "\n{function}");
        }
    }
    if text.contains("f64") { format!("enable wgpu_f64;\n\n{text}") } else { text }
}

fn calls(text: &str, name: &str) -> bool {
    let is_in_a_name = |start: usize| text[..start].ends_with(|it: char| it == '_' || it.is_alphanumeric());
    text.match_indices(&format!("{name}(")).any(|(start, _)| !is_in_a_name(start))
}

fn declarations(scope: &Scope<'_>) -> String {
    let (func, mut text) = (&scope.thread.func, format!("struct Parameters {{\n{}", groups::fields(scope.shape)));
    for (field, &(value, _)) in scope.parameters.fields.iter().enumerate() {
        let _ = match (func[value].op, func[value].ty) {
            (Op::Const(bits), Ty::Float) => writeln!(text, "    u{field}: f64, // {:?}", f64::from_bits(bits)),
            (_, Ty::Float) => writeln!(text, "    u{field}: f64,"),
            _ => writeln!(text, "    u{field}: i64,"),
        };
    }
    text.push_str("}\n\n@group(0) @binding(0) var<uniform> p: Parameters;\n");
    let mut declare = |number: usize, is_written: bool, name: &str, element: &str| {
        let access = if is_written { "read_write" } else { "read" };
        let _ = writeln!(text, "@group(0) @binding({number}) var<storage, {access}> {name}: array<{element}>;");
    };
    declare(1, true, "results", "atomic<u64>");
    if scope.has_logs {
        declare(2, true, "rows", "u64");
    }
    if !scope.bindings.routes.is_empty() {
        declare(3, false, "heads", "u64");
    }
    for (index, binding) in scope.bindings.all.iter().enumerate() {
        declare(4 + index, binding.shared, &format!("b{index}"), operations::element_type(binding));
    }
    text
}
