//! Checks the rules that passes and back ends rely on.

use super::{Block, End, Func, Inst, Op, Ty, Value};
use crate::cfg::Cfg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Graph,
    Kernel,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Broken {
    #[error("{0} has no end")]
    Open(Block),
    #[error("{0} is used in {1}, where it may not have been computed")]
    NotDominated(Value, Block),
    #[error("the jump from {0} does not match its target's parameters")]
    JumpArguments(Block),
    #[error("{0} is a branch's target, but has parameters or another predecessor")]
    SharedBranchTarget(Block),
    #[error("the branch in {0} is not on a scalar boolean")]
    Condition(Block),
    #[error("the operands of {0} have the wrong number or types")]
    Operands(Value),
    #[error("{0} has a frame state or calls the host, in a kernel")]
    NeedsHost(Block),
    #[error("{0} leaves without a frame state, in a graph")]
    NoState(Block),
}

pub fn verify(func: &Func, level: Level) -> Result<(), Broken> {
    let cfg = Cfg::new(func);
    let mut seen = vec![false; func.values.len()];
    for &block in &cfg.order {
        let data = &func.blocks[block];
        data.params.iter().for_each(|param| seen[param.as_u32() as usize] = true);
        let available = |seen: &[bool], values: &[Value]| {
            let ready = |value: Value| seen[value.as_u32() as usize] && cfg.dominates(cfg.home(value), block);
            match values.iter().find(|&&value| !func[value].op.is_floating() && !ready(value)) {
                Some(&value) => Err(Broken::NotDominated(value, block)),
                None => Ok(()),
            }
        };
        let leaves = |seen: &[bool], exit| match (level, func.exits[exit].state) {
            (Level::Graph, None) => Err(Broken::NoState(block)),
            (Level::Kernel, Some(_)) => Err(Broken::NeedsHost(block)),
            _ => available(seen, func.exit_values(exit)),
        };

        for &value in &data.insts {
            let inst = &func[value];
            available(&seen, &inst.args)?;
            if let Some(exit) = inst.op.exit() {
                leaves(&seen, exit)?;
            }
            if level == Level::Kernel && matches!(inst.op, Op::Host(..) | Op::Kernel(_) | Op::Collect(_)) {
                return Err(Broken::NeedsHost(block));
            }
            if !well_typed(func, inst) {
                return Err(Broken::Operands(value));
            }
            seen[value.as_u32() as usize] = true;
        }

        available(&seen, data.end.values())?;
        match &data.end {
            End::Open => return Err(Broken::Open(block)),
            End::Exit(exit) => leaves(&seen, *exit)?,
            End::Return(_) => {}
            End::Jump(target, args) => {
                let params = &func.blocks[*target].params;
                let fits = |(&arg, &param)| func[arg].ty == func[param].ty && (func[param].wide || !func[arg].wide);
                if args.len() != params.len() || !args.iter().zip(params).all(fits) {
                    return Err(Broken::JumpArguments(block));
                }
            }
            End::Branch(condition, yes, no) => {
                if func[*condition].ty != Ty::Bool || func[*condition].wide {
                    return Err(Broken::Condition(block));
                }
                let shared = |&target: &Block| cfg.preds[target].len() > 1 || !func.blocks[target].params.is_empty();
                if let Some(target) = [*yes, *no].into_iter().find(shared) {
                    return Err(Broken::SharedBranchTarget(target));
                }
            }
        }
    }
    Ok(())
}

