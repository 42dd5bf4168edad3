//! Runs an address: computes the very elements that it names, and nothing else of the kernel.
//!
//! Outer counters are stepped one by one. Along the innermost, a term stays a line for as long as it can, so a row of a
//! sparse matrix or of a packed triangle is one piece whatever its length. What is no line, such as a load, is computed
//! for a block of points at a time, in loops as tight as compiled code's.

use std::ops::Range;

use super::{Memory, spend};
use crate::ir::Binary;
use crate::kernel::address::{Address, Division, Rule, wrapped};

/// The most points that are computed at once.
const BLOCK: u64 = 512;
/// The work of one term on a line. On a block it is a unit a point, or this for a division.
const TERM: u64 = 4;

/// Some of the elements that an address names in one sequence. Indexes that are out of range name nothing.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub seq: u64,
    pub indexes: Indexes<'a>,
    /// The iteration of the first index, and whether each later index is of the next iteration.
    pub iteration: u64,
    pub advances: bool,
}

#[derive(Clone, Copy)]
pub enum Indexes<'a> {
    Line { first: i64, slope: i64, count: u64 },
    List(&'a [i64]),
}

/// Gives `None` if the work runs out, a counter steps the wrong way, the sequence is unknown or `visit` gives up.
pub fn run(
    address: &Address,
    args: &[u64],
    iterations: Range<u64>,
    memory: &impl Memory,
    work: &mut u64,
    visit: &mut impl FnMut(Piece<'_>, &mut u64) -> Option<()>,
) -> Option<()> {
    let count = address.terms.len();
    let mut walker = Walker {
        address,
        args,
        iterations,
        memory,
        work,
        visit,
        seq: address.seq?,
        iteration: address.terms.iter().position(|term| term.rule == Rule::Iteration)?,
        innermost: address.terms.iter().rposition(|term| term.rule.counts())?,
        shapes: vec![Shape::Line(0, 0); count],
        blocks: vec![Vec::new(); count],
        excluded: Vec::new(),
    };
    walker.descend(0)
}

/// A term's values at the points being computed.
#[derive(Clone, Copy)]
enum Shape {
    /// The first, and what each point adds, modulo 2⁶⁴.
    Line(i64, i64),
    /// In the block of this term.
    Block(usize),
}

/// Why a term has no shape.
enum Stop {
    /// No point meets a condition.
    Excluded,
    /// It is no line.
    Bent,
}

struct Walker<'a, M, V> {
    address: &'a Address,
    args: &'a [u64],
    iterations: Range<u64>,
    memory: &'a M,
    work: &'a mut u64,
    visit: &'a mut V,
    /// Three of the terms.
    seq: usize,
    iteration: usize,
    innermost: usize,
    shapes: Vec<Shape>,
    blocks: Vec<Vec<i64>>,
    /// The points that have failed a condition. Empty if none has.
    excluded: Vec<bool>,
}

