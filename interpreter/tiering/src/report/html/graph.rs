//! Draws a dependence graph: what an iteration uses on the left, and what it changes on the right.

use std::fmt::{self, Formatter};

use super::text;
use crate::report::{Dependences, Edge, Link, Node, Role};

const BOX: (f64, f64) = (196.0, 40.0);
/// The right column's left edge, and the room beyond it for edges that stay in that column.
const RIGHT: f64 = 350.0;
const MARGIN: f64 = 34.0;
const TOP: f64 = 24.0;
const PITCH: f64 = 50.0;
const MOST_ROWS: usize = 9;
/// As many characters as a box holds.
const LONGEST: usize = 24;

pub fn write(f: &mut Formatter<'_>, graph: &Dependences) -> fmt::Result {
    if graph.nodes.is_empty() {
        return Ok(());
    }
    let columns = [true, false].map(|is_left| column(graph, is_left));
    let rows = columns[0].len().max(columns[1].len());
    let mut corners = vec![None; graph.nodes.len()];
    for (column, x) in columns.iter().zip([1.0, RIGHT]) {
        let top = TOP + PITCH * (rows - column.len()) as f64 / 2.0;
        column.iter().zip(0..).for_each(|(&node, row)| corners[node] = Some((x, top + PITCH * f64::from(row))));
    }
    let (width, height) = (RIGHT + BOX.0 + MARGIN, TOP + PITCH * rows as f64);
    write!(f, r#"<figure><h3>Dependences</h3><svg class=graph role=img viewBox="0 0 {width} {height}">"#)?;
    write!(f, "<title>Dependence graph</title><text class=caption x=2 y=13>an iteration uses</text>")?;
    write!(f, "<text class=caption x={RIGHT} y=13>and changes</text>")?;

    let mut edges: Vec<_> =
        graph.edges.iter().filter_map(|it| Some((it, corners[it.from]?, corners[it.to]?))).collect();
    // What matters most is drawn last, on top.
    edges.sort_by_key(|(edge, ..)| Style::of(edge.link));
    edges.iter().try_for_each(|&(edge, from, to)| arrow(f, edge, from, to))?;
    graph.nodes.iter().zip(&corners).try_for_each(|(node, corner)| corner.map_or(Ok(()), |it| boxed(f, node, it)))?;

    write!(f, "</svg><figcaption>")?;
    edges.dedup_by_key(|(edge, ..)| Style::of(edge.link));
    for (class, meaning) in edges.iter().map(|(edge, ..)| Style::of(edge.link).words()) {
        write!(f, "<span class={class}>{meaning}</span>")?;
    }
    match corners.iter().filter(|corner| corner.is_none()).count() {
        0 => writeln!(f, "</figcaption></figure>"),
        hidden => writeln!(f, "{hidden} more uses are not drawn.</figcaption></figure>"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    Within,
    Apart,
    Lifted,
    Binding,
}

impl Style {
    fn of(link: Link) -> Self {
        match link {
            Link::Value => Self::Within,
            Link::Apart => Self::Apart,
            Link::Private | Link::Reduction | Link::Fold => Self::Lifted,
            Link::Flow | Link::Anti | Link::Output => Self::Binding,
        }
    }

    /// Its class, and what the legend says.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Within => ("within", "within an iteration"),
            Self::Apart => ("apart", "shown never to meet across iterations"),
            Self::Lifted => ("lifted", "across iterations, but worked round"),
            Self::Binding => ("binding", "a later iteration has to wait"),
        }
    }
}

/// The nodes of one side that there is room for, in the order of the source.
fn column(graph: &Dependences, is_left: bool) -> Vec<usize> {
    let is_used = |node: usize| matches!(graph.nodes[node].role, Role::OldValue | Role::Read);
    let mut nodes: Vec<_> = (0..graph.nodes.len()).filter(|&node| is_used(node) == is_left).collect();
    nodes.sort_by_cached_key(|&node| {
        let edges = graph.edges.iter().filter(|edge| edge.from == node || edge.to == node);
        std::cmp::Reverse(edges.map(|edge| Style::of(edge.link)).max())
    });
    nodes.truncate(MOST_ROWS);
    nodes.sort_by_key(|&node| (graph.nodes[node].line, node));
    nodes
}

fn boxed(f: &mut Formatter<'_>, node: &Node, (x, y): (f64, f64)) -> fmt::Result {
    let (caption, unquoted) = match node.role {
        Role::OldValue => ("old value", "a running value"),
        Role::NewValue => ("new value", "a running value"),
        Role::Read => ("read", "an element"),
        Role::Write => ("write", "an element"),
        Role::Append => ("append", "an item"),
        Role::Call => ("call into the VM", "an operation"),
    };
    let whole = node.text.as_deref().unwrap_or(unquoted);
    let shown = if whole.chars().count() > LONGEST { &format!("{whole:.0$}…", LONGEST - 1) } else { whole };
    let line = node.line.map_or(String::new(), |line| format!(" · line {line}"));
    write!(f, r#"<g class=node transform="translate({x} {y})"><title>{}</title>"#, text(whole))?;
    write!(f, r#"<rect width="{}" height="{}" rx="7"/>"#, BOX.0, BOX.1)?;
    write!(f, "<text x=10 y=17>{}</text><text class=caption x=10 y=32>{caption}{line}</text></g>", text(shown))
}

/// `from` and `to` are the corners of two boxes.
fn arrow(f: &mut Formatter<'_>, edge: &Edge, from: (f64, f64), to: (f64, f64)) -> fmt::Result {
    let (style, middle) = (Style::of(edge.link), (BOX.0 + RIGHT) / 2.0);
    // Edges across iterations leave lower down than those within one, so that neither hides the other.
    let down = BOX.1 * if style == Style::Within { 0.3 } else { 0.72 };
    let side = |x: f64| if x == RIGHT && from.0 != to.0 { x } else { x + BOX.0 };
    let (start, end) = ((side(from.0), from.1 + down), (side(to.0), to.1 + if from == to { down / 3.0 } else { down }));
    let bend = if from.0 == to.0 { start.0 + MARGIN } else { middle };
    let back = if bend > end.0 { 7.0 } else { -7.0 };
    write!(f, "<g class={}>", style.words().0)?;
    write!(f, r#"<path d="M{} {}C{bend} {1} {bend} {3} {} {}"/>"#, start.0, start.1, end.0, end.1)?;
    if style != Style::Apart {
        write!(f, r#"<path class=head d="M{} {}l{back} -3.5v7z"/>"#, end.0, end.1)?;
    }
    let label = match (edge.link, edge.distance) {
        (Link::Value | Link::Apart, _) => return write!(f, "</g>"),
        (Link::Private, _) => "private copies".to_owned(),
        (Link::Reduction, _) => "reduction".to_owned(),
        (Link::Fold, _) => "ordered fold".to_owned(),
        (link, Some(distance)) => format!("{link:?}, distance {distance}").to_lowercase(),
        (link, None) => format!("{link:?}, perhaps").to_lowercase(),
    };
    // By the arrow's head, where no other edge across iterations ends.
    let (x, y) = if from.0 == to.0 { (bend - 62.0, to.1 - 2.0) } else { (end.0 + 8.5 * back, end.1 + 15.0) };
    write!(f, "<text x={x} y={y}>{label}</text></g>")
}
