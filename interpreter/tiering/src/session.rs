//! One run of a region: the VM's objects that it has taken in, and the native sequences that stand for them.
//!
//! A mutable container and its native sequence are twins. The sequence is the truth, and the VM's copy is stale until
//! it is written back. Twins are found by the container's address, so aliases stay aliases.

use std::ptr::NonNull;
use std::time::Duration;

use pyp_analyzer::ir::Class;
use pyp_analyzer::ir::table::{Keys, TABLE_COLUMNS};
use pyp_backends::{Layout, Seq};
use pyp_lifter::{Birth, Classes, Region, SeqKind, Type, Val};
use pyp_ufuncs::DType;
use rustc_hash::FxHashMap;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use crate::fragile::is_fragile_with;
use crate::numpy::Arrays;
use crate::paths::Found;
use crate::records::Register;
use crate::streams::Stream;
use crate::tables::KeyClasses;
use crate::world::World;

/// How the sequences of one class are stored.
pub struct ClassInfo {
    pub layout: &'static Layout,
    /// An element, with its columns as words.
    pub element: Val,
    /// For a dict or a set.
    pub keys: Option<Keys>,
    pub has_instances_as_keys: bool,
}

impl ClassInfo {
    pub fn all(classes: &Classes) -> Vec<ClassInfo> {
        let info = |class| {
            let data = classes.get(class);
            let key = match &data.element {
                Type::Tuple(parts) if data.front == TABLE_COLUMNS => parts.first(),
                _ => None,
            };
            ClassInfo {
                layout: Layout::of(&classes.columns(class)),
                element: Val::template(&data.element, classes),
                keys: key.and_then(|key| classes.keys(key)),
                has_instances_as_keys: key.is_some_and(|key| key.any(&|part| matches!(part, Type::Object(_)))),
            }
        };
        classes.all().map(info).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Twin {
    pub seq: u64,
    pub kind: SeqKind,
    pub class: Class,
    /// The container has never had the sequence's elements.
    pub empty: bool,
    /// How often a table had changed when it was last written back.
    pub changes: usize,
}

impl Twin {
    pub fn new(seq: &Seq, kind: SeqKind, class: Class) -> Twin {
        Twin { seq: seq.word(), kind, class, empty: false, changes: 0 }
    }
}

/// Some strings that were taken in lately, by their addresses. The dicts of a list mostly share their keys.
#[derive(Default)]
pub struct RecentTexts(Option<Box<[(usize, u64); 256]>>);

impl RecentTexts {
    pub fn get_or_take(&mut self, text: &PyObject, take: impl FnOnce() -> u64) -> u64 {
        // One that little else holds will not be met again.
        if text.strong_count() < 8 {
            return take();
        }
        let entry = &mut self.0.get_or_insert_with(|| Box::new([(0, 0); 256]))[Self::place(text.get_id())];
        if entry.0 != text.get_id() {
            *entry = (text.get_id(), take());
        }
        entry.1
    }

    fn forget(&mut self, freed: &Seq) {
        if let Some(all) = &mut self.0
            && all[Self::place(freed.origin as usize)].1 == freed.word()
        {
            all[Self::place(freed.origin as usize)] = (0, 0);
        }
    }

    fn place(address: usize) -> usize {
        address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56
    }
}

pub struct Session<'a> {
    pub vm: &'a VirtualMachine,
    pub world: &'a mut World,
    pub classes: &'a Classes,
    pub infos: &'a [ClassInfo],
    pub births: &'a [Birth],
    pub found: &'a Found,
    /// The addresses of the dicts, cells and iterators whose contents the region keeps to itself.
    pub watched: &'a [usize],
    pub twins: FxHashMap<usize, Twin>,
    /// Twins that have been handed to the VM since this was last emptied.
    pub exposed: Vec<usize>,
    pub key_classes: KeyClasses,
    pub recent_texts: RecentTexts,
    pub arrays: Arrays,
    pub streams: Vec<Stream>,
    /// Until they have been written back, when `recording` is the time that was spent on them.
    pub records: Option<Register<'a>>,
    pub recording: Duration,
    /// The objects of NaNs that have an identity, both ways. A NumPy scalar's has its dtype.
    pub nans: FxHashMap<(u64, Option<DType>), PyObjectRef>,
    pub nan_bits: FxHashMap<usize, u64>,
    /// References that are dropped only once the VM is consistent again.
    pub released: Vec<PyObjectRef>,
    /// Empty the VM's copy of each list taken in, so that reading it by mistake shows.
    pub poison: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        vm: &'a VirtualMachine,
        world: &'a mut World,
        region: &'a Region,
        infos: &'a [ClassInfo],
        found: &'a Found,
        watched: &'a [usize],
        poison: bool,
    ) -> Self {
        let (twins, exposed, arrays, streams, records, recording, nans, nan_bits, released) = Default::default();
        Self {
            vm,
            world,
            classes: &region.classes,
            infos,
            births: &region.births,
            found,
            watched,
            twins,
            exposed,
            key_classes: KeyClasses::default(),
            recent_texts: RecentTexts::default(),
            arrays,
            streams,
            records,
            recording,
            nans,
            nan_bits,
            released,
            poison,
        }
    }

    pub fn info(&self, class: Class) -> &'a ClassInfo {
        &self.infos[class.as_u32() as usize]
    }

    pub fn is_twin(&self, object: &PyObject) -> bool {
        self.twins.get(&object.get_id()).is_some_and(|twin| twin.kind.is_mutable())
    }

    /// Whether what the VM has of this container may be out of date.
    pub fn may_be_stale(&self, object: &PyObject) -> bool {
        self.twins.get(&object.get_id()).is_some_and(|twin| twin.empty || self.classes.get(twin.class).written)
    }

    pub fn is_fragile(&self, object: &PyObject) -> bool {
        is_fragile_with(object, |part| self.records.as_ref().is_some_and(|records| records.has(part)).into())
    }

    /// Takes over the reference that a sequence held, as it is about to be freed.
    pub fn release(&mut self, seq: &Seq) -> PyObjectRef {
        if self.twins.get(&(seq.origin as usize)).is_some_and(|twin| twin.seq == seq.word()) {
            self.twins.remove(&(seq.origin as usize));
        }
        self.recent_texts.forget(seq);
        if let Some(records) = &mut self.records {
            records.release(seq);
        }
        // SAFETY: `attach` left this reference, and it is released once.
        let object = unsafe { PyObjectRef::from_raw(NonNull::new_unchecked(seq.origin.cast_mut().cast())) };
        // A handle may stand for the same array.
        if seq.layout().columns().len() > 0 {
            self.arrays.release(&object);
        }
        object
    }
}

/// Makes `seq` stand for `object`, and keep it alive.
pub fn attach(seq: &mut Seq, object: PyObjectRef) {
    seq.origin = object.into_raw().as_ptr().cast();
}

pub fn origin(seq: &Seq) -> Option<&PyObject> {
    // SAFETY: it is null, or `attach` left a reference that lasts as long as the sequence.
    unsafe { seq.origin.cast::<PyObject>().as_ref() }
}

/// The sequence that a word of the running region refers to.
pub fn seq<'a>(word: u64) -> &'a mut Seq {
    // SAFETY: this crate passes only words whose type is a reference, from the session's heap, while compiled code is paused.
    unsafe { Seq::at(word) }
}