impl<M: Memory, V: FnMut(Piece<'_>, &mut u64) -> Option<()>> Walker<'_, M, V> {
    fn descend(&mut self, from: usize) -> Option<()> {
        for id in from..=self.innermost {
            spend(self.work, TERM)?;
            if !self.address.terms[id].rule.counts() {
                // At a single point, every term is a line.
                let Ok(shape) = self.line(id, 1) else { break };
                self.shapes[id] = shape;
                continue;
            }
            let (first, step, count) = self.values(id)?;
            if id == self.innermost {
                return self.stretch(first, step, count);
            }
            return (0..count).try_for_each(|steps| {
                self.shapes[id] = Shape::Line(along(first, step, steps), 0);
                self.descend(id + 1)
            });
        }
        Some(())
    }

    /// A counter's first value, its step, and how many values it has.
    fn values(&self, id: usize) -> Option<(i64, i64, u64)> {
        let term = &self.address.terms[id];
        let arg = |index: usize| self.at(term.args[index], 0);
        match term.rule {
            Rule::Counter { upward, .. } => {
                let (first, step, bound) = (arg(0), arg(1), arg(2));
                if first != bound && (first < bound) != upward {
                    return Some((first, step, 0));
                }
                let stride = Some(step.unsigned_abs()).filter(|_| step != 0 && (step > 0) == upward)?;
                Some((first, step, (first.abs_diff(bound) / stride).saturating_add(1)))
            }
            Rule::Any(_) => Some((0, 1, arg(0).max(0).cast_unsigned())),
            _ => Some((self.iterations.start.cast_signed(), 1, self.iterations.end - self.iterations.start)),
        }
    }

    /// Goes through these values of the innermost counter.
    fn stretch(&mut self, first: i64, step: i64, count: u64) -> Option<()> {
        if count == 0 {
            return Some(());
        }
        self.shapes[self.innermost] = Shape::Line(first, if count == 1 { 0 } else { step });
        self.excluded.clear();
        for id in self.innermost + 1..self.shapes.len() {
            spend(self.work, TERM)?;
            self.shapes[id] = match self.line(id, count) {
                Ok(shape) => shape,
                Err(Stop::Excluded) => return Some(()),
                Err(Stop::Bent) if count > BLOCK => return self.halves(first, step, count),
                Err(Stop::Bent) => self.block(id, count as usize)?,
            };
        }
        let (index, is_fixed) = (self.address.index, matches!(self.shapes[self.seq], Shape::Line(_, 0)));
        let advances = self.iteration == self.innermost;
        let indexes = match index.map(|index| (index, self.shapes[index])) {
            Some((index, Shape::Line(first, slope)))
                if is_fixed && self.excluded.is_empty() && self.ends(index, count).is_some() =>
            {
                Indexes::Line { first, slope, count: if slope == 0 && !advances { 1 } else { count } }
            }
            _ if count > BLOCK => return self.halves(first, step, count),
            Some((index, _)) if is_fixed => {
                let block = self.spell_out(index, count as usize);
                self.blocks[block].iter_mut().zip(&self.excluded).for_each(|(index, &out)| *index |= -i64::from(out));
                Indexes::List(&self.blocks[block])
            }
            _ => return (0..count as usize).try_for_each(|point| self.visit_point(point)),
        };
        let (seq, iteration) = (self.at(self.seq, 0).cast_unsigned(), self.at(self.iteration, 0).cast_unsigned());
        if seq == 0 { Some(()) } else { (self.visit)(Piece { seq, indexes, iteration, advances }, self.work) }
    }

    /// Each half may be straight, and in the end each fits in a block.
    fn halves(&mut self, first: i64, step: i64, count: u64) -> Option<()> {
        let half = (count / 2).next_multiple_of(BLOCK);
        self.stretch(first, step, half)?;
        self.stretch(along(first, step, half), step, count - half)
    }

    fn visit_point(&mut self, point: usize) -> Option<()> {
        let (seq, iteration) =
            (self.at(self.seq, point).cast_unsigned(), self.at(self.iteration, point).cast_unsigned());
        if seq == 0 || self.excluded.get(point) == Some(&true) {
            return Some(());
        }
        let indexes = match self.address.index {
            Some(index) => Indexes::Line { first: self.at(index, point), slope: 0, count: 1 },
            None => Indexes::Line { first: 0, slope: 1, count: self.memory.len(seq) },
        };
        (self.visit)(Piece { seq, indexes, iteration, advances: false }, self.work)
    }

    fn at(&self, id: usize, point: usize) -> i64 {
        match self.shapes[id] {
            Shape::Line(first, slope) => along(first, slope, point as u64),
            Shape::Block(block) => self.blocks[block][point],
        }
    }

    /// The first and last values of a line that does not wrap around.
    fn ends(&self, id: usize, count: u64) -> Option<[i64; 2]> {
        let Shape::Line(first, slope) = self.shapes[id] else { return None };
        Some([first, first.checked_add(slope.checked_mul((count - 1).try_into().ok()?)?)?])
    }

    /// A term's shape, if no point need be computed for it.
    fn line(&self, id: usize, count: u64) -> Result<Shape, Stop> {
        let term = &self.address.terms[id];
        let shape = |index: usize| self.shapes[term.args[index]];
        let fixed = |index: usize| if let Shape::Line(value, 0) = shape(index) { Ok(value) } else { Err(Stop::Bent) };
        let value = match term.rule {
            Rule::Argument(word) | Rule::Sequence(word) => self.args[word as usize].cast_signed(),
            Rule::Select => return Ok(shape(if fixed(0)? == 0 { 2 } else { 1 })),
            Rule::Require(truth) => return if (fixed(0)? != 0) == truth { Ok(shape(0)) } else { Err(Stop::Excluded) },
            Rule::Checked => {
                let (len, [first, last]) = (fixed(1)?, self.ends(term.args[0], count).ok_or(Stop::Bent)?);
                let is_inside = [first, last].map(|end| wrapped(end, len).cast_unsigned() < len.cast_unsigned());
                return match shape(0) {
                    _ if (first < 0) != (last < 0) || is_inside[0] != is_inside[1] => Err(Stop::Bent),
                    Shape::Line(_, slope) if is_inside[0] => Ok(Shape::Line(wrapped(first, len), slope)),
                    _ => Err(Stop::Excluded),
                };
            }
            Rule::Len(_) => self.len(fixed(0)?),
            Rule::Load(_, column) => self.load(fixed(0)?, column, fixed(1)?),
            Rule::Binary(op) if fixed(0).is_err() || fixed(1).is_err() => {
                return self.binary(op, term.args[0], term.args[1], count).ok_or(Stop::Bent);
            }
            rule => {
                (0..term.args.len()).try_for_each(|index| fixed(index).map(drop))?;
                rule.apply(|index| fixed(index).unwrap_or(0)).expect("the rest is arithmetic")
            }
        };
        Ok(Shape::Line(value, 0))
    }

    fn binary(&self, op: Binary, a: usize, b: usize, count: u64) -> Option<Shape> {
        use Shape::Line;
        Some(match (op, self.shapes[a], self.shapes[b]) {
            (Binary::Add, Line(0, 0), other) | (Binary::Add, other, Line(0, 0)) => other,
            (Binary::Mul, Line(1, 0), other) | (Binary::Mul, other, Line(1, 0)) => other,
            (Binary::Add, Line(x, dx), Line(y, dy)) => Line(x.wrapping_add(y), dx.wrapping_add(dy)),
            (Binary::Sub, Line(x, dx), Line(y, dy)) => Line(x.wrapping_sub(y), dx.wrapping_sub(dy)),
            (Binary::Mul, Line(x, dx), Line(by, 0)) | (Binary::Mul, Line(by, 0), Line(x, dx)) => {
                Line(x.wrapping_mul(by), dx.wrapping_mul(by))
            }
            (Binary::Min | Binary::Max, x, y) => {
                if self.compare(Binary::Le, a, b, count)? == (op == Binary::Min) {
                    x
                } else {
                    y
                }
            }
            (_, Line(x, dx), Line(y, 0))
                if let Some(Division { divisor, gives_rest, unsigned }) = Division::of(op, y) =>
            {
                let ends = self.ends(a, count).filter(|ends| !unsigned || ends[0].min(ends[1]) >= 0)?;
                let [quotient, last] = ends.map(|end| end.div_euclid(divisor));
                let (rise, rest) =
                    if dx % divisor == 0 { (dx / divisor, 0) } else { (quotient == last).then_some((0, dx))? };
                if gives_rest { Line(x.rem_euclid(divisor), rest) } else { Line(quotient, rise) }
            }
            _ => Line(self.compare(op, a, b, count)?.into(), 0),
        })
    }

    /// The result of a comparison, if it is the same at every point.
    fn compare(&self, op: Binary, a: usize, b: usize, count: u64) -> Option<bool> {
        let (a, b) = (self.ends(a, count)?, self.ends(b, count)?);
        let [first, last] = [0, 1].map(|end| Rule::Binary(op).apply(|index| [a, b][index][end]));
        let is_steady = match op {
            Binary::Lt | Binary::Le => first == last,
            Binary::ULt => first == last && (a[0] < 0) == (a[1] < 0) && (b[0] < 0) == (b[1] < 0),
            Binary::Eq | Binary::Ne => a[0].cmp(&b[0]) == a[1].cmp(&b[1]),
            _ => false,
        };
        is_steady.then_some(first == Some(1))
    }

    /// Computes a term at each point.
    fn block(&mut self, id: usize, count: usize) -> Option<Shape> {
        let term = &self.address.terms[id];
        let is_dear = matches!(term.rule, Rule::Binary(op) if op.divides()) || term.rule == Rule::MulAddMod;
        spend(self.work, count as u64 * if is_dear { TERM } else { 1 })?;
        // The common terms of `a[p[i]]` have no use for a block of equal values.
        let mut out = std::mem::take(&mut self.blocks[id]);
        let shape = match (term.rule, self.shapes[term.args[0]], term.args.get(1).map(|&arg| self.shapes[arg])) {
            (Rule::Load(_, column), Shape::Line(seq, 0), _) if seq != 0 => {
                self.fill(term.args[1], count, &mut out);
                self.memory.load(seq.cast_unsigned(), column, &mut out);
                Shape::Block(id)
            }
            (Rule::Checked, same @ Shape::Block(block), Some(Shape::Line(len @ 0.., 0)))
                if are_below(&self.blocks[block], len) =>
            {
                same
            }
            _ => {
                self.general_block(id, count, &mut out);
                Shape::Block(id)
            }
        };
        self.blocks[id] = out;
        Some(shape)
    }

    fn general_block(&mut self, id: usize, count: usize, out: &mut Vec<i64>) {
        let term = &self.address.terms[id];
        let mut blocks = [id; 4];
        blocks.iter_mut().zip(&term.args).for_each(|(block, &arg)| *block = self.spell_out(arg, count));
        let args = blocks.map(|block| &self.blocks[block][..]);
        out.clear();
        macro_rules! each {
            ($rule:expr) => {
                out.extend((0..count).map(|point| $rule.apply(|index| args[index][point]).unwrap_or(0)))
            };
        }
        match term.rule {
            Rule::Len(_) => out.extend(args[0].iter().map(|&seq| self.len(seq))),
            Rule::Load(_, column) => out.extend((0..count).map(|it| self.load(args[0][it], column, args[1][it]))),
            Rule::Require(truth) => exclude(&mut self.excluded, args[0].iter().map(|&it| (it != 0) != truth)),
            Rule::Checked => {
                out.extend(args[0].iter().zip(args[1]).map(|(&index, &len)| wrapped(index, len)));
                let is_outside = |(index, len): (&i64, &i64)| index.cast_unsigned() >= len.cast_unsigned();
                exclude(&mut self.excluded, out.iter().zip(args[1]).map(is_outside));
            }
            Rule::Binary(Binary::Add) => each!(Rule::Binary(Binary::Add)),
            Rule::Binary(Binary::Mul) => each!(Rule::Binary(Binary::Mul)),
            Rule::Binary(Binary::Lt) => each!(Rule::Binary(Binary::Lt)),
            Rule::Select => each!(Rule::Select),
            rule => each!(rule),
        }
    }

    /// The block that holds a term's values.
    fn spell_out(&mut self, id: usize, count: usize) -> usize {
        if let Shape::Block(block) = self.shapes[id] {
            return block;
        }
        let mut block = std::mem::take(&mut self.blocks[id]);
        self.fill(id, count, &mut block);
        self.blocks[id] = block;
        id
    }

    fn fill(&self, id: usize, count: usize, out: &mut Vec<i64>) {
        out.clear();
        match self.shapes[id] {
            Shape::Line(first, 1) => out.extend((0..count).map(|point| first.wrapping_add(point as i64))),
            Shape::Line(first, slope) => out.extend((0..count).map(|point| along(first, slope, point as u64))),
            Shape::Block(block) => out.extend(&self.blocks[block]),
        }
    }

    /// The reference 0 is an empty sequence.
    fn len(&self, seq: i64) -> i64 {
        if seq == 0 { 0 } else { self.memory.len(seq.cast_unsigned()).cast_signed() }
    }

    fn load(&self, seq: i64, column: u8, index: i64) -> i64 {
        if seq == 0 {
            return 0;
        }
        let mut word = [index];
        self.memory.load(seq.cast_unsigned(), column, &mut word);
        word[0]
    }
}

fn exclude(excluded: &mut Vec<bool>, fails: impl ExactSizeIterator<Item = bool> + Clone) {
    if fails.clone().any(|fails| fails) {
        excluded.resize(fails.len(), false);
        excluded.iter_mut().zip(fails).for_each(|(excluded, fails)| *excluded |= fails);
    }
}

pub fn along(first: i64, slope: i64, steps: u64) -> i64 {
    first.wrapping_add(slope.wrapping_mul(steps.cast_signed()))
}

/// Whether all are in `0..len`, which is not negative. It has no branch, so it compiles to vector code.
pub fn are_below(indexes: &[i64], len: i64) -> bool {
    indexes.iter().fold(0, |signs, &index| signs | index | (len - 1).wrapping_sub(index)) >= 0
}
