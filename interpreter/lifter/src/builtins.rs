//! Fast forms of the builtins that take iterables, or look at types.

use pyp_analyzer::ir::text::Spec;
use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty, Value};
use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator, Opcode};

use crate::builtin::{Builtin, Native};
use crate::calls::Arguments;
use crate::code::{Author, Constant};
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::{Fact, IteratorKind, Look, Path, Step};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::stages::WIDEST_ZIP;
use crate::state::{Link, Object};
use crate::types::{SeqKind, Type};
use crate::value::Val;

/// Ranges are taken to lie within the first, which spares most overflow checks on their items, and must within the second.
const SMALL_RANGE: i64 = i32::MAX as i64;
const LARGE_RANGE: i64 = 1 << 60;

impl Lifter<'_> {
    /// `None` if there is no fast form. `operands` is how many the call pops.
    pub(crate) fn builtin(
        &mut self,
        builtin: Builtin,
        native: Native,
        arguments: &Arguments,
        operands: usize,
    ) -> Flow<Option<Val>> {
        use Builtin::*;
        let link = Link::Call(operands);
        // The prelude calls these only for their errors.
        let is_by_name =
            |callee| matches!(callee, Val::Entry(path) if matches!(self.profile.paths.step(path), Step::Prelude(_)));
        if matches!(builtin, Min | Max | Next) && is_by_name(self.peek(operands - 1))
            || builtin == Remove && self.current_code().author == Author::Prelude
        {
            return raises();
        }
        if let [only] = &arguments.values[..]
            && let Some(result) = self.finish_tally(only)?
        {
            return Ok(Some(result));
        }
        match builtin {
            Foreign(function) => return self.foreign_call(function, arguments),
            Written(name) => return self.call_prelude(name, arguments.clone(), link).map(Some),
            OnList(name) => return self.call_on_list(name, arguments, link),
            OnHeap(name, most) if arguments.keywords.is_empty() => {
                let Some(Val::Seq(SeqKind::List, ..)) =
                    arguments.values.first().map(|it| self.narrow(it)).transpose()?
                else {
                    return Ok(None);
                };
                let values = [&arguments.values[..], &[Val::Bool(self.bool(most))]].concat();
                return self.call_prelude(name, Arguments::positional(values), link).map(Some);
            }
            AttrGetter => {
                let name = if let [name] = &arguments.values[..] { self.constant_name(name) } else { None };
                let name = name.filter(|name| arguments.keywords.is_empty() && !name.text.contains('.'));
                return Ok(name.map(|name| self.state.create(crate::Object::AttrGetter(name))));
            }
            GetAttr | HasAttr => return Ok(None),
            Format => return self.fill_fields(arguments),
            Named(name) if native.owner == Some(Str) => return self.text_method(name, arguments, link),
            Named(name) => {
                let receiver = arguments.values.first().map(|first| self.narrow(first)).transpose()?;
                let Some(Val::Table(table)) = receiver else { return Ok(None) };
                return self.table_method(table, (name, native), arguments, operands);
            }
            Counter | DefaultDict | Deque | Dict | FrozenSet | OrderedDict | Set => {
                return self.make_table(builtin, arguments, link);
            }
            FromKeys => return self.dict_of_keys(arguments, link),
            IsClose => return self.is_close(arguments),
            Stage(stage) => return self.make_stage(stage, &arguments.values, &arguments.keywords),
            _ => {}
        }
        if let Numpy(function) = builtin {
            return self.numpy_call(function, arguments);
        }
        if let Some(owner) = native.owner.filter(|owner| !matches!(owner, Int | Float | Complex | Str)) {
            return self.method(owner, builtin, arguments, link);
        }
        if let (Float, [text]) = (builtin, &arguments.values[..])
            && let Some(Constant::Text(text)) = self.constant_of(text)
            && let Some(infinity) = text.parse().ok().filter(|value: &f64| value.is_infinite())
        {
            return Ok(Some(Val::Float(self.float(infinity))));
        }
        if let (Formatted, [val, specification @ ..], []) = (builtin, &arguments.values[..], &arguments.keywords[..])
            && specification.len() < 2
        {
            return self.format_value(val, specification.first());
        }
        let (args, keywords) = arguments.values.split_at(arguments.values.len() - arguments.keywords.len());
        if let Abs | BitLength | Divmod | Int | Pow = builtin {
            let whole: Vec<_> = args.iter().map(|arg| self.resolve(arg)).collect();
            if keywords.is_empty()
                && self.are_long(&whole)
                && let Some(result) = self.long_builtin(builtin, &whole)?
            {
                return Ok(Some(result));
            }
        }
        let args = args.iter().map(|arg| self.builtin_argument(builtin, arg)).collect::<Flow<Vec<_>>>()?;
        let only = |names: &[&str]| arguments.keywords.iter().all(|keyword| names.contains(&keyword.as_str()));
        let native = args.first().is_some_and(Val::is_iterable);
        let prelude = match (builtin, &args[..]) {
            (Sum, [_] | [_, _])
                if native && only(&["start"]) && args.iter().chain(keywords).skip(1).all(Val::is_real) =>
            {
                "resume_sum"
            }
            (Min, [_]) if (native || !keywords.is_empty()) && only(&["key", "default"]) => "resume_min",
            (Max, [_]) if (native || !keywords.is_empty()) && only(&["key", "default"]) => "resume_max",
            (Sorted, [_]) if native && only(&["reverse"]) => "sorted_of",
            (Sorted, [_]) if native && self.sorts_by_key(arguments)? => "sorted_by",
            (Reduce, [function, items, ..]) if self.may_be_stage_function(function) => {
                let mut arguments = arguments.clone();
                arguments.values.splice(..2, [self.iterator(items, false)?, function.clone()]);
                return self.call_prelude("resume_reduce", arguments, link).map(Some);
            }
            (Enumerate, [items]) if arguments.keywords == ["start"] => {
                return self.enumerate(items, &keywords[0]);
            }
            (Zip, [_, ..]) if arguments.keywords == ["strict"] => {
                let strict = self.narrow(&keywords[0])?;
                let strict = if let Val::Bool(strict) = strict { self.func.constant(strict) } else { None };
                return strict.map_or(Ok(None), |strict| self.zip(&args, strict == 1));
            }
            _ if !keywords.is_empty() => return Ok(None),
            (List | Tuple, [items @ (Val::Seq(SeqKind::List | SeqKind::Tuple, ..) | Val::Tuple(_))]) => {
                let kind = if builtin == List { SeqKind::List } else { SeqKind::Tuple };
                let is_tuple = matches!(items, Val::Tuple(_) | Val::Seq(SeqKind::Tuple, ..));
                return if builtin == Tuple && is_tuple {
                    Ok(Some(items.clone()))
                } else {
                    self.copy_as(kind, items).map(Some)
                };
            }
            (List | Tuple, [_]) if native && self.next_callee(operands) == Some((Len, 1)) => {
                let arguments = Arguments::positional(vec![args[0].clone(), Val::Int(self.int(0))]);
                return self.call_prelude("resume_count", arguments, link).map(Some);
            }
            (List, [_]) if native => "list_of",
            (Tuple, [items]) if !self.generic && self.has_few_items(items) => {
                let arguments = Arguments::positional(vec![items.clone(), Val::tuple([])]);
                return self.call_prelude("short_tuple_of", arguments, link).map(Some);
            }
            (Tuple, [_]) if native => "tuple_of",
            (Any, [_]) if native => "resume_any",
            (All, [_]) if native => "resume_all",
            (Next, &[Val::Entry(path), ..]) if self.wants_adopted(path) => return Err(Stop::Ended),
            (Next, &([Val::Virtual(id)] | [Val::Virtual(id), _])) if self.state.objects[id].is_iterator() => "next_of",
            (Next, [items] | [items, _]) if items.is_opaque() => "next_of",
            (ExactSum, [Val::Virtual(_) | Val::Table(_)]) if self.is_builtin(&self.peek(operands - 1), ExactSum) => {
                let arguments = Arguments::positional(vec![self.peek(operands - 1), args[0].clone()]);
                return self.call_prelude("on_list_of", arguments, link).map(Some);
            }
            (Array, [code, Val::Seq(SeqKind::List | SeqKind::Tuple, ..) | Val::Tuple(_) | Val::Virtual(_)])
                if self.type_code(code).is_some() && self.is_builtin(&self.peek(operands - 1), Array) =>
            {
                let arguments = Arguments::positional([&[self.peek(operands - 1)], &args[..]].concat());
                return self.call_prelude("array_of", arguments, link).map(Some);
            }
            (Join, [_, Val::Virtual(_) | Val::Table(_)]) => "join_of",
            _ => return self.direct_builtin(builtin, &args),
        };
        self.call_prelude(prelude, arguments.clone(), link).map(Some)
    }

    fn direct_builtin(&mut self, builtin: Builtin, args: &[Val]) -> Flow<Option<Val>> {
        use Builtin::*;
        Ok(Some(match (builtin, args) {
            (Len, [val]) => Val::Int(self.length(val)?),
            (Bool, [val]) => Val::Bool(self.truth(val)?),
            (List, []) => self.make_sequence(SeqKind::List, &[])?,
            (Array, [code]) if let Some(code) = self.type_code(code) => {
                self.make_sequence(SeqKind::Array(code), &[])?
            }
            (ByteArray, []) => self.make_sequence(SeqKind::ByteArray, &[])?,
            (ByteArray, [size @ Val::Int(count)]) => {
                let zero = self.int(0);
                let is_natural = self.le(zero, *count);
                self.guard(is_natural, Doubt::Raises)?;
                let one = self.make_sequence(SeqKind::ByteArray, &[Val::Int(zero)])?;
                self.binary_operator(BinaryOperator::Multiply, &one, size)?
            }
            (Range, _) => return self.range(args),
            (Ord, &[Val::Char(code)]) => Val::Int(code),
            (Ord, [text @ Val::Seq(SeqKind::Str, ..)]) => {
                let (len, zero) = (self.length(text)?, self.int(0));
                let single = self.with_int(Binary::Eq, len, 1);
                let first = self.guard_value(single, zero, Doubt::Raises)?;
                Val::Int(self.item(text, first)?.words()[0])
            }
            (Int, &[Val::Char(code)]) => {
                let is_digit = self.between(code, b'0'.into(), b'9'.into());
                let code = self.guard_value(is_digit, code, Doubt::Unusual)?;
                Val::Int(self.with_int(Binary::Sub, code, b'0'.into()))
            }
            (Index, [int @ (Val::Int(_) | Val::Word(_))]) => int.clone(),
            (Random, [generator]) if generator.is_opaque() => self.draw(generator, None)?,
            (RandomBits, &[ref generator, Val::Int(count)]) if generator.is_opaque() => {
                let modest = self.between(count, 1, 32);
                self.guard(modest, Doubt::Unusual)?;
                self.draw(generator, Some(count))?
            }
            (Int, []) => Val::Int(self.int(0)),
            (Float, []) => Val::Float(self.float(0.0)),
            (Bool, []) => Val::Bool(self.bool(false)),
            (Float, [text]) if text.is_text() => self.read_number(text, None)?,
            (Int, [text]) if text.is_text() => {
                let base = self.int(10);
                self.read_number(text, Some(base))?
            }
            (Int, &[ref text, Val::Int(base)]) if text.is_text() => {
                let is_plain = self.between(base, 2, 36);
                let base = self.guard_value(is_plain, base, Doubt::Unusual)?;
                self.read_number(text, Some(base))?
            }
            (Str, [val]) | (Repr, [val @ (Val::Int(_) | Val::Float(_))]) => return self.format_value(val, None),
            (InBase(kind), [int @ Val::Int(_)]) => {
                return self.format_with(int, Spec { kind, prefixed: true, ..Spec::default() });
            }
            (InBase(_) | Formatted, _) => return Ok(None),
            (ItemGetter, [_, ..]) if args.len() <= 3 => {
                let mut indexes = [None; 3];
                for (index, arg) in indexes.iter_mut().zip(args) {
                    let constant = if let Val::Int(int) = *arg { self.func.int_constant(int) } else { None };
                    let Some(small) = constant.and_then(|it| i16::try_from(it).ok()) else { return Ok(None) };
                    *index = Some(small);
                }
                self.state.create(crate::Object::ItemGetter(indexes))
            }
            (ExactSum, &[Val::Seq(SeqKind::List | SeqKind::Tuple, class, seq)])
                if self.profile.classes.get(class).element == crate::Type::Float =>
            {
                let sum = self.emit(Op::Seq(SeqOp::ExactSum, class), &[seq], Ty::Float);
                let ordinary = self.binary(Binary::FEq, sum, sum);
                Val::Float(self.guard_value(ordinary, sum, Doubt::Unusual)?)
            }
            (Bytes, &[Val::Seq(SeqKind::List | SeqKind::Tuple, class, _)])
                if self.profile.classes.get(class).element == crate::Type::Int =>
            {
                self.bytes_of(&args[0])?
            }
            (Join, [separator, items]) => return self.join_texts(separator, items),
            (Min | Max, [first, rest @ ..])
                if !rest.is_empty()
                    && (args.iter().all(|it| it.is_real() || it.is_numpy() && !it.is_array())
                        || args.iter().all(|it| matches!(it, Val::Tuple(_)))) =>
            {
                rest.iter().try_fold(first.clone(), |best, other| self.better(builtin == Max, &best, other))?
            }
            (Type, [val]) if val.is_opaque() => self.host_with_result(HostOp::Type, args, crate::types::Type::Any)?,
            (Type, [val]) => self.builtin_type(val).map(|class| Val::Entry(self.path(Step::Known(class))))?,
            (IsInstance, [val, classes])
                if let handle = self.as_handle(val)
                    && let Some(truth) = self.is_record_of(&handle, classes)? =>
            {
                Val::Bool(truth)
            }
            (IsInstance, [val, classes]) => {
                return Ok(self.is_instance(val, classes)?.map(|truth| Val::Bool(self.bool(truth))));
            }

            (IsSubclass, &[Val::Entry(class), ref classes]) if let Some(class) = self.known_type(class) => {
                return Ok(self.is_among(class, classes).map(|truth| Val::Bool(self.bool(truth))));
            }

            (Iter, [val]) => self.iterator(val, false)?,
            (Enumerate, [items]) => {
                let zero = Val::Int(self.int(0));
                return self.enumerate(items, &zero);
            }
            (Enumerate, [items, start]) => return self.enumerate(items, start),
            (Zip, [_, ..]) => return self.zip(args, false),
            (Dist, [Val::Tuple(p), Val::Tuple(q)]) if p.len() == q.len() => return self.distance(p, q),
            (Dist, [p, q]) => return self.distance_of_sequences(p, q),
            (Flatten, [class, source]) => return self.flatten(class, source),
            (Reversed, &[ref range @ Val::Range([start, _, step])]) => {
                let (len, zero) = (self.length(range)?, self.int(0));
                let (before, span, minus) = (self.sub(start, step), self.mul(len, step), self.sub(zero, step));
                let parts = [self.add(before, span), before, minus].map(Val::Int);
                self.state.create(crate::Object::Iterator(IteratorKind::Range, parts.to_vec()))
            }
            (Reversed, [sequence @ (Val::Seq(..) | Val::Tuple(_))]) => {
                let len = self.length(sequence)?;
                let last = Val::Int(self.with_int(Binary::Sub, len, 1));
                self.state.create(crate::Object::Iterator(IteratorKind::Backward, vec![sequence.clone(), last]))
            }
            _ if args.iter().any(Val::is_numpy) => return self.builtin_on_numpy(builtin, args),
            _ if !args.is_empty() && args.iter().all(Val::is_number) => return self.numeric_builtin(builtin, args),
            _ => return Ok(None),
        }))
    }

    /// `bytes(items)`, for a sequence of ints.
    fn bytes_of(&mut self, items: &Val) -> Flow<Val> {
        let (class, count) = (self.made_class(SeqKind::Bytes), self.length(items)?);
        let (class, mut outcome) = (self.profile.classes.root(class), Ok(()));
        self.ensure_checkpoint();
        let bytes = self.emit(Op::Seq(SeqOp::New, class), &[count], Ty::Ref);
        self.count_to(count, Vec::new(), |this, index, nothing| {
            let row = this.item(items, index).and_then(|item| this.row(class, &item));
            outcome = row.map(|row| _ = this.emit(Op::Append(class), &[bytes, row[0]], Ty::Unit));
            nothing
        });
        outcome.map(|()| Val::Seq(SeqKind::Bytes, class, bytes))
    }

    fn range(&mut self, args: &[Val]) -> Flow<Option<Val>> {
        let Some(numbers) = args.iter().map(|arg| self.as_index(arg)).collect::<Flow<Option<Vec<Value>>>>()? else {
            return Ok(None);
        };
        let (zero, one) = (self.int(0), self.int(1));
        let mut parts = match numbers[..] {
            [stop] => [zero, stop, one],
            [start, stop] => [start, stop, one],
            [start, stop, step] => [start, stop, step],
            _ => return Ok(None),
        };
        let nonzero = self.with_int(Binary::Ne, parts[2], 0);
        self.guard(nonzero, Doubt::Raises)?;
        let by_ones = self.func.constant(parts[2]) == Some(1);
        for (index, part) in parts.iter_mut().enumerate() {
            // A length stays itself, so that indexes below it need no check.
            if !matches!(self.func[*part].op, Op::Len(_)) {
                let is_large = self.learned(Doubt::Range) || self.func.constant(*part).is_some();
                let (limit, doubt) = if is_large { (LARGE_RANGE, Doubt::Raises) } else { (SMALL_RANGE, Doubt::Range) };
                // Counting by ones cannot pass the stop, so any stop will do.
                let most = if is_large && by_ones && index == 1 { i64::MAX } else { limit };
                let modest = self.between(*part, -limit, most);
                *part = self.guard_value(modest, *part, doubt)?;
            }
        }
        Ok(Some(Val::Range(parts)))
    }

    fn enumerate(&mut self, items: &Val, start: &Val) -> Flow<Option<Val>> {
        let Some(start) = self.as_index(start)? else { return Ok(None) };
        let modest = self.between(start, -LARGE_RANGE / 2, LARGE_RANGE / 2);
        self.guard(modest, Doubt::Raises)?;
        let parts = vec![self.iterator(items, false)?, Val::Int(start)];
        Ok(Some(self.state.create(Object::Iterator(IteratorKind::Enumerate, parts))))
    }

    fn zip(&mut self, iterables: &[Val], strict: bool) -> Flow<Option<Val>> {
        let all = self.iterators(iterables)?;
        let can_step = all.len() <= WIDEST_ZIP && !strict || all.iter().all(|one| self.is_simple(one));
        let kind = IteratorKind::Zip { count: all.len() as u32, strict };
        Ok(can_step.then(|| self.state.create(Object::Iterator(kind, all))))
    }

    /// `zip(*rows)`.
    pub(crate) fn transpose(&mut self, callee: &Val, rows: &Val) -> Flow<Val> {
        let is_row = |ty: &Type| matches!(ty, Type::Seq(..) | Type::Tuple(_)) && !ty.is_table();
        match (callee, rows) {
            (&Val::Entry(path), &Val::Seq(SeqKind::List | SeqKind::Tuple, class, _))
                if matches!(self.look(path), Look::Native(native) if native.builtin == Some(Builtin::Zip))
                    && self.profile.classes.get(class).element.alternatives().iter().all(is_row) =>
            {
                // The prelude's generator will do only where the program cannot see that it is one.
                let (code, instr) = (self.current_code(), self.current());
                let is_looped_over =
                    code.at(instr.next).is_some_and(|next| matches!(next.op, Opcode::GetIter | Opcode::UnpackSequence));
                if !is_looped_over && !self.next_callee(4).is_some_and(|(callee, _)| callee.consumes()) {
                    return unsupported("keeping this kind of iterator");
                }
                let rows = self.copy_as(SeqKind::Tuple, rows)?;
                self.call_prelude("transposing", Arguments::positional(vec![rows]), Link::Call(4))
            }
            _ => unsupported("a call with `*`"),
        }
    }

    /// The builtin that takes this call's result as its last argument, and how many it takes. This call pops `operands`.
    fn next_callee(&mut self, operands: usize) -> Option<(Builtin, u32)> {
        let (code, instr) = (self.current_code(), self.current());
        let next = code.at(instr.next).filter(|next| next.op == Opcode::Call && next.arg > 0)?;
        let depth = operands + next.arg as usize;
        let (Val::Entry(callee), receiver) = (self.peek(depth), self.peek(depth - 1)) else { return None };
        let Look::Native(native) = self.look(callee) else { return None };
        Some((native.builtin?, next.arg + u32::from(!self.is_null(&receiver))))
    }

    /// `other` replaces `best` only if it is strictly better, which decides ties and NaNs.
    pub(crate) fn better(&mut self, is_max: bool, best: &Val, other: &Val) -> Flow<Val> {
        let (best, other) = (self.settle(best)?, self.settle(other)?);
        if let (&Val::Int(a), &Val::Int(b)) = (&best, &other) {
            return Ok(Val::Int(if is_max { self.max(a, b) } else { self.min(a, b) }));
        }
        let [a, b] = self.without_blends(&other, &best, true);
        let (a, b) = (self.narrow(&a)?, self.narrow(&b)?);
        let wins = self.compare(if is_max { ComparisonOperator::Greater } else { ComparisonOperator::Less }, &a, &b)?;
        self.choose(wins, &other, &best)
    }

    pub(crate) fn is_instance(&mut self, val: &Val, classes: &Val) -> Flow<Option<bool>> {
        if val.is_opaque() || matches!(val, Val::Virtual(_)) {
            return Ok(None);
        }
        if let Val::Number { .. } = val
            && let answers @ [Some(_), _] = [Builtin::Int, Builtin::Float].map(|own| self.is_among(own, classes))
            && answers[0] == answers[1]
        {
            return Ok(answers[0]);
        }
        // It stands for a class that is none of the known types.
        let own = if *val == Val::None { Builtin::AssertionError } else { self.builtin_type(val)? };
        Ok(self.is_among(own, classes))
    }

    /// `issubclass(class, classes)`, if those are all known.
    fn is_among(&mut self, class: Builtin, classes: &Val) -> Option<bool> {
        match *classes {
            Val::Tuple(ref all) => {
                let each = all.iter().map(|base| self.is_among(class, base)).collect::<Option<Vec<_>>>()?;
                Some(each.contains(&true))
            }
            // No built-in type derives from a class that is written in Python.
            Val::Entry(path) if self.known_type(path).is_none() => {
                self.fact(path, Fact::Python).then_some(())?;
                if self.fact(path, Fact::Inherited) {
                    return Some(false);
                }
                let own = class.is_type().then(|| self.path(Step::Known(class)))?;
                self.fact(path, Fact::Adopts(own)).then_some(true)
            }
            Val::Entry(path) => self.known_type(path).map(|base| class.derives_from(base)),
            _ => None,
        }
    }

    fn known_type(&mut self, path: Path) -> Option<Builtin> {
        let Look::Native(native) = self.look(path) else { return None };
        native.builtin.filter(|class| class.is_type())
    }
}
