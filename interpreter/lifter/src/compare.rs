//! Truth, comparison, identity and membership.

use pyp_analyzer::ir::{Binary, Class, Emit, Op, SeqOp, Ty, Value};
use pyp_ufuncs::{DType, Element, Kind};
use rustpython_compiler_core::bytecode::ComparisonOperator::{self, *};

use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::{Fact, Look, Path, Step};
use crate::numpy::form::Blend;
use crate::profile::Doubt;
use crate::records::Records;
use crate::region::{Check, HostOp};
use crate::state::Link;
use crate::types::{EXACT, SeqKind, Type};
use crate::value::Val;

/// Each level of rows is a loop of its own, and a list may hold itself.
const DEEPEST_ROWS: u32 = 2;

impl Lifter<'_> {
    pub(crate) fn truth(&mut self, val: &Val) -> Flow<Value> {
        let long = self.resolve(val);
        if long.is_long() {
            let zero = Val::Int(self.int(0));
            return self.compare(NotEqual, &long, &zero);
        }
        let val = self.narrow(val)?;
        Ok(match val {
            _ if self.instance(&val).is_some() || self.gathered(&val).is_some() => {
                return self.escaped(&val).and_then(|record| self.truth(&record));
            }
            _ if let Some((table, _)) = self.viewed(&val) => return self.truth(&Val::Table(table)),
            Val::Bool(truth) => truth,
            Val::None => self.bool(false),
            Val::Int(bits) | Val::Word(bits) => self.with_int(Binary::Ne, bits, 0),
            Val::Float(value) | Val::Number { value, .. } => self.with_float(Binary::FNe, value, 0.0),
            Val::Big(..) if let Some(int) = self.as_int(&val)? => self.with_int(Binary::Ne, int, 0),
            Val::Seq(..) | Val::Table(_) | Val::Tuple(_) | Val::Char(_) | Val::Range(_) => {
                let len = self.length(&val)?;
                self.with_int(Binary::Ne, len, 0)
            }
            Val::Scalar(dtype, element) => self.scalar_truth(dtype, element),
            Val::Virtual(_) => self.bool(true),
            Val::Unbound => return raises(),
            Val::Object(..) if self.is_true_record(&val)? => self.bool(true),
            Val::Entry(path) if self.glance(path) == Look::Other && self.is_true_entry(path) => self.bool(true),
            _ => self.ask(HostOp::Truth, &[val])?,
        })
    }

    fn is_true_entry(&mut self, path: Path) -> bool {
        let class = self.path(Step::Type(path));
        self.fact(class, Fact::Python) && self.is_always_true(class)
    }

    /// `a == b`, if one is an instance and each equals only itself.
    fn equal_by_identity(&mut self, a: &Val, b: &Val) -> Flow<Option<Value>> {
        for val in [a, b] {
            let is_plain = *val == Val::None || val.is_number() || val.is_text();
            if !is_plain && !self.has_flag(val, Records::DISTINCT, Fact::Distinct)? {
                return Ok(None);
            }
        }
        let [a, b] = [a, b].map(|val| self.as_handle(val));
        Ok(Some(if let (Val::Object(x, _), Val::Object(y, _)) = (a, b) { self.eq(x, y) } else { self.bool(false) }))
    }

    fn ask(&mut self, op: HostOp, operands: &[Val]) -> Flow<Value> {
        Ok(self.host_with_result(op, operands, Type::Bool)?.words()[0])
    }

    /// The operands have one type each. The host declines a comparison whose result is no bool.
    pub(crate) fn compare(&mut self, op: ComparisonOperator, a: &Val, b: &Val) -> Flow<Value> {
        if !self.generic
            && !a.is_long()
            && !b.is_long()
            && let Some(result) = self.compare_fast(op, a, b)?
        {
            return Ok(result);
        }
        if self.is_any_int(a) && self.is_any_int(b) {
            let (order, zero) = (Val::Int(self.long_order(a, b)?), Val::Int(self.int(0)));
            return self.compare_fast(op, &order, &zero).map(|result| result.expect("both are small"));
        }
        if a.is_numpy() || b.is_numpy() {
            let result = self.host_with_result(HostOp::Compare(op), &[a.clone(), b.clone()], Type::Any)?;
            return self.ask(HostOp::Truth, &[result]);
        }
        self.ask(HostOp::Compare(op), &[a.clone(), b.clone()])
    }

    fn compare_fast(&mut self, op: ComparisonOperator, a: &Val, b: &Val) -> Flow<Option<Value>> {
        if a.is_numpy() || b.is_numpy() {
            let result = if a.is_array() || b.is_array() { None } else { self.compare_elements(op, a, b)? };
            return result.map(|result| self.truth(&result)).transpose();
        }
        let (op, a, b) = match op {
            Greater => (Less, b, a),
            GreaterOrEqual => (LessOrEqual, b, a),
            NotEqual => return Ok(self.compare_fast(Equal, a, b)?.map(|equal| self.not(equal))),
            _ => (op, a, b),
        };
        let [of_ints, of_floats] = match op {
            Less => [Binary::Lt, Binary::FLt],
            LessOrEqual => [Binary::Le, Binary::FLe],
            _ => [Binary::Eq, Binary::FEq],
        };
        Ok(Some(match (a, b) {
            (&Val::Char(x), &Val::Char(y)) => self.binary(of_ints, x, y),
            (&Val::Word(x), &Val::Word(y)) => self.compare_unsigned(of_ints, x, y),
            (&Val::Word(x), &Val::Int(y)) | (&Val::Int(x), &Val::Word(y)) => {
                let is_word_first = matches!(a, Val::Word(_));
                let negative = self.with_int(Binary::Lt, if is_word_first { y } else { x }, 0);
                let (otherwise, if_negative) =
                    (self.compare_unsigned(of_ints, x, y), self.bool(op != Equal && !is_word_first));
                self.select(negative, if_negative, otherwise)
            }
            _ if a.is_integer() && b.is_integer() => {
                let (Some(x), Some(y)) = (self.as_int(a)?, self.as_int(b)?) else { return Ok(None) };
                self.binary(of_ints, x, y)
            }
            (number @ Val::Number { .. }, &Val::Int(other)) | (&Val::Int(other), number @ Val::Number { .. })
                if self.func.int_constant(other).is_some_and(|other| other.unsigned_abs() > EXACT as u64) =>
            {
                return Err(Stop::Split(number.clone()));
            }
            _ if a.is_real() && b.is_real() => {
                let (Some((_, x)), Some((_, y))) =
                    (self.as_mixed(a, Doubt::Unusual)?, self.as_mixed(b, Doubt::Unusual)?)
                else {
                    return Ok(None);
                };
                self.binary(of_floats, x, y)
            }
            _ if a.is_number() && b.is_number() && op == Equal => {
                let [a, b] = [a, b].map(|it| Ok::<_, Stop>(Val::tuple([self.part(it, true)?, self.part(it, false)?])));
                return self.compare_fast(op, &a?, &b?);
            }
            (&Val::Char(code), &Val::Seq(SeqKind::Str, ..)) | (&Val::Seq(SeqKind::Str, ..), &Val::Char(code))
                if op == Equal =>
            {
                self.is_character(if matches!(a, Val::Char(_)) { b } else { a }, code)?
            }
            _ if a.is_text() && b.is_text() => {
                let (texts, class) = ([self.text(a)?, self.text(b)?], self.profile.classes.text());
                let order = self.emit(Op::Seq(SeqOp::Compare, class), &texts, Ty::Int);
                self.with_int(of_ints, order, 0)
            }
            (Val::Tuple(a), Val::Tuple(b)) => return self.compare_items(op, a, b),
            (&Val::Seq(kind, class, x), &Val::Seq(same, other, y))
                if kind == same
                    && !self.is_empty_like(a, b)
                    && !self.is_empty_like(b, a)
                    && self.order_as_words(class, other) =>
            {
                self.profile.classes.unify(class, other);
                let order = self.emit(Op::Seq(SeqOp::Compare, class), &[x, y], Ty::Int);
                self.with_int(of_ints, order, 0)
            }
            _ if op == Equal
                && let Some((other, _)) =
                    [(a, b), (b, a)].into_iter().find(|(it, empty)| self.is_empty_like(empty, it)) =>
            {
                let len = self.length(other)?;
                self.with_int(Binary::Eq, len, 0)
            }
            _ if op == Equal
                && let Some(same) = self.same_dtype(a, b) =>
            {
                self.bool(same)
            }
            (Val::None, Val::None) if op == Equal => self.bool(true),
            _ if op == Equal && (a.is_opaque() || b.is_opaque()) => return self.equal_by_identity(a, b),
            (Val::Table(_), _) | (_, Val::Table(_)) => return Ok(None),
            _ if a.is_opaque()
                || b.is_opaque()
                || matches!((a, b), (Val::Seq(..) | Val::Tuple(_), Val::Seq(..) | Val::Tuple(_))) =>
            {
                return Ok(None);
            }
            (Val::Union(..) | Val::Range(_) | Val::Slice(_) | Val::Virtual(_), _)
            | (_, Val::Union(..) | Val::Virtual(_)) => return Ok(None),
            _ if op == Equal => self.bool(false),
            _ => return raises(),
        }))
    }

    /// The function of the prelude for `==` or `!=` on two lists or long tuples that must be compared item by item.
    pub(crate) fn comparison_in_prelude(&mut self, op: ComparisonOperator, a: &Val, b: &Val) -> Option<&'static str> {
        let (&Val::Seq(kind @ (SeqKind::List | SeqKind::Tuple), class, _), &Val::Seq(same, other, _)) = (a, b) else {
            return None;
        };
        let is_quick = self.order_as_words(class, other) || self.is_empty_like(a, b) || self.is_empty_like(b, a);
        let is_fit = kind == same && !is_quick && !self.generic && self.has_plain_items(class);
        match op {
            Equal if is_fit => Some("are_equal"),
            NotEqual if is_fit => Some("are_unequal"),
            _ => None,
        }
    }

    /// Whether its items are data that keeps its identity where that counts, which a complex NaN does not.
    pub(crate) fn has_plain_items(&self, class: Class) -> bool {
        self.is_shallow(class, DEEPEST_ROWS)
    }

    fn is_shallow(&self, class: Class, levels: u32) -> bool {
        !self.profile.classes.get(class).element.any(&|part| match *part {
            Type::Seq(SeqKind::List, inner) => levels == 0 || !self.is_shallow(inner, levels - 1),
            Type::Scalar(dtype) | Type::Blend(Blend { dtype, .. }) => dtype.kind() == Kind::Complex,
            _ => matches!(part, Type::Complex | Type::Object(_) | Type::Any),
        })
    }

    /// Whether both classes hold nothing but ints, or nothing but characters, in the same way.
    fn order_as_words(&self, class: Class, other: Class) -> bool {
        let [a, b] = [class, other].map(|class| self.profile.classes.get(class));
        matches!(a.element, Type::Int | Type::Char) && (&a.element, a.packed) == (&b.element, b.packed)
    }

    /// Whether it is `()`, or a `[]` that nothing has touched, and `other` is a sequence of that type.
    fn is_empty_like(&self, val: &Val, other: &Val) -> bool {
        match (val, other) {
            (Val::Tuple(items), Val::Seq(SeqKind::Tuple, ..)) => items.is_empty(),
            (&Val::Seq(SeqKind::List, _, seq), Val::Seq(SeqKind::List, ..)) => {
                let recent = self.func.blocks[self.block].insts.iter().rev();
                matches!(self.func[seq].op, Op::Seq(SeqOp::New, _))
                    && recent.take_while(|&&it| !self.func[it].op.has_effect()).any(|&it| it == seq)
            }
            _ => false,
        }
    }

    fn compare_unsigned(&mut self, op: Binary, x: Value, y: Value) -> Value {
        let [x, y] = [x, y].map(|it| self.with_int(Binary::Xor, it, i64::MIN));
        self.binary(op, x, y)
    }

    fn is_character(&mut self, text: &Val, code: Value) -> Flow<Value> {
        let len = self.length(text)?;
        let single = self.with_int(Binary::Eq, len, 1);
        let (yes, no) = self.branch(single);
        let join = self.func.new_block();
        let never = self.bool(false);
        self.func.blocks[no].end = pyp_analyzer::ir::End::Jump(join, vec![never]);
        self.block = yes;
        let zero = self.int(0);
        let first = self.emit(Op::Below, &[zero, len], Ty::Int);
        let first = self.item(text, first)?.words()[0];
        let same = self.eq(first, code);
        self.end(pyp_analyzer::ir::End::Jump(join, vec![same]));
        self.block = join;
        Ok(self.func.new_param(join, Ty::Bool, false))
    }

    /// The first pair that differs decides. Items are equal if they are one object, so a NaN is left to the host.
    fn compare_items(&mut self, op: ComparisonOperator, a: &[Val], b: &[Val]) -> Flow<Option<Value>> {
        let mut result = self.bool(if op == Equal {
            a.len() == b.len()
        } else {
            a.len() < b.len() + usize::from(op == LessOrEqual)
        });
        let is_real = |val: &Val| val.is_real() || matches!(val, Val::Scalar(..));
        let is_ordered = |val: &Val| is_real(val) || val.is_text() || matches!(val, Val::Tuple(_));
        // Whether the answer rests on a pair that has no order here.
        let mut is_open = self.bool(false);
        for (index, (a, b)) in a.iter().zip(b).enumerate().rev() {
            let [a, b] = self.without_blends(a, b, true);
            if op != Equal
                && !(is_ordered(&a) && is_ordered(&b) && is_real(&a) == is_real(&b) && a.is_text() == b.is_text())
            {
                if index == 0 {
                    return Ok(None);
                }
                is_open = self.bool(true);
                continue;
            }
            let float = |val: &Val| match *val {
                Val::Float(x) | Val::Number { value: x, .. } => Some(x),
                Val::Scalar(dtype, x) if dtype.is_inexact() => Some(x.real()),
                _ => None,
            };
            // They are one object, though one of the two may have been split into its types.
            let is_computed = float(&b).is_some_and(|x| self.func[x].op == Op::Param);
            if a == b && float(&b).is_some() || is_computed && matches!(&a, Val::Union(_, all) if all.contains(&b)) {
                continue;
            }
            if let (Some(x), Some(_)) = (float(&a), float(&b)) {
                let ordinary = self.binary(Binary::FEq, x, x);
                self.guard(ordinary, Doubt::Unusual)?;
            }
            let Some(equal) = self.compare_fast(Equal, &a, &b)? else { return Ok(None) };
            let Some(decided) = (if op == Equal { Some(self.bool(false)) } else { self.compare_fast(Less, &a, &b)? })
            else {
                return Ok(None);
            };
            (result, is_open) = (self.select(equal, result, decided), self.and(equal, is_open));
        }
        let is_decided = self.not(is_open);
        self.guard(is_decided, Doubt::Unusual).map(|()| Some(result))
    }

    fn builtin_kinds_differ(&mut self, a: &Val, b: &Val) -> bool {
        matches!((self.builtin_type(a), self.builtin_type(b)), (Ok(a), Ok(b)) if a != b)
    }

    pub(crate) fn is(&mut self, a: &Val, b: &Val) -> Flow<Value> {
        if let (&Val::Entry(x), &Val::Entry(y)) = (a, b) {
            if self.profile.paths.is_fixed(x) && self.profile.paths.is_fixed(y) {
                let same = self.live.address(&self.profile.paths, x) == self.live.address(&self.profile.paths, y);
                return Ok(self.bool(same));
            }
            // Left to the host, this would put the marker into the type of the total that a loop carries.
            if self.profile.paths.step(y) == Step::Prelude("MISSING") && self.require_if_same(x, y) {
                return Ok(self.bool(true));
            }
            let mut is_settled = |path| {
                matches!(self.glance(path), Look::Class { .. })
                    || self.glance(path) == Look::Other && matches!(self.profile.paths.step(path), Step::Default(..))
            };
            if is_settled(x) || is_settled(y) {
                let same = self.require_if_same(x, y);
                if !same {
                    self.inputs.check(x, Check::Other(y));
                }
                return Ok(self.bool(same));
            }
            if let (Look::Native(p), Look::Native(q)) = (self.glance(x), self.glance(y))
                && [x, y].iter().any(|&path| matches!(self.profile.paths.step(path), Step::Known(_)))
            {
                self.look(x);
                self.look(y);
                return Ok(self.bool(p.builtin == q.builtin));
            }
        }
        if let (Val::Blend(..), Val::None) = (self.known_value(a), b) {
            return Ok(self.bool(false));
        }
        let (a, b) = (self.narrow(a)?, self.narrow(b)?);
        let same = match (&a, &b) {
            (Val::None, Val::None) => true,
            (&Val::Bool(x), &Val::Bool(y))
            | (&Val::Scalar(DType::Bool, Element::Real(x)), &Val::Scalar(DType::Bool, Element::Real(y))) => {
                let differ = self.xor(x, y);
                return Ok(self.not(differ));
            }
            _ if self.instance(&a).is_some() || self.instance(&b).is_some() => a == b,
            (Val::Table(x), Val::Table(y)) if x.class == y.class => return Ok(self.eq(x.seq, y.seq)),
            (Val::Table(_), Val::Table(_) | Val::Entry(_)) | (Val::Entry(_), Val::Table(_)) => {
                return self.ask(HostOp::Is, &[a, b]);
            }
            (&Val::Seq(kind, class, x), &Val::Seq(other_kind, other, y)) if kind.is_mutable() => {
                return Ok(if (kind, class) == (other_kind, other) { self.eq(x, y) } else { self.bool(false) });
            }
            (&Val::Seq(kind, _, x), &Val::Seq(other, _, y)) if kind == other => return Ok(self.stand_for_one(x, y)),
            (Val::Array(x), Val::Array(y)) if a != b => {
                let both = self.fadd(x.identity, y.identity);
                let (whole, same) = (self.with_float(Binary::FEq, both, 0.0), self.eq(x.memory, y.memory));
                self.require(whole, Doubt::Unsupported("`is` with a view of an array"));
                return Ok(same);
            }
            (&Val::Object(x, _), &Val::Object(y, _)) => return Ok(self.stand_for_one(x, y)),
            (&Val::Object(handle, _), Val::None) | (Val::None, &Val::Object(handle, _)) => {
                let (origin, none) = (self.emit(Op::Origin, &[handle], Ty::Int), self.live.address_of_none());
                return Ok(self.with_int(Binary::Eq, origin, none as i64));
            }
            (&Val::Entry(path), other @ Val::Object(..))
            | (other @ Val::Object(..), &Val::Entry(path))
            | (&Val::Entry(path), other @ Val::Entry(_))
                if matches!(self.glance(path), Look::Other | Look::Class { .. })
                    && let handle @ Val::Object(..) = self.unbox(path) =>
            {
                return self.is(&handle, other);
            }
            (&Val::Entry(path), other) | (other, &Val::Entry(path)) if !other.is_opaque() => {
                // It is no data, or it would have been unboxed.
                self.look(path);
                false
            }
            _ if a.is_opaque() || b.is_opaque() => return self.ask(HostOp::Is, &[a, b]),
            (Val::Virtual(_), _) | (_, Val::Virtual(_)) => a == b,
            (Val::None | Val::Bool(_), _) | (_, Val::None | Val::Bool(_)) => false,
            _ if a == b => true,
            _ if a.is_number() != b.is_number() => false,
            _ if self.builtin_kinds_differ(&a, &b) => false,
            _ => {
                self.needs_objects |= self.is_in_loop();
                return unsupported("`is` between numbers or new tuples");
            }
        };
        Ok(self.bool(same))
    }

    /// One of the VM's objects may have been taken in twice, and one that compiled code has made may have no object.
    fn stand_for_one(&mut self, x: Value, y: Value) -> Value {
        let [first, second] = [x, y].map(|seq| self.emit(Op::Origin, &[seq], Ty::Int));
        let (known, shared, same) = (self.with_int(Binary::Ne, first, 0), self.eq(first, second), self.eq(x, y));
        let twice = self.and(known, shared);
        self.or(same, twice)
    }

    pub(crate) fn contains(&mut self, negated: bool) -> Flow {
        let (item, container) = (self.operand(1)?, self.operand(0)?);
        let found = match (&container, &item) {
            _ if self.generic => None,
            (Val::Tuple(all), _) => self.any_equal(all, &item)?,
            (&Val::Range([start, stop, step]), &Val::Int(x)) if self.func.constant(step) == Some(1) => {
                let (started, unfinished) = (self.le(start, x), self.lt(x, stop));
                Some(self.and(started, unfinished))
            }
            (Val::Char(_), Val::Char(_)) => self.compare_fast(Equal, &container, &item)?,
            (Val::Seq(SeqKind::List | SeqKind::Tuple, ..), _) | (Val::Seq(SeqKind::Str, ..), Val::Char(_)) => {
                return self
                    .call_prelude("contains", Arguments::positional(vec![container, item]), Link::Contains)
                    .map(drop);
            }
            _ if container.is_text() && item.is_text() => Some(self.has_text(&container, &item)?),
            _ => None,
        };
        let found = found.map_or_else(|| self.ask(HostOp::Contains, &[container, item]), Ok)?;
        let result = if negated { self.not(found) } else { found };
        self.replace(2, [Val::Bool(result)])
    }

    fn any_equal(&mut self, all: &[Val], item: &Val) -> Flow<Option<Value>> {
        let mut found = self.bool(false);
        for one in all {
            let Some(equal) = self.compare_items(Equal, std::slice::from_ref(one), std::slice::from_ref(item))? else {
                return Ok(None);
            };
            found = self.or(found, equal);
        }
        Ok(Some(found))
    }
}
