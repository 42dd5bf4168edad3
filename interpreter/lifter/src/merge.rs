//! Where control flow meets: states of one shape are merged, and the values that differ become block parameters.

use pyp_analyzer::ir::{self, Block, Emit, End, Op, Ty, Value};
use rustc_hash::FxHashMap;

use crate::code::Author;
use crate::lifter::{Flow, Lifter, Stop};
use crate::live::Path;
use crate::profile::Doubt;
use crate::region::SourceLoop;
use crate::state::{Frame, Shape, Slot, State};
use crate::types::Type;
use crate::value::Val;

/// A state at the open end of a block.
pub(crate) struct Arrival {
    block: Block,
    state: State,
    checkpoint: Option<ir::State>,
}

/// States are merged in the order of their frames' positions, so that all forward edges have arrived by then.
pub(crate) type Order = (Vec<u32>, Shape);

/// A merge that is done, in case a back edge comes to it.
pub(crate) struct Header {
    block: Block,
    values: FxHashMap<Slot, Val>,
    params: Vec<(Slot, Type)>,
}

impl Lifter<'_> {
    pub(crate) fn here(&self) -> Arrival {
        Arrival { block: self.block, state: self.state.clone(), checkpoint: self.checkpoint }
    }

    pub(crate) fn resume(&mut self, arrival: Arrival) {
        (self.block, self.state, self.checkpoint) = (arrival.block, arrival.state, arrival.checkpoint);
    }

    pub(crate) fn jump<T>(&mut self, pc: u32) -> Flow<T> {
        let backward = pc <= self.state.top().place();
        self.state.top_mut().pc = pc;
        self.arrive(backward);
        Err(Stop::Ended)
    }

    /// Goes on where `condition` holds. Where it does not, `otherwise` finishes the instruction.
    pub(crate) fn unless(&mut self, condition: Value, otherwise: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (truth, mut stay) = (self.func.constant(condition), self.here());
        if truth == Some(1) {
            return Ok(());
        }
        if truth.is_none() {
            (stay.block, self.block) = self.branch(condition);
        }
        match otherwise(self) {
            Err(Stop::HandBack(doubt)) => self.hand_back(doubt),
            Err(Stop::Split(val)) => self.split(&val),
            Ok(()) | Err(Stop::Ended) => {}
        }
        self.resume(stay);
        if truth.is_none() { Ok(()) } else { Err(Stop::Ended) }
    }

    /// Ends the current path at the instruction that the state is at.
    pub(crate) fn arrive(&mut self, backward: bool) {
        self.review_anchors();
        let (code, frame) = (self.current_code(), self.state.top_mut());
        let (pc, header) = (frame.pc, code.loop_at(frame.pc));
        frame.caught_at = frame.caught_at.filter(|_| header.is_none() && !code.is_ordinary(pc));
        frame.peeling = frame.peeling.min(code.loops_around(frame.place()).count() - usize::from(header.is_some()));
        if header.is_some() && self.on_edge(Self::escape_all).is_err() {
            return;
        }
        let shape = self.state.canonicalise();
        if let Some(header) = self.headers.remove(&shape) {
            self.close_loop(&shape, &header);
            self.headers.insert(shape, header);
            return;
        }
        // A handler comes right after the instruction that raised.
        let order = |frame: &Frame| frame.caught_at.map(|pc| 2 * pc + 1).into_iter().chain([2 * frame.pc]);
        let mut position: Vec<_> = self.state.frames.iter().flat_map(order).collect();
        // A new copy of a loop's body waits for every way through the old one.
        if let Some(range) = header.filter(|_| backward) {
            *position.last_mut().expect("a frame") = 2 * range.end() + 1;
        }
        let arrival = self.here();
        self.waiting.entry((position, shape)).or_default().push(arrival);
    }

    /// Gives the arrivals back, unless they and those of other shapes at this position have had to arrive again.
    pub(crate) fn agree_on_instances(&mut self, position: &[u32], arrivals: Vec<Arrival>) -> Option<Vec<Arrival>> {
        let codes = |arrivals: &[Arrival]| arrivals[0].state.frames.iter().map(|frame| frame.code).collect::<Vec<_>>();
        let here = self.waiting.iter().take_while(|((other, _), _)| other == position);
        let rivals: Vec<_> = here.filter(|(_, others)| codes(others) == codes(&arrivals)).collect();
        let states: Vec<_> = rivals.iter().map(|(_, others)| &others[0].state).chain([&arrivals[0].state]).collect();
        let Some(disputed) = Self::disputed_instances(&states) else { return Some(arrivals) };
        let rivals: Vec<_> = rivals.into_iter().map(|(order, _)| order.clone()).collect();
        let all: Vec<_> = rivals.iter().filter_map(|order| self.waiting.remove(order)).chain([arrivals]).collect();
        for (arrivals, instances) in all.into_iter().zip(disputed) {
            for arrival in arrivals {
                self.resume(arrival);
                let escape =
                    |this: &mut Self| instances.iter().try_for_each(|&id| this.escaped(&Val::Virtual(id)).map(drop));
                if self.on_edge(escape).is_ok() {
                    self.arrive(false);
                }
            }
        }
        None
    }

    /// Makes the merged state the current one.
    pub(crate) fn merge(&mut self, shape: Shape, mut arrivals: Vec<Arrival>) -> Flow {
        if self.headers.contains_key(&shape) {
            for arrival in arrivals {
                self.resume(arrival);
                self.arrive(false);
            }
            return Err(Stop::Ended);
        }
        let hints = self.hints.loops.get(&shape).cloned();
        let hinted = hints
            .iter()
            .flatten()
            .filter_map(|(slot, _)| if let Slot::Place(path) = slot { Some(*path) } else { None });
        let places: Vec<Path> = arrivals.iter().flat_map(|it| it.state.places.keys().copied()).chain(hinted).collect();
        let all: Vec<_> = arrivals.iter_mut().map(|arrival| slots(&mut arrival.state, &places)).collect();
        let varies = |&index: &usize| {
            all.iter().any(|other| other[index] != all[0][index])
                || hints.as_ref().is_some_and(|it| it.contains_key(&all[0][index].0))
        };
        let varying: Vec<_> = (0..all[0].len()).filter(varies).collect();

        let mut params: Vec<_> = varying.iter().map(|&index| all[0][index].0).map(|slot| (slot, Type::Never)).collect();
        params
            .iter_mut()
            .for_each(|(slot, ty)| *ty = hints.as_ref().and_then(|it| it.get(slot).cloned()).unwrap_or_default());
        let mut edges = Vec::new();
        for (arrival, values) in arrivals.into_iter().zip(&all) {
            self.resume(arrival);
            let Ok(values) = self
                .on_edge(|this| varying.iter().map(|&index| this.settle(&values[index].1)).collect::<Flow<Vec<_>>>())
            else {
                continue;
            };
            for ((_, ty), val) in params.iter_mut().zip(&values) {
                let own = self.type_of(val);
                *ty = self.profile.classes.join(ty, &own);
            }
            edges.push((self.here(), values));
        }
        if edges.len() > 1 || hints.is_some() {
            self.join(edges, &params)?;
        } else {
            let (arrival, _) = edges.pop().ok_or(Stop::Ended)?;
            self.resume(arrival);
            params.clear();
        }

        let values = slots(&mut self.state, &[]).into_iter().collect();
        self.headers.insert(shape, Header { block: self.block, values, params });
        self.note_loop(hints.is_some());
        Ok(())
    }

    fn join(&mut self, edges: Vec<(Arrival, Vec<Val>)>, params: &[(Slot, Type)]) -> Flow {
        let block = self.func.new_block();
        let shared = edges.iter().map(|(it, _)| it.checkpoint).reduce(|a, b| a.filter(|_| a == b)).flatten();
        let mut reached = false;
        for (arrival, values) in edges {
            self.resume(arrival);
            reached |= self.pass(block, params, &values).is_ok();
        }
        let mut merged: FxHashMap<_, _> = params.iter().map(|(slot, ty)| (*slot, self.parameter(block, ty))).collect();
        self.state.visit(&mut |slot, val| *val = merged.remove(&slot).unwrap_or_else(|| val.clone()));
        (self.block, self.checkpoint) = (block, shared);
        if reached { Ok(()) } else { Err(Stop::Ended) }
    }

    /// Ends the current block with a jump that passes `values`.
    fn pass(&mut self, target: Block, params: &[(Slot, Type)], values: &[Val]) -> Flow {
        self.on_edge(|this| {
            let words =
                values.iter().zip(params).map(|(val, (_, ty))| this.coerce(val, ty)).collect::<Flow<Vec<_>>>()?;
            this.end(End::Jump(target, words.concat()));
            Ok(())
        })
    }

    /// Does work between two instructions, where the only way to stop is to hand back.
    fn on_edge<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.generic = false;
        work(self).map_err(|stop| {
            match stop {
                Stop::HandBack(doubt) => self.hand_back(doubt),
                Stop::Split(_) => self.hand_back(Doubt::Unsupported("a value of several types")),
                Stop::Ended => {}
            }
            Stop::Ended
        })
    }

    fn close_loop(&mut self, shape: &Shape, header: &Header) {
        let places: Vec<_> = header
            .values
            .keys()
            .filter_map(|slot| if let Slot::Place(path) = slot { Some(*path) } else { None })
            .collect();
        let mut hints = self.hints.loops.get(shape).cloned();
        let mut fits = hints.is_some();
        let mut passed = FxHashMap::default();
        for (slot, val) in slots(&mut self.state, &places) {
            let before = match (header.values.get(&slot), slot) {
                (None, Slot::Place(path)) => Val::Entry(path),
                (before, _) => before.expect("states of one shape have the same slots").clone(),
            };
            let param = header.params.iter().find(|(other, _)| *other == slot).map(|(_, ty)| ty.clone());
            if param.is_none() && val == before {
                continue;
            }
            let Ok(val) = self.on_edge(|this| this.settle(&val)) else { return };
            let (old, new) = (param.clone().unwrap_or_else(|| self.type_of(&before)), self.type_of(&val));
            let wide = self.profile.classes.join(&old, &new);
            if Some(&wide) != param.as_ref() {
                fits = false;
                let hint = hints.get_or_insert_default().entry(slot).or_default();
                *hint = self.profile.classes.join(hint, &wide);
            }
            passed.insert(slot, val);
        }
        if fits {
            let values: Vec<_> = header.params.iter().map(|(slot, _)| passed[slot].clone()).collect();
            let _ = self.pass(header.block, &header.params, &values);
        } else {
            self.hints.loops.insert(shape.clone(), hints.unwrap_or_default());
            self.stale = true;
        }
    }

    /// At a loop's header: polls, collects, and names the loop for the report.
    fn note_loop(&mut self, repeats: bool) {
        let pc = self.state.top().pc;
        if !repeats && self.current_code().loop_at(pc).is_none() {
            return;
        }
        let spots: Vec<_> = self.state.frames.iter().map(|frame| frame.spot()).collect();
        let spot =
            spots.iter().rev().copied().find(|spot| self.code(spot.code).author != Author::Prelude).unwrap_or(spots[0]);
        let index =
            self.loops.iter().position(|known| (known.spot, known.unrolled) == (spot, !repeats)).unwrap_or_else(|| {
                self.loops.push(SourceLoop { spot, unrolled: !repeats, patterns: Default::default() });
                self.loops.len() - 1
            });
        let patterns = self.patterns();
        self.loops[index].patterns.extend(patterns);
        if repeats {
            self.func.blocks[self.block].source = Some(index as u32);
            self.name_parameters(self.block);
            self.checkpoint = None;
            let exit = self.exit(Doubt::Interrupted);
            self.emit(Op::Poll(exit), &[], Ty::Unit);
            let state = self.roots();
            self.emit(Op::Collect(state), &[], Ty::Unit);
        }
    }

    /// A loop's type may name a path that turned out to be read. It is then worked out again.
    pub(crate) fn drop_stale_hints(&mut self) {
        // A loop that still carried the attribute would write its old value back over the host's.
        if std::mem::take(&mut self.hints.attribute_released) {
            self.hints.loops.clear();
            self.stale = true;
        }
        let is_eager = |ty: &Type| matches!(ty, Type::Entry(path) if self.hints.eager.contains(path));
        let mut outdated = false;
        for ty in self.hints.loops.values_mut().flat_map(|slots| slots.values_mut()).filter(|ty| ty.any(&is_eager)) {
            (*ty, outdated) = (Type::Never, true);
        }
        self.stale |= outdated;
    }
}

/// The state's values, once it has an entry for each of `places`.
fn slots(state: &mut State, places: &[Path]) -> Vec<(Slot, Val)> {
    for &path in places {
        state.places.entry(path).or_insert(Val::Entry(path));
    }
    let mut values = Vec::new();
    state.visit(&mut |slot, val| values.push((slot, val.clone())));
    values
}
