//! The shape of a function: block order, dominators and natural loops.
//!
//! A cycle with two ways in is no natural loop. It is left alone by everything that works on loops.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Block, Func, Value};

pub struct Cfg {
    /// The reachable blocks, each before its successors but for back edges.
    pub order: Vec<Block>,
    pub preds: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// Each loop comes before the loops inside it.
    pub loops: Vec<Loop>,
    rank: SecondaryMap<Block, u32>,
    idom: SecondaryMap<Block, Block>,
    innermost: SecondaryMap<Block, Option<usize>>,
    homes: SecondaryMap<Value, Block>,
}

pub struct Loop {
    pub header: Block,
    /// In the order of [`Cfg::order`], with the blocks of inner loops.
    pub blocks: Vec<Block>,
    /// The predecessors of the header outside the loop. After simplification there is one.
    pub entries: Vec<Block>,
    /// The predecessors of the header inside the loop. After simplification there is one.
    pub latches: Vec<Block>,
    pub parent: Option<usize>,
    pub depth: u32,
    members: EntitySet<Block>,
}

impl Cfg {
    pub fn new(func: &Func) -> Self {
        let mut cfg = Cfg {
            order: reverse_postorder(func),
            preds: SecondaryMap::new(),
            loops: Vec::new(),
            rank: SecondaryMap::with_default(u32::MAX),
            idom: SecondaryMap::new(),
            innermost: SecondaryMap::new(),
            homes: SecondaryMap::with_capacity(func.values.len()),
        };
        for (&block, rank) in cfg.order.iter().zip(0..) {
            cfg.rank[block] = rank;
            let data = &func.blocks[block];
            data.end.successors().into_iter().for_each(|next| cfg.preds[next].push(block));
            data.params.iter().chain(&data.insts).for_each(|&value| cfg.homes[value] = block);
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    /// The block that defines `value`: the entry for constants and inputs.
    pub fn home(&self, value: Value) -> Block {
        self.homes[value]
    }

    pub fn set_home(&mut self, value: Value, block: Block) {
        self.homes[value] = block;
    }

    /// The nearest block that every path to `block` goes through.
    pub fn dominator(&self, block: Block) -> Block {
        self.idom[block]
    }

    pub fn dominates(&self, above: Block, mut below: Block) -> bool {
        while self.rank[below] > self.rank[above] {
            below = self.idom[below];
        }
        above == below
    }

    /// Whether the edge goes against [`Cfg::order`], so that it closes a cycle.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.rank[from] >= self.rank[to]
    }

    /// The index of the innermost loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block]
    }

    pub fn loop_at(&self, header: Block) -> Option<&Loop> {
        self.innermost[header].map(|index| &self.loops[index]).filter(|found| found.header == header)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |index| self.loops[index].depth)
    }

    /// Whether every cycle among the blocks of `nest` is a natural loop.
    pub fn is_reducible(&self, nest: &Loop) -> bool {
        let natural = |block: Block, pred: Block| !self.goes_back(pred, block) || self.dominates(block, pred);
        nest.blocks.iter().all(|&block| self.preds[block].iter().all(|&pred| natural(block, pred)))
    }

    /// What each predecessor passes for a block's parameter.
    pub fn sources<'a>(&'a self, func: &'a Func, param: Value) -> impl Iterator<Item = Value> + 'a {
        let block = self.home(param);
        let index = func.blocks[block].params.iter().position(|&other| other == param).expect("a parameter");
        self.preds[block].iter().map(move |&pred| func.jump_args(pred)[index])
    }

    fn find_dominators(&mut self) {
        let mut known = EntitySet::new();
        known.insert(Func::ENTRY);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let preds = self.preds[block].iter().copied().filter(|&pred| known.contains(pred));
                let common = preds.reduce(|mut a, mut b| {
                    while a != b {
                        if self.rank[a] > self.rank[b] { a = self.idom[a] } else { b = self.idom[b] }
                    }
                    a
                });
                let common = common.expect("a reachable block follows an earlier one");
                changed |= known.insert(block) | (self.idom[block] != common);
                self.idom[block] = common;
            }
        }
    }

    fn find_loops(&mut self) {
        for &header in &self.order {
            let (latches, entries): (Vec<_>, Vec<_>) =
                self.preds[header].iter().partition(|&&pred| self.dominates(header, pred));
            if latches.is_empty() {
                continue;
            }
            let (mut members, mut blocks, mut pending) = (EntitySet::new(), vec![header], latches.clone());
            members.insert(header);
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    blocks.push(block);
                    pending.extend(&self.preds[block]);
                }
            }
            blocks.sort_by_key(|&block| self.rank[block]);
            let (parent, depth) = (self.innermost[header], self.depth(header) + 1);
            blocks.iter().for_each(|&block| self.innermost[block] = Some(self.loops.len()));
            self.loops.push(Loop { header, blocks, entries, latches, parent, depth, members });
        }
    }
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(block)
    }

    pub fn preheader(&self) -> Block {
        self.entries[0]
    }

    pub fn latch(&self) -> Block {
        self.latches[0]
    }

    pub fn insts<'a>(&'a self, func: &'a Func) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| func.blocks[block].insts.iter().copied())
    }
}

pub fn reverse_postorder(func: &Func) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::new());
    let mut path = vec![(Func::ENTRY, func.blocks[Func::ENTRY].end.successors())];
    seen.insert(Func::ENTRY);
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => path.push((next, func.blocks[next].end.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
