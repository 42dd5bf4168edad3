//! A code object, decoded: its instructions, constants and loops.

use std::ops::RangeInclusive;

use rustpython_compiler_core::bytecode::{
    self, BorrowedConstant, CodeFlags, CodeObject, Constant as VmConstant, Instruction, Opcode,
};

use crate::linear::outline::{LEVEL, Outline};

/// The host's number for a code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CodeId(pub u32);

/// An interned name, with the host's handle for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub handle: usize,
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    /// The built-in standard library.
    Library,
    /// pyp's own Python versions of builtins.
    Prelude,
}

#[derive(Clone, Copy, Debug)]
pub struct Instr {
    pub op: Opcode,
    pub arg: u32,
    /// Where the opcode is, past any `EXTENDED_ARG`.
    pub at: u32,
    pub next: u32,
    pub line: u32,
    /// Control can arrive here by a jump.
    pub is_target: bool,
}

#[derive(Clone, Debug)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
    Text(String),
    Tuple(Vec<Constant>),
    Slice(Box<[Constant; 3]>),
    Other,
}

pub struct Code {
    pub author: Author,
    /// Indexed by where each instruction starts.
    pub(crate) instrs: Vec<Option<Instr>>,
    pub constants: Vec<Constant>,
    pub names: Vec<Name>,
    pub parameters: Vec<Name>,
    pub positional_only: usize,
    pub positional: usize,
    pub flags: CodeFlags,
    pub locals: usize,
    /// From each loop's header to its last back edge. An outer loop comes before those inside it.
    pub loops: Vec<RangeInclusive<u32>>,
    handlers: Box<[u8]>,
    /// Whether control can get to each position with no exception.
    ordinary: Vec<bool>,
    /// Closing this generator early would run some of its code.
    pub cleans_up: bool,
    /// It uses `id`, or `is` with something other than a constant.
    pub tests_identity: bool,
    /// Its layout as loops, if it calls itself at most once on each path.
    pub(crate) outline: Option<Outline>,
}

impl Code {
    pub fn decode<C: VmConstant>(code: &CodeObject<C>, author: Author, name: impl Fn(&C::Name) -> Name) -> Code {
        let mut instrs = instructions(code);
        let targets: Vec<_> = instrs.iter().flatten().filter_map(Instr::target).collect();
        for target in targets {
            if let Some(Some(instr)) = instrs.get_mut(target as usize) {
                instr.is_target = true;
            }
        }
        let names: Vec<_> = code.names.iter().map(&name).collect();
        let ops = || instrs.iter().flatten();
        let is_constant = |instr: &Instr| matches!(instr.op, Opcode::LoadConst | Opcode::LoadCommonConstant);
        let has_is = ops().zip(ops().skip(1)).any(|(before, it)| it.op == Opcode::IsOp && !is_constant(before));
        let has_id = ops().any(|it| match it.op {
            Opcode::LoadGlobal => names[it.arg as usize >> 1].text == "id",
            Opcode::LoadName => names[it.arg as usize].text == "id",
            _ => false,
        });
        let ordinary = reachable(&instrs, 0, &(0..=u32::MAX));
        let decoded = Code {
            author,
            tests_identity: author != Author::Prelude && (has_is || has_id),
            constants: code.constants.iter().map(|constant| decode_constant(constant.borrow_constant())).collect(),
            names,
            parameters: code.varnames[..(code.arg_count + code.kwonlyarg_count) as usize].iter().map(&name).collect(),
            positional_only: code.posonlyarg_count as usize,
            positional: code.arg_count as usize,
            flags: code.flags,
            locals: code.localspluskinds.len(),
            loops: loops(&instrs, &ordinary),
            handlers: code.exceptiontable.clone(),
            ordinary,
            cleans_up: false,
            instrs,
            outline: None,
        };
        let (own, first_free) = (name(&code.obj_name), decoded.locals - code.freevars.len());
        let is_named = |instr: &Instr| match (instr.op, instr.arg as usize) {
            (Opcode::LoadGlobal | Opcode::LoadAttr, arg) => decoded.names[arg >> 1] == own,
            (Opcode::LoadDeref, arg) => arg.checked_sub(first_free).is_some_and(|it| name(&code.freevars[it]) == own),
            _ => false,
        };
        let mut yields = decoded.instrs().filter(|instr| instr.op == Opcode::YieldValue);
        let cleans_up = author != Author::Prelude && yields.any(|&instr| decoded.lets_exit_pass(instr).is_none());
        drop(yields);
        Code { outline: Outline::of(&decoded, is_named).filter(|_| author == Author::User), cleans_up, ..decoded }
    }

