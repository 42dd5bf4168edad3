//! Pure C functions that a front end adds to the IR's own.

use super::Ty;

/// A function that is total, and whose result depends on its operands alone. No two have the same name.
#[derive(Debug)]
pub struct Routine {
    pub name: &'static str,
    pub function: Function,
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Float1(extern "C" fn(f64) -> f64),
    Float2(extern "C" fn(f64, f64) -> f64),
    Float4(extern "C" fn(f64, f64, f64, f64) -> f64),
    FloatInt(extern "C" fn(f64, i64) -> f64),
    Int2(extern "C" fn(i64, i64) -> i64),
}

impl Routine {
    /// The operands' types and the result's.
    pub fn signature(&self) -> (&'static [Ty], Ty) {
        use Ty::{Float, Int};
        match self.function {
            Function::Float1(_) => (&[Float], Float),
            Function::Float2(_) => (&[Float; 2], Float),
            Function::Float4(_) => (&[Float; 4], Float),
            Function::FloatInt(_) => (&[Float, Int], Float),
            Function::Int2(_) => (&[Int; 2], Int),
        }
    }

    pub fn address(&self) -> *const () {
        match self.function {
            Function::Float1(function) => function as *const (),
            Function::Float2(function) => function as *const (),
            Function::Float4(function) => function as *const (),
            Function::FloatInt(function) => function as *const (),
            Function::Int2(function) => function as *const (),
        }
    }
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Routine {}

impl std::hash::Hash for Routine {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
