//! The built-in `numpy`: the native module `_numpy`, and the Python package in `python/` that completes it.
//!
//! [`module_def`] and [`FROZEN_PACKAGE`] put it into a VM. The other exports let compiled code recognise and make its
//! objects.

mod arguments;
mod array;
mod convert;
mod creation;
mod dtype;
mod elsewhere;
mod errors;
mod errstate;
mod fusion;
mod joining;
mod module;
mod numerics;
mod picking;
mod reductions;
mod scalar;
mod searching;
mod sorting;
mod tables;
mod ufunc;

pub(crate) use arguments::*;
pub(crate) use array::PyArray;
pub use array::iterator::{array_iterator, move_array_iterator};
pub use array::{array_class, as_array, give_shape, new_array, new_result, new_view};
pub use convert::{to_array, to_element};
pub(crate) use dtype::to_optional_dtype;
pub use dtype::{is_dtype, new_dtype, to_dtype};
pub(crate) use errors::*;
pub(crate) use errstate::report;
pub use errstate::{ignored_faults, warned_faults, without_warnings};
pub use fusion::forget_code;
pub use module::{FROZEN_PACKAGE, is_export, is_loaded, module_def};
pub(crate) use module::{Names, from_package};
pub use pyp_numerics::products::{dot_double, dot_single};
pub use scalar::{as_scalar, new_item, new_scalar, scalar_class, scalar_class_dtype};
pub use ufunc::as_ufunc;

/// Each adds its functions, methods and slots, at the first import.
const PARTS: &[fn(&mut Names)] = &[
    // Types and scalars.
    dtype::define,
    dtype::relations::define,
    scalar::define,
    scalar::methods::define,
    // Arrays.
    array::attributes::define,
    array::buffer::define,
    array::contents::define,
    array::flags::define,
    array::flat::define,
    array::in_place::define,
    array::index::define,
    array::iterator::define,
    array::pickle::define,
    array::reshape::define,
    creation::define,
    creation::arange::define,
    creation::from_objects::define,
    joining::define,
    picking::define,
    searching::define,
    sorting::define,
    // Ufuncs and operators.
    errstate::define,
    ufunc::define,
    // Reductions.
    reductions::define,
    // Files.
    tables::define,
    // Products, linear algebra, transforms and random numbers.
    numerics::define,
];
