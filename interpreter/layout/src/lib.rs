//! All that pyp's compiled tiers know of RustPython's private layout.
//!
//! Each private structure has a mirror here, with the same fields in the same order, which the compiler lays out in
//! the same way. That holds for RustPython 0.6.0 exactly, and [`self_test`] shows it before anything relies on it.

pub mod csv;
mod dicts;
mod frame;
mod iterators;
mod objects;
pub mod stages;
mod strings;
mod text_files;
mod twister;

pub use dicts::{TableSize, Walk, dict_behind, saw_the_same};
pub use frame::Frame;
pub use iterators::{Iterator, iterator, move_iterator, reverse_over};
pub use objects::{cell_contents, method_def, reuse_float, reuse_int, set_cell_contents, set_method_def};
use rustpython_vm::builtins::PyType;
use rustpython_vm::object::payload_offset;
use rustpython_vm::types::PyTypeFlags;
use rustpython_vm::{Py, PyObject, VirtualMachine};
pub use strings::grow_string;
pub use text_files::TextFile;
pub use twister::{STATE_WORDS, Twister};

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("this build of RustPython does not lay out {0} as pyp expects")]
pub struct Mismatch(&'static str);

/// Checks the mirrors of objects. [`Frame::check`] does the same for a frame, which needs one that is running.
pub fn self_test(vm: &VirtualMachine) -> Result<(), Mismatch> {
    iterators::self_test(vm).filter(|&passed| passed).ok_or(Mismatch("iterators"))?;
    objects::self_test(vm).filter(|&passed| passed).ok_or(Mismatch("cells, numbers and built-in functions"))?;
    dicts::self_test(vm).filter(|&passed| passed).ok_or(Mismatch("views of dicts"))?;
    strings::self_test(vm).filter(|&passed| passed).ok_or(Mismatch("strings"))?;
    text_files::self_test(vm).filter(|&passed| passed).ok_or(Mismatch("text files"))?;
    Ok(())
}

pub fn is_written_in_rust(class: &Py<PyType>) -> bool {
    !class.slots.flags.has_feature(PyTypeFlags::HEAPTYPE) || !class.slots.methods.is_empty()
}

/// Whether it is the built-in class of this name, in whichever module.
pub fn is_native(class: &Py<PyType>, name: &str) -> bool {
    let is_module = |before: &str| before.is_empty() || before.ends_with('.');
    is_written_in_rust(class) && class.slot_name().strip_suffix(name).is_some_and(is_module)
}

/// # Safety
/// `T` must mirror the object's payload.
pub unsafe fn payload<T>(object: &PyObject) -> &T {
    // SAFETY: the caller's promise.
    unsafe { &*payload_address(object) }
}

fn payload_address<T>(object: &PyObject) -> *mut T {
    object.as_raw().cast::<u8>().wrapping_add(payload_offset::<T>()).cast::<T>().cast_mut()
}