    /// `Some` if a `GeneratorExit` at this `yield` meets only `except` clauses that name errors, and so runs nothing.
    fn lets_exit_pass(&self, mut instr: Instr) -> Option<()> {
        use Opcode::*;
        let is_error = |name: &str| name.ends_with("Error") || matches!(name, "Exception" | "StopIteration");
        for _ in 0..self.instrs.len() {
            let next = match instr.op {
                YieldValue | Reraise | CleanupThrow => {
                    let Some(handler) = self.handler(instr) else { return Some(()) };
                    // One that comes from inside a clause finds that clause's exception still being handled.
                    (instr.op != YieldValue || self.at(handler.target)?.op != Copy).then_some(handler.target)?
                }
                // Every generator has this handler, which turns a stray `StopIteration` into an error.
                CallIntrinsic1 => return Some(()),
                LoadGlobal if is_error(self.names[instr.arg as usize >> 1].text) => instr.next,
                CheckExcMatch => self.at(instr.next).filter(|test| test.op == PopJumpIfFalse)?.target()?,
                PushExcInfo | BuildTuple | Copy | PopExcept | Nop => instr.next,
                _ => return None,
            };
            instr = self.at(next)?;
        }
        None
    }

    pub(crate) fn handler(&self, instr: Instr) -> Option<bytecode::ExceptionTableEntry> {
        bytecode::find_exception_handler(&self.handlers, instr.at)
    }

    pub(crate) fn is_ordinary(&self, pc: u32) -> bool {
        self.ordinary.get(pc as usize).is_none_or(|&it| it)
    }

    pub fn at(&self, pc: u32) -> Option<Instr> {
        if pc >= LEVEL { self.outline.as_ref()?.at(self, pc) } else { *self.instrs.get(pc as usize)? }
    }

    /// Whether it calls itself, and at most once on each path.
    pub fn is_linear(&self) -> bool {
        self.outline.is_some()
    }

    fn all_loops(&self) -> impl Iterator<Item = &RangeInclusive<u32>> {
        self.loops.iter().chain(self.outline.iter().flat_map(|outline| &outline.loops))
    }

    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.instrs.iter().flatten()
    }

    /// Where a frame is when the VM reports its start.
    pub fn start(&self) -> u32 {
        self.instrs().find(|instr| instr.op == Opcode::Resume).map_or(0, |instr| instr.next)
    }

    pub fn line(&self, pc: u32) -> u32 {
        self.at(pc).map_or(0, |instr| instr.line)
    }

    /// The loops that hold `pc`, outermost first.
    pub fn loops_around(&self, pc: u32) -> impl Iterator<Item = &RangeInclusive<u32>> {
        self.all_loops().filter(move |range| range.contains(&pc))
    }

    pub fn loop_at(&self, header: u32) -> Option<&RangeInclusive<u32>> {
        self.all_loops().find(|range| *range.start() == header)
    }

    /// Whether the loop with this header may go on to another iteration after the instruction at `pc`.
    pub fn may_go_on(&self, header: u32, pc: u32) -> bool {
        self.loop_at(header).is_some_and(|range| match header {
            LEVEL.. => range.contains(&pc),
            _ => reachable(&self.instrs, pc, range)[header as usize],
        })
    }

    /// Whether it is a `__new__` as `namedtuple` writes it.
    pub fn makes_a_named_tuple(&self) -> bool {
        matches!(self.names[..], [Name { text: "_tuple_new", .. }])
    }

    /// Whether it could be a [`crate::Factory`].
    pub fn is_factory(&self) -> bool {
        let unfit = CodeFlags::VARARGS
            | CodeFlags::VARKEYWORDS
            | CodeFlags::GENERATOR
            | CodeFlags::COROUTINE
            | CodeFlags::ASYNC_GENERATOR;
        self.parameters.is_empty()
            && !self.flags.intersects(unfit)
            && self.instrs().all(|it| it.op != Opcode::CopyFreeVars)
    }

    pub fn is_generator(&self) -> bool {
        self.flags.contains(CodeFlags::GENERATOR)
    }
}

