//! Piles: results and accumulators that are built as `[x] + rest` or `done + [x]`, and grow in place.
//!
//! Concatenation is associative, so that gives the same sequence, as long as nothing else refers to the pile.

use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty};

use super::outline::is_live;
use super::{Lazy, STARTS};
use crate::lifter::{Flow, Lifter, Stop};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::Object;
use crate::types::{SeqKind, Type};
use crate::value::Val;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    Back,
    Front,
    /// As `(x, rest)`.
    Cells,
}

/// The parts of a result that may be piles: itself, or else its items, as in `[x] + odd, even`.
pub(super) fn with_items(result: &Val) -> Vec<Val> {
    let items = if let Val::Tuple(items) = result { &items[..] } else { &[] };
    [result].into_iter().chain(items).cloned().collect()
}

impl Lifter<'_> {
    /// The base case's result, with the piles that the ascent will grow. `position` is its own among [`STARTS`].
    pub(super) fn start_piles(&mut self, result: &Val, position: usize) -> Flow<Val> {
        let plan = self.levels().plan.clone();
        let mut start = |val: &Val, position| match plan.pile(position) {
            Some(growth) => self.pile_from(val, position, growth),
            None => Ok(val.clone()),
        };
        match result {
            Val::Tuple(items) if plan.pile(position).is_none() => {
                items.iter().zip(position + 1..).map(|(item, at)| start(item, at)).collect::<Flow<_>>().map(Val::Tuple)
            }
            _ => start(result, position),
        }
    }

    /// A level's result, with all in it realised but the piles that the level above expects.
    pub(super) fn with_only_piles(&mut self, result: &Val, position: usize, is_base: bool) -> Flow<Val> {
        let (plan, parts) = (self.levels().plan.clone(), with_items(result));
        let wanted = |index: usize| plan.pile(position + index).filter(|_| !is_base);
        let stays = |this: &Self, index: usize| {
            let part = parts.get(index).filter(|&part| parts.iter().filter(|&other| other == part).count() == 1);
            matches!(part.and_then(|it| this.lazy(it)), Some((Lazy::Pile(growth), _)) if wanted(index) == Some(growth))
        };
        let (first, mut made) = (usize::from(matches!(result, Val::Tuple(_))), parts.clone());
        // Realising one item may realise a pile that it holds, and that an earlier item is.
        for index in (first..parts.len()).chain(first..parts.len()) {
            if !stays(self, index) {
                made[index] = self.realise(&made[index])?;
                if made[index].holds_virtual() {
                    return self.refuse();
                }
            }
        }
        for index in plan.piles.iter().filter_map(|(at, _)| at.checked_sub(position)) {
            if wanted(index).is_some() && !stays(self, index) {
                self.revise_plan(|plan| plan.no_piles.push(position + index));
            }
        }
        Ok(if first == 0 { made.swap_remove(0) } else { Val::tuple(made.split_off(1)) })
    }

    /// `position` is among those of [`STARTS`].
    pub(super) fn pile_from(&mut self, val: &Val, position: usize, growth: Growth) -> Flow<Val> {
        let first = match self.resolve(val) {
            _ if growth == Growth::Cells && !val.holds_virtual() => return Ok(self.start_chain(val, position)),
            first @ Val::Seq(SeqKind::List | SeqKind::Tuple | SeqKind::Str, ..) => first,
            ref one @ Val::Char(_) => Val::Seq(SeqKind::Str, self.profile.classes.text(), self.text(one)?),
            Val::Tuple(items) if !val.holds_virtual() => self.make_sequence(SeqKind::Tuple, &items)?,
            _ => {
                self.revise_plan(|plan| plan.no_piles.push(position));
                return Err(Stop::Ended);
            }
        };
        let Val::Seq(kind, class, _) = first else { unreachable!("it was made one") };
        let items = self.copy_as(kind, &first)?;
        if growth == Growth::Front {
            self.emit(Op::Seq(SeqOp::Reverse, class), &items.words(), Ty::Unit);
        }
        let parts = vec![items, first, Val::Bool(self.bool(false))];
        Ok(self.state.create(Object::Lazy(Lazy::Pile(growth), parts)))
    }

    pub(super) fn finish_pile(&mut self, growth: Growth, parts: &[Val]) -> Flow<Val> {
        if growth == Growth::Cells {
            return self.host_with_result(HostOp::Link, parts, Type::Any);
        }
        let [Val::Seq(kind, class, items), Val::Seq(_, _, first), Val::Bool(has_grown)] = *parts else {
            return self.refuse();
        };
        if growth == Growth::Front {
            self.emit(Op::Seq(SeqOp::Reverse, class), &[items], Ty::Unit);
        }
        Ok(Val::Seq(kind, class, self.select(has_grown, items, first)))
    }

    /// For a sum of the top two operands. Returns whether one was a pile, and has taken the other in.
    pub(super) fn add_to_pile(&mut self, in_place: bool) -> Flow<bool> {
        for growth in [Growth::Back, Growth::Front] {
            let reversed = growth == Growth::Front;
            let (own, other) = if reversed { (self.peek(0), self.peek(1)) } else { (self.peek(1), self.peek(0)) };
            match (self.lazy(&own), &own) {
                (Some((Lazy::Pile(way), parts)), &Val::Virtual(id)) if way == growth => {
                    // `+=` changes a list that others may hold.
                    let changes = in_place && matches!(parts[0], Val::Seq(SeqKind::List, ..));
                    if !changes && self.is_last_use(&own) && self.pile_up(&parts[0], &other, reversed)? {
                        let grown = vec![parts[0].clone(), parts[1].clone(), Val::Bool(self.bool(true))];
                        self.state.objects[id] = Object::Lazy(Lazy::Pile(way), grown);
                        return self.replace(2, [own]).map(|()| true);
                    }
                }
                (None, _) => self.suggest_pile(&own, growth),
                _ => {}
            }
        }
        Ok(false)
    }

    fn suggest_pile(&mut self, val: &Val, growth: Growth) {
        if let Some(position) = self.starts().iter().rposition(|start| start == val)
            && matches!(self.resolve(val), Val::Seq(..) | Val::Tuple(_) | Val::Char(_))
        {
            self.revise_plan(|plan| {
                if plan.piles.iter().all(|(other, _)| *other != position) {
                    plan.piles.push((position, growth));
                }
            });
        }
    }

    /// Whether only one operand of the current instruction refers to it, but for locals that will not be read again.
    pub(super) fn is_last_use(&mut self, pile: &Val) -> bool {
        let mut state = self.state.clone();
        for frame in &mut state.frames {
            let code = self.code(frame.code);
            let next = code.at(frame.pc).map_or(0, |instr| instr.next);
            for (index, local) in frame.locals.iter_mut().enumerate().filter(|(_, local)| *local == pile) {
                if !is_live(&code, next, index) {
                    *local = Val::Unbound;
                }
            }
            if frame.is_looped() {
                frame.stack[STARTS] = Val::None;
            }
        }
        let mut references = 0;
        state.visit(&mut |_, val| references += usize::from(val == pile));
        references == 1
    }

    /// Appends what `other` holds to `items`, if it is a sequence of the same kind. Returns whether it is.
    fn pile_up(&mut self, items: &Val, other: &Val, reversed: bool) -> Flow<bool> {
        let Val::Seq(kind, class, seq) = *items else { return Ok(false) };
        let other = match self.lazy(other) {
            Some((Lazy::Literal, _)) => other.clone(),
            _ => self.realise(other).and_then(|made| self.narrow(&made))?,
        };
        let mut rows = match (kind, &other, self.lazy(&other)) {
            (SeqKind::List, _, Some((Lazy::Literal, all))) => self.rows(class, &all)?,
            (SeqKind::Tuple, Val::Tuple(all), _) => self.rows(class, all)?,
            (SeqKind::Str, &Val::Char(code), _) => {
                let is_ascii = self.between(code, 0, 127);
                if self.profile.classes.text_is_ascii() {
                    self.guard(is_ascii, Doubt::Text)?;
                }
                vec![vec![code]]
            }
            (_, &Val::Seq(same, theirs, source), _) if same == kind => {
                self.profile.classes.unify(class, theirs);
                let (class, len) = (self.profile.classes.root(class), self.length(&other)?);
                let last = self.with_int(Binary::Sub, len, 1);
                self.count_to(len, Vec::new(), |this, n, nothing| {
                    let index = if reversed { this.sub(last, n) } else { n };
                    let row = this.load(class, source, index);
                    this.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit);
                    nothing
                });
                Vec::new()
            }
            _ => return Ok(false),
        };
        if reversed {
            rows.reverse();
        }
        let class = self.profile.classes.root(class);
        rows.iter().for_each(|row| _ = self.emit(Op::Append(class), &[&[seq], &row[..]].concat(), Ty::Unit));
        Ok(true)
    }
}
