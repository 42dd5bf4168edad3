//! Strings: their methods, formatting, and reading numbers. What has no form here is the host's.

use pyp_analyzer::ir::text::{MOST_PARTS, NO_NUMBER, ODD_NUMBER, Property, Spec, TextOp};
use pyp_analyzer::ir::{Binary, Class, Emit, Op, SeqOp, Ty, Unary, Value};

use crate::calls::Arguments;
use crate::code::Constant;
use crate::lifter::{Flow, Lifter};
use crate::live::Step;
use crate::profile::Doubt;
use crate::state::Link;
use crate::types::{SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    /// A string as a sequence, even if it is one character.
    pub(crate) fn text(&mut self, val: &Val) -> Flow<Value> {
        let Val::Char(code) = *val else { return Ok(val.words()[0]) };
        if let Some(code) = self.func.constant(code) {
            return Ok(self.constant_text(Step::Character(code as u32)).words()[0]);
        }
        self.require_narrow(code)?;
        Ok(self.allocate(Class::TEXT, &[vec![code]]))
    }

    /// It is taken in at the entry, so that a loop need not make it.
    pub(crate) fn constant_text(&mut self, step: Step) -> Val {
        let (path, ty) = (self.path(step), self.text_type());
        self.profile.inputs.insert(path, ty);
        self.unbox(path)
    }

    fn require_narrow(&mut self, code: Value) -> Flow {
        if self.profile.classes.text_is_ascii() {
            let ascii = self.between(code, 0, 127);
            self.guard(ascii, Doubt::Text)?;
        }
        Ok(())
    }

    /// `None` if it is no string.
    fn text_operand(&mut self, val: &Val) -> Flow<Option<Value>> {
        let val = self.narrow(val)?;
        val.is_text().then(|| self.text(&val)).transpose()
    }

    fn text_op(&mut self, op: TextOp, operands: &[Value]) -> Value {
        self.emit(Op::Seq(SeqOp::Text(op), Class::TEXT), operands, op.result())
    }

    fn made_text(&mut self, op: TextOp, operands: &[Value]) -> Val {
        Val::Seq(SeqKind::Str, Class::TEXT, self.text_op(op, operands))
    }

    /// For an operation that may leave its answer to the interpreter.
    pub(crate) fn require_made(&mut self, made: Val) -> Flow<Val> {
        let nothing = self.zero(Ty::Ref);
        let exists = self.binary(Binary::Ne, made.words()[0], nothing);
        self.guard(exists, Doubt::Unusual).map(|()| made)
    }

    /// `None` if there is no fast form.
    pub(crate) fn text_method(&mut self, name: &'static str, arguments: &Arguments, link: Link) -> Flow<Option<Val>> {
        let ([receiver, rest @ ..], []) = (&arguments.values[..], &arguments.keywords[..]) else { return Ok(None) };
        let receiver = self.narrow(receiver)?;
        let property = name.strip_prefix("is").and_then(|it| it.parse().ok());
        if let (&Val::Char(code), []) = (&receiver, rest)
            && self.profile.classes.text_is_ascii()
            && let Some(result) = self.ascii_method(name, property, code)
        {
            return self.require_narrow(code).map(|()| Some(result));
        }
        let Some(text) = self.text_operand(&receiver)? else { return Ok(None) };
        let narrowed = rest.iter().map(|val| self.narrow(val)).collect::<Flow<Vec<_>>>()?;
        let is_in_prelude = match (name, &narrowed[..]) {
            ("zfill" | "ljust" | "rjust", [Val::Int(_)]) | ("ljust" | "rjust", [Val::Int(_), Val::Char(_)]) => true,
            ("partition" | "rpartition" | "removeprefix" | "removesuffix", [part]) => part.is_text(),
            ("startswith" | "endswith", [Val::Tuple(parts)]) => return self.has_any_end(name, text, parts),
            _ => false,
        };
        if is_in_prelude {
            return self.call_prelude(name, arguments.clone(), link).map(Some);
        }
        let (mut texts, nothing) = (Vec::new(), self.zero(Ty::Ref));
        for val in rest {
            texts.push(if self.narrow(val)? == Val::None { Some(nothing) } else { self.text_operand(val)? });
        }
        let is_given = |part: &Value| *part != nothing;
        Ok(Some(match (name, &texts[..]) {
            (_, []) if let Some(property) = property => Val::Bool(self.text_op(TextOp::Is(property), &[text])),
            ("startswith", [Some(part)]) if is_given(part) => {
                Val::Bool(self.text_op(TextOp::StartsWith, &[text, *part]))
            }
            ("endswith", [Some(part)]) if is_given(part) => Val::Bool(self.text_op(TextOp::EndsWith, &[text, *part])),
            ("count", [Some(part)]) if is_given(part) => Val::Int(self.text_op(TextOp::Count, &[text, *part])),
            ("find" | "rfind" | "index" | "rindex", [Some(part), bounds @ ..])
                if is_given(part) && bounds.len() < 3 =>
            {
                return self.find_text(name, [text, *part], &rest[1..]);
            }
            ("strip" | "lstrip" | "rstrip", [] | [Some(_)]) => {
                let op = TextOp::Strip { left: name != "rstrip", right: name != "lstrip" };
                self.made_text(op, &[text, texts.first().copied().flatten().unwrap_or(nothing)])
            }
            ("lower" | "upper", []) => {
                let made = self.made_text(if name == "lower" { TextOp::Lower } else { TextOp::Upper }, &[text]);
                self.require_made(made)?
            }
            ("replace", [Some(old), Some(new)]) if is_given(old) && is_given(new) => {
                let made = self.made_text(TextOp::Replace, &[text, *old, *new]);
                self.require_made(made)?
            }
            ("split", [] | [Some(_)] | [Some(_), None]) => {
                let no_limit = Val::Int(self.int(-1));
                let Some(most) = self.as_index(rest.get(1).unwrap_or(&no_limit))? else { return Ok(None) };
                self.split_text(TextOp::Split, &[text, texts.first().copied().flatten().unwrap_or(nothing), most])?
            }
            ("splitlines", []) => self.split_text(TextOp::SplitLines, &[text])?,
            _ => return Ok(None),
        }))
    }

    /// `startswith` or `endswith`, with a tuple.
    fn has_any_end(&mut self, name: &str, text: Value, parts: &[Val]) -> Flow<Option<Val>> {
        let (op, mut has_any) =
            (if name == "startswith" { TextOp::StartsWith } else { TextOp::EndsWith }, self.bool(false));
        for part in parts {
            let Some(part) = self.text_operand(part)? else { return Ok(None) };
            let has = self.text_op(op, &[text, part]);
            has_any = self.or(has_any, has);
        }
        Ok(Some(Val::Bool(has_any)))
    }

    /// For a character that is known to be ASCII.
    fn ascii_method(&mut self, name: &str, property: Option<Property>, code: Value) -> Option<Val> {
        let ranges: &[(u8, u8)] = match (property, name) {
            (Some(Property::Alpha), _) => &[(b'a', b'z'), (b'A', b'Z')],
            (Some(Property::Alnum), _) => &[(b'a', b'z'), (b'A', b'Z'), (b'0', b'9')],
            (Some(Property::Decimal | Property::Digit), _) => &[(b'0', b'9')],
            (Some(Property::Space), _) => &[(9, 13), (28, 32)],
            (Some(Property::Lower), _) | (_, "upper") => &[(b'a', b'z')],
            (Some(Property::Upper), _) | (_, "lower") => &[(b'A', b'Z')],
            _ => return None,
        };
        let is_among = ranges.iter().fold(self.bool(false), |found, &(least, most)| {
            let within = self.between(code, least.into(), most.into());
            self.or(found, within)
        });
        if property.is_some() {
            return Some(Val::Bool(is_among));
        }
        let other_case = self.with_int(Binary::Xor, code, 32);
        Some(Val::Char(self.select(is_among, other_case, code)))
    }

    fn find_text(&mut self, name: &str, [text, part]: [Value; 2], bounds: &[Val]) -> Flow<Option<Val>> {
        let bound = |index: usize| bounds.get(index).cloned().unwrap_or(Val::None);
        let Some([start, stop, _]) = self.slice_numbers(&[bound(0), bound(1), Val::None])? else { return Ok(None) };
        let (len, zero) = (self.emit(Op::Len(Class::TEXT), &[text], Ty::Int), self.int(0));
        let mut from_start = |index: Value| {
            let (negative, from_end) = (self.lt(index, zero), self.add(index, len));
            let index = self.select(negative, from_end, index);
            self.max(index, zero)
        };
        let operands = [text, part, start.map_or(zero, &mut from_start), stop.map_or(len, from_start)];
        let place = self.text_op(if name.starts_with('r') { TextOp::FindLast } else { TextOp::Find }, &operands);
        if name.ends_with("index") {
            let found = self.le(zero, place);
            self.raise_unless(found, "ValueError")?;
        }
        Ok(Some(Val::Int(place)))
    }

    /// `part in text`.
    pub(crate) fn has_text(&mut self, text: &Val, part: &Val) -> Flow<Value> {
        let operands = [self.text(text)?, self.text(part)?, self.int(0), self.int(i64::MAX)];
        let place = self.text_op(TextOp::Find, &operands);
        Ok(self.with_int(Binary::Ne, place, -1))
    }

    fn split_text(&mut self, op: TextOp, operands: &[Value]) -> Flow<Val> {
        let (class, text) = (self.made_class(SeqKind::List), self.text_type());
        self.profile.classes.widen(class, &text);
        let class = self.profile.classes.root(class);
        if self.profile.classes.get(class).element == text {
            let list = self.emit(Op::Seq(SeqOp::Text(op), class), operands, Ty::Ref);
            return self.require_made(Val::Seq(SeqKind::List, class, list));
        }
        // The list comes to hold other things too, so the strings move into one with room for those.
        let own = self.class_made_here(SeqKind::List, 2);
        self.profile.classes.widen(own, &text);
        let list = self.emit(Op::Seq(SeqOp::Text(op), own), operands, Ty::Ref);
        let (list, made) = (self.require_made(Val::Seq(SeqKind::List, own, list))?, self.allocate(class, &[]));
        let (count, mut outcome) = (self.length(&list)?, Ok(()));
        self.count_to(count, Vec::new(), |this, index, nothing| {
            outcome = this.item(&list, index).and_then(|item| this.row(class, &item)).map(|row| {
                this.emit(Op::Append(class), &[&[made], &row[..]].concat(), Ty::Unit);
            });
            nothing
        });
        outcome.map(|()| Val::Seq(SeqKind::List, class, made))
    }

    /// `separator.join(items)`.
    pub(crate) fn join_texts(&mut self, separator: &Val, items: &Val) -> Flow<Option<Val>> {
        if !separator.is_text() {
            return Ok(None);
        }
        let (class, list) = match *items {
            Val::Seq(SeqKind::List | SeqKind::Tuple, class, list) => (class, list),
            Val::Tuple(ref items) => {
                let parts = items.iter().flat_map(|item| [separator, item]).skip(1).cloned().collect::<Vec<_>>();
                return self.build_text(&parts);
            }
            _ => return Ok(None),
        };
        if ![Type::Never, Type::Char, self.text_type()].contains(&self.profile.classes.get(class).element) {
            return Ok(None);
        }
        let operands = [self.text(separator)?, list];
        let (made, nothing) =
            (self.emit(Op::Seq(SeqOp::Text(TextOp::Join), class), &operands, Ty::Ref), self.zero(Ty::Ref));
        if self.profile.classes.text_is_ascii() {
            let exists = self.binary(Binary::Ne, made, nothing);
            self.guard(exists, Doubt::Text)?;
        }
        Ok(Some(Val::Seq(SeqKind::Str, Class::TEXT, made)))
    }

    /// The parts, one after another, if all are strings.
    pub(crate) fn build_text(&mut self, parts: &[Val]) -> Flow<Option<Val>> {
        let parts: Vec<_> = parts.iter().map(|part| self.resolve(part)).collect();
        // A kernel can put off what the host formats only if the host joins it too.
        let is_hosted = |part: &Val| part.words().iter().any(|&word| matches!(self.func[word].op, Op::Output(_)));
        if parts.len() > MOST_PARTS || self.generic || !parts.iter().all(|part| part.is_text() && !is_hosted(part)) {
            return Ok(None);
        }
        let parts = parts.iter().map(|part| self.text(part)).collect::<Flow<Vec<_>>>()?;
        Ok(Some(self.made_text(TextOp::Build, &parts)))
    }

    /// `format(val, specification)`, if that is a constant.
    pub(crate) fn format_value(&mut self, val: &Val, specification: Option<&Val>) -> Flow<Option<Val>> {
        let spec = match specification.map(|it| (it, self.constant_of(it))) {
            None => Some(Spec::default()),
            Some((_, Some(Constant::Text(text)))) => Spec::parse(&text),
            Some((&Val::Char(code), _)) => {
                self.func.constant(code).and_then(|it| Spec::parse(&char::from_u32(it as u32)?.to_string()))
            }
            _ => None,
        };
        spec.filter(|_| !self.generic).map_or(Ok(None), |spec| self.format_with(val, spec))
    }

    pub(crate) fn format_with(&mut self, val: &Val, spec: Spec) -> Flow<Option<Val>> {
        let (val, bits) = (self.narrow(val)?, self.int(spec.bits()));
        Ok(Some(match val {
            _ if val.is_text() && spec.suits_strings() && spec.width == 0 && spec.precision.is_none() => val,
            _ if val.is_text() && spec.suits_strings() => {
                let text = self.text(&val)?;
                self.made_text(TextOp::Pad, &[text, bits])
            }
            Val::Int(int) if spec.suits_ints() => self.made_text(TextOp::FromInt, &[int, bits]),
            Val::Float(float) if spec.suits_floats() => self.made_text(TextOp::FromFloat, &[float, bits]),
            Val::Int(_) | Val::Number { .. } if spec.kind != 0 && spec.suits_floats() => {
                let float = self.as_float(&val)?.expect("it is real");
                self.made_text(TextOp::FromFloat, &[float, bits])
            }
            _ => return Ok(None),
        }))
    }

    /// `int(text, base)`, or else `float(text)`.
    pub(crate) fn read_number(&mut self, text: &Val, base: Option<Value>) -> Flow<Val> {
        let text = self.text(text)?;
        let word = match base {
            Some(base) => self.text_op(TextOp::ToInt, &[text, base]),
            None => self.text_op(TextOp::ToFloat, &[text]),
        };
        let (is_judged, is_number) =
            (self.with_int(Binary::Ne, word, ODD_NUMBER), self.with_int(Binary::Ne, word, NO_NUMBER));
        self.guard(is_judged, Doubt::Unusual)?;
        self.raise_unless(is_number, "ValueError")?;
        Ok(if base.is_some() { Val::Int(word) } else { Val::Float(self.unary(Unary::FromBits, word)) })
    }
}
