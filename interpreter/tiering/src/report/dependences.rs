//! A loop's dependence graph, in the program's own terms.
//!
//! The analysis stops at the nearest dependence between elements. So where there is one, the other pairs of accesses
//! have no edge, whether they meet or not.

use pyp_analyzer::dependence::Kind;
use serde::Serialize;

use super::journal::Facts;
use super::obstacle::{Obstacle, Voice};
use super::source::Place;

/// What an iteration uses and changes, and how that ties it to other iterations.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Dependences {
    /// The elements and variables. Counters and private variables are left out.
    pub nodes: Vec<Node>,
    /// What is known of pairs of them.
    pub edges: Vec<Edge>,
}

/// One use of an element or a variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// What the iteration does with it.
    pub role: Role,
    /// Its name or expression, if the source could be read.
    pub text: Option<String>,
    /// The expression's line, which for a function that was inlined may be in another file.
    pub line: Option<u32>,
}

/// What an iteration does with a [`Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// It starts with this variable.
    OldValue,
    /// It reads an element or an attribute.
    Read,
    /// It leaves this variable to the next iteration.
    NewValue,
    /// It writes an element or an attribute.
    Write,
    /// It appends to a list.
    Append,
    /// It calls into the VM.
    Call,
}

/// A tie between two [`Node`]s.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// The earlier one, as a position in [`Dependences::nodes`].
    pub from: usize,
    /// The later one.
    pub to: usize,
    /// What ties them.
    pub link: Link,
    /// How many iterations later. For a flow, anti or output dependence, `None` means that it could not be ruled out.
    pub distance: Option<u64>,
}

/// The kind of an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Link {
    /// Within one iteration, the later is computed from the earlier.
    Value,
    /// They might have met in different iterations, and were shown not to.
    Apart,
    /// They are in a list of which each chunk of iterations had its own copy.
    Private,
    /// The variable is accumulated into, and the order does not matter.
    Reduction,
    /// The variable is computed in order, apart from the rest of the work.
    Fold,
    /// A later iteration reads what an earlier one wrote.
    Flow,
    /// It overwrites what an earlier one read.
    Anti,
    /// It overwrites what an earlier one wrote.
    Output,
}

/// The graph as it is known when the loop is compiled: with places for text, and with pairs still to be analysed.
#[derive(Clone, Default)]
pub struct Sketch {
    nodes: Vec<(Role, Subject)>,
    edges: Vec<Edge>,
}

#[derive(Clone, PartialEq)]
pub enum Subject {
    Name(&'static str),
    Expression(Place),
}

impl Sketch {
    /// An unrolled loop, or a tuple's columns, make many operations of one expression. They share a node.
    pub fn node(&mut self, role: Role, subject: Subject) -> usize {
        let node = (role, subject);
        self.nodes.iter().position(|other| *other == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// [`Link::Apart`] and [`Link::Private`] are only what the pair may turn out to be.
    pub fn edge(&mut self, from: usize, to: usize, link: Link, distance: Option<u64>) {
        let edge = Edge { from, to, link, distance };
        self.edges.extend((!self.edges.contains(&edge)).then_some(edge));
    }
}

pub fn of(facts: &Facts, voice: Voice<'_>) -> Dependences {
    let mut sketch = facts.sketch.clone().unwrap_or_default();
    let shown = facts.kernel.as_ref().filter(|kernel| kernel.analysed > 0 && kernel.shortest_run.is_none());
    for Edge { from, to, link, distance } in std::mem::take(&mut sketch.edges) {
        match (link, shown) {
            (Link::Private, Some(kernel)) if !kernel.copies.is_empty() => sketch.edge(from, to, link, None),
            (Link::Apart | Link::Private, Some(_)) if from != to => sketch.edge(from, to, Link::Apart, None),
            (Link::Apart | Link::Private, _) => {}
            _ => sketch.edge(from, to, link, distance),
        }
    }
    if let Some(Obstacle::Elements { witness, places: [Some(earlier), Some(later)], .. }) = &facts.dependence {
        let (link, roles) = match witness.kind {
            Kind::Flow => (Link::Flow, [Role::Write, Role::Read]),
            Kind::Anti => (Link::Anti, [Role::Read, Role::Write]),
            Kind::Output => (Link::Output, [Role::Write, Role::Write]),
            Kind::Append => (Link::Flow, [Role::Append, Role::Read]),
        };
        let from = sketch.node(roles[0], Subject::Expression(earlier.clone()));
        let to = sketch.node(roles[1], Subject::Expression(later.clone()));
        sketch.edge(from, to, link, witness.certain.then_some(witness.distance.max(1)));
    }
    let node = |(role, subject)| match subject {
        Subject::Name(name) => Node { role, text: Some(name.to_owned()), line: None },
        Subject::Expression(place) => Node { role, text: voice.sources.quote(&place), line: Some(place.first_line()) },
    };
    Dependences { nodes: sketch.nodes.into_iter().map(node).collect(), edges: sketch.edges }
}
