//! The operators of arrays and scalars. One function serves each, whichever side the array or scalar is on.

use pyp_arrays::Array;
use pyp_ufuncs::{DType, Operand, Ufunc};
use rustpython_vm::builtins::{PyComplex, PyFloat, PyInt, PyList, PyStr, PyTuple};
use rustpython_vm::function::Either;
use rustpython_vm::types::{PyComparisonOp, PyTypeSlots};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::argument::Argument;
use super::quick::{Form, quickly};
use super::run::{Options, no_loop, run, run_loop};
use super::{new_ufunc, overrides};
use crate::{Names, PyArray, as_array, as_scalar, new_item, new_result, to_array};

/// Python's own operator, for a scalar that has become a Python number.
type Plain<'a> = &'a dyn Fn(&VirtualMachine, &PyObject, &PyObject) -> PyResult;

pub(crate) fn define(names: &mut Names) {
    let array = &names.array_slots().as_number;
    array.inplace_power.store(Some(|a, b, _, vm| in_place(Ufunc::Power, a, b, vm)));
    macro_rules! operators {
        ($($ufunc:ident: $left:ident $right:ident $plain:ident $($in_place:ident)?;)*) => {$(
            let operator: fn(&PyObject, &PyObject, &VirtualMachine) -> PyResult =
                |a, b, vm| binary(Ufunc::$ufunc, a, b, &VirtualMachine::$plain, vm);
            for slots in all_slots(names) {
                slots.as_number.$left.store(Some(operator));
                slots.as_number.$right.store(Some(operator));
            }
            $(array.$in_place.store(Some(|a, b, vm| in_place(Ufunc::$ufunc, a, b, vm)));)?
        )*};
    }
    operators! {
        Add: add right_add _add inplace_add;
        Subtract: subtract right_subtract _sub inplace_subtract;
        Multiply: multiply right_multiply _mul inplace_multiply;
        Divide: true_divide right_true_divide _truediv inplace_true_divide;
        FloorDivide: floor_divide right_floor_divide _floordiv inplace_floor_divide;
        Remainder: remainder right_remainder _mod inplace_remainder;
        Divmod: divmod right_divmod _divmod;
        LeftShift: lshift right_lshift _lshift inplace_lshift;
        RightShift: rshift right_rshift _rshift inplace_rshift;
        BitwiseAnd: and right_and _and inplace_and;
        BitwiseOr: or right_or _or inplace_or;
        BitwiseXor: xor right_xor _xor inplace_xor;
    }
    for slots in all_slots(names) {
        slots.as_number.power.store(Some(power));
        slots.as_number.right_power.store(Some(power));
        slots.as_number.negative.store(Some(|a, vm| unary(Ufunc::Negative, a.obj, vm)));
        slots.as_number.positive.store(Some(|a, vm| unary(Ufunc::Positive, a.obj, vm)));
        slots.as_number.absolute.store(Some(|a, vm| unary(Ufunc::Absolute, a.obj, vm)));
        slots.as_number.invert.store(Some(|a, vm| unary(Ufunc::Invert, a.obj, vm)));
        slots.richcompare.store(Some(|a, b, op, vm| compare(op, a, b, vm).map(Either::A)));
    }
}

fn all_slots(names: &Names) -> impl Iterator<Item = &'static PyTypeSlots> {
    names.scalar_slots().chain([names.array_slots()])
}

fn unary(ufunc: Ufunc, a: &PyObject, vm: &VirtualMachine) -> PyResult {
    quickly(ufunc, Form::Operator, a, a, vm).unwrap_or_else(|| operate(ufunc, &[Argument::of(a, vm)?], vm))
}

fn binary(ufunc: Ufunc, a: &PyObject, b: &PyObject, plain: Plain<'_>, vm: &VirtualMachine) -> PyResult {
    if let Some(result) = quickly(ufunc, Form::Operator, a, b, vm) {
        return result;
    }
    match (Argument::known(a, vm), Argument::known(b, vm)) {
        // A Python bool is at home in any scalar's loop, unlike NumPy's.
        (Some(Argument::Scalar(_)), Some(right @ Argument::Scalar(scalar)))
            if a.class().is(vm.ctx.types.bool_type) && scalar.dtype != DType::Bool =>
        {
            operate(ufunc, &[Argument::Weak(Operand::WeakInt, a), right], vm)
        }
        (Some(left), Some(right)) if left.has_axes() || right.has_axes() => {
            let (swaps, order) = crate::fusion::reuse(ufunc, a, b, vm);
            on_arrays(
                ufunc,
                &if swaps { [right, left] } else { [left, right] },
                &Options { order, ..Options::NONE },
                vm,
            )
        }
        (Some(left), Some(right)) => operate(ufunc, &[left, right], vm),
        (left, _) => with_other(ufunc, [a, b], usize::from(left.is_some()), plain, vm),
    }
}

