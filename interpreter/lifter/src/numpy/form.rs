//! How compiled code holds NumPy's arrays and scalars.

use std::rc::Rc;

use pyp_analyzer::ir::{Class, Storage, Value};
use pyp_ufuncs::{DType, Element, Kind};

use crate::types::Type;

/// Arrays with more axes stay the VM's.
pub const MOST_AXES: usize = 6;
/// So do those with a longer axis. It is all ones.
pub const LONGEST_AXIS: i64 = (1 << 40) - 1;

/// All views of one buffer have one class, so arrays of different classes never overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ArrayType {
    pub dtype: DType,
    pub ndim: usize,
    pub writable: bool,
    pub class: Class,
    /// Neighbours along the last axis are neighbours in memory.
    pub dense: bool,
    /// The length of the last axis, if it is known and small.
    pub short: Option<u8>,
}

/// The offset and the strides count items of the class's storage, of which a complex number has two.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub ty: ArrayType,
    /// A sequence of the whole buffer.
    pub memory: Value,
    /// A float that tells apart arrays with the same elements: 0 for the very one that `memory` stands for, or the
    /// number of the place that made the view, or, once that has been put in a list, a NaN with an identity.
    pub identity: Value,
    pub offset: Value,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub len: Value,
    pub stride: Value,
}

/// A NumPy scalar or a Python number, as in a sum that starts at 0. Both are held as an element of `dtype` would be,
/// though a Python number need not fit it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blend {
    pub dtype: DType,
    /// A bit for each of the tags that it may have.
    tags: u8,
}

/// What a [`Blend`] is at the moment.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Tag {
    Numpy,
    Int,
    Float,
    Complex,
}

impl ArrayType {
    /// The storage for the parts of such elements, if compiled code has one.
    pub fn storage(dtype: DType) -> Option<Storage> {
        Some(match dtype.part() {
            // Any byte but 0 is true.
            DType::Bool | DType::UInt8 => Storage::U8,
            DType::Int8 => Storage::I8,
            DType::Int16 => Storage::I16,
            DType::UInt16 => Storage::U16,
            DType::Int32 => Storage::I32,
            DType::UInt32 => Storage::U32,
            DType::Int64 | DType::UInt64 => Storage::I64,
            DType::Float32 => Storage::F32,
            DType::Float64 => Storage::F64,
            DType::Float16 | DType::Complex64 | DType::Complex128 => return None,
        })
    }

    /// Whether the two have the same words.
    pub fn is_like(&self, other: &ArrayType) -> bool {
        (self.dtype, self.ndim, self.writable) == (other.dtype, other.ndim, other.writable)
    }

    pub(crate) fn for_each_word(&self, visit: &mut impl FnMut(Storage)) {
        [Storage::Ref, Storage::F64]
            .into_iter()
            .chain(std::iter::repeat_n(Storage::I64, 1 + 2 * self.ndim))
            .for_each(visit);
    }
}

/// How many items of its storage an element takes.
pub(crate) fn parts(dtype: DType) -> i64 {
    1 + i64::from(dtype.kind() == Kind::Complex)
}

impl View {
    pub(crate) fn assemble(ty: ArrayType, word: &mut impl FnMut() -> Value) -> Rc<View> {
        let (memory, identity, offset) = (word(), word(), word());
        let axes = (0..ty.ndim).map(|_| Axis { len: word(), stride: word() }).collect();
        Rc::new(View { ty, memory, identity, offset, axes })
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = Value> {
        [self.memory, self.identity, self.offset].into_iter().chain(self.axes.iter().flat_map(|it| [it.len, it.stride]))
    }
}

pub(crate) fn assemble_element(dtype: DType, word: &mut impl FnMut() -> Value) -> Element {
    if dtype.kind() == Kind::Complex { Element::Complex(word(), word()) } else { Element::Real(word()) }
}

pub(crate) fn map_element(element: Element, f: &mut impl FnMut(Value) -> Value) -> Element {
    match element {
        Element::Real(x) => Element::Real(f(x)),
        Element::Complex(x, y) => Element::Complex(f(x), f(y)),
    }
}

pub(crate) fn element_words(element: Element) -> Vec<Value> {
    match element {
        Element::Real(x) => vec![x],
        Element::Complex(x, y) => vec![x, y],
    }
}

impl Blend {
    /// The type that holds both, if one is NumPy's and the other fits in with it. With `separate_numbers`, an int
    /// stays apart from floats.
    pub(crate) fn of(a: &Type, b: &Type, separate_numbers: bool) -> Option<Blend> {
        let (ours, theirs) = (Self::parts_of(a)?, Self::parts_of(b)?);
        let dtype = ours.0.or(theirs.0).filter(|&dtype| theirs.0.is_none_or(|other| other == dtype))?;
        let blend = Blend { dtype, tags: ours.1 | theirs.1 };
        let fits = |tag| match (tag, dtype.kind()) {
            (Tag::Numpy, _) | (Tag::Float, Kind::Float) | (Tag::Float | Tag::Complex, Kind::Complex) => true,
            (Tag::Int, Kind::Float | Kind::Complex) => !separate_numbers,
            (Tag::Int, Kind::Signed | Kind::Unsigned) => dtype != DType::UInt64,
            _ => false,
        };
        blend.tags().all(fits).then_some(blend)
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        <Tag as strum::VariantArray>::VARIANTS.iter().copied().filter(move |&tag| self.tags & 1 << tag as u8 != 0)
    }

    fn parts_of(ty: &Type) -> Option<(Option<DType>, u8)> {
        let bit = |tag: Tag| 1 << tag as u8;
        Some(match *ty {
            Type::Scalar(dtype) => (Some(dtype), bit(Tag::Numpy)),
            Type::Blend(blend) => (Some(blend.dtype), blend.tags),
            Type::Int => (None, bit(Tag::Int)),
            Type::Float => (None, bit(Tag::Float)),
            Type::Number => (None, bit(Tag::Int) | bit(Tag::Float)),
            Type::Complex => (None, bit(Tag::Complex)),
            _ => return None,
        })
    }
}
