//! Gives a value the words of a wider type, for a block's parameter or a list's element.

use pyp_analyzer::ir::{Binary, Block, Emit, End, Unary, Value};

use crate::lifter::{Flow, Lifter, Stop, unsupported};
use crate::live::Example;
use crate::numpy::form::Blend;
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::types::{EXACT, SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn type_of(&mut self, val: &Val) -> Type {
        self.type_with(val, false)
    }

    /// The type as an element of a list, where nothing can stand for an entry's value.
    pub(crate) fn stored_type(&mut self, val: &Val) -> Type {
        self.type_with(val, true)
    }

    fn type_with(&mut self, val: &Val, stored: bool) -> Type {
        match *val {
            Val::Unbound => Type::Unbound,
            Val::None => Type::None,
            Val::Bool(_) => Type::Bool,
            Val::Int(_) | Val::Big(..) => Type::Int,
            Val::Word(_) => Type::Word,
            Val::Huge(_) => Type::Huge,
            Val::Float(_) => Type::Float,
            Val::Number { .. } => Type::Number,
            Val::Complex(..) => Type::Complex,
            Val::Char(_) => Type::Char,
            Val::Range(_) => Type::Range,
            Val::Seq(kind, class, _) => Type::Seq(kind, class),
            Val::Table(table) => Type::Seq(SeqKind::Table(table.kind), table.class),
            Val::Object(_, example) => Type::Object(example),
            Val::Scalar(dtype, _) => Type::Scalar(dtype),
            Val::Blend(blend, ..) => Type::Blend(blend),
            Val::Array(ref view) => Type::Array(view.ty),
            Val::Slice(_) | Val::Virtual(_) | Val::Vector(..) => Type::Object(Example::default()),
            Val::Entry(path) if stored || self.hints.eager.contains(&path) => self.input_type(path),
            Val::Entry(path) => Type::Entry(path),
            Val::Tuple(ref items) => Type::Tuple(items.iter().map(|item| self.type_with(item, stored)).collect()),
            Val::Union(_, ref all) => all.iter().fold(Type::Never, |joined, one| {
                let own = self.type_with(one, stored);
                self.profile.classes.join(&joined, &own)
            }),
        }
    }

    /// Adds parameters to `block` for a value of this type.
    pub(crate) fn parameter(&mut self, block: Block, ty: &Type) -> Val {
        let words: Vec<_> = ty.words().iter().map(|storage| self.func.new_param(block, storage.ty(), false)).collect();
        Val::assemble(ty, &self.profile.classes, &mut words.into_iter())
    }

    /// `ty` must be a join that took in the value's type.
    pub(crate) fn coerce(&mut self, val: &Val, ty: &Type) -> Flow<Vec<Value>> {
        if has_type(val, ty) {
            return Ok(val.words());
        }
        match (val, ty) {
            (Val::Entry(path), _) if !ty.alternatives().contains(&Type::Entry(*path)) => {
                let unboxed = self.unbox(*path);
                self.coerce(&unboxed, ty)
            }
            (_, Type::Any | Type::Object(_)) => {
                Ok(self.host_with_result(HostOp::Convert, std::slice::from_ref(val), Type::Any)?.words())
            }
            (Val::Union(..), _) => self.coerce_cases(val, ty),
            (_, Type::Union(all)) => {
                let own = if let Val::Entry(path) = val { Type::Entry(*path) } else { self.type_of(val) };
                let exact = all.iter().position(|one| has_type(val, one));
                let holds = |one: &Type| match one {
                    Type::Blend(blend) => Blend::of(one, &own, self.profile.classes.separate_numbers) == Some(*blend),
                    Type::Float | Type::Scalar(_) => own == *one,
                    _ => !matches!(own, Type::Scalar(_) | Type::Blend(_)),
                };
                let related = |one: &Type| self.profile.classes.related(one, &own) && holds(one);
                let Some(index) = exact.or_else(|| all.iter().position(related)) else { return self.outdated() };
                let mut words = vec![self.int(index as i64)];
                for (other, one) in all.iter().enumerate() {
                    words.extend(if other == index { self.coerce(val, one)? } else { self.zeros(one) });
                }
                Ok(words)
            }
            (Val::Tuple(items), Type::Tuple(types) | Type::Keyed(_, types)) => {
                Ok(items.iter().zip(types).map(|(item, ty)| self.coerce(item, ty)).collect::<Flow<Vec<_>>>()?.concat())
            }
            (_, &Type::Blend(blend)) => self.blended(val, blend)?.map_or_else(|| self.outdated(), Ok),
            (Val::Char(_), Type::Seq(SeqKind::Str, _)) => Ok(vec![self.text(val)?]),
            (&Val::Float(value), Type::Number) => Ok(vec![self.bool(false), value]),
            (&Val::Int(value), Type::Number) => {
                let exact = self.between(value, -EXACT, EXACT);
                self.guard(exact, Doubt::Numbers)?;
                Ok(vec![self.bool(true), self.unary(Unary::ToFloat, value)])
            }
            (&Val::Int(value), Type::Word) => {
                let zero = self.int(0);
                let natural = self.binary(Binary::Le, zero, value);
                self.guard(natural, Doubt::Numbers)?;
                Ok(vec![value])
            }
            _ => self.outdated(),
        }
    }

    /// A type was worked out before this pass changed its mind about one of its parts.
    pub(crate) fn outdated<T>(&mut self) -> Flow<T> {
        self.stale = true;
        Err(Stop::Ended)
    }

    fn zeros(&mut self, ty: &Type) -> Vec<Value> {
        ty.words().iter().map(|storage| self.zero(storage.ty())).collect()
    }

    fn coerce_cases(&mut self, union: &Val, ty: &Type) -> Flow<Vec<Value>> {
        let (join, mut reached) = (self.func.new_block(), false);
        self.for_each_case(union, |this, case| match this.coerce(&case, ty) {
            Ok(words) => {
                this.end(End::Jump(join, words));
                reached = true;
            }
            Err(Stop::Ended) => {}
            Err(_) => this.hand_back(Doubt::Unsupported("a value of several types")),
        });
        self.block = join;
        if reached { Ok(self.parameter(join, ty).words()) } else { Err(Stop::Ended) }
    }

    /// One of two values, chosen without a branch.
    pub(crate) fn choose(&mut self, condition: Value, yes: &Val, no: &Val) -> Flow<Val> {
        if yes.holds_virtual() || no.holds_virtual() {
            return unsupported("a choice among iterators or closures");
        }
        let (a, b) = (self.type_of(yes), self.type_of(no));
        let ty = self.profile.classes.join(&a, &b);
        let (yes, no) = (self.coerce(yes, &ty)?, self.coerce(no, &ty)?);
        let words: Vec<_> = yes.into_iter().zip(no).map(|(yes, no)| self.select(condition, yes, no)).collect();
        Ok(Val::assemble(&ty, &self.profile.classes, &mut words.into_iter()))
    }
}

