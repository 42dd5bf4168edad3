//! Runs ahead through a helper's IR from one of its calls, to foresee the next ones.
//!
//! What calls return is unknown, and so is all that is computed from it. Calls are taken to change nothing, and a branch
//! on an unknown goes the shorter way to a call. The scout's own writes go to copies. It may be wrong in any way,
//! since every forecast is checked, but it must never fault.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use pyp_analyzer::forks::{Fork, Sharing};
use pyp_analyzer::ir::{Binary, Block, End, Func, Inst, Op, SeqOp, Storage, Ty, Value};
use pyp_analyzer::passes::fold;
use rustc_hash::FxHashMap;

use super::Words;
use super::copies::{Forecast, Image, is_foreseen};
use crate::helpers::Helpers;
use crate::math;
use crate::seq::{Layout, Seq};

/// The most operations between two calls, and the most calls.
const FUEL: u32 = 4000;
const MOST_CALLS: usize = 64;
/// The most elements of a sequence that is copied whole, and the most sequences that a call gets copies of.
const LONGEST: usize = 4096;
const MOST_IMAGES: usize = 256;

pub struct Scout<'a> {
    helpers: &'a Helpers,
    func: &'a Func,
    fork: &'a Fork,
    inputs: &'a [u64],
    values: FxHashMap<Value, u64>,
    /// The sequences that it has made or copied. `None` if their contents are unknown.
    memory: FxHashMap<u64, Option<Arc<Seq>>>,
    /// The arguments of the last call.
    last: Words,
    forecasts: Vec<Forecast>,
    /// It went past a way out that depends on what a call gives.
    is_search: bool,
}

impl<'a> Scout<'a> {
    /// Gives the calls that follow the one at `site`, and whether the result of one may end them.
    ///
    /// # Safety
    /// The words must be those of `helper`, paused at that site, and `inputs` those of its context.
    pub unsafe fn run(
        helpers: &'a Helpers,
        helper: usize,
        site: usize,
        args: &[u64],
        known: &[u64],
        inputs: *const u64,
    ) -> (Vec<Forecast>, bool) {
        let (func, fork) = (&helpers.all[helper].body, helpers.plan.forks[helper].as_ref().expect("it forks"));
        let site = &fork.sites[site];
        let mut scout = Scout {
            helpers,
            func,
            fork,
            // SAFETY: the caller's promise.
            inputs: unsafe { std::slice::from_raw_parts(inputs, helpers.input_count) },
            values: site.known.iter().copied().zip(known.iter().copied()).collect(),
            memory: FxHashMap::default(),
            last: Words::from_slice(args),
            forecasts: Vec::new(),
            is_search: false,
        };
        scout.walk(site.block, site.index + 1);
        (scout.forecasts, scout.is_search)
    }

    /// Here and below, `None` ends the walk.
    fn walk(&mut self, mut block: Block, mut start: usize) -> Option<()> {
        let (func, mut fuel) = (self.func, FUEL);
        loop {
            let data = &func.blocks[block];
            for &value in &data.insts[std::mem::take(&mut start)..] {
                if let Op::Invoke(callee) = func[value].op {
                    self.foresee(value, callee.helper.into())?;
                    fuel = FUEL;
                } else {
                    let word = self.inst(&func[value])?;
                    self.define(value, word);
                }
            }
            fuel = fuel.checked_sub(1 + data.insts.len() as u32)?;
            block = match data.end {
                End::Jump(target, ref args) => {
                    let words: smallvec::SmallVec<[_; 8]> = args.iter().map(|&arg| self.get(arg)).collect();
                    func.blocks[target].params.iter().zip(words).for_each(|(&param, word)| self.define(param, word));
                    target
                }
                End::Branch(condition, yes, no) => self.branch(condition, yes, no),
                _ => return None,
            };
            self.fork.distances[block]?;
        }
    }

