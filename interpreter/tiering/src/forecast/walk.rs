//! Prices a call in the interpreter, by going once through its bytecode with the sizes of its arguments.
//!
//! It follows loops over ranges and sequences, loops that count to a limit, and calls. Each arm of a branch is as
//! likely as the other. It runs no Python code, and stops at the first thing that it does not understand, with only
//! what came before that priced and no bound.

use std::borrow::Borrow;
use std::ops::RangeInclusive;
use std::rc::Rc;

use pyp_layout::Frame;
use pyp_lifter::{Builtin, Code, CodeId, Instr};
use rustpython_vm::builtins::{PyDict, PyFunction, PyModule};
use rustpython_vm::bytecode::{BinaryOperator, ComparisonOperator, Opcode};
use rustpython_vm::{AsObject, PyObject, VirtualMachine};

use super::value::{Amount, Value};
use crate::world::{self, World, interned};

/// What these take beyond one instruction: an element of a vector, one of a table, an operation on a scalar, a call.
const ELEMENT: f64 = 7.0;
const CELL: f64 = 17.0;
const SCALAR: f64 = 3.5;
const CALL: f64 = 10.0;
/// A loop takes as long to compile as this many instructions, for itself and for each loop around it.
const LOOP: f64 = 15.0;
/// The likely trips of a loop that may end early, and of one with no bound.
const EARLY: f64 = 32.0;
const UNBOUNDED: f64 = 4.0;
/// The most instructions that are looked at, and the most calls inside each other.
const LONGEST: f64 = 1500.0;
const DEEPEST: u32 = 3;

pub struct Forecast {
    /// In the interpreter's simplest instructions.
    pub cost: Amount,
    /// What would be compiled, in instructions.
    pub size: f64,
    /// The functions whose calls are in the cost.
    pub callees: Vec<CodeId>,
}

pub fn run(frame: Frame<'_>, world: &mut World, vm: &VirtualMachine) -> Forecast {
    let (code, mut cost) = (frame.public().code(), Amount::default());
    let locals = (0..code.localspluskinds.len()).map(|index| frame.local(index));
    let locals = locals.map(|local| local.map_or(Value::Unknown, |it| Value::of(it, vm))).collect();
    let (id, mut walk) = (world.id(code), Walk { world, vm, size: 0.0, callees: Vec::new(), depth: 0, loops: 0.0 });
    if walk.function(id, frame.public().globals().as_object(), locals, &mut cost).is_none() {
        cost.most = f64::INFINITY;
    }
    Forecast { cost, size: walk.size, callees: walk.callees }
}

struct Walk<'a> {
    world: &'a mut World,
    vm: &'a VirtualMachine,
    size: f64,
    callees: Vec<CodeId>,
    /// The calls and the loops that it is inside.
    depth: u32,
    loops: f64,
}

#[derive(Clone, Copy)]
struct Function<'a> {
    id: CodeId,
    code: &'a Code,
    globals: &'a PyObject,
}

/// One way through the code, as far as an instruction.
#[derive(Clone)]
struct Path {
    pc: u32,
    /// The share of calls, or of the loop's iterations, that come this way.
    share: f64,
    locals: Vec<Value>,
    stack: Vec<Value>,
}

/// Where a path is once it has returned.
const RETURNED: u32 = u32::MAX;

