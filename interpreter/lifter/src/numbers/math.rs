//! The builtins and the functions of `math` that take numbers.

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};
use rustpython_compiler_core::bytecode::BinaryOperator;

use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter, Stop};
use crate::profile::Doubt;
use crate::types::{SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    /// All the arguments are numbers. `None` if there is no fast form.
    pub(crate) fn numeric_builtin(&mut self, builtin: Builtin, args: &[Val]) -> Flow<Option<Val>> {
        use Builtin::*;
        Ok(Some(match (builtin, args) {
            (Abs, &[Val::Float(x)]) => Val::Float(self.change_sign(Unary::FAbs, x)),
            (Abs, &[Val::Number { is_int, value }]) => {
                Val::Number { is_int, value: self.change_sign(Unary::FAbs, value) }
            }
            (Abs, [word @ Val::Word(_)]) => word.clone(),
            (Abs, &[Val::Complex(x, y)]) => {
                let size = self.math(Math::Hypot, &[x, y]);
                Val::Float(self.finite(size)?)
            }
            (Cmath(function), _) => return self.cmath(function, args),
            (Complex, [complex @ Val::Complex(..)]) => complex.clone(),
            (IsInteger, &[Val::Float(x)]) => {
                let (whole, is_finite) = (self.unary(Unary::Trunc, x), self.unary(Unary::IsFinite, x));
                let is_whole = self.binary(Binary::FEq, x, whole);
                Val::Bool(self.and(is_whole, is_finite))
            }
            (IsInteger, _) => return Ok(None),
            (Conjugate, &[Val::Complex(x, y)]) => Val::Complex(x, self.unary(Unary::FNeg, y)),
            (Pow, [base, exponent]) => return self.arithmetic(BinaryOperator::Power, base, exponent),
            (Divmod, [a, b]) if a.is_real() && b.is_real() => {
                let parts = [
                    self.arithmetic(BinaryOperator::FloorDivide, a, b)?,
                    self.arithmetic(BinaryOperator::Remainder, a, b)?,
                ];
                let [Some(quotient), Some(remainder)] = parts else { return Ok(None) };
                Val::tuple([quotient, remainder])
            }
            (Int | Trunc | Floor | Ceil | Round, [int @ (Val::Int(_) | Val::Word(_) | Val::Big(..))]) => int.clone(),
            (Round, [number @ Val::Number { .. }, _]) => return Err(Stop::Split(number.clone())),
            (Round, &[Val::Float(x), Val::Int(digits)]) => {
                let (modest, x) = (self.between(digits, 0, 22), self.finite(x)?);
                self.guard(modest, Doubt::Unusual)?;
                Val::Float(self.math(Math::RoundDigits, &[x, digits]))
            }
            (Ldexp, &[ref x, Val::Int(exponent)]) if let Some(x) = self.as_float(x)? => {
                // The power is a float, so the product is rounded only once.
                let modest = self.between(exponent, -1022, 1023);
                let exponent = self.guard_value(modest, exponent, Doubt::Unusual)?;
                let biased = self.with_int(Binary::Add, exponent, 1023);
                let bits = self.with_int(Binary::Shl, biased, 52);
                let power = self.unary(Unary::FromBits, bits);
                let product = self.fmul(x, power);
                Val::Float(self.finite(product)?)
            }
            (Abs | Pow | Gcd | Isqrt | BitLength | BitCount | Chr | Comb | Factorial | Lcm | Perm, _) => {
                let ints = args.iter().map(|arg| self.as_index(arg)).collect::<Flow<Option<Vec<_>>>>()?;
                return ints.map_or(Ok(None), |ints| self.of_ints(builtin, &ints));
            }
            _ => {
                let floats = args.iter().map(|arg| self.as_float(arg)).collect::<Flow<Option<Vec<_>>>>()?;
                return floats.map_or(Ok(None), |floats| self.of_floats(builtin, &floats));
            }
        }))
    }

    /// `math.dist`, which is `math.hypot` of the differences between the coordinates as floats.
    pub(crate) fn distance(&mut self, p: &[Val], q: &[Val]) -> Flow<Option<Val>> {
        let differences = p.iter().zip(q).map(|(a, b)| self.difference(a, b)).collect::<Flow<Option<Vec<_>>>>()?;
        differences.map_or(Ok(None), |differences| self.of_floats(Builtin::Hypot, &differences))
    }

    /// The same for two lists or long tuples of numbers. A third difference of zero changes no bit.
    pub(crate) fn distance_of_sequences(&mut self, p: &Val, q: &Val) -> Flow<Option<Val>> {
        let has_numbers = |val: &Val| {
            matches!(*val, Val::Seq(SeqKind::List | SeqKind::Tuple, class, _)
                if matches!(self.profile.classes.get(class).element, Type::Int | Type::Float | Type::Number))
        };
        if !has_numbers(p) || !has_numbers(q) {
            return Ok(None);
        }
        let (len, other) = (self.length(p)?, self.length(q)?);
        let (is_short, is_same) = (self.between(len, 2, 3), self.eq(len, other));
        let (fits, last) = (self.and(is_short, is_same), self.with_int(Binary::Sub, len, 1));
        let mut differences = Vec::new();
        for index in [self.int(0), self.int(1), last] {
            let index = self.guard_value(fits, index, Doubt::Unusual)?;
            let (a, b) = (self.item(p, index)?, self.item(q, index)?);
            differences.extend(self.difference(&a, &b)?);
        }
        let (is_flat, zero) = (self.with_int(Binary::Eq, len, 2), self.float(0.0));
        differences[2] = self.select(is_flat, zero, differences[2]);
        self.of_floats(Builtin::Hypot, &differences)
    }

    fn difference(&mut self, a: &Val, b: &Val) -> Flow<Option<Value>> {
        let (a, b) = (self.real(a)?, self.real(b)?);
        Ok(a.zip(b).map(|(a, b)| self.binary(Binary::FSub, a, b)))
    }

    fn real(&mut self, val: &Val) -> Flow<Option<Value>> {
        let val = self.narrow(val)?;
        if val.is_real() { self.as_float(&val) } else { Ok(None) }
    }

    pub(crate) fn is_close(&mut self, arguments: &Arguments) -> Flow<Option<Val>> {
        let floats = arguments.values.iter().map(|val| self.real(val)).collect::<Flow<Option<Vec<_>>>>()?;
        let Some([a, b, given @ ..]) = floats.as_deref().filter(|it| it.len() == 2 + arguments.keywords.len()) else {
            return Ok(None);
        };
        let (zero, mut relative, mut absolute) = (self.float(0.0), self.float(1e-9), self.float(0.0));
        for (keyword, &tolerance) in arguments.keywords.iter().zip(given) {
            *match keyword.as_str() {
                "rel_tol" => &mut relative,
                "abs_tol" => &mut absolute,
                _ => return Ok(None),
            } = tolerance;
            let is_valid = self.binary(Binary::FLe, zero, tolerance);
            self.guard(is_valid, Doubt::Unusual)?;
        }
        let gap = self.fsub(*b, *a);
        let gap = self.unary(Unary::FAbs, gap);
        let (mut is_near, mut are_finite) = (self.binary(Binary::FLe, gap, absolute), self.bool(true));
        for x in [*a, *b] {
            let share = self.fmul(relative, x);
            let (share, is_finite) = (self.unary(Unary::FAbs, share), self.unary(Unary::IsFinite, x));
            let is_within = self.binary(Binary::FLe, gap, share);
            (is_near, are_finite) = (self.or(is_near, is_within), self.and(are_finite, is_finite));
        }
        let (is_equal, is_close) = (self.binary(Binary::FEq, *a, *b), self.and(is_near, are_finite));
        Ok(Some(Val::Bool(self.or(is_equal, is_close))))
    }

    fn of_ints(&mut self, builtin: Builtin, args: &[Value]) -> Flow<Option<Val>> {
        let zero = self.int(0);
        Ok(Some(Val::Int(match (builtin, args) {
            (Builtin::Abs | Builtin::BitLength | Builtin::BitCount, &[x]) => {
                let ordinary = self.with_int(Binary::Ne, x, i64::MIN);
                self.guard(ordinary, Doubt::Unusual)?;
                let minus = self.sub(zero, x);
                let size = self.max(x, minus);
                let size = self.emit(Op::Within(0, i64::MAX), &[size], Ty::Int);
                match builtin {
                    Builtin::Abs => size,
                    Builtin::BitCount => self.unary(Unary::CountOnes, size),
                    _ => {
                        let (all, unused) = (self.int(64), self.unary(Unary::LeadingZeros, size));
                        self.sub(all, unused)
                    }
                }
            }
            (Builtin::Pow, &[base, exponent, modulus]) => {
                let (exponent, positive) = (self.natural(exponent, Doubt::Unusual)?, self.lt(zero, modulus));
                self.guard(positive, Doubt::Unusual)?;
                self.math(Math::PowMod, &[base, exponent, modulus])
            }
            (Builtin::Gcd, [_, _]) => {
                let divisor = self.math(Math::Gcd, args);
                self.natural(divisor, Doubt::Unusual)?
            }
            (Builtin::Isqrt, &[x]) => {
                let x = self.natural(x, Doubt::Raises)?;
                let root = self.math(Math::Isqrt, &[x]);
                self.emit(Op::Within(0, u32::MAX.into()), &[root], Ty::Int)
            }
            (Builtin::Chr, &[code]) => {
                let valid = self.between(code, 0, u32::from(char::MAX).into());
                return self.guard_value(valid, code, Doubt::Raises).map(|code| Some(Val::Char(code)));
            }
            _ => return Ok(self.counting(builtin, args)?.map(Val::Int)),
        })))
    }

    fn of_floats(&mut self, builtin: Builtin, args: &[Value]) -> Flow<Option<Val>> {
        use Builtin::*;
        let zero = self.float(0.0);
        let whole = |this: &mut Self, op, x| {
            let x = this.unary(op, x);
            this.truncate(x).map(|int| Some(Val::Int(int)))
        };
        let result = match (builtin, args) {
            (Int | Trunc, &[x]) => return self.truncate(x).map(|int| Some(Val::Int(int))),
            (Floor, &[x]) => return whole(self, Unary::Floor, x),
            (Ceil, &[x]) => return whole(self, Unary::Ceil, x),
            (Round, &[x]) => return whole(self, Unary::Nearest, x),
            (Complex, &[x]) => Val::Complex(x, zero),
            (Complex, &[x, y]) => Val::Complex(x, y),
            (Float, &[x]) => Val::Float(x),
            (IsNan, &[x]) => Val::Bool(self.binary(Binary::FNe, x, x)),
            (IsFinite, &[x]) => Val::Bool(self.unary(Unary::IsFinite, x)),
            (IsInf, &[x]) => {
                let size = self.unary(Unary::FAbs, x);
                Val::Bool(self.with_float(Binary::FEq, size, f64::INFINITY))
            }
            (Fabs, &[x]) => Val::Float(self.change_sign(Unary::FAbs, x)),
            (CopySign, &[x, y]) => {
                let signed = self.binary(Binary::CopySign, x, y);
                Val::Float(self.renewed(signed, x))
            }
            (Radians, &[x]) => Val::Float(self.with_float(Binary::FMul, x, std::f64::consts::PI / 180.0)),
            (Degrees, &[x]) => Val::Float(self.with_float(Binary::FMul, x, 180.0 / std::f64::consts::PI)),
            (Sqrt, &[x]) => {
                let in_domain = self.binary(Binary::FLe, zero, x);
                self.guard(in_domain, Doubt::Unusual)?;
                Val::Float(self.unary(Unary::Sqrt, x))
            }
            (Modf, &[x]) => {
                let x = self.finite(x)?;
                let whole = self.unary(Unary::Trunc, x);
                let rest = self.fsub(x, whole);
                Val::tuple([self.binary(Binary::CopySign, rest, x), whole].map(Val::Float))
            }
            (Frexp, &[x]) => self.split_exponent(x)?,
            (Libm(Math::Pow), &[x, y]) => Val::Float(self.power(x, y)?),
            _ => {
                let Some(result) = self.routine(builtin, args)? else { return Ok(None) };
                Val::Float(self.finite(result)?)
            }
        };
        Ok(Some(result))
    }

    /// `math.frexp`, of a normal float or a zero.
    fn split_exponent(&mut self, x: Value) -> Flow<Val> {
        const FIELD: i64 = 0x7ff << 52;
        let (bits, is_zero) = (self.unary(Unary::Bits, x), self.with_float(Binary::FEq, x, 0.0));
        let field = self.with_int(Binary::And, bits, FIELD);
        let is_normal = self.between(field, 1, FIELD - 1);
        let is_plain = self.or(is_normal, is_zero);
        self.guard(is_plain, Doubt::Unusual)?;
        let (rest, biased) = (self.with_int(Binary::And, bits, !FIELD), self.with_int(Binary::Shr, field, 52));
        let (half, exponent) = (self.with_int(Binary::Or, rest, 1022 << 52), self.with_int(Binary::Sub, biased, 1022));
        let (fraction, zero) = (self.unary(Unary::FromBits, half), self.int(0));
        Ok(Val::tuple([Val::Float(self.select(is_zero, x, fraction)), Val::Int(self.select(is_zero, zero, exponent))]))
    }

    /// The functions that are right wherever their result is finite.
    fn routine(&mut self, builtin: Builtin, args: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (builtin, args) {
            (Builtin::Fma, [_, _, _]) => self.emit(Op::Fma, args, Ty::Float),
            (Builtin::Hypot, [_, _]) => self.math(Math::Norm2, args),
            (Builtin::Hypot, [_, _, _]) => self.math(Math::Norm3, args),
            (Builtin::Log, [_]) => self.math(Math::Log, args),
            (Builtin::Log, &[x, base]) => {
                let (top, bottom) = (self.math(Math::Log, &[x]), self.math(Math::Log, &[base]));
                let bottom = self.finite(bottom)?;
                self.fdiv(top, bottom)
            }
            (Builtin::Libm(routine), _) if routine.signature().0.len() == args.len() => self.math(routine, args),
            _ => return Ok(None),
        }))
    }
}
