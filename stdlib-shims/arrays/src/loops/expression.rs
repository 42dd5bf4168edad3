//! Expressions of ufuncs over arrays, which run as one pass.
//!
//! A deferred array holds its expression. An operation on it *splices* that into its own, so the array is never made.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyp_ufuncs::{DType, Faults, Scalar};
use smallvec::SmallVec;

use super::Input;
use super::kernel::{Kernel, MOST_NODES, Node, Source};
use super::pass::Operands;
use super::strided::{Nest, View};
use crate::order::{self, Axes};
use crate::{Array, Buffer, Result, Shape, Strides};

const MOST_LEAVES: usize = 20;

thread_local! {
    /// An origin may need its VM in order to be dropped, and that ends before the thread does.
    static LATE_FAULTS: RefCell<ManuallyDrop<Vec<(Label, Faults)>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// What the faults of a deferred operation are reported under.
#[derive(Clone)]
pub struct Label {
    pub name: &'static str,
    /// The caller's record of where and when it was asked for. A step inside one call needs none.
    pub origin: Option<Arc<dyn Any + Send + Sync>>,
}

#[inline]
pub fn has_late_faults() -> bool {
    LATE_FAULTS.with_borrow(|late| !late.is_empty())
}

/// The faults of deferred operations that this thread has since run, in order. Those not wanted stay.
pub fn take_late_faults(is_wanted: impl Fn(&Label) -> bool) -> Vec<(Label, Faults)> {
    LATE_FAULTS.with_borrow_mut(|late| late.extract_if(.., |(label, _)| is_wanted(label)).collect())
}

#[derive(Default)]
pub struct Expression<'a> {
    pub leaves: SmallVec<[Input<'a>; 3]>,
    nodes: SmallVec<[Node; 2]>,
    /// For each node that was deferred, the label to report its faults under, unless they are another's to report.
    labels: SmallVec<[Option<Label>; 2]>,
    spliced: SmallVec<[(&'a Deferred, Source); 1]>,
}

/// What a deferred buffer holds in place of its bytes.
pub struct Deferred {
    leaves: Vec<Leaf>,
    nodes: SmallVec<[Node; 2]>,
    labels: SmallVec<[Option<Label>; 2]>,
    /// Some expression has taken on the reporting of the faults.
    is_claimed: AtomicBool,
    pub is_last_use: AtomicBool,
    dtype: DType,
    shape: Shape,
    strides: Strides,
    order: Axes,
}

enum Leaf {
    Array(Array),
    Scalar(Scalar),
}

impl<'a> Expression<'a> {
    /// Adds an operand. `deferred` is from [`Deferred::of`].
    #[inline]
    pub fn operand(&mut self, input: Input<'a>, deferred: Option<&'a Deferred>) -> Source {
        deferred.and_then(|deferred| self.splice(deferred)).unwrap_or_else(|| self.leaf(input))
    }

    #[inline]
    pub fn push(&mut self, node: Node) {
        self.nodes.push(node);
    }

    pub fn arrays(&self) -> impl Iterator<Item = &'a Array> {
        self.leaves.iter().filter_map(|leaf| leaf.array())
    }

    /// The operands for a pass, but for its outputs. The leaves must broadcast to the nest.
    #[inline]
    pub fn operands<'n>(&self, nest: Nest<'n>) -> Operands<'n> {
        let mut operands = Operands::new(nest);
        operands.recipe.nodes.extend_from_slice(&self.nodes);
        for leaf in &self.leaves {
            match *leaf {
                Input::Array(array) => operands.input(View::to_read(array)),
                Input::Scalar(scalar) => operands.scalar(scalar),
            }
        }
        operands
    }

    /// Gives the faults of the last node. Those of deferred ones are left for [`take_late_faults`].
    #[inline]
    pub fn faults(&self, kernel: &Kernel, held: u64) -> Faults {
        if held == 0 {
            return Faults::NONE;
        }
        let named = self
            .labels
            .iter()
            .enumerate()
            .filter_map(|(node, label)| Some((label.clone()?, kernel.faults(held, node))));
        LATE_FAULTS.with_borrow_mut(|late| late.extend(named.filter(|(_, faults)| *faults != Faults::NONE)));
        kernel.faults(held, self.nodes.len() - 1)
    }

    /// The array that the expression would give. No leaf may be exported.
    pub fn defer(mut self, label: Label, dtype: DType, shape: Shape, order: Axes) -> Result<Array> {
        let (strides, bytes) = order::packed(&shape, dtype, order.iter().copied())?;
        self.arrays().for_each(|array| _ = array.to_read());
        self.labels.push(Some(label));
        let leaves = self.leaves.iter().map(|leaf| match *leaf {
            Input::Array(array) => Leaf::Array(array.clone()),
            Input::Scalar(scalar) => Leaf::Scalar(scalar),
        });
        let (leaves, nodes, labels, is_claimed) = (leaves.collect(), self.nodes, self.labels, false.into());
        let deferred = Deferred {
            leaves,
            nodes,
            labels,
            is_claimed,
            is_last_use: false.into(),
            dtype,
            shape: shape.clone(),
            strides: strides.clone(),
            order,
        };
        let buffer = Buffer::deferring(bytes, deferred).map_err(|_| order::too_much(bytes, &shape, dtype))?;
        Ok(Array { buffer, offset: 0, shape, strides, dtype, writable: true })
    }

    #[inline]
    fn leaf(&mut self, input: Input<'a>) -> Source {
        let is_same = |leaf: &Input<'_>| match (leaf, input) {
            (Input::Array(a), Input::Array(b)) => a.coincides(b, a.ndim()) && a.dtype == b.dtype && a.shape == b.shape,
            _ => false,
        };
        let index = self.leaves.iter().position(is_same).unwrap_or_else(|| {
            self.leaves.push(input);
            self.leaves.len() - 1
        });
        Source::Leaf(index as u8)
    }

    /// Declines if that would leave no room for the node that uses it, with its other operands.
    fn splice(&mut self, deferred: &'a Deferred) -> Option<Source> {
        if let Some(&(_, source)) = self.spliced.iter().find(|(known, _)| std::ptr::eq(*known, deferred)) {
            return Some(source);
        }
        let fits = self.nodes.len() + deferred.nodes.len() < MOST_NODES
            && self.leaves.len() + deferred.leaves.len() + 2 <= MOST_LEAVES;
        fits.then(|| self.include(deferred))
    }

    fn include(&mut self, deferred: &'a Deferred) -> Source {
        let first = self.nodes.len() as u8;
        let leaves = deferred.leaves.iter().map(|leaf| match leaf {
            Leaf::Array(array) => self.leaf(Input::Array(array)),
            Leaf::Scalar(scalar) => self.leaf(Input::Scalar(*scalar)),
        });
        let leaves: SmallVec<[Source; MOST_LEAVES]> = leaves.collect();
        for mut node in deferred.nodes.iter().copied() {
            for source in node.operands.iter_mut().flatten() {
                *source = match *source {
                    Source::Leaf(leaf) => leaves[usize::from(leaf)],
                    Source::Node(node) => Source::Node(first + node),
                };
            }
            self.nodes.push(node);
        }
        let was_claimed = deferred.is_claimed.swap(true, Relaxed);
        self.labels.extend(deferred.labels.iter().map(|label| label.clone().filter(|_| !was_claimed)));
        let source = Source::Node(self.nodes.len() as u8 - 1);
        self.spliced.push((deferred, source));
        source
    }
}

