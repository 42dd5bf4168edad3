//! The functions and methods that give another view of an array, or a copy where no view would do.

use pyp_arrays::{Array, Order, Shape, normalize_axis};
use rustpython_vm::builtins::PyType;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::convert::to_array_object;
use crate::creation::from_objects::to_copy;
use crate::{
    Names, OrRaise, array_class, as_scalar, axis_error, bind, new_array, new_result, new_view, to_array, to_axes,
    to_dtype, to_integers, to_isize, to_order, unsupported,
};

pub(crate) fn define(names: &mut Names) {
    names.function("reshape", reshape);
    names.method("reshape", |args, vm| match args.args.len() {
        1 => Err(vm.new_type_error("reshape() takes exactly 1 argument (0 given)")),
        _ => reshape(gather_integers(args, vm), vm),
    });
    names.function("transpose", transpose);
    names.method("transpose", |args, vm| transpose(gather_integers(args, vm), vm));
    names.function_and_method("ravel", ravel);
    names.function_and_method("swapaxes", swap_axes);
    names.function_and_method("squeeze", squeeze);
    names.function_and_method("diagonal", diagonal);
    names.function("broadcast_to", broadcast_to);
    names.method("flatten", flatten);
    names.method("view", view);
}

/// Turns `a.method(2, 3)` into `a.method((2, 3))`.
pub(crate) fn gather_integers(mut args: FuncArgs, vm: &VirtualMachine) -> FuncArgs {
    if args.args.len() > 2 {
        let integers = args.args.split_off(1);
        args.args.push(vm.ctx.new_tuple(integers).into());
    }
    args
}

/// Works out the one length that may be negative.
pub(super) fn infer_shape(array: &Array, wanted: &[isize], vm: &VirtualMachine) -> PyResult<Shape> {
    let size = array.size();
    let mut unknowns = (0..wanted.len()).filter(|&axis| wanted[axis] < 0);
    let unknown = unknowns.next();
    if unknowns.next().is_some() {
        return Err(vm.new_value_error("can only specify one unknown dimension"));
    }
    let mut shape: Shape = wanted.iter().map(|&len| len.max(-1).unsigned_abs()).collect();
    let bytes =
        shape.iter().try_fold(array.dtype.size() as isize, |bytes, &len| bytes.checked_mul(len.max(1) as isize));
    match (bytes.map(|_| shape.iter().product::<usize>()), unknown) {
        (Some(known), None) if known == size => return Ok(shape),
        (Some(known @ 1..), Some(axis)) if size.is_multiple_of(known) => {
            shape[axis] = size / known;
            return Ok(shape);
        }
        _ => {}
    }
    let shown = wanted.iter().skip_while(|&&len| len < 0);
    let shown: Vec<String> = shown.map(|&len| if len < 0 { "newaxis".into() } else { len.to_string() }).collect();
    let (shown, end) = (shown.join(","), if wanted.len() == 1 { "," } else { "" });
    Err(vm.new_value_error(format!("cannot reshape array of size {size} into shape ({shown}{end})")))
}

/// `order` is C or F.
pub(super) fn reshaped_view(array: &Array, shape: &[usize], order: Order) -> Option<Array> {
    if order == Order::C {
        return array.reshaped_view(shape);
    }
    Some(array.transposed().reshaped_view(&shape.iter().rev().copied().collect::<Shape>())?.transposed())
}

/// A copy, with one axis.
pub(crate) fn flattened(array: &Array, order: Order) -> pyp_arrays::Result<Array> {
    let copy = array.in_reading_order(order).copy(Order::C)?;
    Ok(copy.reshaped_view(&[copy.size()]).expect("a copy is contiguous"))
}

/// The elements in C order along one axis, to read from.
pub(crate) fn as_line(array: &Array, vm: &VirtualMachine) -> PyResult<Array> {
    array.reshaped_view(&[array.size()]).map_or_else(|| flattened(array, Order::C), Ok).or_raise(vm)
}

