//! Calls of functions under `functools.cache` and `lru_cache`.
//!
//! The results are a dict, from the least recently used on. The interpreter may take them out of it at any call, so no
//! Python code reads it: the look-up is part of the call's instruction, and the host has its own `keep_result`.

use pyp_analyzer::ir::table::{FIRST, TableOp};
use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp, Ty};
use rustpython_compiler_core::bytecode::BinaryOperator;

use super::Table;
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, Stop, unsupported};
use crate::live::{Look, Path, Step};
use crate::state::Link;
use crate::types::LONGEST_TUPLE;
use crate::value::Val;

const REFUSED: &str = "this call of a cached function";

impl Lifter<'_> {
    pub(crate) fn call_cached(
        &mut self,
        wrapper: Path,
        bound: Option<u32>,
        arguments: &Arguments,
        operands: usize,
    ) -> Flow<Val> {
        let [function, counts] = [0, 2].map(|index| Val::Entry(self.path(Step::Part(wrapper, index))));
        let values = arguments.values.iter().map(|val| self.escaped(val)).collect::<Flow<Vec<_>>>()?;
        if !arguments.keywords.is_empty() || values.len() > LONGEST_TUPLE || !self.may_be_stage_function(&function) {
            return unsupported(REFUSED);
        }
        let (cache, all) = (self.results_of(wrapper)?, self.make_tuple(&values)?);
        // The key is the one that the real wrapper makes.
        let key = match &values[..] {
            [only] => match self.narrow(only).and_then(|only| self.settle(&only))? {
                number @ Val::Number { .. } => return Err(Stop::Split(number)),
                only if only.is_text() || matches!(only, Val::Int(_) | Val::Word(_)) => only,
                _ => all.clone(),
            },
            _ => all.clone(),
        };
        let (keys, words) = self.key_words(cache, &key, false)?;
        let row = self.emit(Op::Seq(SeqOp::Table(TableOp::Find(keys)), cache.class), &words, Ty::Int);
        let is_new = self.with_int(Binary::Eq, row, -1);
        self.forked = true;
        self.unless(is_new, |this| {
            let result = this.load_part(cache, 1, row)?;
            // Doing this again does no harm, should counting fail.
            if bound.is_some() {
                this.move_to_end(cache, keys, row)?;
            }
            let [hits, one] = [0, 1].map(|it| Val::Int(this.int(it)));
            let before = this.narrow(&counts).and_then(|counts| this.subscript(&counts, &hits))?;
            let after = this.binary_operator(BinaryOperator::Add, &before, &one)?;
            this.store_subscript(&counts, &hits, &after)?;
            this.finish_with(operands, [result])
        })?;
        let arguments = Arguments::positional(vec![Val::Entry(wrapper), function, counts, key, all]);
        self.call_prelude("uncached", arguments, Link::Call(operands))
    }

    /// The host's function of this name.
    pub(crate) fn keep_result(&mut self, arguments: &[Val], operands: usize) -> Flow<Val> {
        let [Val::Entry(wrapper), key, result] = arguments else { return unsupported(REFUSED) };
        let (Look::Cached(bound), cache) = (self.look(*wrapper), self.results_of(*wrapper)?) else {
            return unsupported(REFUSED);
        };
        if let Some(bound) = bound {
            // The call may have come back to its own key.
            let ((_, found), length) = (self.find_entry(cache, key)?, self.table_length(cache));
            let (is_new, has_room) = (self.not(found), self.with_int(Binary::Lt, length, bound.into()));
            self.forked = true;
            self.unless(is_new, |this| this.finish_with(operands, [result.clone()]))?;
            self.unless(has_room, |this| {
                let row = this.table_header(cache, FIRST);
                this.remove_row(cache, row)?;
                this.set_entry(cache, key, Some(result))?;
                this.finish_with(operands, [result.clone()])
            })?;
        }
        self.set_entry(cache, key, Some(result))?;
        self.escaped(result)
    }

    fn results_of(&mut self, wrapper: Path) -> Flow<Table> {
        let results = Val::Entry(self.path(Step::Part(wrapper, 1)));
        if let Val::Table(table) = self.resolve(&results) { Ok(table) } else { unsupported(REFUSED) }
    }
}
