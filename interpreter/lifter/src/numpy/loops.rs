//! Operations on all the elements of small arrays, as loops inside the region, so that a kernel can hold them.
//!
//! A result always goes to fresh memory first. So a guard on the way changes nothing, and overlap does not matter.
//! A short result is not even stored, for as long as it stays on the operand stack.

use std::rc::Rc;

use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty, Value};
use pyp_ufuncs::{Casting, DType, Element, can_cast};

use super::form::{ArrayType, Axis, View, parts};
use super::views::SHORT;
use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::value::Val;

/// Larger operations are left to the interpreter, whose own loops have vectors and threads, and fuse.
const SMALL_ARRAY: i64 = 512;

/// An operand of a loop over elements.
#[derive(Clone)]
pub(super) enum Source {
    Same(Element),
    Items(Rc<[Element]>),
    Memory(Rc<View>),
}

impl Source {
    pub(super) fn of(val: &Val) -> Option<Source> {
        match val {
            Val::Array(view) => Some(Source::Memory(view.clone())),
            Val::Vector(_, items) => Some(Source::Items(items.clone())),
            _ => None,
        }
    }
}

impl Lifter<'_> {
    /// A new array of what `each` makes of the sources' elements. `None` if the host must do it.
    pub(super) fn map_elements(
        &mut self,
        sources: &[Source],
        dtype: DType,
        mut each: impl FnMut(&mut Self, &[Element]) -> Element,
    ) -> Option<Val> {
        ArrayType::storage(dtype)?;
        let shape = self.common_shape(sources)?;
        if let Some(count) = self.unrolled_length(&shape) {
            let rows: Vec<_> = sources.iter().map(|source| self.items_of(source, count)).collect();
            let item = |index: usize| each(self, &rows.iter().map(|row| row[index]).collect::<Vec<_>>());
            return Some(Val::Vector(dtype, (0..count).map(item).collect()));
        }
        sources.iter().for_each(|source| self.require_c_order(source));
        let result = self.new_array(&shape, dtype);
        self.fill_array(&result, &shape, sources, each);
        Some(Val::Array(result))
    }

    /// `target[...] = val`.
    pub(super) fn assign_array(&mut self, target: &Rc<View>, val: &Val) -> Flow<Option<()>> {
        let (val, to) = (self.resolve(val), target.ty.dtype);
        // `a[i] += b` ends by assigning `a[i]` to itself.
        if let Val::Array(view) = &val
            && view.ty.is_like(&target.ty)
            && view.words().zip(target.words()).all(|(a, b)| a == view.identity || self.is_same(a, b))
        {
            return Ok(Some(()));
        }
        let source = match (Source::of(&val), val.dtype()) {
            (Some(source), Some(from)) if can_cast(from, to, Casting::SameKind) || from.part() == from => {
                let copy = self.map_elements(&[source], to, |this, it| this.cast_element(from, to, it[0]));
                copy.as_ref().and_then(Source::of)
            }
            (Some(_), _) => None,
            (None, _) => self.stored_element(&val, to)?.map(Source::Same),
        };
        Ok(source.and_then(|source| self.overwrite(target, source)))
    }

    /// The source has the target's dtype, and is not in its memory.
    pub(super) fn overwrite(&mut self, target: &Rc<View>, source: Source) -> Option<()> {
        let shape = self.common_shape(&[Source::Memory(target.clone()), source.clone()])?;
        let axes = self.axes(target);
        (shape.len() == axes.len()).then_some(())?;
        for (&len, axis) in shape.iter().zip(&axes) {
            let unchanged = self.eq(len, axis.len);
            self.require(unchanged, Doubt::Unusual);
        }
        match self.unrolled_length(&shape) {
            Some(count) => {
                let items = self.items_of(&source, count);
                self.store_items(target, &items);
            }
            None => self.fill_array(target, &shape, &[source], |_, it| it[0]),
        }
        self.changed(target.ty.class, false);
        Some(())
    }

    /// An array of zeros, in C's order.
    pub(super) fn new_array(&mut self, shape: &[Value], dtype: DType) -> Rc<View> {
        self.require_small(shape);
        let class = self.array_class(dtype);
        let (mut stride, mut axes) = (self.int(parts(dtype)), Vec::new());
        for &len in shape.iter().rev() {
            axes.insert(0, Axis { len, stride });
            stride = self.mul(stride, len);
        }
        let memory = self.emit(Op::Seq(SeqOp::Zeros, class), &[stride], Ty::Ref);
        let short = shape.last().and_then(|&len| self.unrolled_length(&[len])).map(|len| len as u8);
        let ty = ArrayType { dtype, ndim: shape.len(), writable: true, class, dense: true, short };
        Rc::new(View { ty, memory, identity: self.float(0.0), offset: self.int(0), axes })
    }

    /// Gives a short result its memory, before it can come to have two names.
    pub(crate) fn stored_vector(&mut self, dtype: DType, items: &[Element]) -> Rc<View> {
        let len = self.int(items.len() as i64);
        let view = self.new_array(&[len], dtype);
        self.store_items(&view, items);
        view
    }

    pub(super) fn require_small(&mut self, shape: &[Value]) {
        const LARGE: Doubt = Doubt::Unsupported("an operation on a large or empty array");
        let size = self.size(shape.iter().copied());
        for &len in shape.iter().chain([&size].into_iter().filter(|_| shape.len() > 1)) {
            let small = self.between(len, 1, SMALL_ARRAY);
            self.require(small, LARGE);
        }
    }

    /// A result is laid out as its operands are, and sums go through memory in order.
    pub(super) fn require_c_order(&mut self, source: &Source) {
        let Source::Memory(view) = source else { return };
        let mut inner = self.int(0);
        for axis in self.axes(view).into_iter().rev().filter(|_| view.ty.ndim > 1) {
            if self.func.constant(axis.len) != Some(1) {
                let outer = self.le(inner, axis.stride);
                self.require(outer, Doubt::Unusual);
                inner = axis.stride;
            }
        }
    }

    /// The shape to which the sources broadcast. Only an axis that is known to have one element is stretched.
    pub(super) fn common_shape(&mut self, sources: &[Source]) -> Option<Vec<Value>> {
        let mut reversed: Vec<Value> = Vec::new();
        for source in sources {
            let shape = match source {
                Source::Same(_) => Vec::new(),
                Source::Items(items) => vec![self.int(items.len() as i64)],
                Source::Memory(view) => self.axes(view).iter().map(|axis| axis.len).collect(),
            };
            for (axis, len) in shape.into_iter().rev().enumerate() {
                let Some(known) = reversed.get_mut(axis) else {
                    reversed.push(len);
                    continue;
                };
                match (self.func.constant(*known), self.func.constant(len)) {
                    (_, Some(1)) => {}
                    (Some(1), _) => *known = len,
                    (Some(a), Some(b)) if a != b => return None,
                    (_, constant) => {
                        let alike = self.eq(*known, len);
                        self.require(alike, Doubt::Unusual);
                        *known = if constant.is_some() { len } else { *known };
                    }
                }
            }
        }
        reversed.reverse();
        Some(reversed)
    }

    pub(super) fn unrolled_length(&self, shape: &[Value]) -> Option<usize> {
        let &[len] = shape else { return None };
        self.func.int_constant(len).filter(|len| (1..=SHORT).contains(len)).map(|len| len as usize)
    }

    /// The source broadcasts to one axis of `count` elements.
    pub(super) fn items_of(&mut self, source: &Source, count: usize) -> Vec<Element> {
        let item = |index: usize| match source {
            Source::Same(element) => *element,
            Source::Items(items) => items[index % items.len()],
            Source::Memory(view) => {
                let index = self.int(index as i64);
                let offset = self.offset_at(view, &[index]);
                self.load_element(view, offset)
            }
        };
        (0..count).map(item).collect()
    }

    fn store_items(&mut self, view: &View, items: &[Element]) {
        for (&item, index) in items.iter().zip(0..) {
            let index = self.int(index);
            let offset = self.offset_at(view, &[index]);
            self.store_element(view, offset, item);
        }
    }

    pub(super) fn fill_array(
        &mut self,
        target: &View,
        shape: &[Value],
        sources: &[Source],
        mut each: impl FnMut(&mut Self, &[Element]) -> Element,
    ) {
        self.require_small(shape);
        self.for_each_index(shape, &[], Vec::new(), &mut |this, indexes, _| {
            let elements: Vec<_> = sources.iter().map(|source| this.element_at(source, indexes)).collect();
            let (element, offset) = (each(this, &elements), this.offset_at(target, indexes));
            this.store_element(target, offset, element);
            Vec::new()
        });
    }

    /// Nested loops in C's order, which pass `carried` from each element to the next.
    pub(super) fn for_each_index(
        &mut self,
        shape: &[Value],
        outer: &[Value],
        carried: Vec<Value>,
        body: &mut impl FnMut(&mut Self, &[Value], Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some((&len, inner)) = shape.split_first() else { return body(self, outer, carried) };
        self.ensure_checkpoint();
        self.count_to(len, carried, |this, index, carried| {
            this.for_each_index(inner, &[outer, &[index]].concat(), carried, body)
        })
    }

    pub(super) fn element_at(&mut self, source: &Source, indexes: &[Value]) -> Element {
        match source {
            Source::Same(element) => *element,
            Source::Items(items) => items.iter().zip(0..).skip(1).fold(items[0], |chosen, (&item, position)| {
                let is_it = self.with_int(Binary::Eq, indexes[indexes.len() - 1], position);
                match (item, chosen) {
                    (Element::Complex(a, b), Element::Complex(c, d)) => {
                        Element::Complex(self.select(is_it, a, c), self.select(is_it, b, d))
                    }
                    _ => Element::Real(self.select(is_it, item.real(), chosen.real())),
                }
            }),
            Source::Memory(view) => {
                let offset = self.offset_at(view, indexes);
                self.load_element(view, offset)
            }
        }
    }

    /// The view's axes are the last of those indexed.
    fn offset_at(&mut self, view: &View, indexes: &[Value]) -> Value {
        let (axes, zero) = (self.axes(view), self.int(0));
        axes.iter().zip(&indexes[indexes.len() - axes.len()..]).fold(view.offset, |offset, (axis, &index)| {
            let index = if self.func.constant(axis.len) == Some(1) { zero } else { index };
            self.moved(offset, index, axis.stride)
        })
    }
}
