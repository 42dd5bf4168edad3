//! Sorting, and the functions of `heapq` and `bisect`, which keep a list in order.

use pyp_analyzer::ir::{Class, Emit, Op, SeqOp, Ty, Value};

use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, unsupported};
use crate::profile::Doubt;
use crate::state::Link;
use crate::types::{SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    /// `None` if the elements do not order as their words do.
    pub(crate) fn sort(&mut self, class: Class, seq: Value, reverse: &Val) -> Flow<Option<Val>> {
        let Some(operands) = self.sort_operands(class, seq, reverse)? else { return Ok(None) };
        // It changes nothing if it refuses.
        self.ensure_checkpoint();
        let sorted = self.emit(Op::Seq(SeqOp::Sort, class), &operands, Ty::Bool);
        self.guard(sorted, Doubt::Unusual)?;
        self.changed(class, false);
        Ok(Some(Val::None))
    }

    /// The prelude's function of this name.
    pub(crate) fn order_of(&mut self, ranks: &Val, reverse: &Val) -> Flow<Val> {
        let (Val::Seq(_, class, seq), false) = (self.narrow(ranks)?, self.generic) else { return cannot_sort() };
        let Some(operands) = self.sort_operands(class, seq, reverse)? else { return cannot_sort() };
        let indexes = self.made_class(SeqKind::List);
        self.profile.classes.widen(indexes, &Type::Int);
        let order = self.emit(Op::Seq(SeqOp::Order, class), &operands, Ty::Ref);
        self.require_made(Val::Seq(SeqKind::List, indexes, order))
    }

    fn sort_operands(&mut self, class: Class, seq: Value, reverse: &Val) -> Flow<Option<[Value; 3]>> {
        let mut counted = Vec::new();
        if note_columns(&self.profile.classes.get(class).element, &mut counted).is_none() || counted.is_empty() {
            return Ok(None);
        }
        let ignored = counted.iter().enumerate().map(|(column, &counts)| i64::from(!counts) << column).sum();
        Ok(Some([seq, self.truth(reverse)?, self.int(ignored)]))
    }

    /// Whether the keywords are a `key` that the prelude may call, and perhaps a `reverse` that is plainly true or false.
    pub(crate) fn sorts_by_key(&mut self, arguments: &Arguments) -> Flow<bool> {
        let named = &arguments.values[arguments.values.len() - arguments.keywords.len()..];
        for (keyword, val) in arguments.keywords.iter().zip(named) {
            let is_fit = match (keyword.as_str(), self.narrow(val)?) {
                ("key", key) => key != Val::None && self.may_be_stage_function(&key),
                ("reverse", reverse) => matches!(reverse, Val::Bool(_)),
                _ => false,
            };
            if !is_fit {
                return Ok(false);
            }
        }
        Ok(arguments.keywords.iter().any(|keyword| keyword == "key"))
    }

    /// Any argument after the first two is a bound or a key.
    pub(crate) fn call_on_list(&mut self, name: &'static str, arguments: &Arguments, link: Link) -> Flow<Option<Val>> {
        let positional = arguments.values.len() - arguments.keywords.len();
        if positional == 0 || !matches!(self.narrow(&arguments.values[0])?, Val::Seq(SeqKind::List, ..)) {
            return Ok(None);
        }
        for (index, val) in arguments.values.iter().enumerate().skip(2) {
            let is_key = index.checked_sub(positional).is_some_and(|index| arguments.keywords[index] == "key");
            let val = self.narrow(val)?;
            if !if is_key { self.may_be_stage_function(&val) } else { matches!(val, Val::Int(_)) } {
                return Ok(None);
            }
        }
        self.call_prelude(name, arguments.clone(), link).map(Some)
    }
}

fn cannot_sort<T>() -> Flow<T> {
    unsupported("sorting by keys of this type")
}

/// Adds whether each column counts.
fn note_columns(ty: &Type, counted: &mut Vec<bool>) -> Option<()> {
    match ty {
        Type::Bool | Type::Int | Type::Float | Type::Char | Type::Seq(SeqKind::Str, _) => counted.push(true),
        Type::Number => counted.extend([false, true]),
        Type::Tuple(parts) => return parts.iter().try_for_each(|part| note_columns(part, counted)),
        _ => return None,
    }
    Some(())
}