fn power(a: &PyObject, b: &PyObject, modulus: &PyObject, vm: &VirtualMachine) -> PyResult {
    if !vm.is_none(modulus) {
        return Ok(vm.ctx.not_implemented());
    }
    binary(Ufunc::Power, a, b, &|vm, a, b| vm._pow(a, b, modulus), vm)
}

fn compare(op: PyComparisonOp, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    let ufunc = match op {
        PyComparisonOp::Lt => Ufunc::Less,
        PyComparisonOp::Le => Ufunc::LessEqual,
        PyComparisonOp::Eq => Ufunc::Equal,
        PyComparisonOp::Ne => Ufunc::NotEqual,
        PyComparisonOp::Gt => Ufunc::Greater,
        PyComparisonOp::Ge => Ufunc::GreaterEqual,
    };
    binary(ufunc, a, b, &|vm, a, b| a.to_owned().rich_compare(b.to_owned(), op, vm), vm)
}

fn in_place(ufunc: Ufunc, a: &PyObject, b: &PyObject, vm: &VirtualMachine) -> PyResult {
    if let Some(result) = super::quick::on_arrays(ufunc, a, b, Some(a), vm) {
        return result;
    }
    crate::fusion::note_if_last_use(b, vm);
    let right = match Argument::known(b, vm) {
        Some(right) => right,
        None => match crate::fusion::settle(vm).and_then(|()| Other::of(b, true, vm))? {
            Other::ArrayLike => Argument::of(b, vm)?,
            Other::Overriding | Other::Refusing => {
                return new_ufunc(ufunc).call((a.to_owned(), b.to_owned(), a.to_owned()), vm);
            }
            Other::Prior | Other::Foreign => return Ok(vm.ctx.not_implemented()),
        },
    };
    on_arrays(ufunc, &[Argument::of(a, vm)?, right], &Options::writing_to(Some(a.to_owned())), vm)
}

