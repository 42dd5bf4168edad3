//! The types that compiled code gives to Python's values, and how each is laid out in words.
//!
//! Sequences belong to classes. All sequences that may ever meet are in one class, and its element type covers all
//! that is ever stored in them. So a load needs no check, and sequences of different classes cannot alias.

use pyp_analyzer::ir::{Class, Storage};
use pyp_ufuncs::{DType, Kind};

use crate::live::{Example, Path};
use crate::numpy::form::{ArrayType, Blend};
use crate::tables::TableKind;

/// Longer tuples are sequences.
pub const LONGEST_TUPLE: usize = 8;
/// The largest integer that a float holds exactly, with all below it.
pub const EXACT: i64 = 1 << 53;

/// A type past one of these limits becomes [`Type::Any`].
const MOST_ALTERNATIVES: usize = 8;
const MOST_WORDS: usize = 40;
const DEEPEST: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// No value has been seen.
    #[default]
    Never,
    Unbound,
    None,
    Bool,
    Int,
    /// An int in `0..2**64`.
    Word,
    /// An int of any size. It is only ever the alternative of a union that holds those which the others cannot.
    Huge,
    Float,
    /// An int within [`EXACT`], or a float: whether it is an int, and its value as a float.
    Number,
    Complex,
    /// A string of one character.
    Char,
    Range,
    Seq(SeqKind, Class),
    Tuple(Vec<Type>),
    /// Only in a table's keys: an instance of the class at this address, as the fields that it is compared by and then its handle.
    Keyed(usize, Vec<Type>),
    /// One of NumPy's scalars.
    Scalar(DType),
    /// A tag, then the words of a scalar.
    Blend(Blend),
    Array(ArrayType),
    /// A handle. In a union, it holds what no other alternative can.
    Object(Example),
    /// A handle that holds everything.
    Any,
    /// Whatever was at this path when the region was entered.
    Entry(Path),
    /// A tag, then the words of every alternative. Those of the others are zero.
    Union(Vec<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SeqKind {
    List,
    Tuple,
    Str,
    Bytes,
    ByteArray,
    /// An `array.array`, with its type code.
    Array(u8),
    /// Its values are [`crate::Val::Table`]s, since little that works on other sequences works on these.
    Table(TableKind),
}

#[derive(Clone, Debug)]
pub struct ClassData {
    pub element: Type,
    /// The one column of a string or a buffer. Otherwise the columns are the element's words.
    pub packed: Option<Storage>,
    /// The columns that a table has before those.
    pub front: &'static [Storage],
    pub written: bool,
    pub resized: bool,
    parent: Option<Class>,
}

#[derive(Clone, Debug)]
pub struct Classes {
    data: Vec<ClassData>,
    /// Ints stay apart from floats and from words, because one did not fit with them.
    pub separate_numbers: bool,
    /// Something was widened or merged, so code built before that is out of date.
    pub(crate) changed: bool,
}

impl Classes {
    pub fn new(separate_numbers: bool) -> Self {
        let mut classes = Self { data: Vec::new(), separate_numbers, changed: false };
        classes.push(Type::Char, Some(Storage::U8));
        classes
    }

    /// The class of all strings. It holds bytes until a string that is not ASCII is met.
    pub fn text(&self) -> Class {
        Class::TEXT
    }

    pub fn text_is_ascii(&self) -> bool {
        self.data[0].packed == Some(Storage::U8)
    }

    pub fn widen_text(&mut self) {
        self.changed |= self.text_is_ascii();
        self.data[0].packed = Some(Storage::U32);
    }

    /// A class for sequences of this kind.
    pub fn create(&mut self, kind: SeqKind) -> Class {
        match kind {
            SeqKind::List | SeqKind::Tuple => self.push(Type::Never, None),
            SeqKind::Str => self.text(),
            SeqKind::Bytes | SeqKind::ByteArray => self.push(Type::Int, Some(Storage::U8)),
            SeqKind::Array(code) => {
                let (element, storage) = array_element(code).expect("only supported arrays get a kind");
                self.push(element, Some(storage))
            }
            SeqKind::Table(kind) => {
                let class = self.push(Type::Tuple(vec![Type::Never; 1 + usize::from(kind.has_values())]), None);
                self.get_mut(class).front = kind.front();
                class
            }
        }
    }

    /// A class for the memory of NumPy's arrays.
    pub fn create_for_arrays(&mut self, storage: Storage) -> Class {
        self.push(Type::Never, Some(storage))
    }

    pub fn root(&self, mut class: Class) -> Class {
        while let Some(parent) = self.data[class.as_u32() as usize].parent {
            class = parent;
        }
        class
    }

    pub fn get(&self, class: Class) -> &ClassData {
        &self.data[self.root(class).as_u32() as usize]
    }

    pub fn columns(&self, class: Class) -> Vec<Storage> {
        let data = self.get(class);
        data.packed.map_or_else(|| [data.front, &data.element.words()].concat(), |storage| vec![storage])
    }

    pub fn all(&self) -> impl Iterator<Item = Class> + use<> {
        (0..self.data.len() as u32).map(Class::from_u32)
    }

    pub(crate) fn note_write(&mut self, class: Class, resized: bool) {
        let data = self.get_mut(class);
        (data.written, data.resized) = (true, data.resized | resized);
    }

    /// Lets the class hold elements of this type too.
    pub fn widen(&mut self, class: Class, element: &Type) {
        // Joining may merge this very class with another, which changes its element.
        loop {
            let old = self.get(class).element.clone();
            let new = self.join(&old, element);
            if self.get(class).element == old {
                self.changed |= new != old;
                self.get_mut(class).element = new;
                return;
            }
        }
    }

    pub fn unify(&mut self, a: Class, b: Class) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let (kept, merged) = (a.min(b), a.max(b));
            let ClassData { element, written, resized, .. } = self.get(merged).clone();
            self.get_mut(merged).parent = Some(kept);
            let data = self.get_mut(kept);
            (data.written, data.resized) = (data.written | written, data.resized | resized);
            self.changed = true;
            self.widen(kept, &element);
        }
    }

    /// The least type that holds both. It equals `a` if that is wide enough.
    pub fn join(&mut self, a: &Type, b: &Type) -> Type {
        if *a == Type::Any || *b == Type::Any {
            return Type::Any;
        }
        if a == b && !b.has_examples() {
            return a.clone();
        }
        let mut all = a.alternatives().to_vec();
        for new in b.alternatives() {
            match all.iter().position(|old| self.related(old, new)) {
                Some(index) => all[index] = self.join_related(&all[index], new),
                None => all.push(new.clone()),
            }
        }
        let joined = if all.len() > 1 { Type::Union(all) } else { all.pop().unwrap_or_default() };
        let too_large = joined.alternatives().len() > MOST_ALTERNATIVES
            || joined.words().len() > MOST_WORDS
            || joined.depth() > DEEPEST;
        if too_large && joined != *a { Type::Any } else { joined }
    }

    /// Whether the two share one alternative of a union.
    pub fn related(&self, a: &Type, b: &Type) -> bool {
        use Type::*;
        match (a, b) {
            (Int | Float | Number, Int | Float | Number) | (Int | Word, Int | Word) => a == b || !self.separate_numbers,
            (Seq(a, _), Seq(b, _)) => a == b,
            (Char, Seq(SeqKind::Str, _)) | (Seq(SeqKind::Str, _), Char) => true,
            (Tuple(a), Tuple(b)) => a.len() == b.len(),
            (Keyed(class, a), Keyed(other, b)) => class == other && a.len() == b.len(),
            (Array(a), Array(b)) => a.is_like(b),
            _ => a == b || self::Blend::of(a, b, self.separate_numbers).is_some(),
        }
    }

    fn join_related(&mut self, a: &Type, b: &Type) -> Type {
        match (a, b) {
            (&Type::Seq(_, x), &Type::Seq(_, y)) => {
                self.unify(x, y);
                a.clone()
            }
            (Type::Char, text @ Type::Seq(..)) | (text @ Type::Seq(..), Type::Char) => text.clone(),
            (Type::Tuple(a), Type::Tuple(b)) => Type::Tuple(a.iter().zip(b).map(|(a, b)| self.join(a, b)).collect()),
            (Type::Keyed(class, a), Type::Keyed(_, b)) => {
                Type::Keyed(*class, a.iter().zip(b).map(|(a, b)| self.join(a, b)).collect())
            }
            (Type::Object(a), Type::Object(b)) => Type::Object(Example(a.0.max(b.0))),
            (Type::Array(a), Type::Array(b)) => {
                self.unify(a.class, b.class);
                Type::Array(ArrayType {
                    dense: a.dense && b.dense,
                    short: a.short.filter(|_| a.short == b.short),
                    ..*a
                })
            }
            _ if a == b => a.clone(),
            _ if let Some(blend) = Blend::of(a, b, self.separate_numbers) => Type::Blend(blend),
            (Type::Word, _) | (_, Type::Word) => Type::Word,
            _ => Type::Number,
        }
    }

    fn push(&mut self, element: Type, packed: Option<Storage>) -> Class {
        self.data.push(ClassData { element, packed, front: &[], written: false, resized: false, parent: None });
        Class::from_u32(self.data.len() as u32 - 1)
    }

    fn get_mut(&mut self, class: Class) -> &mut ClassData {
        let root = self.root(class);
        &mut self.data[root.as_u32() as usize]
    }
}

