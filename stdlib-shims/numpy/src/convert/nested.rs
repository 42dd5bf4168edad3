//! From sequences of sequences to a new array.
//!
//! One walk finds the shape, the type and the values. The first path down fixes the shape, and the rest must agree.

use num_traits::ToPrimitive;
use pyp_arrays::{Array, Input, Shape};
use pyp_ufuncs::{DType, Scalar, promote};
use rustpython_vm::builtins::{PyList, PyRange, PyTuple};
use rustpython_vm::{PyObject, PyObjectRef, PyResult, VirtualMachine};

use super::element::{as_element, from_int, to_element, to_own_element, widen};
use super::{as_array_object, cast_into, sequence_items};
use crate::OrRaise;

pub(crate) fn from_nested(
    object: &PyObject,
    dtype: Option<DType>,
    most_axes: usize,
    vm: &VirtualMachine,
) -> PyResult<Array> {
    if let Some(element) = as_element(object, dtype, vm) {
        return Array::from_scalar(element).or_raise(vm);
    }
    let mut walk = Walk { wanted: dtype, most_axes, keeps_values: true, ..Walk::default() };
    walk.run(object, vm)?;
    walk.into_array(vm)
}

/// The elements may be any objects.
pub(crate) fn shape_of_nested(object: &PyObject, vm: &VirtualMachine) -> PyResult<Shape> {
    let mut walk = Walk { most_axes: pyp_arrays::MAX_AXES, ..Walk::default() };
    walk.run(object, vm)?;
    Ok(walk.shape)
}

#[derive(Default)]
struct Walk {
    wanted: Option<DType>,
    most_axes: usize,
    keeps_values: bool,
    shape: Shape,
    /// Whether the bottom has been reached, so that `shape` can no longer grow.
    is_settled: bool,
    /// If so, `shape` has been cut to the axes on which everything agrees.
    is_ragged: bool,
    found: Option<DType>,
    elements: Vec<Scalar>,
    /// Each array that was met, after how many of `elements`.
    blocks: Vec<(usize, Array)>,
}

impl Walk {
    fn run(&mut self, object: &PyObject, vm: &VirtualMachine) -> PyResult<()> {
        self.visit(object, 0, vm)?;
        if !self.is_ragged {
            return Ok(());
        }
        let (axes, shape) =
            (self.shape.len(), pyp_arrays::show_shape(&self.shape).replace(',', ", ").replace(" )", ")"));
        Err(vm.new_value_error(format!(
            "setting an array element with a sequence. The requested array has an inhomogeneous shape after {axes} \
             dimensions. The detected shape was {shape} + inhomogeneous part."
        )))
    }

    fn visit(&mut self, object: &PyObject, depth: usize, vm: &VirtualMachine) -> PyResult<()> {
        if let Some(element) = as_element(object, self.wanted, vm) {
            self.reach_bottom(depth, &[], vm)?;
            self.push(element);
        } else if let Some(list) = object.downcast_ref_if_exact::<PyList>(vm) {
            // No Python code may run while the list is locked.
            let rest = self.enter(&list.borrow_vec(), depth, vm)?.to_vec();
            self.visit_all(&rest, depth + 1, vm)?;
        } else if let Some(tuple) = object.downcast_ref_if_exact::<PyTuple>(vm) {
            let rest = self.enter(tuple.as_slice(), depth, vm)?;
            self.visit_all(rest, depth + 1, vm)?;
        } else if let Some(array) = as_array_object(object, vm)?.map(|found| found.array()) {
            self.reach_bottom(depth, &array.shape, vm)?;
            self.note(array.dtype);
            self.blocks.push((self.elements.len(), array));
        } else if let Some((start, step, len)) = self.as_short_steps(object, vm) {
            self.reach_bottom(depth, &[len], vm)?;
            self.reserve(len, vm)?;
            let dtype = self.wanted.unwrap_or(DType::Int64);
            let values = (0..len as i64).map(|at| start.wrapping_add(at.wrapping_mul(step)));
            values.for_each(|value| self.push(from_int(value, dtype).expect("both ends fit")));
        } else if let Some(items) = sequence_items(object, vm)? {
            let rest = self.enter(&items, depth, vm)?;
            self.visit_all(rest, depth + 1, vm)?;
        } else {
            self.reach_bottom(depth, &[], vm)?;
            if self.keeps_values && !self.is_ragged {
                self.push(
                    self.wanted.map_or_else(|| to_own_element(object, vm), |dtype| to_element(object, dtype, vm))?,
                );
            }
        }
        Ok(())
    }

    fn visit_all(&mut self, items: &[PyObjectRef], depth: usize, vm: &VirtualMachine) -> PyResult<()> {
        // Lists that share their items can stand for far more elements than memory holds.
        vm.check_signals()?;
        for item in items {
            if self.is_settled && depth > self.shape.len() {
                break;
            }
            self.visit(item, depth, vm)?;
        }
        Ok(())
    }