/// Applies `look` to the object's array. A NumPy scalar stays one, if the view has no axes.
fn viewed(object: &PyObject, vm: &VirtualMachine, look: impl FnOnce(Array) -> PyResult<Array>) -> PyResult {
    let parent = to_array_object(object, vm)?;
    let array = parent.array();
    let buffer = std::sync::Arc::as_ptr(&array.buffer);
    let result = look(array)?;
    Ok(match () {
        () if result.ndim() == 0 && as_scalar(object).is_some() => new_result(result, vm),
        () if std::ptr::eq(buffer, &*result.buffer) => new_view(result, parent.as_object(), vm),
        () => new_array(result, vm),
    })
}

fn reshape(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object, shape], [order, copy]) = bind("reshape", ["a", "shape"], ["order", "*copy"], args, vm)?;
    let (order, copy) = (to_order(order, Order::C, vm)?, to_copy(copy, vm)?);
    viewed(&object, vm, |array| {
        let order = match order {
            Order::K => return Err(vm.new_value_error("order 'K' is not permitted for reshaping")),
            Order::A if array.is_f_contiguous() && !array.is_c_contiguous() => Order::F,
            Order::A => Order::C,
            order => order,
        };
        let shape =
            if vm.is_none(&shape) { array.shape.clone() } else { infer_shape(&array, &to_integers(&shape, vm)?, vm)? };
        match (reshaped_view(&array, &shape, order), copy) {
            (Some(view), None | Some(false)) => Ok(view),
            (None, Some(false)) => Err(vm.new_value_error("Unable to avoid creating a copy while reshaping.")),
            _ => Ok(reshaped_view(&array.copy(order).or_raise(vm)?, &shape, order).expect("a copy is contiguous")),
        }
    })
}

fn ravel(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], [order]) = bind("ravel", ["a"], ["order"], args, vm)?;
    let order = to_order(order, Order::C, vm)?;
    viewed(&object, vm, |array| {
        let ordered = array.in_reading_order(order);
        let view = ordered.is_c_contiguous().then(|| ordered.reshaped_view(&[array.size()])).flatten();
        view.map_or_else(|| flattened(&array, order), Ok).or_raise(vm)
    })
}

fn flatten(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [order]) = bind("flatten", ["self"], ["order"], args, vm)?;
    Ok(new_array(flattened(&to_array(&this, None, vm)?, to_order(order, Order::C, vm)?).or_raise(vm)?, vm))
}

fn transpose(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], [axes]) = bind("transpose", ["a"], ["axes"], args, vm)?;
    viewed(&object, vm, |array| {
        let Some(axes) = axes else { return Ok(array.transposed()) };
        let (given, mut axes) = (to_integers(&axes, vm)?, Shape::new());
        if given.len() != array.ndim() {
            return Err(vm.new_value_error("axes don't match array"));
        }
        for axis in given {
            let axis = normalize_axis(axis, array.ndim()).or_raise(vm)?;
            if axes.contains(&axis) {
                return Err(vm.new_value_error("repeated axis in transpose"));
            }
            axes.push(axis);
        }
        Ok(array.permuted(&axes))
    })
}

fn named_axis(axis: isize, name: &str, array: &Array, vm: &VirtualMachine) -> PyResult<usize> {
    normalize_axis(axis, array.ndim()).map_err(|_| axis_error(axis, array.ndim(), Some(name), vm))
}

fn swap_axes(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object, first, second], []) = bind("swapaxes", ["a", "axis1", "axis2"], [], args, vm)?;
    let (first, second) = (to_isize(&first, vm)?, to_isize(&second, vm)?);
    viewed(&object, vm, |array| {
        Ok(array.with_axes_swapped(named_axis(first, "axis1", &array, vm)?, named_axis(second, "axis2", &array, vm)?))
    })
}