impl Instr {
    /// Where it may jump to. An exhausted `FOR_ITER` skips the `END_FOR` at its target.
    pub fn target(&self) -> Option<u32> {
        use Opcode::*;
        match self.op {
            JumpBackward | JumpBackwardNoInterrupt => self.next.checked_sub(self.arg),
            ForIter => Some(self.next + self.arg + 1),
            JumpForward | PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone | Send => {
                Some(self.next + self.arg)
            }
            _ => None,
        }
    }

    /// Where control may go next, without an exception.
    pub(crate) fn successors(&self) -> impl Iterator<Item = u32> + use<> {
        self.target().into_iter().chain((!self.op.as_instruction().is_no_fallthrough()).then_some(self.next))
    }
}

fn instructions<C: VmConstant>(code: &CodeObject<C>) -> Vec<Option<Instr>> {
    let mut instrs = vec![None; code.instructions.len()];
    let (mut start, mut at, mut arg) = (0, 0, 0u32);
    while at < instrs.len() {
        let instruction: Instruction = code.instructions.read_op(at).deoptimize();
        let (op, next) = (instruction.as_opcode(), at + 1 + instruction.cache_entries());
        arg = arg << 8 | u32::from(code.instructions.read_arg(at).as_u8());
        if op != Opcode::ExtendedArg {
            let line = code.locations.get(at).map_or(0, |(from, _)| from.line.get() as u32);
            instrs[start] = Some(Instr { op, arg, at: at as u32, next: next as u32, line, is_target: false });
            (start, arg) = (next, 0);
        }
        at = next;
    }
    instrs
}

/// Which instructions control can reach from `start`, without an exception and without leaving `range`.
pub(crate) fn reachable(instrs: &[Option<Instr>], start: u32, range: &RangeInclusive<u32>) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; instrs.len()], vec![start]);
    while let Some(pc) = pending.pop() {
        if let Some(Some(instr)) = instrs.get(pc as usize).filter(|_| range.contains(&pc))
            && !std::mem::replace(&mut reached[pc as usize], true)
        {
            pending.extend(instr.successors());
        }
    }
    reached
}

/// Exception handlers lie at the end of the code, and their jumps back would stretch a loop over all that follows it.
fn loops(instrs: &[Option<Instr>], ordinary: &[bool]) -> Vec<RangeInclusive<u32>> {
    let mut ends = std::collections::BTreeMap::new();
    for (pc, instr) in instrs.iter().enumerate() {
        let header = instr.filter(|it| it.op == Opcode::JumpBackward).and_then(|it| it.target());
        if let Some(header) = header.filter(|&header| ordinary[header as usize] == ordinary[pc]) {
            ends.insert(header, pc as u32);
        }
    }
    // A loop whose last back edge comes before the end of an inner loop still holds that loop.
    let mut loops: Vec<RangeInclusive<u32>> = Vec::new();
    for (start, end) in ends.into_iter().rev() {
        let inner =
            loops.iter().rev().fold(end, |end, inner| if *inner.start() <= end { end.max(*inner.end()) } else { end });
        loops.push(start..=inner);
    }
    loops.reverse();
    loops
}

fn decode_constant<C: VmConstant>(constant: BorrowedConstant<'_, C>) -> Constant {
    let inner = |element: &C| decode_constant(element.borrow_constant());
    match constant {
        BorrowedConstant::None => Constant::None,
        BorrowedConstant::Ellipsis => Constant::Ellipsis,
        BorrowedConstant::Boolean { value } => Constant::Bool(value),
        BorrowedConstant::Integer { value } => i128::try_from(value).map_or(Constant::Other, Constant::Int),
        BorrowedConstant::Float { value } => Constant::Float(value),
        BorrowedConstant::Complex { value } => Constant::Complex(value.re, value.im),
        BorrowedConstant::Str { value } => {
            value.as_str().map_or(Constant::Other, |text| Constant::Text(text.to_owned()))
        }
        BorrowedConstant::Tuple { elements } => Constant::Tuple(elements.iter().map(inner).collect()),
        BorrowedConstant::Slice { elements } => Constant::Slice(Box::new(elements.each_ref().map(inner))),
        _ => Constant::Other,
    }
}
