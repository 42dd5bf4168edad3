//! Leaves an operation to the host, and guesses what it will give.

use pyp_analyzer::ir::{Binary, Class, Emit, Op, Ty, Value};

use crate::lifter::{Flow, Lifter, Stop, unsupported};
use crate::live::{Example, Sample};
use crate::profile::Doubt;
use crate::region::{HostOp, HostSite};
use crate::types::{SeqKind, Type};
use crate::value::Val;

/// More instructions than this between two operations are likely to lie on several paths.
const MOST_BETWEEN: u32 = 30;

/// A first guess at a result. A wrong one costs one more compilation.
#[derive(Clone)]
pub(crate) enum Guess {
    Type(Type),
    From(Val, Sample),
}

/// What an operation does besides giving its result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doing {
    /// It can be repeated.
    Nothing,
    /// Something that must happen once. Its instruction pops this many operands.
    Once(usize),
    /// The same, to its second operand, a native sequence of this class.
    Changing(usize, Class),
}

impl Lifter<'_> {
    /// An operation that has no effect, and whose result has a known type.
    pub(crate) fn host_with_result(&mut self, op: HostOp, operands: &[Val], result: Type) -> Flow<Val> {
        self.emit_host(op, operands, result, Doing::Nothing)
    }

    /// An operation that has an effect and no result.
    pub(crate) fn host_statement(&mut self, op: HostOp, operands: &[Val]) -> Flow {
        self.host_effect(op, operands, Type::None).map(drop)
    }

    /// An operation that has an effect, and whose result has a known type.
    pub(crate) fn host_effect(&mut self, op: HostOp, operands: &[Val], result: Type) -> Flow<Val> {
        let result = self.emit_host(op, operands, result, Doing::Nothing)?;
        self.side_effect();
        Ok(result)
    }

    pub(crate) fn host(&mut self, op: HostOp, operands: &[Val], guess: Guess, doing: Doing) -> Flow<Val> {
        let mut ty = self.profile.results.get(&self.host_origin(op)).cloned().unwrap_or_default();
        match guess {
            Guess::Type(guess) if ty == Type::Never || ty == guess => ty = guess,
            // Examples last for one compilation, so a handle's is fetched again.
            Guess::From(val, sample) if ty == Type::Never || ty.any(&|part| matches!(part, Type::Object(_))) => {
                let example = self.example_of(&val);
                self.live.guess(example, sample, &mut ty, &mut self.profile.classes);
            }
            _ => {}
        }
        if ty == Type::Never && self.profile.impatient {
            ty = Type::Any;
        }
        self.profile.results.insert(self.host_origin(op), ty.clone());
        if op == HostOp::Next {
            ty = Type::Union([Type::Unbound].iter().chain(ty.alternatives()).cloned().collect());
        }
        self.emit_host(op, operands, ty, doing)
    }

    pub(crate) fn example_of(&mut self, val: &Val) -> Example {
        match *val {
            Val::Object(_, example) => example,
            Val::Entry(path) => self.live.example(&self.profile.paths, path),
            _ => Example::default(),
        }
    }

    pub(crate) fn text_type(&self) -> Type {
        Type::Seq(SeqKind::Str, self.profile.classes.text())
    }

    fn host_origin(&self, op: HostOp) -> crate::profile::Origin {
        self.origin((op == HostOp::Convert).into())
    }

    fn emit_host(&mut self, op: HostOp, operands: &[Val], result: Type, doing: Doing) -> Flow<Val> {
        let real = |val| self.escaped(val).and_then(|val| self.with_real_views(&val));
        let mut operands = operands.iter().map(real).collect::<Flow<Vec<_>>>()?;
        if doing != Doing::Nothing && self.is_handling() {
            return unsupported("this operation in an `except` clause");
        }
        if operands.iter().any(Val::holds_virtual) {
            return unsupported("passing on a generator, an iterator or a closure");
        }
        let mut words = Vec::new();
        if op.sees_identity() {
            let numbers = operands.iter_mut().filter(|it| !matches!(it, Val::Array(_)));
            numbers.for_each(|operand| *operand = self.identified(operand));
        }
        let changed = if let Doing::Changing(_, class) = doing { Some(class) } else { None };
        if changed.is_some() {
            words.extend(operands[1].words());
        }
        for operand in &mut operands {
            *operand = operand.map_words(&mut |word| {
                words.push(word);
                Value::from_u32(words.len() as u32 - 1)
            });
        }
        let completion = match doing {
            Doing::Nothing => None,
            Doing::Once(pops) | Doing::Changing(pops, _) => Some((pops, self.current().next)),
        };
        if completion.is_some() {
            self.checkpoint = None;
        }
        let site = self.hosts.len() as u32;
        self.hosts.push(HostSite {
            op,
            operands,
            result: result.clone(),
            origin: self.host_origin(op),
            completion,
            changes: changed.is_some(),
            instructions: std::mem::take(&mut self.unhosted).min(MOST_BETWEEN),
        });

        let status = self.emit(Op::Host(site, changed), &words, Ty::Int);
        if completion.is_some() {
            self.note_effect();
        }
        let outputs: Vec<_> =
            result.words().iter().zip(0..).map(|(it, word)| self.emit(Op::Output(word), &[status], it.ty())).collect();
        if result == Type::Never {
            let exit = self.exit(Doubt::Host(site));
            self.end(pyp_analyzer::ir::End::Exit(exit));
            return Err(Stop::Ended);
        }
        let done = self.with_int(Binary::Eq, status, 0);
        self.guard(done, Doubt::Host(site))?;
        if completion.is_some() {
            self.side_effect();
        }
        Ok(Val::assemble(&result, &self.profile.classes, &mut outputs.into_iter()))
    }
}
