//! Which lanes are at a given point of an iteration.
//!
//! Masks remember how they were split, so that where all the arms of a branch meet, the mask from before the branch
//! is used again. They keep conditions that are the same in all lanes apart, so that choices on those stay scalar.

use crate::ir::{Cursor, Emit, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mask(usize);

#[derive(Default)]
pub struct Masks(Vec<Node>);

#[derive(Clone)]
struct Node {
    lanes: Value,
    /// A scalar: if false, no lane is here.
    when: Value,
    origin: Origin,
    /// At least one lane is known to be here.
    occupied: bool,
}

#[derive(Clone)]
enum Origin {
    Root,
    /// One of the `count` masks from `first` on that `parent` was split into.
    Part {
        parent: Mask,
        first: usize,
        count: usize,
    },
    Union(Vec<Mask>),
}

impl Masks {
    /// A mask with at least one lane set.
    pub fn root(&mut self, at: &mut Cursor<'_>, lanes: Value) -> Mask {
        self.push(Node { lanes, when: at.bool(true), origin: Origin::Root, occupied: true })
    }

    /// Splits by conditions of which exactly one holds in each lane.
    pub fn split(&mut self, at: &mut Cursor<'_>, parent: Mask, conditions: &[Value]) -> Vec<Mask> {
        if conditions.len() == 1 {
            return vec![parent];
        }
        let Node { lanes, when, .. } = self.0[parent.0];
        let origin = Origin::Part { parent, first: self.0.len(), count: conditions.len() };
        let part = |&condition: &Value| {
            let (lanes, when) = if at.func[condition].wide {
                (at.and(lanes, condition), when)
            } else {
                (lanes, at.and(when, condition))
            };
            self.push(Node { lanes, when, origin: origin.clone(), occupied: false })
        };
        conditions.iter().map(part).collect()
    }

    pub fn join(&mut self, at: &mut Cursor<'_>, masks: &[Mask]) -> Mask {
        if let [only] = masks {
            return *only;
        }
        let mut parts = masks.to_vec();
        while self.simplify(&mut parts) {}
        if let [only] = parts[..] {
            return only;
        }
        let conditions = self.conditions(at, &parts);
        let any = conditions.into_iter().reduce(|a, b| at.or(a, b)).expect("a block has a predecessor");
        let (lanes, when) =
            if self.share_lanes(&parts) { (self.0[parts[0].0].lanes, any) } else { (any, at.bool(true)) };
        self.push(Node { lanes, when, origin: Origin::Union(parts), occupied: false })
    }

    /// For each mask, a condition that tells its lanes from those of the others.
    pub fn conditions(&self, at: &mut Cursor<'_>, masks: &[Mask]) -> Vec<Value> {
        let scalar = self.share_lanes(masks);
        masks.iter().map(|&mask| if scalar { self.0[mask.0].when } else { self.vector(at, mask) }).collect()
    }

    pub fn vector(&self, at: &mut Cursor<'_>, mask: Mask) -> Value {
        at.and(self.0[mask.0].lanes, self.0[mask.0].when)
    }

    pub fn is_occupied(&self, mask: Mask) -> bool {
        self.0[mask.0].occupied
    }

    fn share_lanes(&self, masks: &[Mask]) -> bool {
        masks.iter().all(|mask| self.0[mask.0].lanes == self.0[masks[0].0].lanes)
    }

    /// Replaces all the parts of one mask with it, or else one union with its members.
    fn simplify(&self, parts: &mut Vec<Mask>) -> bool {
        for mask in parts.clone() {
            if let Origin::Part { parent, first, count } = self.0[mask.0].origin
                && (first..first + count).all(|part| parts.contains(&Mask(part)))
            {
                parts.retain(|part| !(first..first + count).contains(&part.0));
                parts.push(parent);
                return true;
            }
        }
        let several = parts.len() > 1;
        for (index, mask) in parts.clone().into_iter().enumerate().filter(|_| several) {
            if let Origin::Union(members) = &self.0[mask.0].origin {
                parts.splice(index..=index, members.iter().copied());
                return true;
            }
        }
        false
    }

    fn push(&mut self, node: Node) -> Mask {
        self.0.push(node);
        Mask(self.0.len() - 1)
    }
}
