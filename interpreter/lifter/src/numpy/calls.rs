//! Fast forms of NumPy's functions and methods, and of Python's builtins on NumPy's values.

use pyp_analyzer::ir::{Binary, Emit, Op, SeqOp};
use pyp_ufuncs::{DType, Element, Kind, Operand, Ufunc, result_type};

use super::blends::loosened;
use super::form::{ArrayType, MOST_AXES, Tag};
use super::loops::Source;
use super::views::SHORT;
use crate::builtin::{Builtin, Native, Numpy};
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter};
use crate::live::Look;
use crate::profile::Doubt;
use crate::types::SeqKind;
use crate::value::Val;

impl Lifter<'_> {
    /// `None` if there is no fast form.
    pub(crate) fn numpy_call(&mut self, function: Numpy, arguments: &Arguments) -> Flow<Option<Val>> {
        let takes_dtype =
            matches!(function, Numpy::Filled(_) | Numpy::FilledLike(_) | Numpy::Array | Numpy::AsArray | Numpy::AsType);
        let (values, dtype) = match &arguments.values[..] {
            [first, dtype]
                if takes_dtype && arguments.keywords.iter().all(|it| it == "dtype") && arguments.keywords.len() < 2 =>
            {
                let Some(dtype) = self.dtype_named(dtype) else { return Ok(None) };
                (std::slice::from_ref(first), Some(dtype))
            }
            all if arguments.keywords.is_empty() => (all, None),
            _ => return Ok(None),
        };
        let values = match (function, values) {
            (Numpy::Ufunc(ufunc), [a, b]) if ufunc != Ufunc::Ldexp => self.without_blends(a, b, false).to_vec(),
            _ => values.to_vec(),
        };
        let args = values.iter().map(|arg| self.narrow(arg)).collect::<Flow<Vec<_>>>()?;
        Ok(match (function, &args[..]) {
            // Of scalars, it makes an array with no axes.
            (Numpy::Ufunc(Ufunc::Where), _) if !args.iter().any(Val::is_array) => None,
            (Numpy::Ufunc(ufunc), _) if args.len() == ufunc.nin() => self.ufunc(ufunc, &args, false)?,
            (Numpy::Scalar(dtype), [val]) => self.stored_element(val, dtype)?.map(|it| Val::Scalar(dtype, it)),
            (Numpy::Item, [scalar]) => self.python_number(scalar),
            (Numpy::Reduce(ufunc), [array]) => self.reduce(ufunc, array),
            (Numpy::Place(wins), [array]) => self.place_of_best(wins, array),
            (Numpy::Conjugate, [val]) if val.dtype().is_some_and(|dtype| dtype.kind() == Kind::Complex) => {
                self.ufunc(Ufunc::Conjugate, &args, false)?
            }
            (Numpy::AsArray, [array]) if array.is_array() && dtype.or(array.dtype()) == array.dtype() => {
                Some(array.clone())
            }
            (Numpy::ToList, [array]) => self.short_list(array)?,
            (Numpy::Mean, [array]) => self.mean(array),
            (Numpy::Dot, [a, b]) => self.dot(a, b),
            (Numpy::Norm, [array]) => self.norm(array),
            (Numpy::Filled(value), [shape]) => self.filled(shape, dtype.unwrap_or(DType::Float64), value)?,
            (Numpy::FilledLike(value), [Val::Array(view)]) => {
                self.require_c_order(&Source::Memory(view.clone()));
                let shape = self.numpy_attribute(&args[0], "shape").expect("an array has a shape");
                self.filled(&shape, dtype.unwrap_or(view.ty.dtype), value)?
            }
            (Numpy::Full, [shape, val @ (Val::Float(_) | Val::Int(_) | Val::Bool(_) | Val::Scalar(..))]) => {
                let Some(own) = val.operand().map(Operand::dtype) else { return Ok(None) };
                let Some(Val::Array(view)) = self.filled(shape, own, 0)? else { return Ok(None) };
                self.assign_array(&view, val)?.map(|()| Val::Array(view))
            }
            (Numpy::Round, [val]) if val.dtype().is_some_and(|dtype| dtype.kind() == Kind::Float) => {
                self.ufunc(Ufunc::Rint, &args, false)?
            }
            (Numpy::AsType, [_]) if dtype.is_none() => None,
            (Numpy::Array | Numpy::AsType | Numpy::Copy, [array]) if array.is_array() => self.copied(array, dtype),
            (Numpy::Array | Numpy::AsArray, [items]) => self.vector_of(items, dtype)?,
            (Numpy::Fill, [Val::Array(view), val]) if view.ty.writable && !val.is_array() => {
                self.assign_array(view, val)?.map(|()| Val::None)
            }
            _ => None,
        })
    }

    /// A builtin, or a function of `math`, with a NumPy value among its arguments.
    pub(crate) fn builtin_on_numpy(&mut self, builtin: Builtin, args: &[Val]) -> Flow<Option<Val>> {
        use Builtin::*;
        let takes = |dtype: DType| match builtin {
            Complex => dtype.kind() != Kind::Complex || args.len() == 1,
            Float | Int | CopySign | Degrees | Fabs | Fma | Hypot | IsFinite | IsInf | IsNan | Log | Radians | Sqrt
            | Libm(_) => dtype.kind() != Kind::Complex,
            Floor | Ceil => dtype.kind() == Kind::Float,
            Round => dtype.kind() == Kind::Float && args.len() == 1,
            Trunc => dtype == DType::Float64,
            Chr | Comb | Factorial | Gcd | Isqrt | Lcm | Perm => dtype.is_integer(),
            _ => false,
        };
        match (builtin, args) {
            (Abs, [_]) => self.ufunc(Ufunc::Absolute, args, true),
            (Pow, [_, _]) => self.ufunc(Ufunc::Power, args, true),
            _ if args.iter().all(|arg| arg.is_number() || matches!(*arg, Val::Scalar(dtype, _) if takes(dtype))) => {
                let numbers: Vec<_> =
                    args.iter().map(|arg| self.python_number(arg).unwrap_or_else(|| arg.clone())).collect();
                self.numeric_builtin(builtin, &numbers)
            }
            _ => Ok(None),
        }
    }

    /// The arguments of a builtin, with a blend made a Python number where the builtin cannot tell.
    pub(crate) fn builtin_argument(&mut self, builtin: Builtin, arg: &Val) -> Flow<Val> {
        use Builtin::*;
        let arg = self.resolve(arg);
        match arg {
            Val::Blend(blend, ..) if blend.dtype.kind() != Kind::Complex => match builtin {
                Float | Int | Fabs | Log | Sqrt | Libm(_) => Ok(loosened(&arg).expect("a blend")),
                Range if blend.dtype.is_integer() => Ok(loosened(&arg).expect("a blend")),
                Min | Max => Ok(arg),
                _ => self.narrow(&arg),
            },
            _ => self.narrow(&arg),
        }
    }

    /// Whether two values are equal, if one is a known `dtype` and the other names a type.
    pub(crate) fn same_dtype(&mut self, a: &Val, b: &Val) -> Option<bool> {
        let mut is_dtype = |val: &Val| matches!(*val, Val::Entry(path) if matches!(self.glance(path), Look::Native(Native { builtin: Some(Builtin::Numpy(Numpy::DType(_))), .. })));
        (is_dtype(a) || is_dtype(b)).then_some(())?;
        Some(self.dtype_named(a)? == self.dtype_named(b)?)
    }

    fn short_list(&mut self, array: &Val) -> Flow<Option<Val>> {
        let (Some(source), Some(dtype)) = (Source::of(array), array.dtype()) else { return Ok(None) };
        let shape = self.common_shape(std::slice::from_ref(&source));
        let Some(count) = shape.and_then(|shape| self.unrolled_length(&shape)) else { return Ok(None) };
        let items = self.items_of(&source, count);
        let numbers: Vec<_> =
            items.into_iter().filter_map(|item| self.python_number(&Val::Scalar(dtype, item))).collect();
        self.make_sequence(SeqKind::List, &numbers).map(Some)
    }

    fn dtype_named(&mut self, val: &Val) -> Option<DType> {
        let &Val::Entry(path) = val else { return None };
        let Look::Native(native) = self.look(path) else { return None };
        match native.builtin? {
            Builtin::Bool => Some(DType::Bool),
            Builtin::Int => Some(DType::Int64),
            Builtin::Float => Some(DType::Float64),
            Builtin::Complex => Some(DType::Complex128),
            Builtin::Numpy(Numpy::Scalar(dtype) | Numpy::DType(dtype)) => Some(dtype),
            _ => None,
        }
    }

    fn filled(&mut self, shape: &Val, dtype: DType, value: u8) -> Flow<Option<Val>> {
        let lens = if let Val::Tuple(lens) = shape { lens.to_vec() } else { vec![shape.clone()] };
        let lens: Vec<_> = lens.iter().map(|len| self.resolve(len)).collect();
        if !(1..=MOST_AXES).contains(&lens.len())
            || lens.iter().any(|len| matches!(len, Val::Bool(_)))
            || ArrayType::storage(dtype).is_none()
        {
            return Ok(None);
        }
        let Some(shape) = lens.iter().map(|len| self.as_index(len)).collect::<Flow<Option<Vec<_>>>>()? else {
            return Ok(None);
        };
        let array = self.new_array(&shape, dtype);
        if value != 0 {
            let value = Element::Real(self.int(value.into()));
            let value = Source::Same(self.cast_element(DType::Int64, dtype, value));
            self.fill_array(&array, &shape, &[value], |_, it| it[0]);
        }
        Ok(Some(Val::Array(array)))
    }

    fn copied(&mut self, array: &Val, dtype: Option<DType>) -> Option<Val> {
        let (from, to) = (array.dtype()?, dtype.or(array.dtype())?);
        // Dropping an imaginary part warns.
        (from.kind() != Kind::Complex || to.kind() == Kind::Complex).then_some(())?;
        self.map_elements(&[Source::of(array)?], to, |this, it| this.cast_element(from, to, it[0]))
    }

    /// `np.array([x, y, z])`.
    fn vector_of(&mut self, items: &Val, dtype: Option<DType>) -> Flow<Option<Val>> {
        let Some(items) = self.few_items(items)? else { return Ok(None) };
        let mut all_ints = self.bool(true);
        let mut numbers = Vec::new();
        for item in &items {
            // In a mix of ints and doubles, the ints become doubles if there is any double.
            let (number, is_int) = match self.resolve(item) {
                Val::Number { is_int, value } => (Val::Float(value), is_int),
                Val::Blend(blend, tag, element) if blend.dtype == DType::Float64 => {
                    (Val::Float(element.real()), self.with_int(Binary::Eq, tag, Tag::Int as i64))
                }
                Val::Word(_) => return Ok(None),
                other => (other, self.bool(false)),
            };
            let is_no_double = self.bool(number.operand().map(Operand::dtype) != Some(DType::Float64));
            let is_int = self.or(is_int, is_no_double);
            all_ints = self.and(all_ints, is_int);
            numbers.push(number);
        }
        let own = |val: &Val| val.operand().filter(|_| !val.is_array()).map(|it| Operand::Typed(it.dtype()));
        let Some(operands) = numbers.iter().map(own).collect::<Option<Vec<_>>>() else { return Ok(None) };
        if dtype.is_none() && self.func.constant(all_ints).is_none() {
            let has_double = self.not(all_ints);
            self.require(has_double, Doubt::Unusual);
        }
        let dtype = dtype.unwrap_or_else(|| result_type(&operands));
        let elements = numbers.iter().map(|it| self.stored_element(it, dtype)).collect::<Flow<Option<_>>>()?;
        Ok(elements.filter(|_| ArrayType::storage(dtype).is_some()).map(|elements| Val::Vector(dtype, elements)))
    }

    /// The items of a tuple, or of a list that has as many as it was made with.
    fn few_items(&mut self, items: &Val) -> Flow<Option<Vec<Val>>> {
        let count = match *items {
            Val::Tuple(ref all) => Some(all.len() as i64),
            Val::Seq(SeqKind::List, _, seq) if matches!(self.func[seq].op, Op::Seq(SeqOp::New, _)) => {
                self.func.int_constant(self.func[seq].args[0])
            }
            _ => None,
        };
        let Some(count) = count.filter(|count| (1..=SHORT).contains(count)) else { return Ok(None) };
        let len = self.length(items)?;
        let unchanged = self.with_int(Binary::Eq, len, count);
        let item = |index| {
            let index = self.int(index);
            self.guard_value(unchanged, index, Doubt::Unusual).and_then(|index| self.item(items, index))
        };
        (0..count).map(item).collect::<Flow<_>>().map(Some)
    }
}
