//! Reductions of a whole small array to a scalar.

use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty, Unary, Value};
use pyp_ufuncs::{DType, Element, Fault, Kind, Ufunc, promote};

use super::form::{View, assemble_element, element_words};
use super::loops::Source;
use crate::lifter::Lifter;
use crate::profile::Doubt;
use crate::value::Val;

/// The addresses of the routines that the interpreter's own sums and products use, whose order decides the bits.
/// Each takes the heap, then sequences of `f64` or of `f32`, and gives a float.
#[derive(Clone, Copy, Debug)]
pub struct Summers {
    pub sum: usize,
    pub dot: usize,
}

impl Lifter<'_> {
    /// `ufunc.reduce(array, axis=None)`. `None` if the host must do it.
    pub(super) fn reduce(&mut self, ufunc: Ufunc, array: &Val) -> Option<Val> {
        let (source, from) = (Source::of(array)?, array.dtype()?);
        let dtype = match (ufunc, from.kind()) {
            (Ufunc::LogicalAnd | Ufunc::LogicalOr, _) => DType::Bool,
            (_, Kind::Complex) => return None,
            (Ufunc::Maximum | Ufunc::Minimum, _) => from,
            (Ufunc::Add, Kind::Float) => return self.float_sum(&[source], &[from], from),
            (_, Kind::Float) => return None,
            (_, Kind::Unsigned) => DType::UInt64,
            _ => DType::Int64,
        };
        self.fold_elements(ufunc, &[source], dtype, |this, it| this.cast_element(from, dtype, it[0]))
    }

    pub(super) fn mean(&mut self, array: &Val) -> Option<Val> {
        let (source, from) = (Source::of(array)?, array.dtype().filter(|it| it.kind() != Kind::Complex)?);
        let dtype = if from.is_inexact() { from } else { DType::Float64 };
        let shape = self.common_shape(std::slice::from_ref(&source))?;
        let Val::Scalar(_, sum) = self.float_sum(&[source], &[from], dtype)? else { return None };
        let size = self.size(shape);
        let size = Element::Real(self.unary(Unary::ToFloat, size));
        Some(Val::Scalar(dtype, self.in_dtype(Ufunc::Divide, dtype, &[sum, size])))
    }

    /// The index of the first element that none `wins` against. The host has any array with a NaN.
    pub(super) fn place_of_best(&mut self, wins: Ufunc, array: &Val) -> Option<Val> {
        let (source, dtype) = (Source::of(array)?, array.dtype().filter(|it| it.kind() != Kind::Complex)?);
        let shape = self.common_shape(std::slice::from_ref(&source)).filter(|shape| shape.len() == 1)?;
        self.require_small(&shape);
        let zero = self.int(0);
        let first = vec![self.element_at(&source, &[zero]).real(), zero];
        let best = self.for_each_index(&shape, &[], first, &mut |this, index, best| {
            let element = this.element_at(&source, index);
            let ordinary = this.in_dtype(Ufunc::Equal, dtype, &[element, element]).real();
            this.require(ordinary, Doubt::Unusual);
            let better = this.in_dtype(wins, dtype, &[element, Element::Real(best[0])]).real();
            vec![this.select(better, element.real(), best[0]), this.select(better, index[0], best[1])]
        });
        Some(Val::Scalar(DType::Int64, Element::Real(best[1])))
    }

    /// Of two vectors, or of a small square matrix and a vector.
    pub(super) fn dot(&mut self, a: &Val, b: &Val) -> Option<Val> {
        if let Val::Array(matrix) = a
            && let (2, Some(count)) = (matrix.ty.ndim, matrix.ty.short)
        {
            let square = self.with_int(Binary::Eq, matrix.axes[0].len, count.into());
            let rows = self.guard_value(square, matrix.offset, Doubt::Unusual).ok()?;
            let matrix = View { offset: rows, ..View::clone(matrix) };
            let product = |index: u8| {
                let index = self.int(index.into());
                let row = self.array_item(&matrix, index);
                if let Val::Scalar(dtype, sum) = self.dot(&row, b)? { Some((dtype, sum)) } else { None }
            };
            let (dtypes, sums): (Vec<_>, Vec<_>) = (0..count).map(product).collect::<Option<_>>()?;
            return Some(Val::Vector(dtypes[0], sums.into()));
        }
        let (sources, from) = ([Source::of(a)?, Source::of(b)?], [a.dtype()?, b.dtype()?]);
        let [x, y] = sources.each_ref().map(|source| self.common_shape(std::slice::from_ref(source)));
        let (&[x], &[y]) = (&x?[..], &y?[..]) else { return None };
        let alike = self.eq(x, y);
        self.require(alike, Doubt::Unusual);
        match promote(from[0], from[1]) {
            dtype if dtype.kind() == Kind::Float => self.float_sum(&sources, &from, dtype),
            dtype if dtype.is_integer() => {
                self.fold_elements(Ufunc::Add, &sources, dtype, |this, it| this.term(it, &from, dtype))
            }
            _ => None,
        }
    }

    pub(super) fn norm(&mut self, array: &Val) -> Option<Val> {
        array.dtype().filter(|dtype| dtype.kind() == Kind::Float)?;
        self.common_shape(&[Source::of(array)?]).filter(|shape| shape.len() == 1)?;
        let Val::Scalar(dtype, square) = self.dot(array, array)? else { return None };
        Some(Val::Scalar(dtype, self.in_dtype(Ufunc::Sqrt, dtype, &[square])))
    }

    /// The sum of one source's elements, or of the products of two sources'. The host has any that is not finite.
    fn float_sum(&mut self, sources: &[Source], from: &[DType], dtype: DType) -> Option<Val> {
        (dtype != DType::Float16 && self.ignored_faults().has(Fault::Underflow)).then_some(())?;
        let shape = self.common_shape(sources)?;
        let sum = if self.unrolled_length(&shape).is_some() {
            self.fold_elements(Ufunc::Add, sources, dtype, |this, it| this.term(it, from, dtype))?.words()[0]
        } else {
            let copy = |(source, &from): (&Source, &DType)| {
                self.require_c_order(source);
                let copy = self.new_array(&shape, dtype);
                self.fill_array(&copy, &shape, std::slice::from_ref(source), |this, it| {
                    this.cast_element(from, dtype, it[0])
                });
                copy.memory
            };
            let copies: Vec<Value> = sources.iter().zip(from).map(copy).collect();
            let routine = if copies.len() == 1 { self.entry.summers.sum } else { self.entry.summers.dot };
            let class = self.array_class(dtype);
            self.emit(Op::Seq(SeqOp::Call(routine), class), &copies, Ty::Float)
        };
        self.require_finite(Element::Real(sum), Doubt::Unusual);
        Some(Val::Scalar(dtype, Element::Real(sum)))
    }

    /// One element, or the product of two.
    fn term(&mut self, elements: &[Element], from: &[DType], dtype: DType) -> Element {
        let factors: Vec<_> =
            elements.iter().zip(from).map(|(&it, &from)| self.cast_element(from, dtype, it)).collect();
        if let [only] = factors[..] { only } else { self.in_dtype(Ufunc::Multiply, dtype, &factors) }
    }

    /// Combines the terms in C's order. It looks for no faults.
    fn fold_elements(
        &mut self,
        ufunc: Ufunc,
        sources: &[Source],
        dtype: DType,
        mut term: impl FnMut(&mut Self, &[Element]) -> Element,
    ) -> Option<Val> {
        let shape = self.common_shape(sources)?;
        self.require_small(&shape);
        let mut term_at = |this: &mut Self, indexes: &[Value]| {
            let elements: Vec<_> = sources.iter().map(|source| this.element_at(source, indexes)).collect();
            term(this, &elements)
        };
        // What has no identity is not changed by meeting its first element twice.
        let start = match ufunc.identity() {
            Some(identity) => {
                let bits = self.func.floating(Op::Const(identity.words[0]), identity.dtype.ty());
                self.cast_element(identity.dtype, dtype, Element::Real(bits))
            }
            None => {
                let first = vec![self.int(0); shape.len()];
                term_at(self, &first)
            }
        };
        let mut step = |this: &mut Self, indexes: &[Value], carried: Vec<Value>| {
            let operands = [assemble_element(dtype, &mut || carried[0]), term_at(this, indexes)];
            element_words(this.in_dtype(ufunc, dtype, &operands))
        };
        let result = match self.unrolled_length(&shape) {
            Some(count) => (0..count as i64).fold(element_words(start), |carried, index| {
                let index = self.int(index);
                step(self, &[index], carried)
            }),
            None => self.for_each_index(&shape, &[], element_words(start), &mut step),
        };
        Some(Val::Scalar(dtype, Element::Real(result[0])))
    }

    /// A ufunc whose inputs have one type. It looks for no faults.
    fn in_dtype(&mut self, ufunc: Ufunc, dtype: DType, inputs: &[Element]) -> Element {
        let signature =
            ufunc.resolve(&vec![dtype.into(); inputs.len()], None).expect("these ufuncs take any real type");
        pyp_ufuncs::apply(self, ufunc, &signature, inputs).results[0]
    }
}
