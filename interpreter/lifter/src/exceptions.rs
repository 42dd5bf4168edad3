//! Exceptions that compiled code both raises and catches.
//!
//! No exception is made, though its attributes may be a virtual instance. A virtual object stands for it, and no state that holds one may be handed back. So until the
//! handler is done with it, every guard goes back to before the instruction that raised, and the interpreter raises it
//! for real. A handler that needs a later state is left to the interpreter.

use pyp_analyzer::ir::{Emit, Value};
use rustpython_compiler_core::bytecode::Opcode;

use crate::calls::Arguments;
use crate::code::Instr;
use crate::lifter::{Flow, Lifter, Stop, raises, unsupported};
use crate::live::{Fact, Path, Step};
use crate::profile::Doubt;
use crate::state::{Link, Object, State};
use crate::value::Val;

impl Lifter<'_> {
    /// Goes on where `condition` holds. Elsewhere the instruction raises the built-in exception with this name.
    pub(crate) fn raise_unless(&mut self, condition: Value, error: &'static str) -> Flow {
        let class = self.path(Step::Prelude(error));
        match self.catcher(class) {
            Some(_) if self.learned(Doubt::Caught) => {
                self.forked = true;
                self.unless(condition, |this| this.raise(class, Val::None))
            }
            Some(_) => self.guard(condition, Doubt::Caught),
            None => self.guard(condition, Doubt::Raises),
        }
    }

    /// Whether a handler that compiled code can run is in force.
    pub(crate) fn may_catch(&mut self, error: &'static str) -> bool {
        let class = self.path(Step::Prelude(error));
        self.catcher(class).is_some()
    }

    /// If this call of a class is the operand of a `raise`, it is never made, or only its `__init__` is run.
    pub(crate) fn raise_new(&mut self, class: Path, arguments: &Arguments, operands: usize) -> Flow {
        let next = self.current().next;
        let is_raised = self.current_code().at(next).is_some_and(|it| it.op == Opcode::RaiseVarargs && it.arg == 1);
        if is_raised && self.fact(class, Fact::InitialisedError) {
            self.expect_catcher(class)?;
            return self.make_error(class, arguments, operands);
        }
        if is_raised && arguments.keywords.is_empty() { self.raise(class, Val::None) } else { Ok(()) }
    }

    pub(crate) fn execute_in_handler(&mut self, instr: Instr) -> Flow {
        let raised = |this: &Self, depth| match this.peek(depth) {
            Val::Virtual(id) if let Object::Raised(class, ..) = this.state.objects[id] => Ok(class),
            _ => unsupported("handling an exception that the interpreter raised"),
        };
        match instr.op {
            Opcode::RaiseVarargs if let (1, Some(&Val::Entry(class))) = (instr.arg, self.state.top().stack.last()) => {
                self.raise(class, Val::None)
            }
            Opcode::RaiseVarargs
                if instr.arg == 1
                    && let Some(id) = self.instance(&self.peek(0)).filter(|&id| self.birth_of(id).is_error) =>
            {
                // One that is kept elsewhere too needs an identity and a traceback.
                if self.state.is_shared(id) { raises() } else { self.raise(self.birth_of(id).class, Val::Virtual(id)) }
            }
            // It stands for the exception that was being handled before, too.
            Opcode::PushExcInfo => raised(self, 0).and_then(|_| self.replace(0, [self.peek(0)])),
            Opcode::PopExcept => raised(self, 0).and_then(|_| self.replace(1, [])),
            Opcode::CheckExcMatch => {
                let matches = raised(self, 1).and_then(|class| self.is_among_errors(class, &self.peek(0)))?;
                let matches = Val::Bool(self.bool(matches));
                self.replace(1, [matches])
            }
            _ => raises(),
        }
    }

    fn is_among_errors(&mut self, class: Path, classes: &Val) -> Flow<bool> {
        let base = self.path(Step::Prelude("BaseException"));
        let mut matches = false;
        for one in if let Val::Tuple(all) = classes { all } else { std::slice::from_ref(classes) } {
            match *one {
                Val::Entry(one) if self.fact(one, Fact::Derives(base)) => {
                    matches |= self.fact(class, Fact::Derives(one))
                }
                _ => return unsupported("this `except` clause"),
            }
        }
        Ok(matches)
    }

    /// Gives the index of the frame that has the handler, once the exception has been seen to happen.
    fn expect_catcher(&mut self, class: Path) -> Flow<usize> {
        let Some(depth) = self.catcher(class) else { return raises() };
        if self.learned(Doubt::Caught) { Ok(depth) } else { Err(Stop::HandBack(Doubt::Caught)) }
    }

    fn raise(&mut self, class: Path, instance: Val) -> Flow {
        let depth = match instance {
            Val::None => Some(self.expect_catcher(class)?).filter(|_| self.fact(class, Fact::PlainError)),
            _ => self.catcher(class),
        };
        let Some(depth) = depth else { return raises() };
        self.ensure_checkpoint();
        let spot = self.state.top().spot();
        let ends_loop = self.state.frames.drain(depth + 1..).next().is_some_and(|it| it.link == Link::Next);
        let (instr, stop) = (self.current(), self.path(Step::Prelude("StopIteration")));
        if ends_loop && self.fact(class, Fact::Derives(stop)) {
            return self.jump(instr.target().expect("a `FOR_ITER` jumps"));
        }
        let handler = self.current_code().handler(instr).expect("the catcher has one");
        let (raised, position) =
            (self.state.create(Object::Raised(class, spot, instance)), Val::Int(self.int(instr.at.into())));
        let frame = self.state.top_mut();
        frame.stack.truncate(handler.depth.into());
        frame.stack.extend(handler.push_lasti.then_some(position).into_iter().chain([raised]));
        frame.caught_at = Some(frame.place());
        self.jump(handler.target)
    }

    /// The index of the frame in which an exception from the current instruction would stop.
    fn catcher(&mut self, class: Path) -> Option<usize> {
        if self.hints.uncaught.contains(&self.state.top().spot()) || self.is_restartable() || self.is_handling() {
            return None;
        }
        let stop = self.path(Step::Prelude("StopIteration"));
        for depth in (usize::from(self.is_in_helper())..self.state.frames.len()).rev() {
            let (spot, link) = (self.state.frames[depth].spot(), self.state.frames[depth].link);
            let code = self.code(spot.code);
            if let Some(handler) = code.handler(code.at(spot.pc)?) {
                return (code.at(handler.target)?.op == Opcode::PushExcInfo).then_some(depth);
            }
            match link {
                Link::Next if self.fact(class, Fact::Derives(stop)) => return Some(depth - 1),
                Link::Root | Link::Generator(_) | Link::Step => return None,
                _ => {}
            }
        }
        None
    }

    /// Whether the state holds an exception, and so cannot be handed back.
    pub(crate) fn is_handling(&self) -> bool {
        self.state.raised().is_some()
    }

    /// Has the next pass leave the exception that this state holds, if any, to the interpreter.
    pub(crate) fn refuse_handler(&mut self, state: &State) {
        if let Some(spot) = state.raised() {
            self.hints.uncaught.insert(spot);
            self.stale = true;
        }
    }
}
