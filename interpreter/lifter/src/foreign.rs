//! Calls to the pure functions of the program that embeds pyp.
//!
//! All go through one routine, which takes the function's address and the bits of its arguments. Where the function
//! has no answer, the interpreter calls it again, and raises.

use pyp_analyzer::ir::{Binary, Emit, Math, Routine, Ty, Unary, Value};

use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter};
use crate::profile::Doubt;
use crate::value::Val;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub routine: &'static Routine,
    pub address: usize,
    /// Those that it lacks are `Ty::Unit`.
    pub parameters: [Ty; Self::MOST_PARAMETERS],
    pub result: Ty,
}

impl Foreign {
    pub const MOST_PARAMETERS: usize = 6;
    /// What the routine gives for no answer: a signalling NaN, and an unlikely integer.
    pub const FAILED: i64 = 0x7ff4_5a17_c3e9_b6d1;
}

impl Lifter<'_> {
    /// `None` unless the arguments are plainly of the types that the function takes.
    pub(crate) fn foreign_call(&mut self, function: Foreign, arguments: &Arguments) -> Flow<Option<Val>> {
        let parameters = function.parameters.into_iter().filter(|&ty| ty != Ty::Unit);
        if !arguments.keywords.is_empty() || arguments.values.len() != parameters.clone().count() {
            return Ok(None);
        }
        let mut words = vec![self.int(function.address as i64)];
        for (argument, ty) in arguments.values.iter().zip(parameters) {
            let Some(word) = self.foreign_word(argument, ty)? else { return Ok(None) };
            words.push(word);
        }
        words.resize(1 + Foreign::MOST_PARAMETERS, self.int(0));
        let word = self.math(Math::Other(function.routine), &words);
        let has_answer = self.with_int(Binary::Ne, word, Foreign::FAILED);
        self.guard(has_answer, Doubt::Raises)?;
        Ok(Some(match function.result {
            Ty::Float => Val::Float(self.unary(Unary::FromBits, word)),
            Ty::Bool => Val::Bool(self.with_int(Binary::Ne, word, 0)),
            _ => Val::Int(word),
        }))
    }

    fn foreign_word(&mut self, argument: &Val, ty: Ty) -> Flow<Option<Value>> {
        let argument = self.resolve(argument);
        let argument = self.narrow(&argument)?;
        Ok(match (ty, &argument) {
            (Ty::Bool, &Val::Bool(truth)) => Some(self.unary(Unary::FromBool, truth)),
            (Ty::Int, _) => self.as_index(&argument)?,
            (Ty::Float, _) => {
                let float = match self.as_float(&argument)? {
                    None => self.as_index(&argument)?.map(|int| self.unary(Unary::ToFloat, int)),
                    float => float,
                };
                float.map(|float| self.unary(Unary::Bits, float))
            }
            _ => None,
        })
    }
}
