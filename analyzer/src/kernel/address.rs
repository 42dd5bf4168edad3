//! Addresses: the slice of a kernel that says which elements one access touches, and when.
//!
//! `a[i][p[j]]` under `if j < i` is a few terms: two counters, a condition, two loads. What cannot be followed, such as
//! a subscript read from a list that the kernel writes, becomes any value that its bounds check allows, and a condition
//! that cannot be followed is left out. So an address may name too many elements, but never too few.

use smallvec::SmallVec;

use crate::ir::{Binary, Block, Class, Unary, Value};
use crate::passes::fold;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// Each follows its operands, and comes before every counter that it does not need.
    pub terms: Vec<Term>,
    /// The terms for the sequence and the index. `None` stands for any.
    pub seq: Option<usize>,
    pub index: Option<usize>,
    pub path: Option<Path>,
    pub stage: Stage,
    /// Something could not be followed.
    pub vague: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub rule: Rule,
    /// Positions of earlier terms.
    pub args: SmallVec<[usize; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Constant(i64),
    /// An argument of the kernel that is a number, and one that is a reference.
    Argument(u32),
    Sequence(u32),
    /// The number of the kernel's own iteration. Every address has it.
    Iteration,
    /// `first, step, bound`: each value of the counter of the loop with this header, up to and including the bound.
    Counter {
        header: Block,
        upward: bool,
    },
    /// `length`: each index below it, in place of this value.
    Any(Value),
    /// These are the IR's operations, except that a division with no result gives 0.
    Unary(Unary),
    Binary(Binary),
    Select,
    MulAddMod,
    /// `index, length`: the index, from the end if it is negative. Nothing is touched unless it is then in range.
    /// The kernel fails on a negative one, but the loop goes on, and must not be called independent if it is not.
    Checked,
    /// `condition`: nothing is touched unless it has this value.
    Require(bool),
    Len(Class),
    /// `sequence, index`: from a column that the kernel does not write. Out of range, it gives 0.
    Load(Class, u8),
}

/// The way to a sequence: an argument, and then for each level the column and the term of the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub root: u32,
    pub rows: SmallVec<[(u8, usize); 2]>,
}

/// Where an access is, in relation to the first loop inside the kernel's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Before,
    /// With the term of that loop's counter, if the address depends on it.
    Inside(Option<usize>),
    After,
}

/// An operation that divides by a positive number.
#[derive(Clone, Copy)]
pub struct Division {
    pub divisor: i64,
    pub gives_rest: bool,
    /// It is Python's `//` or `%` only where the dividend is not negative.
    pub unsigned: bool,
}

impl Address {
    /// Keeps the terms that `seq`, `index` and the conditions need, and puts them in order.
    pub fn new(mut terms: Vec<Term>, seq: Option<usize>, index: Option<usize>) -> Address {
        let is_root =
            |id| [seq, index].contains(&Some(id)) || matches!(terms[id].rule, Rule::Iteration | Rule::Require(_));
        let mut needed: Vec<_> = (0..terms.len()).map(is_root).collect();
        for id in (0..terms.len()).rev() {
            if needed[id] {
                terms[id].args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        let mut levels = Vec::new();
        for (id, term) in terms.iter().enumerate() {
            let deepest = term.args.iter().map(|&arg| levels[arg]).max().unwrap_or(0);
            levels.push(if term.rule.counts() { id + 1 } else { deepest });
        }
        let mut order: Vec<_> = (0..terms.len()).filter(|&id| needed[id]).collect();
        order.sort_by_key(|&id| levels[id]);
        let mut places = vec![0; terms.len()];
        order.iter().enumerate().for_each(|(place, &id)| places[id] = place);
        terms.iter_mut().flat_map(|term| &mut term.args).for_each(|arg| *arg = places[*arg]);

        let terms: Vec<_> = order.iter().map(|&id| terms[id].clone()).collect();
        let (seq, index) = (seq.map(|id| places[id]), index.map(|id| places[id]));
        let vague = seq.is_none() || index.is_none() || terms.iter().any(|term| matches!(term.rule, Rule::Any(_)));
        Address { path: seq.and_then(|seq| path(&terms, seq)), terms, seq, index, stage: Stage::Inside(None), vague }
    }

    /// Whether its elements can be listed whatever the arguments: the sequence is known, and all counters advance.
    pub fn can_always_be_walked(&self) -> bool {
        let advances = |term: &Term| match (term.rule, term.args.get(1).map(|&step| self.terms[step].rule)) {
            (Rule::Counter { upward, .. }, step) => {
                matches!(step, Some(Rule::Constant(it)) if it != 0 && (it > 0) == upward)
            }
            _ => true,
        };
        self.seq.is_some() && self.terms.iter().all(advances)
    }

    /// Whether it names at most one element in each iteration.
    pub fn is_one_element(&self) -> bool {
        self.index.is_some() && self.terms.iter().filter(|term| term.rule.counts()).count() == 1
    }

    /// Whether its sequence is an argument of the kernel.
    pub fn is_direct(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.rows.is_empty())
    }
}

fn path(terms: &[Term], seq: usize) -> Option<Path> {
    match terms[seq].rule {
        Rule::Sequence(root) => Some(Path { root, rows: SmallVec::new() }),
        Rule::Load(_, column) => {
            let mut outer = path(terms, terms[seq].args[0])?;
            outer.rows.push((column, terms[seq].args[1]));
            Some(outer)
        }
        _ => None,
    }
}

impl Path {
    pub fn columns(&self) -> impl Iterator<Item = u8> + Clone {
        self.rows.iter().map(|&(column, _)| column)
    }
}

impl Rule {
    /// Whether it runs through many values.
    pub fn counts(self) -> bool {
        matches!(self, Rule::Iteration | Rule::Counter { .. } | Rule::Any(_))
    }

    /// The result, if it depends on the operands alone.
    #[inline(always)]
    pub fn apply(self, operand: impl Fn(usize) -> i64) -> Option<i64> {
        let word = |index| operand(index).cast_unsigned();
        Some(match self {
            Rule::Constant(value) => value,
            Rule::Unary(op) => fold::evaluate_unary(op, word(0)).cast_signed(),
            Rule::Binary(op) => fold::evaluate(op, word(0), word(1)).unwrap_or(0).cast_signed(),
            Rule::Select => operand(if operand(0) == 0 { 2 } else { 1 }),
            Rule::MulAddMod => {
                let wide = |index| i128::from(operand(index));
                (wide(0) * wide(1) + wide(2)).rem_euclid(wide(3).max(1)) as i64
            }
            _ => return None,
        })
    }
}

/// The value of [`Rule::Checked`].
#[inline(always)]
pub fn wrapped(index: i64, len: i64) -> i64 {
    if index < 0 && len >= 0 { index + len } else { index }
}

impl Division {
    /// What `op` does with this right operand. Folding has turned divisions by powers of two into shifts and masks.
    pub fn of(op: Binary, operand: i64) -> Option<Division> {
        use Binary::*;
        let divisor = match op {
            FloorDiv | FloorMod | Div | UDiv | URem => operand,
            Shr | UShr if (0..63).contains(&operand) => 1 << operand,
            And => operand.checked_add(1).filter(|it| it.count_ones() == 1)?,
            _ => return None,
        };
        let (gives_rest, unsigned) = (matches!(op, FloorMod | URem | And), matches!(op, Div | UDiv | URem | UShr));
        (divisor > 0).then_some(Division { divisor, gives_rest, unsigned })
    }
}
