//! How threads' outputs become the kernel's results: the shader's half, and the host's.
//!
//! The results are a word of failures, two words for each last value and one for each stamp, and then a word for each
//! reduction from each workgroup. Each half of a last value goes under its thread's stamp, so an atomic maximum keeps
//! the latest. The reductions are joined by the host, in order.

use std::fmt::Write;

use pyp_analyzer::grid::{Output, Thread};
use pyp_analyzer::ir::{Binary, End, Storage, Ty};
use pyp_analyzer::kernel::{Variable, combine, identity};

use super::operations::{as_word, binary, from_word, type_name};
use super::{GROUP, Places};
use crate::seq::{Layout, Seq};

/// Sums stay below this, as those of a strip's chunks do.
const LARGEST_SUM: u128 = 1 << 62;

/// Why iterations must be run again, on the CPU. The numbers are bits of the first result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// An error, an early exit, or something else that only the CPU can do.
    Guard = 1,
    /// The adapter ended a loop early.
    Cut = 2,
    /// One iteration is too much for a dispatch.
    TooLong = 4,
    /// An inner loop was not as long as was guessed.
    Ragged = 8,
}

pub struct Finished {
    /// What a chunk on the CPU would return, but for its counters.
    pub words: Vec<u64>,
    pub logs: Vec<Seq>,
}

impl Failure {
    pub fn of(word: u64) -> Option<Failure> {
        // Each may lead to those after it.
        [Failure::Cut, Failure::Ragged, Failure::TooLong, Failure::Guard].into_iter().find(|&it| word & it as u64 != 0)
    }
}

/// The type of each output.
pub fn types(thread: &Thread) -> Vec<Ty> {
    let done = thread.func.blocks.values().find(|block| matches!(block.end, End::Return(_)));
    let values = done.map_or(&[][..], |block| block.end.values());
    (0..thread.outputs.len()).map(|index| values.get(index).map_or(Ty::Int, |&value| thread.func[value].ty)).collect()
}

/// The first word of an output that is not a reduction.
fn position(outputs: &[Output], index: usize) -> usize {
    let width = |output: &Output| match output {
        Output::Reduction { .. } => 0,
        Output::Stamp { .. } => 1,
        Output::Last { .. } => 2,
    };
    1 + outputs[..index].iter().map(width).sum::<usize>()
}

/// Each with its number among the outputs, and its position among the kernel's results.
fn reductions(outputs: &[Output]) -> Vec<(usize, usize, Binary)> {
    let reduction = |(index, output): (usize, &Output)| match *output {
        Output::Reduction { result, op } => Some((index, result, op)),
        _ => None,
    };
    outputs.iter().enumerate().filter_map(reduction).collect()
}

pub fn words(outputs: &[Output], groups: u64) -> usize {
    position(outputs, outputs.len()) + reductions(outputs).len() * groups as usize
}

/// The most memory that a workgroup needs to gather these. Nothing else checks that against the adapter's limit.
pub fn shared_bytes(variables: &[Variable]) -> u32 {
    let words = |variable: &Variable| match variable {
        Variable::Reduction(_) => GROUP,
        Variable::Last { .. } => 1,
        _ => 0,
    };
    8 * variables.iter().map(words).sum::<u32>()
}

