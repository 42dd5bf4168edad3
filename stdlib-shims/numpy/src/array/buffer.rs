//! The buffer protocol, both ways: arrays lend their memory, and borrow that of `bytes`, `array.array` and the like.

use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use pyp_arrays::{Array, Buffer, Loan, Shape, Strides};
use pyp_ufuncs::{DType, Kind};
use rustpython_common::borrow::{BorrowedValue, BorrowedValueMut};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::{BufferDescriptor, BufferFlags, BufferMethods, PyBuffer};
use rustpython_vm::{PyObject, PyResult, VirtualMachine};
use smallvec::smallvec;
use strum::VariantArray;

use super::PyArray;
use crate::{Names, bind, check_placement, new_array, new_view, to_array, to_isize, to_optional_dtype, unsupported};

pub(crate) fn define(names: &mut Names) {
    names.array_slots().as_buffer.store(Some(export));
    for slots in names.scalar_slots() {
        slots.as_buffer.store(Some(|this, flags, vm| {
            export(&new_array(Array { writable: false, ..to_array(this, None, vm)? }, vm), flags, vm)
        }));
    }
    names.function("frombuffer", from_buffer);
}

/// With the type and shape that the object declares.
pub(crate) fn from_exporter(object: &PyObject, vm: &VirtualMachine) -> PyResult<Array> {
    let (whole, layout) = borrow(object, vm)?;
    let dtype = dtype_of_format(&layout.format, layout.itemsize)
        .ok_or_else(|| unsupported(&format!("buffers of format '{}'", layout.format), vm))?;
    let shape: Shape = layout.dim_desc.iter().map(|axis| axis.0).collect();
    let strides: Strides = layout.dim_desc.iter().map(|axis| axis.1).collect();
    let offset = if layout.len == 0 { 0 } else { layout.offset as usize };
    let array = Array { dtype, ..whole }.with_layout(offset, &shape, &strides);
    array.ok_or_else(|| vm.new_buffer_error("the buffer's layout does not fit its memory"))
}

/// The object's contiguous memory, as an array of bytes.
pub(crate) fn bytes_of_exporter(object: &PyObject, vm: &VirtualMachine) -> PyResult<Array> {
    let (whole, layout) = borrow(object, vm)?;
    let bytes = whole.with_layout(layout.contiguous_range().start, &[layout.len], &[1]);
    bytes.filter(|_| layout.is_contiguous() || layout.is_fortran_contiguous()).ok_or_else(|| {
        let error = if object.downcastable::<PyArray>() {
            vm.ctx.exceptions.value_error
        } else {
            vm.ctx.exceptions.buffer_error
        };
        vm.new_exception_msg(error.to_owned(), "ndarray is not C-contiguous".into())
    })
}

/// All of the exporter's memory, as bytes, and the part of it that is meant.
fn borrow(object: &PyObject, vm: &VirtualMachine) -> PyResult<(Array, BufferDescriptor)> {
    let lent = PyBuffer::from_object(vm, object, BufferFlags::FULL_RO)?;
    let (layout, writable) = (lent.desc.clone(), !lent.desc.readonly);
    let memory = if writable { NonNull::from(&mut *lent.obj_bytes_mut()) } else { NonNull::from(&*lent.obj_bytes()) };
    let buffer = match lent.obj.downcast_ref::<PyArray>() {
        Some(array) => array.borrow().buffer.clone(),
        // Lent memory goes away, so only its own buffer may have the address.
        None if let Some(buffer) = Loan::buffer_of(memory) => buffer,
        // SAFETY: an exporter neither frees nor moves its memory while a `PyBuffer` of it lives.
        None => unsafe { Buffer::borrowed(memory.cast(), memory.len(), Box::new(lent.clone())) },
    };
    let (shape, strides) = (smallvec![memory.len()], smallvec![1]);
    Ok((Array { buffer, offset: 0, shape, strides, dtype: DType::UInt8, writable }, layout))
}

fn dtype_of_format(format: &str, size: usize) -> Option<DType> {
    let native = if cfg!(target_endian = "little") { '<' } else { '>' };
    let kind = match format.strip_prefix(['@', '=', native]).unwrap_or(format) {
        "?" => Kind::Bool,
        "b" | "h" | "i" | "l" | "q" | "n" => Kind::Signed,
        "B" | "H" | "I" | "L" | "Q" | "N" => Kind::Unsigned,
        "e" | "f" | "d" => Kind::Float,
        "Zf" | "Zd" | "F" | "D" => Kind::Complex,
        _ => return None,
    };
    DType::VARIANTS.iter().copied().find(|dtype| dtype.kind() == kind && dtype.size() == size)
}