fn squeeze(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], [axes]) = bind("squeeze", ["a"], ["axis"], args, vm)?;
    viewed(&object, vm, |array| {
        let dropped = match axes {
            // NumPy lets an array with no axes have one, for this purpose.
            Some(axis) if array.ndim() == 0 && matches!(to_isize(&axis, vm), Ok(0 | -1)) => return Ok(array),
            Some(axes) => to_axes(&axes, array.ndim(), vm)?,
            None => (0..array.ndim()).filter(|&axis| array.shape[axis] == 1).collect(),
        };
        if dropped.iter().any(|&axis| array.shape[axis] != 1) {
            return Err(vm.new_value_error("cannot select an axis to squeeze out which has size not equal to one"));
        }
        Ok(array.permuted(&(0..array.ndim()).filter(|axis| !dropped.contains(axis)).collect::<Shape>()))
    })
}

/// From the arguments `offset`, `axis1` and `axis2`.
pub(crate) fn diagonal_of(array: &Array, choice: [Option<PyObjectRef>; 3], vm: &VirtualMachine) -> PyResult<Array> {
    let number = |nth: usize, default| choice[nth].as_ref().map_or(Ok(default), |given| to_isize(given, vm));
    if array.ndim() < 2 {
        return Err(vm.new_value_error("diag requires an array of at least two dimensions"));
    }
    let (rows, columns) =
        (named_axis(number(1, 0)?, "axis1", array, vm)?, named_axis(number(2, 1)?, "axis2", array, vm)?);
    if rows == columns {
        return Err(vm.new_value_error("axis1 and axis2 cannot be the same"));
    }
    Ok(Array { writable: false, ..array.diagonal(number(0, 0)?, rows, columns) })
}

fn diagonal(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], choice) = bind("diagonal", ["a"], ["offset", "axis1", "axis2"], args, vm)?;
    viewed(&object, vm, |array| diagonal_of(&array, choice, vm))
}

fn broadcast_to(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object, shape], [_]) = bind("broadcast_to", ["array", "shape"], ["subok"], args, vm)?;
    let (parent, wanted) = (to_array_object(&object, vm)?, to_integers(&shape, vm)?);
    let (array, shape) = (parent.array(), wanted.iter().map(|&len| len as usize).collect::<Shape>());
    let fits = array.shape.iter().rev().zip(shape.iter().rev()).all(|(&from, &to)| from == 1 || from == to);
    let refusal: String = if shape.is_empty() && array.ndim() > 0 {
        "cannot broadcast a non-scalar to a scalar array".into()
    } else if wanted.iter().any(|&len| len < 0) {
        "all elements of broadcast shape must be non-negative".into()
    } else if shape.len() < array.ndim() {
        "input operand has more dimensions than allowed by the axis remapping".into()
    } else if !fits {
        let (from, to) = (pyp_arrays::show_shape(&array.shape), pyp_arrays::show_shape(&shape));
        format!(
            "operands could not be broadcast together with remapped shapes [original->remapped]: {from}  and requested \
             shape {to}"
        )
    } else {
        let view = Array { writable: false, ..array.broadcast_to(&shape).or_raise(vm)? };
        return Ok(new_view(view, parent.as_object(), vm));
    };
    Err(vm.new_value_error(refusal))
}

fn view(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this], [dtype, class]) = bind("view", ["self"], ["dtype", "type"], args, vm)?;
    let is_ndarray = |object: &PyObjectRef| array_class().is_some_and(|class| object.is(&class));
    if let Some(class) = class.filter(|class| !is_ndarray(class)) {
        let name = class.downcast_ref::<PyType>().map(|class| class.name().to_string()).unwrap_or_default();
        return Err(unsupported(&format!("views of type '{name}': ndarray has no subclasses"), vm));
    }
    let dtype = dtype.filter(|dtype| !is_ndarray(dtype)).map(|dtype| to_dtype(&dtype, vm)).transpose()?;
    viewed(&this, vm, |array| array.reinterpreted(dtype.unwrap_or(array.dtype)).or_raise(vm))
}
