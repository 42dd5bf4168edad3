//! Pure C functions beyond the IR's own: pyp's transcendentals, and those that a front end adds.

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
    Int7(unsafe extern "C" fn(i64, i64, i64, i64, i64, i64, i64) -> i64),
}

/// These have vector forms, and now and then differ from C's in the last bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Quick {
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Pow,
    Sinh,
    Cosh,
    Tanh,
    Atan,
    Atan2,
    /// These two are only for results that will be rounded to an `f32`.
    ShortSin,
    ShortCos,
}

impl Quick {
    pub const fn operands(self) -> usize {
        if matches!(self, Quick::Pow | Quick::Atan2) { 2 } else { 1 }
    }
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
            Function::Int7(_) => (&[Int; 7], Int),
        }
    }

    pub fn address(&self) -> *const () {
        match self.function {
            Function::Float1(function) => function as *const (),
            Function::Float2(function) => function as *const (),
            Function::Float4(function) => function as *const (),
            Function::FloatInt(function) => function as *const (),
            Function::Int2(function) => function as *const (),
            Function::Int7(function) => function as *const (),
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