impl Type {
    /// Equal types may still differ in these.
    pub fn has_examples(&self) -> bool {
        match self {
            Type::Tuple(parts) | Type::Keyed(_, parts) | Type::Union(parts) => parts.iter().any(Type::has_examples),
            one => matches!(one, Type::Object(Example(1..))),
        }
    }

    pub fn alternatives(&self) -> &[Type] {
        match self {
            Type::Never => &[],
            Type::Union(all) => all,
            one => std::slice::from_ref(one),
        }
    }

    /// How each word is stored in a sequence.
    pub fn words(&self) -> Vec<Storage> {
        let mut words = Vec::new();
        self.for_each_word(&mut |storage| words.push(storage));
        words
    }

    pub fn for_each_word(&self, visit: &mut impl FnMut(Storage)) {
        use Storage::{F64, I64};
        let own: &[Storage] = match self {
            Type::Never | Type::Unbound | Type::None | Type::Entry(_) | Type::Tuple(_) | Type::Keyed(..) => &[],
            Type::Bool => &[Storage::Bool],
            Type::Int | Type::Word => &[I64],
            Type::Float => &[F64],
            Type::Number => &[Storage::Bool, F64],
            Type::Complex => &[F64; 2],
            Type::Char => &[Storage::U32],
            Type::Range => &[I64; 3],
            Type::Seq(..) | Type::Huge | Type::Object(_) | Type::Any => &[Storage::Ref],
            Type::Union(_) => &[Storage::U8],
            Type::Array(array) => return array.for_each_word(visit),
            Type::Scalar(dtype) if dtype.kind() == Kind::Complex => &[F64; 2],
            Type::Scalar(dtype) => &[Storage::of(dtype.ty())],
            Type::Blend(blend) => {
                visit(Storage::U8);
                return Type::Scalar(blend.dtype).for_each_word(visit);
            }
        };
        own.iter().for_each(|&storage| visit(storage));
        if let Type::Tuple(parts) | Type::Keyed(_, parts) | Type::Union(parts) = self {
            parts.iter().for_each(|part| part.for_each_word(visit));
        }
    }

