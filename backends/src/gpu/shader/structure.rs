//! Nests a reducible graph of blocks into loops and conditionals, since WGSL has no `goto`.
//!
//! A block with one way in is written where that is. One where ways meet, or that follows a loop, comes after the
//! construct that holds all its predecessors. If other ways pass that place too, a flag says whether it is to run.

use std::collections::BTreeSet;

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Block, End, Func, Value};

pub enum Node {
    /// Its instructions, and the arguments of its jump or the way that it ends the thread.
    Block(Block),
    If(Value, Vec<Node>, Vec<Node>),
    Loop(Vec<Node>),
    /// Raises that block's flag, if it has one.
    Choose(Block),
    When(Block, Vec<Node>),
    Break,
    Continue,
}

pub struct Structure {
    pub nodes: Vec<Node>,
    pub flagged: BTreeSet<Block>,
}

/// The blocks that control may be on its way to, when it drops out of some nodes.
type Pending = BTreeSet<Block>;

/// What a block that is not written in line comes after.
#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Block(Block),
    Loop(usize),
}

pub fn run(func: &Func, cfg: &Cfg) -> Structure {
    let anchors = cfg.order[1..].iter().filter_map(|&block| Some((block, anchor(cfg, block)?))).collect();
    let mut builder = Builder { func, cfg, anchors, flagged: BTreeSet::new(), exits: Vec::new() };
    let mut nodes = Vec::new();
    builder.tree(Func::ENTRY, &mut nodes);
    Structure { nodes, flagged: builder.flagged }
}

fn anchor(cfg: &Cfg, block: Block) -> Option<Anchor> {
    let above = cfg.dominator(block);
    let outermost_left = cfg.loops.iter().position(|nest| nest.contains(above) && !nest.contains(block));
    let ways = cfg.preds[block].iter().filter(|&&pred| !cfg.goes_back(pred, block)).count();
    outermost_left.map(Anchor::Loop).or((ways > 1).then_some(Anchor::Block(above)))
}

struct Builder<'a> {
    func: &'a Func,
    cfg: &'a Cfg,
    anchors: Vec<(Block, Anchor)>,
    flagged: BTreeSet<Block>,
    /// For each loop that is being written, where its breaks lead.
    exits: Vec<Pending>,
}

impl Builder<'_> {
    /// Writes `block` and all that it dominates.
    fn tree(&mut self, block: Block, nodes: &mut Vec<Node>) -> Pending {
        let cfg = self.cfg;
        let Some(index) = cfg.innermost(block).filter(|&index| cfg.loops[index].header == block) else {
            return self.block(block, nodes);
        };
        let mut body = Vec::new();
        self.exits.push(Pending::new());
        self.block(block, &mut body);
        nodes.push(Node::Loop(body));
        let stays = |target: &Block| cfg.loops[index].parent.is_none_or(|outer| cfg.loops[outer].contains(*target));
        let (near, far): (Pending, Pending) = self.exits.pop().expect("just pushed").into_iter().partition(stays);
        for target in far {
            self.flagged.insert(target);
            self.exits.last_mut().expect("it has a loop around it").insert(target);
            nodes.push(Node::When(target, vec![Node::Break]));
        }
        self.follow(Anchor::Loop(index), near, nodes)
    }

    fn block(&mut self, block: Block, nodes: &mut Vec<Node>) -> Pending {
        nodes.push(Node::Block(block));
        let pending = match self.func.blocks[block].end {
            End::Jump(target, _) => self.edge(block, target, nodes),
            End::Branch(condition, yes, no) => {
                let (mut first, mut second) = (Vec::new(), Vec::new());
                let pending = &self.edge(block, yes, &mut first) | &self.edge(block, no, &mut second);
                nodes.push(Node::If(condition, first, second));
                pending
            }
            End::Return(_) | End::Exit(_) | End::Open => Pending::new(),
        };
        self.follow(Anchor::Block(block), pending, nodes)
    }

    fn edge(&mut self, from: Block, to: Block, nodes: &mut Vec<Node>) -> Pending {
        if self.cfg.goes_back(from, to) {
            nodes.push(Node::Continue);
        } else if self.anchors.iter().all(|&(block, _)| block != to) {
            return self.tree(to, nodes);
        } else if self.cfg.innermost(from).is_none_or(|index| self.cfg.loops[index].contains(to)) {
            nodes.push(Node::Choose(to));
            return [to].into();
        } else {
            nodes.extend([Node::Choose(to), Node::Break]);
            self.exits.last_mut().expect("it is in a loop").insert(to);
        }
        Pending::new()
    }

    fn follow(&mut self, anchor: Anchor, mut pending: Pending, nodes: &mut Vec<Node>) -> Pending {
        let followers: Vec<_> = self.anchors.iter().filter(|it| it.1 == anchor).map(|it| it.0).collect();
        for block in followers {
            pending.remove(&block);
            if pending.is_empty() {
                pending = self.tree(block, nodes);
            } else {
                let mut chosen = Vec::new();
                pending.extend(self.tree(block, &mut chosen));
                self.flagged.insert(block);
                nodes.push(Node::When(block, chosen));
            }
        }
        pending
    }
}
