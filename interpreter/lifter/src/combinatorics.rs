//! `product`, `combinations` and `permutations`, as nests of loops that count.
//!
//! The fixed parts are the pools: one for each place of a product, or else one for all. The changing parts are a
//! *digit* for each loop that is under way. A digit is an index into the pool, or for a permutation, into what the
//! earlier places have left of it. Wide products and permutations would make too deep a nest, so they are *flat*: their
//! changing parts are the number of items and the next one's rank, whose digits are found by dividing.

use pyp_analyzer::ir::{Binary, Emit, Op, Ty, Value};

use crate::lifter::{Flow, Lifter, unsupported};
use crate::profile::Doubt;
use crate::stages::{Form, Stage};
use crate::state::ENDED;
use crate::types::{LONGEST_TUPLE, SeqKind};
use crate::value::{ObjectId, Val};

/// A nest that is entered in the middle has a copy of its body for each of its loops.
const DEEPEST_NEST: usize = 4;
const WIDEST_COMBINATION: usize = 6;
const WIDEST_FLAT: usize = 24;

impl Stage {
    pub fn is_combinatoric(self) -> bool {
        matches!(self, Stage::Product | Stage::Combinations | Stage::Multisets | Stage::Permutations)
    }

    /// Whether tuples of this length have a compiled form.
    pub fn allows(self, width: usize) -> bool {
        (1..=if self.gap().is_some() { WIDEST_COMBINATION } else { WIDEST_FLAT }).contains(&width)
    }

    pub fn is_flat(self, width: usize) -> bool {
        self.gap().is_none() && width > DEEPEST_NEST
    }

    /// How far above the digit before it a digit starts. `None` if it starts at 0.
    pub fn gap(self) -> Option<usize> {
        match self {
            Stage::Combinations => Some(1),
            Stage::Multisets => Some(0),
            _ => None,
        }
    }

    /// How far below the length of its pool the digit at this place ends.
    pub fn slack(self, place: usize, width: usize) -> usize {
        match self {
            Stage::Combinations => width - 1 - place,
            Stage::Permutations => place,
            _ => 0,
        }
    }
}

/// Whether nothing can change it, and its elements can be read by index.
pub(crate) fn is_pool(val: &Val) -> bool {
    matches!(val, Val::Tuple(_) | Val::Range(_) | Val::Char(_))
        || matches!(val, Val::Seq(kind, ..) if !kind.is_mutable())
}

impl Lifter<'_> {
    /// The changing parts of one that has given nothing yet.
    pub(crate) fn first_digits(&mut self, stage: Stage, pools: &[Val], width: usize) -> Flow<Vec<Val>> {
        let (limits, zero) = (self.limits(stage, pools, width)?, self.int(0));
        if !stage.is_flat(width) {
            // With an empty pool further in, the outer loops would run for nothing.
            let least = limits.iter().fold(limits[0], |least, &limit| self.min(least, limit));
            let has_items = self.lt(zero, least);
            let past = self.max(limits[0], zero);
            return Ok(vec![Val::Int(if stage == Stage::Product { self.select(has_items, zero, past) } else { zero })]);
        }
        let mut total = self.int(1);
        for limit in limits {
            let limit = self.max(limit, zero);
            let (overflows, product) = (self.binary(Binary::MulOverflows, total, limit), self.mul(total, limit));
            let (fits, modest) = (self.not(overflows), self.between(product, 0, ENDED));
            let countable = self.and(fits, modest);
            total = self.guard_value(countable, product, Doubt::Raises)?;
        }
        Ok(vec![Val::Int(total), Val::Int(zero)])
    }

    pub(crate) fn step_combinatoric(&mut self, id: ObjectId, form: Form, parts: &[Val], end: u32) -> Flow<Val> {
        let ((pools, changing), stage, width) = (parts.split_at(form.fixed.into()), form.stage, form.width.into());
        if !pools.iter().all(is_pool) || !changing.iter().all(|part| matches!(part, Val::Int(_))) {
            return unsupported("an iterator over values of several types");
        }
        let mut counters: Vec<_> = changing.iter().map(|part| part.words()[0]).collect();
        let (limits, is_flat, place) = (self.limits(stage, pools, width)?, stage.is_flat(width), counters.len() - 1);
        let limit = if is_flat { counters[0] } else { limits[place] };
        let more = self.unfolded(Binary::Lt, counters[place], limit);
        self.unless(more, |this| {
            if is_flat || place == 0 {
                this.close_stage(id);
                return this.jump(end);
            }
            this.count_on(id, &counters[..place]);
            this.skip()
        })?;
        counters[place] = self.below(counters[place], limit);
        if !is_flat && counters.len() < width {
            let first = match stage.gap() {
                Some(gap) => self.with_int(Binary::Add, counters[place], gap as i64),
                None => self.int(0),
            };
            let deeper: Vec<_> = counters.into_iter().chain([first]).map(Val::Int).collect();
            self.move_stage(id, &deeper);
            return self.skip();
        }
        let digits = if is_flat { self.digits_of(counters[place], &limits) } else { counters.clone() };
        let item = self.combination(stage, pools, digits)?;
        self.count_on(id, &counters);
        Ok(item)
    }

    /// Makes these the changing parts, with one added to the last.
    fn count_on(&mut self, id: ObjectId, counters: &[Value]) {
        let (&last, outer) = counters.split_last().expect("a loop is under way");
        let next = self.with_int(Binary::Add, last, 1);
        let changing: Vec<_> = outer.iter().copied().chain([next]).map(Val::Int).collect();
        self.move_stage(id, &changing);
    }

    fn limits(&mut self, stage: Stage, pools: &[Val], width: usize) -> Flow<Vec<Value>> {
        let limit = |(pool, place)| {
            let len = self.length(pool)?;
            Ok(self.with_int(Binary::Sub, len, stage.slack(place, width) as i64))
        };
        pools.iter().cycle().zip(0..width).map(limit).collect()
    }

    fn below(&mut self, index: Value, limit: Value) -> Value {
        let index = self.emit(Op::Within(0, i64::MAX), &[index], Ty::Int);
        self.emit(Op::Below, &[index, limit], Ty::Int)
    }

    fn digits_of(&mut self, mut rank: Value, limits: &[Value]) -> Vec<Value> {
        let mut digits = vec![rank; limits.len()];
        for (digit, &limit) in digits.iter_mut().zip(limits).rev() {
            let radix = self.with_int(Binary::Max, limit, 1);
            *digit = self.binary(Binary::URem, rank, radix);
            rank = self.binary(Binary::UDiv, rank, radix);
        }
        digits
    }

    fn combination(&mut self, stage: Stage, pools: &[Val], mut indexes: Vec<Value>) -> Flow<Val> {
        if stage == Stage::Permutations {
            // Each index steps over those that the places before it took.
            for earlier in (0..indexes.len()).rev() {
                for later in earlier + 1..indexes.len() {
                    let is_past = self.binary(Binary::Le, indexes[earlier], indexes[later]);
                    let next = self.with_int(Binary::Add, indexes[later], 1);
                    indexes[later] = self.select(is_past, next, indexes[later]);
                }
            }
        }
        let items = pools.iter().cycle().zip(indexes).map(|(pool, index)| self.item(pool, index));
        let items = items.collect::<Flow<Vec<_>>>()?;
        if items.len() > LONGEST_TUPLE { self.make_sequence(SeqKind::Tuple, &items) } else { Ok(Val::tuple(items)) }
    }
}
