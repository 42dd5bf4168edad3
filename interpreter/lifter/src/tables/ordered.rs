//! The methods of an `OrderedDict`, and the moves that a cache with a bound shares with one.

use pyp_analyzer::ir::table::{EDGE, Keys, TableOp};
use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty, Value};

use super::Table;
use crate::builtin::{Builtin, Native};
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, unsupported};
use crate::value::Val;

impl Lifter<'_> {
    pub(super) fn ordered_method(
        &mut self,
        table: Table,
        (name, native): (&str, Native),
        arguments: &Arguments,
        operands: usize,
    ) -> Flow<Option<Val>> {
        let (rest, keywords) = (&arguments.values[1..], &arguments.keywords[..]);
        Ok(Some(match (name, rest, keywords) {
            // The other methods of `dict` would pass its order by.
            _ if native.owner != Some(Builtin::OrderedDict) && name != "get" => return Ok(None),
            ("get" | "pop" | "setdefault" | "popitem" | "clear", ..)
                if keywords.is_empty()
                    && let Some(done) = self.dict_method(table, (name, native), rest, operands)? =>
            {
                done
            }
            ("popitem", &[Val::Bool(last)], _) if keywords.iter().all(|it| it == "last") => {
                let Some(last) = self.func.constant(last) else { return Ok(None) };
                self.pop_entry(table, last == 1)?
            }
            ("move_to_end", [key], []) => {
                let (keys, words) = self.key_words(table, key, false)?;
                let row = self.emit(Op::Seq(SeqOp::Table(TableOp::Find(keys)), table.class), &words, Ty::Int);
                let found = self.with_int(Binary::Ne, row, -1);
                self.raise_unless(found, "KeyError")?;
                // Moving the last is no change, which an iterator of the VM's would notice.
                let (edge, next) = (self.table_header(table, EDGE), self.with_int(Binary::Add, row, 1));
                let is_earlier = self.binary(Binary::Ne, next, edge);
                self.forked = true;
                self.unless(is_earlier, |this| this.finish_with(operands, [Val::None]))?;
                self.move_to_end(table, keys, row).map(|()| Val::None)?
            }
            _ => return Ok(None),
        }))
    }

    /// A use that has no form here. After its loops, that need not keep them from having the table.
    pub(crate) fn refuse_ordered<T>(&mut self, table: Table) -> Flow<T> {
        if self.is_in_loop() { self.leave_to_the_vm(table) } else { unsupported("this use of an `OrderedDict`") }
    }

    /// The row holds an entry. No iterator is going through the table.
    pub(super) fn move_to_end(&mut self, table: Table, keys: Keys, row: Value) -> Flow {
        let ((_, key), (_, value)) = (self.load_words(table, 0, row)?, self.load_words(table, 1, row)?);
        let words = [&[table.seq], &key[..]].concat();
        self.remove_key(table, keys, &words);
        let last = self.emit(Op::Seq(SeqOp::Table(TableOp::Insert(keys)), table.class), &words, Ty::Int);
        self.store_part(table, 1, last, &value)
    }
}
