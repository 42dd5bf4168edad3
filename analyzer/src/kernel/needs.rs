//! Which of its arguments' elements a kernel needs, if it is to run in another process.

use super::address::Address;
use super::{Commit, Kernel, Touch, column_bit, reaches};
use crate::ir::{End, Func, Op, SeqOp, Storage, Ty, Value};

pub struct Needs {
    /// The arguments that are references. Whatever their elements refer to is needed whole.
    pub sequences: Vec<(usize, Need)>,
    /// The argument that is the handle of the graph's helpers.
    pub helpers: Option<usize>,
}

pub enum Need {
    Whole,
    Elements(Vec<Address>),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Homebound {
    #[error("it stores strings or containers in a list that exists already")]
    StoresReferences,
    #[error("it depends on objects of the VM, or on their addresses")]
    UsesAddresses,
}

impl Needs {
    pub fn of(kernel: &Kernel) -> Result<Needs, Homebound> {
        let body = &kernel.body;
        can_travel(body)?;
        for access in kernel.accesses.iter().filter(|access| access.touch == Touch::Write) {
            let mut columns = body.classes[access.class].iter().enumerate();
            if columns.any(|(column, &storage)| storage == Storage::Ref && access.columns & column_bit(column) != 0) {
                return Err(Homebound::StoresReferences);
            }
        }
        for log in &kernel.logs {
            if matches!(&log.commit, Commit::Regrouped { sum_up, .. } if sum_up.values.values().any(|it| it.op.allocates()))
                || matches!(log.commit, Commit::Regrouped { .. }) && body.classes[log.class].contains(&Storage::Ref)
            {
                return Err(Homebound::StoresReferences);
            }
        }

        let reaches = reaches(kernel);
        let need = |word: usize, input: Value| {
            let is_traced = |&user: &Value| match body[user].op {
                Op::Len(_) => true,
                Op::Column(class, _) => {
                    let is_access = |it: Value| matches!(body[it].op, Op::Load(..) | Op::Store(..));
                    !is_passed(body, user)
                        && users(body, user).all(is_access)
                        && reaches.iter().all(|it| it.class != class || it.address.path.is_some())
                }
                _ => false,
            };
            if is_passed(body, input) || !users(body, input).all(|user| is_traced(&user)) {
                return Need::Whole;
            }
            let is_own =
                |it: &Address| it.is_direct() && it.path.as_ref().is_some_and(|path| path.root as usize == word);
            Need::Elements(reaches.iter().map(|it| it.address.clone()).filter(is_own).collect())
        };
        let mut sequences: Vec<_> = kernel.copies().map(|(word, _)| (word as usize, Need::Whole)).collect();
        for (word, input) in references(body).filter(|&(word, _)| word < kernel.arguments) {
            if sequences.iter().all(|&(known, _)| known != word) {
                sequences.push((word, need(word, input)));
            }
        }
        let handle = |value: Value| match (body[value].op, body[value].args.first().map(|&it| body[it].op)) {
            (Op::Invoke(_), Some(Op::Input(word))) => Some(Ok(word as usize)),
            (Op::Invoke(_), _) => Some(Err(Homebound::UsesAddresses)),
            _ => None,
        };
        Ok(Needs { sequences, helpers: insts(body).find_map(handle).transpose()? })
    }
}

/// Whether it would do the same with its sequences at other addresses, and no VM.
pub fn can_travel(func: &Func) -> Result<(), Homebound> {
    use crate::ir::table::TableOp::{Find, Insert, Remove};
    let is_bound = |value: Value| match func[value].op {
        Op::Seq(SeqOp::Table(Find(keys) | Insert(keys) | Remove(keys)), _) => {
            let mut words = func[value].args[1..].iter().take(keys.words.into()).enumerate();
            words.any(|(word, &key)| func[key].ty == Ty::Ref && (keys.by_content | keys.ignored) >> word & 1 == 0)
        }
        op => matches!(op, Op::Seq(SeqOp::Call(_), _) | Op::Call(_) | Op::Helpers),
    };
    if insts(func).any(is_bound) { Err(Homebound::UsesAddresses) } else { Ok(()) }
}

/// The inputs that are references and are used, each with its value.
pub fn references(func: &Func) -> impl Iterator<Item = (usize, Value)> {
    let is_used = |value: Value| {
        users(func, value).next().is_some() || func.blocks.values().any(|block| block.end.values().contains(&value))
    };
    func.values.iter().filter_map(move |(value, inst)| match inst.op {
        Op::Input(word) if inst.ty == Ty::Ref && is_used(value) => Some((word as usize, value)),
        _ => None,
    })
}

fn insts(func: &Func) -> impl Iterator<Item = Value> {
    func.blocks.values().flat_map(|block| &block.insts).copied()
}

fn users(func: &Func, value: Value) -> impl Iterator<Item = Value> {
    insts(func).filter(move |&user| func[user].args.contains(&value))
}

fn is_passed(func: &Func, value: Value) -> bool {
    func.blocks.values().any(|block| matches!(&block.end, End::Jump(_, args) if args.contains(&value)))
}
