//! `array`, `asarray` and their relatives, and `fromiter`.

use pyp_arrays::{Array, MAX_AXES, Order};
use pyp_ufuncs::DType;
use rustpython_vm::builtins::PyStr;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::PyIterReturn;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::array::contents::has_order;
use crate::convert::{as_array_object, build_array, cast_array};
use crate::{
    Names, OrRaise, bind, bind_keeping_none, check_placement, drop_nones, new_array, new_view, to_dtype, to_element,
    to_isize, to_optional_dtype, to_order,
};

pub(crate) fn define(names: &mut Names) {
    names.function("array", array);
    names.function("asarray", |args, vm| as_array("asarray", args, vm));
    names.function("asanyarray", |args, vm| as_array("asanyarray", args, vm));
    names.function("ascontiguousarray", |args, vm| in_order("ascontiguousarray", Order::C, args, vm));
    names.function("asfortranarray", |args, vm| in_order("asfortranarray", Order::F, args, vm));
    names.function("fromiter", from_iterable);
    names.array_method("__array__", |args, vm| as_array("__array__", args, vm));
    names.method_of(names.scalars.generic, "__array__", |args, vm| as_array("__array__", args, vm));
}

struct Request {
    dtype: Option<DType>,
    order: Order,
    /// `None` copies only if need be.
    copy: Option<bool>,
    axes: std::ops::RangeInclusive<usize>,
}

impl Request {
    fn fulfil(self, object: &PyObject, vm: &VirtualMachine) -> PyResult {
        let found = as_array_object(object, vm)?.map(|found| (found.array(), found));
        let will_do = |array: &Array| {
            self.dtype.is_none_or(|dtype| dtype == array.dtype)
                && (self.order == Order::A || has_order(array, self.order))
        };
        let made = match found {
            Some((array, found)) if self.copy != Some(true) && will_do(&array) => {
                let is_deep_enough = array.ndim() >= *self.axes.start();
                return Ok(if is_deep_enough {
                    found.into()
                } else {
                    new_view(self.deepen(array), found.as_object(), vm)
                });
            }
            _ if self.copy == Some(false) => {
                return Err(vm.new_value_error("Unable to avoid copy while creating an array as requested."));
            }
            Some((array, _)) => cast_array(&array, self.dtype.unwrap_or(array.dtype), self.order, vm)?,
            None => match build_array(object, self.dtype, *self.axes.end(), vm)? {
                built if self.order == Order::F && built.ndim() > 1 => built.copy(Order::F).or_raise(vm)?,
                built => built,
            },
        };
        Ok(new_array(self.deepen(made), vm))
    }

    /// Puts axes of length 1 in front.
    fn deepen(&self, mut array: Array) -> Array {
        while array.ndim() < *self.axes.start() {
            let is_fortran = self.order == Order::F || array.is_f_contiguous() && !array.is_c_contiguous();
            let outermost = array.shape.first().filter(|_| !is_fortran).map(|&len| len as isize * array.strides[0]);
            array.shape.insert(0, 1);
            array.strides.insert(0, outermost.unwrap_or(array.dtype.size() as isize));
        }
        array
    }
}

pub(crate) fn to_copy(copy: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<Option<bool>> {
    if copy.as_ref().is_some_and(|copy| copy.downcastable::<PyStr>()) {
        return Err(vm.new_value_error("strings are not allowed for 'copy' keyword. Use True/False/None instead."));
    }
    copy.filter(|copy| !vm.is_none(copy)).map(|copy| copy.is_true(vm)).transpose()
}

fn array(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let options = ["dtype", "*copy", "order", "subok", "ndmin", "ndmax", "like"];
    let ([object], mut options) = bind_keeping_none("array", ["object"], options, args, vm)?;
    drop_nones(&mut options[2..], vm);
    let [dtype, copy, order, _, least, most, like] = options;
    check_placement(None, like, vm)?;
    let most = match most.map_or(Ok(MAX_AXES as isize), |most| to_isize(&most, vm))? as usize {
        most @ ..=MAX_AXES => most,
        _ => return Err(vm.new_value_error(format!("ndmax must be in the range [0, {MAX_AXES}]"))),
    };
    let least = least.map_or(Ok(0), |least| to_isize(&least, vm))?.max(0) as usize;
    if least > most {
        return Err(vm.new_value_error(format!("ndmin must be <= ndmax ({most})")));
    }
    let copy = if copy.is_none() { Some(true) } else { to_copy(copy, vm)? };
    let (dtype, order) = (to_optional_dtype(dtype, vm)?, to_order(order, Order::K, vm)?);
    Request { dtype, order, copy, axes: least..=most }.fulfil(&object, vm)
}

fn as_array(name: &str, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if matches!(args.args.as_slice(), [only] if only.downcastable::<crate::PyArray>()) && args.kwargs.is_empty() {
        return Ok(args.args.remove(0));
    }
    let ([object], [dtype, order, device, copy, like]) =
        bind(name, ["a"], ["dtype", "order", "*device", "copy", "like"], args, vm)?;
    check_placement(device, like, vm)?;
    let (dtype, order) = (to_optional_dtype(dtype, vm)?, to_order(order, Order::K, vm)?);
    Request { dtype, order, copy: to_copy(copy, vm)?, axes: 0..=MAX_AXES }.fulfil(&object, vm)
}

fn in_order(name: &str, order: Order, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], [dtype, like]) = bind(name, ["a"], ["dtype", "*like"], args, vm)?;
    check_placement(None, like, vm)?;
    Request { dtype: to_optional_dtype(dtype, vm)?, order, copy: None, axes: 1..=MAX_AXES }.fulfil(&object, vm)
}

fn from_iterable(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([items, dtype], [count, like]) = bind("fromiter", ["iter", "dtype"], ["count", "*like"], args, vm)?;
    check_placement(None, like, vm)?;
    let count = usize::try_from(count.map_or(Ok(-1), |count| to_isize(&count, vm))?).ok();
    let (dtype, items, mut bytes, mut len) = (to_dtype(&dtype, vm)?, items.get_iter(vm)?, Vec::<u8>::new(), 0);
    while count.is_none_or(|count| len < count)
        && let PyIterReturn::Return(item) = items.next(vm)?
    {
        let mut element = [0; 16];
        // SAFETY: no element is larger.
        unsafe { to_element(&item, dtype, vm)?.write(element.as_mut_ptr()) };
        bytes.try_reserve(element.len()).map_err(|_| vm.new_memory_error("the iterator is too long for an array"))?;
        bytes.extend_from_slice(&element[..dtype.size()]);
        len += 1;
        vm.check_signals()?;
    }
    if let Some(count) = count.filter(|&count| count > len) {
        return Err(
            vm.new_value_error(format!("iterator too short: Expected {count} but iterator had only {len} items."))
        );
    }
    Ok(new_array(Array::from_slice(&[len], dtype, &bytes).or_raise(vm)?, vm))
}
