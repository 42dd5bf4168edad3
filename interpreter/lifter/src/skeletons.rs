//! Says what kind of pipeline a loop is, for the report. Nothing is compiled differently for it.

use std::collections::BTreeSet;

use rustpython_compiler_core::bytecode::Opcode;

use crate::code::{Author, Code};
use crate::lifter::Lifter;
use crate::linear::outline::original;
use crate::live::IteratorKind;
use crate::stages::Stage;
use crate::state::{Frame, Link, Object};
use crate::value::Val;

/// In the order in which a report names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Pattern {
    /// Each of its parts is a loop of its own.
    Chain,
    Filter,
    Scan,
    Map,
    MapReduce,
}

impl Lifter<'_> {
    /// For the loop whose header the state is at. There are none for an ordinary `for` or `while`.
    pub(crate) fn patterns(&mut self) -> BTreeSet<Pattern> {
        let is_consumer = |frame: &Frame| !matches!(frame.link, Link::Generator(_) | Link::Step);
        let first = self.state.frames.iter().rposition(is_consumer).expect("the root is one");
        let (frames, mut patterns) = (self.state.frames[first..].to_vec(), BTreeSet::new());
        let mut has_stages = frames.len() > 1;
        for (frame, depth) in frames.iter().zip(0..) {
            let (code, mut pending) = (self.code(frame.code), Vec::from_iter(frame.stack.last().cloned()));
            while let Some(val) = pending.pop() {
                let Val::Virtual(id) = val else { continue };
                let Object::Iterator(kind, parts) = &self.state.objects[id] else { continue };
                pending.extend(parts.iter().cloned());
                let IteratorKind::Stage(form) = kind else { continue };
                has_stages |= !form.stage.is_combinatoric();
                patterns.extend((form.stage == Stage::Chain).then_some(Pattern::Chain));
                patterns.extend(form.stage.filters().then_some(Pattern::Filter));
                patterns.extend((form.stage == Stage::Accumulate).then_some(Pattern::Scan));
            }
            let ops = loop_ops(&code, frame.pc);
            let is_expression = depth > 0 || is_comprehension(&ops);
            let has_condition = ops.windows(2).any(|pair| pair == [Opcode::NotTaken, Opcode::JumpBackward]);
            patterns.extend((is_expression && has_condition).then_some(Pattern::Filter));
        }

        let (consumer, code) = (&frames[0], self.code(frames[0].code));
        let collects = is_comprehension(&loop_ops(&code, consumer.pc));
        let reduces = match code.author {
            Author::Prelude if !has_stages && consumer.link != Link::Root => return BTreeSet::new(),
            Author::Prelude => !collects && !code.parameters.iter().any(|name| matches!(name.text, "seen" | "target")),
            _ if collects => consumer.stack.iter().rev().nth(1).is_some_and(|list| self.tally(list).is_some()),
            _ if has_stages => false,
            _ => return BTreeSet::new(),
        };
        patterns.insert(if reduces { Pattern::MapReduce } else { Pattern::Map });
        patterns
    }
}

/// Those of the innermost loop of the source around `pc`. A recursion's own loops span a million positions.
fn loop_ops(code: &Code, pc: u32) -> Vec<Opcode> {
    let range = code.loops.iter().rfind(|range| range.contains(&original(pc))).cloned();
    range.into_iter().flatten().filter_map(|pc| Some(code.at(pc)?.op)).collect()
}

fn is_comprehension(ops: &[Opcode]) -> bool {
    matches!(ops, [.., Opcode::ListAppend | Opcode::SetAdd | Opcode::MapAdd, Opcode::JumpBackward])
}
