//! Ties the outline of a loop to its source, as the start of its dependence graph.

use pyp_analyzer::cfg::Loop;
use pyp_analyzer::ir::{Op, Value};
use pyp_analyzer::kernel::{Access, Commit, Kernel, Touch, Variable};
use pyp_analyzer::outline;

use super::Finder;
use crate::report::dependences::{Link, Role, Sketch, Subject};
use crate::report::source;

impl Finder<'_> {
    pub(super) fn sketch(&mut self, nest: &Loop, kernel: Option<&Kernel>) -> Sketch {
        let (graph, mut sketch) = (self.graph, Sketch::default());
        let outline = outline::of(graph, self.cfg, nest);
        // How a variable gets from one iteration to the next, unless each could do without the last.
        let link = |param: Value| {
            let index = graph.blocks[nest.header].params.iter().position(|&other| other == param)?;
            match kernel.and_then(|kernel| kernel.variables.get(index)) {
                Some(Variable::Reduction(_)) => Some((Link::Reduction, None)),
                Some(Variable::Folded) => Some((Link::Fold, None)),
                Some(Variable::Carried) | None => Some((Link::Flow, Some(1))),
                Some(_) => None,
            }
        };
        let mut node = |value: Value, as_variable: Role| match outline.readers.get(&value) {
            Some(&reader) => Some(sketch.node(as_variable, link(value).and_then(|_| self.name(value, reader))?)),
            None => self.access(value, &mut sketch),
        };
        let inputs: Vec<_> = outline.inputs.iter().map(|&value| node(value, Role::OldValue)).collect();
        let outputs: Vec<_> = outline.outputs.iter().map(|&value| node(value, Role::NewValue)).collect();

        for (from, to) in outline.flows.iter().filter_map(|&(from, to)| inputs[from].zip(outputs[to])) {
            sketch.edge(from, to, Link::Value, None);
        }
        for (index, &param) in outline.inputs.iter().enumerate().take(outline.readers.len()) {
            if let Some(((new, old), (link, distance))) = outputs[index].zip(inputs[index]).zip(link(param)) {
                sketch.edge(new, old, link, distance);
            }
        }
        kernel.into_iter().for_each(|kernel| self.add_pairs(kernel, &mut sketch));
        sketch
    }

    /// The pairs that the analysis is asked about.
    fn add_pairs(&mut self, kernel: &Kernel, sketch: &mut Sketch) {
        let elements = kernel.accesses.iter().filter(|access| matches!(access.touch, Touch::Read | Touch::Write));
        let node = |access: &Access| self.access(*kernel.origins.get(access.insts.first()?)?, sketch);
        let nodes: Vec<_> = elements.clone().map(node).zip(elements).filter_map(|(it, of)| Some((it?, of))).collect();
        let logs = || kernel.private.iter().flat_map(|private| &private.logs);
        for &(from, write) in nodes.iter().filter(|(_, access)| access.touch == Touch::Write) {
            let is_copied = logs().any(|log| matches!(log.commit, Commit::Merge { .. }) && log.class == write.class);
            for &(to, other) in &nodes {
                let is_new = other.touch == Touch::Read || from <= to;
                if is_new && other.class == write.class && other.columns & write.columns != 0 {
                    sketch.edge(from, to, if is_copied { Link::Private } else { Link::Apart }, None);
                }
            }
        }
    }

    fn access(&mut self, value: Value, sketch: &mut Sketch) -> Option<usize> {
        let role = match self.graph[value].op {
            Op::Store(..) => Role::Write,
            Op::Append(_) => Role::Append,
            Op::Host(..) => Role::Call,
            _ => Role::Read,
        };
        Some(sketch.node(role, Subject::Expression(self.place(value)?)))
    }

    /// A variable of the prelude goes by the call that it is in, such as `sum(xs)`.
    fn name(&mut self, param: Value, reader: Value) -> Option<Subject> {
        let name = self.region.trail.variable(param).and_then(|it| source::name_of(it, self.world, self.vm));
        name.map(Subject::Name).or_else(|| self.place(reader).map(Subject::Expression))
    }
}
