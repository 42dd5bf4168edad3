//! `sort`, `partition`, their `arg` forms, and `lexsort`.

use pyp_arrays::{Array, Order, Sorting, sorted_positions};
use pyp_ufuncs::{DType, Scalar};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::array::index::check_writable;
use crate::array::reshape::flattened;
use crate::convert::sequence_items;
use crate::picking::along_axis;
use crate::{
    Names, OrRaise, bind, bind_keeping_none, drop_nones, new_array, new_scalar, to_array, to_axis, to_flag, to_text,
};

pub(crate) fn define(names: &mut Names) {
    names.function("sort", |args, vm| sort("sort", Gives::Copy, args, vm));
    names.array_method("sort", |args, vm| sort("sort", Gives::Nothing, args, vm));
    names.function_and_method("argsort", |args, vm| sort("argsort", Gives::Positions, args, vm));
    names.function("partition", |args, vm| partition("partition", Gives::Copy, args, vm));
    names.array_method("partition", |args, vm| partition("partition", Gives::Nothing, args, vm));
    names.function("argpartition", |args, vm| partition("argpartition", Gives::Positions, args, vm));
    names.array_method("argpartition", |args, vm| partition("argpartition", Gives::Positions, args, vm));
    names.function("lexsort", lexsort);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gives {
    /// It works in place.
    Nothing,
    Copy,
    Positions,
}

impl Gives {
    /// The array to work on, and the axis. No axis means the last, and `None` means that of the flattened array.
    fn prepare(
        self,
        name: &str,
        object: &PyObject,
        axis: Option<PyObjectRef>,
        vm: &VirtualMachine,
    ) -> PyResult<(Array, usize)> {
        let axis = axis.unwrap_or_else(|| vm.new_pyobj(-1));
        if self == Gives::Positions {
            return along_axis(object, Some(&*axis).filter(|axis| !vm.is_none(axis)), vm);
        }
        let array = to_array(object, None, vm)?;
        if self == Gives::Copy && vm.is_none(&axis) {
            return Ok((flattened(&array, Order::C).or_raise(vm)?, 0));
        }
        let axis = to_axis(&axis, array.ndim(), vm)?;
        if self == Gives::Copy {
            return Ok((array.copy(Order::K).or_raise(vm)?, axis));
        }
        check_writable(&array, &format!("{name} array"), vm).map(|()| (array, axis))
    }

    fn finish(self, array: Array, axis: usize, how: Sorting<'_>, vm: &VirtualMachine) -> PyResult {
        if self == Gives::Positions {
            return Ok(new_array(sorted_positions(&[array], axis, how).or_raise(vm)?, vm));
        }
        pyp_arrays::sort(&array, axis, how).or_raise(vm)?;
        Ok(if self == Gives::Copy { new_array(array, vm) } else { vm.ctx.none() })
    }
}

fn sort(name: &str, gives: Gives, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object], mut options) =
        bind_keeping_none(name, ["a"], ["axis", "kind", "order", "*stable", "descending"], args, vm)?;
    drop_nones(&mut options[1..], vm);
    let [axis, kind, fields, stable, descending] = options;
    check_no_fields(fields, vm)?;
    let kind = kind.map(|kind| to_text(&kind, "sort kind", vm)).transpose()?;
    let stable = match kind.as_ref().map(|kind| (kind, kind.to_lowercase().chars().next())) {
        None => to_flag(stable, false, vm)?,
        Some((_, Some('q' | 'h' | 'm' | 's'))) if stable.is_some() || descending.is_some() => {
            let message = "`kind` and keyword parameters can't be provided at the same time. Use only one of them.";
            return Err(vm.new_value_error(message));
        }
        Some((_, Some('q' | 'h'))) => false,
        Some((_, Some('m' | 's'))) => true,
        Some((kind, _)) => {
            let message = format!("sort kind must be one of 'quick', 'heap', or 'stable' (got '{kind}')");
            return Err(vm.new_value_error(message));
        }
    };
    let how = Sorting { stable, descending: to_flag(descending, false, vm)?, only: None };
    let (array, axis) = gives.prepare(name, &object, axis, vm)?;
    gives.finish(array, axis, how, vm)
}

fn partition(name: &str, gives: Gives, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([object, wanted], mut options) = bind_keeping_none(name, ["a", "kth"], ["axis", "kind", "order"], args, vm)?;
    drop_nones(&mut options[1..], vm);
    let [axis, kind, fields] = options;
    check_no_fields(fields, vm)?;
    if let Some(kind) = kind.map(|kind| to_text(&kind, "select kind", vm)).transpose()?.filter(|it| it != "introselect")
    {
        return Err(vm.new_value_error(format!("select kind must be 'introselect' (got '{kind}')")));
    }
    let (array, axis) = gives.prepare(name, &object, axis, vm)?;
    let positions = to_ranks(&wanted, array.shape[axis], array.is_empty(), vm)?;
    gives.finish(array, axis, Sorting { only: Some(&positions), ..Sorting::default() }, vm)
}

/// In rising order, each once.
fn to_ranks(object: &PyObject, len: usize, is_empty: bool, vm: &VirtualMachine) -> PyResult<Vec<usize>> {
    let given = to_array(object, None, vm)?;
    if given.ndim() > 1 {
        return Err(vm.new_value_error("object too deep for desired array"));
    } else if given.dtype == DType::Bool {
        return Err(vm.new_value_error("Booleans unacceptable as partition index"));
    } else if !given.dtype.is_integer() {
        return Err(vm.new_type_error("Partition index must be integer"));
    }
    let mut ranks = Vec::new();
    for &rank in given.packed(DType::Int64).or_raise(vm)?.as_slice::<isize>().iter().filter(|_| !is_empty) {
        let rank = if rank < 0 { rank + len as isize } else { rank };
        if rank as usize >= len {
            return Err(vm.new_value_error(format!("kth(={rank}) out of bounds ({len})")));
        }
        ranks.push(rank as usize);
    }
    ranks.sort_unstable();
    ranks.dedup();
    Ok(ranks)
}

fn check_no_fields(fields: Option<PyObjectRef>, vm: &VirtualMachine) -> PyResult<()> {
    fields.map_or(Ok(()), |_| Err(vm.new_value_error("Cannot specify order when the array has no fields.")))
}

fn lexsort(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([keys], [axis]) = bind("lexsort", ["keys"], ["axis"], args, vm)?;
    let keys = sequence_items(&keys, vm)?.filter(|keys| !keys.is_empty());
    let keys = keys.ok_or_else(|| vm.new_type_error("need sequence of keys with len > 0 in lexsort"))?;
    let columns = keys.iter().map(|key| to_array(key, None, vm)).collect::<PyResult<Vec<Array>>>()?;
    if columns.iter().any(|column| column.shape != columns[0].shape) {
        return Err(vm.new_value_error("all keys need to be the same shape"));
    }
    let axis = to_axis(&axis.unwrap_or_else(|| vm.new_pyobj(-1)), columns[0].ndim().max(1), vm)?;
    if columns[0].ndim() == 0 {
        return Ok(new_scalar(Scalar::int64(0), vm));
    }
    Ok(new_array(sorted_positions(&columns, axis, Sorting::default()).or_raise(vm)?, vm))
}
