//! The factorisations of `numpy.linalg` over stacks of matrices, with NumPy's checks and result types, and `norm`.

use pyp_arrays::{Array, Order, Shape, broadcast_shapes};
use pyp_numerics::linalg::{Field, Task};
use pyp_ufuncs::{DType, Fault, Kind, Scalar};
use rustpython_vm::builtins::{PyBaseExceptionRef, PyType};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyResult, VirtualMachine};

use super::matrices::{core_mismatch, too_few_axes, vector_product};
use crate::convert::with_dtype;
use crate::{Names, OrRaise, bind, from_package, new_result, new_scalar, report, to_array, to_text};

pub(super) fn define(names: &mut Names) {
    names.function("_factor", factor);
    names.function("_solve", solve);
    let norm = names.new_function("norm", norm);
    names.constant("_norm", norm);
}

/// Gives the one result of a task, or a tuple of several.
fn factor(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([name, a], [flag]) = bind("_factor", ["name", "a"], ["flag"], args, vm)?;
    let (name, option) = (to_text(&name, "name", vm)?, flag.map(|flag| flag.is_true(vm)).transpose()?);
    let upper = option == Some(true);
    let task = match name.as_str() {
        "inv" => Task::Inverse,
        "det" => Task::Determinant,
        "slogdet" => Task::LogDeterminant,
        "cholesky" => Task::Cholesky { upper },
        "qr" => Task::Qr { full: option },
        "eigh" | "eigvalsh" => Task::Hermitian { upper, vectors: name == "eigh" },
        "eig" | "eigvals" => Task::Eigen { vectors: name == "eig" },
        "svd" => Task::Svd { full: option },
        _ => return Err(vm.new_value_error(format!("no factorisation is called {name}"))),
    };
    let mut results = run(task, to_stack(&a, task, vm)?, None, vm)?;
    if matches!(task, Task::Determinant | Task::LogDeterminant) {
        report_determinants(&name, &results[results.len() - 1], task == Task::Determinant, vm)?;
    }
    Ok(match results.len() {
        1 => new_result(results.remove(0), vm),
        _ => vm.ctx.new_tuple(results.into_iter().map(|result| new_result(result, vm)).collect()).into(),
    })
}

fn report_determinants(name: &str, found: &Array, can_overflow: bool, vm: &VirtualMachine) -> PyResult<()> {
    let found = found.real_part().packed(DType::Float64).or_raise(vm)?;
    match found.as_slice::<f64>() {
        found if found.iter().any(|value| value.is_nan()) => report(Fault::Invalid.into(), name, vm),
        found if can_overflow && found.iter().any(|value| value.is_infinite()) => {
            report(Fault::Overflow.into(), name, vm)
        }
        _ => Ok(()),
    }
}

fn solve(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([a, b], []) = bind("solve", ["a", "b"], [], args, vm)?;
    let (a, b) = (to_stack(&a, Task::Inverse, vm)?, to_array(&b, None, vm)?);
    let is_vector = b.ndim() == 1;
    let (name, signature) = if is_vector { ("solve1", "(m,m),(m)->(m)") } else { ("solve", "(m,m),(m,n)->(m,n)") };
    if b.ndim() == 0 {
        return Err(too_few_axes(name, "Input operand 1", [0, 2], signature, vm));
    }
    let b = if is_vector { b.with_new_axis(1) } else { b };
    let (rows, order) = (b.shape[b.ndim() - 2], a.shape[a.ndim() - 1]);
    if rows != order {
        return Err(core_mismatch(name, "Input operand 1", 0, [rows, order], signature, vm));
    }
    let mut x = run(Task::Solve(b.shape[b.ndim() - 1]), a, Some(b), vm)?.remove(0);
    if is_vector {
        x.shape.pop();
        x.strides.pop();
    }
    Ok(new_result(x, vm))
}

fn to_stack(object: &PyObject, task: Task, vm: &VirtualMachine) -> PyResult<Array> {
    let a = to_array(object, None, vm)?;
    match a.shape[..] {
        [] | [_] => {
            Err(failure(format!("{}-dimensional array given. Array must be at least two-dimensional", a.ndim()), vm))
        }
        [.., rows, columns] if rows != columns && task.needs_square() => {
            Err(failure("Last 2 dimensions of the array must be square".into(), vm))
        }
        _ => Ok(a),
    }
}