    /// Whether `test` holds for this type or a part of it.
    pub fn any(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || matches!(self, Type::Tuple(parts) | Type::Keyed(_, parts) | Type::Union(parts) if parts.iter().any(|part| part.any(test)))
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Type::Seq(SeqKind::Table(_), _))
    }

    fn depth(&self) -> usize {
        match self {
            Type::Tuple(parts) | Type::Keyed(_, parts) | Type::Union(parts) => {
                1 + parts.iter().map(Type::depth).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

impl SeqKind {
    pub fn is_mutable(self) -> bool {
        !matches!(self, SeqKind::Tuple | SeqKind::Str | SeqKind::Bytes | SeqKind::Table(TableKind::FrozenSet))
    }
}

/// The elements of an `array.array` with this type code, if compiled code handles them.
pub fn array_element(code: u8) -> Option<(Type, Storage)> {
    Some(match code {
        b'b' => (Type::Int, Storage::I8),
        b'B' => (Type::Int, Storage::U8),
        b'h' => (Type::Int, Storage::I16),
        b'H' => (Type::Int, Storage::U16),
        b'i' => (Type::Int, Storage::I32),
        b'I' => (Type::Int, Storage::U32),
        b'l' | b'q' => (Type::Int, Storage::I64),
        b'L' | b'Q' => (Type::Word, Storage::I64),
        b'f' => (Type::Float, Storage::F32),
        b'd' => (Type::Float, Storage::F64),
        _ => return None,
    })
}
