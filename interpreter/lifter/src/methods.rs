//! The methods of native sequences.

use pyp_analyzer::ir::{Binary, Class, Emit, Op, SeqOp, Ty, Value};

use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, raises};
use crate::state::Link;
use crate::types::SeqKind;
use crate::value::Val;

impl Lifter<'_> {
    /// `owner` is the type that the method was found on. `None` if there is no fast form.
    pub(crate) fn method(
        &mut self,
        owner: Builtin,
        method: Builtin,
        arguments: &Arguments,
        link: Link,
    ) -> Flow<Option<Val>> {
        let Some((first, rest)) = arguments.values.split_first() else { return Ok(None) };
        let receiver = self.narrow(first)?;
        let Val::Seq(kind, class, seq) = receiver else { return Ok(None) };
        if self.builtin_type(&receiver)? != owner {
            return raises();
        }
        let in_prelude = |this: &mut Self, name| this.call_prelude(name, arguments.clone(), link).map(Some);
        match (method, rest) {
            (Builtin::Sort, []) => return self.sort(class, seq, &Val::None),
            (Builtin::Sort, [reverse]) if arguments.keywords == ["reverse"] => return self.sort(class, seq, reverse),
            (Builtin::Sort, _) if rest.len() == arguments.keywords.len() && self.sorts_by_key(arguments)? => {
                return in_prelude(self, "sort_by");
            }
            _ if !arguments.keywords.is_empty() => return Ok(None),
            (Builtin::Append, [item]) => self.append(&receiver, item)?,
            (Builtin::Extend, [items]) => {
                let items = self.narrow(items)?;
                if !self.extend(&receiver, &items)? {
                    // A `bytearray` takes nothing from an iterable that fails part way.
                    return if kind == SeqKind::List { in_prelude(self, "extend_with") } else { Ok(None) };
                }
            }
            (Builtin::Pop, [] | [_]) => return self.pop(&receiver, class, seq, rest.first()),
            (Builtin::Insert, [index, item]) if let Some(index) = self.as_index(index)? => {
                let (row, len, zero) = (self.row(class, item)?, self.length(&receiver)?, self.int(0));
                let (negative, from_end) = (self.lt(index, zero), self.add(index, len));
                let index = self.select(negative, from_end, index);
                let index = self.max(index, zero);
                let index = self.min(index, len);
                let source = self.allocate(class, &[row]);
                self.splice(class, seq, index, index, Some(source));
            }
            (Builtin::Clear, []) => {
                let zero = self.int(0);
                self.emit(Op::Truncate(class), &[seq, zero], Ty::Unit);
                self.changed(class, true);
            }
            (Builtin::Reverse, []) => {
                self.emit(Op::Seq(SeqOp::Reverse, class), &[seq], Ty::Unit);
                self.changed(class, false);
            }
            (Builtin::Copy, []) => return self.copy_as(kind, &receiver).map(Some),
            (Builtin::Count, [_]) if owner == Builtin::List || owner == Builtin::Tuple => {
                return in_prelude(self, "count_of");
            }
            (Builtin::Index, [_]) if owner == Builtin::List => return in_prelude(self, "index_of"),
            (Builtin::Remove, [_]) if owner == Builtin::List => return in_prelude(self, "remove_from"),
            _ => return Ok(None),
        }
        Ok(Some(Val::None))
    }

    fn pop(&mut self, receiver: &Val, class: Class, seq: Value, index: Option<&Val>) -> Flow<Option<Val>> {
        let last = Val::Int(self.int(-1));
        let Some(wanted) = self.as_index(index.unwrap_or(&last))? else { return Ok(None) };
        let len = self.length(receiver)?;
        let index = self.position(wanted, len, true)?;
        let item = self.item(receiver, index)?;
        if self.func.int_constant(wanted) == Some(-1) {
            self.emit(Op::Truncate(class), &[seq, index], Ty::Unit);
            self.changed(class, true);
        } else {
            let stop = self.with_int(Binary::Add, index, 1);
            self.splice(class, seq, index, stop, None);
        }
        Ok(Some(item))
    }
}
