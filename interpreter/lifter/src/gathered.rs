//! The dicts and lists that hold a call's arguments on their way: what `**` and `*` collect, and a parameter with `**`.
//!
//! One whose keys, or whose length, are known while lifting is virtual, so a decorator's `f(*args, **kwargs)` is a plain
//! call. As with an instance, any other use makes it real.

use pyp_analyzer::ir::{Binary, Emit};
use rustpython_compiler_core::bytecode::{IntrinsicFunction1, Opcode};

use crate::code::{Instr, Name};
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{Example, Step};
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::state::Object;
use crate::tables::TableKind;
use crate::types::{LONGEST_TUPLE, SeqKind, Type};
use crate::value::{ObjectId, Val};

/// Tell the classes of a list and of a dict that become real from those of what the instruction itself makes.
const LIST_CLASS: u32 = 6;
const DICT_CLASS: u32 = 7;

const OTHER_KEYS: Doubt = Doubt::Unsupported("`**` on a dict whose keys change");

impl Lifter<'_> {
    /// Ends the flow if it does the instruction.
    pub(crate) fn execute_on_gathered(&mut self, instr: Instr) -> Flow {
        use Opcode::*;
        let count = instr.arg as usize;
        match instr.op {
            BuildMap if self.first_user(instr).is_some_and(|it| matches!(it.op, DictMerge | CallFunctionEx)) => {
                let pairs = self.peek_many(2 * count);
                let names = pairs.iter().step_by(2).map(|key| self.constant_name(key)).collect::<Option<Vec<_>>>();
                let Some(names) = names.filter(|names| are_distinct(names)) else { return Ok(()) };
                let made = self.gather(Some(names), pairs.iter().skip(1).step_by(2))?;
                self.finish_with(2 * count, [made])
            }
            BuildList if self.first_user(instr).is_some_and(is_to_tuple) => {
                let made = self.gather(None, &self.peek_many(count))?;
                self.finish_with(count, [made])
            }
            DictMerge if let Some((id, Some(names), items)) = self.gathered(&self.peek(count)) => {
                let (more, values) = self.keywords_in(&self.peek(0))?;
                let names = Some([names, more].concat()).filter(|all| are_distinct(all)).map_or_else(raises, Ok)?;
                self.state.objects[id] = Object::Gathered(Some(names), [items, values].concat());
                self.finish_with(1, [])
            }
            ListAppend | ListExtend if let Some((id, None, items)) = self.gathered(&self.peek(count)) => {
                let more =
                    if instr.op == ListAppend { Val::tuple([self.peek(0)]) } else { self.resolve(&self.peek(0)) };
                let Val::Tuple(more) = self.settle(&more)? else { return Ok(()) };
                let more = more.iter().map(|item| self.settle(item)).collect::<Flow<Vec<_>>>()?;
                self.state.objects[id] = Object::Gathered(None, [items, more].concat());
                self.finish_with(1, [])
            }
            CallIntrinsic1 if is_to_tuple(instr) => match self.gathered(&self.peek(0)) {
                Some((_, None, items)) if items.len() <= LONGEST_TUPLE => self.finish_with(1, [Val::tuple(items)]),
                _ => Ok(()),
            },
            ToBool if let Some((.., items)) = self.gathered(&self.peek(0)) => {
                let truth = Val::Bool(self.bool(!items.is_empty()));
                self.finish_with(1, [truth])
            }
            _ => Ok(()),
        }
    }

    /// A dict with these keys, or else a list.
    pub(crate) fn gather<'a>(
        &mut self,
        names: Option<Vec<Name>>,
        items: impl IntoIterator<Item = &'a Val>,
    ) -> Flow<Val> {
        let items = items.into_iter().map(|item| self.settle(item)).collect::<Flow<_>>()?;
        Ok(self.state.create(Object::Gathered(names, items)))
    }

    pub(crate) fn gathered(&self, val: &Val) -> Option<(ObjectId, Option<Vec<Name>>, Vec<Val>)> {
        let &Val::Virtual(id) = val else { return None };
        let Object::Gathered(names, items) = &self.state.objects[id] else { return None };
        Some((id, names.clone(), items.clone()))
    }

    /// The keys and values of what follows `**`. A real dict is expected to keep the keys that it has now.
    pub(crate) fn keywords_in(&mut self, source: &Val) -> Flow<(Vec<Name>, Vec<Val>)> {
        if let Some((_, Some(names), items)) = self.gathered(source) {
            return Ok((names, items));
        }
        let known = match (source, self.narrow(source)?) {
            (&Val::Entry(path), Val::Table(table)) => {
                self.live.keys_in(&self.profile.paths, path).map(|it| (table, it))
            }
            (_, Val::Table(table)) => self.is_never_filled(table).then(|| (table, Vec::new())),
            _ => None,
        };
        let Some((table, names)) = known.filter(|(table, _)| table.kind == TableKind::Dict) else {
            return unsupported("`**` on this kind of mapping");
        };
        let (length, mut last, mut values) = (self.table_length(table), self.int(-1), Vec::new());
        let is_all = self.with_int(Binary::Eq, length, names.len() as i64);
        self.require(is_all, OTHER_KEYS);
        for &name in &names {
            let key = self.constant_text(Step::Name(name));
            let (row, _) = self.find_entry(table, &key)?;
            let is_next = self.lt(last, row);
            last = self.guard_value(is_next, row, OTHER_KEYS)?;
            values.push(self.load_part(table, 1, last)?);
        }
        Ok((names, values))
    }

    /// Gives the real one, which takes its place in the state.
    pub(crate) fn escape_gathered(&mut self, val: &Val) -> Flow<Val> {
        self.ensure_checkpoint();
        let (id, names, items) = self.gathered(val).expect("it is one");
        let real = match names {
            None => {
                let class = self.class_made_here(SeqKind::List, LIST_CLASS);
                self.make_in_class(SeqKind::List, class, &items)?
            }
            Some(names) => {
                let pair = |(name, item)| [self.constant_text(Step::Name(name)), item];
                let pairs: Vec<_> = names.into_iter().zip(items).flat_map(pair).collect();
                let class = self.class_made_here(SeqKind::Table(TableKind::Dict), DICT_CLASS);
                match self.table_of(TableKind::Dict, class, &pairs)? {
                    Some(table) => Val::Table(table),
                    None => self.host_with_result(HostOp::BuildDict, &pairs, Type::Object(Example::default()))?,
                }
            }
        };
        self.state.replace_object(id, real.clone());
        Ok(real)
    }

    /// The instruction that takes what this one makes, other than to add items to a list. `None` if a jump comes first.
    fn first_user(&mut self, mut instr: Instr) -> Option<Instr> {
        let (code, mut above) = (self.current_code(), 0);
        loop {
            instr = code.at(instr.next).filter(|next| next.target().is_none())?;
            let effect = instr.op.stack_effect_info(instr.arg);
            above = match instr.op {
                Opcode::ListAppend | Opcode::ListExtend if above == 1 && instr.arg == 1 => 0,
                _ if effect.popped() > above => return Some(instr),
                _ => above - effect.popped() + effect.pushed(),
            };
        }
    }
}

fn is_to_tuple(instr: Instr) -> bool {
    instr.op == Opcode::CallIntrinsic1 && instr.arg == u32::from(IntrinsicFunction1::ListToTuple)
}

fn are_distinct(names: &[Name]) -> bool {
    (1..names.len()).all(|index| !names[..index].contains(&names[index]))
}