/// The parts of the shader that gather outputs: declarations, and statements for before and after the work.
pub fn write(thread: &Thread) -> [String; 3] {
    let (outputs, types) = (&thread.outputs, types(thread));
    let [mut globals, mut before, mut shared, mut after] = [const { String::new() }; 4];
    for (index, output) in outputs.iter().enumerate() {
        let _ = writeln!(globals, "var<private> out{index}: {};", type_name(types[index]));
        let word = position(outputs, index);
        if let Output::Stamp { .. } = output {
            let _ = writeln!(globals, "var<workgroup> latest{index}: atomic<u32>;");
            let _ = writeln!(before, "    if local == 0u {{ atomicStore(&latest{index}, 0u); }}");
            let _ = writeln!(shared, "    atomicMax(&latest{index}, u32(out{index}));");
            let is_latest = format!("u32(out{index}) == atomicLoad(&latest{index})");
            let _ = writeln!(after, "    if {is_latest} && atomicLoad(&results[{word}]) < u64(out{index}) {{");
            let _ = writeln!(after, "        atomicMax(&results[{word}], u64(out{index}));");
            for (last, output) in outputs.iter().enumerate() {
                if matches!(*output, Output::Last { stamp, .. } if stamp == index) {
                    let (word, value) = (position(outputs, last), as_word(&format!("out{last}"), types[last]));
                    let _ = writeln!(after, "        keep_if_latest({word}u, u64(out{index}), {value});");
                }
            }
            after.push_str("    }\n");
        }
    }
    if !before.is_empty() {
        before.push_str("    workgroupBarrier();\n");
    }

    let reductions = reductions(outputs);
    for &(index, _, op) in &reductions {
        let _ = writeln!(globals, "var<workgroup> parts{index}: array<{}, {GROUP}>;", type_name(types[index]));
        let start = from_word(&format!("({}lu ^ u64(p.zero))", identity(op).cast_unsigned()), types[index]);
        let _ = writeln!(before, "    out{index} = {start};");
        let _ = writeln!(shared, "    parts{index}[local] = out{index};");
    }
    // A tree with four branches at each level, written out since an adapter that cuts loops has had its test.
    for width in (0..GROUP.ilog(4)).rev().map(|level| 4u32.pow(level)).filter(|_| !reductions.is_empty()) {
        let _ = writeln!(after, "    if local < {width}u {{");
        for &(index, _, op) in &reductions {
            for part in (1..4).map(|branch| format!("parts{index}[local + {}u]", branch * width)) {
                let own = format!("out{index}");
                if op == Binary::Add {
                    let _ = writeln!(after, "        ok &= !{};", binary(Binary::AddOverflows, &own, &part, Ty::Int));
                }
                let _ = writeln!(after, "        {own} = {};", binary(op, &own, &part, types[index]));
            }
            let _ = writeln!(after, "        parts{index}[local] = out{index};");
        }
        after.push_str(if width > 1 { "    }\n    workgroupBarrier();\n" } else { "    }\n" });
    }
    for (number, &(index, ..)) in reductions.iter().enumerate() {
        let word = format!("{}u + group * {}u", position(outputs, outputs.len()) + number, reductions.len());
        let value = as_word(&format!("out{index}"), types[index]);
        let _ = writeln!(
            after,
            "    if local == 0u && group < u32(p.groups) {{ atomicStore(&results[{word}], {value}); }}"
        );
    }
    [globals, before, if shared.is_empty() { after } else { shared + "    workgroupBarrier();\n" + &after }]
}

pub fn read(thread: &Thread, results: &[u64], places: &impl Places) -> Result<Vec<u64>, Failure> {
    let (outputs, types, mut words) = (&thread.outputs, types(thread), vec![0; thread.results]);
    for (index, output) in outputs.iter().enumerate() {
        let word = position(outputs, index);
        match *output {
            Output::Stamp { ref flags } => flags.iter().for_each(|&flag| words[flag] = (results[word] != 0).into()),
            Output::Last { result, .. } => {
                let value = results[word] << 32 | results[word + 1] & u64::from(u32::MAX);
                words[result] = if types[index] == Ty::Ref { places.reference(value as u32) } else { value };
            }
            Output::Reduction { .. } => {}
        }
    }
    let (reductions, parts) = (reductions(outputs), &results[position(outputs, outputs.len())..]);
    for (number, &(_, result, op)) in reductions.iter().enumerate() {
        let parts = parts[number..].iter().step_by(reductions.len()).rev();
        let sum = || parts.clone().map(|&part| i128::from(part.cast_signed())).sum::<i128>();
        if op == Binary::Add && sum().unsigned_abs() >= LARGEST_SUM {
            return Err(Failure::Guard);
        }
        words[result] = parts.fold(identity(op).cast_unsigned(), |all, &part| combine(op, all, part));
    }
    Ok(words)
}

/// The kernel's results, if the outputs of its last thread settle them. References are the host's.
pub fn of_last_thread(thread: &Thread, values: &[u64]) -> Option<Vec<u64>> {
    let mut words = vec![0; thread.results];
    for (output, &value) in thread.outputs.iter().zip(values) {
        match *output {
            Output::Stamp { ref flags } if value != 0 => flags.iter().for_each(|&flag| words[flag] = 1),
            Output::Last { result, .. } => words[result] = value,
            Output::Stamp { .. } | Output::Reduction { .. } => return None,
        }
    }
    Some(words)
}

pub fn logs(thread: &Thread, layouts: &[&'static Layout], rows: &[u64], places: &impl Places) -> Vec<Seq> {
    let mut logs: Vec<_> = layouts.iter().map(|&layout| Seq::new(layout)).collect();
    let (threads, mut row) = (rows.len().checked_div(thread.lines()).unwrap_or(0), Vec::new());
    for rank in 0..threads {
        let word = |line: usize| rows[line * threads + rank];
        for site in thread.sites.iter().filter(|site| !site.is_optional || word(site.lines.end) != 0) {
            let columns = site.lines.clone().map(word).zip(layouts[site.log].columns());
            row.clear();
            row.extend(columns.map(|(word, it)| if it == Storage::Ref { places.reference(word as u32) } else { word }));
            logs[site.log].push(&row);
        }
    }
    logs
}