fn well_typed(func: &Func, inst: &Inst) -> bool {
    let types: smallvec::SmallVec<[Ty; 4]> = inst.args.iter().map(|&arg| func[arg].ty).collect();
    let masked =
        |operands: &[Ty]| types.len() == operands.len() + usize::from(inst.wide) && types.starts_with(operands);
    let column = |class, column: u8| func.classes[class][usize::from(column)].ty();
    match inst.op {
        Op::Unary(op) => (&types[..], inst.ty) == (&[op.signature().0], op.signature().1),
        Op::Binary(op) | Op::Checked(op, _) => {
            types.len() == 2 && types[0] == types[1] && op.takes_floats() == (types[0] == Ty::Float)
        }
        Op::Select => types[..] == [Ty::Bool, inst.ty, inst.ty],
        Op::Fma => types[..] == [Ty::Float; 3],
        Op::Math(routine) => masked(routine.signature().0),
        Op::Patch(routine) => masked(&[&[Ty::Bool, inst.ty], routine.signature().0].concat()),
        Op::Guard(_) => !inst.wide && (types[..] == [Ty::Bool] || types[..] == [Ty::Bool, inst.ty]),
        Op::Len(_) | Op::Column(..) | Op::Origin | Op::Kind | Op::IsOwn => masked(&[Ty::Ref]),
        Op::Load(class, index) | Op::LoadRun(class, index) => masked(&[Ty::Int; 2]) && inst.ty == column(class, index),
        Op::Store(class, index) | Op::StoreRun(class, index) => masked(&[Ty::Int, Ty::Int, column(class, index)]),
        Op::Append(class) => {
            masked(&[Ty::Ref].into_iter().chain(func.classes[class].iter().map(|it| it.ty())).collect::<Vec<_>>())
        }
        Op::Param | Op::Const(_) | Op::Input(_) | Op::Argument(_) | Op::Context => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Cursor, Emit, ExitData};

    fn check(level: Level, build: impl FnOnce(&mut Cursor<'_>) -> Broken) {
        let mut func = Func::new();
        let expected = build(&mut Cursor::new(&mut func, Func::ENTRY));
        assert_eq!(verify(&func, level), Err(expected));
    }

    #[test]
    fn a_block_must_end() {
        check(Level::Graph, |_| Broken::Open(Func::ENTRY));
    }

    #[test]
    fn a_value_of_one_arm_is_not_there_in_the_other() {
        check(Level::Graph, |at| {
            let (condition, x) = (at.input(0, Ty::Bool), at.input(1, Ty::Int));
            let (yes, no) = at.branch(condition);
            at.block = yes;
            let square = at.mul(x, x);
            at.end(End::Return(vec![]));
            at.block = no;
            at.end(End::Return(vec![square]));
            Broken::NotDominated(square, no)
        });
    }

    #[test]
    fn a_jump_passes_what_its_target_takes() {
        check(Level::Graph, |at| {
            let (target, x) = (at.func.new_block(), at.input(0, Ty::Int));
            at.func.new_param(target, Ty::Float, false);
            at.end(End::Jump(target, vec![x]));
            Broken::JumpArguments(Func::ENTRY)
        });
    }

    #[test]
    fn a_branch_has_its_targets_to_itself() {
        check(Level::Graph, |at| {
            let (target, condition) = (at.func.new_block(), at.input(0, Ty::Bool));
            at.end(End::Branch(condition, target, target));
            Broken::SharedBranchTarget(target)
        });
    }

    #[test]
    fn a_branch_is_on_a_boolean() {
        check(Level::Graph, |at| {
            let x = at.input(0, Ty::Int);
            at.branch(x);
            Broken::Condition(Func::ENTRY)
        });
    }

    #[test]
    fn floats_are_not_added_as_integers() {
        check(Level::Graph, |at| {
            let x = at.input(0, Ty::Float);
            Broken::Operands(at.add(x, x))
        });
    }

    #[test]
    fn a_kernel_does_not_call_the_host() {
        check(Level::Kernel, |at| {
            at.emit(Op::Host(0, None), &[], Ty::Int);
            Broken::NeedsHost(Func::ENTRY)
        });
    }

    #[test]
    fn a_graph_leaves_with_a_state() {
        check(Level::Graph, |at| {
            let exit = at.func.exits.push(ExitData { state: None, cause: 0, hoisted: false });
            at.end(End::Exit(exit));
            Broken::NoState(Func::ENTRY)
        });
    }
}