impl Deferred {
    /// The input's expression, if it is the whole of a deferred array, and a loop of `size` needs each element once.
    #[inline]
    pub fn of(input: Input<'_>, size: usize) -> Option<Arc<Deferred>> {
        let array = input.array()?;
        let deferred = array.buffer.deferred()?;
        let is_whole =
            (array.dtype, &array.shape, &array.strides) == (deferred.dtype, &deferred.shape, &deferred.strides);
        (is_whole && array.size() == size).then_some(deferred)
    }

    /// Whether it has operations of the program's own whose faults nothing will look for.
    pub fn owes_faults(&self) -> bool {
        !self.is_claimed.load(Relaxed) && self.labels.iter().flatten().any(|label| label.origin.is_some())
    }

    pub fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.leaves.iter().filter_map(|leaf| if let Leaf::Array(array) = leaf { Some(array) } else { None })
    }

    /// # Safety
    /// There must be room for the array at `start`, apart from all the leaves.
    pub unsafe fn compute(&self, start: *mut u8) {
        let (mut expression, nest) = (Expression::default(), Nest { shape: &self.shape, order: &self.order });
        expression.include(self);
        let mut operands = expression.operands(nest);
        let view = View { address: start as usize, dtype: self.dtype, shape: &self.shape, strides: &self.strides };
        operands.output(view, false);
        let pass = operands.into_pass();
        // SAFETY: the caller's promise, and `self` keeps the leaves.
        expression.faults(pass.kernel, unsafe { pass.run_all(nest.size()) });
    }
}