impl Walk<'_> {
    /// Gives what it returns.
    fn function(&mut self, id: CodeId, globals: &PyObject, locals: Vec<Value>, cost: &mut Amount) -> Option<Value> {
        let code = self.world.decoded(id, self.vm);
        let start = Path { pc: code.start(), share: 1.0, locals, stack: Vec::new() };
        let ends = self.stretch(Function { id, code: &code, globals }, start, None, cost, &mut None)?;
        ends.into_iter().filter_map(|mut end| end.stack.pop()).reduce(|a, b| a.or(&b))
    }

    /// Goes through one iteration of a loop, or a whole function. Gives the paths that leave it or go round again.
    /// `test` is set to the condition of the first branch, if that leaves the loop when it fails.
    fn stretch(
        &mut self,
        function: Function<'_>,
        start: Path,
        within: Option<&RangeInclusive<u32>>,
        cost: &mut Amount,
        test: &mut Option<Value>,
    ) -> Option<Vec<Path>> {
        let (mut open, mut ends) = (vec![start], Vec::new());
        while let Some(pc) = open.iter().map(|path| path.pc).min() {
            let mut path = open.extract_if(.., |path| path.pc == pc).reduce(Path::join)?;
            let is_outside = |to: u32| to <= pc || to == RETURNED || within.is_some_and(|range| !range.contains(&to));
            let mut others = Vec::new();
            if let Some(range) = function.code.loop_at(pc).filter(|&range| Some(range) != within) {
                others = self.repeat(function, path, range, cost)?;
            } else {
                let instr = function.code.at(pc).filter(|_| self.size < LONGEST)?;
                if test.is_none() && instr.target().is_some() {
                    let leaves = instr.op == Opcode::PopJumpIfFalse && instr.target().is_some_and(is_outside);
                    *test = Some(path.stack.last().filter(|_| leaves).map_or(Value::Unknown, Value::clone));
                }
                let (share, mut extra) = (path.share, Amount::exact(1.0));
                self.size += 1.0;
                others.extend(self.step(function, instr, &mut path, &mut extra)?);
                *cost = cost.plus(Amount { likely: extra.likely * share, ..extra });
                if others.is_empty() && !is_outside(path.pc) {
                    open.push(path);
                    continue;
                }
                others.push(path);
                // The trips allow for the iterations that leave.
                if within.is_some_and(|range| others.iter().any(|path| !range.contains(&path.pc))) {
                    others.iter_mut().for_each(|path| path.share = share);
                }
            }
            for path in others {
                if is_outside(path.pc) { ends.push(path) } else { open.push(path) }
            }
        }
        Some(ends)
    }

    /// Prices a whole loop, and gives the paths that leave it.
    fn repeat(
        &mut self,
        function: Function<'_>,
        mut path: Path,
        range: &RangeInclusive<u32>,
        cost: &mut Amount,
    ) -> Option<Vec<Path>> {
        let before = path.locals.clone();
        for local in function.code.instrs().filter(|instr| range.contains(&instr.at)).flat_map(stored) {
            let value = path.locals.get_mut(local as usize)?;
            *value = match value.loose() {
                Value::Int(amount) => Value::Counter(amount, local, false),
                other => other,
            };
        }
        let is_for = function.code.at(*range.start())?.op == Opcode::ForIter;
        let length = if is_for { Some(path.stack.last()?.items()?.0) } else { None };
        let (share, mut each, mut test) = (std::mem::replace(&mut path.share, 1.0), Amount::default(), None);
        self.loops += 1.0;
        self.size += LOOP * self.loops;
        let mut exits = self.stretch(function, path, Some(range), &mut each, &mut test)?;
        self.loops -= 1.0;
        let rounds: Vec<_> = exits.extract_if(.., |end| end.pc == *range.start()).collect();
        let counted = match test {
            Some(Value::Below(local, limit)) => {
                let grows =
                    |end: &Path| matches!(end.locals[local as usize], Value::Counter(_, it, true) if it == local);
                before[local as usize].int().filter(|_| rounds.iter().all(grows)).map(|first| limit.minus(first))
            }
            _ => None,
        };
        let mut trips = length.or(counted).unwrap_or(Amount { likely: UNBOUNDED, ..Amount::UNKNOWN });
        trips.likely = trips.likely.clamp(0.0, if exits.len() > 1 { EARLY } else { f64::MAX });
        // The last test comes on top.
        trips.most += 1.0;
        each.likely *= share;
        *cost = cost.plus(each.times(trips));
        let count = exits.len() as f64;
        for exit in &mut exits {
            exit.share = share / count;
            let counters = exit.locals.iter_mut().zip(&before).filter(|(value, _)| matches!(value, Value::Counter(..)));
            counters
                .filter(|(_, old)| !matches!(old, Value::Counter(..)))
                .for_each(|(value, _)| *value = value.loose());
        }
        Some(exits)
    }

    /// Moves the path past an instruction, and gives the other path if it branches.
    fn step(
        &mut self,
        function: Function<'_>,
        instr: Instr,
        path: &mut Path,
        cost: &mut Amount,
    ) -> Option<Option<Path>> {
        use Opcode::*;
        let (arg, vm, stack) = (instr.arg as usize, self.vm, &mut path.stack);
        let mut add = |extra: f64| *cost = cost.plus(Amount::exact(extra));
        path.pc = instr.next;
        for local in stored(&instr) {
            *path.locals.get_mut(local as usize)? = stack.pop()?;
        }
        let value = match instr.op {
            Nop | NotTaken | StoreFast | StoreFastStoreFast => return Some(None),
            PopTop | PopIter => return stack.pop().map(|_| None),
            PushNull | LoadCommonConstant => Value::Unknown,
            Copy => stack.get(stack.len().checked_sub(arg)?)?.clone(),
            Swap => {
                let (top, other) = (stack.len().checked_sub(1)?, stack.len().checked_sub(arg)?);
                stack.swap(top, other);
                return Some(None);
            }
            LoadSmallInt => Value::Int(Amount::exact(instr.arg.into())),
            LoadConst => Value::of(self.world.object(function.id)?.constants[instr.arg.into()].borrow(), vm),
            LoadFast | LoadFastBorrow | LoadFastCheck => path.locals.get(arg)?.clone(),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => {
                stack.push(path.locals.get(arg >> 4)?.clone());
                path.locals.get(arg & 15)?.clone()
            }
            StoreFastLoadFast => path.locals.get(arg & 15)?.clone(),
            LoadGlobal | LoadAttr => {
                let name = *function.code.names.get(arg >> 1)?;
                let look_up = |names: &PyObject| {
                    let found = names.downcast_ref_if_exact::<PyDict>(vm)?.get_item_opt(interned(name), vm).ok()??;
                    Some(Value::of(&found, vm))
                };
                let value = match if instr.op == LoadAttr { Some(stack.pop()?) } else { None } {
                    None => look_up(function.globals).or_else(|| look_up(vm.builtins.dict().as_object()))?,
                    Some(Value::Object(owner)) => {
                        look_up(owner.downcast_ref_if_exact::<PyModule>(vm)?.dict().as_object())?
                    }
                    Some(Value::Array(shape)) => match name.text {
                        "shape" => Value::Tuple(shape.iter().copied().map(Value::Int).collect()),
                        "size" => Value::Int(shape.iter().copied().reduce(Amount::times)?),
                        _ => return None,
                    },
                    Some(_) => return None,
                };
                stack.push(value);
                stack.extend((arg & 1 == 1).then_some(Value::Unknown));
                return Some(None);
            }

            BuildTuple => Value::Tuple(stack.drain(stack.len().checked_sub(arg)?..).collect()),
            BuildList if arg == 1 => Value::Sequence(Amount::exact(1.0), Rc::new(stack.pop()?.loose())),
            UnpackSequence => {
                match stack.pop()? {
                    Value::Tuple(items) if items.len() == arg => stack.extend(items.iter().rev().cloned()),
                    other => stack.extend(std::iter::repeat_n(other.items()?.1, arg)),
                }
                return Some(None);
            }
            BinaryOp => {
                let (b, a) = (stack.pop()?, stack.pop()?);
                let (op, is_array) = (BinaryOperator::try_from(instr.arg).ok()?, matches!(a, Value::Array(_)));
                let result = if op == BinaryOperator::Subscr { a.item(&b)? } else { a.binary(op, &b)? };
                add(if is_array { element(&b) } else { f64::from(matches!(result, Value::Scalar)) * SCALAR });
                result
            }
            StoreSubscr => {
                let (key, container, value) = (stack.pop()?, stack.pop()?, stack.pop()?);
                add(f64::from(matches!(container, Value::Array(_))) * element(&key));
                return (container.item(&key)?.is_number() && value.is_number()).then_some(None);
            }
            CompareOp => match (stack.pop()?, stack.pop()?, ComparisonOperator::try_from(instr.arg).ok()?) {
                (
                    Value::Int(limit),
                    Value::Counter(_, local, false),
                    ComparisonOperator::Less | ComparisonOperator::LessOrEqual,
                ) => Value::Below(local, limit),
                (b, a, _) => (a.is_number() && b.is_number()).then_some(Value::Number)?,
            },
            UnaryNegative => Value::Int(Amount::default()).binary(BinaryOperator::Subtract, &stack.pop()?)?,
            ToBool => stack.pop().filter(Value::is_number)?,
            UnaryNot => stack.pop().map(|_| Value::Number)?,
            Call => {
                let args = stack.split_off(stack.len().checked_sub(arg)?);
                let (_, Value::Object(callee)) = (stack.pop()?, stack.pop()?) else { return None };
                add(CALL);
                self.call(&callee, args, cost)?
            }

            GetIter => stack.pop().filter(|it| it.items().is_some())?,
            ForIter => {
                let (item, end) = (stack.last()?.items()?.1, Path { pc: instr.target()?, ..path.clone() });
                path.stack.push(item);
                return Some(Some(end));
            }
            PopJumpIfFalse | PopJumpIfTrue => {
                stack.pop().filter(Value::is_number)?;
                path.share /= 2.0;
                return Some(Some(Path { pc: instr.target()?, ..path.clone() }));
            }
            JumpForward | JumpBackward | ReturnValue | RaiseVarargs => {
                path.pc = instr.target().unwrap_or(RETURNED);
                stack.truncate(if instr.op == RaiseVarargs { 0 } else { usize::MAX });
                return Some(None);
            }
            _ => return None,
        };
        stack.push(value);
        Some(None)
    }

    fn call(&mut self, callee: &PyObject, mut args: Vec<Value>, cost: &mut Amount) -> Option<Value> {
        use Builtin::*;
        let vm = self.vm;
        if callee.downcastable::<PyFunction>() {
            let (code, globals) = (world::function_code(callee, vm)?, world::function_globals(callee, vm)?);
            (self.depth < DEEPEST && super::is_plain(&code) && args.len() <= code.arg_count as usize).then_some(())?;
            for arg in args.iter_mut().filter(|arg| matches!(arg, Value::Counter(..) | Value::Below(..))) {
                *arg = arg.loose();
            }
            args.resize(code.localspluskinds.len(), Value::Unknown);
            let id = self.world.id(&code);
            self.callees.push(id);
            self.depth += 1;
            let result = self.function(id, globals.as_object(), args, cost)?;
            self.depth -= 1;
            return Some(if matches!(result, Value::Counter(..) | Value::Below(..)) { result.loose() } else { result });
        }
        match (self.world.native(callee, vm)?.builtin?, &args[..]) {
            (Range, _) => Value::range(&args),
            (Len, [seq]) => Some(Value::Int(seq.items()?.0)),
            (Reversed, [seq]) => seq.items().map(|(length, item)| Value::Sequence(length, Rc::new(item))),
            (Enumerate, [seq]) => {
                let (length, item) = seq.items()?;
                let index = Value::Int(Amount { likely: length.likely / 2.0, ..length });
                Some(Value::Sequence(length, Rc::new(Value::Tuple([index, item].into()))))
            }
            (Zip, _) => {
                let (lengths, items): (Vec<_>, Vec<_>) = args.iter().map(Value::items).collect::<Option<_>>()?;
                let shortest = lengths.into_iter().min_by(|a, b| a.likely.total_cmp(&b.likely))?;
                Some(Value::Sequence(shortest, Rc::new(Value::Tuple(items.into()))))
            }
            (Min | Max, [a, b]) => Some(a.or(b).loose()).filter(Value::is_number),
            (Abs | Int | Float | Round | Ceil | Floor | Fabs | Hypot | Log | Sqrt | Isqrt | Libm(_), _) => {
                args.iter().all(Value::is_number).then_some(Value::Number)
            }
            _ => None,
        }
    }
}

impl Path {
    fn join(self, other: Path) -> Path {
        let join = |a: &[Value], b: &[Value]| a.iter().zip(b).map(|(a, b)| a.or(b)).collect();
        let (locals, stack) = (join(&self.locals, &other.locals), join(&self.stack, &other.stack));
        Path { pc: self.pc, share: self.share + other.share, locals, stack }
    }
}

fn element(key: &Value) -> f64 {
    if matches!(key, Value::Tuple(_)) { CELL } else { ELEMENT }
}

/// The locals that an instruction pops values into, in order.
fn stored(instr: &Instr) -> impl Iterator<Item = u32> + use<> {
    let (high, low) = (instr.arg >> 4, instr.arg & 15);
    let (locals, count) = match instr.op {
        Opcode::StoreFast => ([instr.arg, 0], 1),
        Opcode::StoreFastLoadFast => ([high, 0], 1),
        Opcode::StoreFastStoreFast => ([high, low], 2),
        _ => ([0, 0], 0),
    };
    locals.into_iter().take(count)
}
