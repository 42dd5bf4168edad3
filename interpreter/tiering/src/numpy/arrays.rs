//! Lends arrays' memory to compiled code, and makes arrays of the views and results that it holds.

use std::ptr::NonNull;
use std::sync::Arc;

use pyp_analyzer::ir::{Class, Storage, Value};
use pyp_arrays::{Array, Buffer};
use pyp_backends::Seq;
use pyp_lifter::{ArrayType, LONGEST_AXIS, MOST_AXES, View};
use pyp_numpy::{as_array, new_array, new_view};
use pyp_ufuncs::{DType, Scalar};
use rustc_hash::FxHashMap;
use rustpython_vm::{AsObject, PyObject, PyObjectRef};

use crate::fragile::is_fragile_itself;
use crate::session::{Session, attach, origin, seq};
use crate::take::{Taker, Words};

/// A last axis up to this long is taken to keep its length, as that of coordinates does.
const COORDINATES: usize = 4;

/// The arrays of one run of a region.
#[derive(Default)]
pub struct Arrays {
    /// The sequence for each array, by the array's address.
    taken: FxHashMap<usize, u64>,
    /// For each buffer, by its address: its class, and how many sequences stand for it.
    buffers: FxHashMap<usize, (Class, usize)>,
    /// The views given out together, so that two names for one view get one object.
    views: FxHashMap<Words, PyObjectRef>,
}

impl Arrays {
    pub fn classes(&self) -> impl Iterator<Item = (usize, Class)> {
        self.buffers.iter().map(|(&address, &(class, _))| (address, class))
    }

    pub fn forget_views(&mut self) {
        if !self.views.is_empty() {
            self.views.clear();
        }
    }

    /// The sequence that stood for `object` is about to be freed.
    pub fn release(&mut self, object: &PyObject) {
        if self.taken.is_empty() || self.taken.remove(&object.get_id()).is_none() {
            return;
        }
        let address = buffer_address(&as_array(object).expect("it was taken as one"));
        if self.buffers.get_mut(&address).is_some_and(|(_, count)| {
            *count -= 1;
            *count == 0
        }) {
            self.buffers.remove(&address);
        }
    }

    fn add(&mut self, object: &PyObject, array: &Array, class: Class, seq: &mut Seq) {
        attach(seq, object.to_owned());
        self.taken.insert(object.get_id(), seq.word());
        self.buffers.entry(buffer_address(array)).or_insert((class, 0)).1 += 1;
    }
}

/// An array that compiled code can work on, with its buffer's address and its type. The type's class means nothing.
pub fn describe(object: &PyObject) -> Option<(Array, usize, ArrayType)> {
    let array = as_array(object).filter(|array| (1..=MOST_AXES).contains(&array.ndim()))?;
    let size = ArrayType::storage(array.dtype)?.size();
    // Memory that is someone else's may be in two buffers, and overlap would then go unseen.
    let is_own = array.buffer.lender().is_none_or(|lender| lender.is::<Seq>());
    let is_aligned = array.buffer.is_aligned_to(size)
        && array.offset % size == 0
        && array.strides.iter().all(|stride| stride % size as isize == 0);
    let (&len, &stride) = (array.shape.last()?, array.strides.last()?);
    let ty = ArrayType {
        dtype: array.dtype,
        ndim: array.ndim(),
        writable: array.writable,
        class: Class::default(),
        dense: stride == array.dtype.size() as isize,
        short: (1..=COORDINATES).contains(&len).then_some(len as u8),
    };
    let address = buffer_address(&array);
    let is_modest = array.shape.iter().all(|&len| len <= LONGEST_AXIS as usize);
    (is_own && is_aligned && is_modest && !is_fragile_itself(object)).then_some((array, address, ty))
}

fn buffer_address(array: &Array) -> usize {
    Arc::as_ptr(&array.buffer) as usize
}

fn item_size(dtype: DType) -> usize {
    ArrayType::storage(dtype).map_or(1, Storage::size)
}