fn from_buffer(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([lender], [dtype, count, offset, like]) =
        bind("frombuffer", ["buffer"], ["dtype", "count", "offset", "*like"], args, vm)?;
    check_placement(None, like, vm)?;
    let dtype = to_optional_dtype(dtype, vm)?.unwrap_or(DType::Float64);
    let count = count.map_or(Ok(-1), |count| to_isize(&count, vm))?;
    let offset = offset.map_or(Ok(0), |offset| to_isize(&offset, vm))? as usize;
    let bytes = bytes_of_exporter(&lender, vm)?;
    let Some(room) = bytes.size().checked_sub(offset) else {
        let message = format!("offset must be non-negative and no greater than buffer length ({})", bytes.size());
        return Err(vm.new_value_error(message));
    };
    let count = match usize::try_from(count) {
        Ok(count) if count <= room / dtype.size() => count,
        Ok(_) => return Err(vm.new_value_error("buffer is smaller than requested size")),
        Err(_) if room.is_multiple_of(dtype.size()) => room / dtype.size(),
        Err(_) => return Err(vm.new_value_error("buffer size must be a multiple of element size")),
    };
    let (shape, strides) = (smallvec![count], smallvec![dtype.size() as isize]);
    let array = Array { offset: bytes.offset + offset, shape, strides, dtype, ..bytes };
    Ok(new_view(array, &lender, vm))
}

fn export(this: &PyObject, flags: BufferFlags, vm: &VirtualMachine) -> PyResult<PyBuffer> {
    // Held until the export is counted, so that the memory is not replaced meanwhile.
    let array = PyArray::of(this, vm)?.borrow();
    let (in_c_order, in_f_order) = (array.is_c_contiguous(), array.is_f_contiguous());
    let refusals = [
        (flags.is_writable() && !array.writable, "buffer source array is read-only"),
        (!in_c_order && flags.contains(BufferFlags::C_CONTIGUOUS), "ndarray is not C-contiguous"),
        (!in_c_order && !flags.contains(BufferFlags::STRIDES), "ndarray is not C-contiguous"),
        (!in_f_order && flags.contains(BufferFlags::F_CONTIGUOUS), "ndarray is not Fortran contiguous"),
        (!in_c_order && !in_f_order && flags.contains(BufferFlags::ANY_CONTIGUOUS), "ndarray is not contiguous"),
    ];
    if let Some((_, why)) = refusals.into_iter().find(|(applies, _)| *applies) {
        return Err(vm.new_value_error(why));
    }
    let itemsize = array.dtype.size();
    let mut dim_desc: Vec<_> = array.shape.iter().zip(&array.strides).map(|(&len, &step)| (len, step, 0)).collect();
    if in_c_order {
        // An axis of length 1 can have any stride, but consumers expect the usual one.
        dim_desc.iter_mut().rfold(itemsize as isize, |step, axis| {
            axis.1 = step;
            step * axis.0 as isize
        });
    }
    let layout = BufferDescriptor {
        len: array.size() * itemsize,
        offset: array.offset as isize,
        readonly: !array.writable,
        itemsize,
        // NumPy spells a complex type `Zd`, which the VM cannot read. This is how `struct` spells it.
        format: array.dtype.code().to_string().into(),
        dim_desc,
    };
    Ok(PyBuffer::new(this.to_owned(), layout.projected(flags), &EXPORT))
}

static EXPORT: BufferMethods = BufferMethods {
    // SAFETY: the array keeps this memory while it is exported. As in NumPy, those who write to it at once get
    // arbitrary numbers.
    obj_bytes: |export| BorrowedValue::Ref(unsafe { &*memory(export) }),
    // SAFETY: as above. Consumers ask for this only if the export is writable.
    obj_bytes_mut: |export| BorrowedValueMut::RefMut(unsafe { &mut *memory(export) }),
    retain: |export| _ = export.obj_as::<PyArray>().exports.fetch_add(1, Ordering::SeqCst),
    release: |export| _ = export.obj_as::<PyArray>().exports.fetch_sub(1, Ordering::SeqCst),
};

fn memory(export: &PyBuffer) -> *mut [u8] {
    let array = export.obj_as::<PyArray>().borrow();
    std::ptr::slice_from_raw_parts_mut(array.buffer.to_export(), array.buffer.size())
}