    fn branch(&mut self, condition: Value, yes: Block, no: Block) -> Block {
        let [if_yes, if_no] = [yes, no].map(|block| self.fork.distances[block].unwrap_or(u32::MAX));
        let known = self.get(condition).map(|truth| truth != 0);
        self.is_search |= known.is_none() && if_yes.max(if_no) == u32::MAX;
        if known.unwrap_or(if_yes < if_no) { yes } else { no }
    }

    fn define(&mut self, value: Value, word: Option<u64>) {
        match word {
            Some(word) => self.values.insert(value, word),
            None => self.values.remove(&value),
        };
    }

    /// A column stands for its sequence.
    fn get(&self, value: Value) -> Option<u64> {
        match self.func[value] {
            Inst { op: Op::Const(_), ty: Ty::Ref, .. } => Some(Seq::nothing()),
            Inst { op: Op::Const(bits), .. } => Some(bits),
            Inst { op: Op::Input(word), ty: Ty::Bool, .. } => Some(self.inputs[word as usize] & 1),
            Inst { op: Op::Input(word), .. } => Some(self.inputs[word as usize]),
            Inst { op: Op::Column(..), ref args, .. } => self.get(args[0]),
            _ => self.values.get(&value).copied(),
        }
    }

    /// The inner `None` is an unknown result.
    fn inst(&mut self, inst: &Inst) -> Option<Option<u64>> {
        let words: Option<smallvec::SmallVec<[u64; 4]>> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let arg = |index: usize| self.get(inst.args[index]);
        Some(match (inst.op, words.as_deref()) {
            (Op::Guard(_), _) if arg(0) == Some(0) => return None,
            (Op::Guard(_) | Op::Within(..) | Op::Below, _) => inst.forwarded().and_then(|value| self.get(value)),
            (Op::Select, _) => arg(0).and_then(|truth| arg(if truth != 0 { 1 } else { 2 })),
            (Op::Patch(_), _) if arg(0) == Some(1) => arg(1),
            (Op::Seq(SeqOp::Unknown | SeqOp::Peek | SeqOp::Poke, _), _) => None,
            (op, words) if op.writes().or(op.resizes()).is_some() => {
                if let Some(target) = arg(0)
                    && words.and_then(|words| self.change(op, words)).is_none()
                {
                    self.memory.insert(target, None);
                }
                None
            }
            (Op::Unary(op), Some(&[a])) => Some(fold::evaluate_unary(op, a)),
            (Op::Binary(op), Some(&[a, b])) => fold::evaluate(op, a, b),
            (Op::Checked(op, _), Some(&[a, b])) => {
                let (a, b) = (a.cast_signed(), b.cast_signed());
                let result = match op {
                    Binary::Add => a.checked_add(b),
                    Binary::Sub => a.checked_sub(b),
                    _ => a.checked_mul(b),
                };
                Some(result?.cast_unsigned())
            }
            (Op::Fma, Some(&[a, b, c])) => {
                Some(f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c)).to_bits())
            }
            (Op::Math(routine), Some(words)) => math::evaluate(routine, words),
            (Op::Patch(routine), Some(words)) => math::evaluate(routine, &words[2..]),
            (Op::Len(_), Some(&[seq])) => self.read(seq).map(|seq| seq.len() as u64),
            (Op::Origin, Some(&[seq])) => Some(real(seq).map_or(0, |seq| seq.origin as u64)),
            (Op::Kind, Some(&[seq])) => real(seq).map(|seq| seq.data as u64),
            (Op::Load(_, column), Some(&[seq, index])) => {
                let seq = self.read(seq).filter(|seq| has_element(seq, column, index));
                seq.map(|seq| seq.get(column.into(), index as usize))
            }
            (Op::Seq(SeqOp::Compare, _), Some(&[a, b])) => {
                self.read(a).zip(self.read(b)).map(|(a, b)| (a.compare(b) as i64).cast_unsigned())
            }
            (Op::Seq(op, class), Some(words)) => {
                self.make(op, Layout::of(&self.func.classes[class]), words).map(|seq| {
                    let word = 2 * self.memory.len() as u64 + 1;
                    self.memory.insert(word, Some(Arc::new(seq)));
                    word
                })
            }
            _ => None,
        })
    }

    fn read(&self, word: u64) -> Option<&Seq> {
        self.memory.get(&word).map_or_else(|| real(word), Option::as_deref)
    }

    fn make(&self, op: SeqOp, layout: &'static Layout, words: &[u64]) -> Option<Seq> {
        let mut made = Seq::new(layout);
        let source = |word| self.read(word).filter(|seq| std::ptr::eq(seq.layout(), layout));
        match (op, words) {
            (SeqOp::New, _) => {}
            (SeqOp::Zeros, &[len]) if len as usize <= LONGEST && !layout.has_references() => {
                made.become_zeros(len as usize)
            }
            (SeqOp::Slice, &[seq, start, step, count]) => {
                let (seq, last) =
                    (source(seq)?, i128::from(start) + i128::from(step.cast_signed()) * (i128::from(count) - 1));
                let ends = 0..seq.len() as i128;
                (count == 0 || count <= seq.len() as u64 && ends.contains(&i128::from(start)) && ends.contains(&last))
                    .then_some(())?;
                made.extend_stepping(seq, start as usize, step as isize, count as usize);
            }
            (SeqOp::Repeat, &[seq, times]) if times as usize <= LONGEST / source(seq)?.len().max(1) => {
                let seq = source(seq)?;
                (0..times).for_each(|_| made.extend(seq, 0, seq.len()));
            }
            (SeqOp::Concat, &[left, right]) => {
                [source(left)?, source(right)?].into_iter().for_each(|seq| made.extend(seq, 0, seq.len()));
            }
            _ => return None,
        }
        Some(made)
    }

    /// Gives `None` if the sequence's contents become unknown.
    fn change(&mut self, op: Op, words: &[u64]) -> Option<()> {
        let spliced = match op {
            Op::Seq(SeqOp::Splice, _) => Some(self.read(words[3]).map(|seq| seq.part(0..seq.len()))?),
            _ => None,
        };
        let shared = self.copy_of(words[0])?;
        if Arc::strong_count(shared) > 1 {
            *shared = Arc::new(shared.part(0..shared.len()));
        }
        let seq = Arc::get_mut(shared)?;
        match (op, &words[1..]) {
            (Op::Store(_, column), &[index, word]) if has_element(seq, column, index) => {
                seq.set(column.into(), index as usize, word)
            }
            (Op::Append(_), row) if row.len() == seq.layout().columns().len() => seq.push(row),
            (Op::Truncate(_), &[len]) if len <= seq.len() as u64 => seq.len = len as usize,
            (Op::Seq(SeqOp::Splice, _), &[start, stop, _]) if start <= stop && stop <= seq.len() as u64 => {
                let source = spliced.filter(|it| it.is_empty() || std::ptr::eq(it.layout(), seq.layout()))?;
                seq.splice(start as usize, stop as usize, &source)
            }
            _ => return None,
        }
        Some(())
    }

    /// Its own copy of a sequence, which is made now if the sequence is short.
    fn copy_of(&mut self, word: u64) -> Option<&mut Arc<Seq>> {
        if let Entry::Vacant(place) = self.memory.entry(word) {
            let seq = real(word).filter(|seq| seq.len() <= LONGEST)?;
            place.insert(Some(Arc::new(seq.part(0..seq.len()))));
        }
        self.memory.get_mut(&word)?.as_mut()
    }

    fn foresee(&mut self, call: Value, helper: usize) -> Option<()> {
        let args: Words = self.func[call].args.iter().map(|&arg| self.get(arg)).collect::<Option<_>>()?;
        let site = self.fork.sites.iter().position(|site| site.value == call)?;
        let kinds = &self.helpers.plan.kinds;
        let inputs = kinds.inputs.iter().map(|&(word, kind)| (self.inputs[word], kind));
        let mut pending: Vec<_> =
            kinds.arguments[helper].iter().map(|&(word, kind)| (args[word], kind)).chain(inputs).collect();
        let mut forecast = Forecast { site, helper, args, images: Vec::new(), roots: Vec::new() };
        while let Some((word, kind)) = pending.pop() {
            let kind = &kinds.all[kind];
            let is_copied =
                real(word).is_none_or(|seq| kind.sharing != Sharing::Fixed && seq.layout().columns().len() > 0);
            forecast.roots.extend(Some(word).filter(|&word| !is_foreseen(word)));
            if !is_copied || forecast.images.iter().any(|image| image.word == word) {
                continue;
            }
            (forecast.images.len() < MOST_IMAGES && !(is_foreseen(word) && kinds.tests_identity)).then_some(())?;
            let image = self.image(word, kind.sharing, helper, &forecast.args)?;
            forecast.roots.extend(image.rows.references().filter(|&word| !is_foreseen(word)));
            let (rows, holds_new) = (&image.rows, image.rows.references().any(is_foreseen));
            for (column, _) in rows.layout().columns().enumerate().filter(|&(_, it)| it == Storage::Ref) {
                let inner =
                    kind.columns.get(&column).filter(|&&it| holds_new || kinds.all[it].sharing != Sharing::Fixed);
                pending.extend(
                    inner.into_iter().flat_map(|&it| (0..rows.len()).map(move |at| (rows.get(column, at), it))),
                );
            }
            forecast.images.push(image);
        }
        self.last.clone_from(&forecast.args);
        self.forecasts.push(forecast);
        (self.forecasts.len() < MOST_CALLS).then_some(())
    }

    fn image(&mut self, word: u64, sharing: Sharing, helper: usize, args: &[u64]) -> Option<Image> {
        let origin = real(word).map_or(0, |seq| seq.origin as usize);
        let whole = |rows: Arc<Seq>| Image { word, sharing, len: rows.len(), origin, rows, first: 0 };
        if sharing == Sharing::Log {
            return Some(whole(Arc::new(Seq::new(real(word).or_else(|| self.read(word))?.layout()))));
        }
        if let Some(rows) = self.copy_of(word) {
            return Some(whole(Arc::clone(rows)));
        }
        // Of a long sequence, a call may keep to the range between the numbers in which it differs from the last.
        let seq = self.read(word).filter(|seq| sharing == Sharing::Marked && !seq.layout().has_references())?;
        let numbers = args.iter().zip(&self.last).zip(&self.helpers.all[helper].arguments).skip(1);
        let bounds = numbers.filter(|((new, old), ty)| new != old && **ty == Ty::Int);
        let bounds: Words = bounds.map(|((new, _), _)| new.cast_signed().clamp(0, seq.len() as i64) as u64).collect();
        let (first, last) = (*bounds.iter().min().filter(|_| bounds.len() > 1)?, *bounds.iter().max()?);
        let window = (first as usize).saturating_sub(1)..seq.len().min(last as usize + 2);
        // The copy has the whole sequence's length, which a small part of it cannot pay for.
        (window.len() * 256 > seq.len()).then_some(())?;
        Some(Image { len: seq.len(), first: window.start, ..whole(Arc::new(seq.part(window))) })
    }
}

/// The sequence that a word refers to, unless it is yet to be made.
fn real<'a>(word: u64) -> Option<&'a Seq> {
    // SAFETY: the scout takes references only from the paused helper's values and from the sequences that they reach.
    (!is_foreseen(word)).then(|| unsafe { &*(word as *const Seq) })
}

fn has_element(seq: &Seq, column: u8, index: u64) -> bool {
    index < seq.len() as u64 && usize::from(column) < seq.layout().columns().len()
}
