//! A Python value as the lifter holds it: what is known of its type, and the IR values that make it up.

use std::rc::Rc;

use pyp_analyzer::ir::{Class, Value};
use pyp_ufuncs::{DType, Element, Operand};

use crate::live::{Example, Path};
use crate::numpy::form::{ArrayType, Blend, View, assemble_element, map_element};
use crate::tables::Table;
use crate::types::{Classes, SeqKind, Type};

/// The index of an [`crate::Object`] in a state.
pub type ObjectId = usize;

/// Most variants are those of [`Type`], with their words.
#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    /// An unset variable, or the NULL of a call.
    Unbound,
    None,
    Bool(Value),
    Int(Value),
    Word(Value),
    Huge(Value),
    Float(Value),
    Number {
        is_int: Value,
        value: Value,
    },
    Complex(Value, Value),
    Char(Value),
    Range([Value; 3]),
    Seq(SeqKind, Class, Value),
    Table(Table),
    Tuple(Rc<[Val]>),
    Scalar(DType, Element),
    Blend(Blend, Value, Element),
    Array(Rc<View>),
    Object(Value, Example),
    Entry(Path),
    Union(Value, Rc<[Val]>),

    // These have no type, so they never reach a list or a block's parameter as they are.
    /// An int that may outgrow 64 bits, left uncomputed in case only its low bits or a remainder are wanted.
    Big(BigOp, Rc<[Val; 2]>),
    Slice(Rc<[Val; 3]>),
    /// A new array of a few elements that is only on the operand stack, and so has no memory yet.
    Vector(DType, Rc<[Element]>),
    /// An object that is made only if the interpreter comes to need it.
    Virtual(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BigOp {
    Add,
    Sub,
    Mul,
    /// By a count in `0..=64`.
    Shl,
    And,
    Or,
    Xor,
}

impl Val {
    /// The value of type `ty` that is made of the next words.
    pub fn assemble(ty: &Type, classes: &Classes, words: &mut impl Iterator<Item = Value>) -> Val {
        let mut word = || words.next().expect("a word for each that the type has");
        match ty {
            Type::Never | Type::Unbound => Val::Unbound,
            Type::None => Val::None,
            Type::Bool => Val::Bool(word()),
            Type::Int => Val::Int(word()),
            Type::Word => Val::Word(word()),
            Type::Huge => Val::Huge(word()),
            Type::Float => Val::Float(word()),
            Type::Number => Val::Number { is_int: word(), value: word() },
            Type::Complex => Val::Complex(word(), word()),
            Type::Char => Val::Char(word()),
            Type::Range => Val::Range([word(), word(), word()]),
            Type::Seq(SeqKind::Table(kind), class) => {
                Val::Table(Table { kind: *kind, class: classes.root(*class), seq: word() })
            }
            Type::Seq(kind, class) => Val::Seq(*kind, classes.root(*class), word()),
            Type::Scalar(dtype) => Val::Scalar(*dtype, assemble_element(*dtype, &mut word)),
            Type::Blend(blend) => Val::Blend(*blend, word(), assemble_element(blend.dtype, &mut word)),
            Type::Array(ty) => {
                Val::Array(View::assemble(ArrayType { class: classes.root(ty.class), ..*ty }, &mut word))
            }
            Type::Object(example) => Val::Object(word(), *example),
            Type::Any => Val::Object(word(), Example::default()),
            Type::Entry(path) => Val::Entry(*path),
            Type::Tuple(items) => Val::Tuple(items.iter().map(|item| Val::assemble(item, classes, words)).collect()),
            Type::Keyed(_, parts) => parts.iter().fold(Val::Unbound, |_, part| Val::assemble(part, classes, words)),
            Type::Union(all) => Val::Union(word(), all.iter().map(|one| Val::assemble(one, classes, words)).collect()),
        }
    }

    /// The value of type `ty` whose words are numbered from 0.
    pub fn template(ty: &Type, classes: &Classes) -> Val {
        Val::assemble(ty, classes, &mut (0..).map(Value::from_u32))
    }

    /// The same value with each word replaced, in the order of [`Val::assemble`].
    pub fn map_words(&self, f: &mut impl FnMut(Value) -> Value) -> Val {
        match self {
            Val::Unbound | Val::None | Val::Entry(_) | Val::Virtual(_) => self.clone(),
            Val::Bool(word) => Val::Bool(f(*word)),
            Val::Int(word) => Val::Int(f(*word)),
            Val::Word(word) => Val::Word(f(*word)),
            Val::Huge(word) => Val::Huge(f(*word)),
            Val::Float(word) => Val::Float(f(*word)),
            Val::Number { is_int, value } => Val::Number { is_int: f(*is_int), value: f(*value) },
            Val::Complex(real, imaginary) => Val::Complex(f(*real), f(*imaginary)),
            Val::Char(word) => Val::Char(f(*word)),
            Val::Range(words) => Val::Range(words.map(f)),
            Val::Seq(kind, class, word) => Val::Seq(*kind, *class, f(*word)),
            Val::Table(table) => Val::Table(Table { seq: f(table.seq), ..*table }),
            Val::Scalar(dtype, element) => Val::Scalar(*dtype, map_element(*element, f)),
            Val::Blend(blend, tag, element) => Val::Blend(*blend, f(*tag), map_element(*element, f)),
            Val::Vector(dtype, items) => Val::Vector(*dtype, items.iter().map(|&item| map_element(item, f)).collect()),
            Val::Array(view) => {
                let mut words = view.words();
                Val::Array(View::assemble(view.ty, &mut || f(words.next().expect("the view's own type"))))
            }
            Val::Object(word, example) => Val::Object(f(*word), *example),
            Val::Tuple(items) => Val::Tuple(items.iter().map(|item| item.map_words(f)).collect()),
            Val::Union(tag, all) => Val::Union(f(*tag), all.iter().map(|one| one.map_words(f)).collect()),
            Val::Big(op, operands) => Val::Big(*op, Rc::new(operands.each_ref().map(|it| it.map_words(f)))),
            Val::Slice(parts) => Val::Slice(Rc::new(parts.each_ref().map(|it| it.map_words(f)))),
        }
    }

    pub fn words(&self) -> Vec<Value> {
        let mut words = Vec::new();
        self.map_words(&mut |word| {
            words.push(word);
            word
        });
        words
    }

    pub fn holds_virtual(&self) -> bool {
        match self {
            Val::Virtual(_) => true,
            Val::Tuple(items) => items.iter().any(Val::holds_virtual),
            _ => false,
        }
    }

    /// The virtual objects that it holds directly.
    pub(crate) fn virtuals(&self) -> Vec<ObjectId> {
        match self {
            Val::Virtual(id) => vec![*id],
            Val::Tuple(items) => items.iter().flat_map(Val::virtuals).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether going through it needs no help from the host.
    pub(crate) fn is_iterable(&self) -> bool {
        matches!(self, Val::Seq(..) | Val::Table(_) | Val::Tuple(_) | Val::Range(_) | Val::Char(_) | Val::Virtual(_))
            || self.is_array()
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Val>) -> Val {
        Val::Tuple(items.into_iter().collect())
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self, Val::Bool(_) | Val::Int(_) | Val::Word(_) | Val::Big(..))
    }

    pub(crate) fn is_real(&self) -> bool {
        self.is_integer() || matches!(self, Val::Float(_) | Val::Number { .. })
    }

    pub(crate) fn is_number(&self) -> bool {
        self.is_real() || matches!(self, Val::Complex(..))
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self, Val::Char(_) | Val::Seq(SeqKind::Str, ..))
    }

    pub(crate) fn is_array(&self) -> bool {
        matches!(self, Val::Array(_) | Val::Vector(..))
    }

    pub(crate) fn is_numpy(&self) -> bool {
        self.dtype().is_some() || matches!(self, Val::Blend(..))
    }

    /// Of one of NumPy's arrays or scalars.
    pub(crate) fn dtype(&self) -> Option<DType> {
        match self {
            Val::Scalar(dtype, _) | Val::Vector(dtype, _) => Some(*dtype),
            Val::Array(view) => Some(view.ty.dtype),
            _ => None,
        }
    }

    /// What a ufunc takes it for.
    pub(crate) fn operand(&self) -> Option<Operand> {
        match self {
            Val::Bool(_) => Some(DType::Bool.into()),
            Val::Int(_) | Val::Word(_) | Val::Big(..) => Some(Operand::WeakInt),
            Val::Float(_) | Val::Number { .. } => Some(Operand::WeakFloat),
            Val::Complex(..) => Some(Operand::WeakComplex),
            _ => self.dtype().map(Into::into),
        }
    }

    /// Nothing is known of its type but that compiled code has no form for it.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self, Val::Object(..) | Val::Entry(_))
    }
}