    /// Takes in a sequence and the plain numbers that it starts with. Returns the items that remain to be visited.
    fn enter<'a>(
        &mut self,
        items: &'a [PyObjectRef],
        depth: usize,
        vm: &VirtualMachine,
    ) -> PyResult<&'a [PyObjectRef]> {
        if items.is_empty() || items.first().is_some_and(|first| as_element(first, self.wanted, vm).is_some()) {
            self.reach_bottom(depth, &[items.len()], vm)?;
        } else if !self.is_settled {
            self.grow(&[items.len()], vm)?;
        } else if self.shape.get(depth) != Some(&items.len()) {
            self.cut(depth);
        }
        self.reserve(items.len(), vm)?;
        for (at, item) in items.iter().enumerate() {
            match as_element(item, self.wanted, vm) {
                Some(element) => self.push(element),
                None => return Ok(&items[at..]),
            }
        }
        Ok(&[])
    }

    /// The start, step and length of a range whose values all fit.
    fn as_short_steps(&self, object: &PyObject, vm: &VirtualMachine) -> Option<(i64, i64, usize)> {
        let range = object.downcast_ref::<PyRange>()?;
        let [start, stop, step] = [&range.start, &range.stop, &range.step].map(|int| int.as_bigint().to_i64());
        let dtype = self.wanted.unwrap_or(DType::Int64);
        from_int(start?, dtype).and(from_int(stop? - step?.signum() * i64::from(stop != start), dtype))?;
        Some((start?, step?, object.length(vm).ok().filter(|&len| len > 0)?))
    }

    /// Meets something with no more sequences in it.
    fn reach_bottom(&mut self, depth: usize, shape: &[usize], vm: &VirtualMachine) -> PyResult<()> {
        if !self.is_settled {
            self.is_settled = true;
            self.grow(shape, vm)?;
            // Fails at once if the whole could never fit.
            let size = self.shape.iter().fold(1, |size: usize, &len| size.saturating_mul(len));
            return if size > 1 << 32 { self.reserve(size, vm) } else { Ok(()) };
        }
        let expected = &self.shape[depth..];
        if expected != shape {
            self.cut(depth + expected.iter().zip(shape).take_while(|(a, b)| a == b).count());
        }
        Ok(())
    }

    fn grow(&mut self, lens: &[usize], vm: &VirtualMachine) -> PyResult<()> {
        self.shape.extend_from_slice(lens);
        if self.shape.len() <= self.most_axes {
            return Ok(());
        }
        Err(vm.new_value_error(format!(
            "setting an array element with a sequence. The requested array would exceed the maximum number of \
             dimension of {}.",
            self.most_axes
        )))
    }

    fn cut(&mut self, axes: usize) {
        self.is_ragged = true;
        self.shape.truncate(axes);
    }

    fn reserve(&mut self, more: usize, vm: &VirtualMachine) -> PyResult<()> {
        self.elements.try_reserve(more).map_err(|_| vm.new_memory_error("the sequence is too large for an array"))
    }

    #[inline]
    fn push(&mut self, element: Scalar) {
        self.note(element.dtype);
        self.elements.push(element);
    }

    #[inline]
    fn note(&mut self, dtype: DType) {
        // Promotion is slow enough to matter in a list that mixes ints and floats.
        if self.found != Some(dtype) && (self.found, dtype) != (Some(DType::Float64), DType::Int64) {
            self.found = Some(self.found.map_or(dtype, |found| promote(found, dtype)));
        }
    }

    fn into_array(self, vm: &VirtualMachine) -> PyResult<Array> {
        let dtype = self.wanted.or(self.found).unwrap_or(DType::Float64);
        let array = Array::unfilled(&self.shape, dtype).or_raise(vm)?;
        let in_blocks: usize = self.blocks.iter().map(|(_, block)| block.size()).sum();
        assert_eq!(array.size(), self.elements.len() + in_blocks);
        let write = |elements: &[Scalar], first: usize| {
            let start = array.to_write();
            for (at, &element) in (first..).zip(elements) {
                // SAFETY: the array is contiguous, and has room for all elements and blocks, as asserted.
                unsafe { widen(element, dtype).write(start.add(at * dtype.size())) };
            }
        };
        let (mut written, mut filled) = (0, 0);
        for (before, block) in &self.blocks {
            write(&self.elements[written..*before], filled);
            filled += before - written;
            let strides = &array.strides[array.ndim() - block.ndim()..];
            let place = array.with_layout(filled * dtype.size(), &block.shape, strides).expect("the block fits");
            cast_into(&place, Input::Array(block), vm)?;
            (written, filled) = (*before, filled + block.size());
        }
        write(&self.elements[written..], filled);
        Ok(array)
    }
}