/// Whether the value's words already are those of the type. Classes were unified when the type was made.
fn has_type(val: &Val, ty: &Type) -> bool {
    let all = |vals: &[Val], types: &[Type]| {
        vals.len() == types.len() && vals.iter().zip(types).all(|(val, ty)| has_type(val, ty))
    };
    match (val, ty) {
        (Val::Tuple(vals), Type::Tuple(types)) | (Val::Union(_, vals), Type::Union(types)) => all(vals, types),
        (Val::Seq(a, ..), Type::Seq(b, _)) => a == b,
        (Val::Table(table), Type::Seq(kind, _)) => *kind == SeqKind::Table(table.kind),
        (Val::Entry(a), Type::Entry(b)) => a == b,
        (Val::Scalar(a, _), Type::Scalar(b)) => a == b,
        (Val::Blend(a, ..), Type::Blend(b)) => a.dtype == b.dtype,
        (Val::Array(view), Type::Array(ty)) => view.ty.is_like(ty),
        (Val::Unbound, Type::Unbound)
        | (Val::None, Type::None)
        | (Val::Bool(_), Type::Bool)
        | (Val::Int(_), Type::Int)
        | (Val::Word(_), Type::Word)
        | (Val::Huge(_), Type::Huge)
        | (Val::Float(_), Type::Float)
        | (Val::Number { .. }, Type::Number)
        | (Val::Complex(..), Type::Complex)
        | (Val::Char(_), Type::Char)
        | (Val::Range(_), Type::Range)
        | (Val::Object(..), Type::Object(_) | Type::Any) => true,
        _ => false,
    }
}