impl Taker<'_, '_> {
    pub fn array(&mut self, object: &PyObject, ty: &ArrayType, words: &mut Words) -> Option<()> {
        let (array, address, own) = describe(object)?;
        let (class, size) = (self.session.classes.root(ty.class), item_size(ty.dtype));
        let fits = own.is_like(ty)
            && (own.dense || !ty.dense)
            && ty.short.is_none_or(|len| array.shape.last() == Some(&len.into()));
        if !fits || self.session.arrays.buffers.get(&address).is_some_and(|&(known, _)| known != class) {
            return None;
        }
        let memory = self.session.arrays.taken.get(&object.get_id()).copied().unwrap_or_else(|| {
            let memory = self.heap.allocate(self.session.info(class).layout, 0);
            // SAFETY: a buffer never moves, its start is aligned for any element, and the sequence keeps it alive.
            unsafe { memory.borrow(array.buffer.to_write(), array.buffer.size() / size) };
            self.session.arrays.add(object, &array, class, memory);
            self.heap.charge(if Arc::strong_count(&array.buffer) <= 2 { array.buffer.size() } else { 0 });
            memory.word()
        });
        words.extend([memory, 0, (array.offset / size) as u64]);
        for (&len, &stride) in array.shape.iter().zip(&array.strides) {
            words.extend([len as u64, (stride / size as isize) as u64]);
        }
        Some(())
    }
}

impl Session<'_> {
    pub fn give_array(&mut self, view: &View, word: &dyn Fn(Value) -> u64) -> PyObjectRef {
        let (memory, dtype, size) = (seq(word(view.memory)), view.ty.dtype, item_size(view.ty.dtype));
        let buffer = match origin(memory).and_then(as_array) {
            Some(whole) => whole.buffer,
            None => {
                let (start, len) =
                    (NonNull::new(memory.start()).expect("a sequence has an address"), memory.len() * size);
                // SAFETY: the sequence that now owns the memory is never resized.
                unsafe { Buffer::borrowed(start, len, Box::new(memory.give_up_memory())) }
            }
        };
        let shape: pyp_arrays::Shape = view.axes.iter().map(|axis| word(axis.len) as usize).collect();
        let strides = view.axes.iter().map(|axis| word(axis.stride) as isize * size as isize).collect();
        // An empty view may start past the end.
        let offset = (word(view.offset) as usize).wrapping_mul(size).min(buffer.size());
        let array = Array { buffer, offset, shape, strides, dtype, writable: view.ty.writable };
        if word(view.identity) == 0 {
            return self.whole_array(memory, view.ty.class, array);
        }
        // Until the array that compiled code made is asked for, a flat one stands for it, and then takes its shape.
        let base = origin(memory).map(ToOwned::to_owned).unwrap_or_else(|| {
            let (shape, strides) = ([array.buffer.size() / dtype.size()], [dtype.size() as isize]);
            let flat = Array { offset: 0, shape: shape[..].into(), strides: strides[..].into(), ..array.clone() };
            self.whole_array(memory, view.ty.class, flat)
        });
        let axes = view.axes.iter().flat_map(|axis| [axis.len, axis.stride]);
        let key = [view.memory, view.identity, view.offset].into_iter().chain(axes).map(word).collect();
        self.arrays.views.entry(key).or_insert_with(|| new_view(array, &base, self.vm)).clone()
    }

    fn whole_array(&mut self, memory: &mut Seq, class: Class, array: Array) -> PyObjectRef {
        if let Some(known) = origin(memory) {
            pyp_numpy::give_shape(known, array);
            return known.to_owned();
        }
        let object = new_array(array.clone(), self.vm);
        self.arrays.add(&object, &array, self.classes.root(class), memory);
        object
    }

    pub fn give_vector(&self, items: &[Scalar]) -> PyObjectRef {
        let array = Array::zeros(&[items.len()], items[0].dtype).expect("there is memory for a few elements");
        for (index, item) in items.iter().enumerate() {
            // SAFETY: the array has an element of this type for each item.
            unsafe { item.write(array.to_write().add(index * item.dtype.size())) };
        }
        new_array(array, self.vm)
    }
}