#[inline]
fn operate(ufunc: Ufunc, arguments: &[Argument<'_>], vm: &VirtualMachine) -> PyResult {
    if arguments.iter().any(|argument| matches!(argument, Argument::Array(_))) {
        return on_arrays(ufunc, arguments, &Options::NONE, vm);
    }
    let operands = [arguments[0].operand(), arguments[arguments.len() - 1].operand()];
    let operands = &operands[..arguments.len()];
    match ufunc.resolve_for_scalars(operands) {
        Ok(signature) => run_loop(ufunc, signature, arguments, &Options::NONE, vm),
        Err(_) if lacks_operator(ufunc, operands) => Ok(vm.ctx.not_implemented()),
        Err(error) => Err(no_loop(error, operands, vm)),
    }
}

/// Complex scalars have no rounded division at all.
fn lacks_operator(ufunc: Ufunc, operands: &[Operand]) -> bool {
    matches!(ufunc, Ufunc::FloorDivide | Ufunc::Remainder | Ufunc::Divmod)
        && !operands[0].is_weak()
        && operands[0] == operands[1]
}

fn on_arrays(ufunc: Ufunc, arguments: &[Argument<'_>], options: &Options, vm: &VirtualMachine) -> PyResult {
    if let (Ufunc::Power, [Argument::Array(base), exponent @ Argument::Weak(operand, object)]) = (ufunc, arguments)
        && let Some(value) =
            exponent.integer().map(|int| int as f64).or(object.downcast_ref::<PyFloat>().map(|it| it.to_f64()))
        && let Some(simpler) = Ufunc::for_power_operator(base.dtype, *operand, value)
    {
        return run(simpler, &arguments[..1], options, vm);
    }
    run(ufunc, arguments, options, vm)
}

/// An operand that is not an array, a scalar, or exactly one of Python's numbers.
enum Other {
    ArrayLike,
    /// It has an `__array_ufunc__`.
    Overriding,
    /// Its `__array_ufunc__` is `None`.
    Refusing,
    /// It has an `__array_priority__`, and its own operator has yet to be tried.
    Prior,
    /// NumPy would put it in an array of objects.
    Foreign,
}

impl Other {
    fn of(object: &PyObject, is_on_the_right: bool, vm: &VirtualMachine) -> PyResult<Self> {
        if object.downcast_ref_if_exact::<PyList>(vm).is_some() || object.downcast_ref_if_exact::<PyTuple>(vm).is_some()
        {
            return Ok(Self::ArrayLike);
        }
        if let Some(method) = overrides::method(object, vm) {
            return Ok(if vm.is_none(&method) { Self::Refusing } else { Self::Overriding });
        }
        let priority = vm.get_attribute_opt(object, "__array_priority__")?;
        if is_on_the_right && priority.and_then(|it| it.try_float(vm).ok()).is_some_and(|it| it.to_f64() > 0.0) {
            return Ok(Self::Prior);
        }
        let has = |name: &str| object.class().has_attr(vm.ctx.intern_str(name));
        let is_number =
            object.downcastable::<PyInt>() || object.downcastable::<PyFloat>() || object.downcastable::<PyComplex>();
        let is_text = object.downcastable::<PyStr>() || object.fast_isinstance(vm.ctx.types.bytes_type);
        let is_sequence = object.sequence_unchecked().check() && has("__len__") && !is_text;
        Ok(if is_number || is_sequence || has("__array__") { Self::ArrayLike } else { Self::Foreign })
    }
}

/// `side` is that of the other operand.
#[cold]
fn with_other(ufunc: Ufunc, pair: [&PyObject; 2], side: usize, plain: Plain<'_>, vm: &VirtualMachine) -> PyResult {
    crate::fusion::settle(vm)?;
    let (own, other) = (pair[1 - side], pair[side]);
    let is_repetition = other.sequence_unchecked().slots().repeat.load().is_some()
        && other.class().slots.as_number.multiply.load().is_none();
    if ufunc == Ufunc::Multiply && is_repetition && !own.downcastable::<PyArray>() {
        return Ok(vm.ctx.not_implemented());
    }
    // Python would let a subclass go first, but the proxy of an `np.matrix` is none.
    if ufunc == Ufunc::Multiply
        && side == 1
        && *other.class().name() == *"matrix"
        && other.class().has_attr(vm.ctx.intern_str("_companion_numpy"))
    {
        return Ok(vm.ctx.not_implemented());
    }
    match Other::of(other, side == 1, vm)? {
        Other::Refusing | Other::Prior if side == 1 => Ok(vm.ctx.not_implemented()),
        Other::Foreign
            if !own.downcastable::<PyArray>()
                && let Some(scalar) = as_scalar(own) =>
        {
            if ufunc.is_comparison() && other.downcastable::<PyStr>() {
                return compare_each(ufunc, &to_array(own, None, vm)?, other, plain, vm);
            }
            let item = new_item(scalar, vm);
            if side == 1 { plain(vm, &item, other) } else { plain(vm, other, &item) }
        }
        Other::Foreign => match as_array(own) {
            Some(array) if ufunc.is_comparison() => compare_each(ufunc, &array, other, plain, vm),
            _ => Ok(vm.ctx.not_implemented()),
        },
        _ => new_ufunc(ufunc).call(pair.map(PyObject::to_owned).to_vec(), vm),
    }
}

/// Asks Python about each element.
fn compare_each(ufunc: Ufunc, array: &Array, other: &PyObject, plain: Plain<'_>, vm: &VirtualMachine) -> PyResult {
    if matches!(ufunc, Ufunc::Equal | Ufunc::NotEqual) && (vm.is_none(other) || other.downcastable::<PyStr>()) {
        let nan = Argument::Scalar(pyp_ufuncs::Scalar::float64(f64::NAN));
        return run(ufunc, &[Argument::Array(array.clone()), nan], &Options::NONE, vm);
    }
    let flat = vm.call_method(&crate::new_array(array.clone(), vm), "ravel", ())?;
    let items: Vec<PyObjectRef> = vm.call_method(&flat, "tolist", ())?.try_into_value(vm)?;
    let answer = |item: &PyObjectRef| Ok(vm.ctx.new_bool(plain(vm, item, other)?.is_true(vm)?).into());
    let answers = vm.ctx.new_list(items.iter().map(answer).collect::<PyResult<_>>()?);
    let answers = to_array(answers.as_object(), Some(DType::Bool), vm)?;
    Ok(new_result(answers.reshaped_view(&array.shape).expect("a new array is contiguous"), vm))
}
