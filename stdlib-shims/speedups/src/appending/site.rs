//! The `+` or `+=` that the interpreter is running, and the variable that its result goes to.

use std::sync::OnceLock;

use pyp_layout::Frame;
use pyp_stdlib_shims::{NEVER, never_specialise};
use rustpython_vm::builtins::{PyCode, PyStr, PyStrInterned};
use rustpython_vm::bytecode::{BinaryOperator, Instruction, Opcode};
use rustpython_vm::{AsObject, Py, PyObject};

pub(super) enum Target {
    Local(usize),
    Cell(usize),
    Global(&'static PyStrInterned),
    /// In a module or the body of a class.
    Name(&'static PyStrInterned),
}

pub(super) struct Site<'a> {
    frame: Frame<'a>,
    code: &'a Py<PyCode>,
    index: usize,
    is_in_place: bool,
}

impl<'a> Site<'a> {
    /// `None` if the innermost frame is running any other instruction.
    ///
    /// # Safety
    /// That frame must be paused for `'a`.
    pub(super) unsafe fn current() -> Option<Self> {
        // SAFETY: the caller's promise.
        let frame = unsafe { Frame::current() }?;
        let code = frame.public().code();
        let next = frame.position() as usize;
        let index = next.checked_sub(1).filter(|_| next < code.instructions.len())?;
        // A frame rests on an empty cache only while it runs the instruction before. Anywhere else, the unit before
        // may be a cache that looks like an instruction.
        if byte_at(code, next) != u8::from(Instruction::Cache) || byte_at(code, index) != u8::from(Opcode::BinaryOp) {
            return None;
        }
        let is_in_place = match BinaryOperator::try_from(u32::from(u8::from(code.instructions.read_arg(index)))).ok()? {
            BinaryOperator::InplaceAdd => true,
            BinaryOperator::Add => false,
            _ => return None,
        };
        Some(Self { frame, code, index, is_in_place })
    }

    /// Stops `s = s + piece` from turning into the VM's own form for strings, which copies and calls no slot.
    /// `+=` never does.
    pub(super) fn keep_general(&self, text: &Py<PyStr>) {
        if !self.is_in_place
            && self.code.instructions.read_adaptive_counter(self.index + 1) != NEVER
            && let Some(target) = self.target()
            && !matches!(target, Target::Local(index) if !self.local(index).is_some_and(|value| value.is(text)))
        {
            never_specialise(self.code, self.index, self.code.instructions.read_op(self.index).deoptimize());
        }
    }

    pub(super) fn target(&self) -> Option<Target> {
        let (op, argument) = instructions(self.code, self.index..self.code.instructions.len()).nth(1)?;
        Some(match op {
            Instruction::StoreFast { .. } => Target::Local(argument),
            Instruction::StoreFastLoadFast { .. } | Instruction::StoreFastStoreFast { .. } => {
                Target::Local(argument >> 4)
            }
            Instruction::StoreDeref { .. } => Target::Cell(argument),
            Instruction::StoreGlobal { .. } => Target::Global(self.code.names[argument]),
            Instruction::StoreName { .. } => Target::Name(self.code.names[argument]),
            _ => return None,
        })
    }

    /// Whether the left operand could be borrowed from this local. Nothing borrowed is on the stack across a jump.
    pub(super) fn may_have_borrowed(&self, local: usize) -> bool {
        instructions(self.code, 0..self.index).fold(false, |may_have, (op, argument)| match op {
            Instruction::LoadFastBorrow { .. } => may_have || argument == local,
            Instruction::LoadFastBorrowLoadFastBorrow { .. } => {
                may_have || [argument >> 4, argument & 15].contains(&local)
            }
            // Monitoring puts these in the place of any instruction.
            Instruction::InstrumentedLine | Instruction::InstrumentedInstruction => true,
            _ => may_have && !op.has_jump(),
        })
    }

    pub(super) fn local(&self, index: usize) -> Option<&'a PyObject> {
        static IS_KNOWN_LAYOUT: OnceLock<bool> = OnceLock::new();
        IS_KNOWN_LAYOUT.get_or_init(|| self.frame.check().is_ok()).then(|| self.frame.local(index))?
    }

    pub(super) fn globals(&self) -> &'a PyObject {
        self.frame.public().globals().as_object()
    }

    pub(super) fn namespace(&self) -> Option<&'a PyObject> {
        Some(self.frame.public().locals.get()?.obj())
    }
}

/// The opcode's byte in a unit that may be a cache, and so hold any value.
fn byte_at(code: &Py<PyCode>, index: usize) -> u8 {
    code.instructions.read_cache_u16(index).to_ne_bytes()[0]
}

/// The instructions that start in `units`, in their general forms, each with its whole argument.
fn instructions(code: &Py<PyCode>, mut units: std::ops::Range<usize>) -> impl Iterator<Item = (Instruction, usize)> {
    std::iter::from_fn(move || {
        let mut argument = 0;
        loop {
            let index = units.next()?;
            let op = code.instructions.read_op(index).deoptimize();
            argument = argument << 8 | usize::from(u8::from(code.instructions.read_arg(index)));
            units.start += op.cache_entries();
            if !matches!(op, Instruction::ExtendedArg) {
                return Some((op, argument));
            }
        }
    })
}