/// Computes in double precision, and rounds if every input is single.
fn run(task: Task, a: Array, b: Option<Array>, vm: &VirtualMachine) -> PyResult<Vec<Array>> {
    let inputs: Vec<Array> = [a].into_iter().chain(b).collect();
    if inputs.iter().any(|input| input.dtype == DType::Float16) {
        return Err(vm.new_type_error("array type float16 is unsupported in linalg"));
    }
    let complex = inputs.iter().any(|input| input.dtype.kind() == Kind::Complex);
    let single = inputs.iter().all(|input| input.dtype.part() == DType::Float32);
    let dtype_of = |field, single| match (field == Field::Complex || (complex && field == Field::AsInput), single) {
        (false, false) => DType::Float64,
        (false, true) => DType::Float32,
        (true, false) => DType::Complex128,
        (true, true) => DType::Complex64,
    };
    let leading: Vec<&[usize]> = inputs.iter().map(|input| &input.shape[..input.ndim() - 2]).collect();
    let stack = broadcast_shapes(&leading).or_raise(vm)?;
    let stacked = |core: &[usize]| stack.iter().chain(core).copied().collect::<Shape>();
    let spread = |input: &Array| {
        let input = if input.shape[..input.ndim() - 2] == *stack {
            input.clone()
        } else {
            input.broadcast_to(&stacked(&input.shape[input.ndim() - 2..])).or_raise(vm)?
        };
        input.packed(dtype_of(Field::AsInput, false)).or_raise(vm)
    };
    let inputs = inputs.iter().map(spread).collect::<PyResult<Vec<Array>>>()?;
    let core = [inputs[0].shape[stack.len()], inputs[0].shape[stack.len() + 1]];
    let kinds = task.results(core[0], core[1]);
    let allocate = |(core, field): &(Vec<usize>, Field)| Array::unfilled(&stacked(core), dtype_of(*field, false));
    let mut results = kinds.iter().map(allocate).collect::<Result<Vec<Array>, _>>().or_raise(vm)?;

    let count: usize =
        if results.iter().all(Array::is_empty) && inputs[0].is_empty() { 0 } else { stack.iter().product() };
    for at in 0..count {
        let [a, b] = [&inputs[0], &inputs[inputs.len() - 1]].map(Array::as_slice::<f64>).map(|all| {
            let len = all.len() / count;
            &all[at * len..][..len]
        });
        let found = task.run(complex, core, a, b).map_err(|why| failure(why.into(), vm))?;
        for (result, found) in results.iter_mut().zip(found) {
            result.as_mut_slice()[at * found.len()..][..found.len()].copy_from_slice(&found);
        }
    }
    results
        .into_iter()
        .zip(kinds)
        .map(|(result, (_, field))| with_dtype(result, Some(dtype_of(field, single)), vm))
        .collect()
}

fn failure(message: String, vm: &VirtualMachine) -> PyBaseExceptionRef {
    let class = from_package("linalg", "LinAlgError", vm)
        .and_then(|class| class.try_into_value::<rustpython_vm::PyRef<PyType>>(vm));
    class.and_then(|class| vm.invoke_exception(&class, vec![vm.new_pyobj(message)])).unwrap_or_else(|failure| failure)
}

/// The Euclidean length of all the elements is computed here, and the other norms in Python.
fn norm(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([x], [order, axis, keepdims]) = bind("norm", ["x"], ["ord", "axis", "keepdims"], args, vm)?;
    if order.is_some() || axis.is_some() || keepdims.is_some() {
        return from_package("linalg._norms", "general_norm", vm)?.call((x, order, axis, keepdims), vm);
    }
    let mut x = to_array(&x, None, vm)?;
    if !x.dtype.is_inexact() {
        x = with_dtype(x, Some(DType::Float64), vm)?;
    }
    if x.ndim() != 1 {
        let in_memory_order = x.permuted(&x.axes_in(Order::K)).packed(x.dtype).or_raise(vm)?;
        x = in_memory_order.reshaped_view(&[x.size()]).expect("it is contiguous");
    }
    let square =
        |part: &Array| Ok::<_, PyBaseExceptionRef>(f64::from_bits(vector_product("dot", part, part, vm)?.words[0]));
    let dtype = x.dtype.part();
    let round = |value: f64| {
        if dtype == DType::Float64 {
            Scalar::float64(value)
        } else {
            pyp_arrays::cast_scalar(Scalar::float64(value), dtype).0
        }
    };
    let total = match x.imaginary_part() {
        Some(imaginary) => f64::from_bits(round(square(&x.real_part())? + square(&imaginary)?).words[0]),
        None => square(&x)?,
    };
    Ok(new_scalar(round(total.sqrt()), vm))
}
