//! Which lanes are at a given point of an iteration.
//!
//! Masks remember how they were split, so that where all the arms of a branch meet, the mask from before the branch
//! is used again. They keep conditions that are the same in all lanes apart, so that choices on those stay scalar.

use crate::ir::{Cursor, Emit, Op, Ty, Value};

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
    /// At least one of `lanes` is known to be set.
    has_lanes: bool,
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
        self.push(Node { lanes, when: at.bool(true), origin: Origin::Root, has_lanes: true })
    }

    /// Splits by conditions of which exactly one holds in each lane.
    pub fn split(&mut self, at: &mut Cursor<'_>, parent: Mask, conditions: &[Value]) -> Vec<Mask> {
        if conditions.len() == 1 {
            return vec![parent];
        }
        let Node { lanes, when, has_lanes, .. } = self.0[parent.0];
        let origin = Origin::Part { parent, first: self.0.len(), count: conditions.len() };
        let part = |&condition: &Value| {
            let origin = origin.clone();
            self.push(match at.func[condition].wide {
                true => Node { lanes: at.and(lanes, condition), when, origin, has_lanes: false },
                false => Node { lanes, when: at.and(when, condition), origin, has_lanes },
            })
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
        let (Node { lanes, has_lanes, .. }, is_scalar) = (self.0[parts[0].0].clone(), self.share_lanes(&parts));
        let origin = Origin::Union(parts);
        self.push(match is_scalar {
            true => Node { lanes, when: any, origin, has_lanes },
            false => Node { lanes: any, when: at.bool(true), origin, has_lanes: false },
        })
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
        matches!(self.0[mask.0].origin, Origin::Root)
    }

    /// A scalar that tells whether any lane is here, and those lanes if so.
    pub fn any(&self, at: &mut Cursor<'_>, mask: Mask) -> (Value, Value) {
        let Node { lanes, when, has_lanes, .. } = self.0[mask.0];
        let some = if has_lanes { at.bool(true) } else { at.emit(Op::Any, &[lanes], Ty::Bool) };
        (at.and(some, when), lanes)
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
